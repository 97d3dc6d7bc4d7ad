//! AArch64, where the first operand is the one that is written.

use std::sync::LazyLock;

use regex::Regex;

use super::effects::{
    Access, Effects, FLAGS, Flow, MASK, Operand, Register, VECTOR, numbered, split,
};
use super::regex;

fn names(pattern: &str) -> Regex {
    regex(&format!("^(?:{pattern})$"))
}

/// Plain loads and stores. Any other that has an address, such as an atomic one, is not known.
static TRANSFERS: LazyLock<Regex> =
    LazyLock::new(|| names("(?:ld|st)(?:u?rs?[bhw]?|n?p|psw|[1-4]r?q?s?[bhwd]?|nt1s?[bhwd])"));
static SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    names(
        "msrr?|mrr?s|sys[lp]?|[di]sb|dmb|hint|(?:pac|aut|xpac|gcs|cterm|tlbi)[a-z0-9]*|bti|brk|hlt|udf|[sh]vc|smc|smst[a-z]+|[a-z]*ffrs?|[di]c|at|rmif|setf[0-9]+|wf[ei]t|chkfeat|r?prf[a-z]+",
    )
});
static COMPARES: LazyLock<Regex> = LazyLock::new(|| names("f?c?cmpe?|c?cmn|tst|ptest"));
static SETS_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    names(
        "(?:add|sub|subp|and|bic|adc|sbc|neg|ngc|eor|orr|orn|nand|nor|mov|not|ptrue|brk[a-z]+)s|cmp[a-z]+|while[a-z]+|n?match|pfirst|pnext|fjcvtzs",
    )
});
static READS_FLAGS: LazyLock<Regex> = LazyLock::new(|| {
    names(r"f?csel|cs[a-z]+|cin[cv]|cneg|(?:adc|sbc|ngc)s?|f?ccm[a-z]+|bc?\.[a-z]+")
});
/// They read their destination too. Apple's syntax puts the lanes after the name.
static ACCUMULATES: LazyLock<Regex> = LazyLock::new(|| {
    let sums =
        "[a-z]*(?:ml[as][a-z0-9]*|dot|aba[a-z0-9]*|adalp|sra)|(?:su|us)qadd|(?:adc|sbc)l[bt]";
    let halves = "[a-z]*(?:xtu?n|shru?n|hn|cvtx?n|cvtx)[2t]";
    let others = "movk|bf[cim]|bfxil|bi[tf]|bsl|s[lr]i|tbxq?|insr|eor(?:bt|tb)|(?:sha|sm[34]|aes)[a-z0-9]*|[sub]?f?clamp";
    names(&format!(r"(?:{sums}|{halves}|{others}|(?:[su]q)?(?:inc|dec)[bhwdp])(?:\.[a-z0-9]+)?"))
});

fn register(word: &str) -> Option<Register> {
    if word == "sp" {
        return Some(("sp", vec![31]));
    }
    let files = [
        (&["w", "x"][..], 0, 31),
        (&["b", "h", "s", "d", "q", "v", "z"], VECTOR, 32),
        (&["p", "pn"], MASK, 16),
    ];
    files.into_iter().find_map(|(classes, first, count)| {
        classes.iter().find_map(|class| Some((*class, vec![first + numbered(word, class, count)?])))
    })
}

pub(super) fn effects(operation: &str, text: &str) -> Option<Effects> {
    let (mut effects, operands) = Effects::read(operation, split(text), register);
    effects.reads.extend(READS_FLAGS.is_match(operation).then_some(FLAGS));
    let name = operation.split('.').next().unwrap_or(operation);
    match operation {
        "ret" => return Some(effects.transfer(&operands, Flow::Return)),
        "bl" | "blr" => return Some(effects.transfer(&operands, Flow::Call)),
        "b" | "br" => return Some(effects.jump(&operands, false)),
        _ if matches!(name, "b" | "bc" | "tbz" | "tbnz") || name.starts_with("cb") => {
            return Some(effects.jump(&operands, true));
        }
        _ => {}
    }
    // SME's tiles and ranges of registers are not followed, nor are branches that authenticate.
    let has_tiles = [" - ", "za", "zt0"].iter().any(|sign| text.contains(sign));
    if has_tiles || SYSTEM.is_match(name) || ["bra", "blra"].iter().any(|it| name.starts_with(it)) {
        return None;
    }
    if let Some(at) = operands.iter().position(|operand| operand.text.starts_with('[')) {
        return TRANSFERS.is_match(name).then(|| transfer(effects, name, &operands, at));
    }
    let (first, others) = operands.split_first()?;
    effects.read_all(others);
    let is_compare = COMPARES.is_match(operation);
    effects.writes.extend((is_compare || SETS_FLAGS.is_match(operation)).then_some(FLAGS));
    let sets_bits =
        matches!(name, "orr" | "bic") && others.first().is_some_and(|it| it.text.starts_with('#'));
    let merges =
        first.text.contains('[') || others.iter().any(|operand| operand.text.ends_with("/m"));
    if is_compare || sets_bits || merges || ACCUMULATES.is_match(operation) {
        effects.reads.extend(first.places());
    }
    effects.writes.extend(first.places().filter(|_| !is_compare));
    Some(effects)
}

/// A load or store whose address is operand number `at`.
fn transfer(mut effects: Effects, name: &str, operands: &[Operand], at: usize) -> Effects {
    let (values, address, is_store) = (&operands[..at], &operands[at], name.starts_with("st"));
    effects.read_all(&operands[at..]);
    for value in values {
        let is_predicate = value.text.ends_with("/z");
        if is_store || is_predicate || value.text.ends_with(']') {
            effects.reads.extend(value.places());
        }
        effects.writes.extend(value.places().filter(|_| !is_store && !is_predicate));
    }
    let moves_base = address.text.ends_with('!') || at + 1 < operands.len();
    effects.writes.extend(address.places().take(usize::from(moves_base)));
    let width = |value: &Operand| match value.text.chars().next()? {
        _ if name.ends_with("rb") => Some(1),
        _ if name.ends_with("rh") => Some(2),
        'b' | 'h' | 's' | 'w' => Some(4),
        'd' | 'x' => Some(8),
        'q' => Some(16),
        _ => None,
    };
    let size: Option<usize> = values.iter().map(width).sum();
    let offset = match address.text.split_once(", ") {
        Some((_, offset)) => {
            offset.strip_prefix('#').and_then(|it| it.strip_suffix(']')?.parse().ok())
        }
        None => Some(0),
    };
    let base = address.places().next().filter(|_| size.is_some());
    effects.memory = Some(Access::new(is_store, base, offset, size.unwrap_or(0)));
    effects
}
