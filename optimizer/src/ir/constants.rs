//! Constants: interned in one canonical form each, so that equal handles mean equal constants.
//!
//! The queries take any [`Value`], and answer `None` or `false` for one that is not a constant.

use super::{Global, Module, Operation, Text, Type, TypeData, Value};
use crate::int::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Const {
    index: u32,
    ty: Type,
}

impl Const {
    pub(crate) fn ty(self) -> Type {
        self.ty
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConstData {
    /// A scalar integer.
    Int(Int),
    /// A scalar float's bits.
    Float(u128),
    /// `null`, `none`, or the `zeroinitializer` of a struct or an array. A zero vector is a `Splat`.
    Zero,
    Undef,
    Poison,
    /// A vector, fixed or scalable, whose lanes are all this constant, which is not undef or poison.
    Splat(Const),
    /// The elements of a vector, an array or a struct that has none of the forms above.
    Aggregate(Box<[Const]>),
    /// The address of a global.
    Global(Global),
    Expr(Box<ConstExpr>),
    /// The label is a key of the function's `address_taken`.
    BlockAddress(Global, Text),
    DsoLocalEquivalent(Global),
    NoCfi(Global),
    /// The pointer, the key, the discriminator and the address discriminator.
    PtrAuth(Box<[Const; 4]>),
    /// Only ever the callee of a call.
    InlineAsm(Box<InlineAsm>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ConstExpr {
    pub(crate) op: Operation,
    pub(crate) operands: Vec<Const>,
    /// The bounds in a `getelementptr inrange(...)`.
    pub(crate) in_range: Option<(i64, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InlineAsm {
    /// Any of `sideeffect`, `alignstack`, `inteldialect` and `unwind`.
    pub(crate) keywords: Vec<&'static str>,
    pub(crate) text: Text,
    pub(crate) constraints: Text,
}

impl Module {
    /// Interns `data` as it is. Vectors and aggregates come from `const_splat` and
    /// `const_aggregate`, which find the canonical form.
    pub(crate) fn intern_const(&self, ty: Type, data: ConstData) -> Const {
        Const { index: self.constants.intern((ty, data)), ty }
    }

    pub(crate) fn const_data(&self, constant: Const) -> &ConstData {
        &self.constants.get(constant.index).1
    }

    /// A scalar integer of `value`'s width.
    pub(crate) fn const_scalar(&self, value: Int) -> Const {
        self.intern_const(self.int_type(value.width()), ConstData::Int(value))
    }

    /// An integer, or a splat of it if `ty` is a vector. `value` has the width of `ty`'s lanes.
    pub(crate) fn const_int(&self, ty: Type, value: Int) -> Const {
        debug_assert_eq!(self.int_width(ty), Some(value.width()));
        self.const_splat(ty, self.const_scalar(value))
    }

    /// Like `const_int`, with `value` sign-extended or truncated to fit.
    pub(crate) fn const_i64(&self, ty: Type, value: i64) -> Const {
        let width = self.int_width(ty).expect("an integer type");
        self.const_int(ty, Int::from_i64(width, value))
    }

    pub(crate) fn const_bool(&self, value: bool) -> Const {
        self.const_i64(Type::I1, value.into())
    }

    /// A float with these bits, or a splat of it if `ty` is a vector.
    pub(crate) fn const_float(&self, ty: Type, bits: u128) -> Const {
        self.const_splat(ty, self.intern_const(self.scalar_type(ty), ConstData::Float(bits)))
    }

    /// The scalar integer or float of type `ty` that has these bits.
    pub(crate) fn const_from_bits(&self, ty: Type, bits: Int) -> Option<Const> {
        match self.float_kind(ty) {
            Some(_) => Some(self.const_float(ty, bits.to_u128()?)),
            None => self.is_int(ty).then(|| self.const_scalar(bits)),
        }
    }

    /// The bits of a scalar integer or float.
    pub(crate) fn const_bits(&self, constant: Const) -> Option<Int> {
        match self.const_data(constant) {
            ConstData::Int(int) => Some(int.clone()),
            ConstData::Float(bits) => {
                Some(Int::from_u128(self.float_kind(constant.ty)?.bits(), *bits))
            }
            _ => None,
        }
    }

    /// The all-zero value of any type.
    pub(crate) fn const_zero(&self, ty: Type) -> Const {
        match self.type_data(ty) {
            TypeData::Int(width) => self.const_scalar(Int::zero(*width)),
            TypeData::Float(_) => self.const_float(ty, 0),
            TypeData::Vector { element, .. } => self.const_splat(ty, self.const_zero(*element)),
            _ => self.intern_const(ty, ConstData::Zero),
        }
    }

    pub(crate) fn const_undef(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Undef)
    }

    pub(crate) fn const_poison(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstData::Poison)
    }

    /// `lane` in every lane of `ty`, or `lane` itself if `ty` is not a vector.
    pub(crate) fn const_splat(&self, ty: Type, lane: Const) -> Const {
        match self.const_data(lane) {
            _ if ty == lane.ty => lane,
            ConstData::Undef => self.const_undef(ty),
            ConstData::Poison => self.const_poison(ty),
            _ => self.intern_const(ty, ConstData::Splat(lane)),
        }
    }

    /// A fixed vector of one or more lanes.
    pub(crate) fn const_vector(&self, lanes: &[Const]) -> Const {
        self.const_aggregate(self.vector_type(lanes[0].ty, lanes.len() as u32), lanes)
    }

    /// A fixed vector, an array or a struct.
    pub(crate) fn const_aggregate(&self, ty: Type, elements: &[Const]) -> Const {
        let all = |data: &ConstData| elements.iter().all(|&it| self.const_data(it) == data);
        if self.is_vector(ty) && elements.iter().all(|&lane| lane == elements[0]) {
            self.const_splat(ty, elements[0])
        } else if elements.iter().all(|&element| self.is_zero(element)) {
            self.const_zero(ty)
        } else if all(&ConstData::Poison) {
            self.const_poison(ty)
        } else if all(&ConstData::Undef) {
            self.const_undef(ty)
        } else {
            self.intern_const(ty, ConstData::Aggregate(elements.into()))
        }
    }

    /// A constant expression, not folded.
    pub(crate) fn const_expr(&self, op: Operation, operands: &[Const]) -> Const {
        let ty = op.ty;
        let expr = ConstExpr { op, operands: operands.to_vec(), in_range: None };
        self.intern_const(ty, ConstData::Expr(Box::new(expr)))
    }

    pub(crate) fn global_address(&self, global: Global) -> Const {
        let data = self.global(global);
        let ty = self.pointer_to(data.value_type, data.address_space);
        self.intern_const(ty, ConstData::Global(global))
    }

    fn data_of(&self, value: impl Into<Value>) -> Option<&ConstData> {
        Some(self.const_data(value.into().as_const()?))
    }

    pub(crate) fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        if let ConstData::Global(global) = self.data_of(value)? { Some(*global) } else { None }
    }

    pub(crate) fn as_expr(&self, value: impl Into<Value>) -> Option<&ConstExpr> {
        if let ConstData::Expr(expr) = self.data_of(value)? { Some(expr) } else { None }
    }

    /// The value of a scalar integer constant.
    pub(crate) fn as_int(&self, value: impl Into<Value>) -> Option<&Int> {
        if let ConstData::Int(int) = self.data_of(value)? { Some(int) } else { None }
    }

    /// The value of a scalar integer constant that fits, taken as unsigned.
    pub(crate) fn as_u64(&self, value: impl Into<Value>) -> Option<u64> {
        self.as_int(value)?.to_u64()
    }

    /// A scalar constant itself, or the constant in every lane of a vector.
    pub(crate) fn splat_lane(&self, value: impl Into<Value>) -> Option<Const> {
        let constant = value.into().as_const()?;
        match self.const_data(constant) {
            ConstData::Splat(lane) => Some(*lane),
            _ => Some(constant).filter(|_| !self.is_vector(constant.ty)),
        }
    }

    /// Like `splat_lane`, but lanes that are poison do not count.
    pub(crate) fn splat_lane_ignoring_poison(&self, value: impl Into<Value>) -> Option<Const> {
        let constant = value.into().as_const()?;
        match self.const_data(constant) {
            ConstData::Aggregate(lanes) if self.is_vector(constant.ty) => {
                let mut defined = lanes.iter().copied().filter(|&lane| !self.is_poison(lane));
                defined.next().filter(|&first| defined.all(|lane| lane == first))
            }
            _ => self.splat_lane(constant),
        }
    }

    /// The value of an integer constant, or of every lane of a vector.
    pub(crate) fn splat_int(&self, value: impl Into<Value>) -> Option<&Int> {
        self.as_int(self.splat_lane(value)?)
    }

    /// The bits of a float constant, or of every lane of a vector.
    pub(crate) fn splat_float(&self, value: impl Into<Value>) -> Option<u128> {
        match self.const_data(self.splat_lane(value)?) {
            ConstData::Float(bits) => Some(*bits),
            _ => None,
        }
    }

    /// Whether this is a constant all of whose bits are zero.
    pub(crate) fn is_zero(&self, value: impl Into<Value>) -> bool {
        match self.data_of(value) {
            Some(ConstData::Int(int)) => int.is_zero(),
            Some(ConstData::Zero | ConstData::Float(0)) => true,
            Some(ConstData::Splat(lane)) => self.is_zero(*lane),
            _ => false,
        }
    }

    pub(crate) fn is_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.data_of(value), Some(ConstData::Poison))
    }

    pub(crate) fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.data_of(value), Some(ConstData::Undef | ConstData::Poison))
    }

    /// One element of a vector, an array or a struct; `None` out of bounds and for expressions.
    pub(crate) fn const_element(&self, constant: Const, index: u64) -> Option<Const> {
        let len = match self.type_data(constant.ty) {
            TypeData::Vector { len, .. } => u64::from(*len),
            _ => self.element_count(constant.ty)?,
        };
        let ty = self.element_type(constant.ty, index).filter(|_| index < len)?;
        match self.const_data(constant) {
            ConstData::Aggregate(elements) => Some(elements[index as usize]),
            ConstData::Splat(lane) => Some(*lane),
            ConstData::Zero => Some(self.const_zero(ty)),
            ConstData::Undef => Some(self.const_undef(ty)),
            ConstData::Poison => Some(self.const_poison(ty)),
            _ => None,
        }
    }

    /// The lanes of a fixed vector, or any other constant alone.
    pub(crate) fn lanes_or_self(&self, constant: Const) -> Vec<Const> {
        self.const_lanes(constant).unwrap_or_else(|| vec![constant])
    }

    /// All the lanes of a fixed vector.
    pub(crate) fn const_lanes(&self, value: impl Into<Value>) -> Option<Vec<Const>> {
        let constant = value.into().as_const()?;
        let len = self.vector_len(constant.ty)?;
        (0..len).map(|index| self.const_element(constant, index.into())).collect()
    }
}
