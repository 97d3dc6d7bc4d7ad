//! The running test program: what Cargo tells it, and its second name, under which it is `alight`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use alight_process::file_version;

use crate::dispatch::replaced_program;

const ALIGHT: &str = "alight";

pub struct TestProgram {
    path: PathBuf,
}

impl TestProgram {
    pub fn current() -> io::Result<Self> {
        env::current_exe().map(|path| Self { path })
    }

    /// Cargo ends a test program's own name with a hash, so that is never taken for this.
    pub fn is_alight(&self) -> bool {
        // On Windows the stand-ins and the tools' launchers are hard links too.
        self.path.file_stem() == Some(ALIGHT.as_ref())
            || replaced_program(&self.path).is_some()
            || alight_shell::is_launcher()
    }

    /// The link is a hard one, so that the program finds that name for itself however it is started.
    pub fn link_as_alight(&self) -> Result<PathBuf, String> {
        let folder = self.path.with_added_extension(ALIGHT);
        let link = folder.join(ALIGHT).with_extension(env::consts::EXE_EXTENSION);
        let make = || {
            fs::create_dir_all(&folder)?;
            // Windows would not replace a program that is running.
            if file_version(&link).is_some_and(|version| Some(version) == file_version(&self.path))
            {
                return Ok(());
            }
            // A link to an earlier build may be there, and other test processes do this too.
            let drafts = tempfile::tempdir_in(&folder)?;
            let draft = drafts.path().join(ALIGHT);
            fs::hard_link(&self.path, &draft)?;
            fs::rename(draft, &link)
        };
        make().map_err(|error| format!("cannot make {}: {error}", link.display()))?;
        Ok(link)
    }

    /// The command that builds and starts this program, from anywhere in the workspace.
    pub fn cargo_command(&self) -> Option<String> {
        let (target, _hash) = self.path.file_name()?.to_str()?.rsplit_once('-')?;
        // The file has `_` where the target's name has either character.
        let target = match target.contains('_') {
            true => format!("'{}'", target.replace('_', "[-_]")),
            false => target.to_owned(),
        };
        Some(format!("cargo test -p {} --test {target}", env::var("CARGO_PKG_NAME").ok()?))
    }
}

/// Where Cargo has put the package's binaries.
pub fn binary_folders() -> Result<Vec<PathBuf>, &'static str> {
    if env::var_os("CARGO_MANIFEST_DIR").is_none() {
        // Going on could test an older installed compiler in place of the one that was just built.
        return Err("start this through `cargo test` or `cargo nextest run`, \
                    which say where the package's binaries are");
    }
    let mut folders = Vec::new();
    // Some releases of cargo-nextest set only their own variables.
    for prefix in [&b"CARGO_BIN_EXE_"[..], b"NEXTEST_BIN_EXE_"] {
        let named: BTreeSet<PathBuf> = env::vars_os()
            .filter(|(name, _)| name.as_encoded_bytes().starts_with(prefix))
            .filter_map(|(_, binary)| Path::new(&binary).parent().map(Path::to_owned))
            .filter(|folder| !folders.contains(folder))
            .collect();
        folders.extend(named);
    }
    Ok(folders)
}
