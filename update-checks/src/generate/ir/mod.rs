//! Checks for LLVM IR, as `update_test_checks.py` writes them.

mod functions;
mod globals;
mod tbaa;
mod tokens;
mod variables;

use std::collections::HashMap;

use alight_filecheck::Kind;
use alight_test_text::functions::symbols;
pub(super) use functions::{tidy, without_comments};

use self::functions::{PrintedIr, Reader};
use self::globals::Globals;
use self::tokens::Context;
use self::variables::{Captures, Naming};
use super::filters::Filters;
use super::layout::{self, Layout, Piece, Reach};
use super::scopes::Scopes;
use super::sharing::{Block, Listing, Sharing};
use super::{Fidelity, Generated, Generator, Job, Renumbered, Run, Sequel, back_references};
use crate::comment::CheckLine;
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::source::{Draft, Source};

pub(super) struct Ir;

impl Generator for Ir {
    fn script(&self) -> &'static str {
        "update_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "opt"
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[
            Key::Tool,
            Key::Function,
            Key::PreserveNames,
            Key::FunctionSignature,
            Key::ScrubAttributes,
            Key::CheckAttributes,
            Key::CheckGlobals,
            Key::CheckInstComments,
        ]
    }

    fn understands(&self, run: &Run, _: &Source, _: &ScriptOptions) -> bool {
        run.output.lines().any(|line| line.starts_with("define ") && line.ends_with('{'))
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        let pattern = pattern.strip_prefix(ANY_DEFINITION).unwrap_or(pattern);
        symbols(pattern).next().map(|symbol| symbol.name())
    }

    fn reads_old_checks(&self, options: &ScriptOptions) -> bool {
        options.version() >= 2 && !options.has(Key::ResetVariableNames)
    }

    fn renumbered_variables(&self) -> Option<Renumbered> {
        Some(Renumbered::Globals)
    }

    fn sequel(&self, line: &str) -> Sequel {
        match functions::without_comment(line).trim_ascii() {
            "" => Sequel::Filler,
            _ if line.starts_with(' ') => Sequel::Instruction,
            code if code.ends_with(':') => Sequel::Filler,
            _ => Sequel::End,
        }
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        let all_at_end = job.options.has(Key::IncludeGeneratedFuncs);
        write(job, &Layout::new(job, Reach::Module, all_at_end)?)
    }
}

/// Fills `layout` with checks for the modules that were printed.
pub(super) fn write(job: &Job, layout: &Layout) -> Result<Generated, Problem> {
    let filters = Filters::new(job.options)?;
    let reader = Reader::new(job, &filters)?;
    let mut sharing = Sharing::new(job.runs, job.fidelity, |run| reader.read(&run.output))?;
    let globals = Globals::new(job);
    let marker = Some(job.comment_marker()).filter(|marker| *marker != "#").unwrap_or(";");
    let mut writer = Writer {
        job,
        marker,
        successor: filters.successor(),
        old_checks: old_checks(job),
        naming: Naming::new(job),
        scopes: Scopes::default(),
    };
    let mut draft = job.source.draft();
    draft.line(job.banner());
    for piece in &layout.pieces {
        match piece {
            Piece::Kept(indent, line) => draft.copy(indent, line),
            Piece::Globals(options) => {
                globals.write(globals::BEFORE_FUNCTIONS, options, &mut writer, &mut draft)?;
            }
            Piece::NoSeparator => draft.drop_trailing(marker),
            Piece::Function(name, part, options) => {
                let literal = options.has(Key::PreserveNames);
                for block in sharing.blocks_in(name, *part) {
                    writer.function(&block, options, literal, &mut draft);
                }
            }
            Piece::AllFunctions => {
                layout::write_all_blocks(&mut sharing, marker, &mut draft, |block, draft| {
                    writer.function(block, &layout.options, false, draft);
                });
            }
        }
    }
    globals.write(globals::AFTER_FUNCTIONS, &layout.options, &mut writer, &mut draft)?;
    layout::list_unused(job, &layout.options, layout.gap, &sharing.unused(), &mut draft);
    Ok(sharing.finish(job, draft))
}

/// How a version 1 label tells a definition from a call.
const ANY_DEFINITION: &str = "define {{[^@]+}}";

/// The patterns that the test has now, by function and prefix.
type OldChecks<'a> = HashMap<(&'a str, &'a str), Vec<&'a str>>;

fn old_checks<'a>(job: &'a Job) -> OldChecks<'a> {
    let mut checks = OldChecks::new();
    if !job.generator.reads_old_checks(job.options) {
        return checks;
    }
    let mut directives = job.source.texts().map(CheckLine::generated).peekable();
    while let Some(next) = directives.next() {
        let Some(label) = next.filter(|directive| directive.kind == Kind::Label) else {
            continue;
        };
        // Later scripts also keep the names of a test that is moving up from version 1.
        let reads_bare = job.is_recent() && label.pattern.starts_with('@');
        let bare = Ir.labelled_function(label.pattern).filter(|_| reads_bare);
        let Some(function) = bare.or(layout::defined_function(label.pattern, job.fidelity)) else {
            continue;
        };
        let continues = |next: &Option<CheckLine>| {
            next.is_some_and(|next| next.prefix == label.prefix && next.kind != Kind::Label)
        };
        let body = std::iter::from_fn(|| directives.next_if(continues)?);
        let body = body.filter(|directive| directive.kind != Kind::Same);
        checks.insert((function, label.prefix), body.map(|directive| directive.pattern).collect());
    }
    checks
}

struct Writer<'a> {
    job: &'a Job<'a>,
    marker: &'a str,
    successor: &'static str,
    old_checks: OldChecks<'a>,
    naming: Naming<'a>,
    scopes: Scopes<variables::Variable>,
}

impl Writer<'_> {
    fn function(
        &mut self,
        block: &Block<PrintedIr>,
        options: &ScriptOptions,
        literal: bool,
        draft: &mut Draft,
    ) {
        let (marker, prefix, function) = (self.marker, block.prefix, &*block.listing);
        if self.job.corrects() && self.job.runs.iter().any(|run| run.forgets_at_labels) {
            self.scopes = Scopes::default();
        }
        let mut captures = Captures::new(&self.naming, &self.scopes, block.visible, literal);
        if !function.attributes.is_empty() {
            draft.line(format_args!("{marker} {prefix}: Function Attrs: {}", function.attributes));
        }
        let signature = captures.line(&self.signature(function), Context::Function);
        self.label(block, &signature, options, draft);
        if function.is_blank() {
            return;
        }
        let keeps_comments = options.has(Key::CheckInstComments);
        let lines = function.body.lines().map(|line| match keeps_comments {
            true => line.split_once("; preds = ").map_or(line, |(label, _)| label.trim_ascii_end()),
            false => functions::without_comment(line),
        });
        let old = self.old_checks.get(&(function.name(), prefix));
        let patterns = captures.lines(lines, old.map_or(&[], Vec::as_slice), Context::Function);
        self.body(prefix, function.body.lines().zip(&patterns), draft);
        for (text, variable) in captures.into_new_globals() {
            self.scopes.define(block.visible, text, variable);
        }
    }

    fn signature(&self, function: &PrintedIr) -> String {
        let signature = functions::without_comment(&function.signature);
        if self.job.is_recent() && self.job.options.checked_globals() == "none" {
            return functions::without_attachments(signature);
        }
        signature.to_owned()
    }

    fn label(
        &self,
        block: &Block<PrintedIr>,
        signature: &str,
        options: &ScriptOptions,
        draft: &mut Draft,
    ) {
        let (marker, prefix, function) = (self.marker, block.prefix, &*block.listing);
        let version = self.job.options.version();
        let symbol = &function.symbol;
        let head = match options.checks_signatures() {
            true if version > 1 => format!("define {}@{symbol}", function.result),
            false if !self.is_mentioned_earlier(symbol) => format!("@{symbol}"),
            _ => format!("{ANY_DEFINITION}@{symbol}"),
        };
        // A label cannot hold variables, so those go on a line of their own.
        if !signature.contains("[[") {
            return draft.line(format_args!("{marker} {prefix}-LABEL: {head}{signature}"));
        }
        let (opening, arguments) = signature.split_at(usize::from(version >= 3));
        draft.line(format_args!("{marker} {prefix}-LABEL: {head}{opening}"));
        self.write(prefix, "-SAME: ", arguments, draft);
    }

    /// `suffix` has the colon and the blanks after it.
    fn write(&self, prefix: &str, mut suffix: &str, pattern: &str, draft: &mut Draft) {
        for part in back_references::parts(pattern) {
            draft.line(format_args!("{} {prefix}{suffix}{part}", self.marker));
            suffix = "-SAME: ";
        }
    }

    /// Whether a bare `@symbol(` label would match a call, not the definition.
    fn is_mentioned_earlier(&self, symbol: &str) -> bool {
        let mention = || format!("@{symbol}(");
        self.job.fidelity == Fidelity::Corrected
            && self.job.runs.iter().any(|run| {
                let before = run.output.split_once(&mention()).map(|(before, _)| before);
                let line = before.and_then(|before| before.rsplit('\n').next());
                line.is_some_and(|line| !line.starts_with("define "))
            })
    }

    /// Writes each line's pattern. That of a comment is blank, though its line is not.
    fn body<'l>(
        &self,
        prefix: &str,
        lines: impl Iterator<Item = (&'l str, &'l String)>,
        draft: &mut Draft,
    ) {
        let (marker, checks_blank_lines) = (self.marker, self.job.options.version() >= 7);
        let (next, mut after_gap) = (format!("{}:  ", self.successor), false);
        for (line, pattern) in lines {
            // The script writes an `-EMPTY` even where the line before it has no check.
            let is_adrift = self.job.corrects() && (after_gap || self.successor.is_empty());
            if checks_blank_lines && line.is_empty() && !is_adrift {
                draft.line(format_args!("{marker} {prefix}-EMPTY:"));
            } else if pattern.trim_ascii().is_empty() {
                after_gap = true;
            } else if std::mem::take(&mut after_gap) {
                self.write(prefix, ":       ", pattern, draft);
            } else {
                self.write(prefix, &next, pattern, draft);
            }
        }
        draft.line(marker);
    }
}
