//! Creates instructions at one place in a function. It folds nothing.

use super::{
    Access, Align, Block, CallInfo, Detail, Flags, Function, Global, Inst, Intrinsic, Meta,
    MetaKind, Module, Opcode, Operation, Predicate, Type, Value,
};

pub(crate) struct Builder<'a> {
    pub(crate) module: &'a mut Module,
    pub(crate) func: &'a mut Function,
    next: Inst,
    location: Option<Meta>,
}

impl<'a> Builder<'a> {
    /// New instructions go before `next`, with its source location.
    pub(crate) fn before(module: &'a mut Module, func: &'a mut Function, next: Inst) -> Self {
        let location = func.attachments(next).get(MetaKind::DBG);
        Self { module, func, next, location }
    }

    /// Inserts any instruction, unnamed.
    pub(crate) fn insert(&mut self, operation: Operation, operands: &[Value]) -> Inst {
        let inst = self.func.create_inst(operation, operands);
        self.func.attachments_mut(inst).set(MetaKind::DBG, self.location);
        self.func.insert_before(inst, self.next);
        inst
    }

    fn value(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.insert(operation, operands).into()
    }

    pub(crate) fn binary(&mut self, opcode: Opcode, flags: Flags, a: Value, b: Value) -> Value {
        self.value(Operation::new(opcode, self.func.ty(a)).with_flags(flags), &[a, b])
    }

    pub(crate) fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.value(Operation::compare(self.module, predicate, self.func.ty(a)), &[a, b])
    }

    /// A cast, or `value` itself if it has the type already.
    pub(crate) fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        if self.func.ty(value) == to {
            return value;
        }
        self.value(Operation::new(opcode, to), &[value])
    }

    pub(crate) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let operation = Operation::new(Opcode::Select, self.func.ty(if_true));
        self.value(operation, &[condition, if_true, if_false])
    }

    pub(crate) fn freeze(&mut self, value: Value) -> Value {
        self.value(Operation::new(Opcode::Freeze, self.func.ty(value)), &[value])
    }

    pub(crate) fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.module.scalar_type(self.func.ty(vector));
        self.value(Operation::new(Opcode::ExtractElement, ty), &[vector, index])
    }

    pub(crate) fn insert_element(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let operation = Operation::new(Opcode::InsertElement, self.func.ty(vector));
        self.value(operation, &[vector, element, index])
    }

    pub(crate) fn shuffle(&mut self, a: Value, b: Value, mask: &[Option<u32>]) -> Value {
        self.value(Operation::shuffle(self.module, self.func.ty(a), mask), &[a, b])
    }

    pub(crate) fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        let access = Detail::Access(Access::plain(align));
        self.value(Operation::new(Opcode::Load, ty).with_detail(access), &[pointer])
    }

    pub(crate) fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        let access = Detail::Access(Access::plain(align));
        self.insert(
            Operation::new(Opcode::Store, Type::VOID).with_detail(access),
            &[value, pointer],
        )
    }

    pub(crate) fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Inst {
        let (values, blocks): (Vec<_>, Vec<_>) = incoming.iter().copied().unzip();
        self.insert(Operation::new(Opcode::Phi, ty).with_detail(Detail::Phi(blocks)), &values)
    }

    /// Calls an intrinsic, which is declared if it has not been.
    pub(crate) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Type,
        args: &[Value],
    ) -> Value {
        let params: Vec<Type> = args.iter().map(|&arg| self.func.ty(arg)).collect();
        let callee = self.module.declare_intrinsic(intrinsic, result, &params);
        self.call(callee, result, args)
    }

    pub(crate) fn call(&mut self, callee: Global, result: Type, args: &[Value]) -> Value {
        let data = self.module.global(callee);
        let mut info = CallInfo::new(data.value_type, args.len());
        if let Some(function) = data.as_function() {
            (info.intrinsic, info.convention) = (function.intrinsic, function.convention);
        }
        let mut operands = args.to_vec();
        operands.push(self.module.global_address(callee).into());
        let operation = Operation::new(Opcode::Call, result);
        self.value(operation.with_detail(Detail::Call(Box::new(info))), &operands)
    }
}
