//! The range of a value in a function, and whether arithmetic on two values can overflow.

use cranelift_entity::EntityRef;

use super::{Expr::*, Query, Range, extreme_predicate};
use crate::int::Int;
use crate::ir::{
    AttrKind, AttrSet, AttrValue, Flags, Intrinsic as I, MetaKind, Opcode, Opcode::*, Predicate,
    Value,
};

impl<'a> Query<'a> {
    /// The attributes of a parameter, or those that a call gives its result.
    pub(crate) fn value_attrs(self, value: Value) -> Option<&'a AttrSet> {
        match value {
            Value::Arg(arg) => Some(self.module.attrs_of(self.func).param(arg.index())),
            Value::Inst(inst) => Some(&self.func.op(inst).call()?.attrs.result),
            _ => None,
        }
    }

    /// The attributes that the declaration of a called function gives its result.
    pub(crate) fn callee_attrs(self, value: Value) -> Option<&'a AttrSet> {
        let callee = self.module.called_function(self.func, value.as_inst()?)?;
        Some(&self.module.global(callee).as_function()?.attrs.result)
    }

    /// The range that an attribute or metadata promises.
    pub(crate) fn declared_range(self, value: Value) -> Option<Range> {
        let attrs = self.value_attrs(value).into_iter().chain(self.callee_attrs(value));
        if let Some((start, end)) = attrs.filter_map(AttrSet::range).next() {
            return Some(Range::half_open(start.clone(), end.clone()));
        }
        let node = self.func.attachments(value.as_inst()?).get(MetaKind::RANGE)?;
        let bounds = self.module.metadata.constants(node)?;
        let bound = |it| self.module.as_int(it).cloned();
        let run = |pair: &[_]| Some(Range::half_open(bound(pair[0])?, bound(pair[1])?));
        bounds.chunks_exact(2).map(run).reduce(|a, b| Some(a?.union(&b?)))?
    }

    /// A range for every lane of an integer. Where two would do, `signed` says which is wanted.
    pub(crate) fn range(self, value: Value, signed: bool) -> Range {
        let full = || Range::full(self.width(value));
        if let Some(int) = self.int(value) {
            return Range::single(int);
        } else if let Some(lanes) = self.module.const_lanes(value) {
            let defined = lanes.into_iter().filter(|&lane| !self.module.is_poison(lane));
            let each = defined.map(|lane| self.range(lane.into(), signed));
            return each.reduce(|a, b| a.union(&b)).unwrap_or_else(full);
        }
        let Some(q) = self.deeper() else { return full() };
        let mut range = q.range_of_operation(value, signed).unwrap_or_else(full);
        if let Some(declared) = self.declared_range(value) {
            range = range.intersection(&declared);
        }
        for (condition, truth) in self.conditions_on(value) {
            if let Some((predicate, _, bound)) =
                self.compare_given(condition, truth).filter(|it| it.1 == value)
            {
                let bounds = self.int(bound).map_or_else(full, Range::single);
                range = range.intersection(&Range::allowed(predicate, &bounds));
            }
        }
        range
    }

    /// The range of a select's arm where it is chosen, if the condition tests it or its negation.
    fn range_in_arm(self, arm: Value, condition: Value, truth: bool, signed: bool) -> Range {
        let range = self.range(arm, signed);
        let tested = self.compare_given(condition, truth).and_then(|(predicate, x, bound)| {
            let region = Range::satisfying(predicate, self.int(bound)?);
            let is_negation =
                self.as_neg(arm) == Some(x) && !region.is_full() && !region.is_empty();
            ((x == arm || is_negation) && self.is_steady(x)).then_some(())?;
            if x == arm {
                return Some(region);
            }
            let negated =
                Range::inclusive(region.bounds().1.offset(-1).neg(), &region.bounds().0.neg());
            let wraps = Range::single(&Int::signed_min(region.width()));
            Some(if self.has(arm, Flags::NSW) {
                negated.intersection(&wraps.complement())
            } else {
                negated
            })
        });
        tested.map_or(range.clone(), |it| it.intersection(&range))
    }

    /// The least and the greatest `vscale` that the function allows.
    pub(crate) fn vscale_bounds(self) -> (u32, Option<u32>) {
        match self.module.attrs_of(self.func).function.get(AttrKind::VScaleRange) {
            Some(&AttrValue::Pair(least, most)) => {
                (least.max(1), most.filter(|&most| most >= least.max(1)))
            }
            _ => (1, None),
        }
    }

    /// The range, narrowed by the known bits.
    pub(crate) fn tight_range(self, value: Value, signed: bool) -> Range {
        let (mut by_bits, range) =
            (Range::of_known(&self.known(value), signed), self.range(value, signed));
        if let Cast(SExt, x) = self.expr(value)
            && signed
            && by_bits.is_full()
        {
            let [min, max] = [Int::signed_min(self.width(x)), Int::signed_max(self.width(x))]
                .map(|it| it.sext(self.width(value)));
            by_bits = Range::inclusive(min, &max);
        }
        by_bits.exact_intersection(&range).unwrap_or(by_bits)
    }

    fn range_of_operation(self, value: Value, signed: bool) -> Option<Range> {
        let flags = self.flags(value);
        match self.expr(value) {
            Binary(And, a, b) if self.are_opposite(a, b) => {
                Some(Range::satisfying(Predicate::Ule, &Int::signed_min(self.width(a))))
            }
            Binary(opcode, a, b) => match (self.int(a), self.int(b)) {
                (_, Some(constant)) => with_constant_right(opcode, flags, constant, signed),
                (Some(constant), _) => with_constant_left(opcode, flags, constant),
                _ => None,
            },
            Choice(condition, a, b) => Some(
                self.range_in_arm(a, condition, true, signed)
                    .union(&self.range_in_arm(b, condition, false, signed)),
            ),
            Cast(opcode @ (FPToSI | FPToUI), x) => {
                let width = self.width(value);
                let largest = self.format(x)?.largest().to_int(width, opcode == FPToSI)?;
                Some(Range::inclusive(
                    if opcode == FPToSI { largest.neg() } else { Int::zero(width) },
                    &largest,
                ))
            }
            Other(Call) if self.func.intrinsic(value.as_inst()?) == Some(I::VScale) => {
                let ((least, most), width) = (self.vscale_bounds(), self.width(value));
                let number = |it: u32| {
                    Some(Int::from_u64(width, it.into()))
                        .filter(|int| int.to_u64() == Some(it.into()))
                };
                Some(Range::inclusive(
                    number(least)?,
                    &most.and_then(number).unwrap_or(Int::all_ones(width)),
                ))
            }
            Call1(I::CtPop, x) | Call2(I::Ctlz | I::Cttz, x, _) => Some(Range::satisfying(
                Predicate::Ule,
                &Int::from_u64(self.width(x), self.width(x).into()),
            )),
            Call2(I::Abs, x, min_is_poison) => {
                let bound =
                    if self.is_one(min_is_poison) { Predicate::Ult } else { Predicate::Ule };
                Some(Range::satisfying(bound, &Int::signed_min(self.width(x))))
            }
            Call2(I::SCmp | I::UCmp, ..) => Some(Range::inclusive(
                Int::all_ones(self.width(value)),
                &Int::one(self.width(value)),
            )),
            Call2(intrinsic, a, b) => match (self.int(a), self.int(b)) {
                (_, Some(constant)) => of_call_with_constant(intrinsic, constant, false),
                (Some(constant), _) => of_call_with_constant(intrinsic, constant, true),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether an `add`, `sub` or `mul` always overflows or never does.
    pub(crate) fn overflows(
        self,
        opcode: Opcode,
        signed: bool,
        a: Value,
        b: Value,
    ) -> Option<bool> {
        let width = self.width(a);
        if signed {
            let spare = || (self.sign_bits(a), self.sign_bits(b));
            let fits = match opcode {
                Mul => matches!(spare(), (a, b) if a + b > width + 1),
                _ => self.sign_bits(a) > 1 && self.sign_bits(b) > 1,
            };
            if fits {
                return Some(false);
            } else if opcode == Mul {
                // With one bit less to spare, only two negative factors overflow.
                let is_close = matches!(spare(), (a, b) if a + b == width + 1);
                return (is_close && (self.is_non_negative(a) || self.is_non_negative(b)))
                    .then_some(false);
            }
        } else if opcode == Sub
            && let Some(at_least) = self.decided_by_context((Predicate::Uge, a, b))
        {
            return Some(!at_least);
        }
        let (a, b) = (self.tight_range(a, signed), self.tight_range(b, signed));
        let (a, b) = ([a.min(signed), a.max(signed)], [b.min(signed), b.max(signed)]);
        let apply = match (opcode, signed) {
            (Add, false) => Int::uadd_overflow,
            (Add, true) => Int::sadd_overflow,
            (Sub, false) => Int::usub_overflow,
            (Sub, true) => Int::ssub_overflow,
            (_, false) => Int::umul_overflow,
            (_, true) => Int::smul_overflow,
        };
        let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| apply(&a[i], &b[j]).1);
        if corners == [false; 4] {
            return Some(false);
        }
        // If neither range spans zero, all four corners overflow in the same direction.
        let one_sided = |it: &[Int; 2]| !signed || it[0].is_negative() == it[1].is_negative();
        (corners == [true; 4] && one_sided(&a) && one_sided(&b)).then_some(true)
    }

    pub(crate) fn fits(self, opcode: Opcode, signed: bool, a: Value, b: Value) -> bool {
        self.overflows(opcode, signed, a, b) == Some(false)
    }
}

/// The values of `x + c` that do not overflow as signed numbers.
fn signed_sums(c: &Int) -> Range {
    let (min, max) = (Int::signed_min(c.width()), Int::signed_max(c.width()));
    Range::inclusive(min.sadd_sat(c), &max.sadd_sat(c))
}

fn ordered(a: Int, b: Int) -> Range {
    Range::inclusive(a.smin(&b), &a.smax(&b))
}

pub(super) fn with_constant_right(
    opcode: Opcode,
    flags: Flags,
    c: &Int,
    signed: bool,
) -> Option<Range> {
    let width = c.width();
    let (min, max) = (Int::signed_min(width), Int::signed_max(width));
    let at_most = |limit: Int| Range::satisfying(Predicate::Ule, &limit);
    Some(match opcode {
        Add if flags.contains(Flags::NSW) && (signed || !flags.contains(Flags::NUW)) => {
            signed_sums(c)
        }
        Add if flags.contains(Flags::NUW) => Range::satisfying(Predicate::Uge, c),
        And => at_most(c.clone()),
        Or => Range::satisfying(Predicate::Uge, c),
        Shl => at_most(Int::all_ones(width).shl(c.below(width)?)),
        LShr => at_most(Int::all_ones(width).lshr(c.below(width)?)),
        AShr => ordered(min.ashr(c.below(width)?), max.ashr(c.below(width)?)),
        UDiv => at_most(Int::all_ones(width).udiv(c)?),
        SDiv if c.is_all_ones() => Range::single(&min).complement(),
        SDiv => ordered(min.sdiv(c)?, max.sdiv(c)?),
        URem => at_most(c.offset(-1)),
        SRem if !c.is_zero() => Range::inclusive(c.abs().offset(-1).neg(), &c.abs().offset(-1)),
        _ => return None,
    })
}

pub(super) fn with_constant_left(opcode: Opcode, flags: Flags, c: &Int) -> Option<Range> {
    let width = c.width();
    let farthest =
        if flags.contains(Flags::EXACT) && !c.is_zero() { c.trailing_zeros() } else { width - 1 };
    Some(match opcode {
        Shl if flags.contains(Flags::NUW) => Range::inclusive(c.clone(), &c.shl(c.leading_zeros())),
        Shl if flags.contains(Flags::NSW) => ordered(c.clone(), c.shl(c.sign_bits() - 1)),
        Shl => Range::inclusive(
            Int::from_u64(width, c.bit(0).into()),
            &Int::high_mask(width, c.count_ones()),
        ),
        LShr => Range::inclusive(c.lshr(farthest), c),
        AShr => ordered(c.ashr(farthest), c.clone()),
        UDiv | URem => Range::satisfying(Predicate::Ule, c),
        SDiv if c.is_signed_min() => Range::inclusive(c.clone(), &c.lshr(1)),
        SDiv => ordered(c.neg(), c.clone()),
        SRem => ordered(Int::zero(width), c.clone()),
        And | Or | Add => return with_constant_right(opcode, flags, c, false),
        _ => return None,
    })
}

pub(super) fn of_call_with_constant(intrinsic: I, c: &Int, on_left: bool) -> Option<Range> {
    if let Some(order) = extreme_predicate(intrinsic) {
        return Some(Range::satisfying(order.swapped().inverse(), c));
    }
    let (min, max) = (Int::signed_min(c.width()), Int::signed_max(c.width()));
    Some(match (intrinsic, on_left) {
        (I::UAddSat, _) => Range::satisfying(Predicate::Uge, c),
        (I::SAddSat, _) => signed_sums(c),
        (I::USubSat, true) => Range::satisfying(Predicate::Ule, c),
        (I::USubSat, false) => Range::satisfying(Predicate::Ule, &c.not()),
        (I::SSubSat, true) => Range::inclusive(c.ssub_sat(&max), &c.ssub_sat(&min)),
        (I::SSubSat, false) => Range::inclusive(min.ssub_sat(c), &max.ssub_sat(c)),
        _ => return None,
    })
}
