//! What an instruction or a constant expression does, apart from its operands.

use super::{
    AttrList, Block, CallingConv, Intrinsic, Module, Opcode, Predicate, Text, Type, TypeData,
    keyword_enum,
};

/// Two instructions with equal operations and operands are identical.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub(crate) opcode: Opcode,
    pub(crate) flags: Flags,
    /// The type of the result.
    pub(crate) ty: Type,
    pub(crate) detail: Detail,
}

/// The part of an operation that only some opcodes have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Detail {
    None,
    Predicate(Predicate),
    Alloca {
        allocated: Type,
        align: Align,
    },
    Access(Access),
    CmpXchg(Access, AtomicOrdering),
    Rmw(Access, RmwOp),
    /// The source element type.
    Gep(Type),
    /// The lanes that a shuffle picks; `None` is poison.
    Mask(Box<[Option<u32>]>),
    Indices(Box<[u32]>),
    /// The block that each operand of a phi comes from.
    Phi(Vec<Block>),
    Call(Box<CallInfo>),
}

impl Operation {
    pub(crate) fn new(opcode: Opcode, ty: Type) -> Self {
        Self { opcode, flags: Flags::NONE, ty, detail: Detail::None }
    }

    /// A compare of two values of type `operands`.
    pub(crate) fn compare(module: &Module, predicate: Predicate, operands: Type) -> Self {
        let ty = module.with_scalar_type(operands, Type::I1);
        Self::new(predicate.opcode(), ty).with_detail(Detail::Predicate(predicate))
    }

    /// A shuffle of two vectors of type `operands`.
    pub(crate) fn shuffle(module: &Module, operands: Type, mask: &[Option<u32>]) -> Self {
        let ty = module.intern_type(TypeData::Vector {
            element: module.scalar_type(operands),
            len: mask.len() as u32,
            scalable: module.is_scalable_vector(operands),
        });
        Self::new(Opcode::ShuffleVector, ty).with_detail(Detail::Mask(mask.into()))
    }

    pub(crate) fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub(crate) fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub(crate) fn predicate(&self) -> Option<Predicate> {
        match self.detail {
            Detail::Predicate(predicate) => Some(predicate),
            _ => None,
        }
    }

    pub(crate) fn mask(&self) -> Option<&[Option<u32>]> {
        match &self.detail {
            Detail::Mask(mask) => Some(mask),
            _ => None,
        }
    }

    pub(crate) fn access(&self) -> Option<&Access> {
        match &self.detail {
            Detail::Access(access) | Detail::CmpXchg(access, _) | Detail::Rmw(access, _) => {
                Some(access)
            }
            _ => None,
        }
    }

    pub(crate) fn call(&self) -> Option<&CallInfo> {
        match &self.detail {
            Detail::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether this is a load or store that is neither volatile nor atomic.
    pub(crate) fn is_simple_access(&self) -> bool {
        self.is_unordered_access() && self.access().is_some_and(|access| access.ordering.is_none())
    }

    /// Whether this is a load or store that is not volatile and orders nothing.
    pub(crate) fn is_unordered_access(&self) -> bool {
        !self.flags.contains(Flags::VOLATILE)
            && self.access().is_some_and(|it| it.ordering <= Some(AtomicOrdering::Unordered))
    }
}

bitflags::bitflags! {
    /// Keywords that are either on an instruction or not.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Flags: u32 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        /// Always set together with `NUSW`.
        const INBOUNDS = 1 << 5;
        const NUSW = 1 << 6;
        const REASSOC = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const VOLATILE = 1 << 14;
        const WEAK = 1 << 15;
        const CLEANUP = 1 << 16;
        const INALLOCA = 1 << 17;
        const SWIFTERROR = 1 << 18;
        const UNWINDS = 1 << 19;
        const SAMESIGN = 1 << 20;
    }
}

impl Flags {
    pub(crate) const NONE: Flags = Flags::empty();
    pub(crate) const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);
    pub(crate) const GEP: Flags = Flags::INBOUNDS.union(Flags::NUSW).union(Flags::NUW);
    /// All the fast-math flags.
    pub(crate) const FAST: Flags = Flags::from_bits_retain(0x7f << 7);
    /// The flags that make a result poison when their promise is broken.
    pub(crate) const POISON_GENERATING: Flags =
        Flags::from_bits_retain(0x7f).union(Flags::NNAN).union(Flags::NINF).union(Flags::SAMESIGN);

    /// The spellings of optimization flags, in the order in which they are printed. One that
    /// implies others comes before them.
    pub(crate) const KEYWORDS: &[(&str, Flags)] = &[
        ("fast", Flags::FAST),
        ("reassoc", Flags::REASSOC),
        ("nnan", Flags::NNAN),
        ("ninf", Flags::NINF),
        ("nsz", Flags::NSZ),
        ("arcp", Flags::ARCP),
        ("contract", Flags::CONTRACT),
        ("afn", Flags::AFN),
        ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
        ("nusw", Flags::NUSW),
        ("nuw", Flags::NUW),
        ("nsw", Flags::NSW),
        ("exact", Flags::EXACT),
        ("disjoint", Flags::DISJOINT),
        ("nneg", Flags::NNEG),
        ("samesign", Flags::SAMESIGN),
    ];

    /// What the flags of a `getelementptr` promise about the arithmetic on its offsets.
    pub(crate) fn of_offsets(self) -> Flags {
        (self & Flags::NUW) | if self.contains(Flags::NUSW) { Flags::NSW } else { Flags::NONE }
    }

    pub(crate) fn from_keyword(word: &str) -> Option<Flags> {
        Self::KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|(_, flags)| *flags)
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Align(u8);

impl Align {
    pub(crate) const ONE: Align = Align(0);

    pub(crate) fn new(bytes: u64) -> Option<Align> {
        bytes.is_power_of_two().then(|| Align(bytes.trailing_zeros() as u8))
    }

    /// The least alignment that is at least `bytes`.
    pub(crate) fn at_least(bytes: u64) -> Align {
        bytes.checked_next_power_of_two().and_then(Align::new).unwrap_or(Align(63))
    }

    pub(crate) fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// How a load, a store, a fence or an atomic operation touches memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) align: Align,
    /// `None` unless the access is atomic.
    pub(crate) ordering: Option<AtomicOrdering>,
    pub(crate) sync_scope: Option<Text>,
}

impl Access {
    pub(crate) fn plain(align: Align) -> Self {
        Self { align, ordering: None, sync_scope: None }
    }
}

keyword_enum! {
    AtomicOrdering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

keyword_enum! {
    RmwOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
    }
}

keyword_enum! {
    TailKind {
        Tail = "tail",
        MustTail = "musttail",
        NoTail = "notail",
    }
}

/// The details of a `call`, an `invoke` or a `callbr`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallInfo {
    pub(crate) function_type: Type,
    /// Set when the callee is a declaration of this intrinsic, called with its own type.
    pub(crate) intrinsic: Option<Intrinsic>,
    pub(crate) arg_count: u32,
    pub(crate) tail: Option<TailKind>,
    pub(crate) convention: CallingConv,
    pub(crate) attrs: AttrList,
    pub(crate) bundles: Vec<Bundle>,
}

impl CallInfo {
    pub(crate) fn new(function_type: Type, arg_count: usize) -> Self {
        Self {
            function_type,
            intrinsic: None,
            arg_count: arg_count as u32,
            tail: None,
            convention: CallingConv::default(),
            attrs: AttrList::default(),
            bundles: Vec::new(),
        }
    }
}

/// An operand bundle. The inputs of a call's bundles follow its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bundle {
    pub(crate) tag: Text,
    pub(crate) input_count: u32,
}
