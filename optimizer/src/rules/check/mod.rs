//! Checks that each rule's result refines its pattern, and that the rule can fire at all.
//!
//! `RULES=text` checks only the rules whose file, name or text holds `text`, and `RULES_EFFORT=n`
//! tries about `n` times as many cases.

mod case;
mod cycles;
mod inputs;
mod tests;

use case::{Case, Verdict};

use super::subject::Subject;
use super::syntax::Library;
use crate::random::Random;

/// The widths of which every combination is a candidate for trying all inputs.
const SMALL_WIDTHS: [u32; 4] = [1, 2, 3, 4];
const SAMPLED_WIDTHS: [u32; 12] = [3, 4, 5, 6, 7, 8, 8, 16, 32, 33, 64, 128];

/// How many cases a rule gets at the usual effort.
const EXHAUSTIVE_CASES: u64 = 100_000;
const SAMPLED_CONSTANTS: u64 = 1_000;
const UNDEF_CASES: u64 = 500;

/// What is wrong with each bad rule among those that `wanted` picks by their origin.
fn check(library: &Library, effort: u64, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let rules = library.rules.iter().zip(&library.origins).filter(|(_, origin)| wanted(origin));
    let problem = |(rule, origin): (&super::form::Rule, &String)| {
        let subject = Subject::new(rule, &library.nodes[rule.nodes.range()]);
        Checker::new(&subject).run(effort).err().map(|problem| format!("{origin}\n    {problem}"))
    };
    rules.filter_map(problem).collect()
}

struct Checker<'a> {
    case: Case<'a>,
    random: Random,
    fired: bool,
    /// Cases tried so far.
    spent: u64,
}

impl<'a> Checker<'a> {
    fn new(subject: &'a Subject<'a>) -> Self {
        Self { case: Case::new(subject), random: Random::new(0), fired: false, spent: 0 }
    }
    fn run(&mut self, effort: u64) -> Result<(), String> {
        self.exhaust_small_widths(EXHAUSTIVE_CASES * effort)?;
        for _ in 0..SAMPLED_CONSTANTS * effort {
            if self.pick_constants(&SAMPLED_WIDTHS) {
                for _ in 0..6 {
                    self.case.randomize(&self.case.subject.variables, &mut self.random);
                    self.judge()?;
                }
            }
        }
        for &variable in &self.case.subject.duplicated {
            for _ in 0..UNDEF_CASES * effort {
                if self.pick_constants(&SMALL_WIDTHS) {
                    self.case.randomize(&self.case.subject.variables, &mut self.random);
                    self.case.judge_with_undef(variable, &mut self.random)?;
                }
            }
        }
        if self.fired { Ok(()) } else { Err("the rule never applies to a defined value".into()) }
    }

    fn judge(&mut self) -> Result<(), String> {
        self.spent += 1;
        self.fired |= self.case.judge()? == Verdict::Fired;
        Ok(())
    }

    /// Tries all inputs at each combination of small widths, the cheapest first, while the budget
    /// lasts. The cheapest is tried whatever it costs.
    fn exhaust_small_widths(&mut self, budget: u64) -> Result<(), String> {
        let subject = self.case.subject;
        let mut choices = Vec::new();
        for widths in subject.width_choices(&SMALL_WIDTHS) {
            if self.case.set_widths(&widths) {
                choices.push((
                    self.case.count(&subject.constants) * self.case.count(&subject.variables),
                    widths,
                ));
            }
        }
        choices.sort();
        for (size, widths) in choices {
            if self.spent > 0 && self.spent + size / 2 > budget {
                break;
            }
            self.case.set_widths(&widths);
            for constants in 0..self.case.count(&subject.constants) {
                self.case.choose(&subject.constants, constants);
                if self.case.settle_constants() {
                    for variables in 0..self.case.count(&subject.variables) {
                        self.case.choose(&subject.variables, variables);
                        self.judge()?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Looks for widths and constants that the guard accepts.
    fn pick_constants(&mut self, widths: &[u32]) -> bool {
        let subject = self.case.subject;
        (0..if self.fired { 8 } else { 200 }).any(|_| {
            let chosen: Vec<u32> =
                subject.classes.iter().map(|_| *self.random.pick(widths)).collect();
            self.case.set_widths(&chosen) && {
                self.case.randomize(&subject.constants, &mut self.random);
                self.case.settle_constants()
            }
        })
    }
}
