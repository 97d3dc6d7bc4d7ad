//! The types that each operation takes and yields, for instructions and constant expressions alike.

use super::{Checked, ensure};
use crate::ir::{
    AtomicOrdering, Detail, Dialect, Flags, Module, Opcode, OpcodeClass, Operation, RmwOp, Type,
    TypeData,
};
use crate::printer::type_name;

pub(crate) fn check_operand_types(module: &Module, op: &Operation, types: &[Type]) -> Checked {
    if !op.flags.is_empty() {
        check_flags(module, op)?;
    }
    let is_int = |ty| module.int_width(ty).is_some();
    let is_float = |ty| module.float_kind(ty).is_some();
    let bool_like = |ty| module.with_scalar_type(ty, Type::I1);
    let fits = match (op.opcode, types) {
        (opcode, &[a, b]) if opcode.class() == OpcodeClass::IntBinary => {
            a == b && a == op.ty && is_int(a)
        }
        (opcode, &[a, b]) if opcode.is_binary() => a == b && a == op.ty && is_float(a),
        (opcode, &[a, b]) if opcode.is_compare() => {
            let comparable = match opcode {
                Opcode::FCmp => is_float(a),
                _ => is_int(a) || module.address_space(a).is_some(),
            };
            let predicate_fits = op.predicate().is_some_and(|it| it.opcode() == opcode);
            a == b && comparable && predicate_fits && op.ty == bool_like(a)
        }
        (opcode, &[from]) if opcode.is_cast() => return check_cast(module, opcode, from, op.ty),
        (Opcode::FNeg, &[a]) => a == op.ty && is_float(a),
        (Opcode::Freeze, &[a]) => a == op.ty,
        (Opcode::Select, &[condition, a, b]) => {
            a == b
                && a == op.ty
                && a != Type::TOKEN
                && (condition == Type::I1 || condition == bool_like(a))
        }
        (Opcode::Phi, _) => op.ty != Type::TOKEN && types.iter().all(|&ty| ty == op.ty),
        (Opcode::GetElementPtr, &[base, ref indices @ ..]) => {
            let shaped = |&ty: &Type| !module.is_vector(ty) || bool_like(ty) == bool_like(op.ty);
            module.address_space(base).is_some()
                && indices.iter().all(|&it| is_int(it))
                && types.iter().all(shaped)
        }
        (Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector, _) => {
            fits_vector_operation(module, op, types)
        }
        (Opcode::ExtractValue, &[whole]) => part_type(module, op, whole) == Some(op.ty),
        (Opcode::InsertValue, &[whole, part]) => {
            whole == op.ty && part_type(module, op, whole) == Some(part)
        }
        (Opcode::Alloca, &[count]) => module.is_int(count),
        _ if op.access().is_some() => return check_access(module, op, types),
        (Opcode::VaArg, &[list]) => module.is_pointer(list),
        (opcode, _) => {
            opcode.is_terminator() || opcode.is_exception_pad() || opcode == Opcode::Call
        }
    };
    if fits { Ok(()) } else { Err(misfit(module, op, types)) }
}

fn misfit(module: &Module, op: &Operation, types: &[Type]) -> String {
    let names: Vec<String> =
        types.iter().map(|&ty| format!("'{}'", type_name(module, ty))).collect();
    format!("invalid operands for {}: {}", op.opcode.keyword(), names.join(", "))
}

fn check_flags(module: &Module, op: &Operation) -> Checked {
    let written = op.flags & (Flags::POISON_GENERATING | Flags::FAST);
    ensure(
        (op.opcode.allowed_flags() | op.opcode.newer_flags()).contains(written),
        "flag that this instruction cannot have",
    )?;
    ensure(
        !written.intersects(Flags::FAST)
            || op.opcode == Opcode::FCmp
            || holds_floats(module, op.ty),
        "fast-math flags need a floating-point result",
    )
}

/// Whether `ty` is a float, a vector of floats, arrays of either, or a literal struct of one such type.
pub(super) fn holds_floats(module: &Module, mut ty: Type) -> bool {
    if let TypeData::Struct { fields, .. } = module.type_data(ty) {
        return fields.first().is_some_and(|&first| {
            module.float_kind(first).is_some() && fields.iter().all(|&it| it == first)
        });
    }
    while let TypeData::Array { element, .. } = module.type_data(ty) {
        ty = *element;
    }
    module.float_kind(ty).is_some()
}

fn part_type(module: &Module, op: &Operation, whole: Type) -> Option<Type> {
    let Detail::Indices(indices) = &op.detail else { return None };
    module.indexed_type(whole, indices)
}

fn fits_vector_operation(module: &Module, op: &Operation, types: &[Type]) -> bool {
    let Some(&vector) = types.first() else { return false };
    let &TypeData::Vector { element, len, scalable } = module.type_data(vector) else {
        return false;
    };
    match (op.opcode, types, op.mask()) {
        (Opcode::ExtractElement, &[_, index], _) => op.ty == element && module.is_int(index),
        (Opcode::InsertElement, &[_, lane, index], _) => {
            op.ty == vector && lane == element && module.is_int(index)
        }
        (Opcode::ShuffleVector, &[_, other], Some(mask)) => {
            let limit = if scalable { 1 } else { 2 * len };
            let result = TypeData::Vector { element, len: mask.len() as u32, scalable };
            other == vector
                && *module.type_data(op.ty) == result
                && mask.iter().flatten().all(|&it| it < limit)
        }
        _ => false,
    }
}

fn check_cast(module: &Module, opcode: Opcode, from: Type, to: Type) -> Checked {
    let ints = (module.int_width(from), module.int_width(to));
    let float_bits = |ty| module.float_kind(ty).map(|kind| kind.bits());
    let floats = (float_bits(from), float_bits(to));
    let pointers = (module.address_space(from), module.address_space(to));
    let same_shape =
        module.with_scalar_type(from, Type::I1) == module.with_scalar_type(to, Type::I1);
    let lanes_fit = match opcode {
        Opcode::Trunc => matches!(ints, (Some(a), Some(b)) if a > b),
        Opcode::ZExt | Opcode::SExt => matches!(ints, (Some(a), Some(b)) if a < b),
        Opcode::FPTrunc => matches!(floats, (Some(a), Some(b)) if a > b),
        Opcode::FPExt => matches!(floats, (Some(a), Some(b)) if a < b),
        Opcode::FPToUI | Opcode::FPToSI => floats.0.and(ints.1).is_some(),
        Opcode::UIToFP | Opcode::SIToFP => ints.0.and(floats.1).is_some(),
        Opcode::PtrToInt => pointers.0.and(ints.1).is_some(),
        Opcode::PtrToAddr => {
            pointers.0.is_some_and(|it| ints.1 == Some(module.data_layout.index_bits(it)))
        }
        Opcode::IntToPtr => ints.0.and(pointers.1).is_some(),
        Opcode::AddrSpaceCast => matches!(pointers, (Some(a), Some(b)) if a != b),
        _ => false,
    };
    if lanes_fit && same_shape || opcode == Opcode::BitCast && can_bitcast(module, from, to) {
        return Ok(());
    }
    let (from, to) = (type_name(module, from), type_name(module, to));
    Err(format!("invalid cast opcode for cast from '{from}' to '{to}'"))
}

fn can_bitcast(module: &Module, from: Type, to: Type) -> bool {
    let lanes = |ty| if let TypeData::Vector { len, .. } = module.type_data(ty) { *len } else { 1 };
    let same_size = match (module.address_space(from), module.address_space(to)) {
        (None, None) => {
            module.primitive_bits(from).is_some_and(|it| Some(it) == module.primitive_bits(to))
        }
        (a, b) => a == b && lanes(from) == lanes(to),
    };
    from == to && !module.is_aggregate(to)
        || same_size && module.is_scalable_vector(from) == module.is_scalable_vector(to)
}

fn check_access(module: &Module, op: &Operation, types: &[Type]) -> Checked {
    use AtomicOrdering::{AcqRel, Acquire, Monotonic, Release, Unordered};
    let ordering = op.access().and_then(|access| access.ordering);
    let (pointer, accessed, forbidden): (_, _, &[_]) = match (op.opcode, types) {
        (Opcode::Load, &[pointer]) => (pointer, op.ty, &[Release, AcqRel]),
        (Opcode::Store, &[value, pointer]) => (pointer, value, &[Acquire, AcqRel]),
        (Opcode::AtomicRmw, &[pointer, value]) => (pointer, value, &[Unordered]),
        (Opcode::CmpXchg, &[pointer, old, new]) if old == new => (pointer, old, &[Unordered]),
        (Opcode::Fence, []) => {
            return ensure(ordering > Some(Monotonic), "fence is too weakly ordered");
        }
        _ => return Err(misfit(module, op, types)),
    };
    let TypeData::Ptr { pointee, .. } = *module.type_data(pointer) else {
        return Err(format!("{} operand must be a pointer", op.opcode.keyword()));
    };
    ensure(pointee.is_none_or(|it| it == accessed), "accessed type does not match the pointer's")?;
    let Some(ordering) = ordering else { return Ok(()) };
    if forbidden.contains(&ordering) {
        return Err(format!("atomic {} cannot be {}", op.opcode.keyword(), ordering.keyword()));
    }
    ensure(
        !matches!(op.detail, Detail::CmpXchg(_, Unordered | Release | AcqRel)),
        "invalid cmpxchg failure ordering",
    )?;
    let (is_int, is_float) = (module.is_int(accessed), module.float_kind(accessed).is_some());
    let type_fits = match op.detail {
        Detail::Rmw(_, operation) if operation >= RmwOp::FAdd => is_float,
        Detail::Rmw(_, operation) if operation != RmwOp::Xchg => is_int,
        Detail::CmpXchg(..) => is_int || module.is_pointer(accessed),
        _ => {
            (!module.is_vector(accessed) || module.dialect == Dialect::Llvm22)
                && !module.is_aggregate(accessed)
        }
    };
    let size_fits = module.size_in_bits(accessed).is_some_and(|it| it >= 8 && it.is_power_of_two());
    ensure(type_fits && size_fits, "invalid type for this atomic operation")
}
