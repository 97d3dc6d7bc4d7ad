//! Where the checks of a C test go.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::{Definition, MARKER, definitions, is_code, printed_functions};
use crate::generate::Job;
use crate::generate::filters::{first_match, user_regex};
use crate::generate::layout::{Layout, Piece};
use crate::generate::placement::{in_output_order, merged_order};
use crate::options::Key;
use crate::problem::Problem;
use crate::scan::unquoted;

/// Stands for the line of code after the last.
const END: usize = usize::MAX;

/// The functions to check above each line of code.
type Places<'a> = BTreeMap<usize, Vec<&'a Definition>>;

pub(super) fn layout<'a>(job: &'a Job) -> Result<Layout<'a>, Problem> {
    let mut places = if job.corrects() { as_printed(job) } else { as_defined(job) };
    let wanted = job.options.values(Key::Functions).iter().map(|it| user_regex(unquoted(it)));
    let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
    let mut left_out = HashSet::new();
    for function in places.values().flatten().filter(|_| !wanted.is_empty()) {
        if first_match(&wanted, &function.spelling)?.is_none() {
            left_out.insert(&*function.symbol);
        }
    }
    places.values_mut().for_each(|here| here.retain(|it| !left_out.contains(&*it.symbol)));

    let code = (1..).zip(job.source.texts()).filter(|(_, line)| is_code(line));
    let code_lines = HashMap::<usize, usize>::from_iter(code.map(|(number, _)| number).zip(0..));
    let mut has_globals = false;
    let mut add = |layout: &mut Layout<'a>, code_line: usize| {
        for (index, function) in places.get(&code_line).into_iter().flatten().enumerate() {
            layout.pieces.push(Piece::NoSeparator);
            if !std::mem::replace(&mut has_globals, true) {
                layout.pieces.push(Piece::Globals(Rc::clone(&layout.options)));
            }
            layout.pieces.extend((index > 0).then_some(Piece::Kept("", MARKER.as_bytes())));
            layout.pieces.push(Piece::Function(&function.symbol, None, Rc::clone(&layout.options)));
        }
    };
    let mut after_check = false;
    let mut layout = Layout::by_line(job, |layout, number, line| {
        let text = line.text.trim_ascii_start();
        // The script leaves the empty comment below checks that no longer have a function.
        let is_left_over = job.corrects() && after_check && text == MARKER;
        after_check = is_left_over || job.owns(text) || text == "//.";
        if !after_check {
            code_lines.get(&number).into_iter().for_each(|code_line| add(layout, *code_line));
            layout.pieces.push(Piece::Kept("", line.bytes));
        }
    })?;
    add(&mut layout, END);
    Ok(layout)
}

/// Each function above its name, as the script has it.
fn as_defined<'a>(job: &'a Job) -> Places<'a> {
    let mut places = Places::new();
    for function in job.runs.iter().flat_map(definitions).filter(|it| it.is_found_by_script) {
        let here = places.entry(function.code_line).or_default();
        if here.iter().all(|other| other.symbol != function.symbol) {
            here.push(function);
        }
    }
    places
}

/// Labels have to be in the order of the output, where a static function comes after its first caller.
fn as_printed<'a>(job: &'a Job) -> Places<'a> {
    let mut by_symbol = HashMap::new();
    let mut runs = Vec::new();
    for run in job.runs {
        let mut defined = Vec::from_iter(definitions(run).iter().filter(|it| it.has_body));
        defined.sort_by_key(|function| function.code_line);
        by_symbol.extend(defined.iter().map(|function| (&*function.symbol, *function)));
        let defined = Vec::from_iter(defined.iter().map(|it| (it.code_line, &*it.symbol)));
        let printed = printed_functions(&run.output).filter(|it| by_symbol.contains_key(it));
        let printed = Vec::from_iter(printed);
        let mut lines = in_output_order(&defined, &printed);
        lines.resize(printed.len(), END);
        runs.push(Vec::from_iter(lines.into_iter().zip(printed)));
    }
    let mut places = Places::new();
    for (line, symbol) in merged_order(&runs) {
        places.entry(line).or_default().extend(by_symbol.remove(symbol));
    }
    places
}
