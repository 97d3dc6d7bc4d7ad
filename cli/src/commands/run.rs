//! `alight run`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use alight_lit_runner::report::{Level, Terminal, TerminalOptions};
use alight_lit_runner::{Options, Runner, Test, Warm};
use clap::{ColorChoice, Parser};
use regex::Regex;

/// Run test suites, as lit does
#[derive(Parser)]
#[command(name = "alight run", args_override_self = true)]
struct Arguments {
    /// Test files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// How many tests to run at once [default: one for each core]
    #[arg(short = 'j', long, alias = "threads", value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Set a parameter that configurations can read
    #[arg(short = 'D', long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<String>,
    /// Show the log of each failed test
    #[arg(short, long)]
    verbose: bool,
    /// Show the log of every test
    #[arg(short = 'a', long)]
    show_all: bool,
    /// List only failed tests, under a progress bar
    #[arg(short, long)]
    succinct: bool,
    /// Print nothing but failures
    #[arg(short, long)]
    quiet: bool,
    /// Run only the tests whose name matches, in any case
    #[arg(long, value_name = "REGEX", value_parser = |text: &str| Regex::new(&format!("(?i){text}")))]
    filter: Option<Regex>,
    /// Seconds that each test may take; 0 for no limit
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Search this folder for programs first
    #[arg(long, value_name = "FOLDER")]
    path: Vec<PathBuf>,
    /// Run the real FileCheck, not, count and split-file
    #[arg(long)]
    no_builtins: bool,
    /// Load this program once and fork it for each command, as is done for LLVM's tools
    #[arg(long, value_name = "TOOL")]
    warm: Vec<String>,
    /// Start every command afresh
    #[arg(long, overrides_with = "warm_verify")]
    no_warm: bool,
    /// Run each test both warm and cold, and report any difference
    #[arg(long)]
    warm_verify: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

pub fn main(args: Vec<OsString>) -> ExitCode {
    run(&Arguments::parse_from(args)).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run(arguments: &Arguments) -> Result<ExitCode, Box<dyn Error>> {
    let runner = Runner::new(runner_options(arguments)?)?;
    runner.interrupt_on_signals()?;
    let mut discovery = runner.discover(&arguments.paths)?;
    for warning in discovery.warnings.iter().filter(|_| !arguments.quiet) {
        eprintln!("warning: {warning}");
    }
    if discovery.tests.is_empty() {
        return Err("did not discover any tests for provided path(s)".into());
    }
    discovery.tests.sort_by_cached_key(Test::full_name);
    let is_selected = |test: &Test| {
        arguments.filter.as_ref().is_none_or(|filter| filter.is_match(&test.full_name()))
    };
    let (selected, excluded): (Vec<Test>, Vec<Test>) =
        discovery.tests.into_iter().partition(is_selected);
    if selected.is_empty() {
        return Err(
            format!("filter did not match any tests (of {} discovered).", excluded.len()).into()
        );
    }
    let mut terminal = Terminal::new(terminal_options(arguments));
    runner.run(&selected, &excluded, |event| {
        // Nobody is reading any more.
        if terminal.report(event).is_err() {
            runner.interrupt();
        }
    });
    Ok(ExitCode::from(if runner.is_interrupted() { 130 } else { u8::from(terminal.has_failure()) }))
}

fn runner_options(arguments: &Arguments) -> io::Result<Options> {
    let mut options = Options::default();
    options.workers = arguments.workers.map_or(options.workers, usize::from);
    options.warm_tools = arguments.warm.clone();
    if arguments.no_warm {
        options.warm = Warm::Off;
    } else if arguments.warm_verify {
        options.warm = Warm::Verify;
    }
    options.builtins = !arguments.no_builtins;
    options.alight = Some(std::env::current_exe()?);
    options.path = arguments.path.iter().map(std::path::absolute).collect::<io::Result<_>>()?;
    options.timeout = arguments.timeout.map(Duration::from_secs);
    options.parameters = (arguments.parameters.iter())
        .map(|setting| setting.split_once('=').unwrap_or((setting, "")))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    Ok(options)
}

fn terminal_options(arguments: &Arguments) -> TerminalOptions {
    let mut options = TerminalOptions::default();
    if arguments.succinct || arguments.quiet {
        options.results = Level::Failed;
    }
    if arguments.show_all {
        (options.results, options.logs) = (Level::All, Level::All);
    } else if arguments.verbose {
        options.logs = Level::Failed;
    }
    options.progress_bar = !arguments.quiet;
    options.terse_summary = arguments.quiet;
    options.colour = match arguments.color {
        ColorChoice::Auto => io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
        choice => choice == ColorChoice::Always,
    };
    options
}
