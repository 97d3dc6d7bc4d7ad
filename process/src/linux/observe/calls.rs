//! What each system call means for a test's dependencies.
#![expect(non_upper_case_globals, reason = "libc names the system calls")]

use std::ffi::{OsStr, c_int, c_long};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::process::{Pid, getpgid, getpgrp};

use super::filter::{Call, Listener, Received};
use super::paths::{self, Walk};
use super::subject::Subject;
use super::{Groups, Post, Task, probes, tracee};
use crate::{Access, Doubt, lock};

/// Later calls may name files in ways that are not known here.
pub(super) const FIRST_UNKNOWN: c_long = 463;

/// Which arguments name a file.
#[derive(Clone, Copy)]
pub(super) struct Name {
    /// The descriptor of the folder that a relative path starts in.
    folder: Option<usize>,
    path: usize,
}

/// Whether a link at the end of a path is followed.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Followed,
    Itself,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

pub(super) enum Meaning {
    Use(Name, Access, Link),
    /// With the flags in the argument after the path.
    Open(Name),
    /// The old name, and then the new.
    Rename([(Name, Access, Link); 2]),
    List,
    Execute(Name),
    MapCode,
    JoinGroup,
    Socket,
    Connect,
    Unseen,
}

/// Nothing for a call that names no file and reaches no other program.
pub(super) fn meaning(number: c_long) -> Option<Meaning> {
    use Access::{Change, Look, Move, Read, Replace};
    use Link::*;
    use Meaning::*;
    use libc::*;
    let plain = |path| Name { folder: None, path };
    let at = |folder| Name { folder: Some(folder), path: folder + 1 };
    Some(match number {
        SYS_open => Open(plain(0)),
        SYS_openat => Open(at(0)),
        SYS_creat => Use(plain(0), Replace, Followed),
        SYS_stat | SYS_access | SYS_chdir | SYS_statfs | SYS_getxattr | SYS_listxattr => {
            Use(plain(0), Look, Followed)
        }
        SYS_lstat | SYS_readlink | SYS_lgetxattr | SYS_llistxattr | SYS_mkdir => {
            Use(plain(0), Look, Itself)
        }
        SYS_inotify_add_watch => Use(plain(1), Look, Followed),
        SYS_faccessat | SYS_name_to_handle_at => Use(at(0), Look, Followed),
        SYS_readlinkat | SYS_mkdirat => Use(at(0), Look, Itself),
        SYS_newfstatat | SYS_faccessat2 => Use(at(0), Look, ByFlags(3)),
        SYS_statx => Use(at(0), Look, ByFlags(2)),
        SYS_chmod | SYS_chown | SYS_truncate | SYS_utime | SYS_utimes | SYS_setxattr
        | SYS_removexattr => Use(plain(0), Change, Followed),
        SYS_unlink | SYS_rmdir | SYS_mknod | SYS_lchown | SYS_lsetxattr | SYS_lremovexattr => {
            Use(plain(0), Change, Itself)
        }
        SYS_fchmodat | SYS_fchmodat2 | SYS_fchownat | SYS_futimesat | SYS_utimensat => {
            Use(at(0), Change, Followed)
        }
        SYS_unlinkat | SYS_mknodat => Use(at(0), Change, Itself),
        SYS_symlink => Use(plain(1), Change, Itself),
        SYS_symlinkat => Use(at(1), Change, Itself),
        SYS_rename => Rename([(plain(0), Move, Itself), (plain(1), Change, Itself)]),
        SYS_renameat => Rename([(at(0), Move, Itself), (at(2), Change, Itself)]),
        SYS_renameat2 => Rename([(at(0), Move, Itself), (at(2), Move, Itself)]),
        SYS_link => Rename([(plain(0), Read, Followed), (plain(1), Change, Itself)]),
        SYS_linkat => Rename([(at(0), Read, Followed), (at(2), Change, Itself)]),
        SYS_getdents | SYS_getdents64 => List,
        SYS_execve => Execute(plain(0)),
        SYS_execveat => Execute(at(0)),
        SYS_mmap => MapCode,
        SYS_setpgid | SYS_setsid => JoinGroup,
        SYS_socket => Socket,
        SYS_connect => Connect,
        // Other views of the files, other ways to them, and what all processes share.
        SYS_chroot | SYS_pivot_root | SYS_mount | SYS_umount2 | SYS_setns | SYS_unshare => Unseen,
        SYS_open_tree..=SYS_fspick | SYS_mount_setattr => Unseen,
        SYS_openat2 | SYS_io_uring_setup | SYS_open_by_handle_at | SYS_uselib => Unseen,
        SYS_shmget | SYS_semget | SYS_msgget | SYS_mq_open | SYS_pidfd_getfd => Unseen,
        FIRST_UNKNOWN.. => Unseen,
        _ => return None,
    })
}

/// Answers every call, until nothing is left that has the filter.
pub(super) fn supervise(listener: &Listener, post: &Post) {
    let runners_group = getpgrp();
    loop {
        let call = match listener.receive() {
            Received::Call(call) => call,
            Received::End => return,
            Received::Interruption => {
                if let Task::Test(subject) = &*lock(&post.task) {
                    subject.disturb();
                }
                continue;
            }
        };
        let group = getpgid(Pid::from_raw(call.thread));
        let groups = lock(&post.groups).upgrade();
        if let (Ok(group), Some(groups)) = (group, groups) {
            let owner = || lock(&groups).get(&group.as_raw_pid()).cloned().map(Task::Test);
            let task =
                if group == runners_group { Some(lock(&post.task).clone()) } else { owner() };
            let is_new_group =
                call.number == Some(libc::SYS_setpgid) && call.arguments[..2] == [0; 2];
            match task {
                Some(Task::Test(subject)) => {
                    let caller =
                        Caller { listener, call: &call, subject: &subject, groups: &groups };
                    // A caller that has gone did nothing. One must never be left waiting.
                    match catch_unwind(AssertUnwindSafe(|| caller.follow())) {
                        Ok(Ok(())) => {}
                        Ok(Err(error)) if tracee::is_callers_fault(&error) => {}
                        _ => subject.doubt(Doubt::Unseen),
                    }
                }
                Some(Task::Warming(subject)) if is_new_group => {
                    lock(&groups).insert(call.thread, Arc::new(subject.for_held_tool()));
                }
                _ if is_new_group => _ = lock(&groups).remove(&call.thread),
                _ => {}
            }
        }
        listener.allow(&call);
    }
}

/// A call, and whose it is.
pub(super) struct Caller<'a> {
    pub listener: &'a Listener,
    pub call: &'a Call,
    pub subject: &'a Arc<Subject>,
    groups: &'a Groups,
}

impl Caller<'_> {
    fn follow(&self) -> io::Result<()> {
        let [first, second, third, ..] = self.call.arguments;
        match self.call.number.and_then(meaning).unwrap_or(Meaning::Unseen) {
            Meaning::Use(name, access, link) => self.uses(name, access, link)?,
            Meaning::Open(name) => {
                let (access, link) = of_opening(self.call.arguments[name.path + 1] as c_int);
                self.uses(name, access, link)?;
            }
            Meaning::Rename(names) => {
                names
                    .into_iter()
                    .try_for_each(|(name, access, link)| self.uses(name, access, link))?;
            }
            Meaning::List => _ = self.walk(&self.descriptor(first), Access::List, true),
            Meaning::Execute(name) => {
                let path = self.path(name)?.unwrap_or_else(|| self.descriptor(first));
                probes::execute(self, &path)?;
            }
            Meaning::MapCode => probes::map_library(self)?,
            Meaning::JoinGroup => self.join_group()?,
            Meaning::Socket => {
                const KIND: c_int = 0xf;
                if first as c_int != libc::AF_UNIX || second as c_int & KIND == libc::SOCK_DGRAM {
                    self.subject.doubt(Doubt::Network);
                }
            }
            Meaning::Connect => {
                let address = tracee::read(self.call.thread, second, (third as usize).min(110))?;
                let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes());
                match path.and_then(|path| path.split(|byte| *byte == 0).next()) {
                    Some(path @ [_, ..]) => {
                        let path = self.current_folder().join(OsStr::from_bytes(path));
                        self.walk(&path, Access::Read, true);
                    }
                    _ => self.subject.doubt(Doubt::Network),
                }
            }
            Meaning::Unseen => self.subject.doubt(Doubt::Unseen),
        }
        Ok(())
    }

    fn uses(&self, name: Name, access: Access, link: Link) -> io::Result<()> {
        let follows = match link {
            Link::ByFlags(flags) => {
                self.call.arguments[flags] as c_int & libc::AT_SYMLINK_NOFOLLOW == 0
            }
            _ => matches!(link, Link::Followed),
        };
        self.path(name)?.inspect(|path| _ = self.walk(path, access, follows));
        Ok(())
    }

    /// Nothing if the call is about a descriptor, whose file was seen when it was opened.
    fn path(&self, name: Name) -> io::Result<Option<PathBuf>> {
        let path = tracee::read_path(self.call.thread, self.call.arguments[name.path])?;
        let descriptor = name.folder.map(|folder| self.call.arguments[folder]);
        let folder = match descriptor.filter(|it| *it as c_int != libc::AT_FDCWD) {
            _ if path.as_os_str().is_empty() => return Ok(None),
            _ if path.is_absolute() => return Ok(Some(path)),
            Some(descriptor) => self.descriptor(descriptor),
            None => self.current_folder(),
        };
        Ok(Some(folder.join(path)))
    }

    pub fn current_folder(&self) -> PathBuf {
        paths::of_thread(self.call.thread, "cwd")
    }

    pub fn descriptor(&self, number: u64) -> PathBuf {
        paths::of_thread(self.call.thread, &format!("fd/{}", number as c_int))
    }

    /// Tells the subject of `path` and the links on the way, and returns the ordinary file that it is.
    pub fn walk(&self, path: &Path, access: Access, follows_last: bool) -> Option<PathBuf> {
        Walk { thread: self.call.thread, subject: self.subject }.run(path, access, follows_last)
    }

    fn join_group(&self) -> io::Result<()> {
        let is_session = self.call.number == Some(libc::SYS_setsid);
        let given = |index: usize| {
            Some(self.call.arguments[index] as i32).filter(|it| *it > 0 && !is_session)
        };
        let process = given(0).unwrap_or_else(|| tracee::process_of(self.call.thread));
        let group = given(1).unwrap_or(process);
        let owner = lock(self.groups).get(&group).cloned();
        match owner {
            _ if group == process => _ = lock(self.groups).insert(group, Arc::clone(self.subject)),
            Some(owner) if Arc::ptr_eq(&owner, self.subject) => {}
            Some(test) if self.subject.is_held_tool() => probes::hand_over(self, &test)?,
            _ => self.subject.doubt(Doubt::Unseen),
        }
        Ok(())
    }
}

fn of_opening(flags: c_int) -> (Access, Link) {
    let has = |wanted: c_int| flags & wanted == wanted;
    let access = if has(libc::O_PATH) || has(libc::O_DIRECTORY) {
        Access::Look
    } else if has(libc::O_CREAT | libc::O_TRUNC) && !has(libc::O_EXCL) {
        Access::Replace
    } else if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) == libc::O_RDONLY {
        Access::Read
    } else {
        Access::Change
    };
    (access, if has(libc::O_NOFOLLOW) { Link::Itself } else { Link::Followed })
}
