//! Joins two compares into one, where `and`, `or`, `xor` or a select combines them.

use super::compares::range_test;
use super::floats::join_tests;
use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query, Range};
use crate::int::Int;
use crate::ir::{Opcode, Opcode::*, Predicate, Predicate::*, Value};
use crate::plan::Slot;

pub(super) fn join(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    if let Binary(Xor, a, b) = site.expr() {
        return same_operands(site, Xor, a, b)
            .or_else(|| exclusive_ranges(site, a, b))
            .or_else(|| join_tests(site, Xor, a, b))
            .map(Change::from);
    }
    let (opcode, a, b) = q.as_logical(site.value())?;
    // The second operand may be in a group of its own, which is taken apart.
    let regrouped = |group, other| {
        let (Binary(inner, x, y), Binary(..)) = (q.expr(group), site.expr()) else { return None };
        (inner == opcode && q.one_use(group)).then_some(())?;
        let first = pair(site, opcode, other, x).map(|joined| plan.binary(opcode, joined, y));
        first.or_else(|| Some(plan.binary(opcode, x, pair(site, opcode, other, y)?)))
    };
    pair(site, opcode, a, b)
        .or_else(|| equal_fields(site, opcode, a, b))
        .or_else(|| regrouped(b, a))
        .or_else(|| regrouped(a, b))
        .map(Change::from)
}

/// Each of these reads only what both compares read, so it suits the select forms too.
fn pair(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    same_operands(site, opcode, a, b)
        .or_else(|| masked(site, opcode, a, b))
        .or_else(|| ranges(site, opcode, a, b))
        .or_else(|| join_tests(site, opcode, a, b))
}

fn same_operands(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let q = site.q;
    let compare = |value| match q.expr(value) {
        IntCompare(predicate, x, y) | FloatCompare(predicate, x, y) => Some((predicate, x, y)),
        _ => None,
    };
    let ((first, x, y), (second, z, w)) = (compare(a)?, compare(b)?);
    let (first, second, x, y) = match first.opcode() {
        _ if (x, y) == (z, w) => (first, second, x, y),
        _ if (x, y) != (w, z) => return None,
        ICmp => (first.swapped(), second, z, w),
        _ => (first, second.swapped(), x, y),
    };
    let combine = |a: u8, b: u8| match opcode {
        And => a & b,
        Or => a | b,
        _ => a ^ b,
    };
    if first.opcode() == FCmp {
        let predicate =
            Predicate::from_float_mask(combine(first.float_mask(), second.float_mask()));
        return Some(
            site.plan.with_flags(q.flags(a) & q.flags(b), site.plan.compare(predicate, x, y)),
        );
    }
    let signed = first.is_signed() || second.is_signed();
    (!signed || !first.is_unsigned() && !second.is_unsigned()).then_some(())?;
    let mask = combine(first.int_mask(), second.int_mask());
    Some(match Predicate::from_int_mask(mask, signed) {
        Some(predicate) => site.plan.compare(predicate, x, y),
        None => q.truth(x, mask != 0).into(),
    })
}

/// The values for which a compare with a constant is `truth`, and those of an operand before an offset.
fn regions(q: Query, compare: Value, truth: bool) -> Option<[(Value, Range); 2]> {
    let (predicate, x, bound) = q.compare_given(compare, truth)?;
    let range = Range::satisfying(predicate, q.int(bound)?);
    let before = match q.expr(x) {
        Binary(Add, y, offset) => q.int(offset).map(|offset| (y, range.shifted(&offset.neg()))),
        _ => None,
    };
    Some([(x, range.clone()), before.unwrap_or((x, range))])
}

fn common_regions(q: Query, a: Value, b: Value, truth: bool) -> Option<(Value, Range, Range)> {
    let (first, second) = (regions(q, a, truth)?, regions(q, b, truth)?);
    first.into_iter().zip(second).find(|(a, b)| a.0 == b.0).map(|((x, a), (_, b))| (x, a, b))
}

fn ranges(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let q = site.q;
    let (x, first, second) = common_regions(q, a, b, opcode == Or)?;
    let (x, union) = match first.exact_union(&second) {
        Some(union) => (x.into(), union),
        None => {
            // Two runs that differ in one bit are one run once that bit is cleared.
            let ends = |range: &Range| (range.bounds().0.clone(), range.bounds().1.offset(-1));
            let ((low, high), (other_low, other_high)) = (ends(&first), ends(&second));
            let bit = low.xor(&other_low);
            let twins = bit.is_power_of_two()
                && bit == high.xor(&other_high)
                && high.sub(&low) == other_high.sub(&other_low);
            (twins
                && low.ucmp(&high).is_le()
                && other_low.ucmp(&other_high).is_le()
                && q.one_use(a)
                && q.one_use(b))
            .then_some(())?;
            (
                site.plan.binary(And, x, q.constant(x, bit.not())),
                if low.ucmp(&other_low).is_lt() { first } else { second },
            )
        }
    };
    Some(range_test(site, x, &if opcode == Or { union } else { union.complement() }))
}

fn exclusive_ranges(site: &Site, a: Value, b: Value) -> Option<Slot> {
    let q = site.q;
    let (x, first, second) =
        common_regions(q, a, b, true).filter(|it| q.as_compare(a).is_some_and(|c| c.1 == it.0))?;
    let range = first
        .exact_union(&second)?
        .exact_intersection(&first.exact_intersection(&second)?.complement())?;
    let freed = usize::from(q.one_use(a)) + usize::from(q.one_use(b));
    (freed > usize::from(!range.as_compare().2.is_zero()))
        .then(|| range_test(site, x.into(), &range))
}

/// Two adjacent fields of two integers are equal if the field that joins them is.
fn equal_fields(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let (q, plan, wanted) = (site.q, site.plan, if opcode == And { Eq } else { Ne });
    let field = |value: Value| {
        let Cast(Trunc, wide) = q.sole_expr(value) else { return None };
        match q.sole_expr(wide) {
            Binary(LShr, x, by)
                if let Some(by) =
                    q.int(by).and_then(|it| it.below(q.width(x) - q.width(value) + 1)) =>
            {
                Some((x, by))
            }
            _ => Some((wide, 0)),
        }
    };
    let fields = |compare: Value| {
        let IntCompare(predicate, x, y) = q.sole_expr(compare) else { return None };
        (predicate == wanted).then_some((field(x)?, field(y)?, q.width(x)))
    };
    let (first, second) = (fields(a)?, fields(b)?);
    let second = if first.0.0 == second.0.0 { second } else { (second.1, second.0, second.2) };
    let (low, high) = if first.0.1 < second.0.1 { (first, second) } else { (second, first) };
    let follows =
        |low_field: (Value, u32), high_field| (low_field.0, low_field.1 + low.2) == high_field;
    (follows(low.0, high.0) && follows(low.1, high.1)).then_some(())?;
    let joined = |(x, start): (Value, u32)| {
        let shifted =
            if start == 0 { x.into() } else { plan.binary(LShr, x, q.number(x, start.into())) };
        plan.cast(
            Trunc,
            shifted,
            q.module.with_scalar_type(q.ty(x), q.module.int_type(low.2 + high.2)),
        )
    };
    Some(plan.compare(wanted, joined(low.0), joined(low.1)))
}

/// `x & mask == bits`, or with `equal` false its opposite.
struct BitTest {
    x: Value,
    mask: Int,
    bits: Int,
    equal: bool,
}

impl BitTest {
    fn of(q: Query, compare: Value, truth: bool) -> Option<Self> {
        let (predicate, left, bound) = q.compare_given(compare, truth)?;
        let bound = q.int(bound)?;
        let zero = Int::zero(bound.width());
        let (x, mask, bits, equal) = match (predicate, q.expr(left)) {
            (Eq | Ne, Binary(And, x, mask)) => {
                (x, q.int(mask)?.clone(), bound.clone(), predicate == Eq)
            }
            (Eq | Ne, _) => (left, zero.not(), bound.clone(), predicate == Eq),
            _ => {
                let range = Range::satisfying(predicate, bound);
                let equal = range.contains(&zero);
                let clear = if equal { range } else { range.complement() };
                let (start, end) = clear.bounds();
                (left, (start.is_zero() && end.is_power_of_two()).then(|| end.neg())?, zero, equal)
            }
        };
        bits.is_subset_of(&mask).then_some(())?;
        let (x, mask, bits) = match q.expr(x) {
            Cast(Trunc, wide)
                if !predicate.is_equality() || x == left && q.one_use(x) && q.one_use(compare) =>
            {
                (wide, mask.zext(q.width(wide)), bits.zext(q.width(wide)))
            }
            _ => (x, mask, bits),
        };
        // One bit that is not one thing is the other.
        let flips = !equal && mask.is_power_of_two();
        Some(Self {
            x,
            bits: if flips { bits.xor(&mask) } else { bits },
            mask,
            equal: equal || flips,
        })
    }
}

fn masked(site: &Site, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
    let (q, plan, truth) = (site.q, site.plan, opcode == And);
    let (first, second) = (BitTest::of(q, a, truth)?, BitTest::of(q, b, truth)?);
    let (first, second, sure) = if first.equal { (first, second, a) } else { (second, first, b) };
    (first.x == second.x).then_some(())?;
    if !first.equal {
        // To differ in some bits is to differ in more.
        let implies = |a: &BitTest, b: &BitTest| {
            a.mask.is_subset_of(&b.mask) && b.bits.and(&a.mask) == a.bits
        };
        let keeps_poison = matches!(site.expr(), Binary(..));
        return if implies(&second, &first) {
            Some(a.into())
        } else {
            (keeps_poison && implies(&first, &second)).then_some(b.into())
        };
    }
    let conflict = first.bits.xor(&second.bits).intersects(&first.mask.and(&second.mask));
    let (mask, added) = (first.mask.or(&second.mask), second.mask.and(&first.mask.not()));
    let bits = match (second.equal, conflict) {
        (true, false) => first.bits.or(&second.bits),
        (true, true) => return Some(q.truth(a, !truth).into()),
        (false, true) => {
            return (sure == a || matches!(site.expr(), Binary(..))).then_some(sure.into());
        }
        (false, false) if added.is_zero() => return Some(q.truth(a, !truth).into()),
        (false, false) if added.is_power_of_two() => first.bits.or(&added.and(&second.bits.not())),
        // Below a power of two, not to have all of the next bits is to be below them.
        (false, false)
            if first.bits.is_zero()
                && second.bits == second.mask
                && first.mask.neg().is_power_of_two()
                && mask.neg().is_power_of_two() =>
        {
            return Some(plan.compare(
                if truth { Ult } else { Uge },
                first.x,
                q.constant(first.x, second.bits),
            ));
        }
        _ => return None,
    };
    let kept = plan.binary(And, first.x, q.constant(first.x, mask));
    Some(plan.compare(if truth { Eq } else { Ne }, kept, q.constant(first.x, bits)))
}
