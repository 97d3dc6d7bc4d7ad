//! Jobs in, traces out.

use alight_process::Stop;
use alight_shell::{Job, Mode, Settings, Shell, Trace, Work};
use alight_test_text::RunLine;
use alight_test_text::command::{Dialect, Join};

/// Runs each line of `script` in an empty folder.
fn run(dialect: Dialect, mode: Mode, script: &str) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let job = Job {
        source: "a.test".into(),
        folder: folder.path().to_owned(),
        output_base: folder.path().join("Output/a"),
        environment: [("PATH".to_owned(), "/usr/bin:/bin".into())].into(),
        dialect,
        mode,
        pipefail: true,
        shown_output: 1000,
        ..Job::default()
    };
    let line =
        |(number, text): (usize, &str)| RunLine::new(number, number, text.into(), text.into());
    let lines = Vec::from_iter((1..).zip(script.lines()).map(line));
    let shell = Shell::new(Settings { alight: None, stands_in: true }).unwrap();
    shell.run(&job, Work::Lines(&lines))
}

#[test]
#[cfg_attr(windows, ignore = "needs sh and tr")]
fn statuses_and_output() {
    use Dialect::{Bash, Lit};
    let cases = [
        (Lit, "echo a | tr a b", 0, "b\n"),
        (Lit, "false | cat", 1, ""),
        (Lit, "false || echo a && echo b", 0, "a\nb\n"),
        (Lit, "export A=1\nenv B=2 sh -c 'echo $A$B'", 0, "12\n"),
        (Lit, "mkdir d && cd d && echo a > f && cat ../d/f*", 0, "a\n"),
        (Lit, "not no-such-tool", 127, ""),
        (Bash, "no-such-tool || echo a", 0, "a\n"),
        (Lit, "not sh -c 'kill -9 $$'", 1, ""),
        (Lit, "not --crash sh -c 'kill -9 $$'", 0, ""),
        (Lit, "ulimit -n 33\nsh -c 'ulimit -n'", 0, "33\n"),
        // lit's own commands refuse what lit's do, and no more.
        (Lit, "echo a &> f", 127, ""),
        (Lit, "echo a 2>&1", 127, ""),
        (Lit, "echo a < /dev/null || true", 127, ""),
        (Lit, "echo a 2>&1 | cat", 0, "a\n"),
        (Bash, "echo a &> f && cat f", 0, "a\n"),
        (Lit, "not not --crash mkdir d", 127, ""),
        (Lit, "not --crash not rm f", 127, ""),
        (Lit, "export A= 1>&2", 0, ""),
    ];
    for (dialect, script, status, output) in cases {
        let trace = run(dialect, Mode::Test, script);
        let printed: String = trace.commands().map(|command| &*command.stdout).collect();
        assert_eq!((trace.exit_code(), &*printed), (status, output), "{script}");
        assert!(trace.halt.is_none(), "{script}");
    }
}

#[test]
fn a_halt_has_its_line_and_cause() {
    let cases = [
        (":\n: &", 2, "unsupported shell operator: '&'"),
        (":\n:\nnot cat < none", 3, "cannot open 'none'"),
        ("echo *", 1, "lit's echo cannot take the wildcard in '*'"),
    ];
    for (script, line, start) in cases {
        let halt = run(Dialect::Lit, Mode::Test, script).halt.unwrap();
        assert_eq!(halt.line, Some(line), "{script}");
        assert!(matches!(&halt.stop, Stop::Fault(cause) if cause.starts_with(start)), "{halt:?}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn a_trace_says_how_commands_were_joined_and_which_files_they_named() {
    let script = "false\necho -o=/a b > /dev/null && not cat /c < /dev/zero/d | cat || true";
    let trace = run(Dialect::Bash, Mode::KeepGoing, script);
    let line = &trace.lines[1];
    let joins = Vec::from_iter(line.commands.iter().map(|it| (it.pipeline, it.join)));
    let (and, or) = (Join::OnSuccess, Join::OnFailure);
    assert_eq!(joins, [(0, Join::Always), (1, and), (1, and), (2, or)]);
    assert_eq!(
        line.named_paths(),
        ["/a", "/dev/null", "/c", "/dev/zero/d"].map(std::path::Path::new)
    );
}
