//! Text that belongs to this machine or this run, and would fail the test anywhere else.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::problem::Problem;

/// The number in `clang version 19.1.7`, `LLVM 22.1.0git` or `rustc 1.95.0`.
pub(crate) const VERSION: &str =
    r"(?:[Vv]ersion|LLVM|[Cc]lang|rustc|LLD|GCC)[ :]?(?<version>[0-9]+\.[0-9]+\.[0-9]+)";
/// As 64-bit systems hand them out and `%p` prints them.
const ADDRESS: &str = r"\b0x0*(?<address>[567af][0-9a-f]{11})\b";
const PATH: &str =
    r#"(?:^|[\s'"(=:,]|-[A-Z])(?<path>(?:/[\w.+~-]+){2,}|[A-Za-z]:(?:[/\\]+[\w.+~-]+){2,})"#;

/// Whether a hexadecimal number looks like a mask or a small constant, not an address.
pub(crate) fn is_round(digits: &str) -> bool {
    let significant = digits.trim_start_matches('0');
    significant.len() < 7 || significant.bytes().collect::<HashSet<_>>().len() < 4
}

/// The first that `new` brings in. What the test has spelt out all along is its own.
pub(super) fn first(old: &[u8], new: &[u8]) -> Option<Problem> {
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?m-u){PATH}|{VERSION}|{ADDRESS}")).expect("a valid regex")
    });
    let suspects = new.lines().filter(|line| {
        let code = line.trim_ascii_start().strip_prefix(b"//").unwrap_or(line);
        code.contains(&b'/')
            || code.contains_str(":\\")
            || code.contains_str("0x")
            || code.find_iter(".").nth(1).is_some()
    });
    let mut seen = HashSet::new();
    suspects.flat_map(|line| PARTICULAR.captures_iter(line)).find_map(|found| {
        let (sort, text) = ["path", "version", "address"].into_iter().find_map(|sort| Some((sort, found.name(sort)?)))?;
        let text = text.as_bytes().to_str().ok().filter(|text| seen.insert(*text))?;
        let is_particular = match sort {
            "path" => Path::new(text).ancestors().filter(|it| it.parent().is_some()).any(Path::exists) && !text.starts_with("/dev/"),
            "address" => !is_round(text),
            _ => true,
        };
        (is_particular && !old.contains_str(text)).then(|| {
            let cause = format!("the new checks would hold the {sort} {text}, which is particular to this machine or run");
            Problem::new(cause + "; write a regex in its place")
        })
    })
}
