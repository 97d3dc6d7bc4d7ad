//! What a run says about its choice of tests.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use alight_machine_code::Name;
use alight_test_text::counted;

use super::rebuilds::Rebuild;
use super::{Affected, lock};
use crate::suite::{Test, short_path};

const MOST_NAMES_SHOWN: usize = 20;

impl Affected {
    /// Says what changed, and how many of the tests that `ran` did so only to be safe. Unless it is to
    /// name `everything`, long lists are cut short.
    pub fn write_summary(
        &self,
        out: &mut dyn Write,
        ran: &[Test],
        everything: bool,
    ) -> io::Result<()> {
        let mut doubts = BTreeMap::<&str, usize>::new();
        for doubt in ran.iter().filter_map(|test| self.reason(test)?.doubt()) {
            *doubts.entry(doubt).or_default() += 1;
        }
        let state = lock(&self.state);
        let most = if everything { usize::MAX } else { MOST_NAMES_SHOWN };
        // Suites that share a program have each compared it.
        let mut by_path = BTreeMap::<&str, Vec<&Rebuild>>::new();
        state.rebuilds.iter().for_each(|it| by_path.entry(&it.build.path).or_default().push(it));
        by_path.values().try_for_each(|rebuilds| write_rebuilds(out, rebuilds, most))?;
        if !doubts.is_empty() {
            let parts =
                Vec::from_iter(doubts.iter().map(|(words, count)| format!("{count} for {words}")));
            let total = counted(doubts.values().sum(), "test");
            writeln!(out, "{total} ran to be safe: {}.", parts.join(", "))?;
        }
        Ok(())
    }

    /// Says why each of `tests` has to run, unless it does not.
    pub fn write_reasons(&self, out: &mut dyn Write, tests: &[Test]) -> io::Result<()> {
        let reasons = tests.iter().filter_map(|test| Some((test.full_name(), self.reason(test)?)));
        let mut lines = Vec::from_iter(reasons.map(|(name, reason)| format!("{name}: {reason}")));
        lines.sort();
        writeln!(out, "-- Affected Tests --")?;
        lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
    }

    /// Names the tests that were not affected, and failed all the same.
    pub fn write_surprises(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut surprises = lock(&self.state).surprises.clone();
        surprises.sort();
        let title = format!(
            "ERROR: {} FAILED THAT --affected WOULD HAVE LEFT OUT",
            counted(surprises.len(), "test").to_uppercase()
        );
        write_list(out, &title, &surprises, usize::MAX)?;
        if !surprises.is_empty() {
            writeln!(
                out,
                "They are flaky, or depend on something that is not observed. They will now run."
            )?;
        }
        Ok(())
    }
}

fn write_rebuilds(out: &mut dyn Write, rebuilds: &[&Rebuild], most: usize) -> io::Result<()> {
    let Some(build) = rebuilds.last().map(|last| &last.build) else { return Ok(()) };
    let changed =
        HashSet::<Name>::from_iter(rebuilds.iter().flat_map(|it| &it.changes.functions).copied());
    let is_untested = |name: &Name| {
        changed.contains(name) && rebuilds.iter().all(|it| !it.entered.contains(name))
    };
    let untested = HashSet::from_iter(build.program.probed().filter(is_untested));
    let describe = |names: &HashSet<Name>| {
        let mut names =
            Vec::from_iter(names.iter().filter_map(|name| build.program.describe(*name)));
        names.sort();
        names
    };
    let path = short_path(Path::new(&build.path));
    if rebuilds.iter().any(|it| it.changes.is_total) {
        writeln!(out, "{path} changed in what any run of it may use.")?;
    } else if changed.is_empty() {
        writeln!(out, "{path} was rebuilt, and no function changed.")?;
    }
    let (changed, untested) = (describe(&changed), describe(&untested));
    write_list(out, &format!("Changed functions in {path} ({})", changed.len()), &changed, most)?;
    write_list(
        out,
        &format!("Changed functions that no test enters ({})", untested.len()),
        &untested,
        most,
    )
}

fn write_list(out: &mut dyn Write, title: &str, names: &[String], most: usize) -> io::Result<()> {
    if !names.is_empty() {
        writeln!(out, "{title}:")?;
    }
    names.iter().take(most).try_for_each(|name| writeln!(out, "  {name}"))?;
    if names.len() > most {
        writeln!(out, "  and {} more, which --why lists", names.len() - most)?;
    }
    Ok(())
}
