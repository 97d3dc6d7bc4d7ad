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
fn no_subcommand_prints_a_command_and_lists_stay_whole() {
    let script = "RUN: echo '##[error]new' | FileCheck %s\nCHECK: ##[error]old\nCHECK-NXET: x\n";
    let settings = "print(' ', '::warning::one')\nprint('a', '::', '##[error]', file=sys.stderr)";
    let project = suite(settings, &[("a##[error].test", script)]);
    for args in ["run --show-tests", "run --dry-run", "lint", "bisect", "update --diff", "update"] {
        let output = on_github(&project, &Vec::from_iter(args.split(' ').chain(["."])));
        output.prints("a##[error].test").prints("a :: ## [error]");
        assert_eq!(commands(&(output.stdout.clone() + &output.stderr)), [""; 0], "{output:?}");
    }
    let project = Project::new(&[("lit.toml", ""), ("a.test", script)]);
    let json = on_github(&project, &["bisect", "--json", "a.test"]).stdout;
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(!json.contains("##[") && report["failures"][0]["actual"] == "##[error]new", "{json}");
    let list = ["run", "--show-tests", "."];
    assert_eq!(on_github(&project, &list).stdout, project.alight(&list).stdout);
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
