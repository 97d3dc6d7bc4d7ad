//! Directives that hold for another reason than the one that they were written for.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use alight_filecheck::command::Call;
use alight_filecheck::{CheckFile, Directive, Input, Kind, Outcome, Piece};

/// A variable that names a value of one function, and is used in the checks of another.
pub struct StaleVariable<'a> {
    /// Its name.
    pub name: &'a str,
    /// The line of its first such use.
    pub line: usize,
    /// The line of its capture.
    pub captured_at: usize,
}

/// Those of `file`. Globals, attributes and metadata are rightly shared, so only variables that
/// capture a local value or a register count.
pub fn stale_variables(file: &CheckFile) -> Vec<StaleVariable<'_>> {
    let (mut captures, mut stale) = (HashMap::new(), Vec::new());
    let text = String::from_utf8_lossy(file.text());
    let called = LazyCell::new(|| {
        HashSet::from_iter(
            text.split('(').filter_map(|part| part.rsplit(|c| !is_in_name(c)).next()),
        )
    });
    let mut label = None;
    for directive in file.directives().filter(|directive| !directive.is_implicit()) {
        if directive.kind() == Kind::Label
            && starts_function(&String::from_utf8_lossy(directive.pattern()), || &called)
        {
            label = Some(directive.index());
        }
        for piece in directive.pieces() {
            for name in &piece.uses {
                if let Some((_, captured_at)) =
                    captures.get(name).copied().filter(|(own, _)| *own != label)
                {
                    captures.remove(name);
                    stale.push(StaleVariable { name, line: directive.line(), captured_at });
                }
            }
            match piece.defines.filter(|_| directive.kind() != Kind::Not) {
                Some(name)
                    if label.is_some() && !name.starts_with('$') && is_local(file, &piece) =>
                {
                    captures.insert(name, (label, directive.line()));
                }
                Some(name) => _ = captures.remove(name),
                None => {}
            }
        }
    }
    stale
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$".contains(c)
}

/// Labels also mark blocks and calls, which rightly share values. The test has each of the names
/// that are `called` before a parenthesis.
fn starts_function<'a>(label: &str, called: impl FnOnce() -> &'a HashSet<&'a str>) -> bool {
    let word = label
        .trim_start_matches("{{^}}")
        .trim_start()
        .split(|c| !is_in_name(c))
        .next()
        .unwrap_or_default();
    label.trim_start().starts_with('@')
        || ["define", "func", "function", "fn", "def"].contains(&word)
        || word.ends_with(".func")
        || (!word.is_empty()
            && !["call", "if", "for", "while", "switch"].contains(&word)
            && called().contains(word.strip_prefix('_').unwrap_or(word)))
}

/// Whether `capture` is of something like `%x`, `r1` or `v[0:1]` that an instruction names.
fn is_local(file: &CheckFile, capture: &Piece) -> bool {
    let written = String::from_utf8_lossy(&file.text()[capture.range.clone()]);
    let regex = written.split_once(':').map_or("", |(_, regex)| regex);
    let after = &file.text()[capture.range.end..];
    let is_register =
        regex.trim_start_matches(|c: char| c.is_ascii_lowercase()).starts_with("[0-9]")
            && !regex.starts_with('[');
    let is_value = regex.starts_with('%') || file.text()[..capture.range.start].ends_with(b"%");
    // The name of a type starts with `%` too.
    is_register || (is_value && after.starts_with(b" = ") && !after.starts_with(b" = type"))
}

/// Text that a `-NOT` forbids, between the matches of the `-DAG` group above it.
pub struct Unsearched {
    /// The line of the `-NOT`, or for an `--implicit-check-not` that of the group.
    pub line: usize,
    /// What it forbids.
    pub pattern: String,
    /// The line of the input that has that.
    pub input_line: usize,
}

/// Each group of several `-DAG`s, with the `-NOT`s after it. One before a group is often meant
/// for just the text before it.
fn guarded_groups(file: &CheckFile) -> Vec<(Vec<Directive<'_>>, Vec<Directive<'_>>)> {
    let directives = Vec::from_iter(file.directives());
    let runs = Vec::from_iter(directives.chunk_by(|one, other| one.kind() == other.kind()));
    let guarded = |at: usize| {
        let next = runs.get(at + 1).copied().unwrap_or_default();
        let nots = Vec::from_iter(next.iter().copied().filter(|it| it.kind() == Kind::Not));
        (runs[at].len() > 1 && !nots.is_empty()).then(|| (runs[at].to_vec(), nots))
    };
    (0..runs.len()).filter(|at| runs[*at][0].kind() == Kind::Dag).filter_map(guarded).collect()
}

/// Whether [`unsearched_text`] could find anything in a call with this `file`.
pub fn may_skip_text(file: &CheckFile) -> bool {
    file.directives().any(|it| it.kind() == Kind::Dag) && !guarded_groups(file).is_empty()
}

/// What the `-NOT`s of `call` would have found, had they searched the lines between a group's
/// matches. One that uses a variable is left out.
pub fn unsearched_text(call: &Call) -> Vec<Unsearched> {
    let (Some(file), Some(input), Some(report)) = (call.check_file(), call.input(), call.report())
    else {
        return Vec::new();
    };
    let mut options = alight_filecheck::Options::default();
    (options.ignore_case, options.strict_whitespace) =
        (call.options().ignore_case, call.options().strict_whitespace);
    let (text, mut found) = (input.text(), Vec::<Unsearched>::new());
    for (group, nots) in guarded_groups(file) {
        let matched = |directive: &Directive| match &report.outcomes()[directive.index()] {
            Outcome::Matched(range) => Some(range.clone()),
            _ => None,
        };
        let mut ranges = Vec::from_iter(group.iter().filter_map(matched));
        ranges.sort_by_key(|range| range.start);
        let gaps = Vec::from_iter(
            ranges.windows(2).filter_map(|pair| whole_lines(text, pair[0].end..pair[1].start)),
        );
        for not in nots.into_iter().filter(|not| not.pieces().all(|piece| piece.uses.is_empty())) {
            let head: &[u8] = if not.is_literal() { b"CHECK{LITERAL}:" } else { b"CHECK:" };
            let Ok(search) = CheckFile::parse([head, not.pattern()].concat(), &options) else {
                continue;
            };
            let place = gaps.iter().find_map(|gap| {
                match search.check(&Input::new(&text[gap.clone()], &options)).outcomes().first()? {
                    Outcome::Matched(range) => Some(gap.start + range.start),
                    _ => None,
                }
            });
            let line = if not.is_implicit() { group[0].line() } else { not.line() };
            if let Some(place) = place.filter(|_| found.iter().all(|known| known.line != line)) {
                let input_line = memchr::memchr_iter(b'\n', &text[..place]).count() + 1;
                found.push(Unsearched {
                    line,
                    pattern: String::from_utf8_lossy(not.pattern()).into_owned(),
                    input_line,
                });
            }
        }
    }
    found
}

fn whole_lines(text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    let part = text.get(range.clone())?;
    let (first, last) = (memchr::memchr(b'\n', part)?, memchr::memrchr(b'\n', part)?);
    (first < last).then(|| range.start + first + 1..range.start + last + 1)
}
