//! What each index of a `getelementptr` does to the address.

use super::{Module, Type};
use crate::int::Int;

/// A number of bytes is `None` where it is not fixed.
#[derive(Clone, Copy)]
pub(crate) enum IndexStep {
    /// Goes to a field of a struct, which lies this many bytes into it.
    Field(Option<u64>),
    /// Counts elements that lie this many bytes apart.
    Stride(Option<u64>),
}

impl Module {
    /// One step for each index into `source`. Those that select a field must have a value.
    pub(crate) fn index_steps<'i>(
        &self,
        source: Type,
        indices: impl Iterator<Item = Option<&'i Int>>,
    ) -> impl Iterator<Item = IndexStep> {
        // The first index counts whole `source`s, which are the parts of nothing.
        let mut reached = Type::VOID;
        indices.map(move |index| {
            let whole = reached;
            let field = index.and_then(Int::to_u64).filter(|_| self.struct_fields(whole).is_some());
            let part = self.element_type(whole, field.unwrap_or(0)).unwrap_or(source);
            reached = part;
            match field {
                Some(field) => IndexStep::Field(self.field_offset(whole, field as usize)),
                None => IndexStep::Stride(self.stride(whole, part)),
            }
        })
    }

    /// The distance between the `element`s of `whole`. A vector's lanes have one only if they lie
    /// as an array's elements would.
    pub(crate) fn stride(&self, whole: Type, element: Type) -> Option<u64> {
        self.alloc_size(element).filter(|_| !self.is_vector(whole) || self.is_unpadded(element))
    }

    /// Whether `ty` fills all the bytes that it takes in an array.
    pub(crate) fn is_unpadded(&self, ty: Type) -> bool {
        self.alloc_size(ty).is_some_and(|size| self.size_in_bits(ty) == size.checked_mul(8))
    }
}
