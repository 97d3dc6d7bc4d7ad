//! What can be proved about a value at one place in a function.
//!
//! Every answer holds unless the value is poison. An idiom that uses one value twice, such as
//! `x & -x`, counts only if that value is not `undef`, whose two uses may differ.
//! Nothing is cached: searches stop at [`MAX_DEPTH`], so an answer takes bounded time.

mod bits;
mod classes;
mod conditions;
mod expr;
mod implication;
mod known;
mod nonzero;
mod objects;
mod poison;
mod powers;
mod range;
mod ranges;
mod signs;
#[cfg(test)]
mod tests;

use std::cell::Cell;

pub(crate) use classes::Classes;
pub(crate) use expr::{Expr, extreme_predicate, opposite_extreme};
pub(crate) use known::Known;
pub(crate) use range::Range;

use super::dominators::DomTree;
use crate::int::Int;
use crate::ir::{ConstData, Flags, Function, Inst, Intrinsic, Module, Type, Value};

/// How many instructions deep an analysis looks; LLVM's figure, which its tests depend on.
pub(crate) const MAX_DEPTH: u32 = 6;

/// What queries need to know of a whole function. It stays valid while no edge changes.
pub(crate) struct Surroundings {
    pub(crate) dominators: DomTree,
    has_assumptions: bool,
    /// Whether to learn from the conditions of all dominating branches.
    use_branches: bool,
    /// Set when an idiom is passed over because its value may be `undef`.
    met_undef_idiom: Cell<bool>,
}

impl Surroundings {
    pub(crate) fn new(func: &Function) -> Self {
        let assumes = |inst| func.intrinsic(inst) == Some(Intrinsic::Assume);
        Self {
            dominators: DomTree::new(func),
            has_assumptions: func.all_insts().any(assumes),
            use_branches: false,
            met_undef_idiom: Cell::new(false),
        }
    }

    pub(crate) fn with_branch_conditions(func: &Function) -> Self {
        Self { use_branches: func.blocks().nth(1).is_some(), ..Self::new(func) }
    }
}

/// A place from which to ask about values.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub(crate) module: &'a Module,
    pub(crate) func: &'a Function,
    pub(crate) surroundings: &'a Surroundings,
    /// Answers hold when this instruction runs.
    pub(crate) at: Inst,
    depth: u32,
    /// Whether all the uses of an `undef` are taken to be equal.
    pins_undef: bool,
}

impl<'a> Query<'a> {
    pub(crate) fn new(
        module: &'a Module,
        func: &'a Function,
        surroundings: &'a Surroundings,
        at: Inst,
    ) -> Self {
        Self { module, func, surroundings, at, depth: 0, pins_undef: false }
    }

    /// Whether two uses of `value` are sure to be equal.
    pub(crate) fn is_steady(self, value: Value) -> bool {
        let steady = self.pins_undef || !self.may_be_undef(value);
        if !steady {
            self.surroundings.met_undef_idiom.set(true);
        }
        steady
    }

    /// What `fold` finds. A constant keeps no use of an `undef`, so to find one, `fold` may take
    /// all its uses to be equal.
    pub(crate) fn or_with_pinned_undef<T>(
        self,
        fold: impl Fn(Self) -> Option<T>,
        is_constant: impl Fn(&T) -> bool,
    ) -> Option<T> {
        self.surroundings.met_undef_idiom.set(false);
        fold(self).or_else(|| {
            self.surroundings.met_undef_idiom.get().then_some(())?;
            fold(Self { pins_undef: true, ..self }).filter(is_constant)
        })
    }

    /// Whether one of the two is the negation of the other.
    pub(crate) fn are_opposite(self, a: Value, b: Value) -> bool {
        self.as_neg(a) == Some(b) && self.is_steady(b)
            || self.as_neg(b) == Some(a) && self.is_steady(a)
    }

    pub(crate) fn at(self, at: Inst) -> Self {
        Self { at, ..self }
    }

    /// The query for an instruction's operands, unless that is too deep.
    pub(crate) fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }

    /// Each input of a phi other than itself, with a shallow query from the end of its block.
    fn phi_inputs(self, phi: Inst) -> impl Iterator<Item = (Value, Self)> {
        let others = self.func.phi_incoming(phi).filter(move |&(value, _)| value != phi.into());
        others.map(move |(value, block)| {
            let at = self.func.terminator(block).unwrap_or(phi);
            (value, Self { at, depth: self.depth.max(MAX_DEPTH - 1), ..self })
        })
    }

    pub(crate) fn ty(self, value: Value) -> Type {
        self.func.ty(value)
    }

    /// The bits in each lane of an integer or a pointer; 0 for any other value.
    pub(crate) fn width(self, value: Value) -> u32 {
        let ty = self.ty(value);
        let pointer = || Some(self.module.data_layout.pointer_bits(self.module.address_space(ty)?));
        self.module.int_width(ty).or_else(pointer).unwrap_or(0)
    }

    pub(crate) fn is_integer(self, value: Value) -> bool {
        self.module.int_width(self.ty(value)).is_some()
    }

    pub(crate) fn is_vector(self, value: Value) -> bool {
        self.module.is_vector(self.ty(value))
    }

    pub(crate) fn flags(self, value: Value) -> Flags {
        value.as_inst().map_or(Flags::NONE, |inst| self.func.flags(inst))
    }

    pub(crate) fn has(self, value: Value, flags: Flags) -> bool {
        self.flags(value).contains(flags)
    }

    pub(crate) fn one_use(self, value: Value) -> bool {
        self.func.has_one_use(value)
    }

    /// The value of an integer constant or splat.
    pub(crate) fn int(self, value: Value) -> Option<&'a Int> {
        self.module.splat_int(value)
    }

    /// Like [`Self::int`], but lanes that are poison do not count.
    pub(crate) fn int_or_poison(self, value: Value) -> Option<&'a Int> {
        self.module.as_int(self.module.splat_lane_ignoring_poison(value)?)
    }

    /// Whether every lane that is not poison is zero or null.
    pub(crate) fn is_zero(self, value: Value) -> bool {
        self.module.splat_lane_ignoring_poison(value).is_some_and(|lane| self.module.is_zero(lane))
    }

    pub(crate) fn is_one(self, value: Value) -> bool {
        self.int_or_poison(value).is_some_and(Int::is_one)
    }

    pub(crate) fn is_all_ones(self, value: Value) -> bool {
        self.int_or_poison(value).is_some_and(Int::is_all_ones)
    }

    /// Whether this is an integer constant whose every lane is poison or passes `test`.
    pub(crate) fn all_lanes(self, value: Value, test: impl Fn(&Int) -> bool) -> bool {
        if let Some(int) = self.int(value) {
            return test(int);
        }
        let passes =
            |lane| self.module.is_poison(lane) || self.module.as_int(lane).is_some_and(&test);
        self.module.const_lanes(value).is_some_and(|lanes| lanes.into_iter().all(passes))
    }

    /// An integer constant with the type of `like`.
    pub(crate) fn constant(self, like: Value, int: Int) -> Value {
        self.module.const_int(self.ty(like), int).into()
    }

    pub(crate) fn number(self, like: Value, number: i64) -> Value {
        self.module.const_i64(self.ty(like), number).into()
    }

    /// `true` or `false`, in as many lanes as `like` has.
    pub(crate) fn truth(self, like: Value, truth: bool) -> Value {
        let ty = self.module.with_scalar_type(self.ty(like), Type::I1);
        self.module.const_i64(ty, truth.into()).into()
    }

    /// Whether this is a constant that holds no address or expression, so that it always folds.
    pub(crate) fn is_immediate(self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| match self.module.const_data(constant) {
            ConstData::Splat(lane) => self.is_immediate((*lane).into()),
            ConstData::Aggregate(parts) => parts.iter().all(|&part| self.is_immediate(part.into())),
            ConstData::Int(_) | ConstData::Float(_) | ConstData::Zero => true,
            ConstData::Undef | ConstData::Poison => true,
            _ => false,
        })
    }

    /// Whether arithmetic is at least as welcome in the scalar integer type `to` as in `from`.
    pub(crate) fn is_better_type(self, from: Type, to: Type) -> bool {
        let width = |ty| self.module.int_width(ty).filter(|_| self.module.is_int(ty));
        let (Some(from), Some(to)) = (width(from), width(to)) else { return false };
        let native = |width| width == 1 || self.module.data_layout.is_native_width(width);
        let common = |width| matches!(width, 8 | 16 | 32);
        native(to) || to < from && common(to) || to <= from && !native(from) && !common(from)
    }
}
