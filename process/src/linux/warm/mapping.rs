//! The parts of a process's memory, as `/proc/PID/maps` lists them.

use std::ops::Range;

#[derive(PartialEq)]
pub(super) struct Mapping {
    pub range: Range<u64>,
    pub is_readable: bool,
    pub is_writable: bool,
    pub is_executable: bool,
    /// Where in its file it starts.
    pub offset: u64,
    pub inode: u64,
    /// A file's path, a word in brackets, or nothing.
    pub name: String,
}

impl Mapping {
    pub fn parse(line: &str) -> Option<Self> {
        let [range, access, offset, _, inode, name] = Vec::from_iter(line.splitn(6, ' '))[..]
        else {
            return None;
        };
        let number = |text| u64::from_str_radix(text, 16).ok();
        let (start, end) = range.split_once('-')?;
        Some(Self {
            range: number(start)?..number(end)?,
            is_readable: access.contains('r'),
            is_writable: access.contains('w'),
            is_executable: access.contains('x'),
            offset: number(offset)?,
            inode: inode.parse().ok()?,
            name: name.trim_start().to_owned(),
        })
    }

    pub fn is_libc(&self) -> bool {
        self.name.ends_with("/libc.so.6")
    }
}
