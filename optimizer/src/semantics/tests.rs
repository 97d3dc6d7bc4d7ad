//! The edges that LLVM's language reference spells out.

use super::*;

fn byte(value: i64) -> Int {
    Int::from_i64(8, value)
}

#[test]
fn broken_promises_are_poison_and_bad_divisions_are_undefined() {
    let (poison, undefined) = (Err(Fault::Poison), Err(Fault::Undefined));
    for (opcode, flags, a, b, expected) in [
        (Opcode::Add, Flags::NUW, 127, 1, Ok(-128)),
        (Opcode::Add, Flags::NSW, 127, 1, poison),
        (Opcode::Sub, Flags::NUW, 0, 1, poison),
        (Opcode::Mul, Flags::NSW, -128, -1, poison),
        (Opcode::Shl, Flags::NONE, 0, 8, poison),
        (Opcode::Shl, Flags::NUW, 1, 7, Ok(-128)),
        (Opcode::Shl, Flags::NSW, 1, 7, poison),
        (Opcode::AShr, Flags::EXACT, -4, 2, Ok(-1)),
        (Opcode::LShr, Flags::EXACT, 6, 2, poison),
        (Opcode::Or, Flags::DISJOINT, 3, 1, poison),
        (Opcode::SDiv, Flags::EXACT, -7, 2, poison),
        (Opcode::UDiv, Flags::NONE, 1, 0, undefined),
        (Opcode::SRem, Flags::NONE, -128, -1, undefined),
    ] {
        assert_eq!(
            binary(opcode, flags, &byte(a), &byte(b)),
            expected.map(byte),
            "{opcode:?} {flags:?}"
        );
    }
}

#[test]
fn conversions_match_the_hosts() {
    for value in
        [0.0, -0.0, -0.9, 1.5, -1.0, 127.9, 128.0, -128.9, -129.0, 255.5, 256.0, 1e300, f64::NAN]
    {
        let float = Format::Double.nearest(value);
        let fits = |low, high| (value > low && value < high).then(|| byte(value as i64));
        assert_eq!(float.to_int(8, true), fits(-129.0, 128.0), "{value}");
        assert_eq!(float.to_int(8, false), fits(-1.0, 256.0), "{value}");
    }
    for value in [0, -1, (1 << 24) + 1, (1 << 24) + 3, i64::MIN, i64::MAX] {
        let convert =
            |signed| Format::Single.nearest_to_int(&Int::from_i64(64, value), signed).to_f64();
        assert_eq!(
            (convert(true), convert(false)),
            (f64::from(value as f32), f64::from(value as u64 as f32))
        );
    }
}

#[test]
fn conversions_work_past_128_bits() {
    let tie = Int::single_bit(256, 200).or(&Int::single_bit(256, 147));
    let round_trip = |value: &Int| Format::Double.nearest_to_int(value, false).to_int(256, false);
    assert_eq!(round_trip(&tie), Some(Int::single_bit(256, 200)));
    assert_eq!(round_trip(&tie.offset(1)), Some(tie.add(&Int::single_bit(256, 147))));
}

#[test]
fn fast_math_flags_open_or_poison_the_result() {
    let kind = Kind::Float(Format::Single);
    let divide = |flags, a, b| {
        let op =
            LaneOp { operator: Operator::Plain(Opcode::FDiv), flags, operand: kind, result: kind };
        let args = [a, b].map(|value| Format::Single.nearest(value).to_bits());
        op.evaluate(&args).unwrap().map(|result| op.latitude(&args, &result))
    };
    assert_eq!(divide(Flags::NONE, 1.0, 0.0), Ok(Latitude::Exact));
    assert_eq!(divide(Flags::NSZ, 1.0, 0.0), Ok(Latitude::EitherSign));
    assert_eq!(divide(Flags::NINF, 1.0, 0.0), Err(Fault::Poison));
    assert_eq!(divide(Flags::NONE, 0.0, 0.0), Ok(Latitude::AnyNan));
    assert_eq!(divide(Flags::NNAN, 0.0, 0.0), Err(Fault::Poison));
    assert_eq!(divide(Flags::ARCP, 1.0, 3.0), Ok(Latitude::Approximate));
}
