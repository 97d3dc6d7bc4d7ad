//! Notices a file that is written without end, among a test's redirections and its `%t` files.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::system::{is_on_disk, space_taken};
use crate::{ENDLESS_OUTPUT, Group, Launch, Listings, SAVED_OUTPUT};

pub(crate) struct Growth<'a> {
    last_look: Instant,
    output_base: &'a Path,
    /// Each with its size when first seen.
    redirected: Vec<(File, Size)>,
    temporary: HashMap<OsString, Size>,
}

#[derive(Clone, Copy)]
struct Size {
    length: u64,
    /// Tests of huge inputs make sparse files, which take no space.
    space: u64,
}

impl Size {
    fn of(file: &Metadata) -> Self {
        Self { length: file.len(), space: space_taken(file) }
    }

    fn is_far_past(self, first: Self) -> bool {
        self.length.saturating_sub(first.length).min(self.space.saturating_sub(first.space))
            > ENDLESS_OUTPUT
    }
}

impl<'a> Growth<'a> {
    /// How often to [`look`](Self::look). Most commands end sooner, and cost nothing.
    pub const INTERVAL: Duration = Duration::from_millis(200);

    pub fn new(output_base: &'a Path) -> Self {
        let (redirected, temporary) = Default::default();
        Self { last_look: Instant::now(), output_base, redirected, temporary }
    }

    /// Takes note of the files that `launch` has as its output.
    pub fn follow(&mut self, launch: &Launch) {
        let files = launch.streams[1..].iter().filter(|file| is_on_disk(file).unwrap_or(false));
        let with_size =
            |file: &&File| Some((file.try_clone().ok()?, Size::of(&file.metadata().ok()?)));
        self.redirected.extend(files.filter_map(with_size));
    }

    /// Ends `group` if one of its files has grown past the limit, and says whether it did.
    pub fn look(&mut self, group: &mut Group) -> io::Result<bool> {
        if self.last_look.elapsed() < Self::INTERVAL {
            return Ok(false);
        }
        self.last_look = Instant::now();
        let has_grown = |(file, first): &(File, Size)| {
            file.metadata().is_ok_and(|now| Size::of(&now).is_far_past(*first))
        };
        let redirected = self.redirected.extract_if(.., |it| has_grown(it)).next();
        let Some((file, first)) = redirected.or_else(|| self.endless_temporary_file()) else {
            return Ok(false);
        };
        group.end();
        // Give the disk back; the test has no verdict anyway.
        file.set_len(first.length + SAVED_OUTPUT).map(|()| true)
    }

    fn endless_temporary_file(&mut self) -> Option<(File, Size)> {
        let (folder, mut prefix) =
            (self.output_base.parent()?, self.output_base.file_name()?.to_owned());
        prefix.push(".tmp");
        Listings::default().starting_with(folder, &prefix).ok()?.into_iter().find_map(|name| {
            let path = folder.join(&name);
            let now = Size::of(&fs::symlink_metadata(&path).ok().filter(Metadata::is_file)?);
            let first = Some(*self.temporary.entry(name).or_insert(now))
                .filter(|it| now.is_far_past(*it))?;
            Some((File::options().write(true).open(path).ok()?, first))
        })
    }
}
