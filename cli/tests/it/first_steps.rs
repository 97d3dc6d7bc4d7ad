//! `alight init`, `link`, `completions` and `man`.

use std::fs;
use std::process::Command;

use crate::project::{Output, Project};

#[test]
fn a_new_suite_passes_at_once_and_is_not_written_over() {
    let project = Project::new(&[("my tests/.gitignore", "mine")]);
    project.alight(&["init", "my tests"]).exits(0).prints("alight run 'my tests'");
    project.alight(&["run", "-v", "--strict", "my tests"]).exits(0).prints("Passed: 2");
    assert_eq!(fs::read_to_string(project.path("my tests/.gitignore")).unwrap(), "mine");
    project.alight(&["init", "my tests"]).exits(2).prints("is a suite already");
}

#[test]
#[cfg(unix)]
fn linked_names_run_directly_and_under_python() {
    let project = Project::new(&[("lit.toml", "name = 's'"), ("a b.test", "RUN: false")]);
    // The launchers must cope with wherever Alight is installed.
    let installed = project.path("it's $here/alight");
    fs::create_dir(installed.parent().unwrap()).unwrap();
    Output::of(Command::new("cp").arg(crate::project::ALIGHT).arg(&installed)).exits(0);
    let start = |words: &[&str]| {
        Output::of(
            Command::new("env").args(words).env_remove("LIT_OPTS").current_dir(project.path("")),
        )
    };
    start(&[installed.to_str().unwrap(), "link", "bin"]).exits(0);
    start(&["bin/not", "false"]).exits(0);
    start(&["bin/FileCheck", "absent"]).exits(2).prints("absent");
    for prefix in [&[][..], &["python3"]] {
        start(&[prefix, &["bin/llvm-lit", "a b.test"]].concat())
            .exits(1)
            .prints("FAIL: s :: a b.test");
        start(&[prefix, &["bin/lit", "--version"]].concat()).prints("lit 23");
        start(&[prefix, &["bin/update_test_checks.py", "--help"]].concat())
            .exits(0)
            .prints("--opt-binary");
    }
}

#[test]
#[cfg(unix)]
fn link_replaces_only_its_own_files() {
    let project = Project::new(&[("bin/lit", "#!/bin/sh\n")]);
    std::os::unix::fs::symlink("/gone/FileCheck-19", project.path("bin/FileCheck")).unwrap();
    std::os::unix::fs::symlink("/gone/alight", project.path("bin/not")).unwrap();
    for _ in 0..2 {
        let output = project.alight(&["link", "bin"]);
        output.exits(1).prints("bin/lit is not Alight's").prints("bin/FileCheck is not Alight's");
        assert_eq!(output.stderr.matches("error").count(), 2);
    }
    assert_eq!(fs::read_to_string(project.path("bin/lit")).unwrap(), "#!/bin/sh\n");
    assert!(project.path("bin/not").exists() && !project.path("bin/FileCheck").exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs bash")]
fn bash_completes_subcommands_and_their_flags() {
    let project = Project::new(&[]);
    project.write("script", &project.alight(&["completions", "bash"]).exits(0).stdout);
    let complete = |words: &str, arguments: &str| {
        let script = format!(
            "source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _alight alight {arguments}; echo ${{COMPREPLY[@]}}"
        );
        Output::of(Command::new("bash").args(["-c", &script]).current_dir(project.path(""))).stdout
    };
    assert_eq!(complete("alight me", "me alight"), "merge\n");
    assert_eq!(complete("alight run --filter-f", "--filter-f run"), "--filter-failed\n");
    for shell in ["zsh", "fish"] {
        project.alight(&["completions", shell]).exits(0).prints("filter-failed");
    }
}

#[test]
fn each_subcommand_has_a_manual_page() {
    let project = Project::new(&[]);
    project.alight(&["man", "man1"]).exits(0);
    let page = |name| fs::read_to_string(project.path(format!("man1/{name}.1"))).unwrap();
    for (name, text) in [
        ("run", "--filter-failed"),
        ("update", "--split-prefixes"),
        ("check", "--implicit-check-not"),
        ("opt", "-print-after-all"),
        ("not", "--crash"),
    ] {
        assert!(page(format!("alight-{name}")).contains(&text.replace('-', r"\-")), "{name}");
        assert!(page("alight".to_owned()).contains(&format!(r"alight\-{name}(1)")), "{name}");
    }
}

#[test]
fn a_path_with_no_tests_gets_the_likely_reason() {
    let project = Project::new(&[
        ("suite/lit.toml", "suffixes = ['.test']\nexcludes = ['old.test']"),
        ("suite/new.my", "RUN: true"),
        ("suite/old.test", "RUN: true"),
    ]);
    for (path, reason) in [
        (".", "start one with `alight init`"),
        ("siute", "'siute' does not exist"),
        ("suite/gone.test", "'suite/gone.test' does not exist"),
        ("suite/new.my", r#"`suffixes` are [".test"]"#),
        ("suite", r#"`suffixes` are [".test"]"#),
        ("suite/old.test", "among the configuration's `excludes`"),
    ] {
        project.alight(&["run", path]).exits(2).prints(reason);
    }
    assert!(!project.alight(&["--as=lit", "."]).exits(2).stderr.contains("note"));
}

#[test]
fn a_source_tree_that_needs_its_build_says_so() {
    let project = Project::new(&[("test/lit.cfg.py", "config.tools_from_cmake")]);
    assert!(!project.alight(&["run", "test"]).exits(2).stderr.contains("build tree"));
    project.write("test/lit.site.cfg.py.in", "");
    project.alight(&["run", "test"]).exits(2).prints("tools_from_cmake").prints("build tree");
}
