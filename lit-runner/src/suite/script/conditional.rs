//! `%if CONDITION %{ … %} %else %{ … %}` in a RUN line.

use alight_test_text::conditions::{Condition, Features, NESTING};

/// `text` with each conditional replaced by the branch that `features` choose.
pub(super) fn resolve(text: &str, features: &Features) -> Result<String, String> {
    Resolver { rest: text, features }.text(0)
}

struct Resolver<'a> {
    rest: &'a str,
    features: &'a Features,
}

impl Resolver<'_> {
    /// Reads to the end, or to the `%}` that closes the branch that it is in.
    fn text(&mut self, depth: usize) -> Result<String, String> {
        let mut result = String::new();
        while let Some(percent) = self.rest.find('%') {
            result += &self.rest[..percent];
            self.rest = &self.rest[percent..];
            if depth > 0 && self.rest.starts_with("%}") {
                return Ok(result);
            } else if self.accept("%if ") {
                result += &self.conditional(depth + 1)?;
            } else {
                self.accept("%");
                result.push('%');
            }
        }
        Ok(result + std::mem::take(&mut self.rest))
    }

    fn conditional(&mut self, depth: usize) -> Result<String, String> {
        if depth > NESTING {
            return Err(format!("%if is nested more than {NESTING} deep"));
        }
        let (condition, rest) =
            self.rest.split_once("%{").ok_or("'%{' is missing for %if substitution")?;
        self.rest = rest;
        let then = self.branch("%if", depth)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest
                .trim_start()
                .strip_prefix("%{")
                .ok_or("'%{' is missing for %else substitution")?;
            otherwise = self.branch("%else", depth)?;
        }
        Ok(if Condition::parse(condition)?.holds(self.features)? { then } else { otherwise })
    }

    fn branch(&mut self, keyword: &str, depth: usize) -> Result<String, String> {
        let text = self.text(depth)?;
        if self.accept("%}") {
            Ok(text)
        } else {
            Err(format!("'%}}' is missing for {keyword} substitution"))
        }
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }
}
