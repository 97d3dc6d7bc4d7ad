//! The text of the script that bash is given.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use alight_test_text::RunLine;
use alight_test_text::command::{path_quoted, shell_quoted};

use super::journal::{BEGIN, DESCRIPTOR, END};
use super::stand_in::StandIn;
use crate::expand::replace_readfile;
use crate::{Job, Mode};

/// A script that any shell can run.
pub(super) fn plain(job: &Job, lines: &[RunLine]) -> String {
    format!("{}{}", options(job), until_failure(lines, "", None))
}

/// A script that notes in the file `journal` where each line begins and ends.
pub(super) fn journaled(
    job: &Job,
    lines: &[RunLine],
    journal: &Path,
    stand_in: Option<&StandIn>,
) -> String {
    let functions = stand_in.map(StandIn::functions).unwrap_or_default();
    // All on the script's first line, so that bash's messages give the line numbers that they would.
    let prelude =
        format!("exec {DESCRIPTOR}>>{};{functions}{}", path_quoted(journal), options(job));
    let begin = format!("echo {BEGIN} >&{DESCRIPTOR}");
    if job.mode == Mode::Test {
        let steps = until_failure(lines, &format!("{{ {begin} || :; }} 2>/dev/null && "), stand_in);
        return format!(
            "{prelude}{steps}{{ alight_status=\"$? ${{PIPESTATUS[*]}}\"; set +x; \
             echo \"{END} $alight_status\" >&{DESCRIPTOR}; exit \"${{alight_status%% *}}\"; }} 2>/dev/null\n"
        );
    }
    let step = |(index, line): (usize, &RunLine)| {
        let command =
            if line.command.is_empty() { ":".to_owned() } else { command(line, stand_in) };
        let errors = path_quoted(&errors_path(job, index));
        format!(
            "{begin}\n{{ {command}; }} 2>{errors}; echo \"{END} $? ${{PIPESTATUS[*]}}\" >&{DESCRIPTOR}\n"
        )
    };
    prelude + &lines.iter().enumerate().map(step).collect::<String>()
}

/// Where the line at `index` writes its errors, in a script that goes on after a failure.
pub(super) fn errors_path(job: &Job, index: usize) -> PathBuf {
    job.output_path(&format!(".line{index}.stderr"))
}

fn options(job: &Job) -> &'static str {
    if job.pipefail { "set -o pipefail;" } else { "" }
}

/// Stops at the first failing line, and names each line on standard error as lit does.
/// `before_each` starts a list of commands that is run, untraced, before each line.
fn until_failure(lines: &[RunLine], before_each: &str, stand_in: Option<&StandIn>) -> String {
    let announce = |words: String| {
        format!(
            "{{ set +x; }} 2>/dev/null && {before_each}echo {words} >&2 && {{ set -x; }} 2>/dev/null"
        )
    };
    let step = |line: &RunLine| {
        let label = line.label();
        if !line.is_labelled() {
            let untraced =
                format!("{{ set +x; }} 2>/dev/null && {before_each}{{ set -x; }} 2>/dev/null");
            return format!("{{ {untraced} && {{ {}; }}; }}", command(line, stand_in));
        }
        if line.command.is_empty() {
            let announcement = announce(format!("'{label}' has no command after substitutions"));
            return format!("{{ {announcement}; }}");
        }
        let announcement =
            announce(format!("{} \\# '{label}'", shell_quoted(&command(line, None))));
        format!("{{ {announcement} && {{ {}; }}; }}", command(line, stand_in))
    };
    format!("set -x;{}\n", Vec::from_iter(lines.iter().map(step)).join(" &&\n"))
}

/// The line's command in bash's terms.
fn command(line: &RunLine, stand_in: Option<&StandIn>) -> String {
    let edited = stand_in.map(|stand_in| stand_in.behind_programs(&line.command));
    // A command substitution hides the failure of `cat`, so the file is tested for as well.
    let mut tests = String::new();
    let Ok(command) = replace_readfile(edited.as_ref().unwrap_or(&line.command), |name| {
        tests.extend([" && test -e ", name]);
        Ok::<_, Infallible>(format!("$(cat {name})"))
    });
    command + &tests
}
