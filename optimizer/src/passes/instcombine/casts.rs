//! Merges casts, and redoes whole computations in the width that a cast wants.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::int::Int;
use crate::ir::{Flags, Inst, Opcode, Opcode::*, Type, Value};
use crate::plan::Slot;

/// How deep a computation is followed.
const LEVELS: u32 = 12;

/// Two casts that are one.
pub(super) fn merge(site: &Site) -> Option<Change> {
    let (q, plan, ty) = (site.q, site.plan, site.ty());
    let Cast(second, middle) = site.expr() else { return None };
    let Cast(first, x) = q.expr(middle) else { return None };
    let bits = |ty| q.module.primitive_bits(ty);
    let merged = match (first, second) {
        (BitCast, BitCast)
        | (FPExt, FPExt)
        | (ZExt, ZExt)
        | (SExt, SExt)
        | (Trunc, Trunc)
        | (ZExt, SExt) => first,
        (AddrSpaceCast, AddrSpaceCast) => first,
        (ZExt | SExt, Trunc) => return Some(plan.resize(x, ty, first == SExt).into()),
        (FPExt, FPTrunc) if bits(q.ty(x)) < bits(ty) => FPExt,
        (FPExt, FPTrunc) if bits(q.ty(x)) > bits(ty) => FPTrunc,
        (FPExt, FPToUI | FPToSI) | (SExt, SIToFP) => second,
        (ZExt, UIToFP | SIToFP) => UIToFP,
        (IntToPtr, PtrToInt) if q.width(x) <= q.width(middle) => {
            return Some(plan.resize(x, ty, false).into());
        }
        _ => return None,
    };
    Some(plan.cast(merged, x, ty).into())
}

/// Casts between pointers and integers go through the pointer's own width.
pub(super) fn at_pointer_width(site: &Site) -> Option<Change> {
    let (q, plan, ty) = (site.q, site.plan, site.ty());
    let Cast(opcode @ (PtrToInt | IntToPtr), x) = site.expr() else { return None };
    let pointer_width = q.width(if opcode == PtrToInt { x } else { site.value() });
    let natural = q.module.with_scalar_type(ty, q.module.int_type(pointer_width));
    (q.width(x) != q.width(site.value())).then(|| match opcode {
        PtrToInt => plan.resize(plan.cast(PtrToInt, x, natural), ty, false).into(),
        _ => plan.cast(IntToPtr, plan.resize(x, natural, false), ty).into(),
    })
}

/// A select that compares values of its own type stays in that type.
pub(super) fn into_arms(site: &Site) -> Option<Change> {
    let (q, select) = (site.q, site.operands()[0]);
    let Choice(condition, ..) = q.expr(select) else { return None };
    let compares_own_type = matches!(q.expr(condition), IntCompare(_, a, _) | FloatCompare(_, a, _) if q.ty(a) == q.ty(select));
    let narrows_well =
        matches!(site.expr(), Cast(Trunc, _)) && q.is_better_type(q.ty(select), site.ty());
    (!compares_own_type || narrows_well).then(|| super::selects::push_into_arms(site))?
}

pub(super) fn change_width(site: &Site) -> Option<Change> {
    let (q, plan, ty) = (site.q, site.plan, site.ty());
    let Cast(opcode, x) = site.expr() else { return None };
    let (from, to) = (q.width(x), q.width(site.value()));
    let worth_it = q.is_better_type(q.ty(x), ty) || opcode == Trunc && q.module.is_vector(ty);
    let feeds_trunc =
        q.one_use(site.value()) && q.func.users(site.inst).all(|user| q.func.opcode(user) == Trunc);
    if !worth_it || x.is_const() || opcode != Trunc && feeds_trunc {
        return None;
    }
    let redone = Resizer { site, opcode, ty }.redo(x, LEVELS)?;
    // The low bits are right; an extension has yet to set the others.
    let spare = q.number(site.value(), i64::from(to) - i64::from(from));
    Some(
        match opcode {
            Trunc => redone,
            ZExt => plan.binary(And, redone, q.constant(site.value(), Int::low_mask(to, from))),
            _ => plan.binary(AShr, plan.name(plan.binary(Shl, redone, spare), None, "sext"), spare),
        }
        .into(),
    )
}

/// Recomputes a value in another width, in which the bits that both widths have are the same.
struct Resizer<'a> {
    site: &'a Site<'a>,
    opcode: Opcode,
    ty: Type,
}

impl Resizer<'_> {
    fn redo(&self, value: Value, levels: u32) -> Option<Slot> {
        let (q, plan) = (self.site.q, self.site.plan);
        if q.is_immediate(value) {
            return Some(plan.resize(value, self.ty, self.opcode == SExt));
        }
        let (inst, expr, levels) = (value.as_inst()?, q.expr(value), levels.checked_sub(1)?);
        let redo = |operand| self.redo(operand, levels);
        let redone = match expr {
            Cast(Trunc | ZExt | SExt, x) if q.ty(x) == self.ty => return Some(x.into()),
            _ if !q.one_use(value) => return None,
            Cast(opcode @ (Trunc | ZExt | SExt), x) => plan.resize(x, self.ty, opcode == SExt),
            Binary(opcode, a, b) if self.keeps_low_bits(inst, opcode, a, b) => {
                plan.binary_with(opcode, q.flags(value) & Flags::EXACT, redo(a)?, redo(b)?)
            }
            Choice(condition, a, b) => plan.select(condition, redo(a)?, redo(b)?),
            Other(Phi) => plan.phi(
                inst,
                &q.func.operands(inst).iter().map(|&it| redo(it)).collect::<Option<Vec<_>>>()?,
            ),
            _ => return None,
        };
        Some(plan.name_and_place(redone, value, "", inst))
    }

    fn keeps_low_bits(&self, inst: Inst, opcode: Opcode, a: Value, b: Value) -> bool {
        // A division runs, and may trap, where the conditions that lead to the cast do not hold.
        let q = self.site.q.at(inst);
        let (from, to) = (q.width(a), q.width(self.site.value()));
        let fits = |value| q.known(value).leading_zeros() + to >= from;
        let is_valid_amount = || q.known(b).max(false).below(to.min(from)).is_some();
        match (opcode, self.opcode) {
            (Add | Sub | Mul | And | Or | Xor, _) => true,
            (Shl, ZExt) => q.int(b).is_some() && is_valid_amount(),
            (Shl, Trunc) => is_valid_amount(),
            (LShr, Trunc) => is_valid_amount() && fits(a),
            (AShr, Trunc) => is_valid_amount() && q.sign_bits(a) + to > from,
            (UDiv | URem, Trunc) => fits(a) && fits(b),
            _ => false,
        }
    }
}
