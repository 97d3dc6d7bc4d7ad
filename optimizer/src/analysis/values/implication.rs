//! When one condition decides another, and when a compare's outcome can be proved.

use super::{Expr::*, Query, Range};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic as I, Opcode::*, Predicate, Predicate::*, Value};

type Compare = (Predicate, Value, Value);

/// Whether `second` must hold, or must fail, for operands for which `first` holds.
fn same_operands(first: Predicate, second: Predicate) -> Option<bool> {
    if first.is_signed() && second.is_unsigned() || first.is_unsigned() && second.is_signed() {
        return None;
    }
    let shared = first.int_mask() & second.int_mask();
    if shared == first.int_mask() { Some(true) } else { (shared == 0).then_some(false) }
}

/// The same compare with `less` or `less or equal` for its predicate.
fn ascending((predicate, a, b): Compare) -> Compare {
    match predicate {
        Ugt | Uge | Sgt | Sge => (predicate.swapped(), b, a),
        _ => (predicate, a, b),
    }
}

impl Query<'_> {
    /// What `second` must be, lane by lane, where `first` is `truth`.
    pub(crate) fn implied(self, first: Value, truth: bool, second: Value) -> Option<bool> {
        if self.ty(first) != self.ty(second) {
            return None;
        } else if first == second {
            return Some(truth);
        } else if let Some(compare) = self.as_compare(second) {
            return self.implied_compare(first, truth, compare);
        }
        let q = self.deeper()?;
        if let Some(inner) = self.as_not(second) {
            return q.implied(first, truth, inner).map(|outcome| !outcome);
        }
        let (opcode, a, b) = self.as_logical(second)?;
        let decisive = Some(opcode == Or);
        [a, b].into_iter().map(|part| q.implied(first, truth, part)).find(|it| *it == decisive)?
    }

    pub(crate) fn implied_compare(
        self,
        first: Value,
        truth: bool,
        second: Compare,
    ) -> Option<bool> {
        if self.is_vector(first) != self.is_vector(second.1) {
            return None;
        }
        if let Some(first) = self.compare_given(first, truth) {
            return self.compare_decides(first, second);
        }
        let q = self.deeper()?;
        if let Some(inner) = self.as_not(first) {
            return q.implied_compare(inner, !truth, second);
        }
        let (_, a, b) = self.as_logical(first).filter(|(opcode, ..)| (*opcode == And) == truth)?;
        q.implied_compare(a, truth, second).or_else(|| q.implied_compare(b, truth, second))
    }

    fn compare_decides(self, first: Compare, second: Compare) -> Option<bool> {
        let ((p, a, b), (q, c, d)) = (first, second);
        if self.ty(a) != self.ty(c) {
            return None;
        } else if (a, b) == (c, d) {
            return same_operands(p, q).or_else(|| self.ranges_decide(first, second));
        } else if (a, b) == (d, c) {
            return same_operands(p, q.swapped());
        } else if let Some(other) =
            self.same_overflow_test(first).or_else(|| self.same_overflow_test((p.swapped(), b, a)))
            && (other == second || other == (q.swapped(), d, c))
        {
            return Some(true);
        } else if let Some(outcome) = self.ranges_decide(first, second) {
            return Some(outcome);
        }
        let (p, a, b) = ascending(first);
        [(q, true), (q.inverse(), false)].into_iter().find_map(|(q, outcome)| {
            // c <= a < b <= d
            let (q, c, d) = ascending((q, c, d));
            let follows = !p.is_equality()
                && !q.is_equality()
                && same_operands(p, q) == Some(true)
                && self.is_plainly_at_most(p.is_signed(), c, a)
                && self.is_plainly_at_most(p.is_signed(), b, d);
            follows.then_some(outcome)
        })
    }

    /// A sum is below one of its terms just if it is below the other.
    fn same_overflow_test(self, (predicate, sum, term): Compare) -> Option<Compare> {
        let (Ult | Uge, Binary(Add, x, y)) = (predicate, self.expr(sum)) else { return None };
        Some((predicate, sum, if term == x { y } else { (term == y).then_some(x)? }))
    }

    fn ranges_decide(self, (p, a, b): Compare, (q, c, d): Compare) -> Option<bool> {
        if a != c || !self.is_integer(a) || !b.is_const() && !d.is_const() {
            return None;
        }
        Range::allowed(p, &self.range(b, p.is_signed())).compare(q, &self.range(d, q.is_signed()))
    }

    /// Whether `a <= b` shows in how one is made from the other.
    fn is_plainly_at_most(self, signed: bool, a: Value, b: Value) -> bool {
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        let offset = |value| match self.expr(value) {
            Binary(Add, x, by) if self.has(value, no_wrap) => Some((x, self.int(by)?)),
            Binary(Or, x, by) if self.has(value, Flags::DISJOINT) => Some((x, self.int(by)?)),
            _ => None,
        };
        let in_order =
            |low: &Int, high| if signed { low.scmp(high) } else { low.ucmp(high) }.is_le();
        let is_small = |value| !signed || self.int(value).is_some_and(|int| !int.is_negative());
        let raised = match self.expr(b) {
            Binary(Add, x, y) if self.has(b, no_wrap) => {
                x == a && is_small(y) || y == a && is_small(x)
            }
            Binary(Or, x, y) => x == a && is_small(y) || y == a && is_small(x),
            Call2(max, x, y) => max == if signed { I::SMax } else { I::UMax } && (x == a || y == a),
            _ => false,
        };
        let lowered = match self.expr(a) {
            Binary(LShr | UDiv, x, _) => !signed && x == b,
            Binary(And, x, y) => !signed && (x == b || y == b),
            Call2(min, x, y) => min == if signed { I::SMin } else { I::UMin } && (x == b || y == b),
            _ => false,
        };
        a == b
            || raised
            || lowered
            || offset(a)
                .zip(offset(b))
                .is_some_and(|((x, low), (y, high))| x == y && in_order(low, high))
    }

    /// The outcome of a compare, if an assumption or a dominating branch settles it.
    pub(crate) fn decided_by_context(self, compare: Compare) -> Option<bool> {
        let conditions = self.conditions_on(compare.1).into_iter().chain(self.entry_condition());
        conditions
            .into_iter()
            .find_map(|(condition, truth)| self.implied_compare(condition, truth, compare))
    }

    /// Whether `a predicate b` follows from ranges and known bits.
    pub(crate) fn proves(self, predicate: Predicate, a: Value, b: Value) -> bool {
        if predicate == Ne && self.is_zero(b) {
            return self.is_nonzero(a);
        } else if predicate == Ne && self.differ(a, b) {
            return true;
        }
        let signed = predicate.is_signed();
        self.is_integer(a)
            && self.tight_range(a, signed).compare(predicate, &self.tight_range(b, signed))
                == Some(true)
    }
}
