//! Floating-point literals.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::ir::FloatKind;

/// The bits of `literal` in the format `kind`, which must hold it exactly.
pub(super) fn parse(literal: &str, kind: FloatKind) -> Option<u128> {
    let Some(hex) = literal.strip_prefix("0x") else {
        return narrow(literal.parse::<f64>().ok()?.to_bits(), kind);
    };
    let (letter, digits) = hex.split_at_checked(1)?;
    let bits = || u128::from_str_radix(digits, 16).ok();
    match (letter, kind) {
        ("H", FloatKind::Half) | ("R", FloatKind::BFloat) | ("K", FloatKind::X86Fp80) => {
            bits().filter(|bits| bits >> kind.bits() == 0)
        }
        // The low half is written first.
        ("L", FloatKind::Fp128) | ("M", FloatKind::PpcFp128) => {
            let (low, high) = digits.split_at_checked(16).unwrap_or(("", digits));
            let half = |digits: &str| u64::from_str_radix(&format!("0{digits}"), 16).ok();
            Some(u128::from(half(high)?) << 64 | u128::from(half(low)?))
        }
        _ => narrow(u64::from_str_radix(hex, 16).ok()?, kind),
    }
}

fn narrow(double: u64, kind: FloatKind) -> Option<u128> {
    match kind {
        FloatKind::Double => Some(double.into()),
        FloatKind::Float => narrow_to::<Single>(double),
        FloatKind::Half => narrow_to::<Half>(double),
        FloatKind::BFloat => narrow_to::<BFloat>(double),
        _ => None,
    }
}

fn narrow_to<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    if double.is_nan() {
        // A conversion would quieten a signalling NaN.
        let dropped = Double::PRECISION - F::PRECISION;
        let payload = u128::from(bits) & ((1 << (Double::PRECISION - 1)) - 1);
        let sign = u128::from(bits >> 63) << (F::BITS - 1);
        let narrowed = sign | F::INFINITY.to_bits() | payload >> dropped;
        return (payload.trailing_zeros() as usize >= dropped).then_some(narrowed);
    }
    let mut inexact = false;
    let narrowed: F = double.convert(&mut inexact).value;
    (!inexact).then(|| narrowed.to_bits())
}
