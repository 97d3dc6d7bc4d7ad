//! From a check file's bytes to a [`CheckFile`].

mod defines;
mod expression;
mod pattern;
mod scan;
mod symbols;
mod written;

use std::collections::BTreeSet;
use std::sync::Arc;

use pattern::{PatternError, PatternParser};
use symbols::Symbols;
pub(crate) use symbols::line_anchors;
pub use written::WrittenVariable;

use crate::check_file::{Entry, NumberValue, Role, Span, Tables};
use crate::diagnostic::{Diagnostic, Problem, message};
use crate::encoding::is_utf16;
use crate::{CheckFile, Error, Kind, Options, limits, whitespace};

pub(crate) fn parse(source: Arc<Vec<u8>>, options: &Options) -> Result<CheckFile, Error> {
    validate_prefixes(options)?;
    if source.len() > limits::CHECK_FILE_SIZE {
        return Err(Error::plain(format!(
            "error: the check file is over {} GiB",
            limits::CHECK_FILE_SIZE >> 30
        )));
    }
    let mut file = CheckFile {
        options: options.clone(),
        prefixes: options
            .prefixes()
            .into_iter()
            .chain(["IMPLICIT-CHECK"])
            .map(String::from)
            .collect(),
        source,
        patterns: Vec::new(),
        entries: Vec::new(),
        tables: Tables::default(),
        scanned_to: 0,
    };
    add_implicit_checks(&mut file);
    // A malformed pattern is reported in preference to a malformed directive further down.
    let scanned = scan::scan(&mut file);
    parse_patterns(&mut file).and(scanned)?;
    require_prefixes(&file)?;
    Ok(file)
}

pub(crate) fn validate_prefixes(options: &Options) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    if options.check_prefixes.is_empty() {
        seen.extend(options.prefixes());
    }
    if options.comment_prefixes.is_empty() {
        seen.extend(options.comment_prefixes());
    }
    for (kind, prefixes) in
        [("check", &options.check_prefixes), ("comment", &options.comment_prefixes)]
    {
        for prefix in prefixes {
            let rule = if prefix.is_empty() {
                "not be the empty string".to_owned()
            } else if !prefix.bytes().all(scan::is_word_byte) {
                format!(
                    "start with a letter and contain only alphanumeric characters, hyphens, and \
                     underscores: '{prefix}'"
                )
            } else if !seen.insert(prefix) {
                format!("be unique among check and comment prefixes: '{prefix}'")
            } else {
                continue;
            };
            return Err(Error::plain(format!("error: supplied {kind} prefix must {rule}")));
        }
    }
    Ok(())
}

fn add_implicit_checks(file: &mut CheckFile) {
    for pattern in &file.options.implicit_check_not {
        let start = file.patterns.len();
        let keep_blanks = file.options.keeps_outer_blanks();
        file.patterns.extend(if keep_blanks { pattern } else { whitespace::trim_end(pattern) });
        file.entries.push(Entry {
            kind: Kind::Not,
            literal: false,
            count: 1,
            prefix: file.prefixes.len() as u32 - 1,
            line: 0,
            head: Span::default(),
            written: Span::default(),
            pattern: (start..file.patterns.len()).into(),
            parts: Span::default(),
        });
    }
}

fn parse_patterns(file: &mut CheckFile) -> Result<(), Error> {
    let definitions = defines::Definitions::new(&file.options.defines);
    let mut symbols = Symbols::new(file.options.ignore_case);
    definitions.apply(&mut symbols)?;
    symbols.declare_builtins(&file.options);

    let mut has_ordered = false;
    for index in 0..file.entries.len() {
        let first_part = symbols.tables.parts.len();
        let entry = &file.entries[index];
        let prefix = &file.prefixes[entry.prefix as usize];
        if let Err(error) = PatternParser::new(&file.patterns, entry, &mut symbols).parse(prefix) {
            let PatternError { problems, exit_code, spaced } = error;
            let locate = |Problem { offset, message }| Diagnostic {
                spaced,
                ..Diagnostic::at(file.pattern_excerpt(index, offset), message)
            };
            let diagnostics = problems.into_iter().map(locate).collect();
            let exit_code = if entry.line == 0 { 2 } else { exit_code };
            return Err(Error { exit_code, ..Error::new(diagnostics) });
        }
        let parts = first_part..symbols.tables.parts.len();
        if let Some(complaint) =
            misuse(entry.kind, prefix, has_ordered, &symbols.tables, first_part)
        {
            let place = file.source_excerpt(entry.line as usize, entry.head.range().start);
            return Err(Error::new(vec![Diagnostic::at(place, complaint.into())]));
        }
        has_ordered |= entry.kind.is_ordered();
        file.entries[index].parts = parts.into();
    }
    file.tables = symbols.tables;
    Ok(())
}

/// What is wrong with a well-formed directive, whose parts are the last in `tables`.
fn misuse(
    kind: Kind,
    prefix: &str,
    has_ordered: bool,
    tables: &Tables,
    first_part: usize,
) -> Option<String> {
    let is_variable = |role| match role {
        Role::Text | Role::Regex { .. } => false,
        Role::Number(index) => {
            matches!(tables.numbers[index as usize].value, NumberValue::Equal(_))
        }
        _ => true,
    };
    match kind {
        Kind::Label if tables.parts[first_part..].iter().any(|part| is_variable(part.role)) => {
            Some(format!("found '{prefix}-LABEL:' with variable definition or use"))
        }
        Kind::Next | Kind::Same | Kind::Empty if !has_ordered => {
            Some(format!("found '{prefix}{}' without previous '{prefix}: line", kind.suffix()))
        }
        _ => None,
    }
}

fn require_prefixes(file: &CheckFile) -> Result<(), Error> {
    let options = &file.options;
    let mut used = vec![false; file.prefixes.len()];
    for entry in &file.entries {
        used[entry.prefix as usize] = true;
    }
    let prefixes = options.prefixes();
    let unused: BTreeSet<&str> =
        prefixes.iter().zip(used).filter(|(_, used)| !used).map(|(p, _)| *p).collect();
    let excused = options.allow_unused_prefixes && unused.len() < prefixes.len();
    let only_implicit = options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
    if unused.is_empty() || excused || only_implicit {
        return Ok(());
    }
    let noun = if unused.len() > 1 { "prefixes " } else { "prefix " };
    let names: Vec<String> = unused.iter().map(|prefix| format!("'{prefix}:'")).collect();
    let mut error =
        Error::plain(message!("error: no check strings found with ", noun, names.join(", ")));
    error.has_unused_prefix = true;
    if is_utf16(&file.source) {
        error
            .diagnostics
            .push(Diagnostic::plain("note: the check file is UTF-16; save it as UTF-8"));
    }
    Err(error)
}
