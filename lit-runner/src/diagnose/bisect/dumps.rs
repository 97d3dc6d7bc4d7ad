//! Finds the pass at fault in a tool that chooses its own passes, from what it prints after each.

use std::path::Path;

use alight_test_text::command::{path_quoted, shell_quoted};
use alight_test_text::pass_dumps::{Comparison, Dumps};

use super::passes::Divergence;
use super::tool::Tool;

/// The options that make `tool` print `functions`, or all if there are none, around each pass.
fn options(tool: &Tool, functions: &[&str]) -> Option<String> {
    let name = tool.stage.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    let mut llvm = vec!["-print-before-all".to_owned(), "-print-after-all".to_owned()];
    if !functions.is_empty() {
        llvm.push(
            shell_quoted(&format!("-filter-print-funcs={}", functions.join(","))).into_owned(),
        );
    }
    Some(match name {
        "llc" | "opt" => llvm.join(" "),
        "clang" | "clang++" | "flang" => format!("-mllvm {}", llvm.join(" -mllvm ")),
        _ if name.ends_with("-opt") => {
            "--mlir-print-ir-before-all --mlir-print-ir-after-all --mlir-print-local-scope --mlir-disable-threading".to_owned()
        }
        _ => return None,
    })
}

/// What a function in a tool's output may be called in its IR. Darwin's symbols start with `_`.
fn spellings(function: &str) -> impl Iterator<Item = &str> {
    [function.trim_matches('"')].into_iter().chain(function.strip_prefix('_'))
}

/// For each of `functions`, its first pass that differs from that of the tool in `folder`, or why
/// there is none. Each tool runs once or twice for them all. None if `tool` cannot print its passes.
pub(super) fn first_differences(
    tool: &Tool,
    folder: &Path,
    functions: &[Option<&str>],
) -> Option<Vec<Result<Divergence, String>>> {
    let name = tool.stage.program();
    options(tool, &[])?;
    let result = tool.workspace.test.output_path(".bisect-result");
    let run_both = |wanted: &[&str]| {
        let ending = format!(
            " {} -o {} 2> ",
            options(tool, wanted).unwrap_or_default(),
            path_quoted(&result)
        );
        let good = tool.run(Some(&tool.good_program(folder)?), None, &ending);
        let bad = tool.run(None, None, &ending);
        _ = std::fs::remove_file(&result);
        let bad = bad.map_err(|_| format!("{name} fails when it is asked to print its passes"))?;
        Ok::<_, String>([good.map_err(|_| format!("the good {name} fails on this RUN line"))?, bad])
    };
    let is_named = functions.iter().all(Option::is_some);
    let wanted = Vec::from_iter(
        functions.iter().flatten().filter(|_| is_named).flat_map(|it| spellings(it)),
    );
    let mut texts = run_both(&wanted);
    // A label need not be a function's name.
    if is_named && texts.as_ref().is_ok_and(|[_, bad]| !Dumps::read(bad).has_functions()) {
        texts = run_both(&[]);
    }
    let [good, bad] = match &texts {
        Ok(texts) => texts.each_ref().map(|text| Dumps::read(text)),
        Err(note) => return Some(vec![Err(note.clone()); functions.len()]),
    };
    let judge = |function: &Option<&str>| match bad
        .compare(&good, &Vec::from_iter(function.iter().flat_map(|it| spellings(it))))
    {
        Comparison::Diverges(found) => Ok(Divergence { found, pipeline: None }),
        Comparison::DifferentInput if name.contains("lang") => Err(format!(
            "the good {name} differs before any pass runs, so the difference is in the front end"
        )),
        Comparison::DifferentInput => Err(format!("the good {name} differs before any pass runs")),
        Comparison::Same => Err(format!(
            "the good {name} gives the same after its last pass, so no pass of it is at fault"
        )),
        Comparison::NoPasses => Err(format!("{name} runs no pass on this RUN line")),
    };
    Some(functions.iter().map(judge).collect())
}
