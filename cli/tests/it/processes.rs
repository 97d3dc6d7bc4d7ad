//! No process outlives its test, however that ends.

use std::fs;
use std::process::Stdio;

use crate::project::{Project, SHELLS};
use crate::python_configs::until_reached;
use crate::reports::verdicts;
use crate::system::{assert_ends, interrupt, is_running, start_interruptible, wait_for};

/// Under bash, the first line makes the script one that only the real bash can run.
pub fn suite(shell: &str, tests: &[(&str, &str)]) -> Project {
    let project = Project::new(&[("lit.toml", &format!("name = 's'\nshell = '{shell}'"))]);
    for (name, text) in tests {
        let first_line = if shell == "bash" { "RUN: x=$HOME" } else { "RUN: true" };
        project.write(name, format!("{first_line}\n{text}"));
    }
    project
}

/// The process whose id a test writes to `file`.
pub fn process_in(project: &Project, file: &str) -> String {
    let read = || fs::read_to_string(project.path(file)).unwrap_or_default();
    wait_for(file, || read().ends_with('\n'));
    read().trim().to_owned()
}

/// Leaves a process running. Where the system allows it, that leaves the test's group too.
const LEAVE: &str = match cfg!(any(windows, native_linux)) {
    true => "RUN: setsid -f sh -c 'echo $$ > left; exec sleep 600'\n",
    false => "RUN: sh -c 'sleep 600 & echo $! > left'\n",
};
const AWAIT_LEFT: &str = "RUN: sh -c 'until test -s left; do sleep 0.01; done'\n";
pub const HANG: &str = "RUN: sh -c 'trap \"\" TERM INT; echo so-far; echo $$ > hung; sleep 600'\n";

#[test]
fn a_timeout_leaves_no_process_and_keeps_the_output() {
    for shell in SHELLS {
        let project = suite(shell, &[("a.test", &format!("{LEAVE}{AWAIT_LEFT}{HANG}"))]);
        let run = |seconds| {
            _ = fs::remove_file(project.path("left"));
            project.alight(&["run", "-v", &format!("--timeout={seconds}"), "."])
        };
        let output = until_reached(&project, "hung", 1, run);
        output.exits(1).prints("TIMEOUT: s :: a.test").prints("so-far\n");
        ["left", "hung"].iter().for_each(|file| assert_ends(&process_in(&project, file)));
    }
}

#[test]
fn an_interrupt_ends_every_process_and_the_report_marks_what_is_unfinished() {
    let project = suite("internal", &[("a.test", &format!("{LEAVE}{HANG}"))]);
    let mut command = project.command(&["run", "-o", "r.json", "."]);
    let mut run = start_interruptible(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let processes = ["left", "hung"].map(|file| process_in(&project, file));
    assert!(processes.iter().all(|pid| is_running(pid)));
    interrupt(&run);
    assert_eq!(run.wait().unwrap().code(), Some(130));
    processes.iter().for_each(|pid| assert_ends(pid));
    assert_eq!(verdicts(&project, "r.json"), ["SKIPPED a.test"]);
}

#[test]
fn the_runners_death_ends_every_process() {
    let project = suite("internal", &[("a.test", &format!("{LEAVE}{HANG}"))]);
    let mut command = project.command(&["run", "."]);
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let processes = ["left", "hung"].map(|file| process_in(&project, file));
    assert!(processes.iter().all(|pid| is_running(pid)));
    run.kill().unwrap();
    run.wait().unwrap();
    processes.iter().for_each(|pid| assert_ends(pid));
}

#[test]
fn a_process_lives_until_the_last_run_line_and_is_then_ended_and_reported() {
    let wait = "RUN: sh -c 'echo $$ > last; until test -e go; do sleep 0.01; done'";
    for shell in SHELLS {
        let project = suite(shell, &[("a.test", &format!("{LEAVE}{AWAIT_LEFT}{wait}"))]);
        let run = project.command(&["run", "."]).stdout(Stdio::piped()).spawn().unwrap();
        let [_, left] = ["last", "left"].map(|file| process_in(&project, file));
        assert!(is_running(&left));
        project.write("go", "");
        let said = String::from_utf8(run.wait_with_output().unwrap().stdout).unwrap();
        assert!(said.contains("a.test: ended a process that was left running: "), "{said}");
        assert_ends(&left);
    }
}
