//! Compares with a constant of something that has few values: a table's entry, or a three-way compare.

use super::compares::range_test;
use super::{Change, Site};
use crate::analysis::values::{Expr::*, Range};
use crate::fold;
use crate::int::Int;
use crate::ir::{Detail, Flags, Intrinsic as I, Opcode::*, Predicate, Predicate::*, Value};
use crate::plan::Slot;

const MAX_ENTRIES: u64 = 1024;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let &[left, right] = site.operands() else { return None };
    let q = site.q;
    let passes = |value: Value| {
        let outcome = fold::operation(
            q.module,
            q.func.op(site.inst),
            &[value.as_const()?, right.as_const()?],
        )?;
        Some(q.int(outcome.into())?.is_one())
    };
    right.as_const()?;
    of_ordering(site, left, &passes).or_else(|| of_entry(site, left, &passes)).map(Change::from)
}

fn of_ordering(site: &Site, value: Value, passes: &dyn Fn(Value) -> Option<bool>) -> Option<Slot> {
    let q = site.q;
    let (x, y, signed, [less, equal, greater]) = match q.expr(value) {
        Call2(intrinsic @ (I::SCmp | I::UCmp), x, y) => {
            (x, y, intrinsic == I::SCmp, [-1, 0, 1].map(|it| q.number(value, it)))
        }
        Choice(same, equal, other) => {
            let (Some((Eq, x, y)), Choice(order, yes, no)) = (q.as_compare(same), q.expr(other))
            else {
                return None;
            };
            let (predicate, a, b) = q.as_compare(order)?;
            // Where the two differ, `x > C - 1` is `x > C`.
            let is_beside = |step| {
                a == x
                    && q.int(b).is_some_and(|it| {
                        Some(&it.offset(step)) == q.int(y)
                            && !Range::satisfying(predicate, it).is_empty()
                    })
            };
            let predicate = match predicate {
                _ if (a, b) == (x, y) => predicate,
                _ if (b, a) == (x, y) => predicate.swapped(),
                Sgt | Ugt if is_beside(1) => predicate,
                Slt | Ult if is_beside(-1) => predicate,
                _ => return None,
            };
            (!predicate.is_equality() && q.ty(same) == site.ty()).then_some(())?;
            let is_less = matches!(predicate, Slt | Sle | Ult | Ule);
            (x, y, predicate.is_signed(), if is_less { [yes, equal, no] } else { [no, equal, yes] })
        }
        _ => return None,
    };
    let mut mask = 0;
    for (predicate, outcome) in [(Ult, less), (Eq, equal), (Ugt, greater)] {
        mask |= if passes(outcome)? { predicate.int_mask() } else { 0 };
    }
    Some(
        Predicate::from_int_mask(mask, signed)
            .map_or(q.truth(x, mask != 0).into(), |it| site.plan.compare(it, x, y)),
    )
}

/// A test of an entry of a constant array is a test of its index.
fn of_entry(site: &Site, value: Value, passes: &dyn Fn(Value) -> Option<bool>) -> Option<Slot> {
    let (q, plan, module) = (site.q, site.plan, site.q.module);
    let load = q
        .func
        .defined_by(value, Load)
        .filter(|&it| q.func.op(it).is_simple_access() && !q.is_vector(value))?;
    let gep = q.func.defined_by(q.func.operand(load, 0), GetElementPtr)?;
    let &[base, zero, index, ref path @ ..] = q.func.operands(gep) else { return None };
    let table = module.global(module.as_global(base)?).constant_initializer()?;
    (q.func.op(gep).detail == Detail::Gep(table.ty())
        && q.is_zero(zero)
        && !index.is_const()
        && module.struct_fields(table.ty()).is_none())
    .then_some(())?;
    let count = module
        .element_count(table.ty())
        .filter(|it| (1..=MAX_ENTRIES).contains(it) && q.width(index) >= 16)?;
    let entry = |at| {
        let entry = path.iter().try_fold(module.const_element(table, at)?, |whole, &step| {
            module.const_element(whole, module.as_u64(step)?)
        })?;
        passes((entry.ty() == q.ty(value)).then_some(entry)?.into())
    };
    let outcomes: Vec<bool> = (0..count).map(entry).collect::<Option<_>>()?;
    let stride = module.alloc_size(module.element_type(table.ty(), 0)?)?;
    // Without `inbounds`, the offset may wrap, which loses the index's top bits.
    let index = match q.has(gep.into(), Flags::INBOUNDS) || stride == 1 {
        true => index.into(),
        false => plan.binary(
            And,
            index,
            q.constant(
                index,
                Int::all_ones(q.width(index))
                    .lshr(stride.is_power_of_two().then(|| stride.trailing_zeros())?),
            ),
        ),
    };
    let (ty, width) = (plan.ty(index), module.int_width(plan.ty(index))?);
    let places = |truth| {
        Vec::from_iter(
            (0..count)
                .filter(|&at| outcomes[at as usize] == truth)
                .map(|at| Int::from_u64(width, at)),
        )
    };
    let few = [true, false].into_iter().find_map(|truth| {
        let test = |at: &Int| {
            plan.compare(if truth { Eq } else { Ne }, index, module.const_int(ty, at.clone()))
        };
        match &places(truth)[..] {
            [] => Some(q.truth(value, !truth).into()),
            [only] => Some(test(only)),
            [first, second] if !places(!truth).is_empty() => {
                Some(plan.binary(if truth { Or } else { And }, test(first), test(second)))
            }
            _ => None,
        }
    });
    let run = |truth| {
        let places = places(truth);
        let range = Range::inclusive(places.first()?.clone(), places.last()?);
        (places.last()?.sub(&places[0]).low_u64() + 1 == places.len() as u64)
            .then(|| range_test(site, index, &if truth { range } else { range.complement() }))
    };
    few.or_else(|| run(true)).or_else(|| run(false)).or_else(|| {
        let bits = places(true).iter().fold(Int::zero(width), |bits, at| {
            bits.or(&Int::one(width).shl(at.low_u64().min(u64::from(width) - 1) as u32))
        });
        let bit = plan.binary(
            And,
            plan.binary(LShr, module.const_int(ty, bits), index),
            module.const_i64(ty, 1),
        );
        (count <= width.into()).then(|| plan.compare(Ne, bit, module.const_zero(ty)))
    })
}
