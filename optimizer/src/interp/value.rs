//! The interpreter's values: bits that are known, bits that are not, pointers and poison.

use smallvec::SmallVec;

use crate::int::Int;
use crate::semantics::float::Format;

/// A value of any type, as its scalars in order. Its type gives it back its shape.
pub(super) type Value = SmallVec<[Scalar; 1]>;

/// An integer, a floating-point number or a pointer; or the set of those that it may be.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) enum Scalar {
    Known(Int),
    /// Some bits are open: from `undef`, `freeze`, fresh memory or a fast-math flag.
    Open(Pattern),
    /// Some NaN; IR does not say which.
    Nan(Format),
    /// An address that remembers its object, even as an integer.
    Pointer(Int, Origin),
    Poison,
}

/// The object that an address was derived from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Origin {
    pub(super) object: u32,
    /// For a stack object, whose place is open: how many low bits of the address its alignment fixes.
    pub(super) fixed_bits: Option<u8>,
    pub(super) provenance: Provenance,
}

/// What a pointer is allowed to access, whatever its address is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Provenance {
    /// An integer, or a pointer made from one: whichever object is at the address.
    Any,
    /// Its own object alone.
    Object {
        /// Tells the object from others, alike in both versions of a function.
        identity: u32,
        /// The innermost `noalias` parameter that the pointer is based on.
        scope: Option<u16>,
    },
}

impl Provenance {
    /// Whether `replacement` may access all that this may.
    pub(super) fn allows(self, replacement: Self) -> bool {
        match (self, replacement) {
            (_, Self::Any) => true,
            (Self::Any, _) => false,
            (Self::Object { identity, .. }, Self::Object { identity: other, .. }) => {
                identity == other
            }
        }
    }
}

/// All the integers that agree with `bits` outside `open`. Open bits are clear in `bits`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Pattern {
    pub(super) bits: Int,
    pub(super) open: Int,
}

impl Pattern {
    pub(super) fn new(bits: &Int, open: Int) -> Self {
        Self { bits: bits.and(&open.not()), open }
    }

    /// The member with every open bit set.
    pub(super) fn highest(&self) -> Int {
        self.bits.or(&self.open)
    }

    /// The member that takes its open bits from `choice`.
    pub(super) fn pick(&self, choice: &Int) -> Int {
        self.bits.or(&self.open.and(choice))
    }

    /// Every member, of which there must be few.
    pub(super) fn members(&self) -> impl Iterator<Item = Int> {
        let next = |subset: &Int| {
            Some(subset.sub(&self.open).and(&self.open)).filter(|next| !next.is_zero())
        };
        std::iter::successors(Some(Int::zero(self.open.width())), next).map(|s| self.bits.or(&s))
    }
}

impl From<Pattern> for Scalar {
    fn from(pattern: Pattern) -> Self {
        if pattern.open.is_zero() { Self::Known(pattern.bits) } else { Self::Open(pattern) }
    }
}

impl Scalar {
    /// Any value of this width, but not poison.
    pub(super) fn any(width: u32) -> Self {
        Self::Open(Pattern { bits: Int::zero(width), open: Int::all_ones(width) })
    }

    pub(super) fn from_bool(value: bool) -> Self {
        Self::Known(Int::from_bool(value))
    }

    /// The bits, if there is no doubt about them.
    pub(super) fn known(&self) -> Option<&Int> {
        match self {
            Self::Known(bits) | Self::Pointer(bits, Origin { fixed_bits: None, .. }) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn provenance(&self) -> Provenance {
        if let Self::Pointer(_, origin) = self { origin.provenance } else { Provenance::Any }
    }

    /// The same bits as an integer, which has no provenance.
    pub(super) fn exposed(&self) -> Self {
        match self {
            Self::Pointer(address, origin) => {
                Self::Pointer(address.clone(), Origin { provenance: Provenance::Any, ..*origin })
            }
            _ => self.clone(),
        }
    }

    /// A pattern that covers all that this may be; `None` for poison.
    pub(super) fn pattern(&self) -> Option<Pattern> {
        Some(match self {
            Self::Known(bits) => Pattern::new(bits, Int::zero(bits.width())),
            Self::Open(pattern) => pattern.clone(),
            Self::Nan(format) => {
                let exponent = format.infinity().to_bits();
                Pattern::new(&exponent, exponent.not())
            }
            Self::Pointer(address, origin) => {
                let fixed = origin.fixed_bits.map_or(address.width(), u32::from);
                Pattern::new(address, Int::low_mask(address.width(), fixed).not())
            }
            Self::Poison => return None,
        })
    }

    /// A scalar that covers both. Poison may be replaced by anything, so it covers everything.
    pub(super) fn merge(&self, other: &Self) -> Self {
        match (self.pattern(), other.pattern()) {
            _ if self == other => self.clone(),
            // A pattern cannot hold two provenances.
            (Some(a), Some(_)) if self.provenance() != other.provenance() => {
                Self::any(a.bits.width())
            }
            (Some(a), Some(b)) => {
                Pattern::new(&a.bits, a.bits.xor(&b.bits).or(&a.open).or(&b.open)).into()
            }
            _ => Self::Poison,
        }
    }

    /// Null may access nothing, though it is a plain number here.
    fn allows_provenance_of(&self, replacement: &Self) -> bool {
        let is_null = |it: &Self| matches!(it, Self::Known(bits) if bits.is_zero());
        match self {
            Self::Open(_) => true,
            _ if is_null(self) => true,
            _ if is_null(replacement) => self.provenance() == Provenance::Any,
            _ => self.provenance().allows(replacement.provenance()),
        }
    }

    /// Whether an optimizer may put `replacement`, which has nothing open, in this one's place.
    pub(super) fn allows(&self, replacement: &Self) -> bool {
        match (self, self.pattern(), replacement.known()) {
            (_, None, _) => true,
            (_, _, None) => false,
            (Self::Nan(format), _, Some(bits)) => format.read(bits).is_nan(),
            (_, Some(pattern), Some(bits)) => {
                bits.width() == pattern.bits.width()
                    && pattern.pick(bits) == *bits
                    && self.allows_provenance_of(replacement)
            }
        }
    }
}

/// Scalars side by side in one string of bits, as `bitcast` and memory see them.
pub(super) struct Packed {
    pub(super) bits: Int,
    pub(super) open: Int,
    pub(super) poison: Int,
}

impl Packed {
    pub(super) fn zero(width: u32) -> Self {
        Self { bits: Int::zero(width), open: Int::zero(width), poison: Int::zero(width) }
    }

    /// On a big-endian target the first lane is the most significant.
    pub(super) fn from_lanes(lanes: &[Scalar], lane_width: u32, big_endian: bool) -> Self {
        let count = lanes.len() as u32;
        let mut packed = Self::zero(count * lane_width);
        for (index, lane) in (0..).zip(lanes) {
            let offset = lane_offset(index, count, big_endian) * lane_width;
            match lane.pattern() {
                Some(pattern) => {
                    packed.bits = packed.bits.insert(offset, &pattern.bits);
                    packed.open = packed.open.insert(offset, &pattern.open);
                }
                None => packed.poison = packed.poison.insert(offset, &Int::all_ones(lane_width)),
            }
        }
        packed
    }

    /// A lane with any poison bit is poison.
    pub(super) fn to_lanes(&self, count: u32, lane_width: u32, big_endian: bool) -> Value {
        let lane = |index| {
            let offset = lane_offset(index, count, big_endian) * lane_width;
            let field = |of: &Int| of.extract(offset, lane_width);
            match field(&self.poison).is_zero() {
                true => Pattern::new(&field(&self.bits), field(&self.open)).into(),
                false => Scalar::Poison,
            }
        };
        (0..count).map(lane).collect()
    }
}

fn lane_offset(index: u32, count: u32, big_endian: bool) -> u32 {
    if big_endian { count - 1 - index } else { index }
}
