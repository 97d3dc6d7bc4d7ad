//! The result of updating one test, held in memory until someone applies it.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use alight_lit_runner::{Runner, Test};
use alight_process::replace_file;
use alight_test_text::differences::Finding;
use termcolor::WriteColor;

use crate::plan::Planner;
use crate::problem::{Findings, Problem, Stop};
use crate::{Settings, diff};

/// What an update would do to a test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The test is already what the update would write.
    Unchanged,
    /// There is a new text, which has been checked against the tools' output.
    Changed,
    /// The test is not the updater's to change, for this reason.
    Skipped(String),
    /// The test cannot be updated safely.
    Refused(Problem),
}

/// An update of one test that has been worked out but not written.
pub struct Proposal {
    path: PathBuf,
    outcome: Outcome,
    old: Vec<u8>,
    new: Vec<u8>,
    findings: Findings,
    functions: Vec<String>,
    causes: Vec<Finding>,
}

impl Proposal {
    /// Runs `test`'s RUN lines and works out its new text. The test's file is not touched.
    pub fn new(runner: &Runner, test: &Test, settings: &Settings) -> Self {
        let mut proposal = Self::planned(runner, test, settings);
        if settings.finds_causes {
            proposal.causes = proposal.find_causes();
        }
        proposal
    }

    fn planned(runner: &Runner, test: &Test, settings: &Settings) -> Self {
        let path = test.source_path();
        let mut findings = Findings::default();
        let (old, planned) = match fs::read(&path) {
            Ok(old) => {
                let planned =
                    Planner { runner, test, settings, findings: &mut findings }.plan(&old);
                (old, planned)
            }
            Err(error) => {
                (Vec::new(), Err(Problem::new(format!("cannot read it: {error}")).into()))
            }
        };
        let without_text = |outcome| Proposal {
            path,
            outcome,
            old: Vec::new(),
            new: Vec::new(),
            findings,
            functions: Vec::new(),
            causes: Vec::new(),
        };
        match planned {
            Ok(planned) if planned.text == old => without_text(Outcome::Unchanged),
            Ok(planned) => Proposal {
                old,
                new: planned.text,
                functions: planned.changes,
                ..without_text(Outcome::Changed)
            },
            Err(Stop::Skipped(reason)) => without_text(Outcome::Skipped(reason)),
            Err(Stop::Refused(problem) | Stop::Conflict(problem)) => {
                without_text(Outcome::Refused(problem))
            }
        }
    }

    fn find_causes(&self) -> Vec<Finding> {
        let Findings { observations, warnings, .. } = &self.findings;
        let mut causes = observations.tool_warnings();
        match &self.outcome {
            Outcome::Changed => {
                causes.extend(observations.of_change(&self.old, &self.new, warnings))
            }
            Outcome::Refused(problem) => causes.push(observations.of_refusal(problem)),
            Outcome::Unchanged | Outcome::Skipped(_) => {}
        }
        causes
    }

    /// Works out `tests` on `workers` threads, and hands each proposal to `receive` on this thread,
    /// in the order of `tests`. It stops early if the runner is interrupted.
    pub fn for_each(
        runner: &Runner,
        tests: &[Test],
        settings: &Settings,
        workers: usize,
        mut receive: impl FnMut(Self),
    ) -> io::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(workers.min(tests.len()).max(1))
            .build()
            .map_err(io::Error::other)?;
        pool.in_place_scope_fifo(|scope| {
            let start = |test| {
                let (sender, receiver) = mpsc::sync_channel(1);
                scope.spawn_fifo(move |_| {
                    let proposal =
                        (!runner.is_interrupted()).then(|| Self::new(runner, test, settings));
                    sender.send(proposal).ok();
                });
                receiver
            };
            let pending: Vec<_> = tests.iter().map(start).collect();
            let finished = pending.into_iter().filter_map(|receiver| receiver.recv().ok()?);
            finished.take_while(|_| !runner.is_interrupted()).for_each(&mut receive);
        });
        Ok(())
    }

    /// The test's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is a change to apply, or why not.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// What deserves a look in the change, such as a check that it removes.
    pub fn warnings(&self) -> &[Problem] {
        &self.findings.warnings
    }

    /// What is wrong with the test as it stands: a tool that fails, each RUN line whose checks fail and, in a generated
    /// test, each function that some RUN line leaves unchecked.
    pub fn defects(&self) -> &[Problem] {
        match (&self.findings.defects, &self.outcome) {
            (Some(defects), _) => defects,
            (None, Outcome::Refused(problem)) => std::slice::from_ref(problem),
            (None, _) => &[],
        }
    }

    /// The functions whose generated checks change.
    pub fn changed_functions(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(String::as_str)
    }

    /// Writes the change as a unified diff of the file `name`, with the changed words marked in colour.
    pub fn write_diff(&self, name: &Path, out: &mut dyn WriteColor) -> io::Result<()> {
        diff::write(name, &self.old, &self.new, |_| true, out)
    }

    /// What the change or the refusal comes to, if the settings asked. A change has at least one.
    pub fn causes(&self) -> &[Finding] {
        &self.causes
    }

    /// Writes the part of the diff that `causes` are about.
    pub fn write_diff_of(
        &self,
        causes: &[&Finding],
        name: &Path,
        out: &mut dyn WriteColor,
    ) -> io::Result<()> {
        let is_wanted = |lines: Range<usize>| {
            let overlaps =
                |extent: &Range<usize>| extent.start < lines.end && lines.start < extent.end;
            causes.iter().any(|cause| cause.extent.as_ref().is_none_or(overlaps))
        };
        diff::write(name, &self.old, &self.new, is_wanted, out)
    }

    /// Puts the new text in place, if there is one, by renaming a complete copy over the file. A
    /// symbolic link stays one, and the file keeps its permissions.
    ///
    /// # Errors
    /// The file has been edited since it was read, or its folder cannot be written. It is then as it was.
    pub fn apply(&self) -> io::Result<()> {
        if self.outcome != Outcome::Changed {
            return Ok(());
        }
        let target = self.path.canonicalize()?;
        match fs::read(&target)? {
            current if current == self.old => {}
            current if current == self.new => return Ok(()),
            _ => return Err(io::Error::other("the file has changed since it was read")),
        }
        replace_file(&target, |out| out.write_all(&self.new))
    }
}
