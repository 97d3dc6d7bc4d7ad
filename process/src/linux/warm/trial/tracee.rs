//! A process that this thread traces, and that moves only when it is told to.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_int, c_uint};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions, kill_process, prlimit, waitpid};

use super::require;
use crate::Launch;
use crate::linux::process::reap;
use crate::linux::spawn::{Place, spawn};
use crate::linux::warm::mapping::Mapping;

pub(super) type Registers = libc::user_regs_struct;

/// Nothing that can block is let through, so this bounds a trial.
const CPU_SECONDS: u64 = 3;
const AT_SYSTEM_CALL: c_int = libc::SIGTRAP | 0x80;

/// It is killed when this is dropped.
pub(super) struct Tracee {
    process: Child,
    memory: File,
}

struct Child(Pid);

impl Tracee {
    /// Starts `launch`, and stops it before its first instruction.
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let tracee = Self::attach(Child(spawn(launch, Place::Traced)?), libc::SIGTRAP)?;
        let limit = Rlimit { current: Some(CPU_SECONDS), maximum: Some(CPU_SECONDS) };
        prlimit(Some(tracee.process.0), Resource::Cpu, limit)?;
        let options =
            libc::PTRACE_O_EXITKILL | libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACEFORK;
        tracee.request(libc::PTRACE_SETOPTIONS, options as usize)?;
        Ok(tracee)
    }

    fn attach(process: Child, first_stop: c_int) -> io::Result<Self> {
        process.expect_stop(&[first_stop])?;
        let path = format!("/proc/{}/mem", process.0);
        Ok(Self { memory: File::options().read(true).write(true).open(path)?, process })
    }

    /// Makes the process fork, and leaves both where it was.
    pub fn twin(&self) -> io::Result<Self> {
        const SYSCALL: [u8; 2] = [0x0f, 0x05];
        let saved = self.registers()?;
        let code = self.read(saved.rip, SYSCALL.len())?;
        self.write(saved.rip, &SYSCALL)?;
        let (rax, rdi) = (libc::SYS_clone as u64, (libc::CLONE_PARENT | libc::SIGCHLD) as u64);
        self.set_registers(&Registers { rax, rdi, rsi: 0, ..saved })?;
        self.step()?;
        let mut pid = 0_u64;
        self.request(libc::PTRACE_GETEVENTMSG, &raw mut pid as usize)?;
        // With no fork, the step has gone past the call and there was no event.
        let pid = Pid::from_raw(pid as i32).filter(|pid| *pid != self.process.0);
        let pid = pid.ok_or(io::Error::from_raw_os_error(libc::EAGAIN))?;
        let twin = Self::attach(Child(pid), libc::SIGSTOP)?;
        self.step()?;
        for process in [self, &twin] {
            process.write(saved.rip, &code)?;
            process.set_registers(&saved)?;
        }
        Ok(twin)
    }

    /// Runs to a breakpoint, or to the start or the end of a system call, whichever comes next.
    pub fn next_stop(&self) -> io::Result<Registers> {
        self.request(libc::PTRACE_SYSCALL, 0)?;
        self.process.expect_stop(&[AT_SYSTEM_CALL, libc::SIGTRAP])?;
        self.registers()
    }

    fn step(&self) -> io::Result<()> {
        self.request(libc::PTRACE_SINGLESTEP, 0)?;
        self.process.expect_stop(&[libc::SIGTRAP])
    }

    pub fn registers(&self) -> io::Result<Registers> {
        // SAFETY: the registers are plain numbers.
        let mut registers: Registers = unsafe { std::mem::zeroed() };
        self.request(libc::PTRACE_GETREGS, &raw mut registers as usize).map(|()| registers)
    }

    pub fn set_registers(&self, registers: &Registers) -> io::Result<()> {
        self.request(libc::PTRACE_SETREGS, &raw const *registers as usize)
    }

    fn request(&self, request: c_uint, data: usize) -> io::Result<()> {
        // SAFETY: each caller gives the number, or the address of a live value, that its request takes.
        match unsafe { libc::ptrace(request, self.process.0.as_raw_pid(), 0usize, data) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address).map(|()| bytes)
    }

    pub fn read_word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.memory.read_exact_at(&mut bytes, address).map(|()| u64::from_ne_bytes(bytes))
    }

    /// The bytes at `address`: as many as a path may have, or up to the end of the memory there.
    pub fn read_start(&self, address: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        let length = self.memory.read_at(&mut bytes, address)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    pub fn read_path(&self, address: u64) -> io::Result<PathBuf> {
        let bytes = self.read_start(address)?;
        let path = CStr::from_bytes_until_nul(&bytes).map_err(io::Error::other)?;
        Ok(OsStr::from_bytes(path.to_bytes()).into())
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.memory.write_all_at(bytes, address)
    }

    pub fn write_word(&self, address: u64, word: u64) -> io::Result<()> {
        self.write(address, &word.to_ne_bytes())
    }

    pub fn mappings(&self) -> io::Result<Vec<Mapping>> {
        let table = fs::read_to_string(format!("/proc/{}/maps", self.process.0))?;
        table
            .lines()
            .map(Mapping::parse)
            .collect::<Option<_>>()
            .ok_or(io::ErrorKind::InvalidData.into())
    }
}

impl Child {
    fn expect_stop(&self, signals: &[c_int]) -> io::Result<()> {
        let status = retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()))?;
        let stop = status.and_then(|(_, status)| status.stopping_signal());
        require(
            stop.is_some_and(|signal| signals.contains(&signal)),
            "it crashed, or read its arguments or whole environment",
        )
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Asked first, since a process that has been seen to end has given up its id.
        let is_there = waitpid(Some(self.0), WaitOptions::NOHANG)
            .is_ok_and(|status| status.is_none_or(|(_, status)| status.stopped()));
        if is_there {
            _ = kill_process(self.0, Signal::KILL);
            reap(self.0);
        }
    }
}
