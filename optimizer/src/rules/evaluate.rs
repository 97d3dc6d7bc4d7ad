//! Evaluates a rule's constants and conditions, the same way for the rewriter and the checker.

use smallvec::SmallVec;

use super::form::{Fact, Flag, Function, Kind, Node, NodeId, Op, Stage, Width};
use super::operations::{first_predicate, predicate_bit};
use crate::int::Int;
use crate::ir::Predicate;
use crate::semantics;

/// What a pattern has matched, in one lane.
pub(super) trait Bindings {
    fn node(&self, id: NodeId) -> &Node;
    fn in_pattern(&self, id: NodeId) -> bool;
    fn bound_constant(&self, id: NodeId) -> Option<Int>;
    fn bound_predicate(&self, id: NodeId) -> Predicate;
    fn bound_width(&self, id: NodeId) -> u32;
    /// Decides a flag, a hint, or a fact or compare that involves a value of the program.
    fn prove(&self, node: &Node) -> bool;

    fn width(&self, id: NodeId) -> u32 {
        match self.node(id).width {
            Width::Bool => 1,
            Width::Like(other) => self.bound_width(other),
            Width::Plain => 32,
        }
    }

    fn predicate(&self, id: NodeId) -> Predicate {
        let node = self.node(id);
        match node.kind {
            Kind::MapPredicate(map) => map.apply(self.predicate(node.args[0])),
            Kind::Predicates(set) if !self.in_pattern(id) => first_predicate(set),
            _ => self.bound_predicate(id),
        }
    }

    /// `None` where the constant is undefined or does not fit, so that the rule does not apply.
    fn constant(&self, id: NodeId) -> Option<Int> {
        let node = self.node(id);
        let (width, [a, b, c]) = (self.width(id), node.args);
        match node.kind {
            Kind::Splat | Kind::Lanes => self.bound_constant(id),
            Kind::Same => self.constant(a),
            Kind::Literal(_) | Kind::SignedMin | Kind::SignedMax => literal(node.kind, width),
            Kind::Width => count(self.width(a), width),
            Kind::Function(function) => function.apply(&self.constant(a)?),
            Kind::Op(Op::Select) => self.constant(if self.holds(a) { b } else { c }),
            Kind::Op(Op::ICmp) => {
                let (left, right) = (self.constant(b)?, self.constant(c)?);
                Some(Int::from_bool(semantics::icmp(self.predicate(a), &left, &right)))
            }
            Kind::Op(op) => {
                let args = self.constants(node)?;
                op.suits_widths(args[0].width(), width).then_some(())?;
                op.compute(self.new_flags(node), &args, width).ok()
            }
            Kind::Fact(fact) => Some(Int::from_bool(fact.holds_of(&self.constants(node)?))),
            _ => Some(Int::from_bool(self.holds(id))),
        }
    }

    fn constants(&self, node: &Node) -> Option<SmallVec<[Int; 3]>> {
        let mut values = SmallVec::new();
        for &arg in node.args() {
            values.push(self.constant(arg)?);
        }
        Some(values)
    }

    fn holds(&self, id: NodeId) -> bool {
        let node = self.node(id);
        let [a, b, _] = node.args;
        match node.kind {
            Kind::AndAlso => self.holds(a) && self.holds(b),
            Kind::OrElse => self.holds(a) || self.holds(b),
            Kind::Not => !self.holds(a),
            Kind::PredicateIn(set) => set & predicate_bit(self.predicate(a)) != 0,
            Kind::SamePredicate => self.predicate(a) == self.predicate(b),
            _ if node.stage >= Stage::Proved => self.prove(node),
            _ => self.constant(id).is_some_and(|truth| truth.is_one()),
        }
    }

    /// The flags of an instruction of the result.
    fn new_flags(&self, node: &Node) -> [bool; 2] {
        node.flags.map(|flag| match flag {
            Flag::If(condition) => self.holds(condition),
            _ => flag == Flag::Set,
        })
    }
}

/// A literal's value, if it fits as a signed or as an unsigned number.
pub(super) fn literal(kind: Kind, width: u32) -> Option<Int> {
    match kind {
        Kind::SignedMin => Some(Int::signed_min(width)),
        Kind::SignedMax => Some(Int::signed_max(width)),
        Kind::Literal(number) => {
            let number = i64::from(number);
            let fits = width >= 16 || (-(1 << (width - 1))..1 << width).contains(&number);
            fits.then(|| Int::from_i64(width, number))
        }
        _ => None,
    }
}

pub(super) fn count(number: u32, width: u32) -> Option<Int> {
    (width >= 32 || number < 1 << width).then(|| Int::from_u64(width, number.into()))
}

impl Function {
    fn apply(self, value: &Int) -> Option<Int> {
        let width = value.width();
        match self {
            Self::Log2 => count(value.active_bits().checked_sub(1)?, width),
            Self::LowMask => Some(Int::low_mask(width, value.below(width + 1)?)),
            Self::HighMask => Some(Int::high_mask(width, value.below(width + 1)?)),
            Self::ActiveBits => count(value.active_bits(), width),
            Self::SignificantBits => count(value.significant_bits(), width),
        }
    }
}

impl Fact {
    /// What the fact means, for values that are neither poison nor `undef`.
    pub(super) fn holds_of(self, args: &[Int]) -> bool {
        let (a, b) = (&args[0], &args[args.len() - 1]);
        match self {
            Self::Pow2 => a.is_power_of_two(),
            Self::Pow2OrZero => a.count_ones() <= 1,
            Self::Mask => a.is_low_mask(),
            Self::Disjoint => !a.intersects(b),
            Self::Ones => b.is_subset_of(a),
            Self::SignBits => b.below(a.sign_bits() + 1).is_some(),
            Self::UAddFits => !a.uadd_overflow(b).1,
            Self::SAddFits => !a.sadd_overflow(b).1,
            Self::USubFits => !a.usub_overflow(b).1,
            Self::SSubFits => !a.ssub_overflow(b).1,
            Self::UMulFits => !a.umul_overflow(b).1,
            Self::SMulFits => !a.smul_overflow(b).1,
            Self::Implies => a.is_zero() || b.is_one(),
            Self::ImpliesNot => a.is_zero() || b.is_zero(),
            Self::NoUndef | Self::PoisonImplies => true,
        }
    }
}
