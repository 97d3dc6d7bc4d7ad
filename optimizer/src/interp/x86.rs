//! x86's byte shuffles, packs and vector shifts, from Intel's descriptions of the instructions.

use super::value::{Packed, Pattern, Scalar, Value};
use crate::int::Int;
use crate::ir::{Module, Type};

/// `name` is the callee's, without `llvm.`. `None` if it is none of these, or has other types than
/// they do, which the verifier does not check of a target's intrinsics.
pub(super) fn evaluate(
    module: &Module,
    name: &str,
    result: Type,
    types: &[Type],
    args: &[Value],
) -> Option<Value> {
    let (family, operation) = name.strip_prefix("x86.")?.split_once('.')?;
    let ([a, b], &[first, second], "sse2" | "ssse3" | "sse41" | "avx2" | "avx512") =
        (args, types, family)
    else {
        return None;
    };
    let (mnemonic, suffix) = operation.split_once('.').unwrap_or((operation, ""));
    let element = suffix.split('.').next()?;
    let (width, bits) = (module.int_width(result)?, module.primitive_bits(result)?);
    let second_width = module.int_width(second)?;
    if !bits.is_multiple_of(128) || module.primitive_bits(first) != Some(bits) {
        return None;
    }
    let packs = first == second && second_width == 2 * width;
    match (mnemonic, element, width) {
        ("pshuf", "b", 8) if [first, second] == [result; 2] => Some(shuffle_bytes(a, b)),
        ("packsswb", _, 8) | ("packssdw", _, 16) if packs => Some(pack(a, b, width, true)),
        ("packuswb", _, 8) | ("packusdw", _, 16) if packs => Some(pack(a, b, width, false)),
        (_, "w" | "d" | "q" | "si" | "di" | "hi", _) if first == result => {
            shift(mnemonic, a, b, second_width)
        }
        _ => None,
    }
}

/// Each byte comes from its own 128 bits, or is zero if the top bit of its selector is set.
fn shuffle_bytes(source: &Value, selectors: &Value) -> Value {
    let byte = |(index, selector): (usize, &Scalar)| {
        let Some(selector) = selector.pattern() else { return Scalar::Poison };
        let relevant = Pattern::new(&selector.bits, selector.open.and(&Int::from_u64(8, 0x8f)));
        let selected = relevant.members().map(|choice| match choice.is_negative() {
            true => Scalar::Known(Int::zero(8)),
            false => source[index / 16 * 16 + choice.low_u64() as usize % 16].clone(),
        });
        selected.reduce(|a, b| a.merge(&b)).unwrap_or(Scalar::Poison)
    };
    selectors.iter().enumerate().map(byte).collect()
}

/// Saturates signed lanes to `width`. Each 128 bits of the result are `a`'s, then `b`'s.
fn pack(a: &Value, b: &Value, width: u32, signed: bool) -> Value {
    let (low, high) = match signed {
        true => (Int::signed_min(width).sext(2 * width), Int::signed_max(width).sext(2 * width)),
        false => (Int::zero(2 * width), Int::low_mask(2 * width, width)),
    };
    let narrow = |scalar: &Scalar| match (scalar, scalar.known()) {
        (Scalar::Poison, _) => Scalar::Poison,
        (_, Some(bits)) => Scalar::Known(bits.smax(&low).smin(&high).trunc(width)),
        (_, None) => Scalar::any(width),
    };
    let per_block = 64 / width as usize;
    a.chunks(per_block)
        .zip(b.chunks(per_block))
        .flat_map(|(a, b)| a.iter().chain(b))
        .map(narrow)
        .collect()
}

/// Unlike IR's shifts, these shift everything out when the amount is too large.
fn shift(mnemonic: &str, values: &Value, amounts: &Value, amount_width: u32) -> Option<Value> {
    let operation = match mnemonic.get(..4)? {
        "psll" => Int::shl,
        "psrl" => Int::lshr,
        "psra" => Int::ashr,
        _ => return None,
    };
    let shared = match &mnemonic[4..] {
        "v" if amounts.len() == values.len() => None,
        "i" => Some(amounts.first()?.clone()),
        // The amount is the low 64 bits of a 128-bit vector.
        "" if amounts.len() > 1 && amounts.len() as u32 * amount_width == 128 => {
            let low = Packed::from_lanes(&amounts[..amounts.len() / 2], amount_width, false);
            low.to_lanes(1, 64, false).pop()
        }
        _ => return None,
    };
    let lane = |(index, value): (usize, &Scalar)| {
        let amount = shared.as_ref().unwrap_or_else(|| &amounts[index]);
        match (value.pattern(), amount.known()) {
            (None, _) => Scalar::Poison,
            _ if *amount == Scalar::Poison => Scalar::Poison,
            (Some(value), None) => Scalar::any(value.bits.width()),
            (Some(value), Some(amount)) => {
                let amount = amount.below(64).unwrap_or(64);
                Pattern::new(&operation(&value.bits, amount), operation(&value.open, amount)).into()
            }
        }
    };
    Some(values.iter().enumerate().map(lane).collect())
}
