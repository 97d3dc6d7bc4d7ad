//! Finds the keywords in a test file: RUN, DEFINE, REQUIRES and their kin.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use crate::conditions::{Condition, Features};
use crate::encoding::without_mark;

/// The words that the runner acts on when a colon follows.
pub const KEYWORDS: [&str; 7] =
    ["RUN", "REQUIRES", "UNSUPPORTED", "XFAIL", "DEFINE", "REDEFINE", "ALLOW_RETRIES"];

/// Something that a test says to the runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named as it is spelt")]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    End,
}

/// Why a test's keywords cannot be read.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed {
    /// Counted from 1. None if the whole file is at fault.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl Keyword {
    const ALL: [Self; 8] = [
        Self::Run,
        Self::Define,
        Self::Redefine,
        Self::Requires,
        Self::Unsupported,
        Self::Xfail,
        Self::AllowRetries,
        Self::End,
    ];

    /// With its colon or full stop.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Run => "RUN:",
            Self::Define => "DEFINE:",
            Self::Redefine => "REDEFINE:",
            Self::Requires => "REQUIRES:",
            Self::Unsupported => "UNSUPPORTED:",
            Self::Xfail => "XFAIL:",
            Self::AllowRetries => "ALLOW_RETRIES:",
            Self::End => "END.",
        }
    }
}

/// A RUN, DEFINE or REDEFINE directive with its continuations joined.
pub struct Step {
    /// Which of the three it is.
    pub keyword: Keyword,
    /// Counted from 1.
    pub line: usize,
    /// The line of its last continuation.
    pub last_line: usize,
    /// What follows the keyword, with `%(line)` replaced.
    pub text: String,
}

impl Step {
    /// A command that the configuration adds, which is on line 0.
    pub fn preamble(text: &str) -> Self {
        Self { keyword: Keyword::Run, line: 0, last_line: 0, text: text.to_owned() }
    }

    /// Whether it is a command.
    pub fn is_run(&self) -> bool {
        self.keyword == Keyword::Run
    }

    /// `at line 3`, or `from line 3 to 5`.
    pub fn location(&self) -> String {
        if self.line == self.last_line {
            format!("at line {}", self.line)
        } else {
            format!("from line {} to {}", self.line, self.last_line)
        }
    }

    /// The name and value of a DEFINE or REDEFINE.
    pub fn definition(&self) -> Result<(&str, &str), String> {
        let (name, value) =
            self.text.split_once('=').ok_or("Substitution's definition does not contain '='")?;
        let name = name.trim();
        let inner =
            name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        let well_formed = inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
        if !well_formed {
            return Err(format!(
                "Substitution name '{name}' is malformed as it must start with '%{{', it must end \
                 with '}}', and the rest must start with a letter or underscore and contain only \
                 alphanumeric characters, hyphens, underscores, and colons"
            ));
        }
        Ok((name, value.trim()))
    }

    /// Adds a line to `steps`: as more of the last one, if that ends in a backslash and has the same keyword.
    pub fn add_line(
        steps: &mut Vec<Self>,
        keyword: Keyword,
        line: usize,
        text: &str,
    ) -> Result<(), String> {
        let text = with_line_numbers(text.trim_end(), line);
        match steps.last_mut() {
            Some(last) if last.keyword == keyword && last.is_open() => {
                last.continue_with(line, &text)?
            }
            _ => steps.push(Self { keyword, line, last_line: line, text }),
        }
        match steps.last() {
            Some(step) if !step.is_run() && !step.is_open() => step.definition().map(drop),
            _ => Ok(()),
        }
    }

    fn is_open(&self) -> bool {
        self.text.ends_with('\\')
    }

    fn continue_with(&mut self, line: usize, text: &str) -> Result<(), String> {
        self.text.pop();
        self.last_line = line;
        if self.is_run() {
            self.text.push_str(text);
        } else if text.is_empty() {
            return Err("Substitution's continuation is empty".to_owned());
        } else {
            self.text.truncate(self.text.trim_end().len());
            self.text.extend([" ", text.trim_start()]);
        }
        Ok(())
    }
}

/// The conditions on one line. One that ends in a backslash is joined to the next, and so is the
/// `open` one from the line before; only the last can still end in one.
pub fn split_conditions(open: Option<String>, text: &str) -> Vec<String> {
    let mut conditions = Vec::from_iter(open);
    for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        let start = conditions.pop_if(|last| last.ends_with('\\')).unwrap_or_default();
        conditions.push([start.strip_suffix('\\').unwrap_or_default(), part].concat());
    }
    conditions
}

/// The comma-separated conditions of one keyword, over all its lines.
#[derive(Default)]
pub struct Conditions {
    list: Vec<Condition>,
    /// A condition that ends in a backslash, and its line.
    open: Option<(usize, String)>,
}

impl Conditions {
    /// The text of the conditions that hold, where any part of `triple` is a feature too.
    pub fn met(&self, features: &Features, triple: &str) -> Result<Vec<&str>, String> {
        self.texts_of(|condition| condition.holds_on(features, triple))
    }

    /// The text of the conditions that do not hold.
    pub fn unmet(&self, features: &Features) -> Result<Vec<&str>, String> {
        self.texts_of(|condition| Ok(!condition.holds(features)?))
    }

    fn texts_of(
        &self,
        is_wanted: impl Fn(&Condition) -> Result<bool, String>,
    ) -> Result<Vec<&str>, String> {
        let mut texts = Vec::new();
        for condition in &self.list {
            texts.extend(is_wanted(condition)?.then_some(condition.text.as_str()));
        }
        Ok(texts)
    }

    /// The text of each condition.
    pub fn into_texts(self) -> Vec<String> {
        self.list.into_iter().map(|condition| condition.text).collect()
    }

    /// The names in all the conditions.
    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().flat_map(Condition::feature_names)
    }

    fn add(&mut self, line: usize, text: &str, allow_wildcard: bool) -> Result<(), String> {
        for whole in split_conditions(self.open.take().map(|(_, start)| start), text) {
            match &*whole {
                _ if whole.ends_with('\\') => self.open = Some((line, whole)),
                "*" if allow_wildcard => self.list.push(Condition::always()),
                _ => self.list.push(Condition::parse(&whole)?),
            }
        }
        Ok(())
    }
}

/// Everything that a test file says to the runner.
#[derive(Default)]
pub struct Directives {
    /// In the file's order.
    pub steps: Vec<Step>,
    /// All must hold for the test to run.
    pub requires: Conditions,
    /// None may hold.
    pub unsupported: Conditions,
    /// If any holds, the test is expected to fail.
    pub xfail: Conditions,
    /// The number after `ALLOW_RETRIES:`.
    pub allowed_retries: Option<usize>,
}

impl Directives {
    /// Reads a test up to any `END.`.
    pub fn parse(text: &[u8]) -> Result<Self, Malformed> {
        let in_file = |cause: &str| Malformed { line: None, cause: cause.to_owned() };
        if let Err(cause) = without_mark(text) {
            let as_ascii: Vec<u8> = text.iter().copied().filter(|byte| *byte != 0).collect();
            // A test of UTF-16 handling may begin with the mark and still have plain RUN lines.
            if memmem::find(text, b"RUN:").is_none() && memmem::find(&as_ascii, b"RUN:").is_some() {
                return Err(in_file(cause));
            }
        }
        let mut directives = Self::default();
        for KeywordLine { line, keyword, value, .. } in keyword_lines(text) {
            let rest = &text[value];
            // The whole file would be one command, which may well succeed.
            if line == 1
                && rest.trim_ascii_end().contains(&b'\r')
                && !text.trim_ascii_end().contains(&b'\n')
            {
                return Err(in_file("its lines end in a lone CR; save it with LF or CRLF"));
            }
            if keyword == Keyword::End && rest.trim_ascii().is_empty() {
                break;
            }
            directives.add(line, keyword, rest).map_err(|cause| {
                let keyword = keyword.spelling();
                let cause = format!("{cause}\nin {keyword} directive on test line {line}");
                Malformed { line: Some(line), cause }
            })?;
        }
        match directives.unterminated() {
            Some((line, cause)) => Err(Malformed { line: Some(line), cause }),
            None => Ok(directives),
        }
    }

    /// The RUN, DEFINE and REDEFINE lines as written.
    pub fn step_texts(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|step| step.text.as_str())
    }

    /// Whether there is any command.
    pub fn has_run_line(&self) -> bool {
        self.steps.iter().any(Step::is_run)
    }

    fn add(&mut self, line: usize, keyword: Keyword, rest: &[u8]) -> Result<(), String> {
        let text = || match str::from_utf8(rest) {
            Ok(text) => Ok(text.trim_end()),
            Err(_) => Err("the line is not valid UTF-8".to_owned()),
        };
        match keyword {
            Keyword::Run | Keyword::Define | Keyword::Redefine => {
                Step::add_line(&mut self.steps, keyword, line, text()?)
            }
            Keyword::Requires => self.requires.add(line, text()?, false),
            Keyword::Unsupported => self.unsupported.add(line, text()?, false),
            Keyword::Xfail => self.xfail.add(line, text()?, true),
            Keyword::AllowRetries => self.allow_retries(text()?),
            Keyword::End => Ok(()),
        }
    }

    fn allow_retries(&mut self, text: &str) -> Result<(), String> {
        let count = text.trim().parse().map_err(|_| {
            format!("INTEGER parser requires the input to be an integer (got {text})")
        })?;
        match self.allowed_retries.replace(count) {
            Some(_) => Err("Test has more than one ALLOW_RETRIES lines".to_owned()),
            None => Ok(()),
        }
    }

    fn unterminated(&self) -> Option<(usize, String)> {
        if let Some(step) = self.steps.iter().find(|step| step.is_open()) {
            let (keyword, location) = (step.keyword.spelling(), step.location());
            return Some((
                step.last_line,
                format!("Test has unterminated '{keyword}' directive (with '\\') {location}"),
            ));
        }
        let lists = [
            (Keyword::Xfail, &self.xfail),
            (Keyword::Requires, &self.requires),
            (Keyword::Unsupported, &self.unsupported),
        ];
        lists.into_iter().find_map(|(keyword, conditions)| {
            let (line, _) = conditions.open.as_ref()?;
            Some((
                *line,
                format!("Test has unterminated '{}' lines (with '\\')", keyword.spelling()),
            ))
        })
    }
}

/// The first keyword of a line.
pub struct KeywordLine {
    /// Counted from 1.
    pub line: usize,
    /// Which it is.
    pub keyword: Keyword,
    /// Where it starts in the file.
    pub start: usize,
    /// The rest of the line.
    pub value: Range<usize>,
}

/// Each line of `text` that has a keyword, also those after `END.`.
pub fn keyword_lines(text: &[u8]) -> impl Iterator<Item = KeywordLine> {
    let mut found: Vec<(usize, Keyword)> = Keyword::ALL
        .into_iter()
        .flat_map(|keyword| {
            memmem::find_iter(text, keyword.spelling()).map(move |start| (start, keyword))
        })
        .collect();
    found.sort_unstable_by_key(|(start, _)| *start);
    let (mut line, mut scanned) = (1, 0);
    found.into_iter().filter_map(move |(start, keyword)| {
        line += memchr_iter(b'\n', text.get(scanned..start)?).count();
        scanned = memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length);
        Some(KeywordLine { line, keyword, start, value: start + keyword.spelling().len()..scanned })
    })
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    let mut parts = text.split("%(line");
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let number = part.split_once(')').and_then(|(offset, rest)| {
            Some((line_offset(offset)?.checked_add_unsigned(line as u64)?, rest))
        });
        result += &match number {
            Some((number, rest)) => format!("{number}{rest}"),
            None => format!("%(line{part}"),
        };
    }
    result
}

fn line_offset(text: &str) -> Option<i64> {
    if text.is_empty() {
        return Some(0);
    }
    let (sign, digits) = text.trim_start_matches(' ').split_at_checked(1)?;
    let digits = digits.trim_start_matches(' ');
    matches!(sign, "+" | "-").then(|| format!("{sign}{digits}").parse().ok())?
}
