//! An interpreter for the IR, with poison and undefined behaviour, and the judge of passes built on it.
//!
//! IR leaves some results open: `undef`, `freeze`, the payload of a NaN. The original of a function
//! runs with those choices *tracked*, which gives a description of everything that it may do. Its
//! optimized form runs with them *made*, which gives one thing that it can do. If that is outside
//! the description, the pass is wrong. Whatever cannot be followed makes the description wider or
//! ends the run without a verdict, so doubt costs coverage and does not raise false alarms.

mod calls;
mod constants;
mod inputs;
mod intrinsics;
mod lanes;
mod library;
mod machine;
mod math;
mod memory;
mod noalias;
mod operate;
mod output;
mod pointers;
mod promises;

mod refinement;
mod shape;
mod show;
mod value;
mod x86;

use std::fmt::{self, Write};

use inputs::Inputs;
use machine::{Choices, Machine, World};
pub(crate) use refinement::check_refinement;

use crate::ir::{Function, Module};
use crate::random::Random;

/// How many steps `-interpret` gives one run.
const FUEL: u64 = 1_000_000;

/// Which inputs each function is tried on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sampling {
    pub(crate) runs: u32,
    pub(crate) seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { runs: 64, seed: 0 }
    }
}

impl Sampling {
    fn seeds(self) -> impl Iterator<Item = u64> {
        (0..self.runs).map(move |run| Random::keyed(self.seed, run).next())
    }
}

/// Why a run ends without a return.
#[derive(Clone, Debug, PartialEq)]
enum Stop {
    Undefined(&'static str),
    /// By a trap, or in a function that does not return.
    Exited,
    /// What happens next depends on open bits.
    Undecided,
    OutOfFuel,
    Unsupported(String),
}

type Step<T> = Result<T, Stop>;

impl Stop {
    fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(why) => write!(f, "has undefined behaviour: {why}"),
            Self::Exited => f.write_str("exits"),
            Self::Undecided => f.write_str("is undecided: undef or freeze steers it"),
            Self::OutOfFuel => f.write_str("is undecided: it runs too long"),
            Self::Unsupported(what) => write!(f, "is not interpreted: it needs {what}"),
        }
    }
}

/// Runs `func` on seeded arguments, or once if it takes none. One line tells of each run.
pub(crate) fn interpret(module: &Module, func: &Function, sampling: Sampling) -> String {
    let runs = if func.args().len() == 0 { 1 } else { sampling.runs };
    let constants = inputs::constants_in(module, func);
    let mut report = String::new();
    for seed in (Sampling { runs, ..sampling }).seeds() {
        let inputs = match Inputs::draw(module, func, &constants, World::Closed, seed) {
            Ok(inputs) => inputs,
            Err(stop) => return format!("{} {stop}\n", show::name(module, func)),
        };
        let mut machine = Machine::new(module, World::Closed, Choices::Tracked, seed, FUEL);
        let end = inputs.place(&mut machine, func).and_then(|args| machine.run(func, args));
        let _ = writeln!(
            report,
            "{} {}",
            show::call(module, func, &inputs),
            show::end(&machine, func, &end)
        );
        if matches!(end, Err(Stop::OutOfFuel)) {
            break;
        }
    }
    report
}

/// The scalars that a function of one argument returns, each `None` unless it is known. `None` if
/// it does not return.
#[cfg(test)]
pub(crate) fn return_value(
    module: &Module,
    func: &Function,
    argument: &[crate::int::Int],
) -> Option<Vec<Option<crate::int::Int>>> {
    let argument = argument.iter().cloned().map(value::Scalar::Known).collect();
    let result = Machine::new(module, World::Closed, Choices::Tracked, 0, FUEL)
        .run(func, vec![argument])
        .ok()?;
    Some(result.iter().map(|scalar| scalar.known().cloned()).collect())
}
