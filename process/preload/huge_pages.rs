//! Copies a held tool's code into huge pages.

use core::ffi::{c_char, c_int, c_long};
use core::ptr::null_mut;

use crate::start::Address;

unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Object, usize, Address) -> c_int,
        data: Address,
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
}

pub fn use_for_all_code() {
    // SAFETY: the function has the signature that the loader calls.
    unsafe { dl_iterate_phdr(use_huge_pages, null_mut()) };
}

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
