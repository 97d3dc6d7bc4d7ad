//! The known bits of a value in a function.

use super::{Classes, Expr::*, Known, Query, Range, extreme_predicate};
use crate::int::Int;
use crate::ir::{
    AttrKind, Const, Detail, Flags, IndexStep, Inst, Intrinsic as I, Opcode, Opcode::*, Predicate,
    Value,
};

impl Query<'_> {
    /// The bits that every lane of an integer or pointer is known to have.
    pub(crate) fn known(self, value: Value) -> Known {
        if let Value::Const(constant) = value {
            return self.known_of_constant(constant);
        }
        let defined = value.as_inst().zip(self.deeper()).and_then(|(inst, q)| q.known_of(inst));
        let known = defined.unwrap_or_else(|| Known::nothing(self.width(value)));
        self.with_outside_knowledge(value, known)
    }

    /// Adds what attributes, assumptions and branches say of `value`.
    pub(crate) fn with_outside_knowledge(self, value: Value, mut known: Known) -> Known {
        if let Some(range) = self.declared_range(value) {
            known = known.and_also(&range.known());
        }
        if let Value::Arg(_) = value {
            let align = self.value_attrs(value).and_then(|attrs| attrs.number(AttrKind::Align));
            known = aligned(known, align.unwrap_or(1));
        }
        for (condition, truth) in self.conditions_on(value) {
            known = known.and_also(&self.known_given(value, condition, truth));
        }
        known
    }

    fn known_of_constant(self, constant: Const) -> Known {
        let value = constant.into();
        let nothing = || Known::nothing(self.width(value));
        if let Some(int) = self.int(value) {
            return Known::exactly(int);
        } else if self.module.is_zero(value) {
            return Known::exactly(&Int::zero(self.width(value)));
        } else if let Some(global) = self.module.as_global(value) {
            let data = self.module.global(global);
            let align = data.align.filter(|_| data.as_variable().is_some());
            return aligned(nothing(), align.map_or(1, |align| align.bytes()));
        }
        if let Some(cast) = self.module.as_expr(value).filter(|it| it.op.opcode == PtrToInt) {
            return self.known_of_constant(cast.operands[0]).zext_or_trunc(self.width(value));
        }
        let lanes = self.module.const_lanes(value).unwrap_or_default();
        let defined = lanes.into_iter().filter(|&lane| !self.module.is_poison(lane));
        let each = defined.map(|lane| self.known_of_constant(lane));
        each.reduce(|a, b| a.common(&b)).unwrap_or_else(nothing)
    }

    fn known_of(self, inst: Inst) -> Option<Known> {
        let value = Value::from(inst);
        let width = self.width(value);
        Some(match self.expr(value) {
            Binary(opcode, a, b) => self.known_of_binary(
                opcode,
                self.flags(value),
                (a, b),
                &self.known(a),
                &self.known(b),
            ),
            Cast(ZExt, x) if self.has(value, Flags::NNEG) => {
                self.known(x).with_sign(false).zext_or_trunc(width)
            }
            Cast(ZExt | Trunc | PtrToInt | IntToPtr, x) => self.known(x).zext_or_trunc(width),
            Cast(SExt, x) => self.known(x).sext_or_trunc(width),
            Cast(BitCast, x) if self.width(x) == width => self.known(x),
            Cast(BitCast, x) if self.format(x).is_some_and(|it| it.width() == width) => {
                let classes = self.classes(x);
                let is_negative = Classes::NEGATIVE.contains(classes);
                (is_negative || !classes.intersects(Classes::NEGATIVE | Classes::NAN))
                    .then_some(())?;
                Known::nothing(width).with_sign(is_negative)
            }
            Other(Call) if self.func.intrinsic(inst) == Some(I::VScale) => {
                self.range(value, false).known()
            }
            Other(GetElementPtr) => self.known_of_address(inst)?,
            Other(ExtractElement) if let Some(known) = self.known_of_extracted(inst) => known,
            Unary(Freeze, x) if self.is_well_defined(x) => self.known(x),
            Choice(condition, a, b) => self
                .known_in_arm(a, condition, true)
                .common(&self.known_in_arm(b, condition, false)),
            Call1(intrinsic, x) => self.known_of_unary_call(intrinsic, x)?,
            Call2(intrinsic, a, b) => self.known_of_binary_call(intrinsic, a, b)?,
            Call3(intrinsic @ (I::FShl | I::FShr), a, b, amount) => {
                let by = self.int(amount)?.modulo_width();
                let join = if intrinsic == I::FShl { Int::funnel_left } else { Int::funnel_right };
                let (a, b) = (self.known(a), self.known(b));
                Known { zeros: join(&a.zeros, &b.zeros, by), ones: join(&a.ones, &b.ones, by) }
            }
            Other(Phi) => self.known_of_phi(inst)?,
            Other(ExtractElement | InsertElement | ShuffleVector) => {
                let sources = self.lane_sources(inst)?.into_iter();
                sources.map(|source| self.known(source)).reduce(|a, b| a.common(&b))?
            }
            Other(Alloca) => match self.func.op(inst).detail {
                Detail::Alloca { align, .. } => aligned(Known::nothing(width), align.bytes()),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// An offset keeps the alignment that it shares with its base.
    fn known_of_address(self, gep: Inst) -> Option<Known> {
        let (&Detail::Gep(source), [base, indices @ ..]) =
            (&self.func.op(gep).detail, self.func.operands(gep))
        else {
            return None;
        };
        let mut zeros = self.known(*base).trailing_zeros();
        let steps = self.module.index_steps(source, indices.iter().map(|&it| self.int(it)));
        for (&index, step) in indices.iter().zip(steps) {
            (zeros > 0).then_some(())?;
            zeros = zeros.min(match step {
                IndexStep::Field(bytes) => bytes?.trailing_zeros(),
                IndexStep::Stride(bytes) => {
                    bytes?.trailing_zeros() + self.known(index).trailing_zeros()
                }
            });
        }
        Some(aligned(Known::nothing(self.width(gep.into())), 1 << zeros.min(32)))
    }

    fn known_of_extracted(self, extract: Inst) -> Option<Known> {
        let (vector, lane) = self.func.extracted_lane(self.module, extract.into())?;
        Some(self.known_of_lane(vector, lane))
    }

    /// One lane of constants that differ, and of what is computed from them, has more known bits than all.
    fn known_of_lane(self, vector: Value, lane: u32) -> Known {
        let of_lane = || {
            let q = self.deeper()?;
            Some(match self.expr(vector) {
                Leaf => self
                    .known_of_constant(self.module.const_element(vector.as_const()?, lane.into())?),
                Binary(opcode, a, b) => q.known_of_binary(
                    opcode,
                    self.flags(vector),
                    (a, b),
                    &q.known_of_lane(a, lane),
                    &q.known_of_lane(b, lane),
                ),
                Call1(I::BSwap, x) => q.known_of_lane(x, lane).map(Int::swap_bytes),
                Call1(I::BitReverse, x) => q.known_of_lane(x, lane).map(Int::reverse_bits),
                _ => return None,
            })
        };
        of_lane().unwrap_or_else(|| self.known(vector))
    }

    /// The values that each lane of a vector operation comes from, if no lane is made poison.
    pub(super) fn lane_sources(self, inst: Inst) -> Option<Vec<Value>> {
        let operands = self.func.operands(inst);
        let mut sources = match self.func.opcode(inst) {
            ExtractElement => operands[..1].to_vec(),
            InsertElement => operands[..2].to_vec(),
            _ => {
                let len = self.module.vector_len(self.ty(operands[0])).unwrap_or(u32::MAX);
                let mask = self.func.op(inst).mask()?.iter();
                let side = |lane: &Option<u32>| Some(operands[usize::from((*lane)? >= len)]);
                let mut sources = mask.map(side).collect::<Option<Vec<_>>>()?;
                sources.sort();
                sources.dedup();
                sources
            }
        };
        sources.retain(|&source| !self.module.is_poison(source));
        Some(sources).filter(|sources| !sources.is_empty())
    }

    /// An operation's bits from its operands', and from how the operands are related.
    pub(crate) fn known_of_binary(
        self,
        opcode: Opcode,
        flags: Flags,
        (x, y): (Value, Value),
        a: &Known,
        b: &Known,
    ) -> Known {
        let width = a.width();
        let known = Known::binary(opcode, flags, a, b);
        let odd_apart = |x: Value, y: Value| match self.expr(y) {
            Binary(Add | Sub, p, q) if p == x => self.known(q).ones.bit(0) && self.is_steady(x),
            Binary(Add | Sub, p, q) if q == x => self.known(p).ones.bit(0) && self.is_steady(x),
            _ => false,
        };

        match opcode {
            Mul if x == y && self.is_steady(x) => {
                let known = known.with_zeros(Int::single_bit(width, 1));
                if flags.contains(Flags::NSW) { known.with_sign(false) } else { known }
            }
            And if self.are_opposite(x, y) => {
                let lowest = a.ones.trailing_zeros().min(b.ones.trailing_zeros());
                known.with_zeros(Int::all_ones(width).shl(lowest + 1))
            }
            And if odd_apart(x, y) || odd_apart(y, x) => known.with_zeros(Int::one(width)),
            Or | Xor if odd_apart(x, y) || odd_apart(y, x) => known.with_ones(Int::one(width)),
            _ => known,
        }
    }

    /// The bits of a select's arm, where it is chosen.
    pub(crate) fn known_in_arm(self, arm: Value, condition: Value, truth: bool) -> Known {
        let known = self.known(arm);
        let given = self.known_given(arm, condition, truth);
        if given.is_nothing() || self.may_be_undef(arm) { known } else { known.and_also(&given) }
    }

    fn known_of_unary_call(self, intrinsic: I, x: Value) -> Option<Known> {
        Some(match intrinsic {
            I::BSwap => self.known(x).map(Int::swap_bytes),
            I::BitReverse => self.known(x).map(Int::reverse_bits),
            I::CtPop => {
                let most = self.known(x).max(false).count_ones();
                Known::at_most(&Int::from_u64(self.width(x), most.into()))
            }
            I::ReduceAnd | I::ReduceOr | I::VectorReverse => self.known(x),
            I::ReduceSMax | I::ReduceSMin | I::ReduceUMax | I::ReduceUMin => self.known(x),
            _ => return None,
        })
    }

    fn known_of_binary_call(self, intrinsic: I, a: Value, b: Value) -> Option<Known> {
        let width = self.width(a);
        if let Some(order) = extreme_predicate(intrinsic) {
            let greater = matches!(order, Predicate::Sgt | Predicate::Ugt);
            return Some(Known::extreme(
                greater,
                order.is_signed(),
                &self.known(a),
                &self.known(b),
            ));
        }
        Some(match intrinsic {
            I::Abs => self.known(a).abs(self.is_one(b)),
            I::Ctlz | I::Cttz => {
                let count =
                    if intrinsic == I::Ctlz { Int::leading_zeros } else { Int::trailing_zeros };
                let most = count(&self.known(a).ones).min(width - u32::from(self.is_one(b)));
                Known::at_most(&Int::from_u64(width, most.into()))
            }
            I::UAddSat => {
                let (a, b) = (self.known(a), self.known(b));
                Range::inclusive(
                    a.min(false).uadd_sat(&b.min(false)),
                    &a.max(false).uadd_sat(&b.max(false)),
                )
                .known()
            }
            I::USubSat => {
                Known::at_most(&self.known(a).max(false).usub_sat(&self.known(b).min(false)))
            }
            I::PtrMask if self.width(b) == width => {
                Known::binary(And, Flags::NONE, &self.known(a), &self.known(b))
            }
            _ => return None,
        })
    }

    fn known_of_phi(self, phi: Inst) -> Option<Known> {
        let width = self.width(phi.into());
        if let Some((start, update, opcode, step)) = self.as_recurrence(phi) {
            // The start and the step are computed on other paths than the one asked about.
            let (start, step) = (self.at(phi).known(start), self.at(phi).known(step));
            let low_zeros = |count| Known::nothing(width).with_zeros(Int::low_mask(width, count));
            let known = match opcode {
                Add | Sub | Or | And | Mul => {
                    low_zeros(start.trailing_zeros().min(step.trailing_zeros()))
                }
                Shl => low_zeros(start.trailing_zeros()),
                LShr | UDiv | URem => Known::at_most(&start.max(false)),
                AShr => start.map(|bits| Int::high_mask(width, bits.leading_ones())),
                _ => Known::nothing(width),
            };
            let grows = matches!(opcode, Add | Mul) && self.has(update, Flags::NSW);
            let stays = grows && start.is_non_negative() && step.is_non_negative();
            return Some(if stays { known.with_sign(false) } else { known });
        }
        let mut common: Option<Known> = None;
        for (input, there) in self.phi_inputs(phi).filter(|_| self.depth < super::MAX_DEPTH) {
            let known = there.known(input);
            common = Some(common.map_or(known.clone(), |common| common.common(&known)));
            common.as_ref().filter(|common| !common.is_nothing())?;
        }
        common
    }

    /// What follows for the bits of `value` from `condition` being `truth`.
    fn known_given(self, value: Value, condition: Value, truth: bool) -> Known {
        let nothing = Known::nothing(self.width(value));
        if condition == value {
            return Known::exactly(&Int::from_bool(truth));
        }
        if let Some(((opcode, a, b), q)) = self.as_logical(condition).zip(self.deeper()) {
            let (a, b) = (q.known_given(value, a, truth), q.known_given(value, b, truth));
            return if (opcode == And) == truth { a.and_also(&b) } else { a.common(&b) };
        }
        let compared = self
            .compare_given(condition, truth)
            .and_then(|(predicate, a, b)| self.known_by_compare(value, predicate, a, self.int(b)?));
        compared.unwrap_or(nothing)
    }

    fn known_by_compare(
        self,
        value: Value,
        predicate: Predicate,
        a: Value,
        bound: &Int,
    ) -> Option<Known> {
        let range = Range::satisfying(predicate, bound);
        if a == value {
            return Some(range.known());
        }
        let (known, width) = (range.known(), self.width(value));
        let (opcode, operand) = match self.expr(a) {
            Cast(Trunc, x) if x == value => return Some(known.map(|bits| bits.zext(width))),
            Binary(opcode, x, y) if x == value => (opcode, self.int(y)),
            Binary(opcode @ (And | Or), _, y) if y == value => (opcode, None),
            _ => return None,
        };
        let nothing = Known::nothing(width);
        Some(match (opcode, operand) {
            (And, Some(mask)) if predicate == Predicate::Ne && bound.is_zero() => {
                nothing.with_ones(Some(mask).filter(|mask| mask.is_power_of_two())?.clone())
            }
            (And, Some(mask)) => known.map(|bits| bits.and(mask)),
            (Or, Some(mask)) => known.map(|bits| bits.and(&mask.not())),
            (And, None) => nothing.with_ones(known.ones),
            (Or, None) => nothing.with_zeros(known.zeros),
            (Xor, Some(mask)) => Known::binary(Xor, Flags::NONE, &known, &Known::exactly(mask)),
            (Add, Some(offset)) => range.shifted(&offset.neg()).known(),
            (Shl, Some(by)) => by.below(width).map(|by| known.map(|bits| bits.lshr(by)))?,
            (LShr | AShr, Some(by)) => by.below(width).map(|by| known.map(|bits| bits.shl(by)))?,
            _ => return None,
        })
    }

    pub(crate) fn is_non_negative(self, value: Value) -> bool {
        self.known(value).is_non_negative()
    }

    /// Whether no bit is set in both.
    pub(crate) fn are_disjoint(self, a: Value, b: Value) -> bool {
        if let Some(mask) = self.int(b) {
            return mask.is_subset_of(&self.known(a).zeros);
        }
        self.is_masked_apart(a, b)
            || self.is_masked_apart(b, a)
            || self.known(a).zeros.or(&self.known(b).zeros).is_all_ones()
    }

    /// Whether `a` is masked by the complement of something that `b` is masked by.
    pub(crate) fn is_masked_apart(self, a: Value, b: Value) -> bool {
        let factors = |value| match self.expr(value) {
            Binary(And, x, y) => [value, x, y],
            _ => [value; 3],
        };
        let inverted = factors(a).into_iter().filter_map(|factor| self.as_not(factor));
        inverted.into_iter().any(|mask| factors(b).contains(&mask) && !self.may_be_undef(mask))
    }
}

fn aligned(known: Known, bytes: u64) -> Known {
    let width = known.width();
    known.with_zeros(Int::low_mask(width, bytes.trailing_zeros().min(width)))
}
