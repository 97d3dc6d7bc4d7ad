//! The classes that a floating-point value may be in, as the mask that `llvm.is.fpclass` takes.

use super::{Expr::*, Query};
use crate::analysis::constrained::Constrained;
use crate::int::Int;
use crate::ir::{AttrKind, Flags, Intrinsic as I, Opcode::*, Predicate, Value};
use crate::semantics::Operator;
use crate::semantics::float::{Float, Format};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Classes: u32 {
        const SIGNALING = 1;
        const QUIET = 1 << 1;
        const NEG_INFINITY = 1 << 2;
        const NEG_NORMAL = 1 << 3;
        const NEG_SUBNORMAL = 1 << 4;
        const NEG_ZERO = 1 << 5;
        const POS_ZERO = 1 << 6;
        const POS_SUBNORMAL = 1 << 7;
        const POS_NORMAL = 1 << 8;
        const POS_INFINITY = 1 << 9;
    }
}

impl Classes {
    pub(crate) const NAN: Self = Self::SIGNALING.union(Self::QUIET);
    pub(crate) const INFINITY: Self = Self::NEG_INFINITY.union(Self::POS_INFINITY);
    pub(crate) const ZERO: Self = Self::NEG_ZERO.union(Self::POS_ZERO);
    pub(crate) const SUBNORMAL: Self = Self::NEG_SUBNORMAL.union(Self::POS_SUBNORMAL);
    pub(crate) const BELOW_ZERO: Self =
        Self::NEG_INFINITY.union(Self::NEG_NORMAL).union(Self::NEG_SUBNORMAL);
    pub(crate) const NEGATIVE: Self = Self::BELOW_ZERO.union(Self::NEG_ZERO);

    /// The classes of the negations.
    pub(crate) fn negated(self) -> Self {
        let numbers = (self - Self::NAN).bits().reverse_bits() >> 20;
        self & Self::NAN | Self::from_bits_truncate(numbers)
    }

    pub(crate) fn either_sign(self) -> Self {
        self | self.negated()
    }

    /// The classes of the values whose magnitude is in these.
    pub(crate) fn before_abs(self) -> Self {
        (self - Self::NEGATIVE).either_sign()
    }
}

/// The least and the greatest member of a class; for NaNs, one that stands for all.
fn ends(class: Classes, format: Format) -> [Float; 2] {
    let least = format.read(&Int::one(format.width()));
    let mut normals = std::iter::successors(Some(least), |it| Some(it.add(*it)));
    let least_normal = normals.find(|it| !it.is_denormal()).unwrap_or(least);
    let [low, high] = match class.either_sign() {
        Classes::ZERO => [format.zero(); 2],
        Classes::INFINITY => [format.infinity(); 2],
        Classes::SUBNORMAL => [least, least_normal.sub(least)],
        _ if Classes::NAN.contains(class) => [format.nan(); 2],
        _ => [least_normal, format.largest()],
    };
    if Classes::NEGATIVE.contains(class) { [high.neg(), low.neg()] } else { [low, high] }
}

/// How members of a class can compare with `bound`, in the bits of [`Predicate::float_mask`].
fn relations(class: Classes, bound: Float) -> u8 {
    use std::cmp::Ordering::*;
    let own = Classes::from_bits_truncate(bound.class());
    if (class | own).intersects(Classes::NAN) {
        return 8;
    } else if Classes::ZERO.contains(class | own) {
        return 1;
    } else if class != own {
        return if class.bits() < own.bits() { 4 } else { 2 };
    }
    let [low, high] = ends(class, bound.format()).map(|end| end.compare(bound));
    1 | if low == Some(Less) { 4 } else { 0 } | if high == Some(Greater) { 2 } else { 0 }
}

/// A test of a value, by the classes in which it can pass and those in which it can fail.
#[derive(Clone, Copy)]
pub(crate) struct ClassTest {
    pub(crate) value: Value,
    pub(crate) passing: Classes,
    pub(crate) failing: Classes,
}

impl ClassTest {
    /// Whether the class alone decides.
    pub(crate) fn is_exact(self) -> bool {
        !self.passing.intersects(self.failing)
    }
}

impl<'a> Query<'a> {
    pub(crate) fn format(self, value: Value) -> Option<Format> {
        Format::of(self.module.float_kind(self.ty(value))?)
    }

    /// The value of a float constant or splat, whatever lanes are poison.
    pub(crate) fn float(self, value: Value) -> Option<Float> {
        let (bits, format) = (
            self.module.splat_float(self.module.splat_lane_ignoring_poison(value)?)?,
            self.format(value)?,
        );
        Some(format.read(&Int::from_u128(format.width(), bits)))
    }

    pub(crate) fn float_constant(self, like: Value, number: Float) -> Option<Value> {
        Some(self.module.const_float(self.ty(like), number.to_bits().to_u128()?).into())
    }

    /// Whether this is the constant `number`, with its sign.
    pub(crate) fn is_float(self, value: Value, number: f64) -> bool {
        self.float(value).is_some_and(|it| it == it.format().nearest(number))
    }

    /// `x`, if this is `fneg x` or a subtraction that does the same.
    pub(crate) fn as_fneg(self, value: Value) -> Option<Value> {
        match self.expr(value) {
            Unary(FNeg, x) => Some(x),
            Binary(FSub, zero, x) if self.is_float(zero, -0.0) => Some(x),
            Binary(FSub, zero, x) if self.is_float(zero, 0.0) && self.has(value, Flags::NSZ) => {
                Some(x)
            }
            _ => None,
        }
    }

    /// How the function treats subnormal results, and subnormal operands, of this value's type.
    pub(crate) fn subnormal_modes(self, value: Value) -> (&'a str, &'a str) {
        let attrs = &self.module.attrs_of(self.func).function;
        let single = attrs
            .string("denormal-fp-math-f32")
            .filter(|_| self.format(value) == Some(Format::Single));
        let modes = single.or_else(|| attrs.string("denormal-fp-math")).unwrap_or("ieee");
        modes.split_once(',').unwrap_or((modes, modes))
    }

    /// Whether subnormal numbers of this value's type are treated as IEEE 754 says.
    pub(crate) fn keeps_subnormals(self, value: Value) -> bool {
        self.subnormal_modes(value) == ("ieee", "ieee")
    }

    /// `x predicate y` as a test of `x`, if `y` is a constant or `x` itself.
    pub(crate) fn compare_as_test(
        self,
        predicate: Predicate,
        x: Value,
        y: Value,
    ) -> Option<ClassTest> {
        let bound = if x == y { None } else { Some(self.float(y)?) };
        let mut test = ClassTest { value: x, passing: Classes::empty(), failing: Classes::empty() };
        let mode = self.subnormal_modes(x).1;
        let flushes = mode != "ieee";
        for class in Classes::all().iter() {
            let outcomes = match bound {
                Some(bound) if flushes && bound.is_denormal() => return None,
                Some(bound) if flushes && Classes::SUBNORMAL.contains(class) => {
                    let if_kept = if mode == "dynamic" { relations(class, bound) } else { 0 };
                    if_kept | relations(Classes::POS_ZERO, bound)
                }
                Some(bound) => relations(class, bound),
                None => {
                    if Classes::NAN.contains(class) {
                        8
                    } else {
                        1
                    }
                }
            };
            test.passing.set(class, outcomes & predicate.float_mask() != 0);
            test.failing.set(class, outcomes & !predicate.float_mask() != 0);
        }
        Some(test)
    }

    /// A compare or an `llvm.is.fpclass` as a test, of `x` where it is applied to `fabs(x)`.
    pub(crate) fn as_class_test(self, condition: Value) -> Option<ClassTest> {
        let test = match self.expr(condition) {
            FloatCompare(predicate, x, y) => self.compare_as_test(predicate, x, y)?,
            Call2(I::IsFpClass, value, mask) => {
                let passing = Classes::from_bits_truncate(self.int(mask)?.low_u64() as u32);
                ClassTest { value, passing, failing: !passing }
            }
            _ => return None,
        };
        Some(match self.expr(test.value) {
            Call1(I::FAbs, value) => ClassTest {
                value,
                passing: test.passing.before_abs(),
                failing: test.failing.before_abs(),
            },
            _ => test,
        })
    }

    pub(crate) fn is_never(self, value: Value, classes: Classes) -> bool {
        !self.classes(value).intersects(classes)
    }

    pub(crate) fn classes(self, value: Value) -> Classes {
        if let Some(number) = self.float(value) {
            return Classes::from_bits_truncate(number.class());
        } else if self.module.is_poison(value) {
            return Classes::empty();
        } else if let Some(lanes) = self.module.const_lanes(value) {
            return lanes.into_iter().map(|lane| self.classes(lane.into())).collect();
        }
        let mut classes =
            self.deeper().and_then(|q| q.classes_of_operation(value)).unwrap_or(Classes::all());
        for (flag, excluded) in [(Flags::NNAN, Classes::NAN), (Flags::NINF, Classes::INFINITY)] {
            classes.set(excluded & classes, !self.has(value, flag));
        }
        for attrs in self.value_attrs(value).into_iter().chain(self.callee_attrs(value)) {
            classes -=
                Classes::from_bits_truncate(attrs.number(AttrKind::NoFpClass).unwrap_or(0) as u32);
        }
        for (condition, truth) in self.conditions_on(value) {
            if let Some(test) = self.as_class_test(condition).filter(|test| test.value == value) {
                classes &= if truth { test.passing } else { test.failing };
            }
        }
        // With `nsz`, a zero may have either sign.
        if self.has(value, Flags::NSZ) && classes.intersects(Classes::ZERO) {
            classes | Classes::ZERO
        } else {
            classes
        }
    }

    fn classes_of_operation(self, value: Value) -> Option<Classes> {
        let (all, of) = (Classes::all(), |operand| self.classes(operand));
        let unless = |impossible: bool, classes: Classes| {
            if impossible { classes } else { Classes::empty() }
        };
        let lacks = |it: Classes, classes| !it.intersects(classes);
        let (nan, infinity, below_zero) = (Classes::NAN, Classes::INFINITY, Classes::BELOW_ZERO);
        // What rounding and scaling keep: NaNs and the sign.
        let like = |x: Classes| {
            all - unless(lacks(x, nan), nan) - unless(lacks(x, below_zero), below_zero)
        };
        let constrained =
            value.as_inst().and_then(|it| Constrained::of(self.module, self.func, it));
        let expr =
            match constrained.as_ref().map(|it| (it.operator, &it.args[..], it.may_round_down())) {
                Some((Operator::Plain(opcode @ (SIToFP | UIToFP)), &[x], _)) => Cast(opcode, x),
                Some((Operator::Intrinsic(I::Sqrt), &[x], _)) => Call1(I::Sqrt, x),
                Some((Operator::Plain(FAdd), &[a, b], false)) => Binary(FAdd, a, b),
                _ => self.expr(value),
            };
        Some(match expr {
            Unary(FNeg, x) => of(x).negated(),
            Call1(I::ArithmeticFence | I::VectorReverse, x) => of(x),
            Call1(I::ReduceFMax | I::ReduceFMin | I::ReduceFMaximum | I::ReduceFMinimum, x) => {
                of(x) | unless(!lacks(of(x), nan), nan)
            }
            Call1(I::Log | I::Log2 | I::Log10, x) => {
                let x = of(x);
                all - unless(lacks(x, Classes::POS_INFINITY), Classes::POS_INFINITY)
                    - unless(lacks(x, Classes::ZERO | Classes::SUBNORMAL), Classes::NEG_INFINITY)
                    - unless(lacks(x, nan | below_zero), nan)
            }
            Call2(I::PowI, x, power)
                if self.known(power).zeros.bit(0) || self.is_never(x, Classes::NEGATIVE) =>
            {
                all - Classes::NEGATIVE
            }
            Call3(I::Fma | I::FMulAdd, a, b, c) if a == b && self.is_steady(a) => {
                all - unless(lacks(of(c), below_zero), below_zero)
            }
            Binary(FRem, a, _) => all - infinity - unless(lacks(of(a), below_zero), below_zero),
            Call1(I::FAbs, x) => of(x).either_sign() - Classes::NEGATIVE,
            Call2(I::CopySign, x, sign) => {
                of(x).either_sign()
                    - unless(self.is_never(sign, Classes::NEGATIVE | nan), Classes::NEGATIVE)
            }
            Choice(_, a, b) => of(a) | of(b),
            Cast(opcode @ (SIToFP | UIToFP), x) => {
                let fits = !self
                    .format(value)?
                    .nearest_to_int(
                        &Int::signed_min(self.width(x) + u32::from(opcode == UIToFP)),
                        false,
                    )
                    .is_infinite();
                all - nan
                    - Classes::SUBNORMAL
                    - Classes::NEG_ZERO
                    - unless(opcode == UIToFP, below_zero)
                    - unless(fits, infinity)
            }
            Cast(FPExt, x)
            | Call1(
                I::Floor
                | I::Ceil
                | I::Trunc
                | I::Rint
                | I::NearbyInt
                | I::Round
                | I::RoundEven
                | I::Canonicalize,
                x,
            ) => {
                let x = of(x);
                like(x)
                    - unless(lacks(x, infinity), infinity)
                    - unless(lacks(x, Classes::NEGATIVE), Classes::NEGATIVE)
            }
            Cast(FPTrunc, x) | Call2(I::LdExp, x, _) => like(of(x)),
            Call1(I::Sqrt, x) => {
                let x = of(x);
                all - below_zero
                    - unless(lacks(x, nan | below_zero), nan)
                    - unless(lacks(x, Classes::POS_INFINITY), infinity)
                    - unless(lacks(x, Classes::NEGATIVE), Classes::NEG_ZERO)
            }
            Call1(I::Exp | I::Exp2 | I::Exp10, x) => like(of(x)) - Classes::NEGATIVE,
            Call1(I::Sin | I::Cos, x) => all - infinity - unless(lacks(of(x), nan | infinity), nan),
            Call2(intrinsic @ (I::MinNum | I::MaxNum | I::Minimum | I::Maximum), a, b) => {
                let (a, b) = (of(a), of(b));
                let skips_nan = matches!(intrinsic, I::MinNum | I::MaxNum);
                let floor = |it| lacks(it, below_zero | unless(skips_nan, nan));
                let either = if (a | b).intersects(nan) { a | b | nan } else { a | b };
                either
                    - unless(skips_nan && (lacks(a, nan) || lacks(b, nan)), nan)
                    - unless(
                        matches!(intrinsic, I::MaxNum | I::Maximum) && (floor(a) || floor(b)),
                        below_zero,
                    )
            }
            Binary(opcode @ (FAdd | FSub), a, b) => {
                let (a, b) = (of(a), if opcode == FAdd { of(b) } else { of(b).negated() });
                let no_nan = lacks(a | b, nan) && (lacks(a, infinity) || lacks(b, infinity));
                let no_negative_zero = (lacks(a, Classes::NEG_ZERO) || lacks(b, Classes::NEG_ZERO))
                    && self.keeps_subnormals(value);
                all - unless(no_nan, nan)
                    - unless(lacks(a | b, below_zero), below_zero)
                    - unless(no_negative_zero, Classes::NEG_ZERO)
            }
            Binary(opcode @ (FMul | FDiv), x, y) => {
                let (a, b) = (of(x), of(y));
                let tame = lacks(a | b, nan | infinity)
                    && (opcode == FMul || lacks(b, Classes::ZERO | Classes::SUBNORMAL));
                all - unless(tame, nan)
                    - unless(
                        x == y && self.is_steady(x) || lacks(a | b, Classes::NEGATIVE),
                        Classes::NEGATIVE,
                    )
            }
            Other(Phi) => self
                .phi_inputs(value.as_inst()?)
                .map(|(input, there)| there.classes(input))
                .collect(),
            Other(ExtractElement | InsertElement | ShuffleVector) => {
                self.lane_sources(value.as_inst()?)?.into_iter().map(of).collect()
            }
            _ => return None,
        })
    }
}
