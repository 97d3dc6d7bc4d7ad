//! `--stable-names`: gives back their old names to the variables that LLVM's scripts number afresh.

use std::collections::{HashMap, HashSet};

use alight_filecheck::{Kind, WrittenVariable};

use super::stable_names::{Pairing, Skeleton, renames};
use super::{Job, Renumbered};
use crate::source::Source;

/// The checks that share a set of variables, each with the index of its line.
type Scopes<'a> = HashMap<Option<(&'a str, &'a str)>, Vec<(usize, &'a str)>>;

/// `new`, which was generated for `job`, with the variables named as on the same lines of the old text.
pub(crate) fn with_old_names(job: &Job, new: Vec<u8>) -> Vec<u8> {
    let Some(which) = job.generator.renumbered_variables() else { return new };
    let source = Source::new(&new);
    let [old_scopes, new_scopes] = [job.source, &source].map(|text| scopes(job, text, which));
    let mut renamed = HashMap::new();
    for (scope, checks) in &new_scopes {
        let Some(old_checks) = old_scopes.get(scope) else { continue };
        let ([old, new], fixed) =
            ([old_checks, checks].map(|it| skeletons(it, which)), defined(checks));
        let fixed = fixed.filter(|(_, regex)| !is_renumbered(regex, which)).map(|(name, _)| name);
        let names = renames(&old, &new, fixed, Pairing::LargestGroup);
        for (line, _) in checks.iter().filter(|_| !names.is_empty()) {
            let rename = |name: &str, regex: &str| {
                [names.get(name).map_or(name, String::as_str), regex].concat()
            };
            renamed.insert(*line, map_variables(&source.lines[*line].text, rename));
        }
    }
    let mut draft = source.draft();
    for (at, line) in source.lines.iter().enumerate() {
        draft.copy("", renamed.get(&at).map_or(line.bytes, String::as_bytes));
    }
    draft.finish()
}

/// `pattern`, with what `rewrite` makes of each variable's name and of its `:regex`.
pub(super) fn map_variables(
    pattern: &str,
    mut rewrite: impl FnMut(&str, &str) -> String,
) -> String {
    let mut mapped = String::with_capacity(pattern.len());
    let mut done = 0;
    for WrittenVariable { name, range, .. } in WrittenVariable::all(pattern) {
        let rest = &pattern[range.start + "[[".len() + name.len()..range.end - "]]".len()];
        mapped.extend([&pattern[done..range.start], "[[", &rewrite(name, rest), "]]"]);
        done = range.end;
    }
    mapped + &pattern[done..]
}

fn scopes<'a>(job: &Job, source: &'a Source, which: Renumbered) -> Scopes<'a> {
    let (mut scopes, mut label) = (Scopes::new(), "");
    for (at, line) in source.texts().enumerate().filter(|(_, line)| job.owns(line)) {
        let Some(check) = job.generator.directive(line, source) else { continue };
        if check.kind == Kind::Label {
            label = check.pattern;
        }
        let scope = matches!(which, Renumbered::Locals).then_some((check.prefix, label));
        scopes.entry(scope).or_default().push((at, check.pattern));
    }
    scopes
}

fn is_renumbered(regex: &str, which: Renumbered) -> bool {
    matches!(which, Renumbered::Locals) || regex.ends_with("[0-9]+")
}

fn defined<'a>(checks: &[(usize, &'a str)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let variables = checks.iter().flat_map(|(_, pattern)| WrittenVariable::all(pattern));
    variables.filter_map(|variable| Some((variable.name, variable.regex?)))
}

/// The other variables stay in the skeletons, and tell lines apart.
fn skeletons<'a>(checks: &[(usize, &'a str)], which: Renumbered) -> Vec<Skeleton<'a>> {
    let renumbered = defined(checks).filter(|(_, regex)| is_renumbered(regex, which));
    let renumbered = HashSet::<&str>::from_iter(renumbered.map(|(name, _)| name));
    let skeleton = |(_, pattern): &(usize, &'a str)| {
        let holes = WrittenVariable::all(pattern).filter(|found| renumbered.contains(found.name));
        Skeleton::new(pattern, holes.map(|found| (found.range, found.name)))
    };
    checks.iter().map(skeleton).collect()
}
