//! Starting a runner, and finding the tests to work on.

use std::io;
use std::path::PathBuf;

use alight_lit_runner::{Options, Runner, Test, Warm};
use clap::Args;

use super::say;

/// What configurations are told, and how tools are started.
#[derive(Args)]
#[command(next_help_heading = "Suites and tools", about = None)]
pub struct SuiteArguments {
    /// Set a parameter that configurations can read
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// Search this folder for programs first
    #[arg(long = "path", value_name = "FOLDER")]
    tool_folders: Vec<PathBuf>,
    /// Read NAME.cfg.py and its kin instead of lit.cfg.py
    #[arg(long, value_name = "NAME")]
    config_prefix: Option<String>,
    /// Load this program once and fork it for each command, as is done for LLVM's tools
    #[arg(long, value_name = "TOOL")]
    warm: Vec<String>,
    /// Start every command afresh
    #[arg(long)]
    no_warm: bool,
}

impl SuiteArguments {
    pub fn options(&self) -> io::Result<Options> {
        let mut options = Options::default();
        options.alight = Some(std::env::current_exe()?);
        options.parameters = (self.parameters.iter())
            .map(|setting| setting.split_once('=').unwrap_or((setting, "")))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        options.path =
            self.tool_folders.iter().map(std::path::absolute).collect::<io::Result<_>>()?;
        options.config_prefix = self.config_prefix.clone().unwrap_or(options.config_prefix);
        options.warm_tools = self.warm.clone();
        if self.no_warm {
            options.warm = Warm::Off;
        }
        Ok(options)
    }
}

/// A runner that Ctrl-C and SIGTERM interrupt.
pub fn start_runner(options: Options) -> io::Result<Runner> {
    let runner = Runner::new(options)?;
    runner.interrupt_on_signals().map(|()| runner)
}

/// What to do about a Python configuration that does not load.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unloadable {
    /// Warn, and take the tools from `--path` and PATH.
    Ignore,
    /// Whichever tool is on PATH must not rewrite a test.
    Stop,
}

/// The tests in `paths`: at least one.
pub fn find_tests(
    runner: &Runner,
    paths: &[PathBuf],
    unloadable: Unloadable,
) -> io::Result<Vec<Test>> {
    let found = runner.discover_files(paths).or_else(|error| {
        // In LLVM's source tree the configuration only loads from a build folder, and people are
        // used to working there with the tools on PATH.
        if error.path().extension().is_none_or(|suffix| suffix != "py" && suffix != "cfg") {
            return Err(io::Error::other(error));
        }
        let cause = error.cause().lines().last().unwrap_or_default();
        let file = error.path().display();
        if unloadable == Unloadable::Stop {
            return Err(io::Error::other(format!(
                "{file} does not load: {cause}\nName the tests by their paths in the build folder, \
                 or say where the tools are with --path FOLDER."
            )));
        }
        say(format_args!(
            "warning: taking tools from --path and PATH, since {file} does not load: {cause}"
        ));
        runner.discover_without_suites(paths).map_err(io::Error::other)
    })?;
    if !found.warnings.is_empty() {
        // A test may be named by a path in a build folder, where no such file exists.
        let is_barren = |path: &&PathBuf| {
            runner.discover_files(std::slice::from_ref(path)).is_ok_and(|one| one.tests.is_empty())
        };
        if let Some(path) = paths.iter().filter(|path| !path.exists()).find(is_barren) {
            path.metadata()
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        }
    }
    found.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if found.tests.is_empty() {
        return Err(io::Error::other("there are no tests to work on"));
    }
    Ok(found.tests)
}
