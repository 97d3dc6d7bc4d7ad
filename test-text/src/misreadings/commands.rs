//! RUN lines.

use std::path::Path;

use crate::command::outline::{Stage, file_name, is_negated};

/// Programs that start another, or that take one's name for another reason.
const TAKE_PROGRAMS: [&str; 22] = [
    "xargs", "time", "timeout", "nice", "valgrind", "strace", "gdb", "lldb", "sh", "bash", "exec",
    "command", "eval", "echo", "printf", "which", "ln", "cp", "find", "then", "do", "else",
];

/// Whether `stage` has `FileCheck` and the test's own `path` among the arguments of a tool that
/// has an input of its own.
pub fn forgotten_pipe(stage: &Stage, path: &Path) -> bool {
    let args = stage.args();
    let Some(at) = args
        .iter()
        .position(|word| file_name(&word.text) == "FileCheck" && !word.text.starts_with('-'))
    else {
        return false;
    };
    // A bare wrapper comes straight before it.
    let has_own_input =
        at > 1 || stage.input.as_ref().is_some_and(|input| input.span.start < args[at].span.start);
    at > 0
        && has_own_input
        && !TAKE_PROGRAMS.contains(&stage.program())
        && !matches!(&*args[at - 1].text, "--" | "--test" | "--test-arg")
        && !args[..at].iter().any(|word| {
            Path::new(&word.text) != path
                && [".py", ".sh"].iter().any(|end| word.text.ends_with(end))
        })
        && args[at..].iter().any(|word| Path::new(&word.text) == path)
}

/// The files that `stage` is seen to write, as it names them.
pub fn written_files(stage: &Stage) -> impl Iterator<Item = String> {
    let has = |flag: &str| stage.words.iter().any(|word| word.text == flag);
    // To these, `-o` names no file; and a tool that only prints its plan, or fails, writes none.
    let ignores_option =
        ["grep", "egrep", "find", "test", "set", "ps", "echo", "strings", "nm", "readelf", "lldb"]
            .iter()
            .any(|name| stage.program().split('-').any(|part| part == *name))
            || [
                "-###",
                "--dry-run",
                "-fsyntax-only",
                "-ccc-print-phases",
                "-ccc-print-bindings",
                "-fdriver-only",
                "-disable-output",
            ]
            .into_iter()
            .any(has)
            || is_negated(&stage.words);
    let named = if ignores_option { Vec::new() } else { stage.option_values(&["o"]) };
    let is_file = |name: &String| {
        !name.starts_with(['-', '&'])
            && !name.starts_with("/dev/")
            && !name.contains(['$', '`', '('])
            && name.parse::<u8>().is_err()
    };
    named.into_iter().chain(stage.outputs.clone()).map(|word| word.text).filter(is_file)
}
