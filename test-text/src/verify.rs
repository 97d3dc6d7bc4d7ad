//! What Clang's `-verify` reports: the diagnostics that a test expects and those that came.

use std::sync::LazyLock;

use regex::Regex;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let which = "(?<missing>expected but not seen)|seen but not expected";
    Regex::new(&format!("^error: '(?:[^']*-)?(?<severity>[a-z]+)' diagnostics (?:{which})"))
        .expect("a valid regex")
});
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^  (?:\(frontend\)|File (?<file>.+?) Line (?<line>[0-9]+|\*))(?: \(directive at .*?\))?(?: '[^']*')?: (?<text>.*)").expect("a valid regex")
});

/// A diagnostic that is missing, that is not expected, or that has other words than expected.
#[derive(Debug, PartialEq, Eq)]
pub struct Unmet {
    /// Empty if it is about no file.
    pub file: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// Such as `error` or `note`.
    pub severity: String,
    /// The test's text.
    pub expected: Option<String>,
    /// The compiler's.
    pub actual: Option<String>,
}

impl Unmet {
    /// Those in a compiler's `output`. One that is missing and one that came at the same line are one.
    pub fn all(output: &str) -> Vec<Self> {
        let (mut all, mut heading) = (Vec::<Self>::new(), None);
        for text in output.lines() {
            heading = HEADING.captures(text).or(heading);
            let (Some(heading), Some(entry)) =
                (&heading, heading.as_ref().and_then(|_| ENTRY.captures(text)))
            else {
                continue;
            };
            let file = entry.name("file").map_or("", |file| file.as_str()).to_owned();
            let line = entry.name("line").and_then(|line| line.as_str().parse().ok());
            let (severity, text) = (heading["severity"].to_owned(), Some(entry["text"].to_owned()));
            let is_partner = |other: &&mut Self| {
                other.actual.is_none()
                    && (other.line, &other.file, &other.severity) == (line, &file, &severity)
            };
            if heading.name("missing").is_some() {
                all.push(Self { file, line, severity, expected: text, actual: None });
            } else if let Some(partner) = all.iter_mut().find(is_partner) {
                partner.actual = text;
            } else {
                all.push(Self { file, line, severity, expected: None, actual: text });
            }
        }
        all
    }

    /// What is wrong, on one line.
    pub fn message(&self) -> String {
        let severity = &self.severity;
        match (&self.expected, &self.actual) {
            (Some(expected), Some(actual)) => {
                format!("expected the {severity} \"{expected}\", but it is \"{actual}\"")
            }
            (Some(expected), None) => {
                format!("expected the {severity} \"{expected}\", but there is none")
            }
            (None, actual) => format!(
                "the {severity} \"{}\" is not expected",
                actual.as_deref().unwrap_or_default()
            ),
        }
    }
}
