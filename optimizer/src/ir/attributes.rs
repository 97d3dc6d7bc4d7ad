//! Attributes of functions, parameters, results and calls.

use super::{MemoryEffects, Text, Type, keyword_enum};
use crate::int::Int;

/// What follows an attribute's keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AttrForm {
    Bare,
    Typed,
    /// A parenthesized number.
    Number,
    /// A syntax of its own.
    Special,
}

keyword_enum! {
    /// The attributes that LLVM knows, in the order in which it prints them.
    AttrKind {
        AllocAlign = "allocalign",
        AllocPtr = "allocptr",
        AlwaysInline = "alwaysinline",
        // LLVM 14's spellings of `memory(...)`, kept only in modules with typed pointers.
        ArgMemOnly = "argmemonly",
        Builtin = "builtin",
        Cold = "cold",
        Convergent = "convergent",
        CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        CoroElideSafe = "coro_elide_safe",
        DeadOnReturn = "dead_on_return",
        DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation",
        FnRetThunkExtern = "fn_ret_thunk_extern",
        Hot = "hot",
        HybridPatchable = "hybrid_patchable",
        ImmArg = "immarg",
        InReg = "inreg",
        InaccessibleMemOnly = "inaccessiblememonly",
        InaccessibleMemOrArgMemOnly = "inaccessiblemem_or_argmemonly",
        InlineHint = "inlinehint",
        JumpTable = "jumptable",
        MinSize = "minsize",
        MustProgress = "mustprogress",
        Naked = "naked",
        Nest = "nest",
        NoAlias = "noalias",
        NoBuiltin = "nobuiltin",
        NoCallback = "nocallback",
        NoCapture = "nocapture",
        NoCfCheck = "nocf_check",
        NoCreateUndefOrPoison = "nocreateundeforpoison",
        NoDivergenceSource = "nodivergencesource",
        NoDuplicate = "noduplicate",
        NoExt = "noext",
        NoFree = "nofree",
        NoImplicitFloat = "noimplicitfloat",
        NoInline = "noinline",
        NoMerge = "nomerge",
        NoProfile = "noprofile",
        NoRecurse = "norecurse",
        NoRedZone = "noredzone",
        NoReturn = "noreturn",
        NoSanitizeBounds = "nosanitize_bounds",
        NoSanitizeCoverage = "nosanitize_coverage",
        NoSync = "nosync",
        NoUndef = "noundef",
        NoUnwind = "nounwind",
        NonLazyBind = "nonlazybind",
        NonNull = "nonnull",
        NullPointerIsValid = "null_pointer_is_valid",
        OptForFuzzing = "optforfuzzing",
        OptDebug = "optdebug",
        OptSize = "optsize",
        OptNone = "optnone",
        PresplitCoroutine = "presplitcoroutine",
        ReadNone = "readnone",
        ReadOnly = "readonly",
        Returned = "returned",
        ReturnsTwice = "returns_twice",
        SignExt = "signext",
        SafeStack = "safestack",
        SanitizeAddress = "sanitize_address",
        SanitizeAllocToken = "sanitize_alloc_token",
        SanitizeHwAddress = "sanitize_hwaddress",
        SanitizeMemTag = "sanitize_memtag",
        SanitizeMemory = "sanitize_memory",
        SanitizeNumericalStability = "sanitize_numerical_stability",
        SanitizeRealtime = "sanitize_realtime",
        SanitizeRealtimeBlocking = "sanitize_realtime_blocking",
        SanitizeThread = "sanitize_thread",
        SanitizeType = "sanitize_type",
        ShadowCallStack = "shadowcallstack",
        SkipProfile = "skipprofile",
        Speculatable = "speculatable",
        SpeculativeLoadHardening = "speculative_load_hardening",
        Ssp = "ssp",
        SspReq = "sspreq",
        SspStrong = "sspstrong",
        StrictFp = "strictfp",
        SwiftAsync = "swiftasync",
        SwiftError = "swifterror",
        SwiftSelf = "swiftself",
        WillReturn = "willreturn",
        Writable = "writable",
        WriteOnly = "writeonly",
        ZeroExt = "zeroext",
        ByRef = "byref",
        ByVal = "byval",
        ElementType = "elementtype",
        InAlloca = "inalloca",
        Preallocated = "preallocated",
        StructRet = "sret",
        Align = "align",
        AllocKind = "allockind",
        AllocSize = "allocsize",
        Captures = "captures",
        Dereferenceable = "dereferenceable",
        DereferenceableOrNull = "dereferenceable_or_null",
        Memory = "memory",
        NoFpClass = "nofpclass",
        AlignStack = "alignstack",
        UwTable = "uwtable",
        VScaleRange = "vscale_range",
        Range = "range",
        Initializes = "initializes",
    }
}

impl AttrKind {
    pub(crate) fn form(self) -> AttrForm {
        match self {
            Self::Dereferenceable | Self::DereferenceableOrNull => AttrForm::Number,
            _ if self < Self::ByRef => AttrForm::Bare,
            _ if self < Self::Align => AttrForm::Typed,
            _ => AttrForm::Special,
        }
    }
}

/// The keywords of `nofpclass` and their bits. One that implies others comes before them.
#[rustfmt::skip]
pub(crate) const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff), ("nan", 0x3), ("snan", 0x1), ("qnan", 0x2),
    ("inf", 0x204), ("ninf", 0x4), ("pinf", 0x200), ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40),
    ("sub", 0x90), ("nsub", 0x10), ("psub", 0x80), ("norm", 0x108), ("nnorm", 0x8), ("pnorm", 0x100),
];

/// The keywords of `captures` and their bits. One that implies another comes before it.
pub(crate) const CAPTURE_COMPONENTS: &[(&str, u8)] = &[
    ("address", 0b11),
    ("address_is_null", 0b1),
    ("provenance", 0b1100),
    ("read_provenance", 0b100),
];

/// What a callee may keep of a pointer, as bits of [`CAPTURE_COMPONENTS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Captures {
    pub(crate) by_returning: u8,
    pub(crate) otherwise: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum AttrValue {
    Captures(Captures),
    None,
    /// An alignment, a number of bytes, or the bits of `nofpclass` as `llvm.is.fpclass` has them.
    Number(u64),
    Type(Type),
    Memory(MemoryEffects),
    /// `allocsize` and `vscale_range`.
    Pair(u32, Option<u32>),
    /// The half-open bounds of `range`, which may wrap.
    Range(Box<(Int, Int)>),
    /// Arguments that no pass reads, as they are printed between the parentheses.
    Opaque(Text),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Attr {
    Known(AttrKind, AttrValue),
    /// `"key"="value"`; the value may be empty.
    String(Text, Text),
}

impl Attr {
    fn sort_key(&self) -> Result<AttrKind, &str> {
        match self {
            Attr::Known(kind, _) => Ok(*kind),
            Attr::String(key, _) => Err(key),
        }
    }
}

impl From<AttrKind> for Attr {
    fn from(kind: AttrKind) -> Attr {
        Attr::Known(kind, AttrValue::None)
    }
}

/// The attributes in one position, in the order of printing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AttrSet(Vec<Attr>);

impl AttrSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Attr> {
        self.0.iter()
    }

    pub(crate) fn get(&self, kind: AttrKind) -> Option<&AttrValue> {
        self.0.iter().find_map(|attr| match attr {
            Attr::Known(other, value) if *other == kind => Some(value),
            _ => None,
        })
    }

    pub(crate) fn has(&self, kind: AttrKind) -> bool {
        self.get(kind).is_some()
    }

    pub(crate) fn number(&self, kind: AttrKind) -> Option<u64> {
        if let AttrValue::Number(number) = self.get(kind)? { Some(*number) } else { None }
    }

    pub(crate) fn range(&self) -> Option<&(Int, Int)> {
        if let AttrValue::Range(range) = self.get(AttrKind::Range)? { Some(range) } else { None }
    }

    /// Whether a parameter's attributes let the function return a pointer that is based on it.
    pub(crate) fn may_be_returned(&self) -> bool {
        match self.get(AttrKind::Captures) {
            Some(AttrValue::Captures(captures)) => captures.by_returning & 0b100 != 0,
            _ => !self.has(AttrKind::NoCapture),
        }
    }

    /// Gives the attributes LLVM 22's spelling.
    pub(crate) fn modernize(&mut self) {
        if self.remove(AttrKind::NoCapture) {
            self.insert(Attr::Known(AttrKind::Captures, AttrValue::Captures(Captures::default())));
        }
    }

    pub(crate) fn string(&self, key: &str) -> Option<&str> {
        self.0.iter().find_map(|attr| match attr {
            Attr::String(other, value) if **other == *key => Some(&**value),
            _ => None,
        })
    }

    /// Adds an attribute, in place of any of the same kind.
    pub(crate) fn insert(&mut self, attr: impl Into<Attr>) {
        let attr = attr.into();
        match self.0.binary_search_by(|other| other.sort_key().cmp(&attr.sort_key())) {
            Ok(index) => self.0[index] = attr,
            Err(index) => self.0.insert(index, attr),
        }
    }

    pub(crate) fn extend(&mut self, other: &AttrSet) {
        other.iter().for_each(|attr| self.insert(attr.clone()));
    }

    /// Removes an attribute, and tells whether it was there.
    pub(crate) fn remove(&mut self, kind: AttrKind) -> bool {
        let len = self.0.len();
        self.0.retain(|attr| attr.sort_key() != Ok(kind));
        self.0.len() < len
    }
}

/// The attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AttrList {
    pub(crate) function: AttrSet,
    pub(crate) result: AttrSet,
    /// Stops at the last parameter that has any.
    params: Vec<AttrSet>,
}

impl AttrList {
    pub(crate) fn param(&self, index: usize) -> &AttrSet {
        const EMPTY: &AttrSet = &AttrSet(Vec::new());
        self.params.get(index).unwrap_or(EMPTY)
    }

    pub(crate) fn set_param(&mut self, index: usize, attrs: AttrSet) {
        if index >= self.params.len() {
            if attrs.is_empty() {
                return;
            }
            self.params.resize(index + 1, AttrSet::default());
        }
        self.params[index] = attrs;
        while self.params.pop_if(|last| last.is_empty()).is_some() {}
    }

    pub(crate) fn modernize(&mut self) {
        self.params.iter_mut().for_each(AttrSet::modernize);
    }

    pub(crate) fn add_to_param(&mut self, index: usize, attr: impl Into<Attr>) {
        let mut attrs = self.param(index).clone();
        attrs.insert(attr);
        self.set_param(index, attrs);
    }

    pub(crate) fn remove_param(&mut self, index: usize) {
        if index < self.params.len() {
            self.params.remove(index);
            while self.params.pop_if(|last| last.is_empty()).is_some() {}
        }
    }

    /// Every set in the list.
    pub(crate) fn sets(&self) -> impl Iterator<Item = &AttrSet> {
        [&self.function, &self.result].into_iter().chain(&self.params)
    }
}
