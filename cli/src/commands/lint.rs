//! `alight lint`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use alight_lit_runner::lint::{self, Finding, Linter, Rule};
use alight_lit_runner::{DiagnosticLevel, Runner};
use alight_test_text::counted;
use clap::{ColorChoice, CommandFactory, Parser};

use super::Command;
use crate::shared::{self, SuiteArguments, in_stdout, say};

/// Ends `--fix` even if one fix were to undo another.
const MOST_ROUNDS_OF_FIXES: usize = 20;

pub const COMMAND: Command = Command {
    name: "lint",
    about: "Find what tests say that nothing will ever check",
    examples: &["alight lint --fix tests"],
    chief_flags: "fix allow",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
#[command(after_help = "Exits with 0 if there is no finding, 1 if there is, and 2 on an error.")]
struct Arguments {
    /// Test files, and folders to search for tests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Apply the fixes that are certain
    #[arg(long)]
    fix: bool,
    /// Silence these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
    #[command(flatten)]
    suite: SuiteArguments,
}

fn main(args: Vec<OsString>) -> ExitCode {
    match run(&COMMAND.parse::<Arguments>(args)) {
        Ok(is_clean) => ExitCode::from(u8::from(!is_clean)),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
        Err(error) => {
            say(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &Arguments) -> io::Result<bool> {
    let mut options = arguments.suite.options()?;
    options.diagnostics = DiagnosticLevel::Warning;
    let runner = Runner::new(options)?;
    let tests = shared::find_tests(&runner, &arguments.paths)?;
    let find = || {
        let mut findings = Linter::default().check(&tests);
        findings.retain(|finding| !arguments.allow.contains(&finding.rule));
        findings
    };
    let (mut out, mut findings) = (shared::stdout(arguments.color), find());
    // A mended RUN line or directive can show up the next mistake.
    for _ in 0..MOST_ROUNDS_OF_FIXES {
        if !arguments.fix || !findings.iter().any(Finding::is_fixable) {
            break;
        }
        lint::fix(&findings).map_err(io::Error::other)?;
        for finding in findings.iter().filter(|finding| finding.is_fixable()) {
            write!(out, "fixed ").and_then(|()| finding.write(&mut out)).map_err(in_stdout)?;
        }
        findings = find();
    }
    let printed = findings.iter().try_for_each(|finding| finding.write(&mut out));
    printed.and_then(|()| out.flush()).map_err(in_stdout)?;
    say(summary(&findings, tests.len()));
    Ok(findings.is_empty())
}

fn summary(findings: &[Finding], tests: usize) -> String {
    let mut text = format!("{} in {}", counted(findings.len(), "finding"), counted(tests, "test"));
    match findings.iter().filter(|finding| finding.is_fixable()).count() {
        0 => {}
        fixable => text += &format!("; --fix mends {fixable}"),
    }
    let mut by_rule: BTreeMap<Rule, usize> = BTreeMap::new();
    findings.iter().for_each(|finding| *by_rule.entry(finding.rule).or_default() += 1);
    if by_rule.len() > 1 {
        text.extend(by_rule.iter().map(|(rule, count)| format!("\n{count:>7}  {rule}")));
    }
    text
}
