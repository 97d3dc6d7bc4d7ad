//! The functions, data and exports of one build, with their labels and who refers to whom.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::code::{self, Reference, Use};
use crate::data::{self, Piece, Shape};
use crate::functions::Function;
use crate::image::{Image, Kind};
use crate::labels::{self, Ambiguity};
use crate::{Name, hash, mix};

/// A bucket of [`Places`] has this many bytes.
const BUCKET: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A function with a name, or other code.
    Code,
    Data(Shape),
    /// A symbol that other files can use.
    Export,
    /// What the loader is told.
    Start,
}

pub(crate) struct Node {
    pub range: Range<u64>,
    pub name: Option<Name>,
    pub role: Role,
    pub label: u64,
    /// Nothing can be said about what it means.
    pub is_opaque: bool,
    pub is_blank: bool,
    /// Instructions read its bytes in place. If it is code, those cannot give way to a probe.
    pub is_read: bool,
    pub looks_up_symbols: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    /// From the start of its target.
    pub offset: u32,
    pub how: Use,
}

pub(crate) struct Graph {
    /// The functions in their own order, then the data in order of address, then the rest.
    pub nodes: Vec<Node>,
    pub data: Range<usize>,
    /// In order of their source.
    pub edges: Vec<Edge>,
    /// What stands for each node in the labels of those that refer to it.
    pub identities: Vec<u64>,
    pub ambiguities: Vec<Ambiguity>,
    pub function_names: FxHashMap<Name, Box<[u8]>>,
}

impl Graph {
    /// Also tells each function where others enter it.
    pub fn new(image: &Image, functions: &mut [Function]) -> Self {
        let pieces = data::read(image, functions);
        let data = functions.len()..functions.len() + pieces.len();
        let mut nodes = Vec::from_iter(functions.iter().map(Node::of_function));
        nodes.extend(pieces.iter().map(Node::of_piece));
        let mut linker = Linker { image, places: Places::new(&nodes), nodes, edges: Vec::new() };
        let lists = functions.iter().map(|it| &it.body.references);
        for (from, list) in lists.chain(pieces.iter().map(|it| &it.references)).enumerate() {
            list.iter().for_each(|reference| linker.link(from, *reference));
        }
        for export in &image.exports {
            linker.add(Some(export.name), Role::Export, export.meaning, export.target.as_slice());
        }
        let whole = pieces.iter().filter(|piece| piece.shape == Shape::Section);
        let entries = image.entries.iter().copied().chain(whole.map(|piece| piece.range.start));
        linker.add(None, Role::Start, image.settings, &Vec::from_iter(entries));
        let Linker { mut nodes, edges, .. } = linker;
        for edge in edges.iter().filter(|edge| edge.how != Use::FallThrough) {
            if let Some(function) = functions.get_mut(edge.to as usize) {
                function.body.add_label(edge.offset.into());
                nodes[edge.to as usize].is_read |= edge.how == Use::Access;
            }
        }
        let named = functions.iter().zip(&nodes).filter_map(|(it, node)| node.name.zip(it.name));
        let function_names = named.map(|(name, text)| (name, text.into())).collect();
        let mut graph = Self {
            nodes,
            data,
            edges,
            identities: Vec::new(),
            ambiguities: Vec::new(),
            function_names,
        };
        labels::complete(&mut graph, functions);
        graph
    }
}

impl Node {
    fn new(range: Range<u64>, name: Option<Name>, role: Role, hash: u64) -> Self {
        let label = mix(hash, name.unwrap_or_default().0);
        let (is_opaque, is_blank, is_read, looks_up_symbols) = Default::default();
        Self { range, name, role, label, is_opaque, is_blank, is_read, looks_up_symbols }
    }

    pub fn is_filling(&self) -> bool {
        self.is_blank && self.name.is_none()
    }

    fn of_function(function: &Function) -> Self {
        let Function { range, name, body, .. } = function;
        let node = Self::new(range.clone(), name.map(Name::of), Role::Code, body.hash);
        Self { is_opaque: body.is_opaque, ..node }
    }

    fn of_piece(piece: &Piece) -> Self {
        let Piece { range, name, shape, hash, is_blank, is_read, imports, .. } = piece;
        let node = Self::new(range.clone(), name.map(Name::of), Role::Data(*shape), *hash);
        let looks_up_symbols = imports.iter().any(|name| name.looks_up_symbols());
        Self { is_blank: *is_blank, is_read: *is_read, looks_up_symbols, ..node }
    }
}

/// Finds the node at an address. There are millions of references, so it seldom searches.
struct Places {
    /// Where each node starts, in order.
    starts: Vec<(u64, u32)>,
    /// For each bucket, how many nodes start before it.
    before: Vec<u32>,
}

impl Places {
    fn new(nodes: &[Node]) -> Self {
        let mut starts = Vec::from_iter(nodes.iter().map(|node| node.range.start).zip(0..));
        starts.sort();
        let mut before = Vec::new();
        for (count, (start, _)) in (0..).zip(&starts) {
            before.resize((start / BUCKET + 1) as usize, count);
        }
        Self { starts, before }
    }

    /// The position in `starts` of the first node that starts after `address`.
    fn after(&self, address: u64) -> usize {
        let first = self.before.get((address / BUCKET) as usize);
        let first = first.map_or(self.starts.len(), |count| *count as usize);
        first + self.starts[first..].iter().take_while(|(start, _)| *start <= address).count()
    }
}

struct Linker<'a> {
    image: &'a Image<'a>,
    places: Places,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

impl Linker<'_> {
    fn add(&mut self, name: Option<Name>, role: Role, hash: u64, targets: &[u64]) {
        self.nodes.push(Node::new(0..0, name, role, hash));
        for &target in targets {
            self.link(self.nodes.len() - 1, Reference { target, how: Use::Address });
        }
    }

    fn link(&mut self, from: usize, Reference { target, how }: Reference) {
        let after = self.places.after(target);
        let node_at = |position: Option<usize>| self.places.starts.get(position?).copied();
        let before = node_at(after.checked_sub(1));
        let inside = before.filter(|(_, node)| self.nodes[*node as usize].range.contains(&target));
        if let Some((start, to)) = inside {
            let offset = (target - start) as u32;
            return self.edges.push(Edge { from: from as u32, to, offset, how });
        }
        let section = self.image.section(target);
        let place = match section.map(|section| section.kind) {
            Some(Kind::Stubs) if how.is_certain() => {
                let is_slot =
                    |slot: &u64| self.image.section(*slot).is_some_and(|it| it.kind == Kind::Slots);
                match code::slot_of_stub(self.image, target).filter(is_slot) {
                    Some(target) => self.link(from, Reference { target, how: Use::Access }),
                    // Where numbers are guessed to be addresses, most such guesses are wrong.
                    None => {
                        self.nodes[from].is_opaque |= how == Use::Branch || !self.image.is_fixed
                    }
                }
                return;
            }
            // Filling leads to the function after it.
            Some(Kind::Code | Kind::Stubs) => {
                let Some((start, to)) = node_at(Some(after)) else {
                    return self.note(from, how, 0);
                };
                let edge = Edge { from: from as u32, to, offset: 0, how };
                let here = self.image.symbols_in(&(target..target + 1));
                let has_next = section.is_some_and(|section| section.range.contains(&start));
                if has_next && here.iter().any(|symbol| symbol.is_function) {
                    // An empty function, which is among the next one's twins.
                    return self.edges.push(edge);
                }
                self.edges.push(Edge { how: Use::FallThrough, ..edge });
                return self.note(from, how, 0);
            }
            Some(_) => section.map_or(0, |section| match section.name.starts_with(b".note") {
                true => hash(section.bytes),
                false => hash(section.name),
            }),
            // The end of a section, or the file's header.
            None => match before.filter(|(_, node)| self.nodes[*node as usize].range.end == target)
            {
                Some((start, to)) => {
                    let offset = (target - start) as u32;
                    return self.edges.push(Edge { from: from as u32, to, offset, how });
                }
                None => return self.link_beside(from, target, how, after),
            },
        };
        self.note(from, how, place);
    }

    /// An address between sections stands for the data after it, as `table - 4` does.
    fn link_beside(&mut self, from: usize, target: u64, how: Use, after: usize) {
        let next = self.places.starts.get(after).copied().filter(|_| self.image.holds(target));
        if let Some((_, to)) = next {
            self.edges.push(Edge { from: from as u32, to, offset: 0, how });
        }
        self.note(from, how, next.map_or(0, |(start, _)| start - target));
    }

    /// Adds a reference that has no edge of its own to the label.
    fn note(&mut self, from: usize, how: Use, place: u64) {
        if how.is_certain() {
            let earlier = self.edges.iter().rev().take_while(|edge| edge.from as usize == from);
            let position =
                earlier.take(u16::MAX.into()).filter(|edge| edge.how.is_certain()).count() as u64;
            self.nodes[from].label = mix(self.nodes[from].label, mix(place, position));
        }
    }
}
