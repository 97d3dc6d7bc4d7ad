//! Operations without effects, which instructions and constant expressions share.

use smallvec::{SmallVec, smallvec};

use super::machine::Machine;
use super::value::{Packed, Scalar, Value};
use super::{Step, Stop, shape};
use crate::ir::{Detail, Flags, Opcode, Operation, Type};
use crate::semantics::{Kind, LaneOp, Operator};

/// Lane `index` of a vector. A scalar stands for all lanes.
pub(super) fn lane(value: &Value, index: usize) -> &Scalar {
    &value[if value.len() == 1 { 0 } else { index }]
}

impl Machine<'_> {
    pub(super) fn operate(&self, op: &Operation, types: &[Type], args: &[Value]) -> Step<Value> {
        let module = self.module;

        match (op.opcode, &op.detail, args) {
            (Opcode::Select, _, [condition, a, b]) => Ok(self.select(op, condition, a, b)),
            (Opcode::Freeze, _, [value]) => {
                let any = shape::filled(module, op.ty, Scalar::any)?;
                Ok(value
                    .iter()
                    .zip(any)
                    .map(|(s, any)| if *s == Scalar::Poison { any } else { s.clone() })
                    .collect())
            }
            (Opcode::BitCast, _, [value]) => self.bitcast(value, types[0], op.ty),
            (Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr, _, [value]) => {
                self.resize(value, types[0], op.ty)
            }
            // All address spaces of one width are views of one memory.
            (Opcode::AddrSpaceCast, _, [value])
                if shape::lane_width(module, types[0]) == shape::lane_width(module, op.ty) =>
            {
                Ok(value.clone())
            }
            (Opcode::GetElementPtr, Detail::Gep(source), _) => {
                self.element_pointers(op, *source, types, args)
            }
            (Opcode::ExtractElement, _, [vector, index]) => Ok(smallvec![
                chosen_lane(vector, &index[0])?.map_or(Scalar::Poison, |i| vector[i].clone())
            ]),
            (Opcode::InsertElement, _, [vector, element, index]) => {
                let Some(index) = chosen_lane(vector, &index[0])? else {
                    return self.poison(op.ty);
                };
                let mut result = vector.clone();
                result[index] = element[0].clone();
                Ok(result)
            }
            (Opcode::ShuffleVector, Detail::Mask(mask), [a, b]) => {
                let pick =
                    |index: usize| a.get(index).unwrap_or_else(|| &b[index - a.len()]).clone();
                // A scalable vector's mask is a splat.
                Ok(mask
                    .iter()
                    .cycle()
                    .take(shape::lane_count(module, op.ty) as usize)
                    .map(|index| index.map_or(Scalar::Poison, |i| pick(i as usize)))
                    .collect())
            }
            (Opcode::ExtractValue, Detail::Indices(indices), [aggregate]) => Ok(aggregate
                [shape::field_range(module, types[0], indices)?]
            .iter()
            .cloned()
            .collect()),
            (Opcode::InsertValue, Detail::Indices(indices), [aggregate, field]) => {
                let mut result = aggregate.clone();
                result[shape::field_range(module, op.ty, indices)?].clone_from_slice(field);
                Ok(result)
            }
            _ => match Operator::of(op).filter(|_| op.opcode != Opcode::AddrSpaceCast) {
                Some(operator) => {
                    self.lane_wise(&self.lane_op(operator, op.flags, types[0], op.ty)?, args)
                }
                None => Err(Stop::unsupported(op.opcode.keyword())),
            },
        }
    }

    /// Pointers count as integers.
    pub(super) fn lane_op(
        &self,
        operator: Operator,
        flags: Flags,
        operand: Type,
        result: Type,
    ) -> Step<LaneOp> {
        let kind = |ty| {
            let width = shape::lane_width(self.module, ty)?;
            Ok(Kind::of(self.module, ty).unwrap_or(Kind::Int(width)))
        };
        Ok(LaneOp { operator, flags, operand: kind(operand)?, result: kind(result)? })
    }

    pub(super) fn lane_wise(&self, op: &LaneOp, args: &[Value]) -> Step<Value> {
        let operands =
            |index| args.iter().map(|arg| lane(arg, index)).collect::<SmallVec<[_; 3]>>();
        (0..args[0].len()).map(|index| self.apply(op, &operands(index))).collect()
    }

    fn select(&self, op: &Operation, condition: &Value, a: &Value, b: &Value) -> Value {
        let choose = |index| match lane(condition, index) {
            Scalar::Poison => Scalar::Poison,
            Scalar::Known(bit) => Scalar::clone(if bit.is_one() { &a[index] } else { &b[index] }),
            _ => a[index].merge(&b[index]),
        };
        let mut result = (0..a.len()).map(choose).collect();
        self.hold_to_fast_math(op, &mut result);
        result
    }

    fn bitcast(&self, value: &Value, from: Type, to: Type) -> Step<Value> {
        let (old, new) =
            (shape::lane_width(self.module, from)?, shape::lane_width(self.module, to)?);
        if old == new {
            let plain = |scalar: &Scalar| match (scalar, scalar.pattern()) {
                (Scalar::Nan(_), Some(pattern)) => pattern.into(),
                _ => scalar.clone(),
            };
            return Ok(value.iter().map(plain).collect());
        }
        let big_endian = self.module.data_layout.big_endian;
        let lanes = shape::lane_count(self.module, to);
        Ok(Packed::from_lanes(value, old, big_endian).to_lanes(lanes, new, big_endian))
    }

    /// Truncates or zero-extends between pointers and integers.
    fn resize(&self, value: &Value, from: Type, to: Type) -> Step<Value> {
        let (old, new) =
            (shape::lane_width(self.module, from)?, shape::lane_width(self.module, to)?);
        if old == new {
            return Ok(value.iter().map(Scalar::exposed).collect());
        }
        let opcode = if new < old { Opcode::Trunc } else { Opcode::ZExt };
        self.lane_wise(
            &self.lane_op(Operator::Plain(opcode), Flags::NONE, from, to)?,
            std::slice::from_ref(value),
        )
    }
}

/// The lane that an index selects; `None` where that makes the result poison.
fn chosen_lane(vector: &Value, index: &Scalar) -> Step<Option<usize>> {
    let Some(pattern) = index.pattern() else { return Ok(None) };
    match pattern.highest().below(vector.len() as u32) {
        Some(_) if !pattern.open.is_zero() => Err(Stop::Undecided),
        lane => Ok(lane.map(|lane| lane as usize)),
    }
}
