//! Ways to tidy a path.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// `path` with the symbolic links resolved in as much of it as exists.
pub fn real_path(path: &Path) -> PathBuf {
    crate::system::canonical(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}

/// `path` with `..` taken by name, not through symbolic links.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}

/// The name under which lit knows the absolute `folder`. On Windows that keeps a substituted drive, which
/// people use to make paths short.
pub fn resolved_folder(folder: &Path) -> PathBuf {
    if cfg!(windows) { without_dots(folder) } else { real_path(folder) }
}

/// `path` with `/` between its parts, as in tests' names on every system.
pub fn with_slashes(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { path.replace('\\', "/").into() } else { path.into() }
}

/// The absolute `path` as a relative one, to put below another folder. It loses any drive's name.
pub fn below_root(path: &Path) -> PathBuf {
    path.components()
        .skip_while(|it| matches!(it, Component::Prefix(_) | Component::RootDir))
        .collect()
}
