//! Judges each system call that a tool makes before `main`. One that is not known to come out the same
//! for every command, and to leave nothing that forks would share, ends the trial before it is made.
#![expect(non_upper_case_globals, reason = "libc names the system calls")]

use std::collections::HashMap;
use std::ffi::c_int;
use std::io;
use std::path::Path;

use super::start_state::StartState;
use super::tracee::{Registers, Tracee};
use super::{constructors, require};
use crate::linux::warm::mapping::Mapping;
use crate::linux::warm::preload::{self, TRIAL};
use crate::linux::warm::terms::Terms;

/// The descriptors by which `preload/trial.rs` speaks.
const ASK_FOR_VARIABLE: c_int = -2;
const AT_MAIN: c_int = -3;
/// Far more than loading hundreds of libraries takes.
const MOST_CALLS: usize = 100_000;
const NO_CALL: u64 = u64::MAX;
const BREAKPOINT: u8 = 0xcc;

enum Step {
    /// Let the call be made.
    Allow,
    /// Skip the call, and have it return this.
    Answer(u64),
    Finish,
}

struct Judge<'a> {
    tracee: &'a Tracee,
    start: &'a StartState,
    terms: &'a mut Terms,
    /// The byte that a breakpoint has replaced at the start of each constructor, once they are set.
    breakpoints: Option<HashMap<u64, u8>>,
    thread_id: u64,
}

/// Adds what the tool depends on to `terms`, and returns where libc keeps the id of its thread.
pub(super) fn follow_to_main(
    tracee: &Tracee,
    argument_count: u8,
    start: &StartState,
    terms: &mut Terms,
) -> io::Result<u64> {
    let mut judge = Judge { tracee, start, terms, breakpoints: None, thread_id: 0 };
    for _ in 0..MOST_CALLS {
        let call = tracee.next_stop()?;
        if call.orig_rax == NO_CALL {
            judge.enter_constructor(call, argument_count)?;
            continue;
        }
        match judge.step(&call)? {
            Step::Allow => _ = tracee.next_stop()?,
            Step::Answer(rax) => {
                tracee.set_registers(&Registers { orig_rax: NO_CALL, ..call })?;
                tracee.set_registers(&Registers { rax, ..tracee.next_stop()? })?;
            }
            Step::Finish => {
                return require(judge.breakpoints.is_some(), "its loader is unknown")
                    .map(|()| judge.thread_id);
            }
        }
    }
    Err(io::Error::other("it makes too many system calls"))
}

impl Judge<'_> {
    fn step(&mut self, call: &Registers) -> io::Result<Step> {
        use libc::*;
        let (number, [first, second, third, fourth]) =
            (call.orig_rax as c_long, [call.rdi, call.rsi, call.rdx, call.r10]);
        let is_loader = self.start.loader.contains(&call.rip);
        let has_no_path = || self.tracee.read(second, 1).is_ok_and(|path| path == [0]);
        let is_allowed = match (number, first as c_int) {
            (SYS_write, AT_MAIN) => return Ok(Step::Finish),
            (SYS_write, ASK_FOR_VARIABLE) => return self.variable(second, third),
            // The kernel would keep writing the number of the processor into the tool's memory.
            (SYS_rseq, _) => return Ok(Step::Answer(-ENOSYS as u64)),
            (SYS_getrandom, _) if self.is_libcs_own(first)? => return Ok(Step::Answer(second)),
            (SYS_set_tid_address, _) => std::mem::replace(&mut self.thread_id, first) == 0,
            (SYS_arch_prctl, _) => is_loader,
            // The loader's last step before the constructors is to protect its own tables.
            (SYS_mprotect, _) if self.start.loader.contains(&first) => {
                self.breakpoints.is_some() || self.prepare_for_constructors().map(|()| true)?
            }
            (SYS_newfstatat, 1 | 2) if has_no_path() => self.inspect_stream(first),
            (SYS_fstat | SYS_lseek, 1 | 2) => self.inspect_stream(first),
            (SYS_ioctl, 1 | 2) if [TCGETS, TIOCGWINSZ].contains(&second) => {
                self.inspect_stream(first)
            }
            (SYS_readlink, _) => self.tracee.read_path(first)? == Path::new("/proc/self/exe"),
            (SYS_newfstatat, 3..) => is_loader && has_no_path(),
            (SYS_read | SYS_pread64 | SYS_fstat | SYS_close, 3..) => is_loader,
            (SYS_access | SYS_stat, _) => is_loader && self.look_for(first)?,
            (SYS_openat | SYS_newfstatat, AT_FDCWD) => is_loader && self.look_for(second)?,
            (SYS_mmap, _) => fourth as c_int & MAP_SHARED == 0,
            (SYS_madvise, _) => {
                matches!(
                    third as c_int,
                    MADV_NORMAL..=MADV_DONTNEED | MADV_HUGEPAGE | MADV_NOHUGEPAGE
                )
            }
            (SYS_futex, _) => second as c_int & !FUTEX_PRIVATE_FLAG == FUTEX_WAKE,
            (SYS_prlimit64, 0) => third == 0,
            (SYS_sched_getaffinity, 0) => true,
            (SYS_brk | SYS_mprotect | SYS_munmap | SYS_mremap | SYS_set_robust_list, _) => true,
            (SYS_rt_sigaction | SYS_rt_sigprocmask | SYS_sigaltstack, _) => true,
            (SYS_uname | SYS_getuid | SYS_geteuid | SYS_getgid | SYS_getegid, _) => true,
            _ => false,
        };
        require(is_allowed, format_args!("it makes system call {number}")).map(|()| Step::Allow)
    }

    fn prepare_for_constructors(&mut self) -> io::Result<()> {
        self.start.hide(self.tracee)?;
        let mut breakpoints = HashMap::new();
        for address in constructors::addresses(self.tracee)? {
            let byte = self.tracee.read(address, 1)?[0];
            breakpoints.entry(address).or_insert(byte);
            self.tracee.write(address, &[BREAKPOINT])?;
        }
        self.breakpoints = Some(breakpoints);
        Ok(())
    }

    /// Changes only what the constructor is given. Were the loader's own copies to differ, they would
    /// linger on the stack, and be copied from there into the padding of the tool's objects.
    fn enter_constructor(&mut self, registers: Registers, argument_count: u8) -> io::Result<()> {
        let rip = registers.rip - 1;
        let byte = self.breakpoints.as_mut().and_then(|breakpoints| breakpoints.remove(&rip));
        self.tracee.write(rip, &[byte.ok_or_else(|| io::Error::other("it traps"))?])?;
        // Where the environment's list is depends on the count too. Reading it here is a crash.
        let (rdi, rdx) = (argument_count.into(), argument_count.into());
        let is_called_by_system = registers.rsi == self.start.argument_list();
        let given =
            if is_called_by_system { Registers { rdi, rdx, ..registers } } else { registers };
        self.tracee.set_registers(&Registers { rip, ..given })
    }

    fn variable(&mut self, name: u64, length: u64) -> io::Result<Step> {
        let name = self.tracee.read(name, length.min(4096) as usize)?;
        let name = String::from_utf8(name).map_err(io::Error::other)?;
        let is_servers = [preload::VARIABLE, preload::EARLY_BINDING[0]].contains(&&*name);
        require(!is_servers, "it asks how it was loaded")?;
        let value = self.start.values.get(&name).copied();
        self.terms.variables_read.insert(name);
        Ok(Step::Answer(value.unwrap_or(0)))
    }

    fn inspect_stream(&mut self, descriptor: u64) -> bool {
        self.terms.inspected_streams.insert(descriptor as usize);
        true
    }

    /// Whether the path at `address` means the same to every command.
    fn look_for(&mut self, address: u64) -> io::Result<bool> {
        let path = self.tracee.read_path(address)?;
        if path == Path::new(&TRIAL.path()?) {
            return Ok(true);
        }
        require(self.breakpoints.is_none(), "a constructor loads a library")?;
        self.terms.add_file(&path);
        let is_special = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        Ok(path.is_absolute() && !path.starts_with("/proc") && !is_special)
    }

    /// Whether `address` is among libc's variables, as the secret of its allocator is.
    fn is_libcs_own(&self, address: u64) -> io::Result<bool> {
        let mappings = self.tracee.mappings()?;
        let mut up_to_it = mappings.iter().rev().skip_while(|it| !it.range.contains(&address));
        // Variables that start as zeros follow their library in a mapping with no name.
        let owner = up_to_it.by_ref().take(2).find(|mapping| !mapping.name.is_empty());
        Ok(owner.is_some_and(Mapping::is_libc))
    }
}
