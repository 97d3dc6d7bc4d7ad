//! How the rule language's operations, flags and predicates correspond to the IR's.

use super::form::{Op, PredicateMap};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Opcode, Operation, Predicate};
use crate::semantics::{self, Computed, Operator};

macro_rules! correspondence {
    (plain: $($plain:ident)*; intrinsic: $($op:ident = $intrinsic:ident)*;) => {
        impl Op {
            pub(super) fn of(operation: &Operation) -> Option<Op> {
                match operation.opcode {
                    $(Opcode::$plain => Some(Op::$plain),)*
                    Opcode::Call => match operation.call().filter(|it| it.bundles.is_empty())?.intrinsic? {
                        $(Intrinsic::$intrinsic => Some(Op::$op),)*
                        _ => None,
                    },
                    _ => None,
                }
            }

            /// What a plain operation is in the IR. Casts between any widths need `widens`.
            pub(super) fn operator(self, widens: bool) -> Operator {
                match self {
                    $(Op::$plain => Operator::Plain(Opcode::$plain),)*
                    $(Op::$op => Operator::Intrinsic(Intrinsic::$intrinsic),)*
                    Op::ZCast if widens => Operator::Plain(Opcode::ZExt),
                    Op::SCast if widens => Operator::Plain(Opcode::SExt),
                    Op::ZCast | Op::SCast => Operator::Plain(Opcode::Trunc),
                    Op::Freeze => Operator::Plain(Opcode::Freeze),
                    Op::Inverted => Operator::Plain(Opcode::Xor),
                }
            }
        }
    };
}

correspondence! {
    plain: Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor ICmp Select ZExt SExt Trunc;
    intrinsic: SMin = SMin SMax = SMax UMin = UMin UMax = UMax Abs = Abs CtPop = CtPop Ctlz = Ctlz
        Cttz = Cttz BSwap = BSwap BitReverse = BitReverse Fshl = FShl Fshr = FShr
        UAddSat = UAddSat SAddSat = SAddSat USubSat = USubSat SSubSat = SSubSat
        UShlSat = UShlSat SShlSat = SShlSat;
}

impl Op {
    /// Whether the flag is an `i1` argument of an intrinsic.
    pub(super) fn has_flag_argument(self) -> bool {
        matches!(self, Op::Abs | Op::Ctlz | Op::Cttz)
    }

    /// The flags that the two slots stand for.
    pub(super) fn slots(self) -> [Flags; 2] {
        match self {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => [Flags::NUW, Flags::NSW],
            Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => [Flags::EXACT, Flags::NONE],
            Op::Or => [Flags::DISJOINT, Flags::NONE],
            Op::ZExt => [Flags::NNEG, Flags::NONE],
            Op::Abs => [Flags::NONE, Flags::NSW],
            Op::Ctlz | Op::Cttz => [Flags::NUW, Flags::NONE],
            _ => [Flags::NONE; 2],
        }
    }

    pub(super) fn flags(self, set: [bool; 2]) -> Flags {
        let slots = self.slots().into_iter().zip(set);
        slots.filter(|(_, set)| *set).map(|(flag, _)| flag).collect()
    }

    /// Whether this operation can turn `from` bits into `to` bits. Equal widths need no cast.
    pub(super) fn suits_widths(self, from: u32, to: u32) -> bool {
        match self {
            Op::ZExt | Op::SExt => from <= to,
            Op::Trunc => from >= to,
            Op::BSwap => to.is_multiple_of(16),
            _ => true,
        }
    }

    /// The result, `width` bits wide, of anything but a compare or a select.
    pub(super) fn compute(self, set: [bool; 2], args: &[Int], width: u32) -> Computed {
        let flags = self.flags(set);
        let call = |intrinsic, args: &[Int]| {
            semantics::int_intrinsic(intrinsic, args, width).expect("an integer intrinsic")
        };
        match (self.operator(args[0].width() < width), args) {
            (_, [a]) if self == Op::Inverted => Ok(a.not()),
            (Operator::Plain(opcode), [a, b]) => semantics::binary(opcode, flags, a, b),
            (Operator::Plain(opcode), [a]) if a.width() != width => {
                semantics::int_cast(opcode, flags, a, width)
            }
            (Operator::Intrinsic(intrinsic), [a]) if self.has_flag_argument() => {
                call(intrinsic, &[a.clone(), Int::from_bool(!flags.is_empty())])
            }
            (Operator::Intrinsic(intrinsic), _) => call(intrinsic, args),
            _ => Ok(args[0].clone()),
        }
    }
}

pub(super) fn predicate_bit(predicate: Predicate) -> u16 {
    1 << predicate as u16
}

pub(super) fn first_predicate(set: u16) -> Predicate {
    Predicate::ALL[set.trailing_zeros() as usize]
}

impl PredicateMap {
    pub(super) fn apply(self, predicate: Predicate) -> Predicate {
        match self {
            Self::Swapped => predicate.swapped(),
            Self::Inverse => predicate.inverse(),
            Self::FlipSign => predicate.flip_signedness(),
            Self::Unsigned if predicate.is_signed() => predicate.flip_signedness(),
            Self::Strict if predicate.holds_when_equal() && !predicate.is_equality() => {
                predicate.inverse().swapped()
            }
            Self::Unsigned | Self::Strict => predicate,
        }
    }
}
