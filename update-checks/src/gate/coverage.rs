//! Whether an edit leaves something unchecked.

use std::collections::HashSet;

use alight_filecheck::{Directive, Kind, Outcome};
use bstr::ByteSlice;

use super::Edit;
use crate::comment::{ANYTHING, CheckLine};
use crate::generate::Sequel;
use crate::index;
use crate::options::ScriptOptions;
use crate::problem::Problem;
use crate::source::Source;
use crate::task::Task;

/// The first FileCheck call that had real checks, and would be left with none or only `{{.*}}`.
pub(super) fn emptied_call(edit: &Edit) -> Option<Problem> {
    let mut calls = edit.checks.iter().filter(|check| !check.must_fail);
    let emptied = calls.find(|check| {
        let has_real_checks = |text: &[u8]| {
            let prefixes = check.options.prefixes();
            text.lines().any(|line| {
                let line = line.to_str_lossy();
                let mut own =
                    prefixes.iter().filter_map(|prefix| CheckLine::with_prefix(&line, prefix));
                own.any(|(_, check)| check.pattern != ANYTHING)
            })
        };
        !has_real_checks(edit.new) && has_real_checks(edit.old)
    })?;
    Some(Problem::at(emptied.line, "the update would leave this RUN line with no real check"))
}

/// The first function whose new checks stop before its last instruction, though no filter says so.
pub(crate) fn unchecked_end(edit: &Edit, task: &Task) -> Option<Problem> {
    let filters = |line: &[u8]| {
        let options = ScriptOptions::in_comment(&line.to_str_lossy()).and_then(Result::ok);
        options.is_some_and(|options| options.filters().next().is_some())
    };
    if edit.new.lines().any(filters) {
        return None;
    }
    let changed = std::cell::LazyCell::new(|| {
        let sources = [edit.old, edit.new].map(Source::new);
        HashSet::<String>::from_iter(index::changes(
            &task.index(&sources[0]),
            &task.index(&sources[1]),
        ))
    });
    task.calls.iter().map(|call| &edit.checks[*call]).find_map(|check| {
        let (file, report) = check.run(edit.new).ok()?;
        let all = Vec::from_iter(file.directives());
        // A function's checks stand on adjoining lines.
        let continues = |one: &Directive, next: &Directive| {
            next.kind() != Kind::Label && one.line() + 1 == next.line()
        };
        all.chunk_by(continues)
            .filter(|block| block.len() > 1 && block[0].kind() == Kind::Label)
            .find_map(|block| {
                let Outcome::Matched(last) = &report.outcomes()[block.last()?.index()] else {
                    return None;
                };
                let below = check.input().text()[last.end..].lines().skip(1);
                let mut sequels = below.map(|line| task.generator.sequel(&line.to_str_lossy()));
                (sequels.find(|it| *it != Sequel::Filler)? == Sequel::Instruction).then_some(())?;
                let name = task.generator.labelled_function(block[0].pattern().to_str().ok()?)?;
                changed.contains(name).then(|| {
                    Problem::at(
                        check.line,
                        format!("the new checks of @{name} would stop before its end"),
                    )
                })
            })
    })
}
