//! What each operation computes on one lane, with its flags, poison and undefined behaviour.
//!
//! This is the only definition: the interpreter, the constant folder and the rule checker share it.
//! Every scalar is a bit pattern in an [`Int`], floats too. [`LaneOp`] serves any operation; the
//! functions of `integer` are the same thing for a caller that knows what it has.

pub(crate) mod float;
mod float_ops;
mod integer;
pub(crate) mod libm;
#[cfg(test)]
mod tests;

use float::Format;
pub(crate) use float_ops::Latitude;
pub(crate) use integer::{binary, icmp, int_cast, int_intrinsic, with_overflow};
use rustc_apfloat::Round;

use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Module, Opcode, OpcodeClass, Operation, Predicate, Type};

/// Why an operation has no ordinary result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Poison,
    /// Immediate undefined behaviour.
    Undefined,
}

pub(crate) type Computed = Result<Int, Fault>;

fn poison_if(broken: bool) -> Result<(), Fault> {
    if broken { Err(Fault::Poison) } else { Ok(()) }
}

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int(u32),
    Float(Format),
}

impl Kind {
    /// The kind of a scalar, or of each lane of a vector.
    pub(crate) fn of(module: &Module, ty: Type) -> Option<Self> {
        module
            .int_width(ty)
            .map(Self::Int)
            .or_else(|| Format::of(module.float_kind(ty)?).map(Self::Float))
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::Float(format) => format.width(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    /// A binary operator, `fneg` or a cast between numbers.
    Plain(Opcode),
    Compare(Predicate),
    Intrinsic(Intrinsic),
}

impl Operator {
    pub(crate) fn of(op: &Operation) -> Option<Self> {
        match op.opcode {
            Opcode::Call => op.call()?.intrinsic.map(Self::Intrinsic),
            opcode if opcode.is_binary() || opcode.is_cast() || opcode == Opcode::FNeg => {
                Some(Self::Plain(opcode))
            }
            _ => op.predicate().map(Self::Compare),
        }
    }

    /// Each `llvm.vector.reduce` intrinsic, with the operator that it folds over the lanes.
    pub(crate) const REDUCTIONS: &[(Intrinsic, Operator)] = &[
        (Intrinsic::ReduceAdd, Self::Plain(Opcode::Add)),
        (Intrinsic::ReduceMul, Self::Plain(Opcode::Mul)),
        (Intrinsic::ReduceAnd, Self::Plain(Opcode::And)),
        (Intrinsic::ReduceOr, Self::Plain(Opcode::Or)),
        (Intrinsic::ReduceXor, Self::Plain(Opcode::Xor)),
        (Intrinsic::ReduceFAdd, Self::Plain(Opcode::FAdd)),
        (Intrinsic::ReduceFMul, Self::Plain(Opcode::FMul)),
        (Intrinsic::ReduceSMax, Self::Intrinsic(Intrinsic::SMax)),
        (Intrinsic::ReduceSMin, Self::Intrinsic(Intrinsic::SMin)),
        (Intrinsic::ReduceUMax, Self::Intrinsic(Intrinsic::UMax)),
        (Intrinsic::ReduceUMin, Self::Intrinsic(Intrinsic::UMin)),
        (Intrinsic::ReduceFMax, Self::Intrinsic(Intrinsic::MaxNum)),
        (Intrinsic::ReduceFMin, Self::Intrinsic(Intrinsic::MinNum)),
        (Intrinsic::ReduceFMaximum, Self::Intrinsic(Intrinsic::Maximum)),
        (Intrinsic::ReduceFMinimum, Self::Intrinsic(Intrinsic::Minimum)),
    ];

    pub(crate) fn folded_by(reduction: Intrinsic) -> Option<Self> {
        Self::REDUCTIONS.iter().find(|(other, _)| *other == reduction).map(|(_, step)| *step)
    }
}

/// An operation that works on each lane alone, and gives poison for a poison operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneOp {
    pub(crate) operator: Operator,
    pub(crate) flags: Flags,
    /// The kind of the first operand.
    pub(crate) operand: Kind,
    pub(crate) result: Kind,
}

impl LaneOp {
    /// The result for operands that are not poison; `None` if it is not defined here, as for
    /// `llvm.sin`. For floats it is one of the results allowed: see [`Self::latitude`].
    pub(crate) fn evaluate(&self, args: &[Int]) -> Option<Computed> {
        let width = self.result.width();
        match (self.operator, self.operand, self.result, args) {
            (Operator::Plain(Opcode::BitCast), _, _, [a]) => Some(Ok(a.clone())),
            (_, Kind::Float(_), _, _) | (_, _, Kind::Float(_), _) => self.evaluate_float(args),
            (Operator::Plain(opcode), _, _, [a, b]) if opcode.class() == OpcodeClass::IntBinary => {
                Some(binary(opcode, self.flags, a, b))
            }
            (
                Operator::Plain(opcode @ (Opcode::Trunc | Opcode::ZExt | Opcode::SExt)),
                _,
                _,
                [a],
            ) => Some(int_cast(opcode, self.flags, a, width)),
            (Operator::Compare(predicate), _, _, [a, b]) => {
                let breaks_promise =
                    self.flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative();
                Some(poison_if(breaks_promise).map(|()| Int::from_bool(icmp(predicate, a, b))))
            }
            (Operator::Intrinsic(intrinsic), _, _, _) => int_intrinsic(intrinsic, args, width),
            _ => None,
        }
    }

    /// Like [`Self::evaluate`] in another rounding mode, with whether that raises an exception.
    /// `None` for an operation that is not defined here in every mode.
    pub(crate) fn evaluate_rounding(&self, args: &[Int], round: Round) -> Option<(Int, bool)> {
        let Kind::Float(format) = self.operand else { return None };
        let floats: Vec<_> = args.iter().map(|bits| format.read(bits)).collect();
        let signals = floats.iter().any(|it| it.is_signaling());
        let (result, raises) = match (self.operator, &floats[..]) {
            (Operator::Plain(opcode), &[a, b]) => a.arithmetic(opcode, b, round)?,
            (Operator::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd), &[a, b, c]) => {
                a.mul_add_rounding(b, c, round)
            }
            (Operator::Intrinsic(it @ (Intrinsic::Rint | Intrinsic::NearbyInt)), &[a]) => {
                let whole = a.round_to_integral(round);
                (whole, it == Intrinsic::Rint && whole != a)
            }
            (Operator::Intrinsic(it), _) if it.is_rounding() => {
                return Some((self.evaluate(args)?.ok()?, signals));
            }
            // One kind of compare signals for any NaN.
            (Operator::Compare(_), _) => {
                return Some((self.evaluate(args)?.ok()?, floats.iter().any(|it| it.is_nan())));
            }
            _ => return None,
        };
        Some((result.to_bits(), raises || signals))
    }

    /// What happens when some operand is poison. `second` is the second operand, unless it is poison.
    pub(crate) fn on_poison(&self, second: Option<&Int>) -> Fault {
        let undefined = match self.operator {
            Operator::Plain(Opcode::UDiv | Opcode::URem) => second.is_none_or(Int::is_zero),
            // A poison dividend may be the signed minimum.
            Operator::Plain(Opcode::SDiv | Opcode::SRem) => {
                second.is_none_or(|d| d.is_zero() || d.is_all_ones())
            }
            _ => false,
        };
        if undefined { Fault::Undefined } else { Fault::Poison }
    }
}
