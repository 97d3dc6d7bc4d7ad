//! `alight lint`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use alight_lit_runner::lint::{self, Finding, Linter, Rule};
use alight_lit_runner::{DiagnosticLevel, Runner, Test};
use alight_test_text::counted;
use alight_update_checks::{Problem, objection_to_fix};
use clap::{ColorChoice, CommandFactory, Parser};

use super::Command;
use crate::shared::{self, SuiteArguments, in_stdout, say};

/// Ends `--fix` even if one fix were to undo another.
const MOST_ROUNDS_OF_FIXES: usize = 20;

/// If a file's fixes are not admitted together, up to this many are tried one by one.
const MOST_FIXES_TRIED_ALONE: usize = 20;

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
    /// Apply the fixes that are certain, unless one would disable a test or make it fail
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
    // Trying a fix runs the test, whose processes an interrupt has to end.
    let runner = if arguments.fix { shared::start_runner(options)? } else { Runner::new(options)? };
    let tests = shared::find_tests(&runner, &arguments.paths, shared::Unloadable::Ignore)?;
    let find = || {
        let mut findings = Linter::default().check(&tests);
        findings.retain(|finding| !arguments.allow.contains(&finding.rule));
        findings
    };
    let (mut out, mut findings) = (shared::stdout(arguments.color), find());
    let by_path = HashMap::from_iter(tests.iter().map(|test| (test.source_path(), test)));
    let mut fixer = Fixer { runner: &runner, tests: by_path, withheld: HashSet::new() };
    // A mended RUN line or directive can show up the next mistake.
    for _ in (0..MOST_ROUNDS_OF_FIXES).filter(|_| arguments.fix) {
        let fixes = fixer.admitted(&findings)?;
        if runner.is_interrupted() {
            return Err(io::Error::other("interrupted"));
        } else if fixes.is_empty() {
            break;
        }
        lint::fix(&fixes).map_err(io::Error::other)?;
        for finding in &fixes {
            write!(out, "fixed ").and_then(|()| finding.write(&mut out)).map_err(in_stdout)?;
        }
        findings = find();
    }
    let printed = findings.iter().try_for_each(|finding| finding.write(&mut out));
    printed.and_then(|()| out.flush()).map_err(in_stdout)?;
    say(summary(&findings, tests.len(), arguments.fix));
    Ok(findings.is_empty())
}

/// Takes fixes through the gate that every edit of a test passes.
struct Fixer<'a> {
    runner: &'a Runner,
    tests: HashMap<PathBuf, &'a Test>,
    /// The places of the fixes that the gate has turned away.
    withheld: HashSet<(PathBuf, usize)>,
}

impl Fixer<'_> {
    fn admitted(&mut self, findings: &[Finding]) -> io::Result<Vec<Finding>> {
        let is_open =
            |it: &&Finding| it.is_fixable() && !self.withheld.contains(&(it.path.clone(), it.line));
        let (open, mut admitted) = (Vec::from_iter(findings.iter().filter(is_open)), Vec::new());
        for fixes in open.chunk_by(|one, other| one.path == other.path) {
            let (mut kept, objection) = (Vec::new(), self.objection(fixes)?);
            for &fix in fixes {
                kept.push(fix);
                let is_tried_alone =
                    objection.is_some() && (2..=MOST_FIXES_TRIED_ALONE).contains(&fixes.len());
                let own = if is_tried_alone { self.objection(&kept)? } else { objection.clone() };
                if let Some(problem) = own {
                    kept.pop();
                    say(format_args!(
                        "{}:{}: not fixed: {}",
                        fix.path.display(),
                        fix.line,
                        problem.message
                    ));
                    self.withheld.insert((fix.path.clone(), fix.line));
                }
            }
            admitted.extend(kept.into_iter().cloned());
        }
        Ok(admitted)
    }

    fn objection(&self, fixes: &[&Finding]) -> io::Result<Option<Problem>> {
        let text = lint::fixed_text(fixes).map_err(io::Error::other)?;
        let path = &fixes[0].path;
        objection_to_fix(self.runner, self.tests[path], &text)
            .map_err(|problem| io::Error::other(format!("{}: {problem}", path.display())))
    }
}

fn summary(findings: &[Finding], tests: usize, has_fixed: bool) -> String {
    let mut text = format!("{} in {}", counted(findings.len(), "finding"), counted(tests, "test"));
    match findings.iter().filter(|finding| finding.is_fixable() && !has_fixed).count() {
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
