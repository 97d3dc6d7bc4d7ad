//! LLVM's FileCheck lets a pattern use a variable that it has captured itself only if that is among
//! its first nine groups. A longer pattern is continued on `-SAME` lines.

use std::borrow::Cow;
use std::collections::HashMap;

use alight_filecheck::WrittenVariable;

const LAST_NAMEABLE_GROUP: usize = 9;

/// The parts to write `pattern` in; nearly always one.
pub(super) fn parts(pattern: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut rest = Some(pattern);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(cut) = first_cut(text) else { return Some(text.into()) };
        rest = Some(text[cut..].trim_ascii_start());
        // With the rest of the line gone from the pattern, a greedy capture would run over it.
        Some(text[..cut].trim_ascii_end().replace(".*]]", "[^ ,]+]]").into())
    })
}

/// Where the word starts that holds the first use which is out of reach.
fn first_cut(pattern: &str) -> Option<usize> {
    pattern.bytes().filter(|byte| matches!(byte, b'[' | b'{')).nth(2 * LAST_NAMEABLE_GROUP)?;
    let (mut groups, mut done, mut group_of) = (0, 0, HashMap::new());
    for WrittenVariable { name, regex, range } in WrittenVariable::all(pattern) {
        let between = &pattern[done..range.start];
        for (at, _) in between.match_indices("{{") {
            let rest = &pattern[done + at..];
            let regex = rest.split("}}").next().unwrap_or(rest);
            groups += usize::from(rest.contains('|')) + regex.matches('(').count();
        }
        if let Some(regex) = regex {
            group_of.insert(name, groups + 1);
            groups += 1 + regex.matches('(').count();
        } else if group_of.get(name).is_some_and(|group| *group > LAST_NAMEABLE_GROUP) {
            let blank = between.rfind(' ').filter(|at| !between[*at..].contains("}}"));
            return Some(blank.map_or(range.start, |at| done + at));
        }
        done = range.end;
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_use_of_the_tenth_group_starts_another_part() {
        let nine = String::from_iter(('A'..='I').map(|name| format!("[[{name}:%.*]], ")));
        let within = format!("{nine}[[J:%.*]] !x [[I]]");
        assert_eq!(Vec::from_iter(super::parts(&within)), [&*within]);
        let parts =
            Vec::from_iter(super::parts(&within.replace("[[I]]", "([[J]])")).map(String::from));
        assert_eq!(
            parts,
            [nine.replace(".*", "[^ ,]+") + "[[J:%[^ ,]+]] !x", "([[J]])".to_owned()]
        );
    }
}
