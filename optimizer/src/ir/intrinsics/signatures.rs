//! The signatures of the intrinsics that passes know, which passes may then take for granted.

use super::Intrinsic;
use crate::ir::{Dialect, FunctionType, Module, Type};

impl Intrinsic {
    /// One letter for the result, then one for each parameter.
    ///
    /// The one type that the intrinsic is about is `i`, `f` or `q` (integer, float or pointer, each
    /// scalar or vector) or `t` (any vector). `e` is its lane, and `o` a struct of it and an
    /// overflow bit, `s` of it and an `N`. `N` is any integer with as many lanes as it has, `B` such an `i1`, and `x` is
    /// `N` or `I`. `I` is any scalar integer, `b` is `i1`, `p` a pointer, `P` a pointer for each
    /// lane, `v` void and `*` anything.
    fn shape(self) -> Option<&'static str> {
        use Intrinsic::*;
        Some(match self {
            CtPop | BSwap | BitReverse => "ii",
            Abs | Ctlz | Cttz => "iib",
            SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | SShlSat
            | UShlSat | Expect => "iii",
            FShl | FShr => "iiii",
            SCmp | UCmp => "Nii",
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow
            | SMulWithOverflow | UMulWithOverflow => "oii",
            FAbs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven
            | Canonicalize | Sin | Cos | Exp | Exp2 | Exp10 | Log | Log2 | Log10 => "ff",
            CopySign | MinNum | MaxNum | Minimum | Maximum | Pow => "fff",
            Fma | FMulAdd => "ffff",
            PowI | LdExp => "ffx",
            IsFpClass => "BfI",
            FpToSiSat | FpToUiSat => "Nf",
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin
            | ReduceUMax | ReduceUMin => "ei",
            ReduceFAdd | ReduceFMul => "eef",
            ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum => "ef",
            SMulFix | SMulFixSat => "iiiI",
            FrExp => "sf",
            ArithmeticFence => "ff",
            FromHalf => "fI",
            ToHalf => "If",
            ActiveLaneMask => "iII",
            VectorExtract => "t*I",
            VectorInsert => "tt*I",
            VectorReverse => "tt",
            LaunderInvariantGroup | StripInvariantGroup => "qq",
            StackRestore => "vp",
            VScale => "i",
            MaskedLoad => "tpIBt",
            MaskedStore => "vtpIB",
            MaskedGather => "tPIBt",
            MaskedScatter => "vtPIB",
            MemCpy | MemMove => "vppIb",
            MemSet => "vpIIb",
            PtrMask => "qqN",
            ObjectSize => "Ipbbb",
            LoadRelative => "ppI",
            IsConstant => "b*",
            Assume | Guard => "vb",
            LifetimeStart | LifetimeEnd => "vIp",
            InvariantStart => "pIp",
            _ => return None,
        })
    }

    /// How many parameters it has in LLVM 19, if passes rely on that.
    pub(crate) fn old_arity(self) -> Option<usize> {
        Some(self.shape()?.len() - 1)
    }

    pub(crate) fn accepts(self, module: &Module, signature: &FunctionType) -> bool {
        let Some(mut shape) = self.shape().map(String::from) else { return true };
        if let Some(index) = self.retired_argument().filter(|_| module.dialect == Dialect::Llvm22) {
            shape.remove(index + 1);
        }
        let types = || {
            shape
                .chars()
                .zip([signature.result].into_iter().chain(signature.params.iter().copied()))
        };
        let main =
            types().find(|(letter, _)| "ifqt".contains(*letter)).map_or(Type::VOID, |it| it.1);
        let bits = module.with_scalar_type(main, Type::I1);
        let has_integer_lanes =
            |ty| module.int_width(ty).is_some() && module.with_scalar_type(ty, Type::I1) == bits;
        let fits = |(letter, ty): (char, Type)| match letter {
            'i' => ty == main && module.int_width(ty).is_some(),
            'f' => ty == main && module.float_kind(ty).is_some(),
            'q' => ty == main && module.address_space(ty).is_some(),
            't' => ty == main && module.is_vector(ty),
            'e' => module.is_vector(main) && ty == module.scalar_type(main),
            'o' => ty == module.struct_type(&[main, bits]),
            's' => {
                matches!(module.struct_fields(ty), Some((&[first, second], _)) if first == main && has_integer_lanes(second))
            }
            'N' => has_integer_lanes(ty),
            'B' => ty == bits,
            'x' => has_integer_lanes(ty) || module.is_int(ty),
            'I' => module.is_int(ty),
            'b' => ty == Type::I1,
            'p' => module.is_pointer(ty),
            'P' => {
                module.address_space(ty).is_some() && module.with_scalar_type(ty, Type::I1) == bits
            }
            'v' => ty == Type::VOID,
            _ => true,
        };
        let result_fits = match (self, module.int_width(signature.result)) {
            (Self::BSwap, Some(width)) => width.is_multiple_of(16),
            (Self::SCmp | Self::UCmp, Some(width)) => width > 1,
            _ => true,
        };
        shape.len() == signature.params.len() + 1
            && (!signature.variadic || self == Self::Guard)
            && types().all(fits)
            && result_fits
    }
}
