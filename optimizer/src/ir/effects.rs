//! What an instruction may do besides computing its result.

use super::{
    AttrKind, AttrSet, AttrValue, ConstData, Flags, Function, Inst, Intrinsic, Module, Opcode,
    Value, keyword_enum,
};
use crate::analysis::constrained::{Constrained, Exceptions};
use crate::analysis::library;

/// Each marker looks at all the others, so an object with more than this keeps them.
const MAX_LIFETIME_MARKERS: usize = 64;

keyword_enum! {
    /// Whether memory may be read (bit 0) and written (bit 1).
    ModRef {
        None = "none",
        Read = "read",
        Write = "write",
        ReadWrite = "readwrite",
    }
}

/// The kinds of memory that a `memory(...)` attribute tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryKind {
    Argument,
    Inaccessible,
    Errno,
    Target0,
    Target1,
    Other,
}

impl MemoryKind {
    /// The kinds that have a label, in the order of printing.
    pub(crate) const LABELS: [(&str, Self); 5] = [
        ("argmem", Self::Argument),
        ("inaccessiblemem", Self::Inaccessible),
        ("errnomem", Self::Errno),
        ("target_mem0", Self::Target0),
        ("target_mem1", Self::Target1),
    ];
}

/// A [`ModRef`] for each [`MemoryKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryEffects(u16);

impl MemoryEffects {
    pub(crate) const NONE: Self = Self::everywhere(ModRef::None);
    pub(crate) const READ: Self = Self::everywhere(ModRef::Read);
    pub(crate) const WRITE: Self = Self::everywhere(ModRef::Write);
    pub(crate) const ANY: Self = Self::everywhere(ModRef::ReadWrite);

    pub(crate) const fn everywhere(access: ModRef) -> Self {
        Self(access as u16 * 0b01_01_01_01_01_01)
    }

    pub(crate) fn with(self, kind: MemoryKind, access: ModRef) -> Self {
        let shift = kind as u8 * 2;
        Self(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    pub(crate) fn on(self, kind: MemoryKind) -> ModRef {
        let accesses = [ModRef::None, ModRef::Read, ModRef::Write, ModRef::ReadWrite];
        accesses[usize::from(self.0 >> (kind as u8 * 2) & 3)]
    }

    pub(crate) fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn reads(self) -> bool {
        self.intersect(Self::READ) != Self::NONE
    }

    pub(crate) fn writes(self) -> bool {
        self.intersect(Self::WRITE) != Self::NONE
    }

    /// The limit that one of LLVM 14's function attributes sets.
    pub(crate) fn of_legacy_attribute(kind: AttrKind) -> Option<Self> {
        let only = |kind| Self::NONE.with(kind, ModRef::ReadWrite);
        Some(match kind {
            AttrKind::ReadNone => Self::NONE,
            AttrKind::ReadOnly => Self::READ,
            AttrKind::WriteOnly => Self::WRITE,
            AttrKind::ArgMemOnly => only(MemoryKind::Argument),
            AttrKind::InaccessibleMemOnly => only(MemoryKind::Inaccessible),
            AttrKind::InaccessibleMemOrArgMemOnly => {
                only(MemoryKind::Argument).union(only(MemoryKind::Inaccessible))
            }
            _ => return None,
        })
    }

    /// What a function with these attributes may do.
    pub(crate) fn of_attributes(attrs: &AttrSet) -> Self {
        let limits = attrs.iter().filter_map(|attr| match attr {
            super::Attr::Known(_, AttrValue::Memory(effects)) => Some(*effects),
            super::Attr::Known(kind, _) => Self::of_legacy_attribute(*kind),
            super::Attr::String(..) => None,
        });
        limits.fold(Self::ANY, Self::intersect)
    }
}

impl Function {
    fn callee_attrs<'m>(&self, module: &'m Module, call: Inst) -> Option<&'m AttrSet> {
        let callee = module.global(module.as_global(self.callee(call)?)?);
        Some(&callee.as_function()?.attrs.function)
    }

    /// Whether a call, or the function that it calls, has this function attribute.
    pub(crate) fn call_has_attr(&self, module: &Module, call: Inst, kind: AttrKind) -> bool {
        self.op(call).call().is_some_and(|info| info.attrs.function.has(kind))
            || self.callee_attrs(module, call).is_some_and(|attrs| attrs.has(kind))
    }

    /// The memory that `inst` may touch. Ordered and volatile accesses both read and write.
    pub(crate) fn memory_effects(&self, module: &Module, inst: Inst) -> MemoryEffects {
        let op = self.op(inst);
        match op.opcode {
            Opcode::Load if op.is_unordered_access() => MemoryEffects::READ,
            Opcode::Store if op.is_unordered_access() => MemoryEffects::WRITE,
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                MemoryEffects::ANY
            }
            Opcode::VaArg | Opcode::CatchPad | Opcode::CatchRet => MemoryEffects::ANY,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.call_effects(module, inst),
            _ => MemoryEffects::NONE,
        }
    }

    fn call_effects(&self, module: &Module, call: Inst) -> MemoryEffects {
        let Some(info) = self.op(call).call() else { return MemoryEffects::ANY };
        let declared = self.callee_attrs(module, call).map(MemoryEffects::of_attributes);
        let mut callee = declared.unwrap_or(MemoryEffects::ANY);
        if info.intrinsic != Some(Intrinsic::Assume) {
            for bundle in &info.bundles {
                callee = callee.union(match &*bundle.tag {
                    "ptrauth" | "kcfi" => MemoryEffects::NONE,
                    "deopt" | "funclet" => MemoryEffects::READ,
                    _ => MemoryEffects::ANY,
                });
            }
        }
        MemoryEffects::of_attributes(&info.attrs.function).intersect(callee)
    }

    pub(crate) fn may_read_memory(&self, module: &Module, inst: Inst) -> bool {
        self.memory_effects(module, inst).reads()
    }

    pub(crate) fn may_write_memory(&self, module: &Module, inst: Inst) -> bool {
        self.memory_effects(module, inst).writes()
    }

    pub(crate) fn may_throw(&self, module: &Module, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Call | Opcode::Invoke => !self.call_has_attr(module, inst, AttrKind::NoUnwind),
            Opcode::Resume | Opcode::CleanupRet | Opcode::CatchSwitch => true,
            _ => false,
        }
    }

    pub(crate) fn will_return(&self, module: &Module, inst: Inst) -> bool {
        match self.opcode(inst) {
            Opcode::Store => !self.flags(inst).contains(Flags::VOLATILE),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                self.call_has_attr(module, inst, AttrKind::WillReturn)
            }
            _ => true,
        }
    }

    /// Whether whatever follows `inst` is sure to run once it has started.
    pub(crate) fn always_continues(&self, module: &Module, inst: Inst) -> bool {
        !matches!(self.opcode(inst), Opcode::Ret | Opcode::Unreachable | Opcode::CatchPad)
            && !self.may_throw(module, inst)
            && self.will_return(module, inst)
    }

    pub(crate) fn has_side_effects(&self, module: &Module, inst: Inst) -> bool {
        self.may_write_memory(module, inst)
            || self.may_throw(module, inst)
            || !self.will_return(module, inst)
    }

    /// Whether `inst` is unused and can be erased.
    pub(crate) fn is_trivially_dead(&self, module: &Module, inst: Inst) -> bool {
        self.is_unused(inst) && self.is_removable_if_unused(module, inst)
    }

    pub(crate) fn is_removable_if_unused(&self, module: &Module, inst: Inst) -> bool {
        let opcode = self.opcode(inst);
        if opcode.is_terminator() || opcode.is_exception_pad() {
            return false;
        }
        match self.intrinsic(inst) {
            Some(Intrinsic::DbgValue | Intrinsic::DbgDeclare | Intrinsic::DbgLabel) => false,
            Some(
                Intrinsic::StackSave
                | Intrinsic::LaunderInvariantGroup
                | Intrinsic::AllowRuntimeCheck
                | Intrinsic::AllowUbsanCheck,
            ) => true,
            Some(Intrinsic::Assume | Intrinsic::Guard) => {
                let says_more = self.op(inst).call().is_some_and(|call| {
                    call.intrinsic == Some(Intrinsic::Assume)
                        && call.bundles.iter().any(|bundle| &*bundle.tag != "ignore")
                });
                !says_more && self.operand(inst, 0) == module.const_bool(true).into()
            }
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => self
                .call_args(inst)
                .last()
                .is_some_and(|&it| self.has_only_lifetime_markers(module, it)),
            _ if !self.has_side_effects(module, inst) => true,
            _ if opcode == Opcode::Call => {
                library::is_idle(module, self, inst)
                    || Constrained::of(module, self, inst)
                        .is_some_and(|it| it.exceptions != Exceptions::Strict)
            }
            _ => self.loads_a_constant(module, inst),
        }
    }

    fn has_only_lifetime_markers(&self, module: &Module, pointer: Value) -> bool {
        let is_marker = |user| {
            matches!(self.intrinsic(user), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
        };
        let is_object =
            matches!(pointer, Value::Arg(_)) || self.defined_by(pointer, Opcode::Alloca).is_some();
        let is_small = self.use_count(pointer) <= MAX_LIFETIME_MARKERS;
        module.is_undef_or_poison(pointer)
            || is_object && is_small && self.users(pointer).all(is_marker)
    }

    /// An atomic load of memory that never changes orders nothing.
    fn loads_a_constant(&self, module: &Module, inst: Inst) -> bool {
        self.opcode(inst) == Opcode::Load
            && !self.flags(inst).contains(Flags::VOLATILE)
            && module
                .as_global(self.operand(inst, 0))
                .and_then(|global| module.global(global).as_variable())
                .is_some_and(|variable| variable.constant)
    }

    /// Whether `inst` may run where it did not before: it has no effect and cannot be undefined.
    pub(crate) fn is_speculatable(&self, module: &Module, inst: Inst) -> bool {
        let opcode = self.opcode(inst);
        if opcode.is_int_division() {
            let signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
            let divisor = module.splat_lane(self.operand(inst, 1));
            return matches!(divisor.map(|lane| module.const_data(lane)),
                Some(ConstData::Int(int)) if !(int.is_zero() || signed && int.is_all_ones()));
        }
        match opcode {
            Opcode::Call => self.call_has_attr(module, inst, AttrKind::Speculatable),
            Opcode::Phi | Opcode::Alloca => false,
            _ if opcode.is_terminator() || opcode.is_exception_pad() => false,
            _ => self.memory_effects(module, inst) == MemoryEffects::NONE,
        }
    }
}
