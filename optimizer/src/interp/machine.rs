//! The state of one run, and control flow.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::calls::Event;
use super::memory::Memory;
use super::value::{Scalar, Value};
use super::{Step, Stop, shape};
use crate::int::Int;
use crate::ir::{self, AttrKind, Block, Function, Global, Inst, Module, Opcode};
use crate::random::Random;

const MAX_CALL_DEPTH: u32 = 200;

/// What becomes of bits that IR leaves open.
pub(super) enum Choices {
    /// They are followed, so that the outcome covers every choice.
    Tracked,
    /// They are settled at once, so that the outcome is one that can really happen.
    Made(Random),
}

/// What lies outside the module.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum World {
    /// Nothing: variables start as they are initialized, and a call to a declaration ends the run.
    Closed,
    /// Other code, which has already run, and which does seeded things when called.
    Open,
}

pub(super) struct Machine<'a> {
    pub(super) module: &'a Module,
    pub(super) memory: Memory,
    pub(super) world: World,
    pub(super) seed: u64,
    /// What the outside world has seen, in order.
    pub(super) events: Vec<Event>,
    /// How often external code has rewritten shared memory.
    pub(super) epoch: u32,
    pub(super) globals: FxHashMap<Global, u32>,
    /// Variables that have an address but not yet their content.
    pub(super) uninitialized: Vec<Global>,
    /// The objects that were allocated by calls.
    pub(super) heap: Vec<u32>,
    /// Whether some function has run that may take denormal floats for zero.
    pub(super) may_flush: bool,
    choices: Choices,
    fuel: u64,
    depth: u32,
}

pub(super) struct Frame<'a> {
    pub(super) func: &'a Function,
    /// The objects that die when the function returns.
    pub(super) stack_objects: Vec<u32>,
    args: Vec<Value>,
    results: Vec<Value>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        module: &'a Module,
        world: World,
        choices: Choices,
        seed: u64,
        fuel: u64,
    ) -> Self {
        Self {
            module,
            memory: Memory::new(module.data_layout.big_endian),
            world,
            seed,
            events: Vec::new(),
            epoch: 0,
            globals: FxHashMap::default(),
            uninitialized: Vec::new(),
            heap: Vec::new(),
            may_flush: false,
            choices,
            fuel,
            depth: 0,
        }
    }

    pub(super) fn tracks_choices(&self) -> bool {
        matches!(self.choices, Choices::Tracked)
    }

    pub(super) fn spend(&mut self, steps: u64) -> Step<()> {
        self.fuel = self.fuel.checked_sub(steps).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }

    fn settle(&mut self, mut value: Value) -> Value {
        if let Choices::Made(random) = &mut self.choices {
            for scalar in &mut value {
                if let Scalar::Open(pattern) = scalar {
                    *scalar = Scalar::Known(pattern.pick(&random.int(pattern.bits.width())));
                }
            }
        }
        value
    }

    /// Each use of `undef` makes a choice of its own.
    pub(super) fn operand(&mut self, frame: &Frame, operand: ir::Value) -> Step<Value> {
        match operand {
            ir::Value::Inst(inst) => Ok(frame.results[inst.index()].clone()),
            ir::Value::Arg(arg) => Ok(self.settle(frame.args[arg.index()].clone())),
            ir::Value::Const(constant) => {
                let value = self.constant(constant)?;
                self.initialize_variables()?;
                Ok(self.settle(value))
            }
            ir::Value::Block(_) | ir::Value::Meta(_) => Ok(Value::new()),
        }
    }

    pub(super) fn operands(&mut self, frame: &Frame, operands: &[ir::Value]) -> Step<Vec<Value>> {
        operands.iter().map(|&operand| self.operand(frame, operand)).collect()
    }

    /// Runs a function to its return.
    pub(super) fn run(&mut self, func: &'a Function, args: Vec<Value>) -> Step<Value> {
        let attrs = self.module.attrs_of(func);
        let flushes = |key| {
            attrs.function.string(key).is_some_and(|mode| mode.split(',').any(|m| m != "ieee"))
        };
        self.may_flush |= flushes("denormal-fp-math") || flushes("denormal-fp-math-f32");
        if let Some(&ir::AttrValue::Pair(least, most)) = attrs.function.get(AttrKind::VScaleRange)
            && (least > shape::VSCALE || (1..shape::VSCALE).contains(&most.unwrap_or(least)))
        {
            return Err(Stop::unsupported("another vscale"));
        }
        if func.phis(func.entry()).next().is_some() {
            return Err(Stop::unsupported("a phi without inputs"));
        }
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::OutOfFuel);
        }
        let results = vec![Value::new(); func.inst_capacity()];
        let mut frame = Frame { func, stack_objects: Vec::new(), args, results };
        let outer_scopes = self.memory.scopes.open_count();
        let mut never_returned = Vec::new();
        for (index, arg) in func.args().enumerate() {
            self.hold_to_attributes(attrs.param(index), func.ty(arg), &mut frame.args[index])?;
            if let Some(ir::AttrValue::Type(ty)) = attrs.param(index).get(AttrKind::ByVal) {
                let copy = self.copy_to_stack(
                    &frame.args[index][0],
                    *ty,
                    func.ty(arg),
                    attrs.param(index),
                )?;
                frame.stack_objects.push(copy);
                frame.args[index][0] = self.pointer_to(copy);
            } else if attrs.param(index).has(AttrKind::NoAlias)
                && self.module.is_pointer(func.ty(arg))
            {
                self.memory.scopes.open(&mut frame.args[index][0])?;
            }
            if !attrs.param(index).may_be_returned() {
                never_returned.extend(self.memory.scopes.derive(&mut frame.args[index][0])?);
            }
        }
        self.depth += 1;
        let (mut result, ty) = self.run_blocks(&mut frame)?;
        self.depth -= 1;
        self.memory.scopes.close_down_to(outer_scopes);
        let is_returned =
            |&scope: &u16| result.iter().any(|it| self.memory.scopes.is_based_on(it, scope));
        if never_returned.iter().any(is_returned) {
            return Err(Stop::Undefined("a pointer that may not be captured is returned"));
        }
        if attrs.function.has(AttrKind::NoReturn) {
            return Err(Stop::Undefined("a return from a noreturn function"));
        }
        self.hold_to_attributes(&attrs.result, ty, &mut result)?;
        for object in frame.stack_objects {
            self.memory.object_mut(object).live = false;
        }
        Ok(result)
    }

    fn run_blocks(&mut self, frame: &mut Frame<'a>) -> Step<(Value, ir::Type)> {
        let func = frame.func;
        let mut block = func.entry();
        loop {
            let mut last = None;
            for inst in func.insts(block).filter(|&inst| func.opcode(inst) != Opcode::Phi) {
                self.spend(1)?;
                if !func.opcode(inst).is_terminator() || func.opcode(inst) == Opcode::Invoke {
                    let result = self.execute(frame, inst)?;
                    frame.results[inst.index()] = self.settle(result);
                }
                last = Some(inst);
            }
            let terminator = last.expect("a verified block has a terminator");
            if func.opcode(terminator) == Opcode::Ret {
                return match func.operands(terminator) {
                    &[value] => Ok((self.operand(frame, value)?, func.ty(value))),
                    _ => Ok((Value::new(), ir::Type::VOID)),
                };
            }
            let next = self.successor(frame, terminator)?;
            self.take_edge(frame, block, next)?;
            block = next;
        }
    }

    fn execute(&mut self, frame: &mut Frame<'a>, inst: Inst) -> Step<Value> {
        let (func, op) = (frame.func, frame.func.op(inst));
        if matches!(op.opcode, Opcode::Call | Opcode::Invoke) {
            return self.call(frame, inst);
        }
        let args = self.operands(frame, func.operands(inst))?;
        match op.opcode {
            Opcode::Alloca => self.alloca(frame, op, &args[0][0]),
            Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => {
                self.access(func, inst, &args)
            }
            Opcode::Fence => Ok(Value::new()),
            _ => {
                let types: Vec<_> =
                    func.operands(inst).iter().map(|&operand| func.ty(operand)).collect();
                self.operate(op, &types, &args)
            }
        }
    }

    fn successor(&mut self, frame: &Frame, terminator: Inst) -> Step<Block> {
        let func = frame.func;
        let target = match (func.opcode(terminator), func.operands(terminator)) {
            (Opcode::Br, &[target]) | (Opcode::Invoke, &[.., target, _, _]) => target,
            (Opcode::Br, &[condition, if_true, if_false]) => {
                if decided(&self.operand(frame, condition)?[0])?.is_one() {
                    if_true
                } else {
                    if_false
                }
            }
            (Opcode::Switch, [value, default, cases @ ..]) => {
                let value = self.operand(frame, *value)?;
                let value = decided(&value[0])?;
                let taken = cases.chunks(2).find(|case| self.module.as_int(case[0]) == Some(value));
                taken.map_or(*default, |case| case[1])
            }
            (Opcode::Unreachable, _) => return Err(Stop::Undefined("unreachable is reached")),
            (opcode, _) => return Err(Stop::unsupported(opcode.keyword())),
        };
        Ok(target.as_block().expect("a verified branch goes to a block"))
    }

    /// All the phis of a block read before any of them writes.
    fn take_edge(&mut self, frame: &mut Frame, from: Block, to: Block) -> Step<()> {
        let func = frame.func;
        let mut arriving = Vec::new();
        for phi in func.phis(to) {
            let incoming = func.phi_incoming(phi).find(|&(_, block)| block == from);
            let mut value =
                self.operand(frame, incoming.expect("a verified phi covers each edge").0)?;
            self.hold_to_fast_math(func.op(phi), &mut value);
            arriving.push((phi, self.settle(value)));
        }
        for (phi, value) in arriving {
            frame.results[phi.index()] = value;
        }
        Ok(())
    }

    pub(super) fn poison(&self, ty: ir::Type) -> Step<Value> {
        shape::filled(self.module, ty, |_| Scalar::Poison)
    }
}

/// The bits of a value that decides what the program does next.
pub(super) fn decided(scalar: &Scalar) -> Step<&Int> {
    match scalar {
        Scalar::Poison => Err(Stop::Undefined("poison decides a branch, a size or an assumption")),
        _ => scalar.known().ok_or(Stop::Undecided),
    }
}
