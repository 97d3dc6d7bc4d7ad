//! `--show-suites`, `--show-tests` and `--show-used-features`: what was found, with nothing run.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::sync::Arc;

use crate::suite::Test;
use crate::suite::script::{read_directives, without_hiding};

/// Describes each suite that `tests` belong to.
pub fn list_suites(out: &mut dyn Write, tests: &[Test]) -> io::Result<()> {
    writeln!(out, "-- Test Suites --")?;
    for members in by_suite(tests).chunk_by(|a, b| Arc::ptr_eq(&a.suite, &b.suite)) {
        let suite = &members[0].suite;
        writeln!(out, "  {} - {} tests", suite.name, members.len())?;
        writeln!(out, "    Source Root: {}", suite.source_root.display())?;
        writeln!(out, "    Exec Root  : {}", suite.exec_root.display())?;
        let features = Vec::from_iter(suite.config.features.iter().map(String::as_str));
        writeln!(out, "    Available Features: {}", features.join(" "))?;
        let mut substitutions = Vec::from_iter(&suite.config.substitutions);
        substitutions.sort_by_key(|substitution| (&substitution.key, &substitution.value));
        let lines: Vec<String> = substitutions
            .iter()
            .map(|each| format!("{} => {}", each.key, without_hiding(&each.value)))
            .collect();
        let title = "    Available Substitutions: ";
        writeln!(out, "{title}{}", lines.join(&format!("\n{}", " ".repeat(title.len()))))?;
    }
    Ok(())
}

/// Names each test.
pub fn list_tests(out: &mut dyn Write, tests: &[Test]) -> io::Result<()> {
    writeln!(out, "-- Available Tests --")?;
    by_suite(tests).iter().try_for_each(|test| writeln!(out, "  {}", test.full_name()))
}

/// Names the features in the tests' REQUIRES, UNSUPPORTED and XFAIL lines.
pub fn list_used_features(out: &mut dyn Write, tests: &[Test]) -> io::Result<()> {
    let mut features = BTreeSet::new();
    // A test that is no file, such as a part of a GoogleTest program, has no such lines.
    for path in tests.iter().map(Test::source_path).filter(|path| path.is_file()) {
        let directives = read_directives(&fs::read(&path)?, &path).map_err(io::Error::other)?;
        for conditions in [&directives.requires, &directives.unsupported, &directives.xfail] {
            features.extend(conditions.feature_names().map(str::to_owned));
        }
    }
    writeln!(out, "{}", Vec::from_iter(features).join(" "))
}

fn by_suite(tests: &[Test]) -> Vec<&Test> {
    let mut sorted = Vec::from_iter(tests);
    sorted.sort_by_key(|test| {
        (&test.suite.name, &test.suite.exec_root, Arc::as_ptr(&test.suite), test.path_in_suite())
    });
    sorted
}
