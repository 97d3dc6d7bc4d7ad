//! The options that decide what a check file means.

/// What FileCheck's options of the same names set. The default is FileCheck with no options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The prefixes whose directives count. None means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// The prefixes that hide the rest of their line. None means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Patterns that act as a `-NOT` before every positive directive and after the last.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// What follows each `-D`: `NAME=text` or `#NAME=expression`.
    pub defines: Vec<Vec<u8>>,
    /// A prefix may have no directive, as long as another has one.
    pub allow_unused_prefixes: bool,
    /// Each `-LABEL` forgets the variables whose names do not start with `$`.
    pub enable_var_scope: bool,
    /// The matches of a `-DAG` group may overlap.
    pub allow_deprecated_dag_overlap: bool,
    /// Spaces and tabs must match exactly.
    pub strict_whitespace: bool,
    /// A positive directive must match a whole line.
    pub match_full_lines: bool,
    /// ASCII letters match in either case.
    pub ignore_case: bool,
}

impl Options {
    /// The check prefixes in force, the default included.
    pub fn prefixes(&self) -> Vec<&str> {
        or_default(&self.check_prefixes, &["CHECK"])
    }

    pub(crate) fn comment_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }

    /// Whether the blanks at either end of a pattern are part of it.
    pub fn keeps_outer_blanks(&self) -> bool {
        self.strict_whitespace && self.match_full_lines
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
