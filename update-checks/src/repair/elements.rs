//! A pattern as the words, marks, regexes and variables that a repair keeps or loses whole.

use std::borrow::Cow;

use alight_filecheck::{CheckFile, Directive, Matcher, PieceKind};
use bstr::ByteSlice;

/// What may stand before a name, and belongs to it.
pub(super) const SIGILS: &[u8] = b"%@!$#^";

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word(*byte)).filter(|word| !word.is_empty())
}

/// The length of the word, run of blanks or single mark that `text` starts with.
pub(super) fn token_length(text: &[u8]) -> usize {
    let run = |class: fn(u8) -> bool| text.iter().take_while(|byte| class(**byte)).count();
    run(is_word).max(run(is_blank)).max(1).min(text.len())
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Demand<'a> {
    Word,
    Blank,
    Mark,
    /// A variable or an expression, with its value if it has one.
    Value(Option<Cow<'a, [u8]>>),
    /// A use of what the same pattern captures.
    Repeat,
    /// The regex of the directive's piece with this index.
    Regex(usize),
}

#[derive(Clone)]
pub(super) struct Element<'a> {
    /// As the test has it, with any sigil.
    pub written: &'a [u8],
    /// In `%[[X]]` the sigil is part of the name.
    pub sigil: Option<u8>,
    pub demand: Demand<'a>,
    pub defines: Option<&'a str>,
    pub uses: Vec<&'a str>,
    /// It is in a later lane of a vector whose lanes are all the same, as in `<i8 5, i8 5>`.
    pub is_repeated: bool,
}

impl<'a> Element<'a> {
    fn new(written: &'a [u8], demand: Demand<'a>) -> Self {
        Self { written, sigil: None, demand, defines: None, uses: Vec::new(), is_repeated: false }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.demand, Demand::Word | Demand::Blank | Demand::Mark)
    }

    /// Without its sigil.
    pub fn piece(&self) -> &[u8] {
        &self.written[usize::from(self.sigil.is_some())..]
    }

    /// Whether it is C++'s `[[gnu::hot]]`, which FileCheck takes for a capture of `:hot`.
    pub fn is_attribute(&self) -> bool {
        self.defines.is_none() && self.written.starts_with(b"[[") && self.written.contains_str("::")
    }

    /// The cost of leaving it out.
    pub fn loss(&self) -> u32 {
        if self.is_repeated { 2 } else { self.weight() }
    }

    /// How much it says.
    pub fn weight(&self) -> u32 {
        match self.demand {
            Demand::Blank => 1,
            Demand::Mark => 8,
            Demand::Word => 24 + self.written.len().min(8) as u32,
            _ if self.defines.is_some() => 48,
            Demand::Value(Some(_)) => 64,
            _ => 36,
        }
    }
}

/// The elements of `directive`, with the values that `matcher` has for its variables.
pub(super) fn elements<'a>(
    file: &'a CheckFile,
    directive: Directive<'a>,
    matcher: &mut Matcher<'a>,
) -> Vec<Element<'a>> {
    let mut elements: Vec<Element> = Vec::new();
    for (number, piece) in directive.pieces().enumerate() {
        if piece.kind == PieceKind::Text {
            let mut rest = &file.text()[piece.range];
            while let Some(&first) = rest.first() {
                let written;
                (written, rest) = rest.split_at(token_length(rest));
                let demand = match first {
                    _ if is_word(first) => Demand::Word,
                    _ if is_blank(first) => Demand::Blank,
                    _ => Demand::Mark,
                };
                elements.push(Element::new(written, demand));
            }
            continue;
        }
        let scope = piece.defines.map(|name| format!("[[{name}::"));
        if scope.is_some_and(|scope| piece.text.starts_with(scope.as_bytes())) {
            let (written, demand) =
                (&file.text()[piece.range], Demand::Value(Some(piece.text.into())));
            elements.push(Element::new(written, demand));
            continue;
        }
        let is_sigil =
            |last: &mut Element| last.demand == Demand::Mark && SIGILS.contains(&last.written[0]);
        let sigil = elements.pop_if(is_sigil).map(|element| element.written[0]);
        let is_defined_here = |name: &&str| elements.iter().any(|it| it.defines == Some(name));
        let demand = match matcher.value_of(directive.index(), number) {
            _ if piece.uses.iter().any(is_defined_here) => Demand::Repeat,
            None if piece.uses.is_empty() => Demand::Regex(number),
            value => Demand::Value(value),
        };
        let written =
            &file.text()[piece.range.start - usize::from(sigil.is_some())..piece.range.end];
        let (defines, uses) = (piece.defines, piece.uses);
        elements.push(Element { sigil, defines, uses, ..Element::new(written, demand) });
    }
    mark_repeats(&mut elements);
    elements
}

fn mark_repeats(elements: &mut [Element]) {
    for start in elements.split_inclusive_mut(|element| element.written == b">") {
        let Some((_, before)) = start.split_last_mut() else { continue };
        let Some(open) = before.iter().rposition(|it| it.written == b"<") else { continue };
        let vector = &mut before[open + 1..];
        let lanes = Vec::from_iter(vector.split(|element| element.written == b","));
        let is_filled = |it: &&Element| it.demand != Demand::Blank;
        let is_like_first = |lane: &&[Element]| {
            let [own, first] = [*lane, lanes[0]].map(|it| it.iter().filter(is_filled));
            own.map(|it| it.written).eq(first.map(|it| it.written))
        };
        if lanes.iter().all(is_like_first) {
            let first = lanes[0].len();
            vector[first..].iter_mut().for_each(|element| element.is_repeated = true);
        }
    }
}

/// The pairs of bytes in a pattern's fixed text: a quick measure of how much a line is like it.
pub(super) struct Sketch {
    pairs: [u64; 64],
    count: u32,
}

impl Sketch {
    fn slot(pair: &[u8]) -> (usize, u64) {
        let hash = usize::from(pair[0] | 32) * 131 + usize::from(pair[1] | 32);
        (hash / 64 % 64, 1 << (hash % 64))
    }

    pub fn of_pattern(elements: &[Element]) -> Self {
        let mut text = Vec::new();
        for element in elements {
            text.extend(element.sigil);
            match &element.demand {
                Demand::Blank => text.push(b' '),
                Demand::Word | Demand::Mark => text.extend(element.written),
                Demand::Value(Some(value)) => text.extend(value.iter()),
                _ => text.push(b'\n'),
            }
        }
        Self::of_text(&text)
    }

    pub fn of_text(text: &[u8]) -> Self {
        let mut pairs = [0; 64];
        for (word, bit) in text.windows(2).filter(|pair| !pair.contains(&b'\n')).map(Self::slot) {
            pairs[word] |= bit;
        }
        Self { pairs, count: pairs.iter().map(|word| word.count_ones()).sum() }
    }

    /// How many in a hundred of the pairs `line` has.
    pub fn share_in(&self, line: &[u8]) -> u32 {
        let (mut unseen, mut shared) = (self.pairs, 0);
        for (word, bit) in line.windows(2).map(Self::slot) {
            shared += u32::from(unseen[word] & bit != 0);
            unseen[word] &= !bit;
        }
        (100 * shared).checked_div(self.count).unwrap_or(100)
    }
}
