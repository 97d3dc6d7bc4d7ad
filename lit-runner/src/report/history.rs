//! Keeps each suite's `.lit_test_times.txt` up to date, for the order of the next run.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use alight_process as process;

use super::names::{Name, Names};
use crate::run::{Event, ResultCode};
use crate::suite::test::Suite;
use crate::suite::times::{self, Times};
use crate::suite::{Error, bazel};

/// Collects the times of a run's tests.
#[derive(Default)]
pub struct History {
    by_exec_root: BTreeMap<PathBuf, SuiteTimes>,
}

struct SuiteTimes {
    suite: Arc<Suite>,
    paths: Names,
    times: Vec<(Name, f64)>,
}

impl History {
    /// Takes note of `event`.
    pub fn report(&mut self, event: Event) {
        let Event::TestEnded { test, result, .. } = event else { return };
        if result.code == ResultCode::SKIPPED {
            return;
        }
        let entry =
            (self.by_exec_root.entry(test.suite.exec_root.clone())).or_insert_with(|| SuiteTimes {
                suite: Arc::clone(&test.suite),
                paths: Names::default(),
                times: Vec::new(),
            });
        let path = entry.paths.add(&test.name_in_suite());
        entry
            .times
            .push((path, times::signed(result.elapsed.as_secs_f64(), result.code.is_failure())));
    }

    /// Updates the suites' files, and returns what went wrong with any of them.
    pub fn save(self) -> Vec<Error> {
        let save = |(exec_root, new): (PathBuf, SuiteTimes)| {
            let exec_root = bazel::writable(exec_root);
            // Shards that share the folder take turns, where the file system allows it.
            let _turn = File::open(&exec_root).and_then(|folder| folder.lock().map(|()| folder));
            let mut times = Times::of_suite(&new.suite, &mut Vec::new());
            times.extend(
                new.times.into_iter().map(|(path, time)| (new.paths[&path].to_owned(), time)),
            );
            let path = exec_root.join(times::FILE_NAME);
            let outcome = process::replace_file(&path, |out| times.write(out));
            outcome.err().map(|error| Error::in_file(&path, error))
        };
        self.by_exec_root.into_iter().filter_map(save).collect()
    }
}
