//! What `reassoc` allows: the algebra of real numbers, whatever it does to rounding.

use smallvec::{SmallVec, smallvec};

use super::Math;
use super::arithmetic::is_normal;
use crate::analysis::library::Libc;
use crate::analysis::values::Expr::*;
use crate::fold;
use crate::ir::{Flags, Intrinsic as I, Opcode, Opcode::*, Value};
use crate::plan::Slot;

/// A constant times a value, or a constant alone.
type Term = (Slot, Option<Value>);

fn either_way(a: Value, b: Value) -> impl Iterator<Item = (Value, Value)> {
    [(a, b), (b, a)].into_iter()
}

impl Math<'_> {
    pub(super) fn regroup(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        self.has(Flags::REASSOC).then_some(())?;
        match opcode {
            FAdd | FSub if self.has(Flags::NSZ) => self
                .common_factor(opcode, a, b)
                .or_else(|| self.like_terms(opcode, a, b))
                .or_else(|| match opcode {
                    FAdd => either_way(a, b).find_map(|(a, b)| self.sum(a, b)),
                    _ => self.chained_difference(a, b),
                }),
            FMul => self
                .scaled(a, b)
                .or_else(|| self.product_of_calls(a, b))
                .or_else(|| either_way(a, b).find_map(|(a, b)| self.regroup_product(a, b))),
            FDiv => self.regroup_quotient(a, b),
            _ => None,
        }
    }

    /// A constant made of two, unless it has lost its precision or its range.
    fn constant(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        (self.q.is_immediate(a) && self.q.is_immediate(b)).then_some(())?;
        let folded = self.plan.binary(opcode, a, b).value()?.as_const()?;
        fold::map_floats(self.q.module, folded, |it| is_normal(it).then_some(it)).map(Slot::from)
    }

    /// `value` times `by`, split once if `opens`.
    fn terms(self, value: Value, by: Slot, opens: bool) -> SmallVec<[Term; 4]> {
        let (q, plan) = (self.q, self.plan);
        match q.expr(value) {
            _ if q.is_immediate(value) => smallvec![(plan.binary(FMul, value, by), None)],
            Binary(FMul, x, factor) if opens && q.is_immediate(factor) => {
                smallvec![(plan.binary(FMul, factor, by), Some(x))]
            }
            Binary(FAdd, x, y) if opens && x == y && !x.is_const() => {
                smallvec![(plan.binary(FAdd, by, by), Some(x))]
            }
            Unary(FNeg, x) if opens => self.terms(x, plan.unary(FNeg, by), false),
            Binary(opcode @ (FAdd | FSub), x, y) if opens => {
                let mut terms = self.terms(x, by, false);
                terms.extend(self.terms(
                    y,
                    if opcode == FSub { plan.unary(FNeg, by) } else { by },
                    false,
                ));
                terms
            }
            _ => smallvec![(by, Some(value))],
        }
    }

    /// Adds up the terms with the same value, if that leaves fewer instructions.
    fn like_terms(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let (one, sign) = (
            self.number(1.0)?.into(),
            self.number(if opcode == FSub { -1.0 } else { 1.0 })?.into(),
        );
        let is =
            |(factor, _): &Term, number| factor.value().is_some_and(|it| q.is_float(it, number));
        [(true, true), (false, true), (true, false)].into_iter().find_map(|(opens_a, opens_b)| {
            let mut all = self.terms(a, one, opens_a);
            all.extend(self.terms(b, sign, opens_b));
            let mut terms: SmallVec<[Term; 4]> = SmallVec::new();
            for &(factor, value) in &all {
                match terms.iter_mut().find(|it| it.1 == value) {
                    Some(like) => like.0 = plan.binary(FAdd, like.0, factor),
                    None => terms.push((factor, value)),
                }
            }
            let is_opened =
                !all.iter().map(|it| it.1).eq([a, b].map(|it| (!q.is_immediate(it)).then_some(it)));
            (terms.len() < all.len() && is_opened).then_some(())?;
            terms.retain(|it| !is(it, 0.0) && !is(it, -0.0));
            terms.sort_by_key(|it| (is(it, -1.0) && it.1.is_some(), it.1.is_none()));
            let is_bare = |term: &Term| term.1.is_none() || is(term, 1.0) || is(term, -1.0);
            let needed =
                terms.len().saturating_sub(1) + terms.iter().filter(|it| !is_bare(it)).count();
            (needed <= 1 + usize::from(opens_a && opens_b && q.one_use(a) && q.one_use(b)))
                .then_some(())?;
            let mut sum: Option<Slot> = None;
            for term in &terms {
                let (negative, part) = match term.1 {
                    None => (false, term.0),
                    Some(x) if is_bare(term) => (is(term, -1.0), x.into()),
                    Some(x) if is(term, 2.0) || is(term, -2.0) => {
                        (is(term, -2.0), self.op(FAdd, x, x))
                    }
                    Some(x) => (false, self.op(FMul, x, term.0)),
                };
                sum = Some(match sum {
                    Some(sum) => self.op(if negative { FSub } else { FAdd }, sum, part),
                    None if negative => self.neg(part),
                    None => part,
                });
            }
            sum.or(Some(self.number(0.0)?.into()))
        })
    }

    /// `x * z + y * z` is `(x + y) * z`.
    fn common_factor(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        let (inner, x, y, z) = match (self.q.sole_expr(a), self.q.sole_expr(b)) {
            (Binary(FMul, w, x), Binary(FMul, y, z)) => {
                either_way(w, x).find_map(|(x, common)| {
                    Some((FMul, x, either_way(y, z).find(|it| it.1 == common)?.0, common))
                })?
            }
            (Binary(FDiv, x, z), Binary(FDiv, y, same)) if z == same => (FDiv, x, y, z),
            _ => return None,
        };
        let both = if x.is_const() && y.is_const() {
            self.constant(opcode, x, y)?
        } else {
            self.op(opcode, x, y)
        };
        Some(self.op(inner, both, z))
    }

    /// The two factors of a product that nothing else uses, either way round.
    fn factors(self, value: Value) -> impl Iterator<Item = (Value, Value)> {
        let pair =
            if let Binary(FMul, a, b) = self.q.sole_expr(value) { Some((a, b)) } else { None };
        pair.into_iter().flat_map(|(a, b)| either_way(a, b))
    }

    fn sum(self, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        let square = |it| self.factors(it).find(|(x, y)| x == y).map(|it| it.0);
        let doubled = |it| {
            if let Binary(FMul, x, two) = q.expr(it) {
                q.is_float(two, 2.0).then_some(x)
            } else {
                None
            }
        };
        let squared_sum = |x, y| {
            let sum = self.op(FAdd, x, y);
            self.op(FMul, sum, sum)
        };
        // y * (1 - z) + x * z
        let blend = self.factors(a).find_map(|(y, rest)| {
            let Binary(FSub, one, z) = self.q.sole_expr(rest) else { return None };
            let x = self.factors(b).find(|it| it.1 == z && q.is_float(one, 1.0))?.0;
            Some(self.op(FAdd, y, self.op(FMul, z, self.op(FSub, x, y))))
        });
        blend.or_else(|| match (self.q.sole_expr(a), self.q.sole_expr(b), q.expr(a)) {
            (Call2(I::ReduceFAdd, start, lanes), ..)
                if super::is_zero(q, start) || q.is_immediate(start) && q.is_immediate(b) =>
            {
                let start =
                    if super::is_zero(q, start) { b.into() } else { self.op(FAdd, start, b) };
                Some(self.call2(I::ReduceFAdd, start, lanes))
            }
            (Binary(FAdd, x, first), Binary(FAdd, y, second), _)
                if q.is_immediate(first) && q.is_immediate(second) =>
            {
                Some(self.op(FAdd, self.op(FAdd, x, y), self.op(FAdd, first, second)))
            }
            // (-x - y) + (x + z)
            (.., Binary(FSub, negated, y))
                if let (Some(x), Binary(FAdd, v, w)) = (q.as_fneg(negated), q.expr(b)) =>
            {
                Some(self.op(FSub, either_way(v, w).find(|it| it.0 == x)?.1, y))
            }
            // (x * x + y * y) + 2 * x * y
            (Binary(FAdd, first, second), ..) => {
                let (x, y) = (square(first)?, square(second)?);
                let is_product = |it| self.factors(it).any(|it| it == (x, y));
                let is_twice = doubled(b).is_some_and(is_product)
                    || self.factors(b).any(|(u, v)| {
                        either_way(x, y).any(|it| Some(it) == doubled(u).map(|u| (u, v)))
                    });
                is_twice.then(|| squared_sum(x, y))
            }
            // x * x + (2 * x + y) * y
            _ => self.factors(b).find_map(|(inner, y)| {
                let (x, Binary(FAdd, u, v)) = (square(a)?, q.expr(inner)) else { return None };
                either_way(u, v)
                    .any(|(u, v)| v == y && doubled(u) == Some(x))
                    .then(|| squared_sum(x, y))
            }),
        })
    }

    /// Turns subtractions in a row into additions, which can run side by side.
    fn chained_difference(self, a: Value, w: Value) -> Option<Slot> {
        match (self.q.sole_expr(a), self.q.sole_expr(w)) {
            (Binary(FAdd, u, v), _) => either_way(u, v).find_map(|(difference, z)| {
                let Binary(FSub, x, y) = self.q.sole_expr(difference) else { return None };
                Some(self.op(FSub, self.op(FAdd, x, z), self.op(FAdd, y, w)))
            }),
            (Binary(FSub, x, y), _) => Some(self.op(FSub, x, self.op(FAdd, y, w))),
            (Call2(I::ReduceFAdd, first, x), Call2(I::ReduceFAdd, second, y))
                if self.q.ty(x) == self.q.ty(y) =>
            {
                Some(self.op(FSub, self.call2(I::ReduceFAdd, first, self.op(FSub, x, y)), second))
            }
            _ => None,
        }
    }

    /// A constant factor moves to the constant in the other factor.
    fn scaled(self, a: Value, by: Value) -> Option<Slot> {
        let q = self.q;
        let Binary(opcode, x, y) = q.expr(a) else { return None };
        let both = self.with(self.flags & q.flags(a));
        self.constant(FMul, by, self.number(1.0)?)?;
        match opcode {
            FMul if self.has(Flags::NSZ) && q.is_immediate(y) => {
                Some(self.op(FMul, x, self.op(FMul, y, by)))
            }
            _ if !both.has(Flags::REASSOC) => None,
            FMul => Some(both.op(FMul, x, self.constant(FMul, y, by)?)),
            FDiv if x.is_const() && q.one_use(a) => {
                Some(both.op(FDiv, self.constant(FMul, x, by)?, y))
            }
            FDiv => self.constant(FDiv, by, y).map(|it| both.op(FMul, x, it)).or_else(|| {
                Some(both.op(FDiv, x, self.constant(FDiv, y, by).filter(|_| q.one_use(a))?))
            }),
            FAdd if q.one_use(a) && q.is_immediate(y) => {
                Some(both.op(FAdd, both.op(FMul, x, by), both.op(FMul, y, by)))
            }
            FSub if q.one_use(a) && q.is_immediate(x) => {
                Some(both.op(FSub, both.op(FMul, x, by), both.op(FMul, y, by)))
            }
            _ => None,
        }
    }

    fn product_of_calls(self, a: Value, b: Value) -> Option<Slot> {
        let q = self.q;
        let one_goes = q.one_use(a) || q.one_use(b) || a == b && q.func.use_count(a) == 2;
        Some(match (q.expr(a), q.expr(b)) {
            (Call1(I::Sqrt, x), Call1(I::Sqrt, y))
                if self.has(Flags::NNAN) && q.one_use(a) && q.one_use(b) =>
            {
                self.call1(I::Sqrt, self.op(FMul, x, y))
            }
            _ if !one_goes => return None,
            (Call1(first @ (I::Exp | I::Exp2), x), Call1(second, y)) if first == second => {
                self.call1(first, self.op(FAdd, x, y))
            }
            (Call2(I::Pow, x, y), Call2(I::Pow, same, z)) if x == same => {
                self.call2(I::Pow, x, self.op(FAdd, y, z))
            }
            (Call2(I::Pow, x, y), Call2(I::Pow, z, same)) if y == same => {
                self.call2(I::Pow, self.op(FMul, x, z), y)
            }
            (Binary(FDiv, x, y), _) if a == b && self.has(Flags::NNAN | Flags::NSZ) => {
                match (q.expr(x), q.expr(y)) {
                    (_, Call1(I::Sqrt, y)) => self.op(FDiv, self.op(FMul, x, x), y),
                    (Call1(I::Sqrt, x), _) => self.op(FDiv, x, self.op(FMul, y, y)),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// `powi(x, n + step)` for a `powi(x, n)` that nothing else uses, if the sum fits.
    fn next_power(self, power: Value, x: Value, step: i64) -> Option<Slot> {
        let q = self.q;
        match self.q.sole_expr(power) {
            Call2(I::Pow, base, y) if base == x => {
                Some(self.call2(I::Pow, x, self.op(FAdd, y, self.number(step as f64)?)))
            }
            Call2(I::PowI, base, n)
                if base == x
                    && q.has(power, Flags::REASSOC)
                    && (step > 0 || self.has(Flags::NNAN)) =>
            {
                q.fits(Add, true, n, q.number(n, step))
                    .then(|| self.call2(I::PowI, x, self.plan.binary(Add, n, q.number(n, step))))
            }
            _ => None,
        }
    }

    fn regroup_product(self, a: Value, z: Value) -> Option<Slot> {
        let q = self.q;
        self.next_power(a, z, 1).or_else(|| match (self.q.sole_expr(a), q.expr(a)) {
            (Binary(FDiv, x, y), _) if q.has(a, Flags::REASSOC) => {
                let both = self.with(self.flags & q.flags(a));
                Some(both.op(FDiv, both.op(FMul, x, z), y))
            }
            (_, Binary(FDiv, one, root))
                if self.has(Flags::NSZ)
                    && q.is_float(one, 1.0)
                    && q.expr(root) == Call1(I::Sqrt, z) =>
            {
                Some(self.op(FDiv, z, root))
            }
            _ => self
                .factors(a)
                .find(|&(x, y)| x == z && y != z)
                .map(|(x, y)| self.op(FMul, self.op(FMul, x, x), y)),
        })
    }

    fn regroup_quotient(self, a: Value, b: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let tangent =
            |x: Value| Some(self.flagged(plan.library_call(Libc::Tan, q.ty(x), &[x.into()])?));
        match (self.q.sole_expr(a), self.q.sole_expr(b), q.expr(b)) {
            (Call1(I::Sin, x), Call1(I::Cos, y), _) if x == y => return tangent(x),
            (Call1(I::Cos, x), Call1(I::Sin, y), _) if x == y => {
                return Some(self.op(FDiv, self.number(1.0)?, tangent(x)?));
            }
            (.., Binary(FMul, x, y)) if self.has(Flags::NNAN) && (a == x || a == y) => {
                return Some(self.op(FDiv, self.number(1.0)?, if a == x { y } else { x }));
            }
            (Call2(I::PowI, ..), _, Binary(FMul, x, y)) => {
                return either_way(x, y)
                    .find_map(|(x, y)| Some(self.op(FDiv, self.next_power(a, x, -1)?, y)));
            }
            _ => {}
        }
        self.next_power(a, b, -1)
            .or_else(|| self.has(Flags::ARCP).then(|| self.by_reciprocal(a, b))?)
    }

    fn by_reciprocal(self, a: Value, b: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let allows = |it| q.has(it, Flags::REASSOC | Flags::ARCP);
        Some(match (self.q.sole_expr(a), self.q.sole_expr(b), q.expr(b)) {
            (.., Binary(FMul, x, c)) if let Some(top) = self.constant(FDiv, a, c) => {
                self.op(FDiv, top, x)
            }
            (.., Binary(FDiv, x, c)) if let Some(top) = self.constant(FMul, a, c) => {
                self.op(FDiv, top, x)
            }
            (Binary(FDiv, x, y), ..) if !(y.is_const() && b.is_const()) => {
                self.op(FDiv, x, self.op(FMul, y, b))
            }
            (_, Binary(FDiv, x, y), _) => self.op(FDiv, self.op(FMul, y, a), x),
            (.., Binary(FDiv, one, y)) if q.is_float(one, 1.0) => self.op(FMul, y, a),
            (_, Call2(I::Pow, x, y), _) => self.op(FMul, a, self.call2(I::Pow, x, self.neg(y))),
            (_, Call2(I::PowI, x, n), _) if self.has(Flags::NINF) => {
                self.op(FMul, a, self.call2(I::PowI, x, plan.binary(Sub, q.number(n, 0), n)))
            }
            (_, Call1(exp @ (I::Exp | I::Exp2), y), _) => {
                self.op(FMul, a, self.call1(exp, self.neg(y)))
            }
            (_, Call1(I::Sqrt, inner), _) if allows(b) && q.has(inner, Flags::REASSOC) => {
                let Binary(FDiv, y, z) = self.q.sole_expr(inner) else { return None };
                self.op(
                    FMul,
                    a,
                    self.with(q.flags(b)).call1(I::Sqrt, self.with(q.flags(inner)).op(FDiv, z, y)),
                )
            }
            _ => return None,
        })
    }
}
