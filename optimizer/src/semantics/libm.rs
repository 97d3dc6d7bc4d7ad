//! The C library's mathematical functions. Their results are not specified exactly; like LLVM,
//! this asks the host for them.

use super::float::{Float, Format};
use super::{Kind, LaneOp, Operator};
use crate::analysis::library::Libc;
use crate::int::Int;
use crate::ir::{Flags, Opcode};

/// The result, if the function has neither a domain error nor a range error for these arguments.
pub(crate) fn without_error(function: Libc, format: Format, args: &[Int]) -> Option<Float> {
    let result = evaluate(function, format, args)?;
    let x = format.read(&args[0]);
    let never_fails = matches!(function, Libc::Fabs | Libc::CopySign | Libc::Fmin | Libc::Fmax)
        || function.intrinsic().is_some_and(|it| it.is_rounding());
    let may_vanish = matches!(
        function,
        Libc::Exp | Libc::Exp2 | Libc::Exp10 | Libc::Pow | Libc::Ldexp | Libc::Atan2
    );
    let underflows = result.is_denormal() || may_vanish && result.is_zero() && !x.is_zero();
    let has_no_angle = function == Libc::Atan2 && x.is_zero() && format.read(&args[1]).is_zero();
    (never_fails
        || !result.is_nan()
            && !result.is_infinite()
            && !x.is_infinite()
            && !underflows
            && !has_no_angle)
        .then_some(result)
}

/// `None` if the host has no such format.
pub(crate) fn evaluate(function: Libc, format: Format, args: &[Int]) -> Option<Float> {
    let kind = Kind::Float(format);
    let remainder = (function == Libc::Fmod).then_some(Operator::Plain(Opcode::FRem));
    let exact = function.intrinsic().map(Operator::Intrinsic).or(remainder).and_then(|operator| {
        LaneOp { operator, flags: Flags::NONE, operand: kind, result: kind }.evaluate(args)?.ok()
    });
    if let Some(bits) = exact {
        return Some(format.read(&bits));
    }
    let number = |index: usize| {
        Some(format.read(args.get(index).filter(|_| format.width() <= 64)?).to_f64())
    };
    let x = number(0)?;
    Some(format.nearest(match function {
        Libc::Acos => x.acos(),
        Libc::Acosh => x.acosh(),
        Libc::Asin => x.asin(),
        Libc::Asinh => x.asinh(),
        Libc::Atan => x.atan(),
        Libc::Atan2 => x.atan2(number(1)?),
        Libc::Atanh => x.atanh(),
        Libc::Cbrt => x.cbrt(),
        Libc::Cos => x.cos(),
        Libc::Cosh => x.cosh(),
        Libc::Exp => x.exp(),
        Libc::Exp2 => x.exp2(),
        Libc::Exp10 => 10f64.powf(x),
        Libc::Expm1 => x.exp_m1(),
        Libc::Log => x.ln(),
        Libc::Log2 => x.log2(),
        Libc::Log10 => x.log10(),
        Libc::Log1p => x.ln_1p(),
        // Where a simpler function applies, a good library gives what that gives.
        Libc::Pow => match number(1)? {
            2.0 => x * x,
            -1.0 => x.recip(),
            0.5 if x > 0.0 => x.sqrt(),
            y if x == 2.0 => y.exp2(),
            y => x.powf(y),
        },
        Libc::Sin => x.sin(),
        Libc::Sinh => x.sinh(),
        Libc::Tan => x.tan(),
        Libc::Tanh => x.tanh(),
        _ => return None,
    }))
}
