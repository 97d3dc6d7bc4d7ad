//! Calls, and a seeded stand-in for the functions that a module only declares.

use super::machine::{Frame, Machine, World};
use super::memory::{Fill, Name, Writes};
use super::value::{Scalar, Value};
use super::{Step, Stop, shape};
use crate::ir::{AttrKind, AttrList, Function, Global, Inst, MemoryKind, ModRef};
use crate::random::Random;

/// C functions that optimizers know the meaning of, so that seeded results would be unfair.
/// Each also stands for its variants with `f` or `l` at the end.
const KNOWN_LIBRARY: &str = "abs labs llabs acos asin atan atan2 bcmp calloc cbrt ceil copysign cos cosh \
    exp exp2 exp10 expm1 fabs ffs floor fmax fmin fmod free ldexp log log2 log10 log1p malloc memchr memcmp \
    memcpy memmove memset nearbyint pow realloc remainder rint round sin sinh sqrt strchr strcmp strcpy \
    strlen strncmp tan tanh trunc";

/// Something that code outside the module sees happen.
pub(super) struct Event {
    pub(super) what: String,
    pub(super) args: Vec<Value>,
    /// What it can read of the writes so far.
    pub(super) writes: Writes,
}

impl<'a> Machine<'a> {
    pub(super) fn call(&mut self, frame: &mut Frame<'a>, inst: Inst) -> Step<Value> {
        let (module, func) = (self.module, frame.func);
        let (op, operands) = (func.op(inst), func.call_args(inst));
        let info = op.call().expect("a call has its details");
        if !info.bundles.is_empty() {
            return Err(Stop::unsupported("an operand bundle"));
        }
        let callee = self.callee(frame, inst)?;
        let data = module.global(callee);
        let declaration = data.as_function().ok_or(Stop::Undefined("a call to a variable"))?;
        if data.value_type != info.function_type || declaration.convention != info.convention {
            return Err(Stop::unsupported(
                "a call with another type or convention than the function's",
            ));
        }
        let lists = [&info.attrs, &declaration.attrs];
        let mut args = self.operands(frame, operands)?;
        for (index, arg) in args.iter_mut().enumerate() {
            for attrs in lists {
                self.hold_to_attributes(attrs.param(index), func.ty(operands[index]), arg)?;
            }
        }
        let mut result = match (module.body(callee), data.name.strip_prefix("llvm.")) {
            (Some(body), _) => self.run(body, args)?,
            (None, Some(name)) => self.intrinsic(func, inst, name, &args)?,
            (None, None) => self.external_call(func, inst, callee, lists, &args)?,
        };
        if func.call_has_attr(module, inst, AttrKind::NoReturn) {
            return Err(Stop::Exited);
        }
        self.hold_to_fast_math(op, &mut result);
        for attrs in lists {
            self.hold_to_attributes(&attrs.result, op.ty, &mut result)?;
        }
        self.hold_to_metadata(func, inst, &mut result).map(|()| result)
    }

    fn callee(&mut self, frame: &Frame, inst: Inst) -> Step<Global> {
        let callee = frame.func.callee(inst).expect("a call has a callee");
        if let Some(global) = self.module.as_global(callee) {
            return Ok(global);
        }
        let pointer = self.operand(frame, callee)?;
        let place = self.memory.find(&pointer[0]).filter(|place| place.offset == 0);
        let found = place
            .and_then(|place| self.globals.iter().find(|(_, object)| **object == place.object));
        found
            .map(|(global, _)| *global)
            .ok_or_else(|| Stop::unsupported("a call through an unknown pointer"))
    }

    pub(super) fn observe(&mut self, what: String, args: &[Value], reads_memory: bool) {
        let writes = self.memory.writes(|object| reads_memory && object.shared);
        self.events.push(Event { what, args: args.to_vec(), writes });
    }

    /// Acts as one function that the declaration allows, and the same one in every run of a seed.
    fn external_call(
        &mut self,
        func: &Function,
        inst: Inst,
        callee: Global,
        lists: [&AttrList; 2],
        args: &[Value],
    ) -> Step<Value> {
        let name = &*self.module.global(callee).name;
        let allocates = func.call_has_attr(self.module, inst, AttrKind::AllocKind)
            || lists.iter().any(|attrs| {
                attrs.result.has(AttrKind::NoAlias)
                    || attrs.sets().any(|set| set.has(AttrKind::AllocAlign))
            });
        if self.world == World::Closed || allocates || is_known_library_function(name) {
            return Err(Stop::unsupported(format!("a call to @{name}")));
        }
        let effects = func.memory_effects(self.module, inst);
        let outside = effects.on(MemoryKind::Other);
        let reads_outside = matches!(outside, ModRef::Read | ModRef::ReadWrite);
        let has = |index, kind| lists.iter().any(|attrs| attrs.param(index).has(kind));
        let is_event = effects.with(MemoryKind::Argument, ModRef::None).writes()
            && !func.call_has_attr(self.module, inst, AttrKind::Speculatable);
        let random = if is_event {
            self.observe(format!("a call to @{name}"), args, reads_outside);
            Some(Random::keyed(self.seed, self.events.len()))
        } else {
            self.stream_for_inputs(name, args, reads_outside)
        };
        if is_event
            && effects.on(MemoryKind::Argument) == ModRef::ReadWrite
            && outside == ModRef::ReadWrite
        {
            let may_write = |index: &usize| {
                ![AttrKind::ReadOnly, AttrKind::ReadNone, AttrKind::ByVal]
                    .into_iter()
                    .any(|kind| has(*index, kind))
            };
            let handed: Vec<&Value> =
                (0..args.len()).filter(may_write).map(|index| &args[index]).collect();
            self.rewrite_memory(&handed);
        }
        match ((0..args.len()).find(|&index| has(index, AttrKind::Returned)), random) {
            (Some(index), _) if func.ty(func.operand(inst, index)) == func.ty(inst) => {
                Ok(args[index].clone())
            }
            (Some(_), _) => Err(Stop::unsupported("a returned argument of another type")),
            (_, Some(mut random)) => self.seeded_result(func.ty(inst), &mut random),
            (_, None) => self.poison(func.ty(inst)),
        }
    }

    /// Equal for two calls to a function without effects that see the same; `None` if that is open.
    fn stream_for_inputs(&self, name: &str, args: &[Value], reads_outside: bool) -> Option<Random> {
        let bits: Option<Vec<_>> = args.iter().flatten().map(Scalar::known).collect();
        let mut changes = Vec::new();
        for (place, (old, new)) in self.memory.writes(|object| reads_outside && object.shared) {
            if !new.is_known() {
                return None;
            }
            changes.extend((old.bits != new.bits).then_some((place, new.bits)));
        }
        let epoch = if reads_outside { self.epoch } else { 0 };
        Some(Random::keyed(self.seed, (name, bits?, changes, epoch)))
    }

    /// Gives new content to shared memory, and to the stack objects that `handed` points to.
    fn rewrite_memory(&mut self, handed: &[&Value]) {
        self.epoch += 1;
        for index in 0..self.memory.objects.len() as u32 {
            let object = self.memory.object(index);
            let points_here = |scalar: &Scalar| matches!(scalar, Scalar::Pointer(_, origin) if origin.object == index);
            let fill = match object.name {
                _ if !object.writable => continue,
                _ if object.shared => self.seeded_fill(&object.name, true),
                Name::Stack(_) if handed.iter().any(|value| value.iter().any(points_here)) => {
                    Fill::Seeded(Random::keyed(self.seed, self.epoch).next())
                }
                _ => continue,
            };
            self.memory.object_mut(index).refill(fill);
        }
    }

    fn seeded_result(&mut self, ty: crate::ir::Type, random: &mut Random) -> Step<Value> {
        let scalar = |ty| {
            let width = shape::lane_width(self.module, ty)?;
            let elsewhere =
                self.memory.elsewhere.as_ref().filter(|address| address.width() == width);
            Ok(Scalar::Known(match elsewhere {
                Some(address) if self.module.is_pointer(ty) && !random.one_in(8) => {
                    address.offset(16 * i64::from(random.below(4)))
                }
                _ => super::inputs::number(self.module, ty, width, random),
            }))
        };
        shape::scalar_types(self.module, ty)?.into_iter().map(scalar).collect()
    }
}

fn is_known_library_function(name: &str) -> bool {
    let is_variant = |base| matches!(name.strip_prefix(base), Some("" | "f" | "l"));
    KNOWN_LIBRARY.split_whitespace().any(is_variant)
}
