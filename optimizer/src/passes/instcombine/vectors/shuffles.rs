//! `shufflevector`: canonical operands, and merging with what feeds it.

use super::Lanes;
use super::shapes::{Mask, Shuffle, defined, remapped, splat_element};
use crate::ir::{Inst, Intrinsic, Opcode, Operation, Value};
use crate::passes::shuffle_combine::ByteShuffle;
use crate::plan::Slot;
use crate::target::Arch;

/// How many instructions deep a permutation is pushed into its operands.
const MAX_DEPTH: u32 = 5;

impl Lanes<'_> {
    /// The folds that come before unused lanes are removed.
    pub(super) fn canonical_shuffle(self, shuffle: Shuffle) -> Option<Slot> {
        let (module, plan, Shuffle { a, b, mask, len, .. }) = (self.module, self.plan, shuffle);
        if a == b && !a.is_const() {
            return Some(plan.permute(a, &remapped(mask, |element| Some(element % len))));
        }
        let starts_on_the_right =
            shuffle.is_select() && mask[0] >= Some(len) && !module.is_undef_or_poison(b);
        if module.is_undef_or_poison(a) && !b.is_const() || starts_on_the_right {
            return Some(plan.shuffle(b, a, &shuffle.commuted_mask()));
        }
        (self.splat_from_lane_zero(shuffle))
            .or_else(|| self.fold_select_shuffle(shuffle))
            .or_else(|| self.as_truncation(shuffle))
            .or_else(|| self.narrow_select(shuffle))
            .or_else(|| self.before_unary(shuffle))
    }

    pub(super) fn fold_shuffle(self, shuffle: Shuffle) -> Option<Slot> {
        (self.as_insert(shuffle))
            .or_else(|| self.bypass_insert(shuffle))
            .or_else(|| {
                let can_sink = self.module.is_poison(shuffle.b)
                    && self.can_permute(shuffle.a, shuffle.mask, 0);
                can_sink.then(|| self.permuted(shuffle.a, shuffle.mask))
            })
            .or_else(|| self.merge_shuffles(shuffle))
    }

    /// As in LLVM, a target's intrinsics are known only when the module is for that target.
    pub(super) fn as_byte_shuffle(self, call: Inst) -> Option<ByteShuffle> {
        let is_x86 = || matches!(Arch::of_triple(&self.module.triple), Arch::X86 | Arch::X86_64);
        ByteShuffle::of(self.module, self.func, call).filter(|_| is_x86())
    }

    /// A `pshufb` with constant selectors. An undef selector may pick zero, but not poison.
    pub(super) fn byte_shuffle(self, call: Inst) -> Option<Slot> {
        let ByteShuffle { source, selectors } = self.as_byte_shuffle(call)?;
        let (len, selectors) = (self.len(source)?, self.constant_lanes(selectors)?);
        let element = |(at, &selector): (usize, _)| {
            let is_undef =
                self.module.is_undef_or_poison(selector) && !self.module.is_poison(selector);
            let selector = if is_undef { 0x80 } else { self.module.as_u64(selector)? as u8 };
            let zero = || ByteShuffle::pick(at, selector & 0x7f).map(|it| it as u32 + len);
            ByteShuffle::pick(at, selector).map(|it| it as u32).or_else(zero)
        };
        let mask: Vec<_> = selectors.iter().enumerate().map(element).collect();
        Some(self.plan.shuffle(source, self.module.const_zero(self.func.ty(source)), &mask))
    }

    fn splat_from_lane_zero(self, shuffle: Shuffle) -> Option<Slot> {
        let seed = self
            .insert(shuffle.a)
            .filter(|it| it.index != 0 && self.module.is_poison(it.vector))?;
        (self.one_use(shuffle.a) && self.module.is_poison(shuffle.b)).then(|| {
            let first = self.plan.insert_element(
                self.poison_like(shuffle.inst),
                seed.scalar,
                self.index(0),
            );
            self.plan.permute(first, &remapped(shuffle.mask, |_| Some(0)))
        })
    }

    /// Picking the low piece of each lane of a bitcast.
    fn as_truncation(self, shuffle: Shuffle) -> Option<Slot> {
        let wide =
            self.cast_source(shuffle.a, Opcode::BitCast).filter(|&it| self.q.is_integer(it))?;
        let len = self
            .len(wide)
            .filter(|&len| len as usize == shuffle.mask.len() && shuffle.len.is_multiple_of(len))?;
        let ratio = shuffle.len / len;
        let low = if self.module.data_layout.big_endian { ratio - 1 } else { 0 };
        (ratio > 1
            && self.q.is_integer(shuffle.a)
            && defined(shuffle.mask).all(|(at, it)| it == at * ratio + low))
        .then(|| self.plan.cast(Opcode::Trunc, wide, self.func.ty(shuffle.inst)))
    }

    /// The start of a select whose condition was padded only to make it long enough.
    fn narrow_select(self, shuffle: Shuffle) -> Option<Slot> {
        let select =
            self.func.defined_by(shuffle.a, Opcode::Select).filter(|&it| self.one_use(it))?;
        let &[condition, x, y] = self.func.operands(select) else { return None };
        let padded = self
            .permutation(condition)
            .filter(|it| it.only_resizes() && self.one_use(condition))?;
        (shuffle.only_resizes()
            && padded.len as usize == shuffle.mask.len()
            && padded.len < shuffle.len)
            .then(|| {
                let [x, y] = [x, y].map(|it| self.plan.permute(it, shuffle.mask));
                self.plan.select(padded.a, x, y)
            })
    }

    /// Shuffles the operands of negations, absolute values and some casts instead of their results.
    fn before_unary(self, shuffle: Shuffle) -> Option<Slot> {
        use Opcode::{BitCast, FNeg, FPToSI, FPToUI, SIToFP, UIToFP};
        let (func, first) = (self.func, shuffle.a.as_inst()?);
        let (opcode, x) = (func.opcode(first), *func.operands(first).first()?);
        let is_sign = opcode == FNeg || func.intrinsic(first) == Some(Intrinsic::FAbs);
        let (y, flags) = if is_sign && self.module.is_poison(shuffle.b) && self.one_use(first) {
            (shuffle.b, func.flags(first))
        } else {
            let second = func
                .defined_by(shuffle.b, opcode)
                .filter(|&it| func.intrinsic(it) == func.intrinsic(first))?;
            let y = *func.operands(second).first().filter(|&&y| func.ty(y) == func.ty(x))?;
            let bits = |value: Value| self.module.primitive_bits(func.ty(value));
            let shrinks = shuffle.mask.len() <= shuffle.len as usize && bits(x) <= bits(shuffle.a);
            let pays = match opcode {
                FPToSI | FPToUI | SIToFP | UIToFP => shrinks,
                BitCast => self.len(x) == Some(shuffle.len),
                _ => is_sign,
            };
            (pays && (self.one_use(first) || self.one_use(second)))
                .then_some((y, func.flags(first) & func.flags(second)))?
        };
        let (moved, ty) = (self.plan.shuffle(x, y, shuffle.mask), func.ty(shuffle.inst));
        let result = match opcode {
            Opcode::Call => self.plan.call(Intrinsic::FAbs, &[moved]),
            _ => self.plan.operation(Operation::new(opcode, ty), &[moved]),
        };
        Some(self.plan.with_flags(flags, result))
    }

    /// A shuffle that only puts one known scalar into one of its operands.
    fn as_insert(self, shuffle: Shuffle) -> Option<Slot> {
        let into = |base: Value, offset: u32| {
            let mut moved = defined(shuffle.mask).filter(|&(at, element)| element != at + offset);
            let (at, element) =
                moved.next().filter(|_| shuffle.keeps_length() && moved.next().is_none())?;
            let (source, lane) = Some(shuffle.source(element)).filter(|it| it.0 != base)?;
            let scalar = match source {
                Value::Const(constant) => self.module.const_element(constant, lane.into())?.into(),
                _ => self.insert(source).filter(|it| it.index == lane)?.scalar,
            };
            (!self.module.is_poison(scalar))
                .then(|| self.plan.insert_element(base, scalar, self.index(at)))
        };
        into(shuffle.b, shuffle.len).or_else(|| into(shuffle.a, 0))
    }

    /// An insert into a lane that the shuffle does not read, whoever else does.
    fn bypass_insert(self, shuffle: Shuffle) -> Option<Slot> {
        let bypassed = |operand: Value, offset: u32| {
            self.insert(operand)
                .filter(|it| !shuffle.mask.contains(&Some(it.index + offset)))
                .map(|it| it.vector)
        };
        let (a, b) = (bypassed(shuffle.a, 0), bypassed(shuffle.b, shuffle.len));
        a.or(b).map(|_| {
            self.plan.shuffle(a.unwrap_or(shuffle.a), b.unwrap_or(shuffle.b), shuffle.mask)
        })
    }

    /// Whether `value` can be computed with its lanes in another order at no cost.
    fn can_permute(self, value: Value, mask: &Mask, depth: u32) -> bool {
        let Some(inst) = value.as_inst() else { return self.constant_lanes(value).is_some() };
        let permutes = |&operand: &Value| self.can_permute(operand, mask, depth + 1);
        if !self.one_use(inst) || depth == MAX_DEPTH {
            return false;
        }
        match self.insert(inst) {
            Some(insert) => {
                defined(mask).filter(|it| it.1 == insert.index).count() <= 1
                    && permutes(&insert.vector)
            }
            None => {
                let len = self.len(inst).unwrap_or(0);
                let has_poison = mask.iter().any(|it| it.is_none_or(|element| element >= len));
                self.is_lanewise(inst)
                    && mask.len() <= len as usize
                    && !(has_poison && self.func.opcode(inst).is_int_division())
                    && self.func.operands(inst).iter().all(permutes)
            }
        }
    }

    fn permuted(self, value: Value, mask: &Mask) -> Slot {
        let Some(inst) = value.as_inst() else { return self.plan.permute(value, mask) };
        let Some(insert) = self.insert(inst) else {
            let operands: Vec<Slot> =
                self.func.operands(inst).iter().map(|&it| self.permuted(it, mask)).collect();
            return self.again(inst, &operands);
        };
        let rest = self.permuted(insert.vector, mask);
        match defined(mask).find(|it| it.1 == insert.index) {
            Some((at, _)) => self.plan.insert_element(rest, insert.scalar, self.index(at)),
            None => rest,
        }
    }

    /// Two shuffles become one only if its mask is no harder for a target than those it replaces.
    fn merge_shuffles(self, outer: Shuffle) -> Option<Slot> {
        let is_unary = self.module.is_poison(outer.b);
        let inners = [outer.a, outer.b]
            .map(|it| if is_unary { self.shuffle(it) } else { self.permutation(it) });
        let (a, b) = match inners {
            [Some(inner), _] if is_unary => (inner.a, inner.b),
            [None, None] => return None,
            [left, right] => (left.map_or(outer.a, |it| it.a), right.map_or(outer.b, |it| it.a)),
        };
        let len = self.len(a).filter(|_| self.func.ty(a) == self.func.ty(b))?;
        let mask = remapped(outer.mask, |element| {
            let (side, lane) = (element / outer.len, element % outer.len);
            match inners[side as usize] {
                None if is_unary => None,
                Some(inner) if is_unary => inner.mask[lane as usize],
                Some(inner) => {
                    inner.mask[lane as usize].filter(|&it| it < len).map(|it| it + side * len)
                }
                None => Some(lane + side * len),
            }
        });
        let (b, mask) = match a == b {
            true => (self.poison_like(a).into(), remapped(&mask, |it| Some(it % len))),
            false => (b, mask),
        };
        let shortens = is_unary
            && outer.only_resizes()
            && outer.mask.len() < outer.len as usize
            && self.one_use(outer.a);
        let is_known =
            mask == outer.mask || inners.iter().flatten().any(|inner| mask == inner.mask);
        (shortens || is_known || splat_element(&mask).is_some())
            .then(|| self.plan.shuffle(a, b, &mask))
    }
}
