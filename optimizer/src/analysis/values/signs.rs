//! How many copies of its sign a value has, and whether it is a power of two.

use super::{Expr::*, Query, extreme_predicate};
use crate::int::Int;
use crate::ir::{Flags, Inst, Intrinsic as I, Opcode::*, Predicate, Value};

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

    /// Whether each lane has exactly one bit set, or with `or_zero` at most one.
    pub(crate) fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        if value.is_const() {
            return self.all_lanes(value, |int| int.is_power_of_two() || or_zero && int.is_zero());
        } else if or_zero && self.width(value) == 1 || self.has_counted_bits(value, or_zero) {
            return true;
        }
        let Some(q) = self.deeper() else { return false };
        let is = |operand| q.is_power_of_two(operand, or_zero);
        let keeps_bit = self.flags(value).intersects(Flags::NO_WRAP | Flags::EXACT);
        match self.expr(value) {
            Binary(Shl, one, _) if self.is_one(one) => true,
            Binary(LShr, sign, _) if self.all_lanes(sign, Int::is_signed_min) => true,
            Binary(Shl | LShr, x, _) => (or_zero || keeps_bit) && is(x),
            Binary(UDiv, x, _) => keeps_bit && is(x),
            Binary(Mul, a, b) => is(a) && is(b) && (or_zero || q.is_nonzero(value)),
            Binary(And, a, b) => {
                let negates = |a, b| self.as_neg(a) == Some(b);
                let lowest_bit = negates(a, b) || negates(b, a);
                or_zero && (is(a) || is(b)) || lowest_bit && (or_zero || q.is_nonzero(a))
            }
            Cast(ZExt, x) | Call1(I::BSwap | I::BitReverse, x) => is(x),
            Cast(Trunc, x) => or_zero && is(x),
            Choice(_, a, b) | Call2(I::UMax | I::UMin | I::SMax | I::SMin, a, b) => is(a) && is(b),
            Call3(I::FShl | I::FShr, a, b, _) => a == b && is(a),
            Other(Phi) => value.as_inst().is_some_and(|phi| {
                q.phi_inputs(phi).all(|(input, there)| there.is_power_of_two(input, or_zero))
            }),
            _ => false,
        }
    }

    /// Whether a test of `ctpop(value)` is known to have found one bit, or with `or_zero` fewer.
    fn has_counted_bits(self, value: Value, or_zero: bool) -> bool {
        self.conditions_on(value).into_iter().any(|(condition, truth)| {
            let Some((predicate, count, bound)) = self.compare_given(condition, truth) else {
                return false;
            };
            self.expr(count) == Call1(I::CtPop, value)
                && match (predicate, self.int(bound).and_then(Int::to_u64)) {
                    (Predicate::Eq, Some(1)) => true,
                    (Predicate::Ult, Some(2)) | (Predicate::Ule, Some(1)) => or_zero,
                    _ => false,
                }
        })
    }
}
