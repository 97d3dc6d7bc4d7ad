//! Lanes that nothing looks at: they become poison, and what only they needed is bypassed.

use super::Lanes;
use super::shapes::{Shuffle, defined};
use crate::ir::{Detail, Function, Inst, Opcode, Value};

const MAX_DEPTH: u32 = 10;
/// How many extracts from one vector are looked at together.
const MAX_USERS: usize = 64;

pub(crate) enum Edit {
    Operand(Inst, usize, Value),
    Mask(Inst, Vec<Option<u32>>),
}

impl Edit {
    pub(crate) fn inst(&self) -> Inst {
        let (Edit::Operand(inst, ..) | Edit::Mask(inst, _)) = self;
        *inst
    }

    pub(crate) fn apply(self, func: &mut Function) {
        match self {
            Edit::Operand(inst, index, value) => func.set_operand(inst, index, value),
            Edit::Mask(inst, mask) => func.op_mut(inst).detail = Detail::Mask(mask.into()),
        }
    }
}

/// What is learnt of a vector: a value that can stand for it, and which of its lanes are poison.
struct Outcome {
    replacement: Option<Value>,
    poison: Vec<bool>,
}

pub(super) struct Demand<'a> {
    lanes: Lanes<'a>,
    pub(super) edits: Vec<Edit>,
}

impl<'a> Demand<'a> {
    pub(super) fn new(lanes: Lanes<'a>) -> Self {
        Self { lanes, edits: Vec::new() }
    }

    /// Collects the edits below `root`, and returns a value that can replace it, if there is one.
    pub(super) fn simplify(&mut self, root: Inst) -> Option<Value> {
        let lanes = self.lanes;
        let Some((vector, index)) = lanes.extract(root) else {
            return self.instruction(root, &vec![true; lanes.len(root)? as usize], 0).replacement;
        };
        let mut demanded = vec![false; lanes.len(vector)? as usize];
        demanded[index as usize] = true;
        if lanes.one_use(vector) {
            self.operand(root, 0, &demanded, 0);
        } else if lanes.func.use_count(vector) <= MAX_USERS {
            for user in lanes.func.users(vector) {
                demanded[lanes.extract(user)?.1 as usize] = true;
            }
            let replacement = self.instruction(vector.as_inst()?, &demanded, 0).replacement?;
            self.edits
                .extend(lanes.func.users(vector).map(|user| Edit::Operand(user, 0, replacement)));
        }
        None
    }

    /// Simplifies one operand, and returns its poison lanes.
    fn operand(&mut self, user: Inst, index: usize, demanded: &[bool], depth: u32) -> Vec<bool> {
        let outcome = self.value(self.lanes.func.operand(user, index), demanded, depth + 1);
        self.edits.extend(outcome.replacement.map(|value| Edit::Operand(user, index, value)));
        outcome.poison
    }

    fn value(&mut self, value: Value, demanded: &[bool], depth: u32) -> Outcome {
        let (lanes, module) = (self.lanes, self.lanes.module);
        let changed = |new: Value| (new != value).then_some(new);
        if !demanded.contains(&true) {
            return Outcome {
                replacement: changed(lanes.poison_like(value).into()),
                poison: vec![true; demanded.len()],
            };
        }
        if let Some(mut constants) = module.const_lanes(value) {
            let unused = constants.iter_mut().zip(demanded).filter(|(_, wanted)| !**wanted);
            unused.for_each(|(lane, _)| *lane = module.const_poison(lane.ty()));
            let poison = constants.iter().map(|&lane| module.is_poison(lane)).collect();
            return Outcome {
                replacement: changed(module.const_vector(&constants).into()),
                poison,
            };
        }
        match value.as_inst().filter(|&inst| lanes.one_use(inst) && depth < MAX_DEPTH) {
            Some(inst) => self.instruction(inst, demanded, depth),
            None => Outcome { replacement: None, poison: vec![false; demanded.len()] },
        }
    }

    fn instruction(&mut self, inst: Inst, demanded: &[bool], depth: u32) -> Outcome {
        let (lanes, func) = (self.lanes, self.lanes.func);
        if let Some(shuffle) = lanes.shuffle(inst) {
            return self.shuffle(shuffle, demanded, depth);
        }
        let unknown = || vec![false; demanded.len()];
        let poison = match func.opcode(inst) {
            Opcode::InsertElement => return self.insert(inst, demanded, depth),
            Opcode::Select => self.select(inst, demanded, depth),
            Opcode::BitCast => self.bitcast(inst, demanded, depth).unwrap_or_else(unknown),
            Opcode::FPTrunc | Opcode::FPExt => self.operand(inst, 0, demanded, depth),
            opcode if opcode.is_binary() && !opcode.is_int_division() && !opcode.is_shift() => {
                both(
                    self.operand(inst, 0, demanded, depth),
                    &self.operand(inst, 1, demanded, depth),
                )
            }
            Opcode::Call
                if lanes.as_byte_shuffle(inst).is_some() && !lanes.q.has_call_attributes(inst) =>
            {
                self.operand(inst, 1, demanded, depth);
                unknown()
            }
            _ => unknown(),
        };
        Outcome { replacement: None, poison }
    }

    fn insert(&mut self, inst: Inst, demanded: &[bool], depth: u32) -> Outcome {
        let Some(insert) = self.lanes.insert(inst) else {
            self.operand(inst, 0, demanded, depth);
            return Outcome { replacement: None, poison: vec![false; demanded.len()] };
        };
        let at = insert.index as usize;
        if !demanded[at] {
            let below = self.value(insert.vector, demanded, depth + 1);
            return Outcome { replacement: below.replacement.or(Some(insert.vector)), ..below };
        }
        let mut rest = demanded.to_vec();
        rest[at] = false;
        let is_like = |source: Value| self.lanes.func.ty(source) == self.lanes.func.ty(inst);
        let origin = self
            .lanes
            .extract(insert.scalar)
            .filter(|&(source, from)| from == insert.index && is_like(source));
        if let Some((source, _)) = origin.filter(|_| !rest.contains(&true)) {
            return Outcome { replacement: Some(source), poison: vec![false; demanded.len()] };
        }
        let mut poison = self.operand(inst, 0, &rest, depth);
        poison[at] = false;
        Outcome { replacement: None, poison }
    }

    fn shuffle(&mut self, shuffle: Shuffle, demanded: &[bool], depth: u32) -> Outcome {
        let len = shuffle.len as usize;
        let mut wanted = vec![false; 2 * len];
        let used = || defined(shuffle.mask).filter(|&(at, _)| demanded[at as usize]);
        used().for_each(|(_, element)| wanted[element as usize] = true);
        let stays = |at: usize| !demanded[at] || shuffle.mask[at] == Some(at as u32);
        if shuffle.keeps_length() && (0..len).all(stays) {
            let below = self.value(shuffle.a, &wanted[..len], depth + 1);
            return Outcome { replacement: below.replacement.or(Some(shuffle.a)), ..below };
        }
        let mut dead = self.operand(shuffle.inst, 0, &wanted[..len], depth);
        dead.extend(self.operand(shuffle.inst, 1, &wanted[len..], depth));
        let kept = |(element, &wanted): (&Option<u32>, &bool)| {
            element.filter(|&it| wanted && !dead[it as usize])
        };
        let mask: Vec<Option<u32>> = shuffle.mask.iter().zip(demanded).map(kept).collect();
        let poison = mask.iter().map(Option::is_none).collect();
        if mask != shuffle.mask {
            self.edits.push(Edit::Mask(shuffle.inst, mask));
        }
        Outcome { replacement: None, poison }
    }

    fn select(&mut self, inst: Inst, demanded: &[bool], depth: u32) -> Vec<bool> {
        let (module, condition) = (self.lanes.module, self.lanes.func.operand(inst, 0));
        if self.lanes.len(condition).is_some() {
            self.operand(inst, 0, demanded, depth);
        }
        let choices = module.const_lanes(condition);
        let unless = |excluded: bool| {
            let is_excluded = |at: usize| {
                choices.as_ref().is_some_and(|it| it[at] == module.const_bool(excluded))
            };
            (0..demanded.len()).map(|at| demanded[at] && !is_excluded(at)).collect::<Vec<_>>()
        };
        both(
            self.operand(inst, 1, &unless(false), depth),
            &self.operand(inst, 2, &unless(true), depth),
        )
    }

    fn bitcast(&mut self, inst: Inst, demanded: &[bool], depth: u32) -> Option<Vec<bool>> {
        let (from, to) =
            (self.lanes.len(self.lanes.func.operand(inst, 0))? as usize, demanded.len());
        if to.is_multiple_of(from) {
            let wanted: Vec<bool> =
                demanded.chunks(to / from).map(|it| it.contains(&true)).collect();
            let poison = self.operand(inst, 0, &wanted, depth);
            Some((0..to).map(|at| poison[at / (to / from)]).collect())
        } else {
            let ratio = Some(from / to).filter(|_| from.is_multiple_of(to))?;
            let wanted: Vec<bool> = (0..from).map(|at| demanded[at / ratio]).collect();
            Some(
                self.operand(inst, 0, &wanted, depth)
                    .chunks(ratio)
                    .map(|it| !it.contains(&false))
                    .collect(),
            )
        }
    }
}

fn both(a: Vec<bool>, b: &[bool]) -> Vec<bool> {
    a.into_iter().zip(b).map(|(a, &b)| a && b).collect()
}
