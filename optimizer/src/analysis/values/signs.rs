//! How many copies of its sign a value has.

use super::{Expr::*, Query, extreme_predicate};
use crate::int::Int;
use crate::ir::{Inst, Intrinsic as I, Opcode::*, Value};

impl Query<'_> {
    /// How many of the highest bits are equal in each lane; at least 1.
    pub(crate) fn sign_bits(self, value: Value) -> u32 {
        if let Some(int) = self.int(value) {
            return int.sign_bits();
        } else if let Some(lanes) = self.module.const_lanes(value) {
            let of = |lane| self.module.as_int(lane).map_or(1, Int::sign_bits);
            return lanes.into_iter().map(of).min().unwrap_or(1);
        }
        let by_form = value.as_inst().zip(self.deeper()).and_then(|(inst, q)| q.sign_bits_of(inst));
        let by_form = by_form.unwrap_or(1).clamp(1, self.width(value));
        // Operands are left to their form alone, or each level would repeat the search for bits.
        let leaf = by_form == 1 && !matches!(self.expr(value), Binary(Add | Sub | Mul | Xor, ..));
        if self.depth == 0 || leaf { by_form.max(self.known(value).sign_bits()) } else { by_form }
    }

    fn sign_bits_of(self, inst: Inst) -> Option<u32> {
        let width = self.width(inst.into());
        let least = |a, b| match self.sign_bits(b) {
            1 => 1,
            count => count.min(self.sign_bits(a)),
        };
        let amount = |by| self.int(by)?.below(width);
        Some(match self.expr(inst) {
            Cast(SExt, x) => self.sign_bits(x) + width - self.width(x),
            Cast(Trunc, x) => self.sign_bits(x).saturating_sub(self.width(x) - width),
            Binary(AShr, x, by) => self.sign_bits(x) + amount(by).unwrap_or(0),
            Binary(Shl, x, by) => self.sign_bits(x).saturating_sub(amount(by)?),
            Binary(And | Or | Xor, a, b) | Choice(_, a, b) => least(a, b),
            Binary(Sub, zero, x) if self.is_zero(zero) && self.is_boolean(x) => width,
            Binary(Add, x, ones) if self.is_all_ones(ones) && self.is_boolean(x) => width,
            Binary(Add | Sub, a, b) => least(a, b) - 1,
            Binary(Mul, a, b) => (self.sign_bits(a) + self.sign_bits(b)).saturating_sub(width + 1),
            Binary(SDiv, x, by) => {
                self.sign_bits(x) + self.int(by).filter(|by| by.is_positive())?.active_bits() - 1
            }
            Binary(SRem, x, by) => {
                let divisor = self.int(by).filter(|by| by.is_positive());
                self.sign_bits(x).max(divisor.map_or(1, |by| by.offset(-1).leading_zeros()))
            }
            Call2(I::Abs, x, _) => self.sign_bits(x) - 1,
            Call2(intrinsic, a, b) => {
                extreme_predicate(intrinsic)?;
                least(a, b).max(self.sign_bits_of_clamp(intrinsic, a, b).unwrap_or(1))
            }
            Other(Phi) if self.func.operands(inst).len() <= 4 => {
                self.phi_inputs(inst).map(|(input, there)| there.sign_bits(input)).min()?
            }
            Other(ExtractElement | InsertElement | ShuffleVector) => {
                self.lane_sources(inst)?.into_iter().map(|source| self.sign_bits(source)).min()?
            }
            _ => return None,
        })
    }

    fn is_boolean(self, value: Value) -> bool {
        self.known(value).leading_zeros() + 1 >= self.width(value)
    }

    fn sign_bits_of_clamp(self, outer: I, inner: Value, bound: Value) -> Option<u32> {
        match (outer, self.expr(inner)) {
            (I::SMax, Call2(I::SMin, _, other)) | (I::SMin, Call2(I::SMax, _, other)) => {
                Some(self.int(bound)?.sign_bits().min(self.int(other)?.sign_bits()))
            }
            _ => None,
        }
    }
}
