//! Applies the directives to an input, label block by label block.

mod captures;
mod dag;
mod matcher;
mod occurrences;
#[cfg(any(test, fuzzing))]
pub(crate) mod properties;
mod report;
mod searcher;
#[cfg(test)]
mod tests;
mod trace;

use std::ops::Range;

pub(crate) use dag::{Retry, Taken};
pub use matcher::{Match, Matcher};
pub use report::{Failure, FailureKind, Outcome, Report};
use searcher::SearchError;
pub(crate) use searcher::{Searcher, Value};
use trace::Trace;
pub(crate) use trace::{Event, Happening, Verbosity};

use crate::regex::Dispute;
use crate::{CheckFile, Input, Kind};

pub(crate) fn check(file: &CheckFile, input: &Input, should_stop: &dyn Fn() -> bool) -> Report {
    let mut checker = Checker::new(file, input, should_stop);
    checker.check_all();
    checker.report
}

/// Checks again, this time keeping an account.
pub(crate) fn trace(file: &CheckFile, input: &Input, verbosity: Verbosity) -> Vec<Event> {
    let mut checker = Checker::new(file, input, &|| false);
    checker.trace = Some(Trace { verbosity, events: Vec::new() });
    checker.check_all();
    checker.trace.map(|trace| trace.events).unwrap_or_default()
}

/// Searches between questions to the host about stopping, unless they cover much input.
const SEARCHES_PER_POLL: u32 = 256;
const BYTES_PER_POLL: usize = 1 << 20;

/// A `-COUNT` that keeps matching nothing at one place always will. `-v` shows it this often.
const MOST_STALLS: usize = 1000;

/// A failure has been recorded, and the block is over.
struct Failed;

struct Checker<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    searcher: Searcher<'a>,
    report: Report,
    trace: Option<Trace>,
    should_stop: &'a dyn Fn() -> bool,
    searches: u32,
    /// The `-NOT`s that wait for the next match to end their range.
    pending_nots: Vec<usize>,
    /// Whether that range starts at the end of a `-DAG` group.
    follows_dags: bool,
}

impl<'a> Checker<'a> {
    fn new(file: &'a CheckFile, input: &'a Input, should_stop: &'a dyn Fn() -> bool) -> Self {
        Self {
            file,
            input: input.text(),
            searcher: Searcher::new(file, input.text()),
            report: Report {
                outcomes: vec![Outcome::NotReached; file.entries.len()],
                failures: Vec::new(),
            },
            trace: None,
            should_stop,
            searches: 0,
            pending_nots: Vec::new(),
            follows_dags: false,
        }
    }

    /// Each label is found first, and bounds the block of directives that it ends.
    fn check_all(&mut self) {
        let entries = &self.file.entries;
        let (mut first, mut at) = (self.file.implicit_checks().end, 0);
        loop {
            let label = (first..entries.len()).find(|&index| entries[index].kind == Kind::Label);
            let mut end = self.input.len();
            if let Some(label) = label {
                let Ok(found) = self.expect(label, 1, at..end) else { return };
                self.report.outcomes[label] = Outcome::Matched(found.clone());
                end = found.end;
            }
            if self.file.options.enable_var_scope && first > self.file.implicit_checks().end {
                self.searcher.forget_local_variables();
            }
            let failed = self.check_block(first, label, at..end).is_err();
            match label {
                Some(label) if !(failed && self.is_abandoned()) => (first, at) = (label + 1, end),
                _ => return,
            }
        }
    }

    /// `-vv` shows every search, so none is spared then. The tests compare the two ways.
    fn takes_shortcuts(&self) -> bool {
        self.trace.as_ref().is_none_or(|trace| trace.verbosity != Verbosity::Everything)
    }

    fn is_abandoned(&self) -> bool {
        self.report.failures.last().is_some_and(|failure| failure.kind == FailureKind::Abandoned)
    }

    /// Checks the directives from `first` through `label`, or through the last.
    fn check_block(
        &mut self,
        first: usize,
        label: Option<usize>,
        mut region: Range<usize>,
    ) -> Result<(), Failed> {
        let entries = &self.file.entries;
        let mut unordered = first;
        for index in first..label.map_or(entries.len(), |label| label + 1) {
            if self.file.entries[index].kind.is_ordered() {
                region.start = self.check_unordered(unordered..index, region.clone())?;
                region.start = self.check_ordered(index, region.clone())?;
                unordered = index + 1;
            }
        }
        if label.is_none() && (unordered < entries.len() || !self.file.implicit_checks().is_empty())
        {
            region.start = self.check_unordered(unordered..entries.len(), region.clone())?;
            self.note(entries.len(), 1, Happening::ReachedEnd, region.end..region.end);
            self.check_pending_nots(region)?;
        }
        Ok(())
    }

    /// Matches a run of `-DAG`s and `-NOT`s, leaving the last `-NOT`s pending. Returns where it ended.
    fn check_unordered(
        &mut self,
        mut directives: Range<usize>,
        mut region: Range<usize>,
    ) -> Result<usize, Failed> {
        let is_dag = |index: &usize| self.file.entries[*index].kind == Kind::Dag;
        self.follows_dags = false;
        self.pending_nots.clear();
        self.pending_nots.extend(self.file.implicit_checks());
        while let Some(first) = directives.clone().find(is_dag) {
            self.pending_nots.extend(directives.start..first);
            directives.start = first + (first..directives.end).take_while(is_dag).count();
            let covered = self.check_dag_group(first..directives.start, region.clone())?;
            self.check_pending_nots(region.start..covered.start)?;
            region.start = covered.end;
            self.follows_dags = true;
            self.pending_nots.extend(self.file.implicit_checks());
        }
        self.pending_nots.extend(directives);
        Ok(region.start)
    }

    /// Returns where the match ended.
    fn check_ordered(&mut self, index: usize, region: Range<usize>) -> Result<usize, Failed> {
        let entry = &self.file.entries[index];
        let mut found = self.expect(index, 1, region.clone())?;
        let mut stalls = 0;
        for repetition in 2..=entry.count {
            let end = self.expect(index, repetition, found.end..region.end)?.end;
            stalls = if end == found.end { stalls + 1 } else { 0 };
            found.end = end;
            if stalls == MOST_STALLS {
                break;
            }
        }
        let skipped = region.start..found.start;
        if entry.kind.lines_after_previous().is_some_and(|wanted| {
            line_starts(&self.input[skipped.clone()]).take(2).count() != wanted
        }) {
            self.note(index, 1, Happening::WrongLine { previous_end: region.start }, found.clone());
            return Err(self.fail(index, FailureKind::WrongLine, found));
        }
        self.report.outcomes[index] = Outcome::Matched(found.clone());
        self.check_pending_nots(skipped)?;
        Ok(found.end)
    }

    fn check_pending_nots(&mut self, region: Range<usize>) -> Result<(), Failed> {
        if self.pending_nots.is_empty() {
            return Ok(());
        }
        let mut result = Ok(());
        self.searcher.begin_run(region.start);
        for position in 0..self.pending_nots.len() {
            if self.takes_shortcuts() {
                self.searcher.look_ahead(self.pending_nots[position..].iter().copied());
            }
            let index = self.pending_nots[position];
            let llvm_overlooks = self.follows_dags && self.file.implicit_checks().contains(&index);
            match self.search(index, 1, region.clone()) {
                Ok(None) => {
                    // Left out so that `-vv` prints what LLVM's does.
                    if !llvm_overlooks {
                        self.note(index, 1, Happening::Absent, region.clone());
                    }
                    if self.report.outcomes[index] != Outcome::Failed {
                        self.report.outcomes[index] = Outcome::Absent(region.clone());
                    }
                }
                Ok(Some(found)) => {
                    self.note(index, 1, Happening::Excluded { llvm_overlooks }, found.clone());
                    result = Err(self.fail(index, FailureKind::Excluded, found));
                }
                Err(failed) if self.is_abandoned() => return Err(failed),
                Err(failed) => result = Err(failed),
            }
        }
        self.pending_nots.clear();
        result
    }

    /// Searches for a pattern that must be there.
    fn expect(
        &mut self,
        index: usize,
        repetition: u32,
        range: Range<usize>,
    ) -> Result<Range<usize>, Failed> {
        let Some(found) = self.search(index, repetition, range.clone())? else {
            return Err(self.not_found(index, repetition, range));
        };
        self.note(index, repetition, Happening::Found, found.clone());
        Ok(found)
    }

    fn not_found(&mut self, index: usize, repetition: u32, range: Range<usize>) -> Failed {
        self.note(index, repetition, Happening::NotFound, range.clone());
        self.fail(index, FailureKind::NotFound, range)
    }

    fn search(
        &mut self,
        index: usize,
        repetition: u32,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Failed> {
        self.searches = self.searches.wrapping_add(1);
        let time_to_ask =
            self.searches.is_multiple_of(SEARCHES_PER_POLL) || range.len() > BYTES_PER_POLL;
        if time_to_ask && (self.should_stop)() {
            return Err(self.fail(index, FailureKind::Abandoned, range));
        }
        let found = self.searcher.search(index, range.clone()).map_err(|error| {
            let (happening, kind) = match error {
                SearchError::BadSubstitution(problems) => {
                    (Happening::BadSubstitution(problems), FailureKind::BadSubstitution)
                }
                SearchError::TooCostly => (Happening::TooCostly, FailureKind::Abandoned),
            };
            self.note(index, repetition, happening, range.clone());
            self.fail(index, kind, range.clone())
        })?;
        if let Some(dispute) = found.as_ref().and_then(|it| self.dispute(index, it, range.end)) {
            self.note(index, repetition, Happening::Disputed(dispute), range.clone());
            return Err(self.fail(index, FailureKind::Abandoned, range));
        }
        Ok(found)
    }

    fn dispute(&mut self, index: usize, found: &Range<usize>, end: usize) -> Option<Dispute> {
        self.file.tables.may_be_disputed.then_some(())?;
        let start_matters = match self.file.entries[index].kind {
            // One has no regex, and a match of the other is a failure already.
            Kind::Empty | Kind::Not => return None,
            Kind::Dag => true,
            _ => !self.pending_nots.is_empty(),
        };
        self.searcher.dispute(found, end, start_matters)
    }

    fn fail(&mut self, directive: usize, kind: FailureKind, range: Range<usize>) -> Failed {
        self.report.outcomes[directive] = Outcome::Failed;
        self.report.failures.push(Failure { directive, kind, range });
        Failed
    }

    #[inline]
    fn note(
        &mut self,
        directive: usize,
        repetition: u32,
        happening: Happening,
        range: Range<usize>,
    ) {
        if let Some(trace) = &mut self.trace {
            let event = Event {
                directive,
                repetition,
                happening,
                range,
                substitutions: vec![],
                captures: vec![],
            };
            trace.record(event, self.file, &self.searcher);
        }
    }
}

/// The offset after each line break in `text`. CR, LF, and either after the other, are one break.
pub(crate) fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += text[at..].iter().position(|byte| matches!(byte, b'\n' | b'\r'))?;
        at += if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(at)
    })
}
