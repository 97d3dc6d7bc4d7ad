//! Functions in assembly that was printed with `-asm-verbose=false`, which has no comments to go by.

use super::Printed;
use crate::scan::{BLANKS, unquoted};

/// The starts of lines that may come between a function's label and its first instruction.
const PROLOGUE: &[&str] = &[
    ".cfi_startproc",
    ".cfi_personality",
    ".cfi_lsda",
    ".seh_proc",
    ".Lfunc_begin",
    "Lfunc_begin",
];
/// The starts of lines that follow its last.
const EPILOGUE: &[&str] = &[".Lfunc_end", "Lfunc_end", "$func_end", ".seh_endproc"];

/// Those of the functions that the test has `defined`.
pub(super) fn functions<'a>(
    output: &'a str,
    is_defined: impl Fn(&str) -> bool,
) -> Vec<Printed<'a>> {
    let (mut functions, mut rest) = (Vec::new(), output);
    let starts_with = |line: &str, starts: &[&str]| {
        starts.iter().any(|start| line.trim_start_matches(BLANKS).starts_with(start))
    };
    let has_end_labels = output.contains(".Lfunc_end");
    while let Some((line, after)) = rest.split_once('\n') {
        rest = after;
        let Some(label) = line.strip_suffix(':').map(unquoted) else { continue };
        let names = [Some(label), label.strip_prefix(['_', '.'])];
        let Some(name) = names.into_iter().flatten().find(|name| is_defined(name)) else {
            continue;
        };
        let length = |text: &str, is_inside: &dyn Fn(&str) -> bool| {
            text.split_inclusive('\n')
                .take_while(|line| is_inside(line))
                .map(str::len)
                .sum::<usize>()
        };
        let text = &rest[length(rest, &|line| starts_with(line, PROLOGUE))..];
        // Where no label ends a function, a blank line does.
        let is_last = |line: &str| line == "\n" || starts_with(line, &[".cfi_endproc"]);
        let is_inside =
            |line: &str| !starts_with(line, EPILOGUE) && (has_end_labels || !is_last(line));
        let body;
        (body, rest) = text.split_at(length(text, &is_inside));
        functions.push(Printed {
            name,
            label: line.to_owned(),
            body: body.trim_ascii_end(),
            is_cut_short: false,
        });
    }
    functions
}
