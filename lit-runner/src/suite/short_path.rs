//! How messages show paths.

use std::path::Path;

/// `path` from the current folder, if it is below that. It has `/` on Windows too, where no shell
/// needs that quoted.
pub(crate) fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    alight_process::with_slashes(&path.strip_prefix(&here).unwrap_or(path).to_string_lossy())
        .into_owned()
}
