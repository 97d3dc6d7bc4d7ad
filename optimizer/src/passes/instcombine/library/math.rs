//! The mathematical functions, whether they are called in the library or as intrinsics.

use std::f64::consts::E;

use super::super::floats::{Math, narrowed};
use super::super::{Change, Site};
use super::Call;
use crate::analysis::library::{Libc, Libc::*, int_type};
use crate::analysis::values::{Classes, Expr::*};
use crate::ir::Opcode::{FDiv, FMul, FPExt, SIToFP, UIToFP};
use crate::ir::{AttrKind, Flags, FloatKind, Intrinsic as I, Opcode, Predicate, Value};
use crate::plan::Slot;

pub(crate) fn fold_intrinsic(site: &Site) -> Option<Change> {
    let function = Libc::of_intrinsic(site.q.func.intrinsic(site.inst)?)?;
    Call::at(site).math(function)
}

impl<'a> Call<'a> {
    pub(super) fn math(self, function: Libc) -> Option<Change> {
        let (q, x) = (self.q, self.args[0]);
        (!q.func.call_has_attr(q.module, self.site.inst, AttrKind::StrictFp)).then_some(())?;
        let math = Math::at(self.site);
        let result = self.as_intrinsic(function).or_else(|| match function {
            Pow => self.power(x, self.args[1]),
            Exp2 => {
                let args = [math.number(1.0)?.into(), self.whole(x)?];
                if self.is_intrinsic() {
                    self.apply(Ldexp, &args)
                } else {
                    self.call(Ldexp, self.site.ty(), &args).map(|it| math.flagged(it))
                }
            }
            Sqrt => self.root(x),
            Log | Log2 | Log10 => self.logarithm(function, x),
            Cos | Cosh => self.apply(function, &[math.magnitude_source(x)?.into()]),
            Sin | Sinh | Tan | Tanh | Asin | Asinh | Atan | Atanh
                if q.one_use(x)
                    && let Some(y) = q.as_fneg(x) =>
            {
                Some(math.neg(self.apply(function, &[y.into()])?))
            }
            _ => {
                let (inner, args) =
                    self.applied(x).filter(|_| math.has(Flags::FAST) && q.has(x, Flags::FAST))?;
                matches!(
                    (function, inner),
                    (Tan, Atan) | (Sinh, Asinh) | (Asinh, Sinh) | (Atanh, Tanh)
                )
                .then(|| args[0].into())
            }
        });
        Some(self.returning(result.or_else(|| self.in_single_precision(function))?))
    }

    /// The function that `value` is a call of, with its arguments.
    fn applied(self, value: Value) -> Option<(Libc, &'a [Value])> {
        let (q, inst) = (self.q, value.as_inst()?);
        let function = q
            .func
            .intrinsic(inst)
            .map_or_else(|| Libc::of(q.module, q.func, inst), Libc::of_intrinsic)?;
        Some((function, q.func.call_args(inst))).filter(|_| function.is_math())
    }

    fn may_set_errno(self) -> bool {
        self.q.func.may_write_memory(self.q.module, self.site.inst)
    }

    /// Calls `function` with this call's flags: as an intrinsic, unless `errno` may be wanted.
    fn apply(self, function: Libc, args: &[Slot]) -> Option<Slot> {
        let call = match function.intrinsic().filter(|_| !self.may_set_errno()) {
            Some(intrinsic) => self.plan.call(intrinsic, args),
            None => self.plan.library_call(function, self.plan.ty(args[0]), args)?,
        };
        Some(Math::at(self.site).flagged(self.plan.with_tail_of(self.site.inst, call)))
    }

    fn is_intrinsic(self) -> bool {
        self.q.func.intrinsic(self.site.inst).is_some()
    }

    /// The functions that never set `errno`.
    fn as_intrinsic(self, function: Libc) -> Option<Slot> {
        let (plan, math) = (self.plan, Math::at(self.site));
        let intrinsic = function.intrinsic().filter(|_| !self.is_intrinsic())?;
        let call = match function {
            CopySign | Fmin | Fmax => math.call2(intrinsic, self.args[0], self.args[1]),
            _ if function == Fabs || intrinsic.is_rounding() => math.call1(intrinsic, self.args[0]),
            _ => return None,
        };
        Some(plan.with_tail_of(self.site.inst, call))
    }

    /// The `int` that was converted to `value`.
    fn whole(self, value: Value) -> Option<Slot> {
        let (q, int) = (self.q, int_type(self.q.module));
        let Cast(opcode @ (SIToFP | UIToFP), x) = q.expr(value) else { return None };
        let signed = opcode == SIToFP || q.has(value, Flags::NNEG);
        (q.width(x) + u32::from(!signed) <= q.module.int_width(int)?)
            .then(|| self.plan.resize(x, q.module.with_scalar_type(q.ty(x), int), opcode == SIToFP))
    }

    /// `value`, such that two uses of it are equal.
    fn steady(self, value: Value) -> Slot {
        let is_open = self.site.flags().intersects(Flags::AFN | Flags::REASSOC);
        if self.q.may_be_undef(value) && !is_open { self.plan.freeze(value) } else { value.into() }
    }

    fn power(self, base: Value, exponent: Value) -> Option<Slot> {
        let (q, plan, math) = (self.q, self.plan, Math::at(self.site));
        let one = math.number(1.0)?;
        let number = q
            .float(exponent)
            .filter(|it| it.format().nearest(it.to_f64()) == *it)
            .map(|it| it.to_f64());
        if q.is_float(base, 1.0) || number == Some(0.0) {
            return Some(one.into());
        }
        let by_integer =
            |power: Slot| plan.with_tail_of(self.site.inst, math.call2(I::PowI, base, power));
        self.exponential(base, exponent).or_else(|| match number {
            Some(1.0) => Some(base.into()),
            Some(-1.0) => Some(plan.name(math.op(FDiv, one, base), None, "reciprocal")),
            Some(2.0) => {
                Some(self.steady(base)).map(|it| plan.name(math.op(FMul, it, it), None, "square"))
            }
            Some(0.5) => self.half_power(base),
            Some(-0.5) if self.site.flags().intersects(Flags::AFN | Flags::REASSOC) => {
                Some(plan.name(math.op(FDiv, one, self.half_power(base)?), None, "reciprocal"))
            }
            _ if !math.has(Flags::AFN) => None,
            Some(number) if (2.0 * number).fract() == 0.0 && number.abs() < 32767.0 => {
                let root =
                    if number.fract() == 0.0 { None } else { Some(self.square_root(base.into())?) };
                let whole = by_integer(
                    q.module.const_i64(int_type(q.module), number.floor() as i64).into(),
                );
                Some(root.map_or(whole, |root| math.op(FMul, whole, root)))
            }
            _ => Some(by_integer(self.whole(exponent).filter(|_| !q.is_vector(base))?)),
        })
    }

    /// A power of a constant, or of an exponential.
    fn exponential(self, base: Value, exponent: Value) -> Option<Slot> {
        let (q, math) = (self.q, Math::at(self.site));
        let scaled = |by: Value| self.plan.name(math.op(FMul, exponent, by), None, "mul");
        if let Some((function @ (Exp | Exp2), args)) = self.applied(base) {
            let is_idle = !q.func.may_write_memory(q.module, base.as_inst()?);
            (math.has(Flags::FAST) && q.has(base, Flags::FAST) && q.one_use(base) && is_idle)
                .then_some(())?;
            return Some(math.call1(function.intrinsic()?, math.op(FMul, args[0], exponent)));
        }
        let number = q.float(base).filter(|it| it.format().nearest(it.to_f64()) == *it)?.to_f64();
        let log = number.log2();
        // Multiplying the exponent by anything but a power of two rounds it.
        let is_exact =
            log.abs().log2().fract() == 0.0 && log.fract() == 0.0 && log.exp2() == number;
        match number {
            2.0 => self.apply(Exp2, &[exponent.into()]),
            10.0 if Exp10.is_provided(q.module, q.func, "exp10") => {
                self.apply(Exp10, &[exponent.into()])
            }
            _ if is_exact && !math.has(Flags::NINF)
                || log.is_finite()
                    && math.has(Flags::AFN)
                    && (log.fract() == 0.0 || math.has(Flags::NNAN)) =>
            {
                self.apply(Exp2, &[scaled(math.number(log)?)])
            }
            _ => None,
        }
    }

    fn square_root(self, x: Slot) -> Option<Slot> {
        Some(self.plan.amend_call(self.apply(Sqrt, &[x])?, |info| info.tail = None))
    }

    /// `pow(x, 0.5)` differs from the square root for negative zero and negative infinity.
    fn half_power(self, base: Value) -> Option<Slot> {
        let (plan, math) = (self.plan, Math::at(self.site));
        let is_finite = math.has(Flags::NINF) || self.q.is_never(base, Classes::INFINITY);
        (is_finite || !self.may_set_errno()).then_some(())?;
        let x = if is_finite { base.into() } else { self.steady(base) };
        let root = self.square_root(x)?;
        let root = if math.has(Flags::NSZ) {
            root
        } else {
            plan.name(math.call1(I::FAbs, root), None, "abs")
        };
        if is_finite {
            return Some(root);
        }
        let is_lowest =
            math.flagged(plan.compare(Predicate::FOeq, x, math.number(f64::NEG_INFINITY)?));
        Some(math.flagged(plan.select(
            plan.name(is_lowest, None, "isinf"),
            math.number(f64::INFINITY)?,
            root,
        )))
    }

    fn root(self, x: Value) -> Option<Slot> {
        let (q, math) = (self.q, Math::at(self.site));
        if let Some((function @ (Exp | Exp2 | Exp10), args)) = self.applied(x) {
            let is_idle = !q.func.may_write_memory(q.module, x.as_inst()?);
            (math.has(Flags::REASSOC) && q.has(x, Flags::REASSOC) && q.one_use(x) && is_idle)
                .then_some(())?;
            return Some(
                math.call1(function.intrinsic()?, math.op(FMul, args[0], math.number(0.5)?)),
            );
        }
        let factors = |it| {
            if let Binary(FMul, a, b) = q.expr(it) {
                q.has(it, Flags::FAST).then_some((a, b))
            } else {
                None
            }
        };
        let (a, b) = factors(x).filter(|_| math.has(Flags::FAST))?;
        if a == b {
            return Some(math.call1(I::FAbs, a));
        }
        [(a, b), (b, a)].into_iter().find_map(|(square, rest)| {
            let magnitude = math.call1(I::FAbs, factors(square).filter(|(a, b)| a == b)?.0);
            Some(math.op(FMul, magnitude, math.call1(I::Sqrt, rest)))
        })
    }

    /// The logarithm of a power is a product.
    fn logarithm(self, function: Libc, x: Value) -> Option<Slot> {
        let (q, math) = (self.q, Math::at(self.site));
        (math.has(Flags::FAST) && q.has(x, Flags::FAST) && q.one_use(x)).then_some(())?;
        let (base, exponent) = match (q.expr(x), self.applied(x)) {
            (Call2(I::PowI, base, n), _) if !q.is_vector(base) => (base, n),
            (_, Some((Pow, &[base, y]))) => (base, y),
            (_, Some((inner @ (Exp | Exp2 | Exp10), &[y]))) => {
                let base = [(Exp2, 2.0), (Exp10, 10.0)]
                    .into_iter()
                    .find(|it| it.0 == inner)
                    .map_or(E, |it| it.1);
                return Some(math.op(
                    FMul,
                    y,
                    math.number(match function {
                        Log2 => base.log2(),
                        Log10 => base.log10(),
                        _ => base.ln(),
                    })?,
                ));
            }
            _ => return None,
        };
        Some(math.op(
            FMul,
            self.apply(function, &[base.into()])?,
            self.plan.cast(SIToFP, exponent, q.ty(x)),
        ))
    }

    /// A function of extended `float`s whose result is only truncated again.
    fn in_single_precision(self, function: Libc) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let single = q.module.float_type(FloatKind::Float);
        let is_truncation =
            |user| q.func.opcode(user) == Opcode::FPTrunc && q.func.ty(user) == single;
        (self.site.ty() == q.module.float_type(FloatKind::Double)
            && (function == Sqrt || self.site.flags().contains(Flags::FAST))
            && self.args.iter().any(|it| !it.is_const())
            && q.func.users(self.site.inst).all(is_truncation))
        .then_some(())?;
        let args: Vec<Slot> =
            self.args.iter().map(|&it| narrowed(plan, it, single)).collect::<Option<_>>()?;
        let call = match self.is_intrinsic() {
            true => plan.call(function.intrinsic()?, &args),
            false => plan.library_call(function, single, &args)?,
        };
        Some(plan.cast(FPExt, Math::at(self.site).flagged(call), self.site.ty()))
    }
}
