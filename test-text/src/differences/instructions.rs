//! What a line of IR or assembly does, apart from how it is spelt.

use std::collections::{BTreeSet, HashMap};

use super::tokens::{Class, Token, integer_width, is_type, tokens};

const INTRINSIC: &str = "@llvm.";
pub(super) fn is_commutative(operation: &str) -> bool {
    let mut words = operation.trim_start_matches("llvm.").split('.');
    let (first, rest) = (words.next().unwrap_or_default(), words.next());
    match first {
        "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => true,
        "smin" | "smax" | "umin" | "umax" | "minnum" | "maxnum" | "minimum" | "maximum" => true,
        "sadd" | "uadd" | "smul" | "umul" => matches!(rest, Some("sat" | "with")),
        _ => false,
    }
}

/// For a comparison's predicate, the one that means the same with the operands swapped.
pub(super) fn mirrored(word: &str) -> Option<String> {
    let (sort, relation) = word.split_at_checked(word.len().checked_sub(2)?)?;
    let relation = match (sort, relation) {
        ("" | "u" | "o", "eq" | "ne") | ("o", "rd") | ("u", "no") => relation,
        ("u" | "s" | "o", "gt") => "lt",
        ("u" | "s" | "o", "ge") => "le",
        ("u" | "s" | "o", "lt") => "gt",
        ("u" | "s" | "o", "le") => "ge",
        _ => return None,
    };
    Some(format!("{sort}{relation}"))
}

/// What `line` defines, and the rest of it.
pub(super) fn split_result(line: &str) -> (Option<&str>, &str) {
    match line.split_once(" = ") {
        Some((result, rest)) if !result.contains(' ') || result.starts_with(['%', '$']) => {
            (Some(result), rest)
        }
        _ => (None, line),
    }
}

/// The opcode, or for a call of an intrinsic its name without types. A label has none.
pub fn operation(line: &str) -> Option<&str> {
    let (_, text) = split_result(line.trim_start());
    let after_anchor = text.strip_prefix("{{^").and_then(|text| text.split_once("}}"));
    let text = after_anchor.map_or(text, |(_, text)| text);
    let markers = ["tail ", "musttail ", "notail ", "\""];
    let text = markers.iter().find_map(|marker| text.strip_prefix(marker)).unwrap_or(text);
    let (word, rest) = text.split_at(name_length(text));
    if !word.trim_start_matches('#').starts_with(char::is_alphabetic) || rest.starts_with(':') {
        return None;
    }
    let callee = rest.find('@').map(|at| &rest[at..]);
    match callee.filter(|callee| word == "call" && callee.starts_with(INTRINSIC)) {
        Some(callee) => Some(without_types(&callee[1..][..name_length(&callee[1..])])),
        None => Some(word),
    }
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && !"_.#-".contains(c)).unwrap_or(text.len())
}

/// `llvm.umax` for `llvm.umax.v2i8`.
pub(super) fn without_types(mut intrinsic: &str) -> &str {
    let is_type = |part: &str| {
        let lane = part.trim_start_matches(|c: char| "nxv".contains(c) || c.is_ascii_digit());
        let width = ["i", "f", "bf", "p", "ppcf"].iter().find_map(|sort| lane.strip_prefix(sort));
        width.is_some_and(|width| width.starts_with(|c: char| c.is_ascii_digit()))
            || part.starts_with("sl_")
    };
    while let Some((name, _)) = intrinsic.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        intrinsic = name;
    }
    intrinsic
}

/// The operation of a line that is an instruction: not a debug record, nor the rest of a `switch`
/// or an `invoke`.
pub(super) fn instruction(line: &str) -> Option<&str> {
    let continues = |word| is_type(word) || ["to", "cleanup", "catch", "filter"].contains(&word);
    operation(line).filter(|word| !word.starts_with('#') && !continues(word))
}

/// Whether two lists of instructions compute the same in the same way. Names, flags, attributes,
/// the order of operands and the spelling of constants make no difference.
pub(super) fn are_equal(one: &[&str], other: &[&str]) -> bool {
    have_same_operations(one, other) && operands(one).eq(operands(other))
}

pub(super) fn have_same_operations(one: &[&str], other: &[&str]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| operation(a) == operation(b))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Operand {
    /// The instruction at this place in the function.
    Result(usize),
    Number(u128),
    Word(String),
}

fn operands<'a>(lines: &'a [&str]) -> impl Iterator<Item = BTreeSet<Operand>> + 'a {
    let results =
        lines.iter().enumerate().filter_map(|(at, line)| Some((split_result(line).0?, at)));
    let results: HashMap<&str, usize> = results.collect();
    lines.iter().map(move |line| {
        let mut reader = OperandReader {
            results: &results,
            // Upgrades add and drop an intrinsic's constant arguments while its input is read.
            reads_values_only: operation(line).is_some_and(|name| name.starts_with("llvm.")),
            width: None,
            found: BTreeSet::new(),
        };
        reader.read(&tokens(split_result(line).1));
        reader.found
    })
}

struct OperandReader<'a> {
    results: &'a HashMap<&'a str, usize>,
    reads_values_only: bool,
    /// That of the latest type, if it is an integer's.
    width: Option<u32>,
    found: BTreeSet<Operand>,
}

impl OperandReader<'_> {
    fn read(&mut self, tokens: &[Token]) {
        for token in tokens {
            match token.class {
                Class::Value => {
                    self.found.extend(self.results.get(token.text).copied().map(Operand::Result));
                }
                Class::Brackets => match token.splat() {
                    Some(lane) => self.read(lane),
                    // Brackets after a word are an attribute's.
                    None if token.head.len() == 1 => self.read(&token.inner),
                    None => {}
                },
                _ if self.reads_values_only => {}
                Class::Number => _ = self.found.insert(self.number(token.text)),
                _ => self.word(token.text),
            }
        }
    }

    fn word(&mut self, word: &str) {
        let operand = match word {
            "false" | "null" | "zeroinitializer" => Operand::Number(0),
            "true" => Operand::Number(1),
            "poison" | "undef" => Operand::Word(word.to_owned()),
            _ if let Some(mirror) = mirrored(word) => Operand::Word(mirror.min(word.to_owned())),
            _ if is_type(word) => {
                self.width = integer_width(word);
                Operand::Word(word.to_owned())
            }
            _ if word.starts_with('@') => Operand::Word(
                word.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase(),
            ),
            _ => return,
        };
        self.found.insert(operand);
    }

    /// Its bits, so that `i8 255` is `i8 -1`, and `1.0` is `1.000000e+00`.
    fn number(&self, text: &str) -> Operand {
        let mask = self.width.and_then(|width| 1u128.checked_shl(width)).map_or(!0, |bit| bit - 1);
        let integer = text.parse::<i128>().ok().map(|value| value.cast_unsigned() & mask);
        let float = || text.parse::<f64>().ok().map(|value| value.to_bits().into());
        let hexadecimal = || u128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let bits = integer.or_else(float).or_else(hexadecimal);
        bits.map_or_else(|| Operand::Word(text.to_owned()), Operand::Number)
    }
}
