//! Findings from what tools print: their errors, last words and warnings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use alight_shell::{LineTrace, Trace};
use alight_test_text::differences::{Finding, Kind, once_each, without_particulars};
use regex::{Captures, Regex};

use crate::diagnose::explain::{Culprit, Ending, ToolFailure};
use crate::suite::Test;

static UNKNOWN_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    let unknown = "unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported";
    let option = "option|command line argument|argument '-|flag|pass";
    regex(&format!(
        "(?i-u)(?:{unknown})(?: [a-z-]+){{0,2}} (?:{option})|for the -[a-z0-9-]+ option"
    ))
});

/// `on f did`, where `f` may be a function of the test.
static NAMED_PLACE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?<before> (?:on|in|for|function) '?)(?<name>[A-Za-z0-9_.$]+)"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

impl Test {
    /// The test's lines at which the tool on `line` reported errors, if that is all that it did wrong.
    pub fn rejected_lines(&self, line: &LineTrace) -> Vec<usize> {
        let tool = Culprit::of(self, line).tool.filter(ToolFailure::only_rejected_lines);
        tool.iter().flat_map(|tool| &tool.errors).map(|(number, _)| *number).collect()
    }

    /// How the tools in `trace` failed, and what they warned of, in the terms that summaries group by.
    pub fn tool_findings(&self, trace: &Trace) -> Vec<Finding> {
        let failed = trace.lines.iter().filter(|line| line.exit_code != 0);
        let failures =
            failed.filter_map(|line| Some(in_tool(self, line, &Culprit::of(self, line).tool?)));
        failures.chain(in_warnings(self, &trace.lines)).collect()
    }
}

pub(super) fn in_tool(test: &Test, line: &LineTrace, tool: &ToolFailure) -> Finding {
    let (program, headline) = (tool.program(), tool.headline().unwrap_or_default());
    // The place is particular to the test, and tools differ in whether they give one.
    let message = headline.split_once("error: ").map_or(headline, |(_, message)| message);
    let message = message.split_once(&format!("{program}: ")).map_or(message, |(_, rest)| rest);
    let general = || without_particulars(&without_functions(test, message));
    let (kind, symptom) = match tool.ending {
        Ending::Crashed(_) if message.is_empty() => (Kind::Crash, tool.summary()),
        Ending::Crashed(_) => (Kind::Crash, format!("{}: {}", tool.summary(), general())),
        _ if message.is_empty() => (Kind::Other, tool.summary()),
        _ if tool.errors.is_empty() && UNKNOWN_OPTION.is_match(message) => {
            let complaint = message.split(" Try: ").next().unwrap_or(message).trim_end();
            (Kind::UnknownOption, format!("{program}: {complaint}"))
        }
        _ if message.starts_with("LLVM ERROR:") => {
            (Kind::Crash, format!("{program}: {}", general()))
        }
        _ if !tool.errors.is_empty() || headline.contains("error: ") => {
            (Kind::RejectedInput, format!("{program}: {}", general()))
        }
        _ => (Kind::Other, format!("{}: {}", tool.summary(), general())),
    };
    let number = tool.errors.first().map_or(line.run_line.line, |(number, _)| *number);
    Finding::new(kind, &symptom, Some(number))
}

/// LLVM's messages name a function without its `@`.
fn without_functions(test: &Test, message: &str) -> String {
    let source = LazyLock::new(|| std::fs::read(test.source_path()).unwrap_or_default());
    let replaced =
        NAMED_PLACE.replace_all(message, |found: &Captures| {
            match memchr::memmem::find(&source, format!("@{}(", &found["name"]).as_bytes()) {
                Some(_) => format!("{}…", &found["before"]),
                None => found[0].to_owned(),
            }
        });
    replaced.into_owned()
}

/// The warnings that the tools of `lines` printed, and that no check was there to read.
pub(super) fn in_warnings(test: &Test, lines: &[LineTrace]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for line in lines {
        let tools = line.commands.iter().filter(|command| command.check.is_none());
        let mut said = Vec::from_iter(tools.flat_map(|command| warnings(&command.stderr)));
        if line.run_line.command.contains("2>&1") {
            let piped = line.commands.iter().filter_map(|call| call.check.as_ref()?.input.as_ref());
            let piped = Vec::from_iter(piped.map(|bytes| String::from_utf8_lossy(bytes)));
            said.extend(unchecked(test, piped.iter().flat_map(|text| warnings(text)).collect()));
        }
        let found = |message: &String| {
            let symptom = without_particulars(&without_functions(test, message));
            Finding::new(Kind::Warning, &symptom, Some(line.run_line.line))
        };
        findings.extend(BTreeSet::from_iter(&said).into_iter().map(found));
    }
    once_each(&mut findings);
    findings
}

fn warnings(output: &str) -> impl Iterator<Item = String> {
    let markers = ["warning: ", "Warning: ", "WARNING: "];
    let message = move |line: &str| Some(markers.iter().find_map(|m| line.split_once(m))?.1.into());
    output.lines().filter_map(message)
}

/// A test that speaks of warnings, and sends them to FileCheck, expects them.
fn unchecked(test: &Test, warnings: Vec<String>) -> Vec<String> {
    let expects_some = || {
        let source = std::fs::read(test.source_path()).unwrap_or_default().to_ascii_lowercase();
        memchr::memmem::find(&source, b"warning").is_some()
    };
    if warnings.is_empty() || expects_some() { Vec::new() } else { warnings }
}
