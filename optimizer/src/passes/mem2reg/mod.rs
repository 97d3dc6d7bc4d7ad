//! `mem2reg`: turns stack slots that are only loaded and stored into SSA values.

mod placement;
mod rename;

use placement::Placement;

use super::PassContext;
use crate::analysis::values::{Query, Surroundings};
use crate::ir::{
    Block, Builder, Bundle, Detail, Flags, Function, Inst, Intrinsic, Module, Opcode, Type, Use,
    Value,
};
use crate::simplify;

/// An `alloca` that is being promoted.
struct Slot {
    alloca: Inst,
    ty: Type,
}

pub(super) fn run(module: &mut Module, func: &mut Function, _: &mut PassContext) {
    let surroundings = Surroundings::new(func);
    let mut placement = None;
    // A slot whose address was kept in another becomes promotable once that one is gone.
    loop {
        let slots: Vec<Slot> =
            func.insts(func.entry()).filter_map(|it| promotable(module, func, it)).collect();
        if slots.is_empty() {
            return;
        }
        let placement =
            placement.get_or_insert_with(|| Placement::new(func, &surroundings.dominators));
        slots.iter().for_each(|slot| drop_markers(module, func, slot.alloca));
        let phis = insert_phis(module, func, &slots, placement);
        rename::run(module, func, &slots, &phis);
        slots.iter().for_each(|slot| func.erase(slot.alloca));
        simplify_phis(module, func, &surroundings, phis.iter().map(|it| it.0).collect());
        for &(phi, _) in &phis {
            add_unreachable_edges(module, func, &surroundings, phi);
        }
    }
}

fn is_marker(func: &Function, used: Use) -> bool {
    match func.intrinsic(used.user) {
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => true,
        Some(Intrinsic::Assume) => used.index > 0,
        _ => false,
    }
}

fn promotable(module: &Module, func: &Function, alloca: Inst) -> Option<Slot> {
    let Detail::Alloca { allocated: ty, .. } = func.op(alloca).detail else { return None };
    let is_harmless = |used: Use| {
        let user = used.user;
        let is_plain = !func.flags(user).contains(Flags::VOLATILE);
        let only_marked = || func.uses(user).all(|it| is_marker(func, it));
        match func.opcode(user) {
            Opcode::Load => is_plain && func.ty(user) == ty,
            Opcode::Store => is_plain && used.index == 1 && func.ty(func.operand(user, 0)) == ty,
            Opcode::BitCast | Opcode::AddrSpaceCast => only_marked(),
            Opcode::GetElementPtr => {
                func.operands(user)[1..].iter().all(|&it| module.is_zero(it)) && only_marked()
            }
            _ => is_marker(func, used),
        }
    };
    func.uses(alloca).all(is_harmless).then_some(Slot { alloca, ty })
}

/// Removes every use of a promotable slot other than its loads and stores.
fn drop_markers(module: &Module, func: &mut Function, pointer: Inst) {
    for used in func.uses(pointer).collect::<Vec<_>>() {
        match func.opcode(used.user) {
            Opcode::Load | Opcode::Store => {}
            _ if func.intrinsic(used.user) == Some(Intrinsic::Assume) => {
                ignore_bundle(module, func, used)
            }
            _ => {
                drop_markers(module, func, used.user);
                func.erase(used.user);
            }
        }
    }
}

fn ignore_bundle(module: &Module, func: &mut Function, used: Use) {
    let ty = func.ty(func.operand(used.user, used.index));
    func.set_operand(used.user, used.index, module.const_undef(ty).into());
    let Detail::Call(call) = &mut func.op_mut(used.user).detail else { return };
    let mut end = call.arg_count as usize;
    let holds_the_use = |bundle: &&mut Bundle| {
        end += bundle.input_count as usize;
        used.index < end
    };
    if let Some(bundle) = call.bundles.iter_mut().find(holds_the_use) {
        bundle.tag = "ignore".into();
    }
}

/// Inserts empty phis, and returns each with the index of its slot.
fn insert_phis(
    module: &mut Module,
    func: &mut Function,
    slots: &[Slot],
    placement: &Placement,
) -> Vec<(Inst, usize)> {
    let mut phis = Vec::new();
    let mut order: Vec<usize> = (0..slots.len()).collect();
    let mut position = 0;
    while let Some(&index) = order.get(position) {
        let Slot { alloca, ty } = slots[index];
        let blocks = placement.phi_blocks(func, alloca);
        // LLVM retires such slots in this way, which shows in the order of the others' phis.
        if blocks.is_empty() && is_trivial(func, alloca) {
            order.swap_remove(position);
            continue;
        }
        position += 1;
        for (version, block) in blocks.into_iter().enumerate() {
            let Some(first) = func.first_inst(block) else { continue };
            let phi = Builder::before(module, func, first).phi(ty, &[]);
            *func.attachments_mut(phi) = Default::default();
            func.set_name(phi, &format!("{}.{version}", func.name(alloca)));
            phis.push((phi, index));
        }
    }
    phis
}

/// Whether a slot is stored once, or used in one block only.
fn is_trivial(func: &Function, alloca: Inst) -> bool {
    let mut blocks = func.users(alloca).map(|user| func.block_of(user));
    let first = blocks.next();
    func.users(alloca).filter(|&it| func.opcode(it) == Opcode::Store).count() == 1
        || blocks.all(|block| Some(block) == first)
}

fn simplify_phis(
    module: &Module,
    func: &mut Function,
    surroundings: &Surroundings,
    mut pending: Vec<Inst>,
) {
    let first_new = pending.iter().min().copied();
    pending.reverse();
    while let Some(phi) = pending.pop() {
        if !func.is_live(phi) {
            continue;
        }
        let Some((_, value)) =
            simplify::instruction(Query::new(module, func, surroundings, phi), phi)
        else {
            continue;
        };
        pending.extend(
            func.users(phi).filter(|&it| func.opcode(it) == Opcode::Phi && Some(it) >= first_new),
        );
        func.replace_all_uses(phi, value);
        func.erase(phi);
    }
}

fn add_unreachable_edges(
    module: &Module,
    func: &mut Function,
    surroundings: &Surroundings,
    phi: Inst,
) {
    let Some(block) = func.parent(phi) else { return };
    let sources = func.predecessors(block).filter(|&it| !surroundings.dominators.is_reachable(it));
    let mut sources: Vec<Block> = sources.collect();
    sources.sort_unstable();
    let poison = Value::from(module.const_poison(func.ty(phi)));
    sources.into_iter().for_each(|source| func.add_phi_incoming(phi, poison, source));
}
