//! Visits the instructions, applies each change that is found, and clears up after it.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::worklist::Worklist;
use super::{Change, Site, inversion};
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{AttrKind, Block, Detail, Function, Inst, MetaKind, Module, Opcode, Type, Value};
use crate::passes::PassContext;
use crate::plan::{Plan, Rewrite};

/// The worklist misses a change now and then, so a function that changed is gone over again.
const MAX_ROUNDS: usize = 3;
/// Far more than any function needs; it ends the pass should two rewrites undo each other.
const CHANGES_PER_INSTRUCTION: usize = 100;

pub(crate) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let mut combiner = Combiner::new(module, func, context);
    for _ in 0..MAX_ROUNDS {
        let fuel = combiner.fuel;
        combiner.seed();
        combiner.drain();
        if combiner.fuel == fuel {
            break;
        }
    }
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
}

impl<'a> Combiner<'a> {
    fn new(module: &'a mut Module, func: &'a mut Function, context: &'a mut PassContext) -> Self {
        Self {
            surroundings: Surroundings::with_branch_conditions(func),
            fuel: CHANGES_PER_INSTRUCTION * (func.inst_capacity() + 10),
            worklist: Worklist::default(),
            only_compares: false,
            module,
            func,
            context,
        }
    }

    /// Queues the code that can run, and empties the blocks that cannot. No edge is removed.
    fn seed(&mut self) {
        let order = self.surroundings.dominators.reverse_postorder().to_vec();
        let mut live: FxHashSet<Block> = FxHashSet::from_iter([self.func.entry()]);
        let mut pending = vec![self.func.entry()];
        while let Some(block) = pending.pop() {
            pending
                .extend(self.live_successors(block).into_iter().filter(|&next| live.insert(next)));
        }
        for block in self.func.blocks().collect::<Vec<_>>() {
            let taken =
                if live.contains(&block) { self.live_successors(block) } else { Vec::new() };
            self.poison_dead_edges(block, &taken);
            if !live.contains(&block) {
                self.empty_block(block);
            }
        }
        for block in order.into_iter().rev().filter(|block| live.contains(block)) {
            for inst in self.func.insts(block).collect::<Vec<_>>().into_iter().rev() {
                match self.func.is_trivially_dead(self.module, inst) {
                    true => self.func.erase(inst),
                    false => self.worklist.push(inst),
                }
            }
        }
    }

    fn live_successors(&self, block: Block) -> Vec<Block> {
        let all = || self.func.successors(block).collect();
        let Some(branch) = self.func.terminator(block) else { return all() };
        match (self.func.opcode(branch), self.func.operands(branch)) {
            (Opcode::Br | Opcode::Switch, &[condition, ..])
                if self.module.is_undef_or_poison(condition) =>
            {
                Vec::new()
            }
            (Opcode::Br, &[condition, yes, no]) if self.module.as_int(condition).is_some() => {
                Vec::from_iter(if self.module.is_zero(condition) { no } else { yes }.as_block())
            }
            (Opcode::Switch, &[value, default, ref cases @ ..])
                if self.module.as_int(value).is_some() =>
            {
                Vec::from_iter(
                    cases
                        .chunks(2)
                        .find(|case| case[0] == value)
                        .map_or(default, |case| case[1])
                        .as_block(),
                )
            }
            _ => all(),
        }
    }

    fn poison_dead_edges(&mut self, from: Block, taken: &[Block]) {
        let successors: Vec<Block> = self.func.successors(from).collect();
        if successors.len() == taken.len() {
            return;
        }
        for to in successors.into_iter().filter(|to| !taken.contains(to)) {
            for phi in self.func.phis(to).collect::<Vec<_>>() {
                let poison = self.module.const_poison(self.func.ty(phi));
                for index in 0..self.func.operands(phi).len() {
                    if self.func.phi_blocks(phi)[index] == from {
                        self.func.set_operand(phi, index, poison.into());
                    }
                }
            }
        }
    }

    fn empty_block(&mut self, block: Block) {
        for inst in self.func.insts(block).collect::<Vec<_>>() {
            let (opcode, ty) = (self.func.opcode(inst), self.func.ty(inst));
            if ty == Type::TOKEN || opcode.is_terminator() {
                continue;
            } else if !self.func.is_unused(inst) {
                self.func.replace_all_uses(inst, self.module.const_poison(ty));
            }
            if !opcode.is_exception_pad() {
                self.func.erase(inst);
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

    /// Moves a computation into the one block that uses it, if that runs no more often.
    fn sink(&mut self, inst: Inst) {
        let (func, block) = (&*self.func, self.func.block_of(inst));
        let mut places = func
            .uses(inst)
            .map(|it| *func.phi_blocks(it.user).get(it.index).unwrap_or(&func.block_of(it.user)));
        let target =
            places.next().filter(|&target| target != block && places.all(|other| other == target));
        drop(places);
        let Some(target) = target else { return };
        let follows = func.predecessors(target).all(|from| from == block);
        let reads_too_late = || {
            let mut later = std::iter::successors(Some(inst), |&it| func.next_inst(it));
            !follows || later.any(|it| func.may_write_memory(self.module, it))
        };
        let is_pinned = matches!(func.opcode(inst), Opcode::Phi | Opcode::Alloca)
            || !func.is_removable_if_unused(self.module, inst)
            || func.has_side_effects(self.module, inst)
            || func.call_has_attr(self.module, inst, AttrKind::Convergent)
            || func.may_read_memory(self.module, inst) && reads_too_late();
        let runs_less = follows || func.successors(target).next().is_none();
        if let Some(place) = func.first_insertion_point(target)
            && runs_less
            && !is_pinned
            && self.surroundings.dominators.is_reachable(target)
        {
            self.func.insert_before(inst, place);
            self.func
                .operands(inst)
                .iter()
                .filter_map(|it| it.as_inst())
                .for_each(|it| self.worklist.push(it));
        }
    }

    fn visit(&mut self, inst: Inst) {
        let query = Query::new(self.module, self.func, &self.surroundings, inst);
        let plan = Plan::new(query);
        let Some((name, change)) = (Site { q: query, plan: &plan, inst }).find_change() else {
            return;
        };
        let rewrite = plan.finish();
        self.context.rule_fired(name, self.module, self.func, inst);
        self.fuel -= 1;
        debug_assert!(
            self.fuel > 0,
            "`{name}` keeps rewriting @{}",
            self.module.global(self.func.global).name
        );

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
