//! Whether a value is a power of two.

use super::{Expr::*, Query};
use crate::int::Int;
use crate::ir::{AttrKind, Flags, Intrinsic as I, Opcode::*, Predicate, Value};

impl Query<'_> {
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
                let lowest_bit = self.are_opposite(a, b);
                or_zero && (is(a) || is(b)) || lowest_bit && (or_zero || q.is_nonzero(a))
            }
            Cast(ZExt, x) | Call1(I::BSwap | I::BitReverse, x) => is(x),
            Other(Call) => {
                let is_bounded =
                    self.module.attrs_of(self.func).function.has(AttrKind::VScaleRange);
                is_bounded
                    && value.as_inst().is_some_and(|it| self.func.intrinsic(it) == Some(I::VScale))
            }
            Cast(Trunc, x) => or_zero && is(x),
            Choice(_, a, b) | Call2(I::UMax | I::UMin | I::SMax | I::SMin, a, b) => is(a) && is(b),
            Call3(I::FShl | I::FShr, a, b, _) => a == b && is(a) && self.is_steady(a),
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
