//! lit's updaters, which mend what a failed test expects: the one for `diff`, and a suite's own.

use std::fs;
use std::path::{Path, PathBuf};

use alight_process as process;
use alight_shell::{CommandTrace, Mode, Trace, Work, with_part_replaced};
use alight_test_text::command::outline::file_name;

use super::{ResultCode, TestResult, Workspace, job};
use crate::suite::python::protocol::{FailedCommand, Request};
use crate::suite::short_path;
use crate::suite::{Error, Test};

/// Gives the updaters their turn at the test, if it failed and the options ask for that.
pub(super) fn apply(workspace: &Workspace, result: &mut TestResult) {
    let Workspace { context, test, .. } = *workspace;
    let is_wanted = context.options.update_tests && result.code == ResultCode::FAIL;
    let Some(trace) = result.trace.as_ref().filter(|_| is_wanted) else { return };
    let by_diff = failures(trace).find_map(|command| update_diff(test, trace, command));
    match by_diff.map_or_else(|| ask_updaters(workspace, trace), |done| done.map(Some)) {
        Ok(update) => result.update = update,
        Err(error) => {
            result.code = ResultCode::UNRESOLVED;
            result.output += &format!("Exception occurred in test updater:\n{error}\n");
            result.trace = None;
        }
    }
}

fn ask_updaters(workspace: &Workspace, trace: &Trace) -> Result<Option<String>, Error> {
    let Workspace { context, test, .. } = *workspace;
    let Some(ids) = test.config.python else { return Ok(None) };
    let whole = with_whole_output(workspace, trace);
    let trace = whole.as_ref().unwrap_or(trace);
    let lines = trace.lines.iter().map(|line| &line.run_line);
    let failures = failures(trace).map(|command| FailedCommand {
        args: &command.words,
        stdout: &command.stdout,
        stderr: &command.stderr,
        status: command.exit_code,
    });
    let request = Request::Update {
        suite: ids.suite,
        config: ids.config,
        path: test.path_in_suite.iter().map(Path::new).collect(),
        commands: lines.map(|line| (line.label(), line.command.as_str())).collect(),
        failures: failures.collect(),
    };
    match context.ask(&test.source_path(), &request) {
        Err(_) if context.is_interrupted() => Ok(None),
        answer => answer,
    }
}

/// Runs the lines again if `trace` left out the middle of what a failed command printed.
fn with_whole_output(workspace: &Workspace, trace: &Trace) -> Option<Trace> {
    let mut job = job::of_test(workspace.context, workspace.test, Mode::Test);
    let longest = failures(trace).map(|it| it.stdout.len().max(it.stderr.len())).max()?;
    (longest >= job.shown_output).then(|| {
        job.shown_output = process::SAVED_OUTPUT as usize;
        let lines = Vec::from_iter(trace.lines.iter().map(|line| line.run_line.clone()));
        workspace.context.shell.run(&job, Work::Lines(&lines))
    })
}

/// The commands that failed on the line that failed.
fn failures(trace: &Trace) -> impl Iterator<Item = &CommandTrace> {
    let lines = trace.lines.iter().filter(|line| line.exit_code != 0);
    lines.flat_map(|line| &line.commands).filter(|command| command.exit_code != 0)
}

/// If `command` is a `diff` of a file that the test made and one that it expects, makes those the same.
fn update_diff(
    test: &Test,
    trace: &Trace,
    command: &CommandTrace,
) -> Option<Result<String, Error>> {
    let operands = command.words.iter().filter(|word| !word.starts_with('-'));
    let [program, left, right] = Vec::from_iter(operands)[..] else { return None };
    if program != "diff" {
        return None;
    }
    let [left, right] = [left, right].map(|name| process::real_path(&command.cwd.join(name)));
    let mut updates = [(&left, &right), (&right, &left)]
        .into_iter()
        .filter_map(|(actual, expected)| Some((actual, new_text(test, trace, actual, expected)?)));
    // Two files of the same standing leave no way to tell which is right.
    let (Some((actual, (path, text))), None) = (updates.next(), updates.next()) else {
        return None;
    };
    Some(match process::replace_file(&path, |out| out.write_all(&text)) {
        Ok(()) => Ok(format!("copied {} into {}", short_path(actual), short_path(&path))),
        Err(error) => Err(Error::in_file(&path, error)),
    })
}

/// The source file that `expected` is or was cut from, and its text if it were to expect `actual`.
fn new_text(
    test: &Test,
    trace: &Trace,
    actual: &Path,
    expected: &Path,
) -> Option<(PathBuf, Vec<u8>)> {
    let (source, scratch) =
        (process::real_path(&test.source_path()), process::real_path(&test.output_folder()));
    let content = (actual.is_file() && expected.is_file()).then(|| fs::read(actual).ok())??;
    let mut splits = trace.commands().filter(|command| {
        command.args.first().is_some_and(|program| file_name(program) == "split-file")
    });
    if actual.starts_with(&scratch)
        && let Some(text) = splits.find_map(|split| {
            with_part_replaced(&split.args, &split.cwd, &source, expected, &content)
        })
    {
        return Some((source, text));
    }
    let is_reference = |path: &Path| path.extension().is_some_and(|suffix| suffix == "expected");
    let is_made = actual.starts_with(&scratch) || (is_reference(expected) && !is_reference(actual));
    // A test that is compared with its own round trip would lose its RUN lines.
    (is_made && !expected.starts_with(&scratch) && expected != source)
        .then(|| (expected.to_owned(), content))
}
