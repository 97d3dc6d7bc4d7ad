//! The programs and libraries that a run has decoded. Each build is decoded once.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use alight_machine_code::Program;
use alight_process::{self as process, FileVersion, ProbedCode, Probes};

use super::files::Files;
use super::lock;

pub(super) struct Build {
    pub path: String,
    pub digest: u128,
    pub program: Program,
    pub probes: Arc<Probes>,
}

type Slot = Arc<OnceLock<Option<Arc<Build>>>>;

pub(super) struct Builds {
    threads: usize,
    known: Mutex<HashMap<(String, FileVersion), Slot>>,
    /// Goes up as the decoding of a program ends.
    decoded: AtomicUsize,
}

impl Builds {
    pub fn new(threads: usize) -> Self {
        Self { threads, known: Mutex::default(), decoded: AtomicUsize::new(0) }
    }

    /// Nothing if the file can only be compared as a whole.
    pub fn get(&self, path: &str, files: &Files) -> Option<Arc<Build>> {
        let version = process::file_version(Path::new(path))?;
        let slot = Arc::clone(lock(&self.known).entry((path.to_owned(), version)).or_default());
        slot.get_or_init(|| self.decode(path, version, files).map(Arc::new)).clone()
    }

    fn decode(&self, path: &str, version: FileVersion, files: &Files) -> Option<Build> {
        let (program, probes) = Program::read(File::open(path).ok()?, self.threads).ok()?;
        let (_, content) = files.content(path).ok().filter(|(now, _)| *now == version)?;
        let probes = Probes::new(&ProbedCode {
            version,
            code: &probes.code,
            code_address: probes.code_address,
            code_offset: probes.code_offset,
            entry: probes.entry,
            flags_address: probes.flags_address,
            flags_length: probes.flags_length,
            stubs: &probes.stubs,
        });
        self.decoded.fetch_add(1, Ordering::Relaxed);
        Some(Build {
            path: path.to_owned(),
            digest: content.digest,
            program,
            probes: probes.ok()?.into(),
        })
    }

    pub fn with_probes(&self, probes: &Arc<Probes>) -> Option<Arc<Build>> {
        let known = lock(&self.known);
        let mut builds = known.values().filter_map(|slot| slot.get()?.as_ref());
        builds.find(|build| Arc::ptr_eq(&build.probes, probes)).cloned()
    }

    /// Differs between two moments if a test may have waited for a program to be decoded between them.
    /// Nothing while one is being decoded.
    pub fn activity(&self) -> Option<usize> {
        let is_idle = lock(&self.known).values().all(|slot| slot.get().is_some());
        is_idle.then(|| self.decoded.load(Ordering::Relaxed))
    }
}
