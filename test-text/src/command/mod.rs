//! The shell commands of RUN lines: their words, their grammar, and their outline.

mod lexer;
pub mod outline;
#[cfg(any(test, fuzzing))]
mod properties;
mod syntax;

use std::borrow::Cow;
use std::path::Path;

pub use lexer::{MOST_WORDS, Word};
#[cfg(fuzzing)]
pub use properties::shell_properties;
pub use syntax::{Command, CommandLine, Join, Redirect, parse};

/// Whose behaviour a suite asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub enum Dialect {
    /// lit's internal shell.
    #[default]
    #[serde(rename = "internal")]
    Lit,
    /// bash, or the internal shell for a script where nothing would tell them apart.
    #[serde(rename = "bash")]
    Bash,
}

/// `word` as one word of a POSIX shell command.
pub fn shell_quoted(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r#"'"'"'"#)).into()
}

/// `path` as one word of a POSIX shell command.
pub fn path_quoted(path: &Path) -> String {
    shell_quoted(&path.to_string_lossy()).into_owned()
}
