//! Lowers a statement's tree to nodes, and refuses what the checker could not judge.

use std::collections::HashMap;

use super::super::form::{Flag, Kind, Label, Node, NodeId, Op, Rule, Span, Stage, Width};
use super::parse::{Call, FlagTerm, Statement, Term};
use super::types::Types;
use super::{Library, pattern, vocabulary};

/// The part of a rule that a term is in.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Guard,
    Profit,
    Result,
}

pub(super) struct Lowering<'a> {
    library: &'a mut Library,
    pub(super) nodes: Vec<Node>,
    pub(super) pattern_len: usize,
    pub(super) types: Types,
    pub(super) names: HashMap<&'a str, NodeId>,
    /// Flag variables, with each instruction and slot that they watch.
    pub(super) watched: Vec<(&'a str, NodeId, u8)>,
    /// Nodes of the pattern that must equal a term, which may use names that come later.
    pub(super) computed: Vec<(NodeId, &'a Term)>,
    pub(super) annotations: Vec<(NodeId, &'a str)>,
}

pub(super) fn rule(library: &mut Library, name: Span, text: &Statement) -> Result<Rule, String> {
    let mut lowering = Lowering {
        library,
        nodes: Vec::new(),
        pattern_len: 0,
        types: Types::default(),
        names: HashMap::new(),
        watched: Vec::new(),
        computed: Vec::new(),
        annotations: Vec::new(),
    };
    lowering.whole_pattern(&text.pattern)?;
    let guard = lowering.guard(text.guard.as_ref())?;
    let profit = text.profit.as_ref();
    let profit = profit.map(|term| lowering.condition(term, Part::Profit));
    let profit = profit.transpose()?;
    let result = lowering.term(&text.result, Part::Result)?;
    let (mut nodes, pattern_len) = lowering.finish(result)?;
    pattern::allow_poison_lanes(&mut nodes, pattern_len, result);

    let start = library.nodes.len() as u32;
    library.nodes.extend(&nodes);
    let end = library.nodes.len() as u32;
    Ok(Rule {
        name,
        nodes: Span { start, end },
        pattern_len: pattern_len as u8,
        guard,
        profit,
        result,
        needs: pattern::shape(&nodes),
    })
}

pub(super) fn signature_of(call: &Call) -> Result<(Kind, &'static str), String> {
    let name = &call.name;
    let (kind, signature) = vocabulary::lookup(name).ok_or(format!("unknown word `{name}`"))?;
    if call.args.len() + 1 != signature.len() {
        return Err(format!("`{name}` takes {} arguments", signature.len() - 1));
    }
    Ok((kind, signature))
}

impl<'a> Lowering<'a> {
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[usize::from(id)]
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[usize::from(id)]
    }

    pub(super) fn push(&mut self, kind: Kind, args: &[NodeId], stage: Stage) -> NodeId {
        let id = self.nodes.len() as NodeId;
        self.nodes.push(Node {
            kind,
            arity: 0,
            args: [0; 3],
            stage,
            width: Width::Plain,
            flags: [Flag::Unwritten; 2],
            one_use: false,
            any_type: false,
            poison_lanes: false,
            label: None,
        });
        self.types.add_node();
        self.set_args(id, args);
        id
    }

    pub(super) fn set_args(&mut self, id: NodeId, args: &[NodeId]) {
        let node = self.node_mut(id);
        node.arity = args.len() as u8;
        node.args[..args.len()].copy_from_slice(args);
    }

    /// Zero is also the null pointer.
    pub(super) fn literal(&mut self, number: i16) -> NodeId {
        let node = self.push(Kind::Literal(number), &[], Stage::Uniform);
        if number != 0 {
            self.types.require_integer(node);
        }
        node
    }

    pub(super) fn named_constant(&mut self, name: &str) -> Option<NodeId> {
        let kind = match name {
            "MIN" => Kind::SignedMin,
            "MAX" => Kind::SignedMax,
            _ => return None,
        };
        let node = self.push(kind, &[], Stage::Uniform);
        self.types.require_integer(node);
        Some(node)
    }

    pub(super) fn define(&mut self, name: &'a str, node: NodeId) -> Result<NodeId, String> {
        match self.names.insert(name, node) {
            None => Ok(node),
            Some(_) => Err(format!("`{name}` is defined twice")),
        }
    }

    pub(super) fn flag_slot(op: Op, call: &Call, name: &str) -> Result<usize, String> {
        vocabulary::flag_slot(op, name).ok_or(format!("`{}` has no flag `{name}`", call.name))
    }

    fn lookup(&self, name: &str) -> Result<NodeId, String> {
        let found = self.names.get(name).copied();
        found.ok_or(format!("`{name}` is not defined"))
    }

    fn latest(&self, args: &[NodeId]) -> Stage {
        let stages = args.iter().map(|&arg| self.node(arg).stage);
        stages.max().unwrap_or(Stage::Uniform)
    }

    fn push_condition(&mut self, kind: Kind, args: &[NodeId]) -> NodeId {
        let node = self.push(kind, args, self.latest(args).min(Stage::Proved));
        self.types.require_boolean(node);
        node
    }

    fn all_of(&mut self, conditions: Vec<NodeId>) -> Option<NodeId> {
        let both = |a, b| self.push_condition(Kind::AndAlso, &[a, b]);
        conditions.into_iter().reduce(both)
    }

    /// What the pattern's computed terms require, and then the written guard.
    fn guard(&mut self, written: Option<&'a Term>) -> Result<Option<NodeId>, String> {
        let mut conditions = Vec::new();
        for (node, term) in std::mem::take(&mut self.computed) {
            let wanted = self.term(term, Part::Guard)?;
            self.set_args(node, &[wanted]);
            self.types.unify(node, wanted);
            conditions.push(if let Kind::Predicates(_) = self.node(node).kind {
                self.push_condition(Kind::SamePredicate, &[node, wanted])
            } else {
                let equal = self.name("eq")?;
                self.push_condition(Kind::Op(Op::ICmp), &[equal, node, wanted])
            });
        }
        if let Some(term) = written {
            conditions.push(self.condition(term, Part::Guard)?);
        }
        Ok(self.all_of(conditions))
    }

    fn condition(&mut self, term: &'a Term, part: Part) -> Result<NodeId, String> {
        let node = self.term(term, part)?;
        self.types.require_boolean(node);
        match self.node(node).stage {
            Stage::Runtime => Err("a condition cannot be a value of the program".into()),
            _ => Ok(node),
        }
    }

    fn term(&mut self, term: &'a Term, part: Part) -> Result<NodeId, String> {
        match term {
            Term::Number(number) => Ok(self.literal(*number)),
            Term::Name(name) => self.name(name),
            Term::Call(call) => self.call(call, part),
            Term::Named(name, inner) => {
                let node = self.term(inner, part)?;
                self.define(name, node)
            }
            Term::Typed(inner, like) => {
                let node = self.term(inner, part)?;
                self.annotations.push((node, like));
                Ok(node)
            }
            Term::In(inner, set) => {
                let predicate = self.term(inner, part)?;
                Ok(self.push_condition(Kind::PredicateIn(*set), &[predicate]))
            }
        }
    }

    fn name(&mut self, name: &str) -> Result<NodeId, String> {
        if let Some(set) = vocabulary::predicate(name) {
            return Ok(self.push(Kind::Predicates(set), &[], Stage::Uniform));
        }
        if name == "poison" {
            return Ok(self.push(Kind::Poison, &[], Stage::Runtime));
        }
        let mut flags = Vec::new();
        for (variable, node, slot) in self.watched.clone() {
            if variable == name {
                flags.push(self.push_condition(Kind::HasFlag(slot), &[node]));
            }
        }
        match self.all_of(flags).or_else(|| self.named_constant(name)) {
            Some(node) => Ok(node),
            None => self.lookup(name),
        }
    }

    fn call(&mut self, call: &'a Call, part: Part) -> Result<NodeId, String> {
        let (kind, signature) = signature_of(call)?;
        let args = call.args.iter().map(|arg| self.term(arg, part));
        let mut args = args.collect::<Result<Vec<_>, _>>()?;
        for (letter, &arg) in signature.chars().zip(&args) {
            let kind = self.node(arg).kind;
            if (letter == 'p') != matches!(kind, Kind::Predicates(_) | Kind::MapPredicate(_)) {
                return Err(format!("`{}` mixes up predicates and values", call.name));
            }
        }
        let stage = self.stage(kind, &args, part);
        let stage = stage.map_err(|problem| format!("`{}` {problem}", call.name))?;
        let id = self.push(kind, &args, stage);
        args.push(id);
        self.types.apply(signature, &args);
        self.decorate(id, call)?;
        Ok(id)
    }

    fn stage(&self, kind: Kind, args: &[NodeId], part: Part) -> Result<Stage, &'static str> {
        let latest = self.latest(args);
        let any = |stage| args.iter().any(|&arg| self.node(arg).stage == stage);
        match kind {
            Kind::Width => Ok(Stage::Uniform),
            Kind::Hint(_) if part != Part::Profit => Err("belongs after `when`"),
            Kind::Hint(_) => Ok(Stage::Proved),
            _ if latest <= Stage::PerLane => Ok(latest),
            Kind::Not if part != Part::Profit => Err("of what is merely unproved means nothing"),
            Kind::Not | Kind::AndAlso | Kind::OrElse if any(Stage::Runtime) => {
                Err("takes conditions")
            }
            Kind::Not | Kind::AndAlso | Kind::OrElse => Ok(Stage::Proved),
            _ if any(Stage::Proved) => Err("cannot take a flag or a fact about a value"),
            Kind::Fact(_) | Kind::Op(Op::ICmp) if part != Part::Result => Ok(Stage::Proved),
            Kind::Op(Op::Freeze) if self.node(args[0]).kind != Kind::Variable => {
                Err("takes a variable")
            }
            Kind::Op(_) if part == Part::Result => Ok(Stage::Runtime),
            _ => Err("takes constants here"),
        }
    }

    /// Adds a new instruction's flags and name.
    fn decorate(&mut self, id: NodeId, call: &'a Call) -> Result<(), String> {
        if call.one_use {
            return Err("`!` after a name belongs in the pattern".into());
        }
        for (name, term) in &call.flags {
            let Kind::Op(op) = self.node(id).kind else {
                return Err(format!("`{}` has no flags", call.name));
            };
            let flag = match term {
                FlagTerm::Set => Flag::Set,
                FlagTerm::Clear => Flag::Unwritten,
                FlagTerm::Equals(term) => Flag::If(self.condition(term, Part::Guard)?),
            };
            self.node_mut(id).flags[Self::flag_slot(op, call, name)?] = flag;
        }
        if let Some(label) = &call.label {
            let (stem, text) = match label.strip_prefix('$') {
                None => (None, label.as_str()),
                Some(rest) => {
                    let (name, text) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
                    (Some(self.lookup(name)?), text)
                }
            };
            let text = self.library.intern(text);
            self.node_mut(id).label = Some(Label { stem, text });
        }
        Ok(())
    }

    fn finish(mut self, result: NodeId) -> Result<(Vec<Node>, usize), String> {
        if self.nodes.len() > usize::from(NodeId::MAX) {
            return Err("the rule is too long".into());
        }
        if self.node(result).stage == Stage::Proved {
            return Err("a result cannot be a flag or a fact about a value".into());
        }
        self.types.unify(0, result);
        for (node, like) in std::mem::take(&mut self.annotations) {
            match like {
                "i1" => self.types.require_boolean(node),
                _ => self.types.unify(node, self.lookup(like)?),
            }
        }
        // Equal pointers may differ in what they can access, so no compare may choose among them.
        let compared = self.nodes.iter().filter(|node| node.kind == Kind::Op(Op::ICmp));
        if compared.map(|node| node.args[1]).any(|operand| self.types.are_same(operand, 0)) {
            self.types.require_integer(0);
        }
        self.types.assign(&mut self.nodes, self.pattern_len)?;
        Ok((self.nodes, self.pattern_len))
    }
}
