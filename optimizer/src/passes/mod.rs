//! The passes, and the table that names them.

mod codegenprepare;
mod context;
mod dce;
mod div_by_constant;
mod early_cse;
mod instcombine;
mod instsimplify;
mod mem2reg;
mod setcc_combine;
mod shuffle_combine;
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
}

pub(crate) const PASSES: &[Pass] = &[
    Pass { name: "dce", title: "DCEPass", parameters: &[], run: dce::run },
    Pass { name: "early-cse", title: "EarlyCSEPass", parameters: &["memssa"], run: early_cse::run },
    Pass { name: "mem2reg", title: "PromotePass", parameters: &[], run: mem2reg::run },
    Pass {
        name: "codegenprepare",
        title: "CodeGenPreparePass",
        parameters: &[],
        run: codegenprepare::run,
    },
    Pass {
        name: "shuffle-combine",
        title: "ShuffleCombinePass",
        parameters: &[],
        run: shuffle_combine::run,
    },
    Pass {
        name: "div-by-constant",
        title: "DivByConstantPass",
        parameters: &[],
        run: div_by_constant::run,
    },
    Pass {
        name: "setcc-combine",
        title: "SetCCCombinePass",
        parameters: &[],
        run: setcc_combine::run,
    },
    Pass { name: "slp-vectorizer", title: "SLPVectorizerPass", parameters: &[], run: slp::run },
    Pass {
        name: "instcombine",
        title: "InstCombinePass",
        // Accepted because LLVM's tests pass them; they change nothing here.
        parameters: &["verify-fixpoint", "max-iterations", "use-loop-info"],
        run: instcombine::run,
    },
    Pass {
        name: "instsimplify",
        title: "InstSimplifyPass",
        parameters: &[],
        run: instsimplify::run,
    },
];
