//! Puts probes into a process as it loads a program or a library. Where that cannot be done, the test
//! simply depends on the whole file.

use std::ffi::{OsStr, c_int};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::{
    MAP_FIXED, MAP_FIXED_NOREPLACE, MAP_PRIVATE, MAP_SHARED, PROT_EXEC, PROT_READ, PROT_WRITE,
};
use rustix::fs::{MemfdFlags, memfd_create};

use super::calls::Caller;
use super::paths::{has_no_name, of_thread};
use super::subject::{Loaded, Subject};
use super::tracee::{self, SYSCALL, Tracee};
use crate::linux::PROBES_NAME;
use crate::{Access, Doubt, FileVersion, ProbedCode, file_version};

const PAGE: u64 = 4096;
/// The kernel's limit on scripts whose interpreter is a script.
const MOST_INTERPRETERS: usize = 5;
/// They run before a process is ready, and read their own code.
const SYSTEM_LIBRARIES: [&str; 4] = ["ld-", "libc.so", "libc-", "libpthread"];

/// Code that is ready to be loaded in place of a program's. All processes share its memory.
pub struct Probes {
    /// The code, and from the next page on the stubs, which end in a [`SYSCALL`].
    file: File,
    version: FileVersion,
    code_address: u64,
    code_offset: u64,
    code_length: u64,
    entry: u64,
    flags_address: i64,
    pub(super) flags_length: u64,
    stubs_length: u64,
}

impl Probes {
    /// Copies `probed`.
    pub fn new(probed: &ProbedCode) -> io::Result<Self> {
        let &ProbedCode {
            version,
            code_address,
            code_offset,
            entry,
            flags_address,
            flags_length,
            ..
        } = probed;
        let mut file = File::from(memfd_create(PROBES_NAME, MemfdFlags::CLOEXEC)?);
        let code_length = (probed.code.len() as u64).next_multiple_of(PAGE);
        let stubs = [probed.stubs, &SYSCALL].concat();
        file.write_all(probed.code)?;
        file.write_all_at(&stubs, code_length)?;
        let stubs_length = stubs.len() as u64;
        Ok(Self {
            file,
            version,
            code_address,
            code_offset,
            code_length,
            entry,
            flags_address,
            flags_length,
            stubs_length,
        })
    }
}

/// For a call that runs the file at `path`. The kernel opens that and its interpreters unseen.
pub(super) fn execute(caller: &Caller, path: &Path) -> io::Result<()> {
    let (mut next, thread) = (path.to_owned(), caller.call.thread);
    for _ in 0..=MOST_INTERPRETERS {
        let Some(path) = caller.walk(&next, Access::Read, true) else {
            // One that has no name has an interpreter all the same.
            return if next.is_file() { read_loader(caller, &File::open(next)?) } else { Ok(()) };
        };
        let Some(metadata) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else { break };
        let (file, mut start) = (File::open(&path)?, [0; 256]);
        file.read_at(&mut start, 0)?;
        if let Some(line) = start.strip_prefix(b"#!") {
            let name = line.trim_ascii_start().split(|byte| b" \t\n\0".contains(byte)).next();
            next = caller.current_folder().join(OsStr::from_bytes(name.unwrap_or_default()));
            continue;
        }
        let is_privileged = metadata.mode() & (libc::S_ISUID | libc::S_ISGID) != 0
            || rustix::fs::fgetxattr(&file, "security.capability", &mut [0_u8; 0]).is_ok();
        if is_privileged && caller.listener.withholds_privileges {
            caller.subject.disturb();
        }
        read_loader(caller, &file)?;
        // A later thread that runs a program takes the id of the first.
        let is_plain = caller.call.number == Some(libc::SYS_execve) && !is_privileged;
        if is_plain && tracee::process_of(thread) == thread {
            probe_program(caller, path)?;
        }
        break;
    }
    Ok(())
}

/// Tells of the loader that an ELF file names.
fn read_loader(caller: &Caller, file: &File) -> io::Result<()> {
    // The offsets are those of `Elf64_Ehdr` and `Elf64_Phdr`.
    let number = |offset: u64, size: usize| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes[..size], offset).map(|()| u64::from_le_bytes(bytes))
    };
    let mut start = [0; 20];
    if file.read_exact_at(&mut start, 0).is_err() || !start.starts_with(b"\x7fELF") {
        return Ok(());
    } else if start[4] != libc::ELFCLASS64 || start[18..] != libc::EM_X86_64.to_le_bytes() {
        // An emulator may run it.
        caller.subject.doubt(Doubt::Unseen);
        return Ok(());
    }
    let (table, count) = (number(32, 8)?, number(56, 2)?);
    for header in (0..count).map(|index| table.saturating_add(56 * index)) {
        if number(header, 4)? == libc::PT_INTERP.into() {
            let mut name = vec![0; number(header + 32, 8)?.clamp(1, PAGE) as usize - 1];
            file.read_exact_at(&mut name, number(header + 8, 8)?)?;
            let name = name.split(|byte| *byte == 0).next().unwrap_or_default();
            caller.walk(&caller.current_folder().join(OsStr::from_bytes(name)), Access::Read, true);
            break;
        }
    }
    Ok(())
}

fn probes_for(caller: &Caller, path: &Path) -> Option<Arc<Probes>> {
    let name = path.file_name()?.as_bytes();
    let is_systems = SYSTEM_LIBRARIES.iter().any(|start| name.starts_with(start.as_bytes()));
    if is_systems { None } else { caller.subject.witness.probes(path) }
}

fn probe_program(caller: &Caller, path: PathBuf) -> io::Result<()> {
    let Some(probes) = probes_for(caller, &path) else { return Ok(()) };
    let Some(mut tracee) = Tracee::after(caller.listener, caller.call)? else { return Ok(()) };
    let thread = caller.call.thread;
    if tracee.outcome().is_err() || file_version(&of_thread(thread, "exe")) != Some(probes.version)
    {
        return Ok(());
    }
    let vector = fs::read(of_thread(thread, "auxv"))?;
    let words = Vec::from_iter(vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
    if let Some([_, entry]) = words.as_chunks().0.iter().find(|[key, _]| *key == libc::AT_ENTRY) {
        let loaded = Loaded { path, base: entry.wrapping_sub(probes.entry), probes };
        if let Ok(file) = tracee.with_own_gate(|tracee| map_stubs(tracee, &loaded)) {
            map_code(&mut tracee, file, loaded, caller.subject);
        }
    }
    Ok(())
}

/// For a call that maps a file's code.
pub(super) fn map_library(caller: &Caller) -> io::Result<()> {
    let [_, length, protection, _, descriptor, offset] = caller.call.arguments;
    let link = caller.descriptor(descriptor);
    let Some(path) = fs::read_link(&link).ok().filter(|path| !has_no_name(path)) else {
        return Ok(());
    };
    let is_same = |probes: &Arc<Probes>| {
        (probes.code_offset, Some(probes.version)) == (offset, file_version(&link))
            && length.next_multiple_of(PAGE) >= probes.code_length
            && protection as c_int == PROT_READ | PROT_EXEC
    };
    let Some(probes) = probes_for(caller, &path).filter(is_same).filter(|_| is_loader(caller))
    else {
        return Ok(());
    };
    let Some(mut tracee) = Tracee::after(caller.listener, caller.call)? else { return Ok(()) };
    if let Ok(address) = tracee.outcome() {
        let loaded = Loaded { path, base: address.wrapping_sub(probes.code_address), probes };
        if let Ok(file) = map_stubs(&mut tracee, &loaded) {
            map_code(&mut tracee, file, loaded, caller.subject);
        }
    }
    Ok(())
}

/// Whether the call comes from the system's loader. Valgrind and emulators keep their own account of
/// a process's memory.
fn is_loader(caller: &Caller) -> bool {
    let table = fs::read(of_thread(caller.call.thread, "maps")).unwrap_or_default();
    let has_call = |line: &&str| {
        let mut ends = line.split([' ', '-']).map(|end| u64::from_str_radix(end, 16).unwrap_or(0));
        (ends.next().unwrap_or(0)..ends.next().unwrap_or(0)).contains(&caller.call.address)
    };
    let table = String::from_utf8_lossy(&table);
    let name = table.lines().find(has_call).and_then(|line| line.rsplit('/').next());
    name.is_some_and(|name| name.starts_with("ld-"))
}

/// For the call by which a warm fork joins a `test`: gives it that test's flags in place of its tool's.
pub(super) fn hand_over(caller: &Caller, test: &Subject) -> io::Result<()> {
    let programs = test.adopt_fork_of(caller.subject);
    if programs.is_empty() {
        return Ok(());
    }
    let remap = || {
        let mut tracee = Tracee::after(caller.listener, caller.call).ok()??;
        map_flags(&mut tracee, &programs, test, MAP_FIXED).ok()
    };
    if remap().is_none() {
        programs.iter().for_each(|program| test.sees(&program.path, Access::Read));
    }
    Ok(())
}

impl Loaded {
    fn flags(&self) -> u64 {
        self.base.wrapping_add_signed(self.probes.flags_address)
    }
}

/// Returns the process's descriptor for the probes' file.
fn map_stubs(tracee: &mut Tracee, loaded: &Loaded) -> io::Result<u64> {
    let Probes { file, code_length, flags_length, stubs_length, .. } = &*loaded.probes;
    let (descriptor, address) = (tracee.open(file, libc::O_RDONLY)?, loaded.flags() + flags_length);
    let how = [PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED_NOREPLACE];
    map(tracee, [address, *stubs_length], how, [descriptor, *code_length])
        .inspect_err(|_| tracee.close(descriptor))?;
    tracee.gate = address + stubs_length - SYSCALL.len() as u64;
    Ok(descriptor)
}

/// The code comes last, since it needs all the rest.
fn map_code(tracee: &mut Tracee, file: u64, loaded: Loaded, subject: &Subject) {
    let place = [loaded.base.wrapping_add(loaded.probes.code_address), loaded.probes.code_length];
    let how = [PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED];
    let flags = map_flags(tracee, std::slice::from_ref(&loaded), subject, MAP_FIXED_NOREPLACE);
    if flags.and_then(|()| map(tracee, place, how, [file, 0])).is_ok() {
        subject.has_loaded(loaded);
    }
    tracee.close(file);
}

fn map_flags(
    tracee: &mut Tracee,
    programs: &[Loaded],
    subject: &Subject,
    placing: c_int,
) -> io::Result<()> {
    let places = programs.iter().map(|program| subject.flags(&program.probes));
    let places: Vec<_> = places.collect::<io::Result<_>>()?;
    let descriptor = tracee.open(&places[0].0, libc::O_RDWR)?;
    let outcome = programs.iter().zip(&places).try_for_each(|(program, (_, offset))| {
        let how = [PROT_READ | PROT_WRITE, MAP_SHARED | placing];
        map(tracee, [program.flags(), program.probes.flags_length], how, [descriptor, *offset])
    });
    tracee.close(descriptor);
    outcome
}

fn map(
    tracee: &mut Tracee,
    [address, length]: [u64; 2],
    [protection, flags]: [c_int; 2],
    [descriptor, offset]: [u64; 2],
) -> io::Result<()> {
    let arguments = [address, length, protection as u64, flags as u64, descriptor, offset];
    tracee.call(libc::SYS_mmap, arguments).map(drop)
}
