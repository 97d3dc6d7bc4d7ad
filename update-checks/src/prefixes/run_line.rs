//! Rewrites the prefixes of one FileCheck call in a test's text.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::problem::Problem;
use crate::source::end_of_line;
use crate::verify::Check;

static OPTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)[ \t]+(?<dashes>--?)check-prefix(?<plural>es)?[= ](?<list>[^\s|&;\\)]+)"#)
        .expect("a valid regex")
});

/// Gives `check` the `prefixes`, in `text` too. No line is added or removed.
pub(super) fn set_prefixes(
    text: &mut Vec<u8>,
    check: &mut Check,
    prefixes: Vec<String>,
) -> Result<(), Problem> {
    if check.prefixes() != prefixes {
        rewrite(text, check, &prefixes).ok_or_else(|| {
            let (list, cause) =
                (prefixes.join(","), "its FileCheck command is not written out in one place");
            Problem::at(
                check.line,
                format!("give this RUN line the prefixes {list} yourself: {cause}"),
            )
        })?;
        check.options.check_prefixes = prefixes;
    }
    Ok(())
}

fn rewrite(text: &mut Vec<u8>, check: &Check, prefixes: &[String]) -> Option<()> {
    let (start, end) =
        (end_of_line(text, check.line.checked_sub(1)?), end_of_line(text, check.last_line));
    let calls = text[start..end].find_iter("FileCheck").map(|at| start + at + "FileCheck".len());
    let mut calls = calls.filter(|at| text.get(*at).is_none_or(u8::is_ascii_whitespace));
    let start = calls.nth(check.position)?;
    let arguments = &text[start..calls.next().unwrap_or(end)];
    let options = Vec::from_iter(OPTION.captures_iter(arguments));
    // A substitution may stand for some of them.
    let written = options.iter().flat_map(|option| option["list"].split_str(","));
    let written = written.map(|name| name.trim_with(|sign| matches!(sign, '"' | '\'')));
    written.eq(check.options.check_prefixes.iter().map(String::as_bytes)).then_some(())?;
    let is_plural =
        prefixes.len() > 1 || options.first().is_some_and(|it| it.name("plural").is_some());
    let option =
        format!("check-prefix{}={}", if is_plural { "es" } else { "" }, prefixes.join(","));
    let mut edits =
        Vec::from_iter(options.iter().map(|it| (it.get_match().range(), String::new())));
    match options.first().and_then(|first| first.name("dashes")) {
        Some(dashes) => edits[0] = (dashes.end()..edits[0].0.end, option),
        None => {
            let names_file =
                arguments.fields().next() == Some(b"%s") && arguments.starts_with(b" %s");
            let at = if names_file { " %s".len() } else { 0 };
            edits.push((at..at, format!(" --{option}")));
        }
    }
    for (span, new) in edits.into_iter().rev() {
        text.splice(start + span.start..start + span.end, new.into_bytes());
    }
    Some(())
}
