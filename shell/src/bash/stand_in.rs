//! Puts Alight's FileCheck in the place of the suite's, so that the calls in a script are recorded.
//! It gives way, as it starts, to a program that is not LLVM's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use alight_test_text::command::outline::{self, Stage, Word, file_name};
use alight_test_text::command::{path_quoted, shell_quoted};

use super::journal;
use super::trace::texts;
use crate::{Job, Mode, Shell, builtins};

const NAME: &str = "FileCheck";

/// Where a line has one of these, bash may not split it into the commands that its outline has.
const MISREADABLE: [&str; 4] = [r"\|", r"\;", r"\&", "\"$("];
const XARGS_OPTIONS_WITH_VALUES: [&str; 8] = ["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"];

pub(super) struct StandIn {
    /// The binary, as a word of the script.
    alight: String,
    mode: Mode,
    journal: PathBuf,
    /// Each way in which the lines may name the suite's FileCheck.
    names: BTreeSet<String>,
    is_named: bool,
}

impl StandIn {
    /// Nothing if these `stages` must run the suite's own program.
    pub fn new(shell: &Shell, job: &Job, stages: &[Stage], journal: &Path) -> Option<Self> {
        let is_allowed = shell.settings.stands_in && !job.tested_programs.contains(&NAME);
        let alight = shell.settings.alight.as_ref().filter(|_| is_allowed)?;
        let is_understood = |stage: &Stage| builtins::accepts(NAME, &texts(stage.args()));
        if !stages.iter().filter(|stage| stage.is_filecheck()).all(is_understood) {
            return None;
        }
        let words = || stages.iter().flat_map(|stage| &stage.words).map(|word| word.text.as_str());
        let paths = words().filter(|word| file_name(word) == NAME && job.expects_program(word));
        let names: BTreeSet<String> = (paths.chain([NAME]))
            .filter(|name| shell_quoted(name) == *name && !job.tools.contains_key(*name))
            .map(str::to_owned)
            .collect();
        let is_named = words().any(|word| names.contains(word));
        Some(Self {
            alight: path_quoted(alight),
            mode: job.mode,
            journal: journal.to_owned(),
            names,
            is_named,
        })
    }

    /// For the summary, if the lines have any use for it.
    pub fn replaced_program(&self) -> Option<&'static str> {
        self.is_named.then_some(NAME)
    }

    /// Defines a function of each name, for the calls that bash makes itself.
    pub fn functions(&self) -> String {
        let define = |name: &String| {
            format!(
                "{name}() ( {{ set +x; }} 2>/dev/null; exec {} \"$@\" );",
                self.command(name, false)
            )
        };
        self.names.iter().map(define).collect()
    }

    /// `line` with the calls changed that `env`, `not` or `xargs` makes, since those see no functions.
    pub fn behind_programs(&self, line: &str) -> String {
        if MISREADABLE.iter().any(|text| line.contains(text)) {
            return line.to_owned();
        }
        let edit = |stage: &Stage| {
            let span = started_by_program(stage)?.span.clone();
            let name = self.names.get(&line[span.clone()])?;
            // bash's `!` is about a whole pipeline, and not this call.
            let words = &stage.words[usize::from(stage.words[0].text == "!")..];
            Some((span, self.command(name, outline::is_negated(words))))
        };
        let edits = Vec::from_iter(outline::stages(line).iter().filter_map(edit));
        outline::edited(line, edits.iter().map(|(span, text)| (span.clone(), &**text)).collect())
    }

    fn command(&self, name: &str, is_negated: bool) -> String {
        let option = journal::option(self.mode, is_negated, &self.journal);
        format!("{} --as={name} {}", self.alight, shell_quoted(&option))
    }
}

/// The word for the program that `env`, `not` or `xargs` starts in `stage`.
fn started_by_program(stage: &Stage) -> Option<&Word> {
    let args = stage.args();
    let before =
        || stage.words[..stage.words.len() - args.len()].iter().map(|word| file_name(&word.text));
    if before().any(|word| word == "--crash") {
        return None;
    }
    if stage.program() != "xargs" {
        return before().any(|word| matches!(word, "env" | "not")).then_some(&args[0]);
    }
    let mut words = args[1..].iter();
    loop {
        match words.next()? {
            word if XARGS_OPTIONS_WITH_VALUES.contains(&&*word.text) => _ = words.next(),
            word if word.text.starts_with('-') => {}
            word => return Some(word),
        }
    }
}
