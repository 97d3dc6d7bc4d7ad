//! One substitution: where its key stands in a line, and what replaces it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use alight_test_text::python_regex;
use fancy_regex::{Expander, Regex};

use crate::suite::limits;

/// One replacement to make in every RUN line.
pub(crate) struct Substitution {
    /// The key as the configuration wrote it.
    pub key: String,
    pub value: String,
    matcher: Matcher,
}

enum Matcher {
    Literal(String),
    Word(Word),
    Regex { compiled: OnceLock<Result<Regex, String>>, value_has_captures: bool },
}

impl Substitution {
    /// `key` is plain text that does not match the start of a longer name: `%cc` leaves `%cc1` alone.
    pub fn token(key: &str, value: &str) -> Arc<Self> {
        let word = Word { text: key.to_owned(), not_before: Vec::new(), not_after: Vec::new() };
        Self::new(key, value, Matcher::Word(word))
    }

    pub fn literal(key: &str, value: &str) -> Arc<Self> {
        Self::new(key, value, Matcher::Literal(key.to_owned()))
    }

    /// `key` is a Python regex. With `value_has_captures`, `\1` and `\g<name>` in `value` are its groups.
    pub fn pattern(key: &str, value: &str, value_has_captures: bool) -> Arc<Self> {
        let simple = || {
            python_regex::as_literal(key)
                .map(Matcher::Literal)
                .or_else(|| Word::parse(key).map(Matcher::Word))
        };
        let matcher = if value_has_captures { None } else { simple() };
        Self::new(
            key,
            value,
            matcher.unwrap_or(Matcher::Regex { compiled: OnceLock::new(), value_has_captures }),
        )
    }

    fn new(key: &str, value: &str, matcher: Matcher) -> Arc<Self> {
        Arc::new(Self { key: key.to_owned(), value: value.to_owned(), matcher })
    }

    /// How the key and the value are read.
    pub fn manner(&self) -> &'static str {
        match self.matcher {
            Matcher::Literal(_) => "literal",
            Matcher::Word(_) => "word",
            Matcher::Regex { value_has_captures: true, .. } => "captures",
            Matcher::Regex { .. } => "regex",
        }
    }

    /// The changed line, or nothing when the key is not in it.
    pub(super) fn apply(&self, line: &str) -> Result<Option<String>, String> {
        let (mut result, mut copied) = (None::<String>, 0);
        let mut replace = |start: usize, end: usize, value: &str| {
            let result = result.get_or_insert_default();
            result.extend([&line[copied..start], value]);
            copied = end;
            limits::command_fits(result.len())
        };
        match &self.matcher {
            Matcher::Literal(text) | Matcher::Word(Word { text, .. }) if !line.contains(text) => {}
            Matcher::Literal(text) => {
                for (start, _) in line.match_indices(text) {
                    replace(start, start + text.len(), &self.value)?;
                }
            }
            Matcher::Word(word) => {
                for start in word.occurrences(line) {
                    replace(start, start + word.text.len(), &self.value)?;
                }
            }
            Matcher::Regex { compiled, value_has_captures } => {
                let regex = compiled.get_or_init(|| python_regex::compile(&self.key)).as_ref()?;
                for captures in regex.captures_iter(line) {
                    let captures = captures
                        .map_err(|error| format!("substitution '{}': {error}", self.key))?;
                    let value: Cow<str> = match value_has_captures {
                        true => Expander::python().expansion(&self.value, &captures).into(),
                        false => self.value.as_str().into(),
                    };
                    if let Some(whole) = captures.get(0) {
                        replace(whole.start(), whole.end(), &value)?;
                    }
                }
            }
        }
        Ok(result.map(|result| result + &line[copied..]))
    }
}

/// Text that must not be part of a longer word. It serves, with no regex, the key that `lit.llvm` makes
/// for a tool: `(?<!(\.|/))%\bname\b(?!(\-|\.))`.
struct Word {
    text: String,
    not_before: Vec<char>,
    not_after: Vec<char>,
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Word {
    fn parse(key: &str) -> Option<Self> {
        let (not_before, key) = match key.strip_prefix("(?<!(") {
            Some(rest) => rest.split_once("))")?,
            None => ("", key),
        };
        let [sigil, name, after] = key.split(r"\b").collect::<Vec<_>>().try_into().ok()?;
        let not_after =
            if after.is_empty() { "" } else { after.strip_prefix("(?!(")?.strip_suffix("))")? };
        let (sigil, name) = (python_regex::as_literal(sigil)?, python_regex::as_literal(name)?);
        let is_bounded = name.starts_with(is_word_character)
            && name.ends_with(is_word_character)
            && !sigil.contains(is_word_character);
        is_bounded.then_some(Self {
            text: sigil + &name,
            not_before: alternatives(not_before)?,
            not_after: alternatives(not_after)?,
        })
    }

    fn occurrences<'a>(&'a self, line: &'a str) -> impl Iterator<Item = usize> + 'a {
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let start = from + line[from..].find(&self.text)?;
                let end = start + self.text.len();
                let joined_before = |c| {
                    self.not_before.contains(&c)
                        || (self.text.starts_with(is_word_character) && is_word_character(c))
                };
                let joined_after = |c| {
                    self.not_after.contains(&c)
                        || (self.text.ends_with(is_word_character) && is_word_character(c))
                };
                if !line[..start].ends_with(joined_before) && !line[end..].starts_with(joined_after)
                {
                    from = end;
                    return Some(start);
                }
                from = line.ceil_char_boundary(start + 1);
            }
        })
    }
}

/// The characters of `\.|/|<`.
fn alternatives(pattern: &str) -> Option<Vec<char>> {
    pattern.split_terminator('|').map(|part| python_regex::as_literal(part)?.parse().ok()).collect()
}
