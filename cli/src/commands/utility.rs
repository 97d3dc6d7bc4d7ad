//! `not`, `count` and `split-file`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::arg;

use super::Command;
use crate::shared::say;

pub const NOT: Command = Command {
    name: "not",
    about: "Run a command and succeed if it fails",
    examples: &["alight not grep error log.txt"],
    chief_flags: "",
    replaces: &["not"],
    main: |args| main("not", &args),
    parser: Some(|| {
        described([
            arg!(--crash "Succeed only if it crashes. Without this, a crash is not a success"),
            arg!(<COMMAND>... "A program and its arguments"),
        ])
    }),
};

pub const COUNT: Command = Command {
    name: "count",
    about: "Succeed if standard input has a given number of lines",
    examples: &["grep warning log.txt | alight count 2"],
    chief_flags: "",
    replaces: &["count"],
    main: |args| main("count", &args),
    parser: Some(|| described([arg!(<LINES> "How many there must be")])),
};

pub const SPLIT_FILE: Command = Command {
    name: "split-file",
    about: "Write the parts of a file to a folder",
    examples: &["alight split-file modules.test parts"],
    chief_flags: "",
    replaces: &["split-file"],
    main: |args| main("split-file", &args),
    parser: Some(|| {
        described([
            arg!(--"leading-lines" "Pad each part with empty lines, so that lines keep their numbers"),
            arg!(<FILE> "A text in which a comment such as `;--- NAME` starts each part"),
            arg!(<FOLDER> "Where each part is written, under its name"),
        ])
    }),
};

/// Like LLVM's, these utilities read their own arguments.
fn described(args: impl IntoIterator<Item = clap::Arg>) -> clap::Command {
    clap::Command::new("").disable_help_flag(true).args(args)
}

fn main(name: &str, args: &[OsString]) -> ExitCode {
    // Under LLVM's names, these are ordinary arguments.
    if ["-h", "--help"].iter().any(|flag| args == [&*format!("alight {name}"), flag]) {
        return super::print_short_help(name);
    }
    ExitCode::from(alight_shell::run_utility(name, &args[1..]).unwrap_or_else(|error| {
        say(format_args!("{name}: error: {error}"));
        1
    }))
}
