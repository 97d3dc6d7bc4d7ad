//! `split-file FILE FOLDER`: writes each part after a `;--- name` line to a file of that name.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;

use alight_process as process;
use alight_test_text::line_end;

use super::options::Arguments;
use super::{Invocation, describe};

pub(super) struct Request {
    input: String,
    folder: String,
    /// Pad each part with empty lines, so that its lines keep their numbers.
    keeps_line_numbers: bool,
}

impl Request {
    pub fn parse(args: &[String]) -> Result<Self, String> {
        let arguments = Arguments::parse(args, &["--leading-lines", "--no-leading-lines"])?;
        let keeps_line_numbers = arguments.has(&["--leading-lines"]);
        match arguments.operands.as_slice() {
            [] => Err("input filename is not specified".to_owned()),
            [_] => Err("output directory is not specified".to_owned()),
            [_, folder] if folder.is_empty() => Err("output directory is not specified".to_owned()),
            [input, folder] => {
                Ok(Self { input: input.clone(), folder: folder.clone(), keeps_line_numbers })
            }
            [_, _, extra, ..] => Err(format!("unexpected argument '{extra}'")),
        }
    }
}

struct Part<'a> {
    name: &'a str,
    separator_line: usize,
    lines: Vec<&'a [u8]>,
}

pub(super) fn run(call: &mut Invocation) -> Result<i32, String> {
    let outcome = Request::parse(call.args).and_then(|request| split(call, &request));
    outcome.or_else(|cause| call.fail(1, format_args!("split-file: error: {cause}")))
}

fn split(call: &mut Invocation, request: &Request) -> Result<i32, String> {
    let Request { input, folder, .. } = request;
    let text =
        call.read_operand(input).map_err(|error| format!("{input}: {}", describe(&error)))?;
    let path = call.cwd.join(folder);
    match fs::metadata(&path) {
        Ok(metadata) if metadata.is_file() => {
            fs::remove_file(&path).map_err(|error| format!("{folder}: {}", describe(&error)))?
        }
        Ok(metadata) if !metadata.is_dir() => {
            return Err(format!("{folder}: output cannot be a special file"));
        }
        _ => {}
    }
    let (parts, faults) = parts(&text);
    for (line, cause) in &faults {
        call.fail(1, format_args!("{input}:{line}: error: {cause}"))?;
    }
    if parts.is_empty() {
        return Err(format!("{input}: no part separator was found"));
    }
    if !faults.is_empty() {
        return Ok(1);
    }
    let line_end = line_end(&text);
    for part in parts {
        let padding =
            line_end.repeat(if request.keeps_line_numbers { part.separator_line } else { 0 });
        let content = [padding.as_bytes(), &part.lines.concat()].concat();
        let path = path.join(part.name.trim_start_matches('/'));
        process::patiently(call.watch, || write(&path, &content))
            .map_err(|error| format!("{input}: {}: {}", part.name, describe(&error)))?;
    }
    Ok(0)
}

fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, content)
}

/// If the call `args` in `cwd` cut the file `written` out of `source`, the text that `source` must
/// have for that file to hold `content`. Both paths are real ones.
pub fn with_part_replaced(
    args: &[String],
    cwd: &Path,
    source: &Path,
    written: &Path,
    content: &[u8],
) -> Option<Vec<u8>> {
    let request = Request::parse(args).ok().filter(|request| !request.keeps_line_numbers)?;
    let text = (process::real_path(&cwd.join(&request.input)) == source)
        .then(|| fs::read(source).ok())??;
    let (folder, old) = (cwd.join(&request.folder), parts(&text).0);
    let index =
        old.iter().position(|part| process::real_path(&folder.join(part.name)) == written)?;
    let lines = Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n'));
    let (before, rest) = lines.split_at(old[index].separator_line);
    let new = [before, &[content], &rest[old[index].lines.len()..]].concat().concat();
    // Content with a separator in it, or with no final newline, would change other parts.
    let (again, faults) = parts(&new);
    let is_sound =
        faults.is_empty() && again.len() == old.len() && again[index].lines.concat() == content;
    is_sound.then_some(new)
}

/// The parts of `text`, and the line and fault of each bad separator.
fn parts(text: &[u8]) -> (Vec<Part<'_>>, Vec<(usize, String)>) {
    let (mut parts, mut faults, mut names) = (Vec::<Part>::new(), Vec::new(), HashSet::new());
    for (number, line) in (1..).zip(text.split_inclusive(|byte| *byte == b'\n')) {
        let content = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        let after_comment = content.strip_prefix(b"//").or(content.get(1..)).unwrap_or_default();
        let fault = match after_comment.strip_prefix(b"--- ").map(str::from_utf8) {
            None => {
                parts.last_mut().into_iter().for_each(|part| part.lines.push(line));
                continue;
            }
            Some(Err(_)) => "part name is not valid UTF-8".to_owned(),
            Some(Ok("")) => "empty part name".to_owned(),
            Some(Ok(name)) if name.trim_ascii() != name => {
                "part name cannot have leading or trailing space".to_owned()
            }
            Some(Ok(name)) if !names.insert(name) => {
                format!("'{}' occurs more than once", String::from_utf8_lossy(content))
            }
            Some(Ok(name)) => {
                parts.push(Part { name, separator_line: number, lines: Vec::new() });
                continue;
            }
        };
        faults.push((number, fault));
    }
    (parts, faults)
}
