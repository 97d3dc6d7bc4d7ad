//! Matches patterns against instructions, trying commutative operands both ways round.

use super::evaluate::literal;
use super::form::{Flag, Kind, MAX_PATTERN, Node, NodeId, Op, Rule, RuleSet, Shape, Width};
use super::operations::predicate_bit;
use crate::analysis::values::Query;
use crate::int::Int;
use crate::ir::{Inst, Operation, Predicate, Type, Value};
use crate::plan::{Plan, Slot};

impl RuleSet<'static> {
    /// Plans what the first rule that applies makes of `inst`, and names that rule.
    pub(crate) fn rewrite(&self, plan: &Plan, inst: Inst) -> Option<(&'static str, Slot)> {
        let func = plan.query.func;
        self.rewrite_operation(plan, func.op(inst), func.operands(inst))
    }

    /// The same for an operation that need not be in the function.
    pub(crate) fn rewrite_operation(
        &self,
        plan: &Plan,
        root: &Operation,
        operands: &[Value],
    ) -> Option<(&'static str, Slot)> {
        let op = Op::of(root)? as usize;
        let rules = &self.rules[usize::from(self.starts[op])..usize::from(self.starts[op + 1])];
        let shape = shape_of(plan.query, operands);
        let mut state = Match {
            set: self,
            plan,
            rule: rules.first()?,
            nodes: &[],
            root,
            values: [plan.query.at.into(); MAX_PATTERN],
            predicates: [Predicate::Eq; MAX_PATTERN],
            flags: [[false; 2]; MAX_PATTERN],
        };
        let missing = |needs: Shape| {
            needs.children & !shape.children | needs.grandchildren & !shape.grandchildren
        };
        rules.iter().filter(|rule| missing(rule.needs) == 0).find_map(|rule| {
            (state.rule, state.nodes) = (rule, &self.nodes[rule.nodes.range()]);
            let result = state.instruction(0, root, operands)?;
            Some((&self.text[rule.name.range()], result))
        })
    }
}

fn shape_of(query: Query, operands: &[Value]) -> Shape {
    let bit = |value: &Value| match *value {
        Value::Const(_) => Shape::CONSTANT,
        Value::Inst(inst) => Op::of(query.func.op(inst)).map_or(0, Op::bit),
        _ => 0,
    };
    let mut shape = Shape::default();
    for operand in operands {
        shape.children |= bit(operand);
        if let Value::Inst(inst) = *operand {
            let below = query.func.operands(inst).iter().take(3);
            shape.grandchildren |= below.fold(0, |all, value| all | bit(value));
        }
    }
    shape
}

/// One rule being matched. A node's parent fills in its entry, so nothing needs undoing.
pub(super) struct Match<'a> {
    pub(super) set: &'a RuleSet<'static>,
    pub(super) plan: &'a Plan<'a>,
    pub(super) rule: &'a Rule,
    pub(super) nodes: &'a [Node],
    pub(super) root: &'a Operation,
    pub(super) values: [Value; MAX_PATTERN],
    pub(super) predicates: [Predicate; MAX_PATTERN],
    pub(super) flags: [[bool; 2]; MAX_PATTERN],
}

impl Match<'_> {
    pub(super) fn type_of(&self, id: NodeId) -> Type {
        if id == 0 { self.root.ty } else { self.plan.query.ty(self.values[usize::from(id)]) }
    }

    /// Matches the pattern from node `id` on, and then tries the rest of the rule.
    fn from(&mut self, id: usize) -> Option<Slot> {
        let query = self.plan.query;
        for id in id..usize::from(self.rule.pattern_len) {
            let (node, value) = (&self.nodes[id], self.values[id]);
            let matches = match node.kind {
                Kind::Op(op) => {
                    let inst =
                        value.as_inst().filter(|&it| Op::of(query.func.op(it)) == Some(op))?;
                    if node.one_use && !query.one_use(value) {
                        return None;
                    }
                    return self.instruction(id, query.func.op(inst), query.func.operands(inst));
                }
                Kind::Same => value == self.values[usize::from(node.args[0])],
                Kind::Splat => query.int(value).is_some(),
                Kind::Lanes => {
                    query.all_lanes(value, |_| true)
                        && (node.poison_lanes || query.is_well_defined(value))
                }
                Kind::Literal(_) | Kind::SignedMin | Kind::SignedMax => {
                    self.is_literal(node, value)
                }
                _ => true,
            };
            matches.then_some(())?;
        }
        self.is_well_typed().then(|| self.conclude())?
    }

    fn is_literal(&self, node: &Node, value: Value) -> bool {
        let module = self.plan.query.module;
        let lane = match node.poison_lanes {
            true => module.splat_lane_ignoring_poison(value),
            false => module.splat_lane(value),
        };
        lane.is_some_and(|lane| match module.as_int(lane) {
            Some(int) => literal(node.kind, int.width()).as_ref() == Some(int),
            None => {
                node.kind == Kind::Literal(0)
                    && module.is_pointer(lane.ty())
                    && module.is_zero(lane)
            }
        })
    }

    fn instruction(
        &mut self,
        id: usize,
        operation: &Operation,
        operands: &[Value],
    ) -> Option<Slot> {
        let node = &self.nodes[id];
        let Kind::Op(op) = node.kind else { return None };
        if node.flags != [Flag::Unwritten; 2] {
            self.flags[id] = self.flags_of(op, operation, operands);
            let refused = |(wanted, set)| wanted == if set { Flag::Clear } else { Flag::Set };
            if node.flags.into_iter().zip(self.flags[id]).any(refused) {
                return None;
            }
        }
        let predicate = operation.predicate();
        self.with_operands(id, predicate, operands).or_else(|| {
            let worth_swapping = op.commutes() && operands[0] != operands[1];
            let swapped = worth_swapping.then(|| [operands[1], operands[0]])?;
            self.with_operands(id, predicate.map(Predicate::swapped), &swapped)
        })
    }

    fn flags_of(&self, op: Op, operation: &Operation, operands: &[Value]) -> [bool; 2] {
        op.slots().map(|flag| match op.has_flag_argument() {
            true => self.plan.query.int(operands[1]).is_some_and(Int::is_one),
            false => operation.flags.intersects(flag),
        })
    }

    fn with_operands(
        &mut self,
        id: usize,
        predicate: Option<Predicate>,
        operands: &[Value],
    ) -> Option<Slot> {
        let mut args = self.nodes[id].args();
        if let Some(predicate) = predicate {
            let Kind::Predicates(set) = self.nodes[usize::from(args[0])].kind else { return None };
            (set & predicate_bit(predicate) != 0).then_some(())?;
            self.predicates[usize::from(args[0])] = predicate;
            args = &args[1..];
        }
        for (&arg, &operand) in args.iter().zip(operands) {
            self.values[usize::from(arg)] = operand;
        }
        self.from(id + 1)
    }

    /// The guard and the result may tie types together that the pattern alone leaves apart.
    fn is_well_typed(&self) -> bool {
        let module = self.plan.query.module;
        let element = |id| module.scalar_type(self.type_of(id));
        (0..self.rule.pattern_len).zip(self.nodes).all(|(id, node)| match node.width {
            _ if matches!(node.kind, Kind::Predicates(_)) => true,
            Width::Bool => element(id) == Type::I1,
            Width::Like(other) if other != id => element(id) == element(other),
            _ => node.any_type || module.is_int(element(id)),
        })
    }
}
