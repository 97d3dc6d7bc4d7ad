//! The functions of the C and C++ libraries whose meaning is known, and calls of them.

use super::heap::Heap;
use crate::ir::{
    Attr, AttrKind, AttrValue, CallingConv, FloatKind, Function, FunctionDecl, FunctionType,
    Global, GlobalData, GlobalKind, Inst, Intrinsic, MemoryEffects, MemoryKind, ModRef, Module,
    Operation, Type, TypeData, Value,
};
use crate::semantics::{self, float::Format};

macro_rules! library {
    ($($variant:ident $name:literal $shape:literal)*) => {
        /// A mathematical function stands for its `f` and `l` variants too.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Libc { $($variant,)* }

        impl Libc {
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// The name, and one letter for the result and each parameter: `i` for `int`, `z` for
            /// `size_t`, `l` for any integer, `f` for the one float type, `p` for a pointer, `v` for
            /// `void`, and a dot for `...`.
            pub(crate) fn row(self) -> (&'static str, &'static str) {
                match self { $(Self::$variant => ($name, $shape),)* }
            }
        }
    };
}

library! {
    Acos "acos" "ff" Acosh "acosh" "ff" Asin "asin" "ff" Asinh "asinh" "ff" Atan "atan" "ff"
    Atan2 "atan2" "fff" Atanh "atanh" "ff" Cbrt "cbrt" "ff" Ceil "ceil" "ff" CopySign "copysign" "fff"
    Cos "cos" "ff" Cosh "cosh" "ff" Exp "exp" "ff" Exp2 "exp2" "ff" Exp10 "exp10" "ff" Expm1 "expm1" "ff"
    Fabs "fabs" "ff" Floor "floor" "ff" Fmax "fmax" "fff" Fmin "fmin" "fff" Fmod "fmod" "fff"
    Ldexp "ldexp" "ffi" Log "log" "ff" Log2 "log2" "ff" Log10 "log10" "ff" Log1p "log1p" "ff"
    Logb "logb" "ff" NearbyInt "nearbyint" "ff" Pow "pow" "fff" Rint "rint" "ff" Round "round" "ff"
    RoundEven "roundeven" "ff" Sin "sin" "ff" Sinh "sinh" "ff" Sqrt "sqrt" "ff" Tan "tan" "ff"
    Tanh "tanh" "ff" Trunc "trunc" "ff"

    Abs "abs" "ii" Labs "labs" "ll" Llabs "llabs" "ll" Ffs "ffs" "ii" Ffsl "ffsl" "il" Ffsll "ffsll" "il"
    IsDigit "isdigit" "ii" IsAscii "isascii" "ii" ToAscii "toascii" "ii"
    Atoi "atoi" "ip" Atol "atol" "lp" Atoll "atoll" "lp" Strtol "strtol" "lppi" Strtoll "strtoll" "lppi"
    Strtoul "strtoul" "lppi" Strtoull "strtoull" "lppi"

    Bcmp "bcmp" "ippz" Bcopy "bcopy" "vppz" Memccpy "memccpy" "pppiz" Memchr "memchr" "ppiz"
    Memcmp "memcmp" "ippz" Memcpy "memcpy" "pppz" Memmove "memmove" "pppz" Mempcpy "mempcpy" "pppz"
    Memrchr "memrchr" "ppiz" Memset "memset" "ppiz" Stpcpy "stpcpy" "ppp" Stpncpy "stpncpy" "pppz"
    Strcat "strcat" "ppp" Strchr "strchr" "ppi" Strcmp "strcmp" "ipp" Strcpy "strcpy" "ppp"
    Strcspn "strcspn" "zpp" Strlen "strlen" "zp" Strncat "strncat" "pppz" Strncmp "strncmp" "ippz"
    Strncpy "strncpy" "pppz" Strnlen "strnlen" "zpz" Strpbrk "strpbrk" "ppp" Strrchr "strrchr" "ppi"
    Strspn "strspn" "zpp" Strstr "strstr" "ppp"

    MemcpyChk "__memcpy_chk" "pppzz" MemmoveChk "__memmove_chk" "pppzz" MemsetChk "__memset_chk" "ppizz"
    MempcpyChk "__mempcpy_chk" "pppzz" MemccpyChk "__memccpy_chk" "pppizz" StrcpyChk "__strcpy_chk" "pppz"
    StpcpyChk "__stpcpy_chk" "pppz" StrncpyChk "__strncpy_chk" "pppzz" StpncpyChk "__stpncpy_chk" "pppzz"
    StrcatChk "__strcat_chk" "pppz" StrncatChk "__strncat_chk" "pppzz" StrlenChk "__strlen_chk" "zpz"

    Fprintf "fprintf" "ipp." Fputc "fputc" "iip" Fputs "fputs" "ipp" Fwrite "fwrite" "zpzzp"
    Printf "printf" "ip." Putchar "putchar" "ii" Puts "puts" "ip" Snprintf "snprintf" "ipzp."
    Sprintf "sprintf" "ipp."


}

/// The mathematical functions that an intrinsic computes too, though it never sets `errno`.
#[rustfmt::skip]
const INTRINSICS: [(Libc, Intrinsic); 22] = {
    use {Intrinsic as I, Libc::*};
    [
        (Ceil, I::Ceil), (CopySign, I::CopySign), (Cos, I::Cos), (Exp, I::Exp), (Exp2, I::Exp2),
        (Exp10, I::Exp10), (Fabs, I::FAbs), (Floor, I::Floor), (Fmax, I::MaxNum), (Fmin, I::MinNum),
        (Ldexp, I::LdExp), (Log, I::Log), (Log2, I::Log2), (Log10, I::Log10), (NearbyInt, I::NearbyInt),
        (Pow, I::Pow), (Rint, I::Rint), (Round, I::Round), (RoundEven, I::RoundEven), (Sin, I::Sin),
        (Sqrt, I::Sqrt), (Trunc, I::Trunc),
    ]
};

impl Libc {
    pub(crate) fn is_math(self) -> bool {
        self.row().1.starts_with('f')
    }

    pub(crate) fn intrinsic(self) -> Option<Intrinsic> {
        INTRINSICS.iter().find(|pair| pair.0 == self).map(|pair| pair.1)
    }

    pub(crate) fn of_intrinsic(intrinsic: Intrinsic) -> Option<Self> {
        INTRINSICS.iter().find(|pair| pair.1 == intrinsic).map(|pair| pair.0)
    }

    /// The name of the variant that returns `result`.
    pub(crate) fn name_for(self, module: &Module, result: Type) -> Option<String> {
        let suffix = match module.float_kind(result).filter(|_| self.is_math()) {
            None | Some(FloatKind::Double) => "",
            Some(FloatKind::Float) => "f",
            Some(FloatKind::Half | FloatKind::BFloat) => return None,
            Some(_) => "l",
        };
        Some(format!("{}{suffix}", self.row().0)).filter(|_| !module.is_vector(result))
    }

    /// Whether the target's library has the function, and `func` may be taken to mean that one.
    pub(crate) fn is_provided(self, module: &Module, func: &Function, name: &str) -> bool {
        let (attrs, triple) = (&module.attrs_of(func).function, &*module.triple);
        let is_on = |systems: &[&str]| systems.iter().any(|it| triple.contains(it));
        let exists = match self {
            _ if is_on(&["amdgcn", "r600", "nvptx", "spir", "bpf"]) => false,
            Self::Exp10 => is_on(&["linux"]),
            Self::Ffsl | Self::Ffsll => is_on(&["linux", "darwin", "macos", "ios", "freebsd"]),
            Self::Bcmp => {
                is_on(&["linux-gnu", "linux-musl", "freebsd", "solaris"])
                    || triple.ends_with("linux")
            }
            Self::Bcopy
            | Self::Ffs
            | Self::Stpcpy
            | Self::Stpncpy
            | Self::Mempcpy
            | Self::Memrchr => !is_on(&["win32", "windows", "mingw"]),
            // These libraries have macros in place of most variants.
            _ if self.is_math() && name != self.row().0 && is_on(&["win32", "msvc"]) => {
                !triple.starts_with('i')
                    && name.ends_with('f')
                    && !matches!(self, Self::Fabs | Self::Ldexp)
            }
            _ => true,
        };
        exists
            && attrs.string("no-builtins").is_none()
            && attrs.string(&format!("no-builtin-{name}")).is_none()
    }

    pub(crate) fn fits(self, module: &Module, function_type: Type) -> bool {
        let Some(signature) = module.function_type(function_type) else { return false };
        let shape = self.row().1.trim_end_matches('.');
        let fits = |(letter, &ty): (char, &Type)| match letter {
            'i' => ty == int_type(module),
            'z' => ty == size_type(module),
            'l' => module.is_int(ty) && (shape != "ll" || ty == signature.result),
            'f' => {
                ty == signature.result && module.float_kind(ty).is_some() && !module.is_vector(ty)
            }
            'p' => module.is_pointer(ty),
            _ => ty == Type::VOID,
        };
        shape.len() == signature.params.len() + 1
            && signature.variadic == self.row().1.ends_with('.')
            && shape.chars().zip([&signature.result].into_iter().chain(&signature.params)).all(fits)
    }

    /// The declaration with this signature, which is added if it is missing.
    pub(crate) fn declare(self, module: &mut Module, result: Type, params: &[Type]) -> Global {
        let name = self.name_for(module, result).unwrap_or_default();
        module.global_named(&name).unwrap_or_else(|| {
            let signature = FunctionType { result, params: params.into(), variadic: false };
            let ty = module.intern_type(TypeData::Function(signature));
            let mut function = FunctionDecl::default();
            let attrs = &mut function.attrs.function;
            [AttrKind::NoFree, AttrKind::NoUnwind].into_iter().for_each(|it| attrs.insert(it));
            let effects = match self {
                _ if self.is_math() => Some(MemoryEffects::WRITE),
                Self::Bcmp
                | Self::Memchr
                | Self::Memcmp
                | Self::Memrchr
                | Self::Strchr
                | Self::Strlen
                | Self::Strncmp => {
                    Some(MemoryEffects::NONE.with(MemoryKind::Argument, ModRef::Read))
                }
                _ => None,
            };
            if let Some(effects) = effects {
                attrs.insert(AttrKind::WillReturn);
                attrs.insert(Attr::Known(AttrKind::Memory, AttrValue::Memory(effects)));
            }
            let address_space = module.data_layout.program_address_space;
            module.add_global(GlobalData {
                address_space,
                ..GlobalData::new(name.into(), ty, GlobalKind::Function(function))
            })
        })
    }

    /// The function that a call means, unless it is told not to mean it.
    pub(crate) fn called(
        module: &Module,
        func: &Function,
        op: &Operation,
        operands: &[Value],
    ) -> Option<Self> {
        let call = op.call().filter(|call| call.intrinsic.is_none() && !module.typed_pointers)?;
        let data = module.global(module.as_global(*operands.last()?)?);
        let plain = data
            .name
            .strip_prefix("__")
            .and_then(|it| it.strip_suffix("_finite"))
            .unwrap_or(&data.name);
        let variant = || Self::named(plain.strip_suffix(['f', 'l'])?).filter(|it| it.is_math());
        let known = Self::named(plain).or_else(variant)?;
        let declared = data.as_function()?;
        let has = |kind| call.attrs.function.has(kind) || declared.attrs.function.has(kind);
        let is_long_double = known.is_math() && plain.strip_suffix('l') == Some(known.row().0);
        (data.value_type == call.function_type
            && !data.linkage.is_local()
            && (call.convention == declared.convention && call.convention.is_like_c())
            && (!has(AttrKind::NoBuiltin) || call.attrs.function.has(AttrKind::Builtin))
            && known.fits(module, call.function_type)
            && (is_long_double || known.name_for(module, op.ty).is_some_and(|it| it == plain))
            && known.is_provided(module, func, plain))
        .then_some(known)
    }

    pub(crate) fn of(module: &Module, func: &Function, call: Inst) -> Option<Self> {
        Self::called(module, func, func.op(call), func.operands(call))
    }

    /// What a mathematical function gives for constants, if it sets no `errno` for them.
    pub(crate) fn fold(self, module: &Module, ty: Type, args: &[Value]) -> Option<Value> {
        let format = Format::of(module.float_kind(ty)?)?;
        let bits =
            args.iter().map(|it| module.const_bits(it.as_const()?)).collect::<Option<Vec<_>>>()?;
        let result = semantics::libm::without_error(self, format, &bits)?;
        Some(module.const_from_bits(ty, result.to_bits())?.into())
    }
}

impl CallingConv {
    /// Arm's conventions pass a library function's arguments as C's does there.
    fn is_like_c(self) -> bool {
        matches!(self.0, 0 | 66..=68)
    }
}

pub(crate) fn int_type(module: &Module) -> Type {
    let is_small = module.triple.starts_with("avr") || module.triple.starts_with("msp430");
    module.int_type(if is_small { 16 } else { 32 })
}

pub(crate) fn size_type(module: &Module) -> Type {
    module.int_type(module.data_layout.index_bits(0))
}

/// Whether this call of the library would do nothing but return, whatever its attributes allow.
pub(crate) fn is_idle(module: &Module, func: &Function, call: Inst) -> bool {
    let args = func.call_args(call);
    match Libc::of(module, func, call) {
        Some(function) if function.is_math() => {
            func.will_return(module, call)
                && !func.call_has_attr(module, call, AttrKind::StrictFp)
                && function.fold(module, func.ty(call), args).is_some()
        }
        _ => Heap::of(module, func, call).is_some_and(|it| match it.releases {
            Some(pointer) => {
                !it.allocates && (module.is_zero(pointer) || module.is_undef_or_poison(pointer))
            }
            None => it.allocates,
        }),
    }
}
