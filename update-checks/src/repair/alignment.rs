//! Decides what became of a failing directive's line: changed, pushed down by new lines, or gone.

use std::collections::HashSet;
use std::ops::Range;

use alight_filecheck::{CheckFile, Directive, Kind, PieceKind};
use bstr::ByteSlice;

use super::fit::atoms;
use super::spelling::Variables;

/// How far ahead to look, in directives and in lines of output.
const DIRECTIVES_AHEAD: usize = 12;
const LINES_AHEAD: usize = 4000;
/// The same for a `-NEXT` or `-EMPTY`, each line before which would need a directive.
const LINES_AHEAD_IN_CHAIN: usize = 200;
/// The likeness that a line needs when nothing else says where a directive belongs.
const ENOUGH: f32 = 0.5;
/// The cost of a directive more or fewer. Two of these outweigh rewriting one entirely.
const GAP: f32 = 0.4;

pub(super) enum Step {
    /// The directive stands for `line`, and the lines `inserted` need directives of their own.
    Match {
        inserted: Range<usize>,
        line: usize,
    },
    Remove,
}

/// The steps worth trying for `failing`, the best first. `lines[0]` is the rest of the line of the
/// last match, unless `at_start`.
pub(super) fn first_steps(
    file: &CheckFile,
    failing: Directive,
    lines: &[&str],
    at_start: bool,
    variables: &Variables,
) -> Vec<Step> {
    let is_chained = matches!(failing.kind(), Kind::Next | Kind::Empty);
    let ahead = if is_chained { LINES_AHEAD_IN_CHAIN } else { LINES_AHEAD };
    let lines: Vec<Line> = lines.iter().take(ahead).map(|text| Line::new(text)).collect();
    let only = |line: usize| Step::Match { inserted: line..line, line };
    match failing.kind() {
        Kind::Same => lines
            .first()
            .filter(|rest| !rest.atoms.is_empty())
            .map(|_| only(0))
            .into_iter()
            .collect(),
        Kind::Dag => {
            unclaimed_lines(file, failing, &lines, variables).into_iter().map(only).collect()
        }
        _ => {
            let block = file
                .directives()
                .skip(failing.index())
                .take_while(|next| next.kind() != Kind::Label);
            let ordered =
                block.filter(|next| matches!(next.kind(), Kind::Plain | Kind::Next | Kind::Empty));
            let wanted: Vec<Wanted> =
                ordered.take(DIRECTIVES_AHEAD).map(|next| Wanted::new(next, variables)).collect();
            Table::new(&wanted, &lines).first_steps(usize::from(!at_start).min(lines.len()))
        }
    }
}

struct Line<'a> {
    text: &'a str,
    atoms: HashSet<&'a str>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Self {
        Line { text, atoms: atoms(text).filter(|atom| !atom.trim_ascii().is_empty()).collect() }
    }
}

/// The fixed text of a directive.
struct Wanted {
    kind: Kind,
    /// Each with those of its atoms that have not come before, so that a long list does not outweigh the rest.
    stretches: Vec<(String, Vec<String>)>,
}

impl Wanted {
    fn new(directive: Directive, variables: &Variables) -> Self {
        let stretches = directive.pieces().filter_map(|piece| match piece.kind {
            PieceKind::Text => Some(piece.text.to_str_lossy().trim_ascii().to_owned()),
            PieceKind::Use => variables.value(piece.uses.first()?).map(str::to_owned),
            _ => None,
        });
        let mut seen = HashSet::new();
        let with_atoms = |text: String| {
            let words =
                atoms(&text).filter(|atom| !atom.trim_ascii().is_empty()).map(str::to_owned);
            let new = words.filter(|atom| seen.insert(atom.clone())).collect();
            (text, new)
        };
        Wanted { kind: directive.kind(), stretches: stretches.map(with_atoms).collect() }
    }

    /// The share of the fixed text that `line` has, from 0 to 1. Words count more than numbers.
    fn likeness(&self, line: &Line) -> f32 {
        if self.kind == Kind::Empty || line.atoms.is_empty() {
            return f32::from(self.kind == Kind::Empty && line.text.is_empty());
        }
        let (mut found, mut total) = (0.0, 0.0);
        for (stretch, atoms) in &self.stretches {
            let is_whole = line.text.contains(stretch.as_str());
            for atom in atoms {
                let is_word = atom.len() > 1 && !atom.as_bytes()[0].is_ascii_digit();
                let weight = if is_word { 3.0 } else { 1.0 };
                total += weight;
                found += weight
                    * if is_whole {
                        1.0
                    } else {
                        0.95 * f32::from(line.atoms.contains(atom.as_str()))
                    };
            }
        }
        if total == 0.0 { ENOUGH } else { found / total }
    }
}

/// For a `-DAG`: the lines most like it that no other directive of its group describes fully.
fn unclaimed_lines(
    file: &CheckFile,
    failing: Directive,
    lines: &[Line],
    variables: &Variables,
) -> Vec<usize> {
    let is_dag = |other: &Directive| other.kind() == Kind::Dag;
    let before = file.directives().take(failing.index()).rev().take_while(is_dag);
    let group = before.chain(file.directives().skip(failing.index() + 1).take_while(is_dag));
    let mut claimed = HashSet::new();
    for other in group.map(|other| Wanted::new(other, variables)) {
        let own = (0..lines.len())
            .find(|line| !claimed.contains(line) && other.likeness(&lines[*line]) == 1.0);
        claimed.extend(own);
    }
    let wanted = Wanted::new(failing, variables);
    let free = (0..lines.len()).filter(|line| !claimed.contains(line));
    let mut ranked: Vec<(usize, f32)> =
        free.map(|line| (line, wanted.likeness(&lines[line]))).collect();
    ranked.retain(|(_, likeness)| *likeness >= ENOUGH);
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    ranked.into_iter().take(3).map(|(line, _)| line).collect()
}

/// Scores of the best alignments of the directives from each one on with the lines from each one on.
struct Table<'a> {
    wanted: &'a [Wanted],
    lines: &'a [Line<'a>],
    best: Vec<Vec<f32>>,
}

impl<'a> Table<'a> {
    fn new(wanted: &'a [Wanted], lines: &'a [Line<'a>]) -> Self {
        let mut table =
            Table { wanted, lines, best: vec![vec![0.0; lines.len() + 1]; wanted.len() + 1] };
        for directive in (0..wanted.len()).rev() {
            for line in (0..=lines.len()).rev() {
                let mut score = table.best[directive + 1][line] - GAP;
                if line < lines.len() {
                    let skipping = table.best[directive][line + 1] - table.skip_cost(directive);
                    score = score.max(skipping).max(table.matching(directive, line));
                }
                table.best[directive][line] = score;
            }
        }
        table
    }

    fn skip_cost(&self, directive: usize) -> f32 {
        if self.wanted[directive].kind == Kind::Plain { 0.0 } else { GAP }
    }

    fn matching(&self, directive: usize, line: usize) -> f32 {
        2.0 * self.wanted[directive].likeness(&self.lines[line]) - 0.5
            + self.best[directive + 1][line + 1]
    }

    fn first_steps(&self, first: usize) -> Vec<Step> {
        let is_plain = self.wanted[0].kind == Kind::Plain;
        let heads_chain = self.wanted.get(1).is_some_and(|next| next.kind != Kind::Plain);
        let matches = (first..self.lines.len())
            .filter(|&line| !is_plain || self.is_credible(line, first))
            .map(|line| {
                let inserted = if is_plain { line..line } else { first..line };
                (
                    self.matching(0, line) - GAP * inserted.len() as f32,
                    Step::Match { inserted, line },
                )
            });
        let mut steps: Vec<(f32, Step)> = matches.collect();
        // Dropping a directive weakens nothing only while a -NEXT still pins its neighbours together.
        let next_is_there =
            || self.lines[first..].iter().any(|line| self.wanted[1].likeness(line) >= ENOUGH);
        if !is_plain || heads_chain && next_is_there() {
            steps.push((self.best[1][first] - GAP, Step::Remove));
        }
        steps.sort_by(|left, right| right.0.total_cmp(&left.0));
        steps.into_iter().take(3).map(|(_, step)| step).collect()
    }

    /// Whether a plain directive can be taken to have meant `line`: it is like it, or it is the only
    /// line left before the next directive's, or the `-NEXT` after the directive matches below it.
    fn is_credible(&self, line: usize, first: usize) -> bool {
        let next_is_below = match (self.wanted.get(1), self.lines.get(line + 1)) {
            (Some(next), Some(below)) => {
                next.likeness(below) == 1.0 && (next.kind == Kind::Next || line == first)
            }
            (None, None) => line == first,
            _ => false,
        };
        !self.lines[line].atoms.is_empty()
            && (next_is_below || self.wanted[0].likeness(&self.lines[line]) >= ENOUGH)
    }
}
