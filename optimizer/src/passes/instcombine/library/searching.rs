//! The lengths of strings, and searches in them.

use super::Call;
use crate::analysis::library::{Libc, Libc::*, int_type};
use crate::analysis::values::Expr::*;
use crate::int::Int;
use crate::ir::{Detail, Intrinsic as I, Opcode, Opcode::*, Predicate, Type, Value};
use crate::plan::Slot;

impl Call<'_> {
    pub(super) fn search(self, function: Libc) -> Option<Slot> {
        let (q, plan, text) = (self.q, self.plan, self.args[0]);
        let wanted = self.args.get(1).and_then(|&it| Some(q.module.as_int(it)?.low_u64() as u8));
        match function {
            Strlen => self.length(None),
            Strnlen => self.length(Some(self.args[1])),
            Strchr if self.is_only_compared(Some(text), Predicate::is_equality) => {
                Some(self.if_first_matches(None))
            }
            Strchr => match (q.constant_string(text), wanted) {
                (_, None) => self.call(
                    Memchr,
                    self.site.ty(),
                    &[text.into(), self.args[1].into(), plan.size(q.string_length(text)? + 1)],
                ),
                (Some(string), Some(0)) => Some(self.past(text, string.len())),
                (Some(string), Some(byte)) => {
                    Some(self.found(string.iter().position(|&it| it == byte)))
                }
                (None, Some(0)) => {
                    Some(plan.name(plan.advance(text, self.length_of(text)?), None, "strchr"))
                }
                (None, Some(_)) => None,
            },
            Strrchr => match q.constant_string(text) {
                Some(string) => self.call(
                    Memrchr,
                    self.site.ty(),
                    &[text.into(), self.args[1].into(), plan.size(string.len() + 1)],
                ),
                None => self.call(
                    Strchr,
                    self.site.ty(),
                    &[text.into(), self.int(wanted.filter(|&it| it == 0)?)],
                ),
            },
            Memchr | Memrchr => match self.constant(2) {
                Some(0) => Some(self.null()),
                Some(1) => Some(self.if_first_matches(None)),
                _ if function == Memrchr => self.last_in_bytes(wanted),
                _ if q.is_nonzero(self.args[2])
                    && self.is_only_compared(Some(text), Predicate::is_equality) =>
                {
                    Some(self.if_first_matches(None))
                }
                _ => self.first_in_bytes(wanted),
            },
            _ => self.of_two_strings(function),
        }
    }

    fn length(self, bound: Option<Value>) -> Option<Slot> {
        let (q, plan, text, ty) = (self.q, self.plan, self.args[0], self.site.ty());
        if self.is_only_tested() && bound.is_none_or(|it| q.is_nonzero(it)) {
            return Some(plan.cast(ZExt, self.first_byte(text, "char0"), ty));
        }
        match (bound, bound.and_then(|it| q.module.as_u64(it)), q.string_length(text)) {
            (_, Some(0), _) => Some(self.number(0)),
            (_, Some(1), _) => {
                let is_set = plan.compare(
                    Predicate::Ne,
                    self.first_byte(text, "strnlen.char0"),
                    self.byte(0),
                );
                Some(plan.cast(ZExt, plan.name(is_set, None, "strnlen.char0cmp"), ty))
            }
            (Some(bound), _, length) => {
                Some(plan.call(I::UMin, &[self.number(length? as i64), bound.into()]))
            }
            (None, _, Some(length)) => Some(self.number(length as i64)),
            (None, _, None) => match q.expr(text) {
                Choice(condition, a, b) => Some(plan.select(
                    condition,
                    self.number(q.string_length(a)? as i64),
                    self.number(q.string_length(b)? as i64),
                )),
                _ => self.length_of_suffix(),
            },
        }
    }

    /// `strlen(s + i)` is `strlen(s) - i`, if no other string follows in the array.
    fn length_of_suffix(self) -> Option<Slot> {
        let q = self.q;
        let gep = q.func.defined_by(self.args[0], GetElementPtr)?;
        let (&Detail::Gep(array), &[base, zero, index]) =
            (&q.func.op(gep).detail, q.func.operands(gep))
        else {
            return None;
        };
        (q.is_zero(zero)
            && q.module.element_type(array, 0) == Some(Type::I8)
            && q.module.struct_fields(array).is_none())
        .then_some(())?;
        let bytes = q.constant_bytes(base)?;
        let length = bytes.iter().position(|&it| it == 0)?;
        let is_within = q.known(index).max(false).to_u64().is_some_and(|it| it <= length as u64);
        (is_within || length + 1 == bytes.len() && q.module.as_global(base).is_some()).then(|| {
            self.plan.binary(
                Sub,
                self.number(length as i64),
                self.plan.resize(index, self.site.ty(), true),
            )
        })
    }

    fn found(self, position: Option<usize>) -> Slot {
        position.map_or(self.null(), |it| self.past(self.args[0], it))
    }

    fn wanted_byte(self) -> Slot {
        self.plan.cast(Opcode::Trunc, self.args[1], Type::I8)
    }

    fn size_is(self, predicate: Predicate, bound: usize) -> Slot {
        self.plan.compare(predicate, self.args[2], self.plan.size(bound))
    }

    fn if_first_matches(self, first: Option<u8>) -> Slot {
        let (plan, text) = (self.plan, self.args[0]);
        let byte = first.map_or_else(|| self.first_byte(text, ""), |it| self.byte(it));
        let matches =
            plan.name(plan.compare(Predicate::Eq, byte, self.wanted_byte()), None, "char0cmp");
        let matches = if first.is_some() {
            plan.logical(And, self.size_is(Predicate::Ne, 0), matches)
        } else {
            matches
        };
        plan.select(matches, text, self.null())
    }

    /// The position if the search goes that far, and null otherwise.
    fn if_reached(self, position: usize) -> Slot {
        let falls_short =
            self.plan.name(self.size_is(Predicate::Ule, position), None, "memchr.cmp");
        self.plan.select(falls_short, self.null(), self.past(self.args[0], position))
    }

    fn first_in_bytes(self, wanted: Option<u8>) -> Option<Slot> {
        let (plan, text) = (self.plan, self.args[0]);
        let mut bytes = self.q.constant_bytes(text)?;
        if let Some(byte) = wanted {
            return Some(
                bytes
                    .iter()
                    .position(|&it| it == byte)
                    .map_or(self.null(), |it| self.if_reached(it)),
            );
        }
        bytes.truncate(self.constant(2).map_or(usize::MAX, |it| it as usize));
        let Some(&first) = bytes.first() else { return Some(self.null()) };
        let change = bytes.iter().position(|&it| it != first);
        if change.is_some_and(|at| bytes[at..].iter().any(|&it| it != bytes[at])) {
            return match self.constant(2) {
                None => self
                    .is_only_compared(Some(text), Predicate::is_equality)
                    .then(|| self.if_first_matches(Some(first))),
                Some(_) => self.membership(&bytes),
            };
        }
        // There are at most two runs of equal bytes.
        let byte = self.wanted_byte();
        let second = change.map_or(self.null(), |at| {
            let matches = plan.logical(
                And,
                self.size_is(Predicate::Ugt, at),
                plan.compare(Predicate::Eq, byte, self.byte(bytes[at])),
            );
            plan.name(plan.select(matches, self.past(text, at), self.null()), None, "memchr.sel1")
        });
        let is_first = plan.compare(Predicate::Eq, self.byte(first), byte);
        Some(plan.name(
            plan.select(plan.binary(And, self.size_is(Predicate::Ne, 0), is_first), text, second),
            None,
            "memchr.sel2",
        ))
    }

    /// Whether a byte is in a set, as a test of one bit, where only that is asked.
    fn membership(self, set: &[u8]) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let width = (u32::from(*set.iter().max()?).max(7) + 1).next_power_of_two();
        (self.is_only_tested() && q.module.data_layout.native_widths.iter().any(|&it| it >= width))
            .then_some(())?;
        let constant = |int| q.module.const_scalar(int);
        let members = set
            .iter()
            .fold(Int::zero(width), |all, &it| all.or(&Int::single_bit(width, it.into())));
        let byte = plan.binary(
            And,
            plan.resize(self.args[1], q.module.int_type(width), false),
            constant(Int::from_u64(width, 0xff)),
        );
        let is_small = plan.name(
            plan.compare(Predicate::Ult, byte, constant(Int::from_u64(width, width.into()))),
            None,
            "memchr.bounds",
        );
        let bit =
            plan.binary(And, plan.binary(Shl, constant(Int::one(width)), byte), constant(members));
        let is_set = plan.name(
            plan.compare(Predicate::Ne, bit, constant(Int::zero(width))),
            None,
            "memchr.bits",
        );
        Some(plan.cast(
            IntToPtr,
            plan.name(plan.logical(And, is_small, is_set), None, "memchr"),
            self.site.ty(),
        ))
    }

    fn last_in_bytes(self, wanted: Option<u8>) -> Option<Slot> {
        let (plan, text) = (self.plan, self.args[0]);
        let mut bytes = self.q.constant_bytes(text)?;
        let Some(&first) = bytes.first() else { return Some(self.null()) };
        if let Some(size) = self.constant(2) {
            (size <= bytes.len() as u64).then(|| bytes.truncate(size as usize))?;
        }
        if let Some(byte) = wanted {
            match bytes.iter().rposition(|&it| it == byte) {
                Some(at) if self.constant(2).is_none() && bytes[..at].contains(&byte) => {}
                Some(at) => return Some(self.if_reached(at)),
                None => return Some(self.null()),
            }
        }
        bytes.iter().all(|&it| it == first).then_some(())?;
        let matches = plan.logical(
            And,
            self.size_is(Predicate::Ne, 0),
            plan.compare(Predicate::Eq, self.byte(first), self.wanted_byte()),
        );
        let last = plan.name(
            plan.advance(text, plan.binary(Sub, self.args[2], plan.size(1))),
            None,
            "memrchr.ptr_plus",
        );
        Some(plan.name(plan.select(matches, last, self.null()), None, "memrchr.sel"))
    }

    fn of_two_strings(self, function: Libc) -> Option<Slot> {
        let (q, text) = (self.q, self.args[0]);
        let (first, second) = (q.constant_string(text), q.constant_string(self.args[1]));
        let count = |string: &[u8], set: &[u8], inside| {
            string.iter().take_while(|it| set.contains(it) == inside).count()
        };
        let find_byte = |byte| {
            self.call(
                Strchr,
                self.site.ty(),
                &[text.into(), q.module.const_i64(int_type(q.module), byte as i8 as i64).into()],
            )
        };
        match (function, first.as_deref(), second.as_deref()) {
            (Strstr, _, Some([])) => Some(text.into()),
            (Strstr, ..) if text == self.args[1] => Some(text.into()),
            (Strstr, Some(string), Some(part)) => {
                Some(self.found(string.windows(part.len()).position(|it| it == part)))
            }
            (Strpbrk, Some([]), _) | (Strpbrk, _, Some([])) => Some(self.null()),
            (Strpbrk, Some(string), Some(set)) => {
                Some(self.found(string.iter().position(|it| set.contains(it))))
            }
            (Strstr | Strpbrk, _, Some(&[byte])) => find_byte(byte),
            (Strspn | Strcspn, Some([]), _) | (Strspn, _, Some([])) => Some(self.number(0)),
            (Strspn | Strcspn, Some(string), Some(set)) => {
                Some(self.number(count(string, set, function == Strspn) as i64))
            }
            (Strcspn, _, Some([])) => self.length_of(text),
            _ => None,
        }
    }
}
