//! Loads of what was just stored, stores and objects that nothing reads, and address arithmetic.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::fold;
use crate::int::Int;
use crate::ir::{
    Detail, Flags, IndexStep, Inst, Intrinsic as I, MetaKind, Opcode::*, Operation, Type, Value,
};
use crate::plan::Slot;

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
        (GetElementPtr, _) if !site.q.module.typed_pointers => address(site),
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

fn index_type(site: &Site, pointer: Type) -> Option<Type> {
    let module = site.q.module;
    Some(module.int_type(module.data_layout.index_bits(module.address_space(pointer)?)))
}

/// The bytes that a scalar `getelementptr` with constant indices, or with one index, adds.
pub(super) fn byte_offset(site: &Site, gep: Inst) -> Option<Slot> {
    let (q, op) = (site.q, site.q.func.op(gep));
    let indices = &q.func.operands(gep)[1..];
    if let Some(offset) = fold::constant_offset(q.module, op, indices) {
        return Some(q.module.const_scalar(offset).into());
    }
    let (&Detail::Gep(element), &[index]) = (&op.detail, indices) else { return None };
    let stride =
        q.module.alloc_size(element).filter(|&stride| stride == 1 || q.one_use(gep.into()))?;
    (q.ty(index) == index_type(site, op.ty)?).then_some(())?;
    let flags = if op.flags.contains(Flags::INBOUNDS) { Flags::NSW } else { Flags::NONE };
    let scaled = site.plan.binary_with(
        Mul,
        flags,
        index,
        q.constant(index, Int::from_u64(q.width(index), stride)),
    );
    Some(if stride == 1 { index.into() } else { site.plan.name(scaled, Some(gep.into()), ".idx") })
}

fn address(site: &Site) -> Option<Change> {
    let (q, plan, op, operands) = (site.q, site.plan, site.q.func.op(site.inst), site.operands());
    let in_bytes = |flags, base: Value, offset: Slot| {
        let op = Operation::new(GetElementPtr, op.ty)
            .with_flags(flags)
            .with_detail(Detail::Gep(Type::I8));
        Some(plan.operation(op, &[base.into(), offset]).into())
    };
    let Some(offset) = fold::constant_offset(q.module, op, &operands[1..]) else {
        return widen_index(site).or_else(|| mark_in_bounds(site));
    };
    if op.detail != Detail::Gep(Type::I8)
        || operands.len() != 2
        || q.width(operands[1]) != offset.width()
    {
        return in_bytes(op.flags, operands[0], q.module.const_scalar(offset).into());
    }
    let merged = q.func.defined_by(operands[0], GetElementPtr).and_then(|inner| {
        let earlier =
            fold::constant_offset(q.module, q.func.op(inner), &q.func.operands(inner)[1..])?;
        let flags = op.flags & q.func.flags(inner);
        let flags = if flags.contains(Flags::INBOUNDS) { flags - Flags::NUW } else { Flags::NONE };
        in_bytes(
            flags,
            q.func.operand(inner, 0),
            q.module.const_scalar(earlier.add(&offset)).into(),
        )
    });
    merged.or_else(|| mark_in_bounds(site))
}

/// Indices into arrays have the width in which addresses are computed.
fn widen_index(site: &Site) -> Option<Change> {
    let (q, module) = (site.q, site.q.module);
    let Detail::Gep(source) = q.func.op(site.inst).detail else { return None };
    let (indices, scalar) = (&site.operands()[1..], index_type(site, site.ty())?);
    let steps = module.index_steps(source, indices.iter().map(|&index| q.int(index)));
    (1..).zip(indices).zip(steps).find_map(|((position, &index), step)| {
        let wanted = module.with_scalar_type(q.ty(index), scalar);
        (matches!(step, IndexStep::Stride(_)) && q.ty(index) != wanted)
            .then(|| site.set_operand(position, site.plan.resize(index, wanted, true)))
    })
}

/// A constant offset that stays within a local object is `inbounds`.
fn mark_in_bounds(site: &Site) -> Option<Change> {
    (!site.flags().contains(Flags::INBOUNDS)).then_some(())?;
    let (object, start) = site.simplifier().base_and_offset(site.operands()[0], true)?;
    let offset =
        fold::constant_offset(site.q.module, site.q.func.op(site.inst), &site.operands()[1..])?;
    let size = site.simplifier().object_size(object)?;
    let within =
        !offset.is_negative() && !start.is_negative() && start.add(&offset).to_u64()? <= size;
    within.then(|| site.edit(|func, inst| func.op_mut(inst).flags |= Flags::INBOUNDS | Flags::NUSW))
}
