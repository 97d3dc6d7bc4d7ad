//! From version 6, the variable for a `!tbaa` tag is named after the type accessed: `INT_TBAA3`.

use std::collections::HashMap;

use crate::scan::{digits, is_word};

/// The name for each tag in a printed module. Empty if any tag is in the newer, sized format.
pub(super) fn access_types(module: &str) -> HashMap<&str, String> {
    let nodes: HashMap<&str, &str> = module
        .lines()
        .filter(|line| line.starts_with('!'))
        .filter_map(|line| line.strip_suffix('}')?.split_once(" = !{"))
        .collect();
    let operand = |node: &str, index| nodes.get(node)?.split(',').nth(index).map(str::trim);
    let tags = module.split("!tbaa ").skip(1).filter_map(|rest| {
        let (number, _) = digits(rest.strip_prefix('!')?)?;
        Some(&rest[..=number.len()])
    });
    let named = tags.map(|tag| {
        let name = operand(operand(tag, 1)?, 0)?.strip_prefix("!\"")?.strip_suffix('"')?;
        Some((tag, variable_stem(name)))
    });
    named.collect::<Option<_>>().unwrap_or_default()
}

/// Clang calls its types `int`, `omnipotent char`, `any pointer`, `p1 int`, `p2 _ZTS1S` and so on.
fn variable_stem(type_name: &str) -> String {
    fn plain(name: &str) -> &str {
        if name.starts_with("omnipotent") { "char" } else { name }
    }
    let stem = match type_name.split_once(' ') {
        Some((depth, pointee)) if depth.starts_with('p') => format!("{}ptr", plain(pointee)),
        _ if type_name.starts_with("any") => "anyptr".to_owned(),
        _ => plain(type_name).to_owned(),
    };
    let spell = |byte: u8| if is_word(byte) { char::from(byte.to_ascii_uppercase()) } else { '_' };
    stem.bytes().map(spell).collect()
}
