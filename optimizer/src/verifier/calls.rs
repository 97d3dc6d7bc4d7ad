//! Calls, and the attributes of parameters and results.

use super::types::holds_floats;
use super::{Checked, Verifier, ensure};
use crate::ir::{
    Attr, AttrKind, AttrList, AttrSet, AttrValue, CallInfo, ConstData, Inst, Module, Type,
};
use crate::printer::type_name;

impl Verifier<'_> {
    pub(super) fn check_call(&self, inst: Inst, call: &CallInfo) -> Checked {
        let (module, func, args) = (self.module, self.func, self.func.call_args(inst));
        let signature =
            module.function_type(call.function_type).ok_or("call without a function type")?;
        ensure(args.len() >= signature.params.len(), "not enough parameters specified for call")?;
        ensure(
            signature.variadic || args.len() == signature.params.len(),
            "too many arguments specified",
        )?;
        ensure(signature.result == func.ty(inst), "call does not have its function's result type")?;
        if let Some((_, &wanted)) =
            args.iter().zip(&signature.params).find(|(arg, ty)| func.ty(**arg) != **ty)
        {
            return Err(format!(
                "argument is not of expected type '{}'",
                type_name(module, wanted)
            ));
        }
        let mut inputs = args.iter().chain(func.bundles(inst).flat_map(|(_, inputs)| inputs));
        ensure(inputs.all(|it| it.as_block().is_none()), "a label cannot be an argument")?;
        check_attributes(
            module,
            &call.attrs,
            signature.result,
            args.iter().map(|&arg| func.ty(arg)),
        )?;

        let callee = func
            .callee(inst)
            .and_then(|callee| module.as_global(callee))
            .map(|it| module.global(it));
        let Some((data, decl)) = callee.and_then(|data| Some((data, data.as_function()?))) else {
            return Ok(());
        };
        ensure(
            !data.name.starts_with("llvm.") || data.value_type == call.function_type,
            "Intrinsic called with incompatible signature",
        )?;
        ensure(
            decl.intrinsic.is_none_or(|intrinsic| intrinsic.accepts(module, signature)),
            "Intrinsic has incorrect argument or return type!",
        )?;
        let immediates = args
            .iter()
            .enumerate()
            .filter(|(index, _)| decl.attrs.param(*index).has(AttrKind::ImmArg));
        let mut immediates =
            immediates.map(|(_, arg)| arg.as_const().map(|it| module.const_data(it)));
        // A target intrinsic that LLVM has retired may take its family's attributes wrongly.
        ensure(
            decl.intrinsic.is_none()
                || immediates.all(|it| matches!(it, Some(ConstData::Int(_) | ConstData::Float(_)))),
            "immarg operand has non-immediate parameter",
        )
    }
}

pub(super) fn check_attributes(
    module: &Module,
    attrs: &AttrList,
    result: Type,
    params: impl Iterator<Item = Type>,
) -> Checked {
    check_set(module, &attrs.result, result)?;
    params.enumerate().try_for_each(|(index, ty)| check_set(module, attrs.param(index), ty))
}

fn check_set(module: &Module, attrs: &AttrSet, ty: Type) -> Checked {
    use AttrKind::{
        Align, ByRef, ByVal, Dereferenceable, DereferenceableOrNull, NoAlias, NoCapture, NoFpClass,
        NonNull, SignExt, StructRet, ZeroExt,
    };
    for attr in attrs.iter() {
        let Attr::Known(kind, value) = attr else { continue };
        let fits = match (kind, value) {
            (_, AttrValue::Range(range)) => module.int_width(ty) == Some(range.0.width()),
            (SignExt | ZeroExt, _) => module.is_int(ty),
            (AttrKind::Captures | AttrKind::DeadOnReturn, _) => module.is_pointer(ty),
            (NoFpClass, _) => holds_floats(module, ty),
            (Align, _) => module.address_space(ty).is_some(),
            (NonNull | NoAlias | NoCapture | Dereferenceable | DereferenceableOrNull, _)
            | (ByVal | ByRef | StructRet, _) => module.is_pointer(ty),
            _ => true,
        };
        if !fits {
            let ty = type_name(module, ty);
            return Err(format!(
                "Attribute '{}' applied to incompatible type '{ty}'!",
                kind.keyword()
            ));
        }
    }
    Ok(())
}
