//! Warm tools: a tool is loaded once, held before `main`, and forked for each command.
//!
//! A [trial] first shows that a fork cannot be told from a fresh start. Whenever it could be, the
//! command simply starts cold.

mod huge_pages;
mod mapping;
mod preload;
mod server;
mod terms;
#[cfg_attr(not(all(target_arch = "x86_64", target_env = "gnu")), path = "no_trial.rs")]
mod trial;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use huge_pages::HugePages;
use rustix::process::Pid;
use server::Server;
use terms::Terms;

use super::lock;
use crate::{Launch, Limits, real_path};

/// A trial and a server pay once a tool has been started this often.
const STARTS_BEFORE_TRIAL: usize = 8;
/// Each takes a descriptor, and the memory that loading its tool has written to.
const MOST_SERVERS: usize = 128;
const MOST_LAYOUTS: usize = 32;
/// Copying a tool into huge pages takes as long as this many forks save, and over 100 MB.
const FORKS_BEFORE_HUGE_PAGES: usize = 64;
/// When a server looks for copies that were made for others.
const FORKS_AT_LOOKS: [usize; 4] = [2, 8, 24, FORKS_BEFORE_HUGE_PAGES];
/// A tool whose servers keep dying stays cold.
const MOST_DEATHS: usize = 3;

/// A program, and the name that it is called by, which its constructors may look at.
type ToolKey = (PathBuf, String);
type SharedTool = Arc<Mutex<Tool>>;

/// The tools of one run. None outlives this, or the process.
#[derive(Default)]
pub struct WarmTools {
    /// Each with the path that its links lead to.
    tools: Mutex<HashMap<ToolKey, (PathBuf, SharedTool)>>,
    /// The one that was used longest ago comes first.
    servers: Mutex<Vec<Arc<Server>>>,
    huge_pages: HugePages,
}

/// The address layouts that one test has had. All forks of a server share one, so a test that compiles
/// twice and compares must get each of its commands from another server.
#[derive(Default)]
pub struct Layouts {
    used: Mutex<HashMap<ToolKey, usize>>,
}

#[derive(Default)]
struct Tool {
    starts: usize,
    deaths: usize,
    /// How many commands that may want to overwrite it are running.
    releases: usize,
    stays_cold: bool,
    terms: Option<Arc<Terms>>,
    /// By layout, and by the number of arguments for a tool that keeps that.
    seats: HashMap<(usize, Option<usize>), Seat>,
}

#[derive(Default)]
struct Seat {
    /// Of its present server, or else of its last.
    forks: usize,
    server: Weak<Server>,
}

/// Keeps some tools from being held, until it is dropped.
#[derive(Default)]
pub struct Released(Vec<SharedTool>);

impl WarmTools {
    /// A fork of the held tool, running `launch` in `group`, as this process's child.
    pub(super) fn fork(
        &self,
        launch: &Launch,
        group: Pid,
        layouts: &Layouts,
        is_eager: bool,
    ) -> Option<Pid> {
        let key = (launch.program.to_owned(), launch.args.first()?.clone());
        let mut used = lock(&layouts.used);
        let layout = used.entry(key.clone()).or_default();
        if *launch.limits != Limits::default() || *layout == MOST_LAYOUTS {
            return None;
        }
        let unknown = || (real_path(launch.program), SharedTool::default());
        let tool = Arc::clone(&lock(&self.tools).entry(key).or_insert_with(unknown).1);
        let current_terms = || {
            let terms = lock(&tool).terms(launch, is_eager)?;
            let still_hold = terms.still_hold();
            lock(&tool).terms.take_if(|own| !still_hold && Arc::ptr_eq(own, &terms));
            Some(still_hold.then_some(terms))
        };
        let terms = current_terms()?.or_else(|| current_terms()?).filter(|it| it.suit(launch))?;
        *layout += 1;
        let (server, forks) = lock(&tool).server(launch, &terms, *layout)?;
        self.keep(&server);
        if FORKS_AT_LOOKS.contains(&forks) {
            server.use_huge_pages(&self.huge_pages, forks == FORKS_BEFORE_HUGE_PAGES);
        }
        server.fork(launch, group).unwrap_or_else(|_| {
            lock(&tool).count_death(&server);
            None
        })
    }

    /// Lets go of the tools whose file has a name that `is_named`, since a program cannot be
    /// overwritten while it is held.
    pub fn release(&self, is_named: impl Fn(&OsStr) -> bool) -> Released {
        let tools = self.named(is_named);
        for tool in &tools {
            let mut tool = lock(tool);
            tool.releases += 1;
            tool.stop_servers();
        }
        Released(tools)
    }

    /// Lets go of such tools for good, and says whether any of them was held.
    pub fn give_up(&self, is_named: impl Fn(&OsStr) -> bool) -> bool {
        let give_up = |tool: &SharedTool| {
            let mut tool = lock(tool);
            tool.stays_cold = true;
            tool.stop_servers();
            tool.seats.values().any(|seat| seat.forks > 0)
        };
        self.named(is_named).iter().filter(|tool| give_up(tool)).count() > 0
    }

    fn named(&self, is_named: impl Fn(&OsStr) -> bool) -> Vec<SharedTool> {
        let is_named = |program: &Path| program.file_name().is_some_and(&is_named);
        let tools = lock(&self.tools);
        let named = tools.iter().filter(|((path, _), (real, _))| is_named(path) || is_named(real));
        named.map(|(_, (_, tool))| Arc::clone(tool)).collect()
    }

    /// Notes a use of `server`, and lets go of the least used one if there are too many.
    fn keep(&self, server: &Arc<Server>) {
        let most = MOST_SERVERS.min(super::shortage::descriptor_room() / 16).max(1);
        let mut servers = lock(&self.servers);
        servers.retain(|other| !Arc::ptr_eq(other, server));
        servers.push(Arc::clone(server));
        let _evicted = (servers.len() > most).then(|| servers.remove(0));
        drop(servers);
    }
}

impl Drop for Released {
    fn drop(&mut self) {
        self.0.iter().for_each(|tool| lock(tool).releases -= 1);
    }
}

impl Tool {
    /// What a trial found, once the tool has been started often enough to have one.
    fn terms(&mut self, launch: &Launch, is_eager: bool) -> Option<Arc<Terms>> {
        self.starts += 1;
        if self.stays_cold || self.releases > 0 || (!is_eager && self.starts <= STARTS_BEFORE_TRIAL)
        {
            return None;
        }
        if self.terms.is_none() && terms::loads_alike_anywhere(launch.environment) {
            self.stop_servers();
            let outcome = trial::run(launch);
            // A shortage says nothing about the tool.
            self.stays_cold = outcome.as_ref().is_err_and(|error| !super::is_shortage(error));
            self.terms = outcome.ok().map(Arc::new);
        }
        self.terms.clone()
    }

    /// The server for `layout`, and how many commands it has been given, with this one.
    fn server(
        &mut self,
        launch: &Launch,
        terms: &Arc<Terms>,
        layout: usize,
    ) -> Option<(Arc<Server>, usize)> {
        // Another thread may have been here since the terms were checked.
        self.terms.as_ref().filter(|own| Arc::ptr_eq(own, terms) && self.releases == 0)?;
        let argument_count = terms.keeps_argument_count.then_some(launch.args.len());
        let seat = self.seats.entry((layout, argument_count)).or_default();
        let server = seat.server.upgrade().or_else(|| {
            seat.forks = 0;
            let server = Server::start(launch).map(Arc::new);
            self.deaths += usize::from(server.is_err());
            self.stays_cold |= self.deaths >= MOST_DEATHS;
            server.ok()
        })?;
        seat.server = Arc::downgrade(&server);
        seat.forks += 1;
        Some((server, seat.forks))
    }

    fn count_death(&mut self, dead: &Arc<Server>) {
        let mut seats = self.seats.values_mut();
        if let Some(seat) = seats.find(|seat| seat.server.as_ptr() == Arc::as_ptr(dead)) {
            seat.server = Weak::new();
            dead.stop();
            self.deaths += 1;
            self.stays_cold |= self.deaths >= MOST_DEATHS;
        }
    }

    fn stop_servers(&mut self) {
        let servers = self.seats.values_mut().map(|seat| std::mem::take(&mut seat.server));
        servers.filter_map(|server| server.upgrade()).for_each(|server| server.stop());
    }
}
