//! The README's examples are what Alight does, and the manual's links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{ALIGHT, Output, Project};

/// In an example's output, stands for any lines.
const GAP: &str = "…";

fn checkout() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn is_shown_by(output: &[&str], example: &[&str]) -> bool {
    match example {
        [] => output.is_empty(),
        [GAP, rest @ ..] => (0..=output.len()).any(|start| is_shown_by(&output[start..], rest)),
        [line, rest @ ..] => output.first() == Some(line) && is_shown_by(&output[1..], rest),
    }
}

/// A `console` block is commands with their output. Any other is the file last named before it.
#[test]
fn the_readmes_examples_run_as_shown() {
    let (readme, project) = (fs::read_to_string(checkout().join("README.md")), Project::new(&[]));
    let (readme, mut commands_run) = (readme.unwrap(), 0);
    for pair in Vec::from_iter(readme.split("```")).chunks_exact(2) {
        let (prose, (language, block)) = (pair[0], pair[1].split_once('\n').unwrap());
        if language != "console" {
            project.write(prose.rsplit('`').nth(1).unwrap(), block);
            continue;
        }
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let script = format!("{} 2>&1", command.replace("alight ", "\"$0\" "));
            let mut shell = project.program("sh", &["-c", &script, ALIGHT]);
            let output = Output::of(&mut shell).stdout;
            let [printed, shown] = [&output, shown].map(|text| Vec::from_iter(text.lines()));
            assert!(is_shown_by(&printed, &shown), "`{command}` prints:\n{output}");
            commands_run += 1;
        }
    }
    assert_eq!(commands_run, readme.matches("$ alight").count());
    assert!(commands_run > 0);
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = checkout().join("README.md");
    let files = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = files.filter(|path| path.is_file()).collect();
    let mut faults = Vec::new();
    for page in pages.iter().chain([&readme]) {
        let text = fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains([':', ' ', '`'])) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_part = |text: String| {
                part.is_empty()
                    || text.lines().any(|line| line.starts_with('#') && anchor(line) == part)
            };
            if !fs::read_to_string(target).is_ok_and(has_part) {
                faults.push(format!("{}: {link}", page.display()));
            }
        }
    }
    let listing = fs::read_to_string(readme).unwrap();
    let names = pages.iter().map(|page| page.file_name().unwrap().to_str().unwrap());
    let unlisted = names.filter(|name| !listing.contains(&format!("(docs/{name})")));
    faults.extend(unlisted.map(|name| format!("the README does not list {name}")));
    assert!(faults.is_empty(), "{faults:#?}");
}
