//! Which functions of one build may behave otherwise than in an earlier one.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Use;
use crate::data::Shape;
use crate::graph::{Edge, Graph, Node, Role};
use crate::labels::{Ambiguity, STRAY_REACH};
use crate::{Name, Program};

/// A label is kept to this many bits. Among a million, a changed one is mistaken once in 10^8 times.
const LABEL_BITS: u32 = 48;
/// [`STRAY_REACH`] for an address that happens to be the start of another object.
const EXACT_REACH: u64 = 16;
/// Unnamed data is taken to go on past this many places that other code points to.
const CUTS_IN_REACH: u32 = 4;
/// An edit may put a file's objects in another order, but leaves them nearer to each other than this.
const OBJECTS_BETWEEN_STRANGERS: usize = 16;
/// In a fingerprint, the zeros between two objects.
const FILLING: u64 = 0;

/// What must be kept of a build to compare a later one with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// Sorted.
    pub labels: Vec<u64>,
    /// The functions whose entry cannot be seen.
    pub unprobed: Vec<Name>,
    /// The symbols that other files can use.
    pub exports: Vec<Name>,
    /// The symbols that other files must define.
    pub needs: Vec<Name>,
    /// For each address that may belong to a neighbour of its target: a key, its share
    /// of a label, and the nearest object with a name on the other side.
    pub ambiguities: Vec<[u64; 3]>,
}

/// How a build differs from an earlier one.
#[derive(Debug, Default)]
pub struct Changes {
    /// Something changed that every run uses, or that could be traced to no function.
    pub is_total: bool,
    /// The functions that are new, have changed, or can reach data that has. One that is gone is not here.
    pub functions: FxHashSet<Name>,
    /// The symbols that came or went, or that lead to a change with no probe on the way.
    pub exports: FxHashSet<Name>,
    /// The symbols that other files must now define too. The loader may insist, even if no code that
    /// runs uses them.
    pub needs: FxHashSet<Name>,
}

fn shortened(label: u64) -> u64 {
    label >> (u64::BITS - LABEL_BITS)
}

impl Program {
    /// What [`changes_since`](Self::changes_since) needs to know of this build.
    pub fn fingerprint(&self) -> Fingerprint {
        let Graph { nodes, ambiguities, identities, .. } = &self.graph;
        let named = self.graph.named();
        let landmark = |Ambiguity { edge, is_ahead, .. }: &Ambiguity| match edge.to as usize {
            to if *is_ahead => {
                Some(identities[*named[..named.partition_point(|node| *node <= to)].last()?])
            }
            to if nodes[to].is_filling() => Some(FILLING),
            to => Some(identities[*named.get(named.partition_point(|node| *node < to))?]),
        };
        let known = nodes.iter().filter(|node| !node.is_opaque);
        let mut labels = Vec::from_iter(known.map(|node| shortened(node.label)));
        labels.sort_unstable();
        labels.dedup();
        let unprobed = nodes.iter().zip(self.has_probe()).filter(|(_, has_probe)| !has_probe);
        let names = |role, nodes: &mut dyn Iterator<Item = &Node>| {
            nodes.filter(|node| node.role == role).filter_map(|node| node.name).collect()
        };
        Fingerprint {
            labels,
            unprobed: names(Role::Code, &mut unprobed.map(|(node, _)| node)),
            exports: names(Role::Export, &mut nodes.iter()),
            needs: self.needs.clone(),
            ambiguities: ambiguities
                .iter()
                .filter_map(|it| Some([it.key, it.term, landmark(it)?]))
                .collect(),
        }
    }

    /// A run of the `earlier` build that entered none of the changed functions, and none that is gone,
    /// would go the same way with this one.
    pub fn changes_since(&self, earlier: &Fingerprint) -> Changes {
        let graph = &self.graph;
        let (mut changed, strays) = graph.unknown_to(earlier);
        let is_untraced = graph.is_untraced(&changed);
        let edges =
            graph.edges.iter().filter(|edge| !strays.contains(&(edge.from, edge.to, edge.offset)));
        let edges = Vec::from_iter(edges.copied());
        let unprobed = FxHashSet::from_iter(&earlier.unprobed);
        let was_probed = |node: &Node| node.name.is_some_and(|name| !unprobed.contains(&name));
        let users = Users::new(graph, &edges, &Vec::from_iter(graph.nodes.iter().map(was_probed)));
        users.spread(&mut changed);
        graph.add_neighbours_users(&edges, &mut changed);
        users.spread(&mut changed);
        let of_role =
            |role| graph.nodes.iter().zip(&changed).filter(move |(it, _)| it.role == role);
        let names = |role| of_role(role).filter_map(|(node, is)| node.name.filter(|_| *is));
        let exported = FxHashSet::from_iter(of_role(Role::Export).filter_map(|(it, _)| it.name));
        let gone = earlier.exports.iter().copied().filter(|name| !exported.contains(name));
        let needed = FxHashSet::from_iter(&earlier.needs);
        Changes {
            is_total: is_untraced || of_role(Role::Start).any(|(_, is_changed)| *is_changed),
            functions: names(Role::Code).collect(),
            exports: names(Role::Export).chain(gone).collect(),
            needs: self.needs.iter().filter(|name| !needed.contains(name)).copied().collect(),
        }
    }

    fn has_probe(&self) -> Vec<bool> {
        let mut has_probe = vec![false; self.graph.nodes.len()];
        self.probed.iter().for_each(|node| has_probe[*node as usize] = true);
        has_probe
    }

    pub(crate) fn find_lookups(&mut self) {
        let mut looks_up = Vec::from_iter(self.graph.nodes.iter().map(|it| it.looks_up_symbols));
        if looks_up.contains(&true) {
            Users::new(&self.graph, &self.graph.edges, &self.has_probe()).spread(&mut looks_up);
        }
        self.looks_up_symbols = self.probed.iter().map(|node| looks_up[*node as usize]).collect();
        let mut outside = self.graph.nodes.iter().zip(looks_up).skip(self.graph.data.end);
        self.always_looks_up_symbols = outside.any(|(_, looks_up)| looks_up);
    }
}

impl Graph {
    /// The functions and objects that have names, in order.
    fn named(&self) -> Vec<usize> {
        (0..self.data.end).filter(|node| self.nodes[*node].name.is_some()).collect()
    }

    /// Whether data has changed that nothing is seen to use.
    fn is_untraced(&self, changed: &[bool]) -> bool {
        let mut is_used = vec![false; self.nodes.len()];
        self.edges.iter().for_each(|edge| is_used[edge.to as usize] = true);
        self.data.clone().filter(|node| changed[*node] && !is_used[*node]).any(|node| {
            let Node { role, is_blank, is_read, .. } = self.nodes[node];
            !is_blank && !is_read && role != Role::Data(Shape::Slot)
        })
    }

    /// Whether each node's label is one that `earlier` lacks; and the source, target and offset of each
    /// edge that has turned out to lead to a stranger.
    fn unknown_to(&self, earlier: &Fingerprint) -> (Vec<bool>, FxHashSet<(u32, u32, u32)>) {
        let labels = FxHashSet::from_iter(earlier.labels.iter().copied());
        let is_known = |label| labels.contains(&shortened(label));
        let is_new = |node: &Node| node.is_opaque || !is_known(node.label);
        let mut changed = Vec::from_iter(self.nodes.iter().map(is_new));
        // An address that is beside the same thing in both builds belongs to that thing, if the linker
        // has put strangers around it: the object on its other side is now far away.
        let known =
            FxHashMap::from_iter(earlier.ambiguities.iter().map(|[key, rest @ ..]| (*key, *rest)));
        let named = self.named();
        let ranks = LazyCell::new(|| {
            FxHashMap::from_iter(named.iter().map(|it| self.identities[*it]).zip(0..))
        });
        let exchange = |ambiguity: &Ambiguity| {
            let [term, landmark] = *known.get(&ambiguity.key)?;
            let rank = named.partition_point(|node| *node < ambiguity.edge.to as usize);
            // An edit that puts another function after an empty one makes a new function.
            let target = &self.nodes[ambiguity.edge.to as usize];
            let is_old_code = target.role == Role::Code && !is_new(target);
            let is_far =
                |other: &usize| is_old_code || other.abs_diff(rank) > OBJECTS_BETWEEN_STRANGERS;
            (landmark == FILLING || ranks.get(&landmark).is_some_and(is_far))
                .then(|| term.wrapping_sub(ambiguity.term))
        };
        let mut strays = FxHashMap::<_, i32>::default();
        for of_node in self.ambiguities.chunk_by(|one, next| one.edge.from == next.edge.from) {
            let from = of_node[0].edge.from as usize;
            if !changed[from] || self.nodes[from].is_opaque {
                continue;
            }
            let mut label = self.nodes[from].label;
            for of_edge in of_node.chunk_by(|one, next| one.term == next.term) {
                if let Some(difference) = of_edge.iter().find_map(exchange).filter(|it| *it != 0) {
                    label = label.wrapping_add(difference);
                    let Edge { from, to, offset, .. } = of_edge[0].edge;
                    *strays.entry((from, to, offset)).or_default() += 1;
                }
            }
            changed[from] = !is_known(label);
        }
        // The same node may also mean that address for itself.
        for edge in &self.edges {
            strays
                .get_mut(&(edge.from, edge.to, edge.offset))
                .into_iter()
                .for_each(|count| *count -= 1);
        }
        (
            changed,
            strays.into_iter().filter(|(_, count)| *count >= 0).map(|(edge, _)| edge).collect(),
        )
    }

    /// An address does not say how much is read from it, nor in which direction. So whoever points
    /// just before changed data, or at its end, has changed too.
    fn add_neighbours_users(&self, edges: &[Edge], changed: &mut [bool]) {
        let (first, data) = (self.data.start, &self.nodes[self.data.clone()]);
        let is_changed = |index: usize| {
            let node = &data[index];
            changed[first + index] && node.role != Role::Data(Shape::Slot) && !node.is_filling()
        };
        let suspects = Vec::from_iter((0..data.len()).filter(|index| is_changed(*index)));
        let (cuts, named) = (self.cuts_before(), self.named());
        let is_near = |edge: &&Edge| {
            let index = edge.to as usize - first;
            let (node, address) = (&data[index], data[index].range.start + u64::from(edge.offset));
            let next = suspects.partition_point(|suspect| *suspect <= index);
            let is_stray = match node.role {
                _ if self.nodes[edge.from as usize].role != Role::Code => false,
                Role::Data(Shape::Object | Shape::Table) => edge.offset > 0,
                Role::Data(Shape::Text) => edge.offset > 0 || !self.starts_text(index),
                role => role == Role::Data(Shape::Unknown),
            };
            let is_in_code = self.nodes[edge.from as usize].role == Role::Code;
            let names_up_to = |index: usize| named.partition_point(|node| *node <= first + index);
            let reach = |suspect: usize| match &data[suspect] {
                it if it.role == Role::Data(Shape::Vtable) => 0,
                it if it.name.is_some() && is_stray => STRAY_REACH,
                it if it.name.is_some() && is_in_code => EXACT_REACH,
                it if !is_stray || it.is_read || it.role == Role::Data(Shape::Table) => 0,
                _ if names_up_to(suspect) == names_up_to(index) => STRAY_REACH,
                _ => EXACT_REACH,
            };
            let after = suspects[next..]
                .iter()
                .map(|suspect| (*suspect, data[*suspect].range.start.saturating_sub(address)));
            let mut after = after.take_while(|(_, distance)| *distance <= STRAY_REACH);
            // Unnamed data belongs to one function, which has its start too if it has its end.
            let mut before = suspects[..next].iter().rev().take(2).map(|suspect| &data[*suspect]);
            suspects.get(next).is_some_and(|suspect| cuts[*suspect] - cuts[index] <= CUTS_IN_REACH)
                || after.any(|(suspect, distance)| distance <= reach(suspect))
                || before.any(|it| it.name.is_some() && it.range.end == address)
        };
        let into_data = |edge: &&Edge| {
            let is_exact = self.nodes[edge.from as usize].role == Role::Data(Shape::Vtable);
            edge.how == Use::Address && self.data.contains(&(edge.to as usize)) && !is_exact
        };
        let users = edges.iter().filter(|_| !suspects.is_empty()).filter(into_data).filter(is_near);
        users.for_each(|edge| changed[edge.from as usize] = true);
    }

    /// Whether the piece of data at `index` is not the rest of another string.
    fn starts_text(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| &self.nodes[self.data.start + before]);
        before.is_none_or(|it| it.role != Role::Data(Shape::Unknown) || it.is_blank)
    }

    /// For each piece of data, a running count of the places before it at which an object may end.
    /// One at which it must counts as more than any reach.
    fn cuts_before(&self) -> Vec<u32> {
        let (first, data) = (self.data.start, &self.nodes[self.data.clone()]);
        let mut first_users = vec![None; data.len()];
        for edge in self.edges.iter().filter(|edge| self.data.contains(&(edge.to as usize))) {
            first_users[edge.to as usize - first].get_or_insert(edge.from);
        }
        let mut counts = vec![0; data.len()];
        for index in 1..data.len() {
            let [before, node] = [&data[index - 1], &data[index]];
            let is_loose =
                |node: &Node| matches!(node.role, Role::Data(Shape::Unknown | Shape::Text));
            let weight = match before.role {
                _ if !is_loose(before) || !is_loose(node) => CUTS_IN_REACH + 1,
                _ if first_users[index].is_none_or(|it| Some(it) == first_users[index - 1]) => 0,
                Role::Data(Shape::Text) => CUTS_IN_REACH + 1,
                _ => 1,
            };
            counts[index] = counts[index - 1] + weight;
        }
        counts
    }
}

/// For each node, those that depend on it in a way that no probe shows.
struct Users {
    /// Where each node's users start in `all`.
    starts: Vec<u32>,
    all: Vec<u32>,
}

impl Users {
    fn new(graph: &Graph, edges: &[Edge], has_probe: &[bool]) -> Self {
        let is_unseen = |edge: &&Edge| {
            let to = edge.to as usize;
            let is_entry = edge.offset == 0 && edge.how != Use::Access;
            !(is_entry && graph.nodes[to].role == Role::Code && has_probe[to])
        };
        let edges = Vec::from_iter(edges.iter().filter(is_unseen));
        let mut starts = vec![0; graph.nodes.len() + 1];
        edges.iter().for_each(|edge| starts[edge.to as usize] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut all = vec![0; edges.len()];
        for edge in edges {
            starts[edge.to as usize] -= 1;
            all[starts[edge.to as usize] as usize] = edge.from;
        }
        Self { starts, all }
    }

    fn of(&self, node: usize) -> &[u32] {
        &self.all[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Marks the users of every marked node, and theirs.
    fn spread(&self, marks: &mut [bool]) {
        let mut open = Vec::from_iter((0..marks.len()).filter(|node| marks[*node]));
        while let Some(node) = open.pop() {
            let users = self.of(node).iter().map(|user| *user as usize);
            open.extend(users.filter(|user| !std::mem::replace(&mut marks[*user], true)));
        }
    }
}
