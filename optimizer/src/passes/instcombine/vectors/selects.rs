//! Shuffles that choose each lane from one operand or the other without moving it.

use super::Lanes;
use super::shapes::Shuffle;
use crate::ir::{Const, Flags, Inst, Opcode, Operation, Value};
use crate::plan::Slot;

/// A binary operation with one constant operand.
#[derive(Clone)]
struct WithConstant {
    opcode: Opcode,
    flags: Flags,
    variable: Value,
    lanes: Vec<Const>,
    constant_on_the_right: bool,
}

impl Lanes<'_> {
    /// A select on a constant condition is such a shuffle.
    pub(super) fn select_as_shuffle(self, select: Inst) -> Option<Slot> {
        let &[condition, a, b] = self.func.operands(select) else { return None };
        let (len, choices) = (self.len(select)?, self.constant_lanes(condition)?);
        let element = |(at, &choice): (u32, _)| {
            Some(Some(if self.module.as_u64(choice)? == 1 { at } else { at + len }))
        };
        let mask: Option<Vec<_>> = (0..).zip(&choices).map(element).collect();
        Some(self.plan.shuffle(a, b, &mask?))
    }

    pub(super) fn fold_select_shuffle(self, shuffle: Shuffle) -> Option<Slot> {
        if !shuffle.is_select() {
            return None;
        }
        self.merge_selects(shuffle).or_else(|| self.blend_constants(shuffle))
    }

    /// Two selects among the same two vectors.
    fn merge_selects(self, outer: Shuffle) -> Option<Slot> {
        let shares = |(inner, other): (Value, Value)| {
            let inner =
                self.shuffle(inner).filter(|it| it.is_select() && [it.a, it.b].contains(&other))?;
            Some((inner, other))
        };
        let (inner, shared) =
            [(outer.b, outer.a), (outer.a, outer.b)].into_iter().find_map(shares)?;
        let element =
            |(at, element): (u32, &Option<u32>)| match outer.source((*element)?).0 == shared {
                true => Some(if inner.a == shared { at } else { at + inner.len }),
                false => inner.mask[at as usize],
            };
        Some(self.plan.shuffle(
            inner.a,
            inner.b,
            &(0..).zip(outer.mask).map(element).collect::<Vec<_>>(),
        ))
    }

    fn with_constant(self, value: Value) -> Option<WithConstant> {
        let inst = value.as_inst().filter(|&it| self.func.opcode(it).is_binary())?;
        let (op, &[a, b]) = (self.func.op(inst), self.func.operands(inst)) else { return None };
        let (variable, constant) = if b.is_const() { (a, b) } else { (b, a) };
        let lanes = self.constant_lanes(constant)?;
        Some(WithConstant {
            opcode: op.opcode,
            flags: op.flags,
            variable,
            lanes,
            constant_on_the_right: b.is_const(),
        })
    }

    /// `value` as the integer operation of `like` with a constant that changes nothing.
    fn as_identity(self, value: Value, like: &WithConstant) -> Option<WithConstant> {
        let applies = like.variable == value && like.constant_on_the_right;
        let neutral = like.opcode.right_identity().filter(|_| applies)?;
        let lanes =
            like.lanes.iter().map(|lane| self.module.const_i64(lane.ty(), neutral)).collect();
        Some(WithConstant { lanes, ..like.clone() })
    }

    /// The same computation under another opcode: `shl` and negation as `mul`, a disjoint `or` as `add`.
    fn respelt(self, operation: &WithConstant) -> Option<WithConstant> {
        let (module, lanes) = (self.module, operation.lanes.iter());
        let constant = |lane: &Const, value| module.const_i64(lane.ty(), value);
        let (opcode, flags, lanes) = match (operation.opcode, operation.constant_on_the_right) {
            (Opcode::Shl, true) => {
                let power = |lane: &Const| {
                    crate::fold::operation(
                        module,
                        &Operation::new(Opcode::Shl, lane.ty()),
                        &[constant(lane, 1), *lane],
                    )
                };
                (
                    Opcode::Mul,
                    operation.flags - Flags::NSW,
                    lanes.map(power).collect::<Option<_>>()?,
                )
            }
            (Opcode::Or, true) if operation.flags == Flags::DISJOINT => {
                (Opcode::Add, Flags::NO_WRAP, operation.lanes.clone())
            }
            (Opcode::Sub, false)
                if lanes.clone().all(|&it| module.is_zero(it) || module.is_poison(it)) =>
            {
                (Opcode::Mul, operation.flags, lanes.map(|lane| constant(lane, -1)).collect())
            }
            _ => return None,
        };
        Some(WithConstant { opcode, flags, lanes, constant_on_the_right: true, ..*operation })
    }

    /// The operands of a shuffle as two operations of one kind.
    fn alike(self, shuffle: Shuffle) -> Option<[WithConstant; 2]> {
        let (a, b) = (self.with_constant(shuffle.a), self.with_constant(shuffle.b));
        let matching = |a: Option<WithConstant>, b: Option<WithConstant>| {
            Some([a?, b?]).filter(|[a, b]| {
                (a.opcode, a.constant_on_the_right) == (b.opcode, b.constant_on_the_right)
            })
        };
        matching(a.clone(), a.as_ref().and_then(|a| self.as_identity(shuffle.b, a)))
            .or_else(|| {
                matching(b.as_ref().and_then(|b| self.as_identity(shuffle.a, b)), b.clone())
            })
            .or_else(|| matching(a.clone(), b.clone()))
            .or_else(|| matching(self.respelt(a.as_ref()?), b.clone()))
            .or_else(|| matching(a.clone(), self.respelt(b.as_ref()?)))
    }

    /// Chooses between the constants of two operations instead of between their results.
    fn blend_constants(self, shuffle: Shuffle) -> Option<Slot> {
        let [a, b] = self.alike(shuffle)?;
        let (opcode, on_the_right, has_poison) =
            (a.opcode, a.constant_on_the_right, shuffle.mask.contains(&None));
        let is_guarded = has_poison && (opcode.is_int_division() || opcode.is_shift());
        let variable = if a.variable == b.variable {
            a.variable.into()
        } else {
            let pays = self.one_use(shuffle.a) || self.one_use(shuffle.b);
            (pays && (on_the_right || !is_guarded))
                .then(|| self.plan.shuffle(a.variable, b.variable, shuffle.mask))?
        };
        let both = [&*a.lanes, &b.lanes].concat();
        let lane = |element: &Option<u32>| {
            element.map_or(self.module.const_undef(both[0].ty()), |it| both[it as usize])
        };
        let lanes: Vec<Const> = shuffle.mask.iter().map(lane).collect();
        let constant = Slot::from(self.safe_operand(opcode, &lanes, on_the_right));
        let dropped =
            if has_poison && !is_guarded { Flags::POISON_GENERATING } else { Flags::NONE };
        let (x, y) = if on_the_right { (variable, constant) } else { (constant, variable) };
        Some(self.plan.binary_with(opcode, (a.flags & b.flags) - dropped, x, y))
    }
}
