//! Reads LLVM's textual IR into a [`Module`].
//!
//! The reader checks only what it must to build the module. The rules of types and of control flow
//! are the verifier's, and a pass may run only on a module that the verifier has accepted.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug_info;
mod expressions;
mod finish;
mod floats;
mod globals;
mod instructions;
mod lexer;
mod memory;
mod metadata;

mod parser;
mod terminators;
mod types;
mod upgrade;

use lexer::{Lexer, Token};
use parser::Parser;

use crate::diagnostic::Diagnostic;
use crate::ir::{Dialect, Module};

/// How deep types, constants and metadata may be nested.
const MAX_NESTING: usize = 200;
const MAX_VECTOR_LEN: u32 = 1 << 16;

/// What the command line puts in place of the module's own `target` lines and dialect.
#[derive(Default)]
pub(crate) struct Overrides {
    pub(crate) triple: Option<String>,
    pub(crate) data_layout: Option<String>,
    /// The oldest dialect that the module may be kept in.
    pub(crate) dialect: Dialect,
}

/// Reads a module from a file called `name`.
pub(crate) fn read(text: &[u8], name: &str) -> Result<Module, Diagnostic> {
    read_with(text, name, &Overrides::default())
}

pub(crate) fn read_with(text: &[u8], name: &str, with: &Overrides) -> Result<Module, Diagnostic> {
    if let Some(cause) = unreadable(text) {
        return Err(Diagnostic::without_place(cause));
    }
    let mut parser = Parser::new(text, name);
    parser.module.dialect = with.dialect;
    match parser.module(with) {
        Ok(()) => Ok(parser.module),
        // The first `*` stops the attempt with opaque pointers, unless `ptr` is used too.
        Err(_) if parser.wants_typed_pointers => {
            let mut parser = Parser::new(text, name);
            parser.module.typed_pointers = true;
            parser.module(with).map(|()| parser.module)
        }
        Err(error) => Err(error),
    }
}

fn unreadable(text: &[u8]) -> Option<&'static str> {
    match text {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some("the file is UTF-16; save it as UTF-8"),
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            Some("the file is bitcode, and only textual IR can be read; convert it with llvm-dis")
        }
        _ if u32::try_from(text.len()).is_err() => Some("the file is larger than 4 GiB"),
        _ => None,
    }
}

fn mentions_opaque_pointers(text: &[u8]) -> bool {
    let mut lexer = Lexer::new(text);
    let tokens = std::iter::repeat_with(|| lexer.next().0);
    tokens.take_while(|&token| token != Token::End).any(|token| token == Token::Word("ptr"))
}
