//! `call`, `invoke` and `callbr`, after their opcode and flags.

use super::Printer;
use crate::ir::{CallInfo, Function, Inst, Opcode, TailKind, Value};

impl<'a> Printer<'a> {
    pub(super) fn call(&mut self, func: &Function, inst: Inst, call: &'a CallInfo) {
        let module = self.module;
        let Some(callee) = func.callee(inst) else { return };
        let args = func.call_args(inst);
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

        if !call.bundles.is_empty() {
            self.enclosed([" [ ", " ]"], func.bundles(inst), |printer, (tag, inputs)| {
                printer.quoted(tag);
                printer.enclosed(["(", ")"], inputs.iter().copied(), Self::typed_value);
            });
        }
        let mut targets = func.operands(inst).iter().copied().filter(|it| it.as_block().is_some());
        let Some(normal) = targets.next() else { return };
        self.enclosed(["\n          to ", ""], [normal], Self::typed_value);
        let brackets =
            if func.opcode(inst) == Opcode::Invoke { [" unwind ", ""] } else { [" [", "]"] };
        self.enclosed(brackets, targets, Self::typed_value);
    }

    /// Names the base and the derived pointer, which a `gc.relocate` gives as indices.
    pub(super) fn relocation_comment(&mut self, func: &Function, relocate: Inst) {
        let &[token, base, derived] = func.call_args(relocate) else { return };
        let live = token.as_inst().and_then(|token| live_pointers(func, token));
        let pointer = |index| match live {
            Some(live) => live.get(usize::try_from(self.module.as_u64(index)?).ok()?).copied(),
            None => Some(self.module.const_undef(func.ty(token)).into()),
        };
        if let (Some(base), Some(derived)) = (pointer(base), pointer(derived)) {
            self.enclosed([" ; (", ")"], [base, derived], Self::value);
        }
    }
}

/// The pointers that a statepoint keeps alive. `token` is the statepoint or its landing pad.
fn live_pointers(func: &Function, token: Inst) -> Option<&[Value]> {
    let statepoint = match func.opcode(token) {
        Opcode::LandingPad => func.users(func.parent(token)?).next()?,
        _ => token,
    };
    let live = func.bundles(statepoint).find(|(tag, _)| *tag == "gc-live");
    Some(live.map_or(func.call_args(statepoint), |(_, inputs)| inputs))
}
