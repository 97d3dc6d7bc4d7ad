//! Runs RUN lines as one bash script, and makes of its journal the trace that the internal shell would give.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use termcolor::NoColor;

use super::journal::{self, BEGIN, DESCRIPTOR, END, Entry, VARIABLE};
use super::outline::{self, Stage, file_name};
use super::{CheckRecord, CommandTrace, LineTrace, Mode, Setting, Shell, bash};
use crate::os::{Environment, Stop};
use crate::text::shell_quoted;
use crate::{RunLine, builtins};

/// Bytes of a line's standard error that are kept.
const KEPT_ERRORS: u64 = 1 << 20;
/// bash's status for a command that a signal ended is this plus the signal's number.
const SIGNALLED: i32 = 128;

impl Shell<'_> {
    pub(super) fn run_bash(
        &mut self,
        lines: &[RunLine],
        mut environment: Environment,
    ) -> Result<(), Stop> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(()) };
        let Setting { runner, test, mode, .. } = *self.setting;
        if !test.config.relies_on_stand_ins {
            runner.add_shims(test, &mut environment)?;
        }
        let program = bash::program(&environment);
        let (script, path) = (test.output_path(".script"), test.output_path(".journal"));
        // Other shells have neither the descriptors nor the functions for it.
        let is_journaled =
            program.ends_with("bash") && !environment.contains_key("POSIXLY_CORRECT");
        let mut file =
            File::options().read(true).write(true).create(true).truncate(true).open(&path)?;
        let text = match is_journaled {
            true => self.journaled_script(lines, &path),
            false => bash::script(lines, test.config.pipefail, ""),
        };
        fs::write(&script, text)?;
        let args = bash::command(&script, &environment, runner.options());
        let whole = RunLine { last_line: last.last_line, ..first.clone() };
        let outcome = self.run_program(whole, Path::new(&args[0]), &args, &environment, false);

        let mut journal = Vec::new();
        file.read_to_end(&mut journal)?;
        // The test may have removed it already.
        _ = fs::remove_file(&path);
        let Some(LineTrace { run_line, mut commands, .. }) = self.trace.lines.pop() else {
            return outcome;
        };
        let bash = commands.pop().unwrap_or_default();
        let mut entries = journal::read(&journal, mode);
        let begun = match entries.is_empty() {
            true => std::slice::from_ref(&run_line),
            false => lines,
        };
        entries.resize_with(entries.len().clamp(1, lines.len()), Entry::default);
        let count = entries.len();
        for (index, (line, entry)) in begun.iter().zip(entries).enumerate() {
            let traced =
                self.line_trace(line, index, entry, Some(&bash).filter(|_| index + 1 == count));
            self.trace.lines.push(traced);
        }
        if let (Err(_), Some(line)) = (&outcome, self.trace.lines.last_mut()) {
            line.commands
                .iter_mut()
                .for_each(|command| command.was_stopped = command.check.is_none());
        }
        self.trace.bash = Some(bash);
        outcome
    }

    fn journaled_script(&self, lines: &[RunLine], journal: &Path) -> String {
        let Setting { test, mode, .. } = *self.setting;
        let quoted = |path: &Path| shell_quoted(&path.to_string_lossy()).into_owned();
        // All on the script's first line, so that bash's messages give the line numbers that they would.
        let prelude =
            format!("exec {DESCRIPTOR}>>{};{}", quoted(journal), self.filecheck_functions(lines));
        let begin = format!("echo {BEGIN} >&{DESCRIPTOR}");
        if mode == Mode::Test {
            let script = bash::script(
                lines,
                test.config.pipefail,
                &format!("{{ {begin} || :; }} 2>/dev/null && "),
            );
            return format!(
                "{prelude}{script}{{ alight_status=\"$? ${{PIPESTATUS[*]}}\"; set +x; \
                 echo \"{END} $alight_status\" >&{DESCRIPTOR}; exit \"${{alight_status%% *}}\"; }} 2>/dev/null\n"
            );
        }
        let step = |(index, line): (usize, &RunLine)| {
            let command =
                if line.command.is_empty() { ":".to_owned() } else { bash::line_text(line) };
            let errors = quoted(&self.errors_path(index));
            format!(
                "{begin}\n{{ {command}; }} 2>{errors}; echo \"{END} $? ${{PIPESTATUS[*]}}\" >&{DESCRIPTOR}\n"
            )
        };
        let pipefail = if test.config.pipefail { "set -o pipefail;" } else { "" };
        format!("{prelude}{pipefail}{}", lines.iter().enumerate().map(step).collect::<String>())
    }

    /// A function for each way in which the lines name the suite's FileCheck, that runs Alight's instead.
    fn filecheck_functions(&self, lines: &[RunLine]) -> String {
        let Setting { runner, test, mode, .. } = *self.setting;
        let Some(alight) = runner.options().alight.as_ref().filter(|_| runner.options().builtins)
        else {
            return String::new();
        };
        let stages: Vec<Stage> =
            lines.iter().flat_map(|line| outline::stages(&line.command)).collect();
        let is_understood = |stage: &Stage| builtins::accepts("FileCheck", &texts(stage.args()));
        if test.is_a_test_of("FileCheck")
            || !stages.iter().filter(|stage| stage.is_filecheck()).all(is_understood)
        {
            return String::new();
        }
        let words = stages.iter().flat_map(|stage| &stage.words).map(|word| word.text.as_str());
        let paths =
            words.filter(|word| file_name(word) == "FileCheck" && test.config.names_program(word));
        let names: BTreeSet<&str> = paths.chain(["FileCheck"]).collect();
        let names = names
            .into_iter()
            .filter(|name| shell_quoted(name) == *name && !test.config.tools.contains_key(*name));
        let (alight, mode) =
            (shell_quoted(&alight.to_string_lossy()).into_owned(), journal::mode_name(mode));
        let define = |name| {
            format!(
                "{name}() ( {{ set +x; }} 2>/dev/null; {VARIABLE}={mode} exec -a {name} {alight} \"$@\" );"
            )
        };
        names.map(define).collect()
    }

    fn errors_path(&self, index: usize) -> PathBuf {
        self.setting.test.output_path(&format!(".line{index}.stderr"))
    }

    /// `bash` is given for the last line that began.
    fn line_trace(
        &self,
        line: &RunLine,
        index: usize,
        entry: Entry,
        bash: Option<&CommandTrace>,
    ) -> LineTrace {
        let is_test = self.setting.mode == Mode::Test;
        let noted = entry.statuses.first().copied().filter(|_| !is_test);
        let exit_code = noted.unwrap_or(bash.map_or(0, |bash| bash.exit_code));
        let mut errors = match is_test {
            true => String::new(),
            false => take_text(&self.errors_path(index)).unwrap_or_default(),
        };
        errors.extend(
            bash.filter(|_| noted.is_none()).map(|bash| after_last_announcement(&bash.stderr)),
        );
        let statuses = entry.statuses.get(1..).unwrap_or_default();
        let checks: Vec<CommandTrace> =
            entry.checks.into_iter().map(|check| self.check_trace(check)).collect();
        for check in checks.iter().filter(|check| !check.stderr.is_empty()) {
            errors = errors.replace(&check.stderr, "");
        }
        let mut commands =
            commands(&outline::stages(&line.command), checks, statuses, exit_code, is_test);
        let cwd = self.setting.test.exec_folder();
        commands.iter_mut().for_each(|command| command.cwd.clone_from(&cwd));
        let tools = commands.iter_mut().filter(|command| command.check.is_none());
        if let Some(speaker) = tools.min_by_key(|command| command.exit_code == 0) {
            speaker.stderr = errors;
        }
        LineTrace { run_line: line.clone(), exit_code, commands }
    }

    fn check_trace(&self, (words, record): (Vec<String>, CheckRecord)) -> CommandTrace {
        let mut messages = NoColor::new(Vec::new());
        // Writing to memory cannot fail.
        _ = record.call.render(&mut io::sink(), &mut messages);
        CommandTrace {
            args: words.clone(),
            words,
            exit_code: if self.setting.mode == Mode::Capture {
                0
            } else {
                record.call.exit_code().into()
            },
            stderr: String::from_utf8_lossy(messages.get_ref()).into_owned(),
            check: Some(record),
            ..CommandTrace::default()
        }
    }
}

fn texts(words: &[outline::Word]) -> Vec<String> {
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
            let signal = Some(status - SIGNALLED).filter(|signal| (1..32).contains(signal));
            CommandTrace {
                words,
                args,
                pipeline: index,
                exit_code: status,
                signal,
                ..CommandTrace::default()
            }
        }));
    }
    let is_recorded = |command: &&mut CommandTrace| {
        let is_wrapped = matches!(file_name(&command.words[0]), "not" | "env");
        file_name(&command.args[0]) == "FileCheck"
            && !is_wrapped
            && (!is_test || command.exit_code != 0)
    };
    let places: Vec<&mut CommandTrace> = commands.iter_mut().filter(is_recorded).collect();
    if ran > 0 && (places.len() == checks.len() || checks.is_empty()) {
        places
            .into_iter()
            .zip(checks)
            .for_each(|(place, check)| *place = CommandTrace { pipeline: place.pipeline, ..check });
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
