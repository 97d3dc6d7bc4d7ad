//! Follows a path as the kernel is about to for another process, and tells of each link on the way.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::subject::Subject;
use crate::{Access, Doubt};

/// The kernel's own limit.
const MOST_LINKS: usize = 40;

/// These give nothing, or nothing that is the same twice.
const PLAIN_DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty";
/// Libraries read these as they start, to size their pools and to find their way about.
const DESCRIPTIONS_OF_MACHINE: &str = "/proc/cpuinfo /proc/meminfo /proc/stat /proc/filesystems \
    /proc/cgroups /proc/version /proc/sys/vm /proc/sys/kernel /proc/sys/crypto /sys/devices/system \
    /sys/fs/cgroup /sys/fs/selinux /sys/kernel/mm";

pub(super) fn of_thread(thread: i32, name: &str) -> PathBuf {
    format!("/proc/{thread}/{name}").into()
}

pub(super) struct Walk<'a> {
    pub thread: i32,
    pub subject: &'a Subject,
}

impl Walk<'_> {
    /// Returns where `path` leads, unless that is a part of the system or has no name.
    pub fn run(&self, path: &Path, access: Access, follows_last: bool) -> Option<PathBuf> {
        let (mut here, mut ahead, mut links) = (PathBuf::from("/"), Vec::new(), 0);
        push_steps(&mut ahead, path);
        let follows_last = follows_last || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        while let Some(step) = ahead.pop() {
            if step == ".." {
                self.tell(&here, Access::Look);
                here.pop();
                continue;
            }
            let is_self = here == Path::new("/proc") && (step == "self" || step == "thread-self");
            here.push(if is_self { self.thread.to_string().into() } else { step });
            if ahead.is_empty() && !follows_last {
                break;
            }
            match fs::read_link(&here) {
                // It is no link.
                Err(error) if error.kind() == ErrorKind::InvalidInput => {}
                Err(_) if ahead.is_empty() => {}
                Err(_) => {
                    // The process may be closed to others, as one that keeps secrets is.
                    if is_of_process(&here) && here.symlink_metadata().is_ok() {
                        self.subject.doubt(Doubt::Unseen);
                    }
                    self.tell(&here, Access::Look);
                    return None;
                }
                Ok(target) => {
                    self.tell(&here, Access::Look);
                    links += 1;
                    if links > MOST_LINKS || is_of_process(&here) && has_no_name(&target) {
                        return None;
                    }
                    here = if target.is_absolute() { "/".into() } else { here.parent()?.into() };
                    push_steps(&mut ahead, &target);
                }
            }
        }
        self.tell(&here, access).then_some(here)
    }

    /// Says whether it is an ordinary path.
    fn tell(&self, path: &Path, access: Access) -> bool {
        let is_among = |list: &str| list.split(' ').any(|start| path.starts_with(start));
        if !is_among("/proc /sys /dev") || path.starts_with("/dev/shm") {
            self.subject.sees(path, access);
            return true;
        }
        let is_known =
            || is_of_process(path) || is_among(PLAIN_DEVICES) || is_among(DESCRIPTIONS_OF_MACHINE);
        if access != Access::Look && !is_known() {
            self.subject.doubt(Doubt::Device(path.to_owned()));
        }
        false
    }
}

/// `ahead` has the next step last.
fn push_steps(ahead: &mut Vec<OsString>, path: &Path) {
    let steps =
        path.components().filter(|it| matches!(it, Component::Normal(_) | Component::ParentDir));
    ahead.extend(steps.rev().map(|step| step.as_os_str().to_owned()));
}

fn is_of_process(path: &Path) -> bool {
    let name = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next());
    name.is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}

/// Whether a descriptor's link shows a pipe, a socket, or a file that is in no folder.
pub(super) fn has_no_name(target: &Path) -> bool {
    target.is_relative() || target.as_os_str().as_encoded_bytes().ends_with(b" (deleted)")
}
