//! What scalar and vector operations cost on a target, from the table in `costs.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Arch, Target, X86Level};
use crate::int::Int;
use crate::ir::{FloatKind, Module, Opcode, Type, Value};
use crate::semantics::Operator;

/// The table's columns, in order.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Sse2,
    Silvermont,
    Sse4,
    Avx,
    Avx2,
    Avx512F,
    Avx512Bw,
    Neon,
}

/// The narrowest vector register, and the part of a wider one within which lanes move cheaply.
const BLOCK_BITS: u32 = 128;

/// An operation, the kind of its second operand, and the lanes that it reads and writes.
type Key = (&'static str, &'static str, Element, Element);

/// Each row has a cell for each level.
static TABLE: LazyLock<FxHashMap<Key, &'static str>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    let mut operations = "";
    for line in include_str!("costs.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((lanes, cells)) = line.strip_prefix("  ").and_then(|row| row.split_once(' '))
        else {
            operations = line;
            continue;
        };
        for (operation, lanes) in
            operations.split(' ').flat_map(|name| lanes.split(',').map(move |it| (name, it)))
        {
            let (name, variant) = operation.split_once(':').unwrap_or((operation, ""));
            let (from, to) = lanes.split_once('>').unwrap_or((lanes, lanes));
            table.insert((name, variant, Element::named(from), Element::named(to)), cells);
        }
    }
    table
});

/// A type that vector registers hold. Other integers are promoted to the next of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    bits: u32,
    is_float: bool,
}

impl Element {
    pub(crate) fn of(module: &Module, ty: Type) -> Option<Self> {
        match (module.int_width(ty), module.float_kind(ty)) {
            (Some(bits @ ..=64), _) => {
                Some(Self { bits: bits.next_power_of_two().max(8), is_float: false })
            }
            (_, Some(kind @ (FloatKind::Float | FloatKind::Double))) => {
                Some(Self { bits: kind.bits(), is_float: true })
            }
            _ => None,
        }
    }

    fn named(name: &str) -> Self {
        match name {
            "float" => Self { bits: 32, is_float: true },
            "double" => Self { bits: 64, is_float: true },
            _ => Self {
                bits: name[1..].parse().expect("the table names lane types"),
                is_float: false,
            },
        }
    }

    fn per_block(self) -> u32 {
        BLOCK_BITS / self.bits
    }
}

/// What is known of the second operand in all lanes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operand {
    Variable,
    Constant,
    Splat,
    PowerOfTwo,
    /// Each lane is a power of two, but not the same one.
    PowersOfTwo,
}

impl Operand {
    pub(crate) fn of(module: &Module, lanes: &[Value]) -> Self {
        match lanes.first().and_then(|&first| module.as_int(first)) {
            Some(first) if lanes.iter().all(|&lane| lane == lanes[0]) => {
                if first.is_power_of_two() { Self::PowerOfTwo } else { Self::Splat }
            }
            Some(_)
                if lanes
                    .iter()
                    .all(|&lane| module.as_int(lane).is_some_and(Int::is_power_of_two)) =>
            {
                Self::PowersOfTwo
            }
            _ if !lanes.is_empty() && lanes.iter().all(|lane| lane.is_const()) => Self::Constant,
            _ => Self::Variable,
        }
    }
}

fn name_of(operator: Operator) -> &'static str {
    match operator {
        Operator::Plain(opcode) => opcode.keyword(),
        Operator::Compare(_) => "compare",
        Operator::Intrinsic(intrinsic) => intrinsic.keyword(),
    }
}

/// Whether the table has the operator for any type. All that it has work on each lane alone.
pub(crate) fn is_priced(operator: Operator) -> bool {
    static NAMES: LazyLock<rustc_hash::FxHashSet<&str>> =
        LazyLock::new(|| TABLE.keys().map(|key| key.0).collect());
    operator == Operator::Plain(Opcode::BitCast) || NAMES.contains(name_of(operator))
}

pub(crate) struct Costs {
    level: Level,
    /// The widest vector register that code should use.
    register_bits: u32,
}

impl Costs {
    /// `None` for a target without vectors, or whose costs are not known.
    pub(crate) fn of(target: &Target) -> Option<Self> {
        let level = match target.x86 {
            _ if target.vector_bits < BLOCK_BITS => return None,
            X86Level::None if target.arch == Arch::AArch64 => Level::Neon,
            X86Level::None | X86Level::Sse => return None,
            X86Level::Sse2 | X86Level::Sse3 | X86Level::Ssse3 => Level::Sse2,
            X86Level::Sse41 | X86Level::Sse42 if target.is_silvermont => Level::Silvermont,
            X86Level::Sse41 | X86Level::Sse42 => Level::Sse4,
            X86Level::Avx => Level::Avx,
            X86Level::Avx2 => Level::Avx2,
            X86Level::Avx512F => Level::Avx512F,
            X86Level::Avx512Bw => Level::Avx512Bw,
        };
        Some(Self { level, register_bits: 1 << target.vector_bits.ilog2() })
    }

    /// The most lanes in one register.
    pub(crate) fn widest(&self, element: Element) -> usize {
        (self.register_bits / element.bits) as usize
    }

    /// How many registers a vector takes, which is also the cost of loading or storing it.
    pub(crate) fn registers(&self, element: Element, lanes: u32) -> i64 {
        (element.bits * lanes).div_ceil(self.register_bits).into()
    }

    fn look_up(&self, key: (&str, &str, Element, Element), lanes: u32) -> Option<i64> {
        let table: &FxHashMap<(&str, &str, Element, Element), &str> = &TABLE;
        let cell = table.get(&key)?.split_whitespace().nth(self.level as usize)?;
        let widest = if key.2.bits > key.3.bits { key.2 } else { key.3 };
        let bits = (widest.bits * lanes).next_power_of_two().clamp(BLOCK_BITS, self.register_bits);
        let column = if lanes == 1 { 0 } else { 1 + (bits / BLOCK_BITS).ilog2() };
        Some(
            cell.split('/').nth(column as usize)?.parse::<i64>().ok()?
                * self.registers(widest, lanes),
        )
    }

    /// A row that the table has for every element.
    fn basic(&self, name: &str, variant: &str, element: Element, lanes: u32) -> i64 {
        self.look_up((name, variant, element, element), lanes)
            .expect("the table covers every element")
    }

    /// An operation from lanes of `source` to lanes of `result`. One lane means a scalar.
    pub(crate) fn operation(
        &self,
        operator: Operator,
        source: Element,
        result: Element,
        second: Operand,
        lanes: u32,
    ) -> Option<i64> {
        let find = |name, variant| self.look_up((name, variant, source, result), lanes);
        let name = name_of(operator);
        match (operator, second) {
            (Operator::Compare(_), _) => self.look_up((name, "", source, source), lanes),
            (Operator::Plain(Opcode::BitCast), _) => Some(i64::from(lanes == 1)),
            (Operator::Plain(Opcode::Trunc), _) if source == result => Some(i64::from(lanes > 1)),
            (Operator::Plain(Opcode::ZExt | Opcode::SExt), _) if source == result => {
                find("and", "")
            }
            (Operator::Plain(Opcode::Mul | Opcode::UDiv | Opcode::URem), Operand::PowerOfTwo) => {
                find("shl", "splat")
            }
            // Two shifts to make the bias, an addition and a shift.
            (Operator::Plain(Opcode::SDiv), Operand::PowerOfTwo) => {
                Some(3 * find("ashr", "splat")? + find("add", "")?)
            }
            (Operator::Plain(Opcode::SDiv), Operand::PowersOfTwo) => {
                Some(3 * find("ashr", "")? + find("add", "")?)
            }
            (_, Operand::Splat | Operand::PowerOfTwo) => {
                find(name, "splat").or_else(|| find(name, ""))
            }
            (_, Operand::Constant | Operand::PowersOfTwo) => {
                find(name, "constant").or_else(|| find(name, ""))
            }
            (_, Operand::Variable) => find(name, ""),
        }
    }

    pub(crate) fn select(&self, element: Element, lanes: u32) -> i64 {
        self.basic("select", "", element, lanes)
    }

    /// Whether a lane is above the lowest 128 bits of its register.
    fn is_high(&self, element: Element, lane: u32) -> bool {
        lane % self.widest(element) as u32 >= element.per_block()
    }

    /// Reading one lane of a vector of any length.
    pub(crate) fn extract(&self, element: Element, lane: u32) -> i64 {
        let variant = if lane.is_multiple_of(element.per_block()) { "first" } else { "" };
        self.basic("extract", variant, element, 1) + i64::from(self.is_high(element, lane))
    }

    /// Writing these lanes, in rising order, of a new vector. Each high block is built apart and then moved.
    pub(crate) fn build(&self, element: Element, lanes: impl Iterator<Item = u32>) -> i64 {
        let (mut cost, mut last_block) = (0, None);
        for lane in lanes {
            let block = Some(lane / element.per_block());
            cost += match block == last_block {
                // Without an instruction for it, lanes are moved in and interleaved.
                true => self.basic("insert", "", element, 1).min(2),
                false if element.is_float && lane.is_multiple_of(element.per_block()) => 0,
                false => 1,
            };
            cost += i64::from(block != last_block && self.is_high(element, lane));
            last_block = block;
        }
        cost
    }

    /// Putting a short vector at lane `start` of a longer one.
    pub(crate) fn insert_run(&self, element: Element, start: u32, lanes: u32) -> i64 {
        let whole_registers =
            [start, lanes].iter().all(|count| count.is_multiple_of(self.widest(element) as u32));
        i64::from(!whole_registers)
    }

    /// A `shufflevector` of one or two vectors of `source_lanes`.
    pub(crate) fn shuffle(&self, element: Element, source_lanes: u32, mask: &[Option<u32>]) -> i64 {
        let lanes = mask.len() as u32;
        let picks =
            || (0..).zip(mask).filter_map(|(lane, index): (u32, _)| Some((lane, (*index)?)));
        let Some((first_lane, first)) = picks().next() else { return 0 };
        let one_source = picks().all(|(_, index)| index / source_lanes == first / source_lanes);
        let start = (first % source_lanes).checked_sub(first_lane);
        let is_run = one_source
            && picks().all(|(lane, index)| (index % source_lanes).checked_sub(lane) == start);
        let interleaves_from = |start| {
            picks().all(|(lane, index)| index == start + lane / 2 + lane % 2 * source_lanes)
        };
        match start {
            Some(start) if is_run => i64::from(!start.is_multiple_of(self.widest(element) as u32)),
            _ if picks().all(|(_, index)| index == first) => {
                self.basic("broadcast", "", element, lanes)
            }
            _ if picks().all(|(lane, index)| index % source_lanes == lane) => {
                self.basic("blend", "", element, lanes)
            }
            // Every target interleaves two halves in one instruction.
            _ if lanes <= element.per_block()
                && [0, source_lanes / 2].into_iter().any(interleaves_from) =>
            {
                1
            }
            _ => self.basic("permute", if one_source { "" } else { "two" }, element, lanes),
        }
    }

    /// Combining all the lanes of a vector into a scalar.
    pub(crate) fn reduction(
        &self,
        operator: Operator,
        element: Element,
        lanes: u32,
    ) -> Option<i64> {
        let in_register = lanes.min(self.widest(element) as u32);
        let step = self.operation(operator, element, element, Operand::Variable, in_register)?;
        let by_halving = i64::from(in_register.ilog2()) * (step + 1) + self.extract(element, 0);
        let listed = self.look_up(("reduce", name_of(operator), element, element), in_register);
        Some(
            step * (self.registers(element, lanes) - 1)
                + listed.map_or(by_halving, |cost| cost.min(by_halving)),
        )
    }
}
