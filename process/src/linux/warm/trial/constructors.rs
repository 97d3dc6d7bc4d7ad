//! Finds the functions that the loader and libc will call before `main`, by reading ELF headers from
//! the process's memory.

use std::io;

use super::tracee::Tracee;

const WORD: u64 = 8;
const SEGMENT_SIZE: u64 = 56;
const DT_INIT: u64 = 12;
/// The tags of `DT_INIT_ARRAY` and `DT_PREINIT_ARRAY`, and of their sizes.
const ARRAYS: [(u64, u64); 2] = [(25, 27), (32, 33)];

/// Those of the program and its libraries, apart from libc's. They must have been relocated.
pub(super) fn addresses(tracee: &Tracee) -> io::Result<Vec<u64>> {
    let mut mappings = tracee.mappings()?;
    mappings.retain(|it| it.name.starts_with('/') && !it.is_libc());
    mappings.dedup_by(|later, first| later.name == first.name);
    let mut addresses = Vec::new();
    for mapping in mappings {
        if tracee.read(mapping.range.start, 4)? == b"\x7fELF" {
            addresses.extend(of_object(tracee, mapping.range.start)?);
        }
    }
    Ok(addresses)
}

fn of_object(tracee: &Tracee, header: u64) -> io::Result<Vec<u64>> {
    let table = header.wrapping_add(tracee.read_word(header + 32)?);
    let count = u64::from(tracee.read_word(header + 56)? as u16);
    let address_of = |kind: u32| {
        for segment in (0..count).map(|index| table.wrapping_add(index * SEGMENT_SIZE)) {
            if tracee.read_word(segment)? as u32 == kind {
                return tracee.read_word(segment + 2 * WORD);
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    };
    let base = header.wrapping_sub(address_of(libc::PT_LOAD)?);
    let (mut entry, mut entries) = (base.wrapping_add(address_of(libc::PT_DYNAMIC)?), Vec::new());
    while let tag @ 1.. = tracee.read_word(entry)? {
        entries.push((tag, tracee.read_word(entry + WORD)?));
        entry += 2 * WORD;
    }
    let value = |wanted| entries.iter().find(|(tag, _)| *tag == wanted).map(|(_, value)| *value);
    let mut addresses = Vec::from_iter(value(DT_INIT).map(|offset| base.wrapping_add(offset)));
    for (start, size) in ARRAYS.iter().filter_map(|(start, size)| value(*start).zip(value(*size))) {
        for offset in (0..size).step_by(WORD as usize) {
            addresses.push(tracee.read_word(base.wrapping_add(start) + offset)?);
        }
    }
    Ok(addresses)
}
