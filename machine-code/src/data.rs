//! Divides the data into pieces. A symbol says where its object ends. Strings and the tables that a
//! compiler makes have none, so those are cut wherever something points into them.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use crate::code::{Reference, Use};
use crate::functions::Function;
use crate::image::{Image, Kind, Section};
use crate::labels::STRAY_REACH;
use crate::{Name, hash, mix};

/// How far past a cut the end of a string is looked for.
const LONGEST_SHARED_ENDING: usize = 4096;
/// Numbers that lead to the starts of this many strings are no accident.
const FEWEST_STRINGS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// It has a symbol, which gives its size.
    Object,
    /// A table of virtual functions or a description of a type. No address of it or in it is a stray.
    Vtable,
    /// A string with its final zero.
    Text,
    /// Offsets from its own address.
    Table,
    /// An entry of the global offset table.
    Slot,
    /// All of a section that every run uses.
    Section,
    /// It may go on past the next cut.
    Unknown,
}

pub(crate) struct Piece<'a> {
    pub range: Range<u64>,
    pub name: Option<&'a [u8]>,
    pub shape: Shape,
    pub hash: u64,
    pub references: Vec<Reference>,
    pub imports: Vec<Name>,
    /// It is all zeros.
    pub is_blank: bool,
    /// Instructions read from it in place, and have what they read in their own hash.
    pub is_read: bool,
}

struct Table {
    range: Range<u64>,
    targets: Vec<Reference>,
    /// Otherwise it may be plain numbers.
    is_certain: bool,
    /// A hash of which entries lead to the end of their function.
    ends: u64,
}

/// In order of address.
pub(crate) fn read<'a>(image: &Image<'a>, functions: &[Function]) -> Vec<Piece<'a>> {
    let in_code = functions.iter().flat_map(|function| places_of_data(image, function));
    let in_data = image.pointers.iter().filter_map(|pointer| pointer.target);
    let mut cuts = Vec::from_iter(in_code.chain(in_data));
    cuts.extend(image.symbols.iter().filter(|it| !it.is_function).map(|it| it.address));
    sort(&mut cuts);
    let mut constants = Vec::from_iter(functions.iter().flat_map(|it| &it.body.constants).copied());
    sort(&mut constants);
    let tables = find_tables(image, functions, &cuts, &constants);
    let apart =
        Vec::from_iter(functions.iter().flat_map(|it| constants_apart(&it.body.constants, &cuts)));
    let ends = tables.iter().filter(|table| table.is_certain).map(|table| table.range.end);
    // Less than an entry before the next cut is filling, or an entry that a stray address has cut.
    let ends = Vec::from_iter(ends.filter(|end| within(&cuts, &(*end..end + 4)).is_empty()));
    cuts.extend(apart.into_iter().chain(ends));
    for table in &tables {
        cuts.extend(table.targets.iter().filter(|it| it.how == Use::Address).map(|it| it.target));
    }
    sort(&mut cuts);
    let mut reader =
        Reader { image, tables, constants, pieces: Vec::new(), masked: Vec::new(), gap_end: 0 };
    for section in &image.sections {
        match section.kind {
            Kind::Code | Kind::Stubs | Kind::Descriptions => {}
            Kind::Whole => {
                reader.add(section, section.range.clone(), Some(section.name), Shape::Section);
            }
            Kind::Slots => reader.add_slots(section),
            Kind::Constants | Kind::Variables => reader.add_objects(section, &cuts),
        }
    }
    reader.pieces
}

/// Those of a function's `constants` that only happen to follow an object. One that is copied piecemeal
/// is read from its start too.
fn constants_apart(constants: &[u64], cuts: &[u64]) -> Vec<u64> {
    let mut constants = constants.to_vec();
    sort(&mut constants);
    let is_apart = |constant: &u64| {
        let before = cuts[..cuts.partition_point(|cut| cut <= constant)].last();
        before.is_none_or(|before| constants.binary_search(before).is_err())
    };
    constants.iter().copied().filter(is_apart).collect()
}

/// Where `function` shows that an object starts. An odd address just before a table that it uses is
/// more likely to be that table's, less an offset.
fn places_of_data(image: &Image, function: &Function) -> impl Iterator<Item = u64> {
    let references = function.body.references.iter();
    let targets =
        references.filter(|it| matches!(it.how, Use::Address | Use::Access)).map(|it| it.target);
    let is_table = |start: &u64| {
        image
            .symbols_in(&(*start..start.saturating_add(1)))
            .iter()
            .any(|it| it.size > 0 && !it.is_function)
    };
    let all = targets.clone();
    let tables = LazyCell::new(move || BTreeSet::from_iter(all.filter(is_table)));
    targets.filter(move |target| {
        let is_text = || image.bytes_from(*target).iter().take(2).all(u8::is_ascii_graphic);
        let ahead = *target..=target.saturating_add(STRAY_REACH);
        target % 2 == 0 || is_text() || tables.range(ahead).next().is_none()
    })
}

fn sort(addresses: &mut Vec<u64>) {
    addresses.sort_unstable();
    addresses.dedup();
}

fn within<'a>(addresses: &'a [u64], range: &Range<u64>) -> &'a [u64] {
    let first = |address| addresses.partition_point(|it| *it < address);
    &addresses[first(range.start)..first(range.end.max(range.start))]
}

/// The tables of offsets that a `switch` becomes: of its cases, or of the strings that it chooses among.
fn find_tables(
    image: &Image,
    functions: &[Function],
    cuts: &[u64],
    constants: &[u64],
) -> Vec<Table> {
    let mut tables = Vec::new();
    for function in functions {
        let body = &function.body;
        if !body.has_indirect_jump && !body.may_use_table {
            continue;
        }
        for start in body.references.iter().filter(|it| it.how == Use::Address).map(|it| it.target)
        {
            let Some(section) = image.section(start).filter(|it| it.kind == Kind::Constants) else {
                continue;
            };
            let next = |places| within(places, &(start + 1..section.range.end)).first().copied();
            let end =
                next(cuts).into_iter().chain(next(constants)).min().unwrap_or(section.range.end);
            let entries =
                image.bytes_from(start).as_chunks().0.iter().take((end - start) as usize / 4);
            let targets =
                entries.map(|it| start.wrapping_add_signed(i32::from_le_bytes(*it).into()));
            let of_cases = || table_of_cases(image, function, start, targets.clone());
            tables.extend(of_cases().or_else(|| other_table(image, function, start, targets)));
        }
    }
    tables.sort_by_key(|table| (table.range.start, !table.is_certain));
    tables.dedup_by_key(|table| table.range.start);
    tables
}

fn table_of_cases(
    image: &Image,
    function: &Function,
    start: u64,
    targets: impl Iterator<Item = u64>,
) -> Option<Table> {
    let own = function.range.start..=function.range.end;
    let is_code = |target: &u64| {
        own.contains(target) || image.section(*target).is_some_and(|it| it.kind == Kind::Code)
    };
    let cases =
        function.body.has_indirect_jump.then(|| Vec::from_iter(targets.take_while(is_code)))?;
    // A case that cannot happen is at the function's end, where another function may start.
    let is_end = |target: u64| target == function.range.end;
    let ends = cases.iter().fold(0, |ends, target| mix(ends, is_end(*target).into()));
    cases.iter().any(|target| own.contains(target)).then_some(())?;
    // One entry may be a string of three letters, and no compiler gives such a table a name.
    let is_certain =
        cases.len() > 1 && image.symbols_in(&(start..start + 1)).iter().all(|it| it.size == 0);
    let cases = cases.into_iter().map(|target| target - u64::from(is_end(target)));
    let table = Table::new(start, cases, is_certain.then_some(Use::Branch));
    Some(Table { ends, ..table })
}

/// A table that leads to data, or only into the cold part of its function.
fn other_table(
    image: &Image,
    function: &Function,
    start: u64,
    targets: impl Iterator<Item = u64> + Clone,
) -> Option<Table> {
    let is_place = |target: &u64| *target != start && image.section(*target).is_some();
    let (places, mut rest) = (targets.clone().take_while(is_place), targets.skip_while(is_place));
    if function.body.relative_tables.contains(&start) {
        return Some(Table::new(start, places, Some(Use::Address)))
            .filter(|it| !it.range.is_empty());
    }
    let name = image.symbols_in(&(start..start + 1)).iter().find(|symbol| symbol.size > 0);
    let is_made =
        name.is_none_or(|it| it.name.starts_with(b"reltable.") || it.name.ends_with(b".rel"));
    let places = is_made.then(|| Vec::from_iter(places)).filter(|places| !places.is_empty())?;
    let starts_text = |target: &&u64| {
        let is_constant = image.section(**target).is_some_and(|it| it.kind == Kind::Constants);
        let text = image.bytes_from(**target - 1).strip_prefix(&[0]).filter(|_| is_constant);
        text.and_then(|text| text.first_chunk::<2>())
            .is_some_and(|it| it.iter().all(u8::is_ascii_graphic))
    };
    let is_whole = rest.all(|target| target == start);
    let texts = Vec::from_iter(places.iter().filter(starts_text));
    let is_certain = is_whole
        && BTreeSet::from_iter(&texts).len() >= FEWEST_STRINGS
        && 2 * texts.len() > places.len();
    Some(Table::new(start, places.into_iter(), is_certain.then_some(Use::Address)))
}

impl Table {
    /// `how` is absent if the entries may be plain numbers.
    fn new(start: u64, targets: impl Iterator<Item = u64>, how: Option<Use>) -> Self {
        let targets = targets.map(|target| Reference { target, how: how.unwrap_or(Use::Guess) });
        let targets = Vec::from_iter(targets);
        Self {
            range: start..start + 4 * targets.len() as u64,
            targets,
            is_certain: how.is_some(),
            ends: 0,
        }
    }
}

struct Reader<'i, 'a> {
    image: &'i Image<'a>,
    tables: Vec<Table>,
    constants: Vec<u64>,
    pieces: Vec<Piece<'a>>,
    masked: Vec<u8>,
    /// Where the unnamed data that is being cut ends.
    gap_end: u64,
}

impl<'a> Reader<'_, 'a> {
    fn add_slots(&mut self, section: &Section) {
        let mut start = section.range.start;
        while start < section.range.end {
            let is_pair =
                self.image.pointers_in(&(start..start + 1)).iter().any(|it| it.starts_pair);
            let end = (start + if is_pair { 16 } else { 8 }).min(section.range.end);
            self.add(section, start..end, None, Shape::Slot);
            start = end;
        }
    }

    fn add_objects(&mut self, section: &Section, cuts: &[u64]) {
        let is_constant = section.kind == Kind::Constants;
        // Rust numbers these, and puts a hash of their module in their names.
        let is_named = |name: &[u8]| !(is_constant && name.starts_with(b"anon."));
        let symbols = self.image.symbols_in(&section.range).iter().filter(|it| it.size > 0);
        let (mut symbols, mut end) = (symbols.peekable(), section.range.start);
        while let Some(symbol) = symbols.next() {
            self.add_unnamed(section, end..symbol.address, cuts);
            end = symbol.address + symbol.size;
            while let Some(inner) = symbols.next_if(|next| next.address < end) {
                end = end.max(inner.address + inner.size);
            }
            end = end.min(section.range.end);
            let shape = if matches!(symbol.name, [b'_', b'Z', b'T', b'V' | b'I' | b'T' | b'C', ..])
            {
                Shape::Vtable
            } else {
                Shape::Object
            };
            self.add(
                section,
                symbol.address..end,
                Some(symbol.name).filter(|it| is_named(it)),
                shape,
            );
        }
        self.add_unnamed(section, end..section.range.end, cuts);
    }

    fn add_unnamed(&mut self, section: &Section, gap: Range<u64>, cuts: &[u64]) {
        if gap.is_empty() {
            return;
        }
        self.gap_end = gap.end;
        let cuts = if section.kind == Kind::Constants { within(cuts, &gap) } else { &[] };
        let mut start = gap.start;
        for end in cuts.iter().copied().filter(|cut| *cut > gap.start).chain([gap.end]) {
            self.add(section, start..end, None, Shape::Unknown);
            start = end;
        }
    }

    fn add(
        &mut self,
        section: &Section,
        range: Range<u64>,
        name: Option<&'a [u8]>,
        mut shape: Shape,
    ) {
        let (offset, size) = (range.start - section.range.start, range.end - range.start);
        let up_to =
            |end: u64| section.bytes.get(offset as usize..(end - section.range.start) as usize);
        let mut bytes = up_to(range.end).unwrap_or_default();
        let pointers = self.image.pointers_in(&range);
        let tables = &self.tables[self.tables.partition_point(|it| it.range.start < range.start)..];
        let tables = &tables[..tables.iter().take_while(|it| it.range.start < range.end).count()];
        let targets = pointers.iter().filter_map(|pointer| pointer.target);
        let mut references =
            Vec::from_iter(targets.map(|target| Reference { target, how: Use::Address }));
        // No table that a compiler made starts in the middle of an object.
        let is_table =
            |it: &&Table| it.is_certain || name.is_none() || it.range.start == range.start;
        references.extend(tables.iter().filter(is_table).flat_map(|table| &table.targets));
        // The parts that hold addresses, and what else is to be said of each.
        let of_pointers =
            pointers.iter().map(|it| (it.at..it.at + if it.is_guess { 0 } else { 8 }, it.meaning));
        let of_tables =
            tables.iter().filter(|it| it.is_certain).map(|it| (it.range.clone(), it.ends));
        let (mut parts, mut meaning) = (of_pointers.chain(of_tables).peekable(), 0);
        if parts.peek().is_some() {
            self.masked.clear();
            self.masked.extend(bytes);
            for (part, more) in parts {
                let place = |at: u64| (at.clamp(range.start, range.end) - range.start) as usize;
                self.masked.get_mut(place(part.start)..place(part.end)).unwrap_or_default().fill(0);
                meaning = mix(meaning, mix(part.start.wrapping_sub(range.start), more));
            }
            bytes = &self.masked;
            if shape == Shape::Unknown && tables.iter().any(|table| table.is_certain) {
                shape = Shape::Table;
            }
        } else if shape == Shape::Unknown && section.kind == Kind::Constants {
            (bytes, shape) = as_text(up_to(self.gap_end).unwrap_or_default(), bytes.len());
        }
        // The zeros after an unnamed piece depend on how the next one is aligned.
        let used = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        let extent = match shape {
            // Two variables are not the same for having the same value.
            Shape::Unknown if section.kind == Kind::Variables => mix(offset, size),
            Shape::Unknown | Shape::Text | Shape::Table => 0,
            _ => size,
        };
        self.pieces.push(Piece {
            hash: mix(mix(hash(&bytes[..used]), meaning), mix(extent, section.kind as u64)),
            imports: pointers.iter().filter_map(|pointer| pointer.import).collect(),
            is_blank: meaning == 0 && used == 0,
            is_read: !within(&self.constants, &range).is_empty(),
            range,
            name,
            shape,
            references,
        });
    }
}

/// The first `length` bytes of `rest`, or more if a linker has made the end of this string serve as
/// another.
fn as_text(rest: &[u8], length: usize) -> (&[u8], Shape) {
    let is_text = |byte: &&u8| **byte >= b' ' || b"\t\n\r\x1b".contains(byte);
    let text = rest.iter().take(length + LONGEST_SHARED_ENDING).take_while(is_text).count();
    match rest.get(text).filter(|_| str::from_utf8(&rest[..text]).is_ok()) {
        Some(0) if text >= length => (&rest[..text], Shape::Unknown),
        // A shorter one could be the start of a table of numbers.
        Some(0) if text > 1 && rest[text..length].iter().all(|byte| *byte == 0) => {
            (&rest[..text], Shape::Text)
        }
        _ => (&rest[..length], Shape::Unknown),
    }
}
