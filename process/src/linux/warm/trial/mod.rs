//! Finds out whether a tool can be held, by watching a copy of it run as far as `main`.
//!
//! Three things keep it from depending, unseen, on what differs between commands:
//!
//! - Each system call is judged before it is made, and the clock can be read in no other way.
//! - Its arguments and environment are out of reach, except through `getenv`, which is noted.
//! - It runs as twins with one address layout, whose memory must come out the same. That catches
//!   what no system call shows, such as the processor's own random numbers, or the number of
//!   arguments, which each twin is told differently.

mod calls;
mod constructors;
mod memory;
mod start_state;
mod tracee;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use start_state::StartState;
use tracee::Tracee;

use super::preload::TRIAL;
use super::terms::Terms;
use crate::Launch;

/// What the constructors of each twin are told. The first is true.
const ARGUMENT_COUNTS: [u8; 2] = [3, 1];

/// An error is any reason for the tool to stay cold.
pub(super) fn run(launch: &Launch) -> io::Result<Terms> {
    let mut terms = Terms::default();
    terms.environment = launch.environment.clone();
    terms.add_file(launch.program);
    require(is_plain_program(launch.program)?, "it is a script, or is privileged")?;
    let pipe = File::from(OwnedFd::from(io::pipe()?.1));
    let first = Tracee::start(&Launch {
        args: &[launch.args[0].clone(), String::new(), String::new()],
        cwd: Path::new("/"),
        environment: &TRIAL.added_to(launch.environment)?,
        streams: [&pipe; 3],
        ..*launch
    })?;
    let start = StartState::prepare(&first)?;
    terms.add_file(&start.loader_file);
    let second = first.twin()?;
    let thread_id = calls::follow_to_main(&first, ARGUMENT_COUNTS[0], &start, &mut terms)?;
    calls::follow_to_main(&second, ARGUMENT_COUNTS[1], &start, &mut terms)?;
    terms.keeps_argument_count = memory::compare([&first, &second], &start, thread_id)?;
    Ok(terms)
}

/// Whether it is an x86-64 program that runs as the user who starts it.
fn is_plain_program(program: &Path) -> io::Result<bool> {
    const SET_USER_OR_GROUP_ID: u32 = 0o6000;
    const X86_64: u8 = 62;
    let (mut file, mut header) = (File::open(program)?, [0; 20]);
    file.read_exact(&mut header)?;
    let has_capabilities =
        rustix::fs::fgetxattr(&file, "security.capability", &mut [0u8; 0]).is_ok();
    Ok(header.starts_with(b"\x7fELF\x02")
        && header.ends_with(&[X86_64, 0])
        && file.metadata()?.mode() & SET_USER_OR_GROUP_ID == 0
        && !has_capabilities)
}

fn require(holds: bool, reason: impl std::fmt::Display) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(reason.to_string())) }
}
