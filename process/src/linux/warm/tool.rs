//! One nominated tool: its trial, and its server for each layout.
//!
//! A trial or a load takes as long as many commands, so neither keeps others from what they can do
//! without it. Locks are taken in the order trial, seat, standing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use super::server::Server;
use super::terms::{self, Terms};
use super::trial;
use crate::{Launch, is_shortage, lock};

/// A trial and a server pay once a tool has been started this often.
const STARTS_BEFORE_TRIAL: usize = 8;
/// Loading a server takes as long as this many cold starts. Few tests call a tool so often as to need
/// its last layouts.
const STARTS_BEFORE_FURTHER_SERVER: usize = 2;
/// A tool whose servers keep dying stays cold.
const MOST_DEATHS: usize = 3;

#[derive(Default)]
pub(super) struct Tool {
    /// Held for as long as a trial takes.
    trial: Mutex<()>,
    standing: Mutex<Standing>,
}

#[derive(Default)]
struct Standing {
    starts: usize,
    deaths: usize,
    /// How many commands that may want to overwrite it are running.
    releases: usize,
    stays_cold: bool,
    terms: Option<Arc<Terms>>,
    /// By layout, and by the number of arguments for a tool that keeps that.
    seats: HashMap<(usize, Option<usize>), Arc<Mutex<Seat>>>,
}

#[derive(Default)]
struct Seat {
    starts: usize,
    /// Of its present server, or else of its last.
    forks: usize,
    server: Weak<Server>,
}

impl Standing {
    fn may_be_held(&self) -> bool {
        !self.stays_cold && self.releases == 0
    }

    fn has(&self, terms: &Arc<Terms>) -> bool {
        self.terms.as_ref().is_some_and(|own| Arc::ptr_eq(own, terms))
    }

    fn count_death(&mut self) {
        self.deaths += 1;
        self.stays_cold |= self.deaths >= MOST_DEATHS;
    }
}

impl Tool {
    /// What a trial found and still holds, once the tool has been started often enough to have one.
    pub fn terms(&self, launch: &Launch, is_eager: bool) -> Option<Arc<Terms>> {
        let mut standing = lock(&self.standing);
        standing.starts += 1;
        (standing.may_be_held() && (is_eager || standing.starts > STARTS_BEFORE_TRIAL))
            .then_some(())?;
        let known = standing.terms.clone();
        drop(standing);
        match known {
            Some(terms) if terms.still_hold() => return Some(terms),
            Some(terms) => _ = lock(&self.standing).terms.take_if(|own| Arc::ptr_eq(own, &terms)),
            None => {}
        }
        self.try_out(launch, is_eager).filter(|terms| terms.still_hold())
    }

    /// During another command's trial, a command starts cold unless it `is_eager`.
    fn try_out(&self, launch: &Launch, is_eager: bool) -> Option<Arc<Terms>> {
        let _trial = if is_eager { lock(&self.trial) } else { self.trial.try_lock().ok()? };
        let standing = lock(&self.standing);
        if standing.terms.is_some() || !standing.may_be_held() {
            return standing.terms.clone();
        }
        drop(standing);
        terms::loads_alike_anywhere(launch.environment).then_some(())?;
        self.stop_servers();
        let (outcome, mut standing) = (trial::run(launch), lock(&self.standing));
        // A shortage says nothing about the tool.
        standing.stays_cold |= outcome.as_ref().is_err_and(|error| !is_shortage(error));
        standing.terms = outcome.ok().map(Arc::new);
        standing.terms.clone()
    }

    /// The server for `layout`, and how many commands it has been given, with this one.
    pub fn server(
        &self,
        launch: &Launch,
        terms: &Arc<Terms>,
        layout: usize,
        is_eager: bool,
    ) -> Option<(Arc<Server>, usize)> {
        let argument_count = terms.keeps_argument_count.then_some(launch.args.len());
        let seat =
            Arc::clone(lock(&self.standing).seats.entry((layout, argument_count)).or_default());
        let mut seat = lock(&seat);
        seat.starts += 1;
        (is_eager || layout == 1 || seat.starts > STARTS_BEFORE_FURTHER_SERVER).then_some(())?;
        // Whoever changes this afterwards waits for the seat, and stops its server.
        let is_wanted = |standing: &Standing| standing.has(terms) && standing.may_be_held();
        is_wanted(&lock(&self.standing)).then_some(())?;
        let server = seat.server.upgrade().or_else(|| {
            seat.forks = 0;
            Server::start(launch).map(Arc::new).map_err(|_| lock(&self.standing).count_death()).ok()
        })?;
        seat.server = Arc::downgrade(&server);
        seat.forks += 1;
        Some((server, seat.forks))
    }

    pub fn count_death(&self, dead: &Arc<Server>) {
        for seat in self.seats() {
            let mut seat = lock(&seat);
            if seat.server.as_ptr() == Arc::as_ptr(dead) {
                seat.server = Weak::new();
                dead.stop();
                lock(&self.standing).count_death();
            }
        }
    }

    /// Ends every process of its own that runs the tool, and starts none until [`end_release`](Self::end_release).
    pub fn release(&self) {
        lock(&self.standing).releases += 1;
        let _trial = lock(&self.trial);
        self.stop_servers();
    }

    pub fn end_release(&self) {
        lock(&self.standing).releases -= 1;
    }

    /// Lets go of it for good, and says whether it was ever held.
    pub fn give_up(&self) -> bool {
        lock(&self.standing).stays_cold = true;
        let _trial = lock(&self.trial);
        self.stop_servers();
        self.seats().iter().any(|seat| lock(seat).forks > 0)
    }

    fn seats(&self) -> Vec<Arc<Mutex<Seat>>> {
        lock(&self.standing).seats.values().cloned().collect()
    }

    fn stop_servers(&self) {
        for seat in self.seats() {
            // The seat is kept, so that no other caller goes on before the process has gone.
            let mut seat = lock(&seat);
            std::mem::take(&mut seat.server).upgrade().inspect(|server| server.stop());
        }
    }
}
