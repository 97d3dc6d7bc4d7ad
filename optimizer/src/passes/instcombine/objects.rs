//! Stack and heap objects: their canonical form, their size, and those that are not needed.

use super::transfers::is_constant_memory;
use super::{Change, Site};
use crate::analysis::heap::{Heap, allocated_size};
use crate::analysis::values::Expr::*;
use crate::ir::{
    AttrKind, AttrValue, Detail, Flags, Inst, Intrinsic as I, Opcode::*, Predicate, Type, TypeData,
    Use, Value,
};

/// How many users of an object are searched for one that reads it.
const MAX_USERS: usize = 256;

pub(super) fn fold_alloca(site: &Site) -> Option<Change> {
    canonical_count(site).or_else(|| copy_of_constant(site)).or_else(|| unread(site, None))
}

pub(super) fn fold_call(site: &Site) -> Option<Change> {
    let q = site.q;
    if q.func.intrinsic(site.inst) == Some(I::ObjectSize) {
        return object_size(site);
    }
    let heap = Heap::of(q.module, q.func, site.inst)?;
    match heap.releases {
        None if heap.allocates && heap.alignment.is_none_or(|it| q.is_power_of_two(it, false)) => {
            unread(site, Some(heap.family))
        }
        // Memory that is moved only to be released is released where it is.
        Some(pointer) if !heap.allocates && q.one_use(pointer) => {
            let moved = pointer.as_inst().filter(|&it| q.func.opcode(it) == Call)?;
            let old =
                Heap::of(q.module, q.func, moved).filter(|it| it.family == heap.family)?.releases?;
            (q.ty(old) == q.ty(pointer) && q.func.call_args(site.inst).len() == 1)
                .then(|| Change::Retire(vec![(moved, Some(old))]))
        }
        _ => None,
    }
}

/// A constant count is part of the type, and any other has the width of an index.
fn canonical_count(site: &Site) -> Option<Change> {
    let (q, op, count) = (site.q, site.q.func.op(site.inst), site.operands()[0]);
    let Detail::Alloca { allocated, align } = op.detail else { return None };
    let one = Value::from(q.module.const_i64(Type::I32, 1));
    (!q.module.typed_pointers && op.flags.is_empty()).then_some(())?;
    match q.module.as_u64(count) {
        Some(1) => (count != one).then(|| site.set_operand(0, one)),
        Some(len) => {
            q.module.alloc_size(allocated)?.checked_mul(len)?.checked_mul(8)?;
            let allocated = q.module.intern_type(TypeData::Array { element: allocated, len });
            let array = site.plan.operation(
                op.clone().with_detail(Detail::Alloca { allocated, align }),
                &[one.into()],
            );
            Some(site.plan.name(array, Some(site.value()), "1").into())
        }
        None => {
            let index =
                q.module.int_type(q.module.data_layout.index_bits(q.module.address_space(op.ty)?));
            (q.ty(count) != index && !count.is_const())
                .then(|| site.set_operand(0, site.plan.resize(count, index, false)))
        }
    }
}

/// Calls `visit` on each use of the site's pointer, and of those derived from it if it says so.
fn walk_uses(site: &Site, mut visit: impl FnMut(Use) -> Option<bool>) -> Option<()> {
    let (mut pointers, mut budget) = (vec![site.inst], MAX_USERS);
    while let Some(pointer) = pointers.pop() {
        for used in site.q.func.uses(pointer) {
            budget = budget.checked_sub(1)?;
            pointers.extend(visit(used)?.then_some(used.user));
        }
    }
    Some(())
}

/// An object that is only written goes, with all that writes it. An allocation that is not made
/// may as well have succeeded.
fn unread(site: &Site, family: Option<&str>) -> Option<Change> {
    let (q, func) = (site.q, site.q.func);
    let mut found = vec![(site.inst, None)];
    (func.opcode(site.inst) != Invoke).then_some(())?;
    walk_uses(site, |Use { user, index }| {
        let (mut derives, mut result) = (false, None);
        match (func.opcode(user), func.intrinsic(user)) {
            (GetElementPtr | BitCast | AddrSpaceCast, _)
            | (_, Some(I::LaunderInvariantGroup | I::StripInvariantGroup)) => derives = true,
            (Store, _) if index == 1 && !func.flags(user).contains(Flags::VOLATILE) => {}
            (_, Some(I::LifetimeStart | I::LifetimeEnd)) => {}
            (_, Some(I::InvariantStart)) if func.is_unused(user) => {}
            (_, Some(I::MemSet | I::MemCpy | I::MemMove))
                if index == 0 && q.is_zero(func.operand(user, 3)) => {}
            (ICmp, _)
                if func.operand(user, index) == site.value()
                    && q.module.is_zero(func.operand(user, 1 - index))
                    && !q.null_is_valid(site.value()) =>
            {
                let predicate = func.op(user).predicate().filter(|it| it.is_equality())?;
                result = Some(q.truth(user.into(), predicate == Predicate::Ne));
            }
            (Call, None) => {
                let heap = Heap::of(q.module, func, user).filter(|it| Some(it.family) == family)?;
                (heap.releases == Some(func.operand(user, index))
                    && (heap.allocates || func.is_unused(user)))
                .then_some(())?;
                derives = heap.allocates;
            }
            _ => return None,
        }
        found.push((user, result));
        Some(derives)
    })?;
    found.reverse();
    Some(Change::Retire(found))
}

/// An object that is filled once from a constant, and only read, can be that constant.
fn copy_of_constant(site: &Site) -> Option<Change> {
    let (q, func) = (site.q, site.q.func);
    let (mut copy, mut markers) = (None, Vec::new());
    walk_uses(site, |Use { user, index }| {
        match (func.opcode(user), func.intrinsic(user)) {
            (GetElementPtr, _) => return Some(true),
            (Load, _) if func.op(user).is_simple_access() => {}
            (_, Some(I::LifetimeStart | I::LifetimeEnd)) => markers.push((user, None)),
            (_, Some(I::MemCpy | I::MemMove)) if q.is_zero(func.operand(user, 3)) => {
                (index == 1
                    || func.operand(user, 0) == site.value() && copy.replace(user).is_none())
                .then_some(())?;
            }
            (Call, None) => only_reads(site, user, index).then_some(())?,
            _ => return None,
        }
        Some(false)
    })?;
    let (source, Detail::Alloca { align, .. }) =
        (func.operand(copy?, 1), &func.op(site.inst).detail)
    else {
        return None;
    };
    let size = site.simplifier().object_size(site.value())?;
    // Bytes that were not copied are `undef`, which no byte of a constant may make poison.
    let is_whole =
        q.module.as_u64(func.operand(copy?, 2)) == Some(size) || q.constant_bytes(source).is_some();
    let fits = source.is_const()
        && q.ty(source) == site.ty()
        && q.readable_bytes(source) >= size
        && q.alignment(source) >= align.bytes();
    (fits && is_whole && is_constant_memory(site, source)).then_some(())?;
    markers.extend([(copy?, None), (site.inst, Some(source))]);
    Some(Change::Retire(markers))
}

/// Whether a call neither writes through an argument nor keeps it.
fn only_reads(site: &Site, call: Inst, index: usize) -> bool {
    let (q, func) = (site.q, site.q.func);
    let declared =
        q.module.called_function(func, call).and_then(|it| q.module.global(it).as_function());
    let lists =
        || func.op(call).call().map(|it| &it.attrs).into_iter().chain(declared.map(|it| &it.attrs));
    let has = |kind| lists().any(|it| it.param(index).has(kind));
    let keeps_nothing = has(AttrKind::NoCapture)
        || lists().any(|it| {
            it.param(index).get(AttrKind::Captures)
                == Some(&AttrValue::Captures(Default::default()))
        });
    index < func.call_args(call).len()
        && !has(AttrKind::InAlloca)
        && (has(AttrKind::ByVal)
            || has(AttrKind::ReadOnly) && keeps_nothing
            || !func.may_write_memory(q.module, call) && (keeps_nothing || func.is_unused(call)))
}

fn object_size(site: &Site) -> Option<Change> {
    let (q, &[pointer, wants_least, null_is_unknown, ..]) = (site.q, site.operands()) else {
        return None;
    };
    let size = match q.module.is_zero(pointer) {
        true => (q.is_zero(null_is_unknown) && q.module.address_space(q.ty(pointer)) == Some(0))
            .then_some(0)?,
        false => bytes_left(site, pointer, 0, !q.is_zero(wants_least), 4)?,
    };
    (size.checked_shr(q.width(site.value())).unwrap_or(0) == 0)
        .then(|| q.number(site.value(), size as i64).into())
}

/// From `further` bytes past the pointer to the end of its object; of several, the least or the most.
fn bytes_left(
    site: &Site,
    pointer: Value,
    further: i64,
    wants_least: bool,
    levels: u32,
) -> Option<u64> {
    let q = site.q;
    let (base, offset) = q.split_address(pointer);
    let offset = offset.checked_add(further)?;
    let size = match q.expr(base) {
        Choice(..) | Other(Phi) => {
            let choices =
                q.func.operands(base.as_inst()?).iter().filter(|&&it| q.ty(it) == q.ty(base));
            let sizes = choices
                .map(|&it| bytes_left(site, it, offset, wants_least, levels.checked_sub(1)?));
            let sizes = sizes
                .take(MAX_USERS)
                .collect::<Option<Vec<_>>>()
                .filter(|it| it.len() < MAX_USERS)?
                .into_iter();
            return if wants_least { sizes.min() } else { sizes.max() };
        }
        Other(Call | Invoke) => allocated_size(q.module, q.func, base.as_inst()?)?,
        _ => match q.value_attrs(base).and_then(|it| it.get(AttrKind::ByVal)) {
            Some(&AttrValue::Type(ty)) => q.module.alloc_size(ty)?,
            _ => site.simplifier().object_size(base)?,
        },
    };
    Some(u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)))
}
