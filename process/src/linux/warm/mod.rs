//! Warm tools: a tool is loaded once, held before `main`, and forked for each command.
//!
//! A [trial] first shows that a fork cannot be told from a fresh start. Whenever it could be, the
//! command simply starts cold.

mod huge_pages;
mod mapping;
mod preload;
mod server;
mod terms;
mod tool;
#[cfg_attr(not(all(target_arch = "x86_64", target_env = "gnu")), path = "no_trial.rs")]
mod trial;

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use huge_pages::HugePages;
use rustix::process::Pid;
use server::Server;
use tool::Tool;

use super::lock;
use crate::{Launch, Limits, real_path};

/// Each takes a descriptor, and the memory that loading its tool has written to.
const MOST_SERVERS: usize = 128;
const MOST_LAYOUTS: usize = 32;
/// Copying a tool into huge pages takes as long as this many forks save, and over 100 MB.
const FORKS_BEFORE_HUGE_PAGES: usize = 64;
/// When a server looks for copies that were made for others.
const FORKS_AT_LOOKS: [usize; 4] = [2, 8, 24, FORKS_BEFORE_HUGE_PAGES];

/// A program, and the name that it is called by, which its constructors may look at.
type ToolKey = (PathBuf, String);
type SharedTool = Arc<Tool>;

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
        let terms = tool.terms(launch, is_eager).filter(|terms| terms.suit(launch))?;
        *layout += 1;
        let (server, forks) = tool.server(launch, &terms, *layout, is_eager)?;
        self.keep(&server);
        if FORKS_AT_LOOKS.contains(&forks) {
            server.use_huge_pages(&self.huge_pages, forks == FORKS_BEFORE_HUGE_PAGES);
        }
        server.fork(launch, group).unwrap_or_else(|_| {
            tool.count_death(&server);
            None
        })
    }

    /// Lets go of the tools whose file has a name that `is_named`, since a program cannot be
    /// overwritten while it is held.
    pub fn release(&self, is_named: impl Fn(&OsStr) -> bool) -> Released {
        let tools = self.named(is_named);
        tools.iter().for_each(|tool| tool.release());
        Released(tools)
    }

    /// Lets go of such tools for good, and says whether any of them was held.
    pub fn give_up(&self, is_named: impl Fn(&OsStr) -> bool) -> bool {
        self.named(is_named).iter().filter(|tool| tool.give_up()).count() > 0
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
        self.0.iter().for_each(|tool| tool.end_release());
    }
}
