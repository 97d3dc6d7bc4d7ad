//! Merge conflicts. Those that enclose only generated checks vanish when the checks are rewritten.

use bstr::ByteSlice;

use crate::comment::{CheckLine, LIT_KEYWORDS, comment_text};
use crate::generate::Fidelity;
use crate::options::Key;
use crate::problem::Problem;
use crate::source::Source;
use crate::task::Task;

/// A file with conflict markers.
pub(crate) struct Conflicted<'a> {
    /// The text before each conflict, and the conflict.
    conflicts: Vec<(Vec<&'a [u8]>, Conflict<'a>)>,
    ending: Vec<&'a [u8]>,
}

struct Conflict<'a> {
    /// The lines of its first and last markers.
    line: usize,
    last_line: usize,
    /// Ours, then theirs: each line with its number.
    sides: [Vec<(usize, &'a [u8])>; 2],
}

/// Whether `line` is one of git's markers: seven of `sign`, then perhaps a branch's name.
fn is_marker(line: &[u8], sign: u8) -> bool {
    line.strip_prefix(&[sign; 7])
        .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

impl<'a> Conflicted<'a> {
    /// `None` if `text` has no conflict.
    pub fn parse(text: &'a [u8]) -> Result<Option<Self>, Problem> {
        if !text.starts_with(b"<<<<<<<") && !text.contains_str("\n<<<<<<<") {
            return Ok(None);
        }
        let mut file = Conflicted { conflicts: Vec::new(), ending: Vec::new() };
        let mut lines = (1..).zip(text.lines_with_terminator());
        while let Some((start, line)) = lines.next() {
            if !is_marker(line, b'<') {
                file.ending.push(line);
                continue;
            }
            let mut section = |closer| {
                let mut taken = Vec::new();
                for (number, line) in lines.by_ref() {
                    match is_marker(line, closer) {
                        true => return Ok((taken, number)),
                        false => taken.push((number, line)),
                    }
                }
                Err(Problem::at(start, "this merge conflict is never closed"))
            };
            let ((mut ours, _), (theirs, last_line)) = (section(b'=')?, section(b'>')?);
            let base = ours.iter().position(|(_, line)| is_marker(line, b'|'));
            ours.truncate(base.unwrap_or(ours.len()));
            let conflict = Conflict { line: start, last_line, sides: [ours, theirs] };
            file.conflicts.push((std::mem::take(&mut file.ending), conflict));
        }
        Ok(Some(file).filter(|file| !file.conflicts.is_empty()))
    }

    pub fn first_line(&self) -> usize {
        self.conflicts[0].1.line
    }

    /// Our side, provided that the sides differ in nothing but comments that may be checks.
    pub fn ours(&self) -> Result<Vec<u8>, Problem> {
        for (_, conflict) in &self.conflicts {
            let [ours, theirs] = conflict.sides.each_ref().map(|side| {
                side.iter()
                    .filter(|(_, line)| !may_be_generated(&line.to_str_lossy()))
                    .collect::<Vec<_>>()
            });
            let common =
                ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours.1 == theirs.1).count();
            if let Some((line, _)) = ours.get(common).or(theirs.get(common)) {
                return Err(Problem::at(
                    *line,
                    "this line is in a merge conflict and is not a generated check; resolve it by hand",
                ));
            }
        }
        Ok(self.taking(|_| 0))
    }

    fn taking(&self, side_of: impl Fn(usize) -> usize) -> Vec<u8> {
        let pieces = self.conflicts.iter().enumerate().flat_map(|(index, (before, conflict))| {
            before
                .iter()
                .copied()
                .chain(conflict.sides[side_of(index)].iter().map(|(_, line)| *line))
        });
        bstr::concat(pieces.chain(self.ending.iter().copied()))
    }

    /// Refuses if the new text depends on which side was taken, so that nothing written by hand is lost.
    pub fn require_generated(&self, task: &Task) -> Result<(), Problem> {
        let options = task.options.with(Key::ResetVariableNames);
        let result = |side_of: &dyn Fn(usize) -> usize| {
            let text = self.taking(side_of);
            let generated = task.generate(&Source::new(&text), &options, Fidelity::Corrected)?;
            let lines = generated.text.lines().filter(|line| line.trim_ascii() != b";");
            Ok(bstr::join("\n", lines))
        };
        let ours = result(&|_| 0)?;
        if result(&|_| 1)? == ours {
            return Ok(());
        }
        let mut conflicts = self.conflicts.iter().enumerate();
        let culprit = conflicts
            .find(|(index, _)| result(&|other| usize::from(other == *index)).as_ref() != Ok(&ours));
        let line = culprit.map_or(self.first_line(), |(_, (_, conflict))| conflict.line);
        Err(Problem::at(
            line,
            "this merge conflict holds comments or checks that are not generated; resolve it by hand",
        ))
    }

    /// The line of the file that is line `line` of [`Self::ours`].
    pub fn line_in_file(&self, line: usize) -> usize {
        let mut kept = 0;
        let mut skipped = 0;
        for (before, conflict) in &self.conflicts {
            kept += before.len();
            if line <= kept {
                break;
            }
            if let Some((number, _)) = conflict.sides[0].get(line - kept - 1) {
                return *number;
            }
            kept += conflict.sides[0].len();
            skipped = conflict.last_line - kept;
        }
        line + skipped
    }
}

fn may_be_generated(line: &str) -> bool {
    match CheckLine::generated(line) {
        Some(directive) => !LIT_KEYWORDS.contains(&directive.prefix) && !line.contains("UTC_ARGS:"),
        None => matches!(comment_text(line).map(str::trim_ascii), Some("" | ".")),
    }
}
