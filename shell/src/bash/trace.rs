//! Makes of a script's journal the trace that the internal shell would give.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use alight_process::{self as process, Status};
use alight_test_text::RunLine;
use alight_test_text::command::outline::{self, Stage};
use termcolor::NoColor;

use super::journal::{Check, Entry};
use super::script::errors_path;
use crate::negation::Negation;
use crate::{CommandTrace, Job, LineTrace, Mode};

/// Bytes of a line's standard error that are kept.
const KEPT_ERRORS: u64 = 1 << 20;

/// `bash` is given for the last line that began.
pub(super) fn of_line(
    job: &Job,
    line: &RunLine,
    index: usize,
    entry: Entry,
    bash: Option<&CommandTrace>,
) -> LineTrace {
    let is_test = job.mode == Mode::Test;
    let noted = entry.statuses.first().copied().filter(|_| !is_test);
    let exit_code = noted.unwrap_or(bash.map_or(0, |bash| bash.exit_code));
    let mut errors = match is_test {
        true => String::new(),
        false => take_text(&errors_path(job, index)).unwrap_or_default(),
    };
    errors
        .extend(bash.filter(|_| noted.is_none()).map(|bash| after_last_announcement(&bash.stderr)));
    let statuses = entry.statuses.get(1..).unwrap_or_default();
    let checks: Vec<CommandTrace> =
        entry.checks.into_iter().map(|check| of_check(job, check)).collect();
    for check in checks.iter().filter(|check| !check.stderr.is_empty()) {
        errors = errors.replace(&check.stderr, "");
    }
    let mut commands =
        commands(&outline::stages(&line.command), checks, statuses, exit_code, is_test);
    commands.iter_mut().for_each(|command| command.cwd.clone_from(&job.folder));
    let tools = commands.iter_mut().filter(|command| command.check.is_none());
    if let Some(speaker) = tools.min_by_key(|command| command.exit_code == 0) {
        speaker.stderr = errors;
    }
    LineTrace { run_line: line.clone(), exit_code, commands }
}

fn of_check(job: &Job, Check { args, is_negated, record }: Check) -> CommandTrace {
    let mut messages = NoColor::new(Vec::new());
    // Writing to memory cannot fail.
    _ = record.call.render(&mut io::sink(), &mut messages);
    let status = Status::Exited(record.call.exit_code().into());
    CommandTrace {
        words: is_negated.then(|| "not".to_owned()).into_iter().chain(args.clone()).collect(),
        args,
        exit_code: match job.mode {
            Mode::Capture => 0,
            _ if is_negated => Negation::NotProgram.apply(status).code(),
            _ => status.code(),
        },
        stderr: String::from_utf8_lossy(messages.get_ref()).into_owned(),
        check: Some(record),
        ..CommandTrace::default()
    }
}

pub(super) fn texts(words: &[outline::Word]) -> Vec<String> {
    words.iter().map(|word| word.text.clone()).collect()
}

fn take_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(KEPT_ERRORS).read_to_end(&mut bytes)?;
    fs::remove_file(path)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What the last RUN line printed, without bash's trace of its commands.
fn after_last_announcement(stderr: &str) -> String {
    let rest = stderr
        .rsplit_once("# RUN: at line ")
        .map_or(stderr, |(_, rest)| rest.split_once('\n').unwrap_or_default().1);
    rest.split_inclusive('\n')
        .filter(|line| !line.trim_start_matches('+').starts_with(' ') || !line.starts_with('+'))
        .collect()
}

/// The commands that ran: the line's own if `statuses`, those of its last pipeline, and `checks`
/// can be matched up with them, and otherwise bash and the checks. A test keeps only failed checks.
fn commands(
    stages: &[Stage],
    checks: Vec<CommandTrace>,
    statuses: &[i32],
    exit_code: i32,
    is_test: bool,
) -> Vec<CommandTrace> {
    let pipelines: Vec<&[Stage]> = stages.chunk_by(|a, b| a.pipeline == b.pipeline).collect();
    let fitting: Vec<usize> =
        (0..pipelines.len()).filter(|index| pipelines[*index].len() == statuses.len()).collect();
    let ran = match fitting[..] {
        _ if exit_code == 0 => pipelines.len(),
        [last] if statuses.iter().any(|status| *status != 0) => last + 1,
        _ => 0,
    };
    let mut commands = Vec::new();
    for (index, pipeline) in pipelines[..ran].iter().enumerate() {
        let statuses = if index + 1 == ran && exit_code != 0 { statuses } else { &[] };
        commands.extend(pipeline.iter().enumerate().map(|(at, stage)| {
            let status = statuses.get(at).copied().unwrap_or(0);
            let (words, args) = (texts(&stage.words), texts(stage.args()));
            let signal = process::signal_in_exit_code(status);
            CommandTrace {
                words,
                args,
                pipeline: index,
                join: stage.join,
                exit_code: status,
                signal,
                ..CommandTrace::default()
            }
        }));
    }
    let is_recorded = |command: &&mut CommandTrace| {
        outline::file_name(&command.args[0]) == "FileCheck" && (!is_test || command.exit_code != 0)
    };
    let places: Vec<&mut CommandTrace> = commands.iter_mut().filter(is_recorded).collect();
    if ran > 0 && (places.len() == checks.len() || checks.is_empty()) {
        places.into_iter().zip(checks).for_each(|(place, check)| {
            *place = CommandTrace { pipeline: place.pipeline, join: place.join, ..check }
        });
        return commands;
    }
    let failed_checks = checks.iter().filter(|check| check.exit_code != 0).count();
    let is_explained = failed_checks > 0
        && failed_checks >= statuses.iter().filter(|status| **status != 0).count();
    let words = vec!["bash".to_owned()];
    let bash = CommandTrace {
        args: words.clone(),
        words,
        exit_code: if is_explained { 0 } else { exit_code },
        ..CommandTrace::default()
    };
    std::iter::once(bash).chain(checks).collect()
}
