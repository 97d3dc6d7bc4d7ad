//! `instcombine`: rewrites instructions into LLVM's canonical forms until none changes.
//!
//! Most rewrites are the rules of `rules/combine/`. The modules here hold those that look at
//! any number of instructions, at users, at control flow, or at types that rules do not have.

mod addresses;
mod aggregates;
mod algebra;
mod branches;
mod calls;
mod canonical;
mod casts;
mod compares;
mod conditions;
mod control;
mod dead_blocks;
mod demanded;
mod driver;
mod floats;
mod freeze;
mod inversion;
mod library;
mod memory;
mod negation;
mod objects;
mod overflow;
mod permutations;
mod phis;
mod pointers;
mod selects;
mod sink;
mod tables;
#[cfg(test)]
mod tests;
mod transfers;
mod vectors;
mod worklist;

#[cfg(test)]
pub(crate) use driver::combine_with;
pub(super) use driver::{run, run_on_compares};

use crate::analysis::values::{Expr, Query};
use crate::ir::{Flags, Function, Inst, Opcode::*, OpcodeClass, Type, Value};
use crate::plan::{Plan, Slot};
use crate::rules::RuleSet;
use crate::simplify::{self, Simplifier};

/// The instruction that is being looked at, and the means to plan its replacement.
struct Site<'a> {
    q: Query<'a>,
    plan: &'a Plan<'a>,
    inst: Inst,
}

/// What a fold has decided. Until it is applied, the function is as it was.
enum Change {
    Replace(Slot),
    /// Sets one operand of some instruction, and clears flags that the new operand may break.
    Operand {
        user: Inst,
        index: usize,
        slot: Slot,
        clear: Vec<(Inst, Flags)>,
    },
    /// Any change in place. The driver revisits the instruction, its users and the operands that it drops.
    Edit(Box<dyn FnOnce(&mut Function)>),
    /// Replaces the instruction by its inverse, and makes each user allow for that.
    Invert(Slot),
    /// Gives a branch the inverse of its condition, and exchanges its targets.
    SwapOutcomes(Value),
    /// Changes to the vectors that the instruction is made from, in lanes that it does not use.
    Lanes(Vec<vectors::Edit>),
    /// Puts instructions with effects in the place of one with effects, and a value in that of its result.
    Supersede(Vec<Slot>, Option<Slot>),
    /// Replaces the instruction's only user by something that is computed in the instruction's place.
    ReplaceUser(Inst, Slot),
    /// Erases instructions in order, each after its uses are given the value beside it, if any.
    Retire(Vec<(Inst, Option<Value>)>),
    Erase(Inst),
    /// Erases instructions, each before those that it uses.
    EraseAll(Vec<Inst>),
}

impl From<Slot> for Change {
    fn from(slot: Slot) -> Change {
        Change::Replace(slot)
    }
}

impl From<Value> for Change {
    fn from(value: Value) -> Change {
        Change::Replace(value.into())
    }
}

/// How far a `freeze` or an `fneg` moves up a chain. Were there no limit, each of many in one chain
/// would go all the way to its start.
const MAX_CLIMB: usize = 16;

/// Whether the chain that `step` follows from `start` is short enough to be climbed.
fn is_short_climb(start: Value, step: impl Fn(Value) -> Option<Value>) -> bool {
    std::iter::successors(Some(start), |&value| step(value)).nth(MAX_CLIMB).is_none()
}

type Fold = fn(&Site) -> Option<Change>;
type Folds = &'static [(&'static str, Fold)];

/// The folds to try before the rules, and those to try after them.
fn folds_for(site: &Site) -> (Folds, Folds) {
    const ORDER: (&str, Fold) = ("order-operands", canonical::order_operands);
    const DEMAND: (&str, Fold) = ("demanded-bits", demanded::narrow);
    const INTO_SELECT: (&str, Fold) = ("into-select", selects::push_into_arms);
    const INTO_PHI: (&str, Fold) = ("into-phi", phis::push_into_inputs);
    const FLAGS: (&str, Fold) = ("infer-flags", canonical::infer_flags);
    const REGROUP: (&str, Fold) = ("reassociate", algebra::reassociate);
    const FACTOR: (&str, Fold) = ("distribute", algebra::factor_or_expand);
    const INVERT: (&str, Fold) = ("free-inversion", inversion::push_not);
    const CONDITIONS: (&str, Fold) = ("join-conditions", conditions::join);
    const PREDICATE: (&str, Fold) = ("invert-predicate", inversion::prefer_plain_predicate);
    const FLOAT: (&str, Fold) = ("float", floats::fold);
    const EXCHANGED: (&str, Fold) = ("exchanged-operands", selects::of_exchanged_operands);
    const OF_SELECTS: (&str, Fold) = ("of-selects", selects::merge_operands);

    const OF_PHIS: (&str, Fold) = ("of-phis", phis::merge_operands);
    const PERMUTATION: (&str, Fold) = ("permutation", permutations::fold);
    const TABLE: (&str, Fold) = ("compare-table", tables::fold);
    const NON_NULL: (&str, Fold) = ("non-null-argument", calls::mark_non_null);

    let opcode = site.q.func.opcode(site.inst);
    match opcode {
        And | Or | Xor => (
            &[
                ORDER,
                EXCHANGED,
                REGROUP,
                FACTOR,
                DEMAND,
                CONDITIONS,
                ("float-sign", floats::of_sign_bit),
            ],
            &[
                INVERT,
                INTO_SELECT,
                INTO_PHI,
                OF_SELECTS,
                OF_PHIS,
                PERMUTATION,
                ("overflow", overflow::of_either),
            ],
        ),
        Add | Mul => (
            &[ORDER, EXCHANGED, REGROUP, FACTOR],
            &[
                ("negate", negation::of_product),
                INVERT,
                INTO_SELECT,
                INTO_PHI,
                OF_SELECTS,
                OF_PHIS,
                DEMAND,
                FLAGS,
            ],
        ),
        Sub => (
            &[
                ("pointer-difference", pointers::difference),
                ("negate", negation::of_difference),
                FACTOR,
            ],
            &[INVERT, INTO_SELECT, INTO_PHI, OF_SELECTS, OF_PHIS, FLAGS],
        ),
        Shl | LShr | AShr => (&[DEMAND], &[INTO_SELECT, INTO_PHI, OF_PHIS, FLAGS]),
        ICmp => (
            &[
                ORDER,
                ("strict-predicate", compares::make_strict),
                ("compare-known-bits", compares::by_known_bits),
                ("float-bits", floats::of_bits),
            ],
            &[
                ("compare-range", compares::by_range),
                TABLE,
                ("overflow", overflow::of_compare),
                EXCHANGED,
                ("compare-bitcast", compares::of_bitcast),
                ("compare-select", compares::of_select),
                ("compare-converted", compares::of_converted_bits),
                ("compare-pointers", compares::of_pointers),
                INTO_PHI,
                INVERT,
                PREDICATE,
            ],
        ),
        Select => (
            &[
                CONDITIONS,
                ("select-same-value", selects::without_special_case),
                ("select-known-arm", selects::simplify_arms),
                FLOAT,
            ],
            &[
                ("saturation", overflow::saturation),
                ("select-to-phi", branches::select_to_phi),
                ("overflow", overflow::of_either),
                ("select-of-operations", selects::hoist_operation),
                ("select-of-identity", selects::sink_into_operand),
                INVERT,
                DEMAND,
                INTO_PHI,
            ],
        ),
        Trunc | ZExt | SExt => (
            &[
                ("cast-of-cast", casts::merge),
                ("cast-select", casts::into_arms),
                INTO_PHI,
                FLOAT,
                ("change-width", casts::change_width),
                DEMAND,
            ],
            &[FLAGS],
        ),
        Invoke => (&[("never-throws", calls::never_throws), NON_NULL, ("call", calls::fold)], &[]),
        Call => (
            &[("never-throws", calls::never_throws), ORDER, EXCHANGED, FLOAT],
            &[
                ("known-overflow", aggregates::known_overflow),
                ("overflow", overflow::of_call),
                ("pointer-mask", pointers::mask),
                PERMUTATION,
                INTO_SELECT,
                INVERT,
                ("count-range", canonical::bound_count),
                ("math", library::fold_intrinsic),
                ("marker", calls::markers),
                ("transfer", transfers::fold),
                NON_NULL,
                ("library", library::fold),
                ("object", objects::fold_call),
                ("call", calls::fold),
            ],
        ),
        Phi => (
            &[],
            &[
                ("phi-of-operations", phis::hoist_operation),
                ("phi", phis::tidy),
                ("phi-of-outcomes", branches::phi_of_outcomes),
                ("dependent-phi", phis::follow_other),
            ],
        ),
        Br | Switch | Unreachable => (&[("control", control::fold)], &[]),
        Ret => (&[("result-class", floats::of_result)], &[]),
        Freeze => (&[("freeze", freeze::fold)], &[]),
        ExtractValue => {
            (&[("one-field", aggregates::one_field), ("overflow", overflow::of_field)], &[])
        }
        Load | Store | AtomicRmw | Fence => (&[("memory", memory::fold)], &[]),
        Alloca => (&[("object", objects::fold_alloca)], &[]),
        GetElementPtr => (&[("address", addresses::fold)], &[]),
        _ if opcode.is_cast() => (
            &[
                ("cast-of-cast", casts::merge),
                ("pointer-width", casts::at_pointer_width),
                ("pointer-as-number", pointers::as_number),
                FLOAT,
                ("cast-select", casts::into_arms),
            ],
            &[INTO_PHI, FLAGS],
        ),
        _ if opcode.class() == OpcodeClass::IntBinary => {
            (&[], &[INTO_SELECT, INTO_PHI, OF_PHIS, FLAGS])
        }
        FAdd | FSub | FMul | FDiv | FRem | FNeg => {
            (&[ORDER, EXCHANGED, FLOAT], &[INTO_SELECT, INTO_PHI, OF_PHIS])
        }
        FCmp => (&[ORDER, EXCHANGED, FLOAT], &[INTO_SELECT, INTO_PHI, TABLE, PREDICATE]),
        _ => (&[], &[]),
    }
}

impl<'a> Site<'a> {
    /// The first change that applies, and its name.
    fn find_change(&self, rules: &RuleSet<'static>) -> Option<(&'static str, Change)> {
        let first_of =
            |folds: Folds| folds.iter().find_map(|(name, fold)| Some((*name, fold(self)?)));
        let simplified = || {
            let (name, value) = simplify::instruction(self.q, self.inst)
                .filter(|_| !self.q.func.is_unused(self.inst))?;
            Some((name, value.into()))
        };
        let (early, late) = folds_for(self);
        simplified()
            .or_else(|| Some(("constant-operand", canonical::fold_constant_operand(self)?)))
            .or_else(|| vectors::fold(self))
            .or_else(|| first_of(early))
            .or_else(|| rules.rewrite(self.plan, self.inst).map(|(name, slot)| (name, slot.into())))
            .or_else(|| first_of(late))
    }

    fn value(&self) -> Value {
        self.inst.into()
    }

    fn expr(&self) -> Expr {
        self.q.expr(self.inst)
    }

    fn ty(&self) -> Type {
        self.q.func.ty(self.inst)
    }

    fn flags(&self) -> Flags {
        self.q.func.flags(self.inst)
    }

    fn operands(&self) -> &'a [Value] {
        self.q.func.operands(self.inst)
    }

    fn simplifier(&self) -> Simplifier<'a> {
        Simplifier::new(self.q)
    }

    fn set_operand(&self, index: usize, slot: impl Into<Slot>) -> Change {
        Change::Operand { user: self.inst, index, slot: slot.into(), clear: Vec::new() }
    }

    fn edit(&self, edit: impl FnOnce(&mut Function, Inst) + 'static) -> Change {
        let inst = self.inst;
        Change::Edit(Box::new(move |func| edit(func, inst)))
    }

    /// Whether a copy of the instruction may run on values that the original never saw.
    fn may_speculate(&self) -> bool {
        self.q.func.is_speculatable(self.q.module, self.inst)
            && !self.q.has_call_attributes(self.inst)
    }

    /// Whether a call has attributes for this argument, which another value might break.
    fn has_promise_for_argument(&self, index: usize) -> bool {
        self.q.func.op(self.inst).call().is_some_and(|call| !call.attrs.param(index).is_empty())
    }

    /// Plans a copy of `inst` with other operands.
    fn copy_with(&self, inst: Inst, operands: &[Slot]) -> Slot {
        self.plan.operation(self.q.func.op(inst).clone(), operands)
    }
}
