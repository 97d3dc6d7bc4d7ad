//! Regroups or distributes a binary operation, in the hope that all the parts simplify.

use super::Simplifier;
use crate::analysis::values::Expr::*;
use crate::ir::{Opcode, Opcode::*, Operation, Predicate, Value};

impl Simplifier<'_> {
    pub(super) fn algebra(self, op: &Operation, a: Value, b: Value) -> Option<Value> {
        let (opcode, inner) = (op.opcode, self.deeper()?);
        let regrouped = match opcode {
            Add | Sub if self.q.width(a) == 1 => inner.binary(Xor, a, b),
            Mul if self.q.width(a) == 1 => inner.binary(And, a, b),
            Sub => inner.regroup_difference(a, b).or_else(|| self.pointer_difference(a, b)),
            Add | Mul | And | Or | Xor => {
                inner.regroup(opcode, a, b).or_else(|| inner.regroup(opcode, b, a))
            }
            UDiv | URem if inner.compare(Predicate::Ult, a, b) == Some(self.q.truth(a, true)) => {
                Some(if opcode == UDiv { self.zero(op.ty) } else { a })
            }
            _ => None,
        };
        regrouped
            .or_else(|| inner.distribute(opcode, a, b).or_else(|| inner.distribute(opcode, b, a)))
            .or_else(|| self.given_equal_operands(opcode, a, b))
            .or_else(|| match opcode {
                Add | Sub | Xor => None,
                _ => inner.through_choice(a, b, |at, a, b| at.binary(opcode, a, b)),
            })
    }

    /// `(x op y) op other`, with `other` taken together with `x` or with `y`.
    fn regroup(self, opcode: Opcode, group: Value, other: Value) -> Option<Value> {
        let Binary(inner, x, y) = self.q.expr(group) else { return None };
        (inner == opcode).then_some(())?;
        [(y, x), (x, y)].into_iter().find_map(|(near, far)| {
            match self.binary(opcode, near, other)? {
                same if same == near => Some(group),
                joined => self.binary(opcode, far, joined),
            }
        })
    }

    fn regroup_difference(self, a: Value, b: Value) -> Option<Value> {
        let from_sum = || match self.q.expr(a) {
            Binary(Add, x, y) => [(y, x), (x, y)]
                .into_iter()
                .find_map(|(near, far)| self.binary(Add, far, self.binary(Sub, near, b)?)),
            _ => None,
        };
        from_sum().or_else(|| match (self.q.expr(a), self.q.expr(b)) {
            (_, Binary(Add, x, y)) => [(x, y), (y, x)]
                .into_iter()
                .find_map(|(near, far)| self.binary(Sub, self.binary(Sub, a, near)?, far)),
            (_, Binary(Sub, x, y)) => self.binary(Add, self.binary(Sub, a, x)?, y),
            (Cast(Trunc, x), Cast(Trunc, y)) if self.q.ty(x) == self.q.ty(y) => {
                self.operation(&Operation::new(Trunc, self.q.ty(a)), &[self.binary(Sub, x, y)?])
            }
            _ => None,
        })
    }

    /// `(x inner y) op other` as `(x op other) inner (y op other)`.
    fn distribute(self, opcode: Opcode, group: Value, other: Value) -> Option<Value> {
        let Binary(inner, x, y) = self.q.expr(group) else { return None };
        matches!((opcode, inner), (Mul, Add) | (And, Or | Xor) | (Or, And)).then_some(())?;
        let left = self.without_undef().binary(opcode, x, other)?;
        let right = self.without_undef().binary(opcode, y, other)?;
        if (left, right) == (x, y) || (right, left) == (x, y) {
            return Some(group);
        }
        self.binary(inner, left, right)
    }

    /// The operands are equal by the branch that leads here.
    fn given_equal_operands(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (condition, truth) =
            self.q.entry_condition().filter(|_| self.levels == super::LEVELS)?;
        let equal = self.q.is_integer(a)
            && self.q.implied_compare(condition, truth, (Predicate::Eq, a, b))?;
        match opcode {
            Sub | Xor | URem | SRem if equal => Some(self.q.number(a, 0)),
            UDiv | SDiv if equal => Some(self.q.number(a, 1)),
            And | Or if equal => Some(b),
            _ => None,
        }
    }

    /// Applies an operation to each input of a select or phi, to see if all give one value.
    pub(super) fn through_choice(
        self,
        a: Value,
        b: Value,
        apply: impl Fn(Self, Value, Value) -> Option<Value>,
    ) -> Option<Value> {
        let chooses = |value| matches!(self.q.expr(value), Choice(..) | Other(Phi));
        let (choice, other) = if chooses(a) { (a, b) } else { (b, a) };
        let with =
            |at: Self, input| if choice == a { apply(at, input, b) } else { apply(at, a, input) };
        match self.q.expr(choice) {
            Choice(_, yes, no) => match (with(self, yes), with(self, no)) {
                (Some(one), Some(two)) if one == two => Some(one),
                (Some(one), Some(two)) if (one, two) == (yes, no) => Some(choice),
                (Some(dead), Some(live)) | (Some(live), Some(dead))
                    if self.q.module.is_poison(dead) =>
                {
                    Some(live)
                }
                _ => None,
            },
            Other(Phi) => {
                let phi = choice.as_inst().filter(|&phi| self.is_ready_before(other, phi))?;
                let mut common = None;
                for (input, block) in self.q.func.phi_incoming(phi).filter(|it| it.0 != choice) {
                    let there = Self { q: self.q.at(self.q.func.terminator(block)?), ..self };
                    let value = with(there, input)?;
                    (*common.get_or_insert(value) == value).then_some(())?;
                }
                common.filter(|&value| self.is_ready_before(value, phi))
            }
            _ => None,
        }
    }
}
