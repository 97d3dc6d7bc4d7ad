//! A test's job object, which holds everything that the test starts. No process can leave one, and
//! Windows ends them all when the runner's handle closes, however the runner ends.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, QueryFullProcessImageNameW,
};

use super::waiting::is_signalled_within;
use super::{Awaited, checked};
use crate::{Launch, Status, Stop, Watch, patiently};

/// A process that is stuck in a driver may never end.
const TIME_TO_END: Duration = Duration::from_secs(5);

/// Processes that end together, when this is dropped or the runner dies.
#[derive(Default)]
pub struct Group {
    job: Option<OwnedHandle>,
    was_used: bool,
}

impl Group {
    /// Starts `launch`. If the system stays short of memory, `watch` has a fault.
    pub fn spawn(&mut self, launch: &Launch, watch: &Watch) -> io::Result<Process> {
        let job = match &mut self.job {
            Some(job) => job,
            none => none.insert(patiently(watch, new_job)?),
        };
        let process = patiently(watch, || super::spawn::spawn(launch, job.as_handle()))?;
        self.was_used = true;
        Ok(Process(process))
    }

    /// Whether any process has ever been started in it.
    pub fn was_used(&self) -> bool {
        self.was_used
    }

    /// Takes back a process that has ended.
    pub(crate) fn release(&mut self, _: Process) {}

    /// Ends whatever is left, and returns the programs of those processes.
    pub fn end(&mut self) -> Vec<String> {
        let Some(job) = self.job.take() else { return Vec::new() };
        let survivors = members(&job);
        // Windows starts a console's host by itself, and ends it a moment after its last user.
        let is_tests = |program: &String| !program.to_lowercase().ends_with(r"\conhost.exe");
        let programs = survivors.iter().filter_map(program_of).filter(is_tests).collect();
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        // Their files stay in use until they have gone.
        survivors
            .iter()
            .for_each(|process| _ = is_signalled_within(process.as_handle(), TIME_TO_END));
        programs
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end();
    }
}

/// Takes a handle that a call has just made, or the null that it gave for an error.
///
/// # Safety
/// Nothing else may own the handle.
pub(super) unsafe fn owned(handle: *mut std::ffi::c_void) -> io::Result<OwnedHandle> {
    // SAFETY: the caller has promised that.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

pub(super) fn new_job() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the job is new, and `limits` is of the kind and size that the call is told.
    unsafe {
        let job = owned(CreateJobObjectW(null(), null()))?;
        checked(SetInformationJobObject(
            job.as_raw_handle(),
            kind,
            (&raw const limits).cast(),
            size,
        ))?;
        Ok(job)
    }
}

/// The processes of `job` that have not ended, as far as a report has use for them.
fn members(job: &OwnedHandle) -> Vec<OwnedHandle> {
    /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room.
    #[repr(C)]
    struct List {
        _assigned: u32,
        listed: u32,
        ids: [usize; 1024],
    }
    let mut list = List { _assigned: 0, listed: 0, ids: [0; 1024] };
    let (kind, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
    // SAFETY: `list` has the layout and the size that the call is told. A longer list is cut short.
    unsafe {
        QueryInformationJobObject(
            job.as_raw_handle(),
            kind,
            (&raw mut list).cast(),
            size,
            null_mut(),
        )
    };
    let access = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
    // SAFETY: the handle is new.
    let open = |id: &usize| unsafe { owned(OpenProcess(access, 0, *id as u32)) }.ok();
    let processes = list.ids.iter().take(list.listed as usize).filter_map(open);
    processes.filter(|process| !is_signalled_within(process.as_handle(), Duration::ZERO)).collect()
}

fn program_of(process: &OwnedHandle) -> Option<String> {
    let mut path = vec![0; 1 << 15];
    let (handle, mut length) = (process.as_raw_handle(), path.len() as u32);
    // SAFETY: `path` has room for `length` units.
    checked(unsafe {
        QueryFullProcessImageNameW(handle, PROCESS_NAME_WIN32, path.as_mut_ptr(), &mut length)
    })
    .ok()?;
    Some(String::from_utf16_lossy(&path[..length as usize]))
}

/// A started command. Its [`Group`] ends it.
pub struct Process(OwnedHandle);

impl Process {
    /// Becomes ready when the process ends.
    pub(crate) fn awaited(&self) -> Option<Awaited<'_>> {
        Some(Awaited::Signal(self.0.as_handle()))
    }

    /// How the process ended, if it has.
    pub(crate) fn status(&self) -> io::Result<Option<Status>> {
        if !is_signalled_within(self.0.as_handle(), Duration::ZERO) {
            return Ok(None);
        }
        let mut code = 0;
        // SAFETY: the handle is open, and `code` is valid to write.
        checked(unsafe { GetExitCodeProcess(self.0.as_raw_handle(), &mut code) })?;
        Ok(Some(Status::of_exit_code(code)))
    }

    /// Waits for the process to end.
    pub fn wait(&self, watch: &Watch) -> Result<Status, Stop> {
        loop {
            if let Some(status) = self.status()? {
                return Ok(status);
            }
            watch.wait(self.awaited().as_slice(), None)?;
        }
    }
}

/// Every process is in a [`Group`] here, so there is none to end.
pub fn end_adopted_group(_leader: i32) -> Vec<String> {
    Vec::new()
}

/// Windows itself ends the processes of every [`Group`] if this process dies.
#[non_exhaustive]
pub struct Guard {}

impl Guard {
    /// Also sees to it that no command's crash waits for a click.
    pub fn get() -> io::Result<Arc<Self>> {
        super::forbid_core_files();
        Ok(Arc::new(Self {}))
    }

    /// A runner that is killed leaves `folder` behind.
    pub fn look_after(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }
}

/// The daemons that have left their [`Group`], which none can do here.
#[non_exhaustive]
pub struct Orphans {}

#[expect(missing_docs, reason = "there is nothing for these to do")]
impl Orphans {
    pub fn new(_guard: Arc<Guard>) -> Self {
        Self {}
    }

    pub fn recognise_by(&self, _temporary_folder: &Path) {}

    pub fn adopt(&self) {}

    pub fn reap(&self) {}

    pub fn end_those_with(&self, _setting: &[u8]) -> Vec<String> {
        Vec::new()
    }

    pub fn finish(&self) -> Vec<String> {
        Vec::new()
    }
}
