//! Lines up the operands of like scalars, swapping those of commutative ones so that they match better.

use super::Vectorizer;
use crate::analysis::address::Address;
use crate::ir::{Inst, Intrinsic, Opcode, Value};

/// How many levels of operands count towards the likeness of two values.
const LOOK_AHEAD: u32 = 2;

impl Vectorizer<'_> {
    /// The operands that become vectors. The flag of `abs`, `ctlz` and `cttz` stays a scalar.
    pub(super) fn vector_operands(&self, inst: Inst) -> &[Value] {
        match self.func.intrinsic(inst) {
            Some(Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz) => {
                &self.func.operands(inst)[..1]
            }
            Some(_) => self.func.call_args(inst),
            None => self.func.operands(inst),
        }
    }

    /// For each operand, its value in each lane. `None` if the scalars differ in more than their operands.
    pub(super) fn operand_lanes(&self, scalars: &[Inst]) -> Option<Vec<Vec<Value>>> {
        let func = &self.func;
        let model = scalars[0];
        let mut columns = vec![Vec::new(); self.vector_operands(model).len()];
        for &inst in scalars {
            let mut operands = self.vector_operands(inst).to_vec();
            // One such lane makes a whole division undefined, which is not worth the work.
            if func.opcode(inst).is_int_division() && self.module.is_undef_or_poison(operands[1]) {
                return None;
            }
            let predicate = func.op(inst).predicate();
            if predicate != func.op(model).predicate() {
                (predicate?.swapped() == func.op(model).predicate()?)
                    .then(|| operands.swap(0, 1))?;
            }
            let scalar_args = |call: Inst| func.call_args(call).get(columns.len()..);
            let is_like = func.callee(inst) == func.callee(model)
                && scalar_args(inst) == scalar_args(model)
                && func.op(inst).call().is_none_or(|call| call.bundles.is_empty())
                && func.ty(operands[0]) == func.ty(func.operand(model, 0));
            for (column, operand) in columns.iter_mut().zip(operands) {
                self.element(operand).filter(|_| is_like)?;
                column.push(operand);
            }
        }
        if let [left, right, ..] = &mut columns[..] {
            self.commute(scalars, left, right);
        }
        Some(columns)
    }

    fn commutes(&self, inst: Inst) -> bool {
        self.func.opcode(inst).is_commutative()
            || self.func.intrinsic(inst).is_some_and(Intrinsic::is_commutative)
            || self
                .func
                .op(inst)
                .predicate()
                .is_some_and(|predicate| predicate.swapped() == predicate)
    }

    /// Works outwards from a lane that cannot be swapped, matching each lane to its neighbour.
    fn commute(&self, scalars: &[Inst], left: &mut [Value], right: &mut [Value]) {
        let fixed = scalars.iter().position(|&inst| !self.commutes(inst));
        let anchor = fixed.unwrap_or(0);
        let upwards = (anchor + 1..scalars.len()).map(|lane| (lane, lane - 1));
        for (lane, neighbour) in upwards.chain((0..anchor).rev().map(|lane| (lane, lane + 1))) {
            let (low, high) = (lane.min(neighbour), lane.max(neighbour));
            let score = |a: &[Value], b: &[Value]| self.likeness(a[low], b[high], LOOK_AHEAD);
            if self.commutes(scalars[lane])
                && score(left, right) + score(right, left) > score(left, left) + score(right, right)
            {
                std::mem::swap(&mut left[lane], &mut right[lane]);
            }
        }
        // LLVM's order: a repeated value comes first, unless it is a constant.
        let is_broadcast =
            |lanes: &[Value]| !lanes[0].is_const() && lanes.iter().all(|&lane| lane == lanes[0]);
        if fixed.is_none() && is_broadcast(right) && !is_broadcast(left) {
            left.swap_with_slice(right);
        }
    }

    /// The lanes of two operands that mix two opcodes, sorted into one vector for each opcode, if
    /// neighbours are then more alike. In a butterfly, that leaves just the shuffles.
    pub(super) fn regrouped_by_opcode(
        &self,
        left: &[Value],
        right: &[Value],
    ) -> Option<[Vec<Value>; 2]> {
        let opcode = |lane: &Value| {
            lane.as_inst().map(|inst| self.func.opcode(inst)).filter(|it| it.is_binary())
        };
        let main = opcode(&left[0])?;
        let interleaved = left.iter().zip(right).flat_map(|(&a, &b)| [a, b]);
        let (first, second): (Vec<_>, Vec<_>) =
            interleaved.partition(|lane| opcode(lane) == Some(main));
        let score = |lanes: &[Value]| -> u32 {
            let with_next = |pair: &[Value]| self.operand_likeness(pair[0], pair[1], LOOK_AHEAD);
            lanes.windows(2).map(with_next).sum()
        };
        let is_better = first.len() == second.len()
            && score(&first) + score(&second) > score(left) + score(right);
        is_better.then_some([first, second])
    }

    /// How well the operands of `b` go in the lanes after those of `a`.
    fn operand_likeness(&self, a: Value, b: Value, depth: u32) -> u32 {
        let operands = |value: Value| {
            value.as_inst().map_or(&[][..], |it| self.vector_operands(it)).iter().take(2)
        };
        operands(a)
            .filter_map(|&p| operands(b).map(|&q| self.likeness(p, q, depth - 1)).max())
            .sum()
    }

    /// How well `b` goes in the lane after `a`.
    fn likeness(&self, a: Value, b: Value, depth: u32) -> u32 {
        let func = &self.func;
        let (x, y) = match (a.as_inst(), b.as_inst()) {
            _ if a.is_const() && b.is_const() => return 2,
            _ if a == b => return 3,
            (Some(x), Some(y)) => (x, y),
            _ => return 0,
        };
        match (func.opcode(x), func.opcode(y)) {
            (Opcode::Load, Opcode::Load) => {
                match [x, y].map(|load| Address::of(self.module, func, load)) {
                    [Some(first), Some(second)] if first.is_followed_by(&second) => 5,
                    [Some(first), Some(second)] if first.origin == second.origin => 3,
                    _ => 1,
                }
            }
            (Opcode::ExtractElement, Opcode::ExtractElement) => {
                match (self.extracted(a), self.extracted(b)) {
                    (Some((first, i)), Some((second, j))) if first == second => {
                        if i + 1 == j {
                            5
                        } else {
                            3
                        }
                    }
                    _ => 1,
                }
            }
            (first, second) if first == second && depth > 0 && first != Opcode::Phi => {
                2 + self.operand_likeness(a, b, depth)
            }
            (first, second) => {
                u32::from(first == second || first.is_binary() && second.is_binary())
            }
        }
    }

    /// Where in memory or in a vector a value's inputs lie: the order for lanes that may have any.
    pub(super) fn natural_position(&self, mut value: Value) -> Option<i64> {
        for _ in 0..2 * LOOK_AHEAD {
            let inst = value.as_inst()?;
            let lane = self.extracted(value).map(|(_, lane)| lane.into());
            if let Some(position) =
                lane.or_else(|| Address::of(self.module, self.func, inst).map(|it| it.offset))
            {
                return Some(position);
            }
            value = *self.func.operands(inst).iter().find(|operand| operand.as_inst().is_some())?;
        }
        None
    }
}
