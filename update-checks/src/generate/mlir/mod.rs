//! Checks for MLIR: a block above each function, with a variable for each value, block and alias.
//!
//! There is no script of LLVM's to agree with here, so the format is Alight's own.

mod bindings;
mod names;
mod outline;
mod patterns;
mod slots;
mod syntax;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::path::Path;

use alight_test_text::banner::FOR_MLIR;
use alight_test_text::padded;

use self::names::{ANY_NAME, AliasNames, OldChecks};
use self::patterns::{Check, FunctionPatterns};
use super::old_names::map_variables;
use super::placement::{Placement, merged_order};
use super::sharing::{Block, Listing, Sharing};
use super::{Fidelity, Generated, Generator, Job, Placing, Run};
use crate::comment::{ANYTHING, BANNER, UNNEEDED_PREFIXES};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::repair::Spelling;
use crate::scan::is_number;
use crate::source::Source;

pub(super) struct Mlir;

impl Generator for Mlir {
    fn script(&self) -> &'static str {
        FOR_MLIR
    }

    fn follows_script(&self) -> bool {
        false
    }

    fn tool(&self) -> &'static str {
        "mlir-opt"
    }

    /// Each project that is built on MLIR has its own `foo-opt` and `foo-translate`.
    fn reads(&self, command: &[String]) -> bool {
        let mut words = command.first().map_or("", String::as_str).rsplit('-');
        let last = words.find(|word| !is_number(word));
        matches!(last, Some("opt" | "translate")) && words.next().is_some()
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[Key::Tool]
    }

    fn understands(&self, run: &Run, _: &Source, _: &ScriptOptions) -> bool {
        let chunks = syntax::chunks(&run.output);
        let mut heads = chunks.iter().flatten().filter(|line| line.indent == 0);
        heads.any(|line| {
            line.is_module()
                || line.operation().contains('.') && outline::function_name(line).is_some()
        })
    }

    /// A test of `mlir-translate` may be in another language.
    fn comment_marker<'a>(&self, source: &'a Source, _: &Path) -> &'a str {
        let marker = source.comment_marker().unwrap_or_default();
        [";", "#"].into_iter().find(|known| marker.starts_with(known)).unwrap_or("//")
    }

    fn placing(&self) -> Placing {
        Placing::AboveFunctions
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        labelled_function(pattern)
    }

    fn reads_old_checks(&self, options: &ScriptOptions) -> bool {
        !options.has(Key::ResetVariableNames)
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        if job.options.has(Key::Function) || job.options.filters().next().is_some() {
            return Err(Problem::new("--function and the --filter options do not apply to MLIR"));
        }
        let placement = Placement::new(job)?;
        let outputs = read(job, &placement);
        let places =
            |run: &Vec<Placed>| Vec::from_iter(run.iter().map(|it| (it.slot, it.key.clone())));
        let order = merged_order(&Vec::from_iter(outputs.iter().map(places)));
        let mut writer = Writer::new(job, &outputs);
        let mut outputs = outputs.into_iter();
        let Ok(mut sharing) = Sharing::new(job.runs, Fidelity::Corrected, |_| {
            Ok::<_, Infallible>(outputs.next().unwrap_or_default())
        });
        let mut added: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (slot, key) in order {
            let blocks =
                if placement.is_disabled(slot) { Vec::new() } else { sharing.blocks(&key) };
            added.entry(slot).or_default().extend(writer.comments(&key, &blocks));
        }
        let marker = placement.marker;
        let mut draft = job.source.draft();
        let tool = job.options.value(Key::Tool).map(|tool| format!(" UTC_ARGS: --tool {tool}"));
        draft.line(format_args!("{marker} {BANNER}alight update{}", tool.unwrap_or_default()));
        placement.write(&added, &mut draft);
        let is_hand_written = |prefix: &&str| placement.keeps_checks_of(prefix);
        let unused: Vec<_> =
            sharing.unused().into_iter().filter(|prefix| !is_hand_written(prefix)).collect();
        if !unused.is_empty() && !job.options.has(Key::NoUnusedPrefixes) {
            draft.line(format_args!("{marker} {UNNEEDED_PREFIXES}"));
            unused
                .iter()
                .for_each(|prefix| draft.line(format_args!("{marker} {prefix}: {ANYTHING}")));
        }
        Ok(sharing.finish(job, draft))
    }
}

fn labelled_function(pattern: &str) -> Option<&str> {
    if pattern.starts_with(patterns::START) {
        return Some(outline::MODULE);
    }
    // A label that was written by hand may start at the symbol.
    let symbol = syntax::defined_symbol(pattern).map(|symbol| symbol.name);
    symbol.or_else(|| super::ir::Ir.labelled_function(pattern))
}

/// A function of one RUN line's output, and its place in the test.
struct Placed {
    /// Its name, then a line that tells it from others of that name in other chunks or modules.
    key: String,
    slot: usize,
    function: FunctionPatterns,
}

impl Listing for Placed {
    fn name(&self) -> &str {
        &self.key
    }

    fn is_blank(&self) -> bool {
        false
    }

    fn equals(&self, other: &Self) -> bool {
        self.function == other.function
    }

    fn length(&self) -> usize {
        self.function.checks.len()
    }
}

/// The functions of each run.
fn read(job: &Job, placement: &Placement) -> Vec<Vec<Placed>> {
    let spelling = Spelling::new(&[job.folder()], job.prefixes());
    let mut aliases = AliasNames::new(job, &spelling);
    let read_run = |run: &Run| {
        let chunks = syntax::chunks(&run.output);
        let chunks: Vec<_> = chunks
            .iter()
            .map(|lines| patterns::functions(lines, &spelling, &mut aliases))
            .collect();
        let slots = slots::slots(placement, &chunks);
        let mut seen: HashMap<(String, usize), usize> = HashMap::new();
        let place = |(function, slot): (FunctionPatterns, usize)| {
            let count = seen.entry((function.name.clone(), slot)).or_default();
            *count += 1;
            Placed { key: format!("{}\n{slot} {count}", function.name), slot, function }
        };
        chunks.into_iter().flatten().zip(slots).map(place).collect()
    };
    job.runs.iter().map(read_run).collect()
}

struct Writer<'a> {
    job: &'a Job<'a>,
    old_checks: OldChecks<'a>,
    /// For each run, the keys of its functions.
    keys: Vec<HashSet<String>>,
    /// For each run, the `$` variables that its checks have captured so far.
    captured: Vec<HashSet<String>>,
}

impl<'a> Writer<'a> {
    fn new(job: &'a Job, outputs: &[Vec<Placed>]) -> Self {
        let keys = |run: &Vec<Placed>| run.iter().map(|placed| placed.key.clone()).collect();
        Writer {
            job,
            old_checks: OldChecks::new(job),
            keys: outputs.iter().map(keys).collect(),
            captured: vec![HashSet::new(); outputs.len()],
        }
    }

    fn runs_with(&self, prefix: &str) -> Vec<usize> {
        let uses_prefix =
            |run: &usize| self.job.runs[*run].prefixes.iter().any(|own| own == prefix);
        (0..self.job.runs.len()).filter(uses_prefix).collect()
    }

    /// The comments for the function `key`.
    fn comments(&mut self, key: &str, blocks: &[Block<Placed>]) -> Vec<String> {
        let mut comments = Vec::new();
        let mut unchecked: HashSet<usize> =
            (0..self.keys.len()).filter(|&run| self.keys[run].contains(key)).collect();
        for Block { prefix, listing, .. } in blocks {
            let runs = self.runs_with(prefix);
            unchecked.retain(|run| !runs.contains(run));
            for Check { suffix, indent, pattern } in
                self.old_checks.renamed(&listing.function, prefix, listing.slot)
            {
                let pattern = self.with_captures(&pattern, &runs);
                let (head, width) =
                    (format!("{prefix}{suffix}:"), prefix.len() + "-LABEL: ".len() + indent);
                comments.push(padded(&head, width) + &pattern);
            }
        }
        // The aliases of a chunk may have been among the lines that go unchecked.
        unchecked.into_iter().for_each(|run| self.captured[run].clear());
        comments
    }

    /// `pattern`, capturing each `$` variable that one of `runs` would not know.
    fn with_captures(&mut self, pattern: &str, runs: &[usize]) -> String {
        map_variables(pattern, |name, regex| {
            let mut is_new = false;
            for &run in runs.iter().filter(|_| name.starts_with('$')) {
                is_new |= self.captured[run].insert(name.to_owned());
            }
            name.to_owned() + if is_new { ANY_NAME } else { regex }
        })
    }
}
