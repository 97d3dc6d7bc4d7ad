//! The intrinsics that are more than one operation on each lane.

use smallvec::smallvec;

use super::machine::{Machine, decided};
use super::memory::{Access, Fill, Memory, Name};
use super::value::{Pattern, Scalar, Value};
use super::{Step, Stop, shape, x86};
use crate::analysis::{constrained::Constrained, library::Libc};
use crate::int::Int;
use crate::ir::{AttrKind, Flags, Function, Inst, Intrinsic, Opcode, Type};
use crate::semantics::{Operator, with_overflow};

impl Machine<'_> {
    /// `name` is the callee's, without `llvm.`.
    pub(super) fn intrinsic(
        &mut self,
        func: &Function,
        inst: Inst,
        name: &str,
        args: &[Value],
    ) -> Step<Value> {
        use Intrinsic::*;
        let op = func.op(inst);
        let unsupported = || Stop::unsupported(format!("llvm.{name}"));
        let types: Vec<Type> = func.call_args(inst).iter().map(|&arg| func.ty(arg)).collect();
        if let Some(call) = Constrained::of(self.module, func, inst) {
            return self.constrained(&call, op, types[0], args);
        }
        let Some(intrinsic) = func.intrinsic(inst) else {
            return x86::evaluate(self.module, name, op.ty, &types, args).ok_or_else(unsupported);
        };
        if let Some(function) = Libc::of_intrinsic(intrinsic) {
            return self.math(function, op, args);
        }
        if let Some(step) = Operator::folded_by(intrinsic) {
            let step = self.lane_op(step, op.flags, op.ty, op.ty)?;
            let mut lanes = args.iter().flatten();
            let first = lanes.next().ok_or_else(unsupported)?.clone();
            return Ok(smallvec![
                lanes.try_fold(first, |so_far, next| self.apply(&step, &[&so_far, next]))?
            ]);
        }
        let nothing = |()| Value::new();
        // LLVM 22 has an attribute in its place, which the pointer has been held to already.
        let alignment = |given: &[Value]| {
            given.first().and_then(|it| it[0].known()).map_or(1, Int::low_u64).max(1)
        };
        match (intrinsic, args) {
            (
                DbgValue | DbgDeclare | DbgAssign | DbgLabel | DoNothing | SideEffect | PseudoProbe,
                _,
            )
            | (NoAliasScopeDecl, _)
                if op.ty == Type::VOID =>
            {
                Ok(Value::new())
            }
            (Assume, [condition]) if decided(&condition[0])?.is_one() => Ok(Value::new()),
            (Assume, _) => Err(Stop::Undefined("an assumption is false")),
            (Trap, _) => {
                self.observe("a trap".into(), args, false);
                Err(Stop::Exited)
            }
            (Guard, [condition, ..]) if decided(&condition[0])?.is_one() => Ok(Value::new()),
            (Guard, _) => Err(Stop::Exited),
            (Expect | LaunderInvariantGroup | StripInvariantGroup, [value, ..]) => {
                Ok(value.clone())
            }
            (IsConstant | AllowRuntimeCheck | AllowUbsanCheck | StackSave | StackRestore, _) => {
                shape::filled(self.module, op.ty, Scalar::any)
            }
            (VScale, _) => shape::filled(self.module, op.ty, |width| match width {
                1 => Scalar::Poison,
                _ => Scalar::Known(Int::from_u64(width, shape::VSCALE.into())),
            }),
            (VectorExtract | VectorInsert, [vector, part @ .., index]) => {
                let ty = if intrinsic == VectorInsert { types[1] } else { op.ty };
                let scale = if self.module.is_scalable_vector(ty) { shape::VSCALE } else { 1 };
                let start = decided(&index[0])?.below(1 << 16).ok_or_else(unsupported)? * scale;
                let lanes = start as usize..(start + shape::lane_count(self.module, ty)) as usize;
                let mut result = vector.clone();
                match (result.get_mut(lanes), part) {
                    (None, _) => self.poison(op.ty),
                    (Some(lanes), []) => Ok(Value::from(&*lanes)),
                    (Some(lanes), _) => {
                        lanes.clone_from_slice(&part[0]);
                        Ok(result)
                    }
                }
            }
            (PowI, [base, exponent]) => {
                let float =
                    self.lane_op(Operator::Plain(Opcode::SIToFP), Flags::NONE, types[1], op.ty)?;
                // The order of the multiplications is open.
                let is_exact = exponent[0]
                    .known()
                    .and_then(Int::to_i64)
                    .is_some_and(|it| (-1..=2).contains(&it));
                let op = op
                    .clone()
                    .with_flags(op.flags | if is_exact { Flags::NONE } else { Flags::AFN });
                self.math(
                    Libc::Pow,
                    &op,
                    &[base.clone(), self.lane_wise(&float, std::slice::from_ref(exponent))?],
                )
            }
            (VectorReverse, [vector]) => Ok(vector.iter().rev().cloned().collect()),
            (LifetimeStart | LifetimeEnd, [size @ .., pointer]) => {
                let size = size
                    .first()
                    .map(|it| decided(&it[0]))
                    .transpose()?
                    .map_or(u64::MAX, Int::low_u64);
                self.mark_lifetime(&pointer[0], size, intrinsic == LifetimeStart).map(nothing)
            }
            (MemCpy | MemMove | MemSet, _) => {
                self.transfer(func, inst, intrinsic, args).map(nothing)
            }
            (MaskedLoad | MaskedGather, [pointers, align @ .., mask, otherwise]) => {
                let element = self.module.scalar_type(op.ty);
                let mut result = otherwise.clone();
                for (lane, pointer, align) in
                    self.active_lanes(element, pointers, alignment(align), mask)?
                {
                    result[lane] = self.load(element, &pointer, align)?.swap_remove(0);
                }
                Ok(result)
            }
            (MaskedStore | MaskedScatter, [value, pointers, align @ .., mask]) => {
                let element = self.module.scalar_type(types[0]);
                for (lane, pointer, align) in
                    self.active_lanes(element, pointers, alignment(align), mask)?
                {
                    self.store(element, &value[lane..=lane], &pointer, align)?;
                }
                Ok(Value::new())
            }
            (_, [a, b]) if self.module.is_aggregate(op.ty) => {
                overflow_pair(intrinsic, a, b).ok_or_else(unsupported)
            }
            (PtrMask, [pointers, masks]) => Ok(pointers
                .iter()
                .zip(masks)
                .map(|(pointer, mask)| masked(pointer, mask))
                .collect::<Step<_>>()?),
            (ObjectSize | LoadRelative, _) | (_, []) => Err(unsupported()),
            _ if op.ty == Type::VOID || args.iter().any(|arg| arg.is_empty()) => Err(unsupported()),
            _ => self.lane_wise(
                &self.lane_op(Operator::Intrinsic(intrinsic), op.flags, types[0], op.ty)?,
                args,
            ),
        }
    }

    fn mark_lifetime(&mut self, pointer: &Scalar, size: u64, starts: bool) -> Step<()> {
        let place = self.memory.find(pointer).filter(|place| place.offset == 0);
        let object = place.map(|place| self.memory.object_mut(place.object));
        let whole = object.filter(|it| matches!(it.name, Name::Stack(_)) && size >= it.size);
        let object = whole
            .ok_or_else(|| Stop::unsupported("a lifetime marker on less than a stack object"))?;
        object.live = starts;
        object.refill(Fill::Undefined);
        Ok(())
    }

    fn transfer(
        &mut self,
        func: &Function,
        inst: Inst,
        intrinsic: Intrinsic,
        args: &[Value],
    ) -> Step<()> {
        let size = Memory::check_transfer(decided(&args[2][0])?)?;
        if size == 0 {
            return Ok(());
        }
        self.spend(size / 16)?;
        let align = |index| {
            func.op(inst).call().and_then(|call| call.attrs.param(index).number(AttrKind::Align))
        };
        let to = self.memory.touch(&args[0][0], size, align(0).unwrap_or(1), Access::Write)?;
        let bytes = if intrinsic == Intrinsic::MemSet {
            self.memory.encode(&args[1], 8).repeat(size as usize)
        } else {
            let from = self.memory.touch(&args[1][0], size, align(1).unwrap_or(1), Access::Read)?;
            let overlap =
                from.object == to.object && (1..size).contains(&from.offset.abs_diff(to.offset));
            if overlap && intrinsic == Intrinsic::MemCpy {
                return Err(Stop::Undefined("the ranges of a memcpy overlap"));
            }
            self.memory.read(from, size)
        };
        self.memory.write(to, &bytes);
        Ok(())
    }

    /// The index, address and alignment of each lane that a mask turns on.
    fn active_lanes(
        &self,
        element: Type,
        pointers: &Value,
        align: u64,
        mask: &Value,
    ) -> Step<Vec<(usize, Scalar, u64)>> {
        let width = shape::lane_width(self.module, element)?;
        if !width.is_multiple_of(8) {
            return Err(Stop::unsupported("a masked access to parts of bytes"));
        }
        let mut lanes = Vec::new();
        for (lane, bit) in mask.iter().enumerate() {
            if decided(bit)?.is_zero() {
                continue;
            } else if pointers.len() == mask.len() {
                lanes.push((lane, pointers[lane].clone(), align));
                continue;
            }
            let offset = lane as u64 * u64::from(width / 8);
            let bits = pointers[0].pattern().ok_or(Stop::Undecided)?.bits.width();
            let pointer = self.advance(&pointers[0], &[Int::from_u64(bits, offset)], Flags::NONE);
            lanes.push((
                lane,
                pointer.map_err(|_| Stop::Undecided)?,
                1 << (align | offset).trailing_zeros(),
            ));
        }
        Ok(lanes)
    }
}

/// `llvm.ptrmask`, which keeps the provenance, and the bits that the mask is too short for.
fn masked(pointer: &Scalar, mask: &Scalar) -> Step<Scalar> {
    let apply =
        |address: &Int| Ok(address.and(&Int::all_ones(address.width()).insert(0, decided(mask)?)));
    Ok(match pointer {
        _ if *mask == Scalar::Poison => Scalar::Poison,
        Scalar::Pointer(address, origin) => Scalar::Pointer(apply(address)?, *origin),
        Scalar::Known(address) => Scalar::Known(apply(address)?),
        Scalar::Open(open) => Pattern::new(&apply(&open.bits)?, apply(&open.open)?).into(),
        _ => pointer.clone(),
    })
}

/// All the results of an `llvm.*.with.overflow`, then all its flags.
fn overflow_pair(intrinsic: Intrinsic, a: &Value, b: &Value) -> Option<Value> {
    let lane = |(a, b): (&Scalar, &Scalar)| {
        let (Some(x), Some(y)) = (a.pattern(), b.pattern()) else {
            return Some((Scalar::Poison, Scalar::Poison));
        };
        let (bits, overflow) = with_overflow(intrinsic, &x.bits, &y.bits)?;
        Some(match x.open.or(&y.open).is_zero() {
            true => (Scalar::Known(bits), Scalar::from_bool(overflow)),
            false => (Scalar::any(bits.width()), Scalar::any(1)),
        })
    };
    let (mut results, flags): (Value, Value) = a.iter().zip(b).map(lane).collect::<Option<_>>()?;
    results.extend(flags);
    Some(results)
}
