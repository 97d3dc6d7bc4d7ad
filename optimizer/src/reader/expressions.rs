//! Constant expressions, with the folds that LLVM makes while it reads them.

use super::parser::{Parsed, Parser, fail_at};
use crate::ir::{
    Const, ConstData, ConstExpr, Detail, Flags, Module, Opcode, Operation, Type, Value,
};
use crate::semantics;
use crate::verifier::check_operand_types;

impl Parser<'_> {
    pub(super) fn expression(&mut self, opcode: Opcode) -> Parsed<Const> {
        let at = self.at;
        self.advance();
        let flags = self.flags(opcode);
        let predicate = opcode.is_compare().then(|| self.predicate(opcode)).transpose()?;
        let in_range = self.in_range()?;
        self.expect(b'(')?;
        let (op, operands) = if opcode.is_cast() {
            let source = self.typed_constant()?;
            self.expect_word("to")?;
            let op = Operation::new(opcode, self.ty()?);
            self.expect(b')')?;
            (op, vec![source])
        } else if opcode == Opcode::GetElementPtr {
            self.gep_expression(at)?
        } else {
            let mut operands = self.list(b')', Self::typed_constant)?;
            let mut op = self.plain_expression(opcode, &mut operands, at)?;
            if let Some(predicate) = predicate {
                op.detail = Detail::Predicate(predicate);
            }
            (op, operands)
        };
        let op = op.with_flags(flags);
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
        check_operand_types(&self.module, &op, &types).or_else(|message| fail_at(at, message))?;
        let expr = ConstExpr { op, operands, in_range };
        Ok(fold(&self.module, &expr)
            .unwrap_or_else(|| self.module.intern_const(expr.op.ty, ConstData::Expr(expr.into()))))
    }

    fn in_range(&mut self) -> Parsed<Option<(i64, i64)>> {
        if !self.eat_word("inrange") {
            return Ok(None);
        }
        self.parenthesized(|parser| {
            let start = parser.number()?;
            parser.expect(b',')?;
            Ok(Some((start, parser.number()?)))
        })
    }

    fn gep_expression(&mut self, at: usize) -> Parsed<(Operation, Vec<Const>)> {
        let source = self.ty()?;
        self.expect(b',')?;
        let operands = self.list(b')', |parser| {
            // LLVM 14's marker on one index only limits what may be accessed.
            parser.eat_word("inrange");
            parser.typed_constant()
        })?;
        let typed: Vec<_> = operands.iter().map(|&it| (Value::Const(it), it.ty())).collect();
        Ok((self.gep_operation(source, &typed, at)?, operands))
    }

    fn plain_expression(
        &self,
        opcode: Opcode,
        operands: &mut Vec<Const>,
        at: usize,
    ) -> Parsed<Operation> {
        let ty = match (opcode, operands.as_slice()) {
            (Opcode::ShuffleVector, &[left, _, mask]) => {
                operands.pop();
                return self.shuffle_operation(left.ty(), mask.into(), at);
            }
            (Opcode::ExtractElement, [vector, _]) => self.module.scalar_type(vector.ty()),
            (Opcode::InsertElement, [it, _, _]) | (Opcode::Select, [_, it, _]) => it.ty(),
            (Opcode::FNeg, [it]) => it.ty(),
            (_, [left, _]) if opcode.is_binary() => left.ty(),
            (_, [left, _]) if opcode.is_compare() => {
                self.module.with_scalar_type(left.ty(), Type::I1)
            }
            _ => return fail_at(at, format!("invalid {} constant expression", opcode.keyword())),
        };
        Ok(Operation::new(opcode, ty))
    }
}

fn fold(module: &Module, expr: &ConstExpr) -> Option<Const> {
    let (op, first) = (&expr.op, expr.operands[0]);
    match op.opcode {
        Opcode::GetElementPtr if module.is_undef_or_poison(first) => retyped(module, first, op.ty),
        Opcode::GetElementPtr => {
            let stays = |&index: &Const| module.is_zero(index) || module.is_undef_or_poison(index);
            let same_address = expr.in_range.is_none() && expr.operands[1..].iter().all(stays);
            let same_type = first.ty() == op.ty || first.ty() == module.scalar_type(op.ty);
            (same_address && same_type).then(|| module.const_splat(op.ty, first))
        }
        Opcode::ShuffleVector => fold_splat(module, expr),
        Opcode::ExtractElement | Opcode::InsertElement => {
            crate::fold::operation(module, op, &expr.operands)
        }
        opcode if opcode.is_cast() => fold_cast(module, opcode, first, op.ty),
        _ => fold_arithmetic(module, expr),
    }
}

/// Undef, poison or zero, in another type.
fn retyped(module: &Module, constant: Const, ty: Type) -> Option<Const> {
    match module.const_data(constant) {
        ConstData::Poison => Some(module.const_poison(ty)),
        ConstData::Undef => Some(module.const_undef(ty)),
        _ => module.is_zero(constant).then(|| module.const_zero(ty)),
    }
}

/// The way to spell a splat that works for scalable vectors.
fn fold_splat(module: &Module, shuffle: &ConstExpr) -> Option<Const> {
    let first_lane = match module.as_expr(shuffle.operands[0]) {
        Some(it) if it.op.opcode == Opcode::InsertElement && module.is_zero(it.operands[2]) => {
            it.operands[1]
        }
        _ => module.const_element(shuffle.operands[0], 0)?,
    };
    let is_splat = shuffle.op.mask()?.iter().all(|&lane| lane == Some(0));
    is_splat.then(|| module.const_splat(shuffle.op.ty, first_lane))
}

fn fold_cast(module: &Module, opcode: Opcode, source: Const, ty: Type) -> Option<Const> {
    use Opcode::{AddrSpaceCast, BitCast, IntToPtr, PtrToInt, Trunc};
    if source.ty() == ty {
        return Some(source);
    }
    if !matches!(opcode, AddrSpaceCast | BitCast | IntToPtr | PtrToInt | Trunc) {
        return None;
    }
    let cast = |opcode, source| module.const_expr(Operation::new(opcode, ty), &[source]);
    match module.const_data(source) {
        _ if module.is_zero(source) && opcode == AddrSpaceCast => None,
        ConstData::Int(int) if opcode == Trunc => {
            Some(module.const_int(ty, int.trunc(module.int_width(ty)?)))
        }
        ConstData::Int(_) | ConstData::Float(_)
            if opcode == BitCast && module.holds_numbers(ty) && !module.is_vector(ty) =>
        {
            module.const_from_bits(ty, module.const_bits(source)?)
        }
        ConstData::Expr(inner) => match (inner.op.opcode, opcode) {
            (PtrToInt, Trunc) | (Trunc, Trunc) | (BitCast, BitCast) => {
                let source = inner.operands[0];
                Some(if source.ty() == ty { source } else { cast(inner.op.opcode, source) })
            }
            _ => None,
        },
        _ => retyped(module, source, ty),
    }
}

fn fold_arithmetic(module: &Module, expr: &ConstExpr) -> Option<Const> {
    let &[left, right] = expr.operands.as_slice() else { return None };
    let opcode = expr.op.opcode;
    if !matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Xor) {
        return None;
    }
    let result = match (module.splat_int(left), module.splat_int(right)) {
        (Some(a), Some(b)) => semantics::binary(opcode, Flags::NONE, a, b).ok()?,
        (None, Some(b)) if b.is_zero() => {
            return Some(if opcode == Opcode::Mul { right } else { left });
        }
        (None, Some(b)) if b.is_one() && opcode == Opcode::Mul => return Some(left),
        (Some(_), None) if opcode.is_commutative() && module.is_int(left.ty()) => {
            let swapped = ConstExpr { operands: vec![right, left], ..expr.clone() };
            let unfolded = || module.const_expr(expr.op.clone(), &[right, left]);
            return Some(fold_arithmetic(module, &swapped).unwrap_or_else(unfolded));
        }
        _ => return None,
    };
    Some(module.const_int(expr.op.ty, result))
}
