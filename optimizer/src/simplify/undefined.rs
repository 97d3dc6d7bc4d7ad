//! Operations with an operand that is poison or `undef`.

use super::Simplifier;
use crate::analysis::values::{Expr, Expr::*, extreme_predicate};
use crate::fold;
use crate::ir::{Flags, Intrinsic as I, Opcode::*, OpcodeClass, Operation, Value};

impl Simplifier<'_> {
    pub(super) fn undefined_operand(self, op: &Operation, expr: Expr) -> Option<Value> {
        let (module, ty) = (self.q.module, op.ty);
        let (a, b) = match expr {
            Binary(_, a, b) | IntCompare(_, a, b) | Call2(_, a, b) => (a, b),
            Call3(I::FShl | I::FShr, a, b, _) if self.is_undef(a) && self.is_undef(b) => {
                return Some(self.undef(ty));
            }
            Call3(I::SMulFix | I::SMulFixSat, a, b, _) if self.is_undef(a) || self.is_undef(b) => {
                return Some(self.zero(ty));
            }
            Call3(I::FShl, kept, _, by) | Call3(I::FShr, _, kept, by) if self.is_undef(by) => {
                return Some(kept);
            }
            _ => return None,
        };
        if op.opcode.is_int_division()
            && b.as_const().is_some_and(|it| fold::has_unusable_lane(module, it))
        {
            return Some(self.poison(ty));
        }
        let passes_poison = match expr {
            Call2(intrinsic, ..) => {
                let is_like_undef = (I::SAddSat..=I::USubSat).contains(&intrinsic)
                    || extreme_predicate(intrinsic).is_some();
                (I::Abs..=I::UShlSat).contains(&intrinsic) && !is_like_undef
                    || intrinsic == I::PtrMask
            }
            _ => true,
        };
        let shifts_too_far = op.opcode.is_shift()
            && module.const_lanes(b).is_some_and(|lanes| {
                let is_too_far =
                    |lane| module.as_int(lane).is_some_and(|it| it.below(it.width()).is_none());
                lanes.into_iter().all(|lane| self.is_undef(lane.into()) || is_too_far(lane))
            });
        if shifts_too_far || passes_poison && (module.is_poison(a) || module.is_poison(b)) {
            return Some(self.poison(ty));
        } else if !self.is_undef(a) && !self.is_undef(b)
            || op.opcode.class() == OpcodeClass::FloatBinary
        {
            return None;
        }
        Some(match expr {
            Binary(Add | Sub | Xor, ..) => self.undef(ty),
            Binary(Or, ..) | Call2(I::UAddSat | I::SAddSat, ..) => self.q.number(a, -1),
            Binary(Shl | LShr | AShr, ..) if self.is_undef(b) => self.poison(ty),
            Binary(Shl | LShr | AShr, ..) if op.flags.intersects(Flags::NO_WRAP | Flags::EXACT) => {
                a
            }
            Binary(..) | Call2(I::USubSat | I::SSubSat | I::SCmp | I::UCmp, ..) => self.zero(ty),
            IntCompare(predicate, ..) if predicate.is_equality() => self.undef(ty),
            IntCompare(predicate, ..) => self.q.truth(a, predicate.holds_when_equal()),
            Call2(I::SAddWithOverflow | I::UAddWithOverflow, ..) => {
                let fields = [self.q.number(a, -1).as_const()?, self.q.truth(a, false).as_const()?];
                module.const_aggregate(ty, &fields).into()
            }
            Call2(intrinsic, ..)
                if (I::SSubWithOverflow..=I::UMulWithOverflow).contains(&intrinsic) =>
            {
                self.zero(ty)
            }
            Call2(intrinsic, ..) => {
                self.q.constant(a, fold::farthest(extreme_predicate(intrinsic)?, self.q.width(a)))
            }
            _ => return None,
        })
    }
}
