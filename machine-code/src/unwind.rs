//! What the tables for exceptions say about a function. `catch (A)` and `catch (B)` differ only here.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EndianSlice, FrameDescriptionEntry, LittleEndian,
    Pointer, Reader, UnwindContext, UnwindSection, X86_64,
};

use crate::code::{Body, Reference, Use};
use crate::image::Image;
use crate::{Unreadable, hash, mix};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub(crate) type Frame<'a> = FrameDescriptionEntry<Bytes<'a>>;

/// The encodings of `DW_EH_PE_*` that compilers use.
const OMITTED: u8 = 0xff;
const ULEB128: u8 = 0x01;
const UNSIGNED_4: u8 = 0x03;
const RELATIVE_SIGNED_4: u8 = 0x1b;
const INDIRECT: u8 = 0x80;
/// Stops a damaged list that leads back to itself.
const MOST_CLAUSES: usize = 1000;

pub(crate) struct Frames<'a> {
    section: EhFrame<Bytes<'a>>,
    bases: BaseAddresses,
    /// In order of address.
    pub all: Vec<Frame<'a>>,
}

impl<'a> Frames<'a> {
    pub fn read(image: &Image<'a>) -> Result<Self, Unreadable> {
        let (bytes, address) =
            image.named(".eh_frame").map_or((&[][..], 0), |it| (it.bytes, it.range.start));
        let section = EhFrame::new(bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(address);
        let (mut entries, mut all) = (section.entries(&bases), Vec::new());
        while let Some(entry) = entries.next().map_err(|_| Unreadable::Unusual)? {
            if let CieOrFde::Fde(partial) = entry {
                all.push(partial.parse(EhFrame::cie_from_offset).map_err(|_| Unreadable::Unusual)?);
            }
        }
        all.retain(|frame| frame.len() > 0);
        all.sort_by_key(Frame::initial_address);
        Ok(Self { section, bases, all })
    }

    pub fn within(&self, start: u64, end: u64) -> &[Frame<'a>] {
        let first = |address| self.all.partition_point(|it| it.initial_address() < address);
        &self.all[first(start)..first(end)]
    }

    /// Whether the stack at `address` may be as it was on entry, which a tail call needs.
    pub fn may_be_empty_at(&self, frames: &[Frame<'a>], address: u64) -> bool {
        let Some(frame) = frames.iter().find(|frame| frame.contains(address)) else { return true };
        let mut context = UnwindContext::new();
        let row = frame.unwind_info_for_address(&self.section, &self.bases, &mut context, address);
        let on_entry = CfaRule::RegisterAndOffset { register: X86_64::RSP, offset: 8 };
        row.map_or(true, |row| *row.cfa() == on_entry)
    }
}

/// Adds the handlers in `frame` to the function that starts at `start`.
pub(crate) fn add_handlers(image: &Image, frame: &Frame, start: u64, body: &mut Body) {
    let offset = frame.initial_address() - start;
    body.hash = mix(body.hash, offset);
    if let Some(Pointer::Direct(target) | Pointer::Indirect(target)) = frame.personality() {
        body.references.push(Reference { target, how: Use::Address });
    }
    match frame.lsda() {
        None | Some(Pointer::Direct(0)) => {}
        Some(Pointer::Direct(table)) => {
            body.is_opaque |= read_handlers(image, table, offset, body).is_none();
        }
        Some(Pointer::Indirect(_)) => body.is_opaque = true,
    }
}

fn read_handlers(image: &Image, address: u64, offset: u64, body: &mut Body) -> Option<()> {
    let bytes = image.bytes_from(address);
    let from = |at: usize| Some(Bytes::new(bytes.get(at..)?, LittleEndian));
    let position = |reader: &Bytes| bytes.len() - reader.len();
    let mut reader = from(0)?;
    // Otherwise its handlers are in another function.
    (reader.read_u8().ok()? == OMITTED).then_some(())?;
    let type_encoding = reader.read_u8().ok()?;
    let types_end = match type_encoding {
        OMITTED => 0,
        _ => (reader.read_uleb128().ok()? as usize).checked_add(position(&reader))?,
    };
    let site_encoding = reader.read_u8().ok()?;
    let length = reader.read_uleb128().ok()? as usize;
    let mut sites = reader.split(length).ok()?;
    body.hash = mix(body.hash, hash(sites.slice()));
    let mut actions = Vec::new();
    while !sites.is_empty() {
        let mut number = || match site_encoding {
            ULEB128 => sites.read_uleb128().ok(),
            UNSIGNED_4 => sites.read_u32().ok().map(u64::from),
            _ => None,
        };
        let [_, _, landing_pad] = [number()?, number()?, number()?];
        body.add_label(offset.checked_add(landing_pad).filter(|_| landing_pad > 0).unwrap_or(0));
        actions.extend((sites.read_uleb128().ok()? as usize).checked_sub(1));
    }
    actions.sort_unstable();
    actions.dedup();
    let add_type = |index: u64, body: &mut Body| {
        let at = types_end.checked_sub((index as usize).checked_mul(4)?)?;
        let value = from(at)?.read_i32().ok()?;
        let target = match type_encoding & !INDIRECT {
            RELATIVE_SIGNED_4 => (address + at as u64).wrapping_add_signed(value.into()),
            UNSIGNED_4 => value as u64,
            _ => return None,
        };
        // Zero catches everything.
        body.hash = mix(body.hash, mix(index, (value == 0).into()));
        body.references.extend((value != 0).then_some(Reference { target, how: Use::Address }));
        Some(())
    };
    for action in actions {
        let mut next = Some(position(&reader).checked_add(action)?);
        for _ in 0..MOST_CLAUSES {
            let Some(at) = next else { break };
            let mut clause = from(at)?;
            let filter = clause.read_sleb128().ok()?;
            body.hash = mix(body.hash, filter as u64);
            if filter > 0 {
                add_type(filter as u64, body)?;
            } else if filter < 0 {
                let mut allowed = from(types_end.checked_add(!filter as usize)?)?;
                while let index @ 1.. = allowed.read_uleb128().ok()? {
                    add_type(index, body)?;
                }
            }
            let (here, step) = (position(&clause), clause.read_sleb128().ok()?);
            next = if step == 0 { None } else { Some(here.checked_add_signed(step as isize)?) };
        }
        next.is_none().then_some(())?;
    }
    Some(())
}
