//! Python's regex dialect, in which configurations and feature patterns are written.

use fancy_regex::{Expr, Regex};

/// Compiles a regex written for Python's `re`.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    let translated = translate(pattern);
    // The engine would write out each call of a group, which can take all memory.
    let is_call = |expr: &Expr| matches!(expr, Expr::SubroutineCall(_));
    if Expr::parse_tree(&translated).is_ok_and(|tree| tree.expr.has_descendant_or_self(is_call)) {
        return Err(format!("invalid regex '{pattern}': Python's regexes cannot call a group"));
    }
    Regex::new(&translated).map_err(|error| format!("invalid regex '{pattern}': {error}"))
}

/// The text that `pattern` matches, when it has no operators.
pub fn as_literal(pattern: &str) -> Option<String> {
    let mut literal = String::new();
    let mut chars = pattern.char_indices();
    while let Some((at, c)) = chars.next() {
        literal.push(match c {
            '\\' => chars.next().map(|(_, c)| c).filter(|c| !c.is_ascii_alphanumeric())?,
            '{' if repetition(&pattern[at..]).is_some() => return None,
            '.' | '^' | '$' | '*' | '+' | '?' | '[' | '(' | ')' | '|' => return None,
            _ => c,
        });
    }
    Some(literal)
}

/// The bounds of the `{m,n}` that `text` starts with. In Python any other brace is itself.
fn repetition(text: &str) -> Option<&str> {
    let (bounds, _) = text.strip_prefix('{')?.split_once('}')?;
    let well_formed =
        bounds.splitn(2, ',').all(|bound| bound.bytes().all(|byte| byte.is_ascii_digit()));
    (well_formed && !bounds.is_empty()).then_some(bounds)
}

fn translate(pattern: &str) -> String {
    let mut result = String::new();
    // Where the open character class's members begin.
    let mut class: Option<usize> = None;
    let mut at = 0;
    while let Some(c) = pattern[at..].chars().next() {
        let rest = &pattern[at..];
        at += c.len_utf8();
        match (c, class) {
            ('\\', _) if at < pattern.len() => {
                let escaped = pattern[at..].chars().next().unwrap_or_default();
                at += escaped.len_utf8();
                match escaped {
                    'Z' => result += r"\z",
                    letter if letter.is_ascii_alphanumeric() => result.extend(['\\', letter]),
                    symbol => push_literal(&mut result, symbol),
                }
            }
            ('[', None) => {
                class = Some(at + usize::from(rest.starts_with("[^")));
                result.push(c);
            }
            (']', Some(start)) if at - 1 > start => {
                class = None;
                result.push(c);
            }
            ('[' | ']' | '&' | '~', Some(_)) | ('}', None) => push_literal(&mut result, c),
            ('{', None) => match repetition(rest) {
                Some(bounds) => {
                    result +=
                        &format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" });
                    at += bounds.len() + 1;
                }
                None => push_literal(&mut result, c),
            },
            _ => result.push(c),
        }
    }
    result
}

fn push_literal(pattern: &mut String, c: char) {
    *pattern += &format!(r"\x{{{:x}}}", u32::from(c));
}
