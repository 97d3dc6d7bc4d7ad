//! Global variables, functions, aliases and ifuncs.

use cranelift_entity::entity_impl;

use super::{
    Align, Attachments, AttrList, AttrSet, CallingConv, Const, Function, Intrinsic, Text, Type,
    keyword_enum,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Global(u32);
entity_impl!(Global, "global");

keyword_enum! {
    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may put a different definition in this one's place.
    pub(crate) fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

keyword_enum! {
    #[derive(Default)]
    Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comdat {
    pub(crate) name: Text,
    pub(crate) selection: &'static str,
}

#[derive(Clone)]
pub(crate) struct GlobalData {
    /// Empty for a global that is printed by number.
    pub(crate) name: Text,
    /// The type of the contents; for a function, its function type.
    pub(crate) value_type: Type,
    pub(crate) kind: GlobalKind,
    pub(crate) address_space: u32,
    pub(crate) linkage: Linkage,
    pub(crate) visibility: Visibility,
    pub(crate) dso_local: bool,
    /// `dllimport` or `dllexport`.
    pub(crate) dll_storage: Option<&'static str>,
    /// `thread_local`, with its model if it has one.
    pub(crate) thread_local: Option<&'static str>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub(crate) unnamed_addr: Option<&'static str>,
    pub(crate) section: Option<Text>,
    pub(crate) partition: Option<Text>,
    /// The name of one of the module's comdats.
    pub(crate) comdat: Option<Text>,
    pub(crate) align: Option<Align>,
    pub(crate) attachments: Attachments,
    /// Where in the input the global was written.
    pub(crate) source_offset: usize,
}

#[derive(Clone)]
pub(crate) enum GlobalKind {
    Variable(Variable),
    Function(FunctionDecl),
    Alias(Const),
    IFunc(Const),
}

#[derive(Clone, Default)]
pub(crate) struct Variable {
    pub(crate) constant: bool,
    pub(crate) externally_initialized: bool,
    pub(crate) initializer: Option<Const>,
    pub(crate) code_model: Option<Text>,
    pub(crate) sanitizer_flags: Vec<&'static str>,
    pub(crate) attrs: AttrSet,
}

#[derive(Clone, Default)]
pub(crate) struct FunctionDecl {
    pub(crate) convention: CallingConv,
    pub(crate) attrs: AttrList,
    pub(crate) intrinsic: Option<Intrinsic>,
    pub(crate) gc: Option<Text>,
    pub(crate) prefix: Option<Const>,
    pub(crate) prologue: Option<Const>,
    pub(crate) personality: Option<Const>,
    /// Whether there is a body, even while a pass has borrowed it.
    pub(crate) is_definition: bool,
    /// Reached through [`Module::body`](super::Module::body).
    pub(crate) body: Option<Box<Function>>,
}

impl GlobalData {
    /// An external global with nothing optional set.
    pub(crate) fn new(name: Text, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            value_type,
            kind,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Attachments::default(),
            source_offset: 0,
        }
    }

    pub(crate) fn as_function(&self) -> Option<&FunctionDecl> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub(crate) fn as_function_mut(&mut self) -> Option<&mut FunctionDecl> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub(crate) fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether the address is sure not to be null.
    pub(crate) fn is_never_null(&self) -> bool {
        matches!(self.kind, GlobalKind::Variable(_) | GlobalKind::Function(_))
            && self.linkage != Linkage::ExternWeak
            && self.address_space == 0
    }

    /// What every load from this global sees, if it is a constant that nothing can replace.
    pub(crate) fn constant_initializer(&self) -> Option<Const> {
        let variable = self.as_variable()?;
        let definitive = !variable.externally_initialized && !self.linkage.is_interposable();
        variable.initializer.filter(|_| variable.constant && definitive)
    }
}
