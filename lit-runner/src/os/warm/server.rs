//! One held tool: starting it, making sure that it is safe to fork, and asking for forks.
//! `lit-runner/preload/hold.rs` is the other side, and describes the messages.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, OnceLock};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{
    self, AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    SocketFlags, SocketType,
};
use rustix::process::{Pid, WaitOptions, waitpid};

use super::{eligibility, lock};
use crate::os::{Environment, Launch};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hold.so"));
/// The sizes of the library's buffers.
const MOST_REQUEST_BYTES: usize = 128 << 10;
const MOST_STRINGS: usize = 4094;
/// A server that has not answered in this time is given up.
const PATIENCE: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

pub(super) struct Server {
    process: Mutex<Child>,
    /// The server ends when this closes, however the runner dies.
    socket: OwnedFd,
    /// The environment that it was loaded under, and the names that it read before `main`.
    environment: Environment,
    names_read: Vec<String>,
    /// The program and its libraries.
    files: Vec<(PathBuf, Option<Version>)>,
}

#[derive(PartialEq)]
struct Version([i64; 4]);

impl Version {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self([file.ino() as i64, file.size() as i64, file.ctime(), file.ctime_nsec()]))
    }
}

impl Server {
    /// An error is any reason for the tool to stay cold.
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let library = library()?;
        let (socket, tools_end) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let (output, output_writer) = io::pipe()?;
        let mut environment = launch.environment.clone();
        environment.remove(crate::runner::TEST_NAME_VARIABLE);
        let files = vec![(launch.program.to_owned(), Version::of(launch.program))];
        let process = Command::new(launch.program)
            .env_clear()
            .envs(&environment)
            .env("LD_PRELOAD", format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd()))
            // Symbols bound now are bound for every fork.
            .env("LD_BIND_NOW", "1")
            .current_dir("/")
            .process_group(0)
            .stdin(tools_end)
            .stdout(output_writer.try_clone()?)
            .stderr(output_writer)
            .spawn()?;
        let folder = PathBuf::from(format!("/proc/{}", process.id()));
        let mut server = Self {
            process: Mutex::new(process),
            socket,
            environment,
            names_read: Vec::new(),
            files,
        };
        if readable([server.socket.as_fd(), output.as_fd()])? != [true, false] {
            return Err(io::Error::other("it printed, ended or hung before main"));
        }
        let mut greeting = [0; 8192];
        let (length, _) = net::recv(&server.socket, &mut greeting, RecvFlags::empty())?;
        server.names_read =
            String::from_utf8_lossy(&greeting[..length]).split('\0').map(String::from).collect();
        server.files.extend(
            mapped_files(&folder)?
                .into_iter()
                .map(|path| (path.clone(), Version::of(&path)))
                .filter(|(_, version)| version.is_some()),
        );
        if length == 0
            || fs::read_dir(folder.join("task"))?.count() > 1
            || has_own_descriptors(&folder)?
        {
            return Err(io::Error::other("it has threads or open files before main"));
        }
        Ok(server)
    }

    /// Whether the program or a library has changed on disk.
    pub fn is_stale(&self) -> bool {
        self.files.iter().any(|(path, version)| Version::of(path) != *version)
    }

    /// Whether loading under `environment` would have left the tool as it is.
    pub fn suits(&self, environment: &Environment) -> bool {
        let loaders = environment
            .keys()
            .chain(self.environment.keys())
            .filter(|name| eligibility::affects_loading(name));
        loaders
            .chain(&self.names_read)
            .all(|name| environment.get(name) == self.environment.get(name))
    }

    pub fn use_huge_pages(&self) {
        // A dead server is noticed at the next fork.
        let _ = self.send(&header(0, 0, 0), &[]);
    }

    /// Nothing if this command must start cold; an error if the server is of no more use.
    pub fn fork(&self, launch: &Launch, group: Pid) -> io::Result<Option<Pid>> {
        let Some(request) = request(launch, group) else { return Ok(None) };
        let (mut reply, reply_writer) = io::pipe()?;
        let [stdin, stdout, stderr] = launch.streams;
        self.send(&request, &[stdin, stdout, stderr, reply_writer.as_fd()])?;
        drop(reply_writer);
        if readable([reply.as_fd()])? != [true] {
            // It must not start the command later, beside the cold one.
            self.stop();
        }
        let mut answer = [0; 4];
        reply.read_exact(&mut answer)?;
        let answer = i32::from_ne_bytes(answer);
        let pid = Pid::from_raw(answer.abs());
        if answer < 0 {
            // The cold start will meet the same obstacle, and describe it.
            retry_on_intr(|| waitpid(pid, WaitOptions::empty()))?;
        }
        Ok(pid.filter(|_| answer > 0))
    }

    fn send(&self, bytes: &[u8], descriptors: &[BorrowedFd]) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !descriptors.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(descriptors));
        }
        retry_on_intr(|| {
            net::sendmsg(&self.socket, &[IoSlice::new(bytes)], &mut control, SendFlags::NOSIGNAL)
        })?;
        Ok(())
    }

    pub fn stop(&self) {
        let mut process = lock(&self.process);
        // These fail only if it has been stopped already.
        let _ = process.kill().and_then(|()| process.wait());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// It is never closed. A fork knows the library by this descriptor's path, which its crash handler
/// opens: were the number used again, that would read from another test's pipe.
fn library() -> io::Result<&'static File> {
    static FILE: OnceLock<File> = OnceLock::new();
    if let Some(file) = FILE.get() {
        return Ok(file);
    }
    if LIBRARY.is_empty() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let mut file =
        File::from(rustix::fs::memfd_create("alight-hold", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.write_all(LIBRARY)?;
    Ok(FILE.get_or_init(|| file))
}

fn readable<const N: usize>(descriptors: [BorrowedFd; N]) -> io::Result<[bool; N]> {
    let mut polled =
        descriptors.map(|descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN));
    retry_on_intr(|| poll(&mut polled, Some(&PATIENCE)))?;
    Ok(polled.map(|entry| !entry.revents().is_empty()))
}

fn header(group: i32, arguments: usize, variables: usize) -> Vec<u8> {
    [group, arguments as i32, variables as i32].into_iter().flat_map(i32::to_ne_bytes).collect()
}

/// Nothing if the command does not fit, or has a NUL in it.
fn request(launch: &Launch, group: Pid) -> Option<Vec<u8>> {
    let mut strings = [launch.cwd.as_os_str().as_encoded_bytes(), b"\0"].concat();
    for argument in launch.args {
        strings.extend([argument.as_bytes(), b"\0"].concat());
    }
    for (name, value) in launch.environment {
        strings.extend([name.as_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat());
    }
    let count = launch.args.len() + launch.environment.len();
    let fits = strings.len() <= MOST_REQUEST_BYTES
        && count <= MOST_STRINGS
        && memchr::memchr_iter(0, &strings).count() == count + 1;
    fits.then(|| {
        [header(group.as_raw_pid(), launch.args.len(), launch.environment.len()), strings].concat()
    })
}

/// The files that the process has mapped. Memory that its forks would share is an error.
fn mapped_files(process: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let maps = fs::read_to_string(process.join("maps"))?;
    if maps.contains(" rw-s ") {
        return Err(io::Error::other("it has shared memory before main"));
    }
    Ok(maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect())
}

/// Whether the process has opened anything. Its forks would share the position in each file.
fn has_own_descriptors(process: &Path) -> io::Result<bool> {
    for entry in fs::read_dir(process.join("fd"))? {
        let (number, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        let inherited = fs::read_link(Path::new("/proc/self/fd").join(&number)).ok();
        if !["0", "1", "2"].iter().any(|standard| number == *standard)
            && fs::read_link(path).ok() != inherited
        {
            return Ok(true);
        }
    }
    Ok(false)
}
