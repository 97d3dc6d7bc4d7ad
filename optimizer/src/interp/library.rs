//! The C library, written from its specification. `errno` is not modelled.

use smallvec::smallvec;

use super::machine::{Machine, decided};
use super::memory::{Access, Byte, Fill, Memory, Name};
use super::value::{Pattern, Scalar, Value};
use super::{Step, Stop};
use crate::analysis::library::{Libc, Libc::*};
use crate::int::Int;
use crate::ir::{Flags, Function, Inst, Opcode, Type};

const UNLIMITED: u64 = u64::MAX;

fn count(value: &Value) -> Step<u64> {
    Ok(decided(&value[0])?.low_u64())
}

impl Machine<'_> {
    /// `None` for a call that is best treated as one of an unknown function.
    pub(super) fn library_call(
        &mut self,
        func: &Function,
        inst: Inst,
        function: Libc,
        args: &[Value],
    ) -> Step<Option<Value>> {
        let op = func.op(inst);
        let width = self.module.int_width(op.ty).unwrap_or(1);
        let number = |it: u64| Scalar::Known(Int::from_u64(width, it));
        let first = &args[0][0];
        if let Some(plain) = unchecked_form(function) {
            return self.checked_call(func, inst, plain, args);
        }
        let result = match function {
            _ if function.is_math() => return self.math(function, op, args).map(Some),
            Printf | Fprintf | Sprintf | Snprintf | Puts | Putchar | Fputs | Fputc | Fwrite => {
                return self.print(function, width, args);
            }
            Abs | Labs | Llabs => match decided(first)? {
                x if x.is_signed_min() => return Err(Stop::Undefined("abs overflows")),
                x => Scalar::Known(x.abs()),
            },
            Ffs | Ffsl | Ffsll => {
                let x = decided(first)?;
                number(if x.is_zero() { 0 } else { u64::from(x.trailing_zeros()) + 1 })
            }
            IsDigit => number((48..58).contains(&count(&args[0])?).into()),
            IsAscii => number((count(&args[0])? < 128).into()),
            ToAscii => number(count(&args[0])? & 127),
            Atoi | Atol | Atoll => self.parse_number(first, None, 10, width, true)?,
            Strtol | Strtoll | Strtoul | Strtoull => {
                let (end, base) = (Some(&args[1][0]), count(&args[2])?);
                self.parse_number(first, end, base, width, matches!(function, Strtol | Strtoll))?
            }
            Strlen => number(self.string(first, UNLIMITED)?.len() as u64),
            Strnlen => number(self.string(first, count(&args[1])?)?.len() as u64),
            Strspn | Strcspn => {
                let set = self.string(&args[1][0], UNLIMITED)?;
                let goes_on = |it: &&u8| set.contains(it) == (function == Strspn);
                number(self.string(first, UNLIMITED)?.iter().take_while(goes_on).count() as u64)
            }
            Strchr | Strrchr | Memchr | Memrchr | Strpbrk | Strstr => {
                let found = self.search(function, args)?;
                self.past_or_null(first, found)?
            }
            Strcmp | Strncmp | Memcmp | Bcmp => {
                let difference = Int::from_i64(width, self.difference(function, args)?);
                let is_with_zero = |user| {
                    func.opcode(user) == Opcode::ICmp && self.module.is_zero(func.operand(user, 1))
                };
                // Only the sign is specified.
                match difference.is_zero() || func.users(inst).all(is_with_zero) {
                    true => Scalar::Known(difference),
                    false if function == Bcmp => Scalar::any(width),
                    false => Pattern::new(&difference, Int::signed_max(width)).into(),
                }
            }
            Bcopy => {
                return self.copy(&args[1][0], first, count(&args[2])?).map(|()| Some(smallvec![]));
            }
            _ => self.copying_call(function, args)?,
        };
        Ok(Some(smallvec![result]))
    }

    /// The last argument is the size of the destination, and too small a one ends the program.
    fn checked_call(
        &mut self,
        func: &Function,
        inst: Inst,
        plain: Libc,
        args: &[Value],
    ) -> Step<Option<Value>> {
        let (room, args) = args.split_last().expect("the signature fits");
        let mut length = |index: usize| Ok(self.string(&args[index][0], UNLIMITED)?.len() as u64);
        let needed = match plain {
            Strlen => length(0)? + 1,
            Strcpy | Stpcpy => length(1)? + 1,
            Strcat => length(0)? + length(1)? + 1,
            Strncat => length(0)? + length(1)?.min(count(&args[2])?) + 1,
            _ => count(&args[args.len() - 1])?,
        };
        if needed > count(room)? {
            self.observe("a failed size check".into(), &[], false);
            return Err(Stop::Exited);
        }
        self.library_call(func, inst, plain, args)
    }

    fn past(&self, pointer: &Scalar, bytes: u64) -> Step<Scalar> {
        let width = pointer.pattern().ok_or(Stop::Undefined("a pointer is poison"))?.bits.width();
        self.advance(pointer, &[Int::from_u64(width, bytes)], Flags::NONE)
            .map_err(|_| Stop::Undecided)
    }

    fn past_or_null(&self, pointer: &Scalar, bytes: Option<usize>) -> Step<Scalar> {
        let null = Scalar::Known(Int::zero(self.module.data_layout.pointer_bits(0)));
        bytes.map_or(Ok(null), |it| self.past(pointer, it as u64))
    }

    fn byte_at(&mut self, pointer: &Scalar, index: u64) -> Step<u8> {
        self.spend(1)?;
        let place = self.memory.touch(&self.past(pointer, index)?, 1, 1, Access::Read)?;
        let byte = self.memory.read(place, 1)[0];
        if byte.is_known() { Ok(byte.bits) } else { Err(Stop::Undecided) }
    }

    /// At most `limit` bytes, up to the first that is `end`.
    pub(super) fn bytes_until(
        &mut self,
        pointer: &Scalar,
        end: Option<u8>,
        limit: u64,
    ) -> Step<Vec<u8>> {
        let mut bytes = Vec::new();
        for index in 0..limit {
            match self.byte_at(pointer, index)? {
                byte if Some(byte) == end => break,
                byte => bytes.push(byte),
            }
        }
        Ok(bytes)
    }

    pub(super) fn string(&mut self, pointer: &Scalar, limit: u64) -> Step<Vec<u8>> {
        self.bytes_until(pointer, Some(0), limit)
    }

    pub(super) fn put_bytes(&mut self, pointer: &Scalar, bytes: &[u8]) -> Step<()> {
        if !bytes.is_empty() {
            let place = self.memory.touch(pointer, bytes.len() as u64, 1, Access::Write)?;
            self.memory.write(place, &Vec::from_iter(bytes.iter().copied().map(Byte::known)));
        }
        Ok(())
    }

    fn copy(&mut self, to: &Scalar, from: &Scalar, size: u64) -> Step<()> {
        if Memory::check_transfer(&Int::from_u64(64, size))? != 0 {
            let from = self.memory.touch(from, size, 1, Access::Read)?;
            let to = self.memory.touch(to, size, 1, Access::Write)?;
            self.memory.write(to, &self.memory.read(from, size));
        }
        Ok(())
    }

    pub(super) fn forbid_overlap(
        &self,
        to: &Scalar,
        written: u64,
        from: &Scalar,
        read: u64,
    ) -> Step<()> {
        match (self.memory.find(to), self.memory.find(from)) {
            (Some(to), Some(from))
                if to.object == from.object
                    && to.offset < from.offset.saturating_add(read)
                    && from.offset < to.offset.saturating_add(written) =>
            {
                Err(Stop::Undefined("the ranges of a copy overlap"))
            }
            _ => Ok(()),
        }
    }

    fn search(&mut self, function: Libc, args: &[Value]) -> Step<Option<usize>> {
        let text = &args[0][0];
        if matches!(function, Strpbrk | Strstr) {
            let (text, other) =
                (self.string(text, UNLIMITED)?, self.string(&args[1][0], UNLIMITED)?);
            return Ok(match function {
                Strpbrk => text.iter().position(|it| other.contains(it)),
                _ => (0..=text.len()).find(|&at| text[at..].starts_with(&other)),
            });
        }
        let wanted = count(&args[1])? as u8;
        let bytes = match function {
            Memchr => {
                let limit = count(&args[2])?;
                let before = self.bytes_until(text, Some(wanted), limit)?.len();
                return Ok(((before as u64) < limit).then_some(before));
            }
            Memrchr => self.bytes_until(text, None, count(&args[2])?)?,
            _ => [self.string(text, UNLIMITED)?, vec![0]].concat(),
        };
        let mut places = (0..bytes.len()).filter(|&at| bytes[at] == wanted);
        Ok(if function == Strchr { places.next() } else { places.next_back() })
    }

    fn difference(&mut self, function: Libc, args: &[Value]) -> Step<i64> {
        let limit = args.get(2).map_or(Ok(UNLIMITED), count)?;
        let end = matches!(function, Strcmp | Strncmp).then_some(0);
        let mut read = |index: usize| self.bytes_until(&args[index][0], end, limit);
        let (a, b) = (read(0)?, read(1)?);
        Ok(a.cmp(&b) as i64)
    }

    fn copying_call(&mut self, function: Libc, args: &[Value]) -> Step<Scalar> {
        let (to, from) = (&args[0][0], &args[1][0]);
        let limit = args[2..].last().map_or(Ok(UNLIMITED), count)?;
        let whole = || Memory::check_transfer(&Int::from_u64(64, limit)).map(|it| it as usize);
        match function {
            Memset => self.put_bytes(to, &vec![count(&args[1])? as u8; whole()?])?,
            Memmove => self.copy(to, from, limit)?,
            Memcpy | Mempcpy => {
                self.forbid_overlap(to, limit, from, limit)?;
                self.copy(to, from, limit)?;
                return self.past(to, if function == Mempcpy { limit } else { 0 });
            }
            Memccpy => {
                let before = self.bytes_until(from, Some(count(&args[2])? as u8), limit)?.len();
                let size = limit.min(before as u64 + 1);
                self.forbid_overlap(to, size, from, size)?;
                self.copy(to, from, size)?;
                return self.past_or_null(to, ((before as u64) < limit).then_some(before + 1));
            }
            _ => {
                let mut text = self.string(from, limit)?;
                let length = text.len();
                let appends = matches!(function, Strcat | Strncat);
                let start = if appends { self.string(to, UNLIMITED)?.len() as u64 } else { 0 };
                text.resize(
                    if matches!(function, Strncpy | Stpncpy) { whole()? } else { length + 1 },
                    0,
                );
                self.forbid_overlap(
                    to,
                    start + text.len() as u64,
                    from,
                    limit.min(length as u64 + 1),
                )?;
                self.put_bytes(&self.past(to, start)?, &text)?;
                if matches!(function, Stpcpy | Stpncpy) {
                    return self.past(to, length as u64);
                }
            }
        }
        Ok(to.clone())
    }

    /// Only for text that begins with a number in range; anything else may set `errno`.
    fn parse_number(
        &mut self,
        start: &Scalar,
        end: Option<&Scalar>,
        base: u64,
        width: u32,
        signed: bool,
    ) -> Step<Scalar> {
        let text = self.string(start, UNLIMITED)?.to_ascii_lowercase();
        let blanks = text.iter().take_while(|it| matches!(it, b' ' | 9..=13)).count();
        let negative = text.get(blanks) == Some(&b'-');
        let mut at = blanks + usize::from(matches!(text.get(blanks), Some(b'-' | b'+')));
        let base = match (base, &text[at..]) {
            (0 | 16, [b'0', b'x', digit, ..]) if digit.is_ascii_hexdigit() => {
                at += 2;
                16
            }
            (0, [b'0', ..]) => 8,
            (0, _) => 10,
            (2..=36, _) => base as u32,
            _ => return Err(Stop::Undecided),
        };
        let digits =
            Vec::from_iter(text[at..].iter().map_while(|&it| char::from(it).to_digit(base)));
        let add = |sum: u128, &digit| sum.checked_mul(base.into())?.checked_add(u128::from(digit));
        let fits = |it: &u128| {
            it.saturating_sub((signed && negative).into())
                .checked_shr(width - u32::from(signed))
                .unwrap_or(0)
                == 0
        };
        let size = digits.iter().try_fold(0, add).filter(fits).filter(|_| !digits.is_empty());
        let size = Int::from_u128(width, size.ok_or(Stop::Undecided)?);
        if let Some(end) = end.filter(|it| !it.known().is_some_and(Int::is_zero)) {
            let rest = self.past(start, (at + digits.len()) as u64)?;
            let ty = self.module.pointer_to(Type::I8, 0);
            self.store(ty, &[rest], end, self.module.abi_align(ty).bytes())?;
        }
        Ok(Scalar::Known(if negative { size.neg() } else { size }))
    }

    /// Memory from the heap, whose address is as open as one on the stack. There is always enough.
    pub(super) fn allocate_heap(
        &mut self,
        width: u32,
        size: u64,
        align: u64,
        fill: Fill,
    ) -> Step<Value> {
        let name = Name::Stack(self.memory.objects.len());
        let object = self.memory.allocate(name, width, size, align, fill)?;
        self.heap.push(object);
        Ok(smallvec![self.pointer_to(object)])
    }

    pub(super) fn release_heap(&mut self, pointer: &Value) {
        match self.memory.find(&pointer[0]).filter(|it| self.heap.contains(&it.object)) {
            Some(place) => self.memory.object_mut(place.object).live = false,
            None if pointer[0].known().is_some_and(Int::is_zero) => {}
            None => {
                self.observe("a release of memory".into(), std::slice::from_ref(pointer), false)
            }
        }
    }
}

fn unchecked_form(function: Libc) -> Option<Libc> {
    Libc::named(function.row().0.strip_prefix("__")?.strip_suffix("_chk")?)
}
