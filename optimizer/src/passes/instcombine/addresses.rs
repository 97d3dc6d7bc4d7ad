//! The canonical form of address arithmetic.

use super::{Change, Site};
use crate::analysis::values::Expr::*;
use crate::fold;
use crate::int::Int;
use crate::ir::{Detail, Flags, IndexStep, Inst, Opcode::*, Operation, Type, Value};
use crate::plan::Slot;

fn index_type(site: &Site, pointer: Type) -> Option<Type> {
    let module = site.q.module;
    Some(module.int_type(module.data_layout.index_bits(module.address_space(pointer)?)))
}

/// The bytes that a scalar `getelementptr` adds, unless that repeats arithmetic which has to stay.
pub(super) fn byte_offset(site: &Site, gep: Inst) -> Option<Slot> {
    let (q, plan, op) = (site.q, site.plan, site.q.func.op(gep));
    let indices = &q.func.operands(gep)[1..];
    if let Some(offset) = fold::constant_offset(q.module, op, indices) {
        return Some(q.module.const_scalar(offset).into());
    }
    let (Detail::Gep(source), ty) =
        (&op.detail, index_type(site, op.ty).filter(|_| !q.module.is_vector(op.ty))?)
    else {
        return None;
    };
    let flags = op.flags.of_offsets();
    let bytes = |count: u64| q.module.const_i64(ty, count as i64);
    let mut sum: Option<Slot> = None;
    for (&index, step) in
        indices.iter().zip(q.module.index_steps(*source, indices.iter().map(|&it| q.int(it))))
    {
        let part = match step {
            _ if q.module.is_zero(index) => continue,
            IndexStep::Field(offset) => bytes(offset?).into(),
            IndexStep::Stride(_) if q.ty(index) != ty => return None,
            IndexStep::Stride(Some(1)) => index.into(),
            IndexStep::Stride(stride) => plan.name(
                plan.binary_with(Mul, flags, index, bytes(stride?)),
                Some(gep.into()),
                ".idx",
            ),
        };
        sum = Some(sum.map_or(part, |sum| {
            plan.name(plan.binary_with(Add, flags, sum, part), Some(gep.into()), ".offs")
        }));
    }
    sum.filter(|it| it.value().is_some() || q.one_use(gep.into()))
}

/// An index that is a sum, or a quotient that the stride undoes; or an offset from another offset.
fn open_index(site: &Site) -> Option<Change> {
    let (q, plan, op) = (site.q, site.plan, site.q.func.op(site.inst));
    let (&Detail::Gep(element), &[base, index]) = (&op.detail, site.operands()) else {
        return None;
    };
    (!q.module.is_vector(op.ty)).then_some(())?;
    let step = |element, flags, base: Slot, index: Slot| {
        plan.operation(
            Operation::new(GetElementPtr, op.ty)
                .with_flags(flags)
                .with_detail(Detail::Gep(element)),
            &[base, index],
        )
    };
    if let Some(inner) =
        q.func.defined_by(base, GetElementPtr).filter(|&it| q.func.op(it).detail == op.detail)
        && let &[start, first] = q.func.operands(inner)
        && q.ty(first) == q.ty(index)
        && let Some(sum) = site.simplifier().binary(Add, first, index)
    {
        return Some(step(element, Flags::NONE, start.into(), sum.into()).into());
    }
    let stride = Int::from_u64(q.width(index), q.module.alloc_size(element)?);
    let undoes = |opcode, by: Value| match opcode {
        UDiv | SDiv => q.int(by) == Some(&stride),
        _ => {
            q.int(by).and_then(Int::to_u64) == stride.exact_log2().map(u64::from)
                && q.int(by).is_some()
        }
    };
    let result = match q.expr(index) {
        Binary(opcode @ (UDiv | SDiv | LShr | AShr), bytes, by)
            if q.has(index, Flags::EXACT) && undoes(opcode, by) =>
        {
            step(Type::I8, op.flags, base.into(), bytes.into())
        }
        _ if !q.one_use(index) => return None,
        Binary(Add, a, b) => {
            let stays_inside =
                q.has(index, Flags::NSW) && q.is_non_negative(a) && q.is_non_negative(b);
            let flags = if stays_inside { op.flags - Flags::NUW } else { Flags::NONE };
            step(element, flags, step(element, flags, base.into(), a.into()), b.into())
        }
        Cast(SExt, narrow)
            if q.has(narrow, Flags::NSW)
                && let Binary(Add, a, b) = q.sole_expr(narrow)
                && b.is_const() =>
        {
            let [a, b] = [a, b].map(|it| plan.cast(SExt, it, q.ty(index)));
            step(element, Flags::NONE, step(element, Flags::NONE, base.into(), a), b)
        }
        Binary(Shl | Mul, _, by)
            if by.is_const()
                && element != Type::I8
                && stride.is_power_of_two()
                && !stride.is_one() =>
        {
            step(
                Type::I8,
                op.flags,
                base.into(),
                plan.binary_with(Mul, op.flags.of_offsets(), index, q.constant(index, stride)),
            )
        }
        _ => return None,
    };
    Some(result.into())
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
        return widen_index(site).or_else(|| open_index(site));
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
