//! Which tools are nominated to start warm, and keeping a held tool out of a command's way. What a
//! nominated tool does before `main` decides whether it is held.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use alight_process::{Layouts, Released, Stop};
use alight_test_text::command::outline::program_start;

use crate::{Shell, Trace, stand_ins};

const LLVM_TOOLS: &str = "opt llc lli clang clang++ flang flang-new lld ld.lld ld64.lld lld-link \
    wasm-ld dsymutil obj2yaml yaml2obj";
const LLVM_FAMILIES: [&str; 3] = ["llvm-", "mlir-", "clang-"];

/// A job's leave to start tools warm.
pub struct Warming<'a> {
    /// Shared by all the jobs of one test.
    pub layouts: &'a Layouts,
    /// Programs to hold from their first start, besides LLVM's.
    pub chosen: Vec<&'a str>,
    /// Hold LLVM's tools from their first start too.
    pub is_eager: bool,
}

impl Warming<'_> {
    /// Nothing if `program` is not nominated, and otherwise whether it is from its first start.
    pub(crate) fn eagerness(&self, program: &Path) -> Option<bool> {
        let name = program.file_name();
        let is_chosen = self.chosen.iter().any(|chosen| Path::new(chosen).file_name() == name);
        (is_chosen || is_llvm_tool(program)).then_some(is_chosen || self.is_eager)
    }
}

/// Those of a command's `words` and `outputs` that may name a program which it overwrites. LLVM's tools
/// name one another often, and put a new file in an old one's place.
pub(crate) fn written_words<'a>(
    words: Vec<&'a str>,
    outputs: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    let start = program_start(&words);
    let is_harmless =
        is_llvm_tool(Path::new(words[start])) || stand_ins::named_by(words[start]).is_some();
    words.into_iter().skip(start + 1).filter(move |_| !is_harmless).chain(outputs)
}

fn is_llvm_tool(program: &Path) -> bool {
    let name = program.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let unversioned = name
        .rsplit_once('-')
        .filter(|(_, version)| version.parse::<f32>().is_ok())
        .map_or(name, |(name, _)| name);
    LLVM_TOOLS.split(' ').any(|tool| tool == unversioned)
        || LLVM_FAMILIES.iter().any(|family| name.starts_with(family))
}

/// The names of the files that `text` may mention, even if it is a script or a message.
fn file_names(text: &str) -> impl Iterator<Item = &OsStr> {
    let words = text.split(|c: char| c.is_whitespace() || "'\"`‘’=:;&|<>()".contains(c));
    words.filter_map(|word| Path::new(word).file_name())
}

impl Shell {
    /// Lets go of the tools that `words` name, since a held program cannot be overwritten.
    pub(crate) fn release_tools<'a>(&self, words: impl Iterator<Item = &'a str>) -> Released {
        let names: HashSet<&OsStr> = words.flat_map(file_names).collect();
        if names.is_empty() {
            return Released::default();
        }
        self.warm_tools.release(|name| names.contains(name))
    }

    /// A script may try to overwrite a held tool that no command names. Its status then means nothing.
    pub(crate) fn require_no_obstruction(&self, trace: &Trace) -> Result<(), Stop> {
        const BUSY: &str = "Text file busy";
        let errors = trace.commands().chain(&trace.bash).map(|command| &command.stderr);
        let complaints = errors.flat_map(|text| text.lines()).filter(|line| line.contains(BUSY));
        let names: HashSet<&OsStr> = complaints.flat_map(file_names).collect();
        if names.is_empty() || !self.warm_tools.give_up(|name| names.contains(name)) {
            return Ok(());
        }
        let cause = "a command could not overwrite a tool that was held warm; use --no-warm";
        Err(Stop::Fault(cause.to_owned()))
    }
}
