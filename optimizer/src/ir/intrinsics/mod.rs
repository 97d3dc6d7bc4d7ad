//! Intrinsics: the ones that passes know by name, and their declaration in a module.

mod signatures;
mod table;

pub(crate) use table::IntrinsicInfo;

use super::{
    AttrList, Dialect, FunctionDecl, FunctionType, Global, GlobalData, GlobalKind, Module, Type,
    TypeData, keyword_enum,
};

keyword_enum! {
    /// An intrinsic that some pass knows, by its name between `llvm.` and any type suffix.
    ///
    /// The order matters: families, such as the saturating operations, are ranges of variants.
    Intrinsic {
        Abs = "abs",
        SMax = "smax",
        SMin = "smin",
        UMax = "umax",
        UMin = "umin",
        SCmp = "scmp",
        UCmp = "ucmp",
        CtPop = "ctpop",
        Ctlz = "ctlz",
        Cttz = "cttz",
        BSwap = "bswap",
        BitReverse = "bitreverse",
        FShl = "fshl",
        FShr = "fshr",
        SAddSat = "sadd.sat",
        UAddSat = "uadd.sat",
        SSubSat = "ssub.sat",
        USubSat = "usub.sat",
        SShlSat = "sshl.sat",
        UShlSat = "ushl.sat",
        SAddWithOverflow = "sadd.with.overflow",
        UAddWithOverflow = "uadd.with.overflow",
        SSubWithOverflow = "ssub.with.overflow",
        USubWithOverflow = "usub.with.overflow",
        SMulWithOverflow = "smul.with.overflow",
        UMulWithOverflow = "umul.with.overflow",
        FAbs = "fabs",
        CopySign = "copysign",
        Sqrt = "sqrt",
        Fma = "fma",
        FMulAdd = "fmuladd",
        MinNum = "minnum",
        MaxNum = "maxnum",
        Minimum = "minimum",
        Maximum = "maximum",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        Rint = "rint",
        NearbyInt = "nearbyint",
        Round = "round",
        RoundEven = "roundeven",
        Canonicalize = "canonicalize",
        Sin = "sin",
        Cos = "cos",
        Exp = "exp",
        Exp2 = "exp2",
        Exp10 = "exp10",
        Log = "log",
        Log2 = "log2",
        Log10 = "log10",
        Pow = "pow",
        PowI = "powi",
        LdExp = "ldexp",
        IsFpClass = "is.fpclass",
        FpToSiSat = "fptosi.sat",
        FpToUiSat = "fptoui.sat",
        SMulFix = "smul.fix",
        SMulFixSat = "smul.fix.sat",
        FrExp = "frexp",
        ArithmeticFence = "arithmetic.fence",
        FromHalf = "convert.from.fp16",
        ToHalf = "convert.to.fp16",
        ActiveLaneMask = "get.active.lane.mask",
        ReduceAdd = "vector.reduce.add",
        ReduceMul = "vector.reduce.mul",
        ReduceAnd = "vector.reduce.and",
        ReduceOr = "vector.reduce.or",
        ReduceXor = "vector.reduce.xor",
        ReduceSMax = "vector.reduce.smax",
        ReduceSMin = "vector.reduce.smin",
        ReduceUMax = "vector.reduce.umax",
        ReduceUMin = "vector.reduce.umin",
        ReduceFAdd = "vector.reduce.fadd",
        ReduceFMul = "vector.reduce.fmul",
        ReduceFMax = "vector.reduce.fmax",
        ReduceFMin = "vector.reduce.fmin",
        ReduceFMaximum = "vector.reduce.fmaximum",
        ReduceFMinimum = "vector.reduce.fminimum",
        VectorExtract = "vector.extract",
        VectorInsert = "vector.insert",
        VectorReverse = "vector.reverse",
        VScale = "vscale",
        MaskedLoad = "masked.load",
        MaskedStore = "masked.store",
        MaskedGather = "masked.gather",
        MaskedScatter = "masked.scatter",
        MemCpy = "memcpy",
        MemMove = "memmove",
        MemSet = "memset",
        PtrMask = "ptrmask",
        ObjectSize = "objectsize",
        LoadRelative = "load.relative",
        IsConstant = "is.constant",
        Expect = "expect",
        Assume = "assume",
        Guard = "experimental.guard",
        GcRelocate = "experimental.gc.relocate",
        NoAliasScopeDecl = "experimental.noalias.scope.decl",
        SideEffect = "sideeffect",
        PseudoProbe = "pseudoprobe",
        DoNothing = "donothing",
        Trap = "trap",
        LifetimeStart = "lifetime.start",
        LifetimeEnd = "lifetime.end",
        InvariantStart = "invariant.start",
        LaunderInvariantGroup = "launder.invariant.group",
        StripInvariantGroup = "strip.invariant.group",
        StackSave = "stacksave",
        StackRestore = "stackrestore",

        AllowRuntimeCheck = "allow.runtime.check",
        AllowUbsanCheck = "allow.ubsan.check",
        DbgValue = "dbg.value",
        DbgDeclare = "dbg.declare",
        DbgAssign = "dbg.assign",
        DbgLabel = "dbg.label",
    }
}

impl Intrinsic {
    /// Whether each lane of the result depends on that lane of the arguments alone.
    pub(crate) fn is_lanewise(self) -> bool {
        (Self::Abs..=Self::FpToUiSat).contains(&self) || self == Self::PtrMask
    }

    /// The argument that LLVM 22 no longer has: a lifetime's size, or a masked access's alignment.
    pub(crate) fn retired_argument(self) -> Option<usize> {
        match self {
            Self::LifetimeStart | Self::LifetimeEnd => Some(0),
            Self::MaskedLoad | Self::MaskedGather => Some(1),
            Self::MaskedStore | Self::MaskedScatter => Some(2),
            _ => None,
        }
    }

    /// Whether it rounds a float to a whole number.
    pub(crate) fn is_rounding(self) -> bool {
        (Self::Floor..=Self::RoundEven).contains(&self)
    }

    /// Whether the first two arguments can be exchanged.
    pub(crate) fn is_commutative(self) -> bool {
        use Intrinsic::*;
        matches!(self, SMax | SMin | UMax | UMin | SAddSat | UAddSat | Fma | FMulAdd)
            || matches!(self, SAddWithOverflow | UAddWithOverflow)
            || matches!(self, SMulWithOverflow | UMulWithOverflow | SMulFix | SMulFixSat)
            || matches!(self, MinNum | MaxNum | Minimum | Maximum)
    }
}

impl Module {
    /// The declaration of `intrinsic` with this signature, which is added if it is missing.
    pub(crate) fn declare_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Type,
        params: &[Type],
    ) -> Global {
        let signature = FunctionType { result, params: params.into(), variadic: false };
        let ty = self.intern_type(TypeData::Function(signature));
        let info = IntrinsicInfo::of(intrinsic, self.dialect);
        let name = info.mangled_name(self, ty).expect("the signature fits the intrinsic");
        self.global_named(&name).unwrap_or_else(|| {
            let kind = GlobalKind::Function(FunctionDecl::default());
            let address_space = self.data_layout.program_address_space;
            let global = self
                .add_global(GlobalData { address_space, ..GlobalData::new(name.into(), ty, kind) });
            self.make_intrinsic(global, &info);
            global
        })
    }

    /// Gives a declaration an intrinsic's identity, and its attributes in place of any others.
    pub(crate) fn make_intrinsic(&mut self, global: Global, info: &IntrinsicInfo) {
        let ty = self.global(global).value_type;
        let is_misdeclared = info
            .intrinsic()
            .zip(self.function_type(ty))
            .is_some_and(|(it, ty)| !it.accepts(self, ty));
        // LLVM 22 leaves such a declaration as it is. No call of it is valid.
        let attrs = match self.global(global).as_function() {
            Some(function) if is_misdeclared && self.dialect == Dialect::Llvm22 => {
                function.attrs.clone()
            }
            _ => info.attributes(self, ty),
        };
        // The table of targets is LLVM 19's, so a newer declaration knows better.
        let is_outdated = info.is_family() && self.dialect == Dialect::Llvm22;
        if let Some(function) = self.global_mut(global).as_function_mut()
            && (!is_outdated || function.attrs == AttrList::default())
        {
            (function.intrinsic, function.attrs) = (info.intrinsic(), attrs);
        }
    }
}
