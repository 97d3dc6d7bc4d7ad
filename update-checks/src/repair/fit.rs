//! Changes a pattern as little as possible to make it match a given line.

use std::ops::Range;

use alight_filecheck::{CheckFile, Directive, Input, Options, PieceKind};
use bstr::ByteSlice;

use super::spelling::Variables;
use crate::scan::is_name;

/// Past this many atoms, a line is not searched for what a regex might match.
const LONGEST_LINE: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letters,
    Digits,
    Blanks,
    Other,
}

fn class(text: &str) -> Class {
    match text.chars().next() {
        Some(first) if first.is_alphabetic() || first == '_' => Class::Letters,
        Some('0'..='9') => Class::Digits,
        Some(' ' | '\t') => Class::Blanks,
        _ => Class::Other,
    }
}

/// Runs of letters, of digits and of blanks, and other characters singly.
pub(super) fn atoms(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (first, mut later) = (class(text), text.char_indices().skip(1));
        let end = later.find(|(at, _)| first == Class::Other || class(&text[*at..]) != first);
        let atom;
        (atom, text) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        Some(atom).filter(|atom| !atom.is_empty())
    })
}

/// A part of the old pattern that is kept or lost whole.
struct Element {
    written: Vec<u8>,
    test: Test,
    defines: Option<String>,
}

enum Test {
    Atom(String),
    /// A variable with this value.
    Value(String),
    /// A regex, as a check file that matches nothing more.
    Pattern(Box<CheckFile>),
    /// Something that depends on what is not known here, such as a numeric expression.
    Unknown,
}

/// New patterns for `directive` that should match `line`, the most like the old one first.
pub(super) fn patterns(
    file: &CheckFile,
    directive: Directive,
    line: &str,
    options: &Options,
    variables: &Variables,
    literal: &dyn Fn(&str) -> String,
) -> Vec<Vec<u8>> {
    let verbatim = |text: &str| text.to_owned();
    let literal = if directive.is_literal() { &verbatim } else { literal };
    let elements = elements(file, directive, options, variables);
    let atoms: Vec<&str> = atoms(line).collect();
    let fit = |trusts_unknown| {
        Fit { elements: &elements, atoms: &atoms, options, trusts_unknown }.pattern(literal)
    };
    let mut patterns = Vec::new();
    if atoms.len() <= LONGEST_LINE {
        patterns.push(fit(true));
        patterns.extend(
            elements
                .iter()
                .any(|element| matches!(element.test, Test::Unknown))
                .then(|| fit(false)),
        );
    }
    // The capture of a result would otherwise come to name an argument or an operand.
    let is_result = |parts: &[Element]| parts[0].defines.is_some() && parts[2].written == b"=";
    if elements.get(..3).is_some_and(is_result) {
        patterns.retain(|pattern| pattern.contains(&b'='));
    }
    if elements.iter().all(|element| matches!(element.test, Test::Atom(_))) {
        patterns.push(literal(line).into_bytes());
    }
    patterns
}

fn elements(
    file: &CheckFile,
    directive: Directive,
    options: &Options,
    variables: &Variables,
) -> Vec<Element> {
    let mut elements: Vec<Element> = Vec::new();
    for piece in directive.pieces() {
        let written = &file.text()[piece.range.clone()];
        if piece.kind == PieceKind::Text {
            let text = written.to_str_lossy();
            elements.extend(atoms(&text).map(|atom| Element {
                written: atom.into(),
                test: Test::Atom(atom.to_owned()),
                defines: None,
            }));
            continue;
        }
        // In `%[[X]]` the sigil is part of the name.
        let sigil =
            elements.pop_if(|last| matches!(&last.written[..], b"%" | b"@" | b"!" | b"$" | b"#"));
        let sigil = sigil.map(|element| element.written).unwrap_or_default();
        let is_defined_here =
            |name: &str| elements.iter().any(|element| element.defines.as_deref() == Some(name));
        let test = match piece.uses[..] {
            [] => whole_match(&[&sigil, piece.text].concat(), options)
                .map(Box::new)
                .map_or(Test::Unknown, Test::Pattern),
            [name] if piece.kind == PieceKind::Use && !is_defined_here(name) => Test::Value(
                sigil.to_str_lossy().into_owned() + variables.value(name).unwrap_or("\n"),
            ),
            _ => Test::Unknown,
        };
        let defines = piece.defines.filter(|_| piece.kind == PieceKind::Capture).map(str::to_owned);
        elements.push(Element { written: [&sigil, written].concat(), test, defines });
    }
    elements
}

/// A check that `piece` matches all that stands between two bars.
fn whole_match(piece: &[u8], options: &Options) -> Option<CheckFile> {
    let mut own = Options::default();
    own.ignore_case = options.ignore_case;
    let (opens, closes) = (piece.starts_with(b"{{^"), piece.ends_with(b"$}}"));
    let bar = |anchored: bool| if anchored { &b""[..] } else { b"|" };
    CheckFile::parse([b"CHECK: {{^}}", bar(opens), piece, bar(closes), b"{{$}}"].concat(), &own)
        .ok()
}

/// What becomes of an element, or of an atom that none accounts for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Move {
    Keep,
    Replace,
    Drop,
    Insert,
    Stop,
}

struct Fit<'a> {
    elements: &'a [Element],
    atoms: &'a [&'a str],
    options: &'a Options,
    trusts_unknown: bool,
}

/// The best score from a position, the move that gives it, and the atoms that the move takes.
type Cell = (f32, Move, usize);

/// A move, the index of its element, and the atoms that it takes.
type Stride = (Move, usize, Range<usize>);

fn separates_words(atom: &str) -> bool {
    class(atom) == Class::Blanks || matches!(atom, "," | "(" | ")")
}

/// How many more brackets `atoms` open than they close.
fn depth<'a>(atoms: impl Iterator<Item = &'a str>) -> isize {
    let mut last = "";
    let step = |atom| match (std::mem::replace(&mut last, atom), atom) {
        (_, "(" | "[" | "<") => 1,
        ("-", ">") => 0,
        (_, ")" | "]" | ">") => -1,
        _ => 0,
    };
    atoms.map(step).sum()
}

impl Fit<'_> {
    fn pattern(&self, literal: &dyn Fn(&str) -> String) -> Vec<u8> {
        let mut pattern = Vec::new();
        let mut new_text = String::new();
        for (step, element, taken) in self.closed(self.rounded(self.best_path())) {
            let text = self.atoms[taken].concat();
            let written = match (step, self.elements.get(element)) {
                (Move::Keep, Some(element)) => element.written.clone(),
                (Move::Replace, Some(Element { defines: Some(name), written, .. }))
                    if written.starts_with(b"[[") =>
                {
                    format!("[[{name}:{}]]", regex::escape(&text)).into_bytes()
                }
                _ => {
                    new_text += &text;
                    continue;
                }
            };
            pattern.extend(literal(&std::mem::take(&mut new_text)).bytes().chain(written));
        }
        pattern.extend(literal(&new_text).bytes());
        if self.options.keeps_outer_blanks() { pattern } else { pattern.trim_ascii().to_vec() }
    }

    fn best_path(&self) -> Vec<Stride> {
        let table = self.table();
        let starts = if self.options.match_full_lines { 0..=0 } else { 0..=self.atoms.len() };
        let start =
            starts.rev().max_by(|&left, &right| table[0][left].0.total_cmp(&table[0][right].0));
        let mut path = Vec::new();
        let (mut element, mut atom) = (0, start.unwrap_or(0));
        while let (_, step, taken) = table[element][atom]
            && step != Move::Stop
        {
            path.push((step, element, atom..atom + taken));
            element += usize::from(step != Move::Insert);
            atom += taken;
        }
        path
    }

    /// A pattern that changed at either end must not start or stop in the middle of a word.
    fn rounded(&self, mut path: Vec<Stride>) -> Vec<Stride> {
        let in_word = |atom: &&&str| !separates_words(atom);
        if let Some((step, _, taken)) = path.last().cloned()
            && step != Move::Keep
        {
            let rest = self.atoms[taken.end..].iter().take_while(in_word).count();
            path.push((Move::Insert, 0, taken.end..taken.end + rest));
        }
        if let Some((step, _, taken)) = path.first().cloned()
            && step != Move::Keep
        {
            let before = self.atoms[..taken.start].iter().rev().take_while(in_word).count();
            path.insert(0, (Move::Insert, 0, taken.start - before..taken.start));
        }
        path
    }

    /// Nor may it stop inside brackets that the old one closed, and so leave their rest unchecked.
    fn closed(&self, mut path: Vec<Stride>) -> Vec<Stride> {
        let is_text = |element: usize| matches!(self.elements[element].test, Test::Atom(_));
        let spelt =
            path.iter().filter(|(step, element, _)| *step != Move::Keep || is_text(*element));
        let new = depth(spelt.flat_map(|stride| &self.atoms[stride.2.clone()]).copied());
        let old = depth(self.elements.iter().filter_map(|element| match &element.test {
            Test::Atom(atom) => Some(atom.as_str()),
            _ => None,
        }));
        let end = path.last().map_or(0, |stride| stride.2.end);
        let closes = |&to: &usize| new + depth(self.atoms[end..to].iter().copied()) <= old.max(0);
        path.extend((end..=self.atoms.len()).find(closes).map(|to| (Move::Insert, 0, end..to)));
        path
    }

    fn table(&self) -> Vec<Vec<Cell>> {
        const INSERTION: f32 = 0.3;
        // Most checks are written to the end of their line, so of two fits that one is the likelier.
        const AT_END: f32 = 1.0;
        let (elements, atoms) = (self.elements.len(), self.atoms.len());
        let mut table = vec![vec![(0.0, Move::Stop, 0); atoms + 1]; elements + 1];
        for atom in (0..atoms).filter(|_| self.options.match_full_lines) {
            table[elements][atom] = (-INSERTION * (atoms - atom) as f32, Move::Insert, 1);
        }
        for element in (0..elements).rev() {
            for atom in (0..=atoms).rev() {
                let mut best: Cell = (table[element + 1][atom].0, Move::Drop, 0);
                if atom < atoms && table[element][atom + 1].0 - INSERTION > best.0 {
                    best = (table[element][atom + 1].0 - INSERTION, Move::Insert, 1);
                }
                for (reward, step, taken) in self.moves(&self.elements[element], atom) {
                    let ends =
                        step == Move::Keep && (element + 1, atom + taken) == (elements, atoms);
                    let reward = if ends { reward + AT_END } else { reward };
                    let score = reward + table[element + 1][atom + taken].0;
                    if score > best.0
                        && self.splits_no_name(element, atom..atom + taken)
                        && (step != Move::Keep
                            || self.accepts(&self.elements[element], atom..atom + taken))
                    {
                        best = (score, step, taken);
                    }
                }
                table[element][atom] = best;
            }
        }
        table
    }

    /// The ways in which `element` might take atoms from `start` on, and what each is worth.
    fn moves(&self, element: &Element, start: usize) -> Vec<Cell> {
        let rest = &self.atoms[start..];
        let word = rest.iter().take_while(|atom| !separates_words(atom)).count();
        let replacements = (1..=word)
            .map(|taken| (if element.defines.is_some() { 2.0 } else { 0.4 }, Move::Replace, taken));
        let keeps = |reward: f32, lengths: std::ops::RangeInclusive<usize>| {
            lengths.map(move |taken| (reward, Move::Keep, taken))
        };
        match (&element.test, rest.first()) {
            (Test::Atom(_), None) => Vec::new(),
            (Test::Atom(old), Some(new)) => {
                let reward = match class(old) {
                    Class::Blanks => 0.5,
                    Class::Other => 1.5,
                    Class::Letters | Class::Digits => 3.0,
                };
                let is_comparable = (class(old) == Class::Blanks) == (class(new) == Class::Blanks);
                let replacement =
                    (if class(old) == class(new) { 0.4 } else { 0.2 }, Move::Replace, 1);
                keeps(reward, 1..=1).chain(is_comparable.then_some(replacement)).collect()
            }
            (Test::Pattern(_), _) => {
                keeps(if element.defines.is_some() { 8.0 } else { 4.0 }, 0..=rest.len())
                    .chain(replacements)
                    .collect()
            }
            (Test::Value(_), _) => keeps(7.0, 1..=rest.len()).chain(replacements).collect(),
            (Test::Unknown, _) => keeps(4.0, 1..=if self.trusts_unknown { word } else { 0 })
                .chain(replacements)
                .collect(),
        }
    }

    /// A regex or variable may take part of a name only where the old pattern had it next to one.
    fn splits_no_name(&self, element: usize, atoms: Range<usize>) -> bool {
        let is_namelike = |text: &[u8]| {
            text.first().is_some_and(|&byte| is_name(byte) || b"%@[{".contains(&byte))
        };
        let is_inside_name = |at: usize| {
            let around = at.checked_sub(1).and_then(|before| self.atoms.get(before..=at));
            around.is_some_and(|pair| {
                pair[0].bytes().all(|byte| is_name(byte) || b"%@".contains(&byte))
                    && pair[1].bytes().all(is_name)
            })
        };
        let is_joined = |neighbour: Option<usize>| {
            neighbour
                .and_then(|at| self.elements.get(at))
                .is_some_and(|other| is_namelike(&other.written))
        };
        matches!(self.elements[element].test, Test::Atom(_))
            || (!is_inside_name(atoms.start) || element == 0 || is_joined(element.checked_sub(1)))
                && (!is_inside_name(atoms.end) || is_joined(Some(element + 1)))
    }

    fn accepts(&self, element: &Element, atoms: Range<usize>) -> bool {
        let (is_first, is_last) = (atoms.start == 0, atoms.end == self.atoms.len());
        let text = self.atoms[atoms].concat();
        match &element.test {
            Test::Atom(old) if class(old) == Class::Blanks && !self.options.strict_whitespace => {
                class(&text) == Class::Blanks
            }
            Test::Atom(old) | Test::Value(old) => {
                *old == text || self.options.ignore_case && old.eq_ignore_ascii_case(&text)
            }
            Test::Pattern(check) => {
                let (opens, closes) =
                    (element.written.starts_with(b"{{^"), element.written.ends_with(b"$}}"));
                let bar = |anchored: bool| if anchored { "" } else { "|" };
                let input = Input::new(
                    [bar(opens), &text, bar(closes), "\n"].concat(),
                    &Options::default(),
                );
                (is_first || !opens)
                    && (is_last || !closes)
                    && (text.is_empty() && (opens || closes) || check.check(&input).passed())
            }
            Test::Unknown => true,
        }
    }
}
