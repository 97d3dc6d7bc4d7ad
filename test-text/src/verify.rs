//! What Clang's `-verify` reports: the diagnostics that a test expects and those that came.

use std::sync::LazyLock;

use regex::Regex;

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let which = "(?<missing>expected but not seen)|seen but not expected";
    Regex::new(&format!("^error: '(?:[^']*-)?(?<severity>[a-z]+)' diagnostics (?:{which})"))
        .expect("a valid regex")
});
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^  (?:\(frontend\)|(?:File (?<file>.+?) )?Line (?<line>[0-9]+|\*))(?: \(directive at (?<origin>.*?):(?<origin_line>[0-9]+)\))?(?: '[^']*')?: (?<text>.*)").expect("a valid regex")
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
    /// The file and the first line of the comment that expects it, if that is elsewhere.
    pub comment: Option<(String, usize)>,
}

impl Unmet {
    /// Those in a compiler's `output`. One that is missing and one that came at the same line are one.
    pub fn all(output: &str) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for each in Self::unpaired(output) {
            let is_partner = |other: &&mut Self| {
                other.actual.is_none()
                    && (other.line, &other.file, &other.severity)
                        == (each.line, &each.file, &each.severity)
            };
            match all.iter_mut().find(is_partner).filter(|_| each.actual.is_some()) {
                Some(partner) => partner.actual = each.actual,
                None => all.push(each),
            }
        }
        all
    }

    /// Those in a compiler's `output` as it lists them: each is either expected or actual.
    pub fn unpaired(output: &str) -> impl Iterator<Item = Self> {
        let mut heading = None;
        output.lines().filter_map(move |text| {
            heading = HEADING.captures(text).or(heading.take());
            let (heading, entry) = (heading.as_ref()?, ENTRY.captures(text)?);
            let part = |name| entry.name(name).map(|part| part.as_str().to_owned());
            let number = |name| part(name)?.parse().ok();
            let is_missing = heading.name("missing").is_some();
            Some(Self {
                file: part("file").unwrap_or_default(),
                line: number("line"),
                severity: heading["severity"].to_owned(),
                expected: part("text").filter(|_| is_missing),
                actual: part("text").filter(|_| !is_missing),
                comment: part("origin").zip(number("origin_line")),
            })
        })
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
