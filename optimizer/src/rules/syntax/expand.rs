//! Splits a file into statements, and writes out each statement's alternatives.

/// Each statement with its first line's number. Indented lines continue a statement.
pub(super) fn statements(source: &str) -> Vec<(usize, String)> {
    let mut found: Vec<(usize, String)> = Vec::new();
    for (index, line) in source.lines().enumerate() {
        let code = line.split('#').next().unwrap_or_default();
        let words = code.split_whitespace().collect::<Vec<_>>().join(" ");
        match found.last_mut() {
            _ if words.is_empty() => {}
            Some((_, text)) if code.starts_with([' ', '\t']) => *text = format!("{text} {words}"),
            _ => found.push((index + 1, words)),
        }
    }
    found
}

/// All `{a|b}` groups advance together, and so do all `{a;b}` groups; the two multiply.
pub(super) fn alternatives(body: &str) -> Result<Vec<String>, String> {
    let mut written_out = Vec::new();
    for outer in choose(body, '|')? {
        for inner in choose(&outer, ';')? {
            written_out.extend(connectives(&inner));
        }
    }
    Ok(written_out)
}

/// `both` and `either` stand for the bitwise operation and for the `select` in each order.
fn connectives(body: &str) -> Vec<String> {
    if !body.contains("both(") && !body.contains("either(") {
        return vec![body.to_owned()];
    }
    [("and(", "or("), ("land(", "lor("), ("rland(", "rlor(")]
        .map(|(and, or)| body.replace("both(", and).replace("either(", or))
        .to_vec()
}

/// One text per choice in the groups that `separator` divides. Other groups stay.
fn choose(body: &str, separator: char) -> Result<Vec<String>, String> {
    let mut texts = vec![String::new()];
    let mut rest = body;
    while let Some(open) = rest.find('{') {
        let (choices, length) = split_group(&rest[open + 1..], separator)?;
        let ours = choices.len() > 1;
        if ours && texts.len() == 1 {
            texts = vec![texts[0].clone(); choices.len()];
        } else if ours && texts.len() != choices.len() {
            return Err(format!("the `{separator}` groups differ in length"));
        }
        for (index, text) in texts.iter_mut().enumerate() {
            text.push_str(&rest[..if ours { open } else { open + 1 }]);
            text.push_str(if ours { choices[index].trim() } else { "" });
        }
        rest = &rest[open + 1 + if ours { length } else { 0 }..];
    }
    Ok(texts.into_iter().map(|text| text + rest).collect())
}

/// The parts of the group that `text` starts inside, and its length with the closing brace.
fn split_group(text: &str, separator: char) -> Result<(Vec<&str>, usize), String> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '}' if depth == 0 => {
                parts.push(&text[start..at]);
                return Ok((parts, at + 1));
            }
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth -= 1,
            _ if letter == separator && depth == 0 => {
                parts.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    Err("a `{` is never closed".into())
}
