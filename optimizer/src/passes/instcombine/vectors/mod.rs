//! Folds of the instructions that move lanes, and of arithmetic on what they yield.

mod arithmetic;
mod demanded;
mod extracts;
mod inserts;
mod selects;
mod shapes;
mod shuffles;
mod whole;

use demanded::Demand;
pub(super) use demanded::Edit;
use shapes::{Insert, Shuffle};

use super::{Change, Site};
use crate::analysis::values::Query;
use crate::ir::{Const, Function, Inst, Module, Opcode, Operation, Type, Value};
use crate::plan::{Plan, Slot};

#[derive(Clone, Copy)]
struct Lanes<'a> {
    plan: &'a Plan<'a>,
    q: Query<'a>,
    func: &'a Function,
    module: &'a Module,
}

/// The folds of any instruction that yields a vector or takes one apart.
pub(super) fn fold(site: &Site) -> Option<(&'static str, Change)> {
    let (lanes, inst) = (Lanes::at(site), site.inst);
    let opcode = lanes.func.opcode(inst);
    let has_lanes = |&it: &Value| site.q.is_vector(it);
    if site.operands().iter().take(2).any(has_lanes)
        && let Some(change) = whole::fold(site)
    {
        return Some(("whole-vector", change));
    } else if opcode != Opcode::ExtractElement && !lanes.module.is_vector(site.ty()) {
        return None;
    }
    let named = |name, slot: Option<Slot>| Some((name, slot?.into()));
    let demand = || Some(("demanded-lanes", drop_unused_lanes(lanes, inst)?));
    match opcode {
        Opcode::ExtractElement => widen_index(site, 1)
            .or_else(demand)
            .or_else(|| named("extract-earlier", lanes.fold_extract(inst))),
        Opcode::InsertElement => widen_index(site, 2)
            .or_else(|| named("insert-chain", lanes.fold_insert(inst)))
            .or_else(demand),
        Opcode::ShuffleVector => {
            let shuffle = lanes.shuffle(inst)?;
            named("canonical-shuffle", lanes.canonical_shuffle(shuffle))
                .or_else(demand)
                .or_else(|| named("merge-shuffle", lanes.fold_shuffle(shuffle)))
        }
        Opcode::Select => named("select-as-shuffle", lanes.select_as_shuffle(inst)),
        Opcode::Call => named("constant-pshufb", lanes.byte_shuffle(inst)),
        _ if opcode.is_cast() => named("cast-before-shuffle", lanes.cast_first(inst)),
        _ if opcode.is_binary() || opcode.is_compare() => {
            named("compute-before-shuffle", lanes.before_shuffles(inst))
        }
        _ => None,
    }
}

/// A constant index is an `i64`, so that equal ones can be seen to be.
fn widen_index(site: &Site, operand: usize) -> Option<(&'static str, Change)> {
    let (module, index) = (site.q.module, site.operands()[operand]);
    let int = module.as_int(index).filter(|int| int.width() != 64 && int.active_bits() <= 64)?;
    Some(("index-as-i64", site.set_operand(operand, module.const_scalar(int.zext_or_trunc(64)))))
}

fn drop_unused_lanes(lanes: Lanes, root: Inst) -> Option<Change> {
    let mut demand = Demand::new(lanes);
    let replacement = demand.simplify(root);
    if demand.edits.is_empty() {
        replacement.map(Change::from)
    } else {
        Some(Change::Lanes(demand.edits))
    }
}

impl<'a> Lanes<'a> {
    fn at(site: &Site<'a>) -> Self {
        Self { plan: site.plan, q: site.q, func: site.q.func, module: site.q.module }
    }

    fn len(self, vector: impl Into<Value>) -> Option<u32> {
        self.module.vector_len(self.func.ty(vector))
    }

    fn one_use(self, value: impl Into<Value>) -> bool {
        self.func.has_one_use(value)
    }

    fn shuffle(self, value: impl Into<Value>) -> Option<Shuffle<'a>> {
        let inst = value.into().as_inst()?;
        let (mask, &[a, b]) = (self.func.op(inst).mask()?, self.func.operands(inst)) else {
            return None;
        };
        Some(Shuffle { inst, a, b, mask, len: self.len(a)? })
    }

    /// A shuffle whose second operand is poison.
    fn permutation(self, value: impl Into<Value>) -> Option<Shuffle<'a>> {
        self.shuffle(value).filter(|shuffle| self.module.is_poison(shuffle.b))
    }

    fn insert(self, value: impl Into<Value>) -> Option<Insert> {
        let inst = self.func.defined_by(value.into(), Opcode::InsertElement)?;
        let &[vector, scalar, index] = self.func.operands(inst) else { return None };
        Some(Insert { vector, scalar, index: self.func.lane_index(self.module, vector, index)? })
    }

    /// The vector and the constant index of an extract.
    fn extract(self, value: impl Into<Value>) -> Option<(Value, u32)> {
        self.func.extracted_lane(self.module, value.into())
    }

    fn cast_source(self, value: Value, opcode: Opcode) -> Option<Value> {
        self.func.defined_by(value, opcode).map(|cast| self.func.operand(cast, 0))
    }

    fn index(self, lane: u32) -> Const {
        self.module.const_i64(Type::I64, lane.into())
    }

    fn poison_like(self, value: impl Into<Value>) -> Const {
        self.module.const_poison(self.func.ty(value))
    }

    /// Poison or `undef`, whichever `blank` is, in another type.
    fn blank_as(self, blank: Value, ty: Type) -> Const {
        if self.module.is_poison(blank) {
            self.module.const_poison(ty)
        } else {
            self.module.const_undef(ty)
        }
    }

    /// The lanes of a constant vector that has no expression in it.
    fn constant_lanes(self, value: Value) -> Option<Vec<Const>> {
        self.module.const_lanes(value).filter(|_| self.q.is_immediate(value))
    }

    /// What `inst` does, with its flags, to operands that may have another number of lanes.
    fn again(self, inst: Inst, operands: &[Slot]) -> Slot {
        let op = self.func.op(inst);
        let shape =
            operands.iter().map(|&it| self.plan.ty(it)).find(|&it| self.module.is_vector(it));
        let lane = self.module.scalar_type(op.ty);
        let ty = shape.map_or(lane, |shape| self.module.with_scalar_type(shape, lane));
        self.plan.operation(Operation { ty, ..op.clone() }, operands)
    }

    /// Whether each lane of the result depends on that lane of the operands alone.
    fn is_lanewise(self, inst: Inst) -> bool {
        match self.func.opcode(inst) {
            Opcode::BitCast => false,
            opcode => {
                opcode.is_binary()
                    || opcode.is_compare()
                    || opcode.is_cast()
                    || opcode == Opcode::FNeg
            }
        }
    }

    /// A constant operand in which no undefined lane can make the operation undefined.
    fn safe_operand(self, opcode: Opcode, lanes: &[Const], on_the_right: bool) -> Const {
        let needs_care = opcode.is_int_division() || opcode.is_shift() && on_the_right;
        let safe = |&lane: &Const| match needs_care && self.module.is_undef_or_poison(lane) {
            true => {
                self.module.const_i64(lane.ty(), (opcode.is_int_division() && on_the_right).into())
            }
            false => lane,
        };
        self.module.const_vector(&lanes.iter().map(safe).collect::<Vec<_>>())
    }
}
