//! RISC-V, where the first operand is the one that is written.

use std::sync::LazyLock;

use regex::Regex;

use super::effects::{
    Access, Effects, FLOAT, Flow, Operand, Place, Register, VECTOR, VECTOR_STATE, numbered, split,
};
use super::regex;

/// They write their first operand, and do nothing else.
static COMPUTES: LazyLock<Regex> = LazyLock::new(|| {
    let base = r"(?:add|sub|s[lr][la]|ro[lr])i?w?|(?:and|or|xor)[in]?|xnor|slti?u?|lui|auipc|li|mv|not|negw?|s(?:eq|ne|gt|lt)z|sgtu?";
    let extensions = r"[sz]ext\.[bhw]|(?:mul|div|rem|clmul)[hsurw]*|sh[123]add|[a-z123]+\.uw|(?:min|max)u?|(?:clz|ctz|cpop)w?|b?rev8|orc\.b|b(?:clr|set|inv|ext)i?|pack[hw]?|czero\.[a-z]+";
    regex(&format!(r"^(?:{base}|{extensions}|f[a-df-z][a-z]*\.[a-z0-9.]+|feq\.[a-z])$"))
});
static TRANSFERS: LazyLock<Regex> = LazyLock::new(|| regex("^f?(?<way>[ls])(?<size>[bhwdq])u?$"));
static BRANCHES: LazyLock<Regex> = LazyLock::new(|| regex("^b(?:eq|ne|[lg][te])[uz]?$"));
static VECTOR_TRANSFERS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^v[ls](?:m|(?<whole>[1248])r(?:e[0-9]+)?|(?:s|[uo]x)?(?:seg(?<fields>[2-8]))?e(?<index>i)?(?<width>[0-9]+))\.v$",
    )
});
/// They read their destination too.
static ACCUMULATES: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^v(?:f?w?n?m(?:acc|sac|add|sub)|slideup|qdot|aes|sha|sm[34]|gh|gm)"));
static MAKES_MASK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^vm(?:[sf](?:eq|ne|[lg][te]u?)\.|adc|sbc|set\.|clr\.)"));

/// What the last `vsetvli` chose.
#[derive(Clone, Copy)]
pub(super) struct VectorType {
    lane_bits: usize,
    /// How many eighths of a register one vector takes.
    eighths: usize,
    keeps_tail: bool,
    keeps_masked: bool,
}

impl Default for VectorType {
    fn default() -> Self {
        Self { lane_bits: 8, eighths: 8, keeps_tail: true, keeps_masked: true }
    }
}

fn register(word: &str) -> Option<Register> {
    let (class, first, name) =
        word.strip_prefix('f').map_or(("x", 0, word), |name| ("f", FLOAT, name));
    let saved = numbered(name, "s", 12).map(|number| number + if number < 2 { 8 } else { 16 });
    let temporary = match class {
        "f" => numbered(name, "t", 12).map(|number| number + if number < 8 { 0 } else { 20 }),
        _ => numbered(name, "t", 7).map(|number| number + if number < 3 { 5 } else { 25 }),
    };
    let special = (1..).zip(["ra", "sp", "gp", "tp"]).find(|it| it.1 == word).map(|it| it.0);
    let scalar =
        numbered(name, "a", 8).map(|number| number + 10).or(saved).or(temporary).or(special);
    let vector = || Some(("v", vec![VECTOR + numbered(word, "v", 32)?]));
    scalar.map(|number| (class, vec![first + number])).or_else(vector)
}

pub(super) fn effects(operation: &str, text: &str, vectors: &mut VectorType) -> Option<Effects> {
    let (mut effects, operands) = Effects::read(operation, split(text), register);
    match operation {
        "ret" => return Some(effects.transfer(&operands, Flow::Return)),
        "call" => return Some(effects.transfer(&operands, Flow::Call)),
        "j" | "jr" | "tail" | "jump" => return Some(effects.jump(&operands, false)),
        _ if BRANCHES.is_match(operation) => return Some(effects.jump(&operands, true)),
        "vsetvli" | "vsetivli" => {
            *vectors = VectorType::chosen_by(&operands)?;
            effects.reads.extend(text.starts_with("zero, zero").then_some(VECTOR_STATE));
            effects.writes.push(VECTOR_STATE);
            effects.may_discard = true;
        }
        "csrr" if text.ends_with("vlenb") => {}
        _ if operation.starts_with('v') && operation.contains('.') => {
            return vectors.effects(effects, operation, &operands);
        }
        _ if let Some(found) = TRANSFERS.captures(operation) => {
            let [value, address] = &operands[..] else { return None };
            let (is_store, size) = (&found["way"] == "s", 1 << "bhwdq".find(&found["size"])?);
            let offset = address.text.split_once('(').and_then(|(offset, _)| offset.parse().ok());
            effects.memory = Some(Access::new(is_store, address.places().next(), offset, size));
            if is_store {
                effects.reads.extend(value.places().chain(address.places()));
                return Some(effects);
            }
        }
        // With Zdinx, a double may be in a pair of integer registers.
        _ if operation.starts_with('f')
            && operation.contains(".d")
            && !effects.shape.contains("<f>") =>
        {
            return None;
        }
        _ if COMPUTES.is_match(operation) => {}
        _ => return None,
    }
    let (first, others) = operands.split_first()?;
    effects.read_all(others);
    effects.writes.extend(first.places());
    Some(effects)
}

impl VectorType {
    fn chosen_by(operands: &[Operand]) -> Option<Self> {
        let [_, _, lane, group, tail, masked] = operands else { return None };
        let eighths = match group.text.strip_prefix("mf") {
            Some(fraction) => 8_usize.checked_div(fraction.parse().ok()?)?,
            None => 8 * usize::from(numbered(group.text, "m", 9)?),
        };
        let lane_bits = usize::from(numbered(lane.text, "e", 65)?).max(8);
        Some(Self {
            lane_bits,
            eighths,
            keeps_tail: tail.text == "tu",
            keeps_masked: masked.text == "mu",
        })
    }

    fn effects(
        self,
        mut effects: Effects,
        operation: &str,
        operands: &[Operand],
    ) -> Option<Effects> {
        let has_address = operands.iter().any(|operand| operand.text.starts_with('('));
        let transfer = if has_address { Some(VECTOR_TRANSFERS.captures(operation)?) } else { None };
        let is_store = has_address && operation.starts_with("vs");
        let number =
            |name| transfer.as_ref()?.name(name)?.as_str().parse::<u8>().ok().map(usize::from);
        let whole = number("whole")
            .or_else(|| Some(numbered(operation.strip_suffix("r.v")?, "vmv", 9)?.into()));
        let count = |index: usize| match (&transfer, whole) {
            (_, Some(count)) => count,
            (Some(found), _) => {
                let is_index = found.name("index").is_some();
                let width = number("width").filter(|_| is_index != (index == 0));
                let one = if operation.ends_with("m.v") {
                    1
                } else {
                    self.registers(width.unwrap_or(self.lane_bits))
                };
                one * number("fields").filter(|_| index == 0).unwrap_or(1)
            }
            _ => self.operand_registers(operation, index),
        };
        let is_masked = operands.last().is_some_and(|operand| operand.text == "v0.t");
        let keeps_some = whole.is_none() && (self.keeps_tail || (is_masked && self.keeps_masked));
        for (index, operand) in operands.iter().enumerate() {
            let is_mask =
                index > 1 && index + 1 == operands.len() && (is_masked || operation.ends_with('m'));
            let group = |place: Place| match place < VECTOR || is_mask {
                true => place..place + 1,
                false => place..(VECTOR + 32).min(place + count(index).clamp(1, 8) as Place),
            };
            let places = Vec::from_iter(operand.places().flat_map(group));
            let is_written = index == 0 && !is_store;
            let is_vector = places.iter().any(|place| *place >= VECTOR);
            if !is_written || (is_vector && (keeps_some || ACCUMULATES.is_match(operation))) {
                effects.reads.extend(&places);
            }
            effects.writes.extend(places.iter().filter(|_| is_written));
        }
        effects.reads.extend(whole.is_none().then_some(VECTOR_STATE));
        effects.memory = has_address.then_some(Access { is_store, bytes: None });
        Some(effects)
    }

    /// How many registers a vector with lanes of `bits` takes.
    fn registers(self, bits: usize) -> usize {
        (self.eighths * bits / self.lane_bits).div_ceil(8)
    }

    /// The same for operand number `index` of an instruction that does not touch memory.
    fn operand_registers(self, operation: &str, index: usize) -> usize {
        let (name, form) = operation.split_once('.').unwrap_or_default();
        let is_scalar_move = matches!(form, "x.s" | "s.x" | "f.s" | "s.f");
        let is_wide_source = index == 1 && (form.starts_with('w') || form.ends_with(".w"));
        let widens = (name.starts_with("vw") || name.starts_with("vfw")) && form != "vs";
        let bits = match form.strip_prefix("vf").and_then(|factor| factor.parse::<usize>().ok()) {
            _ if is_scalar_move || form == "mm" || (form == "vs" && index != 1) => return 1,
            _ if form == "m" && (name != "viota" || index == 1) => return 1,
            _ if index == 0 && MAKES_MASK.is_match(operation) => return 1,
            Some(factor) if index == 1 => self.lane_bits / factor.max(1),
            _ if is_wide_source || (widens && index == 0) => 2 * self.lane_bits,
            _ if name == "vrgatherei16" && index == 2 => 16,
            _ => self.lane_bits,
        };
        self.registers(bits)
    }
}
