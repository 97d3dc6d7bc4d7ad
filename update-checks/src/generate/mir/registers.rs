//! Captures virtual registers, each in a variable named after the opcode that defines it.

use std::collections::HashMap;

use crate::comment::CheckLine;
use crate::generate::Job;
use crate::scan::{digits, is_word, map_lines, span1};

/// The flags that the script can see past. After any other, the register stays literal.
const FLAGS: &[&str] = &[
    "frame-setup",
    "frame-destroy",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "nofpexcept",
    "nomerge",
    "unpredictable",
    "noconvergent",
    "nneg",
    "disjoint",
    "nusw",
    "samesign",
    "inbounds",
];
/// How many of them LLVM 19's script has.
const OLD_FLAGS: usize = 14;

/// A test that the older script has written, with a literal register before a newer flag, stays so.
pub(super) fn known_flags(job: &Job) -> &'static [&'static str] {
    let (old, new) = FLAGS.split_at(OLD_FLAGS);
    let is_literal = |line: &str| {
        let pattern = CheckLine::generated(line).map_or("", |check| check.pattern);
        definition(pattern, FLAGS).is_some() && pattern.split(' ').any(|word| new.contains(&word))
    };
    if !job.is_recent() && job.source.texts().any(is_literal) { old } else { FLAGS }
}

const ABBREVIATIONS: &[(&str, &str)] = &[
    ("IMPLICIT_DEF", "DEF"),
    ("GLOBAL_VALUE", "GV"),
    ("CONSTANT", "C"),
    ("FCONSTANT", "C"),
    ("MERGE_VALUES", "MV"),
    ("UNMERGE_VALUES", "UV"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("SHUFFLE_VECTOR", "SHUF"),
];

/// `body` with variables for its registers. One used before its definition stays literal there.
pub(super) fn capture(body: &str, flags: &[&str]) -> String {
    let mut names: HashMap<String, String> = HashMap::new();
    let mut counts: HashMap<String, usize> = HashMap::new();
    map_lines(body, |line, out| {
        let (results, opcode) = definition(line, flags).unwrap_or((0, ""));
        let mut parts = line.split('%');
        out.push_str(parts.next().unwrap_or(""));
        for (index, part) in parts.enumerate() {
            let register =
                digits(part).filter(|(_, rest)| !rest.bytes().next().is_some_and(is_word));
            match register {
                Some((number, rest)) if index < results => {
                    let name = names
                        .entry(number.to_owned())
                        .or_insert_with(|| new_name(opcode, &mut counts));
                    out.extend(["[[", name, ":%[0-9]+]]", rest]);
                }
                Some((number, rest)) if names.contains_key(number) => {
                    out.extend(["[[", &names[number], "]]", rest])
                }
                _ => out.extend(["%", part]),
            }
        }
    })
}

/// The number of results and the opcode, if all of an instruction's results are virtual.
fn definition<'a>(line: &'a str, flags: &[&str]) -> Option<(usize, &'a str)> {
    let (results, operation) = line.trim_start_matches(' ').split_once(" = ")?;
    let operation = operation.split(' ').find(|word| !flags.contains(word))?;
    let (opcode, _) = span1(operation, is_word)?;
    let is_opcode = opcode.len() > 1
        && opcode.starts_with(|first: char| first.is_ascii_uppercase() || first == 't');
    (is_opcode && results.split(", ").all(is_virtual_result))
        .then(|| (results.split(", ").count(), opcode))
}

/// `%1`, perhaps with `dead` or `undef`, `.subregister`, `:class` and `(type)`.
fn is_virtual_result(text: &str) -> bool {
    let Some((flags, (_, mut rest))) =
        text.split_once('%').and_then(|(flags, rest)| Some((flags, digits(rest)?)))
    else {
        return false;
    };
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    for mark in ['.', ':'] {
        let qualifier = rest
            .strip_prefix(mark)
            .and_then(|name| span1(name, |byte| is_lower(byte) || byte == b'_'));
        rest = qualifier.map_or(rest, |(_, after)| after);
    }
    let kind = rest.strip_prefix('(').and_then(|kind| kind.strip_suffix(')'));
    flags.split_whitespace().all(|flag| matches!(flag, "dead" | "undef"))
        && (rest.is_empty()
            || kind.is_some_and(|kind| {
                kind.bytes().all(|byte| is_lower(byte) || b"<> ".contains(&byte))
            }))
}

fn new_name(opcode: &str, counts: &mut HashMap<String, usize>) -> String {
    let mut stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    // The script means to drop this suffix, but keeps as many characters as it has.
    if opcode.ends_with("_PSEUDO") {
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let stem = ABBREVIATIONS.iter().find(|known| known.0 == stem).map_or(stem, |known| known.1);
    let separator = if stem.ends_with(|last: char| last.is_ascii_digit()) { "_" } else { "" };
    let stem = [stem, separator].concat();
    let earlier = counts.entry(stem.clone()).or_default();
    *earlier += 1;
    match *earlier - 1 {
        0 => stem,
        number => format!("{stem}{number}"),
    }
}
