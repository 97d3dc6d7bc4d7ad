//! x86 in AT&T syntax, where the last operand is the one that is written.

use std::sync::LazyLock;

use regex::Regex;

use super::effects::{
    Access, Effects, FLAGS, Flow, MASK, Operand, Place, Register, VECTOR, VECTOR_STATE, numbered,
    split,
};
use super::{TO_COMMENT, regex};

const ACCUMULATOR: Place = 0;
const DATA: Place = 2;
const STACK: Place = 4;

/// What becomes of the last operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Read,
    Written,
    Updated,
}

/// Integer instructions without their size, and whether they set the flags. The first match counts.
static INTEGER: LazyLock<[(Regex, Last, bool); 5]> = LazyLock::new(|| {
    let updates = "add|sub|and|or|xor|neg|inc|dec|sh[lr]d?|sar|ro[lr]|bt[src]|bs[fr]|adc|sbb|imul";
    let moves = "mov(?:abs|be|[sz][bwl])?|lea|set[a-z]{1,3}|pdep|pext|rorx|s(?:ar|hl|hr)x|k[a-z]+";
    [
        ("cmp|test|bt|k(?:or)?testd?", Last::Read, true),
        (updates, Last::Updated, true),
        ("popcnt|[lt]zcnt|andn|bextr|bls(?:i|r|msk)|bzhi", Last::Written, true),
        ("not|bswap|cmov[a-z]{1,3}", Last::Updated, false),
        (moves, Last::Written, false),
    ]
    .map(|(names, last, sets_flags)| (regex(&format!("^(?:{names})[bwlq]?$")), last, sets_flags))
});

static VECTOR_TESTS: LazyLock<Regex> = LazyLock::new(|| regex("^v?(?:u?comis|ptest$|testp)"));
/// They use registers that they do not name, or write two.
static VECTOR_UNKNOWN: LazyLock<Regex> =
    LazyLock::new(|| regex("gather|scatter|cmp[ei]str|maskmovdqu|intersect|^v[p]?4|comx|kl$|key"));
/// Those of AVX that read their destination.
static ACCUMULATES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "^v(?:fc?n?m(?:add|sub)|pternlog|perm[it]2|p?dp[bwp][a-z0-9]{3}|pmadd52|psh[lr]dv|fixupimm|sha|sm3)",
    )
});
/// Those of SSE that do not.
static OVERWRITES: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "^(?:mov(?:[au]p|dq|[a-z]+dup|msk|nt|[dq]$)|pshuf(?:d|[lh]w)|pmov|pextr|extractps|pabs|cvt(?:t?p[sd]|dq|t?s[sd]2si)|sqrtp|roundp)",
    )
});
/// With one register twice, they give a value that does not depend on it.
static IGNORES_EQUALS: LazyLock<Regex> =
    LazyLock::new(|| regex("^(?:v?p?xor|kxn?or|v?pcmpeq|sbb)"));

/// The low byte of an integer register, its second byte, and the rest.
pub(super) fn whole(number: Place) -> [Place; 3] {
    [number, number + 32, number + 64]
}

fn register(word: &str) -> Option<Register> {
    let name = word.strip_prefix('%');
    // Comments name vector registers without the `%`.
    let vector = |class| Some((class, vec![VECTOR + numbered(name.unwrap_or(word), class, 32)?]));
    if let Some(found) = ["xmm", "ymm", "zmm"].into_iter().find_map(vector) {
        return Some(found);
    }
    let name = name?;
    if let Some(number) = numbered(name, "k", 8) {
        return Some(("k", vec![MASK + number]));
    }
    let old = |name: &str| {
        (0..)
            .zip(["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"])
            .find(|it| it.1 == name)
            .map(|it| it.0)
    };
    let byte = |end| {
        name.strip_suffix(end).and_then(|start| old(start).or_else(|| old(&format!("{start}x"))))
    };
    let new = |end| numbered(name.strip_suffix(end)?, "r", 32);
    let sizes = [
        ("q", name.strip_prefix('r').and_then(old).or_else(|| new("")), 0..3),
        ("l", name.strip_prefix('e').and_then(old).or_else(|| new("d")), 0..3),
        ("w", old(name).or_else(|| new("w")), 0..2),
        ("b", byte('l').or_else(|| new("b")), 0..1),
        ("h", byte('h'), 1..2),
    ];
    sizes
        .into_iter()
        .find_map(|(class, number, parts)| Some((class, whole(number?)[parts].to_vec())))
}

pub(super) fn effects(operation: &str, operands: &str) -> Option<Effects> {
    let operands = operands.replace("{{[sb]}}", "s");
    if let Some(explained) = operands.strip_prefix(TO_COMMENT) {
        let (result, sources) = explained.split_once(" = ")?;
        let (mut effects, operands) = Effects::read(operation, [sources, result.trim()], register);
        effects.memory = sources.contains("mem").then_some(Access { is_store: false, bytes: None });
        return (!operands[1].registers.is_empty())
            .then(|| with_last(effects, &operands, Last::Written));
    }
    let (mut effects, operands) = Effects::read(operation, split(&operands), register);
    let stem = operation.strip_suffix(['b', 'w', 'l', 'q']).unwrap_or(operation);
    let is_vector =
        operands.iter().flat_map(Operand::places).any(|place| (VECTOR..MASK).contains(&place));
    let (last, sets_flags) = match (operation, stem, operands.len()) {
        _ if operation.starts_with("ret") => {
            return Some(effects.transfer(&operands, Flow::Return));
        }
        ("call", ..) | (_, "call", _) => return Some(effects.transfer(&operands, Flow::Call)),
        (_, "jmp", _) => return Some(effects.jump(&operands, false)),
        _ if operation.starts_with('j') && !operation.ends_with("cxz") => {
            effects.reads.push(FLAGS);
            return Some(effects.jump(&operands, true));
        }
        ("vzeroupper", ..) => return Some(implicit(effects, &[VECTOR_STATE], &[VECTOR_STATE])),
        ("cltq" | "cwtl", ..) => {
            return Some(implicit(effects, &whole(ACCUMULATOR), &whole(ACCUMULATOR)));
        }
        ("cltd" | "cqto", ..) => return Some(implicit(effects, &whole(ACCUMULATOR), &whole(DATA))),
        (.., 0) => return None,
        (_, "push" | "pop", 1) => {
            let effects = with_last(
                effects,
                &operands,
                if stem == "pop" { Last::Written } else { Last::Read },
            );
            return Some(Effects {
                memory: Some(Access::ANYTHING),
                ..implicit(effects, &whole(STACK), &whole(STACK))
            });
        }
        ("mull" | "mulq" | "imull" | "imulq" | "divl" | "divq" | "idivl" | "idivq", _, 1) => {
            let both = [whole(ACCUMULATOR), whole(DATA)].concat();
            effects = implicit(effects, &both[..if stem.ends_with("div") { 6 } else { 3 }], &both);
            (Last::Read, true)
        }
        (_, "imul", 1) => return None,
        (_, "imul", 3) => (Last::Written, true),
        _ if is_vector => vector_use(operation, &operands)?,
        _ => INTEGER.iter().find(|(names, ..)| names.is_match(operation)).map(|it| (it.1, it.2))?,
    };
    // Segment registers, x87 and MMX are not followed.
    if effects.shape.replace("%rip", "").contains('%') {
        return None;
    }
    effects.reads.extend(
        ["set", "cmov", "adc", "sbb"].iter().any(|it| operation.starts_with(it)).then_some(FLAGS),
    );
    effects.writes.extend(sets_flags.then_some(FLAGS));
    if let Some(at) = operands.iter().position(is_memory).filter(|_| stem != "lea") {
        effects.memory = Some(access(
            operation,
            &effects.shape,
            &operands[at],
            at + 1 == operands.len() && last != Last::Read,
        ));
    }
    Some(match &operands[..] {
        [one, other, ..]
            if one.text == other.text && !is_memory(one) && IGNORES_EQUALS.is_match(operation) =>
        {
            effects.shape += " of equals";
            with_last(effects, &operands[operands.len() - 1..], Last::Written)
        }
        _ => with_last(effects, &operands, last),
    })
}

fn vector_use(operation: &str, operands: &[Operand]) -> Option<(Last, bool)> {
    let overwrites = match operation {
        _ if VECTOR_UNKNOWN.is_match(operation) => return None,
        _ if VECTOR_TESTS.is_match(operation) => return Some((Last::Read, true)),
        _ if operation.starts_with('v') => !ACCUMULATES.is_match(operation),
        "movss" | "movsd" => is_memory(&operands[0]),
        _ => OVERWRITES.is_match(operation),
    };
    Some((if overwrites { Last::Written } else { Last::Updated }, false))
}

fn is_memory(operand: &Operand) -> bool {
    let is_plain = operand.text.starts_with(['$', '%']) || operand.text.ends_with("sae}");
    !is_plain
}

fn access(operation: &str, shape: &str, operand: &Operand, is_store: bool) -> Access {
    let vectors = [("zmm", 64), ("ymm", 32), ("xmm", 16), ("<k>", 8)];
    let size = vectors.iter().find(|(class, _)| shape.contains(class)).map(|it| it.1);
    let size = size.or_else(|| Some(1 << "bwlq".find(operation.chars().next_back()?)?));
    // The bit that `bt` and its kin test may lie anywhere.
    let is_simple =
        operand.registers.len() == 1 && !operand.text.contains(',') && !operation.starts_with("bt");
    let offset = operand
        .text
        .split_once('(')
        .and_then(|(at, _)| if at.is_empty() { Some(0) } else { at.parse().ok() });
    Access::new(is_store, operand.places().next().filter(|_| is_simple), offset, size.unwrap_or(8))
}

fn implicit(mut effects: Effects, reads: &[Place], writes: &[Place]) -> Effects {
    effects.reads.extend(reads);
    effects.writes.extend(writes);
    effects
}

fn with_last(mut effects: Effects, operands: &[Operand], how: Last) -> Effects {
    let Some((last, others)) = operands.split_last() else { return effects };
    effects.read_all(others);
    effects.reads.extend(
        (effects.shape.contains("ymm") || effects.shape.contains("zmm")).then_some(VECTOR_STATE),
    );
    match last.registers.split_first().filter(|_| how != Last::Read && !last.text.contains('(')) {
        Some((result, mask)) => {
            let merges = !mask.is_empty() && !last.text.contains("{z}") && result[0] < MASK;
            effects.reads.extend(result.iter().filter(|_| how == Last::Updated || merges));
            effects.reads.extend(mask.iter().flatten());
            effects.writes.extend(result);
        }
        None => effects.reads.extend(last.places()),
    }
    effects
}
