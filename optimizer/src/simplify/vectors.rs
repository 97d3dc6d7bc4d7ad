//! Moves of lanes that end where they began.

use super::{MAX_MOVES, Simplifier};
use crate::int::Int;
use crate::ir::{Opcode::*, Operation, Value};

impl Simplifier<'_> {
    /// The scalar in every lane of a vector.
    pub(crate) fn splat_source(self, vector: Value) -> Option<Value> {
        if vector.is_const() {
            return self.q.module.splat_lane(vector).map(Value::from);
        }
        let shuffle = self.q.func.defined_by(vector, ShuffleVector)?;
        self.q.func.op(shuffle).mask()?.iter().all(|&lane| lane == Some(0)).then_some(())?;
        self.lane(self.q.func.operand(shuffle, 0), 0)
    }

    /// The scalar that was put in one lane of a vector.
    pub(crate) fn lane(self, mut vector: Value, mut index: u32) -> Option<Value> {
        let (func, module) = (self.q.func, self.q.module);
        for _ in 0..MAX_MOVES {
            if let Some(constant) = vector.as_const() {
                return module.const_element(constant, index.into()).map(Value::from);
            }
            let inst = vector.as_inst()?;
            match (func.opcode(inst), func.operands(inst)) {
                (InsertElement, &[_, element, at]) if module.as_u64(at)? == index.into() => {
                    return Some(element);
                }
                (InsertElement, &[rest, ..]) => vector = rest,
                (ShuffleVector, &[a, b]) => {
                    let Some(source) = *func.op(inst).mask()?.get(index as usize)? else {
                        return Some(self.poison(module.scalar_type(self.q.ty(vector))));
                    };
                    let len = module.vector_len(self.q.ty(a)).unwrap_or(u32::MAX);
                    (vector, index) = if source < len { (a, source) } else { (b, source - len) };
                }
                _ => return None,
            }
        }
        None
    }

    fn is_outside(self, vector: Value, index: Value) -> bool {
        let len = self.q.module.vector_len(self.q.ty(vector));
        self.is_undef(index)
            || self.q.int(index).zip(len).is_some_and(|(index, len)| index.below(len).is_none())
    }

    pub(super) fn extract_element(
        self,
        op: &Operation,
        vector: Value,
        index: Value,
    ) -> Option<Value> {
        if self.is_outside(vector, index) || self.q.module.is_poison(vector) {
            return Some(self.poison(op.ty));
        } else if self.is_undef(vector) {
            return Some(self.undef(op.ty));
        } else if let Some(insert) = self.q.func.defined_by(vector, InsertElement)
            && self.q.func.operand(insert, 2) == index
        {
            return Some(self.q.func.operand(insert, 1));
        }
        let position = self.q.int(index).and_then(|index: &Int| index.below(u32::MAX));
        position
            .and_then(|position| self.lane(vector, position))
            .or_else(|| self.splat_source(vector))
    }

    pub(super) fn insert_element(
        self,
        vector: Value,
        element: Value,
        index: Value,
    ) -> Option<Value> {
        if self.is_outside(vector, index) {
            return Some(self.poison(self.q.ty(vector)));
        }
        let extract = self.q.func.defined_by(element, ExtractElement);
        let put_back =
            extract.is_some_and(|extract| self.q.func.operands(extract) == [vector, index]);
        let repeats = vector.is_const() && self.splat_source(vector) == Some(element);
        (put_back || repeats || self.adds_nothing(element, vector)).then_some(vector)
    }

    pub(super) fn shuffle(
        self,
        op: &Operation,
        a: Value,
        b: Value,
        mask: &[Option<u32>],
    ) -> Option<Value> {
        let (func, module) = (self.q.func, self.q.module);
        if mask.iter().all(Option::is_none) {
            return Some(self.poison(op.ty));
        }
        let len = module.vector_len(self.q.ty(a))?;
        let source = |lane: u32| if lane < len { (a, lane) } else { (b, lane - len) };
        let constant = |lane: &Option<u32>| match lane.map(source) {
            Some((vector, index)) => self.lane(vector, index)?.as_const(),
            None => Some(module.const_poison(module.scalar_type(op.ty))),
        };
        if let Some(lanes) = mask.iter().map(constant).collect::<Option<Vec<_>>>() {
            return Some(module.const_vector(&lanes).into());
        }
        let is_splat = |mask: &[Option<u32>]| mask.iter().all(|&lane| lane == mask[0]);
        let inner_mask = func.defined_by(a, ShuffleVector).and_then(|inner| func.op(inner).mask());
        if self.q.ty(a) == op.ty
            && inner_mask.is_some_and(is_splat)
            && mask.iter().flatten().all(|&lane| lane < len)
        {
            return Some(a);
        }
        // Each lane may have come back to where it was in one vector.
        let mut origins = mask.iter().map(|&lane| self.origin(source(lane?)));
        let (root, _) = origins.clone().next()?.filter(|(root, _)| self.q.ty(*root) == op.ty)?;
        (0..).zip(&mut origins).all(|(index, origin)| origin == Some((root, index))).then_some(root)
    }

    /// Where a lane was before a few shuffles.
    fn origin(self, (mut vector, mut index): (Value, u32)) -> Option<(Value, u32)> {
        let func = self.q.func;
        for _ in 0..super::LEVELS {
            let Some(shuffle) = func.defined_by(vector, ShuffleVector) else {
                return Some((vector, index));
            };
            let len = self.q.module.vector_len(func.ty(func.operand(shuffle, 0)))?;
            let source = func.op(shuffle).mask()?[index as usize]?;
            (vector, index) = (func.operand(shuffle, (source / len) as usize), source % len);
        }
        None
    }
}
