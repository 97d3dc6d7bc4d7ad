//! Runs RUN lines as one bash script, for a suite that asks for bash and a test that needs it.

mod alike;
mod journal;
mod script;
mod stand_in;
mod trace;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use alight_process::{self as process, Environment, Stop};
use alight_test_text::RunLine;
use alight_test_text::command::outline;
pub(super) use alike::parse_if_alike;
use journal::Entry;
pub(crate) use journal::is_option as is_journal_option;
pub use journal::journaled_check;
use stand_in::StandIn;

use crate::launchers::loader_exports;
use crate::session::{Context, Session};
use crate::trace::require_verdict;
use crate::warm::written_words;
use crate::{Job, LineTrace, Mode};

impl Session<'_> {
    pub fn run_bash(
        &mut self,
        lines: &[RunLine],
        mut environment: Environment,
    ) -> Result<(), Stop> {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { return Ok(()) };
        let Context { shell, job, watch, .. } = self.context;
        let bash = program(&environment).ok_or_else(|| {
            Stop::Fault(
                "this test needs bash, and there is none on PATH; Git for Windows has one"
                    .to_owned(),
            )
        })?;
        if !job.relies_on_stand_ins {
            // Here they only fill in for missing programs.
            let stand_ins = shell.launchers.stand_in_folder(shell, job)?;
            process::extend_search_path(&mut environment, &[], &[stand_ins]);
        }
        let stages = Vec::from_iter(lines.iter().flat_map(|line| outline::stages(&line.command)));
        let written = stages.iter().flat_map(|stage| {
            let words = stage.words.iter().map(AsRef::as_ref).collect();
            written_words(words, stage.outputs.iter().map(AsRef::as_ref))
        });
        let _released = shell.release_tools(written);
        let (script, path) = (job.output_path(".script"), job.output_path(".journal"));
        // Other shells have neither the descriptors nor the functions for it.
        let is_journaled = bash.file_stem() == Some("bash".as_ref())
            && !environment.contains_key("POSIXLY_CORRECT");
        let stand_in = StandIn::new(shell, job, &stages, &path).filter(|_| is_journaled);
        let create =
            || File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let mut file = process::patiently(watch, create).map_err(|error| watch.explain(error))?;
        let text = loader_exports(&environment)
            + &match is_journaled {
                true => script::journaled(job, lines, &path, stand_in.as_ref()),
                false => script::plain(job, lines),
            };
        process::patiently(watch, || fs::write(&script, &text))
            .map_err(|error| watch.explain(error))?;
        let args = command(&bash, &script, &environment, job);
        let mut whole = first.clone();
        whole.last_line = last.last_line;
        let outcome = self.run_program(whole, Path::new(&args[0]), &args, &environment, false);

        let mut journal = Vec::new();
        file.read_to_end(&mut journal)?;
        // The test may have removed it already.
        _ = fs::remove_file(&path);
        let judged = self.divide_trace(lines, &journal);
        if let Some(line) = self.trace.lines.last_mut() {
            for command in &mut line.commands {
                command.was_stopped = outcome.is_err() && command.check.is_none();
                command.stood_in_for.extend(stand_in.as_ref().and_then(StandIn::replaced_program));
            }
        }
        outcome.and(judged)
    }

    /// Replaces the trace of bash as one command with a trace for each of the `lines` that began.
    /// An error if a FileCheck among them gave up.
    fn divide_trace(&mut self, lines: &[RunLine], journal: &[u8]) -> Result<(), Stop> {
        let Some(LineTrace { run_line, mut commands, .. }) = self.trace.lines.pop() else {
            return Ok(());
        };
        let bash = commands.pop().unwrap_or_default();
        let mut entries = journal::read(journal, self.context.job.mode);
        let checks = entries.iter().flat_map(|entry| &entry.checks);
        let judged = checks
            .filter(|_| self.context.job.mode == Mode::Test)
            .try_for_each(|check| require_verdict(&check.record.call));
        let begun = if entries.is_empty() { std::slice::from_ref(&run_line) } else { lines };
        let count = entries.len().clamp(1, lines.len());
        entries.resize_with(count, Entry::default);
        for (index, (line, entry)) in begun.iter().zip(entries).enumerate() {
            let bash = (index + 1 == count).then_some(&bash);
            self.trace.lines.push(trace::of_line(self.context.job, line, index, entry, bash));
        }
        self.trace.bash = Some(bash);
        judged
    }
}

/// The command that runs `script`: bash, under the job's wrapper.
fn command(bash: &Path, script: &Path, environment: &Environment, job: &Job) -> Vec<String> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut words = job.bash_wrapper.clone();
    if let Some(name) = words.first_mut()
        && let Some(wrapper) = find(name, environment)
    {
        *name = text(&wrapper);
    }
    words.extend([text(bash), text(script)]);
    words
}

/// bash, or else the system's `sh`. Windows has none.
pub(super) fn program(environment: &Environment) -> Option<PathBuf> {
    find("bash", environment).or(cfg!(unix).then(|| "/bin/sh".into()))
}

/// Looks on the test's PATH, and then on the runner's.
fn find(name: &str, environment: &Environment) -> Option<PathBuf> {
    let own = std::env::var_os("PATH");
    let folders =
        process::search_path(environment).chain(own.iter().flat_map(std::env::split_paths));
    // Windows's own `bash` starts a Linux system, which knows none of the test's paths.
    let is_wsls = |folder: &PathBuf| {
        let last = folder.file_name().unwrap_or_default();
        cfg!(windows) && ["System32", "WindowsApps"].iter().any(|it| last.eq_ignore_ascii_case(it))
    };
    process::find_program(name, folders.filter(|folder| !is_wsls(folder)), Path::new("/"))
}
