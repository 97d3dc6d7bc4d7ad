//! Compares two builds of a program function by function, and makes functions report their entry.
//!
//! A rebuild moves everything, so a [`Program`] is read as a graph. Its nodes are functions and pieces
//! of data, and each has a *label*: a hash of its bytes, with every address replaced by what it
//! refers to. A node whose label the other build lacks has changed, and so has whatever can reach it
//! without entering a function that has a [probe](Probes).
//!
//! This crate serves Alight's others, and may change with any release.

mod code;
mod compare;
mod data;
mod functions;
mod graph;
mod image;
mod labels;
mod probes;
mod unwind;

use std::fmt;
use std::io::{Read, Seek};

pub use compare::{Changes, Fingerprint};
use graph::Graph;
use image::Image;
pub use image::{Linkage, loaded_length};
use object::ReadCache;
pub use probes::Probes;

/// The hash of a symbol's name, which is how two builds know the same function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub u64);

impl Name {
    /// That of `symbol`.
    pub fn of(symbol: &[u8]) -> Self {
        Self(hash(symbol) << 1 | u64::from(symbol.starts_with(b"_Z") || symbol.starts_with(b"_R")))
    }

    /// Whether it is a C++ or Rust name, which nobody writes in a call of `dlsym`.
    pub fn is_mangled(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether it is a function that finds a symbol by its name.
    pub fn looks_up_symbols(self) -> bool {
        self == Self::of(b"dlsym") || self == Self::of(b"dlvsym")
    }
}

/// Why a program can only be compared as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is not an x86-64 ELF program or library, or it is damaged.
    Format,
    /// It has no names for its own functions.
    Stripped,
    /// It has a relocation or a layout that is not understood.
    Unusual,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Format => "is not an x86-64 ELF program",
            Self::Stripped => "is stripped",
            Self::Unusual => "has an unknown relocation or layout",
        })
    }
}

impl From<object::Error> for Unreadable {
    fn from(_: object::Error) -> Self {
        Self::Format
    }
}

/// One build of a program or library.
pub struct Program {
    graph: Graph,
    needs: Vec<Name>,
    /// The node of each probe.
    probed: Vec<u32>,
    /// Whether the function of each probe may look up a symbol by its name.
    looks_up_symbols: Vec<bool>,
    always_looks_up_symbols: bool,
}

impl Program {
    /// Reads what is loaded of `file`, and its symbols, on up to `threads` threads.
    pub fn read(file: impl Read + Seek, threads: usize) -> Result<(Self, Probes), Unreadable> {
        let file = ReadCache::new(file);
        let image = Image::read(&file)?;
        let mut functions = functions::read(&image, threads)?;
        let graph = Graph::new(&image, &mut functions);
        let (probes, probed) = Probes::new(&image, &functions, &graph)?;
        let mut program = Self {
            graph,
            needs: image.needs,
            probed,
            looks_up_symbols: Vec::new(),
            always_looks_up_symbols: false,
        };
        program.find_lookups();
        Ok((program, probes))
    }

    /// The function of each probe, in the order of their flags. Static functions may share a name.
    pub fn probed(&self) -> impl ExactSizeIterator<Item = Name> {
        self.probed.iter().map(|node| self.graph.nodes[*node as usize].name.unwrap_or_default())
    }

    /// The function of one probe.
    pub fn probed_at(&self, probe: u32) -> Option<Name> {
        self.graph.nodes[*self.probed.get(probe as usize)? as usize].name
    }

    /// Whether a process that entered these probes' functions may have looked up a symbol by its name.
    pub fn may_look_up_symbols(&self, entered: &[u32]) -> bool {
        self.always_looks_up_symbols
            || entered.iter().any(|probe| self.looks_up_symbols.get(*probe as usize) == Some(&true))
    }

    /// The function's name as its source has it. Nothing if this build has no such function.
    pub fn describe(&self, function: Name) -> Option<String> {
        let symbol = String::from_utf8_lossy(self.graph.function_names.get(&function)?);
        let is_rust = symbol.starts_with("_R") || symbol.ends_with('E') && symbol.contains("17h");
        let rust = rustc_demangle::try_demangle(&symbol).ok().filter(|_| is_rust);
        let cpp = || {
            let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
            let parsed = cpp_demangle::Symbol::new(symbol.as_bytes()).ok();
            parsed.filter(|_| function.is_mangled())?.demangle_with_options(&options).ok()
        };
        Some(
            rust.map(|name| format!("{name:#}")).or_else(cpp).unwrap_or_else(|| symbol.to_string()),
        )
    }

    /// Whether this build has a function of that name.
    pub fn has(&self, function: Name) -> bool {
        self.graph.function_names.contains_key(&function)
    }
}

fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

fn mix(one: u64, other: u64) -> u64 {
    hash(&(u128::from(one) << 64 | u128::from(other)).to_le_bytes())
}
