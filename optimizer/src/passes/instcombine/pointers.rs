//! Pointers seen as numbers: their differences, their conversion, and `llvm.ptrmask`.

use super::addresses::byte_offset;
use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query};
use crate::int::Int;
use crate::ir::{
    Attr, AttrKind, AttrValue, Detail, Flags, Intrinsic as I, Opcode::*, Operation, Type, Value,
};
use crate::plan::Slot;

/// Whether a scalar pointer is its address, all of which offsets can change.
fn is_plain(q: Query, pointer: Value) -> bool {
    let layout = &q.module.data_layout;
    q.module.is_pointer(q.ty(pointer))
        && q.module.address_space(q.ty(pointer)).is_some_and(|space| {
            layout.index_bits(space) == layout.pointer_bits(space)
                && !layout.non_integral_address_spaces.contains(&space)
        })
}

/// The base of a `getelementptr`, be it an instruction or a constant.
fn base_of(q: Query, pointer: Value) -> Option<Value> {
    let constant = || {
        Some(
            q.module.as_expr(pointer).filter(|it| it.op.opcode == GetElementPtr)?.operands[0]
                .into(),
        )
    };
    q.func.defined_by(pointer, GetElementPtr).map(|gep| q.func.operand(gep, 0)).or_else(constant)
}

fn offset_of(site: &Site, pointer: Value) -> Option<Slot> {
    let q = site.q;
    pointer.as_inst().map_or_else(
        || {
            Some(
                q.module
                    .const_i64(q.module.int_type(q.width(pointer)), q.split_address(pointer).1)
                    .into(),
            )
        },
        |gep| byte_offset(site, gep),
    )
}

/// The difference of two addresses with one base is that of their offsets.
pub(super) fn difference(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Binary(Sub, a, b) = site.expr() else { return None };
    let pointer = |number: Value| {
        let number = if let Cast(Trunc, wide) = q.expr(number) { wide } else { number };
        let constant = || {
            Some(q.module.as_expr(number).filter(|it| it.op.opcode == PtrToInt)?.operands[0].into())
        };
        let pointer =
            if let Cast(PtrToInt, pointer) = q.expr(number) { pointer } else { constant()? };
        (is_plain(q, pointer) && q.width(pointer) >= q.width(a)).then_some(pointer)
    };
    let (x, y) = (pointer(a)?, pointer(b)?);
    let base = |it: Value| {
        base_of(q, it).filter(|&base| it.as_inst().is_some() || q.split_address(it).0 == base)
    };
    let is_inside = |it: Value| it.is_const() || q.has(it, Flags::INBOUNDS);
    let result = if base(x) == Some(y) {
        offset_of(site, x)?
    } else if base(y) == Some(x) {
        plan.binary(Sub, q.module.const_zero(q.module.int_type(q.width(x))), offset_of(site, y)?)
    } else {
        let is_safe = is_inside(x)
            && is_inside(y)
            && [x, y].iter().all(|it| it.as_inst().is_some() || q.readable_bytes(*it) > 0);
        (base(x)? == base(y)?).then_some(())?;
        plan.binary_with(
            Sub,
            if is_safe { Flags::NSW } else { Flags::NONE },
            offset_of(site, x)?,
            offset_of(site, y)?,
        )
    };
    Some(plan.resize(result, site.ty(), true).into())
}

/// The address of an offset from a number, or of a masked pointer.
pub(super) fn as_number(site: &Site) -> Option<Change> {
    let (q, plan, ty) = (site.q, site.plan, site.ty());
    let Cast(PtrToInt, pointer) = site.expr() else { return None };
    q.one_use(pointer).then_some(())?;
    if let Call2(I::PtrMask, inner, mask) = q.expr(pointer) {
        return (q.ty(mask) == ty && q.width(inner) == q.width(mask))
            .then(|| plan.binary(And, plan.cast(PtrToInt, inner, ty), mask).into());
    }
    let base = base_of(q, pointer)
        .filter(|_| is_plain(q, pointer) && q.width(pointer) == q.width(site.value()))?;
    match q.expr(base) {
        _ if q.module.is_zero(base) => Some(offset_of(site, pointer)?.into()),
        Cast(IntToPtr, start) if q.one_use(base) && q.ty(start) == ty => Some(
            plan.binary_with(Add, q.flags(pointer) & Flags::NUW, start, offset_of(site, pointer)?)
                .into(),
        ),
        _ => None,
    }
}

pub(super) fn mask(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Call2(I::PtrMask, pointer, mask) = site.expr() else { return None };
    let (known, call) =
        (q.known(pointer).zext_or_trunc(q.width(mask)), q.func.op(site.inst).call()?);
    if let Call2(I::PtrMask, inner, first) = q.expr(pointer)
        && q.one_use(pointer)
        && !site.has_promise_for_argument(0)
    {
        return Some(
            site.copy_with(
                site.inst,
                &[inner.into(), plan.binary(And, mask, first), site.operands()[2].into()],
            )
            .into(),
        );
    }
    let idle = match q.expr(mask) {
        Binary(And, rest, bits)
            if q.int(bits).is_some_and(|it| it.or(&known.zeros).is_all_ones()) =>
        {
            Some(rest)
        }
        _ => q
            .int(mask)
            .filter(|it| it.intersects(&known.zeros))
            .map(|it| q.constant(mask, it.and(&known.zeros.not()))),
    };
    let idle = idle.filter(|_| !site.has_promise_for_argument(1)).map(|it| site.set_operand(1, it));
    rounded_offset(site, pointer, mask).or(idle).or_else(|| {
        let align = 1 << known.trailing_zeros().max(q.known(mask).trailing_zeros()).min(32);
        let is_news = align > call.attrs.result.number(AttrKind::Align).unwrap_or(1);
        let is_nonzero = !call.attrs.result.has(AttrKind::NonNull)
            && !q.is_vector(pointer)
            && known.ones.intersects(&q.known(mask).ones);
        (is_news || is_nonzero).then_some(())?;
        site.with_attributes(|attrs| match is_news {
            true => attrs.result.insert(Attr::Known(AttrKind::Align, AttrValue::Number(align))),
            false => attrs.result.insert(AttrKind::NonNull),
        })
    })
}

/// The bits of an offset that fall in its base's alignment can be masked in the offset.
fn rounded_offset(site: &Site, pointer: Value, mask: Value) -> Option<Change> {
    let q = site.q;
    let gep = q
        .func
        .defined_by(pointer, GetElementPtr)
        .filter(|&it| q.func.op(it).detail == Detail::Gep(Type::I8))?;
    let &[base, offset] = q.func.operands(gep) else { return None };
    let (bytes, bits) = (q.int(offset)?, q.int(mask).filter(|it| it.width() == q.width(offset))?);
    let rounded = bytes.and(&bits.or(
        &Int::all_ones(bits.width()).shl(q.known(base).trailing_zeros().min(bits.width() - 1)),
    ));
    let flags = if bytes.is_negative() { Flags::NONE } else { q.flags(pointer) };
    let op = Operation { flags, ..q.func.op(gep).clone() };
    (rounded != *bytes).then(|| {
        site.set_operand(
            0,
            site.plan.operation(op, &[base.into(), q.constant(offset, rounded).into()]),
        )
    })
}
