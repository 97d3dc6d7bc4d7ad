//! Compares the memory of twins that have both come to `main`.

use std::io;

use super::start_state::StartState;
use super::tracee::Tracee;
use super::{ARGUMENT_COUNTS, require};
use crate::linux::warm::mapping::Mapping;

/// A tool that has more than this before `main` is not worth the comparison.
const MOST_BYTES: u64 = 512 << 20;
const BYTES_AT_ONCE: u64 = 256 << 10;

/// Whether the tool has kept the number of its arguments. An error if the twins differ in more.
pub(super) fn compare(twins: [&Tracee; 2], start: &StartState, thread_id: u64) -> io::Result<bool> {
    let mut mappings = twins[0].mappings()?;
    require(mappings == twins[1].mappings()?, "it maps other memory each time")?;
    // The loader keeps timings, and the stack holds what has been returned from.
    let is_tools = |it: &Mapping| !start.loader.contains(&it.range.start) && it.name != "[stack]";
    mappings.retain(|it| it.is_readable && (it.is_writable || it.name.is_empty()) && is_tools(it));
    let size: u64 = mappings.iter().map(|it| it.range.end - it.range.start).sum();
    require(size <= MOST_BYTES, "it takes too much memory")?;

    let mut keeps_count = false;
    for range in mappings.into_iter().map(|mapping| mapping.range) {
        for address in range.clone().step_by(BYTES_AT_ONCE as usize) {
            let length = (range.end - address).min(BYTES_AT_ONCE) as usize;
            let (first, second) =
                (twins[0].read(address, length)?, twins[1].read(address, length)?);
            if first == second {
                continue;
            }
            for (address, pair) in (address..).zip(first.into_iter().zip(second)) {
                let pair = <[u8; 2]>::from(pair);
                if pair[0] != pair[1] && !(thread_id..thread_id + 4).contains(&address) {
                    require(pair == ARGUMENT_COUNTS, "its memory differs from start to start")?;
                    keeps_count = true;
                }
            }
        }
    }
    Ok(keeps_count)
}
