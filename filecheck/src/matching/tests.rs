//! The shortcuts for long runs of `-DAG`s and `-NOT`s against the plain way, on seeded cases.

use fastrand::Rng;

use super::Report;
use super::properties::check_plainly;
use crate::{CheckFile, Input, Options};

fn check_both_ways(checks: &str, input: &str, options: &Options) -> Report {
    let (file, input) = (CheckFile::parse(checks, options).unwrap(), Input::new(input, options));
    let plain = check_plainly(&file, &input);
    assert!(file.check(&input) == plain, "{checks}");
    plain
}

#[test]
fn equal_patterns_find_the_same_matches() {
    let patterns = [
        "a",
        "b",
        "ab",
        "ba",
        "{{a+}}",
        "{{^}}a",
        "[[X:[ab]]]",
        "[[X]]b",
        "[[X]][[X:[ab]]]",
        "{{.?}}b",
    ];
    let passes = (0..300).filter(|&seed| {
        let rng = &mut Rng::with_seed(seed);
        let lines = (0..60).map(|_| format!("CHECK-DAG: {}\n", rng.choice(patterns).unwrap()));
        let checks: String = std::iter::once("CHECK: [[X:a]]\n".into()).chain(lines).collect();
        let input: String = (0..rng.usize(100..200))
            .map(|_| rng.choice(['a', 'a', 'b', 'b', '\n']).unwrap())
            .collect();
        check_both_ways(&checks, &input, &Options::default()).passed()
    });
    assert!((30..270).contains(&passes.count()));
}

#[test]
fn an_index_of_literals_changes_no_result() {
    const LINES: usize = 1500;
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let mut order: Vec<usize> = (0..LINES).collect();
        rng.shuffle(&mut order);
        let input: String =
            order.iter().map(|n| format!("r{n} = load from slot <{n}>\n  done\n")).collect();
        let mut checks = String::new();
        for n in 0..LINES {
            checks += &match (seed % 3, rng.usize(..4)) {
                (0, _) => format!("CHECK-NOT: {{{{.*}}}} <{}>\n", n * 7),
                (_, 0) => format!("CHECK-DAG: slot <{n}>\n"),
                (_, 1) => {
                    format!("CHECK-DAG: {{{{^}}}}[[R:r[0-9]+]] = load from {{{{.*}}}}<{n}>\n")
                }
                (_, 2) => format!("CHECK-DAG: <{n}>{{{{[[:space:]]+}}}}done\n"),
                _ => "CHECK-DAG: <[[#@LINE-1]]>\n".into(),
            };
        }
        let options = Options { ignore_case: seed >= 3, ..Options::default() };
        let input = if options.ignore_case { input.to_uppercase() } else { input };
        let failures = check_both_ways(&checks, &input, &options).failures().len();
        assert_eq!(failures, if seed % 3 == 0 { LINES.div_ceil(7) } else { 0 });
    }
}
