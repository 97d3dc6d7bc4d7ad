//! `llvm.memcpy`, `llvm.memmove`, `llvm.memset`, and masked loads and stores.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Query};
use crate::int::Int;
use crate::ir::{Align, Attr, AttrKind, AttrList, AttrValue, Intrinsic as I, MetaKind, Value};

/// Notes that a call accesses at least `bytes` bytes through an argument.
pub(super) fn note_access(q: Query, attrs: &mut AttrList, index: usize, bytes: u64) {
    let mut set = attrs.param(index).clone();
    set.insert(AttrKind::NoUndef);
    if !q.null_is_valid(q.func.operand(q.at, index)) {
        set.insert(AttrKind::NonNull);
    }
    attrs.set_param(index, set);
    note_size(q, attrs, index, bytes);
}

/// Notes that an argument points to at least `bytes` bytes.
pub(super) fn note_size(q: Query, attrs: &mut AttrList, index: usize, mut bytes: u64) {
    let mut set = attrs.param(index).clone();
    let is_non_null = set.has(AttrKind::NonNull) || !q.null_is_valid(q.func.operand(q.at, index));
    if is_non_null {
        bytes = bytes.max(set.number(AttrKind::DereferenceableOrNull).unwrap_or(0));
    }
    if bytes > set.number(AttrKind::Dereferenceable).unwrap_or(0) {
        if is_non_null {
            set.remove(AttrKind::DereferenceableOrNull);
        }
        set.insert(Attr::Known(AttrKind::Dereferenceable, AttrValue::Number(bytes)));
        attrs.set_param(index, set);
    }
}

/// The least that a size can be, as far as it is worth noting; `None` if that is zero.
pub(super) fn least_size(q: Query, size: Value) -> Option<u64> {
    let least = match q.expr(size) {
        Choice(_, a, b) => q.module.as_u64(a).zip(q.module.as_u64(b)).map(|(a, b)| a.min(b)),
        _ => q.module.as_u64(size),
    };
    least.or_else(|| q.is_nonzero(size).then_some(1)).filter(|&it| it > 0)
}

pub(super) fn is_constant_memory(site: &Site, pointer: Value) -> bool {
    let global = site.q.module.as_global(site.simplifier().underlying_object(pointer));
    global.and_then(|it| site.q.module.global(it).as_variable()).is_some_and(|it| it.constant)
}

pub(super) fn fold(site: &Site) -> Option<Change> {
    match (site.q.func.intrinsic(site.inst)?, site.q.func.call_args(site.inst)) {
        (intrinsic @ (I::MemCpy | I::MemMove | I::MemSet), &[to, from, size, volatile]) => {
            transfer(site, intrinsic, [to, from, size], !site.q.is_zero(volatile))
        }
        (
            intrinsic @ (I::MaskedLoad | I::MaskedStore | I::MaskedGather | I::MaskedScatter),
            args,
        ) => masked(site, intrinsic, args),
        _ => None,
    }
}

fn transfer(
    site: &Site,
    intrinsic: I,
    [to, from, size]: [Value; 3],
    is_volatile: bool,
) -> Option<Change> {
    let (q, plan, call) = (site.q, site.plan, site.q.func.op(site.inst).call()?);
    let pointers = if intrinsic == I::MemSet { 0..1 } else { 0..2 };
    // What `undef` would overwrite may be poison, so such a transfer stays.
    let is_idle = to == from
        || q.module.is_poison(from) && intrinsic == I::MemSet
        || is_constant_memory(site, to);
    if q.is_zero(size) || is_idle && !is_volatile {
        return Some(Change::EraseAll(vec![site.inst]));
    } else if intrinsic == I::MemMove && !is_volatile && is_constant_memory(site, from) {
        let copy = plan.transfer(I::MemCpy, to.into(), from.into(), size.into());
        return Some(Change::Supersede(
            vec![plan.amend_call(copy, |it| (it.attrs, it.tail) = (call.attrs.clone(), call.tail))],
            None,
        ));
    }
    let align = |index| call.attrs.param(index).number(AttrKind::Align);
    let aligned = site.with_attributes(|attrs| {
        for index in pointers.clone() {
            let known = q.alignment(q.func.operand(site.inst, index));
            if Some(known) > align(index) {
                attrs.add_to_param(index, Attr::Known(AttrKind::Align, AttrValue::Number(known)));
            }
        }
    });
    let as_access = || {
        let bytes = q
            .module
            .as_u64(size)
            .filter(|it| matches!(it, 1 | 2 | 4 | 8) && !q.module.typed_pointers)?;
        let (ty, align) = (q.module.int_type(8 * bytes as u32), |index| Align::new(align(index)?));
        let flagged = |access| if is_volatile { plan.volatile(access) } else { access };
        let value = match intrinsic {
            I::MemSet => q
                .module
                .const_scalar(Int::from_le_bytes(
                    8 * bytes as u32,
                    &[q.module.as_u64(from)? as u8; 8][..bytes as usize],
                ))
                .into(),
            _ => flagged(plan.load(ty, from, align(1)?)),
        };
        // Assignment tracking refers to the call.
        q.func.attachments(site.inst).get(MetaKind::ASSIGN_ID).is_none().then_some(())?;
        Some(Change::Supersede(vec![flagged(plan.store(value, to, align(0)?))], None))
    };
    aligned.or_else(as_access).or_else(|| {
        let bytes = least_size(q, size).filter(|_| !is_volatile)?;
        site.with_attributes(|attrs| pointers.for_each(|index| note_access(q, attrs, index, bytes)))
    })
}

/// A mask that is all off does nothing, and one that is all on is not needed.
fn masked(site: &Site, intrinsic: I, args: &[Value]) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let loads = matches!(intrinsic, I::MaskedLoad | I::MaskedGather);
    let (pointer, mask) = (usize::from(!loads), args[args.len() - 1 - usize::from(loads)]);
    if q.module.is_zero(mask) {
        return Some(Change::Supersede(Vec::new(), loads.then(|| args[args.len() - 1].into())));
    }
    let attribute = q.func.op(site.inst).call()?.attrs.param(pointer).number(AttrKind::Align);
    let align = Align::new(if args.len() == 4 {
        q.module.as_u64(args[pointer + 1])?
    } else {
        attribute.unwrap_or(1)
    })?;
    let is_whole = q.int(mask).is_some_and(Int::is_one);
    match intrinsic {
        I::MaskedStore if is_whole => {
            Some(Change::Supersede(vec![plan.store(args[0], args[1], align)], None))
        }
        I::MaskedLoad => {
            let load = plan.name(plan.load(site.ty(), args[0], align), None, "unmaskedload");
            let is_safe = || {
                Some(q.readable_bytes(args[0])) >= q.module.store_size(site.ty()).or(Some(u64::MAX))
                    && q.alignment(args[0]) >= align.bytes()
            };
            if is_whole {
                Some(load.into())
            } else {
                is_safe().then(|| plan.select(mask, load, args[args.len() - 1]).into())
            }
        }
        _ => None,
    }
}
