//! Memory: objects far apart, each a sparse array of bytes that remember poison, open bits and pointers.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::noalias::Scopes;
use super::value::{Origin, Packed, Provenance, Scalar, Value};
use super::{Step, Stop};
use crate::int::Int;
use crate::random::Random;
use crate::semantics::float::Format;

/// The most bytes that one `memcpy` or `memset` may touch.
const MAX_TRANSFER: u64 = 1 << 16;

/// `open` and `poison` are masks of bits.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(super) struct Byte {
    pub(super) bits: u8,
    open: u8,
    poison: u8,
    origin: Option<Origin>,
}

impl Byte {
    pub(super) const OPEN: Self = Self { bits: 0, open: !0, poison: 0, origin: None };

    pub(super) fn known(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }

    /// Open bits, counting all of a stack address.
    fn unsettled(self) -> u8 {
        if self.origin.is_some_and(|origin| origin.fixed_bits.is_some()) { !0 } else { self.open }
    }

    pub(super) fn is_known(self) -> bool {
        self.unsettled() | self.poison == 0
    }

    /// Whether an optimizer may leave `replacement` in this one's place.
    pub(super) fn allows(self, replacement: Self) -> bool {
        let differing = (self.bits ^ replacement.bits | replacement.open) & !self.unsettled();
        let may_access_less = self.origin.zip(replacement.origin).is_some_and(|(old, new)| {
            old.provenance != Provenance::Any && !old.provenance.allows(new.provenance)
        });
        (differing | replacement.poison) & !self.poison == 0 && !may_access_less
    }
}

impl fmt::Display for Byte {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            _ if self.poison != 0 => f.write_str("poison"),
            _ if self.unsettled() != 0 => f.write_str("undef"),
            _ if self.origin.is_some() => write!(f, "{:#04x}, of a pointer", self.bits),
            _ => write!(f, "{:#04x}", self.bits),
        }
    }
}

/// What identifies an object from one version of a module to the next.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Name {
    Argument(usize),
    Global(Rc<str>),
    /// What the pointers in seeded memory, and those that external functions return, point to.
    Elsewhere,
    Stack(usize),
}

/// The content of bytes that have not been written.
#[derive(Clone, Copy)]
pub(super) enum Fill {
    Undefined,
    Zero,
    Seeded(u64),
}

pub(super) struct Object {
    pub(super) name: Name,
    pub(super) address: Int,
    pub(super) size: u64,
    pub(super) align: u64,
    pub(super) writable: bool,
    pub(super) live: bool,
    /// External functions may read and write it without being handed a pointer.
    pub(super) shared: bool,
    fill: Fill,
    bytes: FxHashMap<u64, Byte>,
    /// What each written byte held first, for objects that outlive the run.
    overwritten: FxHashMap<u64, Byte>,
}

impl Object {
    /// How far into the object `address` is, if it is inside or just past the end.
    pub(super) fn offset_of(&self, address: &Int) -> Option<u64> {
        let same_space = address.width() == self.address.width();
        same_space
            .then(|| address.sub(&self.address).to_u64())
            .flatten()
            .filter(|&o| o <= self.size)
    }

    /// Forgets the content.
    pub(super) fn refill(&mut self, fill: Fill) {
        self.fill = fill;
        self.bytes.clear();
        self.overwritten.clear();
    }
}

/// For each byte written to an object that outlives the run: what it held before, and holds now.
pub(super) type Writes = BTreeMap<(Name, u64), (Byte, Byte)>;

/// A checked place in an object.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) object: u32,
    pub(super) offset: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) struct Memory {
    pub(super) objects: Vec<Object>,
    pub(super) scopes: Scopes,
    big_endian: bool,
    /// An address inside the object named [`Name::Elsewhere`], once there is one.
    pub(super) elsewhere: Option<Int>,
}

impl Memory {
    pub(super) fn new(big_endian: bool) -> Self {
        Self { objects: Vec::new(), scopes: Scopes::default(), big_endian, elsewhere: None }
    }

    /// Makes an object at an address that depends on its name alone, so that removing one object
    /// does not move the others.
    pub(super) fn allocate(
        &mut self,
        name: Name,
        width: u32,
        size: u64,
        align: u64,
        fill: Fill,
    ) -> Step<u32> {
        let align_bits = align.trailing_zeros().max((width / 4).min(12));
        if width < 16 || align_bits + 4 > width || u128::from(size) >> (width.min(64) - 3) != 0 {
            return Err(Stop::unsupported("an object too large for its address space"));
        }
        let scattered = Random::keyed(0, &name).uniform(width).lshr(3);
        let address =
            scattered.or(&Int::single_bit(width, width - 3)).lshr(align_bits).shl(align_bits);
        let shared = !matches!(name, Name::Stack(_));
        let (bytes, overwritten) = Default::default();
        self.objects.push(Object {
            name,
            address,
            size,
            align,
            writable: true,
            live: true,
            shared,
            fill,
            bytes,
            overwritten,
        });
        Ok(self.objects.len() as u32 - 1)
    }

    pub(super) fn object(&self, index: u32) -> &Object {
        &self.objects[index as usize]
    }

    pub(super) fn object_mut(&mut self, index: u32) -> &mut Object {
        &mut self.objects[index as usize]
    }

    /// Where a pointer points, if inside or just past its object. One made from a plain integer
    /// belongs to whichever object is there.
    pub(super) fn find(&self, pointer: &Scalar) -> Option<Place> {
        let within = |object, address| {
            Some(Place { object, offset: self.object(object).offset_of(address)? })
        };
        match pointer {
            Scalar::Pointer(address, origin) if origin.provenance != Provenance::Any => {
                within(origin.object, address)
            }
            Scalar::Pointer(address, _) | Scalar::Known(address) => {
                (0..self.objects.len() as u32).find_map(|o| within(o, address))
            }
            _ => None,
        }
    }

    /// Checks that `size` bytes may be accessed through `pointer`.
    pub(super) fn locate(
        &self,
        pointer: &Scalar,
        size: u64,
        align: u64,
        access: Access,
    ) -> Step<Place> {
        if matches!(pointer, Scalar::Open(_)) {
            return Err(Stop::Undecided);
        }
        let place = self.find(pointer).ok_or(Stop::Undefined("an access outside any object"))?;
        let object = self.object(place.object);
        let low_bits = pointer.pattern().map_or(0, |pattern| pattern.highest().low_u64());
        Err(Stop::Undefined(match () {
            _ if size > object.size - place.offset => "an access past the end of an object",
            _ if !object.live => "an access to an object outside its lifetime",
            _ if access == Access::Write && !object.writable => "a write to read-only memory",
            _ if !low_bits.is_multiple_of(align) => "a misaligned access",
            _ => return Ok(place),
        }))
    }

    /// Like [`Self::locate`], for an access that really happens.
    pub(super) fn touch(
        &mut self,
        pointer: &Scalar,
        size: u64,
        align: u64,
        access: Access,
    ) -> Step<Place> {
        let place = self.locate(pointer, size, align, access)?;
        self.scopes.note(pointer, place, size, access).map(|()| place)
    }

    fn byte(&self, object: &Object, offset: u64) -> Byte {
        object.bytes.get(&offset).copied().unwrap_or_else(|| match object.fill {
            Fill::Undefined => Byte::OPEN,
            Fill::Zero => Byte::default(),
            Fill::Seeded(seed) => Byte { bits: self.seeded_byte(seed, offset), ..Byte::default() },
        })
    }

    /// The seed also chooses what kind of array the object is, so that loads see telling values.
    fn seeded_byte(&self, seed: u64, offset: u64) -> u8 {
        let element = |width: u32| Random::keyed(seed, offset / u64::from(width / 8));
        let value = match (seed % 8, &self.elsewhere) {
            (0, _) => element(32).float(Format::Single).to_bits(),
            (1, _) => element(64).float(Format::Double).to_bits(),
            (2 | 3, Some(base)) => base.offset(16 * i64::from(element(base.width()).below(4))),
            (4, _) => element(8).int(8),
            (5, _) => element(32).int(32),
            (6, _) => element(64).int(64),
            _ => element(8).uniform(8),
        };
        let size = u64::from(value.width() / 8);
        let index = if self.big_endian { size - 1 - offset % size } else { offset % size };
        value.lshr(8 * index as u32).low_u64() as u8
    }

    pub(super) fn read(&self, place: Place, size: u64) -> Vec<Byte> {
        let object = self.object(place.object);
        (place.offset..place.offset + size).map(|offset| self.byte(object, offset)).collect()
    }

    pub(super) fn write(&mut self, place: Place, bytes: &[Byte]) {
        if !matches!(self.object(place.object).name, Name::Stack(_)) {
            for (offset, old) in (place.offset..).zip(self.read(place, bytes.len() as u64)) {
                self.object_mut(place.object).overwritten.entry(offset).or_insert(old);
            }
        }
        self.initialize(place, bytes);
    }

    /// Sets bytes without counting that as something the program did.
    pub(super) fn initialize(&mut self, place: Place, bytes: &[Byte]) {
        self.object_mut(place.object).bytes.extend((place.offset..).zip(bytes.iter().copied()));
    }

    pub(super) fn check_transfer(size: &Int) -> Step<u64> {
        size.to_u64().filter(|&size| size <= MAX_TRANSFER).ok_or(Stop::OutOfFuel)
    }

    /// What has been written to the objects that `wanted` accepts.
    pub(super) fn writes(&self, wanted: impl Fn(&Object) -> bool) -> Writes {
        let mut writes = Writes::new();
        for object in self.objects.iter().filter(|object| wanted(object)) {
            for (&offset, &old) in &object.overwritten {
                writes.insert((object.name.clone(), offset), (old, self.byte(object, offset)));
            }
        }
        writes
    }

    /// The bytes of one scalar, or of a vector whose lanes are not whole bytes. Spare bits are open.
    pub(super) fn encode(&self, lanes: &[Scalar], lane_width: u32) -> Vec<Byte> {
        if let [Scalar::Pointer(address, origin)] = lanes {
            let mut bytes = self.encode(&[Scalar::Known(address.clone())], lane_width);
            bytes.iter_mut().for_each(|byte| byte.origin = Some(*origin));
            return bytes;
        }
        let packed = Packed::from_lanes(lanes, lane_width, self.big_endian);
        let (width, padded) = (packed.bits.width(), packed.bits.width().next_multiple_of(8));
        let open = packed.open.zext(padded).or(&Int::high_mask(padded, padded - width));
        // The padding of a poison value is poison too, so that a store of one may be dropped.
        let poison =
            if packed.poison.is_all_ones() { packed.poison.sext(padded) } else { packed.poison };
        let [bits, open, poison] = [packed.bits, open, poison].map(|x| x.to_le_bytes());
        let byte =
            |i: usize| Byte { bits: bits[i], open: open[i], poison: poison[i], origin: None };
        let mut bytes: Vec<Byte> = (0..bits.len()).map(byte).collect();
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }

    /// The inverse of [`Self::encode`].
    pub(super) fn decode(&self, bytes: &[Byte], count: u32, lane_width: u32) -> Value {
        let join = |field: fn(&Byte) -> u8| {
            let mut fields: Vec<u8> = bytes.iter().map(field).collect();
            if self.big_endian {
                fields.reverse();
            }
            Int::from_le_bytes(count * lane_width, &fields)
        };
        let bits = join(|byte| byte.bits);
        if let Some(origin) = bytes[0].origin
            && count == 1
            && bytes.iter().all(|byte| byte.origin == Some(origin))
            && self.object(origin.object).address.width() == bits.width()
        {
            return smallvec::smallvec![Scalar::Pointer(bits, origin)];
        }
        let packed =
            Packed { bits, open: join(|byte| byte.unsettled()), poison: join(|byte| byte.poison) };
        packed.to_lanes(count, lane_width, self.big_endian)
    }
}
