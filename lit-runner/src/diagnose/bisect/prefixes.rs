//! The fewest prefixes that still give a failure's error.

use std::collections::HashMap;

use alight_filecheck::command::Call;
use alight_filecheck::{FailureKind, Kind};

use super::minimize::minimize;
use super::reading::{Fault, Reading};

/// Rechecks one call's input under subsets of its prefixes. No tool runs again.
pub(super) struct Subsets<'a> {
    whole: &'a Reading<'a>,
    /// For each subset tried, the directives whose errors it reproduces.
    reproduced: HashMap<Vec<String>, Vec<usize>>,
}

impl<'a> Subsets<'a> {
    pub fn new(whole: &'a Reading<'a>) -> Self {
        Self { whole, reproduced: HashMap::new() }
    }

    /// The smallest set that gives the error of `fault`, in the order of the RUN line.
    pub fn smallest(&mut self, fault: &Fault) -> Vec<String> {
        let (own, all) = (
            self.whole.file.directive(fault.directive).prefix(),
            self.whole.call.options().prefixes(),
        );
        let others: Vec<&str> = all.iter().copied().filter(|prefix| *prefix != own).collect();
        let with_own = |others: &[&str]| -> Vec<String> {
            all.iter()
                .filter(|prefix| **prefix == own || others.contains(prefix))
                .map(|p| (*p).to_owned())
                .collect()
        };
        let whole = self.whole;
        with_own(&minimize(&others, |others| {
            let entry = self.reproduced.entry(with_own(others));
            entry
                .or_insert_with_key(|prefixes| reproduced(whole, prefixes))
                .contains(&fault.directive)
        }))
    }
}

fn with_prefixes(call: &Call, prefixes: &[String]) -> Call {
    let mut options = call.options().clone();
    options.check_prefixes = prefixes.to_vec();
    options.allow_unused_prefixes = true;
    call.with_options(options)
}

/// Any other error under `prefixes` comes of dropping the rest, and is of no interest.
fn reproduced(whole: &Reading, prefixes: &[String]) -> Vec<usize> {
    if prefixes.is_empty() {
        return Vec::new();
    }
    let call = with_prefixes(whole.call, prefixes);
    let Some(part) = Reading::of(&call) else { return Vec::new() };
    let is_reproduced =
        |fault: &&Fault| part.faults.iter().any(|other| is_same((whole, fault), (&part, other)));
    whole.faults.iter().filter(is_reproduced).map(|fault| fault.directive).collect()
}

/// Whether a directive fails in `part` for the reason that it does in `whole`.
fn is_same((whole, fault): (&Reading, &Fault), (part, other): (&Reading, &Fault)) -> bool {
    if whole.line(fault) != part.line(other) || fault.kind != other.kind {
        return false;
    }
    let values = |reading: &Reading, fault: &Fault| -> Vec<_> {
        let definers = reading.definers(reading.file.directive(fault.directive));
        definers
            .into_iter()
            .map(|definer| (definer.line(), reading.matched(definer.index())))
            .collect()
    };
    let is_placed_alike = match (whole.file.directive(fault.directive).kind(), fault.kind) {
        (Kind::Next | Kind::Same | Kind::Empty, _) => {
            whole.previous_end(fault.directive) == part.previous_end(other.directive)
        }
        // What is nowhere in a wider stretch is not in the narrower one.
        (_, FailureKind::NotFound) => {
            other.range.start <= fault.range.start && other.range.end >= fault.range.end
        }
        (_, FailureKind::Excluded) => other.range == fault.range,
        _ => true,
    };
    is_placed_alike && values(whole, fault) == values(part, other)
}
