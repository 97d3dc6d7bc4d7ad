//! `--good`: finds each directive's line in what known-good tools print, and follows it to the new output.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use alight_filecheck::Outcome;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::elements::{SIGILS, Sketch, is_word};
use super::output::Output;
use super::successor::{LineChange, Successor};
use crate::verify::Check;

/// After this long, the diff settles for being correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);
/// How alike two lines must be for one to have become the other, from 0 to 100.
const ENOUGH: u32 = 50;
/// Changed lines are paired with those no further than this from their own place.
const BAND: usize = 40;

/// What the good tools' output says about the new.
#[derive(Default)]
pub(super) struct Comparison {
    /// By the line of the test, for each directive that matches the good output.
    pub meant: HashMap<usize, Meant>,
    /// The lines that both have.
    pub old_lines: HashSet<usize>,
}

/// What has become of the line that a directive matches in the good output.
#[derive(Clone)]
pub(super) enum Meant {
    Gone,
    Now(Successor),
}

impl Comparison {
    pub fn new(test: &[u8], good: &Check, new: &Output) -> Self {
        let Ok((file, report)) = good.run(test) else { return Self::default() };
        let old = Output::new(good, test);
        let keys = |it: &Output| {
            Vec::from_iter((0..it.line_count()).map(|at| unnumbered(it.line_text(at))))
        };
        let (before, after, deadline) = (keys(&old), keys(new), Instant::now() + PATIENCE);
        let (mut followed, mut old_lines) = (HashMap::new(), HashSet::new());
        for step in
            capture_diff_slices_deadline(Algorithm::Patience, &before, &after, Some(deadline))
        {
            if step.tag() == DiffTag::Equal {
                followed.extend(step.old_range().zip(step.new_range()));
                old_lines.extend(step.new_range());
            } else {
                followed.extend(pair(&before, step.old_range(), &after, step.new_range()));
            }
        }
        let (mut changes, deadline) = (HashMap::new(), Instant::now() + PATIENCE);
        let meant = file.directives().zip(report.outcomes()).filter_map(|(directive, outcome)| {
            let Outcome::Matched(range) = outcome else { return None };
            let was = old.line_of(range.start);
            let meant = followed.get(&was).map_or(Meant::Gone, |is| {
                let change = || Rc::new(LineChange::new([(&old, was), (new, *is)], deadline));
                Meant::Now(Successor::new(
                    Rc::clone(changes.entry(was).or_insert_with(change)),
                    range,
                ))
            });
            Some((directive.line(), meant))
        });
        Self { meant: meant.collect(), old_lines }
    }
}

/// `line` without the numbers of values, attributes and metadata, which any other change shifts.
fn unnumbered(line: &[u8]) -> Vec<u8> {
    let mut is_in_name = false;
    let is_kept = |byte: &u8| {
        is_in_name =
            *byte != b'$' && SIGILS.contains(byte) && *byte != b'@' || is_in_name && is_word(*byte);
        !(is_in_name && byte.is_ascii_digit())
    };
    line.trim_ascii().iter().copied().filter(is_kept).collect()
}

/// The pairs, in order, of an old line and a new that are most alike in all.
fn pair(
    before: &[Vec<u8>],
    old: Range<usize>,
    after: &[Vec<u8>],
    new: Range<usize>,
) -> Vec<(usize, usize)> {
    let sketches =
        |lines: &[Vec<u8>]| Vec::from_iter(lines.iter().map(|line| Sketch::of_text(line)));
    let (was, is) = (sketches(&before[old.clone()]), sketches(&after[new.clone()]));
    let band = |row: usize| {
        let middle = row * new.len() / old.len().max(1);
        middle.saturating_sub(BAND)..(middle + BAND + 1).min(new.len())
    };
    // Each pair that could be made, with the one before it in the best run of pairs that it ends.
    let mut pairs: Vec<(usize, usize, Option<usize>)> = Vec::new();
    // For each column, the score and the last pair of the best run that ends before it.
    let mut best: Vec<(u32, Option<usize>)> = vec![(0, None); new.len() + 1];
    let mut filled = 0;
    for row in 0..old.len() {
        let columns = band(row);
        let carried = best[filled];
        best[filled..=columns.end.max(filled)].fill(carried);
        filled = filled.max(columns.end);
        for column in columns.clone().rev() {
            let shares = [
                was[row].share_in(&after[new.start + column]),
                is[column].share_in(&before[old.start + row]),
            ];
            let likeness = (2 * shares[0] + shares[1]) / 3;
            if likeness >= ENOUGH && best[column].0 + likeness > best[column + 1].0 {
                pairs.push((old.start + row, new.start + column, best[column].1));
                best[column + 1] = (best[column].0 + likeness, Some(pairs.len() - 1));
            }
        }
        columns.for_each(|column| best[column + 1] = best[column + 1].max(best[column]));
    }
    std::iter::successors(best[filled].1, |at| pairs[*at].2)
        .map(|at| (pairs[at].0, pairs[at].1))
        .collect()
}
