//! The cheapest way to make a value from bytes whose origins are known.

use super::provenance::{Byte, sizes};
use crate::int::Int;
use crate::ir::{Builder, Const, Function, Module, Opcode, Type, Value};

pub(super) enum Recipe {
    /// A constant, or a value that has the right bytes already.
    Existing(Value),
    /// Both operands are taken as vectors of type `ty`.
    Shuffle { ty: Type, operands: [Value; 2], mask: Vec<Option<u32>> },
}

/// Where one lane comes from.
#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Poison,
    Constant(Const),
    Of(Value, u32),
}

impl Recipe {
    /// Lanes are those of `ty` if they move whole, and otherwise bytes. Wider ones would spread poison.
    pub(super) fn new(module: &Module, func: &Function, bytes: &[Byte], ty: Type) -> Option<Self> {
        [module.scalar_type(ty), Type::I8].into_iter().find_map(|element| {
            let (size, _) = sizes(module, element)?;
            let lanes: Option<Vec<Lane>> =
                bytes.chunks(size).map(|it| lane(module, it, element)).collect();
            Self::of_lanes(module, func, &lanes?, element, ty)
        })
    }

    fn of_lanes(
        module: &Module,
        func: &Function,
        lanes: &[Lane],
        element: Type,
        ty: Type,
    ) -> Option<Self> {
        let (mut sources, mut constants) = (Vec::new(), Vec::new());
        for &lane in lanes {
            match lane {
                Lane::Of(source, _) if !sources.contains(&source) => sources.push(source),
                Lane::Constant(constant) if !constants.contains(&constant) => {
                    constants.push(constant)
                }
                _ => {}
            }
        }
        let poison = module.const_poison(element);
        let Some(&first) = sources.first() else {
            let constant = |lane: &Lane| if let Lane::Constant(it) = lane { *it } else { poison };
            let lanes: Vec<Const> = lanes.iter().map(constant).collect();
            return Some(Self::Existing(
                if module.is_vector(ty) { module.const_vector(&lanes) } else { lanes[0] }.into(),
            ));
        };
        let (lane_size, _) = sizes(module, element)?;
        let size_of = |source: Value| sizes(module, func.ty(source)).map(|it| it.1);
        let len = size_of(first).filter(|size| size.is_multiple_of(lane_size))? / lane_size;
        let in_place =
            |(lane, at): (&Lane, u32)| *lane == Lane::Poison || *lane == Lane::Of(first, at);
        if len == lanes.len() && lanes.iter().zip(0..).all(in_place) {
            return Some(Self::Existing(first));
        }
        // Scalars are better inserted and extracted than shuffled.
        if !module.is_vector(ty)
            || !sources
                .iter()
                .all(|&it| module.is_vector(func.ty(it)) && size_of(it) == size_of(first))
        {
            return None;
        }
        let operand_type = module.vector_type(element, len as u32);
        let second = match (&sources[1..], &constants[..]) {
            ([], []) => module.const_poison(operand_type).into(),
            (&[second], []) => second,
            ([], &[only]) => module.const_splat(operand_type, only).into(),
            ([], several) if several.len() <= len => {
                module.const_vector(&[several, &vec![poison; len - several.len()]].concat()).into()
            }
            _ => return None,
        };
        let index = |lane: &Lane| match *lane {
            Lane::Poison => None,
            Lane::Of(source, at) => Some(at + if source == first { 0 } else { len as u32 }),
            Lane::Constant(it) => {
                constants.iter().position(|&known| known == it).map(|at| (len + at) as u32)
            }
        };
        Some(Self::Shuffle {
            ty: operand_type,
            operands: [first, second],
            mask: lanes.iter().map(index).collect(),
        })
    }

    pub(super) fn cost(&self) -> u32 {
        u32::from(matches!(self, Self::Shuffle { .. }))
    }

    pub(super) fn build(self, builder: &mut Builder, result: Type) -> Value {
        let value = match self {
            Self::Existing(value) => value,
            Self::Shuffle { ty, operands, mask } => {
                let [a, b] = operands.map(|operand| builder.cast(Opcode::BitCast, operand, ty));
                builder.shuffle(a, b, &mask)
            }
        };
        builder.cast(Opcode::BitCast, value, result)
    }
}

/// `None` if the bytes are neither all constant nor one whole lane of one value.
fn lane(module: &Module, bytes: &[Byte], element: Type) -> Option<Lane> {
    let size = bytes.len() as u32;
    match bytes[0] {
        _ if bytes.contains(&Byte::Poison) => Some(Lane::Poison),
        Byte::Of(source, start) => {
            let is_whole = start % size == 0
                && bytes.iter().zip(start..).all(|(&it, at)| it == Byte::Of(source, at));
            is_whole.then_some(Lane::Of(source, start / size))
        }
        _ => {
            let known = |byte: &Byte| if let Byte::Known(byte) = byte { Some(*byte) } else { None };
            let bits = Int::from_le_bytes(
                size * 8,
                &bytes.iter().map(known).collect::<Option<Vec<u8>>>()?,
            );
            module.const_from_bits(element, bits).map(Lane::Constant)
        }
    }
}
