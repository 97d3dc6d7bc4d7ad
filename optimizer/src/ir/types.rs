//! Types: interned in the module, so that two `Type`s are the same type exactly when they are equal.

use super::interner::Interner;
use super::{Module, Text, keyword_enum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Type(u32);

impl Type {
    // In the order in which `Types::default` interns them.
    pub(crate) const VOID: Type = Type(0);
    pub(crate) const LABEL: Type = Type(1);
    pub(crate) const METADATA: Type = Type(2);
    pub(crate) const TOKEN: Type = Type(3);
    /// The opaque pointer in address space 0.
    pub(crate) const PTR: Type = Type(4);
    pub(crate) const I1: Type = Type(5);
    pub(crate) const I8: Type = Type(6);
    pub(crate) const I16: Type = Type(7);
    pub(crate) const I32: Type = Type(8);
    pub(crate) const I64: Type = Type(9);
}

keyword_enum! {
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TypeData {
    Void,
    Label,
    Metadata,
    Token,
    X86Mmx,
    X86Amx,
    Int(u32),
    Float(FloatKind),
    /// `pointee` is set only in modules written with LLVM 14's typed pointers.
    Ptr {
        address_space: u32,
        pointee: Option<Type>,
    },
    Vector {
        element: Type,
        len: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        len: u64,
    },
    /// A literal struct. [`Module::struct_fields`] serves this and `Named` alike.
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// An index into [`Module::named_structs`].
    Named(u32),
    Function(FunctionType),
    Target {
        name: Text,
        types: Box<[Type]>,
        ints: Box<[u32]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionType {
    pub(crate) result: Type,
    pub(crate) params: Box<[Type]>,
    pub(crate) variadic: bool,
}

/// An identified struct type, such as `%pair` or `%0`.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedStruct {
    pub(crate) name: Option<Text>,
    /// `None` while the struct is opaque.
    pub(crate) fields: Option<Box<[Type]>>,
    pub(crate) packed: bool,
}

pub(super) struct Types(Interner<TypeData>);

impl Default for Types {
    fn default() -> Self {
        let interner = Interner::default();
        let ptr = TypeData::Ptr { address_space: 0, pointee: None };
        let special = [TypeData::Void, TypeData::Label, TypeData::Metadata, TypeData::Token, ptr];
        for data in special.into_iter().chain([1, 8, 16, 32, 64].map(TypeData::Int)) {
            interner.intern(data);
        }
        Self(interner)
    }
}

impl Module {
    pub(crate) fn intern_type(&self, data: TypeData) -> Type {
        Type(self.types.0.intern(data))
    }

    pub(crate) fn type_data(&self, ty: Type) -> &TypeData {
        self.types.0.get(ty.0)
    }

    pub(crate) fn int_type(&self, width: u32) -> Type {
        match width {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            _ => self.intern_type(TypeData::Int(width)),
        }
    }

    pub(crate) fn float_type(&self, kind: FloatKind) -> Type {
        self.intern_type(TypeData::Float(kind))
    }

    /// A fixed-length vector type.
    pub(crate) fn vector_type(&self, element: Type, len: u32) -> Type {
        self.intern_type(TypeData::Vector { element, len, scalable: false })
    }

    pub(crate) fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(TypeData::Struct { fields: fields.into(), packed: false })
    }

    /// The type of a pointer to `pointee`, which is opaque unless the module has typed pointers.
    pub(crate) fn pointer_to(&self, pointee: Type, address_space: u32) -> Type {
        let pointee = self.typed_pointers.then_some(pointee);
        self.intern_type(TypeData::Ptr { address_space, pointee })
    }

    /// The element type of a vector; any other type itself.
    pub(crate) fn scalar_type(&self, ty: Type) -> Type {
        match self.type_data(ty) {
            TypeData::Vector { element, .. } => *element,
            _ => ty,
        }
    }

    /// `scalar`, or a vector of it as long as `shape` if that is a vector.
    pub(crate) fn with_scalar_type(&self, shape: Type, scalar: Type) -> Type {
        match *self.type_data(shape) {
            TypeData::Vector { len, scalable, .. } => {
                self.intern_type(TypeData::Vector { element: scalar, len, scalable })
            }
            _ => scalar,
        }
    }

    /// The width of an integer, or of each lane of an integer vector.
    pub(crate) fn int_width(&self, ty: Type) -> Option<u32> {
        match self.type_data(self.scalar_type(ty)) {
            TypeData::Int(width) => Some(*width),
            _ => None,
        }
    }

    /// The format of a float, or of each lane of a float vector.
    pub(crate) fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        match self.type_data(self.scalar_type(ty)) {
            TypeData::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// The address space of a pointer, or of each lane of a pointer vector.
    pub(crate) fn address_space(&self, ty: Type) -> Option<u32> {
        match self.type_data(self.scalar_type(ty)) {
            TypeData::Ptr { address_space, .. } => Some(*address_space),
            _ => None,
        }
    }

    /// Whether `ty` is an integer, a float or a vector of them. `x86_mmx` has bits but no constants.
    pub(crate) fn holds_numbers(&self, ty: Type) -> bool {
        self.int_width(ty).is_some() || self.float_kind(ty).is_some()
    }

    /// Whether `ty` is a scalar integer.
    pub(crate) fn is_int(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Int(_))
    }

    /// Whether `ty` is a scalar pointer.
    pub(crate) fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Ptr { .. })
    }

    /// Whether `ty` is a vector, fixed or scalable.
    pub(crate) fn is_vector(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Vector { .. })
    }

    pub(crate) fn is_scalable_vector(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), TypeData::Vector { scalable: true, .. })
    }

    /// The length of a fixed vector; `None` for scalars and scalable vectors.
    pub(crate) fn vector_len(&self, ty: Type) -> Option<u32> {
        match self.type_data(ty) {
            TypeData::Vector { len, scalable: false, .. } => Some(*len),
            _ => None,
        }
    }

    /// Whether `ty` has a size, if it is not a struct or an array.
    pub(crate) fn is_sized_scalar(&self, ty: Type) -> bool {
        let is_target = matches!(self.type_data(ty), TypeData::Target { .. });
        is_target || self.primitive_bits(ty).is_some() || self.address_space(ty).is_some()
    }

    /// Whether `ty` is a struct or an array.
    pub(crate) fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.type_data(ty),
            TypeData::Struct { .. } | TypeData::Named(_) | TypeData::Array { .. }
        )
    }

    /// The fields of a struct that is not opaque, and whether it is packed.
    pub(crate) fn struct_fields(&self, ty: Type) -> Option<(&[Type], bool)> {
        match self.type_data(ty) {
            TypeData::Struct { fields, packed } => Some((fields, *packed)),
            TypeData::Named(index) => {
                let named = &self.named_structs[*index as usize];
                Some((named.fields.as_deref()?, named.packed))
            }
            _ => None,
        }
    }

    /// How many elements a struct, an array or a fixed vector has.
    pub(crate) fn element_count(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Array { len, .. } => Some(*len),
            TypeData::Vector { .. } => self.vector_len(ty).map(u64::from),
            _ => Some(self.struct_fields(ty)?.0.len() as u64),
        }
    }

    /// The type of element `index` of a struct, an array or a vector. Only a struct has bounds.
    pub(crate) fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_data(ty) {
            TypeData::Array { element, .. } | TypeData::Vector { element, .. } => Some(*element),
            _ => self.struct_fields(ty)?.0.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The type that `extractvalue` yields for these indices, if they are valid.
    pub(crate) fn indexed_type(&self, aggregate: Type, indices: &[u32]) -> Option<Type> {
        indices.iter().try_fold(aggregate, |ty, &index| {
            let in_bounds = self.is_aggregate(ty) && u64::from(index) < self.element_count(ty)?;
            self.element_type(ty, index.into()).filter(|_| in_bounds)
        })
    }

    pub(crate) fn function_type(&self, ty: Type) -> Option<&FunctionType> {
        match self.type_data(ty) {
            TypeData::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// The bits in an integer, a float or a vector of them (the minimum, if it is scalable).
    pub(crate) fn primitive_bits(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Int(width) => Some((*width).into()),
            TypeData::Float(kind) => Some(kind.bits().into()),
            TypeData::X86Mmx => Some(64),
            TypeData::X86Amx => Some(8192),
            TypeData::Vector { element, len, .. } => {
                Some(self.primitive_bits(*element)? * u64::from(*len))
            }
            _ => None,
        }
    }
}
