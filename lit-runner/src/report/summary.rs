//! The lists and totals at the end of a run.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use alight_test_text::differences::{Finding, Grouping, Groups, Kind, Subject};
use termcolor::WriteColor;

use super::{Causes, RULE, TerminalOptions, histogram, write_in_colour_of};
use crate::diagnose::Cause;
use crate::run::{ResultCode, TestResult};
use crate::suite::Test;
use crate::suite::short_path;
use alight_test_text::{counted, padded};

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
            warm_commands,
            replaced_programs,
        }
    }

    pub fn count(&mut self, code: ResultCode, seconds: f64, name: impl Fn() -> String) {
        let index = self.groups.iter().position(|group| group.code == code).unwrap_or_else(|| {
            self.groups.push(Group { code, count: 0, names: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[index].count += 1;
        if code.is_failure() || self.options.listed.contains(&code) {
            self.groups[index].names.push(name());
        }
        if self.options.slowest.is_some() && seconds > 0.0 {
            self.times.push((name(), seconds));
        }
    }

    pub fn count_test(&mut self, test: &Test, code: ResultCode, elapsed: Duration) {
        let folder = self.options.relative_to.clone();
        self.count(code, elapsed.as_secs_f64(), || {
            let relative =
                folder.as_ref().and_then(|to| pathdiff::diff_paths(test.source_path(), to));
            relative.map_or_else(|| test.full_name(), |path| path.display().to_string())
        });
    }

    pub fn add(&mut self, test: &Test, result: &TestResult) {
        for (test, result) in result.reported(test) {
            self.count_test(test, result.code, result.elapsed);
            if result.code.is_failure() {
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
        self.groups.iter().filter(|group| group.code.is_failure()).map(|group| group.count).sum()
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
        for group in self.groups.iter_mut().filter(|group| !group.names.is_empty()) {
            group.names.sort();
            writeln!(out, "{RULE}")?;
            let title = format!("{} Tests ({}):", group.code.label(), group.count);
            write_in_colour_of(out, group.code, &title)?;
            writeln!(out, "\n  {}\n", group.names.join("\n  "))?;
        }
        self.write_causes(out)?;
        if !self.options.terse_summary {
            writeln!(out, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        self.write_totals(out)?;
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
