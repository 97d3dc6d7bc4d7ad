//! What GitHub Actions makes of a run's output, and its job summary.

use std::fs;

use crate::project::{Output, Project};
use crate::python_configs::suite;

fn on_github(project: &Project, args: &[&str]) -> Output {
    let mut command = project.command(args);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", project.path(""));
    Output::of(command.env("GITHUB_STEP_SUMMARY", project.path("summary.md")))
}

/// The names of the commands that GitHub's runner would carry out on reading `stream`.
fn commands(stream: &str) -> Vec<&str> {
    let (mut names, mut resume) = (Vec::new(), None);
    for line in stream.split(['\n', '\r']) {
        let current = line.trim_start().strip_prefix("::").and_then(|rest| rest.split_once("::"));
        let legacy = || line.split_once("##[")?.1.split_once(']');
        let Some((head, data)) = current.or_else(legacy) else { continue };
        match (head.split(' ').next().unwrap(), resume) {
            (name, Some(token)) => resume = resume.filter(|_| name != token),
            ("stop-commands", None) => resume = Some(data),
            (name, None) => names.push(name),
        }
    }
    assert_eq!(resume, None, "commands are left off for the rest of the step");
    names
}

#[test]
fn no_log_name_or_message_is_read_as_a_command() {
    let script =
        "RUN: cat %s && false\n::warning::one\ntext ##[warning]two\nCHECK-NXET: ##[warning]";
    let project = suite(
        r"lit_config.note('##[warning]three\n ::warning::four')",
        &[("a##[warning].test", script), ("b.test", script)],
    );
    let run = ["run", "-v", "--strict", "--time-tests", "-o", "all.json", ".", "##[warning]absent"];
    for (args, expected) in [(&run[..], &["error"; 2][..]), (&["merge", "-v", "all.json"], &[])] {
        let output = on_github(&project, args);
        output.exits(1).prints("::warning::one").prints("text ##[warning]two");
        assert_eq!(commands(&output.stdout), expected, "{output:?}");
        assert_eq!(commands(&output.stderr), [""; 0], "{output:?}");
    }
}

#[test]
fn the_job_summary_lists_every_failure_as_text() {
    let project = Project::new(&[("lit.toml", "name = 's'"), ("pass.test", "RUN: :")]);
    for number in 0..12 {
        project.write(&format!("{number}.test"), "RUN: echo a | FileCheck %s\nCHECK: <img> & b");
    }
    for args in [&["run", "-o", "all.json", "."][..], &["merge", "all.json"]] {
        project.write("summary.md", "earlier\n");
        on_github(&project, args).exits(1);
        let page = fs::read_to_string(project.path("summary.md")).unwrap();
        assert!(page.starts_with("earlier\n\n### Alight: 12 tests failed\n"), "{page}");
        assert!(
            page.contains("<code>Passed</code>: 1,") && page.contains("<code>11.test:2</code>")
        );
        assert_eq!(page.matches("&lt;img&gt; &amp; b").count(), 12, "{page}");
    }
}

#[test]
fn the_job_summary_stays_within_githubs_limit() {
    let project = Project::new(&[("lit.toml", "name = 's'")]);
    for number in 0..20 {
        project.write(&format!("{number}.test"), "RUN: false");
    }
    project.write("summary.md", "x".repeat((1 << 20) - 1500));
    on_github(&project, &["run", "."]).exits(1);
    let page = fs::read_to_string(project.path("summary.md")).unwrap();
    let rows = page.matches("<tr><td>").count();
    assert!(page.len() <= 1 << 20 && rows > 0);
    assert!(page.contains(&format!("The log names {} more.", 20 - rows)));
}
