//! Rewrites calls of intrinsics whose signatures have changed since they were introduced.

use crate::ir::{
    Attr, AttrKind, AttrValue, Detail, Dialect, Function, FunctionType, Global, Inst, Intrinsic,
    Module, Opcode, Type, TypeData,
};

/// Old versions of `memcpy`, `memmove` and `memset` took their alignment here.
const ALIGNMENT_ARG: usize = 3;
/// How far a lifetime marker's pointer is followed. Unreachable code may go round in a circle.
const MAX_CASTS: usize = 64;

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
        (_, count) if module.dialect == Dialect::Llvm22 && intrinsic.old_arity() == Some(count) => {
            params.remove(intrinsic.retired_argument()?);
        }
        _ => return None,
    }
    let current = FunctionType { params: params.into(), ..*signature };
    Some(module.intern_type(TypeData::Function(current)))
}

/// Makes `call` fit the type `current`, and tells whether the call is still there.
pub(super) fn update_call(
    module: &mut Module,
    caller: Global,
    call: Inst,
    callee: Global,
    current: Type,
) -> bool {
    let Some(mut body) = module.take_body(caller) else { return false };
    let intrinsic = module.global(callee).as_function().and_then(|it| it.intrinsic);
    match intrinsic.and_then(|it| it.retired_argument().zip(it.old_arity())) {
        Some((index, arity)) if body.call_args(call).len() == arity => {
            drop_argument(module, &mut body, call, index, current)
        }
        Some(_) => {}
        None => resize_arguments(module, &mut body, call, current),
    }
    let is_kept = body.is_live(call);
    module.set_body(body);
    is_kept
}

/// An alignment becomes an attribute of the pointer before it. A size is the first argument, of a
/// lifetime marker, which now goes unless it is on an `alloca`.
fn drop_argument(module: &Module, body: &mut Function, call: Inst, index: usize, current: Type) {
    let mut operands = body.operands(call).to_vec();
    let dropped = operands.remove(index);
    if index == 0 {
        let unmoved = |&pointer: &_| {
            let (op, parts) = body.definition(module, pointer)?;
            let stays = matches!(op.opcode, Opcode::BitCast | Opcode::GetElementPtr)
                && parts[1..].iter().all(|&it| module.is_zero(it));
            stays.then(|| parts[0])
        };
        let bases = std::iter::successors(Some(operands[0]), unmoved).take(MAX_CASTS);
        match bases.last().filter(|&it| {
            body.defined_by(it, Opcode::Alloca).is_some() && body.ty(it) == body.ty(operands[0])
        }) {
            Some(object) => operands[0] = object,
            None if body.opcode(call) == Opcode::Call && body.is_unused(call) => {
                return body.erase(call);
            }
            None => {}
        }
    }
    if let Detail::Call(info) = &mut body.op_mut(call).detail {
        (info.function_type, info.arg_count) = (current, info.arg_count - 1);
        info.attrs.remove_param(index);
        if let Some(bytes) = module.as_u64(dropped).filter(|it| index > 0 && it.is_power_of_two()) {
            let mut attrs = info.attrs.param(index - 1).clone();
            attrs.insert(Attr::Known(AttrKind::Align, AttrValue::Number(bytes)));
            info.attrs.set_param(index - 1, attrs);
        }
    }
    body.set_operands(call, &operands);
}

/// New flags are false, and an alignment becomes an attribute.
fn resize_arguments(module: &Module, body: &mut Function, call: Inst, current: Type) {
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
}
