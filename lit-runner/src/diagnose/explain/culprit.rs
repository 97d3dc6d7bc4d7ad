//! Which command made a RUN line fail, and how.

use std::sync::LazyLock;

use alight_filecheck::command::Call;
use alight_process::{self as process, Status};
use alight_shell::{CommandTrace, LineTrace};
use alight_test_text::command::outline::file_name;
use alight_test_text::verify::Unmet;
use regex::Regex;

use crate::suite::Test;

const NOT_FOUND: i32 = 127;

/// `FILE:LINE:COLUMN: error: MESSAGE`, after the tool's name or MLIR's note of the chunk.
static LOCATED_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"^(?:[^\s:]+: )?(?:within split at (?<outer>.+):(?<chunk>\d+) offset )?(?<file>.*?):(?<line>\d+)";
    Regex::new(&format!(r"{place}(?::\d+)?: (?:fatal )?error: (?<message>.*)"))
        .expect("a valid regex")
});

/// What a tool says as it dies.
const LAST_WORDS: [&str; 5] =
    ["LLVM ERROR:", "Assertion", "UNREACHABLE executed", "panicked at", "Sanitizer:"];

/// Why a RUN line failed. A tool's failure comes first, since it spoils what FileCheck was given.
pub(crate) struct Culprit<'a> {
    pub tool: Option<ToolFailure<'a>>,
    /// The FileCheck call that failed, if one did.
    pub call: Option<&'a Call>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Crashed(Option<i32>),
    Failed(i32),
    NotFound,
    /// It was under `not`.
    Succeeded,
    /// It was under `not --crash`.
    DidNotCrash,
    Stopped,
}

pub(crate) struct ToolFailure<'a> {
    pub command: &'a CommandTrace,
    pub ending: Ending,
    /// What it printed, wherever that went.
    pub output: String,
    /// Its errors about lines of the test.
    pub errors: Vec<(usize, String)>,
    /// What Clang's `-verify` reported. Each has its line only if that is in the test.
    pub unmet: Vec<Unmet>,
}

impl<'a> Culprit<'a> {
    pub fn of(test: &Test, line: &'a LineTrace) -> Self {
        let last = line.commands.last().map(|command| command.pipeline);
        let failed =
            || line.commands.iter().filter(move |c| Some(c.pipeline) == last && c.exit_code != 0);
        let failed_call = |command: &'a CommandTrace| {
            command.check.as_ref().map(|record| &record.call).filter(|call| call.exit_code() != 0)
        };
        let call = failed().find_map(failed_call);
        let has_input = call.and_then(Call::input).is_some_and(|input| !input.text().is_empty());
        let mut tools: Vec<&CommandTrace> = failed().filter(|c| failed_call(c).is_none()).collect();
        // Without pipefail a tool may fail as a matter of course, and one cut off by its reader is a victim.
        tools.retain(|tool| test.config.pipefail || !has_input || tool.signal.is_some());
        if call.is_some() || tools.len() > 1 {
            tools.retain(|tool| tool.signal != Some(process::BROKEN_PIPE));
        }
        Self {
            tool: tools.first().map(|command| ToolFailure::new(test, line, command, call)),
            call,
        }
    }
}

impl<'a> ToolFailure<'a> {
    fn new(test: &Test, line: &LineTrace, command: &'a CommandTrace, call: Option<&Call>) -> Self {
        let redirected = command.redirected.iter().map(|(_, text)| text);
        let mut printed = [&command.stderr].into_iter().chain(redirected).chain([&command.stdout]);
        let output = match printed.find(|text| !text.trim().is_empty()) {
            Some(text) => text.clone(),
            None if line.run_line.command.contains("2>&1") => {
                let next = line.commands.iter().filter_map(|c| c.check.as_ref()).next_back();
                let input = call.or(next.map(|record| &record.call)).and_then(Call::input);
                String::from_utf8_lossy(input.map_or(&[], |input| input.text())).into_owned()
            }
            None => String::new(),
        };
        let source = test.source_path();
        // Standard input is the test only for a command that no other feeds.
        let is_first = line.commands.iter().find(|other| other.pipeline == command.pipeline);
        let reads_test = is_first.is_some_and(|first| std::ptr::eq(first, command))
            && line.run_line.written.replace(' ', "").contains("<%s");
        let is_test =
            |name: &str| source == command.cwd.join(name) || (reads_test && name == "<stdin>");
        let mut errors =
            Vec::from_iter(output.lines().filter_map(|text| located_error(text, is_test)));
        let mut unmet = Unmet::all(&output);
        for each in &mut unmet {
            let elsewhere = each.line.take_if(|_| !is_test(&each.file));
            let place = elsewhere.map(|number| format!("{}:{number}: ", file_name(&each.file)));
            errors.push((
                each.line.unwrap_or(line.run_line.line),
                place.unwrap_or_default() + &each.message(),
            ));
        }
        Self { command, ending: ending(command, &output), output, errors, unmet }
    }

    pub fn program(&self) -> &str {
        self.command.program_words().first().map_or("the command", |word| file_name(word))
    }

    /// Whether it did no worse than to report errors at lines of the test.
    pub fn only_rejected_lines(&self) -> bool {
        !self.errors.is_empty() && matches!(self.ending, Ending::Failed(_))
    }

    /// How it ended, as a sentence with no full stop.
    pub fn summary(&self) -> String {
        let program = self.program();
        match self.ending {
            Ending::Crashed(signal) => {
                match signal.and_then(|signal| Status::Signalled(signal).signal_description()) {
                    Some(description) => format!("{program} crashed: {description}"),
                    None => format!("{program} crashed"),
                }
            }
            Ending::Failed(code) => format!("{program} failed with exit status {code}"),
            Ending::NotFound => format!("{program}: command not found"),
            Ending::Succeeded => format!("{program} succeeded, but `not` expects it to fail"),
            Ending::DidNotCrash => {
                format!("{program} did not crash, but `not --crash` expects it to")
            }
            Ending::Stopped => format!("{program} was still running"),
        }
    }

    /// The one line of its output that best says what went wrong.
    pub fn headline(&self) -> Option<&str> {
        if let Some((_, message)) = self.errors.first() {
            return Some(message);
        }
        let lines = || self.output.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_last_words = |line: &&str| LAST_WORDS.iter().any(|words| line.contains(words));
        match self.ending {
            Ending::Crashed(_) => lines().find(is_last_words),
            Ending::Failed(_) => lines()
                .find(|line| line.contains("rror") || line.contains("Unknown"))
                .or(lines().next_back()),
            _ => None,
        }
    }
}

fn ending(command: &CommandTrace, output: &str) -> Ending {
    let is_negated = command.is_negated();
    let expects_crash = is_negated && command.words.iter().take(4).any(|word| word == "--crash");
    match (command.signal, command.exit_code) {
        _ if command.was_stopped => Ending::Stopped,
        _ if output.contains("command not found") && command.exit_code == NOT_FOUND => {
            Ending::NotFound
        }
        _ if output.starts_with("error: unable to find `") => Ending::NotFound,
        (None, _) if expects_crash => Ending::DidNotCrash,
        (Some(signal), _) => Ending::Crashed(Some(signal)),
        (None, 1) if is_negated => Ending::Succeeded,
        // This is how a shell script passes on the death of its child.
        (None, code) if let Some(signal) = process::signal_in_exit_code(code) => {
            Ending::Crashed(Some(signal))
        }
        (None, _) if output.contains("Stack dump:") || output.contains("panicked at") => {
            Ending::Crashed(None)
        }
        (None, code) => Ending::Failed(code),
    }
}

fn located_error(text: &str, is_test: impl Fn(&str) -> bool) -> Option<(usize, String)> {
    let found = text.contains("error: ").then(|| LOCATED_ERROR.captures(text))??;
    let number = |name| found.name(name)?.as_str().parse::<usize>().ok();
    let file = found.name("outer").or(found.name("file"))?.as_str();
    let line = number("line")?.saturating_add(number("chunk").unwrap_or(1)).saturating_sub(1);
    is_test(file).then(|| (line, found["message"].to_owned()))
}
