//! What is known of the memory that a pointer points to.

use cranelift_entity::EntityRef;

use super::{Expr::*, Query};
use crate::fold;
use crate::ir::{AttrKind, AttrValue, Detail, Opcode::*, Value};

/// How many steps of address arithmetic are followed.
const MAX_STEPS: usize = 8;

impl Query<'_> {
    /// A scalar pointer as a base and a constant number of bytes.
    pub(crate) fn split_address(self, mut pointer: Value) -> (Value, i64) {
        let mut offset = 0i64;
        for _ in 0..MAX_STEPS {
            let step = self.func.definition(self.module, pointer).and_then(|(op, operands)| {
                let added = fold::constant_offset(self.module, op, operands.get(1..)?)?;
                Some((operands[0], offset.checked_add(added.to_i64()?)?))
            });
            let Some(step) = step else { break };
            (pointer, offset) = step;
        }
        (pointer, offset)
    }

    pub(crate) fn alignment(self, pointer: Value) -> u64 {
        let (base, offset) = self.split_address(pointer);
        let declared = self.value_attrs(base).and_then(|it| it.number(AttrKind::Align));
        // A variable that is defined here gets the alignment of its type.
        let natural =
            self.module.as_global(base).map(|it| self.module.global(it)).and_then(|data| {
                let is_defined =
                    data.as_variable()?.initializer.is_some() && !data.linkage.is_interposable();
                let ty =
                    Some(data.value_type).filter(|&it| self.module.alloc_size(it).is_some())?;
                let by_type = if is_defined {
                    self.module.preferred_align(ty)
                } else {
                    self.module.abi_align(ty)
                };
                Some(data.align.unwrap_or(by_type).bytes())
            });
        let by_bits = 1 << self.known(base).trailing_zeros().min(32);
        declared.max(natural).unwrap_or(1).max(by_bits).min(1 << offset.trailing_zeros().min(32))
    }

    /// How many bytes may be read from here at any time in the function.
    pub(crate) fn readable_bytes(self, pointer: Value) -> u64 {
        let (base, offset) = self.split_address(pointer);
        let size = || match (base, self.expr(base)) {
            (_, Choice(_, a, b)) => {
                let q = self.deeper()?;
                Some(q.readable_bytes(a).min(q.readable_bytes(b)))
            }
            (Value::Inst(inst), Other(Alloca)) => {
                let Detail::Alloca { allocated, .. } = self.func.op(inst).detail else {
                    return None;
                };
                self.module
                    .alloc_size(allocated)?
                    .checked_mul(self.module.as_u64(self.func.operand(inst, 0))?)
            }
            (Value::Arg(arg), _) => match self.module.attrs_of(self.func).param(arg.index()) {
                attrs if let Some(&AttrValue::Type(ty)) = attrs.get(AttrKind::ByVal) => {
                    self.module.store_size(ty)
                }
                attrs => attrs.number(AttrKind::Dereferenceable),
            },
            _ => {
                let data = self.module.global(self.module.as_global(base)?);
                data.as_variable().filter(|_| data.linkage != crate::ir::Linkage::ExternWeak)?;
                self.module.store_size(data.value_type)
            }
        };
        size()
            .zip(u64::try_from(offset).ok())
            .map_or(0, |(size, offset)| size.saturating_sub(offset))
    }

    /// The bytes from here to the end of a constant variable.
    pub(crate) fn constant_bytes(self, pointer: Value) -> Option<Vec<u8>> {
        let (base, offset) = self.split_address(pointer);
        let contents = self.module.global(self.module.as_global(base)?).constant_initializer()?;
        fold::bytes_from(self.module, contents, offset.try_into().ok()?)
    }

    /// A constant C string without its final zero. Reading one that has none is undefined.
    pub(crate) fn constant_string(self, pointer: Value) -> Option<Vec<u8>> {
        let mut bytes = self.constant_bytes(pointer)?;
        bytes.truncate(bytes.iter().position(|&it| it == 0).unwrap_or(bytes.len()));
        Some(bytes)
    }

    /// The length of a constant C string, or of each of those that are chosen among.
    pub(crate) fn string_length(self, pointer: Value) -> Option<usize> {
        let choices = match self.expr(pointer) {
            Choice(..) => &self.func.operands(pointer.as_inst()?)[1..],
            Other(Phi) => {
                Some(self.func.operands(pointer.as_inst()?)).filter(|it| it.len() <= 4)?
            }
            _ => return Some(self.constant_string(pointer)?.len()),
        };
        let q = self.deeper()?;
        let first = q.string_length(*choices.first()?)?;
        choices[1..].iter().all(|&it| q.string_length(it) == Some(first)).then_some(first)
    }
}
