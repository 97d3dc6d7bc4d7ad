//! What holds for any test file and any feature expression. The fuzzer and the seeded tests both ask.

use std::path::Path;

use alight_test_text::conditions::{Condition, Features};

use super::paths::{self, TestPaths};
use super::{Expander, Substitution};
use crate::suite::Options;
use crate::suite::config::Config;

pub(super) fn features() -> Features {
    ["a", "b", "target=x86_64-linux"].map(str::to_owned).into()
}

/// `data` is a test file. Its commands are expanded and never run.
pub fn run_line_properties(data: &[u8]) {
    let clean = commands(data);
    if !data.contains(&b'\r') && data.is_ascii() {
        let lines = || data.split(|byte| *byte == b'\n').collect::<Vec<_>>();
        assert_eq!(commands(&lines().join(&b"\r\n"[..])), clean, "CRLF changes the commands");
        let padded = [b"\xEF\xBB\xBF", &lines().join(&b" \t\n"[..])[..], b"\n"].concat();
        assert_eq!(commands(&padded), clean, "a BOM or trailing blanks change the commands");
    }
}

/// Each command with its line, or nothing for a malformed test.
pub(super) fn commands(text: &[u8]) -> Option<Vec<(usize, String)>> {
    let directives = super::read_directives(text, Path::new("t.test"))
        .inspect_err(|error| assert!(error.to_string().starts_with("t.test:"), "{error}"))
        .ok()?;
    let mut config = Config::new(&Options::default());
    config.features = features();
    config.recursion_limit = Some(3);
    config.substitutions = vec![
        Substitution::token("%cc", "cc %s"),
        Substitution::pattern("%twice", "%cc %cc", false),
    ];
    let paths = TestPaths::given("/a b/é'.ll".into(), "/out".into(), "/out/$.tmp".into(), false);
    let mut expander = Expander::without_paths(&config);
    let mut commands = Vec::new();
    for step in &directives.steps {
        if step.is_run() {
            // `:real` would ask the file system.
            let command = expander.expand(&step.text).ok()?.replace(":real}", "}");
            commands.push((step.line, paths::reveal(&paths.substitute(&command).ok()?)));
        } else {
            expander.define(step).ok()?;
        }
    }
    Some(commands)
}

/// `data` is a feature expression.
pub fn features_properties(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let Ok(condition) = Condition::parse(&text) else { return };
    assert!(condition.feature_names().all(|name| text.contains(name)));
    let Ok(value) = condition.holds(&features()) else { return };
    match Condition::parse(&format!("!({text}) && true")) {
        Ok(opposite) => assert_eq!(opposite.holds(&features()), Ok(!value)),
        Err(cause) => assert!(cause.contains("nested more than"), "{cause}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LINE: &str = concat!(
        r"(; )?(RUN:|RUN:|RUN:|(RE)?DEFINE: %\{[xy]\} =|REQUIRES:|XFAIL:|END\.)",
        r"( |a|,|\\|'|%%|%[st]|%cc|%twice|%\{[xy]\}|%\(line(\+1)?\)|%if !?a %\{|%\}|%else %\{){0,6}\n",
    );

    /// An expression, and its value when only `a` and `b` are features.
    fn expression() -> impl Strategy<Value = (String, bool)> {
        let names =
            [("a", true), ("c", false), ("true", true), ("{{b|c}}", true), ("a{{.}}", false)];
        let leaf =
            prop::sample::select(names.to_vec()).prop_map(|(name, is)| (name.to_owned(), is));
        leaf.prop_recursive(4, 16, 3, |inner| {
            (0..4, inner.clone(), inner.clone(), inner).prop_map(
                |(shape, (x, a), (y, b), (z, c))| match shape {
                    0 => (format!("!{x}"), !a),
                    1 => (format!("({x}&&{y})"), a && b),
                    2 => (format!("({x} || {y} && {z})"), a || (b && c)),
                    _ => (format!("( !{x} && {y}||{z} )"), (!a && b) || c),
                },
            )
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 500,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_keywords(lines in prop::collection::vec(LINE, 1..4)) {
            run_line_properties(lines.concat().as_bytes());
        }

        #[test]
        fn continuations_are_joined(words in prop::collection::vec("[a-z|<-]{1,5}", 1..6)) {
            let test = format!("text\n# RUN: {}", words.join("\\\n; RUN: "));
            prop_assert_eq!(commands(test.as_bytes()), Some(vec![(2, words.join(" "))]));
        }

        #[test]
        fn an_expression_has_its_value((text, value) in expression()) {
            prop_assert_eq!(Condition::parse(&text).unwrap().holds(&features()), Ok(value));
            let test = format!("RUN: %if {text} %{{true%}} %else %{{false%}}");
            prop_assert_eq!(commands(test.as_bytes()), Some(vec![(1, value.to_string())]));
        }

        #[test]
        fn any_expression(text in r"([ac!() é*]|&&|\|\||\{\{|\}\}){1,7}") {
            features_properties(text.as_bytes());
        }
    }
}
