//! Seeds: a vector that a chain of `insertelement` builds lane by lane.

use super::Vectorizer;
use super::gather::permute;
use super::plan::Consumer;
use crate::ir::{Inst, Opcode, Value};

impl Vectorizer<'_> {
    /// The lane that an `insertelement` writes, if it is a constant in range.
    fn inserted_lane(&self, inst: Inst) -> Option<u32> {
        self.func.defined_by(inst.into(), Opcode::InsertElement)?;
        self.func.lane_index(self.module, inst.into(), self.func.operand(inst, 2))
    }

    /// The insert that `inst` continues, if nothing else sees the vector in between.
    fn previous_insert(&self, inst: Inst) -> Option<Inst> {
        self.inserted_lane(inst)?;
        let previous = self.func.operand(inst, 0).as_inst()?;
        self.inserted_lane(previous)?;
        (self.func.has_one_use(previous) && self.func.parent(previous) == self.func.parent(inst))
            .then_some(previous)
    }

    /// Does nothing unless `last` ends a chain.
    pub(super) fn vectorize_inserts(&mut self, last: Inst) {
        if self.inserted_lane(last).is_none()
            || self.func.users(last).any(|user| self.previous_insert(user) == Some(last))
        {
            return;
        }
        let Some(element) = self.element(self.func.operand(last, 1)) else { return };
        let mut chain = std::collections::BTreeMap::new();
        for insert in std::iter::successors(Some(last), |&insert| self.previous_insert(insert)) {
            // The chain stops where a lane is written twice.
            let Some(lane) = self.inserted_lane(insert).filter(|lane| !chain.contains_key(lane))
            else {
                break;
            };
            chain.insert(lane, insert);
        }
        let chain: Vec<(u32, Inst)> = chain.into_iter().collect();
        let mut end = last;
        self.try_runs(chain.len(), self.costs.widest(element), |this, run| {
            this.vectorize_run(&chain[run], end).map(|blended| end = blended).is_some()
        });
    }

    /// Takes the inserts of `run` out of the chain that ends in `end`, and blends their lanes in
    /// after it. Returns the new end.
    fn vectorize_run(&mut self, run: &[(u32, Inst)], end: Inst) -> Option<Inst> {
        if !self.func.is_live(end) || !run.iter().all(|&(_, insert)| self.func.is_live(insert)) {
            return None;
        }
        let lanes: Vec<Value> =
            run.iter().map(|&(_, insert)| self.func.operand(insert, 1)).collect();
        let (element, length) =
            (self.element(lanes[0])?, self.module.vector_len(self.func.ty(end))?);
        let mut placing = vec![None; length as usize];
        for (from, &(lane, _)) in (0..).zip(run) {
            placing[lane as usize] = Some(from);
        }
        let blending: Vec<_> = (0..length)
            .map(|i| Some(if placing[i as usize].is_some() { length + i } else { i }))
            .collect();
        let is_whole = run.len() == length as usize;
        let blend_cost =
            if is_whole { 0 } else { self.costs.insert_run(element, run[0].0, run.len() as u32) };
        let consumer = Consumer {
            absorbed: run.iter().map(|&(_, insert)| insert).collect(),
            cost: blend_cost - self.costs.build(element, run.iter().map(|&(lane, _)| lane)),
            ..Consumer::none(self.func.next_inst(end)?)
        };
        let plan =
            self.profitable_plan(&lanes, &consumer).filter(|plan| plan.tree.has_vector_code())?;
        self.cx.rule_fired("slp-insert-chain", self.module, self.func, end);
        let mut new_end = None;
        self.commit(&plan, |this, vector| {
            let users: Vec<_> = this.func.uses(end).collect();
            let mut builder = this.before(consumer.at);
            let placed = permute(&mut builder, &[vector], &placing);
            let result =
                if is_whole { placed } else { builder.shuffle(end.into(), placed, &blending) };
            for used in users {
                this.func.set_operand(used.user, used.index, result);
            }
            for &(_, insert) in run {
                this.func.replace_all_uses(insert, this.func.operand(insert, 0));
                this.func.erase(insert);
            }
            new_end = result.as_inst();
        });
        new_end
    }
}
