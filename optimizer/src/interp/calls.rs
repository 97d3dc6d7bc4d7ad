//! Calls, and a seeded stand-in for the functions that a module only declares.

use super::machine::{Frame, Machine, World, decided};
use super::memory::{Access, Fill, Name, Writes};
use super::value::{Scalar, Value};
use super::{Step, Stop, shape};
use crate::analysis::heap::{Heap, size_from};
use crate::analysis::library::Libc;
use crate::int::Int;
use crate::ir::{AttrKind, AttrList, Function, Global, Inst, Intrinsic, MemoryKind, ModRef};
use crate::random::Random;

/// The size of the new object that an unknown function returns if its result is `noalias`.
const FRESH_SIZE: u64 = 4096;
const SEEN_BYTES: u64 = 32;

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
        for (tag, operands) in
            func.bundles(inst).filter(|_| info.intrinsic == Some(Intrinsic::Assume))
        {
            let operands = self.operands(frame, operands)?;
            self.hold_to_bundle(tag, &operands)?;
        }
        let Some(callee) = self.callee(frame, inst)? else {
            // Where it goes is seen as one more argument.
            let mut args =
                self.operands(frame, &[operands, func.callee(inst).as_slice()].concat())?;
            for (index, &operand) in operands.iter().enumerate() {
                self.hold_to_attributes(
                    info.attrs.param(index),
                    func.ty(operand),
                    &mut args[index],
                )?;
            }
            let mut result =
                self.external_call(func, inst, "<unknown>", [&info.attrs; 2], &args)?;
            self.hold_to_fast_math(op, &mut result);
            self.hold_to_attributes(&info.attrs.result, op.ty, &mut result)?;
            return self.hold_to_metadata(func, inst, &mut result).map(|()| result);
        };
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
            (None, Some(name)) => match self.intrinsic(func, inst, name, &args) {
                // No pass knows more of these than their attributes say.
                Err(Stop::Unsupported(_))
                    if info.intrinsic.is_none()
                        && !name.starts_with("experimental.constrained.") =>
                {
                    self.external_call(func, inst, &data.name, lists, &args)?
                }
                result => result?,
            },
            (None, None) => match self.known_call(func, inst, &args)? {
                Some(result) => result,
                None => self.external_call(func, inst, &data.name, lists, &args)?,
            },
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

    fn known_call(&mut self, func: &Function, inst: Inst, args: &[Value]) -> Step<Option<Value>> {
        if let Some(function) = Libc::of(self.module, func, inst) {
            return self.library_call(func, inst, function, args);
        }
        let Some(heap) = Heap::of(self.module, func, inst) else { return Ok(None) };
        let argument =
            |value| func.call_args(inst).iter().position(|&it| it == value).map(|at| &args[at]);
        let released = heap.releases.and_then(argument);
        if !heap.allocates {
            released.into_iter().for_each(|pointer| self.release_heap(pointer));
            return self.poison(func.ty(inst)).map(Some);
        } else if released.is_some_and(|it| !it[0].known().is_some_and(Int::is_zero)) {
            return Err(Stop::unsupported("a reallocation"));
        }
        let number = |value: &Value| value[0].known()?.to_u64();
        let size = size_from(self.module, func, inst, |index| number(args.get(index)?));
        let align = heap.alignment.and_then(argument).map_or(Some(16), number);
        let (size, align) =
            size.zip(align.filter(|it| it.is_power_of_two())).ok_or(Stop::Undecided)?;
        let fill = if heap.is_zeroed { Fill::Zero } else { Fill::Undefined };
        self.allocate_heap(shape::lane_width(self.module, func.ty(inst))?, size, align, fill)
            .map(Some)
    }

    /// What an operand bundle of `llvm.assume` says. Other bundles mean nothing here.
    fn hold_to_bundle(&self, tag: &str, operands: &[Value]) -> Step<()> {
        let bits = |index: usize| {
            operands.get(index).and_then(|it| it.first()).map_or(Err(Stop::Undecided), decided)
        };
        let holds = match tag {
            "nonnull" => !bits(0)?.is_zero(),
            "noundef" => bits(0).map(|_| true)?,
            "align" => {
                let offset = if operands.len() > 2 { bits(2)?.low_u64() } else { 0 };
                bits(0)?.low_u64().wrapping_sub(offset).is_multiple_of(bits(1)?.low_u64())
            }
            "dereferenceable" => {
                let size = bits(1)?.low_u64();
                self.memory.locate(&operands[0][0], size, 1, Access::Read).map(|_| true)?
            }
            _ => true,
        };
        if holds { Ok(()) } else { Err(Stop::Undefined("an assumption is false")) }
    }

    /// `None` for a pointer to code outside the module.
    fn callee(&mut self, frame: &Frame, inst: Inst) -> Step<Option<Global>> {
        let callee = frame.func.callee(inst).expect("a call has a callee");

        let is_function = |&it: &Global| self.module.global(it).as_function().is_some();
        if let Some(global) = self.module.as_global(callee).filter(is_function) {
            return Ok(Some(global));
        }
        let pointer = self.operand(frame, callee)?;
        let place = self.memory.find(&pointer[0]).filter(|place| place.offset == 0);
        let found = place
            .and_then(|place| self.globals.iter().find(|(_, object)| **object == place.object));
        match (found, place) {
            (None, None) if self.memory.find(&pointer[0]).is_none() => {
                Err(Stop::Undefined("a call to no function"))
            }
            _ => Ok(found.map(|(global, _)| *global)),
        }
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
        name: &str,
        lists: [&AttrList; 2],
        args: &[Value],
    ) -> Step<Value> {
        if self.world == World::Closed {
            return Err(Stop::unsupported(format!("a call to @{name}")));
        }
        let effects = func.memory_effects(self.module, inst);
        let outside = effects.on(MemoryKind::Other);
        let reads_outside = matches!(outside, ModRef::Read | ModRef::ReadWrite);
        let has = |index, kind| lists.iter().any(|attrs| attrs.param(index).has(kind));
        let is_event = effects.with(MemoryKind::Argument, ModRef::None).writes()
            && !func.call_has_attr(self.module, inst, AttrKind::Speculatable);
        let random = if is_event {
            let only_reads = |index| {
                has(index, AttrKind::ByVal)
                    || has(index, AttrKind::NoCapture) && has(index, AttrKind::ReadOnly)
            };
            let seen = |(index, arg): (usize, &Value)| {
                only_reads(index)
                    .then(|| self.private_content(arg))
                    .flatten()
                    .unwrap_or_else(|| arg.clone())
            };
            let seen: Vec<Value> = args.iter().enumerate().map(seen).collect();
            self.observe(format!("a call to @{name}"), &seen, reads_outside);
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
            (_, Some(mut random)) if lists.iter().any(|it| it.result.has(AttrKind::NoAlias)) => {
                let width = shape::lane_width(self.module, func.ty(inst))?;
                self.allocate_heap(width, FRESH_SIZE, 64, Fill::Seeded(random.next()))
            }
            (_, Some(mut random)) => self.seeded_result(func.ty(inst), &mut random),
            (_, None) => self.poison(func.ty(inst)),
        }
    }

    /// The first bytes at a pointer to the stack or to a constant. A function that only reads them
    /// cannot tell a copy from its original.
    fn private_content(&self, pointer: &Value) -> Option<Value> {
        let place = self.memory.find(pointer.first()?)?;
        let object = Some(self.memory.object(place.object))
            .filter(|it| matches!(it.name, Name::Stack(_)) || !it.writable)?;
        let bytes = self.memory.read(place, (object.size - place.offset).min(SEEN_BYTES));
        let known = bytes.chunks(1).flat_map(|byte| self.memory.decode(byte, 1, 8));
        Some(known.chain(std::iter::repeat(Scalar::Poison)).take(SEEN_BYTES as usize).collect())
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
