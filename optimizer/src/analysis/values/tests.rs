//! Checks the arithmetic of ranges and known bits against every concrete value at a small width.

use super::ranges::{of_call_with_constant, with_constant_left, with_constant_right};
use super::{Known, Range};
use crate::int::Int;
use crate::ir::{Flags, Intrinsic, Opcode, Opcode::*, Predicate};
use crate::semantics::{binary, icmp, int_intrinsic};

const WIDTH: u32 = 3;
const BINARY: [Opcode; 13] = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];

fn values() -> impl Iterator<Item = Int> + Clone {
    (0..1 << WIDTH).map(|value| Int::from_u64(WIDTH, value))
}

fn pairs<T: Clone>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().flat_map(move |a| items.iter().map(move |b| (a, b)))
}

fn flag_choices(opcode: Opcode) -> impl Iterator<Item = Flags> {
    let choices = [Flags::NONE, Flags::NUW, Flags::NSW, Flags::NO_WRAP, Flags::EXACT];
    choices.into_iter().filter(move |&flags| opcode.allowed_flags().contains(flags))
}

fn allows(known: &Known, value: &Int) -> bool {
    !known.differs_from(&Known::exactly(value))
}

fn all_knowns() -> Vec<Known> {
    let all: Vec<Int> = values().collect();
    let consistent = pairs(&all).filter(|(zeros, ones)| !zeros.intersects(ones));
    consistent.map(|(zeros, ones)| Known { zeros: zeros.clone(), ones: ones.clone() }).collect()
}

fn all_ranges() -> Vec<Range> {
    let all: Vec<Int> = values().collect();
    pairs(&all).map(|(a, b)| Range::inclusive(a.clone(), b)).chain([Range::empty(WIDTH)]).collect()
}

#[test]
fn known_bits_hold_of_every_result() {
    let (knowns, all) = (all_knowns(), values().collect::<Vec<_>>());
    for (a, b) in pairs(&knowns) {
        for (x, y) in pairs(&all).filter(|(x, y)| allows(a, x) && allows(b, y)) {
            for (opcode, flags) in
                BINARY.into_iter().flat_map(|op| flag_choices(op).map(move |it| (op, it)))
            {
                let known = Known::binary(opcode, flags, a, b);
                let holds =
                    binary(opcode, flags, x, y).map_or(true, |result| allows(&known, &result));
                assert!(holds, "{opcode:?} {flags:?} {x} {y}: {a:?} {b:?}");
            }
            assert!(allows(&Known::extreme(true, true, a, b), &x.smax(y)));
            assert!(allows(&Known::extreme(false, false, a, b), &x.umin(y)));
            assert!(
                allows(&a.abs(false), &x.abs())
                    && (x.is_signed_min() || allows(&a.abs(true), &x.abs()))
            );
        }
    }
}

#[test]
fn ranges_combine_as_sets() {
    let ranges = all_ranges();
    let members = |range: &Range| values().map(|it| range.contains(&it)).collect::<Vec<_>>();
    for (a, b) in pairs(&ranges) {
        let both: Vec<bool> = values().map(|it| a.contains(&it) && b.contains(&it)).collect();
        let expected = ranges.iter().find(|range| members(range) == both);
        assert_eq!(a.exact_intersection(b).as_ref(), expected, "{a:?} {b:?}");
        assert!(a.is_subset_of(&a.union(b)) && b.is_subset_of(&a.union(b)));
    }
    for range in &ranges {
        let (predicate, bound, offset) = range.as_compare();
        assert!(
            values().all(|it| icmp(predicate, &it.add(&offset), &bound) == range.contains(&it))
        );
        assert!(values().all(|it| !range.contains(&it) || allows(&range.known(), &it)));
    }
    for (&predicate, bound) in
        Predicate::ALL[..10].iter().flat_map(|it| values().map(move |bound| (it, bound)))
    {
        let range = Range::satisfying(predicate, &bound);
        assert!(values().all(|it| range.contains(&it) == icmp(predicate, &it, &bound)));
    }
}

#[test]
fn ranges_of_operations_hold_every_result() {
    use Intrinsic::{SAddSat, SMax, SMin, SSubSat, UAddSat, UMax, UMin, USubSat};
    let holds = |range: Option<Range>, result: Option<Int>| {
        range.zip(result).is_none_or(|(range, it)| range.contains(&it))
    };
    for (c, x) in pairs(&values().collect::<Vec<_>>()) {
        for (opcode, flags) in
            BINARY.into_iter().flat_map(|op| flag_choices(op).map(move |it| (op, it)))
        {
            assert!(
                holds(with_constant_left(opcode, flags, c), binary(opcode, flags, c, x).ok()),
                "{opcode:?} {c} {x}"
            );
            assert!(
                holds(
                    with_constant_right(opcode, flags, c, true),
                    binary(opcode, flags, x, c).ok()
                ),
                "{opcode:?} {x} {c}"
            );
        }
        for intrinsic in [SMax, SMin, UMax, UMin, UAddSat, SAddSat, USubSat, SSubSat] {
            for (on_left, args) in [(true, [c.clone(), x.clone()]), (false, [x.clone(), c.clone()])]
            {
                let result = int_intrinsic(intrinsic, &args, WIDTH).and_then(Result::ok);
                assert!(
                    holds(of_call_with_constant(intrinsic, c, on_left), result),
                    "{intrinsic:?} {args:?}"
                );
            }
        }
    }
}
