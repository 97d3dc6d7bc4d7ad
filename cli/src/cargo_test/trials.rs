//! Lit tests under libtest's command line and output.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use alight_lit_runner::{ResultCode, Runner, Test};
use clap::ColorChoice;
use libtest_mimic::{Arguments, ColorSetting, Completion, Failed, Trial};
use termcolor::Buffer;

use crate::shared::{say, signal_status, uses_colour};

pub fn run(runner: Runner, folder: &Path) -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::from_args();
    let colour = uses_colour(match arguments.color {
        Some(ColorSetting::Always) => ColorChoice::Always,
        Some(ColorSetting::Never) => ColorChoice::Never,
        Some(ColorSetting::Auto) | None => ColorChoice::Auto,
    });
    // Tests are process groups of their own, which a signal to this one does not reach.
    runner.interrupt_on_signals()?;
    let tests = match the_one_asked_for(&runner, folder, &arguments) {
        Some(test) => vec![test],
        None => discover(&runner, folder)?,
    };
    let runner = Arc::new(runner);
    let trial = |test: Test| {
        let (name, shared) = (test.full_name(), Arc::clone(&runner));
        // To cargo-nextest, a test that is not listed as ignored and does not fail has passed.
        let is_unsupported = runner.is_unsupported(&test);
        Trial::ignorable_test(name, move || judge(&shared, &test, colour))
            .with_ignored_flag(is_unsupported)
    };
    let conclusion = libtest_mimic::run(&arguments, tests.into_iter().map(trial).collect());
    Ok(match runner.interrupting_signal() {
        Some(signal) => ExitCode::from(signal_status(signal)),
        None => conclusion.exit_code(),
    })
}

/// cargo-nextest starts a process for each test, which should not search the whole suite.
fn the_one_asked_for(runner: &Runner, folder: &Path, arguments: &Arguments) -> Option<Test> {
    let name = arguments.filter.as_ref().filter(|_| arguments.exact)?;
    let file = Some(folder.join(name.split_once(" :: ")?.1)).filter(|file| file.is_file())?;
    runner.discover(&[file]).ok()?.tests.into_iter().find(|test| test.full_name() == *name)
}

fn discover(runner: &Runner, folder: &Path) -> Result<Vec<Test>, Box<dyn Error>> {
    let mut found = runner.discover(&[folder.to_owned()])?;
    found.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    found.notes.iter().for_each(|note| say(format_args!("note: {note}")));
    if found.tests.is_empty() {
        return Err(format!("found no tests in {}", std::path::absolute(folder)?.display()).into());
    }
    found.tests.sort_by_cached_key(Test::full_name);
    Ok(found.tests)
}

fn judge(runner: &Runner, test: &Test, colour: bool) -> Result<Completion, Failed> {
    let result = runner.run_test(test);
    match result.code {
        ResultCode::UNSUPPORTED => not_run(result.output.trim_end()),
        ResultCode::SKIPPED | ResultCode::EXCLUDED => not_run(result.code.label()),
        code if code.is_failure() => {
            let mut text = if colour { Buffer::ansi() } else { Buffer::no_color() };
            result.explain(test, &mut text)?;
            Err(format!("{code}\n{}", String::from_utf8_lossy(text.as_slice()).trim_end()).into())
        }
        _ => Ok(Completion::Completed),
    }
}

/// Once cargo-nextest has started a test, it knows only passing and failing.
fn not_run(reason: &str) -> Result<Completion, Failed> {
    match std::env::var_os("NEXTEST") {
        Some(_) => {
            Err(format!("did not run, which nextest cannot show; filter it out: {reason}").into())
        }
        None => Ok(Completion::ignored_with(reason)),
    }
}
