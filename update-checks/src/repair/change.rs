//! The words by which a repaired pattern differs from the old one, and what sort of words they are.

use std::ops::Range;
use std::sync::LazyLock;

use alight_test_text::differences::operation;
use alight_test_text::functions;
use bstr::ByteSlice;
use regex::bytes::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::brackets::Brackets;
use super::elements::{Demand, Element, SIGILS, is_blank};

pub(super) const SEVERITIES: [&str; 4] = ["error:", "warning:", "note:", "remark:"];
/// Assembly's instructions whose operand is a callee.
const CALLS: [&str; 11] =
    ["call", "callq", "calll", "bl", "blx", "jal", "jmp", "b", "tail", "brasl", "jsr"];

pub(super) struct Change<'a> {
    pub old: Vec<Element<'a>>,
    pub new: Vec<Element<'a>>,
    /// The elements that differ at each place, as they were and as they are.
    pub places: Vec<[Range<usize>; 2]>,
}

/// What a word is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// `@name`.
    Symbol,
    /// `-name=value`.
    Flag,
    /// A number, or the name of a value or a register.
    Value,
    Keyword,
}

impl<'a> Change<'a> {
    pub fn new(mut old: Vec<Element<'a>>, new: Vec<Element<'a>>) -> Self {
        // Written once, a vector's lanes say what they said each.
        let splats = |all: &[Element]| all.iter().filter(|it| it.written == b"splat").count();
        if splats(&new) > splats(&old) && !new.iter().any(|it| it.is_repeated) {
            old.retain(|element| !element.is_repeated);
        }
        let key = |it: &Element<'a>| if it.demand == Demand::Blank { b" " } else { it.written };
        let [before, after] = [&old, &new].map(|all| Vec::from_iter(all.iter().map(key)));
        let mut places: Vec<[Range<usize>; 2]> = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
            let is_filler = |it: &Element| matches!(it.demand, Demand::Blank);
            match places.last_mut() {
                _ if step.tag() == DiffTag::Equal => {}
                Some([was, is]) if old[was.end..step.old_range().start].iter().all(is_filler) => {
                    (was.end, is.end) = (step.old_range().end, step.new_range().end);
                }
                _ => places.push([step.old_range(), step.new_range()]),
            }
        }
        Change { old, new, places }
    }

    fn side(&self, side: usize) -> &[Element<'a>] {
        if side == 0 { &self.old } else { &self.new }
    }

    /// The words that are only on one side, with their indices.
    fn words(&self, side: usize) -> impl Iterator<Item = (usize, &'a [u8])> {
        let all = self.places.iter().flat_map(move |place| place[side].clone());
        let words = all.filter(move |at| self.side(side)[*at].demand == Demand::Word);
        words.map(move |at| (at, self.side(side)[at].written))
    }

    pub fn removed_words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.words(0).map(|(_, word)| word)
    }

    pub fn added_words(&self) -> impl Iterator<Item = &'a [u8]> {
        self.words(1).map(|(_, word)| word)
    }

    /// At each place where words came or went: those that went, and those that came.
    pub fn edits(&self) -> impl Iterator<Item = [Vec<&'a [u8]>; 2]> {
        let all = self.places.iter().map(|[was, is]| [self.words_at(0, was), self.words_at(1, is)]);
        all.filter(|[old, new]| !old.is_empty() || !new.is_empty())
    }

    /// The edits in which words went.
    pub fn replacements(&self) -> impl Iterator<Item = [Vec<&'a [u8]>; 2]> {
        self.edits().filter(|[old, _]| !old.is_empty())
    }

    fn words_at(&self, side: usize, place: &Range<usize>) -> Vec<&'a [u8]> {
        let all = self.side(side)[place.clone()].iter();
        all.filter(|it| it.demand == Demand::Word).map(|it| it.written).collect()
    }

    /// The first regex, capture or use that the new pattern lacks.
    pub fn lost(&self) -> Option<&Element<'a>> {
        let count = |all: &[Element], it: &Element| {
            all.iter().filter(|own| own.piece() == it.piece()).count()
        };
        let mut pieces = self.old.iter().filter(|it| !it.is_text());
        pieces.find(|it| count(&self.new, it) < count(&self.old, it))
    }

    /// Whether it spells out a number such as `%5` or `#0` where the old pattern did not.
    pub fn adds_value_number(&self) -> bool {
        value_numbers(&self.new) > value_numbers(&self.old)
    }

    /// The words that the pattern has lost at its start and at its end, with none in their place.
    pub fn cut_off(&self) -> [Vec<&'a [u8]>; 2] {
        let first = self.places.first().filter(|[was, _]| was.start == 0);
        let last = self.places.last().filter(|[was, _]| was.end == self.old.len());
        let is_empty = |it: &Element| matches!(it.demand, Demand::Blank | Demand::Mark);
        let cut = |[was, is]: &[Range<usize>; 2]| {
            let is_loss = self.old[was.clone()].iter().any(|it| !is_empty(it));
            (is_loss && self.new[is.clone()].iter().all(is_empty)).then(|| self.words_at(0, was))
        };
        [first, last].map(|place| place.and_then(cut).unwrap_or_default())
    }

    /// Whether it starts or stops within other brackets or quotes than the old pattern.
    pub fn is_ragged(&self) -> bool {
        // A bracket that FileCheck would misread is written as a regex, and its partner is not.
        let has_escapes = self.new.iter().any(|it| it.written.starts_with(b"{{\\"));
        !has_escapes && Brackets::of_pattern(&self.new).is_unlike(&Brackets::of_pattern(&self.old))
    }

    /// Whether a regex has lost the blank beside it, or has gained brackets, and so stands for something else.
    pub fn misuses_regex(&self) -> bool {
        let is_wild = |it: Option<&Element>| {
            it.is_some_and(|it| {
                it.written.starts_with(b"{{")
                    && it.written.ends_with(b"}}")
                    && it.written.find_byteset("*+").is_some()
            })
        };
        let is_blank = |it: Option<&Element>| it.is_some_and(|it| it.demand == Demand::Blank);
        self.places.iter().any(|[was, is]| {
            let [old_last, new_last] =
                [(&self.old, was), (&self.new, is)].map(|(all, it)| all[..it.end].last());
            let [old_first, new_first] = [self.old.get(was.start), self.new.get(is.start)];
            let gains_bracket = !is.is_empty() && new_first.is_some_and(|it| it.written == b"(");
            is_wild(self.old[..was.start].last())
                && (gains_bracket || is_blank(old_first) && !is_blank(new_first))
                || is_wild(self.old.get(was.end)) && is_blank(old_last) && !is_blank(new_last)
        })
    }

    /// Whether `line` defines a macro, a global or a function, and the old pattern is of a line that
    /// defines the same. There is one such line, whatever else has changed on it.
    pub fn keeps_subject(&self, line: &[u8]) -> bool {
        let (old, line) = (outline(&self.old), line.to_str_lossy());
        let line = line.trim_ascii_start();
        match Vec::from_iter(line.splitn(3, ' '))[..] {
            ["#define", name, ..] => old.starts_with(&format!("#define {name} ")),
            [name, "=", ..] if name.starts_with('@') => old.starts_with(&format!("{name} =")),
            ["define", ..] => functions::started_at(line).is_some_and(|name| {
                old.starts_with("define") && old.contains(&format!("@{name}("))
            }),
            _ => false,
        }
    }

    /// Which of the things that say what line it is has changed. `line` is that of the output.
    pub fn identity(&self, line: &[u8]) -> Option<&'static str> {
        let [old, new] = [&self.old, &self.new].map(|elements| outline(elements));
        let roles = || {
            (0..2).flat_map(|side| self.words(side).map(move |(at, _)| role(self.side(side), at)))
        };
        let severity = |text: &str| SEVERITIES.into_iter().find(|word| text.contains(word));
        let is_message = SEVERITIES.iter().any(|word| line.contains_str(word))
            || line.find_byteset("%@=$(){}[]<>,").is_none();
        let calls = operation(&line.to_str_lossy()).is_some_and(|word| CALLS.contains(&word))
            && line.find_byteset("(@").is_none();
        // An assembler's directive is an operation too, and a constant is none.
        let operation = |text: &str| {
            operation(text.trim_start_matches('.')).filter(|it| *it != "splat").map(str::to_owned)
        };
        if severity(&old) != severity(&new) {
            Some("severity")
        } else if roles().any(|role| role == Role::Flag) {
            Some("flag")
        } else if !is_message && operation(&old) != operation(&new) {
            Some("operation")
        } else if roles().any(|role| role == Role::Symbol)
            && !self.only_retypes_intrinsic(&old, &new)
        {
            Some("callee or symbol")
        } else if is_message && roles().any(|role| role == Role::Keyword)
            || operation(&old) != operation(&new)
        {
            Some(if severity(&line.to_str_lossy()).is_some() {
                "message"
            } else {
                "operation or message"
            })
        } else {
            calls.then_some("callee or symbol")
        }
    }

    fn only_retypes_intrinsic(&self, old: &str, new: &str) -> bool {
        old.contains("@llvm.")
            && operation(old)
                .is_some_and(|name| name.starts_with("llvm.") && Some(name) == operation(new))
            && [old, new].iter().all(|text| text.matches('@').count() == 1)
    }

    /// The words that went and that are neither numbers nor names.
    pub fn removed_keywords(&self) -> impl Iterator<Item = &'a [u8]> {
        self.words(0).filter(|(at, _)| role(&self.old, *at) == Role::Keyword).map(|(_, word)| word)
    }
}

/// How many places such as `file.c:12` a pattern spells out.
pub(super) fn line_numbers(pattern: &[u8]) -> usize {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)\.[a-z]{1,4}"?:[0-9]"#).expect("a valid regex"));
    PLACE.find_iter(pattern).count()
}

pub(super) fn value_numbers(elements: &[Element]) -> usize {
    let is_numbered = |pair: &&[Element]| {
        let word = pair[1].written;
        let number = word.strip_prefix(b"arg").or(word.strip_prefix(b"bb")).unwrap_or(word);
        // MLIR leaves the first of its aliases without a number.
        let alias = word.strip_prefix(b"map").or(word.strip_prefix(b"loc"));
        let number =
            alias.filter(|_| pair[0].written == b"#").or(Some(number).filter(|it| !it.is_empty()));
        matches!(pair[0].written, b"%" | b"!" | b"#" | b"^")
            && number.is_some_and(|number| number.iter().all(u8::is_ascii_digit))
    };
    elements.windows(2).filter(is_numbered).count()
}

/// The pattern with a value's name for each regex and variable.
fn outline(elements: &[Element]) -> String {
    let text = |it: &Element| match it.demand {
        Demand::Blank => " ".to_owned(),
        Demand::Word | Demand::Mark => it.written.to_str_lossy().into_owned(),
        _ if it.written.starts_with(b"{{^") => String::new(),
        _ => "%_".to_owned(),
    };
    elements.iter().map(text).collect()
}

fn role(elements: &[Element], at: usize) -> Role {
    let start_of = |is_part: &dyn Fn(&Element) -> bool| {
        at - elements[..at].iter().rev().take_while(|it| is_part(it)).count()
    };
    let word = start_of(&|it| !is_blank(it.written[0]));
    let word = elements[word..].iter().skip_while(|it| matches!(it.written, b"\"" | b"'"));
    let mut dashed = word.map(|it| it.written[0]).peekable();
    let is_flag = dashed.next_if_eq(&b'-').is_some()
        && dashed.find(|it| *it != b'-').is_some_and(|it| it.is_ascii_alphabetic());
    let name = start_of(&|it| {
        it.sigil.is_none()
            && (it.demand != Demand::Mark && it.demand != Demand::Blank
                || b"._-\"".contains(&it.written[0]))
    });
    let is_in_string = elements[..at].iter().filter(|it| it.written == b"\"").count() % 2 == 1;
    match name.checked_sub(1).map(|before| elements[before].written[0]) {
        _ if is_flag => Role::Flag,
        Some(b'@') => Role::Symbol,
        Some(sigil) if SIGILS.contains(&sigil) && !is_in_string => Role::Value,
        _ if elements[at].written.iter().any(u8::is_ascii_digit) => Role::Value,
        _ => Role::Keyword,
    }
}
