//! The steps of replacing a file.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::NamedTempFile;

use super::files::once_released;
use super::own_stream;

/// A device or a pipe, which may not be renamed over. Unix's names for the usual ones work too.
pub(crate) fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/null"].iter().any(|name| path == Path::new(name))
        || std::path::absolute(path).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\.\"))
}

pub(crate) fn open_stream(path: &Path) -> io::Result<File> {
    match path.to_str() {
        Some("/dev/stdout") => own_stream(1),
        Some("/dev/stderr") => own_stream(2),
        Some("/dev/null") => File::options().write(true).open("NUL"),
        _ => File::options().write(true).open(path),
    }
}

pub(crate) fn require_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path)? {
        file if file.is_file() && file.permissions().readonly() => {
            Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"))
        }
        _ => Ok(()),
    }
}

/// A new file takes its access rights from its folder, as the old one most likely did.
pub(crate) fn take_standing(_draft: &File, _old: &Metadata) -> io::Result<()> {
    Ok(())
}

/// The draft is closed first, and is removed if another program keeps `path` open.
pub(crate) fn put_in_place(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut draft = draft.into_temp_path();
    once_released(|| fs::rename(&draft, path)).map_err(|error| {
        io::Error::new(error.kind(), format!("{error}; another program may have the file open"))
    })?;
    draft.disable_cleanup(true);
    Ok(())
}
