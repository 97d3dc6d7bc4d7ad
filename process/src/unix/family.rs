//! Which processes belong to a test, by their groups and their parents.

use rustix::process::Pid;

/// A process that has not ended.
pub(crate) struct TableEntry {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    /// Absent where it can be looked up later.
    #[cfg_attr(native_linux, expect(dead_code))]
    pub command_line: Option<String>,
}

/// The live processes of `groups`, the `commands`, and their descendants that left those groups.
pub(super) fn members_and_descendants(groups: &[Pid], commands: &[Pid]) -> Vec<TableEntry> {
    let mut others = super::flavour::live_processes();
    let mut found: Vec<TableEntry> = Vec::new();
    loop {
        let belongs = |entry: &mut TableEntry| {
            entry.group.is_some_and(|group| groups.contains(&group))
                || commands.contains(&entry.pid)
                || found.iter().any(|member| entry.parent == Some(member.pid))
        };
        let more = Vec::from_iter(others.extract_if(.., belongs));
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
}
