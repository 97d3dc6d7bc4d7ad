//! Intrinsics on whole vectors: reductions, reversals, and parts.

use super::super::{Change, Site};
use crate::analysis::values::{Expr::*, Query};
use crate::ir::{Flags, Intrinsic as I, Opcode::*, Predicate, Value};
use crate::plan::Slot;
use crate::semantics::Operator;

pub(super) fn fold(site: &Site) -> Option<Change> {
    match site.expr() {
        Call1(reduction, x) | Call2(reduction, _, x)
            if Operator::folded_by(reduction).is_some() =>
        {
            in_any_order(site, reduction, x)
                .or_else(|| of_booleans(site, reduction, x).map(Change::from))
        }
        Call2(I::VectorExtract, vector, start) => {
            let (count, start) =
                (site.q.module.vector_len(site.ty())?, site.q.int(start)?.below(1 << 16)?);
            (start + count <= site.q.module.vector_len(site.q.ty(vector))?).then_some(())?;
            Some(
                site.plan.permute(vector, &Vec::from_iter((start..start + count).map(Some))).into(),
            )
        }
        Call3(I::VectorInsert, vector, part, start) => {
            let (module, start) = (site.q.module, site.q.int(start)?.below(1 << 16)?);
            let (length, count) =
                (module.vector_len(site.ty())?, module.vector_len(site.q.ty(part))?);
            let widened = site.plan.permute(
                part,
                &Vec::from_iter((0..length).map(|lane| (lane < count).then_some(lane))),
            );
            let pick = |lane| {
                Some(if (start..start + count).contains(&lane) {
                    length + lane - start
                } else {
                    lane
                })
            };
            (start + count <= length).then(|| {
                site.plan.shuffle(vector, widened, &Vec::from_iter((0..length).map(pick))).into()
            })
        }
        _ => after_reversal(site),
    }
}

fn reversed(q: Query, value: Value) -> Option<Value> {
    if let Call1(I::VectorReverse, x) = q.expr(value) { Some(x) } else { None }
}

/// An operation on reversed vectors and splats is the reverse of that operation.
fn after_reversal(site: &Site) -> Option<Change> {
    let (q, operands) = (site.q, site.operands());
    let is_lanewise =
        matches!(site.expr(), Binary(..) | IntCompare(..) | FloatCompare(..) | Choice(..));
    let goes =
        |&it: &Value| reversed(q, it).is_some() && q.func.users(it).all(|user| user == site.inst);
    (is_lanewise && operands.iter().any(goes)).then_some(())?;
    let is_uniform = |it: Value| {
        let is_splat =
            |mask: &[Option<u32>]| mask[0].is_some() && mask.iter().all(|lane| *lane == mask[0]);
        !q.is_vector(it)
            || q.module.splat_lane(it).is_some()
            || it.as_inst().and_then(|it| q.func.op(it).mask()).is_some_and(is_splat)
    };
    let inner =
        operands.iter().map(|&it| reversed(q, it).or(is_uniform(it).then_some(it)).map(Slot::from));
    let inner = site.copy_with(site.inst, &inner.collect::<Option<Vec<_>>>()?);
    Some(site.plan.call(I::VectorReverse, &[inner]).into())
}

/// A reduction does not mind the order of the lanes, unless it rounds at each step.
fn in_any_order(site: &Site, reduction: I, x: Value) -> Option<Change> {
    let (q, rounds) = (site.q, matches!(reduction, I::ReduceFAdd | I::ReduceFMul));
    (!rounds || site.flags().contains(Flags::REASSOC)).then_some(())?;
    let permuted = || {
        let shuffle = q.func.defined_by(x, ShuffleVector)?;
        let (mut mask, source) = (q.func.op(shuffle).mask()?.to_vec(), q.func.operand(shuffle, 0));
        mask.sort_unstable();
        (q.ty(source) == q.ty(x)
            && mask.into_iter().eq((0..q.module.vector_len(q.ty(x))?).map(Some)))
        .then_some(source)
    };
    Some(site.set_operand(rounds.into(), reversed(q, x).or_else(permuted)?))
}

/// Booleans, perhaps extended, are reduced by looking at them as the bits of an integer.
fn of_booleans(site: &Site, reduction: I, x: Value) -> Option<Slot> {
    let (q, plan, ty) = (site.q, site.plan, site.ty());
    let (signed, bits) = match q.expr(x) {
        Cast(extend @ (ZExt | SExt), bits) => (extend == SExt, bits),
        _ => (true, x),
    };
    (q.module.int_width(q.ty(bits)) == Some(1)).then_some(())?;
    let logic = match reduction {
        I::ReduceUMin | I::ReduceMul => I::ReduceAnd,
        I::ReduceUMax => I::ReduceOr,
        I::ReduceSMin | I::ReduceSMax if (reduction == I::ReduceSMin) == signed => I::ReduceOr,
        I::ReduceSMin | I::ReduceSMax => I::ReduceAnd,
        I::ReduceXor if bits == x => I::ReduceAdd,
        other => other,
    };
    let Some(length) = q.module.vector_len(q.ty(bits)) else {
        return (logic != reduction && bits == x)
            .then(|| plan.call_returning(ty, logic, &[x.into()]));
    };
    // A product of an even number of -1 is 1.
    let signed = signed && (reduction != I::ReduceMul || length % 2 == 1);
    let (word, boolean) =
        (plan.cast(BitCast, bits, q.module.int_type(length)), q.module.int_type(1));
    let compare =
        |predicate, with| plan.compare(predicate, word, q.module.const_i64(plan.ty(word), with));
    let bit = match logic {
        I::ReduceAnd => compare(Predicate::Eq, -1),
        I::ReduceOr => compare(Predicate::Ne, 0),
        I::ReduceXor => plan.resize(plan.call(I::CtPop, &[word]), boolean, false),
        _ => {
            let count = plan.resize(plan.call(I::CtPop, &[word]), ty, false);
            return Some(if signed && bits != x {
                plan.binary(Sub, q.module.const_zero(ty), count)
            } else {
                count
            });
        }
    };
    Some(plan.resize(bit, ty, signed))
}
