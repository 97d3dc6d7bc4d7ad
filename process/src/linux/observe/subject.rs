//! What has been seen so far of one test, or of a tool that is held warm for many.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::{MemfdFlags, memfd_create};

use super::Probes;
use crate::{Access, Doubt, Observation, Witness, lock};

pub(super) struct Subject {
    pub witness: Arc<dyn Witness>,
    /// Only for a held tool: what it did before `main`, which counts for each test that forks it.
    start: Option<Mutex<Start>>,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
struct Start {
    accesses: Vec<(PathBuf, Access)>,
    loaded: Vec<Loaded>,
}

/// A program with probes, in one process.
#[derive(Clone)]
pub(super) struct Loaded {
    pub path: PathBuf,
    pub probes: Arc<Probes>,
    pub base: u64,
}

#[derive(Default)]
struct State {
    /// Memory that all its processes share, so that one which crashes loses nothing.
    flags: Option<Arc<File>>,
    /// Where in that each program's flags are.
    places: Vec<(Arc<Probes>, u64)>,
    /// The held tool of each of its forks.
    forked: Vec<Arc<Subject>>,
    doubt: Option<Doubt>,
    was_disturbed: bool,
}

impl Subject {
    pub fn of_test(witness: Arc<dyn Witness>) -> Self {
        Self { witness, start: None, state: Mutex::default() }
    }

    pub fn for_held_tool(&self) -> Self {
        Self { start: Some(Mutex::default()), ..Self::of_test(Arc::clone(&self.witness)) }
    }

    pub fn is_held_tool(&self) -> bool {
        self.start.is_some()
    }

    pub fn sees(&self, path: &Path, access: Access) {
        let Some(start) = &self.start else { return self.witness.sees(path, access) };
        let (accesses, seen) = (&mut lock(start).accesses, (path.to_owned(), access));
        if access != Access::Look || !accesses.contains(&seen) {
            accesses.push(seen);
        }
    }

    pub fn has_loaded(&self, loaded: Loaded) {
        self.sees(&loaded.path, Access::Probed);
        self.start.iter().for_each(|start| lock(start).loaded.push(loaded.clone()));
    }

    pub fn doubt(&self, doubt: Doubt) {
        lock(&self.state).doubt.get_or_insert(doubt);
    }

    pub fn disturb(&self) {
        lock(&self.state).was_disturbed = true;
    }

    pub fn forks(&self) -> usize {
        lock(&self.state).forked.len()
    }

    /// Takes on all that a held `tool` has done, and returns the programs whose flags are still its.
    pub fn adopt_fork_of(&self, tool: &Arc<Self>) -> Vec<Loaded> {
        let start = tool.start.as_ref().map(|start| lock(start).clone()).unwrap_or_default();
        start.accesses.iter().for_each(|(path, access)| self.sees(path, *access));
        let doubt = lock(&tool.state).doubt.clone();
        doubt.into_iter().for_each(|doubt| self.doubt(doubt));
        lock(&self.state).forked.push(Arc::clone(tool));
        start.loaded
    }

    /// The file that has this subject's flags, and where those of `probes` are in it.
    pub fn flags(&self, probes: &Arc<Probes>) -> io::Result<(Arc<File>, u64)> {
        let State { flags, places, .. } = &mut *lock(&self.state);
        let file = match flags {
            Some(file) => file,
            None => {
                flags.insert(Arc::new(memfd_create("alight-flags", MemfdFlags::CLOEXEC)?.into()))
            }
        };
        if let Some((_, offset)) = places.iter().find(|(known, _)| Arc::ptr_eq(known, probes)) {
            return Ok((Arc::clone(file), *offset));
        }
        let offset = places.last().map_or(0, |(last, offset)| offset + last.flags_length);
        file.set_len(offset + probes.flags_length)?;
        places.push((Arc::clone(probes), offset));
        Ok((Arc::clone(file), offset))
    }

    pub fn conclude(&self) -> Observation {
        let mut state = std::mem::take(&mut *lock(&self.state));
        state.forked.sort_by_key(Arc::as_ptr);
        state.forked.dedup_by_key(|tool| Arc::as_ptr(tool));
        let mut entered = Vec::new();
        let read = state.add_flags(&mut entered).and_then(|()| {
            state.forked.iter().try_for_each(|tool| lock(&tool.state).add_flags(&mut entered))
        });
        for (_, flags) in &mut entered {
            flags.sort();
            flags.dedup();
        }
        let doubt = state.doubt.or(read.err().map(|_| Doubt::Unseen));
        Observation { entered, doubt, was_disturbed: state.was_disturbed }
    }
}

impl State {
    fn add_flags(&self, entered: &mut Vec<(Arc<Probes>, Vec<u32>)>) -> io::Result<()> {
        let Some(file) = &self.flags else { return Ok(()) };
        for (probes, offset) in &self.places {
            let mut flags = vec![0; probes.flags_length as usize];
            file.read_exact_at(&mut flags, *offset)?;
            let known = entered.iter().position(|(known, _)| Arc::ptr_eq(known, probes));
            let (_, set) = match known {
                Some(known) => &mut entered[known],
                None => entered.push_mut((Arc::clone(probes), Vec::new())),
            };
            for (first, word) in (0..).step_by(8).zip(flags.as_chunks().0) {
                let mut word = u64::from_le_bytes(*word);
                while word != 0 {
                    set.push(first + word.trailing_zeros() / 8);
                    word &= word - 1;
                }
            }
        }
        Ok(())
    }
}
