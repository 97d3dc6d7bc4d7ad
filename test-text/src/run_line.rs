//! A RUN line that is ready for the shell.

const NO_LABEL: &str = "command line";

/// A RUN line with its continuations joined and its substitutions made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunLine {
    /// The line that it starts on, counted from 1; 0 for a command that the configuration adds.
    pub line: usize,
    /// The line of its last continuation.
    pub last_line: usize,
    /// The text as written, before substitution.
    pub written: String,
    /// The shell command.
    pub command: String,
    /// How logs name it, when a Python format has said.
    label: Option<String>,
}

impl RunLine {
    /// The `command` that is `written` from `line` to `last_line`.
    pub fn new(line: usize, last_line: usize, written: String, command: String) -> Self {
        Self { line, last_line, written, command, label: None }
    }

    /// A command that comes from no file, and that logs have no name for.
    pub fn unlabelled(command: String) -> Self {
        Self::new(0, 0, command.clone(), command).labelled(NO_LABEL.to_owned())
    }

    /// Whether a bash script announces the line by its label.
    pub fn is_labelled(&self) -> bool {
        self.label.as_deref() != Some(NO_LABEL)
    }

    /// The same line, which logs name by `label`.
    pub fn labelled(self, label: String) -> Self {
        Self { label: Some(label), ..self }
    }

    /// The same line, running another command.
    pub fn with_command(&self, command: String) -> Self {
        Self { command, ..self.clone() }
    }

    /// How logs name this line.
    pub fn label(&self) -> String {
        match (&self.label, self.line) {
            (Some(label), _) => label.clone(),
            (None, 0) => "preamble command line".to_owned(),
            (None, line) => format!("RUN: at line {line}"),
        }
    }
}
