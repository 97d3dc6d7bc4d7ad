//! A floating-point number of any of IR's formats, with software arithmetic that is the same on every host.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float as _, FloatConvert, Round, Status, StatusAnd};

use crate::int::Int;
use crate::ir::{FloatKind, Opcode};

/// Equality is of bit patterns; [`Float::compare`] is IEEE's. Arithmetic rounds to nearest, ties to even.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Float {
    format: Format,
    bits: u128,
}

/// The formats that have arithmetic here: all but `ppc_fp128`, whose results are not specified exactly.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Format {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
}

/// Evaluates `$body` with `$T` naming the software type of `$format`.
macro_rules! with_type {
    ($format:expr, $T:ident => $body:expr) => {
        with_type!(@each $format, $T => $body;
            Half: Half, BFloat: BFloat, Single: Single, Double: Double, X87: X87DoubleExtended, Quad: Quad)
    };
    (@each $format:expr, $T:ident => $body:expr; $($variant:ident: $type:ty),*) => {
        match $format {
            $(Format::$variant => { type $T = $type; $body })*
        }
    };
}

/// Evaluates `$body` with each named [`Float`] as the software type of the first.
macro_rules! unpacked {
    ($format:expr, [$($name:ident = $value:expr),*] => $body:expr) => {
        with_type!($format, T => { $(let $name = T::from_bits($value.bits);)* $body })
    };
}

impl Format {
    pub(crate) fn of(kind: FloatKind) -> Option<Self> {
        Some(match kind {
            FloatKind::Half => Self::Half,
            FloatKind::BFloat => Self::BFloat,
            FloatKind::Float => Self::Single,
            FloatKind::Double => Self::Double,
            FloatKind::X86Fp80 => Self::X87,
            FloatKind::Fp128 => Self::Quad,
            FloatKind::PpcFp128 => return None,
        })
    }

    /// The bits of a significand.
    pub(crate) fn precision(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::BFloat => 8,
            Self::Single => 24,
            Self::Double => 53,
            Self::X87 => 64,
            Self::Quad => 113,
        }
    }

    pub(crate) fn width(self) -> u32 {
        with_type!(self, T => T::BITS as u32)
    }

    /// The number with this bit pattern.
    pub(crate) fn read(self, bits: &Int) -> Float {
        debug_assert_eq!(bits.width(), self.width());
        self.with_bits(bits.to_u128().unwrap_or(0))
    }

    pub(crate) fn zero(self) -> Float {
        self.with_bits(0)
    }

    pub(crate) fn infinity(self) -> Float {
        self.with_bits(with_type!(self, T => T::INFINITY.to_bits()))
    }

    /// The positive quiet NaN with no payload.
    pub(crate) fn nan(self) -> Float {
        self.with_bits(with_type!(self, T => T::NAN.to_bits()))
    }

    pub(crate) fn largest(self) -> Float {
        self.with_bits(with_type!(self, T => T::largest().to_bits()))
    }

    /// The number nearest to `value`.
    pub(crate) fn nearest(self, value: f64) -> Float {
        Format::Double.with_bits(value.to_bits().into()).convert(self).0
    }

    /// The number nearest to an integer.
    pub(crate) fn nearest_to_int(self, value: &Int, signed: bool) -> Float {
        let negative = signed && value.is_negative();
        let magnitude = if negative { value.neg() } else { value.clone() };
        // Bits past the highest 128 matter only as "some are set".
        let dropped = magnitude.active_bits().saturating_sub(128);
        let sticky = magnitude.trailing_zeros() < dropped;
        let kept = magnitude.lshr(dropped).to_u128().unwrap_or(0) | u128::from(sticky);
        let bits = with_type!(self, T => T::from_u128(kept).value.scalbn(dropped as i32).to_bits());
        self.with_bits(bits).with_sign(negative)
    }

    fn with_bits(self, bits: u128) -> Float {
        Float { format: self, bits }
    }
}

impl Float {
    pub(crate) fn format(self) -> Format {
        self.format
    }

    pub(crate) fn to_bits(self) -> Int {
        Int::from_u128(self.format.width(), self.bits)
    }

    fn category(self) -> Category {
        unpacked!(self.format, [x = self] => x.category())
    }

    pub(crate) fn is_nan(self) -> bool {
        self.category() == Category::NaN
    }

    pub(crate) fn is_infinite(self) -> bool {
        self.category() == Category::Infinity
    }

    pub(crate) fn is_zero(self) -> bool {
        self.category() == Category::Zero
    }

    pub(crate) fn is_signaling(self) -> bool {
        unpacked!(self.format, [x = self] => x.is_signaling())
    }

    pub(crate) fn is_denormal(self) -> bool {
        unpacked!(self.format, [x = self] => x.is_denormal())
    }

    /// The sign bit, which zeros and NaNs have too.
    pub(crate) fn is_negative(self) -> bool {
        self.bits & self.sign_mask() != 0
    }

    /// The one bit of an `llvm.is.fpclass` or `nofpclass` mask that describes this number.
    pub(crate) fn class(self) -> u32 {
        let distance_from_zero = match self.category() {
            Category::NaN => return if self.is_signaling() { 1 } else { 2 },
            Category::Zero => 0,
            Category::Normal if self.is_denormal() => 1,
            Category::Normal => 2,
            Category::Infinity => 3,
        };
        if self.is_negative() {
            1 << (5 - distance_from_zero)
        } else {
            1 << (6 + distance_from_zero)
        }
    }

    /// `None` when either is a NaN.
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        unpacked!(self.format, [x = self, y = other] => x.partial_cmp(&y))
    }

    fn sign_mask(self) -> u128 {
        1 << (self.format.width() - 1)
    }

    pub(crate) fn with_sign(self, negative: bool) -> Self {
        let magnitude = self.bits & !self.sign_mask();
        self.format.with_bits(if negative { magnitude | self.sign_mask() } else { magnitude })
    }

    pub(crate) fn neg(self) -> Self {
        self.with_sign(!self.is_negative())
    }

    pub(crate) fn abs(self) -> Self {
        self.with_sign(false)
    }

    /// A binary operator in any rounding mode, and whether it raises an exception.
    pub(crate) fn arithmetic(
        self,
        opcode: Opcode,
        other: Self,
        round: Round,
    ) -> Option<(Self, bool)> {
        unpacked!(self.format, [x = self, y = other] => {
            let result = match opcode {
                Opcode::FAdd => x.add_r(y, round),
                Opcode::FSub => x.sub_r(y, round),
                Opcode::FMul => x.mul_r(y, round),
                Opcode::FDiv => x.div_r(y, round),
                Opcode::FRem => x.c_fmod(y),
                _ => return None,
            };
            Some((self.format.with_bits(result.value.to_bits()), result.status != Status::OK))
        })
    }

    pub(crate) fn mul_add_rounding(self, factor: Self, addend: Self, round: Round) -> (Self, bool) {
        unpacked!(self.format, [x = self, y = factor, z = addend] => {
            let result = x.mul_add_r(y, z, round);
            (self.format.with_bits(result.value.to_bits()), result.status != Status::OK)
        })
    }

    /// The fraction and the exponent, as C's `frexp` gives them. The exponent of a NaN or an infinity is 0.
    pub(crate) fn split(self) -> (Self, i32) {
        let mut exponent = 0;
        let bits = unpacked!(self.format, [x = self] => x.frexp(&mut exponent).to_bits());
        (
            self.format.with_bits(bits),
            if self.is_nan() || self.is_infinite() { 0 } else { exponent },
        )
    }

    /// What a function's `denormal-fp-math` makes of this number; `None` if that is settled at run time.
    pub(crate) fn flushed(self, mode: &str) -> Option<Self> {
        match mode {
            _ if mode == "ieee" || !self.is_denormal() => Some(self),
            "preserve-sign" => Some(self.format.zero().with_sign(self.is_negative())),
            "positive-zero" => Some(self.format.zero()),
            _ => None,
        }
    }

    pub(crate) fn add(self, other: Self) -> Self {
        self.format
            .with_bits(unpacked!(self.format, [x = self, y = other] => (x + y).value.to_bits()))
    }

    pub(crate) fn sub(self, other: Self) -> Self {
        self.format
            .with_bits(unpacked!(self.format, [x = self, y = other] => (x - y).value.to_bits()))
    }

    pub(crate) fn mul(self, other: Self) -> Self {
        self.format
            .with_bits(unpacked!(self.format, [x = self, y = other] => (x * y).value.to_bits()))
    }

    pub(crate) fn div(self, other: Self) -> Self {
        self.format
            .with_bits(unpacked!(self.format, [x = self, y = other] => (x / y).value.to_bits()))
    }

    /// C's `fmod`.
    pub(crate) fn rem(self, other: Self) -> Self {
        self.format
            .with_bits(unpacked!(self.format, [x = self, y = other] => (x % y).value.to_bits()))
    }

    /// `self * factor + addend`, rounded once.
    pub(crate) fn mul_add(self, factor: Self, addend: Self) -> Self {
        let bits = unpacked!(self.format, [x = self, y = factor, z = addend] => x.mul_add(y, z).value.to_bits());
        self.format.with_bits(bits)
    }

    pub(crate) fn round_to_integral(self, round: Round) -> Self {
        self.format.with_bits(
            unpacked!(self.format, [x = self] => x.round_to_integral(round).value.to_bits()),
        )
    }

    /// `self` times 2 to the power `exponent`.
    pub(crate) fn scale(self, exponent: i32) -> Self {
        self.format.with_bits(unpacked!(self.format, [x = self] => x.scalbn(exponent).to_bits()))
    }

    /// The reciprocal, if it is exact and normal.
    pub(crate) fn exact_inverse(self) -> Option<Self> {
        let bits = unpacked!(self.format, [x = self] => x.get_exact_inverse()?.to_bits());
        Some(self.format.with_bits(bits))
    }

    /// `None` for the formats wider than `double`.
    pub(crate) fn sqrt(self) -> Option<Self> {
        // IEEE 754 fixes the host's result, and a double has so many more bits than the narrower
        // formats that rounding twice changes nothing.
        (self.format.width() <= 64).then(|| match self.to_f64().sqrt() {
            root if root.is_nan() => self.format.nan(),
            root => self.format.nearest(root),
        })
    }

    /// The nearest `f64`.
    pub(crate) fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(Format::Double).0.bits as u64)
    }

    /// The nearest number of another format, and whether it differs in value.
    pub(crate) fn convert(self, to: Format) -> (Self, bool) {
        let mut inexact = false;
        let bits = unpacked!(self.format, [x = self] => with_type!(to, U => {
            let converted: StatusAnd<U> = x.convert(&mut inexact);
            converted.value.to_bits()
        }));
        (to.with_bits(bits), inexact)
    }

    /// Rounds towards zero. `None` if the result does not fit.
    pub(crate) fn to_int(self, width: u32, signed: bool) -> Option<Int> {
        if self.is_nan() || self.is_infinite() {
            return None;
        }
        let (significand, shift) = unpacked!(self.format, [x = self.abs()] => {
            let shift = x.ilogb().max(127) - 127;
            (x.scalbn(-shift).to_u128(128), shift as u32)
        });
        debug_assert!(!significand.status.contains(Status::INVALID_OP));
        let magnitude = Int::from_u128(129 + shift, significand.value).shl(shift);
        let value = if self.is_negative() { magnitude.neg() } else { magnitude };
        let fits = match signed {
            true => value.significant_bits() <= width,
            false => !value.is_negative() && value.active_bits() <= width,
        };
        fits.then(|| value.sext_or_trunc(width))
    }
}
