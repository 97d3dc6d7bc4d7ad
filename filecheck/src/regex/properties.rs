//! What holds for any regex and text. The fuzzer and the seeded tests both ask.

use bstr::ByteSlice;

use super::{Fragment, Query, automata, plain, syntax};

/// `data` is a line of regexes, divided by tabs and captured in turn, and then the text to search.
/// An odd length means that case is ignored.
pub fn regex_properties(data: &[u8]) {
    let (regexes, haystack) = data.split_once_str("\n").unwrap_or((data, data));
    let ignore_case = data.len() % 2 == 1;
    let parsed = regexes.split_str("\t").map(|regex| syntax::parse(regex, ignore_case));
    let Ok(fragments) = parsed.collect::<Result<Vec<Fragment>, _>>() else { return };

    let mut query = Query::default();
    query.reset(ignore_case);
    for fragment in &fragments {
        let group = query.open_group(true);
        query.push_fragment(fragment);
        query.close_group(group);
    }
    let Ok(found) = query.find(haystack) else { return };
    let found = found.map(|span| (span, Vec::from_iter(query.captures())));
    if let Some((span, captures)) = &found {
        let end = captures.iter().try_fold(span.start, |at, it| (it.start == at).then_some(it.end));
        assert_eq!(end, Some(span.end), "the captures {captures:?} do not make up {span:?}");
    }

    let plan = &query.plan;
    if plan.has_back_references {
        return;
    }
    let mut slots = Vec::new();
    if let Ok(other) = automata::find(plan, haystack, 0, &mut slots) {
        let captures = plan.captures.iter().map(|group| slots[2 * group]..slots[2 * group + 1]);
        assert_eq!(found, other.map(|span| (span, captures.collect())), "the engines differ");
    }
    // The plain matcher takes exponential time in each of these.
    if haystack.len() <= 8 && plan.items.len() <= 12 && plan.groups <= fragments.len() + 2 {
        assert_eq!(found, plain::find(plan, haystack), "the plain matcher differs");
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_symbols(regex in r"([ab.*+?|()^$\t\\1]|\[\^?ab?\]|\{[0-2],?2?\}){1,9}", text in "[abB\n]{0,8}") {
            regex_properties(format!("{regex}\n{text}").as_bytes());
        }

        #[test]
        fn escaped_text_finds_itself(text in "[ -~]{1,20}", before in "\n{0,3}") {
            let escape = |c: char| if c.is_alphanumeric() { c.to_string() } else { format!("\\{c}") };
            let fragment = syntax::parse(String::from_iter(text.chars().map(escape)).as_bytes(), false).unwrap();
            let mut query = Query::default();
            query.push_fragment(&fragment);
            let found = query.find(format!("{before}{text}").as_bytes());
            prop_assert_eq!(found, Ok(Some(before.len()..before.len() + text.len())));
        }
    }
}
