//! Where MIR checks go, in a `.mir` file's documents or in the functions of an IR file.

use super::document_name;
use crate::comment::{ANYTHING, BANNER, CheckLine, UNUSED_PREFIXES};
use crate::generate::{Job, layout};
use crate::scan::{digits, span1};
use crate::source::Draft;

#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub function: &'a str,
    /// Whether the checks stand inside the function's only block, and so leave out its label.
    pub is_inside_block: bool,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Outside,
    /// In a YAML document, before any name.
    Document,
    /// Between a function's `name:` and its `body:`.
    Fields(&'a str),
    /// In a body, before its first instruction.
    Opening(Slot<'a>),
    /// In a body that this line ends.
    Until(&'static str),
}

/// The script lists no unused prefixes, and leaves such a list where it is.
pub(super) fn lists_unused(job: &Job) -> bool {
    job.corrects() || job.partner.is_some()
}

/// Copies the test less its old checks, and calls `fill` where each function's new ones go.
pub(super) fn copy_test<'a>(
    job: &'a Job,
    banner: &str,
    draft: &mut Draft,
    mut fill: impl FnMut(Slot<'a>, &mut Draft),
) {
    let mut place = Place::Outside;
    let mut in_unused_list = false;
    for (index, line) in job.source.lines.iter().enumerate() {
        let text = &*line.text;
        if text == banner || job.corrects() && index == 0 && text.contains(BANNER) {
            continue;
        }
        let is_entry = || CheckLine::generated(text).is_some_and(|it| it.pattern == ANYTHING);
        in_unused_list = lists_unused(job) && text.contains(UNUSED_PREFIXES)
            || in_unused_list && (job.owns(text) || is_entry());
        if let Place::Opening(slot) = place
            && !precedes_checks(text, slot)
        {
            fill(slot, draft);
            place = Place::Until(if slot.is_inside_block { "..." } else { "}" });
        }
        // The script also discards every other comment in a function.
        let is_dropped = job.owns(text)
            || !job.corrects() && text.trim_ascii_start().starts_with(';')
            || text.trim_ascii() == ";" && (job.partner.is_none() || text != ";");
        if !in_unused_list && (matches!(place, Place::Outside) || !is_dropped) {
            draft.copy("", line.bytes);
        }
        place = match place {
            Place::Outside if text.trim_end_matches(['|', ' ']) == "---" => Place::Document,
            Place::Outside => match layout::defined_function(text, job.fidelity) {
                Some(function)
                    if job.corrects()
                        || !text.contains("@\"") && !function.contains(['-', '$']) =>
                {
                    Place::Opening(Slot { function, is_inside_block: false })
                }
                _ => place,
            },
            Place::Document if text.trim_ascii() == "..." => Place::Outside,
            Place::Document => document_name(text).map_or(place, Place::Fields),
            Place::Fields(function) if starts_body(text) => {
                let is_inside_block = count_blocks(job, index) == 1;
                let slot = Slot { function, is_inside_block };
                if is_inside_block {
                    Place::Opening(slot)
                } else {
                    fill(slot, draft);
                    Place::Until("...")
                }
            }
            Place::Until(end) if text.trim_ascii() == end => Place::Outside,
            // The script misses a function that follows another with no `...` between them.
            Place::Until(_) if job.corrects() && text == "---" => Place::Document,
            _ => place,
        };
    }
}

fn starts_body(line: &str) -> bool {
    let value = line.trim_start_matches(' ').strip_prefix("body:");
    value.is_some_and(|value| value.trim_start_matches(' ').starts_with('|'))
}

fn is_block_label(line: &str) -> bool {
    let number = line.trim_start_matches(' ').strip_prefix("bb.").and_then(digits);
    number.is_some() && line.ends_with(':')
}

/// The blocks from line `start` up to the next function.
fn count_blocks(job: &Job, start: usize) -> usize {
    let lines = job.source.lines[start..].iter().map(|line| &*line.text);
    lines
        .take_while(|line| document_name(line).is_none())
        .filter(|line| is_block_label(line))
        .count()
}

/// Comments stay above the checks, as do a block's label and its `liveins:` and the like.
fn precedes_checks(line: &str, slot: Slot) -> bool {
    let code = line.trim_start_matches(' ');
    let field = span1(code, |byte| byte.is_ascii_lowercase());
    let is_field = field.is_some_and(|(_, rest)| rest == ":" || rest.starts_with(": "));
    code.is_empty()
        || code.starts_with(';')
        || slot.is_inside_block && (is_field || is_block_label(code))
}
