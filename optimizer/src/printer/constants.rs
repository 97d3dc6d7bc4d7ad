//! Values as operands: names, numbers and constants.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::Printer;
use super::numbering::Locals;
use super::types::aggregate_brackets;
use crate::ir::{
    Const, ConstData, ConstExpr, Detail, Dialect, FloatKind, Function, Global, Type, TypeData,
    Value, escape,
};

impl Printer<'_> {
    pub(super) fn typed_value(&mut self, value: Value) {
        let ty = match (value, &self.body) {
            (Value::Const(constant), _) => constant.ty(),
            (_, Some((func, _))) => func.ty(value),
            (_, None) => Type::METADATA,
        };
        self.ty(ty);
        self.text(" ");
        self.value(value);
    }

    pub(super) fn value(&mut self, value: Value) {
        match value {
            Value::Const(constant) => self.constant(constant),
            Value::Meta(meta) => self.metadata(meta),
            _ => self.local("%", value),
        }
    }

    pub(super) fn local(&mut self, sigil: &str, value: Value) {
        let Some((func, locals)) = &self.body else { return self.text("<badref>") };
        match func.name(value) {
            "" => self.numbered(sigil, locals.number(func, value)),
            name => self.name(sigil, name),
        }
    }

    fn numbered(&mut self, sigil: &str, number: Option<u32>) {
        match number {
            Some(number) => {
                self.text(sigil);
                self.show(number);
            }
            None => self.text("<badref>"),
        }
    }

    pub(super) fn global_name(&mut self, global: Global) {
        match &*self.module.global(global).name {
            "" => {
                let number = self.numbering.globals.add(global);
                self.show(format_args!("@{number}"));
            }
            name => self.name("@", name),
        }
    }

    pub(super) fn typed_constant(&mut self, constant: Const) {
        self.typed_value(constant.into());
    }

    pub(super) fn constant(&mut self, constant: Const) {
        let (module, ty) = (self.module, constant.ty());
        match module.const_data(constant) {
            ConstData::Int(int) if ty == Type::I1 => self.show(!int.is_zero()),
            ConstData::Int(int) => match int.to_i64() {
                Some(small) => self.show(small),
                None => self.show(int),
            },
            ConstData::Float(bits) => self.float(ty, *bits),
            ConstData::Zero if module.is_pointer(ty) => self.text("null"),
            ConstData::Zero if ty == Type::TOKEN => self.text("none"),
            ConstData::Zero => self.text("zeroinitializer"),
            ConstData::Undef => self.text("undef"),
            ConstData::Poison => self.text("poison"),
            ConstData::Splat(lane) => self.splat(ty, *lane),
            ConstData::Aggregate(elements) => self.aggregate(ty, elements),
            ConstData::Global(global) => self.global_name(*global),
            ConstData::Expr(expr) => self.expression(expr),
            ConstData::BlockAddress(function, label) => self.block_address(*function, label),
            ConstData::DsoLocalEquivalent(global) => {
                self.enclosed(["dso_local_equivalent ", ""], [*global], Self::global_name);
            }
            ConstData::NoCfi(global) => {
                self.enclosed(["no_cfi ", ""], [*global], Self::global_name)
            }
            ConstData::PtrAuth(operands) => {
                let unset =
                    operands[2..].iter().rev().take_while(|&&it| module.is_zero(it)).count();
                let shown = operands[..4 - unset].iter().copied();
                self.enclosed(["ptrauth (", ")"], shown, Self::typed_constant);
            }
            ConstData::InlineAsm(asm) => {
                self.text("asm");
                asm.keywords.iter().for_each(|keyword| self.word(keyword));
                self.show(format_args!(" \"{}\", \"{}\"", asm.text, asm.constraints));
            }
        }
    }

    fn float(&mut self, ty: Type, bits: u128) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match self.module.float_kind(ty) {
            Some(FloatKind::Half) => self.show(format_args!("0xH{bits:04X}")),
            Some(FloatKind::BFloat) => self.show(format_args!("0xR{bits:04X}")),
            Some(FloatKind::X86Fp80) => self.show(format_args!("0xK{bits:020X}")),
            Some(FloatKind::Fp128) => self.show(format_args!("0xL{low:016X}{high:016X}")),
            Some(FloatKind::PpcFp128) => self.show(format_args!("0xM{low:016X}{high:016X}")),
            Some(FloatKind::Float) => self.decimal_or_hex(Single::from_bits(bits), widen(bits)),
            _ => self.decimal_or_hex(Double::from_bits(bits), low),
        }
    }

    /// Six digits if they give the number back exactly, and otherwise its bits as a double.
    fn decimal_or_hex(&mut self, value: impl Float, as_double: u64) {
        let decimal = format!("{value:#no_padding$.6}", no_padding = 0);
        if value.is_finite() && decimal.parse::<f64>().is_ok_and(|it| it.to_bits() == as_double) {
            self.text(&decimal);
        } else {
            self.show(format_args!("0x{as_double:X}"));
        }
    }

    fn splat(&mut self, ty: Type, lane: Const) {
        if self.module.is_zero(lane) {
            return self.text("zeroinitializer");
        }
        let is_number =
            matches!(self.module.const_data(lane), ConstData::Int(_) | ConstData::Float(_));
        if is_number && self.module.dialect == Dialect::Llvm22 {
            return self.enclosed(["splat (", ")"], [lane], Self::typed_constant);
        }
        if let Some(len) = self.module.vector_len(ty) {
            let lanes = std::iter::repeat_n(lane, len as usize);
            return self.enclosed(["<", ">"], lanes, Self::typed_constant);
        }
        let poison = self.module.const_poison(ty);
        let first =
            self.module.const_zero(if self.module.typed_pointers { Type::I32 } else { Type::I64 });
        let mask = self.module.const_zero(self.module.with_scalar_type(ty, Type::I32));
        self.enclosed(["shufflevector (", " "], [ty], Self::ty);
        self.enclosed(["insertelement (", "), "], [poison, lane, first], Self::typed_constant);
        self.enclosed(["", ")"], [poison, mask], Self::typed_constant);
    }

    fn aggregate(&mut self, ty: Type, elements: &[Const]) {
        let module = self.module;
        if let TypeData::Array { element: Type::I8, .. } = module.type_data(ty) {
            let bytes: Option<Vec<u8>> =
                elements.iter().map(|&it| Some(module.as_u64(it)? as u8)).collect();
            if let Some(bytes) = bytes {
                return self.show(format_args!("c\"{}\"", escape(&bytes)));
            }
        }
        self.enclosed(
            aggregate_brackets(module, ty),
            elements.iter().copied(),
            Self::typed_constant,
        );
    }

    fn expression(&mut self, expr: &ConstExpr) {
        self.opcode_and_flags(&expr.op);
        if let Some((start, end)) = expr.in_range {
            self.show(format_args!(" inrange({start}, {end})"));
        }
        self.text(" (");
        if let Detail::Gep(source) = expr.op.detail {
            self.enclosed(["", ", "], [source], Self::ty);
        }
        self.list(expr.operands.iter().copied(), Self::typed_constant);
        self.operation_suffix(&expr.op);
        self.text(")");
    }

    fn block_address(&mut self, function: Global, label: &str) {
        self.enclosed(["blockaddress(", ", "], [function], Self::global_name);
        let current = self.body.as_ref().map(|body| body.0).filter(|func| func.global == function);
        let labelled =
            |func: &Function| func.address_taken.iter().find(|it| *it.0 == *label).map(|it| it.1);
        match current.or(self.module.body(function)).and_then(|func| Some((func, labelled(func)?)))
        {
            Some((func, block)) if func.name(block).is_empty() => {
                self.numbered("%", Locals::default().number(func, block.into()));
            }
            Some((func, block)) => self.name("%", func.name(block)),
            None => self.name("%", label),
        }
        self.text(")");
    }
}

/// The bits of the double that equals a float, which keep a NaN signalling if it is.
fn widen(bits: u128) -> u64 {
    let single = Single::from_bits(bits);
    if single.is_nan() {
        let bits = bits as u64;
        return (bits >> 31) << 63 | f64::INFINITY.to_bits() | (bits & 0x7f_ffff) << 29;
    }
    let double: Double = single.convert(&mut false).value;
    double.to_bits() as u64
}
