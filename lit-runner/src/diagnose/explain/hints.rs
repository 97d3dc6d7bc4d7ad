//! The commands that a person would type next.

use alight_test_text::command::shell_quoted;

use crate::suite::short_path;
use crate::suite::{Options, Test};

/// Makes `alight` commands about one test, with the options that its suite was loaded under.
pub(crate) struct Hints {
    program: String,
    test_and_options: String,
}

impl Hints {
    pub fn new(options: &Options, test: &Test) -> Self {
        let path = short_path(&test.suite.folder.join(&test.path_in_suite));
        let mut words = vec![if path.starts_with('-') { format!("./{path}") } else { path }];
        if let Some(program) = options.hint_command.clone() {
            return Self { program, test_and_options: shell_quoted(&words[0]).into_owned() };
        }
        for (name, value) in &options.parameters {
            words.push(format!("-D{name}={value}"));
        }
        words.extend(options.path.iter().map(|folder| format!("--path={}", folder.display())));
        if options.config_prefix != "lit" {
            words.push(format!("--config-prefix={}", options.config_prefix));
        }
        let words: Vec<_> = words.iter().map(|word| shell_quoted(word)).collect();
        Self { program: "alight".to_owned(), test_and_options: words.join(" ") }
    }

    /// Each of `options` is a name and its value, which is empty for a flag.
    pub fn command(&self, subcommand: &str, options: &[(&str, &str)]) -> String {
        let mut command = format!("{} {subcommand} {}", self.program, self.test_and_options);
        for (name, value) in options {
            let joint = if value.starts_with('-') { "=" } else { " " };
            command.extend([" --", name]);
            if !value.is_empty() {
                command.extend([joint, &shell_quoted(value)]);
            }
        }
        command
    }
}
