//! Checks the shipped rules, and plants wrong ones to show that the checker can tell.

use std::collections::HashSet;
use std::path::Path;

use super::super::form::{Kind, Stage};
use super::super::syntax::{Library, sorted_entries};
use super::check;

/// Reads the files themselves, so a built test program checks a rule that was just edited.
pub(super) fn read_folder(folder: &Path) -> Library {
    let mut library = Library::default();
    for file in sorted_entries(folder).unwrap() {
        let name = file.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().to_string_lossy();
        library.add_file(&name, &std::fs::read_to_string(&file).unwrap()).unwrap();
    }
    library
}

pub(super) fn rules_folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")
}

#[test]
fn every_rule_is_sound_and_can_fire() {
    let filter = std::env::var("RULES").unwrap_or_default();
    let effort = std::env::var("RULES_EFFORT").map_or(1, |text| text.parse().unwrap());
    let (mut problems, mut checked) = (Vec::new(), 0);
    for folder in sorted_entries(&rules_folder()).unwrap() {
        let library = read_folder(&folder);
        checked += library.origins.iter().filter(|origin| origin.contains(&filter)).count();
        problems.extend(check(&library, effort, |origin| origin.contains(&filter)));
    }
    println!("checked {checked} rules");
    assert!(checked > 0, "no rule matches `{filter}`");
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn simplifications_create_no_instruction() {
    let library = read_folder(&rules_folder().join("simplify"));
    for (rule, origin) in library.rules.iter().zip(&library.origins) {
        let result = library.nodes[rule.nodes.range()][usize::from(rule.result)];
        let exists = rule.result < rule.pattern_len || result.kind == Kind::Poison;
        assert!(exists || result.stage < Stage::Runtime, "{origin}");
    }
}

#[test]
fn no_rule_is_written_twice() {
    for folder in sorted_entries(&rules_folder()).unwrap() {
        let (library, mut seen) = (read_folder(&folder), HashSet::new());
        for origin in &library.origins {
            let written_out = origin.splitn(3, ": ").last();
            assert!(seen.insert(written_out), "{origin}");
        }
    }
}

fn problems(rule: &str) -> String {
    let mut library = Library::default();
    match library.add_file("planted", &format!("rule: {rule}")) {
        Ok(()) => check(&library, 1, |_| true).join("\n"),
        Err(message) => message,
    }
}

/// Each wrong rule is refused for the stated reason, and its corrected twin is accepted.
#[test]
fn planted_mistakes_are_found() {
    let cases = [
        ("add(not(x), C) => sub(C, x)", "becomes", "add(not(x), C) => sub(C - 1, x)"),
        (
            "mul[nsw?](x, C) if pow2(C) => shl[nsw?](x, log2(C))",
            "becomes poison",
            "mul[nsw?](x, C) if pow2(C) => shl[nsw = nsw && C != MIN](x, log2(C))",
        ),
        ("land(x, y) => and(x, y)", "becomes poison", "land(x, y) => and(x, freeze(y))"),
        ("shl(x, 1) => add(x, x)", "with undef", "shl(x, 1) if noundef(x) => add(x, x)"),
        ("shl(x, 1) => add(freeze(x), x)", "with undef", "shl(x, 1) => add(f@freeze(x), f)"),
        (
            "neg(sdiv(x, C)) => sdiv(x, -C)",
            "undefined behaviour",
            "neg(sdiv(x, C)) if C != 1 && C != MIN => sdiv(x, -C)",
        ),
        (
            "select(eq(x, C), C + 1, a@add(x, 1)) => a",
            "all flags set",
            "select(eq(x, C), C + 1, a@add[!nsw, !nuw](x, 1)) => a",
        ),
        (
            "icmp(p, not(x), not(y)) => icmp(p, x, y)",
            "becomes",
            "icmp(p, not(x), not(y)) => icmp(p, y, x)",
        ),
        ("sext(x) => zext(x)", "becomes", "sext(x) if x >=s 0 => zext[nneg](x)"),
        // Wrong only at widths that are sampled.
        ("and(x, C) if C == -1 || width(x) > 100 => x", "becomes", "and(x, C) if C == -1 => x"),
        ("bswap(bswap(x)) => bswap(x)", "becomes", "bswap(bswap(x)) => x"),
        ("and(x, C) if pow2(C) && C == 0 => 0", "never applies", "and(x, C) if C == 0 => 0"),
        ("zext(zext(x)) => trunc(x)", "never applies", "zext(zext(x)) => zext(x)"),
    ];
    for (wrong, reason, right) in cases {
        assert!(problems(wrong).contains(reason), "{wrong}: {}", problems(wrong));
        assert_eq!(problems(right), "");
    }
}

#[test]
fn malformed_rules_are_refused_with_their_line() {
    let cases = [
        ("add(x, 0) -> x", "expected a name"),
        ("add(x, 0) => y", "`y` is not defined"),
        ("plus(x, 0) => x", "unknown word `plus`"),
        ("add(x) => x", "`add` takes 2 arguments"),
        ("add[exact](x, 0) => x", "`add` has no flag `exact`"),
        ("add(x, y) if one_use(y) => x", "belongs after `when`"),
        ("add(x, y) if !pow2(y) => x", "merely unproved"),
        ("{add|or}(x, {0|0|0}) => x", "groups differ in length"),
        ("add(x, y) => trunc(zext(x))", "a cast's type is open"),
        ("x => x", "starts with an instruction"),
    ];
    for (rule, reason) in cases {
        let message = problems(rule);
        assert!(
            message.starts_with("planted:1: ") && message.contains(reason),
            "{rule}: {message}"
        );
    }
}
