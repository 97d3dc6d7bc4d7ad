//! Where each byte of a value comes from, on a little-endian target.

use rustc_hash::FxHashMap;

use super::x86;
use crate::int::Int;
use crate::ir::{Const, ConstData, Function, Inst, Intrinsic, Module, Opcode, Type, Value};

/// The largest value that is traced: twice the widest vector register.
const MAX_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Byte {
    Poison,
    Known(u8),
    /// That byte of a value that is not traced any further.
    Of(Value, u32),
}

pub(super) const ZERO: Byte = Byte::Known(0);

pub(super) struct Provenance(FxHashMap<Inst, Vec<Byte>>);

impl Provenance {
    /// `order` has each instruction after its operands, other than a phi's.
    pub(super) fn new(module: &Module, func: &Function, order: &[Inst]) -> Self {
        let mut provenance = Self(FxHashMap::default());
        for &inst in order {
            if let Some(bytes) = (Tracer { module, func, provenance: &provenance }).trace(inst) {
                provenance.0.insert(inst, bytes);
            }
        }
        provenance
    }

    /// `None` if `inst` does more than move bytes.
    pub(super) fn of(&self, inst: Inst) -> Option<&[Byte]> {
        self.0.get(&inst).map(Vec::as_slice)
    }
}

/// The bytes in one lane and in all, for the types that can be traced.
pub(super) fn sizes(module: &Module, ty: Type) -> Option<(usize, usize)> {
    let lane =
        module.primitive_bits(module.scalar_type(ty)).filter(|bits| bits % 8 == 0)? as usize / 8;

    let whole = module.size_in_bits(ty)? as usize / 8;
    (module.holds_numbers(ty) && whole <= MAX_BYTES).then_some((lane, whole))
}

pub(super) struct Tracer<'a> {
    pub(super) module: &'a Module,
    pub(super) func: &'a Function,
    provenance: &'a Provenance,
}

impl Tracer<'_> {
    pub(super) fn bytes(&self, value: Value) -> Option<Vec<Byte>> {
        let (_, size) = sizes(self.module, self.func.ty(value))?;
        if let Some(constant) = value.as_const() {
            return self.constant_bytes(constant);
        }
        let traced = value.as_inst().and_then(|inst| self.provenance.of(inst));
        Some(traced.map_or_else(
            || (0..size as u32).map(|it| Byte::Of(value, it)).collect(),
            <[_]>::to_vec,
        ))
    }

    fn constant_bytes(&self, constant: Const) -> Option<Vec<Byte>> {
        let (size, _) = sizes(self.module, constant.ty())?;
        let mut bytes = Vec::new();
        for lane in self.module.lanes_or_self(constant) {
            let bits = match self.module.const_data(lane) {
                ConstData::Undef => Int::zero(size as u32 * 8),
                ConstData::Poison => {
                    bytes.resize(bytes.len() + size, Byte::Poison);
                    continue;
                }
                _ => self.module.const_bits(lane)?,
            };
            bytes.extend(bits.to_le_bytes().into_iter().map(Byte::Known));
        }
        Some(bytes)
    }

    fn trace(&self, inst: Inst) -> Option<Vec<Byte>> {
        let (module, func, op) = (self.module, self.func, self.func.op(inst));
        let operands = func.operands(inst);
        // Scalar code is traced only where it continues what began in a vector.
        let comes_from_a_vector = |&operand: &Value| {
            module.is_vector(func.ty(operand))
                || operand.as_inst().is_some_and(|it| self.provenance.of(it).is_some())
        };
        if !operands.iter().any(comes_from_a_vector) {
            return None;
        }
        let (lane, size) = sizes(module, op.ty)?;
        let index = |operand: Value| usize::try_from(module.as_u64(operand)?).ok();
        match (op.opcode, operands) {
            (Opcode::BitCast, &[source]) => self.bytes(source),
            (Opcode::ShuffleVector, &[a, b]) => {
                let both = [self.bytes(a)?, self.bytes(b)?].concat();
                let byte = |at: usize| {
                    op.mask()?[at / lane].map(|it| both[it as usize * lane + at % lane])
                };
                Some((0..size).map(|at| byte(at).unwrap_or(Byte::Poison)).collect())
            }
            (Opcode::ExtractElement, &[vector, at]) => {
                Some(self.bytes(vector)?.chunks(lane).nth(index(at)?)?.to_vec())
            }
            (Opcode::InsertElement, &[vector, element, at]) => {
                let mut bytes = self.bytes(vector)?;
                bytes.chunks_mut(lane).nth(index(at)?)?.copy_from_slice(&self.bytes(element)?);
                Some(bytes)
            }
            (Opcode::ZExt | Opcode::Trunc, &[source]) => {
                let (old_lane, _) = sizes(module, func.ty(source))?;
                let bytes = self.bytes(source)?;
                let resized = |old: &[Byte]| {
                    (0..lane).map(|at| old.get(at).copied().unwrap_or(ZERO)).collect::<Vec<_>>()
                };
                Some(bytes.chunks(old_lane).flat_map(resized).collect())
            }
            (Opcode::Shl | Opcode::LShr, &[value, amounts]) => {
                let amounts = module.lanes_or_self(amounts.as_const()?);
                let bits: Option<Vec<u64>> =
                    amounts.into_iter().map(|it| module.as_u64(it)).collect();
                shifted(&self.bytes(value)?, lane, &bits?, op.opcode == Opcode::Shl)
            }
            (Opcode::And | Opcode::Or | Opcode::Xor, &[a, b]) => {
                let pairs = self.bytes(a)?.into_iter().zip(self.bytes(b)?);
                pairs
                    .map(|(a, b)| logic(op.opcode, a, b).or_else(|| logic(op.opcode, b, a)))
                    .collect()
            }
            (Opcode::Call, &[value, _]) if func.intrinsic(inst) == Some(Intrinsic::BSwap) => Some(
                self.bytes(value)?.chunks(lane).flat_map(|it| it.iter().rev()).copied().collect(),
            ),
            (Opcode::Call, _) => x86::trace(self, inst).filter(|bytes| bytes.len() == size),
            _ => None,
        }
    }
}

/// Shifts each lane by its own number of bits, which must make whole bytes. Zeros come in.
pub(super) fn shifted(
    bytes: &[Byte],
    lane: usize,
    amounts: &[u64],
    left: bool,
) -> Option<Vec<Byte>> {
    let byte = |at: usize| {
        let bits = amounts.get(at / lane).filter(|&bits| bits % 8 == 0)?;
        let (distance, offset) = ((bits / 8).min(lane as u64) as usize, at % lane);
        Some(match left {
            true if offset >= distance => bytes[at - distance],
            false if offset + distance < lane => bytes[at + distance],
            _ => ZERO,
        })
    };
    (0..bytes.len()).map(byte).collect()
}

/// The result of a bitwise operation, if it is one of its operands or a constant.
fn logic(opcode: Opcode, a: Byte, b: Byte) -> Option<Byte> {
    Some(match (opcode, a, b) {
        (_, Byte::Poison, _) => Byte::Poison,
        (Opcode::And, Byte::Known(a), Byte::Known(b)) => Byte::Known(a & b),
        (Opcode::Or, Byte::Known(a), Byte::Known(b)) => Byte::Known(a | b),
        (Opcode::Xor, Byte::Known(a), Byte::Known(b)) => Byte::Known(a ^ b),
        (Opcode::And, _, ZERO) | (Opcode::Or, _, Byte::Known(0xff)) => b,
        (Opcode::And, _, Byte::Known(0xff)) | (Opcode::Or | Opcode::Xor, _, ZERO) => a,
        (Opcode::And | Opcode::Or, ..) if a == b => a,
        _ => return None,
    })
}
