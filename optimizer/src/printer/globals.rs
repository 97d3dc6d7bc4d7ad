//! The top level of a module, and functions down to their blocks.

use rustc_hash::FxHashMap;

use super::Printer;
use super::numbering::{Locals, Sequence, globals_in_order, section};
use crate::ir::{
    Attr, Block, CallingConv, Const, Dialect, Function, FunctionDecl, Global, GlobalData,
    GlobalKind, Linkage, Variable, Visibility,
};

/// The column at which a block's `; preds` comment starts.
const COMMENT_COLUMN: usize = 50;

impl<'a> Printer<'a> {
    pub(super) fn whole_module(&mut self) {
        let module = self.module;
        self.header();
        self.struct_definitions();
        self.comdats();
        let mut last_section = None;
        for global in globals_in_order(module) {
            let data = module.global(global);
            let starts_section =
                last_section.replace(section(&data.kind)) != Some(section(&data.kind));
            if starts_section || data.as_function().is_some() {
                self.text("\n");
            }
            match &data.kind {
                GlobalKind::Variable(variable) => self.variable(global, variable),
                GlobalKind::Alias(target) => self.alias(global, "alias", *target),
                GlobalKind::IFunc(target) => self.alias(global, "ifunc", *target),
                GlobalKind::Function(_) => self.function(global, module.body(global)),
            }
        }
        self.group_definitions();
        self.metadata_definitions();
    }

    fn header(&mut self) {
        let module = self.module;
        if !module.id.contains(['\n', '\r']) {
            self.show(format_args!("; ModuleID = '{}'\n", module.id));
        }
        for (key, value) in [
            ("source_filename", &module.source_filename),
            ("target datalayout", &module.data_layout.text),
            ("target triple", &module.triple),
        ] {
            if !value.is_empty() {
                self.show(format_args!("{key} = \"{value}\"\n"));
            }
        }
        self.text(if module.asm.is_empty() { "" } else { "\n" });
        module.asm.iter().for_each(|line| self.show(format_args!("module asm \"{line}\"\n")));
    }

    /// The comdats in use: those of functions, then those of variables.
    fn comdats(&mut self) {
        let module = self.module;
        let globals = || module.globals().iter().map(|&global| module.global(global));
        let functions = globals().filter(|data| data.as_function().is_some());
        let mut used = Sequence::default();
        functions
            .chain(globals())
            .filter_map(|it| it.comdat.as_deref())
            .for_each(|it| _ = used.add(it));
        let selections: FxHashMap<&str, _> =
            module.comdats.iter().map(|it| (&*it.name, it.selection)).collect();
        for name in used.items {
            self.name("\n$", name);
            self.out.extend([" = comdat ", selections.get(name).unwrap_or(&"any"), "\n"]);
        }
    }

    /// The keywords from the linkage to the DLL storage class, each after a space.
    fn linkage(&mut self, data: &GlobalData) {
        if data.linkage != Linkage::External {
            self.word(data.linkage.keyword());
        }
        let hidden = data.visibility != Visibility::Default;
        let implied = data.linkage.is_local() || hidden && data.linkage != Linkage::ExternWeak;
        let dso_local = (data.dso_local && !implied).then_some("dso_local");
        let visibility = hidden.then(|| data.visibility.keyword());
        [dso_local, visibility, data.dll_storage]
            .into_iter()
            .flatten()
            .for_each(|it| self.word(it));
    }

    fn definition_start(&mut self, global: Global, is_declaration: bool) {
        let data = self.module.global(global);
        self.global_name(global);
        self.text(if is_declaration && data.linkage == Linkage::External {
            " = external"
        } else {
            " ="
        });
        self.linkage(data);
        [data.thread_local, data.unnamed_addr].into_iter().flatten().for_each(|it| self.word(it));
    }

    fn string_property(&mut self, separator: &str, key: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.show(format_args!("{separator}{key} \"{value}\""));
        }
    }

    fn section_and_partition(&mut self, separator: &str, data: &GlobalData) {
        self.string_property(separator, "section", data.section.as_deref());
        self.string_property(separator, "partition", data.partition.as_deref());
    }

    fn comdat_and_alignment(&mut self, separator: &str, data: &GlobalData) {
        if let Some(comdat) = &data.comdat {
            self.out.extend([separator, "comdat"]);
            if *comdat != data.name {
                self.name("($", comdat);
                self.text(")");
            }
        }
        if let Some(align) = data.align {
            self.show(format_args!("{separator}align {}", align.bytes()));
        }
    }

    fn variable(&mut self, global: Global, variable: &'a Variable) {
        let data = self.module.global(global);
        self.definition_start(global, variable.initializer.is_none());
        if data.address_space != 0 {
            self.show(format_args!(" addrspace({})", data.address_space));
        }
        self.text(if variable.externally_initialized { " externally_initialized" } else { "" });
        self.text(if variable.constant { " constant " } else { " global " });
        match variable.initializer {
            Some(initializer) => self.typed_constant(initializer),
            None => self.ty(data.value_type),
        }
        self.section_and_partition(", ", data);
        self.string_property(", ", "code_model", variable.code_model.as_deref());
        variable.sanitizer_flags.iter().for_each(|flag| self.out.extend([", ", flag]));
        self.comdat_and_alignment(", ", data);
        self.attachments(", ", &data.attachments);
        self.group_reference(&variable.attrs);
        self.text("\n");
    }

    fn alias(&mut self, global: Global, word: &str, target: Const) {
        let data = self.module.global(global);
        self.definition_start(global, false);
        self.word(word);
        self.enclosed([" ", ", "], [data.value_type], Self::ty);
        match self.module.as_expr(target) {
            Some(_) => self.constant(target),
            None => self.typed_constant(target),
        }
        self.section_and_partition(", ", data);
        self.text("\n");
    }

    pub(super) fn function(&mut self, global: Global, body: Option<&'a Function>) {
        let data = self.module.global(global);
        let Some(decl) = data.as_function() else { return };
        self.body = body.map(|func| (func, Locals::default()));
        let mut known =
            decl.attrs.function.iter().filter(|it| matches!(it, Attr::Known(..))).peekable();
        if known.peek().is_some() {
            self.text("; Function Attrs:");
            self.attributes(known);
            self.text("\n");
        }
        self.text(if body.is_some() { "define" } else { "declare" });
        if body.is_none() {
            self.attachments(" ", &data.attachments);
        }
        self.linkage(data);
        self.signature(global, decl, body);
        self.function_properties(data, decl);
        if let Some(func) = body {
            self.attachments(" ", &data.attachments);
            self.text(" {");
            func.blocks().for_each(|block| self.block(func, block));
            self.text("}");
        }
        self.text("\n");
        self.body = None;
    }

    pub(super) fn calling_convention(&mut self, convention: CallingConv) {
        if let Some(word) =
            convention.newer_keyword().filter(|_| self.module.dialect == Dialect::Llvm22)
        {
            self.word(&word);
        } else if convention != CallingConv::default() {
            self.show(format_args!(" {convention}"));
        }
    }

    /// The address space of a function or a callee, unless it goes without saying.
    pub(super) fn code_address_space(&mut self, address_space: u32) {
        if address_space != 0 || self.module.data_layout.program_address_space != 0 {
            self.show(format_args!(" addrspace({address_space})"));
        }
    }

    fn signature(&mut self, global: Global, decl: &FunctionDecl, body: Option<&Function>) {
        let Some(signature) = self.module.function_type(self.module.global(global).value_type)
        else {
            return;
        };
        self.calling_convention(decl.convention);
        self.attributes(decl.attrs.result.iter());
        self.enclosed([" ", " "], [signature.result], Self::ty);
        self.global_name(global);
        self.text("(");
        let mut args = body.into_iter().flat_map(Function::args);
        self.list(signature.params.iter().enumerate(), |printer, (index, &ty)| {
            printer.ty(ty);
            printer.attributes(decl.attrs.param(index).iter());
            if let Some(arg) = args.next() {
                printer.local(" %", arg.into());
            }
        });
        self.close_parameters(signature.variadic, signature.params.len());
    }

    fn function_properties(&mut self, data: &GlobalData, decl: &'a FunctionDecl) {
        data.unnamed_addr.into_iter().for_each(|word| self.word(word));
        self.code_address_space(data.address_space);
        self.group_reference(&decl.attrs.function);
        self.section_and_partition(" ", data);
        self.comdat_and_alignment(" ", data);
        self.string_property(" ", "gc", decl.gc.as_deref());
        let constants = [
            (" prefix ", decl.prefix),
            (" prologue ", decl.prologue),
            (" personality ", decl.personality),
        ];
        for (word, constant) in constants {
            if constant.is_some() {
                self.enclosed([word, ""], constant, Self::typed_constant);
            }
        }
    }

    fn block(&mut self, func: &'a Function, block: Block) {
        let is_entry = block == func.entry();
        let line_start = self.out.len() + 1;
        if !is_entry || !func.name(block).is_empty() {
            self.local("\n", block.into());
            self.text(":");
        }
        if !is_entry {
            let padding = COMMENT_COLUMN.saturating_sub(self.out.len() - line_start).max(1);
            self.out.extend(std::iter::repeat_n(' ', padding));
            let mut predecessors = func.predecessors(block).peekable();
            self.text(if predecessors.peek().is_some() {
                "; preds = "
            } else {
                "; No predecessors!"
            });
            self.list(predecessors, |printer, it| printer.local("%", it.into()));
        }
        self.text("\n");
        for inst in func.insts(block) {
            func.debug_records(inst).for_each(|record| self.debug_record(record));
            self.text("  ");
            self.instruction(func, inst);
            self.text("\n");
        }
    }
}
