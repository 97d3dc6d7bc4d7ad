//! Adds to each node's label what it refers to: by name, unless several nodes or none have that name.

use rustc_hash::FxHashMap;

use crate::code::Use;
use crate::data::Shape;
use crate::functions::Function;
use crate::graph::{Edge, Graph, Node, Role};
use crate::{Name, hash, mix};

/// A compiler turns `table[i - 1]` into `(table - 4)[i]`. This is how far before its object an address
/// is taken to be.
pub(crate) const STRAY_REACH: u64 = 1024;
/// Data without a name of its own is known by what it holds, down to this many pointers.
const DEPTH: usize = 16;

/// An address that may belong to a neighbour of its target: the end of a table, a place before one, or
/// a function with no instructions.
pub(crate) struct Ambiguity {
    pub edge: Edge,
    /// Stands for the reference and that other meaning, in any build.
    pub key: u64,
    /// What the target adds to the label.
    pub term: u64,
    /// The neighbour comes after the address.
    pub is_ahead: bool,
}

pub(crate) fn complete(graph: &mut Graph, functions: &[Function]) {
    let edges = Vec::from_iter(graph.edges.iter().copied().filter(|edge| edge.how.is_certain()));
    let lists = Vec::from_iter(edges.chunk_by(|one, next| one.from == next.from));
    graph.identities = identities(graph, functions, &lists);
    let mut ambiguities = Vec::new();
    lists.iter().for_each(|list| find_ambiguities(graph, functions, list, &mut ambiguities));
    graph.ambiguities = ambiguities;
    for list in lists {
        let node = &mut graph.nodes[list[0].from as usize];
        node.label = sum(node.label, list, &graph.identities, |_| true);
    }
}

fn term(index: usize, edge: &Edge, identities: &[u64]) -> u64 {
    mix(identities[edge.to as usize], (index as u64) << 32 | u64::from(edge.offset))
}

/// A label is a sum, so that a comparison can exchange one term.
fn sum(own: u64, list: &[Edge], identities: &[u64], counts: impl Fn(&Edge) -> bool) -> u64 {
    let edges = list.iter().enumerate().filter(|(_, edge)| counts(edge));
    edges.map(|(index, edge)| term(index, edge, identities)).fold(own, u64::wrapping_add)
}

fn empty_twins<'a>(functions: &'a [Function], edge: &Edge) -> &'a [&'a [u8]] {
    let function = functions.get(edge.to as usize).filter(|_| edge.offset == 0);
    function.map_or(&[], |function| &function.empty_twins)
}

fn identities(graph: &Graph, functions: &[Function], lists: &[&[Edge]]) -> Vec<u64> {
    let mut counts = FxHashMap::<Name, u32>::default();
    for name in graph.nodes[..graph.data.end].iter().filter_map(|node| node.name) {
        *counts.entry(name).or_default() += 1;
    }
    let unique = |node: &Node| node.name.filter(|name| counts.get(name) == Some(&1));
    let identity = |node| unique(node).map_or(node.label, |name| name.0);
    let mut identities = Vec::from_iter(graph.nodes.iter().map(identity));
    let source = |list: &[Edge]| &graph.nodes[list[0].from as usize];
    let mut open = Vec::from_iter(lists.iter().filter(|list| unique(source(list)).is_none()));
    for _ in 0..DEPTH {
        let next = Vec::from_iter(open.iter().map(|list| {
            // Virtual functions are the ones that are empty.
            let is_vtable = source(list).role == Role::Data(Shape::Vtable);
            let counts = |edge: &Edge| !is_vtable || empty_twins(functions, edge).is_empty();
            sum(source(list).label, list, &identities, counts)
        }));
        let mut has_moved = vec![false; identities.len()];
        for (from, label) in open.iter().map(|list| list[0].from as usize).zip(next) {
            has_moved[from] = std::mem::replace(&mut identities[from], label) != label;
        }
        open.retain(|list| list.iter().any(|edge| has_moved[edge.to as usize]));
    }
    identities
}

/// For the edges of one node, whose label is still its own hash.
fn find_ambiguities(
    graph: &Graph,
    functions: &[Function],
    list: &[Edge],
    found: &mut Vec<Ambiguity>,
) {
    let Graph { nodes, identities, .. } = graph;
    let is_table =
        |node: &usize| matches!(nodes[*node].role, Role::Data(Shape::Object | Shape::Unknown));
    let mut tables = Vec::from_iter(list.iter().map(|edge| edge.to as usize).filter(is_table));
    tables.sort_unstable();
    tables.dedup();
    for (index, edge) in list.iter().enumerate().filter(|(_, edge)| edge.how != Use::Access) {
        let (to, target) = (edge.to as usize, &nodes[edge.to as usize]);
        let address = target.range.start + u64::from(edge.offset);
        let ended = tables[..tables.partition_point(|table| *table < to)].last();
        let ended = ended.filter(|table| nodes[**table].range.end == address);
        let is_stray = (edge.offset > 0 || target.name.is_none()) && graph.data.contains(&to);
        let after = tables[tables.partition_point(|table| *table <= to)..].iter();
        let mut near =
            after.take_while(|it| is_stray && nodes[**it].range.start <= address + STRAY_REACH);
        let ahead = near.find(|table| nodes[**table].name.is_some() && !nodes[**table].is_blank);
        let meaning = |table: &usize| {
            mix(identities[*table], address.wrapping_sub(nodes[*table].range.start))
        };
        let empty = empty_twins(functions, edge).iter().map(|name| hash(name));
        let behind = empty.chain(ended.map(meaning)).map(|other| (other, false));
        for (other, is_ahead) in behind.chain(ahead.map(|table| (meaning(table), true))) {
            let key = mix(mix(nodes[edge.from as usize].label, index as u64), other);
            found.push(Ambiguity {
                edge: *edge,
                key,
                term: term(index, edge, identities),
                is_ahead,
            });
        }
    }
}
