//! Brings a record up to a program's new build: the tests that the change can reach become stale,
//! and the others are known to go the same way with it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::sync::Arc;

use alight_machine_code::{Changes, Linkage, Name, Unreadable};

use super::builds::Build;
use super::reason::Cause;
use super::record::{BuildRecord, SuiteRecord, TestRecord};

/// How a program differs from its recorded build.
pub(super) struct Rebuild {
    pub build: Arc<Build>,
    pub changes: Changes,
    /// The changed functions that some test enters.
    pub entered: HashSet<Name>,
}

impl SuiteRecord {
    /// Makes `build` that of the program numbered `program`. Nothing is a file that cannot be compared.
    pub fn advance(&mut self, program: usize, build: Option<Arc<Build>>) -> Option<Rebuild> {
        let path = self.programs.keys()[program].clone();
        let next = build.as_ref().map(|it| BuildRecord::new(it.digest, it.program.fingerprint()));
        let earlier = std::mem::replace(&mut self.programs[program].build, next);
        let uses_it = |test: &&mut TestRecord| test.entered.iter().any(|(id, _)| *id == program);
        let (Some(earlier), Some(build)) = (earlier, build) else {
            let tests = self.tests.values_mut().filter(uses_it);
            tests.for_each(|test| test.object(Cause::WholeProgram(path.clone())));
            return None;
        };
        // The tests that are carried over say nothing of these, even if this build has probes in them.
        let unprobed = earlier.unprobed.iter().filter(|name| build.program.has(Name(**name)));
        self.programs[program]
            .build
            .iter_mut()
            .for_each(|next| next.unprobed.extend(unprobed.clone()));
        let changes = build.program.changes_since(&earlier.fingerprint());
        let functions = &self.programs[program].functions;
        let is_changed = |name| changes.functions.contains(&name) || !build.program.has(name);
        let changed =
            Vec::from_iter((0..functions.len()).filter(|id| is_changed(Name(functions[*id]))));
        let mut neighbours = Neighbours { changes: &changes, known: HashMap::new() };
        let (mut entered, mut descriptions) = (BTreeSet::new(), HashMap::new());
        for test in self.tests.values_mut().filter(uses_it) {
            let own = test.entered.iter().filter(|(id, _)| *id == program);
            let hits = Vec::from_iter(own.flat_map(|(_, functions)| functions.among(&changed)));
            entered.extend(&hits);
            let mut may_link_otherwise = || {
                let probed = test.entered.iter().filter(|(id, _)| *id != program);
                let probed =
                    probed.filter_map(|(id, _)| Some((self.programs.get_index(*id)?.0, true)));
                let files = test.files.iter().map(|id| &self.files[id]);
                let is_code = |content: super::files::Content| content.is_machine_code;
                let whole = files.filter(|file| file.state.content().is_some_and(is_code));
                let others = probed.chain(whole.map(|file| (&file.path, false)));
                test.looks_up_symbols && !changes.exports.is_empty()
                    || neighbours.may_notice(others)
            };
            // The function that the fewest tests share was numbered last, and says the most.
            if let Some(last) = hits.last() {
                let describe = || build.program.describe(Name(functions[*last]));
                let name = descriptions.entry(*last).or_insert_with(describe).clone();
                let name = name.unwrap_or_else(|| "a function that is gone".to_owned());
                test.object(Cause::Function(path.clone(), name, hits.len() - 1));
            } else if changes.is_total {
                test.object(Cause::Start(path.clone()));
            } else if changes.exports.len() + changes.needs.len() > 0 && may_link_otherwise() {
                test.object(Cause::Exports(path.clone()));
            }
        }
        let entered = entered.into_iter().map(|id: usize| Name(functions[id])).collect();
        Some(Rebuild { build, changes, entered })
    }
}

/// What a program's changed symbols mean to the other programs and libraries that tests load.
struct Neighbours<'a> {
    changes: &'a Changes,
    /// By path, and whether it had probes.
    known: HashMap<(String, bool), Neighbour>,
}

#[derive(Default)]
struct Neighbour {
    uses_changed_export: bool,
    /// The symbols that the program has come to need, and that this defines.
    supplies: Vec<Name>,
}

impl Neighbours<'_> {
    /// Whether one of `files` uses a symbol that has changed, or none defines one that is now needed.
    fn may_notice<'f>(&mut self, files: impl Iterator<Item = (&'f String, bool)>) -> bool {
        let mut supplied = HashSet::<Name>::new();
        for (path, has_probes) in files {
            let read = || Neighbour::read(path, has_probes, self.changes);
            let neighbour = self.known.entry((path.clone(), has_probes)).or_insert_with(read);
            if neighbour.uses_changed_export {
                return true;
            }
            supplied.extend(&neighbour.supplies);
        }
        supplied.len() < self.changes.needs.len()
    }
}

impl Neighbour {
    fn read(path: &str, has_probes: bool, changes: &Changes) -> Self {
        // Without probes, nothing shows whether a file's call of `dlsym` was reached.
        let may_be_named = !has_probes && changes.exports.iter().any(|name| !name.is_mangled());
        let is_use =
            |name: &Name| changes.exports.contains(name) || may_be_named && name.looks_up_symbols();
        match File::open(path).map(Linkage::read) {
            Ok(Ok(Linkage { imports, mut exports })) => {
                exports.retain(|name| changes.needs.contains(name));
                Self { uses_changed_export: imports.iter().any(is_use), supplies: exports }
            }
            // It cannot have been loaded beside this program.
            Ok(Err(Unreadable::Format)) => Self::default(),
            _ => Self { uses_changed_export: true, supplies: Vec::new() },
        }
    }
}
