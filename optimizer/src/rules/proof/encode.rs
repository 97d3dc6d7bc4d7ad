//! Writes the claim that one rule, at one choice of widths, is wrong.
//!
//! A variable that may be `undef` stands for a set of values, and each use picks from it. Fewer
//! values leave the pattern less freedom, so the hardest set is just those that the result picks.
//! The result's picks are then unknowns, and the pattern's are tried in turn, with no quantifier.

use rustc_hash::FxHashMap;

use super::super::evaluate::{Bindings, count, literal};
use super::super::form::{Fact, Flag, Kind, Node, NodeId, Op, Stage};
use super::super::operations::predicate_bit;
use super::Model;
use super::smt::{Outcome, Script, Term};
use crate::ir::Predicate;

/// Which of a variable's values each use takes.
enum Picks {
    /// A new one each time, as in the result.
    Fresh,
    /// The digits of this number, use after use, as in the pattern.
    Digits(usize),
    /// The digits of this number, one for all the uses of each variable, as in a guard.
    Steady(usize),
}

struct Encoder<'a> {
    /// Only its widths are set.
    model: &'a Model<'a>,
    script: Script,
    picks: Picks,
    /// How many values each variable has, if the result uses it.
    value_counts: FxHashMap<NodeId, usize>,
    frozen: FxHashMap<NodeId, Term>,
    /// What must hold of predicates and constants for the result to be built.
    premises: Vec<Term>,
}

/// A script that defines `fires` and `wrong`; `None` if the rule plainly cannot apply.
pub(super) fn claim(model: &Model) -> Option<String> {
    let (value_counts, frozen, premises) = Default::default();
    let mut encoder = Encoder {
        model,
        script: Script::default(),
        picks: Picks::Fresh,
        value_counts,
        frozen,
        premises,
    };
    let rule = model.subject.rule;
    let (after, buildable) = (encoder.value(rule.result), encoder.can_be_built(rule.result));
    let guard = rule.guard.map_or(Term::truth(true), |it| encoder.holds_for_all_picks(it));
    encoder.tie_result_flags();
    let (mut wrong, mut defined) = (Vec::new(), Term::truth(true));
    for number in 0..encoder.combinations(|variable| model.subject.uses(0, variable)) {
        encoder.picks = Picks::Digits(number);
        let before = encoder.value(0);
        let script = &mut encoder.script;
        let (has_value, differs) =
            (script.not(&before.poison), script.differ(&before.value, &after.value));
        let changed = script.any(&[&after.poison, &differs]);
        let changed = script.all(&[&has_value, &changed]);
        let worse = script.any(&[&after.undefined, &changed]);
        defined = script.not(&before.undefined);
        wrong.push(script.all(&[&defined, &worse]));
        defined = script.all(&[&defined, &has_value]);
    }
    let matched: Vec<Term> = (0..rule.pattern_len)
        .filter(|&id| matches!(model.node(id).kind, Kind::Literal(_)))
        .map(|id| encoder.constant(id).1)
        .collect();
    let Encoder { mut script, premises, .. } = encoder;
    let applies = script
        .all(&premises.iter().chain(&matched).chain([&guard, &buildable]).collect::<Vec<_>>());
    let gives_poison = model.node(rule.result).kind == Kind::Poison;
    let fires = if gives_poison { applies.clone() } else { script.all(&[&applies, &defined]) };
    let wrong = script.all(&wrong.iter().chain([&applies]).collect::<Vec<_>>());
    script.name("fires", &fires);
    script.name("wrong", &wrong);
    (!applies.is(false)).then_some(script.text)
}

impl Encoder<'_> {
    fn value_count(&self, variable: NodeId) -> usize {
        self.value_counts.get(&variable).copied().unwrap_or(1)
    }

    /// In how many ways the variables can be picked, each so many times.
    fn combinations(&self, times: impl Fn(NodeId) -> u32) -> usize {
        self.value_counts.iter().map(|(&variable, count)| count.pow(times(variable))).product()
    }

    fn variable(&mut self, id: NodeId) -> Outcome {
        let count = self.value_count(id);
        let pick = match &mut self.picks {
            Picks::Fresh if self.model.subject.is_never_undef(id) => 0,
            Picks::Fresh => *self.value_counts.entry(id).and_modify(|it| *it += 1).or_insert(1) - 1,
            Picks::Digits(number) => std::mem::replace(number, *number / count) % count,
            &mut Picks::Steady(number) => {
                number / self.combinations(|other| (other < id).into()) % count
            }
        };
        Outcome {
            value: self.script.unknown(format!("x{id}_{pick}"), self.model.width(id)),
            poison: self.script.unknown(format!("poison{id}"), 0),
            undefined: Term::truth(false),
        }
    }

    fn value(&mut self, id: NodeId) -> Outcome {
        let (node, width) = (self.model.subject.node(id), self.model.width(id));
        let plain = Outcome::plain;
        let [a, b, c] = node.args;
        match node.kind {
            _ if node.stage < Stage::Runtime => plain(self.constant(id).0),
            Kind::Variable => self.variable(id),
            Kind::Same => self.value(a),
            Kind::Op(Op::Freeze) => {
                if !self.frozen.contains_key(&id) {
                    let (operand, any) =
                        (self.value(a), self.script.unknown(format!("frozen{id}"), width));
                    self.frozen
                        .insert(id, self.script.choose(&operand.poison, &any, &operand.value));
                }
                plain(self.frozen[&id].clone())
            }
            Kind::Op(Op::Select) => {
                let [condition, yes, no] = [a, b, c].map(|arg| self.value(arg));
                let (is_decided, script) = (self.is_decided_by_rewriter(id), &mut self.script);
                let taken = script.has_value(&condition.value, 1);
                let poison = script.choose(&taken, &yes.poison, &no.poison);
                Outcome {
                    value: script.choose(&taken, &yes.value, &no.value),
                    poison: script.any(&[&condition.poison, &poison]),
                    undefined: match is_decided {
                        true => script.choose(&taken, &yes.undefined, &no.undefined),
                        false => script.any(&[&condition.undefined, &yes.undefined, &no.undefined]),
                    },
                }
            }
            Kind::Op(Op::ICmp) => {
                let args = [b, c].map(|arg| self.value(arg));
                let truth = self.compare(a, &args[0].value, &args[1].value);
                let outcome = plain(self.script.bit_of(&truth));
                self.with_faults_of(&args, outcome)
            }
            Kind::Op(op) => self.operation(id, op),
            _ => Outcome { poison: Term::truth(true), ..plain(Term::number(width, 0)) },
        }
    }

    fn operation(&mut self, id: NodeId, op: Op) -> Outcome {
        let args: Vec<Outcome> =
            self.model.subject.node(id).args().iter().map(|&arg| self.value(arg)).collect();
        let values: Vec<Term> = args.iter().map(|arg| arg.value.clone()).collect();
        let flags = [0, 1].map(|slot| self.flag(id, slot));
        let width = self.model.width(id);
        if !op.suits_widths(values[0].width, width) {
            return Outcome::plain(Term::number(width, 0));
        }
        let mut outcome = self.script.operate(op, &flags, &values, width);
        if (Op::UDiv..=Op::SRem).contains(&op) {
            // A poison dividend may be the signed minimum.
            let negates = self.script.has_value(&values[1], -1);
            let is_signed = Term::truth(matches!(op, Op::SDiv | Op::SRem));
            let may_overflow = self.script.all(&[&is_signed, &args[0].poison, &negates]);
            outcome.undefined =
                self.script.any(&[&outcome.undefined, &args[1].poison, &may_overflow]);
        }
        self.with_faults_of(&args, outcome)
    }

    fn with_faults_of(&mut self, args: &[Outcome], own: Outcome) -> Outcome {
        let all = || args.iter().chain([&own]);
        let poison = self.script.any(&all().map(|it| &it.poison).collect::<Vec<_>>());
        let undefined = self.script.any(&all().map(|it| &it.undefined).collect::<Vec<_>>());
        Outcome { value: own.value, poison, undefined }
    }

    /// A flag that a pattern does not mention may be there. It matters only if the instruction is
    /// looked at again, since otherwise it just makes the pattern poison more often.
    fn flag(&mut self, id: NodeId, slot: usize) -> Term {
        let node = self.model.node(id);
        let exists = matches!(node.kind, Kind::Op(op) if !op.slots()[slot].is_empty());
        let is_open = match node.flags[slot] {
            Flag::Unwritten => {
                exists && self.model.in_pattern(id) && self.model.subject.is_seen_again(id)
            }
            flag => matches!(flag, Flag::Watched | Flag::If(_)),
        };
        match is_open {
            true => self.script.unknown(format!("flag{id}_{slot}"), 0),
            false => Term::truth(node.flags[slot] == Flag::Set),
        }
    }

    fn tie_result_flags(&mut self) {
        for (id, node) in (0..).zip(self.model.subject.nodes) {
            for slot in 0..2 {
                if let Flag::If(condition) = node.flags[slot] {
                    // In a vector, a flag that one lane rules out is missing from the others too.
                    let (flag, allowed) =
                        (self.flag(id, slot), self.holds_for_all_picks(condition));
                    let unset = self.script.not(&flag);
                    self.premises.push(self.script.any(&[&unset, &allowed]));
                }
            }
        }
    }

    /// Whether this is a select of the result on a constant, of which only one arm is built.
    fn is_decided_by_rewriter(&self, id: NodeId) -> bool {
        let node = self.model.node(id);
        node.kind == Kind::Op(Op::Select)
            && !self.model.in_pattern(id)
            && self.model.node(node.args[0]).stage == Stage::Uniform
    }

    fn can_be_built(&mut self, id: NodeId) -> Term {
        let node = self.model.subject.node(id);
        match node.kind {
            Kind::Predicates(_) | Kind::MapPredicate(_) => Term::truth(true),
            _ if node.stage < Stage::Runtime => self.constant(id).1,
            _ if self.is_decided_by_rewriter(id) => {
                let [condition, yes, no] = node.args.map(|arg| self.can_be_built(arg));
                let taken = self.holds(node.args[0]);
                let arm = self.script.choose(&taken, &yes, &no);
                self.script.all(&[&condition, &arm])
            }
            Kind::Op(op) if !self.model.in_pattern(id) => {
                let suits = op.suits_widths(self.model.width(node.args[0]), self.model.width(id));
                let parts: Vec<Term> =
                    node.args().iter().map(|&arg| self.can_be_built(arg)).collect();
                self.script.all(&parts.iter().chain([&Term::truth(suits)]).collect::<Vec<_>>())
            }
            _ => Term::truth(true),
        }
    }

    /// Each predicate that a node may be, with the condition under which it is.
    fn predicates(&mut self, id: NodeId) -> Vec<(Predicate, Term)> {
        let node = self.model.subject.node(id);
        let Kind::Predicates(set) = node.kind else {
            let Kind::MapPredicate(map) = node.kind else { return Vec::new() };
            return self
                .predicates(node.args[0])
                .into_iter()
                .map(|(it, when)| (map.apply(it), when))
                .collect();
        };
        let members =
            Predicate::ALL.iter().copied().take(10).filter(|&it| set & predicate_bit(it) != 0);
        if set.count_ones() == 1 {
            return members.map(|it| (it, Term::truth(true))).collect();
        }
        let number = self.script.unknown(format!("p{id}"), 4);
        let cases: Vec<_> =
            members.map(|it| (it, self.script.has_value(&number, it as i64))).collect();
        let is_member = self.script.any(&cases.iter().map(|it| &it.1).collect::<Vec<_>>());
        if !self.premises.contains(&is_member) {
            self.premises.push(is_member);
        }
        cases
    }

    fn for_predicate(
        &mut self,
        id: NodeId,
        mut test: impl FnMut(&mut Self, Predicate) -> Term,
    ) -> Term {
        let mut cases = Vec::new();
        for (predicate, when) in self.predicates(id) {
            let truth = test(self, predicate);
            cases.push(self.script.all(&[&when, &truth]));
        }
        self.script.any(&cases.iter().collect::<Vec<_>>())
    }

    fn compare(&mut self, predicate: NodeId, a: &Term, b: &Term) -> Term {
        self.for_predicate(predicate, |encoder, it| encoder.script.compare(it, a, b))
    }

    /// A constant's value, and whether it has one.
    fn constant(&mut self, id: NodeId) -> (Term, Term) {
        let (node, width) = (self.model.subject.node(id), self.model.width(id));
        let fixed = |int: Option<_>| {
            (int.as_ref().map_or(Term::number(width, 0), Term::int), Term::truth(int.is_some()))
        };
        let [a, b, c] = node.args;
        match node.kind {
            Kind::Splat | Kind::Lanes => {
                (self.script.unknown(format!("c{id}"), width), Term::truth(true))
            }
            Kind::Same => self.constant(a),
            Kind::Literal(_) | Kind::SignedMin | Kind::SignedMax => {
                fixed(literal(node.kind, width))
            }
            Kind::Width => fixed(count(self.model.width(a), width)),
            Kind::Op(Op::Select) => {
                let (taken, yes, no) = (self.holds(a), self.constant(b), self.constant(c));
                (
                    self.script.choose(&taken, &yes.0, &no.0),
                    self.script.choose(&taken, &yes.1, &no.1),
                )
            }
            Kind::Op(op) if op != Op::ICmp && !op.suits_widths(self.model.width(a), width) => {
                fixed(None)
            }
            Kind::Op(_) | Kind::Function(_) | Kind::Fact(_) => {
                let operands = &node.args()[usize::from(node.kind == Kind::Op(Op::ICmp))..];
                let (values, mut exist): (Vec<_>, Vec<_>) =
                    operands.iter().map(|&it| self.constant(it)).unzip();
                let (value, exists) = self.computed_constant(id, &values);
                exist.push(exists);
                (value, self.script.all(&exist.iter().collect::<Vec<_>>()))
            }
            _ => {
                let truth = self.holds(id);
                (self.script.bit_of(&truth), Term::truth(true))
            }
        }
    }

    fn computed_constant(&mut self, id: NodeId, values: &[Term]) -> (Term, Term) {
        let node = self.model.subject.node(id);
        match node.kind {
            Kind::Function(function) => self.script.function(function, &values[0]),
            Kind::Op(op) if op != Op::ICmp => {
                let flags = node.flags.map(|flag| match flag {
                    Flag::If(condition) => self.holds(condition),
                    _ => Term::truth(flag == Flag::Set),
                });
                let outcome = self.script.operate(op, &flags, values, self.model.width(id));
                let fails = self.script.any(&[&outcome.poison, &outcome.undefined]);
                (outcome.value, self.script.not(&fails))
            }
            _ => {
                let truth = self.relation(node, values);
                (self.script.bit_of(&truth), Term::truth(true))
            }
        }
    }

    /// A fact or a compare, of these values.
    fn relation(&mut self, node: &Node, values: &[Term]) -> Term {
        let (a, b) = (&values[0], &values[values.len() - 1]);
        match node.kind {
            Kind::Fact(fact) => self.script.fact(fact, a, b),
            _ => self.compare(node.args[0], a, b),
        }
    }

    /// What an analysis proves is true whichever values an `undef` takes.
    fn holds_for_all_picks(&mut self, id: NodeId) -> Term {
        let mut cases = Vec::new();
        for number in 0..self.combinations(|_| 1) {
            self.picks = Picks::Steady(number);
            cases.push(self.holds(id));
        }
        cases.dedup();
        self.script.all(&cases.iter().collect::<Vec<_>>())
    }

    fn holds(&mut self, id: NodeId) -> Term {
        let node = self.model.subject.node(id);
        let [a, b, _] = node.args;
        match node.kind {
            Kind::AndAlso | Kind::OrElse => {
                let (a, b) = (self.holds(a), self.holds(b));
                if node.kind == Kind::AndAlso {
                    self.script.all(&[&a, &b])
                } else {
                    self.script.any(&[&a, &b])
                }
            }
            Kind::Not => {
                let inner = self.holds(a);
                self.script.not(&inner)
            }
            Kind::PredicateIn(set) => {
                self.for_predicate(a, |_, it| Term::truth(set & predicate_bit(it) != 0))
            }
            Kind::SamePredicate => self.for_predicate(a, |encoder, first| {
                encoder.for_predicate(b, |_, second| Term::truth(first == second))
            }),
            Kind::HasFlag(slot) => self.flag(a, slot.into()),
            Kind::Fact(Fact::PoisonImplies) if node.stage == Stage::Proved => {
                let (cause, effect) = (self.value(a).poison, self.value(b).poison);
                let no_cause = self.script.not(&cause);
                self.script.any(&[&no_cause, &effect])
            }
            // Anything may be proved of poison.
            _ if node.stage >= Stage::Proved => {
                let operands = &node.args()[usize::from(node.kind == Kind::Op(Op::ICmp))..];
                let (values, mut excuses): (Vec<_>, Vec<_>) = operands
                    .iter()
                    .map(|&it| self.value(it))
                    .map(|it| (it.value, it.poison))
                    .unzip();
                excuses.push(self.relation(node, &values));
                let mut needs: Vec<Term> =
                    operands.iter().map(|&it| self.can_be_built(it)).collect();
                needs.push(self.script.any(&excuses.iter().collect::<Vec<_>>()));
                self.script.all(&needs.iter().collect::<Vec<_>>())
            }
            _ => {
                let (value, exists) = self.constant(id);
                let is_true = self.script.has_value(&value, 1);
                self.script.all(&[&exists, &is_true])
            }
        }
    }
}
