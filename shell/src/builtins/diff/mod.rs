//! lit's `diff`: files or, with `-r`, folders.

mod hunks;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use alight_process::{self as process, Stop};
use alight_test_text::python_regex;
use fancy_regex::Regex;

use super::options::Arguments;
use super::{Invocation, describe};
use crate::redirect::located;

const DEFAULT_CONTEXT: usize = 3;

struct Comparison {
    recursive: bool,
    unified: bool,
    context: usize,
    strips_trailing_cr: bool,
    /// What each run of white space counts as, when it is not compared exactly.
    space: Option<&'static str>,
    ignored_lines: Option<Regex>,
}

pub(super) fn run(call: &mut Invocation) -> Result<i32, String> {
    let outcome = parse(call).and_then(|(comparison, paths)| {
        comparison
            .paths(call, paths)
            .map_err(|error| format!("Error: 'diff' command failed, {}", describe(&error)))
    });
    outcome.map(i32::from).or_else(|message| call.fail(1, message))
}

fn parse(call: &Invocation) -> Result<(Comparison, [PathBuf; 2]), String> {
    let known = ["-w", "-b", "-u", "-I=", "-U=", "-r", "--strip-trailing-cr"];
    let arguments = Arguments::parse(call.args, &known)
        .map_err(|cause| format!("Unsupported: 'diff': {cause}"))?;
    let context = arguments
        .value("-U=")
        .map(|lines| lines.parse().map_err(|_| format!("Error: invalid '-U' argument: {lines}")));
    let comparison = Comparison {
        recursive: arguments.has(&["-r"]),
        unified: arguments.has(&["-u", "-U="]),
        context: context.transpose()?.unwrap_or(DEFAULT_CONTEXT),
        strips_trailing_cr: arguments.has(&["--strip-trailing-cr"]),
        space: if arguments.has(&["-w"]) {
            Some("")
        } else {
            arguments.has(&["-b"]).then_some(" ")
        },
        ignored_lines: arguments
            .value("-I=")
            .map(|regex| python_regex::compile(&format!("^(?:{regex})")))
            .transpose()?,
    };
    let operands: &[String; 2] =
        arguments.operands.as_slice().try_into().map_err(|_| "Error: missing or extra operand")?;
    if comparison.recursive && operands.iter().any(|name| name == "-") {
        return Err("Error: cannot recursively compare '-'".to_owned());
    }
    Ok((
        comparison,
        operands
            .each_ref()
            .map(|name| if name == "-" { name.into() } else { located(call.cwd, name.as_ref()) }),
    ))
}

impl Comparison {
    /// Prints the differences, and says whether there were any.
    fn paths(&self, call: &mut Invocation, paths: [PathBuf; 2]) -> io::Result<bool> {
        match paths.each_ref().map(|path| self.recursive && path.is_dir()) {
            [false, false] => self.files(call, &paths),
            [true, true] => self.folders(call, &paths),
            _ => {
                let [left, right] = &paths;
                let kinds = (kind(left)?, kind(right)?);
                writeln!(
                    call.stdout,
                    "File {} is a {} while file {} is a {}",
                    left.display(),
                    kinds.0,
                    right.display(),
                    kinds.1
                )?;
                Ok(true)
            }
        }
    }

    fn folders(&self, call: &mut Invocation, folders: &[PathBuf; 2]) -> io::Result<bool> {
        call.watch.check().map_err(|stop| call.watch.defer(stop))?;
        let names = |folder: &Path| {
            process::patiently(call.watch, || fs::read_dir(folder))?
                .map(|entry| Ok(entry?.file_name()))
                .collect::<io::Result<BTreeSet<_>>>()
        };
        let (left, right) = (names(&folders[0])?, names(&folders[1])?);
        let mut differs = false;
        for name in left.union(&right) {
            if left.contains(name) && right.contains(name) {
                differs |= self.paths(call, folders.each_ref().map(|folder| folder.join(name)))?;
            } else {
                writeln!(
                    call.stdout,
                    "Only in {}: {}",
                    folders[usize::from(right.contains(name))].display(),
                    name.display()
                )?;
                differs = true;
            }
        }
        Ok(differs)
    }

    fn files(&self, call: &mut Invocation, paths: &[PathBuf; 2]) -> io::Result<bool> {
        let mut read = |path: &PathBuf| {
            call.read_operand(path).map_err(|error| {
                io::Error::other(format!("{}: '{}'", describe(&error), path.display()))
            })
        };
        let contents = [read(&paths[0])?, read(&paths[1])?];
        if contents[0] == contents[1] {
            return Ok(false);
        }
        // As in lit, the options that ignore differences apply only to text.
        let (lines, unified) = match contents.each_ref().map(|bytes| str::from_utf8(bytes)) {
            [Ok(left), Ok(right)] => {
                let lines = |text| {
                    self.text_lines(text).map_err(|error| {
                        call.watch.defer(Stop::Fault(format!("diff gave up on -I: {error}")))
                    })
                };
                ([lines(left)?, lines(right)?], self.unified)
            }
            _ => (
                contents.each_ref().map(|bytes| {
                    bytes.split_inclusive(|byte| *byte == b'\n').map(Cow::Borrowed).collect()
                }),
                true,
            ),
        };
        if lines[0] == lines[1] {
            return Ok(false);
        }
        hunks::write(&mut call.stdout, paths, &lines, unified, self.context)?;
        Ok(true)
    }

    fn text_lines<'a>(&self, text: &'a str) -> fancy_regex::Result<Vec<Cow<'a, [u8]>>> {
        let is_ignored = |line: &str| {
            let line = line.strip_suffix('\n').unwrap_or(line);
            self.ignored_lines.as_ref().map_or(Ok(false), |regex| regex.is_match(line))
        };
        let normalized = |line: &'a str| match (self.space, line.strip_suffix("\r\n")) {
            (Some(space), _) => {
                (line.split_whitespace().collect::<Vec<_>>().join(space) + "\n").into_bytes().into()
            }
            (None, Some(content)) if self.strips_trailing_cr => {
                format!("{content}\n").into_bytes().into()
            }
            _ => line.as_bytes().into(),
        };
        let kept = |line| is_ignored(line).map(|ignored| (!ignored).then(|| normalized(line)));
        text.split_inclusive('\n').filter_map(|line| kept(line).transpose()).collect()
    }
}

fn kind(path: &Path) -> io::Result<&'static str> {
    let metadata = fs::metadata(path)?;
    Ok(match metadata.len() {
        _ if metadata.is_dir() => "directory",
        0 => "regular empty file",
        _ => "regular file",
    })
}
