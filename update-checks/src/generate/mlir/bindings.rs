//! Which names in a chunk of output stand for the same thing.
//!
//! The printer uses `%0` or `^bb1` again in a region beside the first, so a name alone does not say.

use std::collections::HashMap;

use super::syntax::Line;

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// Of the operation with this name.
    Result(&'a str),
    Argument,
    Block,
    /// Defined on this line of the chunk.
    Alias(usize),
}

pub(super) struct Bindings<'a> {
    pub kinds: Vec<Kind<'a>>,
    /// For each of each line's names, an index into `kinds`. `#1` and `!llvm.ptr` have none.
    pub mentions: Vec<Vec<Option<usize>>>,
}

/// The region that a line is in, and the one that the next line is in.
#[derive(Clone, Copy)]
struct Place {
    here: usize,
    inner: usize,
}

#[derive(Default)]
struct Resolver<'a> {
    kinds: Vec<Kind<'a>>,
    parents: Vec<Option<usize>>,
    in_regions: HashMap<(usize, &'a str), usize>,
    /// Each name's definitions, with their lines.
    aliases: HashMap<&'a str, Vec<(usize, usize)>>,
}

impl<'a> Bindings<'a> {
    pub fn new(lines: &[Line<'a>]) -> Self {
        let mut resolver = Resolver::default();
        let places = resolver.places(lines);
        // Definitions come first, because a use may be printed above its definition.
        for (at, line) in lines.iter().enumerate() {
            resolver.note_definitions(at, line, places[at]);
        }
        let mut mentions = Vec::with_capacity(lines.len());
        for (at, line) in lines.iter().enumerate() {
            let names = line.names.iter().map(|name| &line.code[name.clone()]);
            mentions.push(names.map(|name| resolver.resolve(name, at, places[at])).collect());
        }
        Bindings { kinds: resolver.kinds, mentions }
    }
}

impl<'a> Resolver<'a> {
    fn places(&mut self, lines: &[Line]) -> Vec<Place> {
        self.parents.push(None);
        let mut inner = 0;
        let place = |line: &Line| {
            let here = (0..line.closes).fold(inner, |region, _| self.parents[region].unwrap_or(0));
            inner = (0..line.opens).fold(here, |parent, _| {
                self.parents.push(Some(parent));
                self.parents.len() - 1
            });
            Place { here, inner }
        };
        lines.iter().map(place).collect()
    }

    fn note_definitions(&mut self, at: usize, line: &Line<'a>, place: Place) {
        let end =
            if line.code.starts_with('^') { Some(usize::MAX) } else { line.after_assignment() };
        for range in line.names.iter().take_while(|name| name.start < end.unwrap_or(0)) {
            let name = &line.code[range.clone()];
            match (line.code.as_bytes()[0], name.as_bytes()[0]) {
                (b'%', b'%') => _ = self.bind(place.here, name, Kind::Result(line.operation())),
                (b'^', b'%') => _ = self.bind(place.here, name, Kind::Argument),
                (b'#' | b'!', _) if range.start == 0 && line.indent == 0 => {
                    self.aliases.entry(name).or_default().push((at, self.kinds.len()));
                    self.kinds.push(Kind::Alias(at));
                }
                _ => {}
            }
        }
    }

    fn bind(&mut self, region: usize, name: &'a str, kind: Kind<'a>) -> usize {
        *self.in_regions.entry((region, name)).or_insert_with(|| {
            self.kinds.push(kind);
            self.kinds.len() - 1
        })
    }

    fn resolve(&mut self, name: &'a str, at: usize, place: Place) -> Option<usize> {
        match name.as_bytes()[0] {
            b'^' => Some(self.bind(place.here, name, Kind::Block)),
            b'%' => {
                let mut outwards = std::iter::successors(Some(place.here), |&of| self.parents[of]);
                let visible = outwards.find_map(|region| self.in_regions.get(&(region, name)));
                // A custom form names the arguments of its region anywhere on its line.
                Some(
                    visible
                        .copied()
                        .unwrap_or_else(|| self.bind(place.inner, name, Kind::Argument)),
                )
            }
            _ => {
                // The aliases of locations are printed after their uses.
                let definitions = self.aliases.get(name)?;
                let above = definitions.partition_point(|(line, _)| *line <= at);
                Some(definitions[above.saturating_sub(1)].1)
            }
        }
    }
}
