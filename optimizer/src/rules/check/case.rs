//! Runs a rule's pattern and its result on one choice of inputs, and compares them.

use std::cell::Cell;

use smallvec::SmallVec;

use super::super::evaluate::Bindings;
use super::super::form::{Fact, Flag, Kind, MAX_PATTERN, Node, NodeId, Op, Stage};
use super::super::subject::{Input, Subject};
use crate::int::Int;
use crate::ir::Predicate;
use crate::random::Random;
use crate::semantics::{self, Computed, Fault};

#[derive(PartialEq)]
pub(super) enum Verdict {
    /// The guard fails, or the pattern has no defined value.
    Vacuous,
    Fired,
}

/// A variable that has either of two values, afresh at each use.
struct Undef {
    variable: NodeId,
    other: Int,
    /// One bit for each use to come.
    picks: Cell<u32>,
    frozen: Cell<bool>,
}

pub(super) struct Case<'a> {
    pub(super) subject: &'a Subject<'a>,
    pub(super) widths: [u32; MAX_PATTERN],
    pub(super) values: [Int; MAX_PATTERN],
    pub(super) predicates: [Predicate; MAX_PATTERN],
    /// The variables that are poison and the instructions that are reckless.
    pub(super) marked: [bool; MAX_PATTERN],
    /// For each slot, the instructions on which that flag would make poison.
    ///
    /// All others are taken to have it: guards never ask for a flag's absence, so that is the
    /// hardest case, and the flags need not be enumerated.
    broken: [Cell<u32>; 2],
    undef: Option<Undef>,
}

impl<'a> Case<'a> {
    pub(super) fn new(subject: &'a Subject<'a>) -> Self {
        Self {
            subject,
            widths: [1; MAX_PATTERN],
            values: std::array::from_fn(|_| Int::zero(1)),
            predicates: [Predicate::Eq; MAX_PATTERN],
            marked: [false; MAX_PATTERN],
            broken: Default::default(),
            undef: None,
        }
    }

    pub(super) fn judge(&self) -> Result<Verdict, String> {
        self.broken.iter().for_each(|nodes| nodes.set(0));
        let before = self.value(0);
        if !self.guards_hold() {
            return Ok(Verdict::Vacuous);
        }
        let after = self.value(self.subject.rule.result);
        match before {
            Ok(_) if before == after => Ok(Verdict::Fired),
            Err(fault) if fault == Fault::Undefined || after != Err(Fault::Undefined) => {
                let meant = self.node(self.subject.rule.result).kind == Kind::Poison;
                Ok(if meant { Verdict::Fired } else { Verdict::Vacuous })
            }
            _ => Err(format!("{} becomes {} for {}", show(&before), show(&after), self.inputs())),
        }
    }

    /// Each value that the result can take must be one that the pattern can take.
    pub(super) fn judge_with_undef(
        &mut self,
        variable: NodeId,
        random: &mut Random,
    ) -> Result<(), String> {
        let other = random.uniform(self.width(variable));
        let description =
            format!("{}, or {other} at each use of the {}", self.inputs(), self.ordinal(variable));
        self.undef = Some(Undef { variable, other, picks: Cell::new(0), frozen: Cell::new(false) });
        self.broken.iter().for_each(|nodes| nodes.set(0));
        let before = self.for_all_picks(0, || self.value(0));
        let guard = self.subject.rule.guard;
        let applies =
            guard.is_none_or(|it| !self.for_all_picks(it, || self.guards_hold()).contains(&false));
        let result = self.subject.rule.result;
        let after = self.for_all_picks(result, || self.value(result));
        self.undef = None;

        let allowed = |after: &Computed| {
            before.contains(after)
                || before.contains(&Err(Fault::Poison)) && *after != Err(Fault::Undefined)
        };
        match after.iter().find(|after| !allowed(after)) {
            Some(new) if applies && !before.contains(&Err(Fault::Undefined)) => {
                Err(format!("with undef, {} is a new outcome for {description}", show(new)))
            }
            _ => Ok(()),
        }
    }

    fn for_all_picks<T>(&self, id: NodeId, evaluate: impl Fn() -> T) -> Vec<T> {
        let Some(undef) = &self.undef else { return Vec::new() };
        let bits = self.subject.uses(id, undef.variable) + u32::from(self.subject.freezes);
        let outcome = |picks: u32| {
            undef.frozen.set(picks >> (bits.max(1) - 1) == 1);
            undef.picks.set(picks);
            evaluate()
        };
        (0..1 << bits).map(outcome).collect()
    }

    fn guards_hold(&self) -> bool {
        self.subject.value_guards.iter().all(|&guard| self.holds(guard))
    }

    /// The arm that the rewriter builds in place of a select on a constant.
    pub(super) fn chosen_arm(&self, node: &Node) -> Option<NodeId> {
        let decided =
            node.kind == Kind::Op(Op::Select) && self.node(node.args[0]).stage == Stage::Uniform;
        decided.then(|| node.args[if self.holds(node.args[0]) { 1 } else { 2 }])
    }

    fn value(&self, id: NodeId) -> Computed {
        let node = self.node(id);
        let [a, b, c] = node.args;
        match node.kind {
            _ if node.stage < Stage::Runtime => self.constant(id).ok_or(Fault::Undefined),
            Kind::Variable if self.marked[usize::from(id)] => Err(Fault::Poison),
            Kind::Variable => {
                Ok(self.read(id, |undef| undef.picks.replace(undef.picks.get() >> 1) & 1 == 1))
            }
            Kind::Op(Op::Freeze) => Ok(self.read(a, |undef| undef.frozen.get())),
            Kind::Same => self.value(a),
            Kind::Op(Op::Select) => match self.chosen_arm(node).filter(|_| !self.in_pattern(id)) {
                Some(arm) => self.value(arm),
                None => match [a, b, c].map(|arg| self.value(arg)) {
                    all if all.contains(&Err(Fault::Undefined)) => Err(Fault::Undefined),
                    [condition, yes, no] => {
                        if condition?.is_one() {
                            yes
                        } else {
                            no
                        }
                    }
                },
            },
            Kind::Op(Op::ICmp) => {
                let args = self.operands(Op::ICmp, &[b, c])?;
                Ok(Int::from_bool(semantics::icmp(self.predicate(a), &args[0], &args[1])))
            }
            Kind::Op(op) => {
                let args = self.operands(op, node.args())?;
                match self.in_pattern(id) {
                    true => self.matched_instruction(id, op, &args),
                    false => op.compute(self.new_flags(node), &args, self.width(id)),
                }
            }
            _ => Err(Fault::Poison),
        }
    }

    fn read(&self, variable: NodeId, takes_other: impl FnOnce(&Undef) -> bool) -> Int {
        match &self.undef {
            Some(undef) if undef.variable == variable && takes_other(undef) => undef.other.clone(),
            _ => self.values[usize::from(variable)].clone(),
        }
    }

    /// The operands' values, or what the operation gives when one has none.
    fn operands(&self, op: Op, args: &[NodeId]) -> Result<SmallVec<[Int; 3]>, Fault> {
        let (mut values, mut fault) = (SmallVec::<[Int; 3]>::new(), None);
        for (position, &arg) in args.iter().enumerate() {
            let divisor = position == 1 && (Op::UDiv..=Op::SRem).contains(&op);
            let signed = matches!(op, Op::SDiv | Op::SRem);
            match self.value(arg) {
                Err(Fault::Poison) if !divisor => fault = Some(Fault::Poison),
                Err(_) => return Err(Fault::Undefined),
                // A poison dividend may be the signed minimum.
                Ok(value)
                    if divisor
                        && fault.is_some()
                        && (value.is_zero() || signed && value.is_all_ones()) =>
                {
                    return Err(Fault::Undefined);
                }
                Ok(value) => values.push(value),
            }
        }
        fault.map_or(Ok(values), Err)
    }

    fn matched_instruction(&self, id: NodeId, op: Op, args: &[Int]) -> Computed {
        let (written, width) = (self.node(id).flags, self.width(id));
        if self.marked[usize::from(id)] {
            return op.compute(written.map(|flag| flag != Flag::Clear), args, width);
        }
        for slot in (0..2).filter(|&slot| written[slot] == Flag::Watched) {
            if op.compute([slot == 0, slot == 1], args, width).is_err() {
                self.broken[slot].set(self.broken[slot].get() | 1 << id);
            }
        }
        op.compute(written.map(|flag| flag == Flag::Set), args, width)
    }

    fn ordinal(&self, variable: NodeId) -> String {
        let earlier = (0..variable).filter(|&id| self.node(id).kind == Kind::Variable);
        format!("variable numbered {}", earlier.count() + 1)
    }

    /// The inputs, each kind in the order in which the pattern first names them.
    fn inputs(&self) -> String {
        let describe = |input: &Input| match *input {
            Input::Predicate(id, set) => {
                (set.count_ones() > 1).then(|| self.predicate(id).keyword().to_owned())
            }
            Input::Reckless(id) => {
                self.marked[usize::from(id)].then(|| "(all flags set)".to_owned())
            }
            Input::Variable(id) if self.marked[usize::from(id)] => Some("poison".to_owned()),
            Input::Constant(id) | Input::Variable(id) => {
                Some(show(&Ok(self.values[usize::from(id)].clone())))
            }
        };
        let list =
            |inputs: &[Input]| inputs.iter().filter_map(describe).collect::<Vec<_>>().join(", ");
        format!(
            "constants [{}] and variables [{}]",
            list(&self.subject.constants),
            list(&self.subject.variables)
        )
    }
}

fn show(value: &Computed) -> String {
    match value {
        Ok(int) => format!("i{} {int}", int.width()),
        Err(Fault::Poison) => "poison".into(),
        Err(Fault::Undefined) => "undefined behaviour".into(),
    }
}

impl Bindings for Case<'_> {
    fn node(&self, id: NodeId) -> &Node {
        self.subject.node(id)
    }

    fn in_pattern(&self, id: NodeId) -> bool {
        id < self.subject.rule.pattern_len
    }

    fn bound_constant(&self, id: NodeId) -> Option<Int> {
        Some(self.values[usize::from(id)].clone())
    }

    fn bound_predicate(&self, id: NodeId) -> Predicate {
        self.predicates[usize::from(id)]
    }

    fn bound_width(&self, id: NodeId) -> u32 {
        self.widths[usize::from(id)]
    }

    /// Whatever is true may be proved, and anything may be proved of poison.
    fn prove(&self, node: &Node) -> bool {
        let [a, b, _] = node.args;
        let is_poison = |id| self.value(id) == Err(Fault::Poison);
        let of_values =
            |args: &[NodeId], test: &dyn Fn(&[Int]) -> bool| match self.operands(Op::Add, args) {
                Ok(values) => test(&values),
                Err(fault) => fault == Fault::Poison,
            };
        match node.kind {
            Kind::HasFlag(slot) => self.broken[usize::from(slot)].get() >> a & 1 == 0,
            Kind::Fact(Fact::NoUndef) => {
                self.undef.as_ref().is_none_or(|it| self.subject.uses(a, it.variable) == 0)
            }

            Kind::Fact(Fact::PoisonImplies) => !is_poison(a) || is_poison(b),
            Kind::Fact(fact) => of_values(node.args(), &|values| fact.holds_of(values)),
            _ => of_values(&node.args()[1..], &|it| {
                semantics::icmp(self.predicate(a), &it[0], &it[1])
            }),
        }
    }
}
