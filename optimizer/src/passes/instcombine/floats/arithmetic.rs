//! Rewrites of float arithmetic that keep its result: mostly they move a negation.

use super::super::is_short_climb;
use super::Math;
use crate::analysis::values::{Classes, Expr::*};
use crate::fold;
use crate::ir::{Flags, Intrinsic as I, Opcode, Opcode::*, Value};
use crate::plan::Slot;
use crate::semantics::float::Float;

pub(super) fn is_normal(number: Float) -> bool {
    !number.is_zero() && !number.is_nan() && !number.is_infinite() && !number.is_denormal()
}

impl Math<'_> {
    pub(super) fn negation(self, x: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        // What these flags say of the result need not hold of the operands that it is made from.
        let doubtful =
            if let Binary(FDiv, ..) = q.expr(x) { Flags::NINF | Flags::NSZ } else { Flags::NINF };
        let inner = self.with(self.flags - (doubtful - q.flags(x)));
        let first_factor = |value| {
            if let Binary(FMul | FDiv, a, _) = self.q.sole_expr(value) { Some(a) } else { None }
        };
        Some(match self.q.sole_expr(x) {
            Binary(opcode @ (FMul | FDiv), a, b) => {
                match (self.negated_constant(a), self.negated_constant(b)) {
                    (_, Some(b)) => inner.op(opcode, a, b),
                    (Some(a), _) => inner.op(opcode, a, b),
                    _ if !is_short_climb(x, first_factor) => return None,
                    _ => inner.op(opcode, inner.neg(a), b),
                }
            }
            Binary(FAdd, a, b) if self.has(Flags::NSZ) => {
                let is_finite = q.is_never(b, Classes::INFINITY | Classes::NAN);
                (if is_finite { self } else { inner }).op(FSub, self.negated_constant(b)?, a)
            }
            Binary(FSub, a, b) if self.has(Flags::NSZ) => inner.op(FSub, b, a),
            Call2(I::LdExp, a, power) => {
                let both = self.with(self.flags | q.flags(x));
                both.call2(I::LdExp, both.neg(a), power)
            }
            Call2(I::CopySign, a, sign) => {
                let both = self.with(self.flags & q.flags(x));
                both.call2(I::CopySign, a, both.neg(sign))
            }
            Choice(condition, yes, no)
                if [yes, no].iter().any(|&it| q.as_fneg(it).is_some() || it.is_const()) =>
            {
                let negated = |arm| {
                    q.as_fneg(arm)
                        .map_or_else(|| plan.name(self.neg(arm), Some(arm), ".neg"), Slot::from)
                };
                self.with(self.flags | q.flags(x)).flagged(plan.select(
                    condition,
                    negated(yes),
                    negated(no),
                ))
            }
            _ => return None,
        })
    }

    pub(super) fn arithmetic(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        Some(match (opcode, q.as_fneg(a), q.as_fneg(b)) {
            (FSub, ..) if q.as_fneg(self.site.value()).is_some() => self.neg(b),
            (FMul, ..) if q.is_float(b, -1.0) => self.neg(a),
            (FAdd, Some(x), _) => self.op(FSub, b, x),
            (FAdd, _, Some(y)) => self.op(FSub, a, y),
            (FSub, _, Some(y)) => self.op(FAdd, a, y),
            (FSub, ..) if q.is_immediate(b) => self.op(FAdd, a, self.negated_constant(b)?),
            (FSub, Some(x), _) if self.has(Flags::NSZ) && q.one_use(a) => {
                self.neg(self.op(FAdd, x, b))
            }
            (FMul | FDiv, Some(x), Some(y)) => self.op(opcode, x, y),
            (FMul | FDiv, Some(x), _) if q.is_immediate(b) => {
                self.op(opcode, x, self.negated_constant(b)?)
            }
            (FDiv, _, Some(y)) if q.is_immediate(a) => self.op(FDiv, self.negated_constant(a)?, y),
            _ => {
                return self
                    .of_integers(opcode, a, b)
                    .or_else(|| self.of_both(opcode, a, b))
                    .or_else(|| match opcode {
                        FAdd => [(a, b), (b, a)]
                            .into_iter()
                            .find_map(|(a, b)| Some(self.op(FSub, b, self.without_negation(a)?))),
                        FSub => self.difference(a, b),
                        FMul => self.product(a, b).or_else(|| self.product(b, a)),
                        FDiv => self.quotient(a, b),
                        _ => None,
                    });
            }
        })
    }

    /// `x * y` for `-x * y`, and the same for a quotient and a conversion.
    fn without_negation(self, value: Value) -> Option<Slot> {
        let (q, inner) = (self.q, self.with(self.flags & (self.q.flags(value) | !Flags::NINF)));
        match self.q.sole_expr(value) {
            Binary(opcode @ (FMul | FDiv), a, b) => {
                let inner = if opcode == FDiv {
                    inner.with(inner.flags & (q.flags(value) | !Flags::NSZ))
                } else {
                    inner
                };
                q.as_fneg(a)
                    .map(|x| inner.op(opcode, x, b))
                    .or_else(|| Some(inner.op(opcode, a, q.as_fneg(b)?)))
            }
            _ => None,
        }
    }

    fn of_both(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        match (opcode, q.expr(a), q.expr(b)) {
            (FMul | FDiv, Call1(I::FAbs, x), _) if a == b && !q.may_be_undef(a) => {
                Some(self.op(opcode, x, x))
            }
            (FMul | FDiv, Call1(I::FAbs, x), Call1(I::FAbs, y))
                if a != b && (q.one_use(a) || q.one_use(b)) =>
            {
                Some(self.call1(I::FAbs, self.op(opcode, x, y)))
            }
            (FAdd | FMul, Call2(I::Maximum, w, x), Call2(I::Minimum, y, z))
            | (FAdd | FMul, Call2(I::Minimum, y, z), Call2(I::Maximum, w, x))
                if (w, x) == (y, z) || (w, x) == (z, y) =>
            {
                // A NaN hides an infinity beside it.
                let flags =
                    if self.has(Flags::NNAN) { self.flags } else { self.flags - Flags::NINF };
                Some(self.with(flags).op(opcode, w, x))
            }
            _ => None,
        }
    }

    fn difference(self, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        let negated = match self.q.sole_expr(b) {
            Binary(FSub, x, y) if self.has(Flags::NSZ) || q.is_never(a, Classes::NEG_ZERO) => {
                self.with(self.flags & (q.flags(b) | !Flags::NINF)).op(FSub, y, x)
            }
            Cast(opcode @ (FPExt | FPTrunc), x) => self.plan.cast(opcode, q.as_fneg(x)?, q.ty(b)),
            _ => self.without_negation(b)?,
        };
        Some(self.op(FAdd, a, negated))
    }

    fn product(self, x: Value, factor: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let is_tame = self.has(Flags::NNAN | Flags::NSZ);
        let choose = |condition, a: Slot, b: Slot| Some(self.flagged(plan.select(condition, a, b)));
        match q.expr(factor) {
            Cast(UIToFP, bit) if is_tame && q.width(bit) == 1 => {
                choose(bit, x.into(), self.number(0.0)?.into())
            }
            Choice(condition, yes, no) if q.one_use(factor) => {
                let scaled = |arm| match () {
                    _ if q.is_float(arm, 1.0) => Some(x.into()),
                    _ if q.is_float(arm, -1.0) => Some(self.neg(x)),
                    _ => (is_tame && q.is_float(arm, 0.0)).then_some(arm.into()),
                };
                choose(condition, scaled(yes)?, scaled(no)?)
            }
            _ if self.has(Flags::NNAN) || q.is_never(x, Classes::NAN | Classes::INFINITY) => {
                let zero = q.float(factor).filter(|it| it.is_zero())?;
                Some(self.call2(
                    I::CopySign,
                    self.number(0.0)?,
                    if zero.is_negative() { self.neg(x) } else { x.into() },
                ))
            }
            _ => None,
        }
    }

    fn quotient(self, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        if self.has(Flags::NNAN)
            && (q.is_float(b, 0.0) || self.has(Flags::NSZ) && super::is_zero(q, b))
        {
            return Some(self.call2(I::CopySign, self.number(f64::INFINITY)?, a));
        } else if self.has(Flags::NNAN | Flags::NINF)
            && (q.expr(a) == Call1(I::FAbs, b) || q.expr(b) == Call1(I::FAbs, a))
        {
            return Some(self.call2(
                I::CopySign,
                self.number(1.0)?,
                if q.expr(a) == Call1(I::FAbs, b) { b } else { a },
            ));
        }
        let reciprocal = |divisor: Float| {
            let rounded = || {
                Some(divisor.format().nearest(1.0).div(divisor))
                    .filter(|&it| self.has(Flags::ARCP) && is_normal(it))
            };
            divisor.exact_inverse().or_else(rounded)
        };
        Some(self.op(
            FMul,
            a,
            fold::map_floats(q.module, b.as_const().filter(|_| !q.may_be_undef(b))?, reciprocal)?,
        ))
    }
}
