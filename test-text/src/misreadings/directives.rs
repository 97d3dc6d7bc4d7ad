//! Directives and their prefixes.

use crate::heads::{CheckLine, SUFFIXES, split};

/// Each of `prefixes` that is also a directive of another, with that other.
pub fn prefix_clashes(prefixes: &[impl AsRef<str>]) -> impl Iterator<Item = (&str, &str)> {
    prefixes.iter().map(AsRef::as_ref).filter_map(|prefix| {
        let (other, suffix) = split(prefix);
        (!suffix.is_empty() && prefixes.iter().any(|known| known.as_ref() == other))
            .then_some((prefix, other))
    })
}

/// `A-B-NEXT`, for a `word` such as `A-NEXT-B`, and its prefix.
pub fn with_suffix_last(word: &str) -> Option<(String, String)> {
    let mut parts = Vec::from_iter(word.split('-'));
    let at = (1..parts.len() - 1).find(|at| SUFFIXES.contains(&parts[*at]))?;
    let suffix = parts.remove(at);
    let prefix = parts.join("-");
    Some((format!("{prefix}-{suffix}"), prefix))
}

/// The first directive in `text` that has one of `prefixes`: where it starts, and its name.
fn directive_in<'a>(text: &'a str, prefixes: &[String]) -> Option<(usize, &'a str)> {
    let starts = text
        .contains(':')
        .then_some(prefixes)?
        .iter()
        .filter_map(|prefix| CheckLine::with_prefix(text, prefix));
    let at = starts.map(|(at, _)| at).min()?;
    Some((at, text[at..].split(':').next()?))
}

/// The name of a second directive in `pattern`, where it is only text. A tool's output may quote
/// directives, or have words such as `ERROR:`, so outside a `-NOT` it takes more to be sure.
pub fn directive_in_pattern<'a>(
    pattern: &'a str,
    is_not: bool,
    prefixes: &[String],
) -> Option<&'a str> {
    let (at, name) = directive_in(pattern, prefixes)?;
    let (before, rest) = pattern.split_at(at);
    let is_unmistakable =
        (name.starts_with("CHECK") || !split(name).1.is_empty()) && !before.contains(": ");
    let stands_apart = before.contains(char::is_alphanumeric)
        && before.ends_with([' ', '\t', ';', '#', '/'])
        && !rest.trim_end().ends_with(':');
    (stands_apart && (is_not || is_unmistakable)).then_some(name)
}

/// The name of a directive that comes after words of a sentence in `comment`, and is checked all the same.
pub fn directive_in_prose<'a>(comment: &'a str, prefixes: &[String]) -> Option<&'a str> {
    let (at, name) = directive_in(comment, prefixes)?;
    let before = &comment[..at];
    let is_sentence = before.chars().all(|c| c.is_alphanumeric() || " \t.,'-()".contains(c))
        && before.contains(|c: char| c.is_lowercase())
        && before.ends_with(' ');
    is_sentence.then_some(name)
}

/// `a::b`, if `pattern` has `[[a::b]]`, which captures the text `:b` in the variable `a`.
pub fn accidental_capture(pattern: &str) -> Option<&str> {
    let is_name = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    pattern.match_indices("[[").find_map(|(at, _)| {
        let inside = pattern[at + 2..].split_once("]]")?.0;
        let (scope, rest) = inside.split_once("::")?;
        let is_in_regex = pattern[..at].rfind("{{") > pattern[..at].rfind("}}");
        (is_name(scope) && is_name(rest.split(['(', ':', ',']).next()?) && !is_in_regex)
            .then_some(inside)
    })
}
