//! The passes, and the table that names them.

mod codegenprepare;
mod context;
mod dce;
mod div_by_constant;
mod early_cse;
mod inline;
mod instcombine;
mod instsimplify;
mod mem2reg;
mod setcc_combine;
mod shuffle_combine;
mod simplifycfg;
mod slp;

pub(crate) use context::{PassContext, Tuning};
#[cfg(test)]
pub(crate) use instcombine::combine_with;

use crate::ir::{Function, Module};

/// A pass changes one function, whose body is out of the module meanwhile.
pub(crate) type RunPass = fn(&mut Module, &mut Function, &mut PassContext);

pub(crate) struct Pass {
    /// The name in `-passes=`.
    pub(crate) name: &'static str,
    /// The name in `-print-after-all` and `-opt-bisect-limit` output.
    pub(crate) title: &'static str,
    /// What may be written in `name<...>`, each also with `no-` before it or `=N` after it.
    pub(crate) parameters: &'static [&'static str],
    pub(crate) run: RunPass,
    /// What is left to do once it has been through every function.
    pub(crate) finish: Option<fn(&mut Module)>,
}

const fn pass(name: &'static str, title: &'static str, run: RunPass) -> Pass {
    Pass { name, title, parameters: &[], run, finish: None }
}

pub(crate) const PASSES: &[Pass] = &[
    pass("dce", "DCEPass", dce::run),
    Pass { parameters: &["memssa"], ..pass("early-cse", "EarlyCSEPass", early_cse::run) },
    pass("mem2reg", "PromotePass", mem2reg::run),
    pass("simplifycfg", "SimplifyCFGPass", simplifycfg::run),
    Pass { finish: Some(inline::remove_unused), ..pass("inline", "InlinerPass", inline::run) },
    Pass {
        finish: Some(inline::remove_unused),
        ..pass("always-inline", "AlwaysInlinerPass", inline::run_where_asked)
    },
    pass("codegenprepare", "CodeGenPreparePass", codegenprepare::run),
    pass("shuffle-combine", "ShuffleCombinePass", shuffle_combine::run),
    pass("div-by-constant", "DivByConstantPass", div_by_constant::run),
    pass("setcc-combine", "SetCCCombinePass", setcc_combine::run),
    pass("slp-vectorizer", "SLPVectorizerPass", slp::run),
    Pass {
        // Accepted because LLVM's tests pass them; they change nothing here.
        parameters: &["verify-fixpoint", "max-iterations", "use-loop-info"],
        ..pass("instcombine", "InstCombinePass", instcombine::run)
    },
    pass("instsimplify", "InstSimplifyPass", instsimplify::run),
];
