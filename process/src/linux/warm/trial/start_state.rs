//! What the kernel puts on a new process's stack, and the changes that a trial makes to it.
//!
//! From the bottom: the number of arguments, their list, the environment's list, and the auxiliary
//! vector, which is pairs of a kind and a value.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use super::require;
use super::tracee::Tracee;

const WORD: u64 = 8;
/// Reading here is a crash.
const NOWHERE: u64 = 8;

pub(super) struct StartState {
    stack: u64,
    /// Where the environment's list ends.
    lists_end: u64,
    /// The address of each variable's value.
    pub values: HashMap<String, u64>,
    /// Where the pointer to the kernel's random bytes is.
    random_bytes: u64,
    pub loader: Range<u64>,
    pub loader_file: PathBuf,
}

impl StartState {
    /// Reads the state of a process that has just started, and hides the kernel's fast clock from it.
    pub fn prepare(tracee: &Tracee) -> io::Result<Self> {
        let stack = tracee.registers()?.rsp;
        let first_variable = stack + (tracee.read_word(stack)? + 2) * WORD;
        let (mut slot, mut values) = (first_variable, HashMap::new());
        while let address @ 1.. = tracee.read_word(slot)? {
            let start = tracee.read_start(address)?;
            if let Some((name, _)) = String::from_utf8_lossy(&start).split_once('=') {
                values.insert(name.to_owned(), address + name.len() as u64 + 1);
            }
            slot += WORD;
        }
        let (mut pair, mut loader_start, mut random_bytes) = (slot + WORD, 0, 0);
        while let kind @ 1.. = tracee.read_word(pair)? {
            match kind {
                libc::AT_BASE => loader_start = tracee.read_word(pair + WORD)?,
                libc::AT_RANDOM => random_bytes = pair + WORD,
                libc::AT_SYSINFO_EHDR => tracee.write_word(pair, libc::AT_IGNORE)?,
                _ => {}
            }
            pair += 2 * WORD;
        }
        require(loader_start != 0, "it is linked statically")?;
        let (mut loader, mut loader_file) = (loader_start..loader_start, String::new());
        for mapping in tracee.mappings()? {
            if mapping.range.start == loader_start {
                loader_file.clone_from(&mapping.name);
            }
            if mapping.range.start == loader.end && [&*loader_file, ""].contains(&&*mapping.name) {
                loader.end = mapping.range.end;
            }
        }
        let loader_file = loader_file.into();
        Ok(Self { stack, lists_end: slot, values, random_bytes, loader, loader_file })
    }

    pub fn argument_list(&self) -> u64 {
        self.stack + WORD
    }

    /// Makes a crash of reading the arguments, the environment or the random bytes.
    pub fn hide(&self, tracee: &Tracee) -> io::Result<()> {
        let lists = (self.stack + 2 * WORD..self.lists_end).step_by(WORD as usize);
        for slot in lists.chain([self.random_bytes]) {
            if tracee.read_word(slot)? != 0 {
                tracee.write_word(slot, NOWHERE)?;
            }
        }
        Ok(())
    }
}
