//! Whether a value is not zero, and whether two values differ.

use super::{Expr::*, Query, Range};
use crate::int::Int;
use crate::ir::{
    AttrKind, AttrSet, Detail, Flags, Inst, Intrinsic as I, MetaKind, Opcode, Opcode::*, Predicate,
    Value,
};

impl Query<'_> {
    /// Whether no lane of an integer or pointer is zero.
    pub(crate) fn is_nonzero(self, value: Value) -> bool {
        if let Some(global) = self.module.as_global(value) {
            return self.module.global(global).is_never_null();
        } else if value.is_const() {
            return match self.module.as_expr(value) {
                Some(it) if it.op.opcode == PtrToInt => {
                    self.width(it.operands[0].into()) <= self.width(value)
                        && self.is_nonzero(it.operands[0].into())
                }
                Some(it) if it.op.flags.contains(Flags::INBOUNDS) => {
                    !self.null_is_valid(value) && self.is_nonzero(it.operands[0].into())
                }
                _ => self.all_lanes(value, |int| !int.is_zero()),
            };
        }
        let zero = Int::zero(self.width(value));
        let excludes_zero = |(condition, truth)| self.tests_nonzero(value, condition, truth);
        self.declared_range(value).is_some_and(|range| !range.contains(&zero))
            || self.is_declared_nonnull(value)
            || self
                .conditions_on(value)
                .into_iter()
                .chain(self.entry_condition())
                .any(excludes_zero)
            || value.as_inst().zip(self.deeper()).is_some_and(|(inst, q)| q.gives_nonzero(inst))
            || self.module.is_pointer(self.ty(value))
                && !self.null_is_valid(value)
                && self.was_accessed(value)
            || self.known(value).is_nonzero()
    }

    /// Whether an object may live at address zero.
    pub(crate) fn null_is_valid(self, pointer: Value) -> bool {
        self.module.address_space(self.ty(pointer)) != Some(0)
            || self.module.attrs_of(self.func).function.has(AttrKind::NullPointerIsValid)
    }

    fn is_declared_nonnull(self, value: Value) -> bool {
        let promises = |attrs: &AttrSet| {
            let points_at_object =
                attrs.has(AttrKind::Dereferenceable) || attrs.has(AttrKind::ByVal);
            attrs.has(AttrKind::NonNull) || points_at_object && !self.null_is_valid(value)
        };
        let marked = |inst| {
            let has = |kind| self.func.attachments(inst).get(kind).is_some();
            has(MetaKind::NONNULL) || has(MetaKind::DEREFERENCEABLE) && !self.null_is_valid(value)
        };
        self.module.is_pointer(self.ty(value))
            && (self.value_attrs(value).into_iter().chain(self.callee_attrs(value)).any(promises)
                || value.as_inst().is_some_and(marked))
    }

    fn tests_nonzero(self, value: Value, condition: Value, truth: bool) -> bool {
        let Some((predicate, a, b)) = self.compare_given(condition, truth) else { return false };
        let is_address =
            self.expr(a) == Cast(PtrToInt, value) && self.width(a) == self.width(value);
        let (predicate, other) = match (a == value || is_address, b == value) {
            (true, _) => (predicate, b),
            (_, true) => (predicate.swapped(), a),
            _ => return false,
        };
        let excludes =
            |bound: &Int| !Range::satisfying(predicate, bound).contains(&Int::zero(bound.width()));
        predicate == Predicate::Ugt
            || predicate == Predicate::Ne && self.is_zero(other)
            || self.all_lanes(other, excludes)
    }

    fn gives_nonzero(self, inst: Inst) -> bool {
        let value = Value::from(inst);
        let is = |operand| self.is_nonzero(operand);
        match self.expr(value) {
            Binary(opcode, a, b) => self.binary_is_nonzero(opcode, self.flags(value), a, b),
            Cast(ZExt | SExt, x) | Call2(I::Abs, x, _) => is(x),
            Cast(Trunc, x) => self.flags(value).intersects(Flags::NO_WRAP) && is(x),
            Cast(PtrToInt | IntToPtr, x) => self.width(x) <= self.width(value) && is(x),
            Cast(BitCast, x) => {
                self.width(x) > 0 && self.width(value).is_multiple_of(self.width(x)) && is(x)
            }
            Unary(Freeze, x) => is(x) && self.is_well_defined(x),
            Choice(condition, a, b) => {
                let tested = |arm, truth| {
                    self.tests_nonzero(arm, condition, truth) && !self.may_be_undef(arm)
                };
                (tested(a, true) || is(a)) && (tested(b, false) || is(b))
            }
            Call1(I::BSwap | I::BitReverse | I::CtPop | I::VectorReverse, x) => is(x),
            Call1(
                I::ReduceOr | I::ReduceUMax | I::ReduceUMin | I::ReduceSMax | I::ReduceSMin,
                x,
            ) => is(x),
            Call2(I::UMax | I::UAddSat, a, b) => is(a) || is(b),
            Call2(I::SMax, a, b) if [a, b].iter().any(|&it| self.is_non_negative(it) && is(it)) => {
                true
            }
            Call2(I::UMin | I::SMin | I::SMax, a, b) => is(a) && is(b),
            Call2(I::UShlSat | I::SShlSat, x, _) => is(x),
            Call2(I::SAddSat, a, b) => self.binary_is_nonzero(Add, Flags::NSW, a, b),
            Call2(I::SSubSat, a, b) => self.differ(a, b),
            Call2(I::Ctlz, x, _) => self.is_non_negative(x),
            Call2(I::Cttz, x, _) => self.known(x).zeros.bit(0),
            Call3(I::FShl | I::FShr, a, b, _) => a == b && is(a) && self.is_steady(a),
            Other(Alloca) => !self.null_is_valid(value),
            Other(GetElementPtr) => {
                let (op, operands) = (self.func.op(inst), self.func.operands(inst));
                let moves = || match (&op.detail, &operands[1..]) {
                    (&Detail::Gep(element), &[index]) => {
                        let fits = self.width(index)
                            <= self
                                .module
                                .data_layout
                                .index_bits(self.module.address_space(op.ty).unwrap_or(0));
                        fits && self.module.alloc_size(element).is_some_and(|it| it > 0)
                            && is(index)
                    }
                    (_, indices) => crate::fold::constant_offset(self.module, op, indices)
                        .is_some_and(|it| !it.is_zero()),
                };
                let cannot_wrap = self.has(value, Flags::NUW)
                    || self.has(value, Flags::INBOUNDS) && !self.null_is_valid(value);
                cannot_wrap && (is(operands[0]) || moves())
            }
            Other(Call) => self.func.intrinsic(inst) == Some(I::VScale),
            Other(Phi) => self.phi_is_nonzero(inst),
            Other(ExtractElement | InsertElement | ShuffleVector) => {
                self.lane_sources(inst).is_some_and(|sources| sources.into_iter().all(is))
            }
            _ => false,
        }
    }

    fn binary_is_nonzero(self, opcode: Opcode, flags: Flags, a: Value, b: Value) -> bool {
        let is = |operand| self.is_nonzero(operand);
        let no_wrap = flags.intersects(Flags::NO_WRAP);
        match opcode {
            Or => is(b) || is(a) || self.is_test_for_zero(a, b) || self.is_test_for_zero(b, a),
            Add | Sub | Xor if self.is_test_for_zero(a, b) || self.is_test_for_zero(b, a) => true,
            Sub if self.is_zero(a) => is(b),
            Sub | Xor => self.differ(a, b),
            Add if flags.contains(Flags::NUW) => is(b) || is(a),
            Add => {
                let (x, y) = (self.known(a), self.known(b));
                let above_min = !x.ones.or(&y.ones).shl(1).is_zero();
                x.is_non_negative() && y.is_non_negative() && (is(b) || is(a))
                    || x.is_negative()
                        && y.is_negative()
                        && (above_min || flags.contains(Flags::NSW))
                    || x.is_non_negative() && self.is_power_of_two(b, false)
                    || y.is_non_negative() && self.is_power_of_two(a, false)
            }
            Mul if no_wrap => is(a) && is(b),
            Mul => {
                let (x, y) = (self.known(a).ones, self.known(b).ones);
                x.bit(0) && is(b)
                    || y.bit(0) && is(a)
                    || x.trailing_zeros() + y.trailing_zeros() < x.width()
            }
            Shl | LShr | AShr | UDiv | SDiv if no_wrap || flags.contains(Flags::EXACT) => is(a),
            Shl | LShr | AShr => {
                let (known, width) = (self.known(a), self.width(a));
                let farthest = self.known(b).max(false).below(width).unwrap_or(width - 1);
                let (shift, spare): (fn(&Int, u32) -> Int, _) = match opcode {
                    Shl => (Int::shl, known.leading_zeros()),
                    _ => (Int::lshr, known.trailing_zeros()),
                };
                !shift(&known.ones, farthest).is_zero() || spare >= farthest && is(a)
            }
            UDiv => self.known(a).min(false).ucmp(&self.known(b).max(false)).is_ge(),
            _ => false,
        }
    }

    /// Whether `test` is `x == 0`, extended.
    fn is_test_for_zero(self, test: Value, x: Value) -> bool {
        let Cast(ZExt | SExt, test) = self.expr(test) else { return false };
        matches!(self.as_compare(test), Some((Predicate::Eq, y, zero)) if y == x && self.is_zero(zero) && self.is_steady(x))
    }

    fn phi_is_nonzero(self, phi: Inst) -> bool {
        if let Some((start, update, opcode, step)) = self.as_recurrence(phi)
            && let Some(start) = self.int(start).filter(|start| !start.is_zero())
        {
            let (flags, step) = (self.flags(update), self.int(step));
            return match opcode {
                Add if flags.contains(Flags::NUW) => true,
                Add => {
                    flags.contains(Flags::NSW)
                        && step.is_some_and(|it| it.is_negative() == start.is_negative())
                }
                Mul => flags.intersects(Flags::NO_WRAP) && step.is_some_and(|it| !it.is_zero()),
                Shl | LShr | AShr => flags.intersects(Flags::NO_WRAP | Flags::EXACT),
                _ => false,
            };
        }
        self.phi_inputs(phi).all(|(input, there)| there.is_nonzero(input))
    }

    /// Whether two integers or pointers are unequal in every lane.
    pub(crate) fn differ(self, a: Value, b: Value) -> bool {
        let Some(q) = self.deeper().filter(|_| a != b && self.ty(a) == self.ty(b)) else {
            return false;
        };
        if let Some((x, y)) = self.peel_same_bijection(a, b) {
            return q.differ(x, y);
        }
        let arms_differ = |select, other| match (self.expr(select), self.expr(other)) {
            (Choice(c, x, y), Choice(d, z, w)) if c == d && q.is_steady(c) => {
                q.differ(x, z) && q.differ(y, w)
            }
            (Choice(_, x, y), _) => q.differ(x, other) && q.differ(y, other),
            _ => false,
        };
        q.moves_away_from(a, b) && q.is_steady(b)
            || q.moves_away_from(b, a) && q.is_steady(a)
            || self.known(a).differs_from(&self.known(b))
            || arms_differ(a, b)
            || arms_differ(b, a)
    }

    /// `x` and `y`, if `a` is `f(x)` and `b` is `f(y)` for an `f` that keeps values apart.
    fn peel_same_bijection(self, a: Value, b: Value) -> Option<(Value, Value)> {
        let shared = self.flags(a) & self.flags(b);
        let (opcode, [w, x, y, z]) = match (self.expr(a), self.expr(b)) {
            (Cast(one @ (ZExt | SExt), x), Cast(two, y)) if one == two => return Some((x, y)),
            (Binary(one, w, x), Binary(two, y, z)) if one == two => (one, [w, x, y, z]),
            _ => return None,
        };
        let lossless = shared.intersects(Flags::NO_WRAP | Flags::EXACT | Flags::DISJOINT);
        let same = |a, b| a == b && self.is_steady(a);
        match opcode {
            Or if !lossless => None,
            Add | Sub | Xor | Or if same(w, y) => Some((x, z)),
            Add | Sub | Xor | Or if same(x, z) => Some((w, y)),
            Add | Xor | Or if same(w, z) => Some((x, y)),
            Add | Xor | Or if same(x, y) => Some((w, z)),
            Shl | LShr | AShr if lossless && same(x, z) => Some((w, y)),
            Mul if lossless && x == z && self.all_lanes(x, |int| !int.is_zero()) => Some((w, y)),
            _ => None,
        }
    }

    /// Whether `moved` is `base` changed by something that cannot leave it as it is.
    fn moves_away_from(self, moved: Value, base: Value) -> bool {
        let lossless = self.flags(moved).intersects(Flags::NO_WRAP | Flags::DISJOINT);
        match self.expr(moved) {
            Binary(Or | Mul | Shl, ..) if !lossless => false,
            Binary(Add | Sub | Xor | Or, x, by) if x == base => self.is_nonzero(by),
            Binary(Add | Xor | Or, by, x) if x == base => self.is_nonzero(by),
            Binary(Mul, x, by) if x == base => {
                self.all_lanes(by, |by| !by.is_one()) && self.is_nonzero(x)
            }
            Binary(Shl, x, by) if x == base => self.is_nonzero(by) && self.is_nonzero(x),
            _ => false,
        }
    }
}
