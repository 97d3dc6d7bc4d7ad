//! Where checks go in a test written in LLVM IR: which lines stay, and the slots between them.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use alight_test_text::functions::{Header, header};

use super::sharing::{Block, Listing, Sharing};
use super::{Fidelity, Job};
use crate::comment::{ANYTHING, BANNER, CheckLine, LIT_KEYWORDS, UNUSED_PREFIXES, comment_text};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::digits;
use crate::source::{Draft, Line};

/// How much of the test a generator takes charge of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Function bodies alone.
    Functions,
    /// Also the checks of globals between functions, and all indentation.
    Module,
}

pub(super) enum Piece<'a> {
    /// A line of the test, to follow the given indentation.
    Kept(&'static str, &'a [u8]),
    /// The place for a function's checks, with the options in force there. If other parts of a
    /// `split-file` test have a function of that name, it names its own part.
    Function(&'a str, Option<&'a str>, Rc<ScriptOptions>),
    /// Takes back the empty comments just above.
    NoSeparator,
    /// The place for checks of global variables.
    Globals(Rc<ScriptOptions>),
    /// The place for the checks of all functions, under `--include-generated-funcs`.
    AllFunctions,
}

pub(super) struct Layout<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// The options in force at the end of the test.
    pub options: Rc<ScriptOptions>,
    /// How many blank lines belong to the list of unused prefixes, and come or go with it.
    pub gap: usize,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Between,
    /// After `define`, where only comments have come so far.
    Opening(&'a str),
    Body,
    /// In a function that `--function` does not select.
    Unselected,
}

impl<'a> Layout<'a> {
    /// With `all_at_end`, no function gets a place of its own.
    pub fn new(job: &'a Job, reach: Reach, all_at_end: bool) -> Result<Self, Problem> {
        let mut planner = Planner {
            job,
            reach,
            place: Place::Between,
            part: None,
            dropped_last: false,
            placed_globals: false,
        };
        let mut layout = Self::by_line(job, |layout, _, line| match all_at_end {
            true if is_old_check(job, &line.text) => {}
            true => layout.keep(line),
            false => planner.place(layout, line),
        })?;
        if all_at_end {
            let globals = Piece::Globals(Rc::clone(&layout.options));
            layout.pieces.extend([globals, Piece::AllFunctions]);
        }
        if planner.part.is_some() {
            layout.forget_needless_parts();
        }
        Ok(layout)
    }

    /// Has `place` add the pieces for each line and its number, apart from the banner, the list of unused
    /// prefixes and what `--disable` covers.
    pub fn by_line(
        job: &'a Job,
        mut place: impl FnMut(&mut Self, usize, &'a Line),
    ) -> Result<Self, Problem> {
        let (lines, gap) = without_unused_prefixes(job);
        let mut changes = option_changes(job, &lines)?.into_iter().peekable();
        let banner = format!("{} {BANNER}", job.comment_marker());
        let (pieces, options) = (Vec::with_capacity(lines.len()), Rc::new(job.options.clone()));
        let mut layout = Layout { pieces, options, gap };
        for &(number, line) in &lines {
            if let Some((_, options)) = changes.next_if(|change| change.0 == number) {
                layout.options = Rc::new(options);
            }
            match &*line.text {
                text if text.starts_with(&banner) => {}
                _ if layout.options.has(Key::Disable) => layout.keep(line),
                _ => place(&mut layout, number, line),
            }
        }
        Ok(layout)
    }

    fn keep(&mut self, line: &'a Line) {
        self.pieces.push(Piece::Kept("", line.bytes));
    }

    fn forget_needless_parts(&mut self) {
        let mut counts = HashMap::<&str, usize>::new();
        for piece in &self.pieces {
            if let Piece::Function(name, ..) = piece {
                *counts.entry(name).or_default() += 1;
            }
        }
        for piece in &mut self.pieces {
            if let Piece::Function(name, part, _) = piece {
                part.take_if(|_| counts[name] == 1);
            }
        }
    }
}

/// The file that `split-file` starts at this line.
pub(crate) fn part_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("//").or_else(|| line.get(1..))?;
    rest.strip_prefix("--- ").map(str::trim_ascii)
}

/// Ends the test with a directive for each unused prefix, which FileCheck would reject.
pub(super) fn list_unused(
    job: &Job,
    options: &ScriptOptions,
    gap: usize,
    unused: &[&str],
    draft: &mut Draft,
) {
    let partners = job.partner.unwrap_or_default().iter().map(String::as_str);
    let unused = BTreeSet::from_iter(unused.iter().copied().chain(partners));
    if unused.is_empty() || options.has(Key::NoUnusedPrefixes) {
        return;
    }
    let marker = job.comment_marker();
    (0..gap).for_each(|_| draft.line(""));
    draft.line(format_args!("{marker}{marker} {UNUSED_PREFIXES}"));
    for prefix in unused {
        draft.line(format_args!("{marker} {prefix}: {ANYTHING}"));
    }
}

/// Fills [`Piece::AllFunctions`], with the line `separator` between blocks.
pub(super) fn write_all_blocks<'r, L: Listing>(
    sharing: &mut Sharing<'r, L>,
    separator: &str,
    draft: &mut Draft,
    mut write: impl FnMut(&Block<'r, L>, &mut Draft),
) {
    let blocks = sharing.all_blocks();
    for (index, block) in blocks.iter().skip_while(|block| block.is_none()).enumerate() {
        if index > 0 {
            draft.line(separator);
        }
        if let Some(block) = block {
            write(block, draft);
        }
    }
}

struct Planner<'a> {
    job: &'a Job<'a>,
    reach: Reach,
    place: Place<'a>,
    /// The file that `split-file` makes of the current line.
    part: Option<&'a str>,
    dropped_last: bool,
    placed_globals: bool,
}

impl<'a> Planner<'a> {
    fn place(&mut self, layout: &mut Layout<'a>, line: &'a Line) {
        let text = &*line.text;
        let options = Rc::clone(&layout.options);
        if let Place::Opening(function) = self.place {
            if text.is_empty() {
                return;
            }
            let is_for_mir = self.job.partner.is_some() && text.contains("-LABEL: name: ");
            if text.trim_ascii_start().starts_with(';') && !self.job.owns(text) && !is_for_mir {
                return layout.keep(line);
            }
            layout.pieces.push(Piece::Function(function, self.part, Rc::clone(&options)));
            self.place = Place::Body;
        }
        self.part = part_name(text).or(self.part);
        let defined = defined_function(text, self.job.fidelity);
        if defined.is_some() && !std::mem::replace(&mut self.placed_globals, true) {
            layout.pieces.push(Piece::Globals(Rc::clone(&options)));
        }
        self.dropped_last = self.drops(text);
        if self.dropped_last {
            return;
        }
        self.keep_input(layout, line);
        // The scripts miss the end of a function unless its brace has a line to itself.
        let may_start = self.job.corrects() || matches!(self.place, Place::Between);
        match defined.filter(|_| may_start) {
            Some(name) if options.value(Key::Function).is_none_or(|only| only == name) => {
                self.place = Place::Opening(name);
            }
            Some(_) if self.job.corrects() => self.place = Place::Unselected,
            _ if text.trim_ascii_start() == "}" => self.place = Place::Between,
            _ => {}
        }
    }

    fn drops(&self, text: &str) -> bool {
        match (self.place, self.reach) {
            // The checks of machine IR are indented, and so are the lines between their blocks.
            (Place::Body, _) if self.job.partner.is_some() => text == ";" || self.job.owns(text),
            (Place::Body, _) => is_separator(text) || self.job.owns(text),
            (Place::Between, Reach::Module) => {
                let checks_global =
                    || self.dropped_last || text.contains('@') || text.contains("[[");
                text.trim_ascii_start() == ";." || self.job.owns(text) && checks_global()
            }
            _ => false,
        }
    }

    fn keep_input(&self, layout: &mut Layout<'a>, line: &'a Line) {
        let code = line.bytes.trim_ascii_start();
        if self.reach == Reach::Functions || code.len() == line.bytes.len() {
            return layout.keep(line);
        }
        let version = layout.options.version();
        let is_nested = version >= 6 && code.starts_with(b"#dbg_")
            || version >= 7 && is_switch_case(line.text.trim_ascii_start());
        let indent = if is_nested { "    " } else { "  " };
        layout.pieces.push(Piece::Kept(indent, code));
    }
}

fn is_separator(text: &str) -> bool {
    matches!(text.trim_ascii_start(), ";" | ";.")
}

fn is_old_check(job: &Job, text: &str) -> bool {
    let marker = if job.comment_marker() == "#" { ";" } else { job.comment_marker() };
    let comment = text.trim_ascii_start().strip_prefix(marker);
    comment.is_some_and(|comment| matches!(comment, "" | ".") || job.owns(text))
}

fn is_switch_case(code: &str) -> bool {
    let after_type = code.strip_prefix('i').and_then(digits);
    let after_value = after_type.and_then(|(_, rest)| digits(rest.strip_prefix(' ')?));
    after_value.is_some_and(|(_, rest)| rest.starts_with(", label %"))
}

/// The function that a `define` line names. The scripts cannot read a name that needs its quotes.
pub(super) fn defined_function(line: &str, fidelity: Fidelity) -> Option<&str> {
    let Header { symbol, signature, .. } = header(line).filter(|header| header.is_llvm)?;
    let rest = signature.trim_ascii_start();
    let is_read = match fidelity {
        Fidelity::Corrected => rest.starts_with('(') || rest.is_empty(),
        Fidelity::Script => rest.starts_with('(') && !symbol.needs_quotes(),
    };
    is_read.then(|| symbol.name())
}

/// The test's lines, numbered from 1, less the list of unused prefixes and its [`Layout::gap`]. The
/// scripts discard all that follows the list; input that someone added there is kept.
fn without_unused_prefixes<'a>(job: &'a Job) -> (Vec<(usize, &'a Line<'a>)>, usize) {
    let mut lines: Vec<_> = (1..).zip(&job.source.lines).collect();
    let is_note = |text: &str| text.len() > UNUSED_PREFIXES.len() && text.contains(UNUSED_PREFIXES);
    let Some(note) = lines.iter().position(|(_, line)| is_note(&line.text)) else {
        return (lines, 0);
    };
    let mut below = lines.split_off(note);
    below.retain(|(_, line)| {
        let is_entry =
            CheckLine::generated(&line.text).is_some_and(|entry| entry.pattern == ANYTHING);
        !is_entry && !is_note(&line.text)
    });
    let is_input = |text: &str| match comment_text(text) {
        Some(_) if job.corrects() => !is_old_check(job, text),
        Some(comment) => LIT_KEYWORDS.iter().any(|word| comment.split(':').next() == Some(word)),
        None => !text.is_empty(),
    };
    if below.iter().any(|(_, line)| is_input(&line.text)) {
        lines.extend(below);
        return (lines, 0);
    }
    let gap =
        lines.iter().rev().take_while(|(_, line)| job.is_recent() && line.text.is_empty()).count();
    lines.truncate(lines.len() - gap);
    (lines, gap)
}

/// The options in force from each line that has `UTC_ARGS`.
fn option_changes(
    job: &Job,
    lines: &[(usize, &Line)],
) -> Result<Vec<(usize, ScriptOptions)>, Problem> {
    let mut comments = Vec::new();
    for &(number, line) in lines {
        if let Some(parsed) = ScriptOptions::in_comment(&line.text) {
            comments.push((number, parsed.map_err(|cause| Problem::at(number, cause))?));
        }
    }
    let mut options = job.options.clone();
    // The scripts read the test twice, and start the second reading with the first one's options.
    if !job.corrects() {
        options = comments.iter().fold(options, |options, (_, later)| options.then(later));
    }
    for (_, comment) in &mut comments {
        options = options.then(comment);
        *comment = options.clone();
    }
    Ok(comments)
}
