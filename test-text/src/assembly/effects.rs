//! What one instruction reads and writes, whatever its target.

use std::ops::Range;

/// A register, or a part of one that can be written alone.
pub(super) type Place = u8;

/// The integer registers come first. x86 has three parts of each, 32 apart.
pub(super) const FLOAT: Place = 96;
pub(super) const VECTOR: Place = 128;
pub(super) const MASK: Place = 160;
/// The condition codes.
pub(super) const FLAGS: Place = 176;
/// What vector instructions depend on besides their operands.
pub(super) const VECTOR_STATE: Place = 177;
pub(super) const EVERYWHERE: Range<Place> = 0..178;

#[derive(Default)]
pub(super) enum Flow {
    #[default]
    Next,
    Label(String),
    Jump {
        to: String,
        is_conditional: bool,
    },
    Call,
    Return,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub is_store: bool,
    /// A register, and the first and last byte that may be touched, counted from its value.
    pub bytes: Option<(Place, i64, i64)>,
}

impl Access {
    pub const ANYTHING: Self = Self { is_store: true, bytes: None };

    pub fn new(is_store: bool, base: Option<Place>, offset: Option<i32>, size: usize) -> Self {
        let bytes =
            base.zip(offset.map(i64::from)).map(|(base, at)| (base, at, at + size as i64 - 1));
        Self { is_store, bytes }
    }
}

#[derive(Default)]
pub(super) struct Effects {
    /// The instruction, with each register's class in place of its name.
    pub shape: String,
    /// In an order that depends only on the shape.
    pub reads: Vec<Place>,
    pub writes: Vec<Place>,
    pub memory: Option<Access>,
    pub flow: Flow,
    /// Its result is often not wanted, so one that nothing reads is not being passed on unseen.
    pub may_discard: bool,
}

/// The class of a register's name, and its places.
pub(super) type Register = (&'static str, Vec<Place>);

/// The text between two commas.
pub(super) struct Operand<'a> {
    pub text: &'a str,
    pub registers: Vec<Vec<Place>>,
}

impl Operand<'_> {
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.registers.iter().flatten().copied()
    }
}

impl Effects {
    pub fn named(shape: &str) -> Self {
        Self { shape: shape.to_owned(), ..Self::default() }
    }

    pub fn unknown(operation: &str, operands: &str) -> Self {
        let mut effects = Self::named(&format!("{operation} {operands}"));
        effects.touch(EVERYWHERE);
        effects
    }

    /// An instruction that does nothing yet, and its operands.
    pub fn read<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a str>,
        register: fn(&str) -> Option<Register>,
    ) -> (Self, Vec<Operand<'a>>) {
        let mut effects = Self::named(operation);
        let read = |text: &'a str| {
            let (mut operand, mut rest) = (Operand { text, registers: Vec::new() }, text);
            effects.shape.push(',');
            while let Some(first) = rest.chars().next() {
                let is_word = |c: char| c.is_alphanumeric() || c == '_';
                let end = rest[first.len_utf8()..].find(|c| !is_word(c));
                let length = match is_word(first) || ".%$".contains(first) {
                    true => end.map_or(rest.len(), |end| end + first.len_utf8()),
                    false => first.len_utf8(),
                };
                match register(&rest[..length]) {
                    Some((class, places)) => {
                        effects.shape.extend(["<", class, ">"]);
                        operand.registers.push(places);
                    }
                    None => effects.shape += &rest[..length],
                }
                rest = &rest[length..];
            }
            operand
        };
        let operands = operands.into_iter().map(read).collect();
        (effects, operands)
    }

    pub fn read_all(&mut self, operands: &[Operand]) {
        self.reads.extend(operands.iter().flat_map(Operand::places));
    }

    /// It may read and write `places`, and any memory.
    pub fn touch(&mut self, places: impl Iterator<Item = Place> + Clone) {
        self.reads.extend(places.clone());
        self.writes.extend(places);
        self.memory = Some(Access::ANYTHING);
    }

    /// It reads its operands, of which the last says where it goes.
    pub fn jump(mut self, operands: &[Operand], is_conditional: bool) -> Self {
        self.read_all(operands);
        let to = operands.last().map_or("", |operand| operand.text).to_owned();
        Self { flow: Flow::Jump { to, is_conditional }, ..self }
    }

    /// It reads its operands, and is a call or a return.
    pub fn transfer(mut self, operands: &[Operand], flow: Flow) -> Self {
        self.read_all(operands);
        Self { flow, memory: Some(Access::ANYTHING), ..self }
    }
}

/// The parts of `operands` between the commas that are in no brackets.
pub(super) fn split(operands: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_isize;
    let is_separator = move |c| {
        depth += isize::from("([{".contains(c)) - isize::from(")]}".contains(c));
        c == ',' && depth == 0
    };
    operands.split(is_separator).map(str::trim).filter(|operand| !operand.is_empty())
}

/// `n`, if `word` is `start` and then a number below `count`.
pub(super) fn numbered(word: &str, start: &str, count: u8) -> Option<Place> {
    word.strip_prefix(start)?.parse().ok().filter(|number| *number < count)
}
