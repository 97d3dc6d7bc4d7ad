//! Where files go in a Bazel test, which may write only in the folders that Bazel names.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use alight_process as process;

static SANDBOX: LazyLock<Option<Sandbox>> = LazyLock::new(|| {
    Some(Sandbox {
        temporary: folder_in("TEST_TMPDIR")?,
        outputs: folder_in("TEST_UNDECLARED_OUTPUTS_DIR"),
        runfiles: folder_in("TEST_SRCDIR"),
    })
});

struct Sandbox {
    temporary: PathBuf,
    outputs: Option<PathBuf>,
    runfiles: Option<PathBuf>,
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    let folder = std::path::absolute(std::env::var_os(variable)?).ok()?;
    Some(process::real_path(&folder))
}

/// Bazel's folder for temporary files, if this process is a Bazel test.
pub fn temporary_folder() -> Option<&'static Path> {
    SANDBOX.as_ref().map(|sandbox| &*sandbox.temporary)
}

/// Where to write what belongs at the absolute `path`. Outside Bazel, that is `path` itself.
pub(crate) fn writable(path: PathBuf) -> PathBuf {
    let Some(Sandbox { temporary, outputs, runfiles }) = &*SANDBOX else { return path };
    let in_runfiles = runfiles.as_ref().and_then(|runfiles| path.strip_prefix(runfiles).ok());
    match in_runfiles {
        _ if outputs.iter().chain([temporary]).any(|folder| path.starts_with(folder)) => path,
        Some(inside) => temporary.join("runfiles").join(inside),
        None => temporary.join("root").join(process::below_root(&path)),
    }
}

/// A folder to work in. One that exists stays, since commands may read its files by relative paths.
pub(crate) fn existing_or_writable(folder: PathBuf) -> PathBuf {
    if SANDBOX.is_none() || folder.is_dir() { folder } else { writable(folder) }
}
