//! The attachments that promise something of a value, which passes and the interpreter believe.

use super::{Checked, Verifier, ensure};
use crate::analysis::values::Range;
use crate::ir::{Const, Inst, Meta, MetaKind, Opcode, Type};

impl Verifier<'_> {
    pub(super) fn check_attachments(&self, inst: Inst) -> Checked {
        self.func.attachments(inst).iter().try_for_each(|(kind, node)| match kind {
            MetaKind::RANGE => self.check_range(inst, node),
            MetaKind::NONNULL => self.check_loads_pointer(inst, "nonnull"),
            MetaKind::ALIGN => {
                self.check_loads_pointer(inst, "align").and_then(|()| self.check_align(node))
            }
            _ => Ok(()),
        })
    }

    fn check_range(&self, inst: Inst, node: Meta) -> Checked {
        let (module, op) = (self.module, self.func.op(inst));
        ensure(
            matches!(op.opcode, Opcode::Load | Opcode::Call | Opcode::Invoke),
            "Ranges are only for loads, calls and invokes!",
        )?;
        let bounds = (module.metadata.constants(node))
            .filter(|bounds| bounds.iter().all(|&it| module.as_int(it).is_some()))
            .ok_or("The limits of a range must be integers!")?;
        ensure(!bounds.is_empty(), "It should have at least one range!")?;
        ensure(bounds.len().is_multiple_of(2), "Unfinished range!")?;
        ensure(
            bounds.iter().all(|bound| bound.ty() == module.scalar_type(op.ty)),
            "Range types must match instruction type!",
        )?;
        let interval = |pair: &[Const]| {
            Some(Range::half_open(module.as_int(pair[0])?.clone(), module.as_int(pair[1])?.clone()))
        };
        check_intervals(&Vec::from_iter(bounds.chunks(2).filter_map(interval)))
    }

    fn check_loads_pointer(&self, inst: Inst, name: &str) -> Checked {
        match self.func.op(inst) {
            op if op.opcode == Opcode::Load && self.module.is_pointer(op.ty) => Ok(()),
            _ => Err(format!("{name} applies only to loads of pointers")),
        }
    }

    fn check_align(&self, node: Meta) -> Checked {
        let bytes = match self.module.metadata.constants(node).as_deref() {
            Some(&[bytes]) if bytes.ty() == Type::I64 => self.module.as_u64(bytes),
            _ => None,
        };
        ensure(
            bytes.is_some_and(u64::is_power_of_two),
            "align metadata must be one i64 that is a power of 2!",
        )
    }
}

fn check_intervals(intervals: &[Range]) -> Checked {
    ensure(!intervals.iter().any(Range::is_empty), "Range must not be empty!")?;
    for pair in intervals.windows(2) {
        check_apart(&pair[0], &pair[1])?;
        let (start, next_start) = (pair[0].bounds().0, pair[1].bounds().0);
        ensure(start.scmp(next_start).is_lt(), "Intervals are not in order")?;
    }
    match intervals {
        // The last may wrap round to the first.
        [first, _, .., last] => check_apart(first, last),
        _ => Ok(()),
    }
}

fn check_apart(one: &Range, other: &Range) -> Checked {
    ensure(one.is_disjoint(other), "Intervals are overlapping")?;
    let ((start, end), (other_start, other_end)) = (one.bounds(), other.bounds());
    ensure(end != other_start && other_end != start, "Intervals are contiguous")
}
