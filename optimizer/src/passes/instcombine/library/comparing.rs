//! Compares of strings and of blocks of memory.

use super::Call;
use crate::analysis::library::{Libc, Libc::*};
use crate::fold;
use crate::ir::{AttrKind, Opcode::*, Predicate, Value};
use crate::plan::Slot;

impl Call<'_> {
    pub(super) fn comparison(self, function: Libc) -> Option<Slot> {
        let size = self.args.get(2).copied();
        if self.args[0] == self.args[1] || size.is_some_and(|it| self.q.is_zero(it)) {
            return Some(self.number(0));
        }
        let are_strings = matches!(function, Strcmp | Strncmp);
        self.of_constants(size, are_strings).or_else(|| match are_strings {
            true => self.of_strings(size.map_or(Some(u64::MAX), |_| self.constant(2))?),
            false => self.of_few_bytes().or_else(|| {
                (function == Memcmp && self.is_only_tested())
                    .then(|| self.compare_bytes(Bcmp, self.args[2].into()))?
            }),
        })
    }

    fn compare_bytes(self, function: Libc, size: Slot) -> Option<Slot> {
        self.call(function, self.site.ty(), &[self.args[0].into(), self.args[1].into(), size])
    }

    /// Reading past the end of either is undefined, so there they may as well be equal.
    fn of_constants(self, size: Option<Value>, are_strings: bool) -> Option<Slot> {
        let bytes = |index: usize| {
            let mut bytes = self.q.constant_bytes(self.args[index])?;
            bytes.extend((are_strings && size.is_none_or(Value::is_const)).then_some(0));
            Some(bytes)
        };
        let (a, b) = (bytes(0)?, bytes(1)?);
        let end = a.iter().zip(&b).position(|(x, y)| x != y || are_strings && *x == 0);
        let Some(at) = end.filter(|&at| a[at] != b[at]) else { return Some(self.number(0)) };
        let order = self.number(a[at].cmp(&b[at]) as i64);
        Some(size.map_or(order, |size| {
            self.plan.select(
                self.plan.compare(Predicate::Ule, size, self.plan.size(at)),
                self.number(0),
                order,
            )
        }))
    }

    fn of_strings(self, limit: u64) -> Option<Slot> {
        let (q, plan, [a, b]) = (self.q, self.plan, [self.args[0], self.args[1]]);
        let first = |it| plan.cast(ZExt, self.first_byte(it, "strcmpload"), self.site.ty());
        let is_constant = |it| q.constant_string(it).is_some();
        // `memcmp` may read on past a zero, so the other string's object has to be large enough.
        let may_read = |it, length: usize| {
            q.readable_bytes(it) >= limit.min(length as u64 + 1)
                && self.is_only_compared(None, |_| true)
                && !q.module.attrs_of(q.func).function.has(AttrKind::SanitizeMemory)
        };
        let length = match (q.string_length(a), q.string_length(b)) {
            _ if limit == 1 => 0,
            (Some(0), _) => return Some(plan.binary(Sub, self.number(0), first(b))),
            (_, Some(0)) => return Some(first(a)),
            (Some(x), Some(y)) if self.args.len() == 2 => x.min(y),
            (Some(length), None) if is_constant(a) && may_read(b, length) => length,
            (None, Some(length)) if is_constant(b) && may_read(a, length) => length,
            _ => return None,
        };
        self.compare_bytes(Memcmp, plan.size(limit.min(length as u64 + 1) as usize))
    }

    fn of_few_bytes(self) -> Option<Slot> {
        let (q, plan, size) = (self.q, self.plan, self.constant(2).filter(|&it| it <= 16)?);
        if size == 1 {
            let byte = |index: usize, name, wide| {
                plan.name(
                    plan.cast(ZExt, self.first_byte(self.args[index], name), self.site.ty()),
                    None,
                    wide,
                )
            };
            return Some(plan.name(
                plan.binary(Sub, byte(0, "lhsc", "lhsv"), byte(1, "rhsc", "rhsv")),
                None,
                "chardiff",
            ));
        }
        (q.module.data_layout.is_native_width(8 * size as u32) && self.is_only_tested())
            .then_some(())?;
        let ty = q.module.int_type(8 * size as u32);
        let word = |pointer: Value, name| {
            let constant =
                pointer.as_const().and_then(|it| fold::load(q.module, ty, it)).map(Slot::from);
            let is_aligned = || q.alignment(pointer) >= q.module.preferred_align(ty).bytes();
            constant.or_else(|| {
                is_aligned()
                    .then(|| plan.name(plan.load(ty, pointer, q.module.abi_align(ty)), None, name))
            })
        };
        let differ =
            plan.compare(Predicate::Ne, word(self.args[0], "lhsv")?, word(self.args[1], "rhsv")?);
        Some(plan.cast(ZExt, differ, self.site.ty()))
    }
}
