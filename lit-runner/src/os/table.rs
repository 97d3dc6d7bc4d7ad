//! What `/proc` says about other processes.

use std::fs;
use std::time::Duration;

use rustix::process::Pid;

struct TableEntry {
    pid: Pid,
    parent: Option<Pid>,
    group: Option<Pid>,
}

/// The live processes of `group`, the `commands`, and their descendants that left the group.
pub(super) fn members_and_descendants(group: Pid, commands: &[Pid]) -> Vec<Pid> {
    let mut others = live_processes();
    let mut found: Vec<Pid> = Vec::new();
    loop {
        let belongs = |entry: &mut TableEntry| {
            entry.group == Some(group)
                || commands.contains(&entry.pid)
                || entry.parent.is_some_and(|parent| found.contains(&parent))
        };
        let more: Vec<Pid> = others.extract_if(.., belongs).map(|entry| entry.pid).collect();
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
}

/// Empty on a system without `/proc`, where killing the group has to do.
fn live_processes() -> Vec<TableEntry> {
    let read = |entry: fs::DirEntry| live_process(parse_pid(entry.file_name().to_str()?)?);
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

fn live_process(pid: Pid) -> Option<TableEntry> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    let (state, parent, group) = (fields.next()?, fields.next()?, fields.next()?);
    (state != "Z").then(|| TableEntry { pid, parent: parse_pid(parent), group: parse_pid(group) })
}

/// Each setting ends in a NUL. A process in the middle of `exec` shows none, so it is given a moment.
pub(super) fn environment(pid: Pid) -> Vec<u8> {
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
pub(super) fn command_line(pid: Pid) -> Option<String> {
    let read = |file: &str| {
        let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
        let text = String::from_utf8_lossy(&bytes).replace(char::is_control, " ");
        Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
    };
    read("cmdline").or_else(|| Some(format!("[{}]", read("comm")?)))
}

pub(super) fn children_of_main_thread(pid: Pid) -> Vec<Pid> {
    let list = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    list.split(' ').filter_map(parse_pid).collect()
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|pid| *pid > 0)?)
}
