//! `printf` and its kin. What is seen from outside is the text, whichever function wrote it.

use smallvec::smallvec;

use super::machine::{Machine, decided};
use super::memory::Access;
use super::value::{Scalar, Value};
use super::{Step, Stop};
use crate::analysis::library::{Libc, Libc::*};
use crate::int::Int;

impl Machine<'_> {
    /// `None` for a format with conversions other than `%s`, `%c` and `%%`.
    pub(super) fn print(
        &mut self,
        function: Libc,
        width: u32,
        args: &[Value],
    ) -> Step<Option<Value>> {
        let number = |index: usize| Ok(decided(&args[index][0])?.low_u64());
        let text = match function {
            Printf => self.format(args)?,
            Fprintf | Sprintf => self.format(&args[1..])?,
            Snprintf => self.format(&args[2..])?,
            Puts => Some([self.string(&args[0][0], u64::MAX)?, vec![b'\n']].concat()),
            Fputs => Some(self.string(&args[0][0], u64::MAX)?),
            Fwrite => {
                Some(self.bytes_until(&args[0][0], None, number(1)?.saturating_mul(number(2)?))?)
            }
            _ => Some(vec![number(0)? as u8]),
        };
        if function == Sprintf || function == Snprintf && number(1)? != 0 {
            self.memory.locate(&args[0][0], 1, 1, Access::Write)?;
        }
        let Some(text) = text else { return Ok(None) };
        let stream = match function {
            Fprintf => &args[..1],
            Fputs | Fputc | Fwrite => &args[args.len() - 1..],
            _ => &[],
        };
        for source in args[1..]
            .iter()
            .flatten()
            .filter(|it| matches!((function, it), (Sprintf | Snprintf, Scalar::Pointer(..))))
        {
            self.forbid_overlap(&args[0][0], text.len() as u64 + 1, source, text.len() as u64 + 1)?;
        }
        match function {
            Sprintf => self.put_bytes(&args[0][0], &[&text[..], &[0]].concat())?,
            Snprintf => {
                if let Some(room) = number(1)?.checked_sub(1) {
                    let kept = &text[..room.min(text.len() as u64) as usize];
                    self.put_bytes(&args[0][0], &[kept, &[0]].concat())?;
                }
            }
            _ if text.is_empty() => {}
            _ => self.observe(format!("the output \"{}\"", text.escape_ascii()), stream, false),
        }
        let result = match function {
            Puts | Fputs => return Ok(Some(smallvec![Scalar::any(width)])),
            Putchar | Fputc => text[0].into(),
            Fwrite if !text.is_empty() => number(2)?,
            _ => text.len() as u64,
        };
        Ok(Some(smallvec![Scalar::Known(Int::from_u64(width, result))]))
    }

    fn format(&mut self, args: &[Value]) -> Step<Option<Vec<u8>>> {
        let mut format = self.string(&args[0][0], u64::MAX)?.into_iter();
        let (mut text, mut args) = (Vec::new(), args[1..].iter().flatten());
        let mut next = || args.next().ok_or(Stop::Undefined("a format lacks an argument"));
        while let Some(byte) = format.next() {
            match (byte == b'%').then(|| format.next()) {
                None | Some(Some(b'%')) => text.push(byte),
                Some(Some(b'c')) => text.push(decided(next()?)?.low_u64() as u8),
                Some(Some(b's')) => text.extend(self.string(next()?, u64::MAX)?),
                Some(_) => return Ok(None),
            }
        }
        Ok(Some(text))
    }
}
