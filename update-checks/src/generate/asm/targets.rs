//! How each target's assembly marks off a function, and which target a RUN line uses.

use std::collections::HashSet;

use super::Printed;
use super::bounds::{Bounds, End, Heading, Listing, Prologue, Tail};
use super::scrub::Noise;
use super::{special, terse};
use crate::generate::{Fidelity, Run, layout};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::source::Source;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    syntax: Syntax,
    pub noise: Noise,
}

#[derive(Clone, Copy)]
enum Syntax {
    Labelled(Bounds),
    Special(for<'a> fn(&'a str) -> Vec<Printed<'a>>),
}

const fn dialect(
    heading: Heading,
    prologue: &'static [Prologue],
    end: End,
    tail: Tail,
    noise: Noise,
) -> Dialect {
    let syntax = Syntax::Labelled(Bounds { heading, prologue, end, tail });
    Dialect { syntax, noise }
}

const fn special(read: for<'a> fn(&'a str) -> Vec<Printed<'a>>) -> Dialect {
    Dialect { syntax: Syntax::Special(read), noise: Noise::None }
}

/// Starts of triples, and their dialect. The longest start that fits a triple decides.
#[rustfmt::skip]
const TARGETS: &[(&[&str], Dialect)] = {
    use {End::*, Heading::*, Prologue::*, Tail::*};
    const QUIET: Noise = Noise::None;
    const KILLS: Noise = Noise::Kills;
    &[
    (&["x86", "i386", "i686"],
        dialect(Commented("#"), &[BeginLabel, LocalAlias, UnwindInfo, AtFirstBlock], X86, Trimmed, Noise::X86)),
    (&["aarch64", "arm64", "arm64ec"],
        dialect(Commented("//"), &[StartProc], LabelOrComment, NoBlankLines, KILLS)),
    (&["aarch64-apple-darwin", "aarch64-apple-ios", "arm64_32", "arm64e", "arm64-apple-ios", "arm64-apple-macosx"],
        dialect(Commented(";"), &[StartProc], Comment, NoEndProc, KILLS)),
    (&["arm", "thumb"],
        dialect(Bare, &[LocalAlias, FnStart], Label, Whole, KILLS)),
    (&["armv7-apple-ios", "thumbv7-apple-ios"],
        dialect(Underscored, &[], Comment, Whole, KILLS)),
    (&["armv7-apple-darwin"],
        dialect(Exported, &[Indentation], Comment, Whole, KILLS)),
    (&["thumb-macho", "thumbv5-macho"],
        dialect(Underscored, &[StartProcAndIndentation], Directive(".cfi_endproc"), NoLineEnd, KILLS)),
    (&["thumbv7s-apple-darwin"],
        dialect(Underscored, &[], Directive(".data_region"), NoLineEnd, KILLS)),
    (&["thumbv7-apple-darwin"],
        dialect(Underscored, &[], Comment, NoLineEnd, KILLS)),
    (&["amdgcn", "amdgpu", "r600"],
        dialect(Typed, &[], LabelOr(".section"), NoBlankLines, QUIET)),
    (&["ve"],
        dialect(Unquoted, &[LocalAlias, BeginLabel, UpToFirstBlock], Label, Trimmed, QUIET)),
    (&["riscv32", "riscv64"],
        dialect(Commented("#"), &[LocalAlias, BeginLabel, UpToFirstBlock], Label, Trimmed, QUIET)),
    (&["riscv32-apple-none-macho"], dialect(Commented(";"), &[StartProc], Comment, NoEndProc, QUIET)),
    (&["loongarch32", "loongarch64"],
        dialect(Commented("#"), &[BeginLabel, UpToFirstBlock], Label, Trimmed, QUIET)),
    (&["csky"],
        dialect(Unquoted, &[BeginLabel, UpToFirstBlock], Label, Trimmed, KILLS)),
    (&["ppc32", "ppc64", "powerpc"],
        dialect(Announced, &[UpToFirstComment], LabelOrAix, NoTraceback, Noise::PowerPc)),
    (&["mips"], dialect(Commented("#"), &[MipsFrame], Mips, NoSetDirectives, QUIET)),
    (&["bpf"], dialect(Commented("#"), &[StartProc], Label, Trimmed, QUIET)),
    (&["s390x"], dialect(Commented("#"), &[StartProc], Label, NoLineEnd, QUIET)),
    (&["wasm32", "wasm64"], dialect(Commented("#"), &[], LabelOr("end_function"), NoBlankLines, QUIET)),
    (&["hexagon"], dialect(Commented("//"), &[], Label, NoLineEnd, QUIET)),
    (&["avr", "msp430"], dialect(Commented(";"), &[], Label, NoLineEnd, QUIET)),
    (&["m68k"], dialect(Commented(";"), &[LocalAlias], Label, Trimmed, QUIET)),
    (&["lanai"], dialect(Commented("!"), &[StartProc], Label, Trimmed, QUIET)),
    (&["sparc"], dialect(Commented("!"), &[], Label, Trimmed, QUIET)),
    (&["xtensa"], dialect(Commented("#"), &[], Label, NoLineEnd, QUIET)),
    (&["nvptx"], special(special::ptx_functions)),
    (&["spirv"], special(special::spirv_function)),
    ]
};

/// The only values of `-march` that the script knows. It takes any other for x86.
const KNOWN_ARCHITECTURES: &[&str] = &["amdgcn", "r600", "mips", "sparc", "hexagon", "ve"];

impl Dialect {
    pub fn of(
        run: &Run,
        source: &Source,
        options: &ScriptOptions,
        corrects: bool,
    ) -> Result<Self, Problem> {
        if run.option("debug-only") == Some("isel") {
            return Ok(special(special::selection_dags));
        }
        if let Some(triple) = run.option("mtriple").or_else(|| module_triple(source)) {
            let triple = apple_kin(triple).filter(|_| corrects).unwrap_or(triple);
            let unknown =
                || format!("assembly checks cannot be generated for the target '{triple}'");
            return Self::for_triple(triple).ok_or_else(|| Problem::at(run.line, unknown()));
        }
        let architecture = run
            .option("march")
            .or(options.value(Key::DefaultMarch))
            .unwrap_or(std::env::consts::ARCH);
        let is_known =
            corrects || KNOWN_ARCHITECTURES.iter().any(|known| architecture.starts_with(known));
        Ok(Self::for_triple(architecture).filter(|_| is_known).unwrap_or(TARGETS[0].1))
    }

    fn for_triple(triple: &str) -> Option<Self> {
        let starts = TARGETS
            .iter()
            .flat_map(|(starts, dialect)| starts.iter().map(move |start| (start, dialect)));
        let fitting = starts.filter(|(start, _)| triple.starts_with(**start));
        fitting.max_by_key(|(start, _)| start.len()).map(|(_, dialect)| *dialect)
    }

    /// With `corrects`, also the functions that the script cannot find.
    pub fn functions<'a>(&self, run: &'a Run, source: &Source, corrects: bool) -> Vec<Printed<'a>> {
        let found = match self.syntax {
            Syntax::Labelled(bounds) => Listing::new(&run.output, bounds, corrects).functions(),
            Syntax::Special(read) => read(&run.output),
        };
        if !found.is_empty()
            || !corrects
            || !matches!(run.option("asm-verbose"), Some("false" | "0"))
        {
            return found;
        }
        let defined =
            source.texts().filter_map(|it| layout::defined_function(it, Fidelity::Corrected));
        let defined = HashSet::<&str>::from_iter(defined);
        terse::functions(&run.output, |name| defined.contains(name))
    }
}

/// LLVM 19's script knows only some of the names of Apple's systems. This is one whose assembly is like `triple`'s.
fn apple_kin(triple: &str) -> Option<&'static str> {
    match triple.split_once("-apple")? {
        ("arm64" | "aarch64", _) => Some("arm64-apple-ios"),
        ("armv7k" | "thumbv7k", _) => Some("armv7-apple-darwin"),
        ("thumbv7em", _) => Some("thumb-macho"),
        _ => None,
    }
}

fn module_triple<'a>(source: &'a Source) -> Option<&'a str> {
    source.texts().find_map(|line| {
        let rest = line.trim_ascii_start().strip_prefix("target")?.trim_ascii_start();
        let value = rest.strip_prefix("triple")?.trim_ascii_start().strip_prefix('=')?;
        value
            .trim_ascii_start()
            .strip_prefix('"')?
            .strip_suffix('"')
            .filter(|triple| !triple.is_empty())
    })
}
