//! The data model of LLVM IR.
//!
//! A [`Module`] owns what functions share: types, constants, globals and metadata. A [`Function`]
//! is one body: its data flow (operands and use lists), kept apart from its layout (the order of
//! blocks and instructions). Everything is a small `Copy` index into an arena. Types and constants
//! are interned through `&Module`, so equal handles mean equal things.

mod attributes;
mod builder;
mod calling_conv;
mod constants;
mod data_layout;
mod debug_records;
mod dialect;
mod edges;
mod effects;
mod function;
mod globals;
mod indexing;
mod instruction;
mod interner;
mod intrinsics;
mod layout;
mod metadata;
mod metadata_merge;
mod module;
mod names;
mod node_schema;
mod opcode;
mod predicate;
mod text;
mod types;
mod uses;

pub(crate) use attributes::{
    Attr, AttrForm, AttrKind, AttrList, AttrSet, AttrValue, CAPTURE_COMPONENTS, Captures,
    FLOAT_CLASSES,
};
pub(crate) use builder::Builder;
pub(crate) use calling_conv::CallingConv;
pub(crate) use constants::{Const, ConstData, ConstExpr, InlineAsm};
pub(crate) use data_layout::DataLayout;
pub(crate) use debug_records::{DebugRecord, DebugRecordKind, Tracked};
pub(crate) use dialect::Dialect;
pub(crate) use effects::{MemoryEffects, MemoryKind, ModRef};
pub(crate) use function::{Arg, Block, Function, Inst, Value};
pub(crate) use globals::{
    Comdat, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Variable, Visibility,
};
pub(crate) use indexing::IndexStep;
pub(crate) use instruction::{
    Access, Align, AtomicOrdering, Bundle, CallInfo, Detail, Flags, Operation, RmwOp, TailKind,
};
pub(crate) use intrinsics::{Intrinsic, IntrinsicInfo};
pub(crate) use metadata::{Attachments, Field, Meta, MetaData, MetaKind, Metadata, Node};
pub(crate) use module::Module;
pub(crate) use node_schema::{NodeSchema, Presence};
pub(crate) use opcode::{Opcode, OpcodeClass};
pub(crate) use predicate::Predicate;
pub(crate) use text::{Text, escape, unescape};
pub(crate) use types::{FloatKind, FunctionType, NamedStruct, Type, TypeData};
pub(crate) use uses::Use;

/// Declares an enum whose variants are spelt as keywords in the IR.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$vmeta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum $name { $($(#[$vmeta])* $variant,)* }

        impl $name {
            pub(crate) fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub(crate) fn from_keyword(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}
use keyword_enum;
