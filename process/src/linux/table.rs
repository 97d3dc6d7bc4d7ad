//! What `/proc` says about other processes.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use rustix::process::{Pid, getpid, getuid};

use crate::unix::family::TableEntry;

/// Empty on a system without `/proc`, where killing the group has to do.
pub(crate) fn live_processes() -> Vec<TableEntry> {
    all_processes().filter_map(live_process).collect()
}

fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| parse_pid(entry.file_name().to_str()?))
}

/// The other processes whose environment has one of these, each a `NAME=VALUE`.
pub(crate) fn processes_with(wanted: &[Vec<u8>]) -> Vec<Pid> {
    let has_it = |pid: &Pid| {
        let settings = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        settings.split(|byte| *byte == 0).any(|setting| wanted.iter().any(|it| it == setting))
    };
    all_processes().filter(|pid| *pid != getpid()).filter(has_it).collect()
}

/// How many threads the machine has.
pub(crate) fn all_threads() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split(['/', ' ']).nth(4).and_then(|count| count.parse().ok()).unwrap_or(u64::MAX)
}

/// How many threads count against this user's limit on processes.
pub(crate) fn own_users_threads() -> u64 {
    // The folder has a link for each thread, besides the usual two.
    let folders = all_processes().filter_map(|pid| fs::metadata(format!("/proc/{pid}/task")).ok());
    let own = folders.filter(|folder| folder.uid() == getuid().as_raw());
    own.map(|folder| folder.nlink().saturating_sub(2)).sum()
}

fn live_process(pid: Pid) -> Option<TableEntry> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let (state, parent, group) = (fields.next()?, fields.next()?, fields.next()?);
    (state != "Z").then(|| TableEntry {
        pid,
        parent: parse_pid(parent),
        group: parse_pid(group),
        command_line: None,
    })
}

/// Each setting ends in a NUL. A process in the middle of `exec` shows none, so it is given a moment.
pub(crate) fn environment(pid: Pid) -> Vec<u8> {
    const MOST_WAITS: usize = 100;
    let read = |file: &str| fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    for _ in 0..MOST_WAITS {
        let settings = read("environ");
        if !settings.is_empty() {
            return settings;
        }
        if !read("cmdline").is_empty() || live_process(pid).is_none() {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    read("environ")
}

/// On one line. A process in the middle of `exec` or `exit` has only a name, and one that has gone nothing.
pub(crate) fn command_line(&TableEntry { pid, .. }: &TableEntry) -> Option<String> {
    let read = |file: &str| {
        let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
        let text = String::from_utf8_lossy(&bytes).replace(char::is_control, " ");
        Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
    };
    read("cmdline").or_else(|| Some(format!("[{}]", read("comm")?)))
}

pub(crate) fn children_of_main_thread(pid: Pid) -> Vec<Pid> {
    let list = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    list.split(' ').filter_map(parse_pid).collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|pid| *pid > 0)?)
}

pub(crate) fn open_descriptors() -> Vec<i32> {
    let open = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}
