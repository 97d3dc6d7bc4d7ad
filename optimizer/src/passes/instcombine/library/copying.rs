//! Copies of strings and of blocks of memory, checked and plain.

use super::super::Change;
use super::Call;
use crate::analysis::library::{Libc, Libc::*, size_type};
use crate::ir::{Align, Attr, AttrKind, Intrinsic as I, Opcode, Opcode::*, Predicate, Type, Value};
use crate::plan::Slot;

/// The longest string that is made to pad a shorter one with zeros.
const MAX_PADDED: u64 = 128;

impl Call<'_> {
    pub(super) fn copy(self, function: Libc) -> Option<Change> {
        let (q, plan) = (self.q, self.plan);
        let (&to, &from) = (self.args.first()?, self.args.get(1)?);
        let end = |length| {
            if matches!(function, Stpcpy | StpcpyChk) { self.past(to, length) } else { to.into() }
        };
        let done = |effect, result: Slot| Some(Change::Supersede(vec![effect], Some(result)));
        match function {
            Memcpy | Memmove => done(
                self.transfer(
                    if function == Memcpy { I::MemCpy } else { I::MemMove },
                    from,
                    self.args[2],
                ),
                to.into(),
            ),
            Mempcpy => {
                done(self.transfer(I::MemCpy, from, self.args[2]), plan.advance(to, self.args[2]))
            }
            Memset => done(
                self.transfer(I::MemSet, plan.cast(Opcode::Trunc, from, Type::I8), self.args[2]),
                to.into(),
            ),
            Bcopy => Some(Change::Supersede(
                vec![plan.with_tail_of(
                    self.site.inst,
                    plan.transfer(I::MemMove, from.into(), to.into(), self.args[2].into()),
                )],
                None,
            )),
            Strcpy | StrcpyChk if to == from => Some(self.returning(to)),
            Stpcpy if self.is_unused() => {
                done(self.call(Strcpy, self.site.ty(), &[to.into(), from.into()])?, to.into())
            }
            Stpcpy | StpcpyChk if to == from => {
                Some(self.returning(plan.advance(to, self.length_of(from)?)))
            }
            Strcpy | Stpcpy => {
                let length = q.string_length(from)?;
                done(self.transfer(I::MemCpy, from, plan.size(length + 1)), end(length))
            }
            Strncat if self.constant(2) == Some(0) => Some(self.returning(to)),
            Strcat | Strncat => match q.string_length(from)? {
                0 => Some(self.returning(to)),
                length if function == Strcat || self.constant(2)? >= length as u64 => {
                    let end = plan.name(plan.advance(to, self.length_of(to)?), None, "endptr");
                    done(
                        plan.transfer(I::MemCpy, end, from.into(), plan.size(length + 1)),
                        to.into(),
                    )
                }
                _ => None,
            },
            Strncpy | Stpncpy => self.padded_copy(function == Stpncpy),
            Memccpy => self.copy_up_to_byte(),
            _ => self.without_check(function),
        }
    }

    /// An intrinsic that writes to the first argument, and keeps what the call says of its pointers.
    fn transfer(self, intrinsic: I, from: impl Into<Slot>, size: impl Into<Slot>) -> Slot {
        let from = from.into();
        let transfer = self.plan.transfer(intrinsic, self.args[0].into(), from, size.into());
        let old = self.q.func.op(self.site.inst).call();
        self.plan.amend_call(self.plan.with_tail_of(self.site.inst, transfer), |new| {
            for index in
                0..if from == self.args[1].into() && intrinsic != I::MemSet { 2 } else { 1 }
            {
                let attrs = old.iter().flat_map(|it| it.attrs.param(index).iter());
                attrs
                    .filter(|it| **it != Attr::from(AttrKind::Returned))
                    .for_each(|it| new.attrs.add_to_param(index, it.clone()));
            }
        })
    }

    fn padded_copy(self, returns_end: bool) -> Option<Change> {
        let (q, plan, [to, from]) = (self.q, self.plan, [self.args[0], self.args[1]]);
        let (effect, end) = match (self.constant(2), q.string_length(from)) {
            (Some(0), _) => return Some(self.returning(to)),
            (Some(1), _) => {
                let byte = self.first_byte(from, "stxncpy.char0");
                let store = plan.store(byte, to, Align::ONE);
                let is_set = plan.name(
                    plan.compare(Predicate::Ne, byte, self.byte(0)),
                    None,
                    "stpncpy.char0cmp",
                );
                let step = plan.name(
                    plan.cast(ZExt, is_set, size_type(q.module)),
                    None,
                    "stpncpy.sel.idx",
                );
                (store, plan.name(plan.advance(to, step), None, "stpncpy.sel"))
            }
            (_, Some(0)) => (self.transfer(I::MemSet, self.byte(0), self.args[2]), to.into()),
            (Some(size), Some(length)) => {
                let source = if size <= length as u64 + 1 {
                    from.into()
                } else {
                    let mut padded = q.constant_string(from).filter(|_| size <= MAX_PADDED)?;
                    padded.resize(size as usize + 1, 0);
                    plan.text(padded)
                };
                (
                    self.transfer(I::MemCpy, source, self.args[2]),
                    plan.name(self.past(to, length.min(size as usize)), None, "endptr"),
                )
            }
            _ => return None,
        };
        Some(Change::Supersede(vec![effect], Some(if returns_end { end } else { to.into() })))
    }

    fn copy_up_to_byte(self) -> Option<Change> {
        let (plan, [to, from]) = (self.plan, [self.args[0], self.args[1]]);
        let limit = self.constant(3)?;
        if limit == 0 {
            return Some(self.returning(self.null()));
        }
        let (bytes, stop) =
            (self.q.constant_bytes(from)?, self.q.module.as_int(self.args[2])?.low_u64() as u8);
        let (size, result) =
            match bytes.iter().position(|&it| it == stop).filter(|&at| (at as u64) < limit) {
                Some(at) => (at + 1, self.past(to, at + 1)),
                None => {
                    (Some(limit as usize).filter(|_| limit <= bytes.len() as u64)?, self.null())
                }
            };
        let copy = plan.with_tail_of(
            self.site.inst,
            plan.transfer(I::MemCpy, to.into(), from.into(), plan.size(size)),
        );
        Some(Change::Supersede(vec![copy], Some(result)))
    }

    /// A `__*_chk` function is the plain one if its object's size is unknown, or is plainly enough.
    fn without_check(self, function: Libc) -> Option<Change> {
        let (q, (&room, args)) = (self.q, self.args.split_last()?);
        let holds = |size: Value| {
            size == room
                || q.module
                    .as_u64(size)
                    .zip(q.module.as_u64(room))
                    .is_some_and(|(size, room)| size <= room)
        };
        let holds_string = |string| {
            q.string_length(string)
                .zip(q.module.as_u64(room))
                .is_some_and(|(length, room)| (length as u64) < room)
        };
        let (plain, fits) = match function {
            MemcpyChk => (Memcpy, holds(args[2])),
            MemmoveChk => (Memmove, holds(args[2])),
            MemsetChk => (Memset, holds(args[2])),
            MempcpyChk => (Mempcpy, holds(args[2])),
            MemccpyChk => (Memccpy, holds(args[3])),
            StrncpyChk => (Strncpy, holds(args[2])),
            StpncpyChk => (Stpncpy, holds(args[2])),
            StrcpyChk => (Strcpy, holds_string(args[1])),
            StpcpyChk => (Stpcpy, holds_string(args[1])),
            StrlenChk => (Strlen, holds_string(args[0])),
            StrcatChk => (Strcat, false),
            StrncatChk => (Strncat, false),
            _ => return None,
        };
        if fits || q.is_all_ones(room) {
            return match plain {
                Memcpy | Memmove | Memset => self.copy(plain),
                _ => {
                    let call = self.call(
                        plain,
                        self.site.ty(),
                        &args.iter().map(|&it| it.into()).collect::<Vec<_>>(),
                    )?;
                    Some(Change::Supersede(vec![call], Some(call)))
                }
            };
        }
        let length = q.string_length(*args.get(1)?).filter(|_| matches!(plain, Strcpy | Stpcpy))?;
        let copy = self.call(
            MemcpyChk,
            self.site.ty(),
            &[args[0].into(), args[1].into(), self.plan.size(length + 1), room.into()],
        )?;
        Some(Change::Supersede(
            vec![copy],
            Some(if plain == Stpcpy { self.past(args[0], length) } else { copy }),
        ))
    }
}
