//! Simplifies the operands of an instruction, given which of their bits it looks at.

use super::{Change, Site};
use crate::analysis::values::{Expr::*, Known, Query};
use crate::int::Int;
use crate::ir::{Flags, Inst, Intrinsic as I, Opcode, Opcode::*, Value};
use crate::plan::Slot;

/// What is known of the demanded bits, or else the first improvement that was found.
type Outcome = Result<Known, Change>;

pub(super) fn narrow(site: &Site) -> Option<Change> {
    let all = Int::all_ones(site.q.module.int_width(site.ty())?);
    Demand { site, q: site.q.deeper()?, inst: site.inst }.instruction(&all).err()
}

/// Simplifies one operand of the site's instruction, of which only `demanded` matters.
pub(super) fn of_operand(site: &Site, index: usize, demanded: &Int) -> Outcome {
    Demand { site, q: site.q, inst: site.inst }.operand(index, demanded, Flags::SAMESIGN)
}

/// An instruction whose only user wants just some of its bits.
struct Demand<'a> {
    site: &'a Site<'a>,
    q: Query<'a>,
    inst: Inst,
}

fn replace<T>(slot: impl Into<Slot>) -> Result<T, Change> {
    Err(Change::Replace(slot.into()))
}

impl Demand<'_> {
    /// `fragile` are this instruction's flags that rely on the operand's other bits.
    fn operand(&self, index: usize, demanded: &Int, fragile: Flags) -> Outcome {
        let value = self.q.func.operand(self.inst, index);
        let outcome = match value.as_inst().zip(self.q.deeper()) {
            Some((inst, q)) if q.one_use(value) => {
                Demand { q, inst, ..*self }.instruction(demanded)
            }
            Some((inst, q)) => Demand { q, inst, ..*self }.shared(demanded),
            None => Ok(self.q.known(value)),
        };
        outcome.map_err(|change| match change {
            Change::Replace(slot) => self.set_operand(index, slot, fragile),
            Change::Operand { user, index, slot, mut clear } => {
                clear.push((self.inst, fragile));
                Change::Operand { user, index, slot, clear }
            }
            other => other,
        })
    }

    fn set_operand(&self, index: usize, slot: Slot, fragile: Flags) -> Change {
        Change::Operand { user: self.inst, index, slot, clear: vec![(self.inst, fragile)] }
    }

    /// Clears the bits of a constant operand that are not demanded.
    fn shrink(&self, index: usize, demanded: &Int, fragile: Flags) -> Result<(), Change> {
        let operand = self.q.func.operand(self.inst, index);
        match self.q.int(operand).filter(|int| !int.is_subset_of(demanded)) {
            Some(int) => Err(self.set_operand(
                index,
                self.q.constant(operand, int.and(demanded)).into(),
                fragile,
            )),
            None => Ok(()),
        }
    }

    fn unless_constant(&self, known: Known, demanded: &Int) -> Outcome {
        match demanded.is_subset_of(&known.mask()) {
            true => replace(self.q.constant(self.inst.into(), known.ones)),
            false => Ok(known),
        }
    }

    /// An instruction with other users cannot change, but this user may go round it.
    fn shared(&self, demanded: &Int) -> Outcome {
        let (q, value) = (self.q, Value::from(self.inst));
        let Binary(opcode @ (And | Or | Xor | Add | Sub), x, y) = q.expr(value) else {
            return self.unless_constant(q.known(value), demanded);
        };
        let (a, b) = (q.known(x), q.known(y));
        let known = q.with_outside_knowledge(
            value,
            q.known_of_binary(opcode, q.flags(value), (x, y), &a, &b),
        );
        let known = self.unless_constant(known, demanded)?;
        bypass(opcode, demanded, (x, &a), (y, &b)).map(|()| known)
    }

    fn instruction(&self, demanded: &Int) -> Outcome {
        let (q, value) = (self.q, Value::from(self.inst));
        let known = match q.expr(value) {
            Binary(opcode @ (And | Or | Xor), x, y) => self.logic(opcode, x, y, demanded)?,
            Binary(opcode @ (Add | Sub | Mul), x, y) => self.arithmetic(opcode, x, y, demanded)?,
            Binary(opcode @ (Shl | LShr | AShr), x, by) => {
                match q.int(by).and_then(|by| by.below(q.width(x))) {
                    Some(by) => self.shift(opcode, x, by, demanded)?,
                    None => q.known(value),
                }
            }
            Cast(opcode @ (Trunc | ZExt | SExt), x) => self.cast(opcode, x, demanded)?,
            Choice(condition, ..) => self.select(condition, demanded)?,
            Call2(I::Abs, x, _) if demanded.is_one() => return replace(x),
            // A bound that has none of the demanded bits, or all of them, changes only the others.
            Call2(I::UMax, x, bound)
                if q.int(bound).is_some_and(|it| it.active_bits() <= demanded.trailing_zeros()) =>
            {
                return replace(x);
            }
            Call2(I::UMin, x, bound)
                if q.int(bound)
                    .is_some_and(|it| it.not().active_bits() <= demanded.trailing_zeros()) =>
            {
                return replace(x);
            }
            Call1(I::BSwap, x)
                if !demanded.is_zero()
                    && demanded.trailing_zeros() / 8 == (demanded.active_bits() - 1) / 8
                    && q.width(x) > 8 =>
            {
                let (to, plan) = (i64::from(demanded.trailing_zeros() / 8 * 8), self.site.plan);
                let from = i64::from(q.width(x)) - 8 - to;
                return replace(plan.binary(
                    if from > to { LShr } else { Shl },
                    x,
                    q.number(x, (from - to).abs()),
                ));
            }
            Call3(I::FShl, high, low, by)
                if let Some(by) =
                    q.int(by).and_then(|it| it.below(q.width(high))).filter(|&it| it != 0) =>
            {
                let (plan, rest) = (self.site.plan, i64::from(q.width(high) - by));
                match () {
                    _ if demanded.trailing_zeros() >= by => {
                        return replace(plan.binary(Shl, high, q.number(high, by.into())));
                    }
                    _ if demanded.active_bits() <= by => {
                        return replace(plan.binary(LShr, low, q.number(low, rest)));
                    }
                    _ => q.known(value),
                }
            }
            _ => q.known(value),
        };
        self.unless_constant(q.with_outside_knowledge(value, known), demanded)
    }

    fn logic(&self, opcode: Opcode, x: Value, y: Value, demanded: &Int) -> Outcome {
        let (q, plan, flags) = (self.q, self.site.plan, self.q.func.flags(self.inst));
        let open = |other: &Known| match opcode {
            And => demanded.and(&other.zeros.not()),
            Or => demanded.and(&other.ones.not()),
            _ => demanded.clone(),
        };
        let b = self.operand(1, demanded, flags)?;
        let a = self.operand(0, &open(&b), flags)?;
        let known =
            self.unless_constant(q.known_of_binary(opcode, flags, (x, y), &a, &b), demanded)?;
        bypass(opcode, demanded, (x, &a), (y, &b))?;
        let apart = a.zeros.or(&b.zeros);
        match opcode {
            And => self.shrink(1, &open(&a), flags)?,
            Or => {
                self.shrink(1, demanded, flags)?;
                if flags.is_empty()
                    && (apart.is_all_ones() || q.is_masked_apart(x, y) || q.is_masked_apart(y, x))
                {
                    let inst = self.inst;
                    return Err(Change::Edit(Box::new(move |func| {
                        func.op_mut(inst).flags |= Flags::DISJOINT
                    })));
                }
            }
            _ if demanded.is_subset_of(&apart) => {
                return replace(plan.binary_with(
                    Or,
                    if demanded.is_all_ones() { Flags::DISJOINT } else { Flags::NONE },
                    x,
                    y,
                ));
            }
            _ if demanded.is_subset_of(&b.mask()) && b.ones.is_subset_of(&a.ones) => {
                return replace(plan.binary(And, x, q.constant(x, b.ones.not().and(demanded))));
            }
            // A `not` is the best of all constants.
            _ if q.int(y).is_none_or(Int::is_all_ones) => {}
            _ if demanded.is_subset_of(&b.ones) => {
                return Err(self.set_operand(1, q.number(y, -1).into(), flags));
            }
            _ => self.shrink(1, demanded, flags)?,
        }
        Ok(known)
    }

    fn arithmetic(&self, opcode: Opcode, x: Value, y: Value, demanded: &Int) -> Outcome {
        let (q, plan, flags) = (self.q, self.site.plan, self.q.func.flags(self.inst));
        let low = Int::low_mask(demanded.width(), demanded.active_bits());
        let fragile = if low.is_all_ones() { Flags::NONE } else { flags };
        self.shrink(1, &low, fragile)?;
        let b = self.operand(1, &low, fragile)?;
        // Where the other operand ends in zeros, no carry leaves the bits of this one.
        let quiet = if opcode == Mul { 0 } else { b.trailing_zeros() };
        let wanted = low.and(&Int::low_mask(low.width(), quiet).not()).or(demanded);
        self.shrink(0, &wanted, flags)?;
        let a = self.operand(0, &wanted, if wanted == low { fragile } else { flags })?;
        bypass(opcode, demanded, (x, &a), (y, &b))?;
        match (opcode, q.int(y)) {
            (Add, Some(bit)) if bit == demanded && bit.is_power_of_two() && !low.is_all_ones() => {
                replace(plan.binary(Xor, x, y))
            }
            (Mul, Some(factor))
                if demanded.exact_log2() == Some(factor.trailing_zeros()) && !low.is_all_ones() =>
            {
                replace(plan.binary(Shl, x, q.number(x, factor.trailing_zeros().into())))
            }
            _ => Ok(q.known_of_binary(opcode, flags, (x, y), &a, &b)),
        }
    }

    fn shift(&self, opcode: Opcode, x: Value, by: u32, demanded: &Int) -> Outcome {
        let (q, plan, width) = (self.q, self.site.plan, demanded.width());
        let (flags, amount) = (q.func.flags(self.inst), q.func.operand(self.inst, 1));
        let filled = Int::high_mask(width, by);
        let wanted = match opcode {
            Shl => {
                self.merge_shifts(x, by, demanded)?;
                let checked = if flags.contains(Flags::NSW) {
                    by + 1
                } else if flags.contains(Flags::NUW) {
                    by
                } else {
                    0
                };
                demanded.lshr(by).or(&Int::high_mask(width, checked))
            }
            _ if !demanded.is_all_ones()
                && (opcode == AShr || !demanded.intersects(&filled))
                && q.sign_bits(x) >= width - demanded.trailing_zeros() =>
            {
                return replace(x);
            }
            AShr if demanded.intersects(&filled) => demanded.shl(by).or(&Int::signed_min(width)),
            _ => demanded.shl(by),
        };
        let known = self.operand(0, &wanted, flags)?;
        if opcode == AShr && (known.is_non_negative() || !demanded.intersects(&filled)) {
            return replace(plan.binary_with(LShr, flags, x, amount));
        }
        Ok(Known::binary(opcode, flags, &known, &q.known(amount)))
    }

    /// A right shift and then a left shift are one shift, if the bits that they clear do not matter.
    fn merge_shifts(&self, shifted: Value, left: u32, demanded: &Int) -> Result<(), Change> {
        let (q, plan, width) = (self.q, self.site.plan, demanded.width());
        let Binary(opcode @ (LShr | AShr), x, right) = q.expr(shifted) else { return Ok(()) };
        let Some(right) = q.int(right).and_then(|by| by.below(width)) else { return Ok(()) };
        let cleared =
            Int::low_mask(width, left).xor(&Int::low_mask(width, left.saturating_sub(right)));
        match left.cmp(&right) {
            _ if demanded.intersects(&cleared) => Ok(()),
            std::cmp::Ordering::Equal => replace(x),
            _ if !q.one_use(shifted) => Ok(()),
            std::cmp::Ordering::Greater => {
                replace(plan.binary(Shl, x, q.number(x, (left - right).into())))
            }
            std::cmp::Ordering::Less => replace(plan.binary_with(
                opcode,
                q.flags(shifted),
                x,
                q.number(x, (right - left).into()),
            )),
        }
    }

    fn cast(&self, opcode: Opcode, x: Value, demanded: &Int) -> Outcome {
        let (q, plan, flags) = (self.q, self.site.plan, self.q.func.flags(self.inst));
        let (from, to, ty) = (q.width(x), demanded.width(), q.func.ty(self.inst));
        if let (Trunc, Binary(LShr, wide, by)) = (opcode, q.expr(x))
            && let Some(by) = q.int(by).and_then(|by| by.below(to))
            && q.one_use(x)
            && demanded.leading_zeros() >= by
        {
            return replace(plan.binary(
                LShr,
                plan.cast(Trunc, wide, ty),
                q.number(self.inst.into(), by.into()),
            ));
        }
        let wants_sign = opcode == SExt && demanded.active_bits() > from;
        let wanted = demanded.zext_or_trunc(from);
        let known = self.operand(
            0,
            &if wants_sign { wanted.or(&Int::signed_min(from)) } else { wanted },
            flags,
        )?;
        match opcode {
            SExt if known.is_non_negative() => {
                replace(plan.with_flags(Flags::NNEG, plan.cast(ZExt, x, ty)))
            }
            SExt if !wants_sign => replace(plan.cast(ZExt, x, ty)),
            SExt => Ok(known.sext_or_trunc(to)),
            _ if flags.contains(Flags::NNEG) => Ok(known.with_sign(false).zext_or_trunc(to)),
            _ => Ok(known.zext_or_trunc(to)),
        }
    }

    fn select(&self, condition: Value, demanded: &Int) -> Outcome {
        let q = self.q;
        // A constant that the condition compares with stays, so that a minimum can be seen as one.
        let compared = q.as_compare(condition).and_then(|(_, _, bound)| q.int(bound));
        for index in [2, 1] {
            self.operand(index, demanded, Flags::NONE)?;
            if compared.is_none() || compared != q.int(q.func.operand(self.inst, index)) {
                self.shrink(index, demanded, Flags::NONE)?;
            }
        }
        let arm = |index| q.known_in_arm(q.func.operand(self.inst, index), condition, index == 1);
        Ok(arm(1).common(&arm(2)))
    }
}

/// Replaces an operation by one operand, if the other has no effect on the demanded bits.
fn bypass(
    opcode: Opcode,
    demanded: &Int,
    left: (Value, &Known),
    right: (Value, &Known),
) -> Result<(), Change> {
    let is_idle = |idle: &Known, other: &Known| match opcode {
        And => demanded.is_subset_of(&idle.ones.or(&other.zeros)),
        Or => demanded.is_subset_of(&idle.zeros.or(&other.ones)),
        Xor => demanded.is_subset_of(&idle.zeros),
        Add | Sub => idle.trailing_zeros() >= demanded.active_bits(),
        _ => false,
    };
    if is_idle(right.1, left.1) {
        replace(left.0)
    } else if is_idle(left.1, right.1) && (opcode != Sub || demanded.is_one()) {
        replace(right.0)
    } else {
        Ok(())
    }
}
