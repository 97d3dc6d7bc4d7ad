//! The options that use the interpreter: `-interpret`, `-check-refinement` and `-refines`.

use std::io::Write;
use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::interp::{self, Sampling};
use crate::ir::{Module, escape};

#[derive(Default)]
pub(super) struct Judging {
    pub(super) functions: Vec<String>,
    pub(super) all_functions: bool,
    pub(super) each_pass: bool,
    pub(super) names_unchecked: bool,
    pub(super) original: Option<PathBuf>,
    pub(super) sampling: Sampling,
}

impl Judging {
    /// What `-interpret` prints in place of the module, if it is given.
    pub(super) fn interpret(&self, module: &Module) -> Result<Option<String>, String> {
        let named = |name: &String| {
            let body = module.global_named(&escape(name.as_bytes())).and_then(|it| module.body(it));
            body.ok_or_else(|| {
                format!("for the --interpret option: no function @{name} is defined")
            })
        };
        let functions: Vec<_> = match self.all_functions {
            true => module.bodies().collect(),
            false if self.functions.is_empty() => return Ok(None),
            false => self.functions.iter().map(named).collect::<Result<_, _>>()?,
        };
        Ok(Some(
            functions
                .into_iter()
                .map(|func| interp::interpret(module, func, self.sampling))
                .collect(),
        ))
    }

    /// Logs the counts under `title`, and fails if some function of `after` is wrong.
    pub(super) fn compare(
        &self,
        title: &str,
        before: &Module,
        after: &Module,
        log: &mut dyn Write,
    ) -> Result<(), Diagnostic> {
        let findings = interp::check_refinement(before, after, self.sampling);
        // The verdict does not depend on the log.
        let _ = writeln!(log, "{title}: {findings}");
        for line in findings.unchecked.iter().filter(|_| self.names_unchecked) {
            let _ = writeln!(log, "unchecked: {line}");
        }
        match findings.miscompiles.join("\n") {
            none if none.is_empty() => Ok(()),
            list => Err(Diagnostic::without_place(format!("behaviour changed ({title}):\n{list}"))),
        }
    }
}
