//! The seccomp filter, and the descriptor on which the kernel reports the calls that it holds up.
#![allow(unsafe_code)]

use std::ffi::{c_long, c_ulong};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::calls::{FIRST_UNKNOWN, meaning};

/// In the upper half of a call's fifth argument, which the kernel ignores for the calls that the
/// supervisor has a process make, this lets the call through.
pub(super) const PASS: u64 = 0xa119_4720 << 32;
const X86_64: u32 = 0xc000_003e;

pub(super) struct Listener {
    descriptor: OwnedFd,
    /// Set-user-id programs run without their privileges.
    pub withholds_privileges: bool,
}

/// A system call that is being held up.
pub(super) struct Call {
    id: u64,
    pub thread: i32,
    /// Absent for one of a 32-bit program.
    pub number: Option<c_long>,
    pub arguments: [u64; 6],
    /// Of the instruction after it.
    pub address: u64,
}

pub(super) enum Received {
    Call(Call),
    /// A signal cut a call short before it was seen, which it would not have done unobserved.
    Interruption,
    End,
}

impl Listener {
    /// Filters this thread, and all that it starts from now on.
    pub fn install() -> io::Result<Self> {
        let program = program();
        let filter =
            libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
        let attempt = |more_flags: c_ulong| {
            // Tests are not confined, so they need none of the slow defences that confinement gets.
            let flags =
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: the filter is alive, and a result that is no error is a new descriptor.
            unsafe {
                match libc::syscall(libc::SYS_seccomp, mode, flags | more_flags, &filter) {
                    ..0 => Err(io::Error::last_os_error()),
                    descriptor => Ok(OwnedFd::from_raw_fd(descriptor as i32)),
                }
            }
        };
        // This keeps signals from cutting short a call that has been received. It came with Linux 5.19.
        let install = || attempt(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
        let first = install();
        let withholds_privileges =
            first.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EACCES));
        let descriptor = match withholds_privileges {
            true => {
                rustix::thread::set_no_new_privs(true).map_err(Into::into).and_then(|()| install())
            }
            false => first,
        };
        let descriptor = descriptor.map_err(|error| {
            let cause = match error.raw_os_error() {
                Some(libc::EINVAL) => "it needs Linux 5.19 or later, with seccomp".to_owned(),
                Some(libc::EBUSY) => "this process is itself being observed".to_owned(),
                _ => format!("seccomp is refused: {error}"),
            };
            io::Error::new(error.kind(), cause)
        })?;
        const WAKE_ON_SAME_PROCESSOR: c_ulong = 1;
        // SAFETY: this takes a number. Before Linux 6.6 it fails, and calls only take longer.
        unsafe {
            let request = libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS;
            libc::ioctl(descriptor.as_raw_fd(), request, WAKE_ON_SAME_PROCESSOR);
        }
        Ok(Self { descriptor, withholds_privileges })
    }

    pub fn receive(&self) -> Received {
        loop {
            // SAFETY: the message is plain numbers, and is of the size that the request names.
            let (outcome, message) = unsafe {
                let mut message: libc::seccomp_notif = std::mem::zeroed();
                let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
                (libc::ioctl(self.descriptor.as_raw_fd(), request, &mut message), message)
            };
            let data = message.data;
            return match io::Error::last_os_error().raw_os_error() {
                _ if outcome == 0 => Received::Call(Call {
                    id: message.id,
                    thread: message.pid as i32,
                    number: (data.arch == X86_64).then_some(data.nr.into()),
                    arguments: data.args,
                    address: data.instruction_pointer,
                }),
                Some(libc::EINTR) => continue,
                Some(libc::ENOENT) if self.has_users() => Received::Interruption,
                _ => Received::End,
            };
        }
    }

    fn has_users(&self) -> bool {
        let mut polled = [PollFd::new(&self.descriptor, PollFlags::IN)];
        _ = poll(&mut polled, Some(&Timespec::default()));
        !polled[0].revents().contains(PollFlags::HUP)
    }

    /// Lets the kernel carry out `call`. Nothing happens if it has been answered already.
    pub fn allow(&self, call: &Call) {
        self.answer(call, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Makes `call` return undone.
    pub fn skip(&self, call: &Call) {
        self.answer(call, -libc::ENOSYS, 0);
    }

    fn answer(&self, call: &Call, error: i32, flags: u32) {
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the answer is of the size that the request names. It fails if the caller has gone.
        while unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request, &answer) } != 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
}

/// Holds up the calls that have a [`meaning`]. The others are let through on their number alone, which
/// the kernel remembers.
fn program() -> Vec<sock_filter> {
    // Offsets in `struct seccomp_data`.
    let (number, architecture, argument) = (0, 4, |index: u32| 16 + 8 * index);
    let numbers = (0..FIRST_UNKNOWN).filter(|it| meaning(*it).is_some() && *it != libc::SYS_mmap);
    let numbers = Vec::from_iter(numbers);
    let step = |code: u32, k, [jt, jf]: [usize; 2]| sock_filter {
        code: code as u16,
        jt: jt as u8,
        jf: jf as u8,
        k,
    };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, [0, 0]);
    let test = |kind, value, skips| step(BPF_JMP | kind, value, skips);
    let [hold, allow] = [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW]
        .map(|verdict| step(BPF_RET, verdict, [0, 0]));
    let mut program = vec![
        load(architecture),
        test(BPF_JEQ, X86_64, [0, 2]),
        load(number),
        test(BPF_JGE, FIRST_UNKNOWN as u32, [0, 1]),
        hold,
    ];
    let of_code_in_file = [
        test(BPF_JEQ, libc::SYS_mmap as u32, [0, 7]),
        load(argument(2)),
        test(BPF_JSET, libc::PROT_EXEC as u32, [0, 5]),
        load(argument(3)),
        test(BPF_JSET, libc::MAP_ANONYMOUS as u32, [3, 0]),
    ];
    for (index, number) in numbers.iter().enumerate() {
        let to_last_test = numbers.len() - index - 1 + of_code_in_file.len();
        program.push(test(BPF_JEQ, *number as u32, [to_last_test, 0]));
    }
    program.extend(of_code_in_file);
    program.extend([
        load(argument(4) + 4),
        test(BPF_JEQ, (PASS >> 32) as u32, [1, 0]),
        hold,
        allow,
    ]);
    program
}
