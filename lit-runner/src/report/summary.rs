//! The lists and totals at the end of a run.

use std::collections::BTreeSet;
use std::io;
use std::time::Duration;

use termcolor::WriteColor;

use super::{TerminalOptions, write_in_colour_of};
use crate::text::counted;
use crate::{ResultCode, Test, TestResult};

const MOST_NOTES_SHOWN: usize = 20;

struct Group {
    code: ResultCode,
    count: usize,
    /// Filled only for the codes whose tests are listed.
    names: Vec<String>,
}

pub(super) struct Summary {
    groups: Vec<Group>,
    notes: Vec<String>,
    warm_commands: usize,
    /// The suites' own programs that built-ins stood in for.
    replaced_programs: BTreeSet<&'static str>,
}

impl Summary {
    pub fn new() -> Self {
        let groups =
            ResultCode::STANDARD.map(|code| Group { code, count: 0, names: Vec::new() }).into();
        Self { groups, notes: Vec::new(), warm_commands: 0, replaced_programs: BTreeSet::new() }
    }

    pub fn count(&mut self, test: &Test, code: ResultCode) {
        let index = self.groups.iter().position(|group| group.code == code).unwrap_or_else(|| {
            self.groups.push(Group { code, count: 0, names: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[index].count += 1;
        if code.is_failure() {
            self.groups[index].names.push(test.full_name());
        }
    }

    pub fn add(&mut self, test: &Test, result: &TestResult) {
        self.count(test, result.code);
        let Some(trace) = &result.trace else { return };
        self.notes.extend(trace.notes.iter().map(|note| format!("{}: {note}", test.full_name())));
        self.warm_commands += trace.warm_commands;
        if !test.config.relies_on_stand_ins {
            self.replaced_programs
                .extend(trace.commands().flat_map(|command| &command.stood_in_for));
        }
    }

    pub fn has_failure(&self) -> bool {
        self.groups.iter().any(|group| group.code.is_failure() && group.count > 0)
    }

    pub fn write(
        &mut self,
        out: &mut dyn WriteColor,
        elapsed: Duration,
        options: &TerminalOptions,
    ) -> io::Result<()> {
        for group in self.groups.iter_mut().filter(|group| !group.names.is_empty()) {
            group.names.sort();
            writeln!(out, "{}", super::terminal::RULE)?;
            write_in_colour_of(
                out,
                group.code,
                &format!("{} Tests ({}):", group.code.label(), group.count),
            )?;
            writeln!(out, "\n  {}\n", group.names.join("\n  "))?;
        }
        if !options.terse_summary {
            writeln!(out, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        self.write_totals(out, options.terse_summary)
    }

    fn write_totals(&self, out: &mut dyn WriteColor, failures_only: bool) -> io::Result<()> {
        let total: usize = self.groups.iter().map(|group| group.count).sum();
        writeln!(out, "\nTotal Discovered Tests: {total}")?;
        let shown = || {
            self.groups
                .iter()
                .filter(|group| group.count > 0 && (group.code.is_failure() || !failures_only))
        };
        let label_width = shown().map(|group| group.code.label().len()).max().unwrap_or(0);
        let count_width = shown().map(|group| group.count.to_string().len()).max().unwrap_or(0);
        for Group { code, count, .. } in shown() {
            write_in_colour_of(out, *code, &format!("  {:label_width$}", code.label()))?;
            writeln!(out, ": {count:count_width$} ({:.2}%)", *count as f64 / total as f64 * 100.0)?;
        }
        Ok(())
    }

    /// What Alight has to say beyond lit's summary.
    pub fn write_remarks(
        &mut self,
        out: &mut dyn WriteColor,
        options: &TerminalOptions,
    ) -> io::Result<()> {
        self.notes.sort();
        for note in self.notes.iter().take(MOST_NOTES_SHOWN) {
            writeln!(out, "warning: {note}")?;
        }
        if self.notes.len() > MOST_NOTES_SHOWN {
            writeln!(
                out,
                "{} more; -a shows each in its test's log",
                counted(self.notes.len() - MOST_NOTES_SHOWN, "warning")
            )?;
        }
        if self.warm_commands > 0 && !options.terse_summary {
            writeln!(out, "{} started warm.", counted(self.warm_commands, "command"))?;
        }
        if !self.replaced_programs.is_empty() && !options.terse_summary {
            let names = Vec::from_iter(self.replaced_programs.iter().copied()).join(", ");
            writeln!(out, "Built-ins stood in for {names}; --no-builtins runs the suite's own.")?;
        }
        Ok(())
    }
}
