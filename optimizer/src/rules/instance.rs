//! Writes a rule's pattern or result as IR, for chosen widths, constants and predicates.

use rustc_hash::FxHashMap;

use super::evaluate::Bindings;
use super::form::{Kind, NodeId, Op, Stage};
use crate::ir::{Flags, Opcode};
use crate::semantics::Operator;

pub(super) trait Instance: Bindings {
    /// Whether an instruction that is used twice is written once.
    const SHARES: bool;

    fn variable(&self, id: NodeId, body: &mut Body) -> String;
    fn flags(&self, id: NodeId) -> [bool; 2];
}

#[derive(Default)]
pub(super) struct Body {
    pub(super) text: String,
    count: u32,
    pub(super) written: FxHashMap<NodeId, String>,
}

impl Body {
    /// Appends an instruction, and returns its name.
    pub(super) fn push(&mut self, instruction: String) -> String {
        self.count += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.count);
        format!("%v{}", self.count)
    }

    /// Appends what computes a node, and returns it as an operand. `None` if a constant is undefined.
    pub(super) fn add<I: Instance>(&mut self, instance: &I, id: NodeId) -> Option<String> {
        let node = instance.node(id);
        Some(match node.kind {
            _ if node.stage < Stage::Runtime => instance.constant(id)?.to_string(),
            Kind::Variable => instance.variable(id, self),
            Kind::Same => self.add(instance, node.args[0])?,
            Kind::Op(op) if (I::SHARES || op == Op::Freeze) && self.written.contains_key(&id) => {
                self.written[&id].clone()
            }
            Kind::Op(op) => {
                let name = self.instruction(instance, id, op)?;
                self.written.insert(id, name.clone());
                name
            }
            _ => "poison".into(),
        })
    }

    fn instruction(&mut self, instance: &impl Instance, id: NodeId, op: Op) -> Option<String> {
        let (node, width) = (instance.node(id), instance.width(id));
        let [first, second, third] = node.args;
        if op == Op::Select
            && !instance.in_pattern(id)
            && instance.node(first).stage == Stage::Uniform
        {
            return self.add(instance, if instance.holds(first) { second } else { third });
        }
        let args = &node.args()[usize::from(op == Op::ICmp)..];
        let values = args.iter().map(|&arg| self.add(instance, arg)).collect::<Option<Vec<_>>>()?;
        let typed = args
            .iter()
            .zip(&values)
            .map(|(&arg, value)| format!("i{} {value}", instance.width(arg)));
        let mut typed: Vec<String> = typed.collect();
        let (from, flags) = (instance.width(args[0]), op.flags(instance.flags(id)));
        let keywords = Flags::KEYWORDS.iter().filter(|it| flags.contains(it.1));
        let keywords: String = keywords.map(|it| format!(" {}", it.0)).collect();
        let text = match op.operator(from < width) {
            _ if op == Op::Inverted => format!("xor {}, -1", typed[0]),
            Operator::Plain(Opcode::ICmp) => {
                format!("icmp {} {}, {}", instance.predicate(first).keyword(), typed[0], values[1])
            }
            Operator::Plain(opcode) if opcode.is_cast() && from == width => {
                return Some(values[0].clone());
            }
            Operator::Plain(opcode) if opcode.is_cast() => {
                format!("{}{keywords} {} to i{width}", opcode.keyword(), typed[0])
            }
            Operator::Plain(opcode) if opcode.is_binary() => {
                format!("{}{keywords} {}, {}", opcode.keyword(), typed[0], values[1])
            }
            Operator::Plain(opcode) => format!("{} {}", opcode.keyword(), typed.join(", ")),
            Operator::Intrinsic(intrinsic) => {
                typed.extend(op.has_flag_argument().then(|| format!("i1 {}", !flags.is_empty())));
                format!(
                    "call i{width} @llvm.{}.i{width}({})",
                    intrinsic.keyword(),
                    typed.join(", ")
                )
            }
            Operator::Compare(_) => return None,
        };
        Some(self.push(text))
    }
}
