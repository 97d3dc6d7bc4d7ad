//! An error in a module, shown with its line and a caret.

#[derive(Debug)]
pub(crate) struct Diagnostic {
    /// Boxed, so that the parser's results stay small.
    details: Box<(Option<usize>, String)>,
}

/// How much of a long line is shown on each side of the caret.
const CONTEXT_BYTES: usize = 200;

impl Diagnostic {
    /// An error at this byte offset of the input.
    pub(crate) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { details: Box::new((Some(offset), message.into())) }
    }

    pub(crate) fn without_place(message: impl Into<String>) -> Self {
        Self { details: Box::new((None, message.into())) }
    }

    pub(crate) fn message(&self) -> &str {
        &self.details.1
    }

    pub(crate) fn render(&self, file: &str, text: &[u8]) -> String {
        let message = self.message();
        let Some((before, after)) = self.details.0.and_then(|at| text.split_at_checked(at)) else {
            return format!("{file}: error: {message}");
        };
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let column = before.len() + 1;
        let rest = memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        let left = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let right = String::from_utf8_lossy(&after[..rest.min(CONTEXT_BYTES)]);
        let indent: String = left.chars().map(|it| if it == '\t' { it } else { ' ' }).collect();
        format!("{file}:{line}:{column}: error: {message}\n{left}{right}\n{indent}^")
    }
}
