//! [`Int`] against Rust's own 8-bit integers, and against unbounded ones at the other widths.

use num_bigint::BigInt;

use super::Int;

fn byte(value: u8) -> Int {
    Int::from_u64(8, value.into())
}

fn signed(value: i8) -> Int {
    Int::from_i64(8, value.into())
}

#[test]
fn binary_operations_match_native_bytes() {
    let pair = |(value, overflow)| (byte(value), overflow);
    let signed_pair = |(value, overflow)| (signed(value), overflow);
    for (a, b) in (0..=255).flat_map(|a| (0..=255).map(move |b| (a, b))) {
        let (x, y, s, t) = (byte(a), byte(b), a as i8, b as i8);
        assert_eq!(x.uadd_overflow(&y), pair(a.overflowing_add(b)));
        assert_eq!(x.usub_overflow(&y), pair(a.overflowing_sub(b)));
        assert_eq!(x.umul_overflow(&y), pair(a.overflowing_mul(b)));
        assert_eq!(x.sadd_overflow(&y), signed_pair(s.overflowing_add(t)));
        assert_eq!(x.ssub_overflow(&y), signed_pair(s.overflowing_sub(t)));
        assert_eq!(x.smul_overflow(&y), signed_pair(s.overflowing_mul(t)));
        assert_eq!(x.uadd_sat(&y), byte(a.saturating_add(b)));
        assert_eq!(x.usub_sat(&y), byte(a.saturating_sub(b)));
        assert_eq!(x.sadd_sat(&y), signed(s.saturating_add(t)));
        assert_eq!(x.ssub_sat(&y), signed(s.saturating_sub(t)));
        assert_eq!(x.udiv(&y), a.checked_div(b).map(byte));
        assert_eq!(x.urem(&y), a.checked_rem(b).map(byte));
        assert_eq!(x.sdiv(&y), s.checked_div(t).map(signed));
        assert_eq!(x.srem(&y), s.checked_rem(t).map(signed));
        assert_eq!((x.ucmp(&y), x.scmp(&y)), (a.cmp(&b), s.cmp(&t)));
        assert_eq!(x.shl(b.into()), byte(a.unbounded_shl(b.into())));
        assert_eq!(x.lshr(b.into()), byte(a.unbounded_shr(b.into())));
        assert_eq!(x.ashr(b.into()), signed(s.unbounded_shr(b.into())));
        if b < 8 {
            assert_eq!(x.ushl_overflow(b.into()).1, a << b >> b != a);
            assert_eq!(x.sshl_overflow(b.into()).1, s << b >> b != s);
        }
    }
}

#[test]
fn unary_operations_match_native_bytes() {
    for a in 0..=255u8 {
        let x = byte(a);
        assert_eq!(x.leading_zeros(), a.leading_zeros());
        assert_eq!(x.leading_ones(), a.leading_ones());
        assert_eq!(x.trailing_zeros(), a.trailing_zeros());
        assert_eq!(x.trailing_ones(), a.trailing_ones());
        assert_eq!(x.reverse_bits(), byte(a.reverse_bits()));
        assert_eq!(x.is_low_mask(), a != 0 && a & a.wrapping_add(1) == 0);
        assert_eq!(x.is_signed_min(), a == 128);
        assert_eq!(x.to_string(), (a as i8).to_string());
    }
}

fn samples(width: u32) -> Vec<Int> {
    let pattern = Int::from_le_bytes(width, &b"\x9e\x37\x79\xb9\x7f\x4a\x7c".repeat(8));
    let centres =
        [Int::zero(width), Int::signed_min(width), Int::single_bit(width, width / 2), pattern];
    centres.iter().flat_map(|c| [-1, 0, 1].map(|by| c.offset(by))).collect()
}

#[test]
fn every_representation_matches_unbounded_integers() {
    for width in [1, 2, 63, 64, 65, 127, 128, 129, 200, 256] {
        let value = |x: &Int| x.to_string().parse::<BigInt>().unwrap();
        let wrap = |exact: BigInt| {
            let wrapped = Int::parse(width, &exact.to_string(), 10).unwrap();
            let overflow = value(&wrapped) != exact;
            (wrapped, overflow)
        };
        for x in samples(width) {
            assert_eq!(x.reverse_bits().leading_zeros(), x.trailing_zeros());
            assert_eq!(value(&x.sext(width + 70)), value(&x));
            assert_eq!(x.zext(width + 70).trunc(width), x);
            assert_eq!(x.ashr(width / 3), wrap(value(&x) >> (width / 3)).0);
            assert_eq!(Int::parse(width, &format!("{x:X}"), 16).as_ref(), Some(&x));
            assert_eq!(x.multiplicative_inverse().is_some_and(|i| i.mul(&x).is_one()), x.bit(0));
            for y in samples(width) {
                assert_eq!(x.sadd_overflow(&y), wrap(value(&x) + value(&y)));
                assert_eq!(x.ssub_overflow(&y), wrap(value(&x) - value(&y)));
                assert_eq!(x.smul_overflow(&y), wrap(value(&x) * value(&y)));
                assert_eq!(x.xor(&y), wrap(value(&x) ^ value(&y)).0);
                assert_eq!(x.scmp(&y), value(&x).cmp(&value(&y)));
                if let Some(quotient) = x.sdiv(&y) {
                    assert_eq!(value(&quotient), value(&x) / value(&y));
                }
            }
        }
    }
}

#[test]
fn parsing_rejects_anything_but_digits() {
    for text in ["", "-", "+1", "1_0", "--1", "1a"] {
        assert_eq!(Int::parse(32, text, 10), None, "{text:?}");
    }
}
