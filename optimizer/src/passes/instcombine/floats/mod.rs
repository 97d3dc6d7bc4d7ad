//! Canonical forms of floating-point arithmetic.

mod arithmetic;
mod calls;
mod casts;
mod classes;
mod compares;
mod regrouping;
mod selects;

pub(super) use casts::{narrowed, of_sign_bit};
pub(super) use classes::{join_tests, of_bits, of_result};

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query};
use crate::fold;
use crate::ir::{Flags, Intrinsic as I, Opcode, Opcode::*, Value};
use crate::plan::{Plan, Slot};

pub(super) fn fold(site: &Site) -> Option<Change> {
    let math = Math::at(site);
    match site.expr() {
        Unary(FNeg, x) => math.negation(x),
        Binary(opcode, a, b) => {
            math.arithmetic(opcode, a, b).or_else(|| math.regroup(opcode, a, b))
        }
        FloatCompare(predicate, a, b) => {
            compares::compare(site, predicate, a, b).map(|it| math.flagged(it))
        }
        Cast(opcode, x) => math.conversion(opcode, x),
        Choice(condition, yes, no) => return math.choice(condition, yes, no),
        Call2(I::IsFpClass, x, mask) => return classes::class_call(site, x, mask),
        _ => return math.intrinsic(),
    }
    .map(Change::from)
}

/// Plans float operations that all have the same fast-math flags.
#[derive(Clone, Copy)]
pub(super) struct Math<'a> {
    site: &'a Site<'a>,
    q: Query<'a>,
    plan: &'a Plan<'a>,
    flags: Flags,
}

/// Whether each lane is a zero of either sign.
fn is_zero(q: Query, value: Value) -> bool {
    value
        .as_const()
        .filter(|_| !q.may_be_undef(value))
        .and_then(|it| fold::map_floats(q.module, it, |it| it.is_zero().then_some(it)))
        .is_some()
}

impl<'a> Math<'a> {
    pub(super) fn at(site: &'a Site<'a>) -> Self {
        Self { site, q: site.q, plan: site.plan, flags: site.flags() & Flags::FAST }
    }

    pub(super) fn with(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub(super) fn has(self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub(super) fn flagged(self, slot: Slot) -> Slot {
        self.plan.with_flags(self.flags, slot)
    }

    pub(super) fn op(self, opcode: Opcode, a: impl Into<Slot>, b: impl Into<Slot>) -> Slot {
        // Constants fold without the flags, so that none becomes poison.
        self.flagged(self.plan.binary(opcode, a, b))
    }

    pub(super) fn neg(self, x: impl Into<Slot>) -> Slot {
        self.flagged(self.plan.unary(FNeg, x))
    }

    pub(super) fn call1(self, intrinsic: I, x: impl Into<Slot>) -> Slot {
        self.flagged(self.plan.call(intrinsic, &[x.into()]))
    }

    pub(super) fn call2(self, intrinsic: I, a: impl Into<Slot>, b: impl Into<Slot>) -> Slot {
        self.flagged(self.plan.call(intrinsic, &[a.into(), b.into()]))
    }

    /// A constant of the result's type.
    pub(super) fn number(self, number: f64) -> Option<Value> {
        self.q.float_constant(self.site.value(), self.q.format(self.site.value())?.nearest(number))
    }

    fn negated_constant(self, value: Value) -> Option<Slot> {
        self.q.is_immediate(value).then(|| self.plan.unary(FNeg, value))
    }
}
