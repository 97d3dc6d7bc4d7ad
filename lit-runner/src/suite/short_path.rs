//! How messages show paths.

use std::path::Path;

/// `path` from the current folder, if it is below that.
pub(crate) fn short_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(&here).unwrap_or(path).display().to_string()
}
