//! Finds a value that exists already, or a constant, that an instruction can be replaced by.
//!
//! The rules in `rules/simplify/` do most of it. Here is what they cannot say: `undef`, ranges,
//! floats, vectors, pointers, and trying an operation on parts of its operands.

mod algebra;
mod compare;
mod environment;
mod floats;
mod logic;
mod pointers;
mod select;
mod structure;
mod undefined;
mod vectors;

use smallvec::SmallVec;

use crate::analysis::constrained::Constrained;
use crate::analysis::library::Libc;
use crate::analysis::values::{Expr, Expr::*, Query};
use crate::ir::{
    AttrKind, Const, Inst, Intrinsic, Opcode, Opcode::*, Operation, Predicate, Type, Value,
};
use crate::plan::Plan;
use crate::{fold, rules};

/// How many operations that are not in the function one simplification may imagine in a row.
const LEVELS: u32 = 3;
/// How far a lane or a field is followed back through inserts and shuffles.
const MAX_MOVES: usize = 64;

/// What `inst` simplifies to, and the name of the rule or fold that found it.
pub(crate) fn instruction(query: Query, inst: Inst) -> Option<(&'static str, Value)> {
    let (op, operands) = (query.func.op(inst), query.func.operands(inst));
    let simplify = |query| match op.opcode {
        Phi => Simplifier::new(query).phi(inst).map(|value| ("phi-of-one-value", value)),
        _ => Simplifier::new(query).named(op, operands),
    };
    let found = query.at(inst).or_with_pinned_undef(simplify, |(_, value)| value.is_const());
    // Only unreachable code can be defined by itself.
    found.filter(|&(_, value)| value != inst.into())
}

#[derive(Clone, Copy)]
pub(crate) struct Simplifier<'a> {
    q: Query<'a>,
    levels: u32,
    /// Off while an operand is looked at twice, since each look could choose differently.
    may_choose_undef: bool,
}

impl<'a> Simplifier<'a> {
    pub(crate) fn new(query: Query<'a>) -> Self {
        Self { q: query, levels: LEVELS, may_choose_undef: true }
    }

    pub(crate) fn without_undef(self) -> Self {
        Self { may_choose_undef: false, ..self }
    }

    fn deeper(self) -> Option<Self> {
        Some(Self { levels: self.levels.checked_sub(1)?, ..self })
    }

    pub(crate) fn operation(self, op: &Operation, operands: &[Value]) -> Option<Value> {
        self.named(op, operands).map(|(_, value)| value)
    }

    pub(crate) fn binary(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        self.operation(&Operation::new(opcode, self.q.ty(a)), &[a, b])
    }

    pub(crate) fn compare(self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        self.operation(&Operation::compare(self.q.module, predicate, self.q.ty(a)), &[a, b])
    }

    fn named(self, op: &Operation, operands: &[Value]) -> Option<(&'static str, Value)> {
        if let Some(call) = Constrained::called(self.q.module, self.q.func, op, operands) {
            return Some(("constrained-float", self.constrained(op, &call)?));
        } else if op.ty == Type::VOID
            || op.call().is_some_and(|call| {
                call.attrs.function.has(AttrKind::StrictFp)
                    && call.intrinsic != Some(Intrinsic::FAbs)
            })
        {
            return None;
        }
        if op.opcode == Call
            && operands.last().is_some_and(|&it| {
                self.is_undef(it) || self.q.module.is_zero(it) && !self.q.null_is_valid(it)
            })
        {
            return Some(("call-of-nothing", self.poison(op.ty))).filter(|_| op.ty != Type::TOKEN);
        }
        let named = |name, value: Option<Value>| value.map(|value| (name, value));
        let expr = Expr::new(op, operands);
        let by_rule = || {
            let (name, slot) =
                rules::SIMPLIFY.rewrite_operation(&Plan::new(self.q), op, operands)?;
            Some((name, slot.value()?))
        };
        named("fold-constants", self.fold_constants(op, operands))
            .or_else(|| named("undefined-operand", self.undefined_operand(op, expr)))
            .or_else(by_rule)
            .or_else(|| self.by_kind(op, operands, expr))
    }

    fn by_kind(
        self,
        op: &Operation,
        operands: &[Value],
        expr: Expr,
    ) -> Option<(&'static str, Value)> {
        let (name, value) = match expr {
            Binary(opcode @ (And | Or), a, b) => {
                ("logic", self.and_or(opcode, a, b).or_else(|| self.algebra(op, a, b)))
            }
            Binary(FAdd | FSub | FMul | FDiv | FRem, ..) | FloatCompare(..) | Unary(FNeg, _) => {
                ("float", self.float_operation(op.flags, expr))
            }
            Call1(_, x) | Call2(_, x, _) | Call3(_, x, ..) if self.q.format(x).is_some() => {
                ("float", self.float_operation(op.flags, expr))
            }
            Choice(condition, a, b) if self.q.format(a).is_some() => (
                "select",
                self.select(condition, a, b)
                    .or_else(|| self.float_select(op.flags, condition, a, b)),
            ),
            Binary(_, a, b) => ("algebra", self.algebra(op, a, b)),
            IntCompare(predicate, a, b) => ("compare", self.int_compare(predicate, a, b)),
            Choice(condition, a, b) => ("select", self.select(condition, a, b)),
            Other(GetElementPtr | Load) => ("pointer", self.pointer_operation(op, operands)),
            _ => ("structure", self.structure(op, operands, expr)),
        };
        Some((name, value?))
    }

    fn fold_constants(self, op: &Operation, operands: &[Value]) -> Option<Value> {
        let args =
            operands.iter().map(|it| it.as_const()).collect::<Option<SmallVec<[Const; 4]>>>()?;
        if !self.may_choose_undef && operands.iter().any(|&it| self.q.may_be_undef(it)) {
            return None;
        }
        let (q, module) = (self.q, self.q.module);
        if let Some(function) = Libc::called(module, q.func, op, operands).filter(|it| it.is_math())
        {
            let values = &operands[..operands.len() - 1];
            return function.fold(module, op.ty, values).filter(|_| q.keeps_subnormals(values[0]));
        }
        let args: SmallVec<[Const; 4]> =
            args.into_iter().map(|it| fold::expressions_in(module, it)).collect();
        let computes = op.opcode.is_binary() || matches!(op.opcode, FCmp | Call);
        let may_flush = computes
            && operands
                .first()
                .is_some_and(|&it| q.format(it).is_some() && !q.keeps_subnormals(it));
        Some(
            if may_flush {
                self.fold_flushing(op, &args)
            } else {
                fold::operation(module, op, &args)
            }?
            .into(),
        )
    }

    fn is_undef(self, value: Value) -> bool {
        self.may_choose_undef && self.q.module.is_undef_or_poison(value)
    }

    fn poison(self, ty: Type) -> Value {
        self.q.module.const_poison(ty).into()
    }

    fn undef(self, ty: Type) -> Value {
        self.q.module.const_undef(ty).into()
    }

    fn zero(self, ty: Type) -> Value {
        self.q.module.const_zero(ty).into()
    }

    /// Whether `value` is computed before `phi`'s block, so that it is the same on every edge.
    fn is_ready_before(self, value: Value, phi: Inst) -> bool {
        let same_block =
            value.as_inst().is_some_and(|inst| self.q.func.parent(inst) == self.q.func.parent(phi));
        !same_block && self.q.surroundings.dominators.is_available_at(self.q.func, value, phi)
    }
}
