//! Shrinks a failing test to one RUN line and the few functions that still give the same error.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use alight_filecheck::{Directive, FailureKind, Kind};
use alight_process as process;
use alight_shell::Mode;
use alight_test_text::RunLine;
use alight_test_text::command::outline::{self, Stage};
use alight_test_text::command::shell_quoted;
use alight_test_text::counted;
use alight_test_text::functions::{names, without_serial_numbers};
use serde::Serialize;

use super::Bisector;
use super::draft::{Checks, Draft, Unit};
use super::failure::{Failure, Sort};
use super::minimize::minimize;
use super::reading::{Fault, Reading, line_start};
use super::row::Examined;
use crate::diagnose::explain::{Ending, ToolFailure};
use crate::suite::Test;
use crate::suite::test::Suite;

/// How many lines of output, from where a directive failed, must stay as they were.
const CONTEXT_LINES: usize = 4;
const FUNCTION_ENDS: [&str; 3] = ["}", ".Lfunc_end", ".cfi_endproc"];

#[derive(Serialize)]
pub(super) struct Reduced {
    file: String,
    functions: usize,
    lines: usize,
}

impl fmt::Display for Reduced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (functions, lines) = (counted(self.functions, "function"), counted(self.lines, "line"));
        write!(f, "Wrote {} ({functions}, {lines}), which fails with the same error.", self.file)
    }
}

/// What makes an error the same one in another file.
#[derive(PartialEq)]
enum Signature {
    Check { directive: (String, Vec<u8>), kind: FailureKind, context: Vec<String> },
    Tool { ending: Ending, message: Option<String> },
}

impl Signature {
    fn of_fault(reading: &Reading, fault: &Fault) -> Self {
        let directive = reading.file.directive(fault.directive);
        let input = reading.call.input().map_or(&[][..], |input| input.text());
        let start = line_start(input, fault.range.start);
        let is_placed =
            directive.kind() != Kind::Label && reading.previous_end(fault.directive).is_some();
        let lines = input[start..fault.range.end].split_inclusive(|byte| *byte == b'\n');
        let mut context = Vec::new();
        for line in lines.take(CONTEXT_LINES).filter(|line| is_placed && line.ends_with(b"\n")) {
            context.push(without_serial_numbers(String::from_utf8_lossy(line).trim()).into_owned());
            if context
                .last()
                .is_some_and(|line| FUNCTION_ENDS.iter().any(|end| line.starts_with(end)))
            {
                break;
            }
        }
        Self::Check {
            directive: (directive.name(), directive.pattern().to_vec()),
            kind: fault.kind,
            context,
        }
    }

    /// Numbers in a message may be lines, addresses or process ids, and a path may be the test's.
    fn of_tool(tool: &ToolFailure, message: Option<&str>) -> Self {
        let words = message.map(|message| {
            message.split(' ').filter(|word| !process::is_path(word)).collect::<String>()
        });
        Self::Tool {
            ending: tool.ending,
            message: words.map(|words| words.replace(char::is_numeric, "")),
        }
    }

    fn is_met_by(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Check { directive, kind, context },
                Self::Check { directive: d, kind: k, context: c },
            ) => (directive, kind) == (d, k) && c.starts_with(context),
            _ => self == other,
        }
    }

    /// Every error of a RUN line.
    fn all_of(line: &Examined) -> Vec<Self> {
        match &line.tool {
            Some(tool) if !tool.only_rejected_lines() => {
                vec![Self::of_tool(tool, tool.headline())]
            }
            Some(tool) => {
                tool.errors.iter().map(|(_, message)| Self::of_tool(tool, Some(message))).collect()
            }
            None => line
                .readings
                .iter()
                .flat_map(|r| r.faults.iter().map(move |f| Self::of_fault(r, f)))
                .collect(),
        }
    }
}

pub(super) fn reduce(
    bisector: &Bisector,
    failure: &Failure,
    file: &Path,
) -> Result<Reduced, String> {
    let index = bisector.index_of(failure);
    let examined = &bisector.examined[index];
    let fault = failure.origin.map(|(reading, fault)| {
        (&examined.readings[reading], &examined.readings[reading].faults[fault])
    });
    let signature = match (fault, &examined.tool) {
        (Some((reading, fault)), _) => Signature::of_fault(reading, fault),
        (None, Some(tool)) if failure.kind != Sort::Timeout => {
            Signature::of_tool(tool, failure.actual.as_deref())
        }
        _ => return Err("only a mismatch, a crash or a tool's error can be reduced".to_owned()),
    };
    let file = process::real_path(&std::path::absolute(file).map_err(|error| error.to_string())?);
    if file == process::real_path(&bisector.test.source_path()) {
        return Err("it is the test itself".to_owned());
    }
    let draft = Draft::new(bisector.source, failure.run_line, examined.chunks.as_ref());
    let reducer = Reducer {
        bisector,
        index,
        signature,
        candidate: candidate(bisector, &file)?,
        file: &file,
        draft,
    };
    let mut plans = plans(bisector, failure, fault).into_iter();
    let (text, kept) = plans
        .find_map(|plan| reducer.shrink(failure, &plan))
        .ok_or("the error does not survive being moved to a file of its own")?;
    process::replace_file(&file, |out| out.write_all(&text)).map_err(|error| error.to_string())?;
    Ok(Reduced {
        file: crate::suite::short_path(&file),
        functions: kept.iter().filter(|unit| reducer.draft.units[**unit].is_function).count(),
        lines: memchr::memchr_iter(b'\n', &text).count(),
    })
}

/// A test with the name of `file` and the settings of the original, in a scratch folder.
fn candidate(bisector: &Bisector, file: &Path) -> Result<Test, String> {
    let folder = bisector
        .executor
        .context
        .scratch_folder()
        .map_err(|error| error.to_string())?
        .join("reduce");
    fs::create_dir_all(&folder).map_err(|error| error.to_string())?;
    let (name, config) = (bisector.test.suite.name.clone(), &bisector.test.config);
    let (source_root, exec_root) = (folder.clone(), folder.clone());
    let suite = Suite { name, folder, source_root, exec_root, config: Arc::clone(config) };
    Ok(Test::new(
        &Arc::new(suite),
        file.file_name().ok_or("it is not a file's name")?.into(),
        config,
    ))
}

/// Which checks a reduced test has.
#[derive(Default)]
struct Plan {
    checks: Checks,
    /// The prefixes that are left, if the call is to be changed.
    prefixes: Option<Vec<String>>,
}

/// The plans to try, smallest first.
fn plans(bisector: &Bisector, failure: &Failure, fault: Option<(&Reading, &Fault)>) -> Vec<Plan> {
    let Some((reading, fault)) =
        fault.filter(|(reading, _)| reading.file.text() == bisector.source)
    else {
        return vec![Plan::default()];
    };
    let plan = |kept: &[Directive]| {
        let mut checks = Checks::new();
        for directive in reading.file.directives().filter(|directive| !directive.is_implicit()) {
            let span = Reading::span(directive);
            let start = line_start(bisector.source, span.start);
            checks.insert(directive.line(), (span.start - start..span.end - start, false));
        }
        kept.iter().for_each(|directive| {
            _ = checks.entry(directive.line()).and_modify(|check| check.1 = true)
        });
        let prefixes = reading.call.options().prefixes().into_iter();
        let prefixes =
            prefixes.filter(|prefix| kept.iter().any(|directive| directive.prefix() == *prefix));
        Plan { checks, prefixes: Some(prefixes.map(str::to_owned).collect()) }
    };
    let block: Vec<Directive> = reading.block(fault.label).collect();
    let is_needed = |directive: &&Directive| {
        directive.kind() == Kind::Label
            || failure.smallest_prefixes.iter().any(|prefix| prefix == directive.prefix())
    };
    let least: Vec<Directive> = block.iter().filter(is_needed).copied().collect();
    let mut with_definers = block.clone();
    for definer in block.iter().flat_map(|directive| reading.definers(*directive)) {
        with_definers.extend(definer.label().into_iter().chain([definer]));
    }
    let all: Vec<Directive> = reading.file.directives().collect();
    [least, block, with_definers, all].iter().map(|kept| plan(kept)).collect()
}

struct Reducer<'a> {
    bisector: &'a Bisector<'a>,
    /// Of the failing RUN line.
    index: usize,
    signature: Signature,
    candidate: Test,
    file: &'a Path,
    draft: Draft<'a>,
}

impl Reducer<'_> {
    /// The smallest text under `plan` that has the error, and its units.
    fn shrink(&self, failure: &Failure, plan: &Plan) -> Option<(Vec<u8>, Vec<usize>)> {
        let (all, required) = ((0..self.draft.units.len()).collect(), self.required_units(failure));
        let with_required = |units: &[usize]| [&required, units].concat();
        // The candidate is in another folder than the test, wherever the result goes.
        let command = self.command(plan, true);
        let has_error = |units: &[usize]| {
            self.has_error(&self.draft.text(&command, &plan.checks, &with_required(units)))
        };
        let starts = [required.clone(), self.draft.with_callees(required.clone()), all];
        let optional = starts.map(|units| {
            units.into_iter().filter(|unit| !required.contains(unit)).collect::<Vec<_>>()
        });
        let kept =
            with_required(&minimize(optional.iter().find(|units| has_error(units))?, has_error));
        let is_moved = self.file.parent() != self.bisector.test.source_path().parent();
        Some((self.draft.text(&self.command(plan, is_moved), &plan.checks, &kept), kept))
    }

    /// Without the function, variables and chunk that it is about, a check would fail for no reason.
    fn required_units(&self, failure: &Failure) -> Vec<usize> {
        let units = || self.draft.units.iter().enumerate();
        let line = failure.check_line.filter(|line| *line != failure.run_line).map(|line| line - 1);
        let chunk = units().find(|(_, unit)| {
            unit.name.is_none() && line.is_some_and(|line| unit.lines.contains(&line))
        });
        let functions = || {
            units().filter(|(_, unit)| {
                unit.is_function
                    && chunk.is_none_or(|(_, chunk)| chunk.lines.contains(&unit.lines.start))
            })
        };
        let is_named = |name: &str| {
            failure.function.as_deref().is_some_and(|function| {
                function == name || function.strip_prefix('_') == Some(name)
            })
        };
        let function =
            functions().find(|(_, unit)| unit.name.is_some_and(is_named)).or_else(|| {
                let is_after = |unit: &Unit| line.is_some_and(|line| line < unit.lines.end);
                functions().find(|(_, unit)| failure.kind == Sort::Mismatch && is_after(unit))
            });
        let mentioned: Vec<&str> = failure.directive.iter().flat_map(|text| names(text)).collect();
        let globals = units().filter(|(_, unit)| {
            !unit.is_function && unit.name.is_some_and(|name| mentioned.contains(&name))
        });
        chunk.into_iter().chain(function).chain(globals).map(|(index, _)| index).collect()
    }

    fn has_error(&self, text: &[u8]) -> bool {
        let written = fs::write(self.candidate.source_path(), text);
        let (Ok(()), Ok(lines)) = (written, self.candidate.run_lines()) else { return false };
        let trace = self.bisector.executor.execute(&self.candidate, &lines, Mode::KeepGoing);
        let (Some(line), Some(last)) = (lines.last(), trace.lines.last()) else { return false };
        let errors = Signature::all_of(&Examined::new(&self.candidate, text, line, Some(last)));
        // FileCheck or the tool must report it first.
        errors.first().is_some_and(|error| self.signature.is_met_by(error))
    }

    /// The one RUN line: the failing one, after those that prepare for it.
    fn command(&self, plan: &Plan, is_moved: bool) -> String {
        let Bisector { test, lines, .. } = self.bisector;
        let preparation =
            test.preparation(lines, self.index).into_iter().filter(|index| lines[*index].line > 0);
        let mut parts: Vec<String> =
            preparation.map(|index| self.portable(&lines[index])).collect();
        parts.push(self.narrowed(&self.portable(&lines[self.index]), plan));
        let command = parts.join(" && ");
        let source = test.source_path();
        let folder = shell_quoted(source.parent().and_then(Path::to_str).unwrap_or_default());
        match is_moved {
            true => command.replace("%S", &folder).replace("%p/", &format!("{folder}/")),
            false => command,
        }
    }

    /// `line` without the substitutions that its test defines, since their DEFINE lines are dropped.
    fn portable(&self, line: &RunLine) -> String {
        let test = self.bisector.test;
        let hides_call = line.command.contains("FileCheck") && !line.written.contains("FileCheck");
        if !line.written.contains("%{") && !hides_call {
            return line.written.clone();
        }
        let paths = [(test.output_path(".tmp"), "%t"), (test.source_path(), "%s")];
        let escaped = line.command.replace('%', "%%");
        paths
            .iter()
            .fold(escaped, |command, (path, name)| command.replace(&*path.to_string_lossy(), name))
    }

    /// `command` cut short after a tool that fails, or with the prefixes that `plan` leaves.
    fn narrowed(&self, command: &str, plan: &Plan) -> String {
        let stages = outline::stages(command);
        let examined = &self.bisector.examined[self.index];
        let failed =
            examined.trace.and_then(|trace| trace.commands.last()).map_or(0, |last| last.pipeline);
        let in_failed = || stages.iter().filter(|stage| stage.pipeline == failed);
        let Some(call) = in_failed().rfind(|stage| stage.is_filecheck()) else {
            return command.to_owned();
        };
        if let (Signature::Tool { .. }, Some(tool)) =
            (&self.signature, in_failed().rfind(|stage| stage.span.end < call.span.start))
        {
            let streams = tool.outputs.iter().filter(|output| output.text == "1");
            return outline::edited(
                &command[..tool.span.end],
                streams.map(|output| (output.span.clone(), "")).collect(),
            );
        }
        match &plan.prefixes {
            Some(prefixes) => with_prefixes(&command[..call.span.end], call, prefixes),
            None => command.to_owned(),
        }
    }
}

fn with_prefixes(command: &str, call: &Stage, prefixes: &[String]) -> String {
    let options = call.option_values(&["check-prefix", "check-prefixes"]);
    let command =
        outline::edited(command, options.into_iter().map(|option| (option.span, "")).collect());
    match prefixes {
        [] => command,
        [only] if only == "CHECK" => command,
        _ => format!("{command} --check-prefixes={}", prefixes.join(",")),
    }
}
