//! Free inversion: the `not` of a value, made by changing its instructions and adding none.

use super::{Plan, Slot};
use crate::analysis::values::{Expr::*, MAX_DEPTH, opposite_extreme};
use crate::ir::{Flags, Inst, Opcode, Opcode::*, Value};

#[derive(Clone, Copy)]
pub(crate) struct Inversion {
    pub(crate) slot: Slot,
    /// Whether a `not` went away, so that the inversion is a gain and not merely free.
    pub(crate) absorbs_not: bool,
}

impl Inversion {
    fn map(self, build: impl FnOnce(Slot) -> Slot) -> Self {
        Self { slot: build(self.slot), ..self }
    }

    fn join(self, other: Self, build: impl FnOnce(Slot, Slot) -> Slot) -> Self {
        Self {
            slot: build(self.slot, other.slot),
            absorbs_not: self.absorbs_not || other.absorbs_not,
        }
    }
}

impl Plan<'_> {
    /// The inverse of `value` for one of its users. Others would keep the original alive.
    pub(crate) fn inverted(&self, value: Value) -> Option<Inversion> {
        self.invert(value, MAX_DEPTH)
    }

    fn invert(&self, value: Value, levels: u32) -> Option<Inversion> {
        if let Some(inner) = self.query.as_not(value) {
            return Some(Inversion { slot: inner.into(), absorbs_not: true });
        } else if value.is_const() {
            let slot = self.query.is_immediate(value).then(|| self.not(value))?;
            return Some(Inversion { slot, absorbs_not: false });
        } else if levels == 0 || !self.query.one_use(value) {
            return None;
        }
        let invert = |operand| self.invert(operand, levels - 1);
        let either = |a: Value, b: Value, build: &dyn Fn(Slot, Value) -> Slot| {
            let with = |inverted, other| Some(invert(inverted)?.map(|it| build(it, other)));
            with(b, a).or_else(|| with(a, b))
        };
        let (ty, flags) = (self.query.ty(value), self.query.flags(value));
        Some(match self.query.expr(value) {
            IntCompare(predicate, a, b) | FloatCompare(predicate, a, b) => {
                Inversion { slot: self.compare(predicate.inverse(), a, b), absorbs_not: false }
            }
            Binary(Add, a, b) => {
                either(a, b, &|inverted, other| self.binary(Sub, inverted, other))?
            }
            Binary(Xor, a, b) => match invert(b) {
                Some(inverted) => inverted.map(|b| self.binary(Xor, a, b)),
                None => invert(a)?.map(|a| self.binary(Xor, a, b)),
            },
            Binary(Sub, a, b) => invert(a)?.map(|a| self.binary(Add, a, b)),
            Binary(AShr, a, b) => invert(a)?.map(|a| self.binary(AShr, a, b)),
            Binary(opcode @ (And | Or), a, b) => {
                invert(a)?.join(invert(b)?, |a, b| self.binary(dual(opcode), a, b))
            }
            Choice(condition, a, b) => match self.query.as_logical(value) {
                // Inverting the arms would spoil the form that says "and" or "or".
                Some((opcode, a, b)) => {
                    invert(a)?.join(invert(b)?, |a, b| self.logical(dual(opcode), a, b))
                }
                None => invert(a)?.join(invert(b)?, |a, b| self.select(condition, a, b)),
            },
            Call2(extreme, a, b) => {
                let opposite = opposite_extreme(extreme)?;
                invert(a)?.join(invert(b)?, |a, b| self.call(opposite, &[a, b]))
            }
            Cast(ZExt, x) if flags.contains(Flags::NNEG) => {
                invert(x)?.map(|x| self.cast(SExt, x, ty))
            }
            Cast(opcode @ (SExt | Trunc), x) => invert(x)?.map(|x| self.cast(opcode, x, ty)),
            Other(Phi) => self.invert_phi(value.as_inst()?)?,
            _ => return None,
        })
    }

    /// Only constants and `not`s will do as inputs: anything else would be built in another block.
    fn invert_phi(&self, phi: Inst) -> Option<Inversion> {
        let inputs = self.query.func.operands(phi).iter().map(|&input| self.invert(input, 0));
        let inputs = inputs.collect::<Option<Vec<_>>>()?;
        let slots: Vec<Slot> = inputs.iter().map(|input| input.slot).collect();
        if slots.is_empty() || slots.contains(&Value::from(phi).into()) {
            return None;
        }
        Some(Inversion {
            slot: self.phi(phi, &slots),
            absorbs_not: inputs.iter().any(|it| it.absorbs_not),
        })
    }
}

fn dual(opcode: Opcode) -> Opcode {
    if opcode == And { Or } else { And }
}
