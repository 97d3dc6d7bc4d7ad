//! A view of an instruction that suits `match`, and the idioms that span one.

use super::Query;
use crate::ir::{Inst, Intrinsic, Opcode, OpcodeClass, Operation, Predicate, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expr {
    /// Integer or floating-point.
    Binary(Opcode, Value, Value),
    Cast(Opcode, Value),
    /// `fneg` or `freeze`.
    Unary(Opcode, Value),
    IntCompare(Predicate, Value, Value),
    FloatCompare(Predicate, Value, Value),
    Choice(Value, Value, Value),
    Call1(Intrinsic, Value),
    Call2(Intrinsic, Value, Value),
    Call3(Intrinsic, Value, Value, Value),
    Other(Opcode),
    /// Not an instruction.
    Leaf,
}

impl Expr {
    pub(crate) fn new(op: &Operation, operands: &[Value]) -> Self {
        let intrinsic = || op.call().filter(|call| call.bundles.is_empty())?.intrinsic;
        match (op.opcode, op.predicate(), operands) {
            (Opcode::ICmp, Some(predicate), &[a, b]) => Self::IntCompare(predicate, a, b),
            (Opcode::FCmp, Some(predicate), &[a, b]) => Self::FloatCompare(predicate, a, b),
            (Opcode::Select, _, &[condition, a, b]) => Self::Choice(condition, a, b),
            (Opcode::FNeg | Opcode::Freeze, _, &[a]) => Self::Unary(op.opcode, a),
            (Opcode::Call, ..) => match (intrinsic(), operands) {
                (Some(intrinsic), &[a, _]) => Self::Call1(intrinsic, a),
                (Some(intrinsic), &[a, b, _]) => Self::Call2(intrinsic, a, b),
                (Some(intrinsic), &[a, b, c, _]) => Self::Call3(intrinsic, a, b, c),
                _ => Self::Other(Opcode::Call),
            },
            (opcode, _, &[a, b]) if opcode.is_binary() => Self::Binary(opcode, a, b),
            (opcode, _, &[a]) if opcode.class() == OpcodeClass::Cast => Self::Cast(opcode, a),
            (opcode, ..) => Self::Other(opcode),
        }
    }
}

/// The strict predicate by which a minimum or maximum prefers its first operand.
pub(crate) fn extreme_predicate(intrinsic: Intrinsic) -> Option<Predicate> {
    match intrinsic {
        Intrinsic::SMax => Some(Predicate::Sgt),
        Intrinsic::SMin => Some(Predicate::Slt),
        Intrinsic::UMax => Some(Predicate::Ugt),
        Intrinsic::UMin => Some(Predicate::Ult),
        _ => None,
    }
}

/// `smin` for `smax`, and so on.
pub(crate) fn opposite_extreme(intrinsic: Intrinsic) -> Option<Intrinsic> {
    match intrinsic {
        Intrinsic::SMax => Some(Intrinsic::SMin),
        Intrinsic::SMin => Some(Intrinsic::SMax),
        Intrinsic::UMax => Some(Intrinsic::UMin),
        Intrinsic::UMin => Some(Intrinsic::UMax),
        _ => None,
    }
}

impl Query<'_> {
    pub(crate) fn expr(self, value: impl Into<Value>) -> Expr {
        let of = |inst: Inst| Expr::new(self.func.op(inst), self.func.operands(inst));
        value.into().as_inst().map_or(Expr::Leaf, of)
    }

    /// What an instruction is, if it has only one use.
    pub(crate) fn sole_expr(self, value: Value) -> Expr {
        if self.one_use(value) { self.expr(value) } else { Expr::Leaf }
    }

    /// `x`, if this is `xor x, -1`.
    pub(crate) fn as_not(self, value: Value) -> Option<Value> {
        match self.expr(value) {
            Expr::Binary(Opcode::Xor, x, ones) if self.is_all_ones(ones) => Some(x),
            Expr::Binary(Opcode::Xor, ones, x) if self.is_all_ones(ones) => Some(x),
            _ => None,
        }
    }

    /// `x`, if this is `sub 0, x`.
    pub(crate) fn as_neg(self, value: Value) -> Option<Value> {
        match self.expr(value) {
            Expr::Binary(Opcode::Sub, zero, x) if self.is_zero(zero) => Some(x),
            _ => None,
        }
    }

    /// `And` or `Or` with its operands, for booleans joined bitwise or by a `select`.
    pub(crate) fn as_logical(self, value: Value) -> Option<(Opcode, Value, Value)> {
        if self.module.int_width(self.ty(value)) != Some(1) {
            return None;
        }
        match self.expr(value) {
            Expr::Binary(opcode @ (Opcode::And | Opcode::Or), a, b) => Some((opcode, a, b)),
            Expr::Choice(a, ..) if self.ty(a) != self.ty(value) => None,
            Expr::Choice(a, b, no) if self.module.is_zero(no) => Some((Opcode::And, a, b)),
            Expr::Choice(a, yes, b) if yes == self.truth(a, true) => Some((Opcode::Or, a, b)),
            _ => None,
        }
    }

    /// An integer compare, turned round if need be so that a constant is on the right.
    pub(crate) fn as_compare(self, value: Value) -> Option<(Predicate, Value, Value)> {
        match self.expr(value) {
            Expr::IntCompare(predicate, a, b) if a.is_const() => Some((predicate.swapped(), b, a)),
            Expr::IntCompare(predicate, a, b) => Some((predicate, a, b)),
            _ => None,
        }
    }

    /// The compare that holds where the integer compare `value` is `truth`.
    pub(crate) fn compare_given(
        self,
        value: Value,
        truth: bool,
    ) -> Option<(Predicate, Value, Value)> {
        let (predicate, a, b) = self.as_compare(value)?;
        Some((if truth { predicate } else { predicate.inverse() }, a, b))
    }

    /// Whether `condition` compares these two values, so that a select between them is an extreme.
    pub(crate) fn compares(self, condition: Value, x: Value, y: Value) -> bool {
        match self.expr(condition) {
            Expr::IntCompare(_, a, b) | Expr::FloatCompare(_, a, b) => {
                (a, b) == (x, y) || (b, a) == (x, y)
            }
            _ => false,
        }
    }

    /// For a phi that starts at one value and goes on as `phi op step`: the start and that update.
    pub(super) fn as_recurrence(self, phi: Inst) -> Option<(Value, Value, Opcode, Value)> {
        let &[first, second] = self.func.operands(phi) else { return None };
        [(first, second), (second, first)].into_iter().find_map(|(start, update)| {
            match self.expr(update) {
                Expr::Binary(opcode, a, step) if a == phi.into() => {
                    Some((start, update, opcode, step))
                }
                Expr::Binary(opcode, step, b) if b == phi.into() && opcode.is_commutative() => {
                    Some((start, update, opcode, step))
                }
                _ => None,
            }
        })
    }
}
