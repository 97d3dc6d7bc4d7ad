//! The step-by-step account of a check that messages are made from. A passing call keeps none.

use std::ops::Range;

use bstr::BString;

use super::searcher::{Capture, Searcher};
use crate::CheckFile;
use crate::check_file::Role;
use crate::diagnostic::Problem;
use crate::regex::Dispute;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    #[default]
    Errors,
    /// `-v`.
    Matches,
    /// `-vv`.
    Everything,
}

#[derive(Debug)]
pub(crate) enum Happening {
    Found,
    /// The end of the input stood in for a last directive.
    ReachedEnd,
    Absent,
    /// The match just found overlaps this earlier one of its `-DAG` group.
    Discarded,
    NotFound,
    Excluded {
        /// It is an implicit check's match after a `-DAG` group.
        llvm_overlooks: bool,
    },
    WrongLine {
        previous_end: usize,
    },
    BadSubstitution(Vec<Problem>),
    Disputed(Dispute),
    TooCostly,
}

impl Happening {
    /// The least verbosity that shows it.
    pub(crate) fn verbosity(&self) -> Verbosity {
        match self {
            Self::Found => Verbosity::Matches,
            Self::ReachedEnd | Self::Absent | Self::Discarded => Verbosity::Everything,
            _ => Verbosity::Errors,
        }
    }
}

pub(crate) struct Substitution {
    /// What is between the brackets, without `#`.
    pub(crate) text: Range<usize>,
    pub(crate) value: BString,
}

pub(crate) struct Event {
    /// One past the last directive for [`Happening::ReachedEnd`].
    pub(crate) directive: usize,
    /// Which match of a `-COUNT` this is about, from 1.
    pub(crate) repetition: u32,
    pub(crate) happening: Happening,
    /// The match if there is one, or else the input that was searched.
    pub(crate) range: Range<usize>,
    pub(crate) substitutions: Vec<Substitution>,
    pub(crate) captures: Vec<Capture>,
}

pub(super) struct Trace {
    pub(super) verbosity: Verbosity,
    pub(super) events: Vec<Event>,
}

impl Trace {
    /// Keeps `event` if it is wanted, with the state of the variables that it involves.
    pub(super) fn record(&mut self, mut event: Event, file: &CheckFile, searcher: &Searcher<'_>) {
        if event.happening.verbosity() > self.verbosity {
            return;
        }
        if !matches!(
            event.happening,
            Happening::ReachedEnd
                | Happening::Discarded
                | Happening::WrongLine { .. }
                | Happening::TooCostly
        ) {
            let substitutions = file.parts(event.directive).iter().filter_map(|part| {
                let value = searcher.substitution(part)?.ok()?.into_owned().into();
                let text = match part.role {
                    Role::Number(index) => file.tables.numbers[index as usize].span.range(),
                    _ => part.inside(),
                };
                Some(Substitution { text, value })
            });
            event.substitutions = substitutions.collect();
        }
        if matches!(event.happening, Happening::Found | Happening::Excluded { .. }) {
            let mut seen = std::collections::BTreeSet::new();
            let last_of_each =
                searcher.captures().iter().rev().filter(|capture| seen.insert(capture.variable));
            event.captures = last_of_each.cloned().collect();
            event.captures.reverse();
        }
        self.events.push(event);
    }
}
