//! What both preloaded libraries need: taking the place of the tool's `main`.
//!
//! The libraries have no dependencies, so that `build.rs` can compile them with a bare `rustc`.

use core::ffi::{c_char, c_int, c_void};

pub type Strings = *mut *mut c_char;
pub type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
pub type Address = *mut c_void;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub safe fn _exit(code: c_int) -> !;
    pub fn write(descriptor: c_int, bytes: *const c_char, length: usize) -> isize;
    pub fn dlsym(handle: Address, name: *const c_char) -> Address;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(1)
}

pub static mut TOOL_MAIN: Option<Main> = None;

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
    const RTLD_NEXT: Address = usize::MAX as Address;
    // SAFETY: this is glibc's signature, all else is passed on as it came, and there is one thread.
    unsafe {
        TOOL_MAIN = Some(main);
        let start: Start = core::mem::transmute(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()));
        start(crate::in_place_of_main, argc, argv, init, fini, rtld_fini, stack_end)
    }
}
