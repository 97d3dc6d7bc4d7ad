//! `--split-prefixes`: gives RUN lines that disagree prefixes of their own.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::problem::Problem;
use crate::scan::is_word;
use crate::source::end_of_line;
use crate::verify::Check;

/// `text` with a new prefix for each of the `needy` calls, which `checks` get too. Calls with the
/// same output get the same one.
pub(crate) fn add_prefixes(
    text: &[u8],
    needy: BTreeSet<usize>,
    checks: &mut [Check],
) -> Result<Vec<u8>, Problem> {
    let mut text = text.to_vec();
    let mut given: Vec<(usize, String)> = Vec::new();
    for call in needy {
        let twin = given.iter().find(|(other, _)| checks[*other].output == checks[call].output);
        let check = &mut checks[call];
        let mut prefixes = check.prefixes();
        let prefix = match twin {
            Some((_, prefix)) => prefix.clone(),
            None => unused_name(prefixes.last().map_or("CHECK", String::as_str), &text),
        };
        add_to_run_line(&mut text, check, &prefix).ok_or_else(|| {
            Problem::at(check.line, format!("add the prefix {prefix} to this RUN line yourself: its FileCheck command is not written out in one place"))
        })?;
        prefixes.push(prefix.clone());
        check.options.check_prefixes = prefixes;
        given.push((call, prefix));
    }
    Ok(text)
}

fn unused_name(stem: &str, text: &[u8]) -> String {
    let joint = if stem.ends_with(|last: char| last.is_ascii_digit()) { "-" } else { "" };
    let mut names = (1..).map(|number| format!("{stem}{joint}{number}"));
    names.find(|name| !text.contains_str(name)).unwrap_or_default()
}

/// Extends the call's last list of prefixes, or gives it one.
fn add_to_run_line(text: &mut Vec<u8>, check: &Check, prefix: &str) -> Option<()> {
    let (start, end) =
        (end_of_line(text, check.line.checked_sub(1)?), end_of_line(text, check.last_line));
    let mut calls =
        text[start..end].find_iter("FileCheck").map(|at| start + at + "FileCheck".len());
    let after_name = calls.nth(check.position)?;
    let arguments = &text[after_name..calls.next().unwrap_or(end)];
    let Some(option) = arguments.rfind("-check-prefix") else {
        (check.options.check_prefixes.is_empty() && arguments.starts_with(b" ")).then_some(())?;
        let at = after_name
            + if arguments.starts_with(b" %s ") || arguments.trim_ascii_end() == b" %s" {
                " %s".len()
            } else {
                0
            };
        text.splice(at..at, format!(" --check-prefixes=CHECK,{prefix}").into_bytes());
        return Some(());
    };
    let name_end = after_name + option + "-check-prefix".len();
    let is_plural = text[name_end..].starts_with(b"es");
    let list = name_end + if is_plural { "es=".len() } else { "=".len() };
    let is_listed = |byte: &&u8| is_word(**byte) || b",-'\"".contains(byte);
    let length = text.get(list..)?.iter().take_while(is_listed).count();
    // A substitution or the next line may go on with the list, or with its last name.
    let last = text[list..list + length].rsplit_str(",").next()?.replace("\"", "").replace("'", "");
    let is_whole = !matches!(text.get(list + length), Some(b'%' | b'$'));
    (is_whole && check.prefixes().iter().any(|own| own.as_bytes() == last)).then_some(())?;
    text.splice(list + length..list + length, format!(",{prefix}").into_bytes());
    if !is_plural {
        text.splice(name_end..name_end, *b"es");
    }
    Some(())
}
