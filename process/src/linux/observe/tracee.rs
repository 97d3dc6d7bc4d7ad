//! Reading another process's memory, and borrowing one of its threads to make system calls.
#![allow(unsafe_code)]

use std::ffi::{OsString, c_int, c_long, c_uint};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::filter::{Call, Listener, PASS};
use super::paths::of_thread;

pub(super) const SYSCALL: [u8; 2] = [0x0f, 0x05];
const PAGE: usize = 4096;
const AT_SYSTEM_CALL: c_int = libc::SIGTRAP | 0x80;
const NO_CALL: u64 = u64::MAX;

/// Whether the caller has gone, or has given an address that its call will fail on too.
pub(super) fn is_callers_fault(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ESRCH | libc::EFAULT))
}

pub(super) fn read(thread: i32, address: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0_u8; length];
    let own = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: length };
    // SAFETY: the buffer has the length given with it.
    let count = unsafe { libc::process_vm_readv(thread, &own, 1, &theirs, 1, 0) };
    bytes.truncate(usize::try_from(count).map_err(|_| io::Error::last_os_error())?);
    Ok(bytes)
}

pub(super) fn read_path(thread: i32, address: u64) -> io::Result<PathBuf> {
    let mut bytes = read(thread, address, PAGE / 8)?;
    if !bytes.contains(&0) {
        bytes = read(thread, address, libc::PATH_MAX as usize)?;
    }
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(0));
    Ok(OsString::from_vec(bytes).into())
}

fn status(thread: i32, field: &str) -> Option<i32> {
    let status = fs::read(of_thread(thread, "status")).ok()?;
    String::from_utf8_lossy(&status)
        .lines()
        .find_map(|it| it.strip_prefix(field)?.trim().parse().ok())
}

pub(super) fn process_of(thread: i32) -> i32 {
    // SAFETY: no signal is sent. It succeeds only for the first thread of a process.
    let is_first = unsafe { libc::syscall(libc::SYS_tgkill, thread, thread, 0) } == 0;
    if is_first { thread } else { status(thread, "Tgid:").unwrap_or(thread) }
}

/// A thread that is stopped just after a system call. It goes on when this is dropped, and can tell
/// nothing of what it was made to do.
pub(super) struct Tracee {
    thread: i32,
    /// What it goes on with.
    registers: libc::user_regs_struct,
    signal_mask: u64,
    was_told_to_stop: bool,
    /// Where there is a [`SYSCALL`] instruction.
    pub gate: u64,
}

impl Tracee {
    /// Carries out `call`. Nothing if the thread cannot be traced, and then the call is still waiting.
    pub fn after(listener: &Listener, call: &Call) -> io::Result<Option<Self>> {
        let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL;
        if request(libc::PTRACE_SEIZE, call.thread, 0, options as usize).is_err() {
            return Ok(None);
        }
        _ = request(libc::PTRACE_INTERRUPT, call.thread, 0, 0);
        // Made in the usual way, the call could be cut short by the interrupt.
        listener.skip(call);
        wait(call.thread)?;
        let (gate, mut signal_mask) = (call.address - SYSCALL.len() as u64, 0_u64);
        request(libc::PTRACE_GETSIGMASK, call.thread, 8, &raw mut signal_mask as usize)?;
        let registers = registers(call.thread)?;
        let mut tracee =
            Self { thread: call.thread, registers, signal_mask, was_told_to_stop: false, gate };
        let all_signals = u64::MAX;
        request(libc::PTRACE_SETSIGMASK, call.thread, 8, &raw const all_signals as usize)?;
        let after = tracee.make(call.number.unwrap_or(-1), call.arguments)?;
        // A new program starts with registers of its own.
        let is_new_program = after.rax == 0 && call.number == Some(libc::SYS_execve);
        let kept = if is_new_program { after } else { registers };
        tracee.registers = libc::user_regs_struct { rax: after.rax, orig_rax: NO_CALL, ..kept };
        Ok(Some(tracee))
    }

    /// What the thread's own call returned.
    pub fn outcome(&self) -> io::Result<u64> {
        outcome(self.registers.rax)
    }

    pub fn call(&mut self, number: c_long, arguments: [u64; 6]) -> io::Result<u64> {
        outcome(self.make(number, arguments)?.rax)
    }

    /// Does `work` with a gate in place of the instruction that the thread is at.
    pub fn with_own_gate<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<T> {
        let (memory, mut original) = (self.memory()?, [0; SYSCALL.len()]);
        let gate = self.registers.rip;
        memory.read_exact_at(&mut original, gate)?;
        memory.write_all_at(&SYSCALL, gate)?;
        self.gate = gate;
        let outcome = work(self);
        memory.write_all_at(&original, gate).and(outcome)
    }

    /// Has the thread open one of this process's files.
    pub fn open(&mut self, file: &File, mode: c_int) -> io::Result<u64> {
        /// Past the part below the stack that a function may use.
        const BELOW_STACK: u64 = 256;
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        let path = format!("/proc/{}/fd/{descriptor}\0", std::process::id());
        let address = self.registers.rsp.wrapping_sub(BELOW_STACK);
        self.memory()?.write_all_at(path.as_bytes(), address)?;
        self.call(libc::SYS_open, [address, (mode | libc::O_CLOEXEC) as u64, 0, 0, 0, 0])
    }

    pub fn close(&mut self, descriptor: u64) {
        // It fails only if the thread has gone.
        _ = self.call(libc::SYS_close, [descriptor, 0, 0, 0, 0, 0]);
    }

    fn memory(&self) -> io::Result<File> {
        File::options().write(true).read(true).open(of_thread(self.thread, "mem"))
    }

    fn make(&mut self, number: c_long, arguments: [u64; 6]) -> io::Result<libc::user_regs_struct> {
        let [rdi, rsi, rdx, r10, r8, r9] = arguments;
        let (rip, rax, orig_rax) = (self.gate, number as u64, NO_CALL);
        let r8 = PASS | u64::from(r8 as u32);
        let asking = libc::user_regs_struct {
            rip,
            rax,
            orig_rax,
            rdi,
            rsi,
            rdx,
            r10,
            r8,
            r9,
            ..self.registers
        };
        request(libc::PTRACE_SETREGS, self.thread, 0, &raw const asking as usize)?;
        // It stops on its way into the call and on its way out.
        let mut stops = 0;
        while stops < 2 {
            request(libc::PTRACE_SYSCALL, self.thread, 0, 0)?;
            match wait(self.thread)? {
                AT_SYSTEM_CALL => stops += 1,
                libc::SIGSTOP => self.was_told_to_stop = true,
                // Every other signal is blocked, unless it is a fault that would come again and again.
                ..=0xff => return Err(io::ErrorKind::Interrupted.into()),
                _ => {}
            }
        }
        registers(self.thread)
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        _ = request(libc::PTRACE_SETREGS, self.thread, 0, &raw const self.registers as usize);
        _ = request(libc::PTRACE_SETSIGMASK, self.thread, 8, &raw const self.signal_mask as usize);
        _ = request(libc::PTRACE_DETACH, self.thread, 0, 0);
        if self.was_told_to_stop {
            // SAFETY: this takes only numbers.
            unsafe { libc::syscall(libc::SYS_tkill, self.thread, libc::SIGSTOP) };
        }
    }
}

fn outcome(result: u64) -> io::Result<u64> {
    match result as i64 {
        error @ -4095..0 => Err(io::Error::other(io::Error::from_raw_os_error(-error as i32))),
        _ => Ok(result),
    }
}

fn registers(thread: i32) -> io::Result<libc::user_regs_struct> {
    // SAFETY: the registers are plain numbers.
    let mut registers: libc::user_regs_struct = unsafe { std::mem::zeroed() };
    request(libc::PTRACE_GETREGS, thread, 0, &raw mut registers as usize).map(|()| registers)
}

/// If a thread that is being traced has been killed, this also lets its parent learn that.
fn request(request: c_uint, thread: i32, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: each caller gives the numbers, or the address of a live value, that its request takes.
    if unsafe { libc::ptrace(request, thread, address, data) } == 0 {
        return Ok(());
    }
    let error = io::Error::last_os_error();
    if request != libc::PTRACE_SEIZE && error.raw_os_error() == Some(libc::ESRCH) {
        _ = wait(thread);
    }
    Err(error)
}

/// What stopped `thread`. An error if it has ended.
fn wait(thread: i32) -> io::Result<c_int> {
    let look = |more_flags| loop {
        let flags = libc::WEXITED | libc::__WALL | libc::__WNOTHREAD | more_flags;
        // SAFETY: the report is plain numbers, and the call fills in a child's.
        unsafe {
            let mut report: libc::siginfo_t = std::mem::zeroed();
            if libc::waitid(libc::P_PID, thread as libc::id_t, &mut report, flags) == 0 {
                return (report.si_code == libc::CLD_TRAPPED).then(|| report.si_status());
            } else if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
    };
    look(libc::WSTOPPED | libc::WNOWAIT).ok_or_else(|| {
        // The runner reaps its own children. Another parent hears of its child only after the tracer.
        let is_own = status(thread, "PPid:") == Some(std::process::id() as i32);
        if !is_own || process_of(thread) != thread {
            look(libc::WNOHANG);
        }
        io::Error::from_raw_os_error(libc::ESRCH)
    })
}
