//! Walks the chosen reading of each block, checks the `-NOT`s along it, and words the mismatches.

use std::ops::Range;

use super::align::Variables;
use super::blocks::Block;
use super::lines::{line_at, line_end, lines_after, trimmed};
use super::moves::{Fate, Step};
use super::{MOST_MISMATCHES, Mismatch, MismatchKind, words};
use crate::diagnostic::LLVM_OVERLOOKS;
use crate::input::LineCounter;
use crate::matching::{Searcher, Value};
use crate::{CheckFile, Failure, FailureKind, Kind};

pub(super) struct Findings<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    /// Holds the variables as the walk has left them.
    searcher: Searcher<'a>,
    scratch: Searcher<'a>,
    lines: LineCounter<'a>,
    label: Option<usize>,
    pub(super) mismatches: Vec<Mismatch>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(file: &'a CheckFile, input: &'a [u8]) -> Self {
        let (searcher, scratch) = (Searcher::new(file, input), Searcher::lenient(file, input));
        Self {
            file,
            input,
            searcher,
            scratch,
            lines: LineCounter::new(input),
            label: None,
            mismatches: vec![],
        }
    }

    /// Enters `block`.
    pub(super) fn variables_for(&mut self, block: &Block) -> Variables<'a, '_> {
        if let Some((label, found)) = &block.label {
            // A label can define a number.
            _ = self.searcher.search(*label, found.clone());
            self.enter_label(*label);
        }
        Variables { settled: &self.searcher, scratch: &mut self.scratch }
    }

    fn enter_label(&mut self, label: usize) {
        self.label = Some(label);
        if self.file.options.enable_var_scope {
            self.searcher.forget_local_variables();
        }
    }

    pub(super) fn add_block(&mut self, block: &Block, steps: &[Step<'a>]) {
        let is_dag = |step: &Step<'_>| self.file.entries[step.directive].kind == Kind::Dag;
        let (mut next, mut at) = (block.directives.start, block.region.start);
        // Where a `-NOT` lacks one of its bounds, what it would find says nothing.
        let (mut is_bounded, mut follows_dags) = (true, false);
        for group in steps.chunk_by(|one, other| {
            is_dag(one) && is_dag(other) && one.directive + 1 == other.directive
        }) {
            let placed = || group.iter().filter(|step| step.is_placed()).map(|step| &step.range);
            let first_new = self.mismatches.len();
            group.iter().for_each(|step| self.add_step(step, at, block));
            if let Some(start) =
                placed().map(|range| range.start).min().filter(|&start| is_bounded && start >= at)
            {
                let own = self.mismatches.split_off(first_new);
                self.add_forbidden(next..group[0].directive, follows_dags, at..start);
                let forbidden: Vec<usize> =
                    self.mismatches[first_new..].iter().map(|found| found.input_line).collect();
                let is_new = |own: &Mismatch| {
                    own.kind != MismatchKind::Inserted || !forbidden.contains(&own.input_line)
                };
                self.mismatches.extend(own.into_iter().filter(is_new));
            }
            at = placed().map(|range| range.end).max().unwrap_or(at);
            next = group[0].directive + group.len();
            is_bounded = placed().count() == group.len();
            follows_dags = is_dag(&group[0]);
        }
        if is_bounded
            && (next..block.directives.end).all(|index| self.file.entries[index].kind == Kind::Not)
        {
            self.add_forbidden(next..block.directives.end, follows_dags, at..block.region.end);
        }
    }

    /// Reports each line of `range` that one of the `-NOT`s matches.
    fn add_forbidden(&mut self, nots: Range<usize>, follows_dags: bool, range: Range<usize>) {
        for index in self.file.implicit_checks().chain(nots) {
            self.add_bad_substitution(index, range.start);
            let mut from = range.start;
            while from <= range.end && self.mismatches.len() <= MOST_MISMATCHES {
                let Ok(Some(found)) = self.searcher.find(index, from..range.end) else { break };
                let mut mismatch = self.mismatch(index, MismatchKind::Forbidden, found.start);
                if follows_dags && self.file.implicit_checks().contains(&index) {
                    mismatch.description += &format!(" ({LLVM_OVERLOOKS})");
                }
                self.mismatches.push(mismatch);
                from = line_end(self.input, found.end) + 1;
                if from >= range.end {
                    break;
                }
            }
        }
    }

    /// `at` is where the previous match ended.
    fn add_step(&mut self, step: &Step<'a>, at: usize, block: &Block) {
        let index = step.directive;
        if self.file.entries[index].kind == Kind::Label {
            self.enter_label(index);
        }
        if step.follows_insertion {
            for line in lines_after(self.input, at..step.range.start).take(MOST_MISMATCHES) {
                self.add(index, MismatchKind::Inserted, line.start);
            }
        }
        match &step.fate {
            Fate::Skipped => {}
            _ if self.add_bad_substitution(index, at) => {}
            Fate::Matched => {}
            Fate::Changed => self.add_changed(index, step.range.clone()),
            Fate::Missing | Fate::BlockMissing => self.add_missing(index, at, block),
            Fate::TooFew(found) => {
                self.add(index, MismatchKind::TooFew { found: *found }, step.range.end)
            }
            Fate::Taken => self.add(index, MismatchKind::Taken, step.range.start),
            Fate::Misplaced => self.add(index, MismatchKind::Misplaced, step.range.start),
            Fate::Shadowed(first) => self.add(index, MismatchKind::Shadowed, first.start),
        }
        for &(id, value) in &step.bindings {
            self.searcher.assign(id, value);
        }
    }

    fn add_changed(&mut self, index: usize, range: Range<usize>) {
        let comparison =
            words::compare(self.file, index, &self.searcher, self.input, range.clone());
        let origin = self.shown_line(range.start).start;
        let mut mismatch = self.mismatch(index, MismatchKind::Changed, range.start);
        (mismatch.expected, mismatch.edits) = (comparison.expected, comparison.edits);
        let length = mismatch.actual.len();
        for edit in &mut mismatch.edits {
            let shift = |at: usize| at.saturating_sub(origin).min(length);
            edit.actual = shift(edit.actual.start)..shift(edit.actual.end);
        }
        self.mismatches.push(mismatch);
    }

    fn add_missing(&mut self, index: usize, at: usize, block: &Block) {
        let elsewhere = match self.file.entries[index].kind {
            Kind::Label => Some(0..self.input.len()),
            Kind::Plain | Kind::Dag => Some(block.region.clone()),
            _ => None,
        };
        match elsewhere.and_then(|range| self.searcher.find(index, range).ok().flatten()) {
            Some(found) if !self.is_repeated(index, block) => {
                self.add(index, MismatchKind::Misplaced, found.start)
            }
            _ => self.add(index, MismatchKind::Missing, at),
        }
    }

    /// Whether another directive of the block has the same pattern, and so explains a match of it.
    fn is_repeated(&self, index: usize, block: &Block) -> bool {
        let pattern = |index| self.file.directive(index).pattern();
        block.directives.clone().any(|other| other != index && pattern(other) == pattern(index))
    }

    /// A variable that is unknown only because an earlier line is missing is not reported again.
    fn add_bad_substitution(&mut self, index: usize, at: usize) -> bool {
        self.searcher.set_line(index);
        if self.file.uses(index).any(|id| self.searcher.value(id) == Value::Unknown) {
            return false;
        }
        let mut problems = self
            .file
            .parts(index)
            .iter()
            .filter_map(|part| self.searcher.substitution(part)?.err());
        let Some(problem) = problems.find_map(|problems| problems.into_iter().next()) else {
            return false;
        };
        let mismatch = self.mismatch(index, MismatchKind::BadSubstitution, at);
        self.mismatches.push(Mismatch { description: problem.message.to_string(), ..mismatch });
        true
    }

    /// FileCheck's own finding, for a failure that the reading of the blocks does not account for.
    pub(super) fn add_failure(&mut self, failure: &Failure) {
        let kind = match failure.kind {
            FailureKind::Excluded => MismatchKind::Forbidden,
            FailureKind::WrongLine => MismatchKind::Misplaced,
            FailureKind::BadSubstitution => MismatchKind::BadSubstitution,
            FailureKind::NotFound | FailureKind::Abandoned => MismatchKind::Missing,
        };
        let directive = self.file.directive(failure.directive);
        self.label = directive.label().map(crate::Directive::index);
        let mismatch = self.mismatch(failure.directive, kind, failure.range.start);
        self.mismatches.push(Mismatch { expected: directive.pattern().to_vec(), ..mismatch });
    }

    fn add(&mut self, index: usize, kind: MismatchKind, at: usize) {
        let mismatch = self.mismatch(index, kind, at);
        self.mismatches.push(mismatch);
    }

    fn shown_line(&self, at: usize) -> Range<usize> {
        let line = line_at(self.input, at);
        if self.file.options.keeps_outer_blanks() { line } else { trimmed(self.input, line) }
    }

    /// A mismatch about the line of input that holds `at`.
    fn mismatch(&mut self, index: usize, kind: MismatchKind, at: usize) -> Mismatch {
        self.searcher.set_line(index);
        let filled = self.file.parts(index).iter().map(|part| {
            let value = self.searcher.substitution(part).and_then(Result::ok);
            value.unwrap_or(self.file.patterns[part.span.range()].into())
        });
        let expected = filled.collect::<Vec<_>>().concat();
        let has_line = !matches!(
            kind,
            MismatchKind::Missing
                | MismatchKind::BadSubstitution
                | MismatchKind::TooFew { found: 0 }
        );
        let input_line = self.lines.line_of(at);
        let directive = self.file.directive(index);
        Mismatch {
            kind,
            directive: index,
            line: directive.line(),
            label: self.label,
            expected,
            input_line,
            actual: if has_line { self.input[self.shown_line(at)].to_vec() } else { vec![] },
            edits: vec![],
            description: super::display::describe(kind, directive, input_line),
        }
    }
}
