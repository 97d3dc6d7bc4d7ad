//! `alight init`: a new suite whose example tests pass at once.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use super::Command;
use crate::shared::{exit_status, say};

pub const COMMAND: Command = Command {
    name: "init",
    about: "Start a test suite, with a lit.toml and example tests",
    examples: &["alight init tests"],
    chief_flags: "",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

const CONFIGURATIONS: [&str; 5] =
    ["lit.toml", "lit.cfg", "lit.cfg.py", "lit.site.cfg", "lit.site.cfg.py"];

/// Written along with `lit.toml`, unless the folder has its own.
const COMPANIONS: &[(&str, &str)] = &[
    ("example.test", include_str!("init/example.test")),
    #[cfg(feature = "optimizer")]
    ("example.ll", include_str!("init/example.ll")),
    (".gitignore", "Output/\n.lit_test_times.txt\n"),
];

const OWN_OPTIMIZER: &str = "
[tools]
# Alight's own optimizer, for example.ll. Remove this line to use the `opt` on PATH.
opt = [\"alight\", \"opt\"]
";

#[derive(Parser)]
struct Arguments {
    /// Where to put the suite. No file that is there is changed
    #[arg(default_value = ".")]
    folder: PathBuf,
}

fn main(args: Vec<OsString>) -> ExitCode {
    exit_status(init(&COMMAND.parse::<Arguments>(args).folder))
}

fn init(folder: &Path) -> Result<u8, String> {
    if let Some(name) = CONFIGURATIONS.iter().find(|name| folder.join(name).exists()) {
        return Err(format!("{} is a suite already: it has a {name}", folder.display()));
    }
    fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut settings = include_str!("init/suite.toml").to_owned();
    if cfg!(feature = "optimizer") {
        settings += OWN_OPTIMIZER;
    }
    for (name, text) in [("lit.toml", &*settings)].iter().chain(COMPANIONS) {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            say(format_args!("Kept {}", path.display()));
            continue;
        }
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| format!("{}: {error}", path.display()))?;
        say(format_args!("Wrote {}", path.display()));
    }
    #[cfg(feature = "optimizer")]
    say("In this suite, `opt` is Alight's own optimizer. To use LLVM's, see the end of lit.toml.");
    let folder = folder.to_string_lossy();
    say(format_args!(
        "Run the tests with: alight run {}",
        shlex::try_quote(&folder).unwrap_or_default()
    ));
    Ok(0)
}
