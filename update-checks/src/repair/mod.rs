//! Repair: changes only the hand-written directives that no longer match, whatever the tool.
//!
//! [`alignment`] finds what became of each directive's line, [`rewrite`] turns that into edits, and
//! FileCheck is asked again. [`doubts`] then says which of the edits a person has to look at.

mod alignment;
mod block;
mod brackets;
mod change;
mod doubts;
mod draft;
mod edit;
mod elements;
mod fit;
mod good;
mod output;
mod placement;
mod reason;
mod rewrite;
mod spelling;
mod successor;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use alight_filecheck::{CheckFile, Directive, FailureKind, Kind, Report};
use alight_test_text::false_leads::{FalseLead, false_leads_in};
use bstr::ByteSlice;

use self::alignment::{Scene, align};
pub(crate) use self::block::needing_prefixes;
use self::draft::Draft;
pub(crate) use self::edit::{code_before, without_directives};
use self::output::Output;
use self::reason::Reason;
use self::rewrite::{Obstacle, Rewritten, rewrite};
pub(crate) use self::spelling::Spelling;
use crate::problem::{Doubt, Problem, run_lines};
use crate::verify::Check;

/// A repaired pattern may match elsewhere than it was fitted, and so need another round.
const MOST_ROUNDS: usize = 4;

pub(crate) struct Request<'a> {
    pub calls: &'a [&'a Check],
    /// The same calls under known-good tools, as far as those ran.
    pub good: &'a [Check],
    pub spelling: &'a Spelling,
    /// The only function whose checks may change.
    pub function: Option<&'a str>,
    /// The lines of the test that the tool rejected, and whose checks can so have no output.
    pub rejected: &'a [Range<usize>],
    /// Where the test is, which a tool may have printed.
    pub path: &'a Path,
    pub should_stop: &'a dyn Fn() -> bool,
}

pub(crate) struct Repaired {
    /// With all the repairs.
    pub text: Vec<u8>,
    /// With only those that are certain.
    pub certain: Vec<u8>,
    pub doubts: Vec<Doubt>,
    /// What no repair mends.
    pub remaining: Vec<Problem>,
}

pub(crate) fn repair(text: &[u8], request: &Request) -> Result<Repaired, Problem> {
    let start = block::add_missing(text, request.calls, request.spelling)?;
    let calls = request.calls.iter().filter(|check| !check.must_fail);
    let calls = Vec::from_iter(calls.map(|check| Call::new(check, &start, request)));
    let (mut draft, mut remaining) = (Draft::new(&start), Vec::new());
    let mut holding: Vec<bool> = calls.iter().map(|call| call.passes(&draft)).collect();
    for (index, call) in calls.iter().enumerate() {
        if holding[index] {
            continue;
        }
        let before = draft.clone();
        let problems = call.repair(&mut draft);
        let now: Vec<bool> = match draft.text == before.text {
            true => holding.clone(),
            false => calls.iter().map(|call| call.passes(&draft)).collect(),
        };
        match (0..calls.len()).find(|other| holding[*other] && !now[*other]) {
            Some(broken) => {
                remaining.push(disagreement(calls[broken].check, call.check, &draft.text));
                draft = before;
            }
            None => {
                holding = now;
                remaining.extend(problems);
            }
        }
    }
    let mut doubts = BTreeMap::new();
    for call in calls.iter().filter(|_| draft.text != start) {
        for doubt in call.doubts(&start, &draft) {
            doubts.entry(doubt.problem.line).or_insert(doubt);
        }
    }
    if (request.should_stop)() {
        return Err(Problem::new("the update was interrupted"));
    }
    let text = draft.text.clone();
    draft.undo(|line| doubts.contains_key(&Some(line)));
    Ok(Repaired { text, certain: draft.text, doubts: doubts.into_values().collect(), remaining })
}

fn disagreement(broken: &Check, repaired: &Check, text: &[u8]) -> Problem {
    let (lines, fault) =
        (run_lines([broken.line, repaired.line]), broken.fault(text).unwrap_or_default());
    let message = format!(
        "{lines} share a prefix but now disagree; give them prefixes of their own\n\
         with the checks that the second needs, under the first {fault}"
    );
    Problem::at(repaired.line, message)
}

/// One FileCheck call, and what is known of its output.
struct Call<'a> {
    check: &'a Check,
    request: &'a Request<'a>,
    output: Output<'a>,
    good: good::Comparison,
}

impl<'a> Call<'a> {
    fn new(check: &'a Check, test: &[u8], request: &'a Request) -> Self {
        let output = Output::new(check, test);
        let good =
            request.good.iter().find(|it| (it.line, it.position) == (check.line, check.position));
        let good = good.map(|good| good::Comparison::new(test, good, &output)).unwrap_or_default();
        Call { check, request, output, good }
    }

    /// The directives of `draft`, less those of the chunks that the tool rejected.
    fn parse(&self, draft: &Draft) -> Result<CheckFile, Problem> {
        let unreadable = |error: alight_filecheck::Error| {
            let offset = |line: usize| crate::source::end_of_line(&draft.text, line - 1);
            Problem::at(
                error.line().map_or(self.check.line, |line| draft.line_at(offset(line))),
                error.to_string(),
            )
        };
        let file = CheckFile::parse(&*draft.text, &self.check.options).map_err(unreadable)?;
        if self.request.rejected.is_empty() {
            return Ok(file);
        }
        let mut text = draft.text.clone();
        let is_rejected = |it: &Directive| {
            self.request.rejected.iter().any(|lines| lines.contains(&draft.line_of(*it)))
        };
        for directive in file.directives().filter(|it| !it.is_implicit()).filter(is_rejected) {
            text[directive.head_range()].fill(b' ');
        }
        self.check.parse_leniently(&text).map_err(unreadable)
    }

    fn passes(&self, draft: &Draft) -> bool {
        self.parse(draft).is_ok_and(|file| file.check(self.check.input()).passed())
    }

    fn in_scene<T>(&self, file: &CheckFile, draft: &Draft, act: impl FnOnce(Scene) -> T) -> T {
        let meant = |index: usize| {
            let directive = Some(file.directive(index))
                .filter(|it| !self.good.meant.is_empty() && !draft.is_new(*it))?;
            self.good.meant.get(&draft.line_of(directive)).cloned()
        };
        let (options, output, should_stop) =
            (&self.check.options, &self.output, self.request.should_stop);
        act(Scene {
            file,
            options,
            input: self.check.input(),
            output,
            meant: &meant,
            old_lines: &self.good.old_lines,
            should_stop,
        })
    }

    /// Makes the edits that it can, and returns what is still wrong.
    fn repair(&self, draft: &mut Draft) -> Vec<Problem> {
        for round in 0.. {
            let file = match self.parse(draft) {
                Ok(file) => file,
                Err(problem) => return vec![problem],
            };
            let report = file.check(self.check.input());
            if report.passed() || (self.request.should_stop)() {
                break;
            }
            if round == 0
                && let leads @ [_, ..] = &self.false_leads(&file, &report, draft)[..]
            {
                return leads.to_vec();
            }
            let Rewritten { edits, obstacles } = self.in_scene(&file, draft, |scene| {
                let placements = align(scene);
                let mut rewritten = rewrite(scene, &placements, self.request.spelling);
                if let Some(name) = self.request.function {
                    let own = placements.iter().filter(|it| {
                        self.is_in(name, file.directive(it.directive), it.range.start)
                    });
                    let own = Vec::from_iter(own.map(|placement| placement.directive));
                    rewritten.edits.retain(|(index, _)| own.binary_search(index).is_ok());
                }
                rewritten
            });
            let before = draft.clone();
            draft.apply(edits.into_iter().map(|(_, edit)| edit).collect());
            if round == MOST_ROUNDS || draft.text == before.text || self.parse(draft).is_err() {
                *draft = before;
                return self.problems(&file, &report, obstacles, draft);
            }
        }
        Vec::new()
    }

    /// The failures that are not those of stale checks, so that a repair would only hide their cause.
    fn false_leads(&self, file: &CheckFile, report: &Report, draft: &Draft) -> Vec<Problem> {
        let (check, path) = (self.check, self.request.path.to_string_lossy());
        let problem = |lead: FalseLead| {
            let directive = file.directive(lead.directive);
            let line = if directive.is_implicit() { check.line } else { draft.line_of(directive) };
            Problem::at(line, lead.message)
        };
        let leads = false_leads_in(file, &check.options, check.input(), report, &path);
        leads.into_iter().map(problem).collect()
    }

    /// Whether a directive, whose line of the output holds `offset`, is one of the function `name`.
    fn is_in(&self, name: &str, directive: Directive, offset: usize) -> bool {
        match self.output.function_at(self.output.line_of(offset)) {
            Some(function) => function == name,
            None => directive.label().is_some_and(|label| {
                label
                    .pattern()
                    .split(|byte| !crate::scan::is_name(*byte))
                    .any(|word| word == name.as_bytes())
            }),
        }
    }

    fn problems(
        &self,
        file: &CheckFile,
        report: &Report,
        obstacles: Vec<(usize, Obstacle)>,
        draft: &Draft,
    ) -> Vec<Problem> {
        let line =
            |it: Directive| if it.is_implicit() { self.check.line } else { draft.line_of(it) };
        let cause = |obstacle| match obstacle {
            Obstacle::NoLineIsLikeIt => {
                "does not match, and no line of the output is like it".to_owned()
            }
            Obstacle::OutOfOrder(at) => format!(
                "is now out of order: it matches line {} of the output, and no line in its own place",
                at + 1
            ),
            Obstacle::LabelIsGone => {
                "is not in the output, and no line there is like it".to_owned()
            }
            Obstacle::NoSmallChange => "does not match, and no small change makes it".to_owned(),
            Obstacle::SwallowedBy(other) => format!(
                "does not match, because a regex on line {} runs on over its text; tighten that regex",
                line(file.directive(other))
            ),
        };
        let mut causes = BTreeMap::from_iter(obstacles.into_iter().map(|(at, it)| (at, cause(it))));
        let is_explained = !causes.is_empty();
        for failure in report.failures() {
            let text = match (file.directive(failure.directive).kind(), failure.kind) {
                (_, FailureKind::Abandoned) => "takes too long to match".to_owned(),
                (Kind::Not, FailureKind::Excluded) => {
                    "finds what it forbids; a -NOT is never loosened".to_owned()
                }
                _ if is_explained => continue,
                _ if self.request.function.is_some() => "does not match".to_owned(),
                _ => cause(Obstacle::NoSmallChange),
            };
            causes.entry(failure.directive).or_insert(text);
        }
        let problem = |(index, cause): (usize, String)| {
            let directive = file.directive(index);
            let (name, pattern) = (directive.name(), directive.pattern().as_bstr());
            Problem::at(
                line(directive),
                format!("under {}, '{name}: {pattern}' {cause}", run_lines([self.check.line])),
            )
        };
        causes.into_iter().map(problem).collect()
    }

    fn doubts(&self, original: &[u8], draft: &Draft) -> Vec<Doubt> {
        let (Ok(old), Ok(new)) = (self.parse(&Draft::new(original)), self.parse(draft)) else {
            return Vec::new();
        };
        let by_line = |file, draft: &Draft| {
            let own = CheckFile::directives(file).filter(|it| !it.is_implicit());
            HashMap::<usize, Directive>::from_iter(own.map(|it| (draft.line_of(it), it)))
        };
        let (before, after) = (by_line(&old, &Draft::new(original)), by_line(&new, draft));
        let found =
            self.in_scene(&new, draft, |scene| doubts::judge(scene, &old, draft, &align(scene)));
        let pattern = |all: &HashMap<usize, Directive>, line| {
            all.get(&line).map(|it| it.pattern().to_str_lossy().into_owned())
        };
        let doubt = |(line, reason): (usize, Reason)| Doubt {
            problem: Problem::at(line, reason.to_string()),
            patterns: [&before, &after].map(|all| pattern(all, line).unwrap_or_default()),
        };
        found.into_iter().map(doubt).collect()
    }
}
