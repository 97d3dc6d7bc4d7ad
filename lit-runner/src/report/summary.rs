//! The lists and totals at the end of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use alight_test_text::differences::{Finding, Grouping, Groups, Kind, Subject};
use alight_test_text::{counted, padded};
use termcolor::WriteColor;

use super::triage::{Standing, fails_run};
use super::{Causes, RULE, TerminalOptions, histogram, write_in_colour_of};
use crate::diagnose::Cause;
use crate::run::Runs;
use crate::run::{ResultCode, TestResult};
use crate::suite::Test;
use crate::suite::short_path;

const MOST_NOTES_SHOWN: usize = 20;

struct Group {
    code: ResultCode,
    count: usize,
    /// Filled only for the codes whose tests are listed.
    names: Vec<String>,
}

pub(super) struct Summary {
    options: TerminalOptions,
    groups: Vec<Group>,
    /// Filled only if the slowest tests are asked for.
    times: Vec<(String, f64)>,
    notes: Vec<String>,
    /// Filled only if the causes are asked for.
    causes: Grouping,
    /// Some formats, and lit's reports, give a log and no cause.
    knows_a_cause: bool,
    /// The tests that have a standing, which are listed under it and not under their verdict.
    standings: BTreeMap<Standing, Vec<String>>,
    flaky: Vec<String>,
    /// How many failures nothing excuses.
    failures: usize,
    warm_commands: usize,
    /// The suites' own programs that built-ins stood in for.
    replaced_programs: BTreeSet<&'static str>,
}

impl Summary {
    pub fn new(options: &TerminalOptions) -> Self {
        let (groups, times, notes, warm_commands, replaced_programs) = Default::default();
        let (options, causes, knows_a_cause) = (options.clone(), Grouping::default(), false);
        Self {
            options,
            groups,
            times,
            notes,
            causes,
            knows_a_cause,
            standings: BTreeMap::new(),
            flaky: Vec::new(),
            failures: 0,
            warm_commands,
            replaced_programs,
        }
    }

    pub fn count(
        &mut self,
        code: ResultCode,
        standing: Option<Standing>,
        seconds: f64,
        name: impl Fn() -> String,
    ) {
        let index = self.groups.iter().position(|group| group.code == code).unwrap_or_else(|| {
            self.groups.push(Group { code, count: 0, names: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[index].count += 1;
        self.failures += usize::from(fails_run(code, standing));
        if let Some(standing) = standing {
            let is_plain = standing != Standing::Quarantined
                && matches!(code, ResultCode::FAIL | ResultCode::PASS);
            self.standings.entry(standing).or_default().push(if is_plain {
                name()
            } else {
                format!("{} ({code})", name())
            });
        } else if code.is_failure() || self.options.listed.contains(&code) {
            self.groups[index].names.push(name());
        }
        if self.options.slowest.is_some() && seconds > 0.0 {
            self.times.push((name(), seconds));
        }
    }

    pub fn count_test(
        &mut self,
        test: &Test,
        code: ResultCode,
        standing: Option<Standing>,
        elapsed: Duration,
    ) {
        let folder = self.options.relative_to.clone();
        self.count(code, standing, elapsed.as_secs_f64(), || {
            let relative =
                folder.as_ref().and_then(|to| pathdiff::diff_paths(test.source_path(), to));
            relative.map_or_else(|| test.full_name(), |path| path.display().to_string())
        });
    }

    pub fn add_runs(&mut self, name: impl FnOnce() -> String, runs: Option<Runs>) {
        self.flaky
            .extend(runs.filter(|runs| runs.is_flaky()).map(|runs| format!("{}: {runs}", name())));
    }

    /// `standings` has one for each test that `result` reports.
    pub fn add(&mut self, test: &Test, result: &TestResult, standings: &[Option<Standing>]) {
        for ((test, result), &standing) in result.reported(test).zip(standings) {
            self.count_test(test, result.code, standing, result.elapsed);
            self.add_runs(|| test.full_name(), result.runs);
            if fails_run(result.code, standing) {
                self.add_failure(&test.full_name(), result.code, || Cause::of(test, result));
            }
        }
        let Some(trace) = &result.trace else { return };
        self.notes.extend(trace.notes.iter().map(|note| format!("{}: {note}", test.full_name())));
        self.warm_commands += trace.warm_commands;
        if !test.config.relies_on_stand_ins {
            self.replaced_programs
                .extend(trace.commands().flat_map(|command| &command.stood_in_for));
        }
    }

    pub fn add_failure(
        &mut self,
        name: &str,
        code: ResultCode,
        cause: impl FnOnce() -> Option<Cause>,
    ) {
        if self.options.causes == Causes::Off {
            return;
        }
        let cause = cause();
        self.knows_a_cause |= cause.is_some();
        match cause {
            Some(cause) => self.causes.add(&short_path(Path::new(&cause.file)), cause.findings),
            None => self.causes.add(name, [Finding::new(Kind::Other, code.label(), None)]),
        };
    }

    pub fn add_strays(&mut self, commands: &[String]) {
        let note = |command| format!("ended a process that some test left running: {command}");
        self.notes.extend(commands.iter().map(note));
    }

    pub fn failures(&self) -> usize {
        self.failures
    }

    pub fn totals(&self) -> Vec<(ResultCode, usize)> {
        self.groups.iter().map(|group| (group.code, group.count)).collect()
    }

    pub fn write(&mut self, out: &mut dyn WriteColor, elapsed: Duration) -> io::Result<()> {
        if let Some(listed) = self.options.slowest {
            histogram::write(out, &mut self.times, listed)?;
        }
        self.groups.sort_by_key(|Group { code, .. }| {
            let place = ResultCode::STANDARD.iter().position(|standard| standard == code);
            (place.unwrap_or(usize::MAX), code.is_failure(), code.name())
        });
        for group in &mut self.groups {
            group.names.sort();
            write_list(out, group.code, &format!("{} Tests", group.code.label()), &group.names)?;
        }
        // What is the reader's own comes last, where it stays on the screen.
        let by_standing =
            self.standings.iter_mut().rev().map(|(standing, names)| (title_of(*standing), names));
        for (title, names) in [("Flaky Tests", &mut self.flaky)].into_iter().chain(by_standing) {
            names.sort();
            write_list(out, ResultCode::FLAKYPASS, title, names)?;
        }
        self.write_causes(out)?;
        if !self.options.terse_summary {
            writeln!(out, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        self.write_totals(out)?;
        if let Some(counts) = self.comparison() {
            writeln!(out, "{counts}")?;
        }
        self.write_remarks(out)
    }

    /// These come after the names, which would push them off the screen, and before the totals,
    /// which programs look for at the end.
    fn write_causes(&mut self, out: &mut dyn WriteColor) -> io::Result<()> {
        let groups = std::mem::take(&mut self.causes).finish(Subject::Failures);
        let is_brief = self.options.causes == Causes::Brief;
        if !self.knows_a_cause || is_brief && self.failures() < 2 {
            return Ok(());
        }
        if !is_brief {
            groups.write_all(out)?;
        } else if groups.write_brief(out)? {
            writeln!(out, "{}", Groups::where_the_rest_is(None))?;
        }
        Ok(())
    }

    /// A sentence that counts the tests of each standing, if there was a baseline.
    pub fn comparison(&self) -> Option<String> {
        let has_baseline = self.options.triage.has_baseline()
            || self.standings.keys().any(|it| *it != Standing::Quarantined);
        let count = |standing: &Standing| {
            format!("{} {}", self.standings.get(standing).map_or(0, Vec::len), standing.words())
        };
        let counts = Standing::ALL.iter().filter(|it| **it != Standing::Quarantined).map(count);
        has_baseline
            .then(|| format!("Against the baseline: {}.", Vec::from_iter(counts).join(", ")))
    }

    pub fn flaky(&self) -> &[String] {
        &self.flaky
    }

    fn write_totals(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        let total: usize = self.groups.iter().map(|group| group.count).sum();
        writeln!(out, "\nTotal Discovered Tests: {total}")?;
        let is_shown = |group: &&Group| group.code.is_failure() || !self.options.terse_summary;
        let shown = || self.groups.iter().filter(is_shown);
        let label_width = shown().map(|group| group.code.label().len()).max().unwrap_or(0);
        let count_width = shown().map(|group| group.count.to_string().len()).max().unwrap_or(0);
        for Group { code, count, .. } in shown() {
            write_in_colour_of(out, *code, &format!("  {}", padded(code.label(), label_width)))?;
            writeln!(out, ": {count:count_width$} ({:.2}%)", *count as f64 / total as f64 * 100.0)?;
        }
        Ok(())
    }

    /// What Alight has to say beyond lit's summary.
    fn write_remarks(&mut self, out: &mut dyn WriteColor) -> io::Result<()> {
        self.notes.sort();
        for note in self.notes.iter().take(MOST_NOTES_SHOWN) {
            writeln!(out, "warning: {note}")?;
        }
        if self.notes.len() > MOST_NOTES_SHOWN {
            let more = counted(self.notes.len() - MOST_NOTES_SHOWN, "more warning");
            writeln!(out, "{more}; -a shows each in its test's log")?;
        }
        if !self.replaced_programs.is_empty() && !self.options.terse_summary {
            let names = Vec::from_iter(self.replaced_programs.iter().copied()).join(", ");
            writeln!(out, "Built-ins stood in for {names}; --no-builtins runs the suite's own.")?;
        }
        if self.warm_commands > 0 && !self.options.terse_summary {
            writeln!(out, "{} started warm.", counted(self.warm_commands, "command"))?;
        }
        Ok(())
    }
}

fn title_of(standing: Standing) -> &'static str {
    match standing {
        Standing::New => "New Failures",
        Standing::Changed => "Failures That Changed in Cause",
        Standing::Fixed => "Fixed Tests",
        Standing::StillFailing => "Still Failing Tests",
        Standing::Quarantined => "Quarantined Tests",
    }
}

fn write_list(
    out: &mut dyn WriteColor,
    colour: ResultCode,
    title: &str,
    names: &[String],
) -> io::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    writeln!(out, "{RULE}")?;
    write_in_colour_of(out, colour, &format!("{title} ({}):", names.len()))?;
    writeln!(out, "\n  {}\n", names.join("\n  "))
}
