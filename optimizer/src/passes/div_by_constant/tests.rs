//! Runs the pass's output against the division that it replaces: on every 8-bit divisor and dividend,
//! and on boundary and seeded values at other widths.

use std::fmt::Write;

use crate::int::Int;
use crate::interp::return_value;
use crate::passes::PassContext;
use crate::random::Random;
use crate::reader;

/// Checks `body`, which computes `%r` from `%x`, on vectors of dividends.
fn check(ty: &str, result: &str, body: &str, dividends: &[Vec<Int>]) {
    let text = format!("define {result} @f({ty} %x) {{\n{body}\nret {result} %r\n}}");
    let [before, mut after] = [(); 2].map(|()| reader::read(text.as_bytes(), "test").unwrap());
    let global = after.global_named("f").unwrap();
    let mut func = after.take_body(global).unwrap();
    super::run(&mut after, &mut func, &mut PassContext::default());
    assert!(func.all_insts().all(|inst| !func.opcode(inst).is_int_division()), "{body}");
    after.set_body(func);
    for x in dividends {
        let Some(expected) = return_value(&before, before.body(global).unwrap(), x) else {
            continue;
        };
        let found = return_value(&after, after.body(global).unwrap(), x).unwrap();
        let agree = expected
            .iter()
            .zip(&found)
            .all(|(expected, found)| expected.is_none() || expected == found);
        assert!(agree, "{body} on {x:?}: {found:?}, not {expected:?}");
    }
}

/// Every form of division by `divisors`, which are the lanes of a vector if there are several.
fn check_all_forms(divisors: &[Int], remainders: &[Vec<Int>], dividends: &[Vec<Int>]) {
    let shaped = |lane: String| {
        if divisors.len() == 1 { lane } else { format!("<{} x {lane}>", divisors.len()) }
    };
    let constant = |lanes: &[Int]| match lanes {
        [scalar] => scalar.to_string(),
        _ => {
            lanes.iter().fold(String::new(), |mut text, lane| {
                write!(text, "{}{lane:?}", if text.is_empty() { "<" } else { ", " }).unwrap();
                text
            }) + ">"
        }
    };
    let (ty, d) = (shaped(format!("i{}", divisors[0].width())), constant(divisors));
    for operation in ["udiv", "sdiv", "urem", "srem", "udiv exact", "sdiv exact"] {
        check(&ty, &ty, &format!("%r = {operation} {ty} %x, {d}"), dividends);
    }
    for (k, predicate) in remainders.iter().zip(["eq", "ne"].iter().cycle()) {
        for operation in ["urem", "srem"] {
            let body = format!(
                "%m = {operation} {ty} %x, {d}\n%r = icmp {predicate} {ty} %m, {}",
                constant(k)
            );
            check(&ty, &shaped("i1".into()), &body, dividends);
        }
    }
}

#[test]
fn every_divisor_and_dividend_up_to_8_bits() {
    for width in [1, 2, 3, 5, 8] {
        let all: Vec<Vec<Int>> =
            (0..1 << width).map(|value| vec![Int::from_u64(width, value)]).collect();
        for divisor in &all[1..] {
            let d = &divisor[0];
            let edges =
                [Int::zero(width), Int::one(width), Int::all_ones(width), d.offset(-1), d.clone()]
                    .map(|k| vec![k]);
            check_all_forms(divisor, if width < 8 { &all } else { &edges }, &all);
        }
    }
}

#[test]
fn boundary_and_seeded_values_in_scalars_and_vectors() {
    let mut random = Random::new(0);
    for width in [8, 13, 16, 32, 33, 64, 128] {
        for lanes in [1, 1, 4].repeat(25) {
            let nonzero = |random: &mut Random| random.int(width).umax(&Int::one(width));
            let divisors: Vec<Int> = (0..lanes).map(|_| nonzero(&mut random)).collect();
            let remainders = [0, 1].map(|_| {
                divisors
                    .iter()
                    .map(|_| Int::from_i64(width, i64::from(random.below(4)) - 1))
                    .collect()
            });
            // An inexact multiplier first shows next to the largest multiples.
            let near_multiple = |d: &Int, random: &mut Random| {
                let x = random.int(width);
                let remainder = if random.below(2) == 0 { x.urem(d) } else { x.srem(d) };
                remainder.map_or(x.clone(), |it| x.sub(&it)).offset(i64::from(random.below(3)) - 1)
            };
            let dividends: Vec<Vec<Int>> = (0..60)
                .map(|_| divisors.iter().map(|d| near_multiple(d, &mut random)).collect())
                .collect();
            check_all_forms(&divisors, &remainders, &dividends);
        }
    }
}
