//! `call`, `invoke` and `callbr`, after their opcode and flags.

use super::Printer;
use crate::ir::{CallInfo, Function, Inst, Opcode, TailKind, Value};

impl<'a> Printer<'a> {
    pub(super) fn call(&mut self, func: &Function, inst: Inst, call: &'a CallInfo) {
        let module = self.module;
        let Some((&callee, operands)) = func.operands(inst).split_last() else { return };
        let (args, after_args) = operands.split_at(call.arg_count as usize);
        let is_variadic = |ty| module.function_type(ty).is_some_and(|it| it.variadic);

        self.calling_convention(call.convention);
        self.attributes(call.attrs.result.iter());
        self.code_address_space(module.address_space(func.ty(callee)).unwrap_or(0));
        let shown =
            if is_variadic(call.function_type) { call.function_type } else { func.ty(inst) };
        self.enclosed([" ", " "], [shown], Self::ty);
        self.value(callee);
        self.text("(");
        self.list(args.iter().enumerate(), |printer, (index, &arg)| {
            printer.ty(func.ty(arg));
            printer.attributes(call.attrs.param(index).iter());
            printer.text(" ");
            printer.value(arg);
        });
        let forwards = call.tail == Some(TailKind::MustTail)
            && is_variadic(module.global(func.global).value_type);
        self.close_parameters(forwards, args.len());
        self.group_reference(&call.attrs.function);

        let Some((&normal, others)) = self.bundles(call, after_args).split_first() else { return };
        self.enclosed(["\n          to ", ""], [normal], Self::typed_value);
        let brackets =
            if func.opcode(inst) == Opcode::Invoke { [" unwind ", ""] } else { [" [", "]"] };
        self.enclosed(brackets, others.iter().copied(), Self::typed_value);
    }

    /// Prints the bundles, whose inputs begin `operands`, and returns the rest.
    fn bundles<'v>(&mut self, call: &CallInfo, mut operands: &'v [Value]) -> &'v [Value] {
        if !call.bundles.is_empty() {
            self.enclosed([" [ ", " ]"], &call.bundles, |printer, bundle| {
                let inputs;
                (inputs, operands) = operands.split_at(bundle.input_count as usize);
                printer.quoted(&bundle.tag);
                printer.enclosed(["(", ")"], inputs.iter().copied(), Self::typed_value);
            });
        }
        operands
    }
}
