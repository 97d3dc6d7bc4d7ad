//! Selects of floats: magnitudes, extremes, and operations that change nothing in one arm.

use super::super::Change;
use super::Math;
use crate::analysis::values::{Classes, Expr::*};
use crate::ir::{Flags, Intrinsic as I, Opcode::*, Predicate, Predicate::*, Value};
use crate::plan::Slot;

impl Math<'_> {
    pub(super) fn choice(self, condition: Value, yes: Value, no: Value) -> Option<Change> {
        self.q.format(yes)?;
        let arms = [(yes, no, true), (no, yes, false)];
        let by_arm = |(arm, other, truth)| {
            self.magnitude(condition, truth, arm, other)
                .map(Change::from)
                .or_else(|| self.neutral_arm(condition, truth, arm, other))
        };
        arms.into_iter().find_map(by_arm).or_else(|| {
            self.extreme_by_compare(condition, yes, no)
                .or_else(|| self.signed_constant(condition, yes, no))
                .map(Change::from)
        })
    }

    /// The float whose sign bit a condition tests, and whether it holds when that is set.
    fn sign_test(self, condition: Value) -> Option<(Value, bool)> {
        let (predicate, bits, bound) = self.q.as_compare(condition)?;
        let x = super::casts::float_behind(self.q, bits)?;
        (predicate == Slt && self.q.is_zero(bound) || predicate == Sgt && self.q.is_all_ones(bound))
            .then_some((x, predicate == Slt))
    }

    fn signed_constant(self, condition: Value, yes: Value, no: Value) -> Option<Slot> {
        let (q, (x, if_set)) = (self.q, self.sign_test(condition)?);
        let number = q.float(yes).filter(|it| {
            Some(it.neg()) == q.float(no) && q.one_use(condition) && q.ty(x) == q.ty(yes)
        })?;
        let sign = if number.is_negative() == if_set { x.into() } else { self.plan.unary(FNeg, x) };
        Some(self.plan.call(I::CopySign, &[q.float_constant(x, number.abs())?.into(), sign]))
    }

    /// A choice between `x` and, where the condition is `truth`, its negation.
    fn magnitude(self, condition: Value, truth: bool, negation: Value, x: Value) -> Option<Slot> {
        let q = self.q;
        let from_zero =
            matches!(q.expr(negation), Binary(FSub, zero, it) if it == x && q.is_float(zero, 0.0));
        (from_zero || q.as_fneg(negation) == Some(x)).then_some(())?;
        let signed = |math: Self, clears: bool| {
            if clears { math.call1(I::FAbs, x) } else { math.neg(math.call1(I::FAbs, x)) }
        };
        if let Some((tested, if_set)) = self.sign_test(condition).filter(|_| !from_zero) {
            return (tested == x).then(|| signed(self, if_set == truth));
        }
        let FloatCompare(predicate, tested, zero) = q.expr(condition) else { return None };
        let mask = if truth { predicate } else { predicate.inverse() }.float_mask();
        (tested == x
            && super::is_zero(q, zero)
            && matches!(mask & 6, 2 | 4)
            && q.keeps_subnormals(x))
        .then_some(())?;
        // A NaN's sign is no more open in a select than in `fabs`, so no NaN may get through.
        let nan_is_poison = self.has(Flags::NNAN)
            || q.has(condition, Flags::NNAN)
            || mask & 8 != 0 && q.has(negation, Flags::NNAN);
        let math = self.with(if nan_is_poison && q.has(negation, Flags::NNAN) && !from_zero {
            self.flags | Flags::NNAN
        } else {
            self.flags
        });
        let handles_zero = self.has(Flags::NSZ) || from_zero && mask & 7 == 5;
        if handles_zero
            && (nan_is_poison || q.is_never(x, Classes::NAN) || from_zero && mask & 8 != 0)
        {
            return Some(signed(math, mask & 4 != 0));
        }
        (math.flags != self.flags).then(|| {
            let operands = self.site.operands();
            math.flagged(self.plan.select(condition, operands[1], operands[2]))
        })
    }

    /// An arm that is an operation which, there or in the other arm, changes nothing.
    fn neutral_arm(
        self,
        condition: Value,
        truth: bool,
        arm: Value,
        other: Value,
    ) -> Option<Change> {
        let (q, plan) = (self.q, self.plan);
        let Binary(opcode @ (FAdd | FSub | FMul | FDiv), a, b) = q.expr(arm) else { return None };
        let mut orders =
            [(a, b), (b, a)].into_iter().take(if opcode.is_commutative() { 2 } else { 1 });
        let equal = match q.expr(condition) {
            FloatCompare(predicate, x, number) if predicate == if truth { FOeq } else { FUne } => {
                Some(x).zip(q.float(number))
            }
            _ => None,
        };
        let neutral = match opcode {
            FAdd if !self.has(Flags::NSZ) => -0.0,
            FAdd | FSub => 0.0,
            _ => 1.0,
        };
        q.keeps_subnormals(arm).then_some(())?;
        orders.find_map(|(x, y)| match equal {
            Some((tested, number)) if tested == y && number.to_f64() == neutral => {
                let keeps_zero =
                    neutral == 1.0 || q.has(arm, Flags::NSZ) || q.is_never(x, Classes::NEG_ZERO);
                keeps_zero.then(|| self.site.set_operand(if truth { 1 } else { 2 }, x))
            }
            Some((tested, number))
                if opcode == FMul && number.is_zero() && (tested, other) == (x, x) =>
            {
                let is_finite = q.has(arm, Flags::NNAN)
                    || self.has(Flags::NNAN)
                    || q.is_never(y, Classes::NAN | Classes::INFINITY);
                let keeps_sign = q.has(arm, Flags::NSZ)
                    || self.has(Flags::NSZ)
                    || q.is_never(y, Classes::NEGATIVE);
                (is_finite && keeps_sign).then(|| x.into())
            }
            // Arithmetic would not keep the bits of a NaN.
            _ if x == other
                && q.one_use(arm)
                && !x.is_const()
                && !y.is_const()
                && (self.has(Flags::NNAN) || q.is_never(x, Classes::NAN)) =>
            {
                let neutral = self.number(neutral)?;
                let choice = if truth {
                    plan.select(condition, y, neutral)
                } else {
                    plan.select(condition, neutral, y)
                };
                let choice = self
                    .with(
                        self.flags
                            & (q.flags(arm) | !Flags::NINF)
                            & if opcode == FDiv {
                                q.flags(arm) | !Flags::NSZ
                            } else {
                                Flags::all()
                            },
                    )
                    .flagged(choice);
                let flags = q.flags(arm) & (self.flags | Flags::NNAN);
                Some(self.with(flags).op(opcode, x, plan.name(choice, Some(arm), "")).into())
            }
            _ => None,
        })
    }

    fn extreme_by_compare(self, condition: Value, yes: Value, no: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let FloatCompare(predicate, a, b) = q.expr(condition) else { return None };
        let (mask, promises) = (predicate.float_mask(), Flags::NNAN | Flags::NINF);
        q.compares(condition, yes, no).then_some(())?;
        if mask & 8 != 0 && q.one_use(condition) && predicate != Predicate::FUno {
            let inverse =
                self.with(q.flags(condition)).flagged(plan.compare(predicate.inverse(), a, b));
            let flags = q.flags(condition) - (Flags::NSZ - self.flags);
            return Some(self.with(flags).flagged(plan.select(
                plan.name(inverse, Some(condition), ".inv"),
                no,
                yes,
            )));
        }
        // A select promises nothing of the arm that it does not choose.
        let math = self.with(self.flags - (promises - q.flags(condition)));
        let intrinsic = if (mask & 2 != 0) == (yes == a) { I::MaxNum } else { I::MinNum };
        (self.has(Flags::NNAN | Flags::NSZ) && matches!(mask & 6, 2 | 4) && q.keeps_subnormals(a))
            .then(|| math.call2(intrinsic, a, b))
    }
}
