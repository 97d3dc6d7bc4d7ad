//! Nothing hangs or leaks through Unix's signals, sessions, named pipes and devices.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::processes::{HANG, process_in, suite};
use crate::project::{ALIGHT, Output};
use crate::reports::verdicts;
use crate::system::{assert_ends, signal};

/// Starts a daemon, which leaves its group and its parent, and waits until it has.
const DAEMON: &str = "RUN: sh -c '(setsid sh -c \"echo \\$\\$ > daemon; exec sleep 600\" &); \
                      until test -s daemon && grep -qzx 600 /proc/$(cat daemon)/cmdline; \
                      do sleep 0.01; done'\n";
const CHILD: &str = "RUN: sh -c 'sleep 600 & echo $! > child'\n";

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid and /proc")]
fn a_signal_ends_every_process_and_the_reports_mark_what_is_unfinished() {
    let cases = [
        ("internal", Signal::INT, 130),
        ("bash", Signal::TERM, 143),
        ("internal", Signal::QUIT, 131),
    ];
    for (shell, sent, status) in cases {
        let hanging = format!("{CHILD}{DAEMON}{HANG}");
        let project = suite(shell, &[("a.test", ""), ("b.test", &hanging), ("c.test", "")]);
        let args = ["run", "-j1", "-o", "r.json", "--xunit-xml-output", "r.xml", "."];
        let mut run =
            project.command(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let processes = ["child", "daemon", "hung"].map(|file| process_in(&project, file));
        signal(&run, sent);
        assert_eq!(run.wait().unwrap().code(), Some(status));
        processes.iter().for_each(|pid| assert_ends(pid));
        assert_eq!(
            verdicts(&project, "r.json"),
            ["PASS a.test", "SKIPPED b.test", "SKIPPED c.test"]
        );
        let xml = fs::read_to_string(project.path("r.xml")).unwrap();
        assert!(xml.contains(r#"skipped="2""#) && xml.ends_with("</testsuites>\n"), "{xml}");
        project.alight(&["merge", "r.json"]).exits(1).prints("2 tests did not finish");
    }
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let waiting = "RUN: sh -c 'echo $$ > begun; until test -e go; do sleep 0.01; done'";
    let project = suite("internal", &[("a.test", waiting)]);
    let mut nohup = Command::new("nohup");
    nohup.args([ALIGHT, "run", "."]).current_dir(project.path("")).stdout(Stdio::null());
    let mut run = nohup.spawn().unwrap();
    process_in(&project, "begun");
    signal(&run, Signal::HUP);
    project.write("go", "");
    assert_eq!(run.wait().unwrap().code(), Some(0));
}

#[test]
#[cfg(native_linux)]
fn children_live_until_the_last_run_line_and_are_then_ended_and_reported() {
    for shell in crate::project::SHELLS {
        let still_alive = "RUN: sh -c 'kill -0 $(cat child) && kill -0 $(cat daemon)'";
        let gone_by_now = "RUN: not sh -c 'kill -0 $(cat daemon)'";
        let project = suite(
            shell,
            &[("a.test", &format!("{CHILD}{DAEMON}{still_alive}")), ("b.test", gone_by_now)],
        );
        let output = project.alight(&["run", "-j1", "-v", "."]);
        output.exits(0);
        let warning = "warning: s :: a.test: ended a process that was left running: ";
        assert!(output.stdout.contains(warning), "{output:?}");
        assert_ends(&process_in(&project, "child"));
    }
}

#[test]
#[cfg(native_linux)]
fn a_child_with_no_command_line_is_named_by_its_program() {
    let text = "RUN: mkfifo fifo\nRUN: bash -c '(exec -a \"\" cat <> fifo) & \
                until grep -qx cat /proc/$!/comm; do sleep 0.01; done'";
    let output = suite("internal", &[("a.test", text)]).alight(&["run", "--timeout=60", "."]);
    output.exits(0).prints("left running: [cat]\n");
}

#[test]
#[cfg(native_linux)]
fn a_daemon_that_clears_its_environment_is_ended_with_the_run() {
    let project = suite("internal", &[("a.test", &DAEMON.replace("(setsid", "(env -i setsid"))]);
    project.alight(&["run", "."]).exits(0).prints("ended a process that some test left running");
    assert_ends(&process_in(&project, "daemon"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid and /proc")]
fn a_test_sees_its_own_daemon_disappear() {
    let stop = "RUN: sh -c 'kill $(cat daemon); while kill -0 $(cat daemon); do sleep 0.01; done'";
    let project = suite("internal", &[("a.test", &format!("{DAEMON}{stop}"))]);
    let output = project.alight(&["run", "-v", "--timeout=60", "."]);
    assert!(!output.exits(0).stdout.contains("warning"), "{output:?}");
}

#[test]
fn a_closed_standard_output_ends_the_run_quietly_with_its_reports() {
    let waiting = "RUN: sh -c 'until test -e go; do sleep 0.01; done'";
    let project = suite("internal", &[("a.test", waiting), ("b.test", HANG)]);
    let mut command = project.command(&["run", "-j1", "-o", "r.json", "."]);
    // Closing a pipe would not do: another test's child may hold a copy of its end.
    let (reader, writer) = UnixStream::pair().unwrap();
    let run = command.stdout(OwnedFd::from(writer)).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(&reader).read_line(&mut String::new()).unwrap();
    reader.shutdown(Shutdown::Read).unwrap();
    project.write("go", "");
    let output = run.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &b""[..]));
    assert_eq!(verdicts(&project, "r.json"), ["PASS a.test", "SKIPPED b.test"]);
}

#[test]
fn a_builtin_that_writes_to_a_stalled_named_pipe_times_out() {
    let text =
        "RUN: mkfifo %t && seq 100000 > %t.in\nRUN: sh -c 'sleep 600 < %t &'\nRUN: cat %t.in > %t";
    let output = suite("internal", &[("a.test", text)]).alight(&["run", "--timeout=2", "."]);
    output.exits(1).prints("TIMEOUT: s :: a.test");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_full_standard_output_is_an_error() {
    let project = suite("internal", &[("a.test", "")]);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Output::of(project.command(&["run", "."]).stdout(full))
        .exits(2)
        .prints("standard output: No space");
}

#[test]
fn endless_input_cannot_make_not_filecheck_pass_under_bash() {
    let project =
        suite("bash", &[("a.test", "RUN: set +o pipefail; yes | not FileCheck %s\nCHECK: y")]);
    project.alight(&["run", "-v", "."]).exits(1).prints("UNRESOLVED").prints("MiB were piped");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs truncate")]
fn a_large_sparse_file_is_not_endless_output() {
    let text = "RUN: truncate -s 3G %t\nRUN: sh -c 'sleep 0.5; echo end' >> %t\nRUN: tail -c 4 %t | grep end";
    suite("internal", &[("a.test", text)]).alight(&["run", "-v", "."]).exits(0);
}
