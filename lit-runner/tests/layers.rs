//! Dependencies point one way, as `docs/architecture.md` draws them.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Each crate or folder, and those that it may use.
const CRATES: [(&str, &[&str]); 8] = [
    ("filecheck", &[]),
    ("machine-code", &[]),
    ("optimizer", &[]),
    ("process", &[]),
    ("test-text", &["filecheck"]),
    ("shell", &["filecheck", "process", "test-text"]),
    ("lit-runner", &["filecheck", "machine-code", "process", "test-text", "shell"]),
    ("update-checks", &["filecheck", "process", "test-text", "shell", "lit-runner"]),
];
const FOLDERS: [(&str, &[&str]); 6] = [
    ("suite", &[]),
    ("lint", &["suite"]),
    ("run", &["suite"]),
    ("affected", &["suite", "run"]),
    ("diagnose", &["suite", "run"]),
    ("report", &["suite", "run", "diagnose"]),
];

/// The first names of the paths in `source` that start at the crate's root. `depth` is how many
/// `super`s lead there.
fn uses(source: &str, depth: usize) -> Vec<String> {
    let root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{)")).unwrap();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| root.captures_iter(line)).map(|found| found[1].to_owned()).collect()
}

#[test]
fn every_way_to_the_root_is_seen() {
    let source = "use crate::run::A;\n// crate::no\nuse crate::{B};\nlet _ = super::super::report::c(super::near);";
    assert_eq!(uses(source, 2), ["run", "{", "report"]);
}

#[test]
fn the_runners_folders_point_one_way() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = 0;
    for entry in WalkDir::new(&sources).min_depth(2).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&sources).unwrap();
        if path.extension().is_none_or(|suffix| suffix != "rs") {
            continue;
        }
        let (own, allowed) = FOLDERS.iter().find(|(name, _)| path.starts_with(name)).unwrap();
        let depth = entry.depth() - usize::from(path.ends_with("mod.rs"));
        for used in uses(&fs::read_to_string(entry.path()).unwrap(), depth) {
            assert!(used == *own || allowed.contains(&&*used), "{path:?} uses crate::{used}");
        }
        files += 1;
    }
    assert!(files > FOLDERS.len());
}

#[test]
fn crates_point_one_way_and_only_one_makes_system_calls() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let system = Regex::new(r"std::os::|\blibc::|\brustix::").unwrap();
    for (name, allowed) in CRATES {
        let manifest = fs::read_to_string(workspace.join(name).join("Cargo.toml")).unwrap();
        for used in manifest.lines().filter_map(|line| line.strip_prefix("alight-")) {
            let used = used.split(['.', ' ']).next().unwrap();
            assert!(allowed.contains(&used), "{name} depends on {used}");
        }
    }
    // The optimizer stands alone.
    let above =
        CRATES.iter().map(|(name, _)| *name).filter(|it| !["process", "optimizer"].contains(it));
    let files =
        above.chain(["cli"]).flat_map(|name| WalkDir::new(workspace.join(name).join("src")));
    for file in files.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let text = fs::read_to_string(file.path()).unwrap();
        assert!(!system.is_match(&text), "{:?} depends on the system", file.path());
    }
}
