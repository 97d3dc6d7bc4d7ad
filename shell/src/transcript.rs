//! Writes a [`Trace`] as the log that lit shows for a test.

use std::fmt::Write;
use std::time::Duration;

use alight_process::Stop;
use alight_test_text::command::shell_quoted;

use crate::trace::{CommandTrace, Trace};

const BOX_WIDTH: usize = 26;

/// The whole log. `timeout` is the limit that the job had.
pub fn render(trace: &Trace, timeout: Option<Duration>) -> String {
    let mut log = format!("Exit Code: {}\n", trace.exit_code());
    if let (Some(Stop::Timeout), Some(timeout)) = (trace.stop(), timeout) {
        let _ = writeln!(log, "Timeout: Reached timeout of {} seconds", timeout.as_secs_f64());
    }
    log.push('\n');
    let (mut stdout, stderr) = match &trace.bash {
        Some(bash) => (bash.stdout.clone(), bash.stderr.as_str()),
        None => (commands(trace), ""),
    };
    let cause = trace.stop_cause().filter(|_| trace.stop() != Some(&Stop::Timeout));
    for line in
        trace.notes.iter().map(|note| format!("warning: {note}")).chain(cause.map(str::to_owned))
    {
        stdout.extend(line.lines().flat_map(|line| ["# ", line, "\n"]));
    }
    for (name, text) in [("stdout", stdout.as_str()), ("stderr", stderr)] {
        if !text.is_empty() {
            log.extend(["Command Output (", name, "):\n--\n", text, "\n--\n"]);
        }
    }
    log
}

/// Each command with what it printed.
pub fn commands(trace: &Trace) -> String {
    let mut log = String::new();
    for line in &trace.lines {
        let label = line.run_line.label();
        let _ = match line.run_line.command.as_str() {
            "" => writeln!(log, "# {label} has no command after substitutions"),
            text => writeln!(log, "# {label}\n{text}"),
        };
        for command in &line.commands {
            write_command(&mut log, command, trace.stop() == Some(&Stop::Timeout));
        }
    }
    log
}

fn write_command(log: &mut String, command: &CommandTrace, timed_out: bool) {
    log.push_str("# executed command:");
    let negations = command.words.iter().take_while(|word| *word == "!").count();
    log.push_str(&" !".repeat(negations));
    for word in &command.words[negations..] {
        log.extend([" ", &shell_quoted(word)]);
    }
    log.push('\n');
    for (name, text) in &command.redirected {
        write_box(log, &format!("redirected output from '{name}'"), text);
    }
    write_box(log, "command stdout", &command.stdout);
    write_box(log, "command stderr", &command.stderr);
    if command.exit_code != 0 {
        if command.stdout.trim().is_empty() && command.stderr.trim().is_empty() {
            log.push_str("# note: command had no output on stdout or stderr\n");
        }
        let status = match command.exit_code {
            // As lit does, since Windows's codes are known by their hexadecimal form.
            code if cfg!(windows) && !command.was_stopped && u8::try_from(code).is_err() => {
                format!("{code:#x}")
            }
            code => code.to_string(),
        };
        let _ = writeln!(log, "# error: command failed with exit status: {status}");
    }
    if command.was_stopped && timed_out {
        log.push_str("# error: command reached timeout: True\n");
    }
}

fn write_box(log: &mut String, title: &str, text: &str) {
    if text.trim().is_empty() {
        return;
    }
    let _ = writeln!(log, "# .---{title:-<BOX_WIDTH$}");
    // A colour that spans lines is switched off around the margin.
    let mut colour = None;
    for line in text.lines() {
        let _ = match colour {
            Some(colour) => writeln!(log, "{RESET}# | {colour}{line}"),
            None => writeln!(log, "# | {line}"),
        };
        if let Some(code) = last_colour_code(line) {
            colour = Some(code).filter(|code| *code != RESET && *code != "\x1b[m");
        }
    }
    let _ = writeln!(log, "{}# `---{:-<BOX_WIDTH$}", if colour.is_some() { RESET } else { "" }, "");
}

const RESET: &str = "\x1b[0m";

fn last_colour_code(line: &str) -> Option<&str> {
    let code = &line[line.rfind("\x1b[")?..];
    Some(&code[..=code.find('m')?])
}
