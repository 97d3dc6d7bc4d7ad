//! Phis, casts, fields and intrinsics that hand on a value which is there already.

use super::{MAX_MOVES, Simplifier};
use crate::analysis::values::{Expr, Expr::*, extreme_predicate};
use crate::fold;
use crate::ir::{Detail, Inst, Intrinsic as I, Opcode::*, Operation, Predicate, Value};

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
                // The other way round would narrow what the pointer may access.
                (PtrToInt, Cast(IntToPtr, y)) => {
                    (q.ty(y) == op.ty && q.width(y) <= q.width(x)).then_some(y)
                }
                (PtrToInt, Other(GetElementPtr)) => self.address_reached(op, x),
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
            Call2(I::LoadRelative, table, offset) => Some(
                fold::relative_target(q.module, table.as_const()?, q.module.as_int(offset)?)?
                    .into(),
            )
            .filter(|&it| q.ty(it) == op.ty),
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
            Call2(intrinsic, a, b) if extreme_predicate(intrinsic).is_some() => {
                let at_least = extreme_predicate(intrinsic)?.swapped().inverse();
                let inner = self.deeper()?.without_undef();
                let wins = |&(x, y): &(Value, Value)| {
                    inner.compare(at_least, x, y) == Some(q.truth(a, true))
                };
                [(a, b), (b, a)].into_iter().find(wins).map(|it| it.0)
            }
            Call3(I::SMulFix | I::SMulFixSat, a, b, scale) => {
                [(a, b), (b, a)].into_iter().find_map(|(x, factor)| {
                    let scale = q.int(scale)?.below(q.width(a) - 1);
                    let is_one =
                        scale.is_some() && q.int(factor).and_then(|it| it.exact_log2()) == scale;
                    if q.is_zero(factor) { Some(self.zero(op.ty)) } else { is_one.then_some(x) }
                })
            }
            Call2(I::VectorExtract, whole, index) => match q.expr(whole) {
                Call3(I::VectorInsert, _, part, at) => {
                    (at == index && q.ty(part) == op.ty).then_some(part)
                }
                _ => None,
            },
            Call3(I::VectorInsert, whole, part, index) => match q.expr(part) {
                Call2(I::VectorExtract, source, at)
                    if at == index && q.is_zero(at) && q.ty(source) == op.ty =>
                {
                    (whole == source || self.adds_nothing(whole, source)).then_some(source)
                }
                _ => None,
            },
            Call3(I::GcRelocate, token, _, derived) => {
                let statepoint = token.as_inst()?;
                let (_, live) = q.func.bundles(statepoint).find(|(tag, _)| *tag == "gc-live")?;
                let pointer = *live.get(q.int(derived)?.to_u64()? as usize)?;
                // The collector moves neither.
                (q.ty(pointer) == op.ty && (q.module.is_zero(pointer) || self.is_undef(pointer)))
                    .then_some(pointer)
            }
            Other(Call) if op.call()?.intrinsic == Some(I::VScale) => {
                let (least, most) = q.vscale_bounds();
                (Some(least) == most).then(|| q.module.const_i64(op.ty, least.into()).into())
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

    /// Whether `whole` may stay as it is when `part` is put into it.
    pub(super) fn adds_nothing(self, part: Value, whole: Value) -> bool {
        self.q.module.is_poison(part) || self.is_undef(part) && !self.q.may_be_poison(whole)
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
