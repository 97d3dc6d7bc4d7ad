//! Checks that each function of a module does only what its original allows, on seeded inputs.

use std::fmt;

use rustc_hash::FxHashSet;

use super::calls::Event;
use super::inputs::{Inputs, constants_in};
use super::machine::{Choices, Machine, World};
use super::memory::Writes;
use super::value::Value;
use super::{Sampling, Step, Stop, show};
use crate::ir::{Function, Module};
use crate::printer::{print_module, type_name};
use crate::random::Random;

/// How many steps the original gets for one input. The replacement gets many times that.
const FUEL: u64 = 20_000;
const REPLACEMENT_FUEL: u64 = 50 * FUEL;
/// A function that keeps running out of fuel is given up.
const MAX_LONG_RUNS: u32 = 4;
/// How many times as many inputs are tried while none has given a verdict.
const PATIENCE: u32 = 8;

#[derive(Default)]
pub(crate) struct Findings {
    unchanged: u32,
    /// Changed, and right on every input that gave a verdict, of which there was at least one.
    checked: u32,
    /// The name of each function that gave no verdict, and why.
    pub(crate) unchecked: Vec<String>,
    /// A description of each function that is wrong.
    pub(crate) miscompiles: Vec<String>,
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { unchanged, checked, unchecked, miscompiles } = self;
        write!(
            f,
            "{unchanged} unchanged, {checked} checked, {} unchecked, {} wrong",
            unchecked.len(),
            miscompiles.len()
        )
    }
}

/// Compares the functions that the two verified modules define under the same name.
pub(crate) fn check_refinement(before: &Module, after: &Module, sampling: Sampling) -> Findings {
    let mut findings = Findings::default();
    let texts = [before, after].map(print_module);
    let unchanged: FxHashSet<&str> = definitions(&texts[1]).collect();
    for (original, text) in before.bodies().zip(definitions(&texts[0])) {
        if unchanged.contains(text) {
            findings.unchanged += 1;
            continue;
        }
        let counterpart =
            after.global_named(&before.global(original.global).name).and_then(|it| after.body(it));
        let name = show::name(before, original);
        let Some(replacement) = counterpart else {
            findings.unchecked.push(format!("{name} is gone"));
            continue;
        };
        match compare((before, original), (after, replacement), sampling) {
            Ok(None) => findings.checked += 1,
            Ok(Some(stop)) => findings.unchecked.push(format!("{name} {stop}")),
            Err(description) => findings.miscompiles.push(description),
        }
    }
    findings
}

/// The text of each function body in a printed module, in order.
fn definitions(module: &str) -> impl Iterator<Item = &str> {
    module
        .split("\ndefine ")
        .skip(1)
        .map(|rest| rest.split_once("\n}\n").map_or(rest, |(text, _)| text))
}

type Version<'a> = (&'a Module, &'a Function);

struct Run<'a> {
    func: &'a Function,
    machine: Machine<'a>,
    end: Step<Value>,
}

impl<'a> Run<'a> {
    fn new(
        (module, func): Version<'a>,
        inputs: &Inputs,
        choices: Choices,
        seed: u64,
        fuel: u64,
    ) -> Self {
        let mut machine = Machine::new(module, World::Open, choices, seed, fuel);
        let end = inputs.place(&mut machine, func).and_then(|args| machine.run(func, args));
        Self { func, machine, end }
    }

    fn describe_end(&self) -> String {
        show::end(&self.machine, self.func, &self.end)
    }
}

/// What stood in the way if no input gave a verdict, or the description of one that shows a difference.
fn compare(
    original: Version,
    replacement: Version,
    sampling: Sampling,
) -> Result<Option<Stop>, String> {
    let (module, func) = original;
    let signature =
        |(module, func): Version| type_name(module, module.global(func.global).value_type);
    if signature(original) != signature(replacement) {
        return Err(format!("{}\n  its type differs", show::name(module, func)));
    }
    let constants = constants_in(module, func);
    let (mut judged, mut long_runs) = (false, 0);
    let mut obstacle = Stop::Undecided;
    // A function that few inputs suit gets more of them.
    let seeds = Sampling { runs: sampling.runs.saturating_mul(PATIENCE), ..sampling }.seeds();
    for (run, seed) in (0..).zip(seeds) {
        if run >= sampling.runs && (judged || matches!(obstacle, Stop::Unsupported(_))) {
            break;
        }
        let inputs = match Inputs::draw(module, func, &constants, World::Open, seed) {
            Ok(inputs) => inputs,
            Err(stop) => return Ok(Some(stop)),
        };
        let before = Run::new(original, &inputs, Choices::Tracked, seed, FUEL);
        long_runs += u32::from(before.end == Err(Stop::OutOfFuel));
        match before.end {
            Ok(_) | Err(Stop::Exited) => {}
            Err(ref stop) => {
                if !matches!(obstacle, Stop::Unsupported(_)) {
                    obstacle = stop.clone();
                }
                if long_runs == MAX_LONG_RUNS { break } else { continue }
            }
        }
        let after = Run::new(
            replacement,
            &inputs,
            Choices::Made(Random::new(!seed)),
            seed,
            REPLACEMENT_FUEL,
        );
        if let Err(stop @ (Stop::Unsupported(_) | Stop::Undecided)) = after.end {
            obstacle = stop;
            continue;
        }
        if let Some(difference) = difference(&before, &after) {
            return Err(format!("{}\n  {difference}", show::call(module, func, &inputs)));
        }
        judged = true;
    }
    Ok((!judged).then_some(obstacle))
}

fn difference(before: &Run, after: &Run) -> Option<String> {
    let same_end = match (&before.end, &after.end) {
        (Ok(allowed), Ok(actual)) => allows(allowed, actual),
        (allowed, actual) => allowed == actual,
    };
    let (expected, actual) = (&before.machine.events, &after.machine.events);
    let in_events = || {
        (0..expected.len().max(actual.len()))
            .find_map(|i| event_difference(expected.get(i), actual.get(i)))
    };
    let in_end = || {
        (!same_end).then(|| {
            format!("before: {}\n  after:  {}", before.describe_end(), after.describe_end())
        })
    };
    if matches!(after.end, Err(Stop::Undefined(_) | Stop::OutOfFuel)) {
        return in_end();
    }
    let final_writes = |run: &Run| run.machine.memory.writes(|_| run.end.is_ok());
    in_events()
        .or_else(in_end)
        .or_else(|| memory_difference(&final_writes(before), &final_writes(after)))
}

fn allows(allowed: &Value, actual: &Value) -> bool {
    allowed.len() == actual.len()
        && allowed.iter().zip(actual).all(|(allowed, actual)| allowed.allows(actual))
}

fn event_difference(expected: Option<&Event>, actual: Option<&Event>) -> Option<String> {
    if let (Some(expected), Some(actual)) = (expected, actual)
        && expected.what == actual.what
        && expected.args.len() == actual.args.len()
        && expected.args.iter().zip(&actual.args).all(|(allowed, actual)| allows(allowed, actual))
    {
        return memory_difference(&expected.writes, &actual.writes)
            .map(|text| format!("at {}, {text}", actual.what));
    }
    let describe = |event: Option<&Event>| event.map_or("nothing more".into(), show::event);
    Some(format!("before: {}\n  after:  {}", describe(expected), describe(actual)))
}

/// A byte that only one run wrote has, in the other, what it held before.
fn memory_difference(expected: &Writes, actual: &Writes) -> Option<String> {
    expected.iter().chain(actual).find_map(|(place @ (name, offset), &(untouched, _))| {
        let [allowed, found] =
            [expected, actual].map(|writes| writes.get(place).map_or(untouched, |&(_, now)| now));
        (!allowed.allows(found)).then(|| {
            format!(
                "the byte at {} differs\n  before: {allowed}\n  after:  {found}",
                show::address(name, *offset)
            )
        })
    })
}
