//! Float operations that depend on the environment: constrained ones, and those on subnormal numbers.

use rustc_apfloat::Round;
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::constrained::{Constrained, Exceptions};
use crate::analysis::values::{Classes, Expr};
use crate::fold;
use crate::ir::{Const, Flags, Intrinsic as I, Opcode, Opcode::*, Operation, Value};
use crate::semantics::float::Float;
use crate::semantics::{Kind, LaneOp, Operator};

impl Simplifier<'_> {
    pub(super) fn constrained(self, op: &Operation, call: &Constrained) -> Option<Value> {
        let (q, flags) = (self.q, op.flags);
        if let Some(folded) = self.fold_constrained(op, call) {
            return Some(folded);
        }
        let computes = matches!(call.operator, Operator::Intrinsic(I::Fma | I::FMulAdd))
            || matches!(call.operator, Operator::Plain(it) if it.is_binary());
        computes.then_some(())?;
        if call.args.iter().any(|&it| q.module.is_poison(it)) {
            return Some(self.poison(op.ty));
        }
        match (call.operator, &call.args[..]) {
            (Operator::Plain(opcode), &[a, b]) if call.is_default() => {
                self.float_operation(flags, Expr::Binary(opcode, a, b))
            }
            (_, args) if call.is_default() => self.special_operand(flags, args),
            (operator, args) => {
                let is_excluded = |it: &Value| q.float(*it).is_some_and(|it| it.breaks(flags));
                let may_lose_exception =
                    call.exceptions != Exceptions::Strict || args.iter().any(is_excluded);
                let special =
                    may_lose_exception.then(|| self.without_undef().special_operand(flags, args));
                let (Operator::Plain(opcode), &[a, b]) = (operator, args) else { return special? };
                special.flatten().or_else(|| self.without_zero(call, opcode, flags, a, b)).or_else(
                    || (opcode == FAdd).then(|| self.without_zero(call, opcode, flags, b, a))?,
                )
            }
        }
    }

    /// Adding a zero still signals for a NaN, and rounding down makes `0 + -0` negative.
    fn without_zero(
        self,
        call: &Constrained,
        opcode: Opcode,
        flags: Flags,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let q = self.q;
        let ignores_nan = call.exceptions == Exceptions::Ignored || flags.contains(Flags::NNAN);
        (matches!(opcode, FAdd | FSub) && ignores_nan).then_some(())?;
        let any_zero = flags.contains(Flags::NSZ);
        if opcode == FSub
            && (q.is_float(a, -0.0) && !call.may_round_down()
                || any_zero && q.float(a).is_some_and(Float::is_zero))
        {
            return q.as_fneg(b);
        }
        let adds_negative_zero =
            q.float(b).filter(|it| it.is_zero())?.is_negative() == (opcode == FAdd);
        let is_exact = if adds_negative_zero {
            !call.may_round_down()
        } else {
            q.is_never(a, Classes::NEG_ZERO)
        };
        (any_zero || is_exact).then_some(a)
    }

    /// A result that raises no exception is exact, and so the same in every rounding mode.
    fn fold_constrained(self, op: &Operation, call: &Constrained) -> Option<Value> {
        let module = self.q.module;
        let bits = call
            .args
            .iter()
            .map(|it| module.const_bits(it.as_const()?))
            .collect::<Option<SmallVec<[_; 3]>>>()?;
        let (operand, result) =
            (Kind::of(module, self.q.ty(call.args[0]))?, Kind::of(module, op.ty)?);
        let step = LaneOp { operator: call.operator, flags: Flags::NONE, operand, result };
        let (value, raises) =
            step.evaluate_rounding(&bits, call.rounding.unwrap_or(Round::NearestTiesToEven))?;
        let is_settled = call.rounding.is_some()
            || [Round::TowardNegative, Round::TowardPositive]
                .into_iter()
                .all(|round| step.evaluate_rounding(&bits, round).is_some_and(|it| it.0 == value));
        (is_settled
            && self.q.keeps_subnormals(call.args[0])
            && (!raises || call.exceptions != Exceptions::Strict))
            .then(|| Some(module.const_from_bits(op.ty, value)?.into()))?
    }

    /// Folds an operation in a function that may flush subnormal operands or results to zero.
    pub(super) fn fold_flushing(self, op: &Operation, args: &[Const]) -> Option<Const> {
        let (module, (output, input)) = (self.q.module, self.q.subnormal_modes(args[0].into()));
        let flush = |value: Const, mode| match self.q.format(value.into()) {
            Some(_) => fold::map_floats(module, value, |it: Float| it.flushed(mode)),
            None => Some(value),
        };
        let flushed =
            args.iter().map(|&it| flush(it, input)).collect::<Option<SmallVec<[_; 3]>>>()?;
        let is_canonicalize = op.call().is_some_and(|it| it.intrinsic == Some(I::Canonicalize));
        // Which other intrinsics flush is up to the target.
        let flushes = op.opcode != Call || is_canonicalize;
        let result =
            fold::operation(module, op, &flushed).filter(|_| flushes || *flushed == *args)?;
        flush(result, output).filter(|&it| flushes || it == result)
    }
}
