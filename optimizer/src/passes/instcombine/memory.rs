//! Loads of what was just stored, stores that nothing reads, and the canonical type of each.

use super::transfers::is_constant_memory;
use super::{Change, Site};
use crate::analysis::address::Address;
use crate::analysis::values::Expr::*;
use crate::fold;
use crate::int::Int;
use crate::ir::{
    Align, AtomicOrdering, Detail, Flags, Inst, Intrinsic as I, MemoryKind, MetaKind, ModRef,
    Opcode::*, Operation, RmwOp, Type, Value,
};
use crate::plan::Slot;

/// How many earlier instructions a load or a store looks at.
const LOOK_BACK: usize = 6;
/// The most elements of an aggregate that are loaded or stored one by one.
const MAX_PARTS: u64 = 64;

pub(super) fn fold(site: &Site) -> Option<Change> {
    let op = site.q.func.op(site.inst);
    match (op.opcode, site.operands()) {
        (Load, &[pointer]) if op.is_unordered_access() => load_as_cast(site, pointer)
            .or_else(|| load_parts(site, pointer))
            .or_else(|| forward(site, pointer))
            .or_else(|| load_by_address(site, pointer)),
        (Store, &[value, pointer]) if op.is_unordered_access() => {
            store_parts(site, value, pointer).or_else(|| store(site, value, pointer))
        }
        (AtomicRmw, &[_, value]) if !op.flags.contains(Flags::VOLATILE) => {
            canonical_update(site, value)
        }
        (Fence, _) => repeated_fence(site),
        _ => None,
    }
}

fn earlier<'a>(site: &Site<'a>) -> impl Iterator<Item = Inst> + use<'a> {
    let func = site.q.func;
    std::iter::successors(func.previous_inst(site.inst), move |&it| func.previous_inst(it))
        .take(LOOK_BACK)
}

/// Whether `inst` leaves what the site accesses as it is.
fn spares(site: &Site, inst: Inst, pointer: Value) -> bool {
    let (module, func) = (site.q.module, site.q.func);
    let is_object = |it| {
        site.q.expr(it) == Other(Alloca)
            || module.as_global(it).is_some_and(|it| module.global(it).as_variable().is_some())
    };
    let are_distinct = |other| {
        let [a, b] = [pointer, other].map(|it| site.simplifier().underlying_object(it));
        a != b && is_object(a) && is_object(b)
    };
    let is_apart = || {
        let addresses = Address::of(module, func, inst).zip(Address::of(module, func, site.inst));
        func.accessed_pointer(inst).is_some_and(are_distinct)
            || addresses.is_some_and(|(a, b)| !a.may_overlap(&b, module, func))
    };
    !func.memory_effects(module, inst).with(MemoryKind::Inaccessible, ModRef::None).writes()
        || func.op(inst).is_unordered_access() && is_apart()
}

fn forward(site: &Site, pointer: Value) -> Option<Change> {
    let (q, func, ty) = (site.q, site.q.func, site.ty());
    for inst in earlier(site) {
        let is_strong_enough =
            func.op(site.inst).is_simple_access() || !func.op(inst).is_simple_access();
        if func.intrinsic(inst) == Some(I::MemSet)
            && func.operand(inst, 0) == pointer
            && func.op(site.inst).is_simple_access()
        {
            let (byte, size) =
                (q.module.as_u64(func.operand(inst, 1))? as u8, q.module.store_size(ty)?);
            (size <= q.module.as_u64(func.operand(inst, 2))?.min(64)
                && q.module.primitive_bits(ty) == Some(8 * size))
            .then_some(())?;
            let bits = q
                .module
                .const_scalar(Int::from_le_bytes(8 * size as u32, &vec![byte; size as usize]));
            return Some(site.plan.cast(BitCast, bits, ty).into());
        } else if func.accessed_pointer(inst) == Some(pointer)
            && matches!(func.opcode(inst), Load | Store)
            && func.op(inst).is_unordered_access()
            && is_strong_enough
        {
            let value = if func.opcode(inst) == Load { inst.into() } else { func.operand(inst, 0) };
            // What the earlier load promises of its result need not hold of this one.
            let has = |kind| func.attachments(inst).get(kind).is_some();
            let differs = |kind| {
                has(kind)
                    && func.attachments(inst).get(kind) != func.attachments(site.inst).get(kind)
            };
            if func.opcode(inst) == Load
                && !has(MetaKind::NOUNDEF)
                && [MetaKind::RANGE, MetaKind::NONNULL, MetaKind::ALIGN].into_iter().any(differs)
            {
                return None;
            }
            let bits = q.module.primitive_bits(ty).filter(|_| {
                q.module.is_scalable_vector(ty) == q.module.is_scalable_vector(q.ty(value))
            });
            return if q.ty(value) == ty
                || bits.is_some()
                    && bits == q.module.primitive_bits(q.ty(value))
                    && !q.is_vector(value)
            {
                Some(
                    site.plan
                        .name(site.plan.cast(BitCast, value, ty), Some(site.value()), ".cast")
                        .into(),
                )
            } else {
                Some(Value::from(fold::reinterpret(q.module, value.as_const()?, 0, ty)?).into())
            };
        } else if !spares(site, inst, pointer) {
            return None;
        }
    }
    None
}

fn has_only_location(site: &Site) -> bool {
    site.q.func.attachments(site.inst).iter().all(|it| it.0 == MetaKind::DBG)
}

/// A load that is only cast is a load of the other type.
fn load_as_cast(site: &Site, pointer: Value) -> Option<Change> {
    let (q, func) = (site.q, site.q.func);
    let cast = func
        .users(site.inst)
        .next()
        .filter(|&it| q.one_use(site.value()) && func.opcode(it) == BitCast)?;
    let is_plain = func.op(site.inst).is_simple_access()
        && has_only_location(site)
        && !q.module.typed_pointers;
    (is_plain && q.module.holds_numbers(func.ty(cast)) && q.module.holds_numbers(site.ty()))
        .then_some(())?;
    let load = site.plan.operation(
        Operation { ty: func.ty(cast), ..func.op(site.inst).clone() },
        &[pointer.into()],
    );
    Some(Change::ReplaceUser(cast, site.plan.name(load, Some(site.value()), "1")))
}

/// The type, address and alignment of each element of an aggregate that has no padding.
fn parts(
    site: &Site,
    ty: Type,
    pointer: Value,
    suffix: &'static str,
) -> Option<Vec<(Type, Slot, Align)>> {
    let (module, op) = (site.q.module, site.q.func.op(site.inst));
    let count = module
        .element_count(ty)
        .filter(|it| (1..=MAX_PARTS).contains(it) && module.is_aggregate(ty))?;
    (op.is_simple_access() && has_only_location(site) && !module.typed_pointers).then_some(())?;
    let (mut offset, mut parts) = (0u64, Vec::new());
    for index in 0..count {
        let element = module.element_type(ty, index)?;
        (module.struct_fields(ty).is_none()
            || module.field_offset(ty, index as usize) == Some(offset))
        .then_some(())?;
        let address = if offset == 0 {
            pointer.into()
        } else {
            site.plan.name(
                site.plan.advance(pointer, site.plan.size(offset as usize)),
                Some(pointer),
                suffix,
            )
        };
        parts.push((
            element,
            address,
            Align::new(1 << (op.access()?.align.bytes() | offset).trailing_zeros())?,
        ));
        offset += module.alloc_size(element)?;
    }
    (count == 1 || module.alloc_size(ty) == Some(offset)).then_some(parts)
}

fn load_parts(site: &Site, pointer: Value) -> Option<Change> {
    let plan = site.plan;
    let mut whole = Slot::from(site.q.module.const_poison(site.ty()));
    let loads: Vec<Slot> = parts(site, site.ty(), pointer, ".elt")?
        .into_iter()
        .map(|(ty, address, align)| {
            plan.name(plan.load(ty, address, align), Some(site.value()), ".unpack")
        })
        .collect();
    for (index, load) in (0..).zip(loads) {
        whole = plan.operation(
            Operation::new(InsertValue, site.ty()).with_detail(Detail::Indices([index].into())),
            &[whole, load],
        );
    }
    Some(whole.into())
}

fn store_parts(site: &Site, value: Value, pointer: Value) -> Option<Change> {
    let plan = site.plan;
    let store = |(index, (ty, address, align))| {
        let part = plan.operation(
            Operation::new(ExtractValue, ty).with_detail(Detail::Indices([index].into())),
            &[value.into()],
        );
        plan.store(plan.name(part, Some(value), ".elt"), address, align)
    };
    Some(Change::Supersede(
        (0..).zip(parts(site, site.q.ty(value), pointer, ".repack")?).map(store).collect(),
        None,
    ))
}

/// Null, or an address derived from it, where nothing can be.
fn is_nowhere(site: &Site, pointer: Value) -> bool {
    let q = site.q;
    let base =
        q.func.defined_by(pointer, GetElementPtr).map_or(pointer, |it| q.func.operand(it, 0));
    q.module.is_zero(base) && !q.null_is_valid(pointer)
}

fn load_by_address(site: &Site, pointer: Value) -> Option<Change> {
    let (q, plan, op) = (site.q, site.plan, site.q.func.op(site.inst));
    if is_nowhere(site, pointer) || q.module.is_undef_or_poison(pointer) {
        return Some(site.unreachable()).filter(|_| !q.module.typed_pointers);
    }
    let Choice(condition, yes, no) = q.expr(pointer) else { return None };
    let (size, align) = (q.module.store_size(op.ty)?, op.access()?.align.bytes());
    let is_safe = |it| q.readable_bytes(it) >= size && q.alignment(it) >= align;
    // Not two closure calls for each arm: rustc 1.95 lets the first overwrite the second's argument.
    if q.one_use(pointer) && [yes, no].into_iter().all(is_safe) {
        let [yes, no] = [yes, no]
            .map(|it| plan.name(plan.operation(op.clone(), &[it.into()]), Some(it), ".val"));
        return Some(plan.select(condition, yes, no).into());
    }
    [(yes, no), (no, yes)]
        .into_iter()
        .find(|it| q.module.is_zero(it.0) && !q.null_is_valid(pointer))
        .map(|it| site.set_operand(0, it.1))
}

fn store(site: &Site, value: Value, pointer: Value) -> Option<Change> {
    let (q, func) = (site.q, site.q.func);
    if is_nowhere(site, pointer) {
        return (!q.module.is_poison(value))
            .then(|| site.set_operand(0, q.module.const_poison(q.ty(value))));
    } else if q.module.is_undef_or_poison(pointer) {
        return after_unreachable(site);
    } else if q.module.is_poison(value) || is_constant_memory(site, pointer) {
        return Some(Change::EraseAll(vec![site.inst]));
    }

    if let Cast(BitCast, source) = q.expr(value)
        && func.op(site.inst).is_simple_access()
        && q.module.holds_numbers(q.ty(source))
        && !q.module.typed_pointers
    {
        return Some(site.set_operand(0, source));
    }
    let matters = |&inst: &Inst| {
        func.may_read_memory(q.module, inst) || func.has_side_effects(q.module, inst)
    };
    let last = earlier(site).find(matters).filter(|&it| {
        func.accessed_pointer(it) == Some(pointer) && func.op(it).is_unordered_access()
    })?;
    match func.opcode(last) {
        Load if value == last.into() => Some(Change::EraseAll(vec![site.inst])),
        Store if q.ty(func.operand(last, 0)) == q.ty(value) => Some(Change::Erase(last)),
        _ => None,
    }
}

/// A store to poison is never reached, and so neither is what leads straight to it or follows it.
fn after_unreachable(site: &Site) -> Option<Change> {
    let (module, func) = (site.q.module, site.q.func);
    let is_plain = |&it: &Inst| {
        !func.opcode(it).is_terminator()
            && !func.opcode(it).is_exception_pad()
            && func.ty(it) != Type::TOKEN
    };
    let before = func.previous_inst(site.inst).filter(|&it| func.always_continues(module, it));
    let dead = before.filter(is_plain).or(func.next_inst(site.inst).filter(is_plain))?;
    Some(Change::Retire(vec![(
        dead,
        (func.ty(dead) != Type::VOID).then(|| module.const_poison(func.ty(dead)).into()),
    )]))
}

/// An update that always stores its operand is an exchange, and one that changes nothing is `or 0`.
fn canonical_update(site: &Site, value: Value) -> Option<Change> {
    let q = site.q;
    let Detail::Rmw(access, change) = q.func.op(site.inst).detail.clone() else { return None };
    let (width, int) = (q.width(value), q.module.as_int(value));

    let (absorbing, neutral) = match change {
        RmwOp::FAdd | RmwOp::FSub => {
            let is_idle = change == RmwOp::FSub && q.is_float(value, 0.0);
            let zero =
                q.float_constant(value, q.format(value)?.zero().neg()).filter(|_| is_idle)?;
            return Some(site.edit(move |func, inst| {
                func.op_mut(inst).detail = Detail::Rmw(access, RmwOp::FAdd);
                func.set_operand(inst, 1, zero);
            }));
        }
        _ if int.is_none() => return None,
        RmwOp::Add | RmwOp::Sub | RmwOp::Xor => (None, Int::zero(width)),
        RmwOp::Or | RmwOp::UMax => (Some(Int::all_ones(width)), Int::zero(width)),
        RmwOp::And | RmwOp::UMin => (Some(Int::zero(width)), Int::all_ones(width)),
        RmwOp::Max => (Some(Int::signed_max(width)), Int::signed_min(width)),
        RmwOp::Min => (Some(Int::signed_min(width)), Int::signed_max(width)),
        _ => return None,
    };
    let (change, operand) = match () {
        () if int == absorbing.as_ref() => (RmwOp::Xchg, value),
        () if int == Some(&neutral) && change != RmwOp::Or => (RmwOp::Or, q.number(value, 0)),
        () => return None,
    };
    Some(site.edit(move |func, inst| {
        func.op_mut(inst).detail = Detail::Rmw(access, change);
        func.set_operand(inst, 1, operand);
    }))
}

/// A fence beside one that is at least as strong adds nothing.
fn repeated_fence(site: &Site) -> Option<Change> {
    let (func, own) = (site.q.func, site.q.func.op(site.inst).access()?);
    let covers = |other: Inst| {
        func.op(other).access().is_some_and(|it| {
            let is_stronger =
                it.ordering >= Some(AtomicOrdering::AcqRel) && it.ordering > own.ordering;
            func.opcode(other) == Fence
                && it.sync_scope == own.sync_scope
                && (it.ordering == own.ordering || is_stronger)
        })
    };
    func.next_inst(site.inst)
        .into_iter()
        .chain(func.previous_inst(site.inst))
        .any(covers)
        .then(|| Change::EraseAll(vec![site.inst]))
}
