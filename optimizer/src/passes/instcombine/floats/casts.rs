//! Conversions between floats and integers, and arithmetic that can do without one.

use super::super::{Change, Site};
use super::Math;
use crate::analysis::values::{Classes, Expr::*, Query};
use crate::fold;
use crate::ir::{AttrKind, Flags, Intrinsic as I, Opcode, Opcode::*, Type, Value};
use crate::plan::{Plan, Slot};
use crate::semantics::float::Format;

/// The float whose bits an integer is, lane for lane, if its sign is the top one.
pub(super) fn float_behind(q: Query, bits: Value) -> Option<Value> {
    let Cast(BitCast, x) = q.expr(bits) else { return None };
    let may_use_floats = !q.module.attrs_of(q.func).function.has(AttrKind::NoImplicitFloat);
    (q.is_integer(bits)
        && q.format(x)?.width() == q.width(bits)
        && q.is_vector(x) == q.is_vector(bits)
        && may_use_floats)
        .then_some(x)
}

/// Clearing, setting or flipping a float's top bit.
pub(crate) fn of_sign_bit(site: &Site) -> Option<Change> {
    let (q, plan) = (site.q, site.plan);
    let Binary(opcode, bits, mask) = site.expr() else { return None };
    let (x, mask) = (float_behind(q, bits)?, q.int_or_poison(mask)?);
    let result = match opcode {
        And if mask.not().is_signed_min() => plan.call(I::FAbs, &[x.into()]),
        Or if mask.is_signed_min() => plan.unary(FNeg, plan.call(I::FAbs, &[x.into()])),
        Xor if mask.is_signed_min() => plan.unary(FNeg, x),
        _ => return None,
    };
    Some(plan.cast(BitCast, result, site.ty()).into())
}

/// The same number in the narrower type `ty`, if it is an extension or a constant that fits.
pub(crate) fn narrowed(plan: &Plan, value: Value, ty: Type) -> Option<Slot> {
    let (q, format) = (plan.query, Format::of(plan.query.module.float_kind(ty)?)?);
    if let Cast(FPExt, x) = q.expr(value) {
        let fits = q.ty(x) == ty || q.format(x)?.width() < format.width();
        return fits.then(|| plan.cast(FPExt, x, ty));
    }
    fold::map_floats(q.module, value.as_const()?, |it| {
        (!it.is_nan() && !it.convert(format).1).then_some(it)
    })?;
    Some(plan.cast(FPTrunc, value, ty))
}

/// Whether a conversion of an integer loses nothing.
fn is_exact(q: Query, conversion: Value) -> bool {
    let (Cast(opcode @ (SIToFP | UIToFP), x), Some(format)) =
        (q.expr(conversion), q.format(conversion))
    else {
        return false;
    };
    let known = q.known(x);
    let bits = q.width(x) - if opcode == SIToFP { q.sign_bits(x) } else { known.leading_zeros() };
    let was_float = matches!((opcode, q.expr(x)), (SIToFP, Cast(FPToSI, it)) | (UIToFP, Cast(FPToUI, it)) if q.ty(it) == q.ty(conversion) || q.format(it).is_some_and(|it| 2 * it.width() <= format.width() && it != Format::BFloat));
    was_float
        || bits.saturating_sub(known.trailing_zeros()) <= format.precision()
            && f64::from(bits).exp2() <= format.largest().to_f64()
}

impl Math<'_> {
    pub(super) fn conversion(self, opcode: Opcode, x: Value) -> Option<Slot> {
        let (q, plan, ty) = (self.q, self.plan, self.site.ty());
        match (opcode, q.expr(x)) {
            (SIToFP, _) if q.is_non_negative(x) => {
                Some(plan.with_flags(Flags::NNEG, plan.cast(UIToFP, x, ty)))
            }
            (FPExt | FPTrunc, Cast(first @ (SIToFP | UIToFP), whole)) if is_exact(q, x) => {
                Some(plan.cast(first, whole, ty))
            }
            // A result that does not fit is poison, so a narrow one shows that nothing was rounded.
            (FPToSI | FPToUI, Cast(first @ (SIToFP | UIToFP), whole))
                if is_exact(q, x) || q.width(self.site.value()) <= q.format(x)?.precision() =>
            {
                Some(plan.resize(whole, ty, first == SIToFP && opcode == FPToSI))
            }
            (FPToSI | FPToUI, _) => {
                let large = if opcode == FPToUI {
                    Classes::POS_NORMAL
                } else {
                    Classes::POS_NORMAL.either_sign()
                };
                q.is_never(x, large).then(|| q.module.const_zero(ty).into())
            }
            (Trunc, Cast(first @ (FPToSI | FPToUI), float)) if q.one_use(x) => {
                let magnitude = q.width(self.site.value()) - u32::from(first == FPToSI);
                (q.format(float)?.largest().to_f64() < f64::from(magnitude).exp2())
                    .then(|| plan.cast(first, float, ty))
            }
            (FPTrunc, _) => self.with(q.flags(x) & Flags::FAST).truncation(x, ty),
            _ => None,
        }
    }

    fn truncation(self, x: Value, ty: Type) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let (wide, narrow) = (q.format(x)?.precision(), q.format(self.site.value())?.precision());
        let shrunk = |it| narrowed(plan, it, ty);
        // What is finite, or not zero, in the wide type need not be in the narrow one.
        let math = self.with(self.flags - Flags::NINF - Flags::NSZ);
        let exactly = |it| if shrunk(it).is_some() { self } else { math };
        Some(match self.q.sole_expr(x) {
            Unary(FNeg, y) => exactly(y).neg(plan.cast(FPTrunc, y, ty)),
            Call1(I::FAbs, y) => exactly(y).call1(I::FAbs, plan.cast(FPTrunc, y, ty)),
            // With twice the digits and two more, rounding twice is the same as rounding once.
            Binary(opcode, a, b)
                if wide >= 2 * narrow + 2
                    && q.keeps_subnormals(x)
                    && q.keeps_subnormals(self.site.value()) =>
            {
                let has_range = q.format(x)?.width() >= 2 * q.format(self.site.value())?.width()
                    && narrow > 8
                    || wide >= 53;
                has_range.then_some(math.op(opcode, shrunk(a)?, shrunk(b)?))?
            }
            Choice(condition, a, b)
                if [a, b]
                    .iter()
                    .any(|&it| matches!(q.expr(it), Cast(FPExt, y) if q.ty(y) == ty)) =>
            {
                let arm = |it| shrunk(it).unwrap_or_else(|| plan.cast(FPTrunc, it, ty));
                plan.name(math.flagged(plan.select(condition, arm(a), arm(b))), None, "narrow.sel")
            }
            _ => return None,
        })
    }

    /// Arithmetic on converted integers is done on the integers, if it is exact both ways.
    pub(super) fn of_integers(self, opcode: Opcode, a: Value, b: Value) -> Option<Slot> {
        let (q, plan) = (self.q, self.plan);
        let on_integers =
            [(FAdd, Add), (FSub, Sub), (FMul, Mul)].into_iter().find(|it| it.0 == opcode)?.1;
        let Cast(SIToFP | UIToFP, model) = q.expr(a) else { return None };
        [false, true].into_iter().find_map(|signed| {
            let whole = |value: Value| {
                let x = match q.expr(value) {
                    Cast(first @ (SIToFP | UIToFP), x)
                        if q.ty(x) == q.ty(model) && is_exact(q, value) =>
                    {
                        ((first == SIToFP) == signed || q.is_non_negative(x)).then_some(x)?
                    }
                    _ => {
                        let (number, format) = (q.float(value)?, q.format(value)?);
                        let int = number.to_int(q.width(model), signed)?;
                        (format.nearest_to_int(&int, signed) == number)
                            .then(|| q.constant(model, int))?
                    }
                };
                // Zero times a negative number is a negative zero.
                (!signed || opcode != FMul || q.is_nonzero(x)).then_some(x)
            };
            let (x, y) = (whole(a)?, whole(b)?);
            let signed = signed
                || opcode == FSub
                    && !q.fits(Sub, false, x, y)
                    && q.is_non_negative(x)
                    && q.is_non_negative(y);
            let (flag, back) = if signed { (Flags::NSW, SIToFP) } else { (Flags::NUW, UIToFP) };
            q.fits(on_integers, signed, x, y)
                .then(|| plan.cast(back, plan.binary_with(on_integers, flag, x, y), q.ty(a)))
        })
    }
}
