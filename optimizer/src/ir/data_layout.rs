//! The `target datalayout` string, and the sizes and alignments that follow from it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Align, Module, Text, Type, TypeData};

#[derive(Clone, Copy, Debug)]
struct Alignments {
    abi: Align,
    preferred: Align,
}

impl Alignments {
    fn both(align: Align) -> Self {
        Self { abi: align, preferred: align }
    }

    fn of_bytes(abi: u64, preferred: u64) -> Self {
        Self { abi: Align::at_least(abi), preferred: Align::at_least(preferred) }
    }
}

#[derive(Clone, Copy, Debug)]
struct PointerSpec {
    bits: u32,
    index_bits: u32,
    align: Alignments,
}

/// A sorted table from a width or an address space to what the layout says of it.
type Specs<T> = std::collections::BTreeMap<u32, T>;

struct StructLayout {
    offsets: Vec<u64>,
    size: u64,
    align: Align,
}

pub(crate) struct DataLayout {
    pub(crate) text: Text,
    pub(crate) big_endian: bool,
    /// The integer widths that the target's registers have.
    pub(crate) native_widths: Vec<u32>,
    pub(crate) alloca_address_space: u32,
    pub(crate) program_address_space: u32,
    pub(crate) globals_address_space: u32,
    pub(crate) non_integral_address_spaces: Vec<u32>,
    ints: Specs<Alignments>,
    floats: Specs<Alignments>,
    vectors: Specs<Alignments>,
    pointers: Specs<PointerSpec>,
    aggregates: Alignments,
    structs: RefCell<FxHashMap<Type, Rc<StructLayout>>>,
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |bits: u32| (bits, Alignments::both(Align::at_least(u64::from(bits) / 8)));
        let mut ints: Specs<_> = [1, 8, 16, 32].map(natural).into();
        ints.insert(64, Alignments::of_bytes(4, 8));
        let pointer = PointerSpec { bits: 64, index_bits: 64, align: Alignments::of_bytes(8, 8) };
        Self {
            text: Text::default(),
            big_endian: false,
            native_widths: Vec::new(),
            alloca_address_space: 0,
            program_address_space: 0,
            globals_address_space: 0,
            non_integral_address_spaces: Vec::new(),
            ints,
            floats: Specs::new(),
            vectors: Specs::new(),
            pointers: [(0, pointer)].into(),
            aggregates: Alignments::of_bytes(1, 8),
            structs: RefCell::default(),
        }
    }
}

impl DataLayout {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.into(), ..Self::default() };
        for spec in text.split('-').filter(|_| !text.is_empty()) {
            layout
                .apply(spec)
                .ok_or_else(|| format!("invalid specification '{spec}' in datalayout string"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, spec: &str) -> Option<()> {
        if let Some(spaces) = spec.strip_prefix("ni:") {
            self.non_integral_address_spaces.extend(numbers(spaces, usize::MAX)?);
            return Some(());
        }
        let (letter, rest) = spec.split_at_checked(1)?;
        if matches!(letter, "m" | "F" | "s") {
            return Some(());
        }
        // LLVM 22 marks pointers that are unstable or have external state; neither kind is integral.
        let unmarked = rest.trim_start_matches(['u', 'e']);
        if letter == "p" && unmarked != rest {
            self.non_integral_address_spaces.extend(numbers(unmarked, 1)?);
            return self.apply(&format!("p{unmarked}"));
        }
        // LLVM ignores whatever follows the fields that it needs.
        let fields = match letter {
            "n" => usize::MAX,
            "p" => 5,
            _ => 3,
        };
        let numbers = numbers(rest, fields)?;
        let (&first, rest) = numbers.split_first()?;
        match letter {
            "e" | "E" => self.big_endian = letter == "E",
            "S" => {}
            "A" => self.alloca_address_space = first,
            "P" => self.program_address_space = first,
            "G" => self.globals_address_space = first,
            "n" => self.native_widths = numbers,
            "a" => self.aggregates = alignments(rest)?,
            "i" => _ = self.ints.insert(first, alignments(rest)?),
            "f" => _ = self.floats.insert(first, alignments(rest)?),
            "v" => _ = self.vectors.insert(first, alignments(rest)?),
            "p" => {
                let (&bits, rest) = rest.split_first()?;
                let index_bits = rest.get(2).copied().unwrap_or(bits);
                let align = alignments(rest).filter(|_| (1..=bits).contains(&index_bits))?;
                self.pointers.insert(first, PointerSpec { bits, index_bits, align });
            }
            _ => return None,
        }
        Some(())
    }

    fn pointer(&self, address_space: u32) -> &PointerSpec {
        self.pointers.get(&address_space).unwrap_or(&self.pointers[&0])
    }

    pub(crate) fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub(crate) fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    pub(crate) fn is_native_width(&self, width: u32) -> bool {
        self.native_widths.contains(&width)
    }
}

/// Numbers between colons, of which a missing one is 0.
fn numbers(text: &str, most: usize) -> Option<Vec<u32>> {
    let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse().ok() };
    text.split(':')
        .take(most)
        .map(|field| number(field).filter(|&value: &u32| value < 1 << 24))
        .collect()
}

fn alignments(bits: &[u32]) -> Option<Alignments> {
    let align =
        |bits: u32| Align::new(u64::from(bits / 8).max(1)).filter(|_| bits.is_multiple_of(8));
    let abi = align(*bits.first()?)?;
    let preferred = bits.get(1).map_or(Some(abi), |&bits| align(bits))?;
    (preferred >= abi).then_some(Alignments { abi, preferred })
}

/// Sizes are `None` for types that have none, and for those whose size is known only at run time.
impl Module {
    pub(crate) fn size_in_bits(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Ptr { address_space, .. } => {
                Some(self.data_layout.pointer_bits(*address_space).into())
            }
            TypeData::Vector { element, .. } => {
                Some(self.size_in_bits(*element)? * u64::from(self.vector_len(ty)?))
            }
            TypeData::Array { element, len } => {
                self.alloc_size(*element)?.checked_mul(*len)?.checked_mul(8)
            }
            TypeData::Struct { .. } | TypeData::Named(_) => {
                self.struct_layout(ty)?.size.checked_mul(8)
            }
            _ => self.primitive_bits(ty),
        }
    }

    /// The bytes that a store of `ty` may overwrite.
    pub(crate) fn store_size(&self, ty: Type) -> Option<u64> {
        Some(self.size_in_bits(ty)?.div_ceil(8))
    }

    /// The distance in bytes between elements of an array of `ty`.
    pub(crate) fn alloc_size(&self, ty: Type) -> Option<u64> {
        self.store_size(ty)?.checked_next_multiple_of(self.abi_align(ty).bytes())
    }

    pub(crate) fn field_offset(&self, ty: Type, field: usize) -> Option<u64> {
        self.struct_layout(ty)?.offsets.get(field).copied()
    }

    pub(crate) fn abi_align(&self, ty: Type) -> Align {
        self.alignments(ty).abi
    }

    pub(crate) fn preferred_align(&self, ty: Type) -> Align {
        self.alignments(ty).preferred
    }

    fn alignments(&self, ty: Type) -> Alignments {
        let layout = &self.data_layout;
        let listed_or_natural = |specs: &Specs<Alignments>, bits: u64| {
            let listed = u32::try_from(bits).ok().and_then(|bits| specs.get(&bits).copied());
            listed.unwrap_or(Alignments::both(Align::at_least(bits.div_ceil(8))))
        };
        match self.type_data(ty) {
            TypeData::Int(width) => {
                let wider = layout.ints.range(width..).next();
                *wider.or(layout.ints.last_key_value()).expect("integers have defaults").1
            }
            TypeData::Float(kind) => listed_or_natural(&layout.floats, kind.bits().into()),
            TypeData::Ptr { address_space, .. } => layout.pointer(*address_space).align,
            TypeData::Vector { element, len, .. } => {
                let bits = self.size_in_bits(*element).unwrap_or(0) * u64::from(*len);
                listed_or_natural(&layout.vectors, bits)
            }
            TypeData::X86Mmx => listed_or_natural(&layout.vectors, 64),
            TypeData::X86Amx => Alignments::of_bytes(64, 64),
            TypeData::Array { element, .. } => self.alignments(*element),
            TypeData::Struct { .. } | TypeData::Named(_) => self.struct_alignments(ty),
            TypeData::Target { name, .. } if &**name == "aarch64.svcount" => {
                Alignments::of_bytes(2, 2)
            }
            TypeData::Target { .. } => layout.pointer(0).align,
            _ => Alignments::both(Align::ONE),
        }
    }

    fn struct_alignments(&self, ty: Type) -> Alignments {
        let (fields, packed) = self.struct_fields(ty).unwrap_or((&[], false));
        let of_fields = match self.struct_layout(ty) {
            Some(layout) => layout.align,
            // A struct of scalable vectors has an alignment but no fixed layout.
            None => {
                let vectors = fields.iter().filter(|&&field| self.is_vector(field));
                vectors.map(|&field| self.abi_align(field)).max().unwrap_or(Align::ONE)
            }
        };
        let least = self.data_layout.aggregates;
        let abi = if packed { Align::ONE } else { of_fields.max(least.abi) };
        Alignments { abi, preferred: of_fields.max(least.preferred) }
    }

    fn struct_layout(&self, ty: Type) -> Option<Rc<StructLayout>> {
        if let Some(known) = self.data_layout.structs.borrow().get(&ty) {
            return Some(known.clone());
        }
        let (fields, packed) = self.struct_fields(ty)?;
        let mut layout = StructLayout { offsets: Vec::new(), size: 0, align: Align::ONE };
        for &field in fields {
            let size = self.alloc_size(field)?;
            let align = if packed { Align::ONE } else { self.abi_align(field) };
            let offset = layout.size.checked_next_multiple_of(align.bytes())?;
            layout.offsets.push(offset);
            layout.size = offset.checked_add(size)?;
            layout.align = layout.align.max(align);
        }
        layout.size = layout.size.checked_next_multiple_of(layout.align.bytes())?;
        let layout = Rc::new(layout);
        self.data_layout.structs.borrow_mut().insert(ty, layout.clone());
        Some(layout)
    }
}
