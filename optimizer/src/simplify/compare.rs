//! Integer compares that ranges, known bits or the compare of smaller parts decide.

use super::Simplifier;
use crate::analysis::values::{Expr::*, Range, extreme_predicate};
use crate::int::Int;
use crate::ir::{Flags, Opcode, Opcode::*, Predicate, Predicate::*, Value};

impl Simplifier<'_> {
    pub(super) fn int_compare(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        if a.is_const() && !b.is_const() {
            return self.int_compare(predicate.swapped(), b, a);
        }
        let q = self.q;
        let (x, y) = (self.before_round_trip(a), self.before_round_trip(b));
        if (x, y) != (a, b) {
            return self.compare(predicate, x, y);
        }
        let is_masked = |value| matches!(q.expr(value), Binary(And, ..) | Other(ExtractElement));
        let outcome = self
            .against_zero(predicate, a, b)
            .or_else(|| self.by_range(predicate, a, b))
            .or_else(|| {
                (predicate.is_equality() && (!b.is_const() || is_masked(a)) && q.differ(a, b))
                    .then_some(predicate == Ne)
            })
            .or_else(|| q.decided_by_context((predicate, a, b)))
            .or_else(|| self.pointer_compare(predicate, a, b));
        if let Some(outcome) = outcome {
            return Some(q.truth(a, outcome));
        }
        let inner = self.deeper()?;
        inner
            .of_casts(predicate, a, b)
            .or_else(|| inner.without_shared_part(predicate, a, b))
            .or_else(|| inner.of_extreme(predicate, a, b))
            .or_else(|| inner.of_extreme(predicate.swapped(), b, a))
            .or_else(|| inner.of_select(predicate, a, b))
            .or_else(|| inner.of_select(predicate.swapped(), b, a))
            .or_else(|| inner.through_choice(a, b, |at, a, b| at.compare(predicate, a, b)))
    }

    fn against_zero(self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let q = self.q;
        match predicate {
            _ if !q.is_zero(b) => None,
            Ult | Uge => Some(predicate == Uge),
            Eq | Ule | Ne | Ugt => q.is_nonzero(a).then_some(matches!(predicate, Ne | Ugt)),
            _ => match q.known(a) {
                known if known.is_negative() => Some(matches!(predicate, Slt | Sle)),
                known
                    if known.is_non_negative()
                        && (matches!(predicate, Slt | Sge) || q.is_nonzero(a)) =>
                {
                    Some(matches!(predicate, Sgt | Sge))
                }
                _ => None,
            },
        }
    }

    fn by_range(self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let q = self.q;
        let bounds = match q.int_or_poison(b) {
            Some(bound) => Range::single(bound),
            None if b.is_const() && matches!(q.expr(a), Cast(ZExt | SExt, _)) => {
                let Cast(opcode, x) = q.expr(a) else { return None };
                let extended = extension_range(opcode, q.width(x), q.width(a));
                let lanes = q.module.const_lanes(b)?.into_iter();
                let mut outcomes = lanes.map(|lane| {
                    extended.compare(predicate, &Range::single(q.module.as_int(lane)?))
                });
                let first = outcomes.next()?;
                return first.filter(|_| outcomes.all(|it| it == first));
            }
            None => q.declared_range(b)?,
        };
        q.range(a, predicate.is_signed()).compare(predicate, &bounds)
    }

    /// Compares what was extended, where the extension keeps the order.
    fn of_casts(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let Cast(opcode, x) = self.q.expr(a) else { return None };
        let narrow = match opcode {
            ZExt if predicate.is_signed() => predicate.flip_signedness(),
            ZExt | SExt => predicate,
            PtrToInt if self.q.width(x) == self.q.width(a) => predicate,
            _ => return None,
        };
        match self.q.expr(b) {
            Cast(other, y) if other == opcode && self.q.ty(x) == self.q.ty(y) => {
                self.compare(narrow, x, y)
            }
            _ if opcode == PtrToInt => {
                self.q.is_zero(b).then(|| self.compare(narrow, x, self.zero(self.q.ty(x))))?
            }
            _ => {
                let (bound, width) = (self.q.int(b)?, self.q.width(x));
                let extended = extension_range(opcode, width, bound.width());
                if extended.contains(bound) {
                    return self.compare(narrow, x, self.q.constant(x, bound.trunc(width)));
                }
                match extended.compare(predicate, &Range::single(bound)) {
                    Some(outcome) => Some(self.q.truth(a, outcome)),
                    // The bound lies between the two halves of a sign extension.
                    None => self.compare(
                        if matches!(predicate, Ult | Ule) { Sge } else { Slt },
                        x,
                        self.q.number(x, 0),
                    ),
                }
            }
        }
    }

    /// Takes the same addend, shift or divisor off both sides.
    fn without_shared_part(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let q = self.q;
        let order_flag = if predicate.is_signed() { Flags::NSW } else { Flags::NUW };
        let keeps_order = |value| predicate.is_equality() || q.has(value, order_flag);
        let addends = |value| match q.expr(value) {
            Binary(Add, x, y) if keeps_order(value) => Some([(x, y), (y, x)]),
            _ => None,
        };
        let alone = |value| q.is_integer(value).then(|| [(value, q.number(value, 0)); 2]);
        for (left, right) in
            [(addends(a), alone(b)), (alone(a), addends(b)), (addends(a), addends(b))]
        {
            for (shared, x) in left.into_iter().flatten() {
                if let Some((_, y)) = right.into_iter().flatten().find(|it| it.0 == shared) {
                    return self.compare(predicate, x, y);
                }
            }
        }
        let (Binary(opcode, x, by), Binary(other, y, other_by)) = (q.expr(a), q.expr(b)) else {
            return None;
        };
        let shared = q.flags(a) & q.flags(b);
        let cancels = match opcode {
            UDiv | LShr => shared.contains(Flags::EXACT) && !predicate.is_signed(),
            SDiv => shared.contains(Flags::EXACT) && predicate.is_equality(),
            AShr => shared.contains(Flags::EXACT),
            Shl => {
                shared.contains(Flags::NSW) || shared.contains(Flags::NUW) && !predicate.is_signed()
            }
            _ => false,
        };
        (cancels && (opcode, by) == (other, other_by)).then(|| self.compare(predicate, x, y))?
    }

    /// `max(b, y) == b` is `b >= y`, which may simplify in turn.
    fn of_extreme(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let Call2(intrinsic, x, y) = self.q.expr(a) else { return None };
        let order = extreme_predicate(intrinsic)?;
        let other = if x == b { y } else { (y == b).then_some(x)? };
        match predicate {
            Ne => self.compare(order, other, b),
            Eq => self.compare(order.inverse(), other, b),
            _ if predicate == order || predicate == order.inverse() => {
                self.compare(predicate, other, b)
            }
            _ => None,
        }
    }

    /// Compares each arm, and joins the outcomes by the condition.
    pub(super) fn of_select(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let q = self.q;
        let Choice(condition, yes, no) = q.expr(a) else { return None };
        let in_arm = |arm, truth| {
            let outcome = self.compare(predicate, arm, b);
            let is_condition = outcome == Some(condition)
                || [(predicate, arm, b), (predicate.swapped(), b, arm)].into_iter().any(|it| {
                    matches!(q.expr(condition), IntCompare(p, x, y) | FloatCompare(p, x, y) if (p, x, y) == it)
                });
            let is_extreme = q.is_integer(a) && q.compares(condition, yes, no);
            let implied =
                || Some(q.truth(a, q.implied_compare(condition, truth, (predicate, arm, b))?));
            if is_condition {
                Some(q.truth(a, truth))
            } else {
                outcome.or_else(|| is_extreme.then(implied)?)
            }
        };
        let (yes, no) = (in_arm(yes, true)?, in_arm(no, false)?);
        if yes == no {
            Some(yes)
        } else if q.ty(condition) != q.ty(yes) {
            None
        } else if q.is_zero(no) && q.poison_implies(yes, condition) {
            self.binary(And, condition, yes)
        } else if q.is_one(yes) && q.poison_implies(no, condition) {
            self.binary(Or, condition, no)
        } else {
            (q.is_zero(yes) && q.is_one(no)).then(|| q.as_not(condition))?
        }
    }
}

/// The values that extending `from` bits to `to` bits can give.
fn extension_range(opcode: Opcode, from: u32, to: u32) -> Range {
    match opcode {
        SExt => Range::inclusive(Int::signed_min(from).sext(to), &Int::signed_max(from).sext(to)),
        _ => Range::inclusive(Int::zero(to), &Int::low_mask(to, from)),
    }
}
