//! Shuffles and inserts as plain data, and the kinds of masks that folds look for.

use crate::ir::{Inst, Value};

pub(super) type Mask = [Option<u32>];

/// A shuffle of fixed-length vectors.
#[derive(Clone, Copy)]
pub(super) struct Shuffle<'a> {
    pub(super) inst: Inst,
    pub(super) a: Value,
    pub(super) b: Value,
    pub(super) mask: &'a Mask,
    /// How many lanes each operand has.
    pub(super) len: u32,
}

/// An insert at a constant index that is in bounds.
#[derive(Clone, Copy)]
pub(super) struct Insert {
    pub(super) vector: Value,
    pub(super) scalar: Value,
    pub(super) index: u32,
}

impl Shuffle<'_> {
    pub(super) fn keeps_length(self) -> bool {
        self.mask.len() == self.len as usize
    }

    /// The operand and the lane of it that a mask's element names.
    pub(super) fn source(self, element: u32) -> (Value, u32) {
        if element < self.len { (self.a, element) } else { (self.b, element - self.len) }
    }

    /// Whether each lane stays where it is, in one operand or the other, and both are used.
    pub(super) fn is_select(self) -> bool {
        let used = || self.mask.iter().flatten();
        self.keeps_length()
            && defined(self.mask).all(|(at, element)| element % self.len == at)
            && used().any(|&it| it < self.len)
            && used().any(|&it| it >= self.len)
    }

    /// Whether this only shortens the first operand, or pads it with poison.
    pub(super) fn only_resizes(self) -> bool {
        !self.keeps_length()
            && defined(self.mask).all(|(at, element)| element == at && at < self.len)
    }

    pub(super) fn is_concatenation(self) -> bool {
        self.mask.len() == 2 * self.len as usize
            && defined(self.mask).all(|(at, element)| element == at)
    }

    /// The mask that gives the same result with the operands exchanged.
    pub(super) fn commuted_mask(self) -> Vec<Option<u32>> {
        remapped(self.mask, |element| Some((element + self.len) % (2 * self.len)))
    }
}

/// Each lane that is not poison, with its element.
pub(super) fn defined(mask: &Mask) -> impl Iterator<Item = (u32, u32)> {
    (0..).zip(mask).filter_map(|(at, element)| Some((at, (*element)?)))
}

pub(super) fn remapped(mask: &Mask, change: impl Fn(u32) -> Option<u32>) -> Vec<Option<u32>> {
    mask.iter().map(|element| element.and_then(&change)).collect()
}

/// The one element that all the defined lanes of a mask have.
pub(super) fn splat_element(mask: &Mask) -> Option<u32> {
    let mut elements = mask.iter().flatten().copied();
    elements.next().filter(|&first| elements.all(|element| element == first))
}
