//! Both engines against the plain matcher, on seeded random patterns.

use std::sync::Arc;

use bstr::ByteSlice;
use fastrand::Rng;

use super::{Fragment, Query, SyntaxError, TooCostly, automata, plain};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn random_regex(rng: &mut Rng, depth: usize, forks: bool) -> String {
    let mut regex = String::new();
    for _ in 0..rng.usize(1..=3) {
        match rng.usize(..10) {
            0 => {
                regex += pick(rng, &["^", "$", "[[:<:]]", "[[:>:]]"]);
                continue;
            }
            1..=3 if forks && depth > 0 => {
                regex += &format!("({})", random_regex(rng, depth - 1, forks))
            }
            _ => regex += pick(rng, &["a", "a", "b", "B", " ", ".", "[ab]", "[^a]", "[[:space:]]"]),
        }
        regex += pick(rng, &["", "", "", "*", "*", "+", "?", "{2}", "{0,2}", "{2,}"]);
    }
    if forks && rng.usize(..4) == 0 {
        regex += &format!("|{}", random_regex(rng, depth.saturating_sub(1), forks));
    }
    regex
}

fn random_text(rng: &mut Rng, longest: usize) -> String {
    (0..rng.usize(..=longest))
        .map(|_| pick(rng, &["a", "a", "a", "b", "b", "B", " ", "\n"]))
        .collect()
}

#[derive(Debug)]
enum Part {
    Text(String),
    Regex(String),
    Capture(String),
    LastCapture,
}

fn compare_with_plain_matcher(seed: u64, back_references: bool) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let ignore_case = rng.usize(..5) == 0;
    let parts: Vec<Part> = (0..rng.usize(1..=4))
        .map(|_| match rng.usize(..4) {
            0 => Part::Text(random_text(rng, 2)),
            1 if back_references => Part::LastCapture,
            1 => Part::Regex(random_regex(rng, 2, true)),
            _ => Part::Capture(random_regex(rng, 2, !back_references)),
        })
        .collect();
    let fragments: Vec<Option<Arc<Fragment>>> = parts
        .iter()
        .map(|part| match part {
            Part::Regex(text) | Part::Capture(text) => {
                Some(Fragment::cached(text.as_bytes(), ignore_case).unwrap())
            }
            _ => None,
        })
        .collect();

    let mut query = Query::default();
    query.reset(ignore_case);
    let mut group = query.open_group(false);
    query.close_group(group);
    for (part, fragment) in parts.iter().zip(&fragments) {
        match part {
            Part::Text(text) => query.push_text(text.as_bytes()),
            Part::Regex(_) => query.push_fragment(fragment.as_ref().unwrap()),
            Part::Capture(_) => {
                group = query.open_group(true);
                query.push_fragment(fragment.as_ref().unwrap());
                query.close_group(group);
            }
            Part::LastCapture => query.push_back_reference(group),
        }
    }

    let haystack = random_text(rng, 12);
    let context = format!("seed {seed}: {parts:?} in {haystack:?}");
    let expected = plain::find(&query.plan, haystack.as_bytes());
    let found = query.find(haystack.as_bytes()).unwrap();
    assert_eq!(found.map(|span| (span, query.captures().collect())), expected, "{context}");
    if !query.plan.has_back_references {
        let mut slots = Vec::new();
        let found = automata::find(&query.plan, haystack.as_bytes(), 0, &mut slots).unwrap();
        let captures =
            query.plan.captures.iter().map(|group| slots[2 * group]..slots[2 * group + 1]);
        assert_eq!(found.map(|span| (span, captures.collect())), expected, "automata, {context}");
    }
    expected.is_some()
}

#[test]
fn engines_agree_with_the_plain_matcher() {
    let matched = (0..4000).filter(|&seed| compare_with_plain_matcher(seed, false)).count();
    assert!((800..3200).contains(&matched), "{matched} cases matched");
}

#[test]
fn back_references_agree_with_the_plain_matcher() {
    let matched = (0..4000).filter(|&seed| compare_with_plain_matcher(seed, true)).count();
    assert!((800..3200).contains(&matched), "{matched} cases matched");
}

fn find(regex: &str, haystack: &str) -> Result<Option<String>, TooCostly> {
    let fragment = Fragment::cached(regex.as_bytes(), false).unwrap();
    let mut query = Query::default();
    query.push_fragment(&fragment);
    Ok(query.find(haystack.as_bytes())?.map(|span| haystack.as_bytes()[span].as_bstr().to_string()))
}

#[test]
fn speaks_posix() {
    for (regex, haystack, expected) in [
        ("a|ab", "ab", Some("ab")),
        (r"\d+", "12dd", Some("dd")),
        (r"[\]+", r"a\\b", Some(r"\\")),
        ("a[^x]b", "a\nb", None),
        ("a[[:space:]]b", "a\nb", Some("a\nb")),
        ("[]a-]+", "x]-a", Some("]-a")),
        ("[[.tilde.][.hyphen.][=a=]]+", "x~-a", Some("~-a")),
        ("a{,2}", "aa{,2}", Some("a{,2}")),
        (r"((a)|b)+\2", "baab", Some("baa")),
        (r"(^a) \1", "a a", None),
        (r"([[:<:]]a).*\1", "a ba", None),
        (r"([[:<:]]).*\1", "a", None),
        (r"([[:<:]]b?).*\1", "a", None),
        (r"([[:<:]]).*\1", "a b", Some("a ")),
        (r"([[:<:]]a).*\1", "a a ba", Some("a a")),
        ("a()b", "ab", Some("ab")),
    ] {
        assert_eq!(find(regex, haystack).unwrap().as_deref(), expected, "{regex}");
    }
}

#[test]
fn rejects_what_llvm_rejects_and_what_is_past_the_limits() {
    let deep = "(".repeat(10_000);
    for (regex, expected) in [
        (".*?", SyntaxError::NothingToRepeat),
        ("^*", SyntaxError::NothingToRepeat),
        ("(|x)", SyntaxError::Empty),
        ("a{0}", SyntaxError::Empty),
        ("a)", SyntaxError::Parentheses),
        ("a{256}", SyntaxError::Count),
        ("a{2,1}", SyntaxError::Count),
        ("a{2", SyntaxError::Braces),
        ("[a", SyntaxError::Brackets),
        ("[z-a]", SyntaxError::Range),
        ("[[:word:]]", SyntaxError::Class),
        ("[[.word.]]", SyntaxError::CollatingElement),
        (r"(a\1)", SyntaxError::BackReference),
        ("a\\", SyntaxError::TrailingBackslash),
        ("((a{255}){255}){255}", SyntaxError::TooLarge),
        (&deep, SyntaxError::TooDeep),
    ] {
        assert_eq!(Fragment::cached(regex.as_bytes(), false).unwrap_err(), expected, "{regex}");
    }
}

#[test]
fn exponential_patterns_finish() {
    let haystack = "a".repeat(50_000);
    assert_eq!(find("(a|aa)+[bc]", &haystack), Ok(None));
    assert_eq!(find("(a*)*(a*)*$", &haystack), Ok(Some(haystack.clone())));
    assert_eq!(find(r"(a*)*(a*)*\1[bc]", &haystack[..200]), Err(TooCostly));
}
