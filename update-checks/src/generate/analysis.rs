//! Checks for the reports of analysis passes, as `update_analyze_test_checks.py` writes them.

use super::filters::{Filters, stress_test_ending};
use super::ir::{tidy, without_comments};
use super::layout::{self, Layout, Piece, Reach};
use super::scopes::Numbering;
use super::sharing::{Block, Listing, Sharing};
use super::{ABOUT_IR, Generated, Generator, Job, Run};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::{escape_pattern, is_name, span, span1};
use crate::source::{Draft, Source};

pub(super) struct Analysis;

impl Generator for Analysis {
    fn script(&self) -> &'static str {
        "update_analyze_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "opt"
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[Key::Function]
    }

    fn understands(&self, run: &Run, _: &Source, _: &ScriptOptions) -> bool {
        !reports(&run.output, true).is_empty()
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        pattern.split('\'').nth(1)
    }

    fn ignored_options(&self) -> Vec<Key> {
        [&ABOUT_IR[..], &[Key::IncludeGeneratedFuncs]].concat()
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        let layout = Layout::new(job, Reach::Functions, false)?;
        let filters = Filters::new(job.options)?;
        let mut sharing = Sharing::new(job.runs, job.fidelity, |run| {
            let reports = reports(&run.output, job.corrects()).into_iter();
            let report = |(name, text)| Ok(Report::new(name, &filters.apply(text)?));
            reports.map(report).collect::<Result<_, Problem>>()
        })?;
        let mut writer = Writer {
            corrects: job.corrects(),
            successor: filters.successor(),
            groups: Numbering::default(),
        };
        let mut draft = job.source.draft();
        draft.line(job.banner());
        for piece in &layout.pieces {
            match piece {
                Piece::Kept(indent, line) => draft.copy(indent, line),
                Piece::Function(name, part, _) => {
                    writer.groups.forget_definitions();
                    sharing
                        .blocks_in(name, *part)
                        .iter()
                        .for_each(|block| writer.write(block, &mut draft));
                }
                Piece::Globals(_) | Piece::NoSeparator | Piece::AllFunctions => {}
            }
        }
        layout::list_unused(job, &layout.options, layout.gap, &sharing.unused(), &mut draft);
        Ok(sharing.finish(job, draft))
    }
}

/// Each function's name and report, from `print<...>` passes or else from a loop pass's debug log.
fn reports(output: &str, any_name: bool) -> Vec<(&str, &str)> {
    const ANALYSIS: &str = "Printing analysis ";
    let sections: Vec<&str> = if output.contains(ANALYSIS) {
        let titled = output.split(ANALYSIS).filter_map(|section| {
            let (title, rest) = section.strip_prefix('\'')?.split_once('\'')?;
            rest.strip_prefix(" for function ").filter(|_| !title.contains('\n'))
        });
        titled.collect()
    } else {
        let logs = output.split("LV: Checking a loop in ");
        logs.flat_map(|log| log.split("LDist: Checking a loop in ")).skip(1).collect()
    };
    let named = sections.into_iter().filter_map(|section| {
        let (heading, text) = section.split_once('\n')?;
        let (name, _) = heading.strip_prefix('\'')?.split_once('\'')?;
        let (blank, _) = span(text, |byte| byte.is_ascii_whitespace());
        let start = blank.rfind('\n').map_or(0, |end| end + 1);
        (any_name || name.bytes().all(is_name)).then_some((name, &text[start..]))
    });
    named.collect()
}

struct Report {
    name: String,
    text: String,
}

impl Report {
    fn new(name: &str, text: &str) -> Self {
        let text = tidy(text, false);
        Report { name: name.to_owned(), text: stress_test_ending(name, &text).unwrap_or(text) }
    }
}

impl Listing for Report {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    fn equals(&self, other: &Self) -> bool {
        self.text == other.text
    }

    fn length(&self) -> usize {
        1 + self.text.lines().count()
    }

    fn reconcile(&self, later: &Self) -> Option<Self> {
        (without_comments(&self.text) == without_comments(&later.text))
            .then(|| Report { name: later.name.clone(), text: later.text.clone() })
    }
}

struct Writer {
    corrects: bool,
    successor: &'static str,
    /// Loop access analysis names its groups by their addresses.
    groups: Numbering,
}

impl Writer {
    fn write(&mut self, block: &Block<Report>, draft: &mut Draft) {
        let (prefix, report) = (block.prefix, &*block.listing);
        draft.line(format_args!("; {prefix}-LABEL: '{}'", report.name));
        if report.is_blank() {
            return;
        }
        for line in report.text.lines() {
            if line.is_empty() {
                draft.line(format_args!("; {prefix}-EMPTY:"));
                continue;
            }
            let escaped = if self.corrects && line.contains("[[") {
                escape_pattern(line)
            } else {
                escape_braces(line)
            };
            let pattern = self.capture_addresses(&escaped, block.visible);
            draft.line(format_args!("; {prefix}{}:  {pattern}", self.successor));
        }
        draft.line(";");
    }

    fn capture_addresses(&mut self, line: &str, visible: &[String]) -> String {
        let mut parts = line.split("0x");
        let mut pattern = parts.next().unwrap_or("").to_owned();
        for part in parts {
            let hexadecimal = span1(part, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            match hexadecimal.filter(|(_, rest)| rest.starts_with(':') || rest.starts_with("):")) {
                Some((address, rest)) => {
                    let (number, defines) = self.groups.mention(visible, address);
                    let regex = if defines { ":0x[0-9a-f]+" } else { "" };
                    pattern += &format!("[[GRP{number}{regex}]]{rest}");
                }
                None => pattern.extend(["0x", part]),
            }
        }
        pattern
    }
}

/// Nested recurrences print as `{{0,+,1}<%a>,+,1}<%b>`. The script escapes closing runs too.
fn escape_braces(line: &str) -> String {
    let mut pattern = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(start) = rest.find(['{', '}']) {
        let brace = rest.as_bytes()[start];
        let (run, after) = span(&rest[start..], |byte| byte == brace);
        pattern.push_str(&rest[..start]);
        match run.len() {
            1 => pattern.push_str(run),
            _ => pattern.extend(["{{", &regex::escape(run), "}}"]),
        }
        rest = after;
    }
    pattern + rest
}
