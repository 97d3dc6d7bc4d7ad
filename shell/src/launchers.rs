//! Folders on PATH through which bash and other programs reach a job's tools and the stand-ins.

use std::collections::{BTreeMap, HashMap};
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use alight_process::{self as process, Environment, lock};
use alight_test_text::command::outline::file_name;
use alight_test_text::command::{path_quoted, shell_quoted};
use tempfile::TempDir;

use crate::{Job, Shell, Tools, stand_ins, windows_launcher};

const ROOT_PREFIX: &str = "alight-tools-";
const STAND_INS: &str = "stand-ins";

#[derive(Default)]
pub(crate) struct Launchers {
    state: Mutex<Option<State>>,
    folder: Arc<OnceLock<PathBuf>>,
}

struct State {
    /// Apart from the jobs' TMPDIR, which a job may empty.
    root: TempDir,
    tools: HashMap<(Tools, String), Arc<ToolFolders>>,
    /// The `alight` binary, under a name that this run can link to and remove.
    alight: Option<PathBuf>,
}

/// Each tool's launcher is in a folder of its own, so that it can be taken off PATH alone.
pub(crate) type ToolFolders = BTreeMap<String, ToolFolder>;

pub(crate) struct ToolFolder {
    pub path: PathBuf,
    /// The tool may be a wrapper, which calls the program that it is named after. It must not find itself.
    pub is_hidden_from_tool: bool,
}

/// Whether `folder` holds the stand-ins of this or any other run.
pub(crate) fn is_stand_in_folder(folder: &Path) -> bool {
    let root = || folder.parent()?.file_name()?.to_str();
    folder.ends_with(STAND_INS) && root().is_some_and(|root| root.starts_with(ROOT_PREFIX))
}

impl Shell {
    /// Comes to hold the real path of the launchers' folder. What is in that follows from a job's tools.
    pub fn launcher_folder(&self) -> Arc<OnceLock<PathBuf>> {
        Arc::clone(&self.launchers.folder)
    }
}

impl Launchers {
    /// A folder with `alight`, and with it under the names of LLVM's utilities.
    pub fn stand_in_folder(&self, shell: &Shell, job: &Job) -> io::Result<PathBuf> {
        self.with_state(shell, job, |state| Ok(state.root.path().join(STAND_INS)))
    }

    /// That folder, if any job has needed it.
    pub fn existing_stand_in_folder(&self) -> Option<PathBuf> {
        self.lock().as_ref().map(|state| state.root.path().join(STAND_INS))
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        lock(&self.state)
    }

    pub fn tool_folders(&self, shell: &Shell, job: &Job) -> io::Result<Arc<ToolFolders>> {
        if job.tools.is_empty() {
            return Ok(Arc::default());
        }
        self.with_state(shell, job, |state| {
            let key = (job.tools.clone(), loader_exports(&job.environment));
            if !state.tools.contains_key(&key) {
                let folder = state.root.path().join(state.tools.len().to_string());
                let folders =
                    write_all(&folder, shell, &job.tools, &key.1, state.alight.as_deref())?;
                state.tools.insert(key.clone(), folders.into());
            }
            Ok(Arc::clone(&state.tools[&key]))
        })
    }

    fn with_state<T>(
        &self,
        shell: &Shell,
        job: &Job,
        work: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut state = self.lock();
        process::unobserved(|| match &mut *state {
            Some(state) => work(state),
            None => work(state.insert(State::new(shell, job)?)),
        })
    }
}

impl State {
    fn new(shell: &Shell, job: &Job) -> io::Result<Self> {
        // A search of PATH passes over a launcher that cannot run, and would find another program.
        let root_in = |parent: &Path| {
            let root = shell.temporary_folder(ROOT_PREFIX, parent).ok()?;
            let probe = root.path().join("probe");
            process::write_script(&probe, "").ok().filter(|()| process::can_run(&probe))?;
            Some(root)
        };
        let places = [&tempfile::env::temp_dir(), Path::new("/var/tmp"), job.output_folder()];
        let root = places.into_iter().find_map(root_in).ok_or_else(|| {
            io::Error::other("programs can be run in no temporary folder; set TMPDIR to one")
        })?;
        shell.launchers.folder.get_or_init(|| process::real_path(root.path()));
        let folder = root.path().join(STAND_INS);
        fs::create_dir(&folder)?;
        let link = |name: &str| folder.join(format!("{name}{EXE_SUFFIX}"));
        let mut alight = shell.settings.alight.clone();
        if let Some(alight) = &mut alight {
            match cfg!(windows) {
                // A hard link to a running program could not be removed.
                true => {
                    fs::copy(std::mem::replace(alight, link("alight")), link("alight")).map(drop)?
                }
                false => process::make_link(alight, &link("alight"))?,
            }
            let mut names = stand_ins::names().into_iter().filter(|_| shell.settings.stands_in);
            names.try_for_each(|name| process::make_link(alight, &link(name)))?;
        }
        Ok(Self { root, tools: HashMap::new(), alight })
    }
}

fn write_all(
    parent: &Path,
    shell: &Shell,
    tools: &Tools,
    exports: &str,
    alight: Option<&Path>,
) -> io::Result<ToolFolders> {
    // The number keeps `cc` from `CC` where files' names have no case.
    let folder_of = |name: &str| {
        Some(parent.join(format!("{}-{name}", tools.keys().position(|it| it == name)?)))
    };
    let mut folders = ToolFolders::new();
    // A path is not looked up on PATH.
    for (name, tool) in tools.iter().filter(|(name, _)| !process::is_path(name)) {
        let (path, words) = (folder_of(name).unwrap_or_default(), shell.tool_words(tool));
        let is_hidden_from_tool = !is_the_program_itself(name, &words[0]);
        // As in the internal shell, one tool's command never means another tool.
        let hidden = Vec::from_iter(
            folder_of(&words[0]).into_iter().chain(is_hidden_from_tool.then(|| path.clone())),
        );
        fs::create_dir_all(&path)?;
        if cfg!(windows) {
            windows_launcher::write(&path.join(name), &words, &hidden, alight)?;
        } else {
            let prologue: String = hidden.iter().map(|folder| taking_off_path(folder)).collect();
            let command = Vec::from_iter(words.iter().map(|word| shell_quoted(word))).join(" ");
            let text = format!("#!/bin/sh\n{exports}{prologue}exec {command} \"$@\"\n");
            process::write_script(&path.join(name), &text)?;
        }
        folders.insert(name.clone(), ToolFolder { path, is_hidden_from_tool });
    }
    Ok(folders)
}

/// Shell commands that bring back the `DYLD_` variables, which macOS takes from its own `sh` and bash.
pub(crate) fn loader_exports(environment: &Environment) -> String {
    let is_loaders = |name: &str| {
        name.starts_with("DYLD_") && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let export = |(name, value): (&String, &OsString)| {
        format!(
            "test -n \"${{{name}+set}}\" || export {name}={};",
            shell_quoted(&value.to_string_lossy())
        )
    };
    environment.iter().filter(|(name, _)| is_loaders(name)).map(export).collect()
}

/// A compiler that starts itself again by its name must find itself, and not an installed one.
fn is_the_program_itself(name: &str, program: &str) -> bool {
    let mut start = [0; 4];
    let file = || process::find_program(program, std::iter::empty(), Path::new(""));
    Path::new(program).is_absolute()
        && file_name(program) == name
        && file().is_some_and(|file| {
            File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        })
        && process::is_machine_code(&start)
}

fn taking_off_path(folder: &Path) -> String {
    let entry = format!(":{}:", path_quoted(folder));
    format!(
        "case :$PATH: in *{entry}*)\n  PATH=:$PATH:; PATH=${{PATH%%{entry}*}}:${{PATH#*{entry}}}\n  \
         PATH=${{PATH#:}}; PATH=${{PATH%:}}\nesac\n"
    )
}
