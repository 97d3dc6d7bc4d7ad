//! One cause at one place of one test.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use similar::{DiffOp, DiffTag};

use super::edits;
use crate::verify::Unmet;

/// The symptom of a function's first checks.
pub const FIRST_CHECKS: &str = "checks were added where there were none";

const LONGEST_TEXT: usize = 300;

/// The sorts of finding, with those that most deserve a human first. Stored reports hold their names.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A repair may make a test check less, or something else.
    Doubtful,
    /// A function's checks were equal to its input, and its output is not.
    NowTransformed,
    /// The reverse.
    NoLongerTransformed,
    /// A function has more instructions.
    Grew,
    /// It has fewer.
    Shrank,
    /// A function in assembly has other instructions, or other dependencies between them.
    Rewritten,
    /// A test checked an operation that is now nowhere in its output.
    Vanished,
    /// A tool, or the updater, printed a warning.
    Warning,
    /// A tool crashed.
    Crash,
    /// A tool reported an error in what it read.
    RejectedInput,
    /// A tool does not know an option or a pass.
    UnknownOption,
    /// Words or lines differ from the checks.
    Edit,
    /// A function in assembly computes the same, in other registers or in another order.
    Equivalent,
    /// Any other failure.
    #[default]
    #[serde(other)]
    Other,
}

/// One cause at one place. Stored reports hold these: fields may be added, never changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// Its sort.
    pub kind: Kind,
    /// One line, which is the same for findings with the same cause.
    pub symptom: String,
    /// The line of the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The function that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// For an edit, the line that was checked for.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub old: String,
    /// For an edit, the line that has come.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub new: String,
    /// For a function in assembly, its size and then its lines before and after, as in a diff.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<String>,
    /// For a change, the lines of the test that it concerns, if not all.
    #[serde(skip)]
    pub extent: Option<Range<usize>>,
}

impl Finding {
    /// Keeps the first line of `symptom`.
    pub fn new(kind: Kind, symptom: &str, line: Option<usize>) -> Self {
        Self { kind, symptom: one_line(symptom), line, ..Self::default() }
    }

    /// The same, concerning only its own line.
    pub fn narrowed(self) -> Self {
        Self { extent: Some(self.line.map_or(0..0, |line| line..line + 1)), ..self }
    }

    /// An edit at `line`, from the text `old` to `new`.
    pub fn edit(symptom: &str, line: usize, old: &str, new: &str) -> Self {
        // What differs may lie far into a long line.
        let shared = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        let start = old.floor_char_boundary(if shared > 80 { shared - 50 } else { 0 });
        let shown = |text: &str| match start {
            0 => one_line(text),
            _ => format!("…{}", one_line(&text[start..])),
        };
        Self { old: shown(old), new: shown(new), ..Self::new(Kind::Edit, symptom, Some(line)) }
    }
}

impl From<&Unmet> for Finding {
    /// Grouped by the words that changed, whatever names the diagnostic quotes.
    fn from(unmet: &Unmet) -> Self {
        let [old, new] =
            [&unmet.expected, &unmet.actual].map(|text| text.as_deref().unwrap_or_default());
        let [before, after] = [old, new].map(|text| {
            let unquoted =
                text.split('\'').enumerate().map(|(at, part)| if at % 2 == 0 { part } else { "…" });
            without_particulars(&Vec::from_iter(unquoted).join("'"))
        });
        let [before, after] = [&before, &after].map(|text| Vec::from_iter(text.split_whitespace()));
        let steps = edits::diff(&before, &after, |word| *word);
        let mut changed = Vec::from_iter(steps.iter().filter(|step| step.tag() != DiffTag::Equal));
        // A test may expect just a part of the message.
        changed.retain(|step| {
            !step.old_range().is_empty() || (1..before.len()).contains(&step.old_range().start)
        });
        let change =
            |step: &&DiffOp| edits::change(&before[step.old_range()], &after[step.new_range()]);
        let what = match (&unmet.expected, &unmet.actual) {
            (None, _) => format!("\"{}\" is new", after.join(" ")),
            (_, None) => format!("\"{}\" is gone", before.join(" ")),
            _ if changed.is_empty() => "a name or number changed".to_owned(),
            _ => Vec::from_iter(changed.iter().map(change)).join(", "),
        };
        Self { line: unmet.line, ..Self::edit(&format!("{}: {what}", unmet.severity), 0, old, new) }
    }
}

impl Kind {
    /// Whether a summary names a group's functions, where for other kinds it gives one example.
    pub(super) fn is_listed(self) -> bool {
        matches!(self, Self::NowTransformed | Self::NoLongerTransformed)
    }

    /// Whether each function of a test has a finding of its own, where otherwise the first stands for all.
    pub(super) fn is_by_function(self) -> bool {
        self.is_listed() || matches!(self, Self::Rewritten | Self::Equivalent)
    }
}

/// Keeps the first finding of each cause, and all those whose functions are to be named.
pub fn once_each(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    findings.retain(|found| {
        let function = found.function.clone().filter(|_| found.kind.is_by_function());
        seen.insert((found.kind, found.symptom.clone(), function))
    });
}

/// The first line of `text`, cut to a length that reports can show.
pub fn one_line(text: &str) -> String {
    text.trim_start().lines().next().unwrap_or_default().chars().take(LONGEST_TEXT).collect()
}

/// `message` with `…` for what differs between tests with one fault: paths, the names of values and
/// symbols, and numbers on their own.
pub fn without_particulars(message: &str) -> String {
    static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
        let numbers = r"(?-u:\b)[0-9]+(?:(?:, | and )[0-9]+)*(?-u:\b)";
        Regex::new(&format!(r"[^\s'`]*(?:/|[A-Za-z]:\\)[^\s'`]+|[%@][A-Za-z0-9_.$-]+|{numbers}"))
            .expect("a valid regex")
    });
    PARTICULARS.replace_all(message, "…").into_owned()
}

/// A checksum of `texts` that leaves out what differs between runs and checkouts: absolute paths
/// and addresses. Stored reports hold these, so a change to it makes every known failure a changed one.
pub fn fingerprint(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[ '"`=(<])(?:/[^/ '"`]+/|[A-Za-z]:[/\\]+[^/\\ '"`]+[/\\])[^ '"`]+|0x(?:0000)?[57][0-9a-f]{11}(?-u:\b)"#)
            .expect("a valid regex")
    });
    // FNV-1a.
    let add = |sum: u64, byte: u8| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let add_text =
        |sum, text: &str| VARYING.replace_all(text, "$1").bytes().chain([0]).fold(sum, add);
    format!(
        "{:016x}",
        texts.into_iter().fold(0xcbf2_9ce4_8422_2325, |sum, text| add_text(sum, text.as_ref()))
    )
}
