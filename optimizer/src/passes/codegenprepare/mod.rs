//! `codegenprepare`: brings each `zext` and `sext` next to the load that feeds it, so that
//! instruction selection, which sees one block at a time, can make one extending load of the two.
//!
//! An extension climbs through the arithmetic in its way on trial. The edits stand only if it
//! reaches a load without leaving more extensions behind than it is worth.

mod journal;
mod promote;

use journal::Journal;
use rustc_hash::FxHashMap;

use super::{PassContext, Tuning};
use crate::ir::{Builder, Function, Inst, Module, Opcode, Value};
use crate::target::{Extensions, Target};

/// How many steps one extension's trial may take, which keeps the pass linear.
const MAX_STEPS: u32 = 64;
/// An extension that a promotion leaves behind gets its own trial in the next round.
const MAX_ROUNDS: usize = 4;
/// How many uses of a load are looked at to see whether they can all share its extension.
const MAX_SHARING_USES: usize = 64;

struct Promoter<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    target: Extensions,
    tuning: &'a Tuning,
    journal: Journal,
    steps_left: u32,
}

pub(super) fn run(module: &mut Module, func: &mut Function, context: &mut PassContext) {
    let target = Target::of(module, func).extensions();
    let (tuning, journal) = (&context.tuning, Journal::default());
    let mut promoter = Promoter { module, func, target, tuning, journal, steps_left: 0 };
    for _ in 0..MAX_ROUNDS {
        let extensions: Vec<Inst> =
            promoter.func.all_insts().filter(|&it| promoter.is_candidate(it)).collect();
        let mut changed = false;
        for extension in extensions {
            if promoter.func.is_live(extension) && promoter.is_candidate(extension) {
                let moved = promoter.form_extending_load(extension);
                changed |= moved.is_some();
                promoter.reuse_in_other_blocks(moved.unwrap_or(extension));
            }
        }
        if !changed {
            return;
        }
    }
}

impl Promoter<'_> {
    fn is_candidate(&self, inst: Inst) -> bool {
        matches!(self.func.opcode(inst), Opcode::ZExt | Opcode::SExt)
            && !self.source(inst).is_const()
            && !self.target.is_split(self.width(inst))
    }

    fn source(&self, cast: Inst) -> Value {
        self.func.operand(cast, 0)
    }

    fn width(&self, value: impl Into<Value>) -> u32 {
        self.module.int_width(self.func.ty(value)).unwrap_or(0)
    }

    fn is_scalar(&self, inst: Inst) -> bool {
        self.module.is_int(self.func.ty(inst))
    }

    fn load_under(&self, extension: Inst) -> Option<Inst> {
        self.func.defined_by(self.source(extension), Opcode::Load)
    }

    /// How many instructions an extension takes: one or none.
    fn cost(&self, extension: Inst) -> u32 {
        let is_free = self.func.opcode(extension) == Opcode::ZExt
            && self.target.is_free_zext(self.width(self.source(extension)), self.width(extension));
        u32::from(!is_free)
    }

    /// Returns the extension that now follows a load, if anything changed.
    fn form_extending_load(&mut self, extension: Inst) -> Option<Inst> {
        self.steps_left = MAX_STEPS;
        let stops = self.climb(extension, 0);
        let promoted = self.journal.mark() > 0;
        let formed = stops
            .into_iter()
            .find_map(|stop| Some((self.load_under(stop)?, stop)))
            .filter(|&(load, stop)| {
                (promoted || self.func.parent(load) != self.func.parent(stop))
                    && self.folds_into(stop, load)
            });
        let Some((load, stop)) = formed else {
            self.journal.rewind(self.func, 0);
            return None;
        };
        self.journal.commit(self.func);
        self.func.insert_after(stop, load);
        Some(stop)
    }

    /// Moves `extension` up as far as pays, and returns the extensions that stand for it then.
    /// `debt` is how many more extensions the trial has made so far than it has removed.
    fn climb(&mut self, extension: Inst, debt: u32) -> Vec<Inst> {
        let enabled = self.target.promotes && !self.tuning.disable_extension_promotion;
        let (mark, saved) = (self.journal.mark(), self.cost(extension));
        self.steps_left = self.steps_left.saturating_sub(1);
        let Some(step) =
            (enabled && self.steps_left > 0).then(|| self.promote(extension)).flatten()
        else {
            return vec![extension];
        };
        let stress = self.tuning.stress_extension_promotion;
        let debt = (debt + step.cost).saturating_sub(saved);
        let multiplies_a_free_one = saved == 0 && step.extensions.len() > 1;
        let mut stops = Vec::new();
        if stress
            || debt <= 1
                && !multiplies_a_free_one
                && self.target.is_register(self.width(step.result))
        {
            for next in step.extensions {
                stops.extend(self.climb(next, debt));
            }
            // A step that adds an extension must be repaid by a load that absorbs one for good.
            let is_repaid =
                |&stop: &Inst| self.load_under(stop).is_none_or(|load| self.is_only_extended(load));
            stops.retain(|stop| stress || step.cost <= saved || is_repaid(stop));
        }
        if stops.is_empty() {
            self.journal.rewind(self.func, mark);
            stops.push(extension);
        }
        stops
    }

    /// Whether one extending load could serve every use of `load`.
    fn is_only_extended(&self, load: Inst) -> bool {
        let Some(first) = self.func.users(load).next() else { return true };
        let opcode = self.func.opcode(first);
        let is_served = |user: Inst| {
            let (a, b) = (self.width(first), self.width(user));
            self.func.opcode(user) == opcode
                && (a == b
                    || opcode == Opcode::ZExt && self.target.is_free_zext(a.min(b), a.max(b)))
        };
        matches!(opcode, Opcode::ZExt | Opcode::SExt)
            && self.func.use_count(load) <= MAX_SHARING_USES
            && self.func.users(load).all(is_served)
    }

    fn truncates_freely(&self, extension: Inst) -> bool {
        let (narrow, wide) = (self.width(self.source(extension)), self.width(extension));
        self.is_scalar(extension) && self.target.is_free_truncation(wide, narrow)
    }

    fn folds_into(&self, extension: Inst, load: Inst) -> bool {
        // Other uses of the load must get their value from the extended one for nothing.
        let is_widened_anyway = self.is_scalar(load)
            && !self.target.is_register(self.width(load))
            && self.target.is_register(self.width(extension));
        (self.func.has_one_use(load) || is_widened_anyway || self.truncates_freely(extension))
            && self.target.has_extending_load(
                self.module,
                self.func.ty(load),
                self.func.ty(extension),
            )
    }

    /// If both an extension and its source are used in later blocks, those blocks truncate the
    /// extension, so that only one of the two stays in a register.
    fn reuse_in_other_blocks(&mut self, extension: Inst) {
        let (func, home) = (&*self.func, self.func.parent(extension));
        let source = self.source(extension).as_inst().filter(|&it| func.parent(it) == home);
        let Some(source) = source.filter(|&it| func.use_count(it) <= MAX_SHARING_USES) else {
            return;
        };
        let uses: Vec<_> = func.uses(source).filter(|it| func.parent(it.user) != home).collect();
        let takes_a_truncation = |user: Inst| {
            let opcode = func.opcode(user);
            !(matches!(opcode, Opcode::Phi | Opcode::Load | Opcode::Store)
                || opcode.is_exception_pad())
        };
        if !self.truncates_freely(extension)
            || func.users(extension).all(|user| func.parent(user) == home)
            || !uses.iter().all(|it| takes_a_truncation(it.user))
            // The extension could be poison where its source is not.
            || !func.flags(extension).is_empty()
        {
            return;
        }
        let (ty, mut truncations) = (func.ty(source), FxHashMap::default());
        for used in uses {
            let block = self.func.block_of(used.user);
            let start = self.func.first_insertion_point(block).unwrap_or(used.user);
            let truncation = *truncations.entry(block).or_insert_with(|| {
                Builder::before(self.module, self.func, start).cast(
                    Opcode::Trunc,
                    extension.into(),
                    ty,
                )
            });
            self.func.set_operand(used.user, used.index, truncation);
        }
    }
}
