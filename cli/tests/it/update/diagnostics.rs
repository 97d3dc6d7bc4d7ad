//! `--diagnostics`. The fake tools give the diagnostic that a line `say SEVERITY WORDS;` asks for, and
//! verify it against the comments.

use super::{suite_with, text};
use crate::project::Project;

const VERIFIER: &str = r#"
import re
path, is_mlir = sys.argv[1], "-verify-diagnostics" in sys.argv
prefixes = sys.argv[2].partition("=")[2].split(",") if "=" in sys.argv[2] else ["expected"]
lines = list(enumerate(open(path), 1))
given = [(n, *it.groups()) for n, line in lines for it in re.finditer(r"say (\w+) ([^;]*);", line)]
given = [it for it in given if "only" not in it[2] or "-X" in sys.argv]
missing, comments = [], 0
for n, line in lines:
    comments += any(f"{prefix}-no-diagnostics" in line for prefix in prefixes)
    for prefix, kind, place, count, words in re.findall(r"(\w+)-(error|warning) ?(?:@(\S+))? (\d* ?)\{\{(.*?)\}\}", line):
        target = n + int((place or "0").replace("below", "1"))
        for _ in range(int(count or 1) if prefix in prefixes else 0):
            comments += 1
            found = [it for it in given if it[:2] == (target, kind) and words in it[2]]
            given.remove(found[0]) if found else missing.append((n, target, kind, words))
for n, target, kind, words in missing:
    print(f'{path}:{n}:1: error: expected {kind} "{words}" was not produced' if is_mlir else
          f"error: 'expected-{kind}' diagnostics expected but not seen: \n"
          f"  File {path} Line {target} (directive at {path}:{n}): {words}", file=sys.stderr)
for n, kind, words in given:
    print(f"{path}:{n}:1: error: unexpected {kind}: {words}" if is_mlir else
          f"error: 'expected-{kind}' diagnostics seen but not expected: \n  File {path} Line {n}: {words}", file=sys.stderr)
if not comments and not is_mlir:
    print("error: no expected directives found", file=sys.stderr)
sys.exit(bool(missing or given or not comments and not is_mlir))
"#;
const CLANG: &str = "// RUN: cc %s -verify\n";

fn project(test: &str) -> Project {
    suite_with("cc", VERIFIER, &[("t.test", test)])
}

/// Asserts that `old` becomes `new`, and only on request if there is a `doubt`.
#[track_caller]
fn renews(run: &str, old: &str, new: &str, doubt: Option<&str>) {
    let project = project(&format!("{run}{old}"));
    if let Some(doubt) = doubt {
        project.alight(&["update", "--diagnostics", "t.test"]).exits(1).prints(doubt);
        assert_eq!(text(&project, "t.test"), format!("{run}{old}"));
    }
    let accept = if doubt.is_some() { "--accept-doubtful" } else { "--failing" };
    project.alight(&["update", "--diagnostics", accept, "t.test"]).exits(0);
    assert_eq!(text(&project, "t.test"), format!("{run}{new}"));
    project.alight(&["run", "t.test"]).exits(0);
}

#[test]
fn a_rewording_is_certain_but_has_to_be_asked_for() {
    let old = "// expected-error@+1 {{unknown name}} expected-error@+1 {{too few}}\n\
               say error far too few; say error use of undeclared name 'x' in a call; // a remark\n";
    renews(CLANG, old, &old.replace("unknown name", "undeclared name"), None);
    let project = project(&format!("{CLANG}{old}"));
    project.alight(&["update", "t.test"]).exits(1).prints("--diagnostics renews");
    project.alight(&["update", "--diagnostics", "--check", "t.test"]).exits(1);
    assert_eq!(text(&project, "t.test"), format!("{CLANG}{old}"));
}

#[test]
fn a_diagnostic_that_goes_or_changes_its_severity_is_doubtful() {
    let old = "// expected-error@+2 {{a}}\n// expected-warning@+1 {{b}}\nsay error a; // expected-error {{c}} // why\n";
    let new = "// expected-error@+1 {{a}}\nsay error a; // why\n";
    renews(CLANG, old, new, Some("t.test:3: doubtful: the expected warning is no longer given"));
    let old = "say error a; // expected-error 2 {{a}}\n";
    renews(CLANG, old, &old.replace('2', "1"), Some("is given less often"));
    let old = "say warning a b; // expected-error {{a b}}\n";
    renews(CLANG, old, &old.replace("-error", "-warning"), Some("now of the severity warning"));
    renews(
        CLANG,
        "x; // expected-error {{a}}\n",
        "// expected-no-diagnostics\nx;\n",
        Some("no longer"),
    );
}

#[test]
fn a_message_with_few_of_the_old_words_is_doubtful() {
    let old = "say error 'tile' op must be a tile; // expected-error {{'tile' op has a bad row height}}\n";
    let new = old.replace("has a bad row height", "must be a tile");
    renews(CLANG, old, &new, Some("has few of its old words"));
}

#[test]
fn a_new_diagnostic_is_doubtful_and_gets_a_prefix_of_its_run_lines() {
    let new = "say error a; // expected-error {{a}}\n";
    renews(CLANG, "// expected-no-diagnostics\nsay error a;\n", new, Some("a new error is given"));
    let runs = "// RUN: cc %s -verify=all\n// RUN: cc %s -verify=all,x -X\n";
    let old = "say error a; // all-error {{a}}\nsay warning only;\n";
    renews(runs, old, &old.replace("only;", "only; // x-warning {{only}}"), Some("a new warning"));
}

#[test]
fn mlir_comments_are_renewed_and_added_above() {
    let run = "// RUN: cc %s -verify-diagnostics\n";
    let old = "// expected-error @+2 {{op needs a type}}\n  say error new;\n  say error op requires a type;\n";
    let new = "// expected-error @+3 {{op requires a type}}\n  // expected-error @below {{new}}\n  say error new;\n  \
               say error op requires a type;\n";
    renews(run, old, new, Some("t.test:3: doubtful: a new error is given"));
}

#[test]
fn a_test_that_would_still_fail_is_left_alone() {
    let test = format!("{CLANG}// RUN: false\nsay error a b; // expected-error {{{{a c}}}}\n");
    let project = project(&test);
    project.alight(&["update", "--diagnostics", "t.test"]).exits(1).prints("would still fail");
    assert_eq!(text(&project, "t.test"), test);
}
