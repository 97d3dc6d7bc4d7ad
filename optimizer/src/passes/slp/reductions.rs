//! Seeds: many values combined by one associative operator, which `llvm.vector.reduce` can do at once.

use rustc_hash::FxHashMap;

use super::Vectorizer;
use super::plan::Consumer;
use crate::analysis::address::{Address, Origin};
use crate::ir::{Flags, Inst, Intrinsic, Opcode, Value};
use crate::semantics::Operator;
use crate::semantics::float::Format;
use crate::target::costs::Operand;

const MIN_LANES: usize = 4;
/// Keeps the pass linear: a longer reduction is taken in parts.
const MAX_STEPS: usize = 128;

struct Reduction {
    root: Inst,
    operator: Operator,
    intrinsic: Intrinsic,
    /// The fast-math flags that all the steps have. Other flags do not survive a change of order.
    flags: Flags,
    steps: Vec<Inst>,
    leaves: Vec<Value>,
}

/// What leaves must share to be tried as the lanes of one vector.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Loaded(Origin),
    Computed(Opcode, Option<Operator>),
}

impl Vectorizer<'_> {
    /// The operator of `inst` and its reduction, if its operands may be regrouped.
    fn regroupable(&self, inst: Inst) -> Option<(Intrinsic, Operator)> {
        let operator = Operator::of(self.func.op(inst))?;
        let needed = match operator {
            Operator::Plain(Opcode::FAdd | Opcode::FMul) => Flags::REASSOC | Flags::NSZ,
            Operator::Intrinsic(Intrinsic::MaxNum | Intrinsic::MinNum) => Flags::NNAN,
            _ => Flags::NONE,
        };
        let found = Operator::REDUCTIONS.iter().copied().find(|&(_, step)| step == operator);
        found.filter(|_| {
            self.func.flags(inst).contains(needed) && self.element(inst.into()).is_some()
        })
    }

    fn is_inner_step(&self, inst: Inst, user: Inst) -> bool {
        self.func.has_one_use(inst)
            && self.func.parent(inst) == self.func.parent(user)
            && self.regroupable(inst).is_some_and(|kind| self.regroupable(user) == Some(kind))
    }

    fn reduction(&self, root: Inst) -> Option<Reduction> {
        let (intrinsic, operator) = self.regroupable(root)?;
        let mut reduction = Reduction {
            root,
            operator,
            intrinsic,
            flags: Flags::FAST,
            steps: Vec::new(),
            leaves: Vec::new(),
        };
        let mut pending = vec![Value::from(root)];
        while let Some(value) = pending.pop() {
            match value.as_inst().filter(|&inst| inst == root || self.is_inner_step(inst, root)) {
                Some(step) if reduction.steps.len() < MAX_STEPS => {
                    reduction.flags &= self.func.flags(step);
                    reduction.steps.push(step);
                    pending.extend(self.func.operands(step)[..2].iter().rev());
                }
                _ => reduction.leaves.push(value),
            }
        }
        Some(reduction)
    }

    /// Does nothing unless `root` is the last step of a reduction.
    pub(super) fn vectorize_reduction(&mut self, root: Inst) {
        if self.func.users(root).any(|user| self.is_inner_step(root, user)) {
            return;
        }
        let mut roots = vec![root];
        while let Some(root) = roots.pop() {
            let Some(reduction) =
                Some(root).filter(|&it| self.func.is_live(it)).and_then(|it| self.reduction(it))
            else {
                continue;
            };
            match self
                .like_leaves(&reduction)
                .iter()
                .find_map(|group| self.vectorize_leaves(&reduction, group))
            {
                Some(result) => roots.extend(result.as_inst()),
                None => {
                    let cut_off = reduction.leaves.iter().filter_map(|leaf| leaf.as_inst());
                    roots.extend(cut_off.filter(|&leaf| self.is_inner_step(leaf, root)));
                }
            }
        }
    }

    /// Groups of leaves, as indices, each in its natural order.
    fn like_leaves(&self, reduction: &Reduction) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut known: FxHashMap<Likeness, usize> = FxHashMap::default();
        for (index, leaf) in reduction.leaves.iter().enumerate() {
            let Some(inst) = leaf.as_inst() else { continue };
            let likeness = match Address::of(self.module, self.func, inst) {
                Some(address) => Likeness::Loaded(address.origin),
                None => {
                    Likeness::Computed(self.func.opcode(inst), Operator::of(self.func.op(inst)))
                }
            };
            let group = *known.entry(likeness).or_insert(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(index);
        }
        // Leaves of two opcodes may still alternate.
        if groups.len() > 1 {
            groups.push(
                (0..reduction.leaves.len())
                    .filter(|&it| reduction.leaves[it].as_inst().is_some())
                    .collect(),
            );
        }
        groups.retain(|group| group.len() >= MIN_LANES);
        for group in &mut groups {
            group.sort_by_cached_key(|&index| self.natural_position(reduction.leaves[index]));
        }
        groups
    }

    /// Reduces the first run of `group` that pays, and returns the new result of the whole reduction.
    fn vectorize_leaves(&mut self, reduction: &Reduction, group: &[usize]) -> Option<Value> {
        let widths = (MIN_LANES.ilog2()..=group.len().ilog2()).rev().map(|power| 1 << power);
        let mut runs = widths
            .flat_map(|width| group.chunks_exact(width).chain(group.rchunks_exact(width).take(1)));
        runs.find_map(|run| self.vectorize_run_of_leaves(reduction, run))
    }

    fn vectorize_run_of_leaves(&mut self, reduction: &Reduction, run: &[usize]) -> Option<Value> {
        let Reduction { root, operator, ref steps, ref leaves, .. } = *reduction;
        let lanes: Vec<Value> = run.iter().map(|&index| leaves[index]).collect();
        let (element, count) = (self.element(root.into())?, run.len() as u32);
        let step_cost = self.costs.operation(operator, element, element, Operand::Variable, 1)?;
        let consumer = Consumer {
            at: root,
            absorbed: steps.iter().copied().collect(),
            needs: (0..leaves.len())
                .filter(|index| !run.contains(index))
                .map(|index| leaves[index])
                .collect(),
            cost: self.costs.reduction(operator, element, count)?
                - step_cost * i64::from(count - 1),
        };
        let plan = self.profitable_plan(&lanes, &consumer)?;
        self.cx.rule_fired("slp-reduction", self.module, self.func, root);
        let mut result = None;
        self.commit(&plan, |this, vector| {
            let total = this.reduce(reduction, vector, &consumer.needs);
            this.func.replace_all_uses(root, total);
            steps.iter().for_each(|&step| this.func.erase(step));
            result = Some(total);
        });
        result
    }

    fn reduce(&mut self, reduction: &Reduction, vector: Value, others: &[Value]) -> Value {
        let Reduction { root, operator, intrinsic, flags, .. } = *reduction;
        let ty = self.func.ty(root);
        let identity = match operator {
            Operator::Plain(Opcode::FAdd) => Some(-0.0),
            Operator::Plain(Opcode::FMul) => Some(1.0),
            _ => None,
        };
        let bits = identity.and_then(|number| {
            Format::of(self.module.float_kind(ty)?)?.nearest(number).to_bits().to_u128()
        });
        let args: Vec<Value> = bits
            .map(|bits| self.module.const_float(ty, bits).into())
            .into_iter()
            .chain([vector])
            .collect();
        let mut total = self.before(root).intrinsic(intrinsic, ty, &args);
        self.set_flags(total, flags);
        for &other in others {
            total = match operator {
                Operator::Intrinsic(step) => self.before(root).intrinsic(step, ty, &[total, other]),
                _ => {
                    let opcode = self.func.opcode(root);
                    self.before(root).binary(opcode, flags, total, other)
                }
            };
            self.set_flags(total, flags);
        }
        total
    }
}
