//! Constants, and the objects behind globals, which are made on first use.

use cranelift_entity::EntityRef;
use smallvec::smallvec;

use super::machine::{Machine, World};
use super::memory::{Fill, Name, Place};
use super::value::{Scalar, Value};
use super::{Step, Stop, shape};
use crate::int::Int;
use crate::ir::{Const, ConstData, Global, GlobalKind};

/// The least size given to a variable that is defined elsewhere, often as an array of no length.
const DECLARED_SIZE: u64 = 256;

impl Machine<'_> {
    pub(super) fn constant(&mut self, constant: Const) -> Step<Value> {
        let (module, ty) = (self.module, constant.ty());
        match module.const_data(constant) {
            ConstData::Int(bits) => {
                shape::lane_width(module, ty).map(|_| smallvec![Scalar::Known(bits.clone())])
            }
            ConstData::Float(bits) => {
                Ok(smallvec![Scalar::Known(Int::from_u128(shape::lane_width(module, ty)?, *bits))])
            }
            ConstData::Zero => shape::filled(module, ty, |width| Scalar::Known(Int::zero(width))),
            ConstData::Undef => shape::filled(module, ty, Scalar::any),
            ConstData::Poison => self.poison(ty),
            ConstData::Splat(lane) => {
                let lane = self.constant(*lane)?;
                shape::filled(module, ty, |_| lane[0].clone())
            }
            ConstData::Aggregate(elements) => {
                shape::scalar_types(module, ty)?;
                let values: Step<Vec<Value>> =
                    elements.iter().map(|&it| self.constant(it)).collect();
                Ok(values?.into_iter().flatten().collect())
            }
            ConstData::Global(global) => Ok(smallvec![self.global_pointer(*global)?]),
            ConstData::Expr(expr) => {
                let types: Vec<_> = expr.operands.iter().map(|operand| operand.ty()).collect();
                let args: Step<Vec<Value>> =
                    expr.operands.iter().map(|&it| self.constant(it)).collect();
                self.operate(&expr.op, &types, &args?)
            }
            _ => Err(Stop::unsupported("a block address, inline assembly or a signed pointer")),
        }
    }

    /// A global's name, or its position if it has none.
    pub(super) fn global_name(&self, global: Global) -> Name {
        let name = &self.module.global(global).name;
        Name::Global(if name.is_empty() { global.index().to_string().into() } else { name.clone() })
    }

    fn global_pointer(&mut self, global: Global) -> Step<Scalar> {
        if let Some(&object) = self.globals.get(&global) {
            return Ok(self.pointer_to(object));
        }
        let (module, data) = (self.module, self.module.global(global));
        let (size, align, writable) = match &data.kind {
            GlobalKind::Variable(variable) => {
                let size = module.alloc_size(data.value_type).unwrap_or(0);
                let size =
                    if variable.initializer.is_some() { size } else { size.max(DECLARED_SIZE) };
                (size, data.align.map_or(1, |align| align.bytes()), !variable.constant)
            }
            GlobalKind::Function(_) => (1, data.align.map_or(1, |align| align.bytes()), false),
            GlobalKind::Alias(target) => return Ok(self.constant(*target)?.swap_remove(0)),
            GlobalKind::IFunc(_) => return Err(Stop::unsupported("an ifunc")),
        };
        let starts_initialized =
            data.as_variable().is_some_and(|variable| variable.initializer.is_some())
                && (self.world == World::Closed || !writable);
        let name = self.global_name(global);
        let fill = if starts_initialized { Fill::Zero } else { self.seeded_fill(&name, writable) };
        let width = module.data_layout.pointer_bits(data.address_space);
        let object = self.memory.allocate(name, width, size, align, fill)?;
        self.memory.object_mut(object).writable = writable;
        self.globals.insert(global, object);
        self.uninitialized.extend(starts_initialized.then_some(global));
        Ok(self.pointer_to(object))
    }

    /// A queue, because variables may point at each other in chains of any length.
    pub(super) fn initialize_variables(&mut self) -> Step<()> {
        while let Some(global) = self.uninitialized.pop() {
            let initializer =
                self.module.global(global).as_variable().and_then(|it| it.initializer);
            let object = self.globals[&global];
            let mut parts = Vec::from_iter(initializer.map(|constant| (constant, 0)));
            while let Some((constant, offset)) = parts.pop() {
                self.spend(1)?;
                match self.module.const_data(constant) {
                    ConstData::Zero => {}
                    ConstData::Aggregate(elements) if self.module.is_aggregate(constant.ty()) => {
                        for (index, &element) in (0..).zip(elements) {
                            parts.push((
                                element,
                                offset + shape::element_at(self.module, constant.ty(), index)?.1,
                            ));
                        }
                    }
                    _ => {
                        let value = self.constant(constant)?;
                        let bytes = self.to_bytes(constant.ty(), &value)?;
                        self.memory.initialize(Place { object, offset }, &bytes);
                    }
                }
            }
        }
        Ok(())
    }
}
