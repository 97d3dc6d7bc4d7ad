//! The `opt` program: reads a module, runs a pipeline over it, and writes it.

mod judge;
mod options;
mod pipeline;
mod runner;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use options::{Options, Request};

use crate::ir::{Attr, Module, escape};
use crate::rules::proof;
use crate::{printer, reader, verifier};

/// Runs `opt` with these arguments, which do not include the program's name, and returns its exit
/// status: 0, or 1 after a message on `stderr`.
///
/// The streams stand for the input and output files named `-`, which are the defaults.
///
/// ```
/// let input = "define i8 @f(i8 %x) {\n  %unused = add i8 %x, 1\n  ret i8 %x\n}\n";
/// let (mut output, mut errors) = (Vec::new(), Vec::new());
/// let args = ["-S".into(), "-passes=dce".into()];
///
/// let status = alight_optimizer::run(&args, &mut input.as_bytes(), &mut output, &mut errors);
///
/// assert_eq!(status, 0);
/// assert!(output.ends_with(b"define i8 @f(i8 %x) {\n  ret i8 %x\n}\n"));
/// ```
pub fn run(
    args: &[OsString],
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> u8 {
    run_with(args, stdin, stdout, stderr, |path, text| std::fs::write(path, text))
}

type WriteFile = fn(&Path, &str) -> io::Result<()>;

/// [`run`], with another way to write the file that `-o` names.
pub fn run_with(
    args: &[OsString],
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
    write_file: WriteFile,
) -> u8 {
    let outcome = options::parse(args).and_then(|request| match request {
        Request::Print(text) => write_output(None, &text, stdout, write_file),
        Request::Optimize(options) => optimize(&options, stdin, stdout, stderr, write_file),
    });
    let Err(message) = outcome else { return 0 };
    // There is nowhere to report a failure to report.
    let _ = writeln!(stderr, "opt: {message}");
    1
}

fn optimize(
    options: &Options,
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
    write_file: WriteFile,
) -> Result<(), String> {
    let pipeline = pipeline::parse(&options.passes)?;
    let (name, text) = read_input(options.input.as_deref(), stdin)?;
    if options.rules_to_smt || options.rule_counterexample.is_some() {
        let output = match &options.rule_counterexample {
            Some(answer) => proof::counterexample(&name, &text, answer, options.judging.sampling)?,
            None => proof::questions(&name, &text)?,
        };
        return write_output(options.output.as_deref(), &output, stdout, write_file);
    }
    let mut module = load(&name, &text, options)?;
    set_target_attributes(&mut module, options);
    runner::run(&mut module, &pipeline, options, stderr)
        .map_err(|error| error.render(&name, &text))?;
    if let Some(path) = &options.judging.original {
        let (title, original) = read_input(Some(path), stdin)?;
        let original = load(&title, &original, options)?;
        options
            .judging
            .compare(&title, &original, &module, stderr)
            .map_err(|error| error.render(&name, &text))?;
    }
    if options.disable_output {
        return Ok(());
    }
    let output =
        options.judging.interpret(&module)?.unwrap_or_else(|| printer::print_module(&module));
    write_output(options.output.as_deref(), &output, stdout, write_file)
}

fn load(name: &str, text: &[u8], options: &Options) -> Result<Module, String> {
    reader::read_with(text, name, &options.overrides)
        .and_then(|module| verifier::verify(&module).map(|()| module))
        .map_err(|error| error.render(name, text))
}

fn read_input(path: Option<&Path>, stdin: &mut dyn Read) -> Result<(String, Vec<u8>), String> {
    let name = path.map_or("<stdin>".to_owned(), |path| path.display().to_string());
    let mut text = Vec::new();
    let read = match path {
        Some(path) => std::fs::read(path),
        None => stdin.read_to_end(&mut text).map(|_| text),
    };
    match read {
        Ok(text) => Ok((name, text)),
        Err(error) => Err(format!("{name}: error: Could not open input file: {error}")),
    }
}

fn write_output(
    path: Option<&Path>,
    text: &str,
    stdout: &mut dyn Write,
    write_file: WriteFile,
) -> Result<(), String> {
    let written = match path {
        Some(path) => write_file(path, text),
        None => stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let name = path.unwrap_or(Path::new("<stdout>")).display();
            Err(format!("{name}: error: Could not write output: {error}"))
        }
        _ => Ok(()),
    }
}

/// `-mcpu` and `-mattr` take effect as attributes of every function.
fn set_target_attributes(module: &mut Module, options: &Options) {
    let signed =
        |it: &String| if it.starts_with(['+', '-']) { it.clone() } else { format!("+{it}") };
    let features = options.features.iter().map(signed).collect::<Vec<_>>().join(",");
    let attribute = |key: &str, value: &str| Attr::String(key.into(), value.into());
    for global in module.globals().to_vec() {
        let Some(function) = module.global_mut(global).as_function_mut() else { continue };
        let attrs = &mut function.attrs.function;
        if !options.cpu.is_empty() && attrs.string("target-cpu").is_none() {
            attrs.insert(attribute("target-cpu", &escape(options.cpu.as_bytes())));
        }
        if !features.is_empty() {
            let own = attrs.string("target-features").filter(|own| !own.is_empty());
            let own = own.map(|own| format!("{own},")).unwrap_or_default();
            attrs.insert(attribute("target-features", &(own + &escape(features.as_bytes()))));
        }
    }
}
