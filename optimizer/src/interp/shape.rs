//! How a type breaks down into the scalars of a [`Value`].

use super::value::{Scalar, Value};
use super::{Step, Stop};
use crate::ir::{Module, Type, TypeData};
use crate::semantics::Kind;

/// The most scalars in one value, and the most bits in one scalar.
const MAX_SCALARS: usize = 4096;
const MAX_WIDTH: u32 = 4096;

/// How many times its least length every scalable vector has.
pub(super) const VSCALE: u32 = 2;

/// The fixed vector that stands for a scalable one. Other types stand for themselves.
pub(super) fn fixed(module: &Module, ty: Type) -> Type {
    match *module.type_data(ty) {
        TypeData::Vector { element, len, scalable: true } => {
            module.vector_type(element, len.saturating_mul(VSCALE))
        }
        _ => ty,
    }
}

pub(super) fn lane_count(module: &Module, ty: Type) -> u32 {
    module.vector_len(fixed(module, ty)).unwrap_or(1)
}

/// The width of a scalar, or of each lane of a vector.
pub(super) fn lane_width(module: &Module, ty: Type) -> Step<u32> {
    let pointer = || Some(module.data_layout.pointer_bits(module.address_space(ty)?));
    let width = Kind::of(module, ty).map(Kind::width).or_else(pointer);
    width.filter(|&width| width <= MAX_WIDTH).ok_or_else(unsupported_type)
}

pub(super) fn unsupported_type() -> Stop {
    Stop::unsupported("a type that is opaque, too large or ppc_fp128")
}

/// The type of each scalar of `ty`, in order.
pub(super) fn scalar_types(module: &Module, ty: Type) -> Step<Vec<Type>> {
    let mut scalars = Vec::new();
    let mut pending = vec![ty];
    // Counts empty aggregates too, of which a short type can name billions.
    let mut budget = 2 * MAX_SCALARS as u64;
    while let Some(ty) = pending.pop().map(|ty| fixed(module, ty)) {
        if let Some(count) = module.element_count(ty) {
            budget = budget.checked_sub(count).ok_or_else(unsupported_type)?;
            pending.extend((0..count).rev().filter_map(|index| module.element_type(ty, index)));
        } else if ty != Type::VOID {
            lane_width(module, ty)?;
            scalars.push(ty);
        }
    }
    Ok(scalars)
}

/// A value of `ty` with `scalar(width)` everywhere.
pub(super) fn filled(module: &Module, ty: Type, scalar: impl Fn(u32) -> Scalar) -> Step<Value> {
    scalar_types(module, ty)?.into_iter().map(|ty| Ok(scalar(lane_width(module, ty)?))).collect()
}

/// Which of an aggregate's scalars the indices of an `extractvalue` or `insertvalue` select.
pub(super) fn field_range(
    module: &Module,
    mut ty: Type,
    indices: &[u32],
) -> Step<std::ops::Range<usize>> {
    let mut start = 0;
    for &index in indices {
        let field = |index: u32| module.element_type(ty, index.into()).ok_or_else(unsupported_type);
        for earlier in 0..index {
            start += scalar_types(module, field(earlier)?)?.len();
        }
        ty = field(index)?;
    }
    Ok(start..start + scalar_types(module, ty)?.len())
}

/// The type and byte offset of element `index` of a struct or an array in memory.
pub(super) fn element_at(module: &Module, ty: Type, index: u64) -> Step<(Type, u64)> {
    let located =
        module.element_type(ty, index).and_then(|element| match module.struct_fields(ty) {
            Some(_) => Some((element, module.field_offset(ty, index as usize)?)),
            None => Some((element, module.alloc_size(element)?.checked_mul(index)?)),
        });
    located.ok_or_else(unsupported_type)
}

/// Scalars that memory holds together: one scalar, or a vector of lanes that are not whole bytes.
pub(super) struct Piece {
    pub(super) offset: u64,
    pub(super) lanes: u32,
    pub(super) width: u32,
}

impl Piece {
    pub(super) fn size(&self) -> u64 {
        (self.lanes * self.width).div_ceil(8).into()
    }
}

/// Appends the pieces of a `ty` that starts at `offset`. `ty` has passed [`scalar_types`].
pub(super) fn pieces(module: &Module, ty: Type, offset: u64, into: &mut Vec<Piece>) -> Step<()> {
    if module.is_aggregate(ty) {
        for index in 0..module.element_count(ty).unwrap_or(0) {
            let (element, inner) = element_at(module, ty, index)?;
            pieces(module, element, offset + inner, into)?;
        }
        return Ok(());
    }
    let (lanes, width) = (lane_count(module, ty), lane_width(module, ty)?);
    if width.is_multiple_of(8) {
        into.extend((0..lanes).map(|lane| Piece {
            offset: offset + u64::from(lane * width / 8),
            lanes: 1,
            width,
        }));
    } else {
        into.push(Piece { offset, lanes, width });
    }
    Ok(())
}

pub(super) fn store_size(module: &Module, ty: Type) -> Step<u64> {
    module.store_size(fixed(module, ty)).ok_or_else(unsupported_type)
}

pub(super) fn alloc_size(module: &Module, ty: Type) -> Step<u64> {
    module.alloc_size(fixed(module, ty)).ok_or_else(unsupported_type)
}
