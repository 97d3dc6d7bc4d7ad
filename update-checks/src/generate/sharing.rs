//! Which prefix carries a function's checks: one whose RUN lines all gave the same function.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use super::{Agreeing, Disagreement, Fidelity, Generated, Job, Run};
use crate::source::Draft;

/// A function in a tool's output, reduced to what will be checked.
pub(super) trait Listing: Sized {
    fn name(&self) -> &str;

    /// Whether filters left nothing to check but the label.
    fn is_blank(&self) -> bool;

    fn equals(&self, other: &Self) -> bool;

    /// About how many lines its checks take.
    fn length(&self) -> usize;

    /// A listing whose checks accept two that are not equal, if there is one.
    fn reconcile(&self, _later: &Self) -> Option<Self> {
        None
    }
}

/// The functions under one prefix. `None` stands for one on which its RUN lines disagree.
struct Agreed<L> {
    by_name: HashMap<String, Option<Rc<L>>>,
    order: Vec<String>,
}

impl<L: Listing> Agreed<L> {
    fn add(&mut self, listing: &Rc<L>, is_first_run: bool) {
        let name = listing.name();
        match self.by_name.get_mut(name) {
            Some(entry) => {
                if let Some(earlier) = entry.take() {
                    *entry = if earlier.equals(listing) {
                        Some(earlier)
                    } else {
                        earlier.reconcile(listing).map(Rc::new)
                    };
                }
            }
            None => {
                let entry = is_first_run.then(|| Rc::clone(listing));
                self.by_name.insert(name.to_owned(), entry);
                self.order.extend(is_first_run.then(|| name.to_owned()));
            }
        }
    }
}

/// A block of checks to write.
pub(super) struct Block<'r, L> {
    pub prefix: &'r str,
    /// The prefixes whose variables are defined when the block is matched; `prefix` is the last.
    pub visible: &'r [String],
    pub listing: Rc<L>,
}

pub(super) struct Sharing<'r, L> {
    runs: Vec<&'r [String]>,
    /// Each run's RUN line, as written.
    written: Vec<&'r str>,
    produced: Vec<HashMap<String, Rc<L>>>,
    agreed: HashMap<&'r str, Agreed<L>>,
    fidelity: Fidelity,
    used: HashSet<&'r str>,
    considered: HashSet<String>,
    disagreements: Vec<Disagreement>,
}

impl<'r, L: Listing> Sharing<'r, L> {
    /// Compares the functions that `read` finds in each run's output.
    pub fn new<E>(
        runs: &'r [Run],
        fidelity: Fidelity,
        mut read: impl FnMut(&Run) -> Result<Vec<L>, E>,
    ) -> Result<Self, E> {
        let mut sharing = Sharing {
            runs: runs.iter().map(|run| &run.prefixes[..]).collect(),
            written: runs.iter().map(|run| &*run.written).collect(),
            produced: Vec::new(),
            agreed: HashMap::new(),
            fidelity,
            used: HashSet::new(),
            considered: HashSet::new(),
            disagreements: Vec::new(),
        };
        for run in runs {
            sharing.add(&run.prefixes, read(run)?.into_iter().map(Rc::new).collect());
        }
        Ok(sharing)
    }

    fn add(&mut self, prefixes: &'r [String], listings: Vec<Rc<L>>) {
        let names =
            HashMap::from_iter(listings.iter().map(|it| (it.name().to_owned(), Rc::clone(it))));
        for prefix in prefixes {
            let is_first_run = !self.agreed.contains_key(prefix.as_str());
            let agreed = self
                .agreed
                .entry(prefix)
                .or_insert_with(|| Agreed { by_name: HashMap::new(), order: Vec::new() });
            for listing in &listings {
                agreed.add(listing, is_first_run);
            }
            // The scripts overlook a function that only a later RUN line deletes.
            if self.fidelity == Fidelity::Corrected {
                let entries = agreed.by_name.iter_mut();
                entries
                    .filter(|(name, _)| !names.contains_key(*name))
                    .for_each(|(_, entry)| *entry = None);
            }
        }
        self.produced.push(names);
    }

    /// The blocks for `function`: each RUN line takes its first prefix that can carry them.
    pub fn blocks(&mut self, function: &str) -> Vec<Block<'r, L>> {
        let mut blocks = self.first_usable(function);
        let doubled = |blocks: &[Block<L>], run: &[String]| Self::carried(blocks, run) > 1;
        if self.fidelity == Fidelity::Corrected && self.runs.iter().any(|run| doubled(&blocks, run))
        {
            blocks = self.without_overlap(function);
        }
        self.note_coverage(function, |run| Self::carried(&blocks, run) > 0);
        self.used.extend(blocks.iter().map(|block| block.prefix));
        blocks
    }

    /// The same, for a function that several parts of a `split-file` test define: only the blocks of the
    /// RUN lines that name this `part`, and of those only such as no earlier part has.
    pub fn blocks_in(&mut self, function: &str, part: Option<&str>) -> Vec<Block<'r, L>> {
        let mut blocks = self.blocks(function);
        let Some(part) = part else { return blocks };
        let names_part =
            |text: &&str| text.split([' ', '<', '=']).any(|it| Path::new(it).ends_with(part));
        blocks.retain(|block| {
            let first = self.runs.iter().position(|run| run.iter().any(|own| own == block.prefix));
            first.is_some_and(|run| names_part(&self.written[run]))
        });
        blocks
    }

    fn carried(blocks: &[Block<L>], run: &[String]) -> usize {
        blocks.iter().filter(|block| run.iter().any(|prefix| prefix == block.prefix)).count()
    }

    /// The block that `visible`'s last prefix can carry.
    fn candidate(&self, function: &str, visible: &'r [String]) -> Option<Block<'r, L>> {
        let prefix = visible.last()?;
        let knows = |prefix: &String| self.agreed[prefix.as_str()].by_name.contains_key(function);
        let mut users = self.runs.iter().filter(|run| run.contains(prefix));
        let listing = self.agreed[prefix.as_str()].by_name.get(function)?.clone()?;
        users.all(|run| run.iter().all(knows)).then_some(Block { prefix, visible, listing })
    }

    fn first_usable(&self, function: &str) -> Vec<Block<'r, L>> {
        let mut blocks: Vec<Block<L>> = Vec::new();
        for run in &self.runs {
            let is_new = |prefix: &&String| blocks.iter().all(|block| block.prefix != *prefix);
            for end in 1..=run.iter().take_while(is_new).count() {
                blocks.extend(self.candidate(function, &run[..end]));
                // After a bare label the scripts go on to the next prefix.
                let last = blocks.last().filter(|block| block.prefix == run[end - 1]);
                if last.is_some_and(|block| !block.listing.is_blank()) {
                    break;
                }
            }
        }
        blocks
    }

    /// Widest prefix first, so that no RUN line meets the same function twice.
    fn without_overlap(&self, function: &str) -> Vec<Block<'r, L>> {
        let users = |prefix: &'r str| {
            self.runs.iter().filter(move |run| run.iter().any(|own| own == prefix))
        };
        let heads = self.runs.iter().flat_map(|run| (1..=run.len()).map(|end| &run[..end]));
        let mut candidates: Vec<_> =
            heads.filter_map(|head| self.candidate(function, head)).collect();
        candidates.sort_by_key(|block| std::cmp::Reverse(users(block.prefix).count()));
        let mut blocks = Vec::new();
        for block in candidates {
            if users(block.prefix).all(|run| Self::carried(&blocks, run) == 0) {
                blocks.push(block);
            }
        }
        blocks
    }

    /// Every function of the output, prefix by prefix: `None` where there is nothing to write.
    pub fn all_blocks(&mut self) -> Vec<Option<Block<'r, L>>> {
        let mut blocks = Vec::new();
        let mut written = HashSet::new();
        let mut functions = Vec::new();
        for visible in self.runs.iter().flat_map(|run| run.chunks(1)) {
            let prefix = visible[0].as_str();
            let agreed = &self.agreed[prefix];
            for name in &agreed.order {
                let listing = agreed.by_name[name].clone();
                if listing.is_none() || written.insert((prefix, name.clone())) {
                    blocks.push(listing.map(|listing| Block { prefix, visible, listing }));
                }
            }
            functions.extend(agreed.by_name.keys().cloned());
        }
        functions.sort();
        functions.dedup();
        for function in functions {
            let carries = |prefix: &String| written.contains(&(prefix.as_str(), function.clone()));
            self.note_coverage(&function, |run| run.iter().any(carries));
        }
        self.used.extend(written.iter().map(|(prefix, _)| prefix));
        blocks
    }

    fn note_coverage(&mut self, function: &str, is_covered: impl Fn(&[String]) -> bool) {
        let is_produced = self.produced.iter().any(|names| names.contains_key(function));
        if !is_produced || !self.considered.insert(function.to_owned()) {
            return;
        }
        let misses =
            |&run: &usize| self.produced[run].contains_key(function) && !is_covered(self.runs[run]);
        let unchecked: Vec<usize> = (0..self.runs.len()).filter(misses).collect();
        if !unchecked.is_empty() {
            let function = function.to_owned();
            self.disagreements.push(Disagreement { function, unchecked });
        }
    }

    /// The prefixes that have carried no function so far, sorted.
    pub fn unused(&self) -> Vec<&'r str> {
        let mut unused: Vec<_> = self.agreed.keys().copied().collect();
        unused.retain(|prefix| !self.used.contains(prefix));
        unused.sort_unstable();
        unused
    }

    fn agreement(&self) -> Vec<Agreeing> {
        let mut all = Vec::new();
        for function in &self.considered {
            let mut groups = Vec::<(&L, Vec<usize>)>::new();
            for (run, produced) in self.produced.iter().enumerate() {
                let Some(listing) = produced.get(function) else { continue };
                let agrees =
                    |first: &L| first.equals(listing) || first.reconcile(listing).is_some();
                match groups.iter_mut().find(|(first, _)| agrees(first)) {
                    Some((_, runs)) => runs.push(run),
                    None => groups.push((listing, vec![run])),
                }
            }
            all.extend(
                groups.into_iter().map(|(first, runs)| Agreeing { runs, lines: first.length() }),
            );
        }
        all
    }

    pub fn finish(mut self, job: &Job, draft: Draft) -> Generated {
        let agreement = if job.compares_runs { self.agreement() } else { Vec::new() };
        // A second line tells apart the functions of one name.
        for Disagreement { function, .. } in &mut self.disagreements {
            function.truncate(function.find('\n').unwrap_or(function.len()));
        }
        let is_useless = |prefix: &&str| {
            let functions = &self.agreed[prefix].by_name;
            !functions.is_empty() && functions.values().all(Option::is_none)
        };
        let useless = self.unused().into_iter().filter(is_useless);
        Generated {
            text: draft.finish(),
            unused_prefixes: self.unused().into_iter().map(str::to_owned).collect(),
            useless_prefixes: useless.map(str::to_owned).collect(),
            considered: self.considered,
            disagreements: self.disagreements,
            agreement,
            ..Generated::default()
        }
    }
}
