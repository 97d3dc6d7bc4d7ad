//! What attributes, metadata and fast-math flags promise about a value, and the price of breaking it.

use super::lanes::{MAX_ENUMERATED_BITS, in_range};
use super::machine::Machine;
use super::memory::Access;
use super::value::{Pattern, Scalar, Value};
use super::{Step, Stop};
use crate::int::Int;
use crate::ir::{AttrKind, AttrSet, Flags, Function, Inst, MetaKind, Operation, Type};
use crate::semantics::Kind;

/// Makes poison of each scalar for which `holds` may be false.
fn require(value: &mut Value, holds: impl Fn(&Int) -> bool) {
    for scalar in value {
        let kept = match &*scalar {
            Scalar::Known(bits) | Scalar::Pointer(bits, _) => holds(bits),
            Scalar::Nan(format) => holds(&format.nan().to_bits()),
            Scalar::Open(pattern) if pattern.open.count_ones() <= MAX_ENUMERATED_BITS => {
                pattern.members().all(|bits| holds(&bits))
            }
            Scalar::Open(_) | Scalar::Poison => false,
        };
        if !kept {
            *scalar = Scalar::Poison;
        }
    }
}

fn require_aligned(value: &mut Value, align: u64) {
    for scalar in value {
        if scalar.pattern().is_none_or(|pattern| !pattern.highest().low_u64().is_multiple_of(align))
        {
            *scalar = Scalar::Poison;
        }
    }
}

fn require_defined(value: &Value) -> Step<()> {
    value.iter().try_for_each(|scalar| match scalar {
        Scalar::Poison => Err(Stop::Undefined("poison where noundef is promised")),
        // Open bits from `undef` break the promise, but those from `freeze` do not.
        Scalar::Open(_) => Err(Stop::Undecided),
        _ => Ok(()),
    })
}

impl Machine<'_> {
    /// The attributes of one parameter or result.
    pub(super) fn hold_to_attributes(
        &self,
        attrs: &AttrSet,
        ty: Type,
        value: &mut Value,
    ) -> Step<()> {
        if attrs.is_empty() {
            return Ok(());
        }
        if let Some((low, high)) = attrs.range() {
            require(value, |bits| in_range(bits, low, high));
        }
        if attrs.has(AttrKind::NonNull) {
            require(value, |address| !address.is_zero());
        }
        if let Some(align) = attrs.number(AttrKind::Align) {
            require_aligned(value, align);
        }
        if let Some(mask) = attrs.number(AttrKind::NoFpClass) {
            let Some(Kind::Float(format)) = Kind::of(self.module, ty) else {
                return Err(Stop::unsupported("nofpclass on an aggregate"));
            };
            require(value, |bits| u64::from(format.read(bits).class()) & mask == 0);
        }
        let unless_null = attrs.number(AttrKind::DereferenceableOrNull);
        let unless_null = unless_null.filter(|_| !value[0].known().is_some_and(Int::is_zero));
        if let Some(size) = attrs.number(AttrKind::Dereferenceable).max(unless_null) {
            self.memory.locate(&value[0], size, 1, Access::Read)?;
        }
        if attrs.has(AttrKind::NoUndef) { require_defined(value) } else { Ok(()) }
    }

    /// The metadata on a load or a call.
    pub(super) fn hold_to_metadata(
        &self,
        func: &Function,
        inst: Inst,
        value: &mut Value,
    ) -> Step<()> {
        for (kind, node) in func.attachments(inst).iter() {
            let numbers = || -> Vec<&Int> {
                let constants = self.module.metadata.constants(node).unwrap_or_default();
                constants.into_iter().filter_map(|constant| self.module.as_int(constant)).collect()
            };
            match kind {
                MetaKind::RANGE => {
                    let bounds = numbers();
                    require(value, |bits| {
                        bounds.chunks_exact(2).any(|range| in_range(bits, range[0], range[1]))
                    });
                }
                MetaKind::NONNULL => require(value, |address| !address.is_zero()),
                MetaKind::ALIGN => {
                    require_aligned(value, numbers().first().map_or(1, |align| align.low_u64()))
                }
                MetaKind::NOUNDEF => require_defined(value)?,
                MetaKind::INVARIANT_LOAD => return Err(Stop::unsupported("!invariant.load")),
                _ => {}
            }
        }
        Ok(())
    }

    /// The flags of a `select`, a `phi` or a call, which only hand a value on.
    pub(super) fn hold_to_fast_math(&self, op: &Operation, value: &mut Value) {
        let Some(Kind::Float(format)) = Kind::of(self.module, op.ty) else { return };
        if op.flags.intersects(Flags::NNAN | Flags::NINF) {
            require(value, |bits| !format.read(bits).breaks(op.flags));
        }
        if op.flags.contains(Flags::NSZ) {
            for scalar in value {
                if let Some(zero) = scalar.pattern().filter(|it| format.read(&it.bits).is_zero()) {
                    *scalar =
                        Pattern::new(&zero.bits, zero.open.or(&Int::signed_min(format.width())))
                            .into();
                }
            }
        }
    }
}
