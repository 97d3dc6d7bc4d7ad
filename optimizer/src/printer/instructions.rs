//! Instructions other than calls.

use super::Printer;
use crate::ir::{
    Access, Detail, Flags, Function, Inst, Intrinsic, Opcode, Operation, Type, TypeData, Value,
};

impl<'a> Printer<'a> {
    pub(super) fn instruction(&mut self, func: &'a Function, inst: Inst) {
        let (op, operands) = (func.op(inst), func.operands(inst));
        if op.ty != Type::VOID {
            self.local("%", inst.into());
            self.text(" = ");
        }
        if let Some(tail) = op.call().and_then(|call| call.tail) {
            self.out.extend([tail.keyword(), " "]);
        }
        self.opcode_and_flags(op);
        match (&op.detail, operands) {
            (_, &[left, right]) if op.opcode.is_binary() || op.opcode.is_compare() => {
                self.text(" ");
                self.typed_value(left);
                self.text(", ");
                self.value(right);
            }
            (Detail::Call(call), _) => self.call(func, inst, call),
            (Detail::Phi(_), _) => self.phi(func, inst),
            (Detail::Alloca { .. }, &[count]) => self.alloca(op, count),
            _ if op.opcode.is_terminator() || op.opcode.is_exception_pad() => {
                self.control(op, operands)
            }
            (detail, _) => {
                if let Detail::Gep(ty) = *detail {
                    self.enclosed([" ", ","], [ty], Self::ty);
                } else if op.opcode == Opcode::Load {
                    self.enclosed([" ", ","], [op.ty], Self::ty);
                }
                self.operand_list(operands);
                self.operation_suffix(op);
            }
        }
        self.attachments(", ", func.attachments(inst));
        if func.intrinsic(inst) == Some(Intrinsic::GcRelocate) {
            self.relocation_comment(func, inst);
        }
    }

    fn operand_list(&mut self, operands: &[Value]) {
        self.text(if operands.is_empty() { "" } else { " " });
        self.list(operands.iter().copied(), Self::typed_value);
    }

    /// Everything before the first type.
    pub(super) fn opcode_and_flags(&mut self, op: &Operation) {
        self.text(op.opcode.keyword());
        if matches!(op.opcode, Opcode::Load | Opcode::Store)
            && op.access().is_some_and(|it| it.ordering.is_some())
        {
            self.word("atomic");
        }
        let others = [
            ("weak", Flags::WEAK),
            ("volatile", Flags::VOLATILE),
            ("inalloca", Flags::INALLOCA),
            ("swifterror", Flags::SWIFTERROR),
        ];
        let mut remaining = op.flags;
        for &(keyword, flags) in
            Flags::KEYWORDS.iter().chain(&others).filter(|_| !op.flags.is_empty())
        {
            if remaining.contains(flags) {
                self.word(keyword);
                remaining -= flags;
            }
        }
        match op.detail {
            Detail::Predicate(predicate) => self.word(predicate.keyword()),
            Detail::Rmw(_, operation) => self.word(operation.keyword()),
            _ => {}
        }
    }

    /// Everything after the last operand.
    pub(super) fn operation_suffix(&mut self, op: &Operation) {
        match &op.detail {
            Detail::Mask(mask) => self.shuffle_mask(op.ty, mask),
            Detail::Indices(indices) => {
                indices.iter().for_each(|it| self.show(format_args!(", {it}")))
            }
            _ if op.opcode.is_cast() => self.enclosed([" to ", ""], [op.ty], Self::ty),
            _ if op.opcode == Opcode::VaArg => self.enclosed([", ", ""], [op.ty], Self::ty),
            _ => op.access().into_iter().for_each(|access| self.access(op, access)),
        }
    }

    fn access(&mut self, op: &Operation, access: &Access) {
        if let Some(scope) = &access.sync_scope {
            self.show(format_args!(" syncscope(\"{scope}\")"));
        }
        let on_failure =
            if let Detail::CmpXchg(_, ordering) = op.detail { Some(ordering) } else { None };
        access.ordering.into_iter().chain(on_failure).for_each(|it| self.word(it.keyword()));
        if op.opcode != Opcode::Fence {
            self.text(", align ");
            self.show(access.align.bytes());
        }
    }

    fn shuffle_mask(&mut self, result: Type, mask: &[Option<u32>]) {
        let unknown = if self.module.typed_pointers { "undef" } else { "poison" };
        self.enclosed([", ", " "], [self.module.with_scalar_type(result, Type::I32)], Self::ty);
        if mask.iter().all(|&lane| lane == Some(0)) {
            self.text("zeroinitializer");
        } else if mask.iter().all(Option::is_none) {
            self.text(unknown);
        } else {
            self.enclosed(["<", ">"], mask, |printer, lane| {
                printer.text("i32 ");
                match lane {
                    Some(index) => printer.show(index),
                    None => printer.text(unknown),
                }
            });
        }
    }

    fn phi(&mut self, func: &Function, phi: Inst) {
        self.enclosed([" ", " "], [func.ty(phi)], Self::ty);
        self.list(func.phi_incoming(phi), |printer, (value, block)| {
            printer.enclosed(["[ ", " ]"], [value, block.into()], Self::value);
        });
    }

    fn alloca(&mut self, op: &Operation, count: Value) {
        let Detail::Alloca { allocated, align } = op.detail else { return };
        self.enclosed([" ", ""], [allocated], Self::ty);
        if count != self.module.const_i64(Type::I32, 1).into() {
            self.enclosed([", ", ""], [count], Self::typed_value);
        }
        self.show(format_args!(", align {}", align.bytes()));
        if let Some(address_space @ 1..) = self.module.address_space(op.ty) {
            self.show(format_args!(", addrspace({address_space})"));
        }
    }

    /// The operands of terminators and exception pads.
    fn control(&mut self, op: &Operation, operands: &[Value]) {
        match (op.opcode, operands) {
            (Opcode::Ret, []) => self.word("void"),
            (Opcode::Switch, [value, default, cases @ ..]) => {
                self.enclosed([" ", " ["], [*value, *default], Self::typed_value);
                for case in cases.chunks(2) {
                    self.enclosed(["\n    ", ""], case.iter().copied(), Self::typed_value);
                }
                self.text("\n  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.operand_list(&[*address]);
                self.enclosed([", [", "]"], targets.iter().copied(), Self::typed_value);
            }
            (Opcode::CleanupRet, [pad, unwind @ ..]) => {
                self.enclosed([" from ", ""], [*pad], Self::value);
                self.unwind_target(unwind);
            }
            (Opcode::CatchRet, [pad, target]) => {
                self.enclosed([" from ", " to "], [*pad], Self::value);
                self.typed_value(*target);
            }
            (Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad, [parent, rest @ ..]) => {
                let (unwind, listed) = rest.split_at(op.flags.contains(Flags::UNWINDS).into());
                self.enclosed([" within ", " "], [*parent], Self::value);
                self.enclosed(["[", "]"], listed.iter().copied(), Self::typed_value);
                if op.opcode == Opcode::CatchSwitch {
                    self.unwind_target(unwind);
                }
            }
            (Opcode::LandingPad, _) => self.landing_pad(op, operands),
            _ => self.operand_list(operands),
        }
    }

    fn unwind_target(&mut self, target: &[Value]) {
        self.text(if target.is_empty() { " unwind to caller" } else { " unwind" });
        self.operand_list(target);
    }

    fn landing_pad(&mut self, op: &Operation, clauses: &[Value]) {
        self.enclosed([" ", ""], [op.ty], Self::ty);
        if op.flags.contains(Flags::CLEANUP) {
            self.text("\n          cleanup");
        }
        for clause in clauses.iter().filter_map(|clause| clause.as_const()) {
            let is_filter = matches!(self.module.type_data(clause.ty()), TypeData::Array { .. });
            self.out.extend(["\n          ", if is_filter { "filter " } else { "catch " }]);
            self.typed_constant(clause);
        }
    }
}
