//! The order in which a test's substitutions apply, and the DEFINE lines that change them.

use std::borrow::Cow;
use std::sync::Arc;

use alight_test_text::keywords::{Keyword, Step};

use super::paths::{self, TestPaths};
use super::{Substitution, conditional};
use crate::suite::config::Config;
use crate::suite::{Error, Test, limits};

/// Expands one test's RUN lines in order, as its DEFINE lines change the substitutions.
pub(super) struct Expander<'a> {
    config: &'a Config,
    substitutions: Cow<'a, [Arc<Substitution>]>,
    /// Absent when the caller has put them among the substitutions.
    paths: Option<TestPaths>,
    /// Bytes in the commands so far.
    expanded: usize,
}

impl<'a> Expander<'a> {
    pub fn new(test: &'a Test) -> Result<Self, Error> {
        Ok(Self {
            config: &test.config,
            substitutions: Cow::Borrowed(&test.config.substitutions),
            paths: Some(TestPaths::new(test)?),
            expanded: 0,
        })
    }

    pub fn without_paths(config: &'a Config) -> Self {
        Self {
            config,
            substitutions: Cow::Borrowed(&config.substitutions),
            paths: None,
            expanded: 0,
        }
    }

    pub fn expand(&mut self, text: &str) -> Result<String, String> {
        let mut line = self.pass(text)?;
        if let Some(limit) = self.config.recursion_limit.map(|limit| limit.min(limits::REPEATS)) {
            let mut settled = line == text.trim();
            for _ in 0..limit {
                if settled {
                    break;
                }
                let next = self.pass(&line)?;
                settled = next == line;
                line = next;
            }
            if !settled {
                return Err(format!(
                    "Recursive substitution of '{}' did not complete in the provided recursion limit ({limit})",
                    text.trim()
                ));
            }
        }
        self.expanded += line.len();
        if self.expanded > limits::SCRIPT {
            return Err(format!(
                "the test's commands are longer than {} MiB",
                limits::SCRIPT >> 20
            ));
        }
        Ok(paths::reveal(&line))
    }

    fn pass(&self, text: &str) -> Result<String, String> {
        let mut line = paths::hide_escaped_percents(text.to_owned());
        if line.contains("%if ") {
            line = conditional::resolve(&line, &self.config.features)?;
        }
        for substitution in self.substitutions.iter() {
            if let Some(changed) = substitution.apply(&line)? {
                line = paths::hide_escaped_percents(changed);
            }
        }
        let line = line.trim();
        self.paths.as_ref().map_or_else(|| Ok(line.to_owned()), |paths| paths.substitute(line))
    }

    /// Carries out a DEFINE or REDEFINE.
    pub fn define(&mut self, step: &Step) -> Result<(), String> {
        let (name, value) = step.definition()?;
        let place = format!("'{}' directive {}", step.keyword.spelling(), step.location());
        let mut existing: Vec<&str> = self
            .substitutions
            .iter()
            .map(|s| s.key.as_str())
            .filter(|key| key.contains(name))
            .collect();
        if existing.is_empty() && self.paths.as_ref().is_some_and(|paths| paths.defines(name)) {
            existing.push(name);
        }
        let listed: String =
            existing.iter().map(|key| format!("\nExisting pattern: {key}")).collect();
        let position = self.substitutions.iter().position(|substitution| substitution.key == name);
        let defined = self.substitutions.len() - self.config.substitutions.len();
        let new = Substitution::literal(name, value);
        match (step.keyword, existing.as_slice()) {
            (Keyword::Define, _) if defined >= limits::DEFINITIONS => {
                return Err(format!("there are more than {} DEFINE lines", limits::DEFINITIONS));
            }
            (Keyword::Define, []) => self.substitutions.to_mut().insert(0, new),
            (Keyword::Define, _) => {
                return Err(format!(
                    "Substitution whose pattern contains '{name}' is already defined before {place}{listed}"
                ));
            }
            (_, []) => {
                return Err(format!("No substitution for '{name}' is defined before {place}"));
            }
            (_, [key]) if *key == name => match position {
                Some(position) => self.substitutions.to_mut()[position] = new,
                None => self.substitutions.to_mut().push(new),
            },
            (_, [_]) => {
                return Err(format!(
                    "Existing substitution whose pattern contains '{name}' does not have the pattern \
                     specified by {place}\nExpected pattern: {name}{listed}"
                ));
            }
            _ => {
                return Err(format!(
                    "Multiple substitutions whose patterns contain '{name}' are defined before {place}{listed}"
                ));
            }
        }
        Ok(())
    }
}
