//! Divides the code into functions, and decodes them all.

use std::ops::Range;

use crate::Unreadable;
use crate::code::{self, Body, Use};
use crate::image::{Image, Kind, Section};
use crate::unwind::{self, Frames};

/// Less than this is not worth a thread.
const FUNCTIONS_FOR_A_THREAD: usize = 2000;

pub(crate) struct Function<'a> {
    pub range: Range<u64>,
    /// Where the filling after it ends.
    pub room_end: u64,
    /// Absent for code, or data among it, that no symbol calls a function.
    pub name: Option<&'a [u8]>,
    /// Functions with no instructions, which a compiler makes of one that must never be called. They
    /// have the address of whichever comes next, or of the filling before it.
    pub empty_twins: Vec<&'a [u8]>,
    pub body: Body,
}

/// In order of address.
pub(crate) fn read<'a>(image: &Image<'a>, threads: usize) -> Result<Vec<Function<'a>>, Unreadable> {
    let (frames, mut functions) = (Frames::read(image)?, Vec::new());
    for section in image.sections.iter().filter(|section| section.kind == Kind::Code) {
        divide(image, section, &mut functions);
    }
    let starts = Vec::from_iter(functions.iter().map(|it| (it.range.start, it.is_cold_part())));
    let decode = |function: &mut Function, buffer: &mut Vec<u8>| {
        let Range { start, end } = function.range;
        let own = frames.within(start, end);
        let leaves = |from| {
            let next = starts.binary_search_by_key(&end, |(start, _)| *start);
            next.is_ok_and(|next| starts[next].1 || frames.may_be_empty_at(own, from))
        };
        function.body = code::decode(image, &function.range, leaves, buffer);
        if function.name.is_some_and(|name| name.ends_with(b"register_tm_clones")) {
            // The C runtime compares the ends of an empty table, which is wherever another section starts.
            function.body.references.retain(|reference| reference.how != Use::Address);
        }
        own.iter().for_each(|frame| unwind::add_handlers(image, frame, start, &mut function.body));
    };
    let share = functions.len().div_ceil(threads.max(1)).max(FUNCTIONS_FOR_A_THREAD);
    let shares = std::sync::Mutex::new(functions.chunks_mut(share));
    let work = || {
        let mut buffer = Vec::new();
        while let Some(share) = shares.lock().ok().and_then(|mut shares| shares.next()) {
            share.iter_mut().for_each(|function| decode(function, &mut buffer));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..starts.len().div_ceil(share) {
            // Without more threads, this one does it all.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    Ok(functions)
}

impl Function<'_> {
    /// Whether it is the rarely run part of another function, which jumps to it with its stack in use.
    pub fn is_cold_part(&self) -> bool {
        let has = |name: &[u8], part: &[u8]| name.windows(part.len()).any(|it| it == part);
        self.name.is_some_and(|name| {
            name.contains(&b'.') && (has(name, b".cold") || has(name, b".__part."))
        })
    }
}

fn divide<'a>(image: &Image<'a>, section: &Section, functions: &mut Vec<Function<'a>>) {
    let places = image.symbols_in(&section.range).chunk_by(|one, next| one.address == next.address);
    let (mut places, mut end) = (places.peekable(), section.range.start);
    let used = |range: Range<u64>| code::without_filling(image.code(&range).unwrap_or_default());
    let first = functions.len();
    let mut empty_before = Vec::new();
    let mut add = |range: Range<u64>, name, empty: Vec<_>| {
        empty_before.extend(empty);
        if !range.is_empty() {
            let (room_end, body) = (section.range.end, Body::default());
            let empty_twins = std::mem::take(&mut empty_before);
            functions.push(Function { range, room_end, name, empty_twins, body });
        }
    };
    while let Some(symbols) = places.next() {
        let (symbol, start) = (&symbols[0], symbols[0].address);
        add(end..end + used(end..start) as u64, None, Vec::new());
        end = (start + symbol.size).min(section.range.end);
        // A symbol inside another is a label of it.
        while let Some(inner) = places.next_if(|next| next[0].address < end) {
            end = end.max(inner[0].address + inner[0].size).min(section.range.end);
        }
        let next = places.peek().map_or(section.range.end, |next| next[0].address);
        if symbol.size == 0 {
            end = start + used(start..next) as u64;
        }
        let has_other_code = symbol.size > 0 || start == end;
        let empty = symbols.iter().filter(|it| it.is_function && it.size == 0 && has_other_code);
        add(
            start..end,
            symbol.is_function.then_some(symbol.name),
            empty.map(|it| it.name).collect(),
        );
    }
    add(end..end + used(end..section.range.end) as u64, None, Vec::new());
    for index in first + 1..functions.len() {
        functions[index - 1].room_end = functions[index].range.start;
    }
}
