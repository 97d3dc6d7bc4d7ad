//! `--merge-prefixes`, and the names of new prefixes.

use super::{suite_with, updated};
use crate::project::Project;

/// Prints `same` alike for all, `family` alike for all of `avx`, and `own` in a way of each one's own.
const OPT: &str = r#"
feature = sys.argv[1].partition("+")[2]
for name, word in [("same", "all"), ("family", feature[:3]), ("own", feature)]:
    print(f"define void @{name}() {{\n" + f"  call void @{word}()\n" * 6 + "  ret void\n}")
"#;

fn project(run_lines: &[(&str, &str)], rest: &str) -> Project {
    let run = |(feature, prefixes): &(&str, &str)| {
        format!("; RUN: opt -mattr=+{feature} | FileCheck %s{prefixes}\n")
    };
    let function = |name| format!("define void @{name}() {{\n  ret void\n}}\n");
    let parts = run_lines.iter().map(run).chain(["same", "family", "own"].map(function));
    suite_with("opt", OPT, &[("t.ll", &(String::from_iter(parts) + rest))])
}

fn prefixes(test: &str) -> Vec<&str> {
    test.lines().filter_map(|line| Some(line.split_once("FileCheck %s")?.1.trim())).collect()
}

#[test]
fn merging_finds_shared_prefixes_and_names_them_by_their_options() {
    let project = project(&[("sse2", ""), ("avx2", ""), ("avx512f", "")], "");
    let test = updated(&project, "t.ll", &["--merge-prefixes"]);
    let wanted = ["CHECK,SSE2", "CHECK,AVX,AVX2", "CHECK,AVX,AVX512F"]
        .map(|it| format!("--check-prefixes={it}"));
    assert_eq!(prefixes(&test), wanted);
    assert_eq!(test.matches("-LABEL:").count(), 6);
    assert_eq!(updated(&project, "t.ll", &["--merge-prefixes"]), test);
}

#[test]
fn merging_keeps_useful_names_and_hand_written_checks_and_drops_the_rest() {
    let lists = [
        ("avx", " -check-prefix=V -check-prefix=ONE -check-prefix=IDLE"),
        ("avx2", " --check-prefixes=V,TWO,HAND"),
    ];
    let project =
        project(&lists, "; UTC_ARGS: --disable\n; HAND-NOT: trap\n; UTC_ARGS: --enable\n");
    project.write("t.ll", format!("{}\n{}", super::BANNER, super::text(&project, "t.ll")));
    let test = updated(&project, "t.ll", &["--merge-prefixes"]);
    assert_eq!(prefixes(&test), ["-check-prefixes=V,ONE", "--check-prefixes=V,TWO,HAND"]);
    assert!(test.contains("; HAND-NOT: trap\n") && !test.contains("IDLE"), "{test}");
}

#[test]
fn a_split_prefix_is_named_by_its_options() {
    let project =
        project(&[("avx2", " --check-prefix=AVX"), ("avx512vl", " --check-prefix=AVX")], "");
    let test = updated(&project, "t.ll", &["--split-prefixes"]);
    assert_eq!(prefixes(&test), ["--check-prefixes=AVX,AVX2", "--check-prefixes=AVX,AVX512VL"]);
}
