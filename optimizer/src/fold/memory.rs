//! Reads constants as bits: for `bitcast`, and for loads from globals that never change.

use super::addresses;
use crate::int::Int;
use crate::ir::{Const, ConstData, FloatKind, Module, Opcode, Type};

/// The most bytes that a load is folded from.
const MAX_BYTES: u64 = 256;
/// The most bytes that a call of the C library is folded from.
const MAX_TEXT: u64 = 4096;

pub(super) fn bit_cast(module: &Module, value: Const, to: Type) -> Option<Const> {
    if value.ty() == to {
        return Some(value);
    } else if !module.holds_numbers(to) {
        return None;
    } else if let Some(uniform) = uniform(module, value, to) {
        return Some(uniform);
    }
    let total = u32::try_from(module.primitive_bits(to)?).ok()?;
    let lanes = module.lanes_or_self(value);
    let width = total / lanes.len() as u32;
    let (mut bits, mut undef, mut poison) = (Int::zero(total), Int::zero(total), Int::zero(total));
    for (index, &lane) in lanes.iter().enumerate() {
        let at = lane_position(module, index as u32, width, total);
        match module.const_data(lane) {
            ConstData::Poison => poison = poison.insert(at, &Int::all_ones(width)),
            ConstData::Undef => undef = undef.insert(at, &Int::all_ones(width)),
            _ => {
                bits = bits
                    .insert(at, &module.const_bits(lane).filter(|_| is_plain(module, lane.ty()))?)
            }
        }
    }
    split_bits(module, to, |element, at, width| {
        if poison.extract(at, width).is_all_ones() {
            Some(module.const_poison(element))
        } else if undef.or(&poison).extract(at, width).is_all_ones() {
            Some(module.const_undef(element))
        } else {
            module.const_from_bits(element, bits.extract(at, width))
        }
    })
}

/// The two halves of a `ppc_fp128` are not in the target's byte order.
fn is_plain(module: &Module, ty: Type) -> bool {
    module.float_kind(ty) != Some(FloatKind::PpcFp128)
}

fn lane_position(module: &Module, index: u32, width: u32, total: u32) -> u32 {
    if module.data_layout.big_endian { total - (index + 1) * width } else { index * width }
}

/// A number or a fixed vector, each lane of which `lane` makes from its position and width.
fn split_bits(
    module: &Module,
    ty: Type,
    lane: impl Fn(Type, u32, u32) -> Option<Const>,
) -> Option<Const> {
    let total = u32::try_from(module.primitive_bits(ty).filter(|_| is_plain(module, ty))?).ok()?;
    if !module.is_vector(ty) {
        return lane(ty, 0, total);
    }
    let count = module.vector_len(ty)?;
    let width = total / count;
    let at =
        |index| lane(module.scalar_type(ty), lane_position(module, index, width, total), width);
    Some(module.const_vector(&(0..count).map(at).collect::<Option<Vec<_>>>()?))
}

/// What any part of `value` is as a `ty`, if all its bits are alike.
fn uniform(module: &Module, value: Const, ty: Type) -> Option<Const> {
    match module.const_data(value) {
        ConstData::Poison => Some(module.const_poison(ty)),
        ConstData::Undef => Some(module.const_undef(ty)),
        _ => {
            let has_zero =
                module.holds_numbers(ty) || module.is_pointer(ty) || module.is_aggregate(ty);
            (has_zero && module.is_zero(value)).then(|| module.const_zero(ty))
        }
    }
}

/// What a load of `ty` from a constant address gives.
pub(crate) fn load(module: &Module, ty: Type, pointer: Const) -> Option<Const> {
    let (base, offset, _) = addresses::split(module, pointer)?;
    let contents = module.global(module.as_global(base)?).constant_initializer()?;
    let offset = offset.to_i64()?;
    if offset >= 0 && module.alloc_size(contents.ty())? <= offset as u64 {
        return Some(module.const_poison(ty));
    }
    uniform(module, contents, ty)
        .or_else(|| reinterpret(module, contents, offset.try_into().ok()?, ty))
}

/// What `llvm.load.relative` gives, if the entry at `offset` is written as a distance from `table`.
pub(crate) fn relative_target(module: &Module, table: Const, offset: &Int) -> Option<Const> {
    let (base, start, _) = addresses::split(module, table)?;
    let contents = module.global(module.as_global(base)?).constant_initializer()?;
    let entry = reinterpret(
        module,
        contents,
        start.add(&offset.sext_or_trunc(start.width())).to_u64()?,
        Type::I32,
    )?;
    let operands = |value: Const, opcode| {
        Some(&module.as_expr(value).filter(|it| it.op.opcode == opcode)?.operands)
    };
    let distance = operands(operands(entry, Opcode::Trunc).map_or(entry, |it| it[0]), Opcode::Sub)?;
    let (origin, at, _) = addresses::split(module, operands(distance[1], Opcode::PtrToInt)?[0])?;
    ((origin, at) == (base, start)).then_some(operands(distance[0], Opcode::PtrToInt)?[0])
}

/// The bytes from `offset` to the end of a constant, if they are numbers and not too many.
pub(crate) fn bytes_from(module: &Module, contents: Const, offset: u64) -> Option<Vec<u8>> {
    let size = module.alloc_size(contents.ty())?;
    (size.checked_sub(offset)? <= MAX_TEXT)
        .then(|| (offset..size).map(|at| byte_at(module, contents, at)).collect())?
}

/// The `ty` that starts `offset` bytes into `contents` in memory.
pub(crate) fn reinterpret(
    module: &Module,
    contents: Const,
    offset: u64,
    ty: Type,
) -> Option<Const> {
    let size = module.store_size(ty)?;
    if offset.checked_add(size)? > module.store_size(contents.ty())? {
        return None;
    } else if offset == 0 && contents.ty() == ty {
        return Some(contents);
    }
    let within_part = part_at(module, contents, offset)
        .and_then(|(part, start)| reinterpret(module, part, offset - start, ty));
    within_part.or_else(|| uniform(module, contents, ty)).or_else(|| {
        (size <= MAX_BYTES && module.primitive_bits(ty)? == size * 8).then_some(())?;
        let mut bytes = (offset..offset + size)
            .map(|at| byte_at(module, contents, at))
            .collect::<Option<Vec<_>>>()?;
        if module.data_layout.big_endian {
            bytes.reverse();
        }
        let bits = Int::from_le_bytes(size as u32 * 8, &bytes);
        split_bits(module, ty, |element, at, width| {
            module.const_from_bits(element, bits.extract(at, width))
        })
    })
}

/// The element of an aggregate or a vector that starts at or before `offset`, and where it starts.
fn part_at(module: &Module, whole: Const, offset: u64) -> Option<(Const, u64)> {
    let ty = whole.ty();
    let (index, start) = if let Some((fields, _)) = module.struct_fields(ty) {
        let starts = (0..fields.len())
            .filter_map(|field| Some((field as u64, module.field_offset(ty, field)?)));
        starts.take_while(|&(_, start)| start <= offset).last()?
    } else {
        let element = module.element_type(ty, 0)?;
        let stride = module.stride(ty, element).filter(|&stride| stride > 0)?;
        (offset / stride, offset - offset % stride)
    };
    Some((module.const_element(whole, index)?, start))
}

/// Padding and undefined bytes read as zero.
fn byte_at(module: &Module, contents: Const, offset: u64) -> Option<u8> {
    let size = module.store_size(contents.ty())?;
    if offset >= size || module.is_zero(contents) || module.is_undef_or_poison(contents) {
        return Some(0);
    }
    let Some(bits) = module.const_bits(contents) else {
        let (part, start) = part_at(module, contents, offset)?;
        return byte_at(module, part, offset - start);
    };
    let index = if module.data_layout.big_endian { size - 1 - offset } else { offset };
    let whole_bytes = bits.width().is_multiple_of(8) && is_plain(module, contents.ty());
    whole_bytes.then(|| bits.extract(index as u32 * 8, 8).low_u64() as u8)
}
