//! `lit.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use alight_process as process;
use alight_test_text::command::Dialect;
use alight_test_text::conditions::Features;
use alight_test_text::decode;
use alight_test_text::output_format::OutputFormat;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use super::Config;
use crate::suite::script::{Substitution, hide_special_characters};
use crate::suite::test::Suite;
use crate::suite::{Error, Options};

pub(super) const FILE_NAME: &str = "lit.toml";
const FORMAT_VERSION: u32 = 1;
const DEFAULT_SUFFIXES: [&str; 4] = [".ll", ".mir", ".mlir", ".test"];
const DEFAULT_EXCLUDES: [&str; 1] = ["Inputs"];
/// In a value, stands for the folder of the `lit.toml` that it is written in.
const HERE: &str = "%{here}";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    #[serde(rename = "version")]
    _version: Option<u32>,
    name: Option<String>,
    source_root: Option<Spanned<PathBuf>>,
    exec_root: Option<Spanned<PathBuf>>,
    suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    unsupported: Option<bool>,
    features: Vec<String>,
    substitutions: IndexMap<Spanned<String>, String>,
    environment: BTreeMap<Spanned<String>, String>,
    path: Vec<PathBuf>,
    tools: BTreeMap<Spanned<String>, Tool>,
    warm: Vec<String>,
    lint_allow: Vec<crate::suite::Rule>,
    output_formats: BTreeMap<String, OutputFormat>,
    stable_names: Option<bool>,
    shell: Option<Dialect>,
    pipefail: Option<bool>,
    timeout: Option<Spanned<f64>>,
    retries: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a program, or a list of a program and its first arguments")]
enum Tool {
    Program(String),
    Command(Vec<String>),
}

pub(super) struct NativeFile {
    folder: PathBuf,
    text: String,
    settings: Settings,
}

impl NativeFile {
    /// The `lit.toml` in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE_NAME);
        // A link that leads nowhere is an error, not the lack of a configuration.
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let bytes = fs::read(&path).map_err(|error| Error::in_file(&path, error))?;
        let text = decode(&bytes).map_err(|cause| Error::in_file(&path, cause))?;
        let (is_damaged, text) = (matches!(text, std::borrow::Cow::Owned(_)), text.into_owned());
        let mut file = Self { folder: folder.to_owned(), text, settings: Settings::default() };
        if is_damaged {
            file.require_damage_in_comments()?;
        }
        // A later format's keys would be unknown, which is not the thing to report.
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<u32>>,
        }
        if let Some(version) = file
            .parse::<Versioned>()?
            .version
            .filter(|version| *version.get_ref() != FORMAT_VERSION)
        {
            let cause = format!(
                "this Alight reads version {FORMAT_VERSION} of {FILE_NAME}, not version {version}"
            );
            return Err(file.fault(&version, cause));
        }
        file.settings = file.parse()?;
        Ok(Some(file))
    }

    /// Bytes that were not UTF-8 do no harm in a comment, but a setting would have lost them.
    fn require_damage_in_comments(&self) -> Result<(), Error> {
        let mut tokens = toml_parser::Source::new(&self.text).lex();
        let damaged = tokens.find(|token| {
            token.kind() != toml_parser::lexer::TokenKind::Comment
                && self.text[token.span().start()..token.span().end()].contains('\u{fffd}')
        });
        damaged.map_or(Ok(()), |token| {
            Err(self
                .fault_at(Some(token.span().start()), "this is not UTF-8; save the file as UTF-8"))
        })
    }

    fn parse<T: for<'de> Deserialize<'de>>(&self) -> Result<T, Error> {
        toml::from_str(&self.text)
            .map_err(|error| self.fault_at(error.span().map(|span| span.start), error.message()))
    }

    fn fault<T>(&self, value: &Spanned<T>, cause: impl std::fmt::Display) -> Error {
        self.fault_at(Some(value.span().start), cause)
    }

    fn fault_at(&self, offset: Option<usize>, cause: impl std::fmt::Display) -> Error {
        let line = offset
            .map(|offset| self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1);
        Error::at_line(&self.folder.join(FILE_NAME), line, cause)
    }

    /// A file with a name starts a suite; one without adjusts the suite that it is in.
    pub fn is_named(&self) -> bool {
        self.settings.name.is_some()
    }

    pub fn suite(&self, options: &Options) -> Result<Suite, Error> {
        let root = |root: &Option<Spanned<PathBuf>>| {
            process::resolved_folder(
                &root.as_ref().map_or(self.folder.clone(), |root| self.path(root.get_ref())),
            )
        };
        let (source_root, exec_root) =
            (root(&self.settings.source_root), root(&self.settings.exec_root));
        if let Some(setting) = self.settings.source_root.as_ref().filter(|_| !source_root.is_dir())
        {
            return Err(
                self.fault(setting, format!("there is no folder {}", source_root.display()))
            );
        }
        let folder_name =
            || self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = self.settings.name.clone().unwrap_or_else(folder_name);
        Ok(Suite {
            name,
            folder: self.folder.clone(),
            source_root,
            exec_root,
            config: self.apply(defaults(options))?,
        })
    }

    pub fn folder_config(&self, parent: &Config) -> Result<Arc<Config>, Error> {
        match self.settings.source_root.as_ref().or(self.settings.exec_root.as_ref()) {
            Some(root) => Err(self.fault(
                root,
                "only a suite has roots; give this file a `name` to make its folder one",
            )),
            None => self.apply(parent.clone()),
        }
    }

    fn apply(&self, mut config: Config) -> Result<Arc<Config>, Error> {
        let settings = &self.settings;
        config.suffixes = settings.suffixes.clone().unwrap_or(config.suffixes);
        config.excludes.extend_from_slice(&settings.excludes);
        config.features.extend(settings.features.iter().cloned());
        config.allowed_lints.extend_from_slice(&settings.lint_allow);
        config.warm_tools.extend_from_slice(&settings.warm);
        for (command, format) in &settings.output_formats {
            config.output_formats.insert(command.clone(), Arc::new(format.clone()));
        }
        config.stable_names = settings.stable_names.unwrap_or(config.stable_names);
        config.unsupported = settings.unsupported.unwrap_or(config.unsupported);
        config.shell = settings.shell.unwrap_or(config.shell);
        config.pipefail = settings.pipefail.unwrap_or(config.pipefail);
        config.retries = settings.retries.unwrap_or(config.retries);
        if let Some(seconds) = &settings.timeout {
            let timeout = Duration::try_from_secs_f64(*seconds.get_ref()).map_err(|_| {
                self.fault(seconds, "a timeout is a number of seconds, or 0 for none")
            })?;
            config.timeout = Some(timeout).filter(|timeout| !timeout.is_zero());
        }
        self.add_substitutions(&mut config)?;
        self.add_environment(&mut config)?;
        self.add_tools(&mut config)?;
        Ok(Arc::new(config))
    }

    /// New keys go first, so that their values can use the enclosing folder's.
    fn add_substitutions(&self, config: &mut Config) -> Result<(), Error> {
        let here = hide_special_characters(&process::with_slashes(&self.folder.to_string_lossy()));
        let mut added = Vec::new();
        for (key, value) in &self.settings.substitutions {
            if key.get_ref().is_empty() {
                return Err(self.fault(key, "a substitution's key cannot be empty"));
            }
            let substitution = Substitution::token(key.get_ref(), &value.replace(HERE, &here));
            match config
                .substitutions
                .iter_mut()
                .find(|inherited| inherited.key == substitution.key)
            {
                Some(inherited) => *inherited = substitution,
                None => added.push(substitution),
            }
        }
        config.substitutions.splice(..0, added);
        Ok(())
    }

    fn add_environment(&self, config: &mut Config) -> Result<(), Error> {
        for (name, value) in &self.settings.environment {
            if name.get_ref().is_empty() || name.get_ref().contains(['=', '\0']) {
                return Err(
                    self.fault(name, format!("'{name}' cannot name an environment variable"))
                );
            }
            config.environment.insert(name.get_ref().clone(), self.with_here(value).into());
        }
        if !self.settings.path.is_empty() {
            let added = self.settings.path.iter().map(|folder| self.path(folder));
            let folders = Vec::from_iter(config.first_on_path.iter().cloned().chain(added));
            process::extend_search_path(&mut config.environment, &folders, &[]);
        }
        Ok(())
    }

    fn add_tools(&self, config: &mut Config) -> Result<(), Error> {
        for (name, tool) in &self.settings.tools {
            let mut words: Vec<String> = match tool {
                Tool::Program(program) => std::slice::from_ref(program),
                Tool::Command(words) => words,
            }
            .iter()
            .map(|word| self.with_here(word))
            .collect();
            if Path::new(name.get_ref())
                .file_name()
                .is_none_or(|file| file != name.get_ref().as_str())
            {
                return Err(self.fault(name, format!("'{name}' cannot name a tool")));
            }
            let program = words.first_mut().filter(|program| !program.is_empty());
            let program = program
                .ok_or_else(|| self.fault(name, format!("the tool '{name}' has no program")))?;
            if process::is_path(program) {
                *program = self.path(Path::new(program)).to_string_lossy().into_owned();
            }
            config.tools.insert(name.get_ref().clone(), words);
        }
        Ok(())
    }

    fn with_here(&self, value: &str) -> String {
        value.replace(HERE, &self.folder.to_string_lossy())
    }

    fn path(&self, written: &Path) -> PathBuf {
        process::without_dots(&self.folder.join(self.with_here(&written.to_string_lossy())))
    }
}

/// The settings of an empty `lit.toml`.
pub(super) fn defaults(options: &Options) -> Config {
    Config {
        suffixes: DEFAULT_SUFFIXES.map(String::from).into(),
        excludes: DEFAULT_EXCLUDES.map(String::from).into(),
        features: Features::from_iter([system_feature()]),
        relies_on_stand_ins: true,
        ..Config::new(options)
    }
}

/// LLVM's name for the system that this runs on.
fn system_feature() -> String {
    format!("system-{}", std::env::consts::OS.replace("macos", "darwin"))
}
