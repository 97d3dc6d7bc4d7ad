//! Lifts `semantics` from bit patterns to scalars that may be poison or have open bits.
//!
//! The result always covers every result that some choice of the open bits gives.

use smallvec::{SmallVec, smallvec};

use super::machine::Machine;
use super::value::{Pattern, Scalar};
use super::{Step, Stop};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Opcode, Predicate};
use crate::semantics::{Fault, Kind, LaneOp, Latitude, Operator, icmp};

/// Up to this many open bits in all the operands, every choice is tried.
pub(super) const MAX_ENUMERATED_BITS: u32 = 4;

type Operands = SmallVec<[Int; 3]>;

impl Machine<'_> {
    pub(super) fn apply(&self, op: &LaneOp, args: &[&Scalar]) -> Step<Scalar> {
        if let Some(known) =
            args.iter().map(|arg| arg.known().cloned()).collect::<Option<Operands>>()
        {
            return self.apply_known(op, &known);
        }
        if let Some(result) = on_stack_addresses(op, args) {
            return self.apply_known(op, &result);
        }
        let Some(patterns) = args.iter().map(|arg| arg.pattern()).collect::<Option<Vec<_>>>()
        else {
            return faulted(op.on_poison(args.get(1).and_then(|second| second.known())));
        };
        let open_bits = |(arg, pattern): (&&Scalar, &Pattern)| match arg {
            Scalar::Nan(_) => 1,
            _ => pattern.open.count_ones(),
        };
        if args.iter().zip(&patterns).map(open_bits).sum::<u32>() <= MAX_ENUMERATED_BITS {
            self.apply_to_each_choice(op, args, &patterns)
        } else {
            self.apply_to_patterns(op, &patterns)
        }
    }

    fn apply_known(&self, op: &LaneOp, args: &[Int]) -> Step<Scalar> {
        // Regrouped arithmetic may overflow on the way where the original did not.
        let is_excused = !self.tracks_choices()
            && op.flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::AFN);
        let op = &LaneOp {
            flags: if is_excused { op.flags - Flags::NNAN - Flags::NINF } else { op.flags },
            ..*op
        };
        let bits = match op.evaluate(args).ok_or_else(|| undefined_here(op))? {
            Ok(bits) => bits,
            Err(fault) => return faulted(fault),
        };
        let is_denormal = |kind: Kind, bits: &Int| matches!(kind, Kind::Float(it) if it.width() == bits.width() && it.read(bits).is_denormal());
        if self.may_flush
            && (is_denormal(op.result, &bits) || args.iter().any(|it| is_denormal(op.operand, it)))
        {
            return Err(Stop::Undecided);
        }
        Ok(match (op.latitude(args, &bits), op.result) {
            (Latitude::EitherSign, _) => Pattern::new(&bits, Int::signed_min(bits.width())).into(),
            _ if !self.tracks_choices() => Scalar::Known(bits),
            (Latitude::AnyNan, Kind::Float(format)) => Scalar::Nan(format),
            (Latitude::Approximate, _) => Scalar::any(bits.width()),
            _ => Scalar::Known(bits),
        })
    }

    fn apply_to_each_choice(
        &self,
        op: &LaneOp,
        args: &[&Scalar],
        patterns: &[Pattern],
    ) -> Step<Scalar> {
        let mut choices: Vec<Operands> = vec![smallvec![]];
        for (arg, pattern) in args.iter().zip(patterns) {
            let members: Vec<Int> = match arg {
                Scalar::Nan(format) => vec![format.nan().to_bits(), format.nan().neg().to_bits()],
                _ => pattern.members().collect(),
            };
            let extend =
                |start: &Operands, next: &Int| start.iter().chain([next]).cloned().collect();
            choices = choices
                .iter()
                .flat_map(|start| members.iter().map(move |m| extend(start, m)))
                .collect();
        }
        let mut merged: Option<Scalar> = None;
        for choice in choices {
            let result = match (self.apply_known(op, &choice)?, args[0], op.result) {
                // The sign operations hand on a payload that is still open.
                (Scalar::Known(_) | Scalar::Open(_), Scalar::Nan(_), Kind::Float(format))
                    if keeps_payload(op) =>
                {
                    Scalar::Nan(format)
                }
                (result, _, _) => result,
            };
            merged = Some(merged.map_or(result.clone(), |earlier| earlier.merge(&result)));
        }
        Ok(merged.unwrap_or(Scalar::Poison))
    }

    /// Tries the open bits all clear and all set. That finds a zero divisor or a shift too far, and
    /// tells where the bits go in an operation that only moves or masks them.
    fn apply_to_patterns(&self, op: &LaneOp, patterns: &[Pattern]) -> Step<Scalar> {
        use Intrinsic::{Abs, BSwap, BitReverse, FShl, FShr};
        let lowest: Operands = patterns.iter().map(|pattern| pattern.bits.clone()).collect();
        let highest: Operands = patterns.iter().map(Pattern::highest).collect();
        let extremes = self.apply_known(op, &lowest)?.merge(&self.apply_known(op, &highest)?);
        let last_is_known = lowest.last() == highest.last();
        let any = Scalar::any(op.result.width());
        Ok(match op.operator {
            Operator::Plain(Opcode::SDiv | Opcode::SRem) if highest[1].is_all_ones() => {
                return Err(Stop::Undecided);
            }
            _ if extremes == Scalar::Poison || op.flags.intersects(Flags::POISON_GENERATING) => {
                Scalar::Poison
            }
            Operator::Plain(Opcode::FPToSI | Opcode::FPToUI) => Scalar::Poison,
            Operator::Intrinsic(Abs) if highest[1].is_one() => Scalar::Poison,
            Operator::Plain(Opcode::Xor) => {
                Pattern::new(&lowest[0].xor(&lowest[1]), patterns[0].open.or(&patterns[1].open))
                    .into()
            }
            Operator::Plain(
                Opcode::And | Opcode::Or | Opcode::Trunc | Opcode::ZExt | Opcode::SExt,
            )
            | Operator::Intrinsic(BSwap | BitReverse) => extremes,
            Operator::Plain(Opcode::Shl | Opcode::LShr | Opcode::AShr)
            | Operator::Intrinsic(FShl | FShr)
                if last_is_known =>
            {
                extremes
            }
            _ => any,
        })
    }
}

fn keeps_payload(op: &LaneOp) -> bool {
    matches!(
        op.operator,
        Operator::Plain(Opcode::FNeg) | Operator::Intrinsic(Intrinsic::FAbs | Intrinsic::CopySign)
    )
}

/// The addresses in a question about the stack whose answer does not depend on where the stack is.
fn on_stack_addresses(op: &LaneOp, args: &[&Scalar]) -> Option<Operands> {
    let same_object =
        matches!(args, [Scalar::Pointer(_, a), Scalar::Pointer(_, b)] if a.object == b.object);
    let answerable = match op.operator {
        Operator::Compare(Predicate::Eq | Predicate::Ne) => true,
        Operator::Compare(predicate) => same_object && predicate.is_unsigned(),
        Operator::Plain(Opcode::Sub) => same_object,
        _ => false,
    };
    let address = |arg: &&Scalar| match arg {
        Scalar::Pointer(address, _) | Scalar::Known(address) => Some(address.clone()),
        _ => None,
    };
    answerable.then(|| args.iter().map(address).collect())?
}

/// Whether `value` is in the half-open range, which may wrap.
pub(super) fn in_range(value: &Int, low: &Int, high: &Int) -> bool {
    icmp(Predicate::Ult, &value.sub(low), &high.sub(low))
}

fn faulted(fault: Fault) -> Step<Scalar> {
    match fault {
        Fault::Poison => Ok(Scalar::Poison),
        Fault::Undefined => {
            Err(Stop::Undefined("a division by zero, by poison, or that overflows"))
        }
    }
}

fn undefined_here(op: &LaneOp) -> Stop {
    match op.operator {
        Operator::Intrinsic(intrinsic) => {
            Stop::unsupported(format!("llvm.{}", intrinsic.keyword()))
        }
        other => Stop::unsupported(format!("{other:?}")),
    }
}
