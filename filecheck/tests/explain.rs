//! Explanations through the public API: each fault is one mismatch, of the right kind.

use alight_filecheck::explain::{Explanation, MismatchKind, MismatchKind::*, explain};
use alight_filecheck::{CheckFile, Input, Options};
use termcolor::{Ansi, NoColor};

fn explained(checks: &str, input: &str) -> (CheckFile, Explanation) {
    let options = Options::default();
    let file = CheckFile::parse(checks, &options).unwrap();
    let explanation = explain(&file, &Input::new(input, &options));
    (file, explanation)
}

/// Each mismatch as its kind, its line in `checks` and its line in `input`. `|` ends a line.
#[track_caller]
fn finds(checks: &str, input: &str, expected: &[(MismatchKind, usize, usize)]) {
    let checks: String = checks.split('|').map(|line| format!("CHECK{line}\n")).collect();
    let (_, explanation) = explained(&checks, &input.replace('|', "\n"));
    let found: Vec<_> =
        explanation.mismatches().iter().map(|m| (m.kind, m.line, m.input_line)).collect();
    assert_eq!(found, expected);
}

const CHAIN: &str =
    ": begin|-NEXT: [[A:%.*]] = load i32|-NEXT: [[B:%.*]] = add i32 [[A]], 1|-NEXT: ret i32 [[B]]";

#[test]
fn a_passing_check_has_no_mismatch() {
    finds(CHAIN, "begin|%a = load i32|%b = add i32 %a, 1|ret i32 %b", &[]);
}

#[test]
fn a_changed_line_still_defines_its_variables() {
    finds(CHAIN, "begin|%a = load i64|%b = add i32 %a, 1|ret i32 %b", &[(Changed, 2, 2)]);
    finds(
        CHAIN,
        "begin|%a = load i64|%b = add i32 %c, 1|ret i32 %b",
        &[(Changed, 2, 2), (Changed, 3, 3)],
    );
}

#[test]
fn a_missing_definition_does_not_fail_its_uses() {
    finds(CHAIN, "begin|%b = add i32 %a, 1|ret i32 %b", &[(Missing, 2, 1)]);
}

#[test]
fn an_inserted_line_is_found_even_if_it_matches_the_next_directive() {
    finds(
        CHAIN,
        "begin|%new = load i32|%a = load i32|%b = add i32 %a, 1|ret i32 %b",
        &[(Inserted, 2, 2)],
    );
    finds(
        CHAIN,
        "begin|%a = load i32|%b = add i32 %a, 1|nop||ret i32 %b",
        &[(Inserted, 4, 4), (Inserted, 4, 5)],
    );
}

#[test]
fn a_changed_line_is_blamed_rather_than_what_follows_its_twin() {
    finds(
        ": store r1, 0|-NEXT: jump one|-NEXT: end",
        "store r2, 0|jump one|end|store r1, 0|halt",
        &[(Changed, 1, 1)],
    );
}

#[test]
fn an_early_twin_shadows_the_line_meant() {
    finds(
        ": call f|-NEXT: one thing|-NEXT: another",
        "call f|x|y|z|w|v|call f|one thing|another",
        &[(Shadowed, 1, 1)],
    );
}

#[test]
fn same_and_empty() {
    finds(
        ": f(|-SAME: i32 %x,|-SAME: i8 %y)|-NEXT: ret",
        "f(i64 %x, i8 %y)|ret",
        &[(Changed, 2, 1)],
    );
    finds(": one|-SAME: two|-NEXT: three", "one|two|three", &[(Misplaced, 2, 2)]);
    finds(": one|-EMPTY:|-NEXT: two", "one|two|three", &[(Missing, 2, 1)]);
}

#[test]
fn not_count_and_dag() {
    finds(": a|-NOT: call|: z", "a|call f|ok|call g|z", &[(Forbidden, 2, 2), (Forbidden, 2, 4)]);
    finds(": a|-NOT: call|-NEXT: z", "a|call f|z", &[(Forbidden, 2, 2)]);
    finds(": a|-NOT: call|: middle|: call", "a|x|y|call", &[(Missing, 3, 1)]);
    finds("-COUNT-3: push|-NEXT: ret", "push|push|ret", &[(TooFew { found: 2 }, 1, 2)]);
    finds("-DAG: mov r1, 5|-DAG: mov r2, 6|: ret", "mov r2, 6|mov r1, 7|ret", &[(Changed, 1, 2)]);
    finds("-DAG: push|-DAG: push|: ret", "push|ret", &[(Taken, 2, 1)]);
    finds(": second|: first", "first|second|x|y", &[(Misplaced, 2, 1)]);
}

#[test]
fn a_label_that_is_renamed_missing_or_moved_is_one_mismatch() {
    let checks = "-LABEL: @alpha(|-NEXT: one|-NEXT: two|-NEXT: three|-LABEL: @beta(|-NEXT: four|-LABEL: @gamma(|-NEXT: five";
    finds(checks, "@alpha2(|one|two|three|@beta(|four|@gamma(|five", &[(Changed, 1, 1)]);
    finds(checks, "one|two|three|@beta(|four|@gamma(|five", &[(Missing, 1, 1)]);
    finds(checks, "@beta(|four|@gamma(|five|", &[(Missing, 1, 1)]);
    finds(checks, "@beta(|four|@gamma(|five|@alpha(|one|two|three", &[(Misplaced, 1, 5)]);
}

#[test]
fn an_undefined_variable_is_named() {
    let (_, explanation) = explained("CHECK: a [[X]]\nCHECK-NEXT: b", "a 1\nb");
    let [only] = explanation.mismatches() else { panic!("{explanation:?}") };
    assert_eq!((only.kind, &*only.description), (BadSubstitution, "undefined variable: X"));
}

#[test]
fn edits_mend_a_pattern_and_keep_its_captures() {
    for (pattern, line, mended) in [
        (
            "[[R:%.*]] =  add i32 [[X:%.*]], 1",
            "%r = add nsw i32 %x, 2",
            "[[R:%.*]] =  add nsw i32 [[X:%.*]], 2",
        ),
        ("movl %xmm{{[0-9]+}}, (%rax)", "movq %xmm12, (%rax)", "movq %xmm{{[0-9]+}}, (%rax)"),
        ("call void @f(i32 1, i32 2)", "call void @f(i32 1)", "call void @f(i32 1)"),
        ("v[[N:[0-9]+]] = copy v[[N]]", "v1 = copy v2", "v[[N:[0-9]+]] = copy v2"),
        ("ret i32 0", "unreachable", "unreachable"),
    ] {
        let mut checks = format!("CHECK: start\nCHECK-NEXT: {pattern}\nCHECK-NEXT: end");
        let (_, explanation) = explained(&checks, &format!("start\n  {line}\nend"));
        let [only] = explanation.mismatches() else { panic!("{explanation:?}") };
        for edit in only.edits.iter().rev() {
            checks.replace_range(
                edit.pattern.clone(),
                str::from_utf8(&only.actual[edit.actual.clone()]).unwrap(),
            );
        }
        assert_eq!(checks, format!("CHECK: start\nCHECK-NEXT: {mended}\nCHECK-NEXT: end"));
    }
}

#[test]
fn rendering_marks_the_words_that_differ() {
    let checks = "CHECK-LABEL: @f\nCHECK-NEXT: [[R:%.*]] = add i32\nCHECK-NEXT: ret [[R]]\nCHECK-NOT: \u{1b}";
    let (file, explanation) = explained(checks, "@f\n%r = sub i32\nnop\nret %r\n\u{1b}[2J\n");
    let mut plain = NoColor::new(Vec::new());
    explanation.render(&file, "t.ll", 2, &mut plain).unwrap();
    let expected = "\
in @f
t.ll:2: CHECK-NEXT: differs from input line 2
  expected: %r = add i32
                 ^^^
  actual:   %r = sub i32
                 ^^^
t.ll:3: CHECK-NEXT: an unexpected line comes first, at input line 3
  expected: ret %r
  inserted: nop
... and 1 more
";
    assert_eq!(String::from_utf8(plain.into_inner()).unwrap(), expected);

    let mut colored = Ansi::new(Vec::new());
    explanation.render(&file, "t.ll", 9, &mut colored).unwrap();
    let colored = String::from_utf8(colored.into_inner()).unwrap();
    assert!(
        colored.contains("\x1b[31madd\x1b[0m i32") && colored.contains(r"\u{1b}[2J"),
        "{colored:?}"
    );
}

/// Random check files and inputs: there is a mismatch exactly when the check fails.
#[test]
fn agrees_with_the_verdict() {
    let suffixes =
        ["", "", "-NEXT", "-NEXT", "-SAME", "-NOT", "-DAG", "-DAG", "-LABEL", "-COUNT-2"];
    let words = [
        "a",
        "b",
        "ab",
        " ",
        ",",
        "1",
        "{{.*}}",
        "{{^}}",
        "{{$}}",
        "[[X:[ab]*]]",
        "[[X]]",
        "[[#N:]]",
        "[[#N-1]]",
    ];
    let mut failures = 0;
    for seed in 0..5000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut checks = String::from("CHECK: a\n");
        for _ in 0..rng.usize(..6) {
            let pattern: String =
                (0..rng.usize(1..4)).map(|_| *rng.choice(&words).unwrap()).collect();
            checks += &format!("CHECK{}: {pattern}\n", rng.choice(suffixes).unwrap());
            checks += if rng.usize(..10) == 0 { "CHECK-EMPTY:\n" } else { "" };
        }
        let input: String = (0..rng.usize(..40))
            .map(|_| rng.choice("aab1, \n\n\r".chars().collect::<Vec<_>>()).unwrap())
            .collect();
        let mut options = Options::default();
        (options.match_full_lines, options.strict_whitespace) =
            (rng.usize(..5) == 0, rng.usize(..5) == 0);
        options.implicit_check_not.extend((rng.usize(..5) == 0).then(|| b",".to_vec()));
        let Ok(file) = CheckFile::parse(&*checks, &options) else { continue };
        let input = Input::new(input, &options);
        let explanation = explain(&file, &input);
        assert_eq!(explanation.mismatches().is_empty(), file.check(&input).passed(), "seed {seed}");
        explanation.render(&file, "t", usize::MAX, &mut NoColor::new(Vec::new())).unwrap();
        failures += usize::from(!explanation.mismatches().is_empty());
    }
    assert!(failures > 1000, "{failures}");
}
