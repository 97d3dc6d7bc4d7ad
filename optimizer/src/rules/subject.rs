//! What varies from case to case in the check of one rule.

use super::form::{Fact, Flag, Kind, MAX_PATTERN, Node, NodeId, Op, Rule, Stage, Width};
use crate::ir::Flags;

/// Something that a case chooses.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Constant(NodeId),
    Predicate(NodeId, u16),
    /// Any value, or poison.
    Variable(NodeId),
    /// Whether an instruction has all the flags that it may have, even those that make it poison.
    Reckless(NodeId),
}

pub(super) struct Subject<'a> {
    pub(super) rule: &'a Rule,
    pub(super) nodes: &'a [Node],
    /// One node for each width that can be chosen.
    pub(super) classes: Vec<NodeId>,
    pub(super) constants: Vec<Input>,
    pub(super) variables: Vec<Input>,
    /// The variables that the result uses more than once, which an `undef` could tell apart.
    pub(super) duplicated: Vec<NodeId>,
    /// The parts of the guard that constants alone decide.
    pub(super) constant_guards: Vec<NodeId>,
    pub(super) value_guards: Vec<NodeId>,
    pub(super) freezes: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn new(rule: &'a Rule, nodes: &'a [Node]) -> Self {
        let mut subject = Self {
            rule,
            nodes,
            classes: Vec::new(),
            constants: Vec::new(),
            variables: Vec::new(),
            duplicated: Vec::new(),
            constant_guards: Vec::new(),
            value_guards: Vec::new(),
            freezes: nodes.iter().any(|node| node.kind == Kind::Op(Op::Freeze)),
        };
        subject.find_inputs(0, true, false);
        rule.guard.into_iter().for_each(|guard| subject.split_guard(guard));
        subject
    }

    pub(super) fn node(&self, id: NodeId) -> &'a Node {
        &self.nodes[usize::from(id)]
    }

    /// `decisive` says that poison here makes the whole pattern poison, so that it needs no test.
    fn find_inputs(&mut self, id: NodeId, decisive: bool, mut observed: bool) {
        let node = self.node(id);
        let is_predicate = matches!(node.kind, Kind::Predicates(_));
        if node.width == Width::Like(id) && !is_predicate {
            self.classes.push(id);
        }
        match node.kind {
            Kind::Splat | Kind::Lanes if node.arity == 0 => {
                self.constants.push(Input::Constant(id))
            }
            Kind::Predicates(set) if node.arity == 0 => {
                self.constants.push(Input::Predicate(id, set))
            }
            Kind::Variable => {
                self.variables.push(Input::Variable(id));
                if self.uses(self.rule.result, id) > 1 {
                    self.duplicated.push(id);
                }
            }
            Kind::Op(op) => {
                observed |= self.is_observed(id);
                let open = |(slot, flag): (Flags, Flag)| {
                    !slot.is_empty() && flag != Flag::Set && flag != Flag::Clear
                };
                if observed && !decisive && op.slots().into_iter().zip(node.flags).any(open) {
                    self.variables.push(Input::Reckless(id));
                }
                for (position, &arg) in node.args().iter().enumerate() {
                    self.find_inputs(
                        arg,
                        decisive && (op != Op::Select || position == 0),
                        observed,
                    );
                }
            }
            _ => {}
        }
    }

    /// Whether anything but its parent looks at this instruction of the pattern.
    fn is_observed(&self, id: NodeId) -> bool {
        let mentions = self.nodes.iter().filter(|node| node.args().contains(&id));
        self.rule.result == id || mentions.count() > 1
    }

    /// Whether a guard or the result sees this instruction of the pattern, or one that uses it.
    pub(super) fn is_seen_again(&self, id: NodeId) -> bool {
        let is_user = |&parent: &NodeId| {
            matches!(self.node(parent).kind, Kind::Op(_)) && self.node(parent).args().contains(&id)
        };
        self.is_observed(id)
            || (0..id).find(is_user).is_some_and(|parent| self.is_seen_again(parent))
    }

    /// Whether the guard always asks that this variable is not `undef`.
    pub(super) fn is_never_undef(&self, variable: NodeId) -> bool {
        let mut guards = self.value_guards.iter().map(|&guard| self.node(guard));
        guards.any(|it| it.kind == Kind::Fact(Fact::NoUndef) && it.args[0] == variable)
    }

    /// Every way to give each class one of these widths.
    pub(super) fn width_choices(&self, widths: &[u32]) -> Vec<Vec<u32>> {
        self.classes.iter().fold(vec![Vec::new()], |choices, _| {
            widths
                .iter()
                .flat_map(|&width| choices.iter().map(move |start| [&start[..], &[width]].concat()))
                .collect()
        })
    }

    /// The widths of the classes by their nodes, if the pattern is well typed with them.
    pub(super) fn spread(&self, chosen: &[u32]) -> Option<[u32; MAX_PATTERN]> {
        let mut widths = [1; MAX_PATTERN];
        for (&class, &width) in self.classes.iter().zip(chosen) {
            widths[usize::from(class)] = width;
        }
        let width = |id| {
            if let Width::Like(class) = self.node(id).width {
                widths[usize::from(class)]
            } else {
                1
            }
        };
        let is_well_typed = |id| {
            let Kind::Op(op) = self.node(id).kind else { return true };
            let (from, to) = (width(self.node(id).args[0]), width(id));
            // Only a result may hold a cast that changes nothing.
            op.suits_widths(from, to)
                && (from != to || op.suits_widths(16, 32) == op.suits_widths(32, 16))
        };
        (0..self.rule.pattern_len).all(is_well_typed).then_some(widths)
    }

    /// How many times evaluating `id` reads `variable`.
    pub(super) fn uses(&self, id: NodeId, variable: NodeId) -> u32 {
        let node = self.node(id);
        match node.kind {
            _ if id == variable => 1,
            Kind::Width => 0,
            _ => node.args().iter().map(|&arg| self.uses_as_value(arg, variable)).sum(),
        }
    }

    fn uses_as_value(&self, id: NodeId, variable: NodeId) -> u32 {
        if self.node(id).stage >= Stage::Proved { self.uses(id, variable) } else { 0 }
    }

    fn split_guard(&mut self, id: NodeId) {
        let node = self.node(id);
        match (node.kind, node.stage) {
            (_, Stage::Uniform | Stage::PerLane) => self.constant_guards.push(id),
            (Kind::AndAlso, _) => node.args().iter().for_each(|&part| self.split_guard(part)),
            _ => self.value_guards.push(id),
        }
    }
}
