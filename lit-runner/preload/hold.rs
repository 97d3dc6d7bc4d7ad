//! Preloaded into a tool, this holds it just before `main` and forks it for each command.
//!
//! The runner's socket is standard input. The first message back names the environment variables
//! that were read before `main`. Each request is a [`Header`], then the folder, the arguments and
//! the environment as C strings, with four descriptors: the standard streams and a pipe for the reply.
//! `lit-runner/src/os/warm/server.rs` is the other side.
//!
//! It has no dependencies, so that `build.rs` can compile it with a bare `rustc`. All of it runs on
//! the tool's only thread, before `main`, except for the wrappers of libc's functions, which by then
//! only read. That is what makes the `static mut`s sound.
#![no_std]
#![allow(static_mut_refs)]

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr::{null, null_mut};

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Address = *mut c_void;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    static mut environ: Strings;
    static mut program_invocation_name: *mut c_char;
    static mut program_invocation_short_name: *mut c_char;
    safe fn _exit(code: c_int) -> !;
    safe fn __errno_location() -> *mut c_int;
    safe fn close(descriptor: c_int) -> c_int;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
    safe fn getpid() -> c_int;
    safe fn getppid() -> c_int;
    safe fn pthread_self() -> *mut c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    fn chdir(path: *const c_char) -> c_int;
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Object, usize, Address) -> c_int,
        data: Address,
    ) -> c_int;
    fn dladdr(address: Address, info: &mut [*const c_char; 4]) -> c_int;
    fn dlsym(handle: Address, name: *const c_char) -> Address;
    fn fflush(stream: Address) -> c_int;
    fn getsockopt(
        socket: c_int,
        level: c_int,
        name: c_int,
        value: &mut [c_int; 3],
        length: &mut u32,
    ) -> c_int;
    fn madvise(address: Address, length: usize, advice: c_int) -> c_int;
    fn mmap(
        address: Address,
        length: usize,
        protection: c_int,
        flags: c_int,
        descriptor: c_int,
        offset: c_long,
    ) -> Address;
    fn mprotect(address: Address, length: usize, protection: c_int) -> c_int;
    fn mremap(address: Address, length: usize, new_length: usize, flags: c_int, ...) -> Address;
    fn munmap(address: Address, length: usize) -> c_int;
    fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    fn syscall(number: c_long, ...) -> c_long;
    fn write(descriptor: c_int, bytes: *const u8, length: usize) -> isize;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}

// ---- Before `main` ----

static mut IS_BEFORE_MAIN: bool = true;
static mut TOOL_MAIN: Option<Main> = None;

/// A leading NUL, then each name that `getenv` was asked for, with a NUL after it.
static mut NAMES_READ: [u8; 8192] = [0; 8192];
static mut NAMES_LENGTH: usize = 1;

/// libc's own function, which this library's hides.
fn next(name: &CStr) -> Address {
    const RTLD_NEXT: Address = usize::MAX as Address;
    // SAFETY: the name is a C string.
    unsafe { dlsym(RTLD_NEXT, name.as_ptr()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: Address,
    fini: Address,
    rtld_fini: Address,
    stack_end: Address,
) -> c_int {
    type Start =
        unsafe extern "C" fn(Main, c_int, Strings, Address, Address, Address, Address) -> c_int;
    // SAFETY: this is glibc's signature, and all else is passed on as it came.
    unsafe {
        TOOL_MAIN = Some(main);
        let start: Start = core::mem::transmute(next(c"__libc_start_main"));
        start(hold, argc, argv, init, fini, rtld_fini, stack_end)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller gives a C string, and `environ` is null or a null-ended list of them.
    unsafe {
        let name = CStr::from_ptr(name);
        if IS_BEFORE_MAIN {
            note_name(name.to_bytes_with_nul());
        }
        let mut entry = environ;
        while !entry.is_null() && !(*entry).is_null() {
            if let Some([b'=', value @ ..]) =
                CStr::from_ptr(*entry).to_bytes_with_nul().strip_prefix(name.to_bytes())
            {
                return value.as_ptr().cast();
            }
            entry = entry.add(1);
        }
        null()
    }
}

/// The same as `getenv`, since a set-user-id program is never held.
#[unsafe(no_mangle)]
unsafe extern "C" fn secure_getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the contract is getenv's.
    unsafe { getenv(name) }
}

/// Ends the process if the list is full, which the runner takes as a refusal.
fn note_name(name: &[u8]) {
    // SAFETY: see the top of the file.
    let (names, length) = unsafe { (&mut NAMES_READ, &mut NAMES_LENGTH) };
    if !names[..*length].split_inclusive(|byte| *byte == 0).any(|known| known == name) {
        names[*length..][..name.len()].copy_from_slice(name);
        *length += name.len();
    }
}

/// Drops the destructors of LLVM's libraries' globals: thousands of options, which only free memory.
/// The tool's own, and those of other libraries, may still have output to flush.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_atexit(destructor: Address, object: Address, library: Address) -> c_int {
    type Register = unsafe extern "C" fn(Address, Address, Address) -> c_int;
    static mut REGISTER: Address = null_mut();
    // `dladdr` is slow, and one library registers all of its own in a row.
    static mut LAST_LIBRARY: (Address, bool) = (null_mut(), false);
    // SAFETY: this is the C++ ABI's signature. The statics are written before `main`, when there is
    // one thread; a later race on REGISTER would store the same value twice.
    unsafe {
        if IS_BEFORE_MAIN && LAST_LIBRARY.0 != library {
            LAST_LIBRARY = (library, is_in_llvm_library(library));
        }
        if IS_BEFORE_MAIN && LAST_LIBRARY.1 {
            return 0;
        }
        if REGISTER.is_null() {
            REGISTER = next(c"__cxa_atexit");
        }
        core::mem::transmute::<Address, Register>(REGISTER)(destructor, object, library)
    }
}

fn is_in_llvm_library(address: Address) -> bool {
    let mut info = [null(); 4];
    // SAFETY: `info` has the layout of Dl_info, whose first field is the file's name.
    let path = unsafe {
        if dladdr(address, &mut info) == 0 || info[0].is_null() {
            return false;
        }
        CStr::from_ptr(info[0]).to_bytes()
    };
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    ["libLLVM", "libclang-cpp", "libMLIR"].iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

// ---- Serving ----

const SOCKET: c_int = 0;

#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    /// The process group to join.
    group: c_int,
    /// 0 asks for huge pages instead of a command.
    argument_count: u32,
    variable_count: u32,
}

#[repr(C)]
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

static mut REQUEST: Request =
    Request { header: Header { group: 0, argument_count: 0, variable_count: 0 }, strings: [0; _] };
/// The arguments and then the environment, each list ended by a null.
static mut POINTERS: [*mut c_char; 4096] = [null_mut(); _];

/// Stands in for `main`. It returns only in a fork, or in a process that the runner did not start.
unsafe extern "C" fn hold(argc: c_int, argv: Strings, envp: Strings) -> c_int {
    // SAFETY: see the top of the file. `main` gets null-ended lists that live as long as the process.
    unsafe {
        IS_BEFORE_MAIN = false;
        let Some(main) = TOOL_MAIN else { _exit(1) };
        if !is_runners_child() {
            return main(argc, argv, envp);
        }
        let (argc, argv) = serve();
        *__errno_location() = 0;
        main(argc, argv, environ)
    }
}

/// False for a program that one of the tool's constructors started, which inherits the preload.
fn is_runners_child() -> bool {
    const SOL_SOCKET: c_int = 1;
    const SO_PEERCRED: c_int = 17;
    let mut peer = [0; 3];
    // SAFETY: `peer` has the size of `struct ucred`.
    unsafe {
        getsockopt(SOCKET, SOL_SOCKET, SO_PEERCRED, &mut peer, &mut 12) == 0 && peer[0] == getppid()
    }
}

/// Serves until the runner closes the socket. Each fork returns its command's arguments.
unsafe fn serve() -> (c_int, Strings) {
    let thread_id = thread_id_slot();
    // SAFETY: see the top of the file; each pointer is to a live buffer of the length given with it.
    unsafe {
        // Anything that a constructor printed must reach the runner now, so that it can refuse the tool.
        fflush(null_mut());
        write(SOCKET, (&raw const NAMES_READ).cast(), NAMES_LENGTH);
        loop {
            let mut rights = Rights::default();
            let mut buffer = [&raw mut REQUEST as usize, size_of::<Request>()];
            let mut message = Message {
                name: [0; 2],
                buffers: &mut buffer,
                buffer_count: 1,
                control: &mut rights,
                control_length: size_of::<Rights>(),
                flags: 0,
            };
            if recvmsg(SOCKET, &mut message, 0) <= 0 || message.flags != 0 {
                _exit(0);
            }
            if REQUEST.header.argument_count == 0 {
                dl_iterate_phdr(use_huge_pages, null_mut());
                continue;
            }
            if fork_as_sibling(thread_id) == 0 {
                return become_command(&mut REQUEST, &mut POINTERS, &rights);
            }
            rights.close();
        }
    }
}

impl Rights {
    fn close(&self) {
        for descriptor in self.streams.into_iter().chain([self.reply]) {
            close(descriptor);
        }
    }
}

/// Where glibc keeps this thread's id. Its own `fork` has the kernel update that, and so must ours.
fn thread_id_slot() -> *mut c_int {
    const SEARCHED_WORDS: usize = 256;
    // The id follows a pointer. The words between are pointers' high halves, which may equal it.
    // SAFETY: glibc's thread descriptor, which `pthread_self` points to, is longer than this.
    let mut slots = (0..SEARCHED_WORDS)
        .step_by(2)
        .map(|index| unsafe { pthread_self().add(index) })
        .filter(|slot| unsafe { **slot } == getpid());
    match (slots.next(), slots.next()) {
        (Some(slot), None) => slot,
        _ => _exit(1),
    }
}

/// Forks, with the runner as the parent, so that it waits for a warm command just as for a cold one.
unsafe fn fork_as_sibling(thread_id: *mut c_int) -> c_long {
    const SYS_CLONE: c_long = if cfg!(target_arch = "x86_64") { 56 } else { 220 };
    const SIGCHLD: c_long = 17;
    const CLONE_PARENT: c_long = 0x8000;
    const CLONE_CHILD_CLEARTID: c_long = 0x20_0000;
    const CLONE_CHILD_SETTID: c_long = 0x100_0000;
    let flags = SIGCHLD | CLONE_PARENT | CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID;
    // SAFETY: the process has one thread and holds no lock. The two architectures take the slot in
    // different places, and ignore the other.
    unsafe { syscall(SYS_CLONE, flags, 0usize, 0usize, thread_id, thread_id) }
}

/// Takes on the command's group, folder, streams and environment, and tells the runner whether it could.
unsafe fn become_command(
    request: &mut Request,
    pointers: &mut [*mut c_char],
    rights: &Rights,
) -> (c_int, Strings) {
    let Header { group, argument_count, variable_count } = request.header;
    let mut strings = request
        .strings
        .split_inclusive_mut(|byte| *byte == 0)
        .map(|string| string.as_mut_ptr().cast::<c_char>());
    let folder = strings.next().unwrap_or(null_mut());
    let (arguments, variables) = pointers.split_at_mut(argument_count as usize + 1);
    for slot in arguments[..argument_count as usize]
        .iter_mut()
        .chain(&mut variables[..variable_count as usize])
    {
        *slot = strings.next().unwrap_or(null_mut());
    }
    // SAFETY: the strings are ended by NULs and are static, and the untouched slots are null.
    unsafe {
        let is_ready = setpgid(0, group) == 0
            && chdir(folder) == 0
            && (0..).zip(rights.streams).all(|(to, from)| dup2(from, to) == to);
        let reply = if is_ready { getpid() } else { -getpid() }.to_ne_bytes();
        if write(rights.reply, reply.as_ptr(), reply.len()) <= 0 || !is_ready {
            _exit(127);
        }
        rights.close();
        environ = variables.as_mut_ptr();
        let folder_length =
            CStr::from_ptr(arguments[0]).to_bytes().iter().rposition(|byte| *byte == b'/');
        program_invocation_name = arguments[0];
        program_invocation_short_name =
            arguments[0].add(folder_length.map_or(0, |length| length + 1));
    }
    (argument_count as c_int, arguments.as_mut_ptr())
}

// ---- Huge pages ----

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    alignment: usize,
}

const HUGE_PAGE: usize = 2 << 20;
const READ: c_int = 1;
const WRITE: c_int = 2;
const EXECUTE: c_int = 4;

/// A fork inherits huge anonymous pages already mapped, where it would fault in each page of a file.
unsafe extern "C" fn use_huge_pages(object: &Object, _: usize, _: Address) -> c_int {
    const PT_LOAD: u32 = 1;
    const PT_GNU_RELRO: u32 = 0x6474_e552;
    const PF_R: u32 = 4;
    const PF_R_X: u32 = 5;
    // SAFETY: the loader describes segments that it has mapped.
    for segment in
        unsafe { core::slice::from_raw_parts(object.segments, object.segment_count.into()) }
    {
        let protection = match (segment.kind, segment.flags) {
            (PT_LOAD, PF_R_X) => READ | EXECUTE,
            (PT_LOAD, PF_R) | (PT_GNU_RELRO, _) => READ,
            _ => continue,
        };
        let start = object.base + segment.address;
        let (start, end) = (
            start.next_multiple_of(HUGE_PAGE),
            (start + segment.memory_size) / HUGE_PAGE * HUGE_PAGE,
        );
        if start < end {
            // SAFETY: the range is inside a read-only segment.
            unsafe { replace_with_copy(start as Address, end - start, protection) };
        }
    }
    0
}

/// Swaps read-only memory for an equal copy in huge pages, or leaves it as it is.
unsafe fn replace_with_copy(original: Address, length: usize, protection: c_int) {
    const PRIVATE_ANONYMOUS: c_int = 0x22;
    const MADV_HUGEPAGE: c_int = 14;
    const MOVE_TO_FIXED: c_int = 3;
    // SAFETY: the copy is fresh memory, and takes the original's place in one step.
    unsafe {
        let room = mmap(null_mut(), length + HUGE_PAGE, READ | WRITE, PRIVATE_ANONYMOUS, -1, 0);
        if room as isize == -1 {
            return;
        }
        let copy = room.add(room.align_offset(HUGE_PAGE));
        if madvise(copy, length, MADV_HUGEPAGE) == 0 {
            copy.cast::<u8>().copy_from_nonoverlapping(original.cast(), length);
            if mprotect(copy, length, protection) == 0 {
                mremap(copy, length, length, MOVE_TO_FIXED, original);
            }
        }
        munmap(room, length + HUGE_PAGE);
    }
}
