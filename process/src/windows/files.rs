//! Opening, identifying and removing files.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle};
use std::path::{Component, Path, PathBuf, Prefix};
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DIR_NOT_EMPTY, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_SPARSE_FILE, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_TYPE_DISK, GetFileInformationByHandle, GetFileType,
};
use windows_sys::Win32::System::Pipes::CreatePipe;

use super::{Feed, checked, is_among};
use crate::{FileVersion, OpenMode, Stop, Watch, patiently};

/// A pipe is looked at only now and then, so it holds enough that its writer seldom has to wait.
const PIPE_SIZE: u32 = 1 << 20;

/// Nothing if `path` leads nowhere. A folder stays the same whatever is put in it.
pub fn file_version(path: &Path) -> Option<FileVersion> {
    let mut options = File::options();
    let file = options.access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `facts` is valid to write.
    checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut facts) }).ok()?;
    let metadata = file.metadata().ok()?;
    let [size, time] =
        if metadata.is_dir() { [0; 2] } else { [metadata.len(), metadata.last_write_time()] };
    let place =
        [facts.dwVolumeSerialNumber, facts.nFileIndexHigh, facts.nFileIndexLow].map(i64::from);
    Some(FileVersion([place[0], place[1], place[2], size as i64, time as i64]))
}

pub(crate) fn new_pipe() -> io::Result<(File, File)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: the call makes two new handles, which nothing else owns.
    unsafe {
        checked(CreatePipe(&mut reader, &mut writer, null(), PIPE_SIZE))?;
        Ok((File::from_raw_handle(reader), File::from_raw_handle(writer)))
    }
}

/// This process's standard input, output or error, by its number.
pub fn own_stream(number: usize) -> io::Result<File> {
    let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
    match [input.as_handle(), output.as_handle(), errors.as_handle()][number] {
        // A process that has no console may have no streams either.
        handle if handle.as_raw_handle().is_null() => {
            File::options().read(true).write(true).open("NUL")
        }
        handle => Ok(handle.try_clone_to_owned()?.into()),
    }
}

/// Repeats `attempt` for about two seconds while its file is in use. A virus scanner, the indexer or a
/// process that has just been ended keeps a file for a moment.
pub(super) fn once_released<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let busy =
        [ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED, ERROR_DIR_NOT_EMPTY, ERROR_USER_MAPPED_FILE];
    for round in 0..11 {
        match attempt() {
            Err(error) if is_among(&error, &busy) => {
                std::thread::sleep(Duration::from_millis(1 << round))
            }
            outcome => return outcome,
        }
    }
    attempt()
}

/// Removes a file, a link or a whole folder, even one with read-only files.
pub fn remove_all(path: &Path) -> io::Result<()> {
    #[expect(clippy::permissions_set_readonly_false, reason = "that is one flag on Windows")]
    fn make_writable(path: &Path) -> io::Result<()> {
        let file = fs::symlink_metadata(path)?;
        let mut permissions = file.permissions();
        if permissions.readonly() && !file.is_symlink() {
            permissions.set_readonly(false);
            fs::set_permissions(path, permissions)?;
        }
        let mut entries =
            file.is_dir().then(|| fs::read_dir(path)).transpose()?.into_iter().flatten();
        entries.try_for_each(|entry| make_writable(&entry?.path()))
    }
    let remove = || match fs::symlink_metadata(path)?.file_type() {
        kind if kind.is_dir() || kind.is_symlink_dir() => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    };
    let outcome =
        once_released(|| remove().or_else(|_| make_writable(path).and_then(|()| remove())));
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Opens `path` as a shell's redirection would.
pub fn open(path: &Path, mode: OpenMode, watch: &Watch) -> io::Result<File> {
    let mut options = File::options();
    match mode {
        OpenMode::Read => options.read(true),
        _ if super::is_stream(path) => options.write(true),
        // MSYS's tools cannot write through a handle that may only append.
        _ => options.write(true).create(true).truncate(mode == OpenMode::Write),
    };
    let mut file = patiently(watch, || options.open(path))?;
    if mode == OpenMode::Append && is_on_disk(&file)? {
        file.seek(SeekFrom::End(0))?;
    }
    Ok(file)
}

/// Writes all of `bytes` to a file that no other process shares, waiting while a pipe has no room.
pub fn write_file(mut file: &File, bytes: &[u8], watch: &Watch) -> Result<(), Stop> {
    if !super::waiting::is_pipe(file) {
        return Ok(file.write_all(bytes)?);
    }
    let feed = Feed::new(file.try_clone()?, bytes.to_vec())?;
    while watch.wait(&[feed.awaited()], None)? != [true] {}
    Ok(())
}

pub(crate) fn is_on_disk(file: &File) -> io::Result<bool> {
    // SAFETY: the handle is open.
    Ok(unsafe { GetFileType(file.as_raw_handle()) } == FILE_TYPE_DISK)
}

pub(crate) fn space_taken(file: &Metadata) -> u64 {
    if file.file_attributes() & FILE_ATTRIBUTE_SPARSE_FILE == 0 { file.len() } else { 0 }
}

/// Without the `\\?\` that Windows puts before it, which few programs understand. The standard library
/// adds that again wherever a path is too long without it.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    let mut parts = real.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return Ok(real) };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => OsString::from(format!("{}:", char::from(letter))),
        Prefix::VerbatimUNC(server, share) => {
            OsString::from_iter([r"\\".as_ref(), server, r"\".as_ref(), share])
        }
        _ => return Ok(real),
    };
    Ok(PathBuf::from_iter([start.as_os_str()].into_iter().chain(parts.map(Component::as_os_str))))
}
