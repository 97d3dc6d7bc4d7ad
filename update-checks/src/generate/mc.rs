//! Checks for llvm-mc, as `update_mc_test_checks.py` writes them: below each line of the test, what the
//! tool makes of that line alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use alight_test_text::keywords::{Keyword, keyword_lines};
use bstr::ByteSlice;
use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use super::layout::{self, Layout, Piece};
use super::{
    ABOUT_IR, Disagreement, FollowUp, Generated, Generator, Job, Placing, Run, has_suffix,
};
use crate::comment::{BANNER, comment_text};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::rerun::Rerun;
use crate::scan::escape_pattern;
use crate::source::Source;

pub(super) struct Mc;

impl Generator for Mc {
    fn script(&self) -> &'static str {
        "update_mc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llvm-mc"
    }

    fn is_meant_for(&self, run: &Run) -> bool {
        let mut words = run.piped_commands().unwrap_or_default().split_whitespace();
        words.find(|word| *word != "not").is_some_and(|word| self.reads(&[word.to_owned()]))
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[Key::Tool, Key::DefaultMarch, Key::Unique, Key::Sort]
    }

    /// A line means the same on its own only in a test that has no directives or labels.
    fn understands(&self, run: &Run, source: &Source, _: &ScriptOptions) -> bool {
        let is_instruction = |line: &str| {
            let first = line.split_whitespace().next().unwrap_or_default();
            !first.starts_with('.') && !first.ends_with(':') && !line.contains(" = ")
        };
        let mut lines = source.texts().filter(|line| is_input(line)).peekable();
        let marker = if disassembles(source) { "#" } else { "//" };
        self.is_meant_for(run)
            && source.comment_marker() == Some(marker)
            && !run.command.iter().any(|word| word.contains("filetype"))
            && lines.peek().is_some()
            && lines.all(is_instruction)
    }

    fn follow_up(&self, job: &Job, rerun: &Rerun) -> Result<Vec<FollowUp>, Problem> {
        let lines = IndexSet::<&str>::from_iter(job.source.texts().filter(|line| is_input(line)));
        let lines = Vec::from_iter(lines);
        let by_line = |run| {
            let outputs = rerun.with_inputs(run, &lines)?;
            Ok(FollowUp::ByLine(lines.iter().map(|line| (*line).to_owned()).zip(outputs).collect()))
        };
        job.runs.iter().map(by_line).collect()
    }

    fn comment_marker<'a>(&self, source: &'a Source, path: &Path) -> &'a str {
        if has_suffix(path, "txt") || disassembles(source) { "#" } else { "//" }
    }

    fn placing(&self) -> Placing {
        Placing::Anywhere
    }

    fn labelled_function<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn ignored_options(&self) -> Vec<Key> {
        [[Key::Filter, Key::FilterOut, Key::FilterOutAfter, Key::Function], ABOUT_IR].concat()
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        let marker = job.comment_marker();
        if job.options.has(Key::Sort) && marker == "#" {
            return Err(Problem::new("--sort does not apply to a test of the disassembler"));
        }
        let mut writer = Writer { job, used: HashSet::new(), generated: Generated::default() };
        let mut checks = BTreeMap::new();
        let layout = Layout::by_line(job, |layout, _, line| {
            let text = &*line.text;
            // The script's first release started its banner with `;`.
            let is_banner = comment_text(text).is_some_and(|comment| comment.starts_with(BANNER));
            let is_noise =
                text.trim_ascii_start() == marker || marker == "#" && text.contains("# COM: ");
            if !job.owns(text) && !is_banner && (job.corrects() || !is_noise) {
                checks.extend(is_input(text).then(|| (layout.pieces.len(), writer.checks(text))));
                layout.pieces.push(Piece::Kept("", line.bytes));
            }
        })?;
        let banner = job.banner();
        let mut lines = vec![banner.as_bytes()];
        for (at, piece) in layout.pieces.iter().enumerate() {
            let Piece::Kept(_, line) = piece else { continue };
            lines.push(line);
            lines.extend(checks.get(&at).into_iter().flatten().map(String::as_bytes));
        }
        let mut draft = job.source.draft();
        rearranged(&lines, job.options).into_iter().for_each(|line| draft.copy("", line));
        let unused = BTreeSet::from_iter(job.prefixes().filter(|it| !writer.used.contains(it)));
        layout::list_unused(job, &layout.options, layout.gap, &Vec::from_iter(unused), &mut draft);
        Ok(Generated { text: draft.finish(), ..writer.generated })
    }
}

/// Whether the test is bytes to disassemble, in which only `#` starts a comment.
fn disassembles(source: &Source) -> bool {
    source.comment_marker() == Some("#") && source.texts().any(|line| line.contains("-disassemble"))
}

fn is_input(line: &str) -> bool {
    !line.is_empty() && comment_text(line).is_none()
}

/// What one run makes of one line.
#[derive(PartialEq)]
enum Reply<'a> {
    /// From its column on.
    Complaint(&'a str),
    Lines(Vec<&'a str>),
}

impl<'a> Reply<'a> {
    fn new(run: &'a Run, line: &str) -> Self {
        static COMPLAINT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(":[0-9]+: (?:warning|error): .*").expect("a valid regex"));
        let output = match &run.follow_up {
            FollowUp::ByLine(outputs) => outputs.get(line).map_or("", String::as_str),
            _ => "",
        };
        let lines = output.lines().map(str::trim_ascii);
        match COMPLAINT.find(output) {
            Some(complaint) => Reply::Complaint(complaint.as_str().trim_ascii_end()),
            None => {
                Reply::Lines(lines.filter(|it| !it.is_empty() && !it.contains(".text")).collect())
            }
        }
    }
}

struct Writer<'a> {
    job: &'a Job<'a>,
    used: HashSet<&'a str>,
    generated: Generated,
}

impl<'a> Writer<'a> {
    fn checks(&mut self, line: &str) -> Vec<String> {
        let (job, marker) = (self.job, self.job.comment_marker());
        let replies = Vec::from_iter(job.runs.iter().map(|run| Reply::new(run, line)));
        let chosen = self.choose_prefixes(&replies);
        let is_unchecked = |run: &usize| {
            replies[*run] != Reply::Lines(Vec::new())
                && !job.runs[*run].prefixes.iter().any(|prefix| chosen.contains_key(&**prefix))
        };
        let unchecked = Vec::from_iter((0..replies.len()).filter(is_unchecked));
        if !unchecked.is_empty() {
            self.generated.falls_short = true;
            self.generated.disagreements.push(Disagreement { function: String::new(), unchecked });
        }
        let pattern =
            |text: &str| if job.corrects() { escape_pattern(text) } else { text.to_owned() };
        let mut checks = Vec::new();
        for (prefix, run) in chosen {
            match &replies[run] {
                Reply::Complaint(text) => {
                    let distance = checks.len() + 1;
                    checks
                        .push(format!("{marker} {prefix}: :[[@LINE-{distance}]]{}", pattern(text)));
                    self.generated.names_lines = true;
                }
                // The script joins several lines into one, which cannot match.
                Reply::Lines(lines) => checks.extend(lines.iter().enumerate().map(|(at, text)| {
                    let suffix = if at > 0 { "-NEXT" } else { "" };
                    format!("{marker} {prefix}{suffix}: {}", pattern(text))
                })),
            }
            // The script counts a prefix as used even if it has no line, and FileCheck then rejects it.
            if replies[run] != Reply::Lines(Vec::new()) {
                self.used.insert(prefix);
            }
        }
        checks
    }

    /// The widest prefixes whose runs agree, none of which share a run, each with one of its runs.
    fn choose_prefixes(&self, replies: &[Reply]) -> BTreeMap<&'a str, usize> {
        let mut users = IndexMap::<&str, Vec<usize>>::new();
        for (number, run) in self.job.runs.iter().enumerate() {
            run.prefixes.iter().for_each(|prefix| users.entry(prefix).or_default().push(number));
        }
        users.retain(|_, runs| runs.iter().all(|run| replies[*run] == replies[runs[0]]));
        users.sort_by_key(|_, runs| Reverse(runs.len()));
        let (mut chosen, mut taken) = (BTreeMap::new(), HashSet::new());
        for (prefix, runs) in users {
            let is_free = !runs.iter().any(|run| taken.contains(run));
            chosen.extend(is_free.then_some((prefix, runs[0])));
            // The script also gives up on the runs of a prefix that it has passed over.
            taken.extend(runs.into_iter().filter(|_| is_free || !self.job.corrects()));
        }
        chosen
    }
}

/// `--unique` and `--sort` go by the first line of input, or RUN line, of each paragraph.
fn rearranged<'l>(lines: &[&'l [u8]], options: &ScriptOptions) -> Vec<&'l [u8]> {
    let is_run_line = |line: &[u8]| keyword_lines(line).any(|it| it.keyword == Keyword::Run);
    let key = |paragraph: &[&'l [u8]]| {
        paragraph.iter().copied().find(|line| is_input(&line.to_str_lossy()) || is_run_line(line))
    };
    let mut paragraphs = Vec::from_iter(lines.split(|line| line.is_empty()));
    if options.has(Key::Unique) {
        let mut seen = HashSet::new();
        paragraphs.retain(|paragraph| key(paragraph).is_none_or(|key| seen.insert(key)));
    }
    if options.has(Key::Sort) {
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        // The first has the banner.
        paragraphs[1..].sort_by_cached_key(|paragraph| {
            let key = key(paragraph).unwrap_or(paragraph[0]);
            (!is_run_line(key), key.to_vec().into_boxed_slice())
        });
    }
    paragraphs.join(&&b""[..])
}
