//! Visits the instructions, applies each change that is found, and clears up after it.

use cranelift_entity::EntityRef;

use super::worklist::Worklist;
use super::{Change, Site, dead_blocks, inversion, sink};
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{Detail, Function, Inst, MetaKind, Module, Opcode, Value};
use crate::passes::PassContext;
use crate::plan::{Plan, Rewrite, Slot};
use crate::rules::{self, RuleSet};

/// The worklist misses a change now and then, so a function that changed is gone over again.
const MAX_ROUNDS: usize = 3;
/// Far more than any function needs; it ends the pass should two rewrites undo each other.
const CHANGES_PER_INSTRUCTION: usize = 100;

pub(crate) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let settles = combine_with(&rules::COMBINE, module, func, context);
    debug_assert!(settles, "rewrites undo each other in @{}", module.global(func.global).name);
}

/// Tells whether the rewrites came to an end of their own.
pub(crate) fn combine_with(
    rules: &'static RuleSet<'static>,
    module: &mut Module,
    func: &mut Function,
    context: &mut PassContext,
) -> bool {
    let mut combiner = Combiner { rules, ..Combiner::new(module, func, context) };
    for _ in 0..MAX_ROUNDS {
        let fuel = combiner.fuel;
        combiner.seed();
        combiner.drain();
        if combiner.fuel == fuel {
            break;
        }
    }
    combiner.fuel > 0
}

/// Makes the integer compares canonical, and looks at nothing else.
pub(crate) fn run_on_compares(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let mut combiner = Combiner { only_compares: true, ..Combiner::new(module, func, context) };
    let compares = combiner.func.all_insts().filter(|&it| combiner.func.opcode(it) == Opcode::ICmp);
    for compare in compares.collect::<Vec<_>>().into_iter().rev() {
        combiner.worklist.push(compare);
    }
    combiner.drain();
}

struct Combiner<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    context: &'a mut PassContext,
    surroundings: Surroundings,
    worklist: Worklist,
    fuel: usize,
    only_compares: bool,
    rules: &'static RuleSet<'static>,
}

impl<'a> Combiner<'a> {
    fn new(module: &'a mut Module, func: &'a mut Function, context: &'a mut PassContext) -> Self {
        Self {
            surroundings: Surroundings::with_branch_conditions(func),
            fuel: CHANGES_PER_INSTRUCTION * (func.inst_capacity() + 10),
            worklist: Worklist::default(),
            only_compares: false,
            rules: &rules::COMBINE,
            module,
            func,
            context,
        }
    }

    /// Queues the code that can run.
    fn seed(&mut self) {
        let order = self.surroundings.dominators.reverse_postorder().to_vec();
        let live = dead_blocks::clear(self.module, self.func);
        for block in order.into_iter().rev().filter(|block| live.contains(block)) {
            for inst in self.func.insts(block).collect::<Vec<_>>().into_iter().rev() {
                match self.func.is_trivially_dead(self.module, inst) {
                    true => self.func.erase(inst),
                    false => self.worklist.push(inst),
                }
            }
        }
    }

    fn drain(&mut self) {
        loop {
            while let Some(inst) = self.worklist.pop_deferred() {
                if self.is_alive(inst) {
                    self.worklist.push(inst);
                }
            }
            let Some(inst) = self.worklist.pop() else { return };
            if self.fuel > 0
                && (!self.only_compares || self.func.opcode(inst) == Opcode::ICmp)
                && self.is_alive(inst)
                && self.surroundings.dominators.is_reachable(self.func.block_of(inst))
            {
                self.sink(inst);
                self.visit(inst);
            }
        }
    }

    /// Erases `inst` if it is dead.
    fn is_alive(&mut self, inst: Inst) -> bool {
        if self.func.is_live(inst) && self.func.is_trivially_dead(self.module, inst) {
            self.erase(inst);
        }
        self.func.is_live(inst)
    }

    fn erase(&mut self, inst: Inst) {
        let operands = self.func.operands(inst).to_vec();
        self.func.erase(inst);
        operands.into_iter().for_each(|operand| self.worklist.lost_a_use(self.func, operand));
    }

    fn sink(&mut self, inst: Inst) {
        let dominators = &self.surroundings.dominators;
        let Some(place) = sink::destination(self.module, self.func, dominators, inst) else {
            return;
        };
        self.func.insert_before(inst, place);
        let operands = self.func.operands(inst).iter().filter_map(|it| it.as_inst());
        operands.for_each(|it| self.worklist.push(it));
    }

    fn visit(&mut self, inst: Inst) {
        let query = Query::new(self.module, self.func, &self.surroundings, inst);
        let plan = Plan::new(query);
        let Some((name, change)) = (Site { q: query, plan: &plan, inst }).find_change(self.rules)
        else {
            return;
        };
        let rewrite = plan.finish();
        self.context.rule_fired(name, self.module, self.func, inst);
        self.fuel -= 1;

        let first_new = self.func.inst_capacity();
        self.apply(inst, change, rewrite);
        (first_new..self.func.inst_capacity()).for_each(|new| self.worklist.defer(Inst::new(new)));
    }

    fn apply(&mut self, inst: Inst, change: Change, rewrite: Rewrite) {
        match change {
            Change::Replace(slot) => {
                let first_new = self.func.inst_capacity();
                let value = rewrite.replace(self.module, self.func, slot, inst);
                if let Some(new) = value.as_inst().filter(|new| new.index() >= first_new) {
                    self.keep_branch_weights(inst, new);
                    self.keep_tail_marker(inst, new);
                }
                self.replace(inst, value);
            }
            Change::Operand { user, index, slot, clear } => {
                let old = self.func.operand(user, index);
                let value = rewrite.build(self.module, self.func, slot, user);
                self.func.set_operand(user, index, value);
                self.revisit(inst);
                for (changed, flags) in clear.into_iter().rev() {
                    self.func.op_mut(changed).flags.remove(flags);
                    self.worklist.push(changed);
                }
                self.worklist.lost_a_use(self.func, old);
            }
            Change::Edit(edit) => {
                let operands = self.func.operands(inst).to_vec();
                edit(self.func);
                self.revisit(inst);
                let dropped =
                    operands.into_iter().filter(|old| !self.func.operands(inst).contains(old));
                dropped.for_each(|old| self.worklist.lost_a_use(self.func, old));
            }
            Change::Invert(slot) => {
                let value = rewrite.replace(self.module, self.func, slot, inst);
                for user in self.func.users(inst).collect::<Vec<_>>() {
                    if !inversion::swap_outcomes(self.module, self.func, user) {
                        self.replace(user, value);
                    }
                }
                self.replace(inst, value);
            }
            Change::SwapOutcomes(inverse) => {
                let old = self.func.operand(inst, 0);
                self.func.set_operand(inst, 0, inverse);
                inversion::swap_outcomes(self.module, self.func, inst);
                self.worklist.push(inst);
                self.worklist.lost_a_use(self.func, old);
            }
            Change::Supersede(mut slots, result) => {
                let result = result.filter(|_| !self.func.is_unused(inst));
                slots.extend(result);
                let values = rewrite.build_all(self.module, self.func, &slots, inst);
                if let Some(&value) = values.last().filter(|_| result.is_some()) {
                    if matches!(result, Some(Slot::Planned(_)))
                        && !value.is_const()
                        && self.func.name(value).is_empty()
                    {
                        self.func.take_name(value, inst);
                    }
                    self.replace(inst, value);
                }
                if self.func.is_live(inst) {
                    self.erase(inst);
                }
            }
            Change::ReplaceUser(user, slot) => {
                let value = rewrite.build(self.module, self.func, slot, inst);
                self.replace(user, value);
            }
            Change::Retire(list) => {
                self.worklist.push(inst);
                for (dead, value) in list {
                    value.into_iter().for_each(|value| self.replace(dead, value));
                    if self.func.is_live(dead) {
                        self.erase(dead);
                    }
                }
            }
            Change::EraseAll(dead) => dead.into_iter().for_each(|inst| self.erase(inst)),
            Change::Lanes(edits) => {
                self.revisit(inst);
                for edit in edits {
                    let (edited, operands) =
                        (edit.inst(), self.func.operands(edit.inst()).to_vec());
                    edit.apply(self.func);
                    self.worklist.push(edited);
                    operands.into_iter().for_each(|old| self.worklist.lost_a_use(self.func, old));
                }
            }
            Change::Erase(dead) => {
                self.worklist.push(inst);
                self.erase(dead);
            }
        }
    }

    fn revisit(&mut self, inst: Inst) {
        self.worklist.push_some_users(self.func, inst);
        self.worklist.push(inst);
    }

    fn replace(&mut self, inst: Inst, value: Value) {
        self.worklist.push_users(self.func, inst);
        self.func.replace_all_uses(inst, value);
        self.is_alive(inst);
    }

    fn keep_tail_marker(&mut self, old: Inst, new: Inst) {
        let same = self.func.intrinsic(old) == self.func.intrinsic(new);
        let marker = self.func.op(old).call().and_then(|call| call.tail).filter(|_| same);
        if let Detail::Call(call) = &mut self.func.op_mut(new).detail {
            call.tail = marker.or(call.tail);
        }
    }

    /// A select on the same condition is as likely to go either way as the one that it replaces.
    fn keep_branch_weights(&mut self, old: Inst, new: Inst) {
        let condition =
            |inst| (self.func.opcode(inst) == Opcode::Select).then(|| self.func.operand(inst, 0));
        if condition(old).is_some() && condition(old) == condition(new) {
            let weights = self.func.attachments(old).get(MetaKind::PROF);
            self.func.attachments_mut(new).set(MetaKind::PROF, weights);
        }
    }
}
