//! `inline` and `always-inline`: put a copy of a function's body in the place of a call.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PassContext;
use crate::analysis::dominators::DomTree;
use crate::ir::{
    Attr, AttrKind, Block, Builder, Const, Detail, Dialect, Function, Global, Inst, Intrinsic,
    MetaKind, Module, Opcode::*, TailKind, Type, Value,
};
use crate::{fold, printer};

/// The most instructions of a function that is inlined without being asked.
const SMALL: usize = 45;
/// The most instructions that one function gains.
const MAX_GROWTH: usize = 10_000;

pub(super) fn run(module: &mut Module, func: &mut Function, _: &mut PassContext) {
    inline_calls(module, func, SMALL);
}

pub(super) fn run_where_asked(module: &mut Module, func: &mut Function, _: &mut PassContext) {
    inline_calls(module, func, 0);
}

fn inline_calls(module: &mut Module, func: &mut Function, limit: usize) {
    let most = func.inst_capacity() + MAX_GROWTH;
    let mut pending: Vec<Inst> = func.all_insts().collect();
    pending.reverse();
    // For a copied call, the functions that it was copied out of. They are not entered again.
    let mut origins: FxHashMap<Inst, Vec<Global>> = FxHashMap::default();
    while let Some(call) = pending.pop().filter(|_| func.inst_capacity() < most) {
        let mut origin = origins.remove(&call).unwrap_or_default();
        let Some(callee) =
            candidate(module, func, call, limit).filter(|it| !origin.contains(&it.global))
        else {
            continue;
        };
        origin.push(callee.global);
        for copy in inline(module, func, call, &callee.clone()).into_iter().rev() {
            if func.opcode(copy) == Call {
                origins.insert(copy, origin.clone());
                pending.push(copy);
            }
        }
    }
}

/// The callee, if a copy of it means the same here and is wanted.
fn candidate<'a>(
    module: &'a Module,
    func: &Function,
    call: Inst,
    limit: usize,
) -> Option<&'a Function> {
    use AttrKind::*;
    let info = func.op(call).call().filter(|_| func.opcode(call) == Call)?;
    let callee = module.body(module.called_function(func, call)?)?;
    let (data, has) = (module.global(callee.global), |kind| func.call_has_attr(module, call, kind));
    let is_wanted =
        !has(NoInline) && (has(AlwaysInline) || callee.all_insts().nth(limit).is_none());
    let fits = data.value_type == info.function_type
        && data.as_function()?.convention == info.convention
        && !module.function_type(data.value_type)?.variadic
        && info.bundles.is_empty()
        && info.tail != Some(TailKind::MustTail);
    // These say how a whole body is to be understood or compiled.
    let modes = |body| {
        let is_mode = |attr: &&Attr| match attr {
            Attr::Known(kind, _) => {
                matches!(kind, StrictFp | NullPointerIsValid | VScaleRange)
                    || ["sanitize", "ssp", "naked", "presplit"]
                        .iter()
                        .any(|it| kind.keyword().starts_with(it))
            }
            _ => true,
        };
        module.attrs_of(body).function.iter().filter(is_mode)
    };
    let is_on_stack = |kind| module.attrs_of(callee).sets().any(|set| set.has(kind));
    (is_wanted
        && fits
        && !data.linkage.is_interposable()
        && modes(callee).eq(modes(func))
        && ![ByVal, InAlloca, Preallocated, SwiftError].into_iter().any(is_on_stack)
        && callee.address_taken.is_empty()
        && callee.all_insts().all(|inst| may_be_copied(module, callee, inst)))
    .then_some(callee)
}

/// Not what depends on the function's own frame, its personality or its garbage collector.
fn may_be_copied(module: &Module, callee: &Function, inst: Inst) -> bool {
    match callee.opcode(inst) {
        Alloca => {
            callee.block_of(inst) == callee.entry()
                && module.as_int(callee.operand(inst, 0)).is_some()
        }
        Call => callee.op(inst).call().is_some_and(|info| {
            let target = module.called_function(callee, inst);
            let is_unknown_intrinsic = info.intrinsic.is_none()
                && target.is_some_and(|it| module.global(it).name.starts_with("llvm."));
            target != Some(callee.global)
                && (!is_unknown_intrinsic
                    || !callee.may_read_memory(module, inst)
                        && callee.call_has_attr(module, inst, AttrKind::Speculatable))
                && info.bundles.is_empty()
                && info.tail != Some(TailKind::MustTail)
                && !callee.operands(inst).iter().any(|it| matches!(it, Value::Meta(_)))
                && ![AttrKind::ReturnsTwice, AttrKind::NoDuplicate]
                    .into_iter()
                    .any(|it| callee.call_has_attr(module, inst, it))
        }),
        Br | Switch | Ret | Unreachable => true,
        other => !other.is_terminator() && !other.is_exception_pad(),
    }
}

fn name_after(func: &mut Function, copy: Value, name: &str) {
    if !name.is_empty() {
        func.set_name(copy, &format!("{name}.i"));
    }
}

/// Returns the copied instructions. They keep no metadata, and have the call's source location.
fn inline(module: &mut Module, func: &mut Function, call: Inst, callee: &Function) -> Vec<Inst> {
    let (head, dominators) = (func.block_of(call), DomTree::new(callee));
    let blocks: Vec<Block> = callee.blocks().filter(|&it| dominators.is_reachable(it)).collect();
    let is_straight = blocks.len() == 1
        && callee.terminator(blocks[0]).is_some_and(|it| callee.opcode(it) == Ret);
    let mut copies: FxHashMap<Value, Value> =
        callee.args().map(Value::from).zip(func.call_args(call).to_vec()).collect();
    copies.insert(callee.entry().into(), head.into());
    let mut exit = head;
    if !is_straight {
        for &block in &blocks[1..] {
            exit = func.insert_block_after(exit);
            copies.insert(block.into(), exit.into());
            name_after(func, exit.into(), callee.name(block));
        }
        exit = func.insert_block_after(exit);
        func.set_name(exit, &format!("{}.exit", module.global(callee.global).name));
        func.move_tail(call, exit);
    }
    let (mut made, mut phis, mut results) = (Vec::new(), Vec::new(), Vec::new());
    let copy_of =
        |copies: &FxHashMap<Value, Value>, value| copies.get(&value).copied().unwrap_or(value);
    for &block in dominators.reverse_postorder() {
        let into = copy_of(&copies, block.into()).as_block().unwrap_or(head);
        for inst in callee.insts(block) {
            let mut op = callee.op(inst).clone();
            let mut operands: Vec<Value> =
                callee.operands(inst).iter().map(|&it| copy_of(&copies, it)).collect();
            match (op.opcode, &mut op.detail) {
                (Ret, _) => {
                    results.extend(operands.first().map(|&value| (value, into)));
                    if !is_straight {
                        func.terminate(into, Br, &[exit.into()]);
                    }
                    continue;
                }
                (_, Detail::Phi(from)) => {
                    from.clear();
                    operands.clear();
                    phis.push(inst);
                }
                // It may now be handed the caller's stack objects.
                (_, Detail::Call(info)) => info.tail = info.tail.filter(|&it| it != TailKind::Tail),
                (opcode, _) if opcode.is_binary() || opcode.is_cast() || opcode.is_compare() => {
                    let constants: Option<Vec<Const>> =
                        operands.iter().map(|it| it.as_const()).collect();
                    let folded = constants.filter(|_| {
                        module.float_kind(callee.ty(callee.operand(inst, 0))).is_none()
                    });
                    if let Some(folded) = folded.and_then(|it| fold::operation(module, &op, &it)) {
                        copies.insert(inst.into(), folded.into());
                        continue;
                    }
                }
                _ => {}
            }
            let copy = func.create_inst(op, &operands);
            if is_straight {
                func.insert_before(copy, call)
            } else {
                func.append_inst(copy, into)
            }
            let location = func.attachments(call).get(MetaKind::DBG);
            func.attachments_mut(copy).set(MetaKind::DBG, location);
            name_after(func, copy.into(), callee.name(inst));
            copies.insert(inst.into(), copy.into());
            made.push(copy);
        }
    }
    for phi in phis {
        for (value, from) in callee.phi_incoming(phi).filter(|it| dominators.is_reachable(it.1)) {
            if let (Value::Inst(copy), Value::Block(from)) =
                (copies[&phi.into()], copies[&from.into()])
            {
                func.add_phi_incoming(copy, copy_of(&copies, value), from);
            }
        }
    }
    let result = match results[..] {
        _ if func.is_unused(call) => None,
        [] => Some(module.const_poison(func.ty(call)).into()),
        [(only, _)] => Some(only),
        _ => {
            let ty = func.ty(call);
            let phi = Builder::before(module, func, call).phi(ty, &results);
            func.take_name(phi, call);
            Some(phi.into())
        }
    };
    result.into_iter().for_each(|result| func.replace_all_uses(call, result));
    for &slot in made.iter().filter(|&&it| func.opcode(it) == Alloca).collect::<Vec<_>>() {
        move_to_entry(module, func, slot, call);
    }
    func.erase(call);
    made
}

/// The slot is allocated once, but is fresh each time that the copy runs, until `end`.
fn move_to_entry(module: &mut Module, func: &mut Function, slot: Inst, end: Inst) {
    let mut args = vec![slot.into()];
    if module.dialect != Dialect::Llvm22 {
        args.insert(0, module.const_i64(Type::I64, -1).into());
    }
    if !func.users(slot).any(|it| func.intrinsic(it) == Some(Intrinsic::LifetimeStart)) {
        let start = func.next_inst(slot).unwrap_or(end);
        Builder::before(module, func, start).intrinsic(Intrinsic::LifetimeStart, Type::VOID, &args);
    }
    Builder::before(module, func, end).intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &args);
    if let Some(first) = func.first_inst(func.entry()).filter(|&it| it != slot) {
        func.insert_before(slot, first);
    }
}

/// Removes the local functions that nothing mentions any more.
pub(super) fn remove_unused(module: &mut Module) {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "$._-".contains(it);
    loop {
        // Constants have no lists of uses, but the text shows every mention, in metadata too.
        let text = printer::print_module(module);
        let mut seen = FxHashSet::default();
        let names = text.split(['@', '$']).filter_map(|it| it.split(|it| !is_plain(it)).next());
        let repeated: FxHashSet<&str> = names.filter(|&it| !seen.insert(it)).collect();
        let is_unused = |&global: &Global| {
            let data = module.global(global);
            data.linkage.is_local()
                && seen.contains(&*data.name)
                && !data.name.is_empty()
                && !repeated.contains(&*data.name)
        };
        let unused: Vec<Global> = module.bodies().map(|it| it.global).filter(is_unused).collect();
        if unused.is_empty() {
            return;
        }
        unused.into_iter().for_each(|it| module.remove_global(it));
    }
}
