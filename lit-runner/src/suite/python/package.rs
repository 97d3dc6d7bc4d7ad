//! The embedded `lit` package, written out where Python can import it and keep its bytecode.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../../python/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "alight_host.py",
    "lit/BooleanExpression.py",
    "lit/LitConfig.py",
    "lit/Test.py",
    "lit/TestRunner.py",
    "lit/TestingConfig.py",
    "lit/__init__.py",
    "lit/_alight/__init__.py",
    "lit/_alight/channel.py",
    "lit/_alight/describe.py",
    "lit/_alight/errors.py",
    "lit/_alight/host.py",
    "lit/_alight/keywords.py",
    "lit/_alight/missing.py",
    "lit/_alight/packing.py",
    "lit/_alight/release.py",
    "lit/_alight/shell.py",
    "lit/_alight/updaters.py",
    "lit/_alight/worker.py",
    "lit/formats/__init__.py",
    "lit/formats/base.py",
    "lit/formats/googletest.py",
    "lit/formats/shtest.py",
    "lit/llvm/__init__.py",
    "lit/llvm/_features.py",
    "lit/llvm/_toolchain.py",
    "lit/llvm/config.py",
    "lit/llvm/subst.py",
    "lit/main.py",
    "lit/util.py",
];

pub(super) struct Package {
    folder: PathBuf,
    temporary: Option<TempDir>,
}

impl Package {
    /// Uses the user's cache, or a temporary folder when there is none that can be written.
    pub fn unpack() -> io::Result<Self> {
        if let Some(folder) = cache_folder().filter(|folder| write_files(folder).is_ok()) {
            return Ok(Self { folder, temporary: None });
        }
        let temporary = TempDir::with_prefix("alight-python-")?;
        write_files(temporary.path())?;
        Ok(Self { folder: temporary.path().to_owned(), temporary: Some(temporary) })
    }

    /// The interpreter's arguments that start the host.
    pub fn arguments(&self) -> [String; 2] {
        let kind = if self.temporary.is_some() { "temporary" } else { "cached" };
        [self.folder.join("alight_host.py").to_string_lossy().into_owned(), kind.to_owned()]
    }
}

/// Named after the files' contents, so that different versions of Alight can run side by side.
fn cache_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || {
        if cfg!(windows) {
            absolute("LOCALAPPDATA")
        } else {
            Some(absolute("HOME")?.join(".cache"))
        }
    };
    let cache = absolute("XDG_CACHE_HOME").or_else(usual)?;
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    Some(cache.join("alight").join(format!("python-{:016x}", hasher.finish())))
}

/// Replaces each missing or altered file by rename, as another run may be reading it.
fn write_files(folder: &Path) -> io::Result<()> {
    for (name, text) in FILES {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            alight_process::replace_file(&path, |out| out.write_all(text.as_bytes()))?;
        }
    }
    Ok(())
}

#[test]
fn every_python_file_is_embedded() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("python");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "py")) {
        assert!(FILES.iter().any(|(name, _)| root.join(name) == file), "{}", file.display());
    }
}
