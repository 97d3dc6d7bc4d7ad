//! Grouping by cause, in `run`, `merge` and `update`. Each test `X.ll` has its tool's output in `X.out`.

use super::{suite, text};
use crate::project::{Output, Project};

/// A function's name, its input, and the tool's output for it before and after a change.
type Function<'a> = (&'a str, &'a str, &'a str, &'a str);

const SPLAT: &str = "a vector constant is now spelt `splat (…)`";
const LANES: &str = "%r = add <2 x i8> %x, <i8 1, i8 1>\nret <2 x i8> %r";
const SPLATTED: &str = "%r = add <2 x i8> %x, splat (i8 1)\nret <2 x i8> %r";
const DIVISION: &str = "%s = shl i8 2, %y\n%r = udiv i8 %x, %s\nret i8 %r";
const SHIFT: &str = "%s = add i8 %y, 1\n%r = lshr i8 %x, %s\nret i8 %r";
const SUM: &str = "%r = add i8 %x, 255\nret i8 %r";
const PRINTED_SUM: &str = "%r = add i8 %x, -1\nret i8 %r";
const FLAGGED_SUM: &str = "%r = add nsw i8 %x, -1\nret i8 %r";

fn module<'a>(functions: &[Function<'a>], body: impl Fn(&Function<'a>) -> &'a str) -> String {
    let define = |function: &Function<'a>| {
        let body = body(function).replace('\n', "\n  ");
        format!("define i8 @{}(i8 %x, i8 %y) {{\n  {body}\n}}\n\n", function.0)
    };
    functions.iter().map(define).collect()
}

/// A suite whose checks were generated before the change, and whose tool has had it.
fn upgraded(files: &[(&str, &[Function])]) -> Project {
    let project = suite(&[]);
    for (name, functions) in files {
        let run = format!("; RUN: opt %S/{name}.out | FileCheck %s\n\n");
        project.write(&format!("{name}.ll"), run + &module(functions, |function| function.1));
        project.write(&format!("{name}.out"), module(functions, |function| function.2));
    }
    assert!(outline(project.alight(&["update", "."]).exits(0)).is_empty());
    for (name, functions) in files {
        project.write(&format!("{name}.out"), module(functions, |function| function.3));
    }
    project
}

/// The summary's headings and groups, without examples.
fn outline(output: &Output) -> Vec<&str> {
    let lines = output.stdout.lines().skip_while(|line| !line.ends_with(" by cause")).skip(1);
    let lines = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("     "));
    lines.map(|line| line.trim_start().split("  (").next().unwrap()).collect()
}

fn review(project: &Project, answers: &str) -> Output {
    project.write("answers", answers);
    let answers = std::fs::File::open(project.path("answers")).unwrap();
    Output::of(project.command(&["update", "--review=groups", "."]).stdin(answers))
}

fn mixed() -> Project {
    let wide = LANES.replace("i8 1", "i8 7").replace("add", "xor");
    let wide_splat = SPLATTED.replace("i8 1", "i8 7").replace("add", "xor");
    upgraded(&[
        ("a", &[("lanes", LANES, LANES, SPLATTED), ("same", SUM, PRINTED_SUM, PRINTED_SUM)]),
        ("b", &[("wide", &wide, &wide, &wide_splat), ("flag", SUM, PRINTED_SUM, FLAGGED_SUM)]),
        ("c", &[("div_fail", DIVISION, DIVISION, SHIFT), ("lost", DIVISION, SHIFT, DIVISION)]),
        ("d", &[("less", DIVISION, SHIFT, PRINTED_SUM), ("more", DIVISION, PRINTED_SUM, SHIFT)]),
    ])
}

#[test]
fn what_deserves_a_human_comes_first_and_a_respelling_is_one_group() {
    let project = mixed();
    let expected = |noun: &str, counts_functions: bool| {
        let size = |count: usize| {
            let plural = if count == 1 { "" } else { "s" };
            let functions = format!("{count} function{plural} in ");
            format!("{}{count} {noun}{plural}", if counts_functions { &functions } else { "" })
        };
        let edits = if counts_functions { "3 functions in 2 files" } else { "2 tests" };
        [
            format!("Began to be transformed (1 function in 1 {noun}):"),
            format!("1 function in 1 {noun}: named or described as a negative test"),
            "c.ll: @div_fail".to_owned(),
            format!("No longer transformed (1 function in 1 {noun}):"),
            format!("1 function in 1 {noun}: with other operations"),
            "c.ll: @lost".to_owned(),
            format!("More instructions ({}):", size(1)),
            format!("{}: `lshr` was added", size(1)),
            format!("Fewer instructions ({}):", size(1)),
            format!("{}: `lshr` is gone", size(1)),
            format!("Edits ({edits}):"),
            format!("{}: {SPLAT}", size(2)),
            format!("{}: `nsw` was added", size(1)),
        ]
    };
    let run = project.alight(&["run", "-o", "r.json", "."]);
    assert_eq!(outline(run.exits(1)), expected("test", false));
    assert_eq!(outline(project.alight(&["merge", "r.json"]).exits(1)), expected("test", false));
    let update = project.alight(&["update", "."]);
    assert_eq!(outline(update.exits(0)), expected("file", true));
    update.prints("@flag)\n      - %r = add i8 %x, -1\n      + %r = add nsw i8 %x, -1\n");
    assert!(update.stdout.ends_with("\n\nUpdated 4 files (7 functions)\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn review_asks_by_group_at_a_terminal() {
    use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let keyboard = openpt(flags).unwrap();
    unlockpt(&keyboard).unwrap();
    let terminal = ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    rustix::io::write(&keyboard, b"a\n").unwrap();
    Output::of(mixed().command(&["update", "--review", "."]).stdin(terminal))
        .exits(0)
        .prints("Accept this group?")
        .prints("Updated 4 files");
}

#[test]
fn a_run_sees_an_operand_move_past_the_end_of_its_check() {
    let [old, new] = ["%a, %b", "%b, %a"].map(|operands| {
        format!("%a = shl i8 %x, 1\n%b = shl i8 %y, 2\n%r = or i8 {operands}\nret i8 %r")
    });
    let project = upgraded(&[("t", &[("f", DIVISION, &old, &new)])]);
    let output = project.alight(&["run", "--causes=all", "."]);
    assert_eq!(outline(output.exits(1))[1], "1 test: operands were commuted");
}

#[test]
fn a_change_of_meaning_does_not_hide_among_respellings() {
    let cases = [
        ("add <2 x i8> %x, <i8 1, i8 1>", "add <2 x i8> %x, splat (i8 2)", "a constant changed"),
        ("or <2 x i8> %x, <i8 1, i8 poison>", "or <2 x i8> %x, splat (i8 1)", "a constant changed"),
        ("add i8 %x, %y", "add i8 %y, %x", "operands were commuted"),
        ("icmp ult i8 %x, %y", "icmp ugt i8 %y, %x", "operands were commuted"),
        ("icmp eq i8 %x, %y", "icmp eq i8 %y, %x", "operands were commuted"),
        ("icmp ult i8 %x, %y", "icmp ult i8 %y, %x", "operands of `icmp` changed places"),
        ("icmp ult i8 %x, %y", "icmp ugt i8 %x, %y", "`ult` became `ugt`"),
        ("sub i8 %x, %y", "sub i8 %y, %x", "operands of `sub` changed places"),
        ("call i8 asm \"%0\"(i8 1)", "call i8 asm \"%0\"(i8 2)", "a constant changed"),
        ("load i8, ptr %x, align 1", "load i8, ptr %x, align 4", "an alignment changed"),
        (
            "call i8 @llvm.f.i8(i8 %x)",
            "call i8 @llvm.f.i8.p0(i8 %x)",
            "the types in an intrinsic's name changed",
        ),
        ("sub i8 %x, %y", "sub i8 %x, %x", "an operand changed"),
        (
            "call i8 @g(ptr nocapture readonly %x)",
            "call i8 @g(ptr readonly captures(none) %x)",
            "`nocapture` became `captures(…)`",
        ),
    ];
    for (old, new, symptom) in cases {
        let [old, new] = [old, new].map(|line| format!("%r = {line}\nret i8 %r"));
        let project = upgraded(&[("t", &[("f", DIVISION, &old, &new)])]);
        let output = project.alight(&["update", "--diff", "--causes=all", "."]);
        assert_eq!(outline(&output)[1], format!("1 function in 1 file: {symptom}"));
        output.prints(" @f\nWould update 1 file");
        assert_eq!(outline(&output).len(), 4, "{}", output.stdout);
    }
}

#[test]
fn vanished_operations_and_warnings_are_named() {
    let recorded = format!("#dbg_value(i8 %x, !1)\n{PRINTED_SUM}");
    let project = upgraded(&[("a", &[("f", SUM, &recorded, PRINTED_SUM)])]);
    let warns = "sh -c 'echo \"warning: ignoring debug info in %s\" >&2'";
    project.write(
        "a.ll",
        text(&project, "a.ll").replacen("; RUN", &format!("; RUN: {warns}\n; RUN"), 1),
    );
    for command in [&["run", "--causes=all", "."][..], &["update", "."]] {
        let output = project.alight(command);
        let summary = outline(&output).join("\n");
        let start = "Operations that vanished from a test (1 ";
        assert!(summary.starts_with(start), "{summary}");
        output.prints(": `#dbg_value`").prints(": ignoring debug info in …");
    }
}

#[test]
fn tool_failures_are_grouped_by_their_messages() {
    let project = suite(&[]);
    let failures = [
        "echo \"tool: %s:1:3: error: use of undefined value %vN\" >&2; exit 1",
        "echo \"sh: Unknown command line argument -old.  Try: sh --help\" >&2; exit 1",
        "echo \"Assertion failed in %s at line N\" >&2; kill -ABRT $$",
    ];
    for (index, failure) in failures.iter().enumerate() {
        for number in ["1", "2"] {
            let test =
                format!("RUN: sh -c '{}' | FileCheck %s\nCHECK: x\n", failure.replace('N', number));
            project.write(&format!("t{index}{number}.test"), test);
        }
    }
    let aborted = match std::env::consts::OS {
        "windows" => "Aborted (0xC0000409)",
        "macos" => "Abort trap: …",
        _ => "Aborted",
    };
    for (command, noun) in [("run", "tests"), ("update", "files")] {
        let expected = [
            format!("Crashes (2 {noun}):"),
            format!("2 {noun}: sh crashed: {aborted}: Assertion failed in … at line …"),
            format!("Rejected input (2 {noun}):"),
            format!("2 {noun}: sh: use of undefined value …"),
            format!("Unknown options (2 {noun}):"),
            format!("2 {noun}: sh: Unknown command line argument -old."),
        ];
        assert_eq!(outline(project.alight(&[command, "."]).exits(1)), expected);
    }
}

#[test]
fn groups_come_before_the_totals_and_only_where_they_help() {
    let project = mixed();
    let output = project.alight(&["run", "."]);
    output.prints("  update :: d.ll\n\nFailures by cause\n").prints("-1\n\nTesting Time: ");
    project.link_alight("lit");
    let as_lit = |flags: &[&str]| {
        let mut command = project.program(project.path("lit"), &[]);
        Output::of(command.args(flags).arg(project.path(".")))
    };
    as_lit(&["--causes=brief"]).prints(SPLAT);
    let silent: [&[&str]; 5] = [
        &["run", "-q", "."],
        &["run", "--causes=off", "."],
        &["run", "a.ll"],
        &["update", "--check", "."],
        &["update", "--diff", "a.ll"],
    ];
    for output in silent.map(|args| project.alight(args)).iter().chain([&as_lit(&[])]) {
        assert!(!output.stdout.contains("by cause"), "{}", output.stdout);
    }
}

#[test]
fn a_long_summary_is_cut_and_says_where_the_rest_is() {
    let names = Vec::from_iter((0..600).map(|number| format!("function_number_{number}")));
    let flagged = Vec::from_iter((0..60u8).map(|number| {
        let flag = String::from_iter([b'a' + number / 26, b'a' + number % 26].map(char::from));
        PRINTED_SUM.replace("add", &format!("add flag{flag}"))
    }));
    let folded = Vec::from_iter(names.iter().map(|name| (&**name, DIVISION, DIVISION, SHIFT)));
    let edited = names.iter().zip(&flagged).map(|(name, new)| (&**name, SUM, PRINTED_SUM, &**new));
    let project = upgraded(&[("a", &folded), ("b", &Vec::from_iter(edited))]);
    let summary = |output: &Output| output.stdout.split_once(" by cause\n").unwrap().1.to_owned();

    let brief = summary(&project.alight(&["update", "--diff", "."]));
    assert!((80..100).contains(&brief.lines().count()), "{brief}");
    let more = |ending: &str| -> usize {
        let line = brief.lines().find(|line| line.contains(ending)).unwrap();
        line.split(ending).next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    };
    let listed = brief.split_once("Operations that").unwrap().0;
    assert_eq!(listed.matches('@').count() + more(" more"), 600);
    assert_eq!(brief.matches("` was added").count() + more(" more groups"), 60);
    assert!(brief.contains("--causes=all lists"));

    let all = summary(&project.alight(&["update", "--diff", "--causes=all", "."]));
    assert_eq!(all.matches(" @function_number_").count(), 660);
    let written = Output::of(project.command(&["update", "."]).env("TMPDIR", project.path("")));
    let hint = written.stdout.lines().find_map(|line| line.split_once(" lists every group"));
    assert_eq!(
        summary(&Output { stdout: text(&project, hint.unwrap().0), ..written }),
        all.split("Would").next().unwrap()
    );
}

#[test]
fn review_writes_a_file_only_if_all_its_groups_are_accepted() {
    let written = |answers: &str| {
        let project = mixed();
        let files = || ["a.ll", "b.ll", "c.ll", "d.ll"].map(|name| text(&project, name));
        let before = files();
        let output = review(&project, answers);
        let changed = "abcd".chars().zip(before).zip(files());
        let changed = changed.filter(|((_, old), new)| old != new).map(|((name, _), _)| name);
        (String::from_iter(changed), output)
    };
    // With c.ll declined for its first group, nothing is asked about its second.
    let (files, output) = written("n\ny\ny\ny\nn\n");
    assert_eq!(files, "ad");
    output.exits(0).prints("Updated 2 files (3 functions), 2 declined\n");
    output.prints(&format!(
        "[5/6] Edits: {SPLAT} (2 functions in 2 files)\nAt a.ll:7 @lanes\n--- a.ll\n"
    ));
    assert!(!output.stdout.contains("[2/6]"));

    assert_eq!(written("y\ny\ny\ny\nn\n").0, "cd");
    assert_eq!(written("y\ny\nn\neach\nn\ny\ny\n").0, "bc");
    assert_eq!(written("n\na\n").0, "abd");
    assert_eq!(written("y\ny\ny\nq\n").0, "c");
    assert_eq!(written("y\n").0, "");
}
