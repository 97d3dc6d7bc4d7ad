//! What one FileCheck call says about each label's block, with the knock-on failures taken out.
//!
//! FileCheck gives up at a missing label, and a block that fails leaves variables unset for later
//! ones. Neither should hide a failure elsewhere, or be mistaken for one.

use std::ops::Range;

use alight_filecheck::command::Call;
use alight_filecheck::{CheckFile, Directive, FailureKind, Kind, Options, Outcome};

/// The first directive of a block that does not hold.
#[derive(Clone)]
pub(super) struct Fault {
    pub directive: usize,
    /// The `-LABEL` of the block.
    pub label: Option<usize>,
    pub kind: FailureKind,
    /// In the input.
    pub range: Range<usize>,
}

/// Where the line that holds the offset `at` starts.
pub(super) fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |found| found + 1)
}

pub(super) struct Reading<'a> {
    pub call: &'a Call,
    pub file: &'a CheckFile,
    /// By directive.
    pub outcomes: Vec<Outcome>,
    /// In the order of their blocks.
    pub faults: Vec<Fault>,
}

impl<'a> Reading<'a> {
    /// Nothing if the call never got as far as checking.
    pub fn of(call: &'a Call) -> Option<Self> {
        let (file, report) = (call.check_file()?, call.report()?);
        let mut reading =
            Self { call, file, outcomes: report.outcomes().to_vec(), faults: Vec::new() };
        let last = report.failures().last().map(|failure| file.directive(failure.directive));
        let lost = match last {
            Some(directive) if directive.kind() == Kind::Label => reading.lost_labels(),
            _ => Vec::new(),
        };
        let failures = match lost.is_empty() {
            true => {
                report.failures().iter().map(|f| (f.directive, f.kind, f.range.clone())).collect()
            }
            false => reading.check_without(&lost),
        };
        for (directive, kind, range) in failures {
            let fault =
                Fault { directive, label: reading.label_of(directive, &range), kind, range };
            if reading.is_knock_on(&fault, &lost) {
                reading.outcomes[directive] = Outcome::NotReached;
            } else {
                reading.faults.push(fault);
            }
        }
        reading.faults.sort_by_key(|fault| fault.label);
        reading.faults.dedup_by_key(|fault| fault.label);
        Some(reading)
    }

    /// The line of the directive that `fault` is about.
    pub fn line(&self, fault: &Fault) -> usize {
        self.file.directive(fault.directive).line()
    }

    /// From a directive's prefix to the end of its pattern.
    pub fn span(directive: Directive) -> Range<usize> {
        directive.head_range().start..directive.pattern_range().end.max(directive.head_range().end)
    }

    /// The directives from `label`, or from the first, up to the next label.
    pub fn block(&self, label: Option<usize>) -> impl Iterator<Item = Directive<'a>> + use<'a> {
        let rest = self.file.directives().skip(label.unwrap_or(0)).filter(|d| !d.is_implicit());
        rest.take_while(move |d| d.kind() != Kind::Label || Some(d.index()) == label)
    }

    /// The directives that set the variables which `directive` uses.
    pub fn definers(&self, directive: Directive<'a>) -> Vec<Directive<'a>> {
        let defines = |directive: Directive, name: &str| {
            directive.pieces().any(|piece| piece.defines == Some(name))
        };
        let names =
            directive.pieces().flat_map(|piece| piece.uses).filter(|name| !name.starts_with('@'));
        let earlier = || (0..directive.index()).rev().map(|index| self.file.directive(index));
        names
            .filter(|name| !defines(directive, name))
            .filter_map(|name| {
                earlier().find(|other| other.kind() != Kind::Not && defines(*other, name))
            })
            .collect()
    }

    /// What the directive at `index` matched.
    pub fn matched(&self, index: usize) -> Option<Range<usize>> {
        match &self.outcomes[index] {
            Outcome::Matched(range) => Some(range.clone()),
            _ => None,
        }
    }

    /// Where the match before the directive at `index` ended.
    pub fn previous_end(&self, index: usize) -> Option<usize> {
        (0..index).rev().find_map(|earlier| self.matched(earlier)).map(|range| range.end)
    }

    fn labels(&self) -> impl DoubleEndedIterator<Item = Directive<'a>> + use<'a> {
        self.file.directives().filter(|directive| directive.kind() == Kind::Label)
    }

    fn label_of(&self, directive: usize, range: &Range<usize>) -> Option<usize> {
        let directive = self.file.directive(directive);
        let is_before = |label: &Directive| {
            self.matched(label.index()).is_some_and(|at| at.start <= range.start)
        };
        let label = if directive.is_implicit() {
            self.labels().rfind(is_before)
        } else {
            directive.label()
        };
        label.map(Directive::index)
    }

    fn lenient_options(&self) -> Options {
        let mut options = self.call.options().clone();
        options.allow_unused_prefixes = true;
        options
    }

    /// The labels without which all the others are found.
    fn lost_labels(&self) -> Vec<usize> {
        let mut options = self.lenient_options();
        options.implicit_check_not.clear();
        let found = |labels: &[Directive], skipped: Option<usize>| {
            let kept = labels.iter().enumerate().filter(|(at, _)| Some(*at) != skipped);
            let lines: Vec<&[u8]> =
                kept.map(|(_, label)| &self.file.text()[Self::span(*label)]).collect();
            let file = CheckFile::parse(lines.join(&b'\n'), &options).ok();
            let report = file.zip(self.call.input()).map(|(file, input)| file.check(input));
            report
                .and_then(|report| Some(report.failures().first()?.directive))
                .unwrap_or(lines.len())
        };
        let (mut labels, mut lost) = (self.labels().collect::<Vec<_>>(), Vec::new());
        loop {
            let at = found(&labels, None);
            if at == labels.len() {
                return lost;
            }
            // `@f1` may have gone, so that it matched `@f10` and left the labels between them behind.
            let overshot = at > 0 && found(&labels, Some(at - 1)) > found(&labels, Some(at));
            lost.push(labels.remove(at - usize::from(overshot)).index());
        }
    }

    /// Checks again without the blocks of the `lost` labels, which count as failures.
    fn check_without(&mut self, lost: &[usize]) -> Vec<(usize, FailureKind, Range<usize>)> {
        let mut text = self.file.text().to_vec();
        let mut is_kept = vec![true; self.outcomes.len()];
        for directive in lost.iter().flat_map(|label| self.block(Some(*label))) {
            text[Self::span(directive)].fill(b' ');
            is_kept[directive.index()] = false;
        }
        self.outcomes.fill(Outcome::NotReached);
        lost.iter().for_each(|label| self.outcomes[*label] = Outcome::Failed);
        let mut failures: Vec<_> =
            lost.iter().map(|label| (*label, FailureKind::NotFound, 0..0)).collect();
        let file = CheckFile::parse(text, &self.lenient_options()).ok();
        if let Some(report) = file.zip(self.call.input()).map(|(file, input)| file.check(input)) {
            let kept: Vec<usize> = (0..is_kept.len()).filter(|index| is_kept[*index]).collect();
            kept.iter()
                .zip(report.outcomes())
                .for_each(|(index, outcome)| self.outcomes[*index] = outcome.clone());
            let again = report.failures().iter();
            failures.extend(
                again.filter_map(|f| Some((*kept.get(f.directive)?, f.kind, f.range.clone()))),
            );
        }
        failures
    }

    fn is_knock_on(&self, fault: &Fault, lost: &[usize]) -> bool {
        let directive = self.file.directive(fault.directive);
        if self.definers(directive).iter().any(|definer| self.matched(definer.index()).is_none()) {
            return true;
        }
        if fault.kind != FailureKind::Excluded {
            return false;
        }
        // With the next label gone, a `-NOT` that ends a block reaches into what that label stood for.
        let mut after = self.block(fault.label).filter(|other| other.index() > fault.directive);
        let is_last = directive.is_implicit() || after.all(|other| other.kind() == Kind::Not);
        let next = self.labels().map(Directive::index).find(|label| Some(*label) > fault.label);
        is_last && next.is_some_and(|label| lost.contains(&label))
    }
}
