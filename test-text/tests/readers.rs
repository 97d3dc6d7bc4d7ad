//! Each reader of the crate, as a table of texts and what is read from them.

use alight_test_text::chunks::Chunks;
use alight_test_text::conditions::Condition;
use alight_test_text::differences::{Expectation, Role, in_lines};
use alight_test_text::heads::{self, CheckLine};
use alight_test_text::keywords::{Directives, keyword_lines};
use alight_test_text::{decode, functions, options, python_regex};

/// Asserts that `read` makes of each text what stands beside it. Several items are joined by ` | `.
#[track_caller]
fn check<I: IntoIterator<Item = String>>(read: impl Fn(&str) -> I, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(Vec::from_iter(read(text)).join(" | "), *expected, "for {text:?}");
    }
}

#[test]
fn keywords_carry_their_line_and_span() {
    let read = |text: &str| {
        let lines = keyword_lines(text.as_bytes());
        Vec::from_iter(lines.map(|it| format!("{} {}", it.line, &text[it.start..it.value.end])))
    };
    check(read, &[("a\n; RUN: b XFAIL: c\n# END.", "2 RUN: b XFAIL: c | 3 END."), ("RUN b", "")]);
}

#[test]
fn steps_are_joined_and_faults_have_lines() {
    let read = |text: &str| match Directives::parse(text.as_bytes()) {
        Ok(all) => all.steps.iter().map(|it| format!("{}:{}", it.location(), it.text)).collect(),
        Err(fault) => vec![format!("fault at {:?}", fault.line)],
    };
    check(
        read,
        &[
            ("RUN: a \\\nRUN:b %(line-1)\nEND.\nRUN: c", "from line 1 to 2: a b 1"),
            ("\nRUN: a \\", "fault at Some(2)"),
            ("REQUIRES: a &&", "fault at Some(1)"),
            ("RUN: a\rRUN: b", "fault at None"),
        ],
    );
}

#[test]
fn conditions_have_their_values() {
    let features = ["a".to_owned(), "x86-64".to_owned()].into();
    let read = |text: &str| [Condition::parse(text).unwrap().holds(&features).unwrap().to_string()];
    check(read, &[("a && !b", "true"), ("b || (a && c)", "false"), ("x86{{.*}}", "true")]);
}

#[test]
fn python_regexes_mean_what_they_do_in_python() {
    let read = |text: &str| {
        let found = python_regex::compile(text).unwrap().find("aa{x}[&").unwrap();
        found.map(|found| found.as_str().to_owned())
    };
    check(read, &[("a{,2}", "aa"), ("a{x}", "a{x}"), (r"[[&]+\Z", "[&"), ("b", "")]);
}

#[test]
fn options_take_llvms_spellings() {
    let read = |text: &str| {
        let words = Vec::from_iter(text.split(' '));
        Vec::from_iter(options::values(&words, &["o"]).map(|(value, at)| format!("{value} {at:?}")))
    };
    check(
        read,
        &[("-o a --o=b=c", "a 0..=1 | b=c 2..=2"), ("o -of -o", ""), ("-o -o x", "-o 0..=1")],
    );
}

#[test]
fn functions_are_found_with_their_lines() {
    let read = |text: &str| {
        let all = functions::definitions(&Vec::from_iter(text.lines()));
        Vec::from_iter(all.iter().map(|it| format!("{} {:?}", it.symbol.name(), it.lines)))
    };
    check(
        read,
        &[
            ("declare void @d()\ndefine void @f() { ; }\n ret void\n}", "f 1..4"),
            ("define void @\"a b\"() { ret void }\ndefine\ti8 @g()\n{\n}", "a b 0..1 | g 1..4"),
            ("  func.func private @d()\n  gpu.func @f() {\n  a {\n }\n } loc(x)", "f 1..5"),
            ("defined @f() {\n}\nfunc.call @f() {}", ""),
        ],
    );
}

#[test]
fn a_check_line_is_read_in_any_comment() {
    let read = |text: &str| {
        let found = CheckLine::with_prefix(text, "A");
        found.map(|(at, it)| format!("{at} {:?} {} {}", it.kind, it.is_modified, it.pattern))
    };
    check(
        read,
        &[
            ("; A-NEXT:  b: c ", "2 Next false b: c"),
            ("f(A); /* A-COUNT-2: b", "9 Plain true b"),
            ("A-DAG{LITERAL}: [[", "0 Dag true [["),
            ("BA: b A-B: c", ""),
        ],
    );
}

#[test]
fn heads_start_lines_and_comments() {
    let read = |text: &str| {
        let mut words = Vec::new();
        heads::scan(text.as_bytes(), |head| {
            words.push(format!("{} {}", head.line, &text[head.range()]));
            false
        });
        words
    };
    check(read, &[("\u{feff}; A-B: c\nadd a/B // C: d", "1 A-B | 2 add | 2 C")]);
}

#[test]
fn chunks_start_at_the_marker_that_the_tool_is_given() {
    let read = |option: &str| {
        let chunks = Chunks::of(&[option.to_owned()], b"a\n// -----\nb\n##\nc");
        Vec::from_iter(chunks.iter().flat_map(|it| it.ranges(5)).map(|it| format!("{it:?}")))
    };
    check(
        read,
        &[
            ("-split-input-file", "1..2 | 2..6"),
            ("--split-input-file=##", "1..4 | 4..6"),
            ("-o", ""),
        ],
    );
}

#[test]
fn a_file_is_decoded_without_its_mark() {
    check(|text| [decode(text.as_bytes()).unwrap().into_owned()], &[("\u{feff}é", "é"), ("", "")]);
    assert_eq!(decode(b"caf\xe9").unwrap(), "caf\u{fffd}");
    assert!(decode(b"\xff\xfea\0").unwrap_err().contains("UTF-16"));
}

#[test]
fn differences_are_named_alike_wherever_they_are() {
    let read = |text: &str| {
        let (old, new) = text.split_once(" => ").unwrap();
        let [old, new] =
            [old, new].map(|pattern| [Expectation { line: 1, pattern, role: Role::Body }]);
        Vec::from_iter(in_lines(&old, &new, 1).into_iter().map(|found| found.symptom))
    };
    check(
        read,
        &[
            ("%a = add i8 %x, 1 => %a = add nuw i8 %x, 1", "`nuw` was added"),
            ("%a = add i8 %x, %y => %a = add i8 %y, %x", "operands were commuted"),
            ("%a = sub i8 %x, %y => %a = sub i8 %y, %x", "operands of `sub` changed places"),
            ("ret i8 1 => ret i8 2", "a constant changed"),
        ],
    );
}
