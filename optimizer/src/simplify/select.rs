//! Selects with an undefined or known condition, and with arms that the condition makes equal.

use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::values::Expr::{self, *};
use crate::int::Int;
use crate::ir::{Const, Intrinsic, Opcode::*, Predicate, Value};

impl Simplifier<'_> {
    pub(super) fn select(self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let (q, module) = (self.q, self.q.module);
        if module.is_poison(condition) {
            return Some(self.poison(q.ty(yes)));
        } else if self.is_undef(condition) {
            return Some(if no.is_const() { no } else { yes });
        }
        for (dead, live) in [(yes, no), (no, yes)] {
            if module.is_poison(dead) || self.is_undef(dead) && q.poison_implies(live, condition) {
                return Some(live);
            }
        }
        let decided = || {
            let (entry, truth) = q.entry_condition()?;
            Some(if q.implied(entry, truth, condition)? { yes } else { no })
        };
        self.merge_constant_arms(yes, no)
            .or_else(|| self.equal_where_it_matters(condition, yes, no))
            .or_else(decided)
    }

    /// Two constant vectors that agree in each lane that is defined in both.
    fn merge_constant_arms(self, yes: Value, no: Value) -> Option<Value> {
        let module = self.q.module;
        let gives_way = |lane: Const, other: Const| {
            module.is_poison(lane)
                || self.is_undef(lane.into()) && self.q.is_well_defined(other.into())
        };
        let merge =
            |(a, b)| if a == b || gives_way(b, a) { Some(a) } else { gives_way(a, b).then_some(b) };
        let pairs = module.const_lanes(yes)?.into_iter().zip(module.const_lanes(no)?);
        Some(module.const_vector(&pairs.map(merge).collect::<Option<Vec<_>>>()?).into())
    }

    fn equal_where_it_matters(self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let (x, y, if_equal, otherwise) = match self.q.as_compare(condition)? {
            (Predicate::Eq, x, y) => (x, y, yes, no),
            (Predicate::Ne, x, y) => (x, y, no, yes),
            _ => return None,
        };
        // An `or` is zero, and an `and` all ones, only if both operands are.
        let parts = match self.q.expr(x) {
            Binary(Or, a, b) if self.q.module.is_zero(y) => [Some(a), Some(b)],
            Binary(And, a, b) if self.q.int(y).is_some_and(Int::is_all_ones) => [Some(a), Some(b)],
            _ => [None; 2],
        };
        let mut equations =
            [(x, y), (y, x)].into_iter().chain(parts.into_iter().flatten().map(|part| (part, y)));
        let agree = |(from, to)| {
            self.substituted(otherwise, from, to, false) == Some(if_equal)
                || self.substituted(if_equal, from, to, true) == Some(otherwise)
        };
        equations.any(agree).then_some(otherwise)
    }

    /// What `value` simplifies to with `to` in place of `from`. Unless `may_refine`, the outcome
    /// must be poison whenever `value` would be.
    pub(crate) fn substituted(
        self,
        value: Value,
        from: Value,
        to: Value,
        may_refine: bool,
    ) -> Option<Value> {
        let is_null = self.q.module.is_zero(from) && !self.q.is_integer(from);
        if from.is_const() && !is_null || to.is_const() && !self.q.is_well_defined(to) {
            return None;
        } else if value == from {
            let (old, new) = if may_refine { (from, to) } else { (to, from) };
            return self.may_stand_for(new, old).then_some(to);
        }
        let (inst, inner) = (value.as_inst()?, self.deeper()?.without_undef());
        let mixes_lanes =
            !self.q.is_vector(value) || matches!(self.q.expr(value), Other(_) | Cast(BitCast, _));
        match self.q.expr(value) {
            Other(Phi | Load | Call) | Unary(Freeze, _) | Call1(Intrinsic::IsConstant, _) => {
                return None;
            }
            Call1(Intrinsic::VectorReverse, _) => return None,
            _ if self.q.is_vector(from) && mixes_lanes => return None,
            _ => {}
        }
        let old = self.q.func.operands(inst);
        let sees_address_only = matches!(self.q.expr(value), IntCompare(..) | Cast(PtrToInt, _));
        let replace =
            |&operand: &Value| match operand == from && sees_address_only && !from.is_const() {
                true => to,
                false => inner.substituted(operand, from, to, may_refine).unwrap_or(operand),
            };
        let new: SmallVec<[Value; 4]> = old.iter().map(replace).collect();
        if *new == *old {
            return None;
        }
        let op = self.q.func.op(inst);
        if may_refine {
            return inner.operation(op, &new).filter(|&result| result != value);
        }
        self.without_refining(value, Expr::new(op, &new), from, to).or_else(|| {
            let harmless_abs = matches!(Expr::new(op, &new), Call2(Intrinsic::Abs, x, _)
                if self.q.all_lanes(x, |int| !int.is_signed_min()));
            (harmless_abs || !self.q.can_create_poison(inst))
                .then(|| inner.fold_constants(op, &new))?
        })
    }

    /// Whether `new` may replace `old`, which it is equal to. A pointer must also be able to access
    /// whatever the other can.
    fn may_stand_for(self, new: Value, old: Value) -> bool {
        self.q.is_integer(old)
            || self.q.module.is_zero(old) && !self.q.null_is_valid(old)
            || self.underlying_object(new) == self.underlying_object(old)
    }

    fn without_refining(self, value: Value, expr: Expr, from: Value, to: Value) -> Option<Value> {
        let Binary(opcode, a, b) = expr else { return None };
        let is = |operand, number| {
            self.q.is_integer(operand) && operand == self.q.number(operand, number)
        };
        let neutral = opcode.right_identity()?;
        let absorbing = match opcode {
            And | Mul => Some(0),
            Or => Some(-1),
            _ => None,
        };
        match opcode {
            _ if is(b, neutral) => Some(a),
            _ if is(a, neutral) && opcode.is_commutative() => Some(b),
            And | Or if a == b && self.q.flags(value).is_empty() => Some(a),
            Sub | Xor if a == to && b == to => Some(self.q.number(a, 0)),
            _ => {
                let absorbing = absorbing.filter(|&number| is(a, number) || is(b, number))?;
                self.q.poison_implies(value, from).then(|| self.q.number(a, absorbing))
            }
        }
    }
}
