//! The canonical form of address arithmetic.

use super::{Change, Site};
use crate::fold;
use crate::int::Int;
use crate::ir::{Detail, Flags, IndexStep, Inst, Opcode::*, Operation, Type, Value};
use crate::plan::Slot;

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

pub(super) fn fold(site: &Site) -> Option<Change> {
    (!site.q.module.typed_pointers).then_some(())?;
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
