//! Carries a record to where its suite is now, as when CI restores it into another folder.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use rayon::prelude::*;

use super::files::State;
use super::reason::Cause;
use super::record::SuiteRecord;

/// Folders that have moved, the deepest first.
struct Moves(Vec<(String, String)>);

impl Moves {
    /// `/a/project/test` to `/b/copy/test` moves all of `/a/project`, which is where the tools are.
    fn new(from: &[String; 2], to: &[String; 2]) -> Self {
        let widest = |(from, to): (&String, &String)| {
            let (mut from, mut to) = (Path::new(from), Path::new(to));
            let has_room = |path: &Path| path.ancestors().count() > 2;
            while from != to && from.file_name() == to.file_name() && has_room(from) && has_room(to)
            {
                (from, to) = (from.parent().unwrap_or(from), to.parent().unwrap_or(to));
            }
            (from.to_string_lossy().into_owned(), to.to_string_lossy().into_owned())
        };
        let mut moves = Vec::from_iter(from.iter().zip(to).map(widest));
        moves.sort_by_key(|(from, _)| usize::MAX - from.len());
        moves.dedup();
        Self(moves)
    }

    fn apply(&self, path: &mut String) {
        let has = |(from, _): &&(String, String)| {
            path.starts_with(from) && Path::new(path).starts_with(from)
        };
        if let Some((from, to)) = self.0.iter().find(has) {
            path.replace_range(..from.len(), to);
        }
    }

    /// Whether the file names a folder that has moved, and so may lead a test back there.
    fn are_named_in(&self, path: &str) -> io::Result<bool> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        // Debug information names the folder of the build, and no run reads it.
        let length = alight_machine_code::loaded_length(&file).unwrap_or(u64::MAX);
        file.rewind()?;
        file.take(length).read_to_end(&mut bytes)?;
        let is_named = |(from, to): &(String, String)| {
            let is_whole_name = |at: usize| {
                bytes.get(at + from.len()).is_none_or(|next| !next.is_ascii_alphanumeric())
            };
            let is_new_place =
                |at: usize| to.len() > from.len() && bytes[at..].starts_with(to.as_bytes());
            from != to
                && memchr::memmem::find_iter(&bytes, from)
                    .any(|at| is_whole_name(at) && !is_new_place(at))
        };
        Ok(self.0.iter().any(is_named))
    }
}

impl SuiteRecord {
    /// The same record for a suite whose roots are now these.
    pub fn moved_to(mut self, roots: &[String; 2]) -> Self {
        if self.roots == *roots {
            return self;
        }
        let moves = Moves::new(&self.roots, roots);
        let moved = |mut path: String| {
            moves.apply(&mut path);
            path
        };
        let is_tied =
            |path: &str| Path::new(path).is_file() && moves.are_named_in(path).unwrap_or(true);
        let files =
            Vec::from_iter(std::mem::take(&mut self.files)).into_par_iter().map(|mut file| {
                moves.apply(&mut file.path);
                if let State::Link(target) = &mut file.state {
                    moves.apply(target);
                } else if file.state.content().is_some() && is_tied(&file.path) {
                    file.state = State::Unknown;
                }
                file
            });
        // Two rows may have become one, and the numbers must stay as they are.
        let counts = (files.len(), self.outlines.len(), self.programs.len());
        let mut seen = HashMap::new();
        for mut file in files.collect::<Vec<_>>() {
            let repeats = seen.entry(file.clone()).and_modify(|count| *count += 1).or_insert(0);
            if *repeats > 0 {
                (file.state, file.path) = (State::Unknown, file.path + &"/.".repeat(*repeats));
            }
            self.files.insert(file);
        }
        for mut outline in std::mem::take(&mut self.outlines) {
            outline.paths.iter_mut().for_each(|path| moves.apply(path));
            self.outlines.insert(outline);
        }
        let programs = std::mem::take(&mut self.programs).into_iter();
        self.programs = programs.map(|(path, program)| (moved(path), program)).collect();
        for objection in self.tests.values_mut().flat_map(|test| &mut test.objection) {
            if let Cause::Function(path, ..) | Cause::Start(path) | Cause::Exports(path) = objection
            {
                moves.apply(path);
            }
        }
        let is_intact = counts == (self.files.len(), self.outlines.len(), self.programs.len());
        let record = if is_intact { self } else { Self { name: self.name, ..Self::default() } };
        Self { roots: roots.clone(), stamps: Vec::new(), ..record }
    }
}
