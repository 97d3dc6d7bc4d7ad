//! Types, and the definitions of identified structs.

use super::Printer;
use crate::ir::{FunctionType, Module, Type, TypeData};

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        match ty {
            Type::I1 => self.text("i1"),
            Type::I8 => self.text("i8"),
            Type::I32 => self.text("i32"),
            Type::I64 => self.text("i64"),
            _ => self.uncommon_type(ty),
        }
    }

    fn uncommon_type(&mut self, ty: Type) {
        match self.module.type_data(ty) {
            TypeData::Void => self.text("void"),
            TypeData::Label => self.text("label"),
            TypeData::Metadata => self.text("metadata"),
            TypeData::Token => self.text("token"),
            TypeData::X86Mmx => self.text("x86_mmx"),
            TypeData::X86Amx => self.text("x86_amx"),
            TypeData::Int(width) => self.show(format_args!("i{width}")),
            TypeData::Float(kind) => self.text(kind.keyword()),
            TypeData::Ptr { address_space, pointee } => self.pointer_type(*address_space, *pointee),
            TypeData::Vector { element, len, scalable } => {
                self.text(if *scalable { "<vscale x " } else { "<" });
                self.show(len);
                self.enclosed([" x ", ">"], [*element], Self::ty);
            }
            TypeData::Array { element, len } => {
                self.show(format_args!("[{len}"));
                self.enclosed([" x ", "]"], [*element], Self::ty);
            }
            TypeData::Struct { fields, packed } => self.struct_body(fields, *packed),
            TypeData::Named(index) => match &self.module.named_structs[*index as usize].name {
                Some(name) => self.name("%", name),
                None => {
                    let number = self.numbering.unnamed_structs.add(ty);
                    self.show(format_args!("%{number}"));
                }
            },
            TypeData::Function(signature) => self.function_type(signature),
            TypeData::Target { name, types, ints } => {
                self.show(format_args!("target(\"{name}\""));
                types.iter().for_each(|&it| self.enclosed([", ", ""], [it], Self::ty));
                ints.iter().for_each(|int| self.show(format_args!(", {int}")));
                self.text(")");
            }
        }
    }

    fn pointer_type(&mut self, address_space: u32, pointee: Option<Type>) {
        match pointee {
            Some(pointee) => self.ty(pointee),
            None => self.text("ptr"),
        }
        if address_space != 0 {
            self.show(format_args!(" addrspace({address_space})"));
        }
        if pointee.is_some() {
            self.text("*");
        }
    }

    fn function_type(&mut self, signature: &FunctionType) {
        self.ty(signature.result);
        self.text(" (");
        self.list(signature.params.iter().copied(), Self::ty);
        self.close_parameters(signature.variadic, signature.params.len());
    }

    pub(super) fn close_parameters(&mut self, variadic: bool, count: usize) {
        self.text(match (variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        });
    }

    fn struct_body(&mut self, fields: &[Type], packed: bool) {
        self.enclosed(struct_brackets(fields.is_empty(), packed), fields.iter().copied(), Self::ty);
    }

    pub(super) fn struct_definitions(&mut self) {
        let structs =
            [&*self.numbering.unnamed_structs.items, &self.numbering.named_structs].concat();
        if !structs.is_empty() {
            self.text("\n");
        }
        for ty in structs {
            self.ty(ty);
            self.text(" = type ");
            match self.module.struct_fields(ty) {
                Some((fields, packed)) => self.struct_body(fields, packed),
                None => self.text("opaque"),
            }
            self.text("\n");
        }
    }
}

/// What stands around the elements of a constant struct, array or vector.
pub(crate) fn aggregate_brackets(module: &Module, ty: Type) -> [&'static str; 2] {
    match module.struct_fields(ty) {
        Some((_, packed)) => struct_brackets(false, packed),
        None if module.is_vector(ty) => ["<", ">"],
        None => ["[", "]"],
    }
}

fn struct_brackets(empty: bool, packed: bool) -> [&'static str; 2] {
    match (empty, packed) {
        (true, false) => ["{", "}"],
        (true, true) => ["<{", "}>"],
        (false, false) => ["{ ", " }"],
        (false, true) => ["<{ ", " }>"],
    }
}
