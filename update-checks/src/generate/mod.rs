//! Generators: a test's text and its RUN lines' output in, the test's new text out.
//!
//! A generator runs nothing and reads no file. To add one, implement [`Generator`] and list it in
//! [`GENERATORS`]; verification, the guards against lost checks, conflict resolution and review
//! then apply to it.

mod analysis;
mod asm;
mod filters;
mod ir;
mod layout;
mod mir;
mod mlir;
mod scopes;
mod sharing;
mod stable_names;

use std::collections::HashSet;
use std::path::Path;

use crate::comment::{BANNER, CheckLine};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::source::Source;
use crate::task::runs_tool;

/// In the order in which they are offered a test that has no banner.
pub(crate) const GENERATORS: &[&dyn Generator] =
    &[&ir::Ir, &analysis::Analysis, &mir::Mir, &asm::Assembly, &mlir::Mlir];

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

    /// The options of its own that the banner records, in the banner's order.
    fn recorded_options(&self) -> &'static [Key];

    /// Whether it finds any function in this output.
    fn understands(&self, run: &Run, source: &Source, options: &ScriptOptions) -> bool;

    /// The function whose definition starts at this line of a test.
    fn defined_function<'a>(&self, line: &'a str) -> Option<&'a str> {
        layout::defined_function(line, Fidelity::Corrected)
    }

    /// Whether this line of a test ends a function's definition.
    fn ends_function(&self, line: &str) -> bool {
        line.trim_ascii() == "}"
    }

    /// The function that a `-LABEL` directive with this pattern stands for.
    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str>;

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

    fn generate(&self, job: &Job) -> Result<Generated, Problem>;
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
    /// The tool and its arguments.
    pub command: Vec<String>,
    pub prefixes: Vec<String>,
    /// With `\n` line ends.
    pub output: String,
}

impl Run {
    /// The value of the tool's option `name`.
    pub fn option(&self, name: &str) -> Option<&str> {
        alight_test_text::options::values(&self.command, &[name]).next().map(|(value, _)| value)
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
    pub source: &'a Source<'a>,
    /// Whether the test is a `.mir` file, where comments outside a body start with `#`.
    pub is_yaml: bool,
    /// The test's folder, which checks must not depend on.
    pub folder: &'a Path,
    pub runs: &'a [Run],
    /// From the command line and the banner.
    pub options: &'a ScriptOptions,
    pub fidelity: Fidelity,
}

impl Job<'_> {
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

    fn comment_marker(&self) -> &'static str {
        if self.is_yaml { "#" } else { ";" }
    }

    fn banner(&self, generator: &dyn Generator) -> String {
        let (marker, script) = (self.comment_marker(), generator.script());
        let options = self.options.recorded(generator.recorded_options());
        format!("{marker} {BANNER}utils/{script}{options}")
    }

    fn prefixes(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().flat_map(|run| &run.prefixes).map(String::as_str)
    }

    /// Whether `line` is a directive with one of the prefixes being regenerated.
    fn owns(&self, line: &str) -> bool {
        CheckLine::generated(line)
            .is_some_and(|found| self.prefixes().any(|own| own == found.prefix))
    }
}

pub(crate) struct Generated {
    pub text: Vec<u8>,
    /// The functions of the output that were given checks or are among `disagreements`.
    pub considered: HashSet<String>,
    pub disagreements: Vec<Disagreement>,
    /// Prefixes under which the RUN lines disagree on every function.
    pub useless_prefixes: Vec<String>,
}

/// A function that is unchecked under some RUN lines, because none of their prefixes is used only
/// by RUN lines that agree on it. Numbers index [`Job::runs`].
pub(crate) struct Disagreement {
    pub function: String,
    pub unchecked: Vec<usize>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_runners_hints_know_every_generator() {
        let scripts = Vec::from_iter(super::GENERATORS.iter().map(|generator| generator.script()));
        assert_eq!(scripts, alight_test_text::banner::KNOWN_GENERATORS);
    }
}
