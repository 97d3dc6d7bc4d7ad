//! Warm tools: a tool is loaded once, held before `main`, and forked for each command.
//!
//! Whenever that could differ from starting the tool afresh, the command simply starts cold.

mod eligibility;
mod server;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use rustix::process::Pid;

use super::{Launch, Limits};
use server::Server;

/// Loading one of LLVM's tools pays once it has been started this often.
const STARTS_BEFORE_HOLDING: usize = 16;
/// Copying a tool into huge pages takes as long as this many forks save, and over 100 MB.
const FORKS_BEFORE_HUGE_PAGES: usize = 64;
const MOST_TOOLS_IN_HUGE_PAGES: usize = 6;
/// A tool whose server keeps dying stays cold.
const MOST_DEATHS: usize = 3;

#[derive(Default)]
pub(crate) struct WarmTools {
    tools: Mutex<HashMap<PathBuf, Arc<Mutex<Tool>>>>,
    in_huge_pages: AtomicUsize,
    is_closed: AtomicBool,
    /// When closing last stopped a server.
    held_until: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Tool {
    starts: usize,
    forks: usize,
    deaths: usize,
    server: Option<Arc<Server>>,
    stays_cold: bool,
}

/// One test's leave to use warm tools.
#[derive(Clone, Copy)]
pub(crate) struct Warmth<'a> {
    pub tools: &'a WarmTools,
    /// Names of tools to hold from their first start, besides LLVM's.
    pub chosen: [&'a [String]; 2],
    /// Hold LLVM's tools from their first start too.
    pub is_eager: bool,
}

impl Warmth<'_> {
    /// A fork of the held tool, running `launch` in `group`, as this process's child.
    pub fn start(&self, launch: &Launch, group: Pid) -> Option<Pid> {
        let name = launch.program.file_name()?.to_str()?;
        let is_chosen = self
            .chosen
            .iter()
            .copied()
            .flatten()
            .any(|chosen| Path::new(chosen).file_name().is_some_and(|chosen| chosen == name));
        if !(is_chosen || eligibility::is_llvm_tool(name))
            || *launch.limits != Limits::default()
            || self.tools.is_closed.load(Ordering::Relaxed)
        {
            return None;
        }
        let tool =
            Arc::clone(lock(&self.tools.tools).entry(launch.program.to_owned()).or_default());
        let patience = if is_chosen || self.is_eager { 0 } else { STARTS_BEFORE_HOLDING };
        let server = lock(&tool).server(launch, patience, &self.tools.in_huge_pages)?;
        server.fork(launch, group).unwrap_or_else(|_| {
            lock(&tool).bury(&server);
            None
        })
    }
}

impl WarmTools {
    /// Lets go of every tool for the rest of the run, and says whether any was held after `start`.
    pub fn close(&self, start: Instant) -> bool {
        let mut held_until = lock(&self.held_until);
        self.is_closed.store(true, Ordering::Relaxed);
        let servers = lock(&self.tools)
            .values()
            .filter_map(|tool| lock(tool).server.take())
            .map(|server| server.stop())
            .count();
        if servers > 0 {
            *held_until = Some(Instant::now());
        }
        held_until.is_some_and(|end| end > start)
    }
}

impl Tool {
    fn server(
        &mut self,
        launch: &Launch,
        patience: usize,
        in_huge_pages: &AtomicUsize,
    ) -> Option<Arc<Server>> {
        self.starts += 1;
        if self.stays_cold || self.starts <= patience {
            return None;
        }
        self.server.take_if(|server| server.is_stale());
        if self.server.is_none() {
            if !eligibility::loads_alike_anywhere(launch.environment) {
                return None;
            }
            self.server = eligibility::can_be_held(launch.program)
                .then(|| Server::start(launch).ok())
                .flatten()
                .map(Arc::new);
            self.stays_cold = self.server.is_none();
        }
        let server = self.server.as_ref().filter(|server| server.suits(launch.environment))?;
        self.forks += 1;
        if self.forks == FORKS_BEFORE_HUGE_PAGES
            && in_huge_pages.fetch_add(1, Ordering::Relaxed) < MOST_TOOLS_IN_HUGE_PAGES
        {
            server.use_huge_pages();
        }
        Some(Arc::clone(server))
    }

    fn bury(&mut self, dead: &Arc<Server>) {
        if self.server.take_if(|server| Arc::ptr_eq(server, dead)).is_some() {
            self.deaths += 1;
            self.stays_cold = self.deaths >= MOST_DEATHS;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
