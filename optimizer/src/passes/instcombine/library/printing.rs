//! Formatted output whose format is simple enough for a plainer function.

use super::super::Change;
use super::Call;
use crate::analysis::library::{Libc, Libc::*, int_type, size_type};
use crate::ir::{Align, AttrKind, Intrinsic as I, Opcode::*, Type, Value};
use crate::plan::Slot;

impl Call<'_> {
    pub(super) fn print(self, function: Libc) -> Option<Change> {
        let (q, plan, args) = (self.q, self.plan, self.args);
        let effect = match function {
            Sprintf | Snprintf => return self.print_to_buffer(function == Snprintf),
            Printf if q.constant_string(args[0])?.is_empty() => {
                return Some(self.returning(self.number(0)));
            }
            Fwrite if self.constant(1)? == 0 || self.constant(2)? == 0 => {
                return Some(self.returning(self.number(0)));
            }
            // The plainer functions return something else.
            _ if !self.is_unused() => return None,
            Printf => match (&q.constant_string(args[0])?[..], &args[1..]) {
                (b"%%", _) => self.put(Putchar, &[self.int(b'%')]),
                (b"%s", &[string, ..]) if q.constant_string(string)?.is_empty() => {
                    return Some(Change::Supersede(Vec::new(), None));
                }
                (b"%s", &[string, ..]) => self.put_text(&q.constant_string(string)?),
                (b"%c", &[byte, ..]) => self.put(Putchar, &[self.as_int(byte, false)?]),
                (b"%s\n", &[string, ..]) => self.put(Puts, &[string.into()]),
                (text, _) => self.put_text(Some(text).filter(|it| !it.contains(&b'%'))?),
            },
            Puts => q
                .constant_string(args[0])?
                .is_empty()
                .then(|| self.put(Putchar, &[self.int(b'\n')]))?,
            Fprintf => match (&q.constant_string(args[1])?[..], &args[2..]) {
                (text, []) if !text.contains(&b'%') => self.write(args[1], text.len(), args[0]),
                (b"%c", &[byte, ..]) => {
                    self.put(Fputc, &[self.as_int(byte, true)?, args[0].into()])
                }
                (b"%s", &[string, ..]) => self.put(Fputs, &[string.into(), args[0].into()]),
                _ => None,
            },
            Fputs
                if [AttrKind::OptSize, AttrKind::MinSize]
                    .into_iter()
                    .any(|it| q.module.attrs_of(q.func).function.has(it)) =>
            {
                None
            }
            Fputs => self.write(args[0], q.string_length(args[0])?, args[1]),
            _ => (self.constant(1)? == 1 && self.constant(2)? == 1).then(|| {
                let byte = plan.name(
                    plan.cast(SExt, self.first_byte(args[0], "char"), int_type(q.module)),
                    None,
                    "chari",
                );
                self.plan.library_call(Fputc, int_type(q.module), &[byte, args[3].into()])
            })?,
        };
        Some(Change::Supersede(vec![effect?], None))
    }

    fn as_int(self, value: Value, signed: bool) -> Option<Slot> {
        self.q
            .module
            .is_int(self.q.ty(value))
            .then(|| self.plan.resize(value, int_type(self.q.module), signed))
    }

    fn put(self, function: Libc, args: &[Slot]) -> Option<Slot> {
        self.call(function, int_type(self.q.module), args)
    }

    fn put_text(self, text: &[u8]) -> Option<Slot> {
        match text {
            &[byte] => self.put(Putchar, &[self.int(byte)]),
            [line @ .., b'\n'] => self.put(Puts, &[self.plan.text([line, &[0]].concat())]),
            _ => None,
        }
    }

    fn write(self, text: Value, length: usize, stream: Value) -> Option<Slot> {
        let call = self.call(
            Fwrite,
            size_type(self.q.module),
            &[text.into(), self.plan.size(length), self.plan.size(1), stream.into()],
        )?;
        Some(self.plan.name(call, None, ""))
    }

    fn print_to_buffer(self, is_bounded: bool) -> Option<Change> {
        let (q, plan, to) = (self.q, self.plan, self.args[0]);
        let largest = (1 << (q.width(self.site.value()) - 1)) - 1;
        let room = if is_bounded {
            self.constant(1).filter(|&it| it <= largest)? as usize
        } else {
            usize::MAX
        };
        let (&format, rest) = self.args[1 + usize::from(is_bounded)..].split_first()?;
        let terminate = |at| {
            plan.store(
                self.byte(0),
                plan.name(self.past(to, at), None, if is_bounded { "endptr" } else { "nul" }),
                Align::ONE,
            )
        };
        let copy = |from: Value, size| {
            plan.with_tail_of(
                self.site.inst,
                plan.transfer(I::MemCpy, to.into(), from.into(), plan.size(size)),
            )
        };
        let (text, length) = match (&q.constant_string(format)?[..], rest) {
            (text, []) if !text.contains(&b'%') => (format, text.len()),
            (b"%c", &[byte]) if q.module.is_int(q.ty(byte)) => {
                let stores = match room {
                    0 => Vec::new(),
                    1 => vec![terminate(0)],
                    _ => vec![
                        plan.store(
                            plan.name(plan.resize(byte, Type::I8, false), None, "char"),
                            to,
                            Align::ONE,
                        ),
                        terminate(1),
                    ],
                };
                return Some(Change::Supersede(stores, Some(self.number(1))));
            }
            (b"%s", &[string]) if q.module.is_pointer(q.ty(string)) => {
                match q.string_length(string) {
                    _ if !is_bounded && self.is_unused() => {
                        return Some(Change::Supersede(
                            vec![self.call(Strcpy, q.ty(to), &[to.into(), string.into()])?],
                            None,
                        ));
                    }
                    Some(length) => (string, length),
                    None => {
                        let end = self
                            .call(Stpcpy, q.ty(to), &[to.into(), string.into()])
                            .filter(|_| !is_bounded)?;
                        let [last, first] =
                            [end, to.into()].map(|it| plan.cast(PtrToInt, it, size_type(q.module)));
                        return Some(Change::Supersede(
                            vec![end],
                            Some(plan.resize(plan.binary(Sub, last, first), self.site.ty(), false)),
                        ));
                    }
                }
            }
            _ => return None,
        };
        let effects = match room {
            0 => Vec::new(),
            _ if room > length => vec![copy(text, length + 1)],
            _ => vec![copy(text, room - 1), terminate(room - 1)],
        };
        (length as u64 <= largest)
            .then(|| Change::Supersede(effects, Some(self.number(length as i64))))
    }
}
