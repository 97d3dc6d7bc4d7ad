//! Emits the arithmetic for one division. Each lane of a vector may have a divisor of its own.

use super::magic::{Congruence, Signed, Unsigned};
use crate::int::Int;
use crate::ir::{AttrKind, Builder, Flags, Intrinsic, Opcode, Operation, Predicate, Type, Value};

pub(super) struct Lowering<'a> {
    builder: Builder<'a>,
    ty: Type,
    width: u32,
    /// One for each lane, or one for all. None is zero.
    divisors: &'a [Int],
}

impl<'a> Lowering<'a> {
    pub(super) fn new(builder: Builder<'a>, ty: Type, divisors: &'a [Int]) -> Self {
        Self { builder, ty, width: divisors[0].width(), divisors }
    }

    pub(super) fn divide(&mut self, op: &Operation, x: Value) -> Value {
        let signed = matches!(op.opcode, Opcode::SDiv | Opcode::SRem);
        let is_remainder = matches!(op.opcode, Opcode::URem | Opcode::SRem);
        let magnitudes: Vec<Int> =
            self.divisors.iter().map(|d| if signed { d.abs() } else { d.clone() }).collect();
        let powers_of_two = magnitudes.iter().all(Int::is_power_of_two);
        if is_remainder && magnitudes.iter().all(Int::is_one) {
            return self.builder.module.const_zero(self.ty).into();
        }
        if op.flags.contains(Flags::EXACT) {
            return self.exact_quotient(x, signed);
        }
        if powers_of_two && !signed {
            return match is_remainder {
                true => self.with(Opcode::And, x, magnitudes.iter().map(|d| d.offset(-1))),
                false => self.shift(Opcode::LShr, x, magnitudes.iter().map(Int::trailing_zeros)),
            };
        }
        let x = if magnitudes.iter().all(Int::is_one) { x } else { self.frozen(x) };
        let quotient = match powers_of_two {
            true => self.shift_towards_zero(x, &magnitudes),
            false => self.quotient_by_multiplying(x, &magnitudes, signed),
        };
        if is_remainder {
            let multiple = self.with(Opcode::Mul, quotient, magnitudes);
            self.binary(Opcode::Sub, x, multiple)
        } else if signed && self.divisors.iter().all(Int::is_negative) {
            self.binary(Opcode::Sub, self.builder.module.const_zero(self.ty).into(), quotient)
        } else {
            let width = self.width;
            let sign =
                |d: &Int| Int::from_i64(width, if signed && d.is_negative() { -1 } else { 1 });
            self.with(Opcode::Mul, quotient, self.divisors.iter().map(sign))
        }
    }

    /// With no remainder, dividing by an odd number is multiplying by its inverse.
    fn exact_quotient(&mut self, x: Value, signed: bool) -> Value {
        let opcode = if signed { Opcode::AShr } else { Opcode::LShr };
        let shifted = self.shift(opcode, x, self.divisors.iter().map(Int::trailing_zeros));
        let odd_part =
            |d: &Int| if signed { d.ashr(d.trailing_zeros()) } else { d.lshr(d.trailing_zeros()) };
        self.with(
            Opcode::Mul,
            shifted,
            self.divisors.iter().filter_map(|d| odd_part(d).multiplicative_inverse()),
        )
    }

    /// An arithmetic shift rounds down, so a negative dividend first gets the divisor less one.
    fn shift_towards_zero(&mut self, x: Value, powers: &[Int]) -> Value {
        if powers.iter().all(Int::is_one) {
            return x;
        }
        let sign = self.shift(Opcode::AShr, x, [self.width - 1]);
        let bias = self.with(Opcode::And, sign, powers.iter().map(|d| d.offset(-1)));
        let biased = self.binary(Opcode::Add, x, bias);
        self.shift(Opcode::AShr, biased, powers.iter().map(Int::trailing_zeros))
    }

    fn quotient_by_multiplying(&mut self, x: Value, magnitudes: &[Int], signed: bool) -> Value {
        // No multiplier divides by one: such lanes divide by two, and are then replaced.
        let at_least_two: Vec<Int> =
            magnitudes.iter().map(|d| d.umax(&Int::from_u64(self.width, 2))).collect();
        let quotient = if signed {
            self.signed_quotient(x, &at_least_two)
        } else {
            self.unsigned_quotient(x, &at_least_two)
        };
        if !magnitudes.iter().any(Int::is_one) {
            return quotient;
        }
        let by_one = self.constant(magnitudes.iter().map(|d| Int::from_bool(d.is_one())));
        self.builder.select(by_one, x, quotient)
    }

    fn unsigned_quotient(&mut self, x: Value, divisors: &[Int]) -> Value {
        let magic: Vec<Unsigned> = divisors.iter().map(Unsigned::new).collect();
        let shifted = self.shift(Opcode::LShr, x, magic.iter().map(|lane| lane.pre_shift));
        let mut high = self.multiply_high(
            Opcode::ZExt,
            shifted,
            magic.iter().map(|lane| lane.multiplier.clone()),
        );
        if magic.iter().any(|lane| lane.overflows) {
            let width = self.width;
            let rest = self.binary(Opcode::Sub, x, high);
            let half = self.shift(Opcode::LShr, rest, [1]);
            let half = self.with(
                Opcode::And,
                half,
                magic.iter().map(|lane| Int::from_bool(lane.overflows).sext(width)),
            );
            high = self.binary(Opcode::Add, half, high);
        }
        self.shift(Opcode::LShr, high, magic.iter().map(|lane| lane.post_shift))
    }

    fn signed_quotient(&mut self, x: Value, magnitudes: &[Int]) -> Value {
        let magic: Vec<Signed> = magnitudes.iter().map(Signed::new).collect();
        let high =
            self.multiply_high(Opcode::SExt, x, magic.iter().map(|lane| lane.multiplier.clone()));
        let rounded_down = self.shift(Opcode::AShr, high, magic.iter().map(|lane| lane.shift));
        let negative = self.shift(Opcode::LShr, x, [self.width - 1]);
        self.binary(Opcode::Add, rounded_down, negative)
    }

    fn multiply_high(
        &mut self,
        extension: Opcode,
        x: Value,
        multipliers: impl Iterator<Item = Int>,
    ) -> Value {
        let module = &self.builder.module;
        let wide = module.with_scalar_type(self.ty, module.int_type(2 * self.width));
        let extended = self.builder.cast(extension, x, wide);
        let product = self.with(Opcode::Mul, extended, multipliers);
        let high =
            self.with(Opcode::LShr, product, [Int::from_u64(2 * self.width, self.width.into())]);
        self.builder.cast(Opcode::Trunc, high, self.ty)
    }

    /// `x % divisors == remainders`, or its negation for `Predicate::Ne`.
    pub(super) fn has_remainder(
        &mut self,
        x: Value,
        remainders: &[Int],
        signed: bool,
        predicate: Predicate,
    ) -> Value {
        let (width, equal) = (self.width, predicate == Predicate::Eq);
        let pairs = self.divisors.iter().cycle().zip(remainders.iter().cycle());
        let pairs = pairs.take(self.divisors.len().max(remainders.len()));
        let lanes: Vec<_> =
            pairs.map(|(divisor, remainder)| Congruence::new(divisor, remainder, signed)).collect();
        if lanes.iter().all(Option::is_none) {
            return self.constant([Int::from_bool(!equal)]);
        }
        let each = |field: &dyn Fn(&Congruence) -> Int| -> Vec<Int> {
            lanes.iter().map(|lane| lane.as_ref().map_or(Int::zero(width), field)).collect()
        };
        let rotations = each(&|lane| Int::from_u64(width, lane.rotation.into()));
        let rotates = !rotations.iter().all(Int::is_zero);
        let x = if rotates { self.frozen(x) } else { x };
        let distance = self.with(Opcode::Add, x, each(&|lane| lane.first.neg()));
        let mut index = self.with(Opcode::Mul, distance, each(&|lane| lane.inverse.clone()));
        if rotates {
            let amounts = self.constant(rotations);
            index = self.builder.intrinsic(Intrinsic::FShr, self.ty, &[index, index, amounts]);
        }
        let limit = self.constant(each(&|lane| lane.last_index.clone()));
        let result =
            self.builder.compare(if equal { Predicate::Ule } else { Predicate::Ugt }, index, limit);
        // Lanes with no solution have a fixed answer.
        let mask = lanes.iter().map(|lane| Int::from_bool(lane.is_some() == equal));
        self.with(if equal { Opcode::And } else { Opcode::Or }, result, mask)
    }

    /// A value that is used twice must not be `undef`, which may differ at each use.
    fn frozen(&mut self, x: Value) -> Value {
        let (module, func) = (&self.builder.module, &self.builder.func);
        let is_settled = match x {
            Value::Arg(arg) => module
                .attrs_of(func)
                .param(cranelift_entity::EntityRef::index(arg))
                .has(AttrKind::NoUndef),
            _ => func.defined_by(x, Opcode::Freeze).is_some(),
        };
        if is_settled { x } else { self.builder.freeze(x) }
    }

    fn constant(&self, lanes: impl IntoIterator<Item = Int>) -> Value {
        let module = &self.builder.module;
        let lanes: Vec<_> = lanes.into_iter().map(|lane| module.const_scalar(lane)).collect();
        match lanes[..] {
            [lane] => module.const_splat(module.with_scalar_type(self.ty, lane.ty()), lane).into(),
            _ => module.const_vector(&lanes).into(),
        }
    }

    fn binary(&mut self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.builder.binary(opcode, Flags::NONE, a, b)
    }

    /// `x` combined with a constant, unless that would change nothing.
    fn with(&mut self, opcode: Opcode, x: Value, lanes: impl IntoIterator<Item = Int>) -> Value {
        let constant = self.constant(lanes);
        let identity = opcode
            .right_identity()
            .map(|it| self.builder.module.const_i64(self.builder.func.ty(x), it));
        if constant.as_const() == identity { x } else { self.binary(opcode, x, constant) }
    }

    fn shift(&mut self, opcode: Opcode, x: Value, amounts: impl IntoIterator<Item = u32>) -> Value {
        let width = self.width;
        self.with(opcode, x, amounts.into_iter().map(|amount| Int::from_u64(width, amount.into())))
    }
}
