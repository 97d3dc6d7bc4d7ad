//! Checks for any tool's output: for each unit if the suite describes them, and otherwise for the whole.

mod patterns;
mod units;

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::path::Path;

use alight_filecheck::{Kind, WrittenVariable};
use alight_test_text::banner::FOR_ANY_TOOL;
use alight_test_text::padded;

use self::units::{Unit, read};
use super::old_names::map_variables;
use super::placement::{Placement, merged_order};
use super::sharing::{Block, Sharing};
use super::stable_names::{Pairing, Skeleton, renames};
use super::{Fidelity, Generated, Generator, Job, Placing, Run, back_references};
use crate::comment::{ANYTHING, BANNER, CheckLine, UNNEEDED_PREFIXES};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::source::Source;

pub(super) struct AnyTool;

impl Generator for AnyTool {
    fn script(&self) -> &'static str {
        FOR_ANY_TOOL
    }

    fn follows_script(&self) -> bool {
        false
    }

    fn tool(&self) -> &'static str {
        "a tool"
    }

    fn reads(&self, _: &[String]) -> bool {
        true
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[]
    }

    /// A banner needs a comment that ends with its line.
    fn understands(&self, run: &Run, source: &Source, _: &ScriptOptions) -> bool {
        source.comment_marker().is_some() && !run.output.trim_ascii().is_empty()
    }

    fn comment_marker<'a>(&self, source: &'a Source, _: &Path) -> &'a str {
        source.comment_marker().unwrap_or_default()
    }

    fn directive<'a>(&self, line: &'a str, source: &Source) -> Option<CheckLine<'a>> {
        let comment = line.trim_ascii_start().strip_prefix(source.comment_marker()?)?;
        CheckLine::starting(comment.trim_ascii_start())
    }

    fn placing(&self) -> Placing {
        Placing::Anywhere
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        Some(patterns::labelled_name(pattern))
    }

    fn reads_old_checks(&self, options: &ScriptOptions) -> bool {
        !options.has(Key::ResetVariableNames)
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        if job.options.has(Key::Function) || job.options.filters().next().is_some() {
            let message = "--function and the --filter options apply only to LLVM's tools";
            return Err(Problem::new(message));
        }
        let placement = Placement::new(job)?;
        let outputs = job.runs.iter().map(|run| read(job, run, &placement));
        let outputs = outputs.collect::<Result<Vec<_>, _>>()?;
        let places =
            |units: &Vec<Unit>| Vec::from_iter(units.iter().map(|it| (it.slot, it.key.clone())));
        let order = merged_order(&Vec::from_iter(outputs.iter().map(places)));
        let names_lines = outputs.iter().flatten().any(|unit| unit.names_lines);
        let mut outputs = outputs.into_iter();
        let Ok(mut sharing) = Sharing::new(job.runs, Fidelity::Corrected, |_| {
            Ok::<_, Infallible>(outputs.next().unwrap_or_default())
        });
        let banner_slot = usize::from(job.source.first_line().starts_with("#!"));
        let mut added = BTreeMap::from([(banner_slot, vec![format!("{BANNER}{FOR_ANY_TOOL}")])]);
        let (end, mut old_checks) = (job.source.lines.len(), old_checks(job));
        for (slot, key) in order.into_iter().filter(|(slot, _)| !placement.is_disabled(*slot)) {
            let comments = added.entry(slot.max(banner_slot)).or_default();
            for block in sharing.blocks(&key) {
                let is_whole_output =
                    block.listing.checks.iter().all(|(kind, _)| *kind != Kind::Label);
                if is_whole_output
                    && slot == end
                    && !(comments.is_empty() && placement.ends_with_blank())
                {
                    comments.push(String::new());
                }
                comments.extend(directives(job, &block, &mut old_checks));
            }
        }
        let allows_unused = job.options.has(Key::NoUnusedPrefixes);
        let mut unused = sharing.unused();
        unused.retain(|prefix| !allows_unused && !placement.keeps_checks_of(prefix));
        if !unused.is_empty() {
            let comments = added.entry(units::last_slot(job)).or_default();
            comments.push(UNNEEDED_PREFIXES.to_owned());
            comments.extend(unused.iter().map(|prefix| format!("{prefix}: {ANYTHING}")));
        }
        let mut draft = job.source.draft();
        placement.write(&added, &mut draft);
        Ok(Generated { names_lines, ..sharing.finish(job, draft) })
    }
}

/// The patterns of the blocks that the test has now, by prefix and label, the last block first.
type OldChecks<'a> = HashMap<[String; 2], Vec<Vec<&'a str>>>;

fn old_checks<'a>(job: &'a Job) -> OldChecks<'a> {
    let (mut blocks, mut label) = (OldChecks::new(), "");
    let lines = job.source.texts().filter(|_| AnyTool.reads_old_checks(job.options));
    for check in lines.filter_map(|line| AnyTool.directive(line, job.source)) {
        if check.kind == Kind::Label {
            label = check.pattern;
        }
        let same = blocks.entry([check.prefix, label].map(str::to_owned)).or_default();
        if check.kind == Kind::Label || same.is_empty() {
            same.insert(0, Vec::new());
        }
        same[0].push(check.pattern);
    }
    blocks
}

fn skeleton(pattern: &str) -> Skeleton<'_> {
    Skeleton::new(pattern, WrittenVariable::all(pattern).map(|found| (found.range, found.name)))
}

/// The comments of `block`, whose variables keep the names that they had.
fn directives(job: &Job, block: &Block<Unit>, old_checks: &mut OldChecks) -> Vec<String> {
    let (prefix, checks) = (block.prefix, &block.listing.checks);
    let label = checks.first().filter(|(kind, _)| *kind == Kind::Label).map_or("", |it| &it.1);
    let old = old_checks.get_mut(&[prefix, label].map(str::to_owned));
    let old = old.and_then(Vec::pop).unwrap_or_default();
    let names = renames(
        &Vec::from_iter(old.into_iter().map(skeleton)),
        &Vec::from_iter(checks.iter().map(|(_, pattern)| skeleton(pattern))),
        std::iter::empty(),
        Pairing::LargestGroup,
    );
    let mut users = job.runs.iter().filter(|run| run.prefixes.iter().any(|own| own == prefix));
    let widest = checks.iter().map(|(kind, _)| kind.suffix().len().min("-NEXT".len())).max();
    let width = match users.any(|run| run.matches_full_lines && run.has_strict_blanks) {
        true => 0,
        false => prefix.len() + widest.unwrap_or(0) + usize::from(!label.is_empty()) + ": ".len(),
    };
    let mut comments = Vec::new();
    for (kind, pattern) in checks {
        let rename =
            |name: &str, regex: &str| [names.get(name).map_or(name, |it| it), regex].concat();
        let pattern = map_variables(pattern, rename);
        let kinds = std::iter::once(*kind).chain(std::iter::repeat(Kind::Same));
        comments.extend(kinds.zip(back_references::parts(&pattern)).map(|(kind, part)| {
            let width = if part.is_empty() { 0 } else { width };
            padded(&format!("{prefix}{}:", kind.suffix()), width) + &part
        }));
    }
    comments
}
