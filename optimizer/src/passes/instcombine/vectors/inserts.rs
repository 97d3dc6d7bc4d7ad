//! `insertelement`: one order for a chain of inserts, and a shuffle where a chain is one.

use super::Lanes;
use super::shapes::{Insert, defined, splat_element};
use crate::ir::{Inst, Opcode, Value};
use crate::plan::Slot;

/// How long a chain of inserts is followed.
const MAX_CHAIN: usize = 128;

impl Lanes<'_> {
    pub(super) fn fold_insert(self, inst: Inst) -> Option<Slot> {
        let with_constant_index = |insert: Insert| {
            (self.sort_inserts(insert))
                .or_else(|| self.moves_as_shuffle(inst, insert))
                .or_else(|| self.constants_as_shuffle(insert))
                .or_else(|| self.repeats_as_splat(inst, insert))
                .or_else(|| self.into_shuffle(insert))
        };
        self.insert(inst).and_then(with_constant_index).or_else(|| self.insert_before_cast(inst))
    }

    /// Constants go in first, and other scalars in the order of their lanes.
    fn sort_inserts(self, outer: Insert) -> Option<Slot> {
        let inner = self
            .insert(outer.vector)
            .filter(|it| self.one_use(outer.vector) && !it.scalar.is_const())?;
        let is_late =
            inner.index > outer.index || outer.scalar.is_const() && inner.index != outer.index;
        is_late.then(|| {
            let first =
                self.plan.insert_element(inner.vector, outer.scalar, self.index(outer.index));
            self.plan.insert_element(first, inner.scalar, self.index(inner.index))
        })
    }

    /// Whether an insert only feeds the next, which will see the whole chain.
    fn is_continued(self, inst: Inst) -> bool {
        self.one_use(inst)
            && self.func.users(inst).all(|it| self.func.opcode(it) == Opcode::InsertElement)
    }

    /// The inserts that lead to `last`, from it backwards.
    fn chain(self, last: Insert) -> impl Iterator<Item = Insert> {
        std::iter::successors(Some(last), move |insert| self.insert(insert.vector)).take(MAX_CHAIN)
    }

    /// A chain of inserts of lanes from at most two vectors.
    fn moves_as_shuffle(self, inst: Inst, last: Insert) -> Option<Slot> {
        let continues = self.is_continued(inst);
        let (right, _) = self.extract(last.scalar).filter(|_| !continues)?;
        let (ty, len) = (self.func.ty(right), self.len(right)?);
        let mut lanes: Vec<Option<(Value, u32)>> = vec![None; self.len(inst)? as usize];
        let mut best = None;
        let mut left = None;
        for insert in self.chain(last) {
            let Some((source, from)) =
                self.extract(insert.scalar).filter(|it| self.func.ty(it.0) == ty)
            else {
                break;
            };
            if source != right && *left.get_or_insert(source) != source {
                break;
            }
            lanes[insert.index as usize].get_or_insert((source, from));
            let (base, is_blank) = (insert.vector, self.module.is_poison(insert.vector));
            if is_blank
                || self.func.ty(base) == ty && (base == right || left.is_none_or(|it| it == base))
            {
                let first =
                    left.or((!is_blank).then_some(base)).unwrap_or(self.poison_like(right).into());
                let element = |(at, lane): (u32, &Option<(Value, u32)>)| {
                    let (source, from) = lane.or((!is_blank).then_some((base, at)))?;
                    Some(if source == first { from } else { from + len })
                };
                best = Some((first, (0..).zip(&lanes).map(element).collect::<Vec<_>>()));
            }
        }
        best.map(|(first, mask)| self.plan.shuffle(first, right, &mask))
    }

    /// A constant joins another that was inserted or blended in just before.
    fn constants_as_shuffle(self, outer: Insert) -> Option<Slot> {
        let constant = outer.scalar.as_const().filter(|_| self.one_use(outer.vector))?;
        let len = self.len(outer.vector)?;
        let (base, mut lanes, mut mask) = match self.insert(outer.vector) {
            Some(inner) => {
                let mut lanes = vec![self.poison_like(constant); len as usize];
                lanes[inner.index as usize] = inner.scalar.as_const()?;
                let mask = (0..len).map(|at| Some(if at == inner.index { at + len } else { at }));
                (inner.vector, lanes, mask.collect())
            }
            None => {
                let blend = self.shuffle(outer.vector).filter(|it| it.keeps_length())?;
                let in_place = defined(blend.mask).all(|(at, element)| element % len == at);
                (
                    blend.a,
                    self.module.const_lanes(blend.b).filter(|_| in_place)?,
                    blend.mask.to_vec(),
                )
            }
        };
        lanes[outer.index as usize] = constant;
        mask[outer.index as usize] = Some(outer.index + len);
        Some(self.plan.shuffle(base, self.module.const_vector(&lanes), &mask))
    }

    /// One scalar inserted again and again.
    fn repeats_as_splat(self, inst: Inst, last: Insert) -> Option<Slot> {
        let continues = self.is_continued(inst);
        let chain: Vec<Insert> = self.chain(last).collect();
        let (first, later) =
            chain.split_last().filter(|(_, later)| !continues && !later.is_empty())?;
        let start = later.last()?.vector;
        let is_private = |insert: &Insert| {
            self.one_use(insert.vector) || insert.vector == start && first.index == 0
        };
        let mut mask = vec![None; self.len(inst)? as usize];
        chain.iter().for_each(|insert| mask[insert.index as usize] = Some(0));
        let covers = self.module.is_poison(first.vector) || !mask.contains(&None);
        (covers && chain.iter().all(|it| it.scalar == last.scalar) && later.iter().all(is_private))
            .then(|| {
                let fresh =
                    || self.plan.insert_element(self.poison_like(inst), last.scalar, self.index(0));
                self.plan.permute(if first.index == 0 { start.into() } else { fresh() }, &mask)
            })
    }

    /// A scalar that a splat or a resizing shuffle could have put in that lane itself.
    fn into_shuffle(self, insert: Insert) -> Option<Slot> {
        let shuffle = self.permutation(insert.vector)?;
        let is_splatted = |seed: Insert| seed.index == 0 && seed.scalar == insert.scalar;
        let element = if splat_element(shuffle.mask) == Some(0)
            && self.insert(shuffle.a).is_some_and(is_splatted)
        {
            0
        } else {
            (shuffle.only_resizes() && self.extract(insert.scalar)? == (shuffle.a, insert.index))
                .then_some(insert.index)?
        };
        let mut mask = shuffle.mask.to_vec();
        mask[insert.index as usize] = Some(element);
        Some(self.plan.permute(shuffle.a, &mask))
    }

    /// One cast of the result instead of one of the vector and one of the scalar.
    fn insert_before_cast(self, inst: Inst) -> Option<Slot> {
        let (module, &[vector, scalar, index]) = (self.module, self.func.operands(inst)) else {
            return None;
        };
        let opcode = self.func.opcode(scalar.as_inst()?);
        let is_hoisted =
            matches!(opcode, Opcode::BitCast | Opcode::ZExt | Opcode::SExt | Opcode::FPExt);
        let narrow = self.cast_source(scalar, opcode).filter(|_| is_hoisted)?;
        let lane = self.func.ty(narrow);
        if module.is_vector(lane) || !module.holds_numbers(lane) {
            return None;
        }
        let ty = module.with_scalar_type(self.func.ty(inst), lane);
        let base = if opcode == Opcode::BitCast
            && module.is_undef_or_poison(vector)
            && self.one_use(scalar)
        {
            self.blank_as(vector, ty).into()
        } else {
            let pays = self.one_use(vector) || opcode == Opcode::BitCast && self.one_use(scalar);
            self.cast_source(vector, opcode).filter(|&it| pays && self.func.ty(it) == ty)?
        };
        Some(self.plan.cast(
            opcode,
            self.plan.insert_element(base, narrow, index),
            self.func.ty(inst),
        ))
    }
}
