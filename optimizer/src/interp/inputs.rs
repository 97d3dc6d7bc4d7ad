//! Seeded arguments for a function, in a form that can be given to two versions of it.

use super::machine::{Machine, World};
use super::memory::Name;
use super::value::{Scalar, Value};
use super::{Step, shape};
use crate::int::Int;
use crate::ir::{self, AttrKind, Function, Module, Type};
use crate::random::Random;
use crate::semantics::Kind;

/// Pointer arguments point a little way into objects of this size, so that negative offsets work.
const OBJECT_SIZE: u64 = 4096;
pub(super) const START_OFFSET: u64 = 1024;

#[derive(Clone)]
pub(super) enum Input {
    Plain(Scalar),
    /// Into the object of the parameter with this index, this many bytes from the usual place.
    Pointer {
        parameter: usize,
        offset: i64,
    },
    /// Derived from an object of its own, but with the address of an earlier parameter, or of null.
    Stray {
        address_of: Option<usize>,
    },
}

/// The scalars of each argument.
pub(super) struct Inputs(pub(super) Vec<Vec<Input>>);

/// The numbers that a function mentions, near which its conditions are likely to change.
pub(super) fn constants_in(module: &Module, func: &Function) -> Vec<(Type, Int)> {
    let operands = func.all_insts().flat_map(|inst| func.operands(inst));
    let constants = operands.filter_map(|operand| operand.as_const());
    let lanes = constants.flat_map(|constant| module.lanes_or_self(constant));
    lanes.filter_map(|lane| Some((lane.ty(), module.const_bits(lane)?))).collect()
}

/// A number of a scalar type; null for a pointer.
pub(super) fn number(module: &Module, ty: Type, width: u32, random: &mut Random) -> Int {
    match Kind::of(module, ty) {
        Some(Kind::Float(format)) => random.float(format).to_bits(),
        Some(Kind::Int(_)) => random.int(width),
        None => Int::zero(width),
    }
}

struct Drawing<'a> {
    module: &'a Module,
    func: &'a Function,
    constants: &'a [(Type, Int)],
    random: Random,
    /// The scalars drawn so far.
    earlier: Vec<(Type, Int)>,
    has_strays: bool,
}

impl Inputs {
    /// Only other code passes poison, `undef` or a stray pointer, so only an open world has them.
    pub(super) fn draw(
        module: &Module,
        func: &Function,
        constants: &[(Type, Int)],
        world: World,
        seed: u64,
    ) -> Step<Self> {
        let mut drawing = Drawing {
            module,
            func,
            constants,
            random: Random::new(seed),
            earlier: Vec::new(),
            has_strays: false,
        };
        let has_poison = world == World::Open && drawing.random.one_in(5);
        let mut rarities = Random::keyed(seed, "rarities");
        let has_undef = world == World::Open && !has_poison && rarities.one_in(8);
        drawing.has_strays = world == World::Open && rarities.one_in(6);
        let mut arguments = Vec::new();
        for (parameter, arg) in func.args().enumerate() {
            let splat = module.is_vector(func.ty(arg)) && drawing.random.one_in(4);
            let mut scalars: Vec<Input> = Vec::new();
            for ty in shape::scalar_types(module, func.ty(arg))? {
                scalars.push(match scalars.first() {
                    Some(first) if splat => first.clone(),
                    _ if has_poison && drawing.random.one_in(3) => Input::Plain(Scalar::Poison),
                    _ if module.is_pointer(ty) => drawing.pointer(parameter, ty)?,
                    _ if has_undef && drawing.random.one_in(2) => {
                        Input::Plain(Scalar::any(shape::lane_width(module, ty)?))
                    }
                    _ => Input::Plain(Scalar::Known(drawing.number(ty)?)),
                });
            }
            arguments.push(scalars);
        }
        Ok(Self(arguments))
    }

    /// Makes the objects that the arguments point to, and the arguments.
    pub(super) fn place(&self, machine: &mut Machine, func: &Function) -> Step<Vec<Value>> {
        let module = machine.module;
        let new_object = |machine: &mut Machine, name: Name, width| {
            let fill = machine.seeded_fill(&name, true);
            machine.memory.allocate(name, width, OBJECT_SIZE, 1, fill)
        };
        let elsewhere = new_object(machine, Name::Elsewhere, module.data_layout.pointer_bits(0))?;
        machine.memory.elsewhere =
            Some(machine.memory.object(elsewhere).address.offset(START_OFFSET as i64));
        let mut objects = vec![None; self.0.len()];
        let mut values: Vec<Value> = Vec::new();
        for (inputs, arg) in self.0.iter().zip(func.args()) {
            let mut value = Value::new();
            for (input, ty) in inputs.iter().zip(shape::scalar_types(module, func.ty(arg))?) {
                let (parameter, offset) = match *input {
                    Input::Plain(ref scalar) => {
                        value.push(scalar.clone());
                        continue;
                    }
                    Input::Pointer { parameter, offset } => (parameter, offset),
                    Input::Stray { .. } => (values.len(), 0),
                };
                let width = shape::lane_width(module, ty)?;
                let object = match objects[parameter] {
                    Some(object) if machine.memory.object(object).address.width() == width => {
                        object
                    }
                    _ => new_object(machine, Name::Argument(parameter), width)?,
                };
                objects[parameter] = Some(object);
                let attrs = module.attrs_of(func).param(parameter);
                let entry = machine.memory.object_mut(object);
                entry.shared &= !is_private(module, func, values.len());
                entry.writable = !(attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly));
                let offset = Int::from_i64(width, START_OFFSET as i64 + offset);
                let mut pointer = machine
                    .advance(&machine.pointer_to(object), &[offset], ir::Flags::NONE)
                    .unwrap_or(Scalar::Poison);
                if let (Input::Stray { address_of }, Scalar::Pointer(address, _)) =
                    (input, &mut pointer)
                {
                    let twin = address_of.and_then(|other| values[other].get(value.len())?.known());
                    *address = twin.cloned().unwrap_or_else(|| Int::zero(width));
                }
                value.push(pointer);
            }
            values.push(value);
        }
        Ok(values)
    }
}

/// Whether nothing else may touch what a parameter points to.
fn is_private(module: &Module, func: &Function, parameter: usize) -> bool {
    let attrs = module.attrs_of(func).param(parameter);
    attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal)
}

impl Drawing<'_> {
    fn number(&mut self, ty: Type) -> Step<Int> {
        let (module, random) = (self.module, &mut self.random);
        let width = shape::lane_width(module, ty)?;
        let pool = match random.below(8) {
            0 => &self.earlier,
            1 | 2 => self.constants,
            _ => &[],
        };
        let related = random
            .choose(pool)
            .filter(|(other, _)| *other == ty || module.is_int(*other) && module.is_int(ty));
        let bits = match related.map(|(_, bits)| bits.sext_or_trunc(width)) {
            Some(bits) if module.is_int(ty) => match random.below(8) {
                0 => bits.offset(1),
                1 => bits.offset(-1),
                2 => bits.neg(),
                3 => bits.not(),
                _ => bits,
            },
            Some(bits) => bits,
            None => number(module, ty, width, random),
        };
        self.earlier.push((ty, bits.clone()));
        Ok(bits)
    }

    /// Sometimes null, sometimes overlapping an earlier argument, and not always well aligned.
    fn pointer(&mut self, parameter: usize, ty: Type) -> Step<Input> {
        if self.random.one_in(16) {
            return Ok(Input::Plain(Scalar::Known(Int::zero(shape::lane_width(self.module, ty)?))));
        }
        if self.has_strays && self.random.one_in(2) {
            let type_of = |index| self.func.args().nth(index).map(|arg| self.func.ty(arg));
            let alike: Vec<usize> =
                (0..parameter).filter(|&it| type_of(it) == type_of(parameter)).collect();
            return Ok(Input::Stray { address_of: self.random.choose(&alike).copied() });
        }
        // `noalias` forbids some accesses, and not the overlap itself.
        let may_share = |&(_, arg): &(usize, ir::Arg)| self.func.ty(arg) == ty;
        let others: Vec<_> =
            self.func.args().enumerate().take(parameter).filter(may_share).collect();
        let compares_pointers = || {
            self.func.all_insts().any(|it| {
                self.func.opcode(it) == ir::Opcode::ICmp
                    && self.func.ty(self.func.operand(it, 0)) == ty
            })
        };
        let is_telling = !others.is_empty() && compares_pointers();
        let other = self
            .random
            .choose(&others)
            .filter(|_| self.random.one_in(if is_telling { 2 } else { 4 }));
        let offset = *self.random.pick(match other {
            Some(_) if is_telling => &[0, 0, 0, 4, 4, 8, -4, -8, 1, 16],
            _ => &[0, 0, 0, 0, 0, 4, 8, 16],
        });
        Ok(Input::Pointer { parameter: other.map_or(parameter, |other| other.0), offset })
    }
}
