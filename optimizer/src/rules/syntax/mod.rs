//! Reads rule files. `build.rs` runs this, so no pass has to.

mod expand;
mod lower;
mod parse;
mod pattern;
mod types;
mod vocabulary;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::form::{Kind, Node, Op, Rule, Span};

/// Rules in the order in which they were written.
#[derive(Default)]
pub(crate) struct Library {
    pub(crate) text: String,
    pub(crate) nodes: Vec<Node>,
    pub(crate) rules: Vec<Rule>,
    /// For each rule, its place and its text with the alternatives chosen.
    pub(crate) origins: Vec<String>,
    names: HashSet<String>,
}

impl Library {
    /// Adds one file's rules. An error names the file and line.
    pub(crate) fn add_file(&mut self, file: &str, source: &str) -> Result<(), String> {
        for (line, text) in expand::statements(source) {
            let place = format!("{file}:{line}");
            self.add_statement(&place, &text).map_err(|message| format!("{place}: {message}"))?;
        }
        Ok(())
    }

    fn add_statement(&mut self, place: &str, text: &str) -> Result<(), String> {
        let (name, body) = text.split_once(": ").ok_or("a rule starts with `name: `")?;
        if !self.names.insert(name.to_owned()) {
            return Err(format!("two rules are named `{name}`"));
        }
        let span = self.intern(name);
        for body in expand::alternatives(body)? {
            let statement = parse::statement(&body)?;
            let rule = lower::rule(self, span, &statement)?;
            self.rules.push(rule);
            self.origins.push(format!("{place}: {name}: {body}"));
        }
        Ok(())
    }

    /// Sorts the rules by their root operation, and tells where each one's rules start.
    pub(crate) fn group_by_root(&mut self) -> [u16; Op::COUNT + 1] {
        let root = |rule: &Rule| match self.nodes[rule.nodes.start as usize].kind {
            Kind::Op(op) => op as usize,
            _ => unreachable!("a pattern starts with an instruction"),
        };
        let mut pairs: Vec<_> = self.rules.drain(..).zip(self.origins.drain(..)).collect();
        pairs.sort_by_key(|(rule, _)| root(rule));
        (self.rules, self.origins) = pairs.into_iter().unzip();
        std::array::from_fn(|op| self.rules.partition_point(|rule| root(rule) < op) as u16)
    }

    fn intern(&mut self, text: &str) -> Span {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        let end = self.text.len() as u32;
        Span { start, end }
    }
}

/// A folder's entries, in the order in which their rules are tried.
pub(crate) fn sorted_entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
