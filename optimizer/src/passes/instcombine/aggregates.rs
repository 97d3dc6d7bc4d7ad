//! Fields of aggregates, above all of the pairs that `llvm.*.with.overflow` gives.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Range};
use crate::int::Int;
use crate::ir::{Detail, Flags, Intrinsic as I, Opcode, Opcode::*, Operation, Predicate};

/// The operation of an `llvm.*.with.overflow`, and whether it is signed.
pub(super) fn checked_operation(intrinsic: I) -> Option<(Opcode, bool)> {
    Some(match intrinsic {
        I::SAddWithOverflow => (Add, true),
        I::UAddWithOverflow => (Add, false),
        I::SSubWithOverflow => (Sub, true),
        I::USubWithOverflow => (Sub, false),
        I::SMulWithOverflow => (Mul, true),
        I::UMulWithOverflow => (Mul, false),
        _ => return None,
    })
}

/// Only the result is wanted, or only the overflow; or the field was not the one inserted.
pub(super) fn one_field(site: &Site) -> Option<Change> {
    let (q, plan, aggregate) = (site.q, site.plan, site.operands()[0]);
    let Detail::Indices(path) = &q.func.op(site.inst).detail else { return None };
    if let Some(insert) = q.func.defined_by(aggregate, InsertValue) {
        let Detail::Indices(inserted) = &q.func.op(insert).detail else { return None };
        let apart = inserted.iter().zip(path).any(|(a, b)| a != b);
        return apart.then(|| site.set_operand(0, q.func.operand(insert, 0)));
    }
    let Call2(intrinsic, a, b) = q.expr(aggregate) else { return None };
    let (opcode, signed) = checked_operation(intrinsic).filter(|_| q.one_use(aggregate))?;
    if path[0] == 0 {
        return Some(plan.binary(opcode, a, b).into());
    } else if (opcode, signed) == (Sub, false) {
        return Some(plan.compare(Predicate::Ult, a, b).into());
    }
    let safe = without_overflow(opcode, signed, q.int(b)?)?;
    Some(super::compares::range_test(site, a.into(), &safe.complement()).into())
}

/// The `x` for which `x opcode c` does not overflow.
pub(super) fn without_overflow(opcode: Opcode, signed: bool, c: &Int) -> Option<Range> {
    let (min, max) = (Int::signed_min(c.width()), Int::signed_max(c.width()));
    Some(match (opcode, signed) {
        (Add, false) => Range::satisfying(Predicate::Ule, &c.not()),
        (Mul, false) => Range::satisfying(Predicate::Ule, &Int::all_ones(c.width()).udiv(c)?),
        (Add, true) => Range::inclusive(min.ssub_sat(c), &max.ssub_sat(c)),
        (Sub, true) => Range::inclusive(min.sadd_sat(c), &max.sadd_sat(c)),
        _ if c.is_negative() => Range::inclusive(max.sdiv(c)?, &min.sdiv(c).unwrap_or(max)),
        _ => Range::inclusive(min.sdiv(c)?, &max.sdiv(c)?),
    })
}

/// Arithmetic whose overflow is known is plain arithmetic.
pub(super) fn known_overflow(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Call2(intrinsic, a, b) = site.expr() else { return None };
    let (opcode, signed) = checked_operation(intrinsic)?;
    let overflows = q.overflows(opcode, signed, a, b)?;
    let flags = if overflows {
        Flags::NONE
    } else if signed {
        Flags::NSW
    } else {
        Flags::NUW
    };
    let fields = [q.module.const_poison(q.ty(a)), q.truth(a, overflows).as_const()?];
    let result = plan.name(plan.binary_with(opcode, flags, a, b), Some(site.value()), "");
    let insert = Operation::new(InsertValue, site.ty()).with_detail(Detail::Indices([0].into()));
    Some(
        plan.operation(insert, &[q.module.const_aggregate(site.ty(), &fields).into(), result])
            .into(),
    )
}
