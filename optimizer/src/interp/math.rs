//! Float operations beyond the basic ones: the mathematical library, and constrained arithmetic.

use rustc_apfloat::Round;
use smallvec::SmallVec;

use super::machine::Machine;
use super::operate::lane;
use super::value::{Scalar, Value};
use super::{Step, Stop, shape};
use crate::analysis::constrained::Constrained;
use crate::analysis::library::Libc;
use crate::int::Int;
use crate::ir::{Flags, Operation, Type};
use crate::random::Random;
use crate::semantics::{Kind, Operator, libm};

impl Machine<'_> {
    /// The host's library stands for the target's.
    pub(super) fn math(&self, function: Libc, op: &Operation, args: &[Value]) -> Step<Value> {
        let Some(Kind::Float(format)) = Kind::of(self.module, op.ty) else {
            return Err(shape::unsupported_type());
        };
        if let Some(intrinsic) = function.intrinsic() {
            let exact = self.lane_op(Operator::Intrinsic(intrinsic), op.flags, op.ty, op.ty)?;
            match self.lane_wise(&exact, args) {
                Err(Stop::Unsupported(_)) => {}
                result => return result,
            }
        }
        let is_loose = op.flags.intersects(Flags::FAST - Flags::NNAN - Flags::NINF);
        let one = |index| {
            let scalars = args.iter().map(|arg| lane(arg, index));
            if scalars.clone().any(|it| *it == Scalar::Poison) {
                return Ok(Scalar::Poison);
            }
            let bits: Option<SmallVec<[Int; 2]>> = scalars.map(|it| it.known().cloned()).collect();
            let bits = bits.ok_or(Stop::Undecided)?;
            let result = libm::evaluate(function, format, &bits).ok_or_else(|| {
                Stop::unsupported(format!("{} of a wide float", function.row().0))
            })?;
            let floats = || bits.iter().map(|it| format.read(it)).chain([result]);
            Ok(match () {
                _ if floats().any(|it| it.breaks(op.flags))
                    && (self.tracks_choices() || !is_loose) =>
                {
                    Scalar::Poison
                }
                _ if floats().any(|it| it.is_signaling() || self.may_flush && it.is_denormal()) => {
                    return Err(Stop::Undecided);
                }
                _ if !self.tracks_choices() => Scalar::Known(result.to_bits()),
                _ if is_loose => Scalar::any(format.width()),
                _ if result.is_nan() => Scalar::Nan(format),
                _ => Scalar::Known(result.to_bits()),
            })
        };
        (0..args[0].len()).map(one).collect()
    }

    /// A dynamic rounding mode is drawn from the seed. Exceptions are not modelled.
    pub(super) fn constrained(
        &self,
        call: &Constrained,
        op: &Operation,
        operand: Type,
        args: &[Value],
    ) -> Step<Value> {
        use Round::{NearestTiesToEven, TowardNegative, TowardPositive, TowardZero};
        let modes = [NearestTiesToEven, TowardNegative, TowardPositive, TowardZero];
        let round = call.rounding.unwrap_or(*Random::keyed(self.seed, "rounding").pick(&modes));
        let (step, args) =
            (self.lane_op(call.operator, op.flags, operand, op.ty)?, &args[..call.args.len()]);
        let mut result = self.lane_wise(&step, args)?;
        for (index, scalar) in result.iter_mut().enumerate() {
            if round == NearestTiesToEven || *scalar == Scalar::Poison {
                continue;
            }
            let bits: Option<Vec<Int>> =
                args.iter().map(|it| lane(it, index).known().cloned()).collect();
            let rounded =
                bits.and_then(|it| step.evaluate_rounding(&it, round)).ok_or(Stop::Undecided)?;
            if scalar.known().is_some() {
                *scalar = Scalar::Known(rounded.0);
            }
        }
        Ok(result)
    }
}
