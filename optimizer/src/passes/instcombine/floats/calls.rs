//! The float intrinsics whose results are exact.

use super::super::Change;
use super::{Math, narrowed};
use crate::analysis::values::{Classes, Expr::*};
use crate::ir::{Flags, Intrinsic as I, Opcode::*, Value};
use crate::plan::Slot;

impl Math<'_> {
    pub(super) fn intrinsic(self) -> Option<Change> {
        let (q, site) = (self.q, self.site);
        let operand = |index, better: Slot| {
            (!site.has_promise_for_argument(index)).then(|| site.set_operand(index, better))
        };
        let slot = match site.expr() {
            Call2(I::CopySign, x, sign) => match (self.sign_of(sign), q.expr(sign)) {
                (Some(false), _) => self.call1(I::FAbs, x),
                (Some(true), _) => self.neg(self.call1(I::FAbs, x)),
                (_, Call2(I::CopySign, _, inner))
                    if !self.flags.intersects(Flags::NNAN | Flags::NINF) =>
                {
                    return operand(1, inner.into());
                }
                _ if q.float(x).is_some_and(|it| it.is_negative()) => {
                    return operand(0, self.plan.unary(FNeg, x));
                }
                _ => return operand(0, self.magnitude_source(x)?.into()),
            },
            Call1(I::FAbs, x) if self.sign_of(x) == Some(false) => x.into(),
            Call1(I::FAbs | I::Cos, x) if let Some(inner) = self.magnitude_source(x) => {
                return operand(0, inner.into());
            }
            Call1(intrinsic, x)
                if (intrinsic.is_rounding() || intrinsic == I::FAbs) && q.one_use(x) =>
            {
                let Cast(FPExt, narrow) = q.expr(x) else { return None };
                self.plan.cast(FPExt, self.call1(intrinsic, narrow), site.ty())
            }
            Call2(extreme @ (I::MinNum | I::MaxNum | I::Minimum | I::Maximum), a, b) => {
                self.extreme(extreme, a, b)?
            }
            Call3(intrinsic @ (I::Fma | I::FMulAdd), a, b, c) => self.fused(intrinsic, a, b, c)?,
            Call2(I::LdExp, x, power) => self.scaled_by(x, power)?,
            Call2(I::PowI, x, power) => match q.int(power)?.to_i64()? {
                -1 => self.op(FDiv, self.number(1.0)?, x),
                2 if self.has(Flags::REASSOC) || !q.may_be_undef(x) => self.op(FMul, x, x),
                even if even % 2 == 0 => return operand(0, self.magnitude_source(x)?.into()),
                _ => return None,
            },
            _ => return None,
        };
        Some(slot.into())
    }

    /// Whether the sign bit is set, even if the value is a NaN.
    fn sign_of(self, value: Value) -> Option<bool> {
        match self.q.expr(value) {
            _ if self.q.is_never(value, Classes::NEGATIVE | Classes::NAN) => Some(false),
            _ if self.q.is_never(value, !Classes::NEGATIVE) => Some(true),
            _ if self.q.has(value, Flags::NSZ) => None,
            Call1(I::FAbs, _) => Some(false),
            Unary(FNeg, x) if matches!(self.q.expr(x), Call1(I::FAbs, _)) => {
                self.sign_of(x).map(|it| !it)
            }
            _ => None,
        }
    }

    /// An operand that differs from `value` at most in its sign.
    pub(crate) fn magnitude_source(self, value: Value) -> Option<Value> {
        match self.q.expr(value) {
            Call1(I::FAbs, x) | Call2(I::CopySign, x, _) => Some(x),
            Choice(_, a, b) if self.q.as_fneg(a) == Some(b) => Some(b),
            Choice(_, a, b) if self.q.as_fneg(b) == Some(a) => Some(a),
            _ => self.q.as_fneg(value),
        }
    }

    fn extreme(self, extreme: I, a: Value, b: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let (is_max, opposite) = match extreme {
            I::MinNum => (false, I::MaxNum),
            I::MaxNum => (true, I::MinNum),
            I::Minimum => (false, I::Maximum),
            _ => (true, I::Minimum),
        };
        Some(match (q.expr(a), q.expr(b)) {
            (Unary(FNeg, x), Unary(FNeg, y)) if q.one_use(a) || q.one_use(b) => {
                self.neg(self.call2(opposite, x, y))
            }
            (Call2(inner, x, bound), _)
                if inner == extreme && q.is_immediate(bound) && q.is_immediate(b) =>
            {
                self.with(self.flags & q.flags(a)).call2(
                    extreme,
                    x,
                    plan.call(extreme, &[bound.into(), b.into()]),
                )
            }
            (Cast(FPExt, x), Cast(FPExt, y))
                if q.ty(x) == q.ty(y) && q.one_use(a) && q.one_use(b) =>
            {
                plan.cast(FPExt, self.call2(extreme, x, narrowed(plan, b, q.ty(x))?), q.ty(a))
            }
            _ => {
                let (negation, x) =
                    [(a, b), (b, a)].into_iter().find(|&(a, b)| q.as_fneg(a) == Some(b))?;
                let magnitude = self.call1(I::FAbs, x);
                if is_max { magnitude } else { q.one_use(negation).then(|| self.neg(magnitude))? }
            }
        })
    }

    fn fused(self, intrinsic: I, a: Value, b: Value, c: Value) -> Option<Slot> {
        let q = self.q;
        let with = |x: Value, y: Value| {
            self.flagged(self.plan.call(intrinsic, &[x.into(), y.into(), c.into()]))
        };
        Some(match (q.expr(a), q.expr(b)) {
            (Unary(FNeg, x), Unary(FNeg, y)) => with(x, y),
            (Call1(I::FAbs, x), _) if a == b && !q.may_be_undef(x) => with(x, x),
            _ if q.is_float(b, 1.0) => self.op(FAdd, a, c),
            _ if q.is_float(a, 1.0) => self.op(FAdd, b, c),
            _ if q.is_float(b, -1.0) => self.op(FSub, c, a),
            _ if self.has(Flags::NNAN | Flags::NSZ)
                && (super::is_zero(q, a) || super::is_zero(q, b)) =>
            {
                c.into()
            }
            _ if q.is_float(c, -0.0) || q.is_float(c, 0.0) && self.has(Flags::NSZ) => {
                self.op(FMul, a, b)
            }
            _ if intrinsic == I::FMulAdd && q.is_immediate(a) && q.is_immediate(b) => {
                self.op(FAdd, c, self.op(FMul, a, b))
            }
            _ => return None,
        })
    }

    fn scaled_by(self, x: Value, power: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        match (self.q.sole_expr(x), self.q.sole_expr(power), q.expr(power)) {
            (Call2(I::LdExp, y, first), ..) if q.ty(first) == q.ty(power) => {
                // Scaling up twice is exact, and the sum must not wrap.
                let grows = q.is_non_negative(first) && q.is_non_negative(power);
                let is_free = self.has(Flags::REASSOC) && q.has(x, Flags::REASSOC);
                let fits = q.fits(Add, true, first, power) || q.are_opposite(first, power);
                ((grows || is_free) && fits).then(|| {
                    self.with(self.flags | q.flags(x)).call2(
                        I::LdExp,
                        y,
                        plan.binary(Add, first, power),
                    )
                })
            }
            (.., Cast(extend @ (ZExt | SExt), bit)) if q.width(bit) == 1 => Some(self.op(
                FMul,
                x,
                plan.select(
                    bit,
                    self.number(if extend == ZExt { 2.0 } else { 0.5 })?,
                    self.number(1.0)?,
                ),
            )),
            (_, Choice(condition, yes, no), _) if q.is_zero(yes) || q.is_zero(no) => {
                let arm = |it| if q.is_zero(it) { x.into() } else { self.call2(I::LdExp, x, it) };
                Some(plan.select(condition, arm(yes), arm(no)))
            }
            _ => None,
        }
    }
}
