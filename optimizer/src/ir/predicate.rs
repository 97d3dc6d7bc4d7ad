//! The predicates of comparisons.

use super::Opcode;

macro_rules! predicates {
    ($($variant:ident $word:literal, swapped $swapped:ident, inverse $inverse:ident;)*) => {
        /// The predicate of an `icmp` or, from `FFalse` on, an `fcmp`.
        ///
        /// Float predicates are in the order of their truth tables (see [`Predicate::float_mask`]).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Predicate { $($variant,)* }

        impl Predicate {
            pub(crate) const ALL: &[Predicate] = &[$(Self::$variant,)*];

            pub(crate) fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            /// The predicate that gives the same answer with the operands exchanged.
            pub(crate) fn swapped(self) -> Self {
                match self { $(Self::$variant => Self::$swapped,)* }
            }

            /// The predicate that gives the opposite answer.
            pub(crate) fn inverse(self) -> Self {
                match self { $(Self::$variant => Self::$inverse,)* }
            }
        }
    };
}

predicates! {
    Eq "eq", swapped Eq, inverse Ne;
    Ne "ne", swapped Ne, inverse Eq;
    Ugt "ugt", swapped Ult, inverse Ule;
    Uge "uge", swapped Ule, inverse Ult;
    Ult "ult", swapped Ugt, inverse Uge;
    Ule "ule", swapped Uge, inverse Ugt;
    Sgt "sgt", swapped Slt, inverse Sle;
    Sge "sge", swapped Sle, inverse Slt;
    Slt "slt", swapped Sgt, inverse Sge;
    Sle "sle", swapped Sge, inverse Sgt;
    FFalse "false", swapped FFalse, inverse FTrue;
    FOeq "oeq", swapped FOeq, inverse FUne;
    FOgt "ogt", swapped FOlt, inverse FUle;
    FOge "oge", swapped FOle, inverse FUlt;
    FOlt "olt", swapped FOgt, inverse FUge;
    FOle "ole", swapped FOge, inverse FUgt;
    FOne "one", swapped FOne, inverse FUeq;
    FOrd "ord", swapped FOrd, inverse FUno;
    FUno "uno", swapped FUno, inverse FOrd;
    FUeq "ueq", swapped FUeq, inverse FOne;
    FUgt "ugt", swapped FUlt, inverse FOle;
    FUge "uge", swapped FUle, inverse FOlt;
    FUlt "ult", swapped FUgt, inverse FOge;
    FUle "ule", swapped FUge, inverse FOgt;
    FUne "une", swapped FUne, inverse FOeq;
    FTrue "true", swapped FTrue, inverse FFalse;
}

impl Predicate {
    /// The predicate that `word` names after `icmp` or `fcmp`.
    pub(crate) fn from_keyword(opcode: Opcode, word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|p| p.keyword() == word && p.opcode() == opcode)
    }

    pub(crate) fn opcode(self) -> Opcode {
        if self >= Self::FFalse { Opcode::FCmp } else { Opcode::ICmp }
    }

    /// When a float predicate holds: 1 if equal, 2 if greater, 4 if less, 8 if unordered.
    pub(crate) fn float_mask(self) -> u8 {
        self as u8 - Self::FFalse as u8
    }

    pub(crate) fn from_float_mask(mask: u8) -> Self {
        Self::ALL[Self::FFalse as usize + usize::from(mask & 15)]
    }

    /// The unsigned predicates and equalities, in the order of their [`Self::int_mask`]s from 1.
    const BY_INT_MASK: [Self; 6] = [Self::Eq, Self::Ugt, Self::Uge, Self::Ult, Self::Ule, Self::Ne];

    /// When an integer predicate holds, in the bits of [`Self::float_mask`].
    pub(crate) fn int_mask(self) -> u8 {
        let unsigned = if self.is_signed() { self.flip_signedness() } else { self };
        (1..).zip(Self::BY_INT_MASK).find(|row| row.1 == unsigned).expect("an integer predicate").0
    }

    /// `None` if the three ordered outcomes all hold, or none does.
    pub(crate) fn from_int_mask(mask: u8, signed: bool) -> Option<Self> {
        let unsigned = *Self::BY_INT_MASK.get(usize::from(mask & 7).checked_sub(1)?)?;
        Some(if signed { unsigned.flip_signedness() } else { unsigned })
    }

    /// Whether this is the integer `eq` or `ne`.
    pub(crate) fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::Ugt | Self::Uge | Self::Ult | Self::Ule)
    }

    /// Whether an integer predicate holds for equal operands.
    pub(crate) fn holds_when_equal(self) -> bool {
        matches!(self, Self::Eq | Self::Uge | Self::Ule | Self::Sge | Self::Sle)
    }

    /// `ult` for `slt` and the reverse; `eq`, `ne` and float predicates stay.
    pub(crate) fn flip_signedness(self) -> Self {
        if self.is_unsigned() {
            Self::ALL[self as usize + 4]
        } else if self.is_signed() {
            Self::ALL[self as usize - 4]
        } else {
            self
        }
    }
}
