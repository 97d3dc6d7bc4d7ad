//! Makes a job for the shell of a test's settings, and runs it warm or cold.

use std::path::PathBuf;

use alight_process::{Layouts, Stop};
use alight_shell::{Job, Mode, Trace, Warming, Work, limits};
use alight_test_text::RunLine;

use crate::suite::{Context, Test, Warm};

const TEMPORARY_FOLDER_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];

/// `TMPDIR` and its kin, so that temporary files that tools forget go away with the run.
pub(crate) fn temporary_variables(context: &Context) -> Vec<(String, PathBuf)> {
    // Discovery has made sure of the folder.
    let folder = context.scratch_folder().ok();
    let folder = folder.filter(|_| std::env::var_os("LIT_PRESERVES_TMP").is_none());
    let setting = |name: &str| Some((name.to_owned(), folder?.to_owned()));
    TEMPORARY_FOLDER_VARIABLES.into_iter().filter_map(setting).collect()
}

/// A job in which every command starts cold.
pub(super) fn of_test<'a>(context: &Context, test: &'a Test, mode: Mode) -> Job<'a> {
    let (options, config) = (&context.options, &test.config);
    let mut environment = config.environment.clone();
    for (name, folder) in temporary_variables(context) {
        // A Python format had these to begin with, and may have changed them.
        if test.placement.is_none() || !environment.contains_key(&name) {
            environment.insert(name, folder.into());
        }
    }
    let output_limit = options.parameters.iter().rev().find(|(name, _)| name == "output_limit");
    // A test in a folder that is named after a program must run the real one.
    let folders = test.path_in_suite.parent().into_iter().flatten();
    Job {
        name: test.full_name(),
        source: test.source_path(),
        folder: test.exec_folder(),
        output_base: test.output_path(""),
        environment,
        mode,
        dialect: config.shell,
        accepts_cmd: config.python.is_some() || test.placement.is_some(),
        bash_wrapper: options.valgrind_command(),
        pipefail: config.pipefail,
        timeout: options.timeout.or(config.timeout).filter(|timeout| !timeout.is_zero()),
        shown_output: output_limit.and_then(|it| it.1.parse().ok()).unwrap_or(limits::SHOWN_OUTPUT),
        tools: config.tools.clone(),
        relies_on_stand_ins: config.relies_on_stand_ins,
        tested_programs: folders.filter_map(|name| name.to_str()).collect(),
        configured_text: config.substitutions.iter().map(|each| &*each.value).collect(),
        ..Job::default()
    }
}

/// Runs `lines` once, warm where that is allowed. Under `--warm-verify` they then run cold too, after
/// `start_afresh`.
pub(super) fn run<'a>(
    context: &'a Context,
    test: &'a Test,
    mut job: Job<'a>,
    lines: &[RunLine],
    layouts: &'a Layouts,
    start_afresh: impl FnOnce() -> Result<(), Stop>,
) -> Trace {
    let options = &context.options;
    // Going on after failures is for finding their cause, which needs each tool to run as it is.
    if options.warm != Warm::Off && job.mode != Mode::KeepGoing && !test.is_cold {
        let chosen = options.warm_tools.iter().chain(&test.config.warm_tools).map(|it| &**it);
        let is_eager = options.warm == Warm::Verify;
        job.warming = Some(Warming { layouts, chosen: chosen.collect(), is_eager });
    }
    let warm = context.shell.run(&job, Work::Lines(lines));
    if options.warm != Warm::Verify || warm.warm_commands == 0 || context.is_interrupted() {
        return warm;
    }
    job.warming = None;
    let cold = start_afresh().map(|()| context.shell.run(&job, Work::Lines(lines)));
    compared(warm, cold.unwrap_or_else(Trace::from))
}

/// The trace that stands, with a note of any difference. A second run never rescues a test.
fn compared(warm: Trace, mut cold: Trace) -> Trace {
    let statuses = |trace: &Trace| {
        Vec::from_iter(trace.commands().map(|command| (command.exit_code, command.signal)))
    };
    cold.warm_commands = warm.warm_commands;
    let (mut trace, note) = match (warm.exit_code() == 0, cold.exit_code() == 0) {
        _ if cold.stop() == Some(&Stop::Interrupted) => return cold,
        (false, true) => (warm, "failed with warm tools, then passed cold"),
        (true, false) => (cold, "passed with warm tools, then failed cold"),
        (true, true) if statuses(&warm) != statuses(&cold) => {
            (cold, "passes warm and cold, but its commands end differently")
        }
        _ => return cold,
    };
    trace.notes.push(note.to_owned());
    trace
}
