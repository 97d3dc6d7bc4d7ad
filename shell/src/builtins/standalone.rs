//! `not`, `count` and `split-file` as programs of their own, for bash and other callers.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::Command;

use alight_process::{self as process, Environment, Interrupt, Status, Stop, Watch};

use super::{Invocation, describe, stand_in};
use crate::NAME_VARIABLE;
use crate::negation::Negation;

/// Does the work of LLVM's `not`, `count` or `split-file` on this process's own streams, and returns
/// the exit code. `args` are the words after the program's name.
pub fn run_utility(name: &str, args: &[OsString]) -> io::Result<u8> {
    if name == "not" {
        return not(args);
    }
    let builtin = stand_in(name)
        .ok_or_else(|| io::Error::other(format!("there is no utility named '{name}'")))?;
    let args: Vec<String> = [name.into()]
        .into_iter()
        .chain(args.iter().map(|word| word.to_string_lossy().into()))
        .collect();
    let mut read_stdin = read_standard_input;
    let (cwd, environment, interrupt) =
        (std::env::current_dir()?, Environment::new(), Interrupt::new()?);
    let watch = Watch::new(&interrupt, None);
    let mut call = Invocation::new(&args, &cwd, &environment, &watch, &mut read_stdin);
    let code = builtin(&mut call).map_err(io::Error::other)?;
    io::stdout().write_all(&call.stdout)?;
    io::stderr().write_all(&call.stderr)?;
    Ok(code as u8)
}

/// This process's standard input. In a test it has the limit that built-in commands have, and past that
/// the process is killed.
pub fn read_standard_input() -> io::Result<Vec<u8>> {
    let mut input = process::own_stream(0)?;
    if std::env::var_os(NAME_VARIABLE).is_none() {
        let mut bytes = Vec::new();
        return input.read_to_end(&mut bytes).map(|_| bytes);
    }
    let interrupt = Interrupt::new()?;
    let watch = Watch::new(&interrupt, None);
    let outcome = process::read_file(&input, &watch);
    die_if_stopped(&watch).and(outcome)
}

fn not(args: &[OsString]) -> io::Result<u8> {
    let (negation, words) = match args {
        [option, words @ ..] if option == "--crash" => (Negation::NotCrash, words),
        words => (Negation::NotProgram, words),
    };
    let [program, args @ ..] = words else { return Ok(1) };
    // The standard library knows only `.exe`, and would look beside this program first.
    let found = program.to_str().filter(|_| cfg!(windows)).and_then(|name| {
        process::find_program(name, std::env::split_paths(&std::env::var_os("PATH")?), ".".as_ref())
    });
    let mut command = Command::new(found.as_deref().unwrap_or(program.as_ref()));
    if negation == Negation::NotCrash {
        let unset = Negation::QUIET_CRASH_VARIABLES
            .into_iter()
            .filter(|name| std::env::var_os(name).is_none());
        command.envs(unset.map(|name| (name, "1")));
        process::forbid_core_files();
    }
    // The status stands even if nobody reads this.
    let complain = |cause: &str| _ = writeln!(io::stderr(), "error: {cause}");
    let interrupt = Interrupt::new()?;
    let watch = Watch::new(&interrupt, None);
    command.args(args);
    let outcome = process::patiently(&watch, || command.status());
    die_if_stopped(&watch)?;
    Ok(match outcome.map(Status::from) {
        Ok(status) => {
            status.signal_description().inspect(|signal| complain(signal));
            negation.apply(status).code() as u8
        }
        Err(error) => {
            let name = program.display();
            complain(&format!("unable to find `{name}' in PATH: {}", describe(&error)));
            1
        }
    })
}

/// A stop is no exit code, which `not` would turn into a pass.
fn die_if_stopped(watch: &Watch) -> io::Result<()> {
    let Err(Stop::Fault(cause)) = watch.check() else { return Ok(()) };
    crate::faults::report(&cause);
    writeln!(io::stderr(), "error: {cause}")?;
    process::kill_self()
}
