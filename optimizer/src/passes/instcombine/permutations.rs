//! Finds byte swaps and bit reversals that are spelled with shifts, masks and `or`.

use rustc_hash::FxHashMap;

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query};
use crate::int::Int;
use crate::ir::{Intrinsic as I, Opcode::*, Value};

/// The most instructions that are looked at for one `or`, and the widest integer.
const MAX_PARTS: usize = 64;
const MAX_WIDTH: u32 = 128;

/// For each bit of a value, the bit of the source that it is; `None` for a zero.
type Bits = Vec<Option<u8>>;

struct Tracer<'a> {
    q: Query<'a>,
    source: Option<Value>,
    seen: FxHashMap<Value, Bits>,
    budget: usize,
}

pub(super) fn fold(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    matches!(site.expr(), Binary(Or, ..) | Call3(I::FShl | I::FShr, ..)).then_some(())?;
    let is_part = |&it: &Value| {
        matches!(
            q.expr(it),
            Binary(Or | And | Shl | LShr, ..) | Cast(ZExt, _) | Call1(..) | Call3(..)
        )
    };
    site.operands()[..2].iter().any(is_part).then_some(())?;
    let mut tracer = Tracer { q, source: None, seen: FxHashMap::default(), budget: MAX_PARTS };
    let (bits, source) = (tracer.trace(site.value())?, tracer.source?);
    let width = bits.iter().rposition(Option::is_some)? + 1;
    let moves = |to: fn(usize, usize) -> usize| {
        (0..width).all(|bit| bits[bit].is_none_or(|from| usize::from(from) == to(bit, width)))
    };
    let intrinsic = if width % 16 == 0 && moves(|bit, width| width - 8 - bit / 8 * 8 + bit % 8) {
        I::BSwap
    } else {
        (width > 1 && moves(|bit, width| width - 1 - bit)).then_some(I::BitReverse)?
    };
    let ty = q.module.with_scalar_type(site.ty(), q.module.int_type(width as u32));
    let kept = (0..width as u32).filter(|&bit| bits[bit as usize].is_some());
    let mask = kept
        .fold(Int::zero(width as u32), |mask, bit| mask.or(&Int::single_bit(width as u32, bit)));
    let moved = plan.name(plan.call(intrinsic, &[plan.resize(source, ty, false)]), None, "rev");
    let masked = if mask.is_all_ones() {
        moved
    } else {
        plan.binary(And, moved, q.module.const_int(ty, mask))
    };
    Some(plan.resize(masked, site.ty(), false).into())
}

impl Tracer<'_> {
    fn trace(&mut self, value: Value) -> Option<Bits> {
        if let Some(bits) = self.seen.get(&value) {
            return Some(bits.clone());
        }
        let (q, width) = (self.q, self.q.width(value));
        self.budget = self.budget.checked_sub(1).filter(|_| width <= MAX_WIDTH)?;
        let size = width as usize;
        let amount = |by| Some(q.int(by)?.below(width)? as usize);
        let bits: Bits = match q.expr(value) {
            Binary(Or, a, b) => {
                let merge = |(a, b): (Option<u8>, Option<u8>)| {
                    (a.is_none() || b.is_none() || a == b).then_some(a.or(b))
                };
                self.trace(a)?.into_iter().zip(self.trace(b)?).map(merge).collect::<Option<_>>()?
            }
            Binary(And, x, mask) if let Some(mask) = q.int(mask) => (0..)
                .zip(self.trace(x)?)
                .map(|(bit, from)| from.filter(|_| mask.bit(bit)))
                .collect(),
            Binary(Shl, x, by) if let Some(by) = amount(by) => {
                [&vec![None; by], &self.trace(x)?[..size - by]].concat()
            }
            Binary(LShr, x, by) if let Some(by) = amount(by) => {
                [&self.trace(x)?[by..], &vec![None; by]].concat()
            }
            Call3(funnel @ (I::FShl | I::FShr), high, low, by) if let Some(by) = amount(by) => {
                let start = if funnel == I::FShl { size - by } else { by };
                [self.trace(low)?, self.trace(high)?].concat()[start..][..size].to_vec()
            }
            Cast(ZExt | Trunc, x) => {
                self.trace(x)?.into_iter().chain(std::iter::repeat(None)).take(size).collect()
            }
            Call1(I::BSwap, x) => self.trace(x)?.rchunks(8).flatten().copied().collect(),
            Call1(I::BitReverse, x) => self.trace(x)?.into_iter().rev().collect(),
            _ => self
                .source
                .replace(value)
                .is_none()
                .then(|| (0..width).map(|bit| Some(bit as u8)).collect())?,
        };
        self.seen.insert(value, bits.clone());
        Some(bits)
    }
}
