//! `extractelement`: taking the lane earlier, so that the rest of the vector need not be computed.

use super::Lanes;
use crate::ir::{Inst, Opcode, Value};
use crate::plan::Slot;

const MAX_DEPTH: u32 = 6;

impl Lanes<'_> {
    pub(super) fn fold_extract(self, inst: Inst) -> Option<Slot> {
        let &[vector, index] = self.func.operands(inst) else { return None };
        let (plan, source) = (self.plan, vector.as_inst()?);
        let (opcode, operands) = (self.func.opcode(source), self.func.operands(source));
        let lane_of = |operand: Value| match self.q.is_vector(operand) {
            true => plan.extract_element(operand, index),
            false => operand.into(),
        };
        let scalarized =
            || self.again(source, &operands.iter().map(|&it| lane_of(it)).collect::<Vec<_>>());
        let lane = self.func.lane_index(self.module, vector, index);
        match opcode {
            Opcode::InsertElement => (self.insert(source)?.index != lane?)
                .then(|| plan.extract_element(operands[0], index)),
            Opcode::ShuffleVector => {
                let shuffle = self.shuffle(source)?;
                let (from, at) = shuffle.source(shuffle.mask[lane? as usize]?);
                Some(plan.extract_element(from, self.index(at)))
            }
            Opcode::BitCast => self.extract_from_bitcast(inst, vector, lane?),
            Opcode::Select => {
                let has_constant = operands[1..].iter().any(|it| it.is_const());
                (self.one_use(source)
                    && !self.q.is_vector(operands[0])
                    && has_constant
                    && lane.is_some())
                .then(scalarized)
            }
            Opcode::GetElementPtr => {
                let vectors = operands.iter().filter(|&&it| self.q.is_vector(it)).count();
                (self.one_use(source) && vectors == 1 && lane.is_some()).then(scalarized)
            }
            _ if opcode.is_cast() => self.one_use(source).then(scalarized),
            // An index out of bounds would give a division a poison divisor.
            _ if opcode.is_int_division() && lane.is_none() => None,
            _ => (self.is_lanewise(source) && self.is_cheap_to_scalarize(vector, index, 0))
                .then(scalarized),
        }
    }

    fn is_cheap_to_scalarize(self, vector: Value, index: Value, depth: u32) -> bool {
        let has_constant_index = self.module.as_int(index).is_some();
        let Some(inst) = vector.as_inst().filter(|_| depth < MAX_DEPTH) else {
            return vector.is_const()
                && (has_constant_index || self.module.splat_lane(vector).is_some());
        };
        let operands = self.func.operands(inst);
        match self.func.opcode(inst) {
            Opcode::InsertElement => has_constant_index && operands[2].is_const(),
            Opcode::Load | Opcode::FNeg => self.one_use(inst),
            opcode if opcode.is_binary() || opcode.is_compare() => {
                self.one_use(inst)
                    && operands.iter().any(|&it| self.is_cheap_to_scalarize(it, index, depth + 1))
            }
            _ => false,
        }
    }

    /// A lane of a bitcast integer, or of a scalar that was inserted before the bitcast, is some of its bits.
    fn extract_from_bitcast(self, inst: Inst, cast: Value, lane: u32) -> Option<Slot> {
        let (module, source) = (self.module, self.cast_source(cast, Opcode::BitCast)?);
        let (ty, len) = (self.func.ty(inst), self.len(cast)?);
        let is_float = |ty| module.float_kind(ty).is_some();
        let place = |lane: u32, count: u32| {
            if module.data_layout.big_endian { count - 1 - lane } else { lane }
        };
        if module.is_int(self.func.ty(source)) {
            let width = self.q.width(source);
            let shift_is_cheap =
                matches!(width, 8 | 16 | 32) || module.data_layout.is_native_width(width);
            let pays = self.one_use(cast) && (place(lane, len) == 0 || shift_is_cheap);
            return self.bits_of(inst, source, place(lane, len), "extelt.offset").filter(|_| pays);
        }
        let source_len = self.len(source).filter(|&it| len.is_multiple_of(it))?;
        let (ratio, insert) = (len / source_len, self.insert(source)?);
        let alone = self.one_use(source) && self.one_use(cast);
        if lane / ratio != insert.index {
            let bypass = || self.plan.cast(Opcode::BitCast, insert.vector, self.func.ty(cast));
            return alone.then(|| self.plan.extract_element(bypass(), self.index(lane)));
        }
        if ratio == 1 {
            return Some(self.plan.cast(Opcode::BitCast, insert.scalar, ty));
        }
        let chunk = place(lane % ratio, ratio);
        let casts = u32::from(is_float(self.func.ty(insert.scalar))) + u32::from(is_float(ty));
        let pays = (casts == 0 || casts == 1 && alone) && (chunk == 0 || self.one_use(cast));
        self.bits_of(inst, insert.scalar, chunk, "").filter(|_| pays)
    }

    /// Piece number `chunk` of `whole`, in the type of `like`.
    fn bits_of(self, like: Inst, whole: Value, chunk: u32, name: &'static str) -> Option<Slot> {
        let (module, plan, ty) = (self.module, self.plan, self.func.ty(like));
        let as_int = |ty| Some(module.int_type(module.primitive_bits(ty)? as u32));
        let (wide, narrow) = (as_int(self.func.ty(whole))?, as_int(ty)?);
        let mut bits = plan.cast(Opcode::BitCast, whole, wide);
        if chunk > 0 {
            let distance = module.const_i64(wide, (chunk * module.int_width(narrow)?).into());
            bits = plan.name(plan.binary(Opcode::LShr, bits, distance), None, name);
        }
        Some(plan.cast(Opcode::BitCast, plan.cast(Opcode::Trunc, bits, narrow), ty))
    }
}
