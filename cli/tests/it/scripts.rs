//! Test files that are malformed, oddly saved, or written for bash.

use crate::project::{Output, Project};

fn run(settings: &str, test: impl AsRef<[u8]>) -> Output {
    let project = Project::new(&[
        ("lit.toml", &format!("name = 's'\n{settings}")),
        ("good.test", "RUN: true"),
    ]);
    project.write("a.test", test);
    let output = project.alight(&["run", "-a", "."]);
    output.prints("PASS: s :: good.test");
    output
}

#[test]
fn a_malformed_test_is_unresolved_with_its_line_and_cause() {
    let cases = [
        ("RUN: echo \\", "unterminated 'RUN:' directive"),
        ("RUN: echo a |", "no command after it"),
        ("RUN: && true", "no command before '&&'"),
        ("RUN: echo >", "no file name after '>'"),
        ("RUN: true & true", "unsupported shell operator: '&'"),
        ("RUN: echo 'a | FileCheck %s", "a ' is never closed"),
        ("RUN: cat < missing", "cannot open 'missing'"),
        ("RUN: %if true %{ true", "'%}' is missing for %if"),
        ("RUN: %if a b %{ true %}", "expected: <end of expression>"),
        ("REQUIRES: a &&", "expected: '!', '(', '{{', or identifier"),
        ("XFAIL: {{(}}", "invalid regex"),
        ("UNSUPPORTED: a \\", "unterminated 'UNSUPPORTED:' lines"),
        ("ALLOW_RETRIES: often", "to be an integer"),
        ("DEFINE: name = 1", "name 'name' is malformed"),
        ("DEFINE: %{pathsep} = 1", "already defined"),
        ("REDEFINE: %{new} = 1", "No substitution for '%{new}'"),
        (&format!("REQUIRES: {}", "(".repeat(100_000)), "nested more than 200 deep"),
        (&format!("RUN: {}", "%if true %{".repeat(100_000)), "nested more than 200 deep"),
    ];
    for (line, cause) in cases {
        run("", format!("RUN: true\n{line}"))
            .exits(1)
            .prints("UNRESOLVED: s :: a.test")
            .prints("a.test:2: ")
            .prints(cause);
    }
}

#[test]
fn substitutions_that_multiply_are_refused() {
    let doubling = (1..40).map(|n| format!("DEFINE: %{{d{n}}} = %{{d{0}}} %{{d{0}}}\n", n - 1));
    let test = format!(
        "DEFINE: %{{d0}} = {}\n{}RUN: echo %{{d39}}",
        "x".repeat(100_000),
        doubling.collect::<String>()
    );
    run("", test).exits(1).prints("a.test:41: substitution makes the command longer than 16 MiB");
}

#[test]
fn a_missing_tool_fails_whatever_surrounds_it() {
    for command in
        ["no-such-tool", "not no-such-tool", "no-such-tool || true", "true | no-such-tool"]
    {
        run("", format!("\nRUN: {command}"))
            .exits(1)
            .prints("# RUN: at line 2")
            .prints("'no-such-tool': command not found");
    }
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean =
        "; REQUIRES: true\n; RUN: echo one \\\n; RUN: two | FileCheck %s\n; CHECK: one two\n";
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', " \t\n").into_bytes(),
        format!("\u{feff}{}", clean.trim_end()).into_bytes(),
        [b"; caf\xe9\n", clean.as_bytes()].concat(),
    ];
    for test in variants {
        run("", test).exits(0).prints("# executed command: echo one two\n");
    }
    run("", "RUN: echo\rRUN: false\r").exits(1).prints("its lines end in a lone CR");
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    run("", utf16).exits(1).prints("the file is UTF-16");
}

#[test]
fn builtins_need_no_programs_unless_turned_off() {
    let test = "RUN: echo a | FileCheck %s\nRUN: split-file %s %t && not count 5 < %t/part\nCHECK: a\n;--- part\n";
    let project = Project::new(&[("lit.toml", "name = 's'"), ("a.test", test)]);
    let without_path = |args| Output::of(project.command(args).env("PATH", ""));
    without_path(&["run", "."]).exits(0);
    without_path(&["run", "-v", "--no-builtins", "."])
        .exits(1)
        .prints("'FileCheck': command not found");
}

#[test]
fn a_tests_own_program_is_not_taken_for_a_builtin() {
    let project = Project::new(&[("lit.toml", ""), ("a.test", "RUN: %S/built/count 0")]);
    project.write_script("built/count", "exit 7");
    project.alight(&["run", "."]).exits(1).prints("exit status 7");
}

/// Each is true in bash. Those that lit's shell could run must give the same there.
const BASH_LINES: [&str; 14] = [
    r#"echo \$a "b\`c" \; | grep -Fx '$a b`c ;'"#,
    "echo a 1> %t && grep a %t",
    "echo a 2> %t >&2 && grep a %t",
    "no-such-tool || true",
    "cat < missing || true",
    "cd missing || touch %t.stayed",
    "mkdir -p %t.d/e && cd %t.d/e/.. && printenv PWD | grep '[.]d$'",
    "not no-such-tool || touch %t.refused && test -e %t.refused",
    "yes | head -n 1 > %t || touch %t.cut && test -e %t.cut && grep y %t",
    "echo 'exit 0' > %t.sh && chmod +x %t.sh && %t.sh",
    "A=1; test $A = 1 && echo {a,b} | grep 'a b'",
    "for i in 1 2; do echo $i; done | count 2",
    "echo -n word > %t && test %{readfile:%t} = word",
    "(true) | not FileCheck %s --check-prefix=UNUSED",
];

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn a_suite_that_asks_for_bash_gets_its_behaviour() {
    for line in BASH_LINES {
        run("shell = 'bash'", format!("RUN: {line}")).exits(0);
        run("shell = 'bash'", format!("RUN: test $((1))\nRUN: {line}")).exits(0);
        run("shell = 'bash'", format!("RUN: {line}\nRUN: false | true")).exits(1);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn bash_is_started_only_when_it_is_needed() {
    run("shell = 'bash'", "RUN: echo 'a b' | grep a > %t").prints("# executed command: grep a");
    run("shell = 'bash'", "RUN: echo $HOME | cat").prints("\n+ cat\n");
}

#[test]
fn bash_needs_no_path_for_true_and_false() {
    let settings = "shell = 'bash'\n[environment]\nPATH = ''";
    run(settings, "RUN: false || true").exits(0);
    run(settings, "RUN: true && false").exits(1).prints("exit status: 1\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn bash_changes_only_the_filecheck_that_is_a_command() {
    let lines = [
        "echo FileCheck > %t && echo %t | xargs grep FileCheck",
        "echo b | not grep FileCheck",
        r"echo \| not FileCheck %s | grep -x '| not FileCheck /.*'",
        "! env A=1 FileCheck %s < /dev/null",
        "echo a | not not env -i FileCheck %s",
    ];
    for line in lines {
        run("shell = 'bash'", format!("RUN: x=$HOME\nRUN: {line}\nCHECK: {{{{^}}}}a")).exits(0);
    }
}

#[test]
fn a_path_stays_one_word_however_it_is_quoted() {
    let text = "RUN: cp %s %t && diff \"%s\" '%t' && diff %S/a.test \"%t\"\n\
                RUN: printf '<%%s>\\n' %s \"%S\" '%t' | count 3\n\
                RUN: echo found > %t.out\nRUN: FileCheck %s < %t.out\nCHECK: found";
    for shell in crate::project::SHELLS {
        let folders = [
            "a b",
            "it's",
            "say \"hi\"",
            "$(touch x) `y` $z",
            "a;b&c|d>e",
            "[*]?{a,b}",
            "100%s\\n",
            "#é~!",
            "[a]{b};&100%s",
            "wide\u{3000}and\u{a0}fixed",
        ];
        let is_allowed = |name: &&str| cfg!(unix) || !name.contains(['"', '|', '*', '\\']);
        let names =
            Vec::from_iter(folders.into_iter().filter(is_allowed).map(|it| format!("{it}/a.test")));
        let project = crate::processes::suite(
            shell,
            &Vec::from_iter(names.iter().map(|name| (name.as_str(), text))),
        );
        project.alight(&["run", "-v", "."]).exits(0).prints(&format!("Passed: {}", names.len()));
    }
}
