//! Runs a test's RUN lines through the runner's shell, and collects what its FileCheck calls got.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use alight_lit_runner::{CommandTrace, LineTrace, Runner, Test};
use alight_test_text::chunks::Chunks;
use alight_test_text::command::outline::file_name;
use alight_test_text::differences::Finding;

use crate::problem::Problem;
use crate::rerun::Rerun;
use crate::task::runs_tool;
use crate::verify::Check;

/// The most lines of a failed tool's messages to show.
const SHOWN_LINES: usize = 6;

pub(crate) struct Captured {
    /// The calls that take their directives from the test.
    pub checks: Vec<Check>,
    /// The failures that no change to those directives could mend.
    pub faults: Vec<Fault>,
    /// The tools' failures and warnings, if they are to be grouped.
    pub said: Vec<Finding>,
    /// The programs that ran, as the commands name them.
    pub programs: BTreeSet<String>,
    /// Whether the verdict follows from the `checks` alone, whatever the test's check lines say.
    pub is_conclusive: bool,
    /// Whether a FileCheck call failed and an `||` follows, which a capture never takes.
    pub has_open_branch: bool,
}

pub(crate) struct Fault {
    pub problem: Problem,
    /// The command that failed, if FileCheck was to follow it.
    pub checked_command: Vec<String>,
    /// If the tool only rejected some chunks of the test, their lines.
    pub rejected_chunks: Vec<Range<usize>>,
}

pub(crate) fn capture(
    runner: &Runner,
    test: &Test,
    text: &[u8],
    finds_causes: bool,
) -> Result<Captured, Problem> {
    let rerun = Rerun { runner, test };
    let trace = rerun.execute(&rerun.run_lines()?)?;
    let said = if finds_causes { test.tool_findings(&trace) } else { Vec::new() };
    let tools = trace.commands().filter(|command| command.check.is_none());
    let mut captured = Captured {
        checks: Vec::new(),
        faults: Vec::new(),
        said,
        programs: tools.filter_map(|command| command.args.first().cloned()).collect(),
        is_conclusive: false,
        has_open_branch: trace
            .lines
            .iter()
            .any(|line| line.commands.iter().any(|it| is_excused(line, it))),
    };
    for (index, line) in trace.lines.iter().enumerate() {
        if line.exit_code != 0 {
            captured.faults.push(failed_command(line, test, text));
        }
        let calls = (0..line.commands.len()).filter(|&at| line.commands[at].check.is_some());
        for (position, at) in calls.enumerate() {
            match read_call(&trace.lines[..=index], at, position, test) {
                Ok(check) => captured.checks.extend(check),
                Err(problem) => captured.faults.push(Fault {
                    problem,
                    checked_command: Vec::new(),
                    rejected_chunks: Vec::new(),
                }),
            }
        }
    }
    let calls = trace.commands().filter(|command| command.check.is_some()).count();
    captured.is_conclusive = calls == captured.checks.len()
        && trace.commands().all(|command| command.check.is_some() || ignores_comments(command))
        && !captured.checks.iter().any(Check::may_quote_test);
    Ok(captured)
}

/// Whether `command` reads LLVM IR, machine IR or code to analyse, in which checks mean nothing.
fn ignores_comments(command: &CommandTrace) -> bool {
    let tools = ["opt", "llc", "llvm-as", "llvm-dis", "llvm-mca"];
    !command.is_negated() && tools.iter().any(|tool| runs_tool(command.program_words(), tool))
}

/// Whether `command` is a FileCheck call that fails, with an `||` after it.
fn is_excused(line: &LineTrace, command: &CommandTrace) -> bool {
    command
        .check
        .as_ref()
        .is_some_and(|record| (record.call.exit_code() != 0) != command.is_negated())
        && line.has_fallback_after(command)
}

fn failed_command(line: &LineTrace, test: &Test, text: &[u8]) -> Fault {
    let failed = line.commands.iter().find(|command| command.exit_code != 0);
    let message = match failed {
        Some(command) => {
            let program = command.program_words().first().map_or("", |path| file_name(path));
            let how = match command.signal {
                Some(signal) => format!("was ended by signal {signal}"),
                None if command.is_negated() => "succeeded under `not`".to_owned(),
                None => format!("failed with exit status {}", command.exit_code),
            };
            // Under `2>&1` the tool's complaint went to FileCheck.
            let piped =
                line.commands.iter().find_map(|later| later.check.as_ref()?.input.as_deref());
            let piped = String::from_utf8_lossy(piped.unwrap_or_default());
            let said = if command.stderr.is_empty() && piped.contains("error") {
                &*piped
            } else {
                &command.stderr
            };
            let heading = format!("{program} {how}");
            std::iter::once(heading.as_str())
                .chain(said.lines().take(SHOWN_LINES))
                .collect::<Vec<_>>()
                .join("\n")
        }
        None => format!("this RUN line failed with exit status {}", line.exit_code),
    };
    let checked = failed.filter(|_| line.names_filecheck());
    let chunks = Chunks::of(line.commands.iter().flat_map(|command| &command.args), text);
    let rejected = test.rejected_lines(line);
    let chunks = chunks.iter().flat_map(|chunks| chunks.ranges(usize::MAX - 1));
    Fault {
        rejected_chunks: chunks
            .filter(|lines| rejected.iter().any(|it| lines.contains(it)))
            .collect(),
        problem: Problem::at(line.run_line.line, message),
        checked_command: checked
            .map(|command| command.program_words().to_vec())
            .unwrap_or_default(),
    }
}

/// The call at `at` on the last of `lines`; `None` if its directives are not the test's to change.
fn read_call(
    lines: &[LineTrace],
    at: usize,
    position: usize,
    test: &Test,
) -> Result<Option<Check>, Problem> {
    let Some((line, earlier)) = lines.split_last() else { return Ok(None) };
    let (command, source) = (&line.commands[at], &*test.source_path());
    let Some(record) = &command.check else { return Ok(None) };
    let call = &record.call;
    let must_fail = command.is_negated();
    let holds = (call.exit_code() != 0) == must_fail;
    let check_path = call.arguments().check_path().map(|path| command.cwd.join(path));
    let is_own =
        check_path.as_ref().is_some_and(|path| path == source || is_same_file(path, source));
    // With its directives read, a call can only have been stopped by missing or empty input.
    let lacks_input = call.error().is_some() && call.check_file().is_some();
    match &record.input {
        _ if is_excused(line, command) => Ok(None),
        _ if !holds && let Some(race) = test.race_on(&line.run_line) => {
            Err(Problem::at(line.run_line.line, race.to_string()))
        }
        Some(output) if is_own && !lacks_input => {
            let piped = line.commands[..at]
                .iter()
                .rev()
                .take_while(|other| other.pipeline == command.pipeline);
            let piped: Vec<&CommandTrace> = piped.collect();
            let sources =
                piped.iter().copied().chain(file_writers(line, at - piped.len(), earlier, test));
            Ok(Some(Check {
                line: line.run_line.line,
                last_line: line.run_line.last_line,
                position,
                options: call.options().clone(),
                output: output.clone(),
                is_direct: piped
                    .first()
                    .is_some_and(|tool| tool.words.len() == tool.program_words().len())
                    && call.arguments().input_path().is_none(),
                sources: sources.map(|source| source.program_words().to_vec()).collect(),
                must_fail,
                holds,
                input: OnceCell::new(),
            }))
        }
        _ if holds => Ok(None),
        _ => Err(Problem::at(
            line.run_line.line,
            match (call.error(), check_path) {
                (Some(error), _) => error.to_string(),
                (None, path) => format!(
                    "FileCheck fails, with checks that are not in this file but in {}",
                    path.unwrap_or_default().display()
                ),
            },
        )),
    }
}

fn is_same_file(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
}

/// The commands that may have written a file that `line` reads from its command `start` on: those
/// before it on the line, then those of the last earlier line to name one of its temporary files.
fn file_writers<'a>(
    line: &'a LineTrace,
    start: usize,
    earlier: &'a [LineTrace],
    test: &Test,
) -> impl Iterator<Item = &'a CommandTrace> {
    let folder = test.output_folder();
    let temporaries = |line: &LineTrace| {
        Vec::from_iter(line.named_paths().into_iter().filter(|path| path.starts_with(&folder)))
    };
    let own = temporaries(line);
    let shares_file = |other: &&LineTrace| {
        !own.is_empty()
            && other.commands.iter().any(|command| command.check.is_none())
            && temporaries(other).iter().any(|file| own.contains(file))
    };
    let writer = earlier.iter().rfind(shares_file);
    line.commands[..start]
        .iter()
        .rev()
        .chain(writer.into_iter().flat_map(|line| line.commands.iter().rev()))
}
