//! What `-print-after-all` and MLIR's `--mlir-print-ir-after-all` print, and where two tools part ways.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::{IndexMap, IndexSet};
use regex::{Captures, Regex};
use similar::{Algorithm, DiffTag};

use crate::functions::{definitions, without_serial_numbers};

/// What releases spell differently, or add without changing the code: comments, positions, hints,
/// register classes and the descriptions of memory.
static INCIDENTAL: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"^\s*(?:define |# Machine code|Function Live Ins|liveins:|successors:).*|^[0-9]+B";
    let ends = r";.*| :: \(.*|, ![a-z].*|,? debug-location .*| \(%ir-block[^)]*\)| #[0-9]+";
    let hints = "killed|dead|renamable|undef|nofpexcept|nuw|nsw|nusw|disjoint|samesign|inbounds|noundef|nonnull|nneg";
    regex(&format!(r"{lines}|{ends}|(?-u:\b)(?:{hints}) |\(tied-def [0-9]+\)"))
});
static VALUE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"%([A-Za-z0-9_.$-]+)(?::[a-z][a-z0-9_]*)?"));
static VECTOR: LazyLock<Regex> = LazyLock::new(|| regex(r"<([a-z][^<>]*)>"));

/// These put loops in the form that a later pass needs. Where one tool alone has them, it is for that pass.
const PREPARATORY: [&str; 5] =
    ["loop-simplify", "lcssa", "canon-freeze", "LoopSimplifyPass", "LCSSAPass"];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// The state of each function after each pass of one run of a tool.
pub struct Dumps<'a> {
    /// Text that is in no function has the empty name.
    functions: IndexMap<&'a str, Vec<Step<'a>>>,
}

#[derive(Clone, Copy)]
struct Step<'a> {
    /// Empty for the function as the first pass found it.
    pass: &'a str,
    function: &'a str,
    /// A pass over a loop prints only the loop. This is the last that one changed since `function` was printed.
    changed_loop: &'a str,
}

/// How the runs of a good tool and a bad one compare.
pub enum Comparison {
    /// Neither printed a function.
    NoPasses,
    /// They end alike.
    Same,
    /// They differ before any pass has run.
    DifferentInput,
    /// They agree up to a pass, and never again after it.
    Diverges(Divergence),
}

/// The first pass after which a function is not what the good tool makes of it.
#[derive(Clone, serde::Serialize)]
pub struct Divergence {
    /// Its name on the command line, or the name of its class if the tool prints only that.
    pub pass: String,
    /// The function's name, unless the whole module was compared.
    pub function: Option<String>,
    /// The function as the pass found it.
    pub before: String,
    /// As the bad tool's pass left it.
    pub after: String,
    /// As the good tool has it at that point.
    pub good_after: String,
}

/// Whether `line` heads a dump after a pass or before one, and the pass.
fn heading(line: &str) -> Option<(bool, &str)> {
    let title = line.trim_start_matches([';', '#', '*', '/', '-', ' ']).strip_prefix("IR Dump ")?;
    let (when, title) = title.trim_end_matches([':', '*', '/', '-', ' ']).split_once(' ')?;
    let class =
        title.split_once(" on ").filter(|(class, _)| line.starts_with(';') || !class.contains(' '));
    let argument =
        || title.strip_suffix(')')?.rsplit_once('(').filter(|(_, name)| !name.is_empty());
    let pass = class.map(|(class, _)| class).or_else(|| Some(argument()?.1));
    Some((when == "After", pass.unwrap_or(title)))
}

/// The name and text of each function in one dump.
fn functions(dump: &str) -> Vec<(&str, &str)> {
    if let Some((name, _)) =
        dump.strip_prefix("# Machine code for function ").and_then(|rest| rest.split_once(": "))
    {
        return vec![(name, dump.split("# End machine code").next().unwrap_or(dump).trim_end())];
    }
    let lines = Vec::from_iter(dump.lines());
    let offset = |line: &str| line.as_ptr().addr() - dump.as_ptr().addr();
    let text = |first: &str, last: &str| &dump[offset(first)..offset(last) + last.len()];
    let found = definitions(&lines).into_iter();
    found
        .map(|it| (it.symbol.name(), text(lines[it.lines.start], lines[it.lines.end - 1])))
        .collect()
}

impl<'a> Dumps<'a> {
    /// `text` has the dumps from before each pass as well as after it.
    pub fn read(text: &'a str) -> Self {
        let mut headings = Vec::new();
        for line in text.lines().filter(|line| line.contains("IR Dump ")) {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            headings.extend(
                heading(line).map(|(is_after, pass)| (start..start + line.len(), is_after, pass)),
            );
        }
        let mut all: IndexMap<&str, Vec<Step>> = IndexMap::new();
        let (mut current, mut previous_dump) = ("", "");
        for (index, (place, is_after, pass)) in headings.iter().enumerate() {
            let dump = text
                [place.end..headings.get(index + 1).map_or(text.len(), |next| next.0.start)]
                .trim();
            let mut found = functions(dump);
            if found.is_empty() && dump.contains("; Loop:") {
                let steps = all.get_mut(current).filter(|_| *is_after && dump != previous_dump);
                if let Some((last, steps)) = steps.and_then(|steps| Some((*steps.last()?, steps))) {
                    steps.push(Step { pass, changed_loop: dump, ..last });
                }
            } else if found.is_empty() && !dump.is_empty() {
                found.push(("", dump));
            }
            for (name, function) in found {
                let steps = all.entry(name).or_default();
                if *is_after || steps.is_empty() {
                    steps.push(Step {
                        pass: if *is_after { pass } else { "" },
                        function,
                        changed_loop: "",
                    });
                }
                current = name;
            }
            previous_dump = dump;
        }
        Self { functions: all }
    }

    /// Whether any function was printed.
    pub fn has_functions(&self) -> bool {
        self.functions.keys().any(|name| !name.is_empty())
    }

    /// Compares the function called one of `names` with the same in `good`. If neither tool printed
    /// it, the first function that diverges is taken.
    pub fn compare(&self, good: &Self, names: &[&str]) -> Comparison {
        let in_both = self
            .functions
            .iter()
            .filter_map(|(name, ours)| Some((*name, ours, good.functions.get(name)?)));
        let mut candidates = Vec::from_iter(in_both);
        candidates.sort_by_key(|(name, ..)| name.is_empty());
        if candidates.iter().any(|(name, ..)| names.contains(name)) {
            candidates.retain(|(name, ..)| names.contains(name));
        }
        // Two releases nearly always differ in some detail, so details count only if nothing else differs.
        for form in [essential, exact] {
            let mut outcomes =
                candidates.iter().map(|(name, ours, theirs)| compare(name, theirs, ours, form));
            if let Some(outcome) = outcomes.find(|outcome| !matches!(outcome, Comparison::Same)) {
                return outcome;
            }
        }
        if candidates.is_empty() { Comparison::NoPasses } else { Comparison::Same }
    }
}

fn compare(name: &str, good: &[Step], bad: &[Step], form: fn(&str) -> String) -> Comparison {
    // Each point of the two pipelines, where a pass that only one has moves only that one on.
    let mut points = vec![(0, 0)];
    let [theirs, ours] =
        [good, bad].map(|steps| Vec::from_iter(steps[1..].iter().map(|step| step.pass)));
    for step in similar::capture_diff_slices(Algorithm::Myers, &theirs, &ours) {
        let (old, new) = (step.old_range(), step.new_range());
        let (at_good, at_bad) = points[points.len() - 1];
        if step.tag() == DiffTag::Equal {
            points.extend((1..=old.len()).map(|count| (at_good + count, at_bad + count)));
        } else {
            points.extend((1..=new.len()).map(|count| (at_good, at_bad + count)));
            points.extend((1..=old.len()).map(|count| (at_good + count, at_bad + new.len())));
        }
    }
    let mut forms: HashMap<[&str; 2], String> = HashMap::new();
    let agree = |&(at_good, at_bad): &(usize, usize)| {
        let keys = [good[at_good], bad[at_bad]].map(|step| [step.function, step.changed_loop]);
        keys.iter().for_each(|key| _ = forms.entry(*key).or_insert_with(|| form(&key.join("\n"))));
        forms[&keys[0]] == forms[&keys[1]]
    };
    let Some(last) = points.iter().rposition(agree) else { return Comparison::DifferentInput };
    if last + 1 == points.len() {
        return Comparison::Same;
    }
    // The pass that leads to a point, whether it changed the function, and which tools have it.
    let step_to = |point: usize| {
        let ((from_good, from_bad), (at_good, at_bad)) = (points[point - 1], points[point]);
        let (old, new) = if at_bad > from_bad {
            (bad[from_bad], bad[at_bad])
        } else {
            (good[from_good], good[at_good])
        };
        let has_changed = (old.function, old.changed_loop) != (new.function, new.changed_loop);
        (new.pass, has_changed, [at_good > from_good, at_bad > from_bad])
    };
    let (first, _, owners) = step_to(last + 1);
    let may_prepare = PREPARATORY.contains(&first) && owners != [true; 2];
    let mut prepared =
        (last + 1..points.len()).take_while(|point| may_prepare && step_to(*point).2 == owners);
    let is_at_fault =
        |point: &usize| matches!(step_to(*point), (pass, true, _) if !PREPARATORY.contains(&pass));
    let point = prepared.find(is_at_fault).unwrap_or(last + 1);
    let (at_good, at_bad) = points[point];
    let shown = |step: Step<'_>| {
        if step.changed_loop.is_empty() { step.function } else { step.changed_loop }.to_owned()
    };
    Comparison::Diverges(Divergence {
        pass: step_to(point).0.to_owned(),
        function: Some(name.to_owned()).filter(|name| !name.is_empty()),
        before: bad[points[last].1].function.to_owned(),
        after: shown(bad[at_bad]),
        good_after: shown(good[at_good]),
    })
}

fn exact(function: &str) -> String {
    let code = function.lines().filter(|line| !line.starts_with('#'));
    code.map(|line| without_serial_numbers(line.trim()) + "\n").collect()
}

/// The instructions, with values numbered in the order in which they appear.
fn essential(function: &str) -> String {
    let (mut text, mut values) = (String::new(), IndexSet::new());
    for line in function.lines() {
        let line = INCIDENTAL.replace_all(line, "");
        let line = VALUE.replace_all(&line, |found: &Captures| {
            format!("%{}", values.insert_full(found[1].to_owned()).0)
        });
        let line = VECTOR.replace_all(&line, |found: &Captures| {
            let mut lanes = Vec::from_iter(found[1].split(", "));
            let is_vector = lanes.len() > 1;
            lanes.dedup();
            if is_vector && lanes.len() == 1 {
                format!("splat ({})", lanes[0])
            } else {
                found[0].to_owned()
            }
        });
        if !line.trim().is_empty() {
            text.extend([&without_serial_numbers(line.trim()), "\n"]);
        }
    }
    text
}
