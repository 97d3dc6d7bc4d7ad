//! Starts a program. The standard library cannot start one inside a job, where it has no moment in which
//! to escape, and would let it inherit the pipes of other tests.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, MAX_PATH, SetHandleInformation};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    LPPROC_THREAD_ATTRIBUTE_LIST, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
    PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_INFORMATION, STARTF_USESTDHANDLES, STARTUPINFOEXW,
    UpdateProcThreadAttribute,
};

use super::{checked, command_line, wide};
use crate::Launch;

pub(super) fn spawn(launch: &Launch, job: BorrowedHandle) -> io::Result<OwnedHandle> {
    let (program, line) = program_and_line(launch)?;
    let (program, mut line) = (usable_program(&program)?, wide(line)?);
    let (cwd, variables) = (usable_folder(launch.cwd)?, launch.environment.block()?);
    let copies = launch
        .streams
        .map(|stream| stream.try_clone())
        .into_iter()
        .collect::<io::Result<Vec<_>>>()?;
    let (streams, jobs) =
        (Vec::from_iter(copies.iter().map(AsRawHandle::as_raw_handle)), [job.as_raw_handle()]);
    for stream in &streams {
        // SAFETY: the handle is open.
        checked(unsafe {
            SetHandleInformation(*stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
        })?;
    }
    let lists = [
        (PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &streams[..]),
        (PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs),
    ];
    let mut attributes = Attributes::new(&lists)?;
    let mut start = STARTUPINFOEXW { lpAttributeList: attributes.list(), ..Default::default() };
    let basics = &mut start.StartupInfo;
    (basics.cb, basics.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
    (basics.hStdInput, basics.hStdOutput, basics.hStdError) = (streams[0], streams[1], streams[2]);
    // In a group of its own it does not hear Ctrl-C, which would look like its own failure.
    let flags =
        CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let mut made = PROCESS_INFORMATION::default();
    // SAFETY: every text ends in a NUL, all that `start` refers to is alive, and the two handles are new.
    unsafe {
        let (variables, start) = (variables.as_ptr().cast(), (&raw const start).cast());
        checked(CreateProcessW(
            program.as_ptr(),
            line.as_mut_ptr(),
            null(),
            null(),
            1,
            flags,
            variables,
            cwd.as_ptr(),
            start,
            &mut made,
        ))?;
        drop(OwnedHandle::from_raw_handle(made.hThread));
        Ok(OwnedHandle::from_raw_handle(made.hProcess))
    }
}

fn program_and_line(launch: &Launch) -> io::Result<(PathBuf, String)> {
    // This also drops the dots and blanks at a name's end, which would hide a batch file's ending.
    let program = std::path::absolute(launch.program)?;
    let ending = program.extension().unwrap_or_default();
    if !["bat", "cmd"].iter().any(|batch| ending.eq_ignore_ascii_case(batch)) {
        return Ok((program, command_line::for_program(launch.args)));
    }
    let windows = PathBuf::from(std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into()));
    let args = launch.args.get(1..).unwrap_or_default();
    Ok((
        windows.join(r"System32\cmd.exe"),
        command_line::for_batch_file(&program.to_string_lossy(), args)?,
    ))
}

fn is_long(units: &[u16]) -> bool {
    units.len() >= MAX_PATH as usize
}

/// A long path must be in its canonical form.
fn usable_program(path: &Path) -> io::Result<Vec<u16>> {
    wide(path)
        .and_then(|units| if is_long(&units) { wide(path.canonicalize()?) } else { Ok(units) })
}

/// No process can start in a folder with a long path, but most such folders have a short name too.
fn usable_folder(folder: &Path) -> io::Result<Vec<u16>> {
    let units = wide(std::path::absolute(folder)?)?;
    if !is_long(&units) {
        return Ok(units);
    }
    let long = wide(folder.canonicalize()?)?;
    let mut short = vec![0; long.len()];
    // SAFETY: `long` ends in a NUL, and `short` has the room that the call is told.
    let length =
        unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    let short = String::from_utf16_lossy(short.get(..length as usize).unwrap_or_default());
    let short = wide(short.replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\"))?;
    if length == 0 || is_long(&short) {
        return Err(io::Error::other(
            "the folder's path is too long for Windows to start a program in",
        ));
    }
    Ok(short)
}

/// Lists of handles for a new process.
struct Attributes<'a> {
    memory: Vec<usize>,
    _lists: &'a [(u32, &'a [RawHandle])],
}

impl<'a> Attributes<'a> {
    fn new(lists: &'a [(u32, &'a [RawHandle])]) -> io::Result<Self> {
        let (count, mut size) = (lists.len() as u32, 0);
        // SAFETY: the first call only gives the size, and the second gets that much memory. The lists
        // outlive `Self`, which refers to them.
        unsafe {
            InitializeProcThreadAttributeList(null_mut(), count, 0, &mut size);
            let mut memory = vec![0_usize; size.div_ceil(size_of::<usize>())];
            checked(InitializeProcThreadAttributeList(
                memory.as_mut_ptr().cast(),
                count,
                0,
                &mut size,
            ))?;
            let mut attributes = Self { memory, _lists: lists };
            for &(kind, handles) in lists {
                let (value, size) = (handles.as_ptr().cast(), size_of_val(handles));
                checked(UpdateProcThreadAttribute(
                    attributes.list(),
                    0,
                    kind as usize,
                    value,
                    size,
                    null_mut(),
                    null(),
                ))?;
            }
            Ok(attributes)
        }
    }

    fn list(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.memory.as_mut_ptr().cast()
    }
}

impl Drop for Attributes<'_> {
    fn drop(&mut self) {
        // SAFETY: the list has been initialized.
        unsafe { DeleteProcThreadAttributeList(self.list()) };
    }
}
