//! Small scanning steps shared by the readers of tests and of tool output.

pub(crate) use alight_test_text::functions::is_name_byte as is_name;

pub(crate) const BLANKS: [char; 2] = [' ', '\t'];

/// Splits `text` after the ASCII bytes at its start that satisfy `class`.
pub(crate) fn span(text: &str, class: impl Fn(u8) -> bool) -> (&str, &str) {
    let outside = |byte: u8| !byte.is_ascii() || !class(byte);
    text.split_at(text.bytes().position(outside).unwrap_or(text.len()))
}

/// Like [`span`], but there must be at least one such byte.
pub(crate) fn span1(text: &str, class: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    Some(span(text, class)).filter(|(run, _)| !run.is_empty())
}

pub(crate) fn digits(text: &str) -> Option<(&str, &str)> {
    span1(text, |byte| byte.is_ascii_digit())
}

pub(crate) fn is_number(text: &str) -> bool {
    digits(text).is_some_and(|(_, rest)| rest.is_empty())
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn unquoted(text: &str) -> &str {
    text.trim_matches('"')
}

/// Rewrites each line of `text` through `rewrite`, which appends it to the result.
pub(crate) fn map_lines(text: &str, mut rewrite: impl FnMut(&str, &mut String)) -> String {
    let mut result = String::with_capacity(text.len());
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            result.push('\n');
        }
        rewrite(line, &mut result);
    }
    result
}

/// Appends `indent`, with tab stops every two columns, then `words` with one space between them.
pub(crate) fn push_spaced(indent: &str, words: &str, out: &mut String) {
    let words = words.trim_end_matches(BLANKS);
    if words.is_empty() {
        return;
    }
    let width = indent.bytes().fold(0, |column, blank| match blank {
        b'\t' => column + 2 - column % 2,
        _ => column + 1,
    });
    out.extend(std::iter::repeat_n(' ', width));
    if !words.contains('\t') && !words.contains("  ") {
        return out.push_str(words);
    }
    for word in words.split(BLANKS).filter(|word| !word.is_empty()) {
        out.push_str(word);
        out.push(' ');
    }
    out.pop();
}

pub(crate) fn split_indent(line: &str) -> (&str, &str) {
    span(line, |byte| matches!(byte, b' ' | b'\t'))
}

/// Makes `text` match itself as a FileCheck pattern, where `{{` and `[[` would open a regex or a
/// variable.
pub(crate) fn escape_pattern(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['{', '[']) {
        // A mixed run is taken whole: a `{` left just before the escape would join its `{{`.
        let (run, after) = span(&rest[start..], |byte| matches!(byte, b'{' | b'['));
        pattern.push_str(&rest[..start]);
        if run.contains("{{") || run.contains("[[") {
            pattern.push_str("{{");
            pattern.extend(run.chars().flat_map(|bracket| ['\\', bracket]));
            pattern.push_str("}}");
        } else {
            pattern.push_str(run);
        }
        rest = after;
    }
    pattern + rest
}
