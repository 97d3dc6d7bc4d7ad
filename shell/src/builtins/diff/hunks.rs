//! Prints the differences between two lists of lines, in the unified or the context format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

/// Past this the diff is still right, but may be longer than it need be.
const SEARCH_TIME: Duration = Duration::from_millis(500);

type Lines<'a> = [Vec<Cow<'a, [u8]>>; 2];

pub(super) fn write(
    out: &mut Vec<u8>,
    paths: &[PathBuf; 2],
    lines: &Lines,
    unified: bool,
    context: usize,
) -> io::Result<()> {
    let marks = if unified { ["---", "+++"] } else { ["***", "---"] };
    for (mark, path) in marks.iter().zip(paths) {
        writeln!(out, "{mark} {}", path.display())?;
    }
    let edits = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &lines[0],
        &lines[1],
        Some(Instant::now() + SEARCH_TIME),
    );
    for hunk in similar::group_diff_ops(edits, context.min(lines[0].len())) {
        if unified { unified_hunk(out, &hunk, lines) } else { context_hunk(out, &hunk, lines) }?;
    }
    Ok(())
}

fn range(edit: &DiffOp, side: usize) -> Range<usize> {
    if side == 0 { edit.old_range() } else { edit.new_range() }
}

fn span(hunk: &[DiffOp], side: usize) -> Range<usize> {
    hunk.iter()
        .map(|edit| range(edit, side))
        .reduce(|first, next| first.start..next.end)
        .unwrap_or_default()
}

fn unified_hunk(out: &mut Vec<u8>, hunk: &[DiffOp], lines: &Lines) -> io::Result<()> {
    let [old, new] = [0, 1].map(|side| match span(hunk, side) {
        span if span.len() == 1 => span.end.to_string(),
        span => format!("{},{}", span.start + usize::from(!span.is_empty()), span.len()),
    });
    writeln!(out, "@@ -{old} +{new} @@")?;
    for edit in hunk {
        if edit.tag() == DiffTag::Equal {
            write_lines(out, " ", &lines[0][edit.old_range()])?;
        } else {
            write_lines(out, "-", &lines[0][edit.old_range()])?;
            write_lines(out, "+", &lines[1][edit.new_range()])?;
        }
    }
    Ok(())
}

fn context_hunk(out: &mut Vec<u8>, hunk: &[DiffOp], lines: &Lines) -> io::Result<()> {
    writeln!(out, "***************")?;
    for (side, mark) in ["*", "-"].into_iter().enumerate() {
        let span = span(hunk, side);
        let numbers = if span.len() > 1 {
            format!("{},{}", span.start + 1, span.end)
        } else {
            span.end.to_string()
        };
        writeln!(out, "{} {numbers} {}", mark.repeat(3), mark.repeat(4))?;
        if hunk.iter().all(|edit| edit.tag() == DiffTag::Equal || range(edit, side).is_empty()) {
            continue;
        }
        for edit in hunk {
            let margin = match edit.tag() {
                DiffTag::Equal => "  ",
                DiffTag::Delete => "- ",
                DiffTag::Insert => "+ ",
                DiffTag::Replace => "! ",
            };
            write_lines(out, margin, &lines[side][range(edit, side)])?;
        }
    }
    Ok(())
}

fn write_lines(out: &mut Vec<u8>, margin: &str, lines: &[Cow<[u8]>]) -> io::Result<()> {
    for line in lines {
        out.extend(margin.as_bytes());
        for chunk in line.utf8_chunks() {
            write!(out, "{}{}", chunk.valid(), chunk.invalid().escape_ascii())?;
        }
        if !line.ends_with(b"\n") {
            out.extend(b"\n\\ No newline at end of file\n");
        }
    }
    Ok(())
}
