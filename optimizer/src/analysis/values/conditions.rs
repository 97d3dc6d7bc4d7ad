//! The conditions that are known to be true or false at a place, from assumptions and branches.

use smallvec::SmallVec;

use super::{Expr::*, Query};
use crate::ir::{Flags, Inst, Intrinsic, Opcode::*, Value};

/// How many users of a value are searched, so that a popular value costs no more than others.
const USERS_SEARCHED: usize = 16;
/// How far ahead an assumption may be.
const LOOK_AHEAD: usize = 15;

pub(crate) type Conditions = SmallVec<[(Value, bool); 2]>;

impl Query<'_> {
    /// The tests of `value`, or of one operation on it, whose outcome is known here.
    pub(crate) fn conditions_on(self, value: Value) -> Conditions {
        let mut found = Conditions::new();
        let anything_to_find = self.surroundings.has_assumptions || self.surroundings.use_branches;
        if !anything_to_find || value.is_const() || self.is_vector(value) {
            return found;
        }
        let mut consider = |condition: Value| {
            found.extend(self.outcome(condition, 3).map(|truth| (condition, truth)));
        };
        if self.module.int_width(self.ty(value)) == Some(1) {
            consider(value);
        }
        for user in self.nearby_users(value) {
            match self.expr(user) {
                IntCompare(..) | FloatCompare(..) | Call2(Intrinsic::IsFpClass, ..) => {
                    consider(user.into());
                }
                Binary(..)
                | Cast(Trunc | PtrToInt, _)
                | Call1(Intrinsic::CtPop | Intrinsic::FAbs, _) => {
                    let tests = self.nearby_users(user.into());
                    let tests = tests.filter(|&test| self.func.opcode(test).is_compare());
                    tests.for_each(|test| consider(test.into()));
                }
                _ => {}
            }
        }
        found
    }

    /// Whether memory has been accessed through this pointer by now, so that it is a proper one.
    pub(super) fn was_accessed(self, pointer: Value) -> bool {
        let accesses = |user| {
            self.func.accessed_pointer(user) == Some(pointer)
                && !self.func.flags(user).contains(Flags::VOLATILE)
        };
        let has_run = |user: Inst| {
            user != self.at
                && self.surroundings.dominators.is_available_at(self.func, user.into(), self.at)
        };
        !pointer.is_const()
            && self.func.is_live(self.at)
            && self.nearby_users(pointer).any(|user| accesses(user) && has_run(user))
    }

    fn nearby_users(self, value: Value) -> impl Iterator<Item = Inst> {
        self.func.users(value).take(USERS_SEARCHED).filter(move |&user| self.func.is_live(user))
    }

    /// Whether `condition` is assumed or branched on, alone or as a part of a larger one.
    fn outcome(self, condition: Value, levels: u32) -> Option<bool> {
        self.nearby_users(condition).find_map(|user| match self.expr(user) {
            Call1(Intrinsic::Assume, _) => self.assumption_holds(user).then_some(true),
            Other(Br) if self.surroundings.use_branches => self.edge_taken(user),
            Binary(..) | Choice(..) if levels > 0 => {
                let whole = Value::from(user);
                if self.as_not(whole).is_some() {
                    return self.outcome(whole, levels - 1).map(|truth| !truth);
                }
                let (opcode, ..) = self.as_logical(whole)?;
                self.outcome(whole, levels - 1).filter(|&truth| truth == (opcode == And))
            }
            _ => None,
        })
    }

    fn edge_taken(self, branch: Inst) -> Option<bool> {
        let &[_, Value::Block(yes), Value::Block(no)] = self.func.operands(branch) else {
            return None;
        };
        let (from, here) = (self.func.block_of(branch), self.func.parent(self.at)?);
        let taken = |to| self.surroundings.dominators.edge_dominates(self.func, (from, to), here);
        [(yes, true), (no, false)]
            .into_iter()
            .find(|&(to, _)| yes != no && taken(to))
            .map(|it| it.1)
    }

    fn assumption_holds(self, assume: Inst) -> bool {
        let (func, block) = (self.func, self.func.block_of(assume));
        match func.parent(self.at) {
            None => false,
            Some(here) if here != block => self.surroundings.dominators.dominates(block, here),
            Some(_) if func.comes_before(assume, self.at) => true,
            Some(_) => {
                let ahead = std::iter::successors(Some(self.at), |&inst| func.next_inst(inst));
                let mut ahead = ahead.take(LOOK_AHEAD + 1);
                let stop =
                    ahead.find(|&inst| inst == assume || !func.always_continues(self.module, inst));
                // An assumption must not simplify away its own condition.
                stop == Some(assume)
                    && func.operand(assume, 0) != self.at.into()
                    && !self.only_feeds(self.at, assume, 4)
            }
        }
    }

    fn only_feeds(self, inst: Inst, assume: Inst, levels: u32) -> bool {
        let feeds = |user| levels == 0 || self.only_feeds(user, assume, levels - 1);
        inst == assume
            || !self.func.opcode(inst).is_terminator()
                && !self.func.has_side_effects(self.module, inst)
                && self.nearby_users(inst.into()).all(feeds)
    }

    /// The condition of the branch that is the only way into this block, and its outcome.
    pub(crate) fn entry_condition(self) -> Option<(Value, bool)> {
        let here = self.func.parent(self.at)?;
        let branch = self.func.terminator(self.func.single_predecessor(here)?)?;
        match (self.func.opcode(branch), self.func.operands(branch)) {
            (Br, &[condition, yes, _]) => Some((condition, yes == here.into())),
            _ => None,
        }
    }
}
