//! The x86 intrinsics that move bytes: `pshufb`, packs, and shifts by whole bytes.

use super::provenance::{Byte, Tracer, ZERO, shifted, sizes};
use crate::ir::{Function, Inst, Module, Opcode, Type, Value};

/// These instructions work on each 128 bits separately.
const BLOCK: usize = 16;

/// The name of a called x86 intrinsic after its extension's, such as `pshuf.b.128`.
fn operation<'m>(module: &'m Module, func: &Function, call: Inst) -> Option<&'m str> {
    let callee =
        module.called_function(func, call).filter(|_| func.opcode(call) == Opcode::Call)?;
    let (extension, rest) =
        module.global(callee).name.strip_prefix("llvm.x86.")?.split_once('.')?;
    matches!(extension, "sse2" | "ssse3" | "sse41" | "avx2" | "avx512").then_some(rest)
}

/// A call of `pshufb`.
pub(crate) struct ByteShuffle {
    pub(crate) source: Value,
    pub(crate) selectors: Value,
}

impl ByteShuffle {
    pub(crate) fn of(module: &Module, func: &Function, call: Inst) -> Option<Self> {
        let (ty, &[source, selectors]) = (func.ty(call), func.call_args(call)) else { return None };
        let fits = operation(module, func, call)?.starts_with("pshuf.b")
            && module.scalar_type(ty) == Type::I8
            && (module.vector_len(ty)? as usize).is_multiple_of(BLOCK)
            && [source, selectors].map(|it| func.ty(it)) == [ty; 2];
        fits.then_some(Self { source, selectors })
    }

    /// The byte of the source that a selector picks for byte `at`; `None` if it picks zero.
    pub(crate) fn pick(at: usize, selector: u8) -> Option<usize> {
        (selector < 0x80).then_some(at / BLOCK * BLOCK + usize::from(selector) % BLOCK)
    }
}

pub(super) fn trace(tracer: &Tracer, call: Inst) -> Option<Vec<Byte>> {
    let (module, func) = (tracer.module, tracer.func);
    if let Some(shuffle) = ByteShuffle::of(module, func, call) {
        return shuffle_bytes(tracer, &shuffle);
    }
    let &[a, b] = func.call_args(call) else { return None };
    let (lane, size) = sizes(module, func.ty(a)).filter(|it| it.1.is_multiple_of(BLOCK))?;
    match operation(module, func, call)?.split('.').next()? {
        name @ ("pslli" | "psrli") => {
            shifted(&tracer.bytes(a)?, lane, &vec![module.as_u64(b)?; size / lane], name == "pslli")
        }
        name @ ("packuswb" | "packusdw" | "packsswb" | "packssdw") if matches!(lane, 2 | 4) => {
            let (a, b) = (tracer.bytes(a)?, tracer.bytes(b)?);
            let blocks = a.chunks(BLOCK).zip(b.chunks(BLOCK)).flat_map(<[&[Byte]; 2]>::from);
            let lanes = blocks.flat_map(|block| block.chunks_exact(lane));
            let narrowed: Option<Vec<_>> =
                lanes.map(|it| saturate(it, name.starts_with("packss"))).collect();
            Some(narrowed?.concat())
        }
        _ => None,
    }
}

fn shuffle_bytes(tracer: &Tracer, shuffle: &ByteShuffle) -> Option<Vec<Byte>> {
    let (source, selectors) = (tracer.bytes(shuffle.source)?, tracer.bytes(shuffle.selectors)?);
    let written = tracer.module.const_lanes(shuffle.selectors);
    let byte = |(at, selector): (usize, Byte)| match selector {
        Byte::Poison => Some(Byte::Poison),
        // An undef selector may pick anything, and zero ties the result to no vector.
        _ if written.as_ref().is_some_and(|it| tracer.module.is_undef_or_poison(it[at])) => {
            Some(ZERO)
        }
        Byte::Known(selector) => {
            Some(ByteShuffle::pick(at, selector).map_or(ZERO, |it| source[it]))
        }
        Byte::Of(..) => None,
    };
    selectors.into_iter().enumerate().map(byte).collect()
}

/// The half of a signed lane that a pack keeps, if the lane is a constant or is known to fit.
fn saturate(lane: &[Byte], signed: bool) -> Option<Vec<Byte>> {
    let (low, high) = lane.split_at(lane.len() / 2);
    if lane.contains(&Byte::Poison) {
        return Some(vec![Byte::Poison; low.len()]);
    }
    if high.iter().all(|&it| it == ZERO)
        && (!signed || matches!(low.last(), Some(Byte::Known(..0x80))))
    {
        return Some(low.to_vec());
    }
    let known =
        |byte: &Byte| if let Byte::Known(byte) = byte { Some(i64::from(*byte)) } else { None };
    let bits = lane.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | known(byte)?))?;
    let (spare, limit) = (64 - 8 * lane.len(), 1i64 << (8 * low.len()));
    let (least, most) = if signed { (-limit / 2, limit / 2 - 1) } else { (0, limit - 1) };
    let clamped = (bits << spare >> spare).clamp(least, most);
    Some(clamped.to_le_bytes()[..low.len()].iter().copied().map(Byte::Known).collect())
}
