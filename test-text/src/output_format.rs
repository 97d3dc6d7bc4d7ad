//! A suite's description of a tool's output, from which `alight update` writes checks.

use std::collections::BTreeMap;
use std::ops::Range;

use fancy_regex::Regex;
use serde::Deserialize;

use crate::python_regex;

/// How one tool's output falls into units, such as functions, and what in it may vary.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputFormat {
    /// Matches a unit's first line in the output.
    pub start: Option<Boundary>,
    /// Matches its last line there.
    pub end: Option<Boundary>,
    /// Matches its first line in the test.
    pub source_start: Option<Boundary>,
    /// Matches its last line there.
    pub source_end: Option<Boundary>,
    /// The sorts of numbered value, by the stem of their variables' names.
    pub values: BTreeMap<Stem, Wildcard>,
    /// Text that is matched by its regex and not captured.
    pub scrub: Vec<Wildcard>,
}

/// A regex for a line at which a unit starts or ends.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Boundary(Regex);

impl TryFrom<String> for Boundary {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        python_regex::compile(&pattern).map(Self)
    }
}

impl Boundary {
    /// If `line` matches, where the unit's name is: the group `name`, the first group or the whole match.
    ///
    /// # Errors
    /// The regex gave up on the line.
    pub fn name_in(&self, line: &str) -> Result<Option<Range<usize>>, String> {
        let found = self.0.captures(line).map_err(|error| gave_up(&self.0, &error))?;
        let name = found.and_then(|it| it.name("name").or(it.get(1)).or(it.get(0)));
        Ok(name.map(|name| name.range()))
    }
}

fn gave_up(regex: &Regex, error: &fancy_regex::Error) -> String {
    format!("gave up on regex '{regex}': {error}")
}

/// The start of the names of FileCheck variables, in capitals.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct Stem(pub String);

impl TryFrom<String> for Stem {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_fit = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
        match !name.is_empty() && name.bytes().all(is_fit) {
            true => Ok(Self(name.to_ascii_uppercase())),
            false => Err(format!("'{name}' cannot name a value: use only letters and `_`")),
        }
    }
}

/// A regex that finds text in the output, and then stands for it in a check.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Wildcard {
    regex: Regex,
    /// The same in FileCheck's dialect, without what only looks at the text around it.
    pub for_filecheck: String,
}

impl TryFrom<String> for Wildcard {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let regex = python_regex::compile(&pattern)?;
        let unfit = |what| format!("FileCheck cannot match {what}, as in the regex '{pattern}'");
        Ok(Self { regex, for_filecheck: to_posix(&pattern).map_err(unfit)? })
    }
}

impl Wildcard {
    /// Where it matches some text of `line`.
    ///
    /// # Errors
    /// The regex gave up on the line.
    pub fn find_all(&self, line: &str) -> Result<Vec<Range<usize>>, String> {
        let mut spans = Vec::new();
        for found in self.regex.find_iter(line) {
            let span = found.map_err(|error| gave_up(&self.regex, &error))?.range();
            spans.extend(Some(span).filter(|span| !span.is_empty()));
        }
        Ok(spans)
    }
}

/// The characters that `\d` and its kin stand for, as a bracket expression lists them.
fn class(letter: char) -> Option<&'static str> {
    match letter.to_ascii_lowercase() {
        'd' => Some("0-9"),
        'w' => Some("A-Za-z0-9_"),
        's' => Some("[:space:]"),
        _ => None,
    }
}

/// The error is the construct that POSIX lacks.
fn to_posix(pattern: &str) -> Result<String, String> {
    let (mut posix, mut rest) = (String::new(), pattern);
    // For each open group, where it starts if it is a look-around, which is cut out when it closes.
    let mut groups: Vec<Option<usize>> = Vec::new();
    let mut after_repetition = false;
    while let Some(next) = take(&mut rest) {
        match next {
            '\\' => match take(&mut rest).unwrap_or('\\') {
                'b' | 'B' => {}
                letter if letter.is_ascii_alphanumeric() => {
                    let listed = class(letter).ok_or_else(|| format!("\\{letter}"))?;
                    let not = if letter.is_ascii_uppercase() { "^" } else { "" };
                    posix.extend(["[", not, listed, "]"]);
                }
                sign => posix.extend(['\\', sign]),
            },
            '[' => posix += &bracket_expression(&mut rest)?,
            '(' => {
                let looks = ["?=", "?!", "?<=", "?<!"].iter().find_map(|it| rest.strip_prefix(it));
                let named = ["?P<", "?<"].iter().find_map(|it| rest.strip_prefix(it));
                let named = named.and_then(|text| Some(text.split_once('>')?.1));
                rest = looks.or(named).or(rest.strip_prefix("?:")).unwrap_or(rest);
                if rest.starts_with('?') {
                    return Err("a group that starts with `(?`".to_owned());
                }
                groups.push(looks.map(|_| posix.len()));
                posix.push('(');
            }
            ')' => match groups.pop().flatten() {
                Some(start) => posix.truncate(start),
                None => posix.push(')'),
            },
            '?' | '+' if after_repetition => {}
            '^' | '$' => {}
            _ => posix.push(next),
        }
        after_repetition = matches!(next, '*' | '+' | '?' | '}');
    }
    match posix.chars().next_back() {
        None => Err("nothing".to_owned()),
        // It would join the braces that close the regex.
        Some('}') => Ok(format!("({posix})")),
        _ => Ok(posix),
    }
}

fn take(text: &mut &str) -> Option<char> {
    let mut chars = text.chars();
    let first = chars.next();
    *text = chars.as_str();
    first
}

/// Reads up to the `]`. In POSIX a backslash escapes nothing there, and a hyphen has to come last.
fn bracket_expression(rest: &mut &str) -> Result<String, String> {
    let (mut listed, mut hyphen) = (String::from("["), "");
    loop {
        match take(rest) {
            Some(']') if !matches!(&*listed, "[" | "[^") || !hyphen.is_empty() => break,
            Some('\\') => match take(rest).unwrap_or('\\') {
                '-' => hyphen = "-",
                sign if !sign.is_ascii_alphanumeric() && !"[]^".contains(sign) => listed.push(sign),
                other => {
                    let known = class(other).filter(|_| other.is_ascii_lowercase());
                    listed += known.ok_or_else(|| format!("\\{other} between brackets"))?;
                }
            },
            Some('[' | ']') | None => return Err("a bracket between brackets".to_owned()),
            Some(other) => listed.push(other),
        }
    }
    Ok(listed + hyphen + "]")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn regexes_are_respelt_for_filecheck() {
        for (python, posix) in [
            (r"\b_\d+\b", "_[0-9]+"),
            (r"(?<=local\.get )\$\w+", r"\$[A-Za-z0-9_]+"),
            (r"(?:a|b)+?(?!(c))", "(a|b)+"),
            (r"[\-\d.]+\S", "[0-9.-]+[^[:space:]]"),
            (r"^h[0-9a-f]{16}", "(h[0-9a-f]{16})"),
        ] {
            assert_eq!(to_posix(python).as_deref(), Ok(posix));
        }
        for unfit in [r"(a)\1", "(?i)a", r"[\]]", r"\b"] {
            assert!(to_posix(unfit).is_err(), "{unfit}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn a_respelt_regex_never_ends_in_a_brace(pattern in r"[\\\[\]()?<=!:^$*+{}dwé-]{0,12}") {
            let last = to_posix(&pattern).ok().and_then(|posix| posix.chars().next_back());
            prop_assert_ne!(last, Some('}'));
        }
    }
}
