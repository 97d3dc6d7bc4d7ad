//! Plans that touch memory or call the C library.

use super::{Addition, Plan, Slot};
use crate::analysis::library::{Libc, size_type};
use crate::ir::{
    Access, Align, Attr, AttrKind, AttrValue, CallInfo, Detail, Flags, FunctionType, Inst,
    Intrinsic, Opcode, Operation, Type, TypeData,
};

impl Plan<'_> {
    pub(crate) fn load(&self, ty: Type, pointer: impl Into<Slot>, align: Align) -> Slot {
        let op = Operation::new(Opcode::Load, ty).with_detail(Detail::Access(Access::plain(align)));
        self.add(op, None, &[pointer.into()])
    }

    pub(crate) fn store(
        &self,
        value: impl Into<Slot>,
        pointer: impl Into<Slot>,
        align: Align,
    ) -> Slot {
        let op = Operation::new(Opcode::Store, Type::VOID)
            .with_detail(Detail::Access(Access::plain(align)));
        self.add(op, None, &[value.into(), pointer.into()])
    }

    pub(crate) fn volatile(&self, access: Slot) -> Slot {
        self.amend(access, |step| step.op.flags |= Flags::VOLATILE)
    }

    /// A pointer so many bytes further into its object.
    pub(crate) fn advance(&self, pointer: impl Into<Slot>, bytes: impl Into<Slot>) -> Slot {
        let args = [pointer.into(), bytes.into()];
        let op = Operation::new(Opcode::GetElementPtr, self.ty(args[0]))
            .with_detail(Detail::Gep(Type::I8));
        self.operation(op.with_flags(Flags::INBOUNDS | Flags::NUSW), &args)
    }

    /// A `size_t`.
    pub(crate) fn size(&self, bytes: usize) -> Slot {
        self.query.module.const_i64(size_type(self.query.module), bytes as i64).into()
    }

    /// The address of a new constant array.
    pub(crate) fn text(&self, bytes: Vec<u8>) -> Slot {
        let ty = self
            .query
            .module
            .pointer_to(Type::I8, self.query.module.data_layout.globals_address_space);
        self.add(Operation::new(Opcode::BitCast, ty), Some(Addition::Text(bytes)), &[])
    }

    /// `None` unless the target has the function, and the module has nothing else of that name.
    pub(crate) fn library_call(&self, function: Libc, result: Type, args: &[Slot]) -> Option<Slot> {
        let module = self.query.module;
        let name = function.name_for(module, result)?;
        let signature = FunctionType {
            result,
            params: args.iter().map(|&it| self.ty(it)).collect(),
            variadic: false,
        };
        let ty = module.intern_type(TypeData::Function(signature));
        let is_free = module.global_named(&name).is_none_or(|it| {
            let data = module.global(it);
            // A library's own definition must not come to call itself.
            data.value_type == ty
                && data.as_function().is_some()
                && !data.linkage.is_local()
                && it != self.query.func.global
        });
        (is_free
            && function.fits(module, ty)
            && function.is_provided(module, self.query.func, &name))
        .then_some(())?;
        let call =
            self.add(Operation::new(Opcode::Call, result), Some(Addition::Library(function)), args);
        Some(self.name(call, None, function.row().0))
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, of bytes that need not be aligned.
    pub(crate) fn transfer(&self, intrinsic: Intrinsic, to: Slot, from: Slot, size: Slot) -> Slot {
        let args = [to, from, size, self.query.module.const_bool(false).into()];
        let call = self.add(
            Operation::new(Opcode::Call, Type::VOID),
            Some(Addition::Intrinsic(intrinsic)),
            &args,
        );
        self.amend_call(call, |info| {
            for index in 0..if intrinsic == Intrinsic::MemSet { 1 } else { 2 } {
                info.attrs.add_to_param(index, Attr::Known(AttrKind::Align, AttrValue::Number(1)));
            }
        })
    }

    /// Changes the attributes or the tail marker of a planned call.
    pub(crate) fn amend_call(&self, call: Slot, change: impl FnOnce(&mut CallInfo)) -> Slot {
        self.amend(call, |step| {
            if step.op.opcode == Opcode::Call && step.op.call().is_none() {
                step.op.detail = Detail::Call(Box::new(CallInfo::new(Type::VOID, step.args.len())));
            }
            if let Detail::Call(info) = &mut step.op.detail {
                change(info);
            }
        })
    }

    /// Makes a planned call a tail call if `model` is one.
    pub(crate) fn with_tail_of(&self, model: Inst, call: Slot) -> Slot {
        let tail = self.query.func.op(model).call().and_then(|it| it.tail);
        self.amend_call(call, |info| info.tail = tail)
    }
}
