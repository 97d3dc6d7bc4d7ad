//! Rewrites calls of intrinsics whose signatures have changed since they were introduced.

use crate::ir::{
    Attr, AttrKind, AttrValue, Detail, FunctionType, Global, Inst, Intrinsic, Module, Type,
    TypeData,
};

/// Old versions of `memcpy`, `memmove` and `memset` took their alignment here.
const ALIGNMENT_ARG: usize = 3;

/// The type that a declaration of `intrinsic` with the type `old` has today, if that is another.
pub(super) fn current_type(module: &Module, intrinsic: Intrinsic, old: Type) -> Option<Type> {
    let signature = module.function_type(old)?;
    let mut params = signature.params.to_vec();
    match (intrinsic, params.len()) {
        (Intrinsic::Ctlz | Intrinsic::Cttz, 1) => params.push(Type::I1),
        (Intrinsic::ObjectSize, 2 | 3) => params.resize(4, Type::I1),
        (Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet, 5) => {
            params.remove(ALIGNMENT_ARG);
        }
        _ => return None,
    }
    let current = FunctionType { params: params.into(), ..*signature };
    Some(module.intern_type(TypeData::Function(current)))
}

/// Makes `call` fit the type `current`: new flags are false, and an alignment becomes an attribute.
pub(super) fn update_call(module: &mut Module, caller: Global, call: Inst, current: Type) {
    let Some(mut body) = module.take_body(caller) else { return };
    let count = module.function_type(current).map_or(0, |it| it.params.len());
    let mut operands = body.operands(call).to_vec();
    let rest = operands.split_off(body.call_args(call).len());
    let align = (operands.len() > count.max(ALIGNMENT_ARG)).then(|| operands.remove(ALIGNMENT_ARG));
    operands.resize(count, module.const_bool(false).into());
    let pointers: Vec<usize> =
        (0..count).filter(|&it| module.is_pointer(body.ty(operands[it]))).collect();
    if let Detail::Call(info) = &mut body.op_mut(call).detail {
        (info.function_type, info.arg_count) = (current, count as u32);
        info.tail = None;
        if let Some(bytes) =
            align.and_then(|it| module.as_u64(it)).filter(|it| it.is_power_of_two())
        {
            for index in pointers {
                let mut attrs = info.attrs.param(index).clone();
                attrs.insert(Attr::Known(AttrKind::Align, AttrValue::Number(bytes)));
                info.attrs.set_param(index, attrs);
            }
        }
    }
    body.set_operands(call, &[operands, rest].concat());
    module.set_body(body);
}
