//! `alight launch`.

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use alight_lit_runner::Launcher;
use clap::{CommandFactory, Parser};

use super::{Command, run};
use crate::shared::status_of_error;

pub const COMMAND: Command = Command {
    name: "launch",
    about: "Run a Python script that starts lit, such as a build's llvm-lit",
    examples: &["alight launch build/bin/llvm-lit -sv llvm/test/Transforms/ADCE"],
    chief_flags: "",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
struct Arguments {
    /// The script, then its arguments, which are usually those of `alight run`
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    words: Vec<String>,
}

fn main(args: Vec<OsString>) -> ExitCode {
    launch(&COMMAND.parse::<Arguments>(args).words)
        .unwrap_or_else(|error| status_of_error(&*error).into())
}

fn launch(words: &[String]) -> Result<ExitCode, Box<dyn Error>> {
    let (script, arguments) = words.split_first().ok_or("no script was named")?;
    let mut launcher = Launcher::start(Path::new(script), arguments)?;
    // The script's own exit ends this, as an error that has its status.
    loop {
        std::env::set_current_dir(launcher.folder())?;
        // The script stands for lit, so the command line is read as it is under that name.
        let words = std::iter::once("lit").chain(launcher.arguments().iter().map(String::as_str));
        let status = run::main_with(words.map(OsString::from).collect(), Some(launcher.clone()));
        if status != ExitCode::SUCCESS {
            return Ok(status);
        }
        launcher = launcher.resume()?;
    }
}
