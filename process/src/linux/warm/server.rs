//! One held process: starting it, and asking it for forks. `preload/hold.rs` is the other side, and
//! describes the messages.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::Mutex;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
use rustix::process::{Pid, Signal, kill_process};

use super::huge_pages::HugePages;
use super::preload::{EARLY_BINDING, HOLD};
use crate::Launch;
use crate::linux::lock;
use crate::linux::process::reap;
use crate::linux::socket::send_with;
use crate::linux::spawn::{Place, spawn};

/// The size of the library's buffer.
const MOST_REQUEST_BYTES: usize = 128 << 10;
/// Arguments and variables in one command.
const MOST_STRINGS: usize = 1000;
/// The words of the kernel's auxiliary vector, which follows their lists, and some to spare.
const AUXILIARY_WORDS: usize = 128;
/// A server that has not answered in this time is given up.
const PATIENCE: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };

pub(super) struct Server {
    /// Absent once it has been stopped.
    pid: Mutex<Option<Pid>>,
    /// The server ends when this closes, however the runner dies.
    socket: File,
    /// The start of every request.
    memory_map: Vec<u8>,
}

impl Server {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let ([name, value], mut environment) = (EARLY_BINDING, launch.environment.clone());
        environment.entry(name.to_owned()).or_insert(value.into());
        // That fails if a symbol that is never used is missing.
        Self::start_as_it_is(&Launch { environment: &environment, ..*launch })
            .or_else(|_| Self::start_as_it_is(launch))
    }

    fn start_as_it_is(launch: &Launch) -> io::Result<Self> {
        let (own_end, tools_end) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let output = File::from(OwnedFd::from(io::pipe()?.1));
        let mut environment = HOLD.added_to(launch.environment)?;
        // A fork writes its command's lists over the server's, so those must be long enough for any.
        let padding = (0..MOST_STRINGS + AUXILIARY_WORDS).map(|number| format!("~{number}"));
        environment.extend(padding.map(|name| (name, "".into())));
        let tools_end = File::from(tools_end);
        let streams = [&tools_end, &output, &output];
        let held = Launch { cwd: Path::new("/"), environment: &environment, streams, ..*launch };
        let pid = spawn(&held, Place::Alone)?;
        // A tool that dies as it is loaded shows only by the closing of this end.
        drop(tools_end);
        let mut server =
            Self { pid: Mutex::new(Some(pid)), socket: own_end.into(), memory_map: Vec::new() };
        if !is_answered(server.socket.as_fd())? {
            return Err(io::ErrorKind::TimedOut.into());
        }
        (&server.socket).read_exact(&mut [0])?;
        server.memory_map = memory_map(pid)?;
        Ok(server)
    }

    pub fn use_huge_pages(&self, copies: &HugePages, may_copy: bool) {
        let Some(pid) = *lock(&self.pid) else { return };
        copies.offer(pid, may_copy, |stretch, copy| {
            let words = [stretch.range.start, stretch.range.end, stretch.is_executable.into()];
            let request =
                [&self.header(0, 0, 0), words.map(u64::to_ne_bytes).as_flattened()].concat();
            // A dead server is noticed at the next fork.
            _ = send_with(self.socket.as_fd(), &request, &[copy.as_fd()]);
        });
    }

    /// Nothing if this command must start cold; an error if the server is of no more use.
    pub fn fork(&self, launch: &Launch, group: Pid) -> io::Result<Option<Pid>> {
        let (Some(request), Ok((mut reply, reply_writer))) =
            (self.request(launch, group), io::pipe())
        else {
            return Ok(None);
        };
        let [stdin, stdout, stderr] = launch.streams.map(AsFd::as_fd);
        send_with(self.socket.as_fd(), &request, &[stdin, stdout, stderr, reply_writer.as_fd()])?;
        drop(reply_writer);
        if !is_answered(reply.as_fd()).unwrap_or(false) {
            // It must not start the command later, beside the cold one.
            self.stop();
        }
        let mut answer = [0; 4];
        reply.read_exact(&mut answer)?;
        let answer = i32::from_ne_bytes(answer);
        let pid = Pid::from_raw(answer.abs());
        if answer < 0 {
            // The cold start will meet the same obstacle, and describe it.
            pid.into_iter().for_each(reap);
        }
        Ok(pid.filter(|_| answer > 0))
    }

    fn header(&self, group: i32, arguments: usize, variables: usize) -> Vec<u8> {
        let numbers = [group, arguments as i32, variables as i32, 0].map(i32::to_ne_bytes);
        [&self.memory_map, numbers.as_flattened()].concat()
    }

    /// Nothing if the command does not fit, or has a NUL in it.
    fn request(&self, launch: &Launch, group: Pid) -> Option<Vec<u8>> {
        let Launch { args, environment, cwd, .. } = launch;
        let mut strings = [cwd.as_os_str().as_encoded_bytes(), b"\0"].concat();
        for argument in *args {
            strings.extend([argument.as_bytes(), b"\0"].concat());
        }
        for (name, value) in *environment {
            strings.extend([name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
        }
        let count = args.len() + environment.len();
        let fits = strings.len() <= MOST_REQUEST_BYTES
            && count <= MOST_STRINGS
            && strings.iter().filter(|byte| **byte == 0).count() == count + 1;
        let header = self.header(group.as_raw_pid(), args.len(), environment.len());
        fits.then(|| [header, strings].concat())
    }

    pub fn stop(&self) {
        // The lock is kept, so that no caller goes on before the process has gone.
        let mut pid = lock(&self.pid);
        if let Some(pid) = pid.take() {
            _ = kill_process(pid, Signal::KILL);
            reap(pid);
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn is_answered(descriptor: BorrowedFd) -> io::Result<bool> {
    let mut polled = [PollFd::from_borrowed_fd(descriptor, PollFlags::IN)];
    Ok(retry_on_intr(|| poll(&mut polled, Some(&PATIENCE)))? > 0)
}

/// A `struct prctl_mm_map` with what stays the same in a fork.
fn memory_map(pid: Pid) -> io::Result<Vec<u8>> {
    let stat = fs::read(format!("/proc/{pid}/stat"))?;
    let stat = String::from_utf8_lossy(&stat);
    let fields = Vec::from_iter(stat.rsplit_once(") ").unwrap_or_default().1.split(' '));
    // They are numbered as in proc_pid_stat(5), where the one after the name is the third.
    let field = |number: usize| fields.get(number - 3).and_then(|text| text.parse::<u64>().ok());
    let [Some(code), Some(code_end), Some(data), Some(data_end), Some(heap), Some(stack)] =
        [26, 27, 45, 46, 47, 28].map(field)
    else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let words = [code, code_end, data, data_end, heap, 0, stack, 0, 0, 0, 0, 0];
    // No new auxiliary vector, and no new program file.
    let rest = [0, -1].map(i32::to_ne_bytes);
    Ok([words.map(u64::to_ne_bytes).as_flattened(), rest.as_flattened()].concat())
}
