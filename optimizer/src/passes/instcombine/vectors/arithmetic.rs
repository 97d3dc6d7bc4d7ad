//! Arithmetic, compares and casts of shuffled vectors, done before the shuffle instead.

use super::Lanes;
use super::shapes::{Shuffle, defined, splat_element};
use crate::ir::{Inst, Opcode, Value};
use crate::plan::Slot;

impl Lanes<'_> {
    /// A binary operation or a compare.
    pub(super) fn before_shuffles(self, inst: Inst) -> Option<Slot> {
        let &[x, y] = self.func.operands(inst) else { return None };
        match (self.shuffle(x), self.shuffle(y)) {
            (Some(left), Some(right))
                if left.mask == right.mask && self.func.ty(left.a) == self.func.ty(right.a) =>
            {
                self.before_twin_shuffles(inst, left, right)
            }
            (Some(shuffle), None) => self
                .before_permutation(inst, shuffle, y, true)
                .or_else(|| self.group_splats(inst, shuffle, y)),
            (None, Some(shuffle)) => self
                .before_permutation(inst, shuffle, x, false)
                .or_else(|| self.group_splats(inst, shuffle, x)),
            _ => None,
        }
    }

    /// Regroups `splat op (y op splat)`, so that the two splats are one.
    fn group_splats(self, inst: Inst, splat: Shuffle, other: Value) -> Option<Slot> {
        let opcode = self.func.opcode(inst);
        let inner = self
            .func
            .defined_by(other, opcode)
            .filter(|&it| opcode.is_associative() && self.one_use(it))?;
        let lane = splat_element(splat.mask)
            .filter(|&it| it < splat.len && splat.keeps_length() && self.one_use(splat.inst))?;
        let mask = vec![Some(lane); splat.mask.len()];
        let is_splat = |value: Value| {
            self.module.splat_int(value).is_some()
                || self.shuffle(value).is_some_and(|it| it.mask == mask)
        };
        let &[a, b] = self.func.operands(inner) else { return None };
        let (twin, rest) =
            [(a, b), (b, a)].into_iter().find(|it| is_splat(it.0) && !is_splat(it.1))?;
        let joined = self.plan.permute(self.plan.binary(opcode, splat.a, twin), &mask);
        Some(self.plan.binary(opcode, joined, rest)).filter(|_| !rest.is_const())
    }

    fn before_twin_shuffles(self, inst: Inst, left: Shuffle, right: Shuffle) -> Option<Slot> {
        let (opcode, module) = (self.func.opcode(inst), self.module);
        let on = |x: Value, y: Value| self.again(inst, &[x.into(), y.into()]);
        let alone = [left, right].map(|shuffle| self.one_use(shuffle.inst));
        let is_total = !left.mask.contains(&None);
        if module.is_poison(left.b) && module.is_poison(right.b) {
            // Lanes that the shuffles drop may hold a zero divisor.
            let pays = alone.contains(&true) || left.inst == right.inst;
            (pays && !opcode.is_int_division())
                .then(|| self.plan.permute(on(left.a, right.a), left.mask))
        } else if left.is_concatenation() && opcode.is_binary() {
            let is_plain = [left.b, right.b].iter().all(|&it| !module.is_undef_or_poison(it));
            (alone == [true; 2] && is_plain)
                .then(|| self.plan.shuffle(on(left.a, right.a), on(left.b, right.b), left.mask))
        } else {
            let is_crossed = left.is_select() && is_total && (left.a, left.b) == (right.b, right.a);
            (is_crossed && opcode.is_commutative()).then(|| on(left.a, left.b))
        }
    }

    /// The constant is put into the order that the lanes have before the shuffle, if there is one.
    fn before_permutation(
        self,
        inst: Inst,
        shuffle: Shuffle,
        constant: Value,
        on_the_right: bool,
    ) -> Option<Slot> {
        let (module, opcode) = (self.module, self.func.opcode(inst));
        let constants = self
            .constant_lanes(constant)
            .filter(|_| self.one_use(shuffle.inst) && module.is_poison(shuffle.b))?;
        if opcode.is_compare() {
            let lane = module.splat_lane_ignoring_poison(constant).filter(|_| on_the_right)?;
            let mask = vec![Some(splat_element(shuffle.mask)?); shuffle.mask.len()];
            let splat = module.const_splat(self.func.ty(shuffle.a), lane);
            return Some(
                self.plan.permute(self.again(inst, &[shuffle.a.into(), splat.into()]), &mask),
            );
        }
        let is_harmless =
            |&lane: &_| module.as_int(lane).is_some_and(|it| !it.is_zero() && !it.is_all_ones());
        let may_trap =
            opcode.is_int_division() && !(on_the_right && constants.iter().all(is_harmless));
        if may_trap || shuffle.len as usize > shuffle.mask.len() {
            return None;
        }
        let mut lanes = vec![self.poison_like(constants[0]); shuffle.len as usize];
        for (at, element) in defined(shuffle.mask) {
            let (lane, wanted) = (
                lanes.get_mut(element as usize).filter(|_| at < shuffle.len)?,
                constants[at as usize],
            );
            *lane = Some(wanted).filter(|_| module.is_poison(*lane) || *lane == wanted)?;
        }
        let (variable, constant) =
            (shuffle.a.into(), self.safe_operand(opcode, &lanes, on_the_right).into());
        let operands = if on_the_right { [variable, constant] } else { [constant, variable] };
        Some(self.plan.permute(self.again(inst, &operands), shuffle.mask))
    }

    /// A cast goes before a permutation that it does not widen, or before the one insert into a blank vector.
    pub(super) fn cast_first(self, cast: Inst) -> Option<Slot> {
        let (module, opcode) = (self.module, self.func.opcode(cast));
        let source = Some(self.func.operand(cast, 0))
            .filter(|&it| self.one_use(it) && self.len(it) == self.len(cast))?;
        let ty = self.func.ty(cast);
        if let Some(insert) = self.insert(source).filter(|it| module.is_undef_or_poison(it.vector))
        {
            let blank = self.blank_as(insert.vector, ty);
            let narrowed = || self.plan.cast(opcode, insert.scalar, module.scalar_type(ty));
            return matches!(opcode, Opcode::Trunc | Opcode::FPTrunc)
                .then(|| self.plan.insert_element(blank, narrowed(), self.index(insert.index)));
        }
        let shuffle = self.permutation(source).filter(|it| it.keeps_length())?;
        let same_size = module
            .primitive_bits(ty)
            .is_some_and(|it| Some(it) == module.primitive_bits(self.func.ty(source)));
        let narrows_a_splat =
            opcode == Opcode::Trunc && shuffle.mask.iter().all(|&it| it == shuffle.mask[0]);
        (same_size || narrows_a_splat)
            .then(|| self.plan.permute(self.plan.cast(opcode, shuffle.a, ty), shuffle.mask))
    }
}
