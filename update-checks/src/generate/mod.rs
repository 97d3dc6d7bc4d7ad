//! Generators: a test's text and its RUN lines' output in, the test's new text out.
//!
//! To add one, implement [`Generator`] and list it in [`GENERATORS`]; verification, the guards
//! against lost checks, conflict resolution and review then apply to it. Only
//! [`Generator::follow_up`] may run a tool.

mod analysis;
mod any_tool;
mod asm;
mod back_references;
mod clang;
mod filters;
mod ir;
mod layout;
mod mc;
mod mca;
mod mir;
mod mlir;
mod old_names;
mod placement;
mod scopes;
mod sharing;
mod stable_names;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use alight_filecheck::Kind;
use alight_test_text::output_format::OutputFormat;

pub(crate) use self::layout::part_name;
pub(crate) use self::old_names::with_old_names;
use crate::comment::{BANNER, CheckLine};
use crate::index::FunctionChecks;
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::rerun::Rerun;
use crate::source::Source;
use crate::task::runs_tool;

/// In the order in which they are offered a test that has no banner.
pub(crate) const GENERATORS: &[&dyn Generator] = &[
    &clang::Clang,
    IR,
    &analysis::Analysis,
    &mir::Mir,
    &asm::Assembly,
    &mca::Mca,
    &mc::Mc,
    &mlir::Mlir,
    &any_tool::AnyTool,
];

/// The one to assume where nothing says which.
pub(crate) const IR: &dyn Generator = &ir::Ir;

pub(crate) trait Generator: Sync {
    /// The name in the banner, after `utils/`.
    fn script(&self) -> &'static str;

    /// Whether it writes the bytes of one of LLVM's scripts.
    fn follows_script(&self) -> bool {
        true
    }

    /// The tool whose output it reads, unless `--tool` names another.
    fn tool(&self) -> &'static str;

    /// Whether `command` runs that tool.
    fn reads(&self, command: &[String]) -> bool {
        runs_tool(command, self.tool())
    }

    /// Whether its script takes this RUN line, whatever checks it has.
    fn is_meant_for(&self, run: &Run) -> bool {
        run.is_direct
    }

    /// The options of its own that the banner records, in the banner's order.
    fn recorded_options(&self) -> &'static [Key];

    /// Whether it finds anything to check in this output.
    fn understands(&self, run: &Run, source: &Source, options: &ScriptOptions) -> bool;

    /// Runs the tools again for whatever their output does not say, for each [`Run::follow_up`].
    fn follow_up(&self, _job: &Job, _rerun: &Rerun) -> Result<Vec<FollowUp>, Problem> {
        Ok(Vec::new())
    }

    /// What starts a comment in the test at `path`.
    fn comment_marker<'a>(&self, _source: &'a Source, path: &Path) -> &'a str {
        if has_suffix(path, "mir") { "#" } else { ";" }
    }

    /// The directive that is all of this line, if it could be one of its own.
    fn directive<'a>(&self, line: &'a str, _source: &Source) -> Option<CheckLine<'a>> {
        CheckLine::generated(line)
    }

    fn placing(&self) -> Placing {
        Placing::InsideFunctions
    }

    /// The function whose definition starts at this line of a test, if its checks go inside it.
    fn defined_function<'a>(&self, line: &'a str) -> Option<&'a str> {
        (self.placing() == Placing::InsideFunctions).then_some(())?;
        layout::defined_function(line, Fidelity::Corrected)
    }

    /// Whether this line of a test ends a function's definition.
    fn ends_function(&self, line: &str) -> bool {
        line.trim_ascii() == "}"
    }

    /// The function that a `-LABEL` directive with this pattern stands for.
    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str>;

    /// Whether a function's checks in `source` are laid out as it would write them.
    fn could_have_written(&self, function: &FunctionChecks, _source: &Source) -> bool {
        let is_heading = |check: &CheckLine| {
            check.kind == Kind::Label || check.pattern.starts_with("Function Attrs:")
        };
        match (function.line, function.checks.first()) {
            (Some(definition), Some((line, first))) => definition < *line && is_heading(first),
            _ => true,
        }
    }

    /// The options that a banner would record, and that would make no difference to its checks.
    fn ignored_options(&self) -> Vec<Key> {
        Vec::new()
    }

    /// What this line of output is, below the last that a function's checks match.
    fn sequel(&self, _line: &str) -> Sequel {
        Sequel::End
    }

    /// Whether its result depends on the checks that the test already has.
    fn reads_old_checks(&self, _options: &ScriptOptions) -> bool {
        false
    }

    /// The variables that its script names afresh each time, and that `--stable-names` is about.
    fn renumbered_variables(&self) -> Option<Renumbered> {
        None
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem>;
}

/// Where a generator's checks stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placing {
    InsideFunctions,
    /// Only their label says whose they are.
    AboveFunctions,
    /// They need belong to no function.
    Anywhere,
}

#[derive(Clone, Copy)]
pub(crate) enum Renumbered {
    /// Those of metadata, attribute groups and globals, which last through the test.
    Globals,
    /// All of them, and each lasts through one function.
    Locals,
}

/// A line of output, as far as it matters to whether a function is checked to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sequel {
    Instruction,
    /// A comment, a label or a blank.
    Filler,
    End,
}

/// The options about the names of IR values and globals.
const ABOUT_IR: [Key; 4] =
    [Key::ReplaceValueRegex, Key::NamePrefix, Key::GlobalValueRegex, Key::GlobalHexValueRegex];

/// The output of one RUN line, as FileCheck received it.
#[derive(Clone)]
pub(crate) struct Run {
    /// Where the RUN line starts, counted from 1.
    pub line: usize,
    /// The RUN line before substitution, with its continuations.
    pub written: String,
    /// The tool and its arguments.
    pub command: Vec<String>,
    /// Whether the tool is piped straight into FileCheck, and is not under `not` or `env`.
    pub is_direct: bool,
    pub prefixes: Vec<String>,
    /// FileCheck's `--match-full-lines`.
    pub matches_full_lines: bool,
    /// FileCheck's `--strict-whitespace`.
    pub has_strict_blanks: bool,
    /// FileCheck's `--enable-var-scope`.
    pub forgets_at_labels: bool,
    /// With `\n` line ends.
    pub output: String,
    /// What the suite says about this tool's output.
    pub format: Option<Arc<OutputFormat>>,
    pub follow_up: FollowUp,
}

/// What a second call of the tool has added to a [`Run`].
#[derive(Clone, Default)]
pub(crate) enum FollowUp {
    #[default]
    Nothing,
    /// Where the test defines the functions that Clang printed.
    Definitions(Vec<clang::Definition>),
    /// The output for each line of the test on its own.
    ByLine(HashMap<String, String>),
}

impl Run {
    /// The value of the tool's option `name`.
    pub fn option(&self, name: &str) -> Option<&str> {
        alight_test_text::options::values(&self.command, &[name]).next().map(|(value, _)| value)
    }

    /// The RUN line's commands before its FileCheck, if it is one pipeline that ends in that.
    fn piped_commands(&self) -> Option<&str> {
        let (commands, last) = self.written.rsplit_once('|')?;
        last.trim_ascii_start().starts_with("FileCheck ").then_some(commands)
    }
}

/// How closely to follow LLVM's script.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fidelity {
    /// Its bytes, faults included.
    Script,
    /// The same, except where the script is known to write checks that fail, or to skip a function.
    Corrected,
}

pub(crate) struct Job<'a> {
    pub generator: &'a dyn Generator,
    pub source: &'a Source<'a>,
    /// The test's file, whose folder checks must not depend on.
    pub path: &'a Path,
    pub runs: &'a [Run],
    /// From the command line and the banner.
    pub options: &'a ScriptOptions,
    pub fidelity: Fidelity,
    /// In a test with checks for both assembly and machine IR, the unused prefixes of the other kind.
    pub partner: Option<&'a [String]>,
    /// Whether [`Generated::agreement`] is wanted.
    pub compares_runs: bool,
}

impl<'a> Job<'a> {
    fn corrects(&self) -> bool {
        self.fidelity == Fidelity::Corrected
    }

    /// Whether the format is newer than LLVM 19's scripts, so that the changes which later scripts
    /// made to every format apply too.
    fn is_recent(&self) -> bool {
        self.options.version() >= 6
    }

    /// Whether `{{` and `[[` in the output are escaped, which LLVM 19's scripts forget.
    fn escapes(&self) -> bool {
        self.corrects() || self.is_recent()
    }

    fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(self.path)
    }

    fn comment_marker(&self) -> &'a str {
        self.generator.comment_marker(self.source, self.path)
    }

    fn banner(&self) -> String {
        let (marker, script) = (self.comment_marker(), self.generator.script());
        let options = self.options.recorded(self.generator.recorded_options());
        format!("{marker} {BANNER}utils/{script}{options}")
    }

    fn prefixes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.runs.iter().flat_map(|run| &run.prefixes).map(String::as_str)
    }

    /// Whether `line` is a directive with one of the prefixes being regenerated.
    fn owns(&self, line: &str) -> bool {
        let found = self.generator.directive(line, self.source);
        found.is_some_and(|found| self.prefixes().any(|own| own == found.prefix))
    }
}

fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|own| own == suffix)
}

#[derive(Default)]
pub(crate) struct Generated {
    pub text: Vec<u8>,
    /// The functions of the output that were given checks or are among `disagreements`.
    pub considered: HashSet<String>,
    pub disagreements: Vec<Disagreement>,
    pub unused_prefixes: Vec<String>,
    /// Those under which the RUN lines disagree on every function.
    pub useless_prefixes: Vec<String>,
    /// The script leaves out something here that [`Fidelity::Corrected`] would check.
    pub falls_short: bool,
    /// The checks count on where lines are in `text`, so the output for the old text cannot try them.
    pub names_lines: bool,
    /// For each function, each group of RUN lines that agree on it.
    pub agreement: Vec<Agreeing>,
}

/// RUN lines that one block of checks could serve. Numbers index [`Job::runs`].
pub(crate) struct Agreeing {
    pub runs: Vec<usize>,
    /// How long the block is.
    pub lines: usize,
}

/// A function that is unchecked under some RUN lines, because none of their prefixes is used only
/// by RUN lines that agree on it. Numbers index [`Job::runs`].
pub(crate) struct Disagreement {
    /// Empty for output that is not divided into functions.
    pub function: String,
    pub unchecked: Vec<usize>,
}

#[cfg(test)]
mod tests {
    use alight_test_text::banner::{ANY_SCRIPT, FOR_ANY_TOOL, FOR_MLIR, SCRIPTS};

    #[test]
    fn the_list_of_names_has_every_generator() {
        let scripts = Vec::from_iter(super::GENERATORS.iter().map(|generator| generator.script()));
        let listed = SCRIPTS.iter().copied().filter(|name| *name != ANY_SCRIPT);
        assert_eq!(scripts, Vec::from_iter(listed.chain([FOR_MLIR, FOR_ANY_TOOL])));
    }
}
