//! Output whose functions do not start at a label: PTX, SPIR-V and instruction selection logs.

use super::Printed;
use crate::scan::digits;

const PTX_QUALIFIERS: &[&str] = &[".func", ".visible", ".weak", ".entry", ".noreturn", ".extern"];

pub(super) fn ptx_functions(output: &str) -> Vec<Printed<'_>> {
    let mut functions = Vec::new();
    let mut rest = output;
    while let Some((_, next_line)) = rest.split_once('\n') {
        rest = next_line;
        let Some((name, after_heading)) = ptx_heading(rest) else { continue };
        let Some((body, after)) = after_heading.split_once("// -- End function") else { break };
        functions.push(Printed {
            name,
            label: format!("{name}("),
            body: body.trim_ascii_end(),
            is_cut_short: false,
        });
        rest = after;
    }
    functions
}

/// Reads `.visible .func (result) name(parameters) // comment`. A declaration differs in having
/// its parameters on the line after its name.
fn ptx_heading(text: &str) -> Option<(&str, &str)> {
    fn after_qualifier(text: &str) -> Option<&str> {
        let rest = PTX_QUALIFIERS.iter().find_map(|word| text.strip_prefix(word))?;
        rest.strip_prefix([' ', '\t', '\n']).map(str::trim_ascii_start)
    }
    let mut rest =
        std::iter::successors(after_qualifier(text), |rest| after_qualifier(rest)).last()?;
    if rest.starts_with('(') {
        rest = rest.split_once(')')?.1.trim_ascii_start();
    }
    let (name, parameters) = rest.split_at(rest.find(['(', '\n'])?);
    let (_, rest) = parameters.strip_prefix('(')?.split_once(')')?;
    let body = match rest.trim_ascii_start().strip_prefix("//") {
        Some(comment) => comment.split_once('\n')?.1,
        None => rest.strip_prefix('\n')?,
    };
    Some((name, body))
}

/// All names come before all bodies, so that only the first function can have a label.
pub(super) fn spirv_function(output: &str) -> Vec<Printed<'_>> {
    let first = output.split("OpName %").skip(1).find_map(|naming| {
        let (id, rest) = digits(naming)?;
        let (name, _) = rest.strip_prefix(" \"")?.split_once('"')?;
        let definition = &output[output.rfind(&format!("%{id} = OpFunction"))?..];
        const END: &str = "OpFunctionEnd";
        Some(Printed {
            name,
            label: format!("{name}\""),
            body: &definition[..definition.find(END)? + END.len()],
            is_cut_short: false,
        })
    });
    first.into_iter().collect()
}

/// The first block of each function, as `-debug-only=isel` prints it after selection.
pub(super) fn selection_dags(output: &str) -> Vec<Printed<'_>> {
    let logs = output.split("Selected selection DAG: %bb.0 '").skip(1);
    let dags = logs.filter_map(|log| {
        let (heading, rest) = log.split_once('\n')?;
        let (name, _) = heading.split_once(':')?;
        let (body, _) = rest.split_once("\nTotal amount of phi nodes to update:")?;
        let label = format!("{name}:");
        Some(Printed { name, label, body, is_cut_short: false })
    });
    dags.collect()
}
