//! Folds operations on addresses, which stay symbolic as constant expressions.

use crate::int::Int;
use crate::ir::{
    Const, Detail, Flags, Global, IndexStep, Linkage, Module, Opcode, Opcode::*, Operation,
    Predicate, Type, Value,
};
use crate::semantics::{self, Operator};

/// The bytes that a scalar `getelementptr` with constant indices adds, in the index width.
pub(crate) fn constant_offset(module: &Module, op: &Operation, indices: &[Value]) -> Option<Int> {
    let Detail::Gep(source) = op.detail else { return None };
    let width = module
        .data_layout
        .index_bits(module.address_space(op.ty).filter(|_| !module.is_vector(op.ty))?);
    let mut offset = Int::zero(width);
    let values = || indices.iter().map(|&index| module.as_int(index));
    for (index, step) in values().zip(module.index_steps(source, values())) {
        offset = offset.add(&match (step, index?) {
            (IndexStep::Field(bytes), _) => Int::from_u64(width, bytes?),
            (IndexStep::Stride(_), index) if index.is_zero() => continue,
            (IndexStep::Stride(bytes), index) => {
                index.sext_or_trunc(width).mul(&Int::from_u64(width, bytes?))
            }
        });
    }
    Some(offset)
}

/// A scalar pointer as a base and a byte offset, and whether every step was `inbounds`.
pub(super) fn split(module: &Module, pointer: Const) -> Option<(Const, Int, bool)> {
    let width = module.data_layout.index_bits(module.address_space(pointer.ty())?);
    let step = module.as_expr(pointer).filter(|expr| expr.in_range.is_none()).and_then(|expr| {
        let indices: Vec<Value> = expr.operands.iter().skip(1).map(|&index| index.into()).collect();
        Some((expr, constant_offset(module, &expr.op, &indices)?))
    });
    let Some((expr, offset)) = step else { return Some((pointer, Int::zero(width), true)) };
    let (base, earlier, in_bounds) = split(module, expr.operands[0])?;
    Some((base, earlier.add(&offset), in_bounds && expr.op.flags.contains(Flags::INBOUNDS)))
}

/// An address as its base plus bytes, which is LLVM's canonical form.
pub(super) fn element_address(module: &Module, op: &Operation, args: &[Const]) -> Option<Const> {
    if args.iter().any(|&arg| module.is_poison(arg)) {
        return Some(module.const_poison(op.ty));
    } else if module.is_undef_or_poison(args[0]) {
        return Some(module.const_undef(op.ty));
    } else if module.typed_pointers {
        return None;
    }
    let indices: Vec<Value> = args[1..].iter().map(|&index| index.into()).collect();
    let added = constant_offset(module, op, &indices)?;
    let (base, offset, in_bounds) = split(module, args[0])?;
    let offset = offset.add(&added);
    if offset.is_zero() {
        return Some(base);
    } else if module.is_zero(base) && is_integral(module, op.ty) {
        let address =
            offset.zext_or_trunc(module.data_layout.pointer_bits(module.address_space(op.ty)?));
        return Some(cast(module, IntToPtr, module.const_scalar(address), op.ty));
    }
    let within =
        |size| !offset.is_negative() && offset.to_u64().is_some_and(|offset| offset <= size);
    let flags = if in_bounds && op.flags.contains(Flags::INBOUNDS)
        || object_size(module, base).is_some_and(within)
    {
        Flags::INBOUNDS | Flags::NUSW
    } else {
        Flags::NONE
    };
    let op =
        Operation::new(GetElementPtr, op.ty).with_flags(flags).with_detail(Detail::Gep(Type::I8));
    Some(module.const_expr(op, &[base, module.const_scalar(offset)]))
}

fn is_integral(module: &Module, pointer: Type) -> bool {
    let space = module.address_space(pointer);
    space.is_some_and(|space| !module.data_layout.non_integral_address_spaces.contains(&space))
}

fn object_size(module: &Module, base: Const) -> Option<u64> {
    let data = module.global(module.as_global(base)?);
    data.as_variable().filter(|_| data.linkage != Linkage::ExternWeak)?;
    module.alloc_size(data.value_type)
}

fn cast(module: &Module, opcode: Opcode, value: Const, to: Type) -> Const {
    module.const_expr(Operation::new(opcode, to), &[value])
}

/// A scalar operation that involves a pointer or an expression.
pub(super) fn fold(module: &Module, operator: Operator, ty: Type, args: &[Const]) -> Option<Const> {
    let inner = |value: Const, opcode| {
        Some(module.as_expr(value).filter(|it| it.op.opcode == opcode)?.operands[0])
    };
    let pointer_bits = |ty| Some(module.data_layout.pointer_bits(module.address_space(ty)?));
    match (operator, args) {
        (Operator::Plain(PtrToInt | IntToPtr), &[value]) if module.is_zero(value) => {
            Some(module.const_zero(ty))
        }
        (Operator::Plain(PtrToInt), &[pointer]) => {
            match inner(pointer, IntToPtr).and_then(|it| module.as_int(it)) {
                Some(int) => {
                    let address = int.zext_or_trunc(pointer_bits(pointer.ty())?);
                    Some(module.const_scalar(address.zext_or_trunc(module.int_width(ty)?)))
                }
                None => Some(cast(module, PtrToInt, pointer, ty)),
            }
        }
        (Operator::Plain(opcode @ (IntToPtr | AddrSpaceCast)), &[value]) => {
            Some(cast(module, opcode, value, ty))
        }
        (Operator::Plain(Sub), &[a, b]) => {
            let (base, from, _) = split(module, inner(b, PtrToInt)?)?;
            let (_, to, _) = split(module, inner(a, PtrToInt)?).filter(|it| it.0 == base)?;
            let width = module.int_width(ty).filter(|&width| width <= to.width())?;
            Some(module.const_scalar(to.sub(&from).zext_or_trunc(width)))
        }
        (Operator::Compare(predicate), &[a, b]) if module.is_pointer(a.ty()) => {
            let outcome = compare(module, predicate, a, b)
                .or_else(|| compare(module, predicate.swapped(), b, a));
            Some(module.const_bool(outcome?))
        }
        _ => None,
    }
}

fn compare(module: &Module, predicate: Predicate, a: Const, b: Const) -> Option<bool> {
    let ((base, offset, in_bounds), (other, other_offset, other_in_bounds)) =
        (split(module, a)?, split(module, b)?);
    if base == other {
        let ordered = predicate.is_unsigned() && in_bounds && other_in_bounds;
        let signed = predicate.flip_signedness();
        return (predicate.is_equality() || ordered)
            .then(|| semantics::icmp(signed, &offset, &other_offset));
    }
    let data = module.global(module.as_global(base)?);
    if module.is_zero(b) {
        return (data.is_never_null() && in_bounds && !predicate.is_signed())
            .then(|| semantics::icmp(predicate, &Int::one(8), &Int::zero(8)));
    }
    let apart = has_own_address(module, module.as_global(a)?)
        && has_own_address(module, module.as_global(b)?);
    (apart && predicate.is_equality()).then_some(predicate == Predicate::Ne)
}

fn has_own_address(module: &Module, global: Global) -> bool {
    let data = module.global(global);
    let has_size = data.as_variable().is_some()
        && module.alloc_size(data.value_type).is_some_and(|size| size > 0);
    (has_size || data.as_function().is_some())
        && !data.linkage.is_interposable()
        && data.unnamed_addr != Some("unnamed_addr")
}
