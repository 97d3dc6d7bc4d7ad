//! Output that is long, endless, late or unread loses nothing and hangs nothing.

use std::fs;
use std::io::{BufRead, BufReader};

use crate::processes::{HANG, suite};
use crate::project::{Output, Project, SHELLS};
use crate::reports::verdicts;
use crate::system::{closed_pipe, interrupt, start_interruptible, wait_for};

#[test]
fn a_pipe_is_read_to_its_end_though_its_command_has_exited() {
    let tool = "import subprocess, sys
print('early', flush=True)
subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(0.3); print(\"late\")'], stdout=sys.stdout)";
    let late = "RUN: python3 tool.py | FileCheck %s\nCHECK: early\nCHECK-NOT: late";
    for shell in SHELLS {
        let project = suite(shell, &[("a.test", late)]);
        project.write("tool.py", tool);
        project.alight(&["run", "-v", "."]).exits(1).prints("excluded string found");
    }
}

#[test]
fn a_reader_that_has_stalled_does_not_hold_up_the_reports_after_an_interrupt() {
    let loud = "RUN: sh -c 'seq 100000; exit 1'";
    let project = suite("internal", &[("a.test", loud), ("b.test", HANG)]);
    let mut command = project.command(&["run", "-vj1", "-Doutput_limit=1000000", "-or.json", "."]);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut run = start_interruptible(command.stdout(writer.try_clone().unwrap()).stderr(writer));
    let mut lines = BufReader::new(reader).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("FAIL: ")));
    interrupt(&run);
    wait_for("the run to end", || run.try_wait().unwrap().is_some());
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(verdicts(&project, "r.json"), ["FAIL a.test", "SKIPPED b.test"]);
}

#[test]
fn each_attempt_keeps_its_own_long_output() {
    let text =
        "ALLOW_RETRIES: 1\nRUN: sh -c 'echo x >> attempts; seq 100000; grep -n . attempts; exit 1'";
    let project = suite("internal", &[("a.test", text)]);
    project.alight(&["run", "."]).exits(1);
    for (file, end) in
        [("Output/a.test.2.stdout", "0\n1:x\n"), ("Output/a.test.retry1.2.stdout", "\n2:x\n")]
    {
        assert!(fs::read_to_string(project.path(file)).unwrap().ends_with(end), "{file}");
    }
}

#[test]
fn long_output_keeps_both_ends_and_is_saved_whole() {
    for shell in SHELLS {
        let project = suite(
            shell,
            &[("a.test", "RUN: sh -c 'echo START; seq 100000; echo $((6*7))END; exit 1'")],
        );
        let output = project.alight(&["run", "-v", "."]);
        output.exits(1).prints("START\n").prints("42END\n");
        assert!(output.stdout.len() < 30_000);
        let named = output.stdout.split_once("the whole output is in ").unwrap().1;
        let whole = fs::read_to_string(named.split_once(" ...").unwrap().0).unwrap();
        assert_eq!(whole.lines().count(), 100_002);
    }
}

#[test]
fn endless_output_is_stopped_and_leaves_little_on_disk() {
    let cases = [
        ("internal", "RUN: yes"),
        ("internal", "RUN: yes | FileCheck %s\nCHECK: y"),
        (SHELLS[SHELLS.len() - 1], "RUN: yes > %t"),
    ];
    for (shell, text) in cases {
        let project = suite(shell, &[("a.test", text)]);
        project
            .alight(&["run", "-v", "."])
            .exits(1)
            .prints("UNRESOLVED: s :: a.test")
            .prints("more than");
        let files = fs::read_dir(project.path("Output")).unwrap();
        let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
        assert!(bytes < 2 << 30, "{bytes} bytes are left by {text}");
    }
}

#[test]
fn env_with_no_command_still_feeds_its_pipeline() {
    let project =
        suite("internal", &[("a.test", "RUN: env FRUIT=fig | FileCheck %s\nCHECK: never printed")]);
    project.alight(&["run", "."]).exits(1).prints("FAIL: s :: a.test");
}

#[test]
fn a_closed_standard_error_changes_no_utilitys_status() {
    let crash = ["not", "--crash", "sh", "-c", "kill -9 $$"];
    for (args, code) in [(&crash[..], 0), (&["not", "no-such-tool"], 1), (&["count", "1"], 1)] {
        Output::of(Project::new(&[]).command(args).stderr(closed_pipe())).exits(code);
    }
}
