//! A module: the globals, and the types, constants and metadata that its functions share.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::interner::Interner;
use super::types::Types;
use super::{
    Align, AttrList, Comdat, Const, ConstData, DataLayout, Dialect, Function, FunctionDecl, Global,
    GlobalData, GlobalKind, Inst, Linkage, Metadata, NamedStruct, Text, Type, TypeData, Variable,
};

#[derive(Default)]
pub(crate) struct Module {
    /// The name of the file that the module was read from.
    pub(crate) id: String,
    pub(crate) source_filename: Text,
    pub(crate) triple: Text,
    pub(crate) data_layout: DataLayout,
    /// The lines of `module asm`.
    pub(crate) asm: Vec<Text>,
    /// Whether the module is written in LLVM 14's style, with `i8*` for `ptr`.
    pub(crate) typed_pointers: bool,
    pub(crate) dialect: Dialect,
    pub(crate) named_structs: Vec<NamedStruct>,
    pub(crate) comdats: Vec<Comdat>,
    pub(crate) metadata: Metadata,
    pub(super) types: Types,
    pub(super) constants: Interner<(Type, ConstData)>,
    globals: PrimaryMap<Global, GlobalData>,
    /// The globals that are part of the module, in the order of printing.
    order: Vec<Global>,
    by_name: FxHashMap<Text, Global>,
    names_made_unique: u32,
}

impl Module {
    /// Notes that the module uses something that needs this dialect.
    pub(crate) fn require(&mut self, dialect: impl Into<Dialect>) {
        if dialect.into() == Dialect::Llvm22 {
            self.dialect = Dialect::Llvm22;
        }
    }

    pub(crate) fn global(&self, global: Global) -> &GlobalData {
        &self.globals[global]
    }

    pub(crate) fn global_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.globals[global]
    }

    pub(crate) fn globals(&self) -> &[Global] {
        &self.order
    }

    pub(crate) fn global_named(&self, name: &str) -> Option<Global> {
        self.by_name.get(name).copied()
    }

    /// Adds a global, whose name must be free, after all the others.
    pub(crate) fn add_global(&mut self, data: GlobalData) -> Global {
        let global = self.reserve_global();
        self.define_global(global, data);
        global
    }

    /// Adds a private constant array, and returns its address.
    pub(crate) fn add_text(&mut self, bytes: &[u8]) -> Const {
        let ty = self.intern_type(TypeData::Array { element: Type::I8, len: bytes.len() as u64 });
        let elements: Vec<Const> =
            bytes.iter().map(|&it| self.const_i64(Type::I8, it.into())).collect();
        let variable = Variable {
            constant: true,
            initializer: Some(self.const_aggregate(ty, &elements)),
            ..Variable::default()
        };
        let mut name = "str".to_owned();
        while self.global_named(&name).is_some() {
            self.names_made_unique += 1;
            name = format!("str.{}", self.names_made_unique);
        }
        let global = self.add_global(GlobalData {
            linkage: Linkage::Private,
            unnamed_addr: Some("unnamed_addr"),
            align: Some(Align::ONE),
            address_space: self.data_layout.globals_address_space,
            ..GlobalData::new(name.into(), ty, GlobalKind::Variable(variable))
        });
        self.global_address(global)
    }

    /// A handle for a global that is used before it is defined.
    pub(crate) fn reserve_global(&mut self) -> Global {
        let kind = GlobalKind::Function(FunctionDecl::default());
        self.globals.push(GlobalData::new(Text::default(), Type::VOID, kind))
    }

    pub(crate) fn define_global(&mut self, global: Global, data: GlobalData) {
        if !data.name.is_empty() {
            self.by_name.insert(data.name.clone(), global);
        }
        self.globals[global] = data;
        self.order.push(global);
    }

    /// Takes a global that nothing uses out of the module.
    pub(crate) fn remove_global(&mut self, global: Global) {
        self.by_name.remove(&self.globals[global].name);
        self.order.retain(|&other| other != global);
    }

    /// Gives a global a free name, and moves it after all the others.
    pub(crate) fn rename_global(&mut self, global: Global, name: Text) {
        self.remove_global(global);
        self.by_name.insert(name.clone(), global);
        self.globals[global].name = name;
        self.order.push(global);
    }

    pub(crate) fn body_mut(&mut self, global: Global) -> Option<&mut Function> {
        self.global_mut(global).as_function_mut()?.body.as_deref_mut()
    }

    /// A function's body; `None` for a declaration, and while the body is taken.
    pub(crate) fn body(&self, global: Global) -> Option<&Function> {
        self.global(global).as_function()?.body.as_deref()
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Function> {
        self.order.iter().filter_map(|&global| self.body(global))
    }

    /// Takes a body out, so that it and the module can both be changed.
    pub(crate) fn take_body(&mut self, global: Global) -> Option<Box<Function>> {
        self.global_mut(global).as_function_mut()?.body.take()
    }

    pub(crate) fn set_body(&mut self, body: Box<Function>) {
        if let Some(function) = self.global_mut(body.global).as_function_mut() {
            function.is_definition = true;
            function.body = Some(body);
        }
    }

    /// The attributes of the function that `body` belongs to, and of its parameters and result.
    pub(crate) fn attrs_of(&self, body: &Function) -> &AttrList {
        &self.global(body.global).as_function().expect("a body belongs to a function").attrs
    }

    /// The function that `call` calls directly, and with that function's own type.
    pub(crate) fn called_function(&self, body: &Function, call: Inst) -> Option<Global> {
        let global = self.as_global(body.callee(call)?)?;
        let data = self.global(global);
        data.as_function()?;
        (data.value_type == body.op(call).call()?.function_type).then_some(global)
    }
}
