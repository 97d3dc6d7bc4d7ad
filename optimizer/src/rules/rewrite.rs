//! Finishes a match: decides the guards with the analyses, and plans the result.

use smallvec::SmallVec;

use super::evaluate::Bindings;
use super::form::{Fact, Flag, Hint, Kind, Node, NodeId, Op, Stage, Width};
use super::matcher::Match;
use crate::int::Int;
use crate::ir::{Flags, Opcode, Predicate, Type, Value};
use crate::plan::{Plan, Slot};
use crate::semantics::Operator;

/// One lane of a match.
struct Lane<'a> {
    matched: &'a Match<'a>,
    index: u32,
}

/// The nodes of the result that are planned already, since a named one may be used twice.
type Planned = SmallVec<[(NodeId, Slot); 8]>;

impl Match<'_> {
    pub(super) fn conclude(&self) -> Option<Slot> {
        // Hints are cheap, and guards may not be.
        let conditions = self.rule.profit.into_iter().chain(self.rule.guard);
        for condition in conditions {
            self.lanes().flatten().all(|lane| lane.holds(condition)).then_some(())?;
        }
        let result = self.result(self.rule.result, self.root.ty, &mut Planned::new())?;
        if self.root.opcode == Opcode::Select {
            self.plan.add_flags_to_select(result, self.root.flags);
        }
        Some(result)
    }

    fn varying_constants(&self) -> impl Iterator<Item = Value> {
        let pattern = self.nodes.iter().zip(self.values).take(self.rule.pattern_len.into());
        let constants =
            pattern.filter(|(node, _)| node.kind == Kind::Lanes).map(|(_, value)| value);
        constants.filter(|&value| self.plan.query.int(value).is_none())
    }

    /// Every lane, or one that stands for all. A lane in which a constant is poison is `None`.
    fn lanes(&self) -> impl Iterator<Item = Option<Lane<'_>>> {
        let module = self.plan.query.module;
        let len = |value| module.vector_len(self.plan.query.ty(value));
        let count = self.varying_constants().find_map(len).unwrap_or(1);
        (0..count).map(move |index| {
            let lane = Lane { matched: self, index };
            let defined = count == 1 || self.varying_constants().all(|it| lane.of(it).is_some());
            defined.then_some(lane)
        })
    }

    /// Whether this part of the pattern is in an arm of a select, where poison may go unnoticed.
    fn is_in_arm(&self, id: NodeId) -> bool {
        let mut parents =
            (0..id).zip(self.nodes).filter(|(_, node)| matches!(node.kind, Kind::Op(_)));
        parents.find(|(_, node)| node.args().contains(&id)).is_some_and(|(parent, node)| {
            node.kind == Kind::Op(Op::Select) && node.args[0] != id || self.is_in_arm(parent)
        })
    }

    /// Whether this part of the pattern matched `samesign`, or a call with attributes such as `range`.
    fn holds_promise(&self, id: NodeId) -> bool {
        let node = &self.nodes[usize::from(id)];
        let query = self.plan.query;
        let promises = |inst| {
            query.has_call_attributes(inst) && !query.is_plain_count(inst)
                || query.func.flags(inst).contains(Flags::SAMESIGN)
        };
        matches!(node.kind, Kind::Op(_))
            && (self.values[usize::from(id)].as_inst().is_some_and(promises)
                || node.args().iter().any(|&arg| self.holds_promise(arg)))
    }

    fn first_lane(&self) -> Lane<'_> {
        Lane { matched: self, index: 0 }
    }

    /// A node's type, with as many lanes as `shape` has.
    fn type_in(&self, id: NodeId, shape: Type) -> Type {
        let module = self.plan.query.module;
        let element = match self.nodes[usize::from(id)].width {
            Width::Bool => Type::I1,
            Width::Like(other) => module.scalar_type(self.type_of(other)),
            Width::Plain => Type::I32,
        };
        module.with_scalar_type(shape, element)
    }

    /// A constant node as a constant of the IR.
    fn constant(&self, id: NodeId, shape: Type) -> Option<Value> {
        let (module, ty) = (self.plan.query.module, self.type_in(id, shape));
        let node = &self.nodes[usize::from(id)];
        if node.kind == Kind::Literal(0) {
            return Some(module.const_zero(ty).into());
        } else if node.stage == Stage::Uniform || self.varying_constants().next().is_none() {
            return Some(module.const_int(ty, self.first_lane().constant(id)?).into());
        }
        let element = |lane: Option<Lane>| match lane {
            Some(lane) => Some(module.const_scalar(lane.constant(id)?)),
            None => Some(module.const_poison(module.scalar_type(ty))),
        };
        let vector = module.const_vector(&self.lanes().map(element).collect::<Option<Vec<_>>>()?);
        (vector.ty() == ty).then_some(vector.into())
    }

    /// `None` if the result cannot have the lanes of `shape`: a select's condition may be a scalar.
    fn result(&self, id: NodeId, shape: Type, planned: &mut Planned) -> Option<Slot> {
        let (node, ty) = (&self.nodes[usize::from(id)], self.type_in(id, shape));
        let earlier = planned.iter().find(|(other, _)| *other == id).map(|(_, slot)| *slot);
        let slot = match node.kind {
            Kind::Poison => self.plan.query.module.const_poison(ty).into(),
            _ if node.stage < Stage::Runtime => self.constant(id, shape)?.into(),
            // An arm of a select may be poison where it is not chosen, for reasons that no rule sees.
            _ if id < self.rule.pattern_len && self.holds_promise(id) && self.is_in_arm(id) => {
                return None;
            }
            _ if id < self.rule.pattern_len => self.values[usize::from(id)].into(),
            Kind::Op(op) if earlier.is_none() => {
                let slot = self.instruction_of_result(op, node, ty, planned)?;
                if let Some(label) = node.label {
                    let stem = label.stem.map(|stem| self.values[usize::from(stem)]);
                    self.plan.name(slot, stem, &self.set.text[label.text.range()]);
                }
                planned.push((id, slot));
                slot
            }
            _ => earlier?,
        };
        (self.plan.ty(slot) == ty).then_some(slot)
    }

    fn instruction_of_result(
        &self,
        op: Op,
        node: &Node,
        ty: Type,
        planned: &mut Planned,
    ) -> Option<Slot> {
        let (plan, [a, b, c]) = (self.plan, node.args);
        let mut arg = |id| self.result(id, ty, planned);
        match op {
            Op::ICmp => {
                return Some(plan.compare(self.first_lane().predicate(a), arg(b)?, arg(c)?));
            }
            Op::Select if self.nodes[usize::from(a)].stage == Stage::Uniform => {
                return arg(if self.first_lane().constant(a)?.is_one() { b } else { c });
            }
            Op::Select => {
                let condition =
                    self.result(a, ty, planned).or_else(|| self.result(a, Type::I1, planned))?;
                return Some(plan.select(
                    condition,
                    self.result(b, ty, planned)?,
                    self.result(c, ty, planned)?,
                ));
            }
            Op::Inverted => return Some(plan.inverted(arg(a)?.value()?)?.slot),
            _ => {}
        }
        let mut args =
            node.args().iter().map(|&id| arg(id)).collect::<Option<SmallVec<[Slot; 3]>>>()?;
        let (from, to) = (self.first_lane().width(a), plan.query.module.int_width(ty).unwrap_or(0));
        op.suits_widths(from, to).then_some(())?;
        let in_all_lanes =
            |slot: usize| self.lanes().flatten().all(|lane| lane.new_flags(node)[slot]);
        let flags =
            op.flags([0, 1].map(|slot| node.flags[slot] != Flag::Unwritten && in_all_lanes(slot)));
        Some(match op.operator(from < to) {
            Operator::Intrinsic(intrinsic) => {
                if op.has_flag_argument() {
                    args.push(plan.query.module.const_bool(flags != Flags::NONE).into());
                }
                // A call that is only amended stays a tail call.
                let matched =
                    self.values[1..usize::from(self.rule.pattern_len)].iter().zip(&self.nodes[1..]);
                let mut earlier = matched
                    .filter(|(_, node)| op.has_flag_argument() && node.kind == Kind::Op(op))
                    .filter_map(|(it, _)| it.as_inst());
                let call = plan.call(intrinsic, &args);
                earlier
                    .find(|&it| Some(plan.query.func.operand(it, 0)) == args[0].value())
                    .map_or(call, |it| plan.with_tail_of(it, call))
            }
            Operator::Plain(Opcode::Freeze) => plan.freeze(args[0]),
            Operator::Plain(opcode) if opcode.is_cast() => {
                plan.flagged(flags, plan.cast(opcode, args[0], ty), args[0])
            }
            Operator::Plain(opcode) => plan.binary_with(opcode, flags, args[0], args[1]),
            Operator::Compare(_) => return None,
        })
    }
}

impl Lane<'_> {
    fn of(&self, constant: Value) -> Option<&Int> {
        let query = self.matched.plan.query;
        let element = || query.module.const_element(constant.as_const()?, self.index.into());
        query.int(constant).or_else(|| query.module.as_int(element()?))
    }

    /// The arguments of a fact or compare. A constant takes the shape of the value beside it.
    fn operands(&self, args: &[NodeId]) -> Option<(Value, Value)> {
        let is_value = |id: &NodeId| self.node(*id).stage == Stage::Runtime;
        let shape = self.matched.type_of(*args.iter().find(|id| is_value(id))?);
        let operand = |id: &NodeId| match is_value(id) {
            true => Some(self.matched.values[usize::from(*id)]),
            false => self.matched.constant(*id, shape),
        };
        Some((operand(args.first()?)?, operand(args.last()?)?))
    }

    fn prove_fact(&self, fact: Fact, a: Value, b: Value) -> bool {
        let query = self.matched.plan.query;
        match fact {
            Fact::NoUndef => !query.may_be_undef(a),
            Fact::PoisonImplies => query.poison_implies(a, b),
            _ if query.ty(a) != query.ty(b) => false,
            Fact::Pow2 => query.is_power_of_two(a, false),
            Fact::Pow2OrZero => query.is_power_of_two(a, true),
            Fact::Mask => query.all_lanes(a, Int::is_low_mask),
            Fact::Disjoint => query.are_disjoint(a, b),
            Fact::Ones => query.known(b).max(false).is_subset_of(&query.known(a).ones),
            Fact::SignBits => {
                let count = query.sign_bits(a);
                query.all_lanes(b, |wanted| wanted.below(count + 1).is_some())
            }
            Fact::UAddFits => query.fits(Opcode::Add, false, a, b),
            Fact::SAddFits => query.fits(Opcode::Add, true, a, b),
            Fact::USubFits => query.fits(Opcode::Sub, false, a, b),
            Fact::SSubFits => query.fits(Opcode::Sub, true, a, b),
            Fact::UMulFits => query.fits(Opcode::Mul, false, a, b),
            Fact::SMulFits => query.fits(Opcode::Mul, true, a, b),
            Fact::Implies => query.implied(a, true, b) == Some(true),
            Fact::ImpliesNot => query.implied(a, true, b) == Some(false),
        }
    }

    fn hint(&self, hint: Hint, args: &[NodeId]) -> bool {
        let query = self.matched.plan.query;
        let [a, b] = [args[0], args[args.len() - 1]].map(|id| self.matched.values[usize::from(id)]);

        match hint {
            Hint::OneUse => query.one_use(a),
            Hint::Const => a.is_const(),
            Hint::Vector => query.is_vector(a),
            Hint::Identical => a == b,
            Hint::Is(op) => a.as_inst().is_some_and(|inst| Op::of(query.func.op(inst)) == Some(op)),
            Hint::Invertible => Plan::new(query).inverted(a).is_some(),
            Hint::BetterType => query.is_better_type(query.ty(a), query.ty(b)),
        }
    }
}

impl Bindings for Lane<'_> {
    fn node(&self, id: NodeId) -> &Node {
        &self.matched.nodes[usize::from(id)]
    }

    fn in_pattern(&self, id: NodeId) -> bool {
        id < self.matched.rule.pattern_len
    }

    fn bound_constant(&self, id: NodeId) -> Option<Int> {
        self.of(self.matched.values[usize::from(id)]).cloned()
    }

    fn bound_predicate(&self, id: NodeId) -> Predicate {
        self.matched.predicates[usize::from(id)]
    }

    fn bound_width(&self, id: NodeId) -> u32 {
        self.matched.plan.query.module.int_width(self.matched.type_of(id)).unwrap_or(64)
    }

    fn prove(&self, node: &Node) -> bool {
        let query = self.matched.plan.query;
        match node.kind {
            Kind::HasFlag(slot) => self.matched.flags[usize::from(node.args[0])][usize::from(slot)],
            Kind::Hint(hint) => self.hint(hint, node.args()),
            Kind::Fact(fact) => {
                self.operands(node.args()).is_some_and(|(a, b)| self.prove_fact(fact, a, b))
            }
            _ => self.operands(&node.args()[1..]).is_some_and(|(a, b)| {
                query.ty(a) == query.ty(b) && query.proves(self.predicate(node.args[0]), a, b)
            }),
        }
    }
}
