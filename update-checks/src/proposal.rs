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

use crate::options::Key;
use crate::plan::{Plan, plan};
use crate::problem::{Doubt, Findings, Problem, Stop};
use crate::{Settings, causes, diff};

/// What an update would do to a test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The test is already what the update would write.
    Unchanged,
    /// There is a new text, which has been checked against the tools' output.
    Changed,
    /// There is a new text, but it may check less or something else: see [`Proposal::doubts`].
    Doubtful,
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
    /// For a doubtful change under [`Settings::partial`], the part that is certain.
    certain: Option<Vec<u8>>,
    doubts: Vec<Doubt>,
    remaining: Vec<Problem>,
    findings: Findings,
    functions: Vec<String>,
    causes: Vec<Finding>,
}

impl Proposal {
    /// Runs `test`'s RUN lines and works out its new text. The test's file is not touched.
    pub fn new(runner: &Runner, test: &Test, settings: &Settings) -> Self {
        let (path, mut findings) = (test.source_path(), Findings::default());
        let (old, planned) = match fs::read(&path) {
            Ok(old) => {
                let planned = plan(runner, test, &old, settings, &mut findings);
                (old, planned)
            }
            Err(error) => {
                (Vec::new(), Err(Problem::new(format!("cannot read it: {error}")).into()))
            }
        };
        let is_partial = settings.partial || settings.script_options.has(Key::Function);
        let (outcome, plan) = match planned {
            Ok(plan) if !plan.remaining.is_empty() && (!is_partial || plan.text == old) => (
                Problem::joined(plan.remaining).map_or(Outcome::Unchanged, Outcome::Refused),
                Plan::default(),
            ),
            Ok(plan) if plan.text == old => (Outcome::Unchanged, Plan::default()),
            Ok(plan) if plan.doubts.is_empty() => (Outcome::Changed, plan),
            Ok(plan) => (Outcome::Doubtful, plan),
            Err(Stop::Skipped(reason)) => (Outcome::Skipped(reason), Plan::default()),
            Err(Stop::Refused(problem) | Stop::Conflict(problem)) => {
                (Outcome::Refused(problem), Plan::default())
            }
        };
        let Plan { text: new, changes: functions, doubts, certain, remaining } = plan;
        let old =
            if matches!(outcome, Outcome::Changed | Outcome::Doubtful) { old } else { Vec::new() };
        let mut proposal = Proposal {
            path,
            outcome,
            old,
            new,
            certain,
            doubts,
            remaining,
            findings,
            functions,
            causes: Vec::new(),
        };
        if settings.finds_causes {
            proposal.causes = proposal.find_causes();
        }
        proposal.certain.take_if(|certain| !settings.partial || *certain == proposal.old);
        if settings.accept_doubtful {
            proposal.accept_doubts();
        }
        proposal
    }

    fn find_causes(&self) -> Vec<Finding> {
        let Findings { observations, warnings, .. } = &self.findings;
        let mut causes = observations.tool_warnings();
        let certain = self.certain.as_ref().unwrap_or(&self.new);
        match &self.outcome {
            Outcome::Changed | Outcome::Doubtful if *certain != self.old => {
                causes.extend(observations.of_change(&self.old, certain, warnings));
            }
            Outcome::Refused(problem) => causes.push(observations.of_refusal(problem)),
            _ => {}
        }
        causes.extend(self.doubts.iter().map(causes::of_doubt));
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

    /// Why the change is or was [doubtful](Outcome::Doubtful), for each line in doubt.
    pub fn doubts(&self) -> impl Iterator<Item = &Problem> {
        self.doubts.iter().map(|doubt| &doubt.problem)
    }

    /// Makes a doubtful change one that [`apply`](Self::apply) writes whole.
    pub fn accept_doubts(&mut self) {
        if self.outcome == Outcome::Doubtful {
            self.outcome = Outcome::Changed;
        }
    }

    /// Whether [`apply`](Self::apply) would write anything. Under [`Settings::partial`] it writes the
    /// certain part of a doubtful change.
    pub fn writes(&self) -> bool {
        self.written().is_some()
    }

    fn written(&self) -> Option<&[u8]> {
        match self.outcome {
            Outcome::Changed => Some(&self.new),
            Outcome::Doubtful => self.certain.as_deref(),
            _ => None,
        }
    }

    /// Why the test would fail even after the change. Only a partial update leaves any.
    pub fn remaining(&self) -> &[Problem] {
        &self.remaining
    }

    /// The programs whose output the checks were made from.
    pub fn tools(&self) -> impl Iterator<Item = &Path> {
        self.findings.tools.iter().map(PathBuf::as_path)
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
        let Some(new) = self.written() else { return Ok(()) };
        let target = self.path.canonicalize()?;
        match fs::read(&target)? {
            current if current == self.old => {}
            current if current == new => return Ok(()),
            _ => return Err(io::Error::other("the file has changed since it was read")),
        }
        replace_file(&target, |out| out.write_all(new))
    }
}
