//! What became of a directive's match, when its line of the good output has become one of the new.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::elements::{token_length, words};
use super::output::Output;

/// How one line became another. Ranges are in the two outputs.
pub(super) struct LineChange {
    line: usize,
    old: Range<usize>,
    new: Range<usize>,
    steps: Vec<Step>,
    new_words: HashSet<Vec<u8>>,
}

struct Step {
    old: Range<usize>,
    new: Range<usize>,
    is_equal: bool,
}

/// The part of a new line that stands where a directive's match stood.
#[derive(Clone)]
pub(super) struct Successor {
    change: Rc<LineChange>,
    /// A repaired pattern stays within this.
    pub allowed: Range<usize>,
    /// Where it starts and ends, if the change leaves no doubt of that.
    pub ends: [Option<usize>; 2],
}

impl LineChange {
    /// Each side is an output and one of its lines.
    pub fn new(sides: [(&Output, usize); 2], deadline: Instant) -> Self {
        let [(before, old_starts), (after, new_starts)] = sides.map(|(it, line)| tokens(it, line));
        let (output, line) = sides[1];
        let mut steps: Vec<Step> = Vec::new();
        for step in capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(deadline))
        {
            let (tag, old, new) = step.as_tag_tuple();
            let old = old_starts[old.start]..old_starts[old.end];
            let new = new_starts[new.start]..new_starts[new.end];
            let is_equal = tag == DiffTag::Equal;
            // A blank that two different phrases share ties nothing together.
            if !is_equal && steps.len() > 1 {
                steps.pop_if(|it| {
                    it.is_equal && output.text[it.new.clone()].trim_ascii().is_empty()
                });
            }
            match steps.last_mut().filter(|last| !last.is_equal && !is_equal) {
                Some(last) => (last.old.end, last.new.end) = (old.end, new.end),
                None => steps.push(Step { old, new, is_equal }),
            }
        }
        let changed = steps.iter().filter(|step| !step.is_equal);
        let new_words = changed.flat_map(|it| words(&output.text[it.new.clone()])).map(Vec::from);
        let [old, new] = sides.map(|(output, line)| output.line(line));
        Self { line, old, new, new_words: new_words.collect(), steps }
    }

    /// Where the old offset `at` is now, and whether exactly. `end` is 0 for a match's start, and 1 for its end.
    fn follow(&self, at: usize, end: usize) -> Option<(usize, bool)> {
        let step = self.steps.get(self.steps.partition_point(|it| it.old.end + end <= at))?;
        let edge = |range: &Range<usize>| [range.start, range.end][end];
        Some(match step.is_equal {
            true => (step.new.start + at.checked_sub(step.old.start)?, true),
            false => (edge(&step.new), at == edge(&step.old)),
        })
    }
}

/// The words, marks and runs of blanks of a line; and where each starts, and the last ends.
fn tokens<'a>(output: &Output<'a>, line: usize) -> (Vec<&'a [u8]>, Vec<usize>) {
    let Range { start, end } = output.line(line);
    let next = |at: &usize| (*at < end).then(|| at + token_length(&output.text[*at..end]));
    let starts = Vec::from_iter(std::iter::successors(Some(start), next));
    (starts.windows(2).map(|pair| &output.text[pair[0]..pair[1]]).collect(), starts)
}

impl Successor {
    /// `matched` is in the old output.
    pub fn new(change: Rc<LineChange>, matched: &Range<usize>) -> Self {
        let (old, new) = (&change.old, &change.new);
        let [start, end] = [(matched.start, 0), (matched.end, 1)]
            .map(|(at, end)| change.follow(at, end).filter(|_| matched.end <= old.end));
        // A pattern that reached an end of its line may be anchored there.
        let first = start.filter(|_| matched.start > old.start).map_or(new.start, |it| it.0);
        let last = end.filter(|_| matched.end < old.end).map_or(new.end, |it| it.0);
        let ends = [start, end].map(|it| it.and_then(|(at, is_exact)| is_exact.then_some(at)));
        Self { allowed: first..last.max(first), ends, change }
    }

    pub fn line(&self) -> usize {
        self.change.line
    }

    /// Whether the change of the line has brought `word`.
    pub fn has_gained(&self, word: &[u8]) -> bool {
        self.change.new_words.contains(word)
    }
}
