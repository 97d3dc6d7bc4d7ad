//! Address arithmetic that cancels, compares of addresses, and loads of constants.

use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::values::Expr::*;
use crate::int::Int;
use crate::ir::{AttrKind, Detail, Flags, Intrinsic, Opcode::*, Operation, Predicate, Type, Value};
use crate::{fold, semantics};

/// How many steps of address arithmetic are followed.
const MAX_STEPS: usize = 8;
/// How many users of an object are searched for a lifetime marker.
const MAX_USERS: usize = 256;

impl<'a> Simplifier<'a> {
    pub(super) fn pointer_operation(self, op: &Operation, operands: &[Value]) -> Option<Value> {
        let (module, base) = (self.q.module, operands[0]);
        let Detail::Gep(element) = op.detail else { return self.load(op, base) };
        let indices = &operands[1..];
        if operands.iter().any(|&operand| module.is_poison(operand)) {
            return Some(self.poison(op.ty));
        } else if self.is_undef(base) {
            return Some(self.undef(op.ty));
        }
        let stays = indices.iter().all(|&index| self.q.is_zero(index))
            || indices.len() == 1 && module.alloc_size(element) == Some(0);
        (stays && self.q.ty(base) == op.ty).then_some(base)
    }

    fn load(self, op: &Operation, pointer: Value) -> Option<Value> {
        let module = self.q.module;
        let contents = |base| module.global(module.as_global(base)?).constant_initializer();
        if op.flags.contains(Flags::VOLATILE) {
            None
        } else if let Some(address) = pointer.as_const() {
            Some(fold::load(module, op.ty, address)?.into())
        } else if let Some((base, offset)) = self.base_and_offset(pointer, false)
            && let Call1(Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup, object) =
                self.q.expr(base)
        {
            Some(fold::reinterpret(module, contents(object)?, offset.to_u64()?, op.ty)?.into())
        } else {
            // Wherever in an array of zeros the load is, it reads zeros.
            let contents = contents(self.underlying_object(pointer))?;
            (module.is_zero(contents) && module.holds_numbers(op.ty)).then(|| self.zero(op.ty))
        }
    }

    fn address_step(self, pointer: Value) -> Option<(&'a Operation, SmallVec<[Value; 4]>)> {
        self.q.func.definition(self.q.module, pointer).filter(|(op, _)| op.opcode == GetElementPtr)
    }

    pub(crate) fn underlying_object(self, pointer: Value) -> Value {
        let bases = std::iter::successors(Some(pointer), |&it| Some(self.address_step(it)?.1[0]));
        bases.take(MAX_STEPS).last().unwrap_or(pointer)
    }

    /// The pointer that was cast to an integer and back. It has the same address, but may access less.
    pub(crate) fn before_round_trip(self, pointer: Value) -> Value {
        let Cast(IntToPtr, int) = self.q.expr(pointer) else { return pointer };
        match self.q.expr(int) {
            Cast(PtrToInt, original)
                if self.q.ty(original) == self.q.ty(pointer)
                    && self.q.width(original) <= self.q.width(int) =>
            {
                original
            }
            _ => pointer,
        }
    }

    /// The argument that a call is declared to return.
    pub(crate) fn returned_argument(self, value: Value) -> Option<Value> {
        let (q, call) = (self.q, value.as_inst()?);
        let (info, args) = (q.func.op(call).call()?, q.func.call_args(call));
        let declared =
            q.module.called_function(q.func, call).and_then(|it| q.module.global(it).as_function());
        let is_returned = |&index: &usize| {
            [&info.attrs]
                .into_iter()
                .chain(declared.map(|it| &it.attrs))
                .any(|it| it.param(index).has(AttrKind::Returned))
        };
        Some(args[(0..args.len()).find(is_returned)?]).filter(|&it| q.ty(it) == q.ty(value))
    }

    /// A scalar pointer as a base and a constant number of bytes.
    pub(crate) fn base_and_offset(
        self,
        mut pointer: Value,
        in_bounds_only: bool,
    ) -> Option<(Value, Int)> {
        let module = self.q.module;
        let space =
            module.address_space(self.q.ty(pointer)).filter(|_| !self.q.is_vector(pointer))?;
        let mut offset = Int::zero(module.data_layout.index_bits(space));
        for _ in 0..MAX_STEPS {
            let step = self
                .address_step(pointer)
                .filter(|(op, _)| !in_bounds_only || op.flags.contains(Flags::INBOUNDS));
            let Some((op, operands)) = step else {
                let Some(argument) = self.returned_argument(pointer) else { break };
                pointer = argument;
                continue;
            };
            let Some(added) = fold::constant_offset(module, op, &operands[1..]) else { break };
            (pointer, offset) = (operands[0], offset.add(&added));
        }
        Some((pointer, offset))
    }

    /// The address of `p + (a - p)` is `a`.
    pub(super) fn address_reached(self, op: &Operation, pointer: Value) -> Option<Value> {
        let (q, (step, operands)) = (self.q, self.address_step(pointer)?);
        let &[base, offset] = &operands[..] else { return None };
        let Binary(Sub, address, from) = q.expr(offset) else { return None };
        let is_whole = q.width(offset) == q.width(base)
            && q.module.data_layout.index_bits(q.module.address_space(step.ty)?) == q.width(base);
        (step.detail == Detail::Gep(Type::I8)
            && q.expr(from) == Cast(PtrToInt, base)
            && is_whole
            && q.ty(address) == op.ty)
            .then_some(address)
    }

    pub(super) fn pointer_difference(self, a: Value, b: Value) -> Option<Value> {
        let (Cast(PtrToInt, x), Cast(PtrToInt, y)) = (self.q.expr(a), self.q.expr(b)) else {
            return None;
        };
        if x == y {
            return Some(self.zero(self.q.ty(a)));
        }
        let ((base, to), (other, from)) =
            (self.base_and_offset(x, true)?, self.base_and_offset(y, true)?);
        (base == other).then(|| self.q.constant(a, to.sub(&from).sext_or_trunc(self.q.width(a))))
    }

    pub(super) fn pointer_compare(self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let ordered = !predicate.is_equality();
        let ((base, offset), (other, other_offset)) =
            (self.base_and_offset(a, ordered)?, self.base_and_offset(b, ordered)?);
        if base == other {
            // Offsets within one object are signed, whatever the addresses are.
            return (!predicate.is_signed())
                .then(|| semantics::icmp(predicate.flip_signedness(), &offset, &other_offset));
        }
        let is_local = |object| self.q.expr(object) == Other(Alloca);
        let distance = offset.sub(&other_offset);
        let (size, gap) = match distance.is_negative() {
            false => (self.object_size(base)?, distance),
            true => (self.object_size(other)?, distance.neg()),
        };
        let both_have_room = self.object_size(base)? > 0 && self.object_size(other)? > 0;
        let apart = (is_local(base) || is_local(other)) && both_have_room && gap.to_u64()? < size;
        // Objects that are not alive at once may share a stack slot.
        let has_lifetime = |object| {
            let mut users = self.q.func.users(object).take(MAX_USERS).enumerate();
            is_local(object)
                && users.any(|(index, user)| {
                    index + 1 == MAX_USERS
                        || self.q.func.intrinsic(user) == Some(Intrinsic::LifetimeStart)
                })
        };
        (apart && !ordered && !(has_lifetime(base) && has_lifetime(other)))
            .then_some(predicate == Predicate::Ne)
    }

    pub(crate) fn object_size(self, object: Value) -> Option<u64> {
        let module = self.q.module;
        if let Some(global) = module.as_global(object) {
            let data = module.global(global);
            data.as_variable()?.initializer.filter(|_| !data.linkage.is_interposable())?;
            return module.alloc_size(data.value_type);
        }
        let inst = object.as_inst()?;
        let Detail::Alloca { allocated, .. } = self.q.func.op(inst).detail else { return None };
        module.alloc_size(allocated)?.checked_mul(module.as_u64(self.q.func.operand(inst, 0))?)
    }
}
