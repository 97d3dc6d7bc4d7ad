//! Calls of `llvm.experimental.constrained.*`: float operations that heed a rounding mode and may
//! have to raise exceptions.

use rustc_apfloat::Round;
use smallvec::SmallVec;

use crate::ir::{
    Function, Inst, Intrinsic, MetaData, Module, Opcode, OpcodeClass, Operation, Predicate, Value,
};
use crate::semantics::Operator;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exceptions {
    Ignored,
    /// None may be raised that the program would not raise, but some may be lost.
    MayTrap,
    Strict,
}

pub(crate) struct Constrained {
    pub(crate) operator: Operator,
    pub(crate) args: SmallVec<[Value; 3]>,
    /// `None` if it is whatever the program has set.
    pub(crate) rounding: Option<Round>,
    pub(crate) exceptions: Exceptions,
}

impl Constrained {
    pub(crate) fn called(
        module: &Module,
        func: &Function,
        op: &Operation,
        operands: &[Value],
    ) -> Option<Self> {
        let call =
            op.call().filter(|call| call.intrinsic.is_none() && op.opcode == Opcode::Call)?;
        let name = module
            .global(module.as_global(*operands.last()?)?)
            .name
            .strip_prefix("llvm.experimental.constrained.")?;
        let name = name.split('.').next()?;
        let (mut args, mut predicate) = (SmallVec::new(), None);
        let (mut rounding, mut exceptions) = (Some(Round::NearestTiesToEven), Exceptions::Strict);
        for &arg in &operands[..call.arg_count as usize] {
            let Value::Meta(meta) = arg else {
                args.push(arg);
                continue;
            };
            let MetaData::String(word) = module.metadata.get(meta) else { return None };
            match &**word {
                "round.tonearest" | "fpexcept.strict" => {}
                "round.dynamic" => rounding = None,
                "round.downward" => rounding = Some(Round::TowardNegative),
                "round.upward" => rounding = Some(Round::TowardPositive),
                "round.towardzero" => rounding = Some(Round::TowardZero),
                "round.tonearestaway" => rounding = Some(Round::NearestTiesToAway),
                "fpexcept.ignore" => exceptions = Exceptions::Ignored,
                "fpexcept.maytrap" => exceptions = Exceptions::MayTrap,
                other => predicate = Some(Predicate::from_keyword(Opcode::FCmp, other)?),
            }
        }
        let operator = match (name, Opcode::from_keyword(name)) {
            ("fcmp" | "fcmps", _) => Operator::Compare(predicate?),
            (_, Some(opcode)) if opcode != Opcode::Trunc => Operator::Plain(opcode),
            _ => Operator::Intrinsic(Intrinsic::from_keyword(name)?),
        };
        let call = Self { operator, args, rounding, exceptions };
        call.is_well_typed(module, func, op).then_some(call)
    }

    pub(crate) fn of(module: &Module, func: &Function, inst: Inst) -> Option<Self> {
        Self::called(module, func, func.op(inst), func.operands(inst))
    }

    /// The verifier does not know these intrinsics.
    fn is_well_typed(&self, module: &Module, func: &Function, op: &Operation) -> bool {
        let types: SmallVec<[_; 3]> = self.args.iter().map(|&it| func.ty(it)).collect();
        let are_like_result = |count| {
            types.len() == count
                && types.iter().all(|&it| it == op.ty)
                && module.float_kind(op.ty).is_some()
        };
        let is_valid =
            |plain: Operation| crate::verifier::check_operand_types(module, &plain, &types).is_ok();
        match self.operator {
            Operator::Plain(opcode) if opcode.class() == OpcodeClass::FloatBinary => {
                are_like_result(2)
            }
            Operator::Plain(opcode) => opcode.is_cast() && is_valid(Operation::new(opcode, op.ty)),
            Operator::Compare(predicate) => {
                is_valid(Operation { ty: op.ty, ..Operation::compare(module, predicate, op.ty) })
            }
            Operator::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd) => are_like_result(3),
            Operator::Intrinsic(other) => {
                (other.is_rounding() || other == Intrinsic::Sqrt) && are_like_result(1)
            }
        }
    }

    /// Whether it does just what the plain instruction does.
    pub(crate) fn is_default(&self) -> bool {
        self.rounding == Some(Round::NearestTiesToEven) && self.exceptions == Exceptions::Ignored
    }

    pub(crate) fn may_round_down(&self) -> bool {
        self.rounding.is_none_or(|it| it == Round::TowardNegative)
    }
}
