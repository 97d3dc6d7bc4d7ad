//! The one table of opcodes.

use super::{Flags, keyword_enum};

/// Opcodes of one class have the same syntax and the same kind of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpcodeClass {
    Terminator,
    IntBinary,
    FloatBinary,
    Cast,
    Compare,
    Other,
}

const NONE: u8 = 0;
const COMMUTES: u8 = 1;
const ASSOCIATES: u8 = 2;
const BOTH: u8 = COMMUTES | ASSOCIATES;

macro_rules! opcodes {
    ($($(#[$doc:meta])* $variant:ident $word:literal $class:ident $laws:ident $flags:ident;)*) => {
        keyword_enum! {
            /// What an instruction does. Each variant's comment lists its operands in order.
            Opcode { $($(#[$doc])* $variant = $word,)* }
        }

        impl Opcode {
            fn row(self) -> (OpcodeClass, u8, Flags) {
                match self { $(Self::$variant => (OpcodeClass::$class, $laws, Flags::$flags),)* }
            }
        }
    };
}

opcodes! {
    /// `[value?]`
    Ret "ret" Terminator NONE NONE;
    /// `[target]` or `[condition, if_true, if_false]`
    Br "br" Terminator NONE NONE;
    /// `[value, default, (case, target)...]`
    Switch "switch" Terminator NONE NONE;
    /// `[address, targets...]`
    IndirectBr "indirectbr" Terminator NONE NONE;
    /// `[args..., bundle inputs..., normal, unwind, callee]`
    Invoke "invoke" Terminator NONE NONE;
    /// `[args..., bundle inputs..., fallthrough, indirect targets..., callee]`
    CallBr "callbr" Terminator NONE NONE;
    Resume "resume" Terminator NONE NONE;
    Unreachable "unreachable" Terminator NONE NONE;
    /// `[pad, unwind?]`
    CleanupRet "cleanupret" Terminator NONE NONE;
    /// `[pad, target]`
    CatchRet "catchret" Terminator NONE NONE;
    /// `[parent, unwind?, handlers...]`, with `Flags::UNWINDS` if `unwind` is there
    CatchSwitch "catchswitch" Terminator NONE NONE;
    FNeg "fneg" Other NONE FAST;
    Add "add" IntBinary BOTH NO_WRAP;
    Sub "sub" IntBinary NONE NO_WRAP;
    Mul "mul" IntBinary BOTH NO_WRAP;
    UDiv "udiv" IntBinary NONE EXACT;
    SDiv "sdiv" IntBinary NONE EXACT;
    URem "urem" IntBinary NONE NONE;
    SRem "srem" IntBinary NONE NONE;
    Shl "shl" IntBinary NONE NO_WRAP;
    LShr "lshr" IntBinary NONE EXACT;
    AShr "ashr" IntBinary NONE EXACT;
    And "and" IntBinary BOTH NONE;
    Or "or" IntBinary BOTH DISJOINT;
    Xor "xor" IntBinary BOTH NONE;
    FAdd "fadd" FloatBinary COMMUTES FAST;
    FSub "fsub" FloatBinary NONE FAST;
    FMul "fmul" FloatBinary COMMUTES FAST;
    FDiv "fdiv" FloatBinary NONE FAST;
    FRem "frem" FloatBinary NONE FAST;
    /// `[count]`, with `Detail::Alloca`
    Alloca "alloca" Other NONE NONE;
    /// `[pointer]`, with `Detail::Access`
    Load "load" Other NONE NONE;
    /// `[value, pointer]`, with `Detail::Access`
    Store "store" Other NONE NONE;
    /// `[base, indices...]`, with `Detail::Gep`
    GetElementPtr "getelementptr" Other NONE GEP;
    /// No operands, with `Detail::Access`
    Fence "fence" Other NONE NONE;
    /// `[pointer, expected, new]`, with `Detail::CmpXchg`
    CmpXchg "cmpxchg" Other NONE NONE;
    /// `[pointer, value]`, with `Detail::Rmw`
    AtomicRmw "atomicrmw" Other NONE NONE;
    Trunc "trunc" Cast NONE NO_WRAP;
    ZExt "zext" Cast NONE NNEG;
    SExt "sext" Cast NONE NONE;
    FPToUI "fptoui" Cast NONE NONE;
    FPToSI "fptosi" Cast NONE NONE;
    UIToFP "uitofp" Cast NONE NNEG;
    SIToFP "sitofp" Cast NONE NONE;
    FPTrunc "fptrunc" Cast NONE NONE;
    FPExt "fpext" Cast NONE NONE;
    PtrToInt "ptrtoint" Cast NONE NONE;
    PtrToAddr "ptrtoaddr" Cast NONE NONE;
    IntToPtr "inttoptr" Cast NONE NONE;
    BitCast "bitcast" Cast NONE NONE;
    AddrSpaceCast "addrspacecast" Cast NONE NONE;
    /// `[parent, args...]`
    CleanupPad "cleanuppad" Other NONE NONE;
    /// `[parent, args...]`
    CatchPad "catchpad" Other NONE NONE;
    /// `[left, right]`, with `Detail::Predicate`
    ICmp "icmp" Compare NONE NONE;
    /// `[left, right]`, with `Detail::Predicate`
    FCmp "fcmp" Compare NONE FAST;
    /// `[values...]`, with their blocks in `Detail::Phi`
    Phi "phi" Other NONE FAST;
    /// `[args..., bundle inputs..., callee]`, with `Detail::Call`
    Call "call" Other NONE FAST;
    /// `[condition, if_true, if_false]`
    Select "select" Other NONE FAST;
    VaArg "va_arg" Other NONE NONE;
    /// `[vector, index]`
    ExtractElement "extractelement" Other NONE NONE;
    /// `[vector, element, index]`
    InsertElement "insertelement" Other NONE NONE;
    /// `[left, right]`, with `Detail::Mask`
    ShuffleVector "shufflevector" Other NONE NONE;
    /// `[aggregate]`, with `Detail::Indices`
    ExtractValue "extractvalue" Other NONE NONE;
    /// `[aggregate, element]`, with `Detail::Indices`
    InsertValue "insertvalue" Other NONE NONE;
    /// `[clauses...]`; a clause of array type is a filter
    LandingPad "landingpad" Other NONE NONE;
    Freeze "freeze" Other NONE NONE;
}

impl Opcode {
    pub(crate) fn class(self) -> OpcodeClass {
        self.row().0
    }

    /// The optimization flags that this opcode takes in every dialect. Passes add no others.
    pub(crate) fn allowed_flags(self) -> Flags {
        self.row().2
    }

    /// The flags that it takes in LLVM 22 besides.
    pub(crate) fn newer_flags(self) -> Flags {
        match self {
            Self::ICmp => Flags::SAMESIGN,
            Self::FPTrunc | Self::FPExt => Flags::FAST,
            _ => Flags::NONE,
        }
    }

    pub(crate) fn is_commutative(self) -> bool {
        self.row().1 & COMMUTES != 0
    }

    pub(crate) fn is_associative(self) -> bool {
        self.row().1 & ASSOCIATES != 0
    }

    /// The second operand with which an integer operator yields its first.
    pub(crate) fn right_identity(self) -> Option<i64> {
        match self {
            Self::Add | Self::Sub | Self::Or | Self::Xor | Self::Shl | Self::LShr | Self::AShr => {
                Some(0)
            }
            Self::Mul | Self::UDiv | Self::SDiv => Some(1),
            Self::And => Some(-1),
            _ => None,
        }
    }

    pub(crate) fn is_terminator(self) -> bool {
        self.class() == OpcodeClass::Terminator
    }

    pub(crate) fn is_binary(self) -> bool {
        matches!(self.class(), OpcodeClass::IntBinary | OpcodeClass::FloatBinary)
    }

    pub(crate) fn is_cast(self) -> bool {
        self.class() == OpcodeClass::Cast
    }

    pub(crate) fn is_compare(self) -> bool {
        self.class() == OpcodeClass::Compare
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr)
    }

    pub(crate) fn is_int_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// Whether this must be the first instruction after the phis of an unwind destination.
    pub(crate) fn is_exception_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch)
    }
}
