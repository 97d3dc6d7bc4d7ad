//! Finds functions in assembly, from a description of how they start and end.

use super::Printed;
use crate::scan::{BLANKS, is_number, is_word, unquoted};

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub heading: Heading,
    /// Skipped in this order between the heading and the body.
    pub prologue: &'static [Prologue],
    pub end: End,
    pub tail: Tail,
}

/// What makes a label a function's.
#[derive(Clone, Copy)]
pub(super) enum Heading {
    /// `f: # @f`, with this comment marker.
    Commented(&'static str),
    /// `f: # @f`, where the script does not expect quotes.
    Unquoted,
    /// `f:`
    Bare,
    /// `_f:`
    Underscored,
    /// `_f:`, some way after `.globl _f`.
    Exported,
    /// `f:`, straight after `.type f,@function`.
    Typed,
    /// `f:` or `.f:`, some way after `# -- Begin function f`.
    Announced,
}

#[derive(Clone, Copy)]
pub(super) enum Prologue {
    /// `.Lfunc_begin0:`
    BeginLabel,
    /// `.Lf$local:` and its `.type`.
    LocalAlias,
    /// `.cfi_startproc`
    StartProc,
    StartProcAndIndentation,
    Indentation,
    /// `.cfi_startproc`, `.seh_proc` and the lines that name a personality.
    UnwindInfo,
    /// `.fnstart`, which must be there.
    FnStart,
    /// `.frame`, `.mask` and `.set`, which must be there.
    MipsFrame,
    /// Nothing, but `# %bb.0:` must come next.
    AtFirstBlock,
    /// Anything but a label before `# %bb.0:`.
    UpToFirstBlock,
    UpToFirstComment,
}

/// The first line after the body.
#[derive(Clone, Copy)]
pub(super) enum End {
    /// `.Lfunc_end0:`
    Label,
    /// `# -- End function`
    Comment,
    LabelOrComment,
    LabelOr(&'static str),
    /// `.Lfunc_end0:` or `L..f0:`
    LabelOrAix,
    Directive(&'static str),
    Mips,
    X86,
}

/// What is cut from the end of the body.
#[derive(Clone, Copy)]
pub(super) enum Tail {
    Whole,
    NoLineEnd,
    NoBlankLines,
    /// All blank space.
    Trimmed,
    NoEndProc,
    NoSetDirectives,
    /// PowerPC's `.long` and `.quad`.
    NoTraceback,
}

const UNWIND_INFO: &[&str] =
    &[".cfi_startproc", ".cfi_personality", ".cfi_lsda", ".seh_proc", ".seh_handler"];
const MIPS_FRAME: &[&str] = &[".frame", ".mask", ".fmask", ".set"];
const X86_ENDINGS: &[&str] = &[".cfi_endproc", ".globl", ".comm", ".section", ".subsection"];

pub(super) struct Listing<'a> {
    text: &'a str,
    /// Each line's offset, and the line without its indentation.
    lines: Vec<(usize, &'a str)>,
    bounds: Bounds,
    corrects: bool,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a str, bounds: Bounds, corrects: bool) -> Self {
        let lines = text.split_inclusive('\n').scan(0, |offset, line| {
            let start = std::mem::replace(offset, *offset + line.len());
            Some((start, line.trim_start_matches(BLANKS).trim_end_matches('\n')))
        });
        let lines = lines.collect();
        Listing { text, lines, bounds, corrects }
    }

    pub fn functions(&self) -> Vec<Printed<'a>> {
        let mut functions = Vec::new();
        let mut announced = "";
        let mut at = 0;
        while at < self.lines.len() {
            announced = self.announcement(at).unwrap_or(announced);
            let heading = self.heading(at, announced);
            at += 1;
            let Some((name, label)) = heading else { continue };
            let Some((first, start)) = self.body_start(at, name) else { continue };
            let Some(end) = (first..self.lines.len()).find(|&line| self.is_end(line, name)) else {
                break;
            };
            let last_end = self.end_of_later_parts(end, name);
            let end = last_end.filter(|_| self.corrects).unwrap_or(end);
            functions.push(Printed {
                is_cut_short: last_end.is_some() && !self.corrects,
                name,
                label: format!("{label}:"),
                body: self
                    .without_tail(&self.text[start.min(self.lines[end].0)..self.lines[end].0]),
            });
            at = end;
        }
        functions
    }

    /// Where a function that seems to end at `line` really does, if blocks such as `f.cold` or
    /// `f.__part.1` follow in other sections.
    fn end_of_later_parts(&self, line: usize, name: &str) -> Option<usize> {
        let is_end = |line: &usize| {
            self.is_end_label(*line) || self.code(*line).ends_with("-- End function")
        };
        let end = (line..self.lines.len()).find(is_end)?;
        let starts_part = |line: usize| {
            let suffix = self.code(line).strip_prefix(name).and_then(|rest| rest.split_once(':'));
            suffix
                .is_some_and(|(it, _)| matches!(it, ".cold" | ".eh") || it.starts_with(".__part."))
        };
        let last = (line..end).rfind(|line| starts_part(*line))?;
        (last..end).find(|line| self.is_end(*line, name)).or(Some(end))
    }

    fn code(&self, line: usize) -> &'a str {
        self.lines.get(line).map_or("", |line| line.1)
    }

    fn is_indented(&self, line: usize) -> bool {
        self.text[self.lines[line].0..].starts_with(BLANKS)
    }

    /// The function that this line says will follow.
    fn announcement(&self, line: usize) -> Option<&'a str> {
        let code = self.code(line);
        match self.bounds.heading {
            Heading::Announced => {
                let (_, name) = code.split_once("-- Begin function ")?;
                (self.corrects || !name.contains(['.', ':'])).then_some(name)
            }
            Heading::Exported => {
                let name = code.strip_prefix(".globl")?.trim_ascii_start().strip_prefix('_')?;
                let name = name.split(BLANKS).next()?;
                let is_announced =
                    self.code(line.checked_sub(1)?).ends_with(&format!("-- Begin function {name}"));
                (self.corrects || is_announced).then_some(name)
            }
            _ => None,
        }
    }

    /// The name of the function that starts here, and the text to match its label with.
    fn heading(&self, line: usize, announced: &'a str) -> Option<(&'a str, &'a str)> {
        if self.is_indented(line) {
            return None;
        }
        let (label, rest) = self.code(line).split_once(':')?;
        let rest = rest.trim_ascii_start();
        // Later releases name an ARM function in a comment too.
        let is_arm = matches!(self.bounds.heading, Heading::Bare | Heading::Underscored);
        let rest = if is_arm && rest.starts_with("@ @") { "" } else { rest };
        let name = match self.bounds.heading {
            Heading::Commented(marker) => return self.commented_heading(label, rest, marker),
            Heading::Unquoted if rest.contains('"') && !self.corrects => None,
            Heading::Unquoted => return self.commented_heading(label, rest, "#"),
            Heading::Bare if self.corrects && label.starts_with('"') => {
                return rest.is_empty().then_some((unquoted(label), label));
            }
            Heading::Bare => {
                let is_symbol =
                    |byte| is_word(byte) || byte == b'$' || self.corrects && byte == b'.';
                Some(label).filter(|_| {
                    rest.is_empty() && label.bytes().all(is_symbol) && !label.starts_with('.')
                })
            }
            Heading::Underscored => label.strip_prefix('_').filter(|_| rest.is_empty()),
            Heading::Exported => label.strip_prefix('_').filter(|name| *name == announced),
            Heading::Typed => {
                let is_kernel = self.code(line.checked_sub(1)?).starts_with(".amdgpu_hsa_kernel");
                let above = line.checked_sub(1 + usize::from(is_kernel && self.corrects))?;
                let typed = self.code(above).strip_prefix(".type")?;
                if typed.trim_ascii_start().strip_suffix(",@function")? != label {
                    return None;
                }
                match rest {
                    "" => Some(label),
                    _ => return self.commented_heading(label, rest, ";"),
                }
            }
            Heading::Announced if self.corrects && label.starts_with('"') => {
                return self.commented_heading(label, rest, "#");
            }
            Heading::Announced => {
                let names = [Some(label), label.strip_prefix(['_', '.'])];
                names.contains(&Some(announced)).then_some(announced)
            }
        };
        name.filter(|name| !name.is_empty()).map(|name| (name, name))
    }

    fn commented_heading(
        &self,
        label: &'a str,
        rest: &'a str,
        marker: &str,
    ) -> Option<(&'a str, &'a str)> {
        let comment = rest.strip_prefix(marker)?.trim_start_matches(marker).trim_ascii_start();
        let symbol =
            comment.strip_prefix('@').or_else(|| comment.strip_prefix("-- Begin function "))?;
        let symbol = [" Function", " Tail Call"]
            .iter()
            .find_map(|role| symbol.strip_suffix(role))
            .unwrap_or(symbol);
        let name = unquoted(symbol);
        if label == name || label.strip_prefix('_') == Some(name) {
            Some((name, name))
        } else if self.corrects {
            // Quoted, private or decorated for its calling convention.
            Some((name, label))
        } else {
            (label == symbol).then_some((label, label))
        }
    }

    /// The line and the offset at which the body starts.
    fn body_start(&self, after_heading: usize, name: &str) -> Option<(usize, usize)> {
        let mut line = after_heading;
        let mut unindent = false;
        for &step in self.bounds.prologue {
            let next = self.skip(step, line, name)?;
            unindent = matches!(step, Prologue::Indentation)
                || matches!(step, Prologue::StartProcAndIndentation) && next > line;
            line = next;
        }
        let start = self.lines.get(line)?.0;
        let rest = &self.text[start..];
        let indent = rest.len() - rest.trim_start_matches(BLANKS).len();
        Some((line, start + if unindent { indent } else { 0 }))
    }

    /// The line after `step`, or `None` if this cannot be a function.
    fn skip(&self, step: Prologue, line: usize, name: &str) -> Option<usize> {
        let past = |line: usize, is_skipped: &dyn Fn(&str) -> bool| {
            (line..self.lines.len()).find(|&line| !is_skipped(self.code(line)))
        };
        let past_one = |line: usize, is_skipped: bool| line + usize::from(is_skipped);
        let after_alias = |code: &'a str| {
            code.trim_start_matches('.')
                .strip_prefix('L')?
                .strip_prefix(name)?
                .strip_prefix("$local")
        };
        let code = self.code(line);
        match step {
            Prologue::BeginLabel => Some(past_one(
                line,
                code.trim_start_matches('.').starts_with("Lfunc_begin") && code.ends_with(':'),
            )),
            Prologue::LocalAlias => {
                let line = past_one(line, after_alias(code) == Some(":"));
                let typed = self
                    .code(line)
                    .strip_prefix(".type")
                    .and_then(|rest| after_alias(rest.trim_ascii_start()));
                Some(past_one(
                    line,
                    typed.is_some_and(|kind| self.corrects || kind == ",@function"),
                ))
            }
            Prologue::StartProc | Prologue::StartProcAndIndentation => {
                Some(past_one(line, code == ".cfi_startproc"))
            }
            Prologue::Indentation => Some(line),
            Prologue::UnwindInfo => past(line, &|code| UNWIND_INFO.contains(&first_word(code))),
            Prologue::FnStart => {
                let line = past(line, &|code| {
                    code.is_empty()
                        || self.corrects && code.starts_with(['.', '@']) && code != ".fnstart"
                })?;
                (self.code(line) == ".fnstart").then_some(line + 1)
            }
            Prologue::MipsFrame => {
                let is_frame = |&line: &usize| {
                    self.is_indented(line) && MIPS_FRAME.contains(&first_word(self.code(line)))
                };
                let is_aside = |code: &str| {
                    !code.contains(':')
                        || code.contains("Ltmp")
                        || self.corrects && !code.starts_with('#')
                };
                let mut rest = line..self.lines.len();
                rest.find(|line| is_frame(line) || !is_aside(self.code(*line))).filter(is_frame)?;
                rest.find(|line| !is_frame(line))
            }
            Prologue::AtFirstBlock | Prologue::UpToFirstBlock => {
                let may_skip = |code: &str| {
                    self.corrects || matches!(step, Prologue::UpToFirstBlock) && !code.contains(':')
                };
                let first = (line..self.lines.len()).find(|&line| {
                    self.is_block_comment(line)
                        || self.is_end_label(line)
                        || !may_skip(self.code(line))
                });
                first.filter(|&line| self.is_block_comment(line))
            }
            Prologue::UpToFirstComment => past(line, &|code| !code.contains('#')),
        }
    }

    fn is_block_comment(&self, line: usize) -> bool {
        let code = self.code(line);
        !self.is_indented(line) && (code.starts_with("# ") || code.starts_with("## "))
    }

    /// The comment of a last instruction that is printed as data, such as ARM's trap, may follow it.
    fn is_end_label(&self, line: usize) -> bool {
        let number = self.code(line).split_once(':').and_then(|(label, _)| {
            label.strip_prefix(".Lfunc_end").or_else(|| label.strip_prefix("$func_end"))
        });
        number.is_some_and(is_number)
    }

    fn is_end(&self, line: usize, name: &str) -> bool {
        let code = self.code(line);
        let is_end_comment =
            || code.strip_suffix(" -- End function").is_some_and(|marker| !marker.contains(BLANKS));
        match self.bounds.end {
            End::Label => self.is_end_label(line),
            End::Comment => is_end_comment(),
            End::LabelOrComment => self.is_end_label(line) || is_end_comment(),
            End::LabelOr(start) => self.is_end_label(line) || code.starts_with(start),
            End::LabelOrAix => {
                let number = code
                    .strip_prefix("L..")
                    .and_then(|rest| rest.strip_prefix(name)?.strip_suffix(':'));
                self.is_end_label(line) || number.is_some_and(is_number)
            }
            End::Directive(directive) => code == directive,
            End::Mips => code.starts_with(".end"),
            End::X86 => {
                let is_sized_label =
                    code.ends_with(':') && self.code(line + 1).starts_with(".size");
                is_sized_label
                    || is_end_comment()
                    || X86_ENDINGS.iter().any(|start| code.starts_with(start))
            }
        }
    }

    fn without_tail(&self, body: &'a str) -> &'a str {
        let without_last = |is_cut: &dyn Fn(&str) -> bool| {
            let mut body = body.strip_suffix('\n').unwrap_or(body);
            while let Some((rest, last)) = body.rsplit_once('\n')
                && is_cut(last.trim_ascii())
            {
                body = rest;
            }
            body
        };
        match self.bounds.tail {
            Tail::Whole => body,
            Tail::NoLineEnd => without_last(&|_| false),
            Tail::NoBlankLines => without_last(&str::is_empty),
            Tail::Trimmed => body.trim_ascii_end(),
            Tail::NoEndProc => body
                .trim_ascii_end()
                .strip_suffix(".cfi_endproc")
                .map_or(body, |rest| rest.trim_end_matches(BLANKS)),
            Tail::NoSetDirectives => without_last(&|code| code.starts_with(".set")),
            Tail::NoTraceback => without_last(&|code| {
                [".long", ".quad", ".byte", ".vbyte"].contains(&first_word(code))
            }),
        }
    }
}

fn first_word(code: &str) -> &str {
    code.split(BLANKS).next().unwrap_or("")
}
