//! Chooses a case's widths and inputs, in order or at random.

use super::super::evaluate::Bindings;
use super::super::form::{Kind, NodeId, Stage};
use super::super::operations::first_predicate;
use super::super::subject::Input;
use super::case::Case;
use crate::int::Int;
use crate::random::Random;

/// Mostly a boundary, or a relative of `other`, since guards and compares turn on those.
fn interesting(random: &mut Random, width: u32, other: &Int) -> Int {
    let bit = random.below(width);
    let other = other.zext_or_trunc(width);
    let base = match random.below(14) {
        0 => Int::zero(width),
        1 => Int::signed_min(width),
        2 => Int::from_u64(width, width.into()),
        3 | 4 => Int::from_u64(width, bit.into()),
        5 => Int::from_u64(width, u64::from(bit & !7)),
        6 | 7 => Int::single_bit(width, bit),
        8 => Int::all_ones(width).shl(bit),
        9 => other,
        10 => other.neg(),
        11 => other.and(&random.uniform(width)),
        12 => random.uniform(width).ashr(bit),
        _ => random.uniform(width),
    };
    base.offset(*random.pick(&[0, 0, 0, 0, -1, -1, 1]))
}

impl Case<'_> {
    /// Whether the rule is well typed at these widths.
    pub(super) fn set_widths(&mut self, widths: &[u32]) -> bool {
        self.subject.spread(widths).map(|widths| self.widths = widths).is_some()
    }

    fn options(&self, input: Input) -> u64 {
        match input {
            Input::Constant(id) => 1 << self.width(id),
            Input::Predicate(_, set) => set.count_ones().into(),
            // What a freeze makes of poison is the variable's hidden value.
            Input::Variable(id) if self.subject.freezes => 2 << self.width(id),
            Input::Variable(id) => (1 << self.width(id)) + 1,
            Input::Reckless(_) => 2,
        }
    }

    pub(super) fn count(&self, inputs: &[Input]) -> u64 {
        inputs.iter().map(|&input| self.options(input)).product()
    }

    /// Takes the combination with this number, of [`Self::count`].
    pub(super) fn choose(&mut self, inputs: &[Input], mut number: u64) {
        for &input in inputs {
            let options = self.options(input);
            self.set(input, number % options);
            number /= options;
        }
    }

    fn set(&mut self, input: Input, option: u64) {
        match input {
            Input::Constant(id) | Input::Variable(id) => {
                self.values[usize::from(id)] = Int::from_u64(self.width(id), option);
                self.marked[usize::from(id)] = option >> self.width(id) != 0;
            }
            Input::Predicate(id, set) => {
                let later = (0..option).fold(set, |set, _| set & (set - 1));
                self.predicates[usize::from(id)] = first_predicate(later);
            }
            Input::Reckless(id) => self.marked[usize::from(id)] = option == 1,
        }
    }

    pub(super) fn randomize(&mut self, inputs: &[Input], random: &mut Random) {
        let all = self.subject.constants.iter().chain(&self.subject.variables);
        let numbers = all.filter_map(|input| match input {
            Input::Constant(id) | Input::Variable(id) => Some(*id),
            _ => None,
        });
        let numbers: smallvec::SmallVec<[NodeId; 8]> = numbers.collect();
        for &input in inputs {
            let (Input::Constant(id) | Input::Variable(id)) = input else {
                self.set(input, random.next() % self.options(input));
                continue;
            };
            let other = &self.values[usize::from(*random.pick(&numbers))];
            self.values[usize::from(id)] = interesting(random, self.width(id), other);
            self.marked[usize::from(id)] = matches!(input, Input::Variable(_)) && random.one_in(16);
        }
    }

    /// Fills in what the pattern computes, and says if the rewriter would accept these constants.
    pub(super) fn settle_constants(&mut self) -> bool {
        for id in 0..self.subject.rule.pattern_len {
            let node = self.subject.node(id);
            match (node.kind, node.args()) {
                (Kind::Predicates(_), &[wanted]) => {
                    self.predicates[usize::from(id)] = self.predicate(wanted)
                }
                (Kind::Lanes, &[wanted]) => match self.constant(wanted) {
                    Some(value) => self.values[usize::from(id)] = value,
                    None => return false,
                },
                (Kind::Literal(_), _) if self.constant(id).is_none() => return false,
                _ => {}
            }
        }
        self.subject.constant_guards.iter().all(|&guard| self.holds(guard))
            && self.can_be_built(self.subject.rule.result)
    }

    fn can_be_built(&self, id: NodeId) -> bool {
        let node = self.node(id);
        match node.kind {
            Kind::Predicates(_) | Kind::MapPredicate(_) => true,
            _ if node.stage < Stage::Runtime => self.constant(id).is_some(),
            Kind::Op(op) if !self.in_pattern(id) => match self.chosen_arm(node) {
                Some(arm) => self.constant(node.args[0]).is_some() && self.can_be_built(arm),
                None => {
                    op.suits_widths(self.width(node.args[0]), self.width(id))
                        && node.args().iter().all(|&arg| self.can_be_built(arg))
                }
            },
            _ => true,
        }
    }
}
