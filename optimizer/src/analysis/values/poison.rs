//! Where poison and `undef` can come from, and where they spread.

use super::{Expr::*, Query, extreme_predicate};
use crate::ir::{
    AttrKind, AttrSet, CallInfo, Const, ConstData, Flags, Inst, Intrinsic as I, MetaKind,
    Opcode::*, Value,
};

/// Which of the two kinds of undefined value a question is about.
#[derive(Clone, Copy, PartialEq)]
enum Hazard {
    Poison,
    Undef,
    Either,
}

impl Query<'_> {
    pub(crate) fn may_be_poison(self, value: Value) -> bool {
        !self.is_free_of(value, Hazard::Poison)
    }

    pub(crate) fn may_be_undef(self, value: Value) -> bool {
        !self.is_free_of(value, Hazard::Undef)
    }

    /// Whether no part of `value` is poison or `undef`.
    pub(crate) fn is_well_defined(self, value: Value) -> bool {
        self.is_free_of(value, Hazard::Either)
    }

    fn is_free_of(self, value: Value, hazard: Hazard) -> bool {
        let promises =
            |attrs: &AttrSet| attrs.has(AttrKind::NoUndef) || attrs.has(AttrKind::Dereferenceable);
        if self.value_attrs(value).into_iter().chain(self.callee_attrs(value)).any(promises) {
            return true;
        }
        let inst = match value {
            Value::Const(constant) => return self.constant_is_free_of(constant, hazard),
            Value::Inst(inst) => inst,
            Value::Arg(_) => {
                return self.was_branched_on(value)
                    || hazard != Hazard::Undef && self.was_accessed(value);
            }
            Value::Block(_) | Value::Meta(_) => return true,
        };
        let Some(q) = self.deeper() else { return false };
        match self.func.opcode(inst) {
            Freeze | Alloca => true,
            Load => self.func.attachments(inst).get(MetaKind::NOUNDEF).is_some(),
            Phi if !self.has_poison_promise(inst) => {
                q.phi_inputs(inst).all(|(input, there)| there.is_free_of(input, hazard))
            }
            _ => {
                let creates = match hazard {
                    Hazard::Undef => !self.is_pure_function_of_operands(inst),
                    _ => self.can_create_poison(inst),
                };
                !creates && self.func.operands(inst).iter().all(|&it| q.is_free_of(it, hazard))
                    || self.was_branched_on(value)
            }
        }
    }

    fn was_branched_on(self, value: Value) -> bool {
        self.entry_condition().is_some_and(|(condition, _)| condition == value)
    }

    fn constant_is_free_of(self, constant: Const, hazard: Hazard) -> bool {
        match self.module.const_data(constant) {
            ConstData::Poison => hazard == Hazard::Undef,
            ConstData::Undef => hazard == Hazard::Poison,
            ConstData::Expr(expr) => {
                matches!(
                    expr.op.opcode,
                    PtrToInt | IntToPtr | BitCast | Trunc | Add | Sub | Xor | GetElementPtr
                ) && expr.op.flags.is_empty()
                    && expr.operands.iter().all(|&it| self.constant_is_free_of(it, hazard))
            }
            ConstData::Splat(lane) => self.constant_is_free_of(*lane, hazard),
            ConstData::Aggregate(parts) => {
                parts.iter().all(|&it| self.constant_is_free_of(it, hazard))
            }
            _ => true,
        }
    }

    /// Whether a flag, an attribute or metadata can make the result poison.
    fn has_poison_promise(self, inst: Inst) -> bool {
        self.func.flags(inst).intersects(Flags::POISON_GENERATING) || self.has_call_attributes(inst)
    }

    /// Whether attributes or `!range` promise anything of the arguments or the result.
    pub(crate) fn has_call_attributes(self, inst: Inst) -> bool {
        let promises = |call: &CallInfo| {
            !call.attrs.result.is_empty()
                || (0..call.arg_count as usize).any(|index| !call.attrs.param(index).is_empty())
        };
        self.func.op(inst).call().is_some_and(promises)
            || self.func.attachments(inst).get(MetaKind::RANGE).is_some()
    }

    /// Whether a count of bits promises only to be at most the width, as it always is.
    pub(crate) fn is_plain_count(self, inst: Inst) -> bool {
        let (Some(call), width) = (self.func.op(inst).call(), u64::from(self.width(inst.into())))
        else {
            return false;
        };
        matches!(call.intrinsic, Some(I::CtPop | I::Ctlz | I::Cttz))
            && call.attrs.result.iter().count() == 1
            && call
                .attrs
                .result
                .range()
                .is_some_and(|(low, high)| low.is_zero() && high.to_u64() == Some(width + 1))
            && call.attrs.param(0).is_empty()
            && self.func.attachments(inst).get(MetaKind::RANGE).is_none()
    }

    /// Whether the result can be poison or `undef` when no operand is.
    pub(crate) fn can_create_poison(self, inst: Inst) -> bool {
        self.has_poison_promise(inst) || self.creates_poison_without_flags(inst)
    }

    pub(crate) fn creates_poison_without_flags(self, inst: Inst) -> bool {
        let in_bounds = |index: Value, limit: u32| {
            self.all_lanes(index, |int| int.below(limit).is_some()) && self.is_well_defined(index)
        };
        let lane_exists = |position| {
            let len = self.module.vector_len(self.ty(self.func.operand(inst, 0)));
            len.is_some_and(|len| in_bounds(self.func.operand(inst, position), len))
        };
        match self.expr(inst) {
            Binary(Shl | LShr | AShr, _, by) | Call2(I::UShlSat | I::SShlSat, _, by) => {
                !in_bounds(by, self.width(by))
            }
            Cast(FPToUI | FPToSI, _) => true,
            Call2(I::Abs | I::Ctlz | I::Cttz, _, flag) => !self.is_zero(flag),
            Other(ExtractElement) => !lane_exists(1),
            Other(InsertElement) => !lane_exists(2),
            Other(ShuffleVector) => {
                self.func.op(inst).mask().is_none_or(|mask| mask.contains(&None))
            }
            _ => !self.is_pure_function_of_operands(inst),
        }
    }

    fn is_pure_function_of_operands(self, inst: Inst) -> bool {
        match self.expr(inst) {
            Other(opcode) => {
                matches!(opcode, GetElementPtr | ExtractValue | InsertValue | Phi)
                    || matches!(opcode, ExtractElement | InsertElement | ShuffleVector)
            }
            Call1(intrinsic, ..) | Call2(intrinsic, ..) | Call3(intrinsic, ..) => {
                (I::Abs..=I::LdExp).contains(&intrinsic) || intrinsic == I::PtrMask
            }
            _ => true,
        }
    }

    /// The operands that make the same lane of the result poison when they are.
    fn poison_carriers(self, inst: Inst) -> impl Iterator<Item = Value> {
        let count = match self.expr(inst) {
            Binary(..) | IntCompare(..) | FloatCompare(..) => 2,
            Cast(BitCast, _) => 0,
            Cast(..) | Unary(FNeg, _) | Choice(..) | Other(GetElementPtr) => 1,
            Call1(I::CtPop | I::BSwap | I::BitReverse, _)
            | Call2(I::Abs | I::Ctlz | I::Cttz, ..) => 1,
            Call2(intrinsic, ..) if extreme_predicate(intrinsic).is_some() => 2,
            Call2(intrinsic, ..) if (I::SAddSat..=I::UShlSat).contains(&intrinsic) => 2,
            _ => 0,
        };
        self.func.operands(inst).iter().copied().take(count)
    }

    /// Whether `b` is poison wherever `a` is.
    pub(crate) fn poison_implies(self, a: Value, b: Value) -> bool {
        self.poison_implies_within(a, b, 2)
    }

    fn poison_implies_within(self, a: Value, b: Value, levels: u32) -> bool {
        if !self.may_be_poison(a) || self.spreads_poison(a, b, 2) {
            return true;
        }
        let is_lanewise = |inst| !matches!(self.expr(inst), Other(_) | Cast(BitCast, _));
        a.as_inst().is_some_and(|inst| {
            let mut operands = self.func.operands(inst).iter();
            levels > 0
                && is_lanewise(inst)
                && !self.can_create_poison(inst)
                && operands.all(|&operand| self.poison_implies_within(operand, b, levels - 1))
        })
    }

    fn spreads_poison(self, from: Value, to: Value, levels: u32) -> bool {
        let carries =
            |inst| self.poison_carriers(inst).any(|it| self.spreads_poison(from, it, levels - 1));
        from == to || levels > 0 && to.as_inst().is_some_and(carries)
    }
}
