//! What `ps` says about other processes. Without it, killing a test's group has to do.

use std::process::{Command, Stdio};

use rustix::process::{Pid, getpid};

use super::while_none_forks;
use crate::unix::family::TableEntry;

/// The options are in BSD's style, which macOS, the BSDs and Linux all read alike.
fn ps(options: &str, columns: &[&str]) -> String {
    let mut command = Command::new("/bin/ps");
    command
        .arg(options)
        .args(columns.iter().flat_map(|name| ["-o".to_owned(), format!("{name}=")]));
    // In another locale, it would hide the characters of a path that are not ASCII.
    let locale = if cfg!(target_vendor = "apple") { "en_US.UTF-8" } else { "C.UTF-8" };
    command.env_clear().env("LC_ALL", locale).stdin(Stdio::null()).stderr(Stdio::null());
    let output = while_none_forks(|| command.stdout(Stdio::piped()).spawn())
        .and_then(|ps| ps.wait_with_output());
    String::from_utf8_lossy(&output.map(|it| it.stdout).unwrap_or_default()).into_owned()
}

/// Takes the first word off `line`.
fn next_word<'a>(line: &mut &'a str) -> &'a str {
    let (word, rest) = line.trim_start().split_once(' ').unwrap_or((line.trim_start(), ""));
    *line = rest;
    word
}

fn next_pid(line: &mut &str) -> Option<Pid> {
    Pid::from_raw(next_word(line).parse().ok().filter(|pid| *pid > 0)?)
}

fn entry(mut line: &str) -> Option<TableEntry> {
    let (pid, parent, group) = (next_pid(&mut line)?, next_pid(&mut line), next_pid(&mut line));
    let is_alive = !next_word(&mut line).starts_with('Z');
    is_alive.then(|| TableEntry { pid, parent, group, command_line: Some(line.trim().to_owned()) })
}

pub(crate) fn live_processes() -> Vec<TableEntry> {
    ps("axww", &["pid", "ppid", "pgid", "stat", "args"]).lines().filter_map(entry).collect()
}

pub(crate) fn command_line(entry: &TableEntry) -> Option<String> {
    entry.command_line.clone()
}

/// The other processes whose environment has one of these, each a `NAME=VALUE`.
pub(crate) fn processes_with(wanted: &[Vec<u8>]) -> Vec<Pid> {
    let wanted =
        Vec::from_iter(wanted.iter().map(|it| format!(" {} ", String::from_utf8_lossy(it))));
    let has_one = |line: &&str| {
        let line = format!("{line} ");
        wanted.iter().any(|setting| line.contains(setting))
    };
    let table = ps("xeww", &["pid", "args"]);
    let found = table.lines().filter(has_one).filter_map(|mut line| next_pid(&mut line));
    found.filter(|pid| *pid != getpid()).collect()
}

#[test]
fn a_row_has_its_ids_and_command_line() {
    let row = entry("  412     0   400 Ss   sleep  600 ").unwrap();
    assert_eq!((row.pid.as_raw_pid(), row.parent, row.group), (412, None, Pid::from_raw(400)));
    assert_eq!(row.command_line.unwrap(), "sleep  600");
    assert!(
        ["413 412 400 Z+ <defunct>", "", "PID", "-1 1 1 S x"].iter().all(|it| entry(it).is_none())
    );
}
