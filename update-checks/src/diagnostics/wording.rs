//! Finds the part of a new message that stands for the part of the old one which a comment quoted.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::comment::ANYTHING;

/// A quotation whose last word has changed does not stop at one of these.
const LEADING_WORDS: &[&str] =
    &["a", "an", "the", "in", "of", "to", "for", "with", "is", "not", "be"];
/// The most tokens of a message that are compared.
const LONGEST: usize = 1000;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"\w+|\S"));
static HOLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{(.*?)\}\}"));
/// With its line and column, which move.
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(^|[\s'"(=])(?:[A-Z]:)?(?:[/\\][\w.+~-]+){3,}(?::\d+)*"#));
/// What would end the comment or its text early, or be read as a line end.
static UNQUOTABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{+|\}\}+|\*/|\\n|\x{fffd}"));

/// What a comment has between its braces.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Wording {
    pub text: String,
    pub is_regex: bool,
    /// It has lost a regex, or most of its words so as to suit several messages.
    pub is_weaker: bool,
}

impl Wording {
    pub fn whole(message: &str) -> Option<Self> {
        let longest = UNQUOTABLE.split(message).max_by_key(|part| part.len())?;
        let quoted = longest.trim_start_matches('{').trim_end_matches(['{', '}', ' ']);
        let text = PATH.replace_all(quoted, format!("${{1}}{ANYTHING}")).into_owned();
        (!text.is_empty()).then(|| Self { is_regex: text != quoted, text, is_weaker: false })
    }

    /// The text to match all of `messages` with, in place of `old`.
    pub fn renewed(old: &str, is_regex: bool, messages: &[&str]) -> Option<Self> {
        let has_holes = is_regex && HOLE.is_match(old);
        let around_holes = messages.iter().filter(|_| has_holes).map(|it| with_holes(old, it));
        let mut around_holes = around_holes.filter(|text| matches_all(text, messages));
        if let Some(text) = around_holes.next() {
            return Some(Self { text, is_regex, is_weaker: false });
        }
        let plain = if has_holes { &HOLE.replace_all(old, " … ") } else { old };
        let quotation = &messages.first()?[counterpart(plain, messages[0])];
        let common = common_part(quotation, messages);
        let wording = Self::whole(common)?;
        let is_weaker = has_holes || 2 * common.len() < quotation.len();
        Some(Self { is_regex: is_regex || wording.is_regex, is_weaker, ..wording })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|sign: char| !sign.is_alphanumeric() && sign != '_').filter(|word| !word.is_empty())
}

/// The share of `quotation`'s words that `message` has.
pub(super) fn likeness(quotation: &str, message: &str) -> f64 {
    let (present, quotation) =
        (HashSet::<&str>::from_iter(words(message)), HOLE.replace_all(quotation, " "));
    let kept = words(&quotation).filter(|word| present.contains(word)).count();
    kept as f64 / words(&quotation).count().max(1) as f64
}

/// Whether `message` has so few of `quotation`'s words that it is more likely another diagnostic than a
/// rewording. Names in quotes do not count, and a quotation of a few words cannot show it.
pub(super) fn is_unrelated(quotation: &str, message: &str) -> bool {
    const ENOUGH_WORDS: usize = 4;
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"\B'[^']*'|\{\{.*?\}\}"));
    let prose = NAME.replace_all(quotation, " ");
    words(&prose).count() >= ENOUGH_WORDS && likeness(&prose, message) < 0.5
}

/// `old` with its regexes as they are, and the text between them as `message` has it.
fn with_holes(old: &str, message: &str) -> String {
    let (mut text, mut rest) = (String::new(), message);
    let holes = HOLE.find_iter(old).map(|hole| hole.as_str()).chain([""]);
    for (literal, hole) in HOLE.split(old).zip(holes) {
        let span = rest.find(literal).map(|at| at..at + literal.len()).unwrap_or_else(|| {
            let span = aligned(literal, rest).0;
            let before = literal.starts_with(' ') && rest[..span.start].ends_with(' ');
            let after = literal.ends_with(' ') && rest[span.end..].starts_with(' ');
            span.start - usize::from(before)..span.end + usize::from(after)
        });
        text.extend([&rest[span.clone()], hole]);
        rest = &rest[span.end..];
    }
    text
}

fn matches_all(text: &str, messages: &[&str]) -> bool {
    let holes =
        HOLE.captures_iter(text).map(|hole| format!("(?:{})", &hole[1])).chain([String::new()]);
    let pattern =
        String::from_iter(HOLE.split(text).zip(holes).map(|(it, hole)| regex::escape(it) + &hole));
    // A regex that only POSIX can read is left for the tool to try.
    Regex::new(&pattern)
        .map_or(true, |regex| messages.iter().all(|message| regex.is_match(message)))
}

/// The part of `message` that `old` turns into with the fewest edits, and whether its first and last
/// tokens are unchanged.
fn aligned(old: &str, message: &str) -> (Range<usize>, [bool; 2]) {
    const INSERT: usize = 1;
    const REPLACE: usize = 3;
    const REMOVE: usize = 4;
    let [old, new] = [old, message].map(|text| Vec::from_iter(TOKEN.find_iter(text).take(LONGEST)));
    // For each end in `new`: the cost so far, and the start.
    let mut row = Vec::from_iter((0..=new.len()).map(|start| (0, start)));
    for token in &old {
        let mut next = vec![(row[0].0 + REMOVE, 0)];
        for (at, other) in new.iter().enumerate() {
            let kept = if token.as_str() == other.as_str() { 0 } else { REPLACE };
            let ways = [(row[at], kept), (next[at], INSERT), (row[at + 1], REMOVE)];
            next.extend(
                ways.into_iter()
                    .map(|((cost, start), step)| (cost + step, start))
                    .min_by_key(|it| it.0),
            );
        }
        row = next;
    }
    let best = row.iter().enumerate().min_by_key(|(_, (cost, _))| *cost);
    let found = best.map_or(&[][..], |(end, (_, start))| &new[*start..end]);
    let (Some(first), Some(last)) = (found.first(), found.last()) else {
        return (0..0, [false; 2]);
    };
    let is_kept = |old: Option<&regex::Match>, new: &regex::Match| {
        old.is_some_and(|it| it.as_str() == new.as_str())
    };
    (first.start()..last.end(), [is_kept(old.first(), first), is_kept(old.last(), last)])
}

/// The extent in `message` of what `old` quoted: all of it, if the two have little in common.
fn counterpart(old: &str, message: &str) -> Range<usize> {
    let (mut span, [keeps_start, keeps_end]) = aligned(old, message);
    if likeness(old, &message[span.clone()]) < 0.4 {
        return 0..message.len();
    }
    if !keeps_start {
        span.start -= message[..span.start].rsplit(' ').next().map_or(0, str::len);
    }
    if !keeps_end {
        for word in message[span.end..].split_inclusive(' ') {
            let end = span.end + word.trim_end_matches([' ', '.', ',', ';', ':']).len();
            if !message[..end].rsplit(' ').next().is_some_and(|last| LEADING_WORDS.contains(&last))
            {
                return span.start..end;
            }
            span.end += word.len();
        }
    }
    span
}

/// The longest row of `quotation`'s tokens that all of `messages` have.
fn common_part<'a>(quotation: &'a str, messages: &[&str]) -> &'a str {
    let is_common = |text: &&str| messages.iter().all(|message| message.contains(text));
    if is_common(&quotation) {
        return quotation;
    }
    let tokens = Vec::from_iter(TOKEN.find_iter(quotation).take(LONGEST));
    let longest_from = |(at, first): (usize, &regex::Match)| {
        tokens[at..]
            .iter()
            .map(|last| &quotation[first.start()..last.end()])
            .take_while(is_common)
            .last()
    };
    tokens.iter().enumerate().filter_map(longest_from).max_by_key(|text| text.len()).unwrap_or("")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::texts;

    fn renewed(old: &str, messages: &[&str]) -> (String, bool) {
        let wording = Wording::renewed(old, old.contains("{{"), messages).unwrap();
        (wording.text, wording.is_weaker)
    }

    #[test]
    fn a_quotation_keeps_its_extent() {
        let message = "call to undeclared function 'f'; ISO C99 and later do not support implicit declarations";
        for (old, new) in [
            ("call to unknown function", "call to undeclared function"),
            ("unknown function 'f'", "undeclared function 'f'"),
            ("do not allow implicit", "do not support implicit"),
            ("ISO C99 and newer", "ISO C99 and later"),
            ("call to an undeclared function 'g'", "call to undeclared function 'f'"),
            ("something else", message),
            ("unknown function '{{.*}}'; ISO", "undeclared function '{{.*}}'; ISO"),
        ] {
            assert_eq!(renewed(old, &[message]), (new.to_owned(), false));
        }
    }

    #[test]
    fn a_quotation_does_not_stop_at_an_article() {
        assert_eq!(
            renewed("unused name here", &["unused name in a loop, again"]).0,
            "unused name in a loop"
        );
    }

    #[test]
    fn a_loss_is_marked() {
        assert_eq!(
            renewed("size {{[0-9]+}} is big", &["size N is big"]),
            ("size N is big".to_owned(), true)
        );
        let both = ["unused variable 'a' here", "unused variable 'b' here"];
        assert_eq!(renewed("unused name 'a' here", &both), ("unused variable '".to_owned(), false));
    }

    #[test]
    fn a_path_becomes_a_regex() {
        let wording = Wording::whole("'(lambda at /home/me/t.cpp:3:9)' is odd").unwrap();
        assert_eq!((&*wording.text, wording.is_regex), ("'(lambda at {{.*}})' is odd", true));
    }

    #[test]
    fn a_plain_text_is_always_in_its_message() {
        let mut texts = texts(&["a", "bc", " ", "; ", "'", "é", "{{", "}}", ".*", "("]);
        while let Some((old, message)) = texts.next().zip(texts.next()) {
            Wording::renewed(&old, true, &[&message, &old]);
            let wording = Wording::renewed(&old, false, &[&message]);
            assert!(wording.is_none_or(|wording| message.contains(&wording.text)));
        }
    }
}
