//! `early-cse`: one walk down the dominator tree that reuses values computed or loaded before,
//! simplifies on the way, and drops stores that change nothing or are overwritten at once.

mod expression;
mod memory;
mod writes;

use expression::Expression;
use memory::Available;
use writes::{Generation, Writes};

use super::PassContext;
use crate::analysis::scoped_map::ScopedMap;
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{Block, Flags, Function, Inst, Intrinsic, MetaKind, Module, Opcode, Value};
use crate::simplify;

struct Walk<'a> {
    module: &'a Module,
    func: &'a mut Function,
    surroundings: &'a Surroundings,
    /// What each expression is known to equal, and since when if it reads memory.
    expressions: ScopedMap<Expression, (Value, Generation)>,
    /// The conditions that branches and assumptions have decided.
    decided: ScopedMap<Value, bool>,
    /// What is in memory, by address.
    contents: ScopedMap<Value, Available>,
    /// The addresses whose contents cannot change: since when, and for how many bytes.
    invariant: ScopedMap<Value, (Generation, u64)>,
    writes: Writes,
    /// The block's latest store, while nothing can have seen it.
    unseen_store: Option<Inst>,
}

pub(super) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let surroundings = Surroundings::new(func);
    let mut walk = Walk {
        module,
        func,
        surroundings: &surroundings,
        expressions: ScopedMap::default(),
        decided: ScopedMap::default(),
        contents: ScopedMap::default(),
        invariant: ScopedMap::default(),
        writes: Writes::new(context.parameters.iter().any(|it| it == "memssa")),
        unseen_store: None,
    };
    let mut pending = vec![(walk.func.entry(), walk.marks())];
    while let Some((block, marks)) = pending.pop() {
        walk.rewind(marks);
        walk.block(block, context);
        let children = surroundings.dominators.children(block);
        pending.extend(children.iter().rev().map(|&child| (child, walk.marks())));
    }
}

impl Walk<'_> {
    fn marks(&self) -> ([usize; 4], Generation) {
        let maps = [
            self.expressions.mark(),
            self.decided.mark(),
            self.contents.mark(),
            self.invariant.mark(),
        ];
        (maps, self.writes.now())
    }

    fn rewind(&mut self, (maps, generation): ([usize; 4], Generation)) {
        self.expressions.rewind(maps[0]);
        self.decided.rewind(maps[1]);
        self.contents.rewind(maps[2]);
        self.invariant.rewind(maps[3]);
        self.writes.rewind(generation);
    }

    fn query(&self, at: Inst) -> Query<'_> {
        Query::new(self.module, self.func, self.surroundings, at)
    }

    fn block(&mut self, block: Block, context: &mut PassContext) {
        self.unseen_store = None;
        match self.func.single_predecessor(block) {
            Some(predecessor) => self.learn_from_branch(predecessor, block),
            None => {
                self.writes.enter_join(self.module, self.func, &self.surroundings.dominators, block)
            }
        }
        let mut next = self.func.first_inst(block);
        while let Some(inst) = next {
            next = self.func.next_inst(inst);
            self.instruction(inst, context);
        }
    }

    fn learn_from_branch(&mut self, from: Block, to: Block) {
        let branch = self.func.terminator(from).filter(|&it| self.func.opcode(it) == Opcode::Br);
        if let Some(&[condition, if_true, _]) = branch.map(|it| self.func.operands(it)) {
            self.decide(condition, if_true == to.into());
        }
    }

    /// Notes a condition's value, and that of the parts which it decides.
    fn decide(&mut self, condition: Value, holds: bool) {
        let splits = if holds { Opcode::And } else { Opcode::Or };
        let mut pending = vec![condition];
        while let Some(condition) = pending.pop() {
            let Some(inst) = condition.as_inst().filter(|_| self.decided.get(&condition).is_none())
            else {
                continue;
            };
            let Some(expression) = self.expression(inst).filter(|_| !self.reads_memory(inst))
            else {
                continue;
            };
            self.decided.insert(condition, holds);
            self.expressions
                .insert(expression, (self.module.const_bool(holds).into(), self.writes.now()));
            if let Some((_, a, b)) =
                self.query(inst).as_logical(condition).filter(|it| it.0 == splits)
            {
                pending.extend([a, b]);
            }
        }
    }

    fn reads_memory(&self, inst: Inst) -> bool {
        self.func.may_read_memory(self.module, inst)
    }

    fn instruction(&mut self, inst: Inst, context: &mut PassContext) {
        self.substitute_decided(inst);
        if self.func.is_trivially_dead(self.module, inst) {
            return self.func.erase(inst);
        }
        if self.marker(inst) {
            return;
        }
        if !self.func.is_unused(inst)
            && let Some((rule, value)) = simplify::instruction(self.query(inst), inst)
        {
            context.rule_fired(rule, self.module, self.func, inst);
            self.func.replace_all_uses(inst, value);
            if self.func.is_trivially_dead(self.module, inst) {
                return self.func.erase(inst);
            }
        }
        match self.expression(inst) {
            Some(expression) => self.reuse_or_record(inst, expression),
            None => self.memory_operation(inst),
        }
    }

    fn substitute_decided(&mut self, inst: Inst) {
        if self.decided.mark() == 0 || self.func.opcode(inst) == Opcode::Phi {
            return;
        }
        for index in 0..self.func.operands(inst).len() {
            if let Some(holds) = self.decided.get(&self.func.operand(inst, index)) {
                self.func.set_operand(inst, index, self.module.const_bool(holds).into());
            }
        }
    }

    /// Handles the intrinsics that claim to write memory only so that they are not moved.
    fn marker(&mut self, inst: Inst) -> bool {
        match self.func.intrinsic(inst) {
            Some(Intrinsic::Assume) => self.decide(self.func.operand(inst, 0), true),
            Some(Intrinsic::Guard) => {
                self.decide(self.func.operand(inst, 0), true);
                self.unseen_store = None;
            }
            Some(Intrinsic::InvariantStart) => self.start_invariant(inst),
            Some(Intrinsic::NoAliasScopeDecl | Intrinsic::SideEffect | Intrinsic::PseudoProbe) => {}
            _ => return false,
        }
        true
    }

    fn reuse_or_record(&mut self, inst: Inst, expression: Expression) {
        let reads = self.reads_memory(inst) && !self.is_relaxed_float_call(inst);
        let is_current = |since| !reads || self.writes.spare(self.module, self.func, since, inst);
        if let Some((value, _)) =
            self.expressions.get(&expression).filter(|&(_, since)| is_current(since))
        {
            return self.replace(inst, value, true);
        }
        if reads || !self.func.always_continues(self.module, inst) {
            self.unseen_store = None;
        }
        self.expressions.insert(expression, (inst.into(), self.writes.now()));
    }

    /// If `value` is a `twin` of `inst`, it keeps only the promises that both make.
    fn replace(&mut self, inst: Inst, value: Value, twin: bool) {
        if let (Value::Inst(kept), true) = (value, twin) {
            let flags = self.func.flags(inst);
            self.func.op_mut(kept).flags &= flags | !(Flags::POISON_GENERATING | Flags::FAST);
            let others = self.func.attachments(inst).clone();
            let attachments = self.func.attachments_mut(kept);
            // With `!noundef` a broken promise is undefined behaviour, which has happened already.
            let is_checked = attachments.get(MetaKind::NOUNDEF).is_some();
            attachments.retain(|kind, node| match kind {
                MetaKind::DBG | MetaKind::NOUNDEF | MetaKind::INVARIANT_LOAD => true,
                MetaKind::RANGE | MetaKind::NONNULL | MetaKind::ALIGN if is_checked => true,
                _ => others.get(kind) == Some(node),
            });
        }
        self.func.replace_all_uses(inst, value);
        self.func.erase(inst);
    }
}
