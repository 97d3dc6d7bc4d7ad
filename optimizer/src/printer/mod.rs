//! Prints a module as `opt -S` does.

mod attributes;
mod calls;
mod constants;
mod globals;
mod instructions;
mod metadata;
mod numbering;
mod struct_order;
mod types;

use std::fmt::Write;

use numbering::{Locals, Numbering};
pub(crate) use types::aggregate_brackets;

use crate::ir::{Const, Function, Inst, Module, Type};

struct Printer<'a> {
    module: &'a Module,
    out: String,
    numbering: Numbering<'a>,
    /// The function being printed, and the numbers of its unnamed values.
    body: Option<(&'a Function, Locals)>,
}

pub(crate) fn print_module(module: &Module) -> String {
    let mut printer = Printer::for_module(module);
    printer.whole_module();
    printer.out
}

/// One function, which may be out of its module.
pub(crate) fn print_function(module: &Module, func: &Function) -> String {
    let mut printer = Printer::for_module(module);
    printer.function(func.global, Some(func));
    printer.out
}

/// One instruction for a message. It takes time in proportion to the function's size only if an
/// unnamed value is involved.
pub(crate) fn print_inst(module: &Module, func: &Function, inst: Inst) -> String {
    let mut printer = Printer::new(module);
    printer.body = Some((func, Locals::default()));
    printer.instruction(func, inst);
    printer.out
}

/// A constant without its type.
pub(crate) fn print_constant(module: &Module, constant: Const) -> String {
    let mut printer = Printer::new(module);
    printer.constant(constant);
    printer.out
}

pub(crate) fn type_name(module: &Module, ty: Type) -> String {
    let mut printer = Printer::new(module);
    printer.ty(ty);
    printer.out
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        Self { module, out: String::new(), numbering: Numbering::default(), body: None }
    }

    fn for_module(module: &'a Module) -> Self {
        Self { numbering: Numbering::new(module), ..Self::new(module) }
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn show(&mut self, value: impl std::fmt::Display) {
        // Writing to a `String` cannot fail.
        let _ = write!(self.out, "{value}");
    }

    /// A space, then `word`.
    fn word(&mut self, word: &str) {
        self.out.push(' ');
        self.out.push_str(word);
    }

    fn quoted(&mut self, text: &str) {
        self.out.extend(["\"", text, "\""]);
    }

    /// A name after its sigil, in quotes if it needs them.
    fn name(&mut self, sigil: &str, name: &str) {
        let is_plain =
            |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_');
        self.text(sigil);
        if name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit()) {
            self.text(name);
        } else {
            self.quoted(name);
        }
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            each(self, item);
        }
    }

    /// A list between two brackets.
    fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        each: impl FnMut(&mut Self, T),
    ) {
        self.text(open);
        self.list(items, each);
        self.text(close);
    }
}
