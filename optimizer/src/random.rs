//! Seeded values that favour the places where folds go wrong.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::int::Int;
use crate::semantics::float::{Float, Format};

/// SplitMix64, whose sequence is fixed for ever: tests hold what a seed gives.
#[derive(Clone)]
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A stream of its own for each `key` under one seed.
    pub(crate) fn keyed(seed: u64, key: impl Hash) -> Self {
        Self(Self(seed).next() ^ FxBuildHasher.hash_one(key))
    }

    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub(crate) fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    /// One of `items`, which must not be empty.
    pub(crate) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len() as u32) as usize]
    }

    pub(crate) fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len().max(1) as u32) as usize)
    }

    pub(crate) fn uniform(&mut self, width: u32) -> Int {
        let bytes: Vec<u8> =
            (0..width.div_ceil(64)).flat_map(|_| self.next().to_le_bytes()).collect();
        Int::from_le_bytes(width, &bytes)
    }

    pub(crate) fn int(&mut self, width: u32) -> Int {
        let nudge = *self.pick(&[0, 0, -1, 1]);
        match self.below(10) {
            0 | 1 => Int::from_i64(width, nudge),
            2 => Int::signed_min(width).offset(nudge),
            3 => Int::single_bit(width, self.below(width)).offset(nudge),
            4 => Int::high_mask(width, self.below(width)).offset(nudge),
            5 => Int::from_u64(width, self.below(width + 1).into()),
            6 => Int::from_u64(width, self.below(16).into()).offset(-4),
            7 => self.uniform(width).ashr(self.below(width)),
            _ => self.uniform(width),
        }
    }

    pub(crate) fn float(&mut self, format: Format) -> Float {
        let magnitude = match self.below(12) {
            0 | 1 => format.zero(),
            2 => format.infinity(),
            3 => format.nan(),
            4 => format.largest(),
            5 => format.nearest(1.0).div(format.largest()),
            6 => format.nearest(1.0).scale(self.below(140) as i32 - 70),
            7 | 8 => format.nearest(f64::from(self.below(12)) / 2.0),
            _ => format
                .nearest(self.next() as f64 / u64::MAX as f64)
                .scale(self.below(36) as i32 - 4),
        };
        magnitude.with_sign(self.one_in(2))
    }
}
