//! Lowers a rule's pattern, and works out what can be said of it before any match.

use super::super::form::{Flag, Kind, MAX_PATTERN, Node, NodeId, Op, Shape, Stage};
use super::lower::{Lowering, signature_of};
use super::parse::{Call, FlagTerm, Term};
use super::vocabulary;

const ALL_PREDICATES: u16 = (1 << 10) - 1;

impl<'a> Lowering<'a> {
    /// Adds the pattern's nodes, each before its arguments.
    pub(super) fn whole_pattern(&mut self, term: &'a Term) -> Result<(), String> {
        self.pattern(term)?;
        self.pattern_len = self.nodes.len();
        if self.pattern_len > MAX_PATTERN {
            return Err(format!("a pattern has at most {MAX_PATTERN} terms"));
        }
        match self.nodes[0].kind {
            Kind::Op(_) => Ok(()),
            _ => Err("a pattern starts with an instruction".into()),
        }
    }

    fn pattern(&mut self, term: &'a Term) -> Result<NodeId, String> {
        match term {
            Term::Number(number) => Ok(self.literal(*number)),
            Term::Name(name) => Ok(self.pattern_name(name)),
            Term::Named(name, inner) => {
                let node = self.pattern(inner)?;
                self.define(name, node)
            }
            Term::Typed(inner, like) => {
                let node = self.pattern(inner)?;
                self.annotations.push((node, like));
                Ok(node)
            }
            Term::Call(_) if is_constant(term) => {
                let node = self.push(Kind::Lanes, &[], Stage::PerLane);
                self.types.require_integer(node);
                self.computed.push((node, term));
                Ok(node)
            }
            Term::Call(call) => self.instruction(call),
            Term::In(..) => Err("`in` applies to predicates".into()),
        }
    }

    fn pattern_name(&mut self, name: &'a str) -> NodeId {
        if let Some(node) = self.named_constant(name) {
            return node;
        }
        if let Some(&first) = self.names.get(name) {
            let node = self.push(Kind::Same, &[first], self.node(first).stage);
            self.types.unify(first, node);
            return node;
        }
        let node = match name.chars().next() {
            Some('K') => self.push(Kind::Lanes, &[], Stage::PerLane),
            Some('A'..='Z') => self.push(Kind::Splat, &[], Stage::Uniform),
            _ => self.push(Kind::Variable, &[], Stage::Runtime),
        };
        if self.node(node).kind != Kind::Variable {
            self.types.require_integer(node);
        }
        self.names.insert(name, node);
        node
    }

    fn predicate_pattern(&mut self, term: &'a Term) -> Result<NodeId, String> {
        let (inner, set) = match term {
            Term::In(inner, set) => (&**inner, *set),
            _ => (term, ALL_PREDICATES),
        };
        let literal = match inner {
            Term::Name(name) => vocabulary::predicate(name),
            _ => None,
        };
        let kind = Kind::Predicates(literal.unwrap_or(set));
        let node = self.push(kind, &[], Stage::Uniform);
        match inner {
            _ if literal.is_some() => {}
            Term::Name(name) if !self.names.contains_key(name.as_str()) => {
                self.define(name, node)?;
            }
            _ => self.computed.push((node, inner)),
        }
        Ok(node)
    }

    fn instruction(&mut self, call: &'a Call) -> Result<NodeId, String> {
        let (op, signature) = match signature_of(call)? {
            (Kind::Op(op), signature) if op < Op::Freeze => (op, signature),
            _ => return Err(format!("`{}` cannot be matched", call.name)),
        };
        let id = self.push(Kind::Op(op), &[], Stage::Runtime);
        let mut args = Vec::new();
        for (letter, arg) in signature.chars().zip(&call.args) {
            args.push(match letter {
                'p' => self.predicate_pattern(arg)?,
                _ => self.pattern(arg)?,
            });
        }
        self.set_args(id, &args);
        args.push(id);
        self.types.apply(signature, &args);
        self.node_mut(id).one_use = call.one_use;
        for (name, term) in &call.flags {
            let slot = Self::flag_slot(op, call, name)?;
            self.node_mut(id).flags[slot] = match term {
                FlagTerm::Set => Flag::Set,
                FlagTerm::Clear => Flag::Clear,
                FlagTerm::Equals(Term::Name(variable)) => {
                    self.watched.push((variable, id, slot as u8));
                    Flag::Watched
                }
                FlagTerm::Equals(_) => return Err("a pattern binds a flag to a name".into()),
            };
        }
        Ok(id)
    }
}

/// Whether a term of the pattern is computed from constants, as `-1 << C` is.
fn is_constant(term: &Term) -> bool {
    match term {
        Term::Number(_) => true,
        Term::Name(name) => name.starts_with(|first: char| first.is_ascii_uppercase()),
        Term::Call(call) => call.name == "width" || call.args.iter().all(is_constant),
        Term::Typed(inner, _) => is_constant(inner),
        Term::Named(..) | Term::In(..) => false,
    }
}

pub(super) fn shape(nodes: &[Node]) -> Shape {
    let bit = |id: &NodeId| match nodes[usize::from(*id)].kind {
        Kind::Op(op) => op.bit(),
        Kind::Variable | Kind::Same | Kind::Predicates(_) => 0,
        _ => Shape::CONSTANT,
    };
    let mut shape = Shape::default();
    for id in nodes[0].args() {
        shape.children |= bit(id);
        let child = &nodes[usize::from(*id)];
        if let Kind::Op(_) = child.kind {
            shape.grandchildren |= child.args().iter().map(bit).fold(0, |all, bit| all | bit);
        }
    }
    shape
}

/// Marks the constants whose lanes may be poison.
///
/// A poison lane is harmless where it makes that lane of the whole pattern poison, unless the
/// result divides. A literal's is also harmless if the result reuses no instruction that holds it,
/// since the rule then sees the literal alone.
pub(super) fn allow_poison_lanes(nodes: &mut [Node], pattern_len: usize, result: NodeId) {
    let mut reused = vec![false; nodes.len()];
    reused[usize::from(result)] = true;
    let mut divides = false;
    for node in &nodes[pattern_len..] {
        if node.stage == Stage::Runtime {
            divides |= matches!(node.kind, Kind::Op(op) if (Op::UDiv..=Op::SRem).contains(&op));
            node.args().iter().for_each(|&arg| reused[usize::from(arg)] = true);
        }
    }
    let mut reaches_root = vec![true; pattern_len];
    for id in 0..pattern_len {
        let node = nodes[id];
        let harmless = reaches_root[id] && !divides;
        match node.kind {
            Kind::Op(op) => {
                for (position, &arg) in node.args().iter().enumerate() {
                    let passes_poison = op != Op::Select || position == 0;
                    reaches_root[usize::from(arg)] = reaches_root[id] && passes_poison;
                    reused[usize::from(arg)] |= reused[id];
                }
            }
            Kind::Lanes => nodes[id].poison_lanes = harmless,
            Kind::Literal(_) | Kind::SignedMin | Kind::SignedMax => {
                nodes[id].poison_lanes = harmless || !reused[id];
            }
            _ => {}
        }
    }
}
