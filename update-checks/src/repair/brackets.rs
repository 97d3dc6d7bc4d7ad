//! The brackets and quotations that a pattern leaves open.

use super::elements::Element;

#[derive(Default)]
pub(super) struct Brackets {
    unclosed: usize,
    /// Those that it closes, and that were opened before it.
    unopened: usize,
    is_in_quotation: bool,
    last: u8,
}

impl Brackets {
    pub fn of<'a>(text: impl Iterator<Item = &'a u8>) -> Self {
        let mut brackets = Self::default();
        text.for_each(|byte| brackets.add(*byte));
        brackets
    }

    /// Of its fixed text.
    pub fn of_pattern(elements: &[Element]) -> Self {
        Self::of(elements.iter().filter(|it| it.is_text()).flat_map(|it| it.written))
    }

    pub fn add(&mut self, byte: u8) {
        match (std::mem::replace(&mut self.last, byte), byte) {
            (_, b'"') => self.is_in_quotation ^= true,
            (_, b'(' | b'[' | b'<' | b'{') => self.unclosed += 1,
            (b'-', b'>') => {}
            (_, b')' | b']' | b'>' | b'}') if self.unclosed > 0 => self.unclosed -= 1,
            (_, b')' | b']' | b'>' | b'}') => self.unopened += 1,
            _ => {}
        }
    }

    pub fn leaves_more_open(&self, old: &Self) -> bool {
        self.unclosed > old.unclosed
    }

    /// Whether it ends at another depth than `old`, or starts inside something that `old` had whole.
    pub fn is_unlike(&self, old: &Self) -> bool {
        (self.unclosed, self.is_in_quotation) != (old.unclosed, old.is_in_quotation)
            || self.unopened > old.unopened
    }
}

pub(super) fn is_bracket(byte: u8) -> bool {
    b"()[]<>{}".contains(&byte)
}
