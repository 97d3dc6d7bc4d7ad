//! Floating-point operations that change nothing, and compares that classes decide.

use super::Simplifier;
use crate::analysis::values::{Classes, Expr, Expr::*};
use crate::fold;
use crate::ir::{Flags, Intrinsic as I, Opcode, Opcode::*, Predicate, Value};

impl Simplifier<'_> {
    pub(super) fn float_operation(self, flags: Flags, expr: Expr) -> Option<Value> {
        let q = self.q;
        match expr {
            Unary(FNeg, x) => q.as_fneg(x),
            Binary(opcode, a, b) => self
                .special_operand(flags, &[a, b])
                .or_else(|| self.float_binary(opcode, flags, a, b))
                .or_else(|| {
                    opcode.is_commutative().then(|| self.float_binary(opcode, flags, b, a))?
                }),
            FloatCompare(predicate, a, b) if a.is_const() && !b.is_const() => {
                self.float_compare(predicate.swapped(), flags, b, a)
            }
            FloatCompare(predicate, a, b) => self.float_compare(predicate, flags, a, b),
            Call1(intrinsic, x) => self.float_unary_call(intrinsic, flags, x),
            Call2(intrinsic @ (I::MinNum | I::MaxNum | I::Minimum | I::Maximum), a, b) => self
                .float_extreme(intrinsic, flags, a, b)
                .or_else(|| self.float_extreme(intrinsic, flags, b, a)),
            Call2(I::CopySign, a, b) => {
                (a == b || q.as_fneg(a) == Some(b) || q.as_fneg(b) == Some(a)).then_some(b)
            }
            Call2(I::PowI, x, power) if q.is_zero(power) => {
                q.float_constant(x, q.format(x)?.nearest(1.0))
            }
            Call2(I::PowI, x, power) if q.is_one(power) => Some(x),
            Call2(I::LdExp, x, _)
                if q.float(x).is_some_and(|it| it.is_nan()) || self.is_undef(x) =>
            {
                self.special_operand(Flags::NONE, &[x])
            }
            Call2(I::LdExp, x, power) => (q.is_zero(power)
                || self.is_undef(power)
                || q.float(x).is_some_and(|x| x.is_zero() || x.is_infinite()))
            .then_some(x),
            Call3(I::Fma | I::FMulAdd, a, b, c) => self.special_operand(Flags::NONE, &[a, b, c]),
            _ => None,
        }
    }

    /// A NaN, an infinity that the flags forbid, or an operand that could be either.
    pub(super) fn special_operand(self, flags: Flags, operands: &[Value]) -> Option<Value> {
        let q = self.q;
        if operands.iter().any(|&it| q.module.is_poison(it)) {
            return Some(self.poison(q.ty(operands[0])));
        }
        operands.iter().find_map(|&operand| {
            if let Some(quiet) = self.quieted(operand).filter(|_| !flags.contains(Flags::NNAN)) {
                return Some(quiet);
            }
            let number =
                if self.is_undef(operand) { q.format(operand)?.nan() } else { q.float(operand)? };
            if number.breaks(flags)
                || q.module.is_poison(operand)
                || self.is_undef(operand) && flags.contains(Flags::NINF)
            {
                return Some(self.poison(q.ty(operand)));
            }
            // Adding a NaN to itself makes it quiet.
            number.is_nan().then(|| q.float_constant(operand, number.add(number)))?
        })
    }

    /// A constant whose every lane is a NaN or poison, with the NaNs made quiet.
    fn quieted(self, value: Value) -> Option<Value> {
        let constant = value.as_const().filter(|_| !self.q.may_be_undef(value))?;
        Some(
            fold::map_floats(self.q.module, constant, |it| it.is_nan().then(|| it.add(it)))?.into(),
        )
    }

    /// `x == y ? x : y` is `y`, unless equal numbers may be zeros of either sign.
    pub(super) fn float_select(
        self,
        flags: Flags,
        condition: Value,
        yes: Value,
        no: Value,
    ) -> Option<Value> {
        let q = self.q;
        let FloatCompare(predicate, ..) = q.expr(condition) else { return None };
        let is_plain = |it| q.float(it).is_some_and(|it| !it.is_zero() && !it.is_denormal());
        let are_same_if_equal =
            is_plain(yes) || is_plain(no) || flags.contains(Flags::NSZ) && q.keeps_subnormals(yes);
        (q.compares(condition, yes, no) && are_same_if_equal).then_some(())?;
        match predicate {
            Predicate::FOeq => Some(no),
            Predicate::FUne => Some(yes),
            _ => None,
        }
    }

    /// A test for NaN of a value that the other compare has as an operand decides, or is decided.
    pub(super) fn and_or_of_float_compares(
        self,
        opcode: Opcode,
        test: Value,
        other: Value,
    ) -> Option<Value> {
        let q = self.q;
        let (
            FloatCompare(first @ (Predicate::FOrd | Predicate::FUno), x, zero),
            FloatCompare(second, y, z),
        ) = (q.expr(test), q.expr(other))
        else {
            return None;
        };
        let needs_numbers = (second.float_mask() & 8 == 0) == (opcode == And);
        ((x == y || x == z) && q.float(zero).is_some_and(|it| it.is_zero()) && needs_numbers)
            .then_some(())?;
        Some(if (first == Predicate::FOrd) == (opcode == And) {
            other
        } else {
            q.truth(test, opcode == Or)
        })
    }

    fn float_binary(self, opcode: Opcode, flags: Flags, a: Value, b: Value) -> Option<Value> {
        let (q, has) = (self.q, |wanted| flags.contains(wanted));
        let number = |value| q.float_constant(a, q.format(a)?.nearest(value));
        let is_zero = |value| q.float(value).is_some_and(|it| it.is_zero());
        let opposite = q.as_fneg(a) == Some(b) || q.as_fneg(b) == Some(a);
        let (regroups, finite) = (has(Flags::REASSOC | Flags::NSZ), has(Flags::NNAN));
        match (opcode, q.expr(a), q.expr(b)) {
            (FAdd | FSub, ..) if is_zero(b) => {
                let adds_negative_zero = q.is_float(b, -0.0) == (opcode == FAdd);
                (adds_negative_zero || has(Flags::NSZ) || q.is_never(a, Classes::NEG_ZERO))
                    .then_some(a)
            }
            (FAdd, ..) if finite && q.float(b).is_some_and(|it| it.is_infinite()) => Some(b),
            (FSub, ..) if finite && q.float(a).is_some_and(|it| it.is_infinite()) => Some(a),
            (FSub, ..) if finite && q.float(b).is_some_and(|it| it.is_infinite()) => {
                Some(fold::map_floats(q.module, b.as_const()?, |it| Some(it.neg()))?.into())
            }
            (FAdd, ..) if finite && opposite => number(0.0),
            (FAdd, Binary(FSub, zero, x), _) if finite && is_zero(zero) && x == b => number(0.0),
            (FSub, ..) if finite && a == b => number(0.0),
            (FSub, _, Binary(FSub, zero, x)) if has(Flags::NSZ) && is_zero(a) && is_zero(zero) => {
                Some(x)
            }
            (FSub, ..) if q.is_float(a, -0.0) || is_zero(a) && has(Flags::NSZ) => q.as_fneg(b),
            (FAdd, Binary(FSub, x, y), _) | (FSub, Binary(FAdd, x, y), _) if regroups && y == b => {
                Some(x)
            }
            (FSub, Binary(FAdd, y, x), _) if regroups && y == b => Some(x),
            (FSub, _, Binary(FSub, y, x)) if regroups && y == a => Some(x),
            (FMul | FDiv, ..) if q.is_float(b, 1.0) => Some(a),
            (FMul | FDiv, ..) if is_zero(a) && has(Flags::NNAN | Flags::NSZ) => number(0.0),
            (FMul, ..) if is_zero(a) => {
                let classes = q.classes(b)
                    - if finite { Classes::NAN | Classes::INFINITY } else { Classes::empty() };
                let is_within =
                    |sign: Classes| (sign - Classes::NAN - Classes::INFINITY).contains(classes);
                let negated = || {
                    q.float_constant(a, q.float(a)?.neg())
                        .filter(|_| is_within(Classes::NEGATIVE) && q.keeps_subnormals(a))
                };
                if is_within(!Classes::NEGATIVE) { Some(a) } else { negated() }
            }
            (FDiv, Binary(FSub, zero, x), _) if finite && is_zero(zero) && x == b => number(-1.0),
            (FDiv, _, Binary(FSub, zero, x)) if finite && is_zero(zero) && x == a => number(-1.0),
            (FMul, Call1(I::Sqrt, x), _) if a == b && regroups && finite => Some(x),
            (FDiv, ..) if finite && a == b => number(1.0),
            (FDiv, ..) if finite && opposite => number(-1.0),
            (FDiv, Binary(FMul, x, y), _)
                if finite && has(Flags::REASSOC) && (x == b || y == b) =>
            {
                Some(if x == b { y } else { x })
            }
            (FDiv, ..) if is_zero(b) && has(Flags::NNAN | Flags::NINF) => {
                Some(self.poison(q.ty(a)))
            }
            (FRem, ..) if finite && is_zero(a) => q.float_constant(a, q.float(a)?),
            _ => None,
        }
    }

    fn float_compare(
        self,
        predicate: Predicate,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let (q, accepted) = (self.q, predicate.float_mask());
        let never_nan = || {
            flags.contains(Flags::NNAN)
                || q.is_never(a, Classes::NAN) && q.is_never(b, Classes::NAN)
        };
        // Of equal, greater, less and unordered, those that can happen.
        let possible = match () {
            () if accepted == 0 || accepted == 15 => 15,
            () if q.module.is_poison(a) || q.module.is_poison(b) => {
                return Some(self.poison(q.ty(q.truth(a, true))));
            }
            () if self.is_undef(a) || self.is_undef(b) => 8,
            () if a == b => 9,
            () if matches!(predicate, Predicate::FOrd | Predicate::FUno) && never_nan() => 7,
            () => self.relations_of_extreme(a, b).unwrap_or(15),
        };
        if accepted & possible == 0 || accepted & possible == possible {
            return Some(q.truth(a, accepted & possible != 0));
        }
        let by_class = q.compare_as_test(predicate, a, b).and_then(|test| {
            let classes = q.classes(a)
                - if flags.contains(Flags::NNAN) { Classes::NAN } else { Classes::empty() };
            let (passes, fails) =
                (classes.intersects(test.passing), classes.intersects(test.failing));
            (!passes || !fails).then(|| q.truth(a, passes))
        });
        by_class.or_else(|| self.deeper()?.of_select(predicate, a, b))
    }

    /// A minimum with a constant is below any greater constant.
    fn relations_of_extreme(self, a: Value, b: Value) -> Option<u8> {
        let Call2(intrinsic, _, limit) = self.q.expr(a) else { return None };
        match (intrinsic, self.q.float(limit)?.compare(self.q.float(b)?)?) {
            (I::MinNum, std::cmp::Ordering::Less) => Some(4),
            (I::MaxNum, std::cmp::Ordering::Greater) => Some(2),
            _ => None,
        }
    }

    fn float_unary_call(self, intrinsic: I, flags: Flags, x: Value) -> Option<Value> {
        let inverses = [(I::Exp, I::Log), (I::Exp2, I::Log2), (I::Exp10, I::Log10)];
        match (intrinsic, self.q.expr(x)) {
            (I::FAbs | I::Canonicalize, Call1(inner, _)) if inner == intrinsic => Some(x),
            (I::FAbs, _) => self.q.is_never(x, Classes::NEGATIVE | Classes::NAN).then_some(x),
            (_, Call1(inner, _)) if intrinsic.is_rounding() && inner.is_rounding() => Some(x),
            (_, Cast(SIToFP | UIToFP, _)) if intrinsic.is_rounding() => Some(x),
            (I::Log2 | I::Log10, Call2(I::Pow, base, y)) if flags.contains(Flags::REASSOC) => {
                self.q.is_float(base, if intrinsic == I::Log2 { 2.0 } else { 10.0 }).then_some(y)
            }
            (_, Call1(inner, y)) if flags.contains(Flags::REASSOC) => {
                (inverses.contains(&(intrinsic, inner)) || inverses.contains(&(inner, intrinsic)))
                    .then_some(y)
            }
            _ => None,
        }
    }

    fn float_extreme(self, intrinsic: I, flags: Flags, a: Value, b: Value) -> Option<Value> {
        let q = self.q;
        if a == b
            || self.is_undef(b)
            || matches!(q.expr(a), Call2(inner, x, y) if inner == intrinsic && (x == b || y == b))
        {
            return Some(a);
        }
        let keeps_nan = matches!(intrinsic, I::Minimum | I::Maximum);
        if let (Call2(first, x, y), Call2(second, z, w)) = (q.expr(a), q.expr(b))
            && first == intrinsic
            && matches!(
                (keeps_nan, second),
                (true, I::Minimum | I::Maximum) | (false, I::MinNum | I::MaxNum)
            )
            && ((x, y) == (z, w) || (x, y) == (w, z))
        {
            return Some(a);
        } else if let Some(nan) = self.quieted(b) {
            return Some(if keeps_nan { nan } else { a });
        }
        let limit = q.float(b)?;
        let is_outermost = limit.is_infinite()
            || flags.contains(Flags::NINF) && limit.abs() == limit.format().largest();
        let wins = limit.is_negative() == matches!(intrinsic, I::MinNum | I::Minimum);
        let nan_agrees = flags.contains(Flags::NNAN) || wins != keeps_nan;
        (is_outermost && nan_agrees)
            .then(|| if wins { q.float_constant(b, limit) } else { Some(a) })?
    }
}
