//! The registers that a function's caller sees, and those that its callees may use.

use std::sync::LazyLock;

use regex::Regex;

use super::effects::{EVERYWHERE, FLOAT, MASK, Place, VECTOR};
use super::{Listing, Target, regex, x86};
use crate::functions::header;

/// The end of a `define`'s result: a scalar or a vector.
static TYPE: LazyLock<Regex> = LazyLock::new(|| {
    let lane = "i(?<bits>[0-9]+)|(?<other>void|ptr|half|bfloat|float|double)";
    regex(&format!("(?:^| )(?:<(?<scalable>vscale x )?(?<lanes>[0-9]+) x )?(?:{lane})>? *$"))
});

pub(super) struct Convention {
    results: Vec<Place>,
    /// What a function must leave as it found it.
    preserved: Vec<Place>,
    /// Those of them that a call depends on or changes all the same.
    linkage: Vec<Place>,
}

impl Convention {
    /// `definition` is the first line of the function's IR. Without one, every register that can
    /// hold a result is taken to.
    pub fn of(listing: &Listing, definition: &str) -> Self {
        let mentions = |text: &str| listing.statements.iter().any(|it| it.operands.contains(text));
        let uses = |names: &[&str]| listing.operations().any(|name| names.contains(&name));
        let target = listing.target;
        let is_64_bit = match target {
            Target::X86 => mentions("%r") || uses(&["retq"]),
            Target::AArch64 => true,
            Target::RiscV => {
                uses(&["ld", "sd", "sext.w", "addw", "addiw", "subw", "srliw", "sraiw"])
            }
        };
        let (preserved, linkage): (Vec<Place>, Vec<Place>) = match target {
            Target::X86 => {
                let numbers: &[Place] =
                    if is_64_bit { &[3, 4, 5, 12, 13, 14, 15] } else { &[3, 4, 5, 6, 7] };
                (
                    numbers.iter().flat_map(|number| x86::whole(*number)).collect(),
                    x86::whole(4).into(),
                )
            }
            Target::AArch64 => ((19..32).chain(VECTOR + 8..VECTOR + 16).collect(), vec![30, 31]),
            Target::RiscV => {
                let saved = || (8..10).chain(18..28);
                (
                    (1..5).chain(saved()).chain(saved().map(|number| FLOAT + number)).collect(),
                    vec![1, 2],
                )
            }
        };
        let (integers, floats, vectors): (&[Place], _, _) = match target {
            Target::X86 => (&[0, 2, 1], VECTOR..VECTOR + 4, VECTOR..VECTOR + 4),
            Target::AArch64 => (&[0, 1, 2, 3, 4, 5, 6, 7], VECTOR..VECTOR + 8, VECTOR..VECTOR + 8),
            Target::RiscV => (&[10, 11], FLOAT + 10..FLOAT + 12, VECTOR + 8..VECTOR + 24),
        };
        let masks = if target == Target::RiscV { VECTOR } else { MASK };
        let in_integers = |bits: usize| {
            let numbers = integers.iter().take(bits.div_ceil(if is_64_bit { 64 } else { 32 }));
            let parts = if target == Target::X86 { bits.div_ceil(8).min(3) } else { 1 };
            Vec::from_iter(numbers.flat_map(|number| x86::whole(*number).into_iter().take(parts)))
        };
        let header = header(definition);
        let results = match header.as_ref().and_then(|header| TYPE.captures(header.result)) {
            None => {
                in_integers(512).into_iter().chain(floats).chain(vectors).chain([masks]).collect()
            }
            Some(found) => {
                let number = |name| {
                    found.name(name).and_then(|it| it.as_str().parse::<u16>().ok()).map(usize::from)
                };
                let lane = found.name("other").map_or("", |it| it.as_str());
                let bits = match lane {
                    "half" | "bfloat" => 16,
                    "float" => 32,
                    "double" | "ptr" => 64,
                    _ => number("bits").unwrap_or(512),
                };
                let vector_bits = match target {
                    Target::X86 if mentions("zmm") => 512,
                    Target::X86 if mentions("ymm") => 256,
                    Target::RiscV if found.name("scalable").is_some() => 64,
                    _ => 128,
                };
                // Without the registers for them, vectors and floats are returned as integers are.
                let has_vectors =
                    target == Target::AArch64 || mentions("mm") || uses(&["vsetvli", "vsetivli"]);
                match (lane, number("lanes")) {
                    ("void", _) if definition.contains("sret") && target == Target::X86 => {
                        in_integers(32)
                    }
                    ("void", _) => Vec::new(),
                    (_, Some(_)) if !has_vectors => {
                        in_integers(512).into_iter().chain(floats).collect()
                    }
                    (_, Some(_)) if bits == 1 && target == Target::RiscV => vec![masks],
                    (_, Some(lanes)) => {
                        let count = (lanes * bits.max(8)).div_ceil(vector_bits);
                        vectors.take(count).chain((bits == 1).then_some(masks)).collect()
                    }
                    ("ptr", _) => in_integers(32),
                    ("", _) => in_integers(bits),
                    _ if has_vectors || mentions("fa0") => vec![floats.start],
                    _ => in_integers(bits).into_iter().chain([floats.start]).collect(),
                }
            }
        };
        Self { results, preserved, linkage }
    }

    pub fn at_return(&self) -> impl Iterator<Item = Place> {
        self.results.iter().chain(&self.preserved).copied()
    }

    pub fn at_call(&self) -> impl Iterator<Item = Place> + Clone {
        let is_used =
            |place: &Place| self.linkage.contains(place) || !self.preserved.contains(place);
        EVERYWHERE.filter(is_used)
    }
}
