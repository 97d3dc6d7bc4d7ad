//! Takes each function through a pipeline, with the printing and bisection that options ask for.

use std::io::Write;

use super::options::Options;
use super::pipeline::{Stage, Step};
use crate::diagnostic::Diagnostic;
use crate::ir::{AttrKind, Function, Module};
use crate::passes::{Pass, PassContext};
use crate::{printer, reader, verifier};

struct Runner<'a> {
    options: &'a Options,
    log: &'a mut dyn Write,
    /// How many times a pass has been due to run on a function.
    pass_runs: i64,
}

pub(super) fn run(
    module: &mut Module,
    pipeline: &[Stage],
    options: &Options,
    log: &mut dyn Write,
) -> Result<(), Diagnostic> {
    let mut runner = Runner { options, log, pass_runs: 0 };
    for stage in pipeline {
        if options.judging.each_pass {
            stage.iter().try_for_each(|step| runner.run_and_judge(module, step))?;
        } else {
            runner.run_on_module(module, stage)?;
        }
    }
    Ok(())
}

impl Runner<'_> {
    fn run_on_module(&mut self, module: &mut Module, stage: &[Step]) -> Result<(), Diagnostic> {
        for global in module.globals().to_vec() {
            let Some(mut func) = module.take_body(global) else { continue };
            self.run_stage(module, &mut func, stage)?;
            module.set_body(func);
        }
        for step in stage {
            if let Step::Pass(Pass { finish: Some(finish), .. }, _) = step {
                finish(module);
            }
        }
        Ok(())
    }

    /// Runs one pass over the whole module, and has the interpreter compare it with a copy from before.
    fn run_and_judge(&mut self, module: &mut Module, step: &Step) -> Result<(), Diagnostic> {
        let Step::Pass(pass, _) = step else { return Ok(()) };
        let dialect = reader::Overrides { dialect: module.dialect, ..Default::default() };
        let before =
            reader::read_with(printer::print_module(module).as_bytes(), &module.id, &dialect)
                .map_err(|error| Diagnostic::without_place(error.message()))?;
        self.run_on_module(module, std::slice::from_ref(step))?;
        self.options.judging.compare(pass.name, &before, module, self.log)
    }

    fn run_stage(
        &mut self,
        module: &mut Module,
        func: &mut Function,
        stage: &[Step],
    ) -> Result<(), Diagnostic> {
        let mut unverified = None;
        for step in stage {
            if let Step::Pass(pass, parameters) = step
                && self.should_run(pass, module, func)
            {
                self.run_pass(pass, parameters, module, func);
                unverified = Some(pass.name);
            }
            if self.options.verify_each || matches!(step, Step::Verify) {
                verify_after(unverified.take(), module, func)?;
            }
        }
        verify_after(unverified, module, func)
    }

    fn should_run(&mut self, pass: &Pass, module: &Module, func: &Function) -> bool {
        let optimizable = !module.attrs_of(func).function.has(AttrKind::OptNone);
        let Some(limit) = self.options.bisect_limit else { return optimizable };
        self.pass_runs += 1;
        let allowed = limit < 0 || self.pass_runs <= limit;
        let verb = if allowed { "running" } else { "NOT running" };
        let name = &module.global(func.global).name;
        self.note(&format!("BISECT: {verb} pass ({}) {} on {name}\n", self.pass_runs, pass.title));
        allowed && optimizable
    }

    fn run_pass(
        &mut self,
        pass: &Pass,
        parameters: &[String],
        module: &mut Module,
        func: &mut Function,
    ) {
        if self.options.print_before_all {
            self.dump("Before", pass, module, func);
        }
        let mut context = PassContext {
            tuning: self.options.tuning.clone(),
            parameters: parameters.to_vec(),
            rule_log: self.options.print_rules.then(Vec::new),
        };
        (pass.run)(module, func, &mut context);
        for line in context.rule_log.iter().flatten() {
            self.note(&format!("{}: {line}\n", pass.name));
        }
        if self.options.print_after_all {
            self.dump("After", pass, module, func);
        }
    }

    fn dump(&mut self, when: &str, pass: &Pass, module: &Module, func: &Function) {
        let (name, text) =
            (&module.global(func.global).name, printer::print_function(module, func));
        self.note(&format!("; *** IR Dump {when} {} on {name} ***\n{text}", pass.title));
    }

    /// A log that cannot be written is no reason to lose the output.
    fn note(&mut self, text: &str) {
        let _ = self.log.write_all(text.as_bytes());
    }
}

/// Verifies what `pass` left, if a pass has run since the last time.
fn verify_after(pass: Option<&str>, module: &Module, func: &Function) -> Result<(), Diagnostic> {
    let Some(pass) = pass else { return Ok(()) };
    verifier::verify_function(module, func).map_err(|error| {
        let (name, cause) = (&module.global(func.global).name, error.message());
        Diagnostic::without_place(format!(
            "a bug in Alight left @{name} invalid after {pass}: {cause}"
        ))
    })
}
