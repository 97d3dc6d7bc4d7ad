//! The names of directives, and directives whose name is right but whose colon is not.

use alight_test_text::heads::{Head, SUFFIXES, split};

use super::calls::Enabled;
use super::spelling::{has_pattern_syntax, is_prose};
use super::{Remark, Rule};

/// Whether `word` and a colon make a directive.
pub(super) fn is_enabled(word: &str, enabled: &Enabled) -> bool {
    enabled.has(split(word).0) || enabled.has(word)
}

/// What is wrong with an enabled name that has no colon right after it. `is_among_checks` says
/// that a neighbouring line is a directive.
pub(super) fn without_colon(head: &Head, is_among_checks: bool) -> Option<Remark> {
    let word = head.word();
    if let Some(remark) = detached_suffix(head) {
        return Some(remark);
    }
    let (text, has_suffix) = (head.text(), !split(word).1.is_empty());
    let is_unmistakable = has_suffix || word.starts_with("CHECK");
    if head.is_trailing && !is_unmistakable {
        return None;
    }
    if text.starts_with(':') && !text.starts_with("::") {
        return (is_unmistakable || !is_prose(&text)).then(|| blank_before_colon(head));
    }
    let slipped = matches!(head.after, [b';' | b'.' | b'"', b' ' | b'\t', ..]) && is_unmistakable;
    let is_separate = head.after.first().is_none_or(u8::is_ascii_whitespace);
    let is_meant = if text.is_empty() || text == "." {
        text.is_empty() && word.ends_with("-EMPTY")
    } else if has_pattern_syntax(&text) {
        is_separate || slipped || has_suffix
    } else if has_suffix {
        !is_prose(&text) || (is_among_checks && !word.ends_with("-NOT") && !text.ends_with('.'))
    } else {
        let is_code = text.contains(['%', '$', '@', '=', '[', '_', '#']) && !text.starts_with('=');
        (is_separate || slipped)
            && !is_prose(&text)
            && (word.starts_with("CHECK") || (is_among_checks && is_code))
    };
    let is_certain =
        (has_suffix || is_among_checks) && (is_separate || slipped) && !is_prose(&text);
    is_meant.then(|| missing_colon(head, usize::from(slipped), is_certain))
}

/// The colon replaces `replaced` bytes after the word.
pub(super) fn missing_colon(head: &Head, replaced: usize, is_certain: bool) -> Remark {
    let word = head.word();
    Remark::new(head, Rule::MissingColon, format!("`{word}` has no colon, so the line is ignored"))
        .advise(format!("write `{word}:`"))
        .edit_if(is_certain, head.end()..head.end() + replaced, ":")
}

pub(super) fn blank_before_colon(head: &Head) -> Remark {
    let (word, blanks) = (head.word(), head.after.len() - head.after.trim_ascii_start().len());
    let message =
        format!("there is a blank between `{word}` and its colon, so the line is ignored");
    Remark::new(head, Rule::MisplacedColon, message).advise(format!("write `{word}:`")).edit_if(
        true,
        head.end()..head.end() + blanks,
        "",
    )
}

/// `CHECK NEXT:`, `CHECK- NEXT:`, `CHECK.NEXT:`.
pub(super) fn detached_suffix(head: &Head) -> Option<Remark> {
    let gap = head.after.iter().take_while(|byte| b" \t-.=+,;".contains(byte)).count();
    let rest = &head.after[gap..];
    let suffix = SUFFIXES.into_iter().find(|suffix| {
        rest.strip_prefix(suffix.as_bytes()).is_some_and(|rest| rest.starts_with(b":"))
    })?;
    let written = [head.word(), &String::from_utf8_lossy(&head.after[..gap]), suffix].concat();
    let meant = format!("{}-{suffix}", head.word().trim_end_matches('-'));
    Some(
        Remark::new(head, Rule::MisspeltDirective, format!("`{written}:` is no directive"))
            .advise(format!("write `{meant}:`"))
            .edit_if(true, head.start..head.start + written.len(), meant),
    )
}

/// `CHECK:-NEXT` and `CHECK-NOT:: x`, which are directives, but not those that were meant.
pub(super) fn colon_in_pattern(head: &Head) -> Option<Remark> {
    let word = head.word();
    let (length, meant) = match head.after {
        [b':', b':', b' ' | b'\t', ..] if word.ends_with("-NOT") => (2, String::new()),
        [b':', b'-', rest @ ..] if split(word).1.is_empty() => {
            let suffix = SUFFIXES.into_iter().find(|suffix| rest.starts_with(suffix.as_bytes()))?;
            let colon = match rest.get(suffix.len()) {
                Some(b':') => 1,
                Some(b' ' | b'\t') | None => 0,
                Some(_) => return None,
            };
            (2 + suffix.len() + colon, format!("-{suffix}"))
        }
        _ => return None,
    };
    let extra = String::from_utf8_lossy(&head.after[1..length]);
    Some(
        Remark::new(
            head,
            Rule::MisplacedColon,
            format!("`{extra}` is taken as part of the pattern"),
        )
        .advise(format!("write `{word}{meant}:`"))
        .edit_if(true, head.end()..head.end() + length, meant + ":"),
    )
}
