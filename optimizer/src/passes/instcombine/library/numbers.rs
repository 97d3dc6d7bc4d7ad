//! Functions of integers and of characters, and numbers read from constant strings.

use super::super::Change;
use super::Call;
use crate::analysis::library::{Libc, Libc::*};
use crate::ir::{Intrinsic as I, Opcode::*, Predicate};
use crate::plan::Slot;

impl Call<'_> {
    pub(super) fn of_integer(self, function: Libc) -> Option<Slot> {
        let (q, plan, x, ty) = (self.q, self.plan, self.args[0], self.site.ty());
        let (number, yes) = (|it| q.number(x, it), Slot::from(q.module.const_bool(true)));
        let is_below = |value, bound, name| {
            plan.cast(
                ZExt,
                plan.name(plan.compare(Predicate::Ult, value, number(bound)), None, name),
                ty,
            )
        };
        Some(match function {
            Abs | Labs | Llabs => plan.call(I::Abs, &[x.into(), yes]),
            IsDigit => is_below(
                plan.name(plan.binary(Sub, x, number(b'0'.into())), None, "isdigittmp"),
                10,
                "isdigit",
            ),
            IsAscii => is_below(x.into(), 128, "isascii"),
            ToAscii => plan.binary(And, x, number(127)),
            _ => {
                (q.width(x) >= 8).then_some(())?;
                let place = plan.binary(
                    Add,
                    plan.name(plan.call(I::Cttz, &[x.into(), yes]), None, "cttz"),
                    number(1),
                );
                let place = plan.resize(place, ty, false);
                plan.select(plan.compare(Predicate::Ne, x, number(0)), place, self.number(0))
            }
        })
    }

    /// Only a string that is a number to its end, and in range, is read: others may set `errno`.
    pub(super) fn parse_number(self, function: Libc) -> Option<Change> {
        let (q, text) = (self.q, self.args[0]);
        let end = self.args.get(1).copied().filter(|&it| !q.module.is_zero(it));
        end.is_none_or(|it| q.is_nonzero(it)).then_some(())?;
        let string = q.constant_string(text)?;
        let base = if self.args.len() == 3 { self.constant(2)? } else { 10 };
        let number = whole_number(&string, u32::try_from(base).ok()?)?;
        let width = Some(q.width(self.site.value())).filter(|&it| it <= 64)?;
        let fits = match function {
            Strtoul | Strtoull => number.unsigned_abs() >> width == 0,
            _ => (-(1 << (width - 1))..1 << (width - 1)).contains(&number),
        };
        let store = end.map(|end| {
            self.plan.store(self.past(text, string.len()), end, q.module.abi_align(q.ty(text)))
        });
        fits.then(|| Change::Supersede(Vec::from_iter(store), Some(self.number(number as i64))))
    }
}

/// A base of 0 is told by the prefix.
fn whole_number(text: &[u8], base: u32) -> Option<i128> {
    let text =
        std::str::from_utf8(text).ok()?.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    let (digits, base) = match (base, hexadecimal) {
        (0 | 16, Some(digits)) => (digits, 16),
        (0, None) => (digits, if digits.starts_with('0') { 8 } else { 10 }),
        (2..=36, None) => (digits, base),
        _ => return None,
    };
    let magnitude =
        i128::from(u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
