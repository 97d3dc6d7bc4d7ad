//! `--filter` and its kin: which lines of a function are checked.

use std::borrow::Cow;

use fancy_regex::Regex;

use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;

pub(super) struct Filters {
    /// Each with whether it keeps what it matches.
    choices: Vec<(Regex, bool)>,
    stops: Vec<Regex>,
}

impl Filters {
    pub fn new(options: &ScriptOptions) -> Result<Self, Problem> {
        let (mut choices, mut stops) = (Vec::new(), Vec::new());
        for (key, pattern) in options.filters() {
            match key {
                Key::FilterOutAfter => stops.push(user_regex(pattern)?),
                _ => choices.push((user_regex(pattern)?, key == Key::Filter)),
            }
        }
        Ok(Filters { choices, stops })
    }

    /// The directive suffix for a line that follows another: none if lines between may be missing.
    pub fn successor(&self) -> &'static str {
        if self.choices.is_empty() { "-NEXT" } else { "" }
    }

    pub fn apply<'a>(&self, body: &'a str) -> Result<Cow<'a, str>, Problem> {
        if self.choices.is_empty() && self.stops.is_empty() {
            return Ok(Cow::Borrowed(body));
        }
        let keeps_by_default = self.choices.iter().all(|(_, keeps)| !keeps);
        let mut kept = Vec::new();
        for line in body.lines() {
            let choice = first_match(self.choices.iter().map(|(regex, _)| regex), line)?;
            if choice.map_or(keeps_by_default, |index| self.choices[index].1) {
                kept.push(line);
            }
            if first_match(&self.stops, line)?.is_some() {
                break;
            }
        }
        Ok(Cow::Owned(kept.join("\n")))
    }
}

/// Compiles a regex from an option.
pub(super) fn user_regex(pattern: &str) -> Result<Regex, Problem> {
    alight_test_text::python_regex::compile(pattern).map_err(Problem::new)
}

/// Which of the user's regexes is the first to be found in `text`. It is an error if one gives up.
pub(super) fn first_match<'a>(
    regexes: impl IntoIterator<Item = &'a Regex>,
    text: &str,
) -> Result<Option<usize>, Problem> {
    for (index, regex) in regexes.into_iter().enumerate() {
        let gave_up = |error| Problem::new(format!("gave up on regex '{regex}': {error}"));
        if regex.is_match(text).map_err(gave_up)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Of a function named `stress...`, LLVM's tests check only the last line.
pub(super) fn stress_test_ending(function: &str, body: &str) -> Option<String> {
    let last_line = || body.lines().next_back().unwrap_or("").to_owned();
    function.starts_with("stress").then(last_line)
}
