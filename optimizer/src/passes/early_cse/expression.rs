//! The key under which a computation is remembered: the same for all its equivalent spellings.

use smallvec::{SmallVec, smallvec};

use super::Walk;
use crate::fold;
use crate::int::Int;
use crate::ir::{
    AttrKind, Detail, Flags, Inst, MetaData, Opcode, Operation, Predicate, TailKind, Type, Value,
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Expression {
    Plain(Operation, SmallVec<[Value; 4]>),
    /// A base and a constant number of bytes.
    Address(Value, Int),
    /// A select on a comparison: its two operands, then the two choices.
    Choice(Predicate, [Value; 4]),
}

impl Walk<'_> {
    /// `None` unless the result depends only on the operands, or on them and memory that is only read.
    pub(super) fn expression(&self, inst: Inst) -> Option<Expression> {
        let mut op = self.func.op(inst).clone().with_flags(Flags::NONE);
        let mut operands = SmallVec::from_slice(self.func.operands(inst));
        match op.opcode {
            Opcode::Select => return Some(self.select_expression(inst)),
            Opcode::GetElementPtr => {
                let offset = fold::constant_offset(self.module, &op, &operands[1..]);
                if let Some(offset) = offset
                    .filter(|_| op.ty == self.func.ty(operands[0]) && !self.module.is_vector(op.ty))
                {
                    return Some(Expression::Address(operands[0], offset));
                }
            }
            Opcode::Call => self.call_expression(inst, &mut op, &mut operands)?,
            Opcode::ICmp | Opcode::FCmp => {
                let (predicate, a, b) = ordered(op.predicate()?, operands[0], operands[1]);
                (op.detail, operands) = (Detail::Predicate(predicate), smallvec![a, b]);
            }
            opcode if opcode.is_commutative() => operands.sort_unstable(),
            opcode if opcode.is_binary() || self.func.is_speculatable(self.module, inst) => {}
            _ => return None,
        }
        Some(Expression::Plain(op, operands))
    }

    fn call_expression(
        &self,
        call: Inst,
        op: &mut Operation,
        operands: &mut SmallVec<[Value; 4]>,
    ) -> Option<()> {
        let (module, func) = (self.module, &*self.func);
        // A coroutine can resume on another thread, where even a pure function may answer differently.
        let may_change_thread = module.attrs_of(func).function.has(AttrKind::PresplitCoroutine);
        let is_void_or_token = matches!(op.ty, Type::VOID | Type::TOKEN);
        let writes = func.may_write_memory(module, call) && !self.is_relaxed_float_call(call);
        if is_void_or_token || may_change_thread || writes {
            return None;
        }
        if func.intrinsic(call).is_some_and(|it| it.is_commutative()) {
            operands[..2].sort_unstable();
        }
        if func.call_has_attr(module, call, AttrKind::Convergent) {
            operands.push(func.block_of(call).into());
        }
        let Detail::Call(info) = &mut op.detail else { return None };
        (info.tail.take() != Some(TailKind::MustTail)).then_some(())
    }

    /// Whether this is a constrained float operation that neither reads the rounding mode nor must
    /// raise its exceptions, and so touches the environment only in name.
    pub(super) fn is_relaxed_float_call(&self, call: Inst) -> bool {
        let module = self.module;
        let is_constrained =
            |it| module.global(it).name.starts_with("llvm.experimental.constrained.");
        let binds = |arg: &Value| match arg {
            Value::Meta(meta) => {
                matches!(module.metadata.get(*meta), MetaData::String(text) if matches!(&**text, "round.dynamic" | "fpexcept.strict"))
            }
            _ => false,
        };
        module.called_function(self.func, call).is_some_and(is_constrained)
            && !self.func.call_args(call).iter().any(binds)
    }

    fn select_expression(&self, select: Inst) -> Expression {
        let (func, query) = (&*self.func, self.query(select));
        let [mut condition, mut a, mut b] = [0, 1, 2].map(|index| func.operand(select, index));
        let is_plain_not = |not: Value| {
            not.as_inst().is_some_and(|it| {
                func.operands(it).iter().any(|&it| self.module.splat_int(it).is_some())
            })
        };
        if let Some(inner) = query.as_not(condition).filter(|_| is_plain_not(condition)) {
            (condition, a, b) = (inner, b, a);
        }
        let compare = condition.as_inst().filter(|&it| func.flags(it).is_empty());
        let Some((compare, predicate)) =
            compare.and_then(|it| Some((it, func.op(it).predicate()?)))
        else {
            return Expression::Plain(
                Operation::new(Opcode::Select, func.ty(a)),
                smallvec![condition, a, b],
            );
        };
        let (predicate, x, y) =
            ordered(predicate, func.operand(compare, 0), func.operand(compare, 1));
        // A minimum or a maximum is the same whichever way it takes equal integers.
        let picks_an_operand =
            self.module.int_width(func.ty(a)).is_some() && ([a, b] == [x, y] || [a, b] == [y, x]);
        let predicate = match predicate {
            Predicate::Uge if picks_an_operand => Predicate::Ugt,
            Predicate::Sge if picks_an_operand => Predicate::Sgt,
            other => other,
        };
        let (predicate, a, b) = match predicate {
            Predicate::Ult if picks_an_operand => (Predicate::Ugt, b, a),
            Predicate::Slt if picks_an_operand => (Predicate::Sgt, b, a),
            _ if predicate.inverse() < predicate => (predicate.inverse(), b, a),
            _ => (predicate, a, b),
        };
        Expression::Choice(predicate, [x, y, a, b])
    }
}

fn ordered(predicate: Predicate, a: Value, b: Value) -> (Predicate, Value, Value) {
    if (a, predicate) <= (b, predicate.swapped()) {
        (predicate, a, b)
    } else {
        (predicate.swapped(), b, a)
    }
}
