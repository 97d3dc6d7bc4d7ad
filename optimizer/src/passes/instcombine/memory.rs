//! Loads of what was just stored, and stores and objects that nothing reads.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::fold;
use crate::ir::{Flags, Inst, Intrinsic as I, MetaKind, Opcode::*, Value};

/// How many earlier instructions a load or a store looks at.
const LOOK_BACK: usize = 6;
/// How many users of an object are searched for one that reads it.
const MAX_USERS: usize = 256;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let op = site.q.func.op(site.inst);
    match (op.opcode, site.operands()) {
        (Load, &[pointer]) if op.is_simple_access() => forward(site, pointer),
        (Store, &[value, pointer]) if op.is_simple_access() => store(site, value, pointer),
        (Alloca, _) => unread_object(site),
        _ => None,
    }
}

fn earlier<'a>(site: &Site<'a>) -> impl Iterator<Item = Inst> + use<'a> {
    let func = site.q.func;
    std::iter::successors(func.previous_inst(site.inst), move |&it| func.previous_inst(it))
        .take(LOOK_BACK)
}

fn are_distinct_objects(site: &Site, a: Value, b: Value) -> bool {
    let [a, b] = [a, b].map(|it| site.simplifier().underlying_object(it));
    let is_object = |it| {
        let global = site.q.module.as_global(it).map(|it| site.q.module.global(it));
        site.q.expr(it) == Other(Alloca) || global.is_some_and(|it| it.as_variable().is_some())
    };
    a != b && is_object(a) && is_object(b)
}

fn forward(site: &Site, pointer: Value) -> Option<Change> {
    let (q, func, ty) = (site.q, site.q.func, site.ty());
    for inst in earlier(site) {
        let accessed = func.accessed_pointer(inst).filter(|_| func.op(inst).is_unordered_access());
        if accessed == Some(pointer) && matches!(func.opcode(inst), Load | Store) {
            let value = if func.opcode(inst) == Load { inst.into() } else { func.operand(inst, 0) };
            // What the earlier load promises of its result need not hold of this one.
            if func.opcode(inst) == Load
                && func.attachments(inst).iter().any(|it| it.0 != MetaKind::DBG)
            {
                return None;
            }
            let bits = q.module.primitive_bits(ty).filter(|_| {
                q.module.is_scalable_vector(ty) == q.module.is_scalable_vector(q.ty(value))
            });
            return if q.ty(value) == ty
                || bits.is_some()
                    && bits == q.module.primitive_bits(q.ty(value))
                    && !q.is_vector(value)
            {
                Some(
                    site.plan
                        .name(site.plan.cast(BitCast, value, ty), Some(site.value()), ".cast")
                        .into(),
                )
            } else {
                Some(Value::from(fold::reinterpret(q.module, value.as_const()?, 0, ty)?).into())
            };
        } else if func.may_write_memory(q.module, inst)
            && !accessed.is_some_and(|it| are_distinct_objects(site, it, pointer))
        {
            return None;
        }
    }
    None
}

fn store(site: &Site, value: Value, pointer: Value) -> Option<Change> {
    let (q, func) = (site.q, site.q.func);
    if q.module.is_poison(value) {
        return Some(Change::EraseAll(vec![site.inst]));
    }
    let matters = |&inst: &Inst| {
        func.may_read_memory(q.module, inst) || func.has_side_effects(q.module, inst)
    };
    let last = earlier(site).find(matters).filter(|&it| {
        func.accessed_pointer(it) == Some(pointer) && func.op(it).is_simple_access()
    })?;
    match func.opcode(last) {
        Load if value == last.into() => Some(Change::EraseAll(vec![site.inst])),
        Store if q.ty(func.operand(last, 0)) == q.ty(value) => Some(Change::Erase(last)),
        _ => None,
    }
}

/// A local object that is only written goes, with all that writes it.
fn unread_object(site: &Site) -> Option<Change> {
    let func = site.q.func;
    let (mut found, mut next) = (vec![site.inst], 0);
    while let Some(&pointer) = found.get(next) {
        for used in func.uses(pointer) {
            let (user, is_volatile) = (used.user, func.flags(used.user).contains(Flags::VOLATILE));
            let harmless = match (func.opcode(user), func.intrinsic(user)) {
                (GetElementPtr | BitCast | AddrSpaceCast, _) => true,
                (Store, _) => used.index == 1 && !is_volatile,
                (_, Some(I::LifetimeStart | I::LifetimeEnd)) => true,
                (_, Some(I::MemSet | I::MemCpy | I::MemMove)) => {
                    used.index == 0 && site.q.is_zero(func.operand(user, 3))
                }
                _ => false,
            };
            (harmless && found.len() < MAX_USERS).then_some(())?;
            found.push(user);
        }
        next += 1;
    }
    found.reverse();
    Some(Change::EraseAll(found))
}
