//! What every call gets: the attributes that can be proved, and the folds that its attributes allow.

use super::{Change, Site};
use crate::analysis::heap::{Heap, allocated_size};
use crate::analysis::values::Expr::*;
use crate::ir::{
    Align, Attr, AttrKind, AttrList, AttrValue, ConstData, Detail, Intrinsic as I, Opcode,
    TailKind, Type, Value,
};

impl Site<'_> {
    /// Changes the attributes of the call, if `change` does anything to them.
    pub(super) fn with_attributes(&self, change: impl FnOnce(&mut AttrList)) -> Option<Change> {
        let old = &self.q.func.op(self.inst).call()?.attrs;
        let mut attrs = old.clone();
        change(&mut attrs);
        (attrs != *old).then(|| {
            self.edit(|func, inst| {
                if let Detail::Call(call) = &mut func.op_mut(inst).detail {
                    call.attrs = attrs;
                }
            })
        })
    }

    /// A store to poison marks a place that cannot be reached, and leaves the control flow as it is.
    pub(super) fn unreachable(&self) -> Change {
        let module = self.q.module;
        let nowhere = module.const_poison(module.pointer_to(Type::I1, 0));
        let marker = self.plan.store(module.const_bool(true), nowhere, Align::ONE);
        Change::Supersede(
            vec![marker],
            (self.ty() != Type::VOID).then(|| module.const_poison(self.ty()).into()),
        )
    }
}

pub(super) fn never_throws(site: &Site) -> Option<Change> {
    let (q, callee) = (site.q, site.q.func.callee(site.inst)?);
    let is_plain_asm = callee.as_const().is_some_and(|it| {
        matches!(q.module.const_data(it), ConstData::InlineAsm(asm) if !asm.keywords.contains(&"unwind"))
    });
    let cannot_escape = q.func.opcode(site.inst) == Opcode::Call
        && q.module.attrs_of(q.func).function.has(AttrKind::NoUnwind);
    ((cannot_escape || is_plain_asm) && q.func.may_throw(q.module, site.inst)).then_some(())?;
    site.with_attributes(|attrs| attrs.function.insert(AttrKind::NoUnwind))
}

pub(super) fn mark_non_null(site: &Site) -> Option<Change> {
    let (q, call) = (site.q, site.q.func.op(site.inst).call()?);
    let declared = q
        .module
        .called_function(q.func, site.inst)
        .and_then(|it| q.module.global(it).as_function());
    // Other folds decide these calls, or say more of their arguments.
    let is_handled = matches!(call.intrinsic, Some(I::ObjectSize | I::PtrMask))
        || Heap::of(q.module, q.func, site.inst).is_some_and(|it| !it.allocates);
    (!is_handled).then_some(())?;
    let is_news = |&(index, &arg): &(usize, &Value)| {
        q.module.is_pointer(q.ty(arg))
            && !call.attrs.param(index).has(AttrKind::NonNull)
            && !declared.is_some_and(|it| it.attrs.param(index).has(AttrKind::NonNull))
            && q.is_nonzero(arg)
    };
    let mut found = q.func.call_args(site.inst).iter().enumerate().filter(is_news).peekable();
    found.peek()?;
    site.with_attributes(|attrs| {
        found.for_each(|(index, _)| attrs.add_to_param(index, AttrKind::NonNull))
    })
}

pub(super) fn fold(site: &Site) -> Option<Change> {
    let (q, call) = (site.q, site.q.func.op(site.inst).call()?);
    let callee = q.func.callee(site.inst)?;
    let is_removable = q.func.opcode(site.inst) == Opcode::Call
        && site.ty() != Type::TOKEN
        && call.tail != Some(TailKind::MustTail);
    if is_removable
        && (q.module.is_undef_or_poison(callee)
            || q.module.is_zero(callee) && !q.null_is_valid(callee))
    {
        return Some(site.unreachable());
    }
    let declared = q
        .module
        .called_function(q.func, site.inst)
        .and_then(|it| q.module.global(it).as_function());
    if call.attrs.function.has(AttrKind::Convergent)
        && declared.is_some_and(|it| !it.attrs.function.has(AttrKind::Convergent))
        && q.module
            .as_global(callee)
            .is_some_and(|it| !q.module.global(it).name.starts_with("llvm."))
        && call.bundles.is_empty()
    {
        return site.with_attributes(|attrs| _ = attrs.function.remove(AttrKind::Convergent));
    }
    let returned = site.simplifier().returned_argument(site.value());
    let is_wanted = !q.func.is_unused(site.inst)
        && call.tail != Some(TailKind::MustTail)
        && !call.attrs.result.has(AttrKind::NoAlias);
    returned.filter(|_| is_wanted).map(Change::from).or_else(|| describe_allocation(site))
}

fn describe_allocation(site: &Site) -> Option<Change> {
    let q = site.q;
    q.module.is_pointer(site.ty()).then_some(())?;
    let size = allocated_size(q.module, q.func, site.inst).filter(|&it| it > 0);
    let alignment = Heap::of(q.module, q.func, site.inst)
        .and_then(|it| Align::new(q.module.as_u64(it.alignment?)?));
    let is_non_null = q
        .value_attrs(site.value())
        .into_iter()
        .chain(q.callee_attrs(site.value()))
        .any(|it| it.has(AttrKind::NonNull));
    size.map(drop).or(alignment.map(drop))?;
    site.with_attributes(|attrs| {
        let kind =
            if is_non_null { AttrKind::Dereferenceable } else { AttrKind::DereferenceableOrNull };
        for (kind, bytes) in [
            (kind, size),
            (AttrKind::Align, alignment.map(Align::bytes).filter(|&it| it < 1 << 32)),
        ] {
            if let Some(bytes) = bytes.filter(|&it| Some(it) > attrs.result.number(kind)) {
                attrs.result.insert(Attr::Known(kind, AttrValue::Number(bytes)));
            }
        }
    })
}

/// Markers that say nothing new, or that open and close with nothing in between.
pub(super) fn markers(site: &Site) -> Option<Change> {
    let (q, plan, func) = (site.q, site.plan, site.q.func);
    let previous = func.previous_inst(site.inst);
    let repeats = |it| {
        func.intrinsic(it) == func.intrinsic(site.inst)
            && func.operands(it) == site.operands()
            && func.op(it).call() == func.op(site.inst).call()
    };
    match (func.intrinsic(site.inst)?, site.expr()) {
        (I::Assume | I::Guard, _) if previous.is_some_and(repeats) => {
            Some(Change::EraseAll(vec![site.inst]))
        }
        (_, Call1(I::Assume, condition)) => {
            let assume = |condition| plan.call_returning(Type::VOID, I::Assume, &[condition]);
            let parts = match (
                q.as_logical(condition),
                q.as_not(condition).and_then(|it| q.as_logical(it)),
            ) {
                (Some((Opcode::And, a, b)), _) => vec![assume(a.into()), assume(b.into())],
                (_, Some((Opcode::Or, a, b))) => vec![assume(plan.not(a)), assume(plan.not(b))],
                _ => return None,
            };
            Some(Change::Supersede(parts, None))
        }
        (I::LifetimeEnd, _) => {
            let attrs = &q.module.attrs_of(func).function;
            let is_watched =
                [AttrKind::SanitizeAddress, AttrKind::SanitizeMemory, AttrKind::SanitizeHwAddress]
                    .into_iter()
                    .any(|it| attrs.has(it));
            let is_marker =
                |&it: &_| matches!(func.intrinsic(it), Some(I::LifetimeStart | I::LifetimeEnd));
            let mut earlier = std::iter::successors(previous, |&it| func.previous_inst(it))
                .take(16)
                .take_while(is_marker);
            let start = earlier.find(|&it| func.call_args(it) == func.call_args(site.inst))?;
            (func.intrinsic(start) == Some(I::LifetimeStart) && !is_watched)
                .then(|| Change::EraseAll(vec![site.inst, start]))
        }
        (_, Call1(I::StackRestore, saved)) => (previous.map(Value::from) == Some(saved)
            && func.intrinsic(previous?) == Some(I::StackSave))
        .then(|| Change::EraseAll(vec![site.inst])),
        (_, Call1(outer @ (I::LaunderInvariantGroup | I::StripInvariantGroup), pointer)) => {
            match q.expr(pointer) {
                Call1(I::LaunderInvariantGroup | I::StripInvariantGroup, inner) => {
                    Some(Change::Supersede(Vec::new(), Some(plan.call(outer, &[inner.into()]))))
                }
                _ if q.module.is_undef_or_poison(pointer)
                    || q.module.is_zero(pointer) && !q.null_is_valid(pointer) =>
                {
                    Some(pointer.into()).filter(|_| !func.is_unused(site.inst))
                }
                _ => None,
            }
        }
        _ => None,
    }
}
