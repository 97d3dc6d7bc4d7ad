//! Preloaded into a tool, this holds it just before `main` and forks it for each command.
//!
//! The runner's socket is standard input. One byte on it says that the tool is held. Each request is
//! a [`Header`], then the folder, the arguments and the environment as C strings, with four
//! descriptors: the standard streams and a pipe for the reply. `src/linux/warm/server.rs` is the
//! other side. All of this runs on the tool's only thread.
#![no_std]

mod binding;
mod start;

use core::ffi::{c_char, c_int, c_long};
use core::ptr::null_mut;

use start::{_exit, Strings, TOOL_MAIN, write};

unsafe extern "C" {
    static mut environ: Strings;
    safe fn __errno_location() -> *mut c_int;
    safe fn close(descriptor: c_int) -> c_int;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
    safe fn getpid() -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    fn chdir(path: *const c_char) -> c_int;
    fn mmap(
        at: usize,
        length: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: c_long,
    ) -> usize;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    fn syscall(number: c_long, ...) -> c_long;
}

const SOCKET: c_int = 0;

#[repr(C)]
struct Header {
    /// Where the process's parts are, with the places of its arguments left for the fork to fill in.
    map: MemoryMap,
    /// The process group to join.
    group: c_int,
    /// 0 if the request is not a command, but for [`use_copy`].
    argument_count: u32,
    variable_count: u32,
}

/// `struct prctl_mm_map`.
#[repr(C)]
struct MemoryMap {
    code_and_data: [usize; 4],
    heap: [usize; 2],
    stack: usize,
    arguments: [*mut c_char; 2],
    environment: [*mut c_char; 2],
    auxiliary_vector: usize,
    auxiliary_vector_size: u32,
    program: c_int,
}

/// In pages of its own, since `/proc` shows no arguments from a page that is partly a file's.
#[repr(C, align(4096))]
struct Request {
    header: Header,
    strings: [u8; 128 << 10],
}

/// `struct msghdr`.
#[repr(C)]
struct Message {
    name: [usize; 2],
    buffers: *mut [usize; 2],
    buffer_count: usize,
    control: *mut Rights,
    control_length: usize,
    flags: c_int,
}

/// `struct cmsghdr`, with its descriptors.
#[repr(C)]
#[derive(Default)]
struct Rights {
    length: usize,
    level_and_type: [c_int; 2],
    streams: [c_int; 3],
    reply: c_int,
}

// SAFETY: it holds only numbers and pointers.
static mut REQUEST: Request = unsafe { core::mem::zeroed() };

/// Serves until the runner closes the socket. Only a fork goes on to `main`.
unsafe extern "C" fn in_place_of_main(_: c_int, argv: Strings, _: Strings) -> c_int {
    // SAFETY: there is one thread, and each pointer is to a live buffer of the length given with it.
    unsafe {
        let (errno, thread) = (*__errno_location(), Thread::current());
        let (Some(main), Some(request)) = (TOOL_MAIN, (&raw mut REQUEST).as_mut()) else {
            _exit(1)
        };
        let auxiliary_vector = after_list(environ);
        binding::make_lazy_again(environ);
        write(SOCKET, c"".as_ptr(), 1);
        loop {
            let rights = receive(request);
            if request.header.argument_count == 0 {
                use_copy(request, rights.streams[0]);
                continue;
            }
            if thread.fork_as_sibling() == 0 {
                let argc = become_command(request, &rights, argv, auxiliary_vector);
                *__errno_location() = errno;
                return main(argc, argv, environ);
            }
            rights.close();
        }
    }
}

/// Puts `copy` in the place of the read-only memory that it equals. After its header, the request has
/// that memory's start and end, and 1 if it is code.
unsafe fn use_copy(request: &Request, copy: c_int) {
    const READ: c_int = 1;
    const EXECUTE: c_int = 4;
    const PRIVATE_AND_FIXED: c_int = 0x12;
    // SAFETY: the buffer is longer than three words, and the runner vouches for the copy.
    unsafe {
        let [start, end, is_code] = request.strings.as_ptr().cast::<[usize; 3]>().read_unaligned();
        let access = if is_code == 1 { READ | EXECUTE } else { READ };
        if mmap(start, end - start, access, PRIVATE_AND_FIXED, copy, 0) != start {
            _exit(1);
        }
    }
    close(copy);
}

unsafe fn after_list(mut list: Strings) -> Strings {
    // SAFETY: the list ends in null.
    unsafe {
        while !(*list).is_null() {
            list = list.add(1);
        }
        list.add(1)
    }
}

fn receive(request: &mut Request) -> Rights {
    let mut rights = Rights::default();
    let mut buffer = [&raw mut *request as usize, size_of::<Request>()];
    let mut message = Message {
        name: [0; 2],
        buffers: &mut buffer,
        buffer_count: 1,
        control: &mut rights,
        control_length: size_of::<Rights>(),
        flags: 0,
    };
    // SAFETY: each pointer is to a live buffer of the length given with it.
    if unsafe { recvmsg(SOCKET, &mut message, 0) } <= 0 || message.flags != 0 {
        _exit(0);
    }
    rights
}

impl Rights {
    fn close(&self) {
        for descriptor in self.streams.into_iter().chain([self.reply]) {
            close(descriptor);
        }
    }
}

/// What glibc has told the kernel of its thread. Its own `fork` tells it again, and so must ours.
struct Thread {
    id: *mut c_int,
    robust_list: [usize; 2],
}

impl Thread {
    fn current() -> Self {
        const PR_GET_TID_ADDRESS: c_int = 40;
        const SYS_GET_ROBUST_LIST: c_long = 274;
        let mut thread = Self { id: null_mut(), robust_list: [0; 2] };
        let [head, length] = &mut thread.robust_list;
        // SAFETY: each call writes one word to each place. A sandbox may have no robust lists at all.
        unsafe {
            syscall(SYS_GET_ROBUST_LIST, 0usize, head, length);
            if prctl(PR_GET_TID_ADDRESS, &mut thread.id) != 0 {
                _exit(1);
            }
        }
        thread
    }

    /// Forks, with the runner as the parent, so that it waits for a warm command just as for a cold one.
    unsafe fn fork_as_sibling(&self) -> c_long {
        const SYS_CLONE: c_long = 56;
        const SYS_SET_ROBUST_LIST: c_long = 273;
        const SIGCHLD: c_long = 17;
        const CLONE_PARENT: c_long = 0x8000;
        const CLONE_CHILD_CLEARTID: c_long = 0x20_0000;
        const CLONE_CHILD_SETTID: c_long = 0x100_0000;
        let flags = SIGCHLD | CLONE_PARENT | CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID;
        // SAFETY: the process has one thread and holds no lock.
        unsafe {
            let pid = syscall(SYS_CLONE, flags, 0usize, 0usize, self.id, 0usize);
            if pid == 0 && self.robust_list[0] != 0 {
                syscall(SYS_SET_ROBUST_LIST, self.robust_list[0], self.robust_list[1]);
            }
            pid
        }
    }
}

/// Takes on the command's group, folder, streams, arguments and environment, and tells the runner
/// whether it could. Returns the number of arguments.
unsafe fn become_command(
    request: &mut Request,
    rights: &Rights,
    argv: Strings,
    auxiliary_vector: Strings,
) -> c_int {
    const PR_SET_MM: c_int = 35;
    const PR_SET_MM_MAP: usize = 14;
    const SYS_BRK: c_long = 12;
    let Request { header, strings } = request;
    // SAFETY: the strings end in NULs and are static, and the runner has left room for the lists.
    unsafe {
        let folder = strings.as_mut_ptr().cast();
        let mut lists = Lists { text: folder, slot: argv };
        lists.pass_string();
        // The lists go where a fresh start has them, which is where a constructor has seen them.
        *argv.sub(1) = header.argument_count as usize as _;
        header.map.arguments = lists.add(header.argument_count);
        environ = lists.slot;
        header.map.environment = lists.add(header.variable_count);
        lists.add_auxiliary_vector(auxiliary_vector);
        header.map.heap[1] = syscall(SYS_BRK, 0usize) as usize;
        // This makes `/proc` show the command's own arguments and environment.
        let is_ready = prctl(PR_SET_MM, PR_SET_MM_MAP, &header.map, size_of::<MemoryMap>(), 0usize)
            == 0
            && setpgid(0, header.group) == 0
            && chdir(folder) == 0
            && (0..).zip(rights.streams).all(|(to, from)| dup2(from, to) == to);
        let reply = if is_ready { getpid() } else { -getpid() };
        if write(rights.reply, (&raw const reply).cast(), size_of_val(&reply)) <= 0 || !is_ready {
            _exit(127);
        }
    }
    rights.close();
    header.argument_count as c_int
}

/// Writes lists of pointers to strings that follow one another.
struct Lists {
    text: *mut c_char,
    slot: Strings,
}

impl Lists {
    /// Returns where the strings start and end.
    unsafe fn add(&mut self, count: u32) -> [*mut c_char; 2] {
        let start = self.text;
        // SAFETY: the caller has that many strings, and room for them.
        unsafe {
            for _ in 0..count {
                self.push(self.text);
                self.pass_string();
            }
            self.push(null_mut());
        }
        [start, self.text]
    }

    unsafe fn add_auxiliary_vector(&mut self, vector: Strings) {
        // SAFETY: the vector is pairs of words, the last of which starts with 0.
        unsafe {
            for pair in (0..).map(|index| vector.add(2 * index)) {
                self.push(*pair);
                self.push(*pair.add(1));
                if (*pair).is_null() {
                    return;
                }
            }
        }
    }

    unsafe fn push(&mut self, word: *mut c_char) {
        // SAFETY: the caller has room for it.
        unsafe {
            *self.slot = word;
            self.slot = self.slot.add(1);
        }
    }

    unsafe fn pass_string(&mut self) {
        // SAFETY: the caller has another C string there.
        self.text =
            unsafe { self.text.add(core::ffi::CStr::from_ptr(self.text).count_bytes() + 1) };
    }
}
