//! Checks for assembly, as `update_llc_test_checks.py` writes them.

mod bounds;
mod scrub;
mod special;
mod targets;
mod terse;

use self::scrub::Scrubber;
use self::targets::Dialect;
use super::filters::{Filters, stress_test_ending};
use super::layout::{self, Layout, Piece, Reach};
use super::scopes::Numbering;
use super::sharing::{Block, Listing, Sharing};
use super::{ABOUT_IR, Generated, Generator, Job, Run, Sequel};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::{digits, escape_pattern, unquoted};
use crate::source::{Draft, Source};

pub(super) struct Assembly;

impl Generator for Assembly {
    fn script(&self) -> &'static str {
        "update_llc_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llc"
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[
            Key::Function,
            Key::ExtraScrub,
            Key::KeepStackPointer,
            Key::ScrubRip,
            Key::KeepMemoryShuffles,
            Key::Tool,
            Key::DefaultMarch,
        ]
    }

    fn understands(&self, run: &Run, source: &Source, options: &ScriptOptions) -> bool {
        Dialect::of(run, source, options, true)
            .is_ok_and(|dialect| !dialect.functions(run, source, true).is_empty())
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        pattern.strip_suffix([':', '(', '"']).map(unquoted)
    }

    fn ignored_options(&self) -> Vec<Key> {
        ABOUT_IR.to_vec()
    }

    fn sequel(&self, line: &str) -> Sequel {
        let code = line.trim_ascii_start();
        let is_block =
            [".LBB", "LBB", "$BB", ".Ltmp", "Ltmp"].iter().any(|it| line.starts_with(it));
        let is_indented = code.len() < line.len();
        if code.is_empty()
            || is_block
            || code.contains("%bb.")
            || code.starts_with(".cfi_") && code != ".cfi_endproc"
        {
            Sequel::Filler
        } else if is_indented
            && code.starts_with(|first: char| first.is_ascii_lowercase())
            && !code.starts_with("end_function")
        {
            Sequel::Instruction
        } else {
            Sequel::End
        }
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        let layout =
            Layout::new(job, Reach::Functions, job.options.has(Key::IncludeGeneratedFuncs))?;
        let filters = Filters::new(job.options)?;
        let mut falls_short = false;
        let mut sharing = Sharing::new(job.runs, job.fidelity, |run| {
            let functions = read(job, run, &filters)?;
            falls_short |= functions.iter().any(|function| function.is_cut_short)
                || functions.is_empty() && run.option("asm-verbose").is_some();
            Ok::<_, Problem>(functions)
        })?;
        let mut writer = Writer {
            marker: if job.comment_marker() == "#" { "  ;" } else { ";" },
            successor: filters.successor(),
            opcodes: Numbering::default(),
            registers: Numbering::default(),
        };
        let mut draft = job.source.draft();
        draft.line(job.banner());
        for piece in &layout.pieces {
            match piece {
                Piece::Kept(indent, line) => draft.copy(indent, line),
                Piece::Function(name, part, _) => {
                    for (index, block) in sharing.blocks_in(name, *part).iter().enumerate() {
                        if index > 0 {
                            draft.line(writer.marker);
                        }
                        writer.write(block, &mut draft);
                    }
                }
                Piece::AllFunctions => {
                    layout::write_all_blocks(
                        &mut sharing,
                        writer.marker,
                        &mut draft,
                        |block, draft| {
                            writer.write(block, draft);
                        },
                    );
                }
                Piece::Globals(_) | Piece::NoSeparator => {}
            }
        }
        layout::list_unused(job, &layout.options, layout.gap, &sharing.unused(), &mut draft);
        Ok(Generated { falls_short, ..sharing.finish(job, draft) })
    }
}

/// A function as it stands in the output.
struct Printed<'a> {
    name: &'a str,
    /// What its `-LABEL` matches.
    label: String,
    body: &'a str,
    /// Whether it goes on in another section, where the script does not follow.
    is_cut_short: bool,
}

fn read(job: &Job, run: &Run, filters: &Filters) -> Result<Vec<PrintedAssembly>, Problem> {
    let dialect = Dialect::of(run, job.source, job.options, job.corrects())?;
    let scrubber = Scrubber::new(dialect.noise, job.options);
    let function = |printed: Printed| {
        let body = filters.apply(printed.body)?;
        let body = scrubber.scrub(&if job.escapes() { escape_pattern(&body).into() } else { body });
        Ok(PrintedAssembly {
            name: printed.name.to_owned(),
            label: printed.label,
            ending: stress_test_ending(printed.name, &body),
            body,
            is_cut_short: printed.is_cut_short,
            scrubber,
        })
    };
    dialect.functions(run, job.source, job.corrects()).into_iter().map(function).collect()
}

struct PrintedAssembly {
    name: String,
    label: String,
    body: String,
    /// The part that is checked, if not the whole.
    ending: Option<String>,
    is_cut_short: bool,
    scrubber: Scrubber,
}

impl PrintedAssembly {
    fn checked(&self) -> &str {
        self.ending.as_deref().unwrap_or(&self.body)
    }
}

impl Listing for PrintedAssembly {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_blank(&self) -> bool {
        self.checked().is_empty()
    }

    fn equals(&self, other: &Self) -> bool {
        self.checked() == other.checked()
    }

    fn length(&self) -> usize {
        1 + self.checked().lines().count()
    }

    fn reconcile(&self, later: &Self) -> Option<Self> {
        let loosened = later.scrubber.loosen(&later.body);
        (self.scrubber.loosen(&self.body) == loosened).then(|| PrintedAssembly {
            name: self.name.clone(),
            label: self.label.clone(),
            body: loosened,
            ending: None,
            is_cut_short: self.is_cut_short,
            scrubber: self.scrubber,
        })
    }
}

struct Writer {
    marker: &'static str,
    successor: &'static str,
    opcodes: Numbering,
    registers: Numbering,
}

impl Writer {
    fn write(&mut self, block: &Block<PrintedAssembly>, draft: &mut Draft) {
        let (marker, prefix, successor) = (self.marker, block.prefix, self.successor);
        draft.line(format_args!("{marker} {prefix}-LABEL: {}", block.listing.label));
        let mut lines = block.listing.checked().lines();
        if !successor.is_empty()
            && let Some(first) = lines.next()
        {
            draft.line(format_args!("{marker} {prefix}:       {first}"));
        }
        for line in lines {
            match self.capture_encoding(line, block.visible) {
                _ if line.is_empty() => draft.line(format_args!("{marker} {prefix}-EMPTY:")),
                Some(pattern) => {
                    draft.line(format_args!("{marker} {prefix}{successor}:  {pattern}"))
                }
                None => draft.line(format_args!("{marker} {prefix}{successor}:  {line}")),
            }
        }
    }

    /// `-asm-show-inst` prints opcodes and registers as numbers that any table change shifts.
    fn capture_encoding(&mut self, line: &str, visible: &[String]) -> Option<String> {
        let (code, operand) = line.split_once("<MC")?;
        let (lead, stem, numbering) = match operand.starts_with('I') {
            true => ("Inst #", "MCINST", &mut self.opcodes),
            false => ("Operand Reg:", "MCREG", &mut self.registers),
        };
        let (value, rest) = digits(operand.strip_prefix(lead)?)?;
        let in_comment =
            code.trim_ascii_end().ends_with('#') || code.trim_ascii_end().ends_with("//");
        if !in_comment || !rest.is_empty() && !rest.starts_with(['>', ' ']) {
            return None;
        }
        let (number, defines) = numbering.mention(visible, value);
        let colon = if defines { ":" } else { "" };
        Some(format!("{code}<MC{lead}[[#{stem}{number}{colon}]]{rest}"))
    }
}
