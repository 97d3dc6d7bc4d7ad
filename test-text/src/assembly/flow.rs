//! Pairs the instructions of two functions by the values that they compute.
//!
//! Each instruction gets a fingerprint, made from its block, its shape and the fingerprints of the
//! instructions whose results reach it. Registers' names play no part, except where a value comes
//! into the function or leaves it. Values that cross blocks take several rounds to tell apart.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::effects::{Effects, FLAGS, Flow, Place};

/// Past these, a function counts as changed.
const MOST_BLOCKS: usize = 500;
const MOST_INSTRUCTIONS: usize = 20_000;
const MOST_ROUNDS: usize = 100;

/// Where a value was made.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Entry(Place),
    /// An instruction, and which of its writes.
    Written(usize, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// Earlier in the same block.
    Local(Origin),
    /// From other blocks: an index into [`Graph::incoming`].
    Incoming(usize),
}

struct Graph<'a> {
    code: &'a [Effects],
    /// By instruction.
    blocks: Vec<usize>,
    /// By instruction, for each of its reads.
    sources: Vec<Vec<Source>>,
    incoming: Vec<Vec<Origin>>,
}

/// For each of `old`, the index of its equal in `new`. None unless every one has an equal, and
/// accesses to memory that may overlap have kept their order.
pub(super) fn correspondence(old: &[Effects], new: &[Effects]) -> Option<Vec<usize>> {
    let graphs = [Graph::new(old)?, Graph::new(new)?];
    let mut prints = graphs.each_ref().map(Graph::first_prints);
    let mut distinct = 0;
    for _ in 0..MOST_ROUNDS {
        prints = [0, 1].map(|side| graphs[side].refined(&prints[side]));
        let places = pairing(&prints[0], &prints[1])?;
        let now = HashSet::<_>::from_iter(&prints[0]).len();
        if std::mem::replace(&mut distinct, now) == now {
            return graphs[0].keeps_memory_order(&places).then_some(places);
        }
    }
    None
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Pairs equal fingerprints, in order where there are several.
fn pairing(old: &[u64], new: &[u64]) -> Option<Vec<usize>> {
    let mut unpaired: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, print) in new.iter().enumerate().rev() {
        unpaired.entry(*print).or_default().push(index);
    }
    old.iter().map(|print| unpaired.get_mut(print)?.pop()).collect()
}

/// The block of each instruction, and the blocks that lead to each block.
fn control_flow(code: &[Effects]) -> Option<(Vec<usize>, Vec<Vec<usize>>)> {
    let (mut blocks, mut lasts, mut labels) = (Vec::new(), vec![&Flow::Next], HashMap::new());
    for effects in code {
        let has_ended = matches!(lasts.last(), Some(Flow::Jump { .. } | Flow::Return));
        if has_ended || matches!(effects.flow, Flow::Label(_)) {
            lasts.push(&Flow::Next);
        }
        let block = lasts.len() - 1;
        if let Flow::Label(name) = &effects.flow {
            labels.insert(name, block);
        }
        lasts[block] = &effects.flow;
        blocks.push(block);
    }
    if lasts.len() > MOST_BLOCKS || code.len() > MOST_INSTRUCTIONS {
        return None;
    }
    let mut predecessors = vec![Vec::new(); lasts.len() + 1];
    for (block, last) in lasts.iter().enumerate() {
        if !matches!(last, Flow::Return | Flow::Jump { is_conditional: false, .. }) {
            predecessors[block + 1].push(block);
        }
        if let Flow::Jump { to, .. } = last {
            match labels.get(to) {
                Some(target) => predecessors[*target].push(block),
                None => labels.values().for_each(|target| predecessors[*target].push(block)),
            }
        }
    }
    // An exception may come from anywhere to a label that nothing jumps to.
    for block in labels.into_values() {
        if predecessors[block].is_empty() {
            predecessors[block].extend(0..lasts.len());
        }
    }
    Some((blocks, predecessors))
}

impl<'a> Graph<'a> {
    fn new(code: &'a [Effects]) -> Option<Self> {
        let (blocks, predecessors) = control_flow(code)?;
        let mut last_writes = vec![HashMap::new(); predecessors.len()];
        let (mut sources, mut asked) = (Vec::new(), indexmap::IndexSet::new());
        for (index, (effects, &block)) in code.iter().zip(&blocks).enumerate() {
            let source = |place: &Place| match last_writes[block].get(place) {
                Some(origin) => Source::Local(*origin),
                None => Source::Incoming(asked.insert_full((block, *place)).0),
            };
            sources.push(effects.reads.iter().map(source).collect());
            let writes = effects.writes.iter().enumerate();
            last_writes[block]
                .extend(writes.map(|(slot, place)| (*place, Origin::Written(index, slot))));
        }
        let reaching = |(block, place): (usize, Place)| {
            let (mut origins, mut open, mut seen) =
                (Vec::new(), vec![block], vec![false; predecessors.len()]);
            while let Some(block) = open.pop() {
                origins.extend((block == 0).then_some(Origin::Entry(place)));
                for &earlier in &predecessors[block] {
                    match last_writes[earlier].get(&place) {
                        _ if std::mem::replace(&mut seen[earlier], true) => {}
                        Some(origin) => origins.push(*origin),
                        None => open.push(earlier),
                    }
                }
            }
            origins
        };
        let incoming = asked.into_iter().map(reaching).collect();
        Some(Self { code, blocks, sources, incoming })
    }

    /// A result that nothing is seen to read may be passed on in a way that is not known here, so
    /// its register counts.
    fn first_prints(&self) -> Vec<u64> {
        let mut is_read = vec![false; self.code.len()];
        let local = self.sources.iter().flatten().filter_map(|source| match source {
            Source::Local(origin) => Some(origin),
            Source::Incoming(_) => None,
        });
        for origin in local.chain(self.incoming.iter().flatten()) {
            if let Origin::Written(index, slot) = *origin {
                is_read[index] |= self.code[index].writes[slot] != FLAGS;
            }
        }
        let print = |(index, effects): (usize, &Effects)| {
            let named = (!is_read[index] && !effects.may_discard).then_some(&effects.writes);
            hash((self.blocks[index], &effects.shape, named))
        };
        self.code.iter().enumerate().map(print).collect()
    }

    fn refined(&self, earlier: &[u64]) -> Vec<u64> {
        let value = |origin: &Origin, prints: &[u64]| match *origin {
            Origin::Entry(place) => hash(place),
            Origin::Written(index, slot) => hash((prints[index], slot)),
        };
        let either = |origins: &Vec<Origin>| {
            origins.iter().fold(0, |sum: u64, origin| sum.wrapping_add(value(origin, earlier)))
        };
        let incoming = Vec::from_iter(self.incoming.iter().map(either));
        let (mut prints, mut accesses) = (Vec::new(), HashMap::<u64, usize>::new());
        for (index, sources) in self.sources.iter().enumerate() {
            let inputs = sources.iter().map(|source| match source {
                Source::Local(origin) => value(origin, &prints),
                Source::Incoming(index) => incoming[*index],
            });
            let mut print = hash((earlier[index], Vec::from_iter(inputs)));
            // Two loads that look alike may give different values.
            if self.code[index].memory.is_some() {
                let count = accesses.entry(print).or_default();
                *count += 1;
                print = hash((print, *count));
            }
            prints.push(print);
        }
        prints
    }

    fn keeps_memory_order(&self, places: &[usize]) -> bool {
        let access = |(index, effects): (usize, &Effects)| {
            let access = effects.memory?;
            let bytes = access.bytes.and_then(|(base, first, last)| {
                let read = effects.reads.iter().position(|place| *place == base)?;
                Some((self.sources[index][read], first, last))
            });
            Some((places[index], access.is_store, bytes))
        };
        // Sorting by insertion visits just the pairs that changed places.
        let mut sorted: Vec<(usize, bool, _)> = Vec::new();
        self.code.iter().enumerate().filter_map(access).all(|(place, is_store, bytes)| {
            let at = sorted.partition_point(|(other, ..)| *other < place);
            let may_pass =
                |&(_, other_stores, other_bytes): &(usize, bool, Option<(Source, i64, i64)>)| {
                    let are_apart = |((a, a_first, a_last), (b, b_first, b_last))| {
                        a == b && (a_last < b_first || b_last < a_first)
                    };
                    !(is_store || other_stores) || bytes.zip(other_bytes).is_some_and(are_apart)
                };
            let is_allowed = sorted[at..].iter().all(may_pass);
            sorted.insert(at, (place, is_store, bytes));
            is_allowed
        })
    }
}
