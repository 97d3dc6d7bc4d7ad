//! Folders of small launchers, through which bash and other programs reach the configured tools and the stand-ins.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::Runner;
use crate::builtins::STAND_INS;
use crate::config::Config;
use crate::os::{self, Environment};
use alight_test_text::command::{path_quoted, shell_quoted};

/// Where the folders are, in the runner's scratch folder.
pub(crate) const FOLDER: &str = "alight-tools";

type Tools = BTreeMap<String, Vec<String>>;

#[derive(Default)]
pub(crate) struct Shims {
    folders: Mutex<HashMap<Tools, PathBuf>>,
}

impl Shims {
    /// The folder goes first for a suite that relies on it, and otherwise only fills in for missing programs.
    pub fn add_to_path(
        &self,
        runner: &Runner,
        config: &Config,
        environment: &mut Environment,
    ) -> io::Result<()> {
        let mut folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if !folders.contains_key(&config.tools) {
            let folder = runner.scratch_folder()?.join(FOLDER).join(folders.len().to_string());
            fill(&folder, runner, &config.tools)?;
            folders.insert(config.tools.clone(), folder);
        }
        let folder = std::slice::from_ref(&folders[&config.tools]);
        if config.relies_on_stand_ins {
            os::extend_search_path(environment, folder, &[]);
        } else {
            os::extend_search_path(environment, &[], folder);
        }
        Ok(())
    }
}

fn fill(folder: &Path, runner: &Runner, tools: &Tools) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for (name, tool) in tools {
        let words: Vec<String> =
            runner.tool_words(tool).iter().map(|word| shell_quoted(word).into_owned()).collect();
        // Without this folder on PATH, `cc = ["cc", "-O2"]` does not find itself.
        let leave_folder = format!("PATH=${{PATH#*{}:}}", path_quoted(folder));
        let prologue =
            if tools.contains_key(&words[0]) { format!("{leave_folder}\n") } else { String::new() };
        os::write_script(
            &folder.join(name),
            &format!("{prologue}exec {} \"$@\"", words.join(" ")),
        )?;
    }
    let Some(alight) = &runner.options().alight else { return Ok(()) };
    let stand_ins = STAND_INS.into_iter().filter(|_| runner.options().builtins);
    let mut names = stand_ins.chain(["alight"]).filter(|name| !tools.contains_key(*name));
    names.try_for_each(|name| os::link_program(alight, &folder.join(name)))
}
