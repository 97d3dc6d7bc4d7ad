//! Calls that allocate or release memory: those marked `allockind`, and C++'s `new` and `delete`.

use crate::ir::{AttrKind, AttrList, AttrValue, Function, Inst, Module, Value};

pub(crate) struct Heap<'a> {
    /// Memory must be released by a function of the family that allocated it.
    pub(crate) family: &'a str,
    pub(crate) allocates: bool,
    pub(crate) releases: Option<Value>,
    pub(crate) is_zeroed: bool,
    pub(crate) alignment: Option<Value>,
}

/// The attributes of a call, and then those of its callee.
fn attribute_lists<'a>(
    module: &'a Module,
    func: &'a Function,
    call: Inst,
) -> impl Iterator<Item = &'a AttrList> + Clone {
    let declared =
        module.called_function(func, call).and_then(|it| module.global(it).as_function());
    func.op(call).call().map(|it| &it.attrs).into_iter().chain(declared.map(|it| &it.attrs))
}

/// The name of a called `operator new` or `delete`, if the call may be taken to mean the standard one.
fn standard_operator<'a>(module: &'a Module, func: &Function, call: Inst) -> Option<&'a str> {
    let data = module.global(module.called_function(func, call)?);
    let rest = ["_Znw", "_Zna", "_ZdlPv", "_ZdaPv"]
        .into_iter()
        .find_map(|it| data.name.strip_prefix(it))?;
    let rest = rest.strip_prefix(['j', 'm']).unwrap_or(rest);
    let rest = rest.strip_prefix("St11align_val_t").unwrap_or(rest);
    let is_builtin = func.call_has_attr(module, call, AttrKind::Builtin)
        || !func.call_has_attr(module, call, AttrKind::NoBuiltin);
    let first = func.ty(*func.call_args(call).first()?);
    let fits = if data.name.starts_with("_Zn") {
        module.is_int(first) && module.is_pointer(func.ty(call))
    } else {
        module.is_pointer(first)
    };
    (matches!(rest, "" | "RKSt9nothrow_t") && is_builtin && fits && !data.linkage.is_local())
        .then_some(&data.name)
}

impl<'a> Heap<'a> {
    pub(crate) fn of(module: &'a Module, func: &'a Function, call: Inst) -> Option<Self> {
        func.op(call).call().filter(|it| it.intrinsic.is_none())?;
        let (lists, args) = (attribute_lists(module, func, call), func.call_args(call));
        if let Some(name) = standard_operator(module, func, call) {
            let (allocates, is_aligned) = (name.starts_with("_Zn"), name.contains("align_val"));
            let families = [["new", "aligned new"], ["new[]", "aligned new[]"]];
            return Some(Self {
                family: families[usize::from(name.as_bytes()[3] == b'a')][usize::from(is_aligned)],
                allocates,
                releases: (!allocates).then(|| args[0]),
                is_zeroed: false,
                alignment: args.get(1).copied().filter(|_| is_aligned && allocates),
            });
        }
        let AttrValue::Opaque(kinds) =
            lists.clone().find_map(|it| it.function.get(AttrKind::AllocKind))?
        else {
            return None;
        };
        let is = |kind| kinds.trim_matches('"').split(',').any(|it| it == kind);
        let marked = |kind| {
            (0..args.len())
                .find(|&index| lists.clone().any(|it| it.param(index).has(kind)))
                .map(|it| args[it])
        };
        Some(Self {
            family: lists
                .clone()
                .find_map(|it| it.function.string("alloc-family"))
                .unwrap_or_default(),
            allocates: (is("alloc") || is("realloc")) && module.is_pointer(func.ty(call)),
            releases: if is("free") || is("realloc") {
                Some(marked(AttrKind::AllocPtr)?)
            } else {
                None
            },
            is_zeroed: is("zeroed"),
            alignment: marked(AttrKind::AllocAlign),
        })
    }
}

/// How many bytes a call allocates, if that is constant.
pub(crate) fn allocated_size(module: &Module, func: &Function, call: Inst) -> Option<u64> {
    size_from(module, func, call, |index| module.as_u64(*func.call_args(call).get(index)?))
}

/// How many bytes a call allocates, given the value of each argument.
pub(crate) fn size_from(
    module: &Module,
    func: &Function,
    call: Inst,
    value: impl Fn(usize) -> Option<u64>,
) -> Option<u64> {
    let argument = |index: u32| value(index as usize);
    let size = match attribute_lists(module, func, call)
        .find_map(|it| it.function.get(AttrKind::AllocSize))
    {
        Some(&AttrValue::Pair(size, count)) => {
            argument(size)?.checked_mul(count.map_or(Some(1), argument)?)?
        }
        _ => standard_operator(module, func, call)
            .filter(|it| it.starts_with("_Zn"))
            .and_then(|_| argument(0))?,
    };
    let bits = module.data_layout.index_bits(module.address_space(func.ty(call))?);
    (size.checked_shr(bits).unwrap_or(0) == 0).then_some(size)
}
