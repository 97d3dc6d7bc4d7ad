//! Calls of the C library that constants decide, or that a simpler call or an intrinsic can do.

mod comparing;
mod copying;
mod math;
mod numbers;
mod printing;
mod searching;

pub(super) use math::fold_intrinsic;

use super::transfers::{least_size, note_access, note_size};
use super::{Change, Site};
use crate::analysis::library::{Libc, Libc::*, int_type, size_type};
use crate::analysis::values::Query;
use crate::ir::{Align, Opcode, Predicate, TailKind, Type, Value};
use crate::plan::{Plan, Slot};

/// A call of a known function.
#[derive(Clone, Copy)]
struct Call<'a> {
    site: &'a Site<'a>,
    q: Query<'a>,
    plan: &'a Plan<'a>,
    args: &'a [Value],
}

pub(super) fn fold(site: &Site) -> Option<Change> {
    let q = site.q;
    let info = q
        .func
        .op(site.inst)
        .call()
        .filter(|it| it.bundles.is_empty() && q.func.opcode(site.inst) == Opcode::Call)?;
    let function = Libc::of(q.module, q.func, site.inst)
        .filter(|_| info.tail.is_none_or(|it| it == TailKind::Tail))?;
    let call = Call::at(site);
    call.describe_arguments(function).or_else(|| match function {
        _ if function.is_math() => call.math(function),
        Strlen | Strnlen | Strchr | Strrchr | Memchr | Memrchr | Strpbrk | Strspn | Strcspn
        | Strstr => call.search(function).map(|it| call.returning(it)),
        Strcmp | Strncmp | Memcmp | Bcmp => call.comparison(function).map(|it| call.returning(it)),
        Printf | Fprintf | Sprintf | Snprintf | Puts | Fputs | Fwrite => call.print(function),
        Abs | Labs | Llabs | Ffs | Ffsl | Ffsll | IsDigit | IsAscii | ToAscii => {
            call.of_integer(function).map(|it| call.returning(it))
        }
        Atoi | Atol | Atoll | Strtol | Strtoll | Strtoul | Strtoull => call.parse_number(function),
        _ => call.copy(function),
    })
}

impl<'a> Call<'a> {
    fn at(site: &'a Site<'a>) -> Self {
        Self { site, q: site.q, plan: site.plan, args: site.q.func.call_args(site.inst) }
    }

    /// Notes in attributes which arguments the function is sure to access, and how far.
    fn describe_arguments(self, function: Libc) -> Option<Change> {
        let q = self.q;
        let least = |index: usize| least_size(q, self.args[index]);
        let one_if = |index| least(index).map(|_| 1);
        let accessed = match function {
            Strlen | Strchr | Strrchr | Puts | Printf => [Some(1), None],
            Strcmp | Strcpy | Strcat | Strstr | Sprintf => [Some(1); 2],
            Strncat => [Some(1), one_if(2)],
            Strnlen | Snprintf => [one_if(1), None],
            Memchr => [one_if(2), None],
            Strncmp | Strncpy | Stpncpy => [one_if(2); 2],
            Memrchr | Memset => [least(2), None],
            Memcmp | Memcpy | Memmove => [least(2); 2],
            _ => return None,
        };
        let strings: &[usize] = match function {
            Strcmp | Strncmp => &[0, 1],
            Strcpy | Strcat | Strncat | Strncpy | Stpncpy => &[1],
            _ => &[],
        };
        self.site.with_attributes(|attrs| {
            for (index, bytes) in accessed.into_iter().enumerate() {
                let Some(bytes) = bytes else { continue };
                note_access(q, attrs, index, bytes);
                // A string that lacks its zero may still be read in part.
                let has_size = |&length: &usize| {
                    self.args[index].as_inst().is_some()
                        && matches!(function, Strcmp | Strcpy | Strcat)
                        || q.readable_bytes(self.args[index]) > length as u64
                };
                if let Some(length) = q
                    .string_length(self.args[index])
                    .filter(has_size)
                    .filter(|_| strings.contains(&index))
                {
                    note_size(q, attrs, index, length as u64 + 1);
                }
            }
        })
    }

    fn returning(self, result: impl Into<Slot>) -> Change {
        Change::Supersede(Vec::new(), Some(result.into()))
    }

    fn is_unused(self) -> bool {
        self.q.func.is_unused(self.site.inst)
    }

    /// A constant of the result's type.
    fn number(self, number: i64) -> Slot {
        self.q.module.const_i64(self.site.ty(), number).into()
    }

    fn null(self) -> Slot {
        self.q.module.const_zero(self.site.ty()).into()
    }

    fn constant(self, index: usize) -> Option<u64> {
        self.q.module.as_u64(self.args[index])
    }

    fn int(self, number: u8) -> Slot {
        self.q.module.const_i64(int_type(self.q.module), number.into()).into()
    }

    fn byte(self, byte: u8) -> Slot {
        self.q.module.const_i64(Type::I8, byte.into()).into()
    }

    fn first_byte(self, pointer: Value, name: &'static str) -> Slot {
        self.plan.name(self.plan.load(Type::I8, pointer, Align::ONE), None, name)
    }

    fn past(self, pointer: Value, bytes: usize) -> Slot {
        self.plan.advance(pointer, self.plan.size(bytes))
    }

    /// Another function of the library, called as this one is.
    fn call(self, function: Libc, result: Type, args: &[Slot]) -> Option<Slot> {
        Some(
            self.plan.with_tail_of(self.site.inst, self.plan.library_call(function, result, args)?),
        )
    }

    fn length_of(self, string: Value) -> Option<Slot> {
        self.plan.library_call(Strlen, size_type(self.q.module), &[string.into()])
    }

    /// Whether the result is only compared with `other`, by predicates that pass the test.
    fn is_only_compared(self, other: Option<Value>, test: impl Fn(Predicate) -> bool) -> bool {
        let is_other = |it| other.map_or(self.q.module.is_zero(it), |other| other == it);
        !self.is_unused()
            && self.q.func.uses(self.site.inst).all(|used| {
                self.q.func.opcode(used.user) == Opcode::ICmp
                    && self.q.func.op(used.user).predicate().is_some_and(&test)
                    && is_other(self.q.func.operand(used.user, 1 - used.index))
            })
    }

    fn is_only_tested(self) -> bool {
        self.is_only_compared(None, Predicate::is_equality)
    }
}
