//! Each program, with only the options that the tests use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio, exit};
use std::time::Duration;

use windows_sys::Win32::Foundation::{STATUS_ACCESS_VIOLATION, STATUS_STACK_BUFFER_OVERRUN};
use windows_sys::Win32::System::Console;
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

use super::sh::{self, copy};

pub const NAMES: &str = "cat cp echo false grep kill ls mv printenv printf python3 seq setsid sh sleep test touch tr true yes";

pub type Streams = [File; 3];

/// Runs one of those, a command of the shell's own, or any program on PATH. Returns its status.
pub fn run(words: &[String], streams: &Streams) -> i32 {
    attempt(words, streams).unwrap_or_else(|error| {
        _ = writeln!(&streams[2], "{}: {error}", words.join(" "));
        1
    })
}

fn attempt(words: &[String], streams: &Streams) -> io::Result<i32> {
    let mut out = io::BufWriter::new(&streams[1]);
    let input = |files: &[&str]| match files {
        [] => {
            let mut bytes = Vec::new();
            (&streams[0]).read_to_end(&mut bytes).map(|_| bytes)
        }
        _ => files.iter().map(fs::read).collect::<io::Result<Vec<_>>>().map(|all| all.concat()),
    };
    let status = |is_success: bool| Ok((!is_success).into());
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["true" | ":" | "trap", ..] => {}
        ["false", ..] => return Ok(1),
        ["exit", code] => exit(code.parse().unwrap()),
        ["exec", ..] => exit(run(&words[1..], streams)),
        ["kill", "-SEGV", _] => exit(STATUS_ACCESS_VIOLATION),
        // SAFETY: the calls take no pointers. They press Ctrl-C at that process's console.
        ["kill", "-INT", pid] => unsafe {
            Console::FreeConsole();
            let is_attached = Console::AttachConsole(pid.parse().unwrap()) != 0;
            Console::SetConsoleCtrlHandler(None, 1);
            return status(
                is_attached && Console::GenerateConsoleCtrlEvent(Console::CTRL_C_EVENT, 0) != 0,
            );
        },
        ["kill", _, _] => exit(STATUS_STACK_BUFFER_OVERRUN),
        ["python3", ..] => {
            return Ok(run(&[&["python".to_owned()], &words[1..]].concat(), streams));
        }
        ["sh", "-c", script, ..] => return Ok(sh::run(script, &words[3..], streams)),
        ["cat", files @ ..] => out.write_all(&input(files)?)?,
        ["cp", from, to] => _ = fs::copy(from, to)?,
        ["mv", from, to] => fs::rename(from, to)?,
        ["mkdir", folder] => fs::create_dir(folder)?,
        ["rm", file] => fs::remove_file(file)?,
        ["touch", file] => _ = File::options().append(true).create(true).open(file)?,
        ["echo", rest @ ..] => writeln!(out, "{}", rest.join(" "))?,
        ["printf", format, rest @ ..] => out.write_all(formatted(format, rest).as_bytes())?,
        ["seq", last] => {
            (1..=last.parse().unwrap()).try_for_each(|number: u32| writeln!(out, "{number}"))?
        }
        ["sleep", seconds] => std::thread::sleep(Duration::from_secs_f64(seconds.parse().unwrap())),
        ["test", "-e", path] => return status(Path::new(path).exists()),
        ["yes"] => loop {
            out.write_all(&b"y\n".repeat(1 << 16))?;
        },
        ["test", "-s", path] => return status(fs::metadata(path).is_ok_and(|it| it.len() > 0)),
        ["test", "-d", path] => return status(Path::new(path).is_dir()),
        ["test", left, "=", right] => return status(left == right),
        ["tr", "a-z", "A-Z"] => out.write_all(&input(&[])?.to_ascii_uppercase())?,
        ["printenv", name] => match std::env::var(name) {
            Ok(value) => writeln!(out, "{value}")?,
            Err(_) => return Ok(1),
        },
        ["ls", folder] => {
            let mut names =
                Vec::from_iter(fs::read_dir(folder)?.map(|entry| entry.unwrap().file_name()));
            names.sort();
            names.iter().try_for_each(|name| writeln!(out, "{}", name.display()))?;
        }
        ["grep", rest @ ..] => {
            let (options, rest) = rest.split_at(rest[0].starts_with('-').into());
            let has = |letter| options.concat().contains(letter);
            let pattern = if has('x') { format!("^{}$", rest[0]) } else { rest[0].to_owned() };
            let (pattern, text) = (
                regex::Regex::new(&pattern).unwrap(),
                String::from_utf8(input(&rest[1..])?).unwrap(),
            );
            let found =
                Vec::from_iter((1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line)));
            for (number, line) in &found {
                writeln!(
                    out,
                    "{}{line}",
                    if has('n') { format!("{number}:") } else { String::new() }
                )?;
            }
            return status(!found.is_empty());
        }
        // It starts a daemon, and does not wait for it.
        ["setsid", "-f", program, args @ ..] => {
            let mut command = Command::new(program);
            command
                .args(args)
                .creation_flags(DETACHED_PROCESS)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            drop(command.spawn()?);
        }
        [name, args @ ..] => {
            assert!(!NAMES.split(' ').any(|own| own == *name), "the toolbox cannot do {words:?}");
            let [input, output, errors] = streams.each_ref().map(copy);
            let path = std::env::var_os("PATH").unwrap_or_default();
            let program =
                alight_process::find_program(name, std::env::split_paths(&path), ".".as_ref());
            let mut command = Command::new(program.ok_or(io::ErrorKind::NotFound)?);
            return Ok(command
                .args(args)
                .stdin(input)
                .stdout(output)
                .stderr(errors)
                .status()?
                .code()
                .unwrap());
        }
        [] => {}
    }
    out.flush().map(|()| 0)
}

fn formatted(format: &str, mut args: &[&str]) -> String {
    let (format, mut text) =
        (format.replace(r"\n", "\n").replace(r"\t", "\t").replace("%%", "\0"), String::new());
    loop {
        for (index, part) in format.split("%s").enumerate() {
            let value = if index > 0 { args.split_off_first().copied() } else { None };
            text.extend([value.unwrap_or_default(), &part.replace('\0', "%")]);
        }
        if args.is_empty() || !format.contains("%s") {
            return text;
        }
    }
}
