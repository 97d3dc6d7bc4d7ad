//! Addresses as a base plus a linear sum, which tells which accesses are neighbours and which are apart.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{
    AttrKind, Detail, Flags, Function, IndexStep, Inst, Module, Opcode, Operation, Value,
};

/// How many `getelementptr`s are followed, and how deep into the arithmetic of an index.
const MAX_STEPS: u32 = 64;
const MAX_DEPTH: u32 = 8;

/// How an integer is brought to the width of an index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Widening {
    None,
    Signed,
    Unsigned,
}

/// All of an address but its constant offset.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    base: Value,
    /// Sorted, each with the bytes that it counts for.
    terms: SmallVec<[(Value, Widening, i64); 2]>,
}

pub(crate) struct Address {
    pub(crate) origin: Origin,
    pub(crate) offset: i64,
    size: i64,
}

struct Sum<'a> {
    module: &'a Module,
    func: &'a Function,
    terms: SmallVec<[(Value, Widening, i64); 2]>,
    offset: i64,
}

impl Address {
    /// What a load or a store touches. `None` for other instructions, and for sizes that are not fixed.
    pub(crate) fn of(module: &Module, func: &Function, access: Inst) -> Option<Self> {
        let ty = match func.opcode(access) {
            Opcode::Load => func.ty(access),
            Opcode::Store => func.ty(func.operand(access, 0)),
            _ => return None,
        };
        let size = module.store_size(ty)?.try_into().ok()?;
        let mut base = func.accessed_pointer(access)?;
        let index_bits = module.data_layout.index_bits(module.address_space(func.ty(base))?);
        let mut sum = Sum { module, func, terms: SmallVec::new(), offset: 0 };
        for _ in 0..MAX_STEPS {
            let Some((op, operands)) = func.definition(module, base) else { break };
            match op.opcode {
                Opcode::GetElementPtr => sum.add_indices(op, &operands[1..], index_bits)?,
                Opcode::BitCast if module.is_pointer(func.ty(operands[0])) => {}
                _ => break,
            }
            base = operands[0];
        }
        sum.terms.sort();
        let spare = 64u32.checked_sub(index_bits)?;
        Some(Self {
            origin: Origin { base, terms: sum.terms },
            offset: sum.offset << spare >> spare,
            size,
        })
    }

    /// Whether `next` starts where this ends.
    pub(crate) fn is_followed_by(&self, next: &Self) -> bool {
        self.origin == next.origin && next.offset.wrapping_sub(self.offset) == self.size
    }

    pub(crate) fn may_overlap(&self, other: &Self, module: &Module, func: &Function) -> bool {
        if self.origin == other.origin {
            let distance = other.offset.wrapping_sub(self.offset);
            return -other.size < distance && distance < self.size;
        }
        let (a, b) = (self.origin.base, other.origin.base);
        // What only this call can reach: no argument or global leads to it.
        let is_private = |base: Value| match base {
            Value::Arg(arg) => module.attrs_of(func).param(arg.index()).has(AttrKind::NoAlias),
            _ => func.defined_by(base, Opcode::Alloca).is_some(),
        };
        let is_variable = |base: Value| {
            module.as_global(base).is_some_and(|it| module.global(it).as_variable().is_some())
        };
        let is_root =
            |base: Value| is_private(base) || is_variable(base) || matches!(base, Value::Arg(_));
        let apart = is_variable(a) && is_variable(b)
            || is_private(a) && is_root(b)
            || is_private(b) && is_root(a);
        a == b || !apart
    }
}

impl Sum<'_> {
    fn add_indices(&mut self, gep: &Operation, indices: &[Value], index_bits: u32) -> Option<()> {
        let (module, &Detail::Gep(source)) = (self.module, &gep.detail) else { return None };
        let steps = module.index_steps(source, indices.iter().map(|&index| module.as_int(index)));
        for (&index, step) in indices.iter().zip(steps) {
            match step {
                IndexStep::Field(bytes) => self.offset = self.offset.wrapping_add(bytes? as i64),
                IndexStep::Stride(bytes) => {
                    let is_narrow = module.int_width(self.func.ty(index))? < index_bits;
                    let widening = if is_narrow { Widening::Signed } else { Widening::None };
                    self.add(index, widening, bytes? as i64, MAX_DEPTH);
                }
            }
        }
        Some(())
    }

    fn constant(&self, value: Value, widening: Widening) -> Option<i64> {
        let bits = self.module.as_int(value)?;
        Some(if widening == Widening::Unsigned {
            bits.low_u64()
        } else {
            bits.sext_or_trunc(64).low_u64()
        } as i64)
    }

    /// Adds `scale` times the widened value, taking it apart where widening distributes over it.
    fn add(&mut self, value: Value, widening: Widening, scale: i64, depth: u32) {
        if let Some(constant) = self.constant(value, widening) {
            self.offset = self.offset.wrapping_add(constant.wrapping_mul(scale));
        } else if depth == 0 || self.add_parts(value, widening, scale, depth - 1).is_none() {
            self.terms.push((value, widening, scale));
        }
    }

    fn add_parts(
        &mut self,
        value: Value,
        widening: Widening,
        scale: i64,
        depth: u32,
    ) -> Option<()> {
        let (op, operands) = self.func.definition(self.module, value)?;
        let distributes = match widening {
            Widening::None => true,
            Widening::Signed => op.flags.contains(Flags::NSW),
            Widening::Unsigned => op.flags.contains(Flags::NUW),
        };
        match (op.opcode, &operands[..]) {
            (Opcode::SExt, &[x]) if widening != Widening::Unsigned => {
                self.add(x, Widening::Signed, scale, depth)
            }
            (Opcode::ZExt, &[x]) => self.add(x, Widening::Unsigned, scale, depth),
            (Opcode::Add | Opcode::Sub | Opcode::Or, &[x, y])
                if op.flags.contains(Flags::DISJOINT) || distributes && op.opcode != Opcode::Or =>
            {
                self.add(x, widening, scale, depth);
                self.add(
                    y,
                    widening,
                    if op.opcode == Opcode::Sub { scale.wrapping_neg() } else { scale },
                    depth,
                );
            }
            (Opcode::Mul, &[x, y]) if distributes => {
                self.add(x, widening, scale.wrapping_mul(self.constant(y, widening)?), depth);
            }
            (Opcode::Shl, &[x, y]) if distributes => {
                self.add(x, widening, scale << self.module.as_int(y)?.below(64)?, depth);
            }
            _ => return None,
        }
        Some(())
    }
}
