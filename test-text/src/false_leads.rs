//! Failures of FileCheck that look like stale checks, and are not.
//!
//! Each cause is put to the test: the check is made again without it, and must then go better.

use alight_filecheck::command::Call;
use alight_filecheck::{CheckFile, Directive, Input, Kind, Options, Outcome, Report};
use memchr::memmem;

/// Each costs a few more checks of the whole input.
const MOST_FAILURES_TRIED: usize = 3;

/// Why a directive fails although the output may be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A `-LABEL` matched text that comes before the line that it is meant for.
    EarlyLabel,
    /// A pattern matched inside the path of the test, which the tool printed.
    OwnPath,
}

/// A failure with one of those causes.
pub struct FalseLead {
    /// Its sort.
    pub cause: Cause,
    /// The index of the directive that fails.
    pub directive: usize,
    /// The line to mend, or 0 for an `--implicit-check-not`.
    pub line: usize,
    /// What happened, and what to do.
    pub message: String,
}

impl Cause {
    /// What failures with this cause have in common.
    pub fn symptom(self) -> &'static str {
        match self {
            Self::EarlyLabel => "a label matched too early",
            Self::OwnPath => "a pattern matched inside the test's own path",
        }
    }
}

/// Those of `call`, which was made by the test at `path`.
pub fn false_leads(call: &Call, path: &str) -> Vec<FalseLead> {
    let (Some(file), Some(input), Some(report)) = (call.check_file(), call.input(), call.report())
    else {
        return Vec::new();
    };
    false_leads_in(file, call.options(), input, report, path)
}

/// The same for a `report` of checking `input` against `file`.
pub fn false_leads_in(
    file: &CheckFile,
    options: &Options,
    input: &Input,
    report: &Report,
    path: &str,
) -> Vec<FalseLead> {
    let trial = Trial { options, file, input: input.text(), report };
    let failed =
        report.failures().iter().take(MOST_FAILURES_TRIED).map(|it| file.directive(it.directive));
    failed
        .filter_map(|failed| trial.own_path(failed, path).or_else(|| trial.early_label(failed)))
        .collect()
}

struct Trial<'a> {
    options: &'a Options,
    file: &'a CheckFile,
    input: &'a [u8],
    report: &'a Report,
}

fn holds(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Matched(_) | Outcome::Absent(_))
}

fn start_of(report: &Report, directive: Directive) -> Option<usize> {
    match report.outcomes().get(directive.index())? {
        Outcome::Matched(range) => Some(range.start),
        _ => None,
    }
}

impl Trial<'_> {
    /// Whether `failed` holds in `other`, and so does everything that held before.
    fn is_mended(&self, other: &Report, failed: Directive) -> bool {
        let mut pairs = self.report.outcomes().iter().zip(other.outcomes());
        other.outcomes().get(failed.index()).is_some_and(holds)
            && other.failures().len() < self.report.failures().len()
            && pairs.all(|(old, new)| holds(new) || !holds(old))
    }

    fn without(&self, ranges: impl Iterator<Item = std::ops::Range<usize>>) -> Report {
        let mut input = self.input.to_vec();
        ranges.for_each(|range| {
            input[range]
                .iter_mut()
                .filter(|byte| byte.is_ascii_alphanumeric())
                .for_each(|byte| *byte = b'?')
        });
        self.file.check(&Input::new(input, self.options))
    }

    fn line_of(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.input[..offset]).count() + 1
    }

    fn own_path(&self, failed: Directive, path: &str) -> Option<FalseLead> {
        let folder =
            path.rsplit_once('/').map(|(folder, _)| folder).filter(|folder| folder.len() > 1);
        let first = folder.into_iter().chain([path]).find_map(|text| {
            let first = memmem::find(self.input, text.as_bytes())?;
            let ranges =
                memmem::find_iter(self.input, text.as_bytes()).map(|at| at..at + text.len());
            self.is_mended(&self.without(ranges), failed).then_some(first)
        })?;
        let message = format!(
            "{} fails because of a match inside the test's own path, on input line {}; give the tool its input as `< %s`, so that it prints no path",
            quoted(failed),
            self.line_of(first),
        );
        Some(FalseLead {
            cause: Cause::OwnPath,
            directive: failed.index(),
            line: failed.line(),
            message,
        })
    }

    fn early_label(&self, failed: Directive) -> Option<FalseLead> {
        let next =
            self.file.directives().skip(failed.index() + 1).find(|it| it.kind() == Kind::Label);
        next.into_iter().chain(failed.label()).find_map(|label| {
            let Outcome::Matched(early) = &self.report.outcomes()[label.index()] else { return None };
            let is_plain = memmem::find(label.pattern(), b"{{").is_none();
            if is_plain && memmem::find(&self.input[early.end..], &self.input[early.clone()]).is_none() {
                return None;
            }
            let is_next = label.index() > failed.index();
            let meant = |other: &Report| {
                let later = start_of(other, label).filter(|start| *start > early.start)?;
                self.is_mended(other, failed).then(|| (later, start_of(other, failed)))
            };
            // Hiding the early match fails a directive that needs the same words.
            let (later, found) = meant(&self.without([early.clone()].into_iter()))
                .or_else(|| meant(&is_next.then(|| self.as_plain(label))??))?;
            let effect = match found.filter(|_| is_next) {
                Some(at) => format!("ended the block before input line {}, which {} matches", self.line_of(at), quoted(failed)),
                None if is_next => "ended the block above it there".to_owned(),
                None => "started its block there".to_owned(),
            };
            let message = format!(
                "{} (line {}) matched too early, on input line {}, and {effect}; lengthen the label so that it matches only input line {}",
                quoted(label),
                label.line(),
                self.line_of(early.start),
                self.line_of(later),
            );
            Some(FalseLead { cause: Cause::EarlyLabel, directive: failed.index(), line: label.line(), message })
        })
    }

    /// The check again, with `label` as a directive that is searched for in its turn.
    fn as_plain(&self, label: Directive) -> Option<Report> {
        let (text, head) = (self.file.text(), label.head_range());
        let plain = String::from_utf8_lossy(&text[head.clone()]).replace("-LABEL", "");
        let text = [&text[..head.start], plain.as_bytes(), &text[head.end..]].concat();
        Some(
            CheckFile::parse(text, self.options).ok()?.check(&Input::new(self.input, self.options)),
        )
    }
}

fn quoted(directive: Directive) -> String {
    let pattern = String::from_utf8_lossy(directive.pattern());
    match directive.is_implicit() {
        true => format!("`--implicit-check-not={pattern}`"),
        false => format!("`{}: {pattern}`", directive.name()),
    }
}
