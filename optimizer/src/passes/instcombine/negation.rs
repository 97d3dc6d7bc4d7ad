//! Turns a subtraction into an addition, where what is subtracted negates at no cost.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::ir::{Flags, Opcode::*, Value};
use crate::plan::Slot;

const LEVELS: u32 = 6;

struct Negator<'a> {
    site: &'a Site<'a>,
    /// The whole is `0 - x`, so an instruction goes away even if the negation adds one.
    pure: bool,
}

pub(super) fn of_difference(site: &Site) -> Option<Change> {
    let Binary(Sub, a, b) = site.expr() else { return None };
    let (q, plan, pure) = (site.q, site.plan, site.q.is_zero(a));
    if let Some(negated) = q.as_neg(b) {
        return Some(
            plan.binary_with(Add, site.flags() & q.flags(b) & Flags::NSW, a, negated).into(),
        );
    } else if b.is_const() {
        let fits = q.all_lanes(b, |int| !int.is_signed_min());
        let flags = if fits { site.flags() & Flags::NSW } else { Flags::NONE };
        return q
            .is_immediate(b)
            .then(|| plan.binary_with(Add, flags, a, plan.binary(Sub, q.number(b, 0), b)).into());
    }
    // Leave the negation in a select between `x` and `-x`, which is an absolute value.
    let selects_sign = |user| matches!(q.expr(user), Choice(_, x, y) if x == b || y == b);
    if pure && q.func.users(site.inst).take(8).any(selects_sign) || has_constant_term(site, a, b) {
        return None;
    }
    let negated =
        Negator { site, pure }.negate(b, pure && site.flags().contains(Flags::NSW), LEVELS)?;
    Some(if pure { negated } else { plan.binary(Add, negated, a) }.into())
}

/// `C - (x + D)` is left to the rule that folds the constants.
fn has_constant_term(site: &Site, a: Value, b: Value) -> bool {
    a.is_const() && matches!(site.q.expr(b), Binary(Add, _, term) if term.is_const())
}

/// `x * -2^n` is `-x << n`.
pub(super) fn of_product(site: &Site) -> Option<Change> {
    let Binary(Mul, x, factor) = site.expr() else { return None };
    let (q, plan) = (site.q, site.plan);
    (q.one_use(x)
        && q.all_lanes(factor, |int| int.neg().is_power_of_two() && !int.is_signed_min()))
    .then_some(())?;
    let negated = Negator { site, pure: true }.negate(x, false, LEVELS)?;
    Some(plan.binary(Mul, negated, plan.binary(Sub, q.number(x, 0), factor)).into())
}

impl Negator<'_> {
    fn negate(&self, value: Value, nsw: bool, levels: u32) -> Option<Slot> {
        let (q, plan) = (self.site.q, self.site.plan);
        if q.width(value) == 1 {
            return Some(value.into());
        } else if q.is_immediate(value) {
            return Some(plan.binary(Sub, q.number(value, 0), value));
        } else if let Some(negated) = q.as_neg(value) {
            return Some(negated.into());
        }
        let inst = value.as_inst().filter(|_| q.one_use(value) || self.pure)?;
        let negated = self.at_once(value, nsw).or_else(|| {
            q.one_use(value).then(|| self.through_operands(value, nsw, levels.checked_sub(1)?))?
        })?;
        Some(plan.name_and_place(negated, value, ".neg", inst))
    }

    fn at_once(&self, value: Value, nsw: bool) -> Option<Slot> {
        let (q, plan, flags) = (self.site.q, self.site.plan, self.site.q.flags(value));
        let is_top_bit =
            |by| q.int(by).and_then(|by| by.to_u64()) == Some(u64::from(q.width(by) - 1));
        Some(match q.expr(value) {
            Binary(Add, x, one) if q.is_one(one) => plan.not(x),
            Binary(Xor, x, ones) if q.is_all_ones(ones) => plan.binary(Add, x, q.number(x, 1)),
            Binary(opcode @ (LShr | AShr), x, by) if is_top_bit(by) => {
                plan.binary_with(if opcode == LShr { AShr } else { LShr }, flags, x, by)
            }
            Cast(opcode @ (ZExt | SExt), x) if q.width(x) == 1 => {
                plan.cast(if opcode == ZExt { SExt } else { ZExt }, x, q.ty(value))
            }
            Choice(condition, a, b) if q.is_immediate(a) && q.is_immediate(b) => {
                plan.select(condition, self.negate(a, false, 0)?, self.negate(b, false, 0)?)
            }
            Binary(Sub, a, b) if q.one_use(value) || q.is_immediate(a) => {
                plan.binary_with(Sub, if nsw { flags & Flags::NSW } else { Flags::NONE }, b, a)
            }
            Binary(SDiv, x, by)
                if q.one_use(value)
                    && q.all_lanes(by, |by| !by.is_one() && !by.is_signed_min()) =>
            {
                plan.binary_with(SDiv, flags, x, self.negate(by, false, 0)?)
            }
            _ => return None,
        })
    }

    fn through_operands(&self, value: Value, nsw: bool, levels: u32) -> Option<Slot> {
        let (q, plan) = (self.site.q, self.site.plan);
        let negate = |operand| self.negate(operand, false, levels);
        let kept = if nsw { q.flags(value) & Flags::NSW } else { Flags::NONE };
        Some(match q.expr(value) {
            Choice(condition, a, b) => {
                plan.select(condition, self.negate(a, nsw, levels)?, self.negate(b, nsw, levels)?)
            }
            Cast(Trunc, x) => plan.cast(Trunc, negate(x)?, q.ty(value)),
            Binary(Shl, x, by) => match negate(x) {
                Some(negated) => plan.binary_with(Shl, kept, negated, by),
                None if self.pure && q.is_immediate(by) => {
                    plan.binary_with(Mul, kept, x, plan.binary(Shl, q.number(x, -1), by))
                }
                None => return None,
            },
            Binary(Or, x, one) if q.has(value, Flags::DISJOINT) && q.is_one(one) => plan.not(x),
            Binary(opcode @ (Add | Or), a, b) if opcode == Add || q.has(value, Flags::DISJOINT) => {
                match (negate(a), negate(b)) {
                    (Some(a), Some(b)) => plan.binary(Add, a, b),
                    (Some(negated), None) if self.pure => plan.binary(Sub, negated, b),
                    (None, Some(negated)) if self.pure => plan.binary(Sub, negated, a),
                    _ => return None,
                }
            }
            Binary(Xor, x, mask) if self.pure && q.is_immediate(mask) => {
                plan.binary(Add, plan.binary(Xor, x, plan.not(mask)), q.number(x, 1))
            }
            Binary(Mul, a, b) => match negate(b) {
                Some(negated) => plan.binary(Mul, negated, a),
                None => plan.binary(Mul, negate(a)?, b),
            },
            _ => return None,
        })
    }
}
