//! LLVM's "possible intended match": the nearby input at the least edit distance from a pattern.

use crate::check_file::{NumberValue, Role};
use crate::{CheckFile, Kind, parse};

const BYTES_SEARCHED: usize = 4096;
/// In hundredths of an edit, which is also what skipping a line costs.
const WORST_SCORE: usize = 5000;

/// The offset in `input` to suggest for directive `index`, unless that is where the search began.
pub(super) fn intended_match(file: &CheckFile, index: usize, input: &[u8]) -> Option<usize> {
    let example = example(file, index);
    let mut distances = Distances::new(&example);
    let (mut best, mut best_score) = (0, WORST_SCORE);
    let mut lines_skipped = 0;
    for (at, &byte) in input.iter().enumerate().take(BYTES_SEARCHED) {
        lines_skipped += usize::from(byte == b'\n');
        let candidate = &input[at..input.len().min(at + example.len())];
        let candidate = &candidate[..memchr::memchr(b'\n', candidate).unwrap_or(candidate.len())];
        let least_score = 100 * (example.len() - candidate.len()) + lines_skipped;
        if byte == b' ' || byte == b'\t' || least_score >= best_score {
            continue;
        }
        let score = 100 * distances.to(candidate) + lines_skipped;
        if score < best_score {
            (best, best_score) = (at, score);
        }
    }
    (best != 0).then_some(best)
}

/// The text of a fixed pattern, or else the regex that LLVM would build, less its substitutions.
fn example(file: &CheckFile, index: usize) -> Vec<u8> {
    let directive = file.directive(index);
    if directive.kind() == Kind::Empty {
        return b"(\n$)".to_vec();
    } else if file.is_fixed(index) {
        return directive.pattern().to_vec();
    }
    let [start, end] =
        if file.covers_lines(index) { parse::line_anchors(&file.options) } else { ["", ""] };
    let mut regex = start.as_bytes().to_vec();
    for part in file.parts(index) {
        let text = &file.patterns[part.span.range()];
        let inside = || &file.patterns[part.inside()];
        let (body, is_group) = match part.role {
            Role::Text => (escape(text), false),
            Role::Regex { grouped, .. } => (inside().to_vec(), grouped),
            Role::Define { variable, .. } => {
                (inside()[file.variable_name(variable).len() + 1..].to_vec(), true)
            }
            Role::Use { .. } => continue,
            Role::Repeat { group, .. } => (format!("\\{group}").into_bytes(), false),
            Role::Number(number) => {
                let block = &file.tables.numbers[number as usize];
                let is_wild = matches!(block.value, NumberValue::Any(_));
                (
                    if is_wild { block.format.regex().into_bytes() } else { vec![] },
                    block.defines.is_some(),
                )
            }
        };
        regex.extend(
            is_group.then_some(b'(').into_iter().chain(body).chain(is_group.then_some(b')')),
        );
    }
    regex.extend(end.bytes());
    regex
}

fn escape(text: &[u8]) -> Vec<u8> {
    let backslash = |byte| b"()^$|*+?.[]\\{}\0".contains(byte).then_some(b'\\');
    text.iter().flat_map(|byte| backslash(byte).into_iter().chain([*byte])).collect()
}

/// Levenshtein distances from one text, by Myers' bit-vector method, 64 rows of the table a word.
struct Distances {
    length: usize,
    /// For each word of rows and each byte, the rows whose byte that is.
    rows_with: Vec<[u64; 256]>,
    /// The rows in which the current column rises, and those in which it falls.
    slopes: Vec<(u64, u64)>,
}

impl Distances {
    /// Only this much of a pattern is compared, since the time grows with the square of its length.
    const LONGEST: usize = 2048;

    fn new(text: &[u8]) -> Self {
        let text = &text[..text.len().min(Self::LONGEST)];
        let mut rows_with = vec![[0; 256]; text.len().div_ceil(64)];
        for (row, &byte) in text.iter().enumerate() {
            rows_with[row / 64][usize::from(byte)] |= 1 << (row % 64);
        }
        Self { length: text.len(), slopes: vec![(0, 0); rows_with.len()], rows_with }
    }

    fn to(&mut self, other: &[u8]) -> usize {
        let other = &other[..other.len().min(Self::LONGEST)];
        self.slopes.fill((!0, 0));
        for &byte in other {
            let (mut grew, mut shrank) = (1, 0);
            for (rows_with, (rises, falls)) in self.rows_with.iter().zip(&mut self.slopes) {
                let equal = rows_with[usize::from(byte)];
                let vertical = equal | *falls;
                let equal = equal | shrank;
                let horizontal = ((equal & *rises).wrapping_add(*rises) ^ *rises) | equal;
                let (grows, shrinks) = (*falls | !(horizontal | *rises), *rises & horizontal);
                let (grows_below, shrinks_below) = (grows << 1 | grew, shrinks << 1 | shrank);
                (grew, shrank) = (grows >> 63, shrinks >> 63);
                (*rises, *falls) =
                    (shrinks_below | !(vertical | grows_below), grows_below & vertical);
            }
        }
        let mut distance = other.len();
        for (word, (rises, falls)) in self.slopes.iter().enumerate() {
            let rows = u64::MAX >> (64 - (self.length - 64 * word).min(64));
            distance = distance + (rises & rows).count_ones() as usize
                - (falls & rows).count_ones() as usize;
        }
        distance
    }
}

#[cfg(test)]
mod tests {
    use super::Distances;

    #[test]
    fn distances_are_levenshtein() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text = || (0..rng.usize(..200)).map(|_| rng.char('a'..='d')).collect::<String>();
        for _ in 0..200 {
            let (one, other) = (text(), text());
            assert_eq!(
                Distances::new(one.as_bytes()).to(other.as_bytes()),
                strsim::levenshtein(&one, &other)
            );
        }
    }
}
