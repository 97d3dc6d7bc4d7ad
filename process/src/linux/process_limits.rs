//! The limits on processes that control groups and `ulimit -u` set.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// How many more processes and threads may start, up to `needed`.
pub(crate) fn process_room(needed: u64) -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let groups =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
            (controller @ ("" | "pids"), group) => {
                Some(format!("/sys/fs/cgroup/{controller}/{group}"))
            }
            _ => None,
        });
    let groups = Vec::from_iter(groups);
    let in_groups =
        groups.iter().flat_map(|group| Path::new(group).ancestors()).filter_map(|group| {
            let number =
                |name| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
            Some(number("pids.max")?.saturating_sub(number("pids.current")?))
        });
    // Counting the user's threads reads the whole table, so the machine's count is tried first.
    let is_near = |limit: &u64| super::table::all_threads().saturating_add(needed) > *limit;
    let for_user = (getrlimit(Resource::Nproc).current.filter(is_near))
        .map(|limit| limit.saturating_sub(super::table::own_users_threads()));
    in_groups.chain(for_user).fold(needed, u64::min)
}
