//! A run of consecutive integers, which may wrap round.

use super::Known;
use crate::int::Int;
use crate::ir::Predicate::{self, *};

/// From `start` up to but not including `end`. When the two are equal, `full` says all or none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    start: Int,
    end: Int,
    full: bool,
}

impl Range {
    pub(crate) fn full(width: u32) -> Self {
        Self { start: Int::zero(width), end: Int::zero(width), full: true }
    }

    pub(crate) fn empty(width: u32) -> Self {
        Self { full: false, ..Self::full(width) }
    }

    /// Empty if the bounds are equal.
    pub(crate) fn half_open(start: Int, end: Int) -> Self {
        if start == end { Self::empty(start.width()) } else { Self { start, end, full: false } }
    }

    /// Never empty.
    pub(crate) fn inclusive(first: Int, last: &Int) -> Self {
        let end = last.offset(1);
        if first == end { Self::full(end.width()) } else { Self::half_open(first, end) }
    }

    pub(crate) fn single(value: &Int) -> Self {
        Self::inclusive(value.clone(), value)
    }

    /// Exactly the `x` for which `x predicate bound` holds.
    pub(crate) fn satisfying(predicate: Predicate, bound: &Int) -> Self {
        let least = if predicate.is_signed() { Int::signed_min } else { Int::zero };
        match predicate {
            Eq => Self::single(bound),
            Ult | Slt => Self::half_open(least(bound.width()), bound.clone()),
            Ule | Sle => Self::inclusive(least(bound.width()), bound),
            _ => Self::satisfying(predicate.inverse(), bound).complement(),
        }
    }

    /// The `x` for which `x predicate y` holds for some `y` in `others`.
    pub(crate) fn allowed(predicate: Predicate, others: &Self) -> Self {
        match predicate {
            Eq => others.clone(),
            Ne if others.only_member().is_some() => others.complement(),
            Ne => Self::full(others.width()),
            Ult | Ule | Slt | Sle => {
                Self::satisfying(predicate, &others.max(predicate.is_signed()))
            }
            _ => Self::satisfying(predicate, &others.min(predicate.is_signed())),
        }
    }

    pub(crate) fn of_known(known: &Known, signed: bool) -> Self {
        Self::inclusive(known.min(signed), &known.max(signed))
    }

    pub(crate) fn width(&self) -> u32 {
        self.start.width()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.full
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.full && self.start == self.end
    }

    pub(crate) fn bounds(&self) -> (&Int, &Int) {
        (&self.start, &self.end)
    }

    /// The number of members, which is 0 for a full range too.
    fn size(&self) -> Int {
        self.end.sub(&self.start)
    }

    pub(crate) fn only_member(&self) -> Option<&Int> {
        self.size().is_one().then_some(&self.start)
    }

    pub(crate) fn contains(&self, value: &Int) -> bool {
        self.full || value.sub(&self.start).ucmp(&self.size()).is_lt()
    }

    pub(crate) fn is_disjoint(&self, other: &Self) -> bool {
        self.is_empty()
            || other.is_empty()
            || !self.contains(&other.start) && !other.contains(&self.start)
    }

    pub(crate) fn is_subset_of(&self, other: &Self) -> bool {
        self.is_disjoint(&other.complement())
    }

    pub(crate) fn min(&self, signed: bool) -> Int {
        let least = if signed { Int::signed_min(self.width()) } else { Int::zero(self.width()) };
        if self.contains(&least) { least } else { self.start.clone() }
    }

    pub(crate) fn max(&self, signed: bool) -> Int {
        let most = if signed { Int::signed_max(self.width()) } else { Int::all_ones(self.width()) };
        if self.contains(&most) { most } else { self.end.offset(-1) }
    }

    pub(crate) fn complement(&self) -> Self {
        Self { start: self.end.clone(), end: self.start.clone(), full: self.is_empty() }
    }

    /// Every member plus `by`.
    pub(crate) fn shifted(&self, by: &Int) -> Self {
        if self.start == self.end {
            return self.clone();
        }
        Self::half_open(self.start.add(by), self.end.add(by))
    }

    /// The common members, unless they are two separate runs.
    pub(crate) fn exact_intersection(&self, other: &Self) -> Option<Self> {
        if self.is_disjoint(other) {
            return Some(Self::empty(self.width()));
        }
        if self.is_subset_of(other) {
            return Some(self.clone());
        }
        if other.is_subset_of(self) {
            return Some(other.clone());
        }
        match (self.contains(&other.start), other.contains(&self.start)) {
            (true, true) => None,
            (true, false) => Some(Self::half_open(other.start.clone(), self.end.clone())),
            (false, _) => Some(Self::half_open(self.start.clone(), other.end.clone())),
        }
    }

    /// The members of either, unless they are two separate runs.
    pub(crate) fn exact_union(&self, other: &Self) -> Option<Self> {
        Some(self.complement().exact_intersection(&other.complement())?.complement())
    }

    /// A range that holds all the common members.
    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let smaller = || if self.size().ucmp(&other.size()).is_lt() { self } else { other };
        self.exact_intersection(other).unwrap_or_else(|| smaller().clone())
    }

    /// The smallest range that holds the members of both.
    pub(crate) fn union(&self, other: &Self) -> Self {
        self.exact_union(other).unwrap_or_else(|| {
            let one = Self::half_open(self.start.clone(), other.end.clone());
            let two = Self::half_open(other.start.clone(), self.end.clone());
            if one.size().ucmp(&two.size()).is_le() { one } else { two }
        })
    }

    /// The outcome of comparing a member of this with a member of `other`, if it is always the same.
    pub(crate) fn compare(&self, predicate: Predicate, other: &Self) -> Option<bool> {
        if self.is_disjoint(&Self::allowed(predicate.inverse(), other)) {
            Some(true)
        } else {
            self.is_disjoint(&Self::allowed(predicate, other)).then_some(false)
        }
    }

    /// A predicate, bound and offset such that `x + offset predicate bound` tests for membership.
    pub(crate) fn as_compare(&self) -> (Predicate, Int, Int) {
        let zero = Int::zero(self.width());
        let (start, end) = (self.start.clone(), self.end.clone());
        if start == end {
            (if self.full { Uge } else { Ult }, zero.clone(), zero)
        } else if self.only_member().is_some() {
            (Eq, start, zero)
        } else if self.complement().only_member().is_some() {
            (Ne, end, zero)
        } else if start.is_zero() || start.is_signed_min() {
            (if start.is_zero() { Ult } else { Slt }, end, zero)
        } else if end.is_zero() || end.is_signed_min() {
            (if end.is_zero() { Uge } else { Sge }, start, zero)
        } else {
            (Ult, self.size(), start.neg())
        }
    }

    /// The high bits that all members share.
    pub(crate) fn known(&self) -> Known {
        if self.is_empty() {
            return Known::nothing(self.width());
        }
        let (min, max) = (self.min(false), self.max(false));
        let shared = Int::high_mask(self.width(), min.xor(&max).leading_zeros());
        Known { zeros: min.not().and(&shared), ones: min.and(&shared) }
    }
}
