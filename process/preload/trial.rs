//! Preloaded into a tool on trial, this tells the tracer which variables it reads, and when it has
//! come to `main`. Both are a `write` to a descriptor that cannot exist.
//! `src/linux/warm/trial/calls.rs` is the other side.
#![no_std]

mod start;

use core::ffi::{CStr, c_char, c_int};

use start::{_exit, Strings, write};

const ASK_FOR_VARIABLE: c_int = -2;
const AT_MAIN: c_int = -3;

unsafe extern "C" fn in_place_of_main(_: c_int, _: Strings, _: Strings) -> c_int {
    // SAFETY: no bytes are written.
    unsafe { write(AT_MAIN, core::ptr::null(), 0) };
    _exit(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller gives a C string. The tracer makes the call return the value's address.
    unsafe { write(ASK_FOR_VARIABLE, name, CStr::from_ptr(name).count_bytes()) as *const c_char }
}

/// The same as `getenv`, since a set-user-id program is never held.
#[unsafe(no_mangle)]
unsafe extern "C" fn secure_getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the contract is getenv's.
    unsafe { getenv(name) }
}
