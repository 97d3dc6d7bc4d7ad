//! Address arithmetic, and the instructions that touch memory.

use smallvec::smallvec;

use super::machine::{Frame, Machine, decided};
use super::memory::{Access, Byte, Fill, Memory, Name, Place};
use super::operate::lane;
use super::value::{Origin, Provenance, Scalar, Value};
use super::{Step, Stop, shape};
use crate::int::Int;
use crate::ir::{
    AttrKind, AttrSet, Detail, Flags, Function, IndexStep, Inst, Intrinsic, Opcode, Operation,
    RmwOp, Type,
};
use crate::random::Random;
use crate::semantics::{Fault, Operator, binary, int_cast};

impl Machine<'_> {
    /// The start of an object.
    pub(super) fn pointer_to(&self, index: u32) -> Scalar {
        let object = self.memory.object(index);
        let is_open = matches!(object.name, Name::Stack(_)) && self.tracks_choices();
        let fixed_bits = is_open.then_some(object.align.trailing_zeros() as u8);
        // Stack objects are numbered as they come, which differs between versions.
        let identity = match object.name {
            Name::Stack(_) => 0,
            _ => Random::keyed(0, &object.name).next() as u32,
        };
        let provenance = Provenance::Object { identity, scope: None };
        Scalar::Pointer(object.address.clone(), Origin { object: index, fixed_bits, provenance })
    }

    /// What other code has left in an object by now.
    pub(super) fn seeded_fill(&self, name: &Name, changes: bool) -> Fill {
        Fill::Seeded(Random::keyed(self.seed, (name, if changes { self.epoch } else { 0 })).next())
    }

    fn stack_object(&mut self, pointer_type: Type, size: u64, align: u64) -> Step<u32> {
        let width = shape::lane_width(self.module, pointer_type)?;
        self.memory.allocate(
            Name::Stack(self.memory.objects.len()),
            width,
            size,
            align,
            Fill::Undefined,
        )
    }

    pub(super) fn alloca(
        &mut self,
        frame: &mut Frame,
        op: &Operation,
        count: &Scalar,
    ) -> Step<Value> {
        let Detail::Alloca { allocated, align } = op.detail else {
            unreachable!("an alloca has a type")
        };
        let each = shape::alloc_size(self.module, allocated)?;
        let size = decided(count)?.to_u64().map_or(u64::MAX, |count| count.saturating_mul(each));
        let object = self.stack_object(op.ty, size, align.bytes())?;
        frame.stack_objects.push(object);
        Ok(smallvec![self.pointer_to(object)])
    }

    /// The callee's own copy of a `byval` argument.
    pub(super) fn copy_to_stack(
        &mut self,
        from: &Scalar,
        ty: Type,
        pointer_type: Type,
        attrs: &AttrSet,
    ) -> Step<u32> {
        let size = Memory::check_transfer(&Int::from_u64(64, shape::alloc_size(self.module, ty)?))?;
        let place = self.memory.touch(from, size, 1, Access::Read)?;
        let bytes = self.memory.read(place, size);
        let align = attrs.number(AttrKind::Align).unwrap_or(self.module.abi_align(ty).bytes());
        let object = self.stack_object(pointer_type, size, align)?;
        self.memory.initialize(Place { object, offset: 0 }, &bytes);
        Ok(object)
    }

    /// `getelementptr`, on a pointer or a vector of them.
    pub(super) fn element_pointers(
        &self,
        op: &Operation,
        source: Type,
        types: &[Type],
        args: &[Value],
    ) -> Step<Value> {
        let space = self.module.address_space(types[0]).unwrap_or(0);
        let layout = &self.module.data_layout;
        let one = |index| {
            let scalars: Vec<&Scalar> = args.iter().map(|arg| lane(arg, index)).collect();
            let indices: Option<Vec<&Int>> =
                scalars[1..].iter().map(|index| index.known()).collect();
            match (scalars[0], indices) {
                (Scalar::Pointer(..) | Scalar::Known(_), Some(indices)) => {
                    let offsets =
                        self.offsets(source, &indices, op.flags, layout.index_bits(space))?;
                    Ok(offsets
                        .and_then(|offsets| self.advance(scalars[0], &offsets, op.flags))
                        .unwrap_or(Scalar::Poison))
                }
                _ if !op.flags.is_empty() || scalars.contains(&&Scalar::Poison) => {
                    Ok(Scalar::Poison)
                }
                _ => Ok(Scalar::any(layout.pointer_bits(space))),
            }
        };
        (0..shape::lane_count(self.module, op.ty) as usize).map(one).collect()
    }

    /// The bytes that each index moves by.
    fn offsets(
        &self,
        source: Type,
        indices: &[&Int],
        flags: Flags,
        width: u32,
    ) -> Step<Result<Vec<Int>, Fault>> {
        let wrap = flags.of_offsets();
        let steps = self
            .module
            .index_steps(shape::fixed(self.module, source), indices.iter().copied().map(Some));
        let bytes = |count: Option<u64>| {
            Ok(Int::from_u64(width, count.ok_or_else(shape::unsupported_type)?))
        };
        let mut offsets = Vec::new();
        for (index, step) in indices.iter().zip(steps) {
            offsets.push(match step {
                IndexStep::Field(offset) => Ok(bytes(offset)?),
                IndexStep::Stride(stride) => {
                    let stride = bytes(stride)?;
                    let index = int_cast(Opcode::SExt, wrap, index, width);
                    index.and_then(|index| binary(Opcode::Mul, wrap, &index, &stride))
                }
            });
        }
        Ok(offsets.into_iter().collect())
    }

    pub(super) fn advance(
        &self,
        base: &Scalar,
        offsets: &[Int],
        flags: Flags,
    ) -> Result<Scalar, Fault> {
        let (Scalar::Pointer(start, _) | Scalar::Known(start)) = base else {
            return Err(Fault::Poison);
        };
        let (mut address, mut total) = (start.clone(), None::<Int>);
        for offset in offsets.iter().filter(|offset| !offset.is_zero()) {
            let so_far = total.unwrap_or_else(|| Int::zero(offset.width()));
            total = Some(binary(Opcode::Add, flags.of_offsets(), &so_far, offset)?);
            let (low, carry) = address.zext_or_trunc(offset.width()).uadd_overflow(offset);
            address = address.insert(0, &low);
            let stays_inside = || {
                let place = self.memory.find(base);
                place.is_some_and(|place| {
                    self.memory.object(place.object).offset_of(&address).is_some()
                })
            };
            if flags.contains(Flags::NUW) && carry
                || flags.contains(Flags::NUSW) && carry != offset.is_negative()
                || flags.contains(Flags::INBOUNDS) && !stays_inside()
            {
                return Err(Fault::Poison);
            }
        }
        Ok(match base {
            Scalar::Pointer(_, origin) => Scalar::Pointer(address, *origin),
            _ => Scalar::Known(address),
        })
    }

    /// Padding is open.
    pub(super) fn to_bytes(&self, ty: Type, value: &[Scalar]) -> Step<Vec<Byte>> {
        let mut pieces = Vec::new();
        shape::pieces(self.module, ty, 0, &mut pieces)?;
        let mut bytes = vec![Byte::OPEN; shape::store_size(self.module, ty)? as usize];
        let mut rest = value;
        for piece in pieces {
            let lanes = rest.split_off(..piece.lanes as usize).expect("a value fits its type");
            let encoded = self.memory.encode(lanes, piece.width);
            bytes[piece.offset as usize..][..encoded.len()].copy_from_slice(&encoded);
        }
        Ok(bytes)
    }

    pub(super) fn load(&mut self, ty: Type, pointer: &Scalar, align: u64) -> Step<Value> {
        let types = shape::scalar_types(self.module, ty)?;
        let size = shape::store_size(self.module, ty)?;
        let place = self.memory.touch(pointer, size, align, Access::Read)?;
        let mut pieces = Vec::new();
        shape::pieces(self.module, ty, place.offset, &mut pieces)?;
        let read = |piece: &shape::Piece| {
            let bytes = self.memory.read(Place { offset: piece.offset, ..place }, piece.size());
            self.memory.decode(&bytes, piece.lanes, piece.width)
        };
        let typed = |(scalar, ty): (Scalar, Type)| {
            if self.module.is_pointer(ty) { scalar } else { scalar.exposed() }
        };
        Ok(pieces.iter().flat_map(read).zip(types).map(typed).collect())
    }

    pub(super) fn store(
        &mut self,
        ty: Type,
        value: &[Scalar],
        pointer: &Scalar,
        align: u64,
    ) -> Step<()> {
        let bytes = self.to_bytes(ty, value)?;
        let place = self.memory.touch(pointer, bytes.len() as u64, align, Access::Write)?;
        self.memory.write(place, &bytes);
        Ok(())
    }

    /// A load, a store or an atomic operation. There is one thread, so orderings mean nothing.
    pub(super) fn access(&mut self, func: &Function, inst: Inst, args: &[Value]) -> Step<Value> {
        let op = func.op(inst);
        let align = op.access().map_or(1, |access| access.align.bytes());
        if op.flags.contains(Flags::VOLATILE) {
            self.observe(format!("a volatile {}", op.opcode.keyword()), args, false);
        }
        let operand_type = |index| func.ty(func.operand(inst, index));
        match (op.opcode, &op.detail, args) {
            (Opcode::Store, _, [value, pointer]) => {
                self.store(operand_type(0), value, &pointer[0], align).map(|()| Value::new())
            }
            (Opcode::CmpXchg, _, [pointer, expected, new]) => {
                let mut old = self.load(operand_type(1), &pointer[0], align)?;
                let equal = decided(&old[0])? == decided(&expected[0])?;
                self.store(operand_type(1), if equal { new } else { &old }, &pointer[0], align)?;
                old.push(Scalar::from_bool(equal));
                Ok(old)
            }
            (Opcode::AtomicRmw, Detail::Rmw(_, change), [pointer, value]) => {
                let old = self.load(op.ty, &pointer[0], align)?;
                let new = match rmw_operator(*change)? {
                    Some(operator) => {
                        let step = self.lane_op(operator, Flags::NONE, op.ty, op.ty)?;
                        self.lane_wise(&step, &[old.clone(), value.clone()])?
                    }
                    None => value.clone(),
                };
                self.store(op.ty, &new, &pointer[0], align).map(|()| old)
            }
            _ => {
                let mut value = self.load(op.ty, &args[0][0], align)?;
                self.hold_to_metadata(func, inst, &mut value).map(|()| value)
            }
        }
    }
}

/// `None` for an exchange.
fn rmw_operator(change: RmwOp) -> Step<Option<Operator>> {
    Ok(Some(match change {
        RmwOp::Xchg => return Ok(None),
        RmwOp::Max => Operator::Intrinsic(Intrinsic::SMax),
        RmwOp::Min => Operator::Intrinsic(Intrinsic::SMin),
        RmwOp::UMax => Operator::Intrinsic(Intrinsic::UMax),
        RmwOp::UMin => Operator::Intrinsic(Intrinsic::UMin),
        RmwOp::USubSat => Operator::Intrinsic(Intrinsic::USubSat),
        RmwOp::FMaximum => Operator::Intrinsic(Intrinsic::Maximum),
        RmwOp::FMinimum => Operator::Intrinsic(Intrinsic::Minimum),
        RmwOp::FMax => Operator::Intrinsic(Intrinsic::MaxNum),
        RmwOp::FMin => Operator::Intrinsic(Intrinsic::MinNum),
        _ => match Opcode::from_keyword(change.keyword()) {
            Some(opcode) => Operator::Plain(opcode),
            None => return Err(Stop::unsupported(format!("atomicrmw {}", change.keyword()))),
        },
    }))
}
