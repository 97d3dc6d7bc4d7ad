//! RUN, REQUIRES and their kin, written so that the runner does not see them.

use alight_test_text::conditions::Features;
use alight_test_text::heads::Head;
use alight_test_text::keywords::KEYWORDS;

use super::directives::{blank_before_colon, missing_colon};
use super::spelling::{Slip, is_prose, nearest};
use super::{Remark, Rule, features};

/// Whether the runner sees a keyword here. It does so even at the end of a longer word.
pub(super) fn is_keyword(head: &Head) -> bool {
    head.after.starts_with(b":") && KEYWORDS.iter().any(|keyword| head.word().ends_with(keyword))
}

/// What is wrong with a keyword that has no colon right after it.
pub(super) fn without_colon(
    head: &Head,
    known: &Features,
    follows_keyword: bool,
) -> Option<Remark> {
    let keyword = KEYWORDS.into_iter().find(|keyword| head.is(keyword))?;
    let text = head.text();
    if let Some(value) = text.strip_prefix(':') {
        return suits(keyword, value.trim(), known, true).then(|| blank_before_colon(head));
    }
    let slipped = matches!(head.after, [b';' | b'.', b' ' | b'\t', ..]);
    let value = text[usize::from(slipped)..].trim();
    let is_separate = slipped || head.after.first().is_some_and(u8::is_ascii_whitespace);
    (is_separate && suits(keyword, value, known, true)).then(|| {
        missing_colon(
            head,
            usize::from(slipped),
            follows_keyword || is_command(value) || features::is_condition(value, known, false),
        )
    })
}

/// What is wrong with `WORD:`, if it was meant as a keyword.
pub(super) fn misspelt(head: &Head, known: &Features) -> Option<Remark> {
    let word = head.word();
    let other_forms =
        [("REQUIRED", "REQUIRES"), ("UNSUPPORT", "UNSUPPORTED"), ("XFAILED", "XFAIL")];
    let (keyword, how) = match other_forms.into_iter().find(|(form, _)| *form == word) {
        Some((_, keyword)) => (keyword, Slip::Length),
        None => nearest(word, KEYWORDS).map(|(keyword, how, _)| (keyword, how))?,
    };
    // `RUNX:` and `XUN:` are how people switch a line off.
    let is_deliberate =
        keyword != "XFAIL" && word.contains(['x', 'X', '_', '-']) && how > Slip::Swap;
    let is_capitals = !word.contains(|c: char| c.is_ascii_lowercase());
    let is_unmistakable = is_capitals && (keyword != "RUN" || how == Slip::Swap);
    if is_deliberate || word == "FAIL" || !suits(keyword, &head.text(), known, is_unmistakable) {
        return None;
    }
    Some(
        Remark::new(
            head,
            Rule::MisspeltKeyword,
            format!("`{word}:` is no keyword, so the line is ignored"),
        )
        .advise(format!("write `{keyword}:`"))
        .edit_if(is_unmistakable, head.range(), keyword),
    )
}

/// Whether `value` is what would follow `keyword`. A word that is surely the keyword needs less proof.
fn suits(keyword: &str, value: &str, known: &Features, is_unmistakable: bool) -> bool {
    match keyword {
        _ if value.is_empty() => false,
        "RUN" => {
            is_command(value)
                || (is_unmistakable
                    && value.starts_with(|c: char| c.is_ascii_lowercase())
                    && !is_prose(value))
        }
        "DEFINE" | "REDEFINE" => value.starts_with("%{"),
        "ALLOW_RETRIES" => value.parse::<usize>().is_ok(),
        _ => features::is_condition(value, known, is_unmistakable),
    }
}

fn is_command(text: &str) -> bool {
    text.split_ascii_whitespace().any(|word| {
        let word = word.trim_start_matches(['<', '>']);
        matches!(word, "%s" | "%t" | "FileCheck")
            || word.starts_with("%t.")
            || word.starts_with("%t/")
    })
}
