//! `and` and `or` of conditions of which one decides the other.

use super::Simplifier;
use crate::analysis::values::{Expr::*, Range};
use crate::ir::{Opcode, Opcode::*, Operation, Predicate, Value};

impl Simplifier<'_> {
    pub(super) fn and_or(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        if self.q.width(a) != 1 {
            return self.of_extended_conditions(opcode, a, b);
        }
        self.by_ranges(opcode, a, b)
            .or_else(|| self.and_or_of_float_compares(opcode, a, b))
            .or_else(|| self.and_or_of_float_compares(opcode, b, a))
            .or_else(|| self.by_implication(opcode, a, b))
            .or_else(|| self.by_implication(opcode, b, a))
            .or_else(|| self.by_substitution(opcode, a, b))
            .or_else(|| self.by_substitution(opcode, b, a))
    }

    fn of_extended_conditions(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        match (self.q.expr(a), self.q.expr(b)) {
            (Cast(one @ (ZExt | SExt | BitCast), x), Cast(two, y))
                if one == two && self.q.ty(x) == self.q.ty(y) =>
            {
                let narrow =
                    self.deeper().filter(|_| self.q.width(x) == 1)?.binary(opcode, x, y)?;
                narrow.as_const()?;
                self.operation(&Operation::new(one, self.q.ty(a)), &[narrow])
            }
            _ => None,
        }
    }

    fn by_ranges(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        // An `or` is false where the opposite compares are both true.
        let compare = |value| self.q.compare_given(value, opcode == And);
        let ((p, x, first), (q, y, second)) = (compare(a)?, compare(b)?);
        let region = |predicate, bound| {
            Some(Range::satisfying(predicate, self.q.int(bound).filter(|_| x == y)?))
        };
        let (first, second) = (region(p, first)?, region(q, second)?);
        if first.is_disjoint(&second) {
            Some(self.q.truth(a, opcode == Or))
        } else if first == second {
            Some(if opcode == And { b } else { a })
        } else if second.is_subset_of(&first) {
            Some(b)
        } else {
            first.is_subset_of(&second).then_some(a)
        }
    }

    /// `b` matters only where `a` does not settle the result.
    fn by_implication(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let open = opcode == And;
        Some(if self.q.implied(a, open, b)? == open { a } else { self.q.truth(a, !open) })
    }

    /// What `b` is where `a` finds its operands equal.
    fn by_substitution(self, opcode: Opcode, a: Value, b: Value) -> Option<Value> {
        let (predicate, x, y) = self.q.as_compare(a).filter(|it| it.0.is_equality())?;
        let (neutral, absorbing) = (self.q.truth(a, opcode == And), self.q.truth(a, opcode == Or));
        let matters_when_equal = (predicate == Predicate::Eq) == (opcode == And);
        [(x, y), (y, x)].into_iter().find_map(|(from, to)| {
            match self.substituted(b, from, to, true)? {
                value if value == absorbing && matters_when_equal => Some(absorbing),
                value if value == neutral && matters_when_equal => Some(a),
                value if value == absorbing => Some(b),
                _ => None,
            }
        })
    }
}
