//! Phis, casts, and moves of lanes and fields that end where they began.

use super::Simplifier;
use crate::analysis::values::{Expr, Expr::*};
use crate::int::Int;
use crate::ir::{Detail, Inst, Intrinsic as I, Opcode::*, Operation, Predicate, Value};

/// How far a lane or a field is followed back through inserts and shuffles.
const MAX_MOVES: usize = 64;

impl Simplifier<'_> {
    pub(super) fn phi(self, phi: Inst) -> Option<Value> {
        let module = self.q.module;
        let (mut common, mut has_poison, mut has_undef) = (None, false, false);
        for &input in self.q.func.operands(phi).iter().filter(|&&input| input != phi.into()) {
            if module.is_poison(input) {
                has_poison = true;
            } else if self.is_undef(input) {
                has_undef = true;
            } else if *common.get_or_insert(input) != input {
                return None;
            }
        }
        let ty = self.q.ty(phi.into());
        match common {
            None => Some(if has_undef { self.undef(ty) } else { self.poison(ty) }),
            // Poison is no refinement of undef.
            Some(value) if has_undef && self.q.may_be_poison(value) => None,
            Some(value) => {
                (!has_undef && !has_poison || self.is_ready_before(value, phi)).then_some(value)
            }
        }
    }

    pub(super) fn structure(self, op: &Operation, operands: &[Value], expr: Expr) -> Option<Value> {
        let q = self.q;
        match (expr, &op.detail, operands) {
            (Unary(Freeze, x), ..) => q.is_well_defined(x).then_some(x),
            (Cast(opcode, x), ..) => match (opcode, q.expr(x)) {
                _ if q.ty(x) == op.ty => Some(x),
                (BitCast, Cast(BitCast, y)) | (FPTrunc, Cast(FPExt, y)) => {
                    (q.ty(y) == op.ty).then_some(y)
                }
                (PtrToInt, Cast(IntToPtr, y)) | (IntToPtr, Cast(PtrToInt, y)) => {
                    (q.ty(y) == op.ty && q.width(y) <= q.width(x)).then_some(y)
                }
                _ => None,
            },
            (Other(ExtractElement), _, &[vector, index]) => self.extract_element(op, vector, index),
            (Other(InsertElement), _, &[vector, element, index]) => {
                self.insert_element(vector, element, index)
            }
            (Other(ShuffleVector), Detail::Mask(mask), &[a, b]) => self.shuffle(op, a, b, mask),
            (Other(ExtractValue), Detail::Indices(path), &[aggregate]) => {
                self.field(aggregate, path)
            }
            (Other(InsertValue), Detail::Indices(path), &[aggregate, element]) => {
                self.insert_value(aggregate, element, path)
            }
            _ => self.intrinsic(op, expr),
        }
    }

    fn intrinsic(self, op: &Operation, expr: Expr) -> Option<Value> {
        let q = self.q;
        match expr {
            Call2(I::SSubWithOverflow | I::USubWithOverflow, a, b) if a == b => {
                Some(self.zero(op.ty))
            }
            Call2(I::SMulWithOverflow | I::UMulWithOverflow, a, b)
                if q.is_zero(a) || q.is_zero(b) =>
            {
                Some(self.zero(op.ty))
            }
            Call2(intrinsic @ (I::SCmp | I::UCmp), a, b) => {
                let greater = if intrinsic == I::SCmp { Predicate::Sgt } else { Predicate::Ugt };
                let holds = |predicate| self.compare(predicate, a, b) == Some(q.truth(a, true));
                let cases = [(Predicate::Eq, 0), (greater, 1), (greater.swapped(), -1)];
                Some(q.module.const_i64(op.ty, cases.into_iter().find(|it| holds(it.0))?.1).into())
            }
            Call2(I::PtrMask, pointer, _) if self.is_undef(pointer) || q.is_zero(pointer) => {
                Some(self.zero(op.ty))
            }
            Call2(I::PtrMask, pointer, mask) => {
                let keeps_all = self.is_undef(mask) || q.expr(mask) == Cast(PtrToInt, pointer);
                let cleared = q.known(mask).ones.not().zext_or_trunc(q.width(pointer));
                (keeps_all || cleared.is_subset_of(&q.known(pointer).zeros)).then_some(pointer)
            }
            Call1(I::VectorReverse, x) => match q.expr(x) {
                Call1(I::VectorReverse, original) => Some(original),
                _ => self.splat_source(x).map(|_| x),
            },
            _ => None,
        }
    }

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

    fn extract_element(self, op: &Operation, vector: Value, index: Value) -> Option<Value> {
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

    fn insert_element(self, vector: Value, element: Value, index: Value) -> Option<Value> {
        if self.is_outside(vector, index) {
            return Some(self.poison(self.q.ty(vector)));
        }
        let extract = self.q.func.defined_by(element, ExtractElement);
        let put_back =
            extract.is_some_and(|extract| self.q.func.operands(extract) == [vector, index]);
        let repeats = vector.is_const() && self.splat_source(vector) == Some(element);
        (put_back || repeats || self.adds_nothing(element, vector)).then_some(vector)
    }

    /// Whether `whole` may stay as it is when `part` is put into it.
    fn adds_nothing(self, part: Value, whole: Value) -> bool {
        self.q.module.is_poison(part) || self.is_undef(part) && !self.q.may_be_poison(whole)
    }

    fn shuffle(self, op: &Operation, a: Value, b: Value, mask: &[Option<u32>]) -> Option<Value> {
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

    fn field(self, mut aggregate: Value, path: &[u32]) -> Option<Value> {
        let func = self.q.func;
        for _ in 0..MAX_MOVES {
            let insert = func.defined_by(aggregate, InsertValue)?;
            let Detail::Indices(inserted) = &func.op(insert).detail else { return None };
            if inserted.iter().zip(path).all(|(a, b)| a == b) {
                return (inserted.len() == path.len()).then(|| func.operand(insert, 1));
            }
            aggregate = func.operand(insert, 0);
        }
        None
    }

    fn insert_value(self, aggregate: Value, element: Value, path: &[u32]) -> Option<Value> {
        if self.adds_nothing(element, aggregate) {
            return Some(aggregate);
        }
        let extract = self.q.func.defined_by(element, ExtractValue)?;
        let source = self.q.func.operand(extract, 0);
        let same_place = self.q.func.op(extract).detail == Detail::Indices(path.into())
            && self.q.ty(source) == self.q.ty(aggregate);
        (same_place && (source == aggregate || self.adds_nothing(aggregate, source)))
            .then_some(source)
    }
}
