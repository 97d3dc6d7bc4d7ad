//! The command line, in LLVM's style: one dash or two, and a value after `=` or as the next word.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::PathBuf;

use super::judge::Judging;
use super::pipeline;
use crate::ir::Dialect;
use crate::passes::Tuning;
use crate::reader::Overrides;

#[derive(Default)]
pub(super) struct Options {
    /// `None` for standard input.
    pub(super) input: Option<PathBuf>,
    pub(super) output: Option<PathBuf>,
    pub(super) disable_output: bool,
    pub(super) passes: String,
    pub(super) overrides: Overrides,
    pub(super) cpu: String,
    pub(super) features: Vec<String>,
    pub(super) print_before_all: bool,
    pub(super) print_after_all: bool,
    pub(super) print_rules: bool,
    pub(super) verify_each: bool,
    pub(super) rules_to_smt: bool,
    pub(super) rule_counterexample: Option<String>,
    /// A negative limit lists the passes without stopping any.
    pub(super) bisect_limit: Option<i64>,
    pub(super) tuning: Tuning,
    pub(super) judging: Judging,
}

pub(super) enum Request {
    Optimize(Box<Options>),
    Print(String),
}

enum Action {
    Switch(fn(&mut Options, bool)),
    /// The value's name in the help, and a setter that returns `None` for a bad value.
    Value(&'static str, fn(&mut Options, &OsStr) -> Option<()>),
    Print(fn() -> String),
}

fn set<T>(slot: &mut T, value: Option<T>) -> Option<()> {
    value.map(|value| *slot = value)
}

fn parsed<T: std::str::FromStr>(value: &OsStr) -> Option<T> {
    value.to_str()?.parse().ok()
}

fn file(name: &OsStr) -> Option<PathBuf> {
    (name != "-").then(|| name.into())
}

/// Each option's names, its help, and what it does. Those with no help change nothing here, and
/// are accepted because tests pass them to LLVM's `opt`.
#[rustfmt::skip]
const OPTIONS: &[(&[&str], &str, Action)] = &[
    (&["passes", "p"], "The passes to run, such as 'function(instcombine,dce)'",
        Action::Value("PIPELINE", |it, value| set(&mut it.passes, parsed(value)))),
    (&["o"], "Write to FILE instead of standard output",
        Action::Value("FILE", |it, value| set(&mut it.output, Some(file(value))))),
    (&["S"], "Write textual IR, which is also the default", Action::Switch(|_, _| {})),
    (&["disable-output"], "Write nothing", Action::Switch(|it, on| it.disable_output = on)),
    (&["mtriple"], "Override the module's target triple",
        Action::Value("TRIPLE", |it, value| set(&mut it.overrides.triple, parsed(value).map(Some)))),
    (&["data-layout"], "Override the module's data layout",
        Action::Value("LAYOUT", |it, value| set(&mut it.overrides.data_layout, parsed(value).map(Some)))),
    (&["llvm-version"], "Print as LLVM 22 does, even a module that LLVM 19 could read",
        Action::Value("22", |it, value| set(&mut it.overrides.dialect, (value == "22").then_some(Dialect::Llvm22)))),
    (&["mcpu"], "The processor, for functions that name none",
        Action::Value("CPU", |it, value| set(&mut it.cpu, parsed(value)))),
    (&["mattr"], "Turn target features on or off, such as '+avx2,-fma'",
        Action::Value("FEATURES", |it, value| {
            value.to_str().map(|list| it.features.extend(list.split_terminator(',').map(String::from)))
        })),
    (&["print-before-all"], "Print each function before each pass",
        Action::Switch(|it, on| it.print_before_all = on)),
    (&["print-after-all"], "Print each function after each pass",
        Action::Switch(|it, on| it.print_after_all = on)),
    (&["print-rules"], "Print which rewrite rule fires on which instruction",
        Action::Switch(|it, on| it.print_rules = on)),
    (&["opt-bisect-limit"], "List each run of a pass, and skip those after the first N",
        Action::Value("N", |it, value| set(&mut it.bisect_limit, parsed(value).map(Some)))),
    (&["verify-each"], "Verify after each pass, not only after the last",
        Action::Switch(|it, on| it.verify_each = on)),
    (&["interpret"], "Run this function on seeded arguments, and print the results instead of IR",
        Action::Value("NAME", |it, value| parsed(value).map(|name| it.judging.functions.push(name)))),
    (&["interpret-all"], "The same for every function",
        Action::Switch(|it, on| it.judging.all_functions = on)),
    (&["check-refinement"], "Interpret before and after each pass, and fail on a miscompile",
        Action::Switch(|it, on| it.judging.each_pass = on)),
    (&["print-unchecked"], "Name the functions that the interpreter could not check, and say why",
        Action::Switch(|it, on| it.judging.names_unchecked = on)),
    (&["refines"], "Fail unless each function does only what its namesake in FILE allows",
        Action::Value("FILE", |it, value| set(&mut it.judging.original, Some(Some(value.into()))))),
    (&["interpret-runs"], "How many inputs the interpreter tries on each function (64)",
        Action::Value("N", |it, value| set(&mut it.judging.sampling.runs, parsed(value).filter(|&runs| runs > 0)))),
    (&["interpret-seed"], "Another choice of those inputs",
        Action::Value("N", |it, value| set(&mut it.judging.sampling.seed, parsed(value)))),
    (&["rules-to-smt"], "Read rewrite rules instead of IR, and print questions for an SMT solver",
        Action::Switch(|it, on| it.rules_to_smt = on)),
    (&["rule-counterexample"], "Read rewrite rules, and print a solver's answer as IR",
        Action::Value("ANSWER", |it, value| set(&mut it.rule_counterexample, parsed(value).map(Some)))),
    (&["slp-threshold"], "Vectorize only what gains more than N",
        Action::Value("N", |it, value| set(&mut it.tuning.slp_threshold, parsed(value)))),
    (&["stress-cgp-ext-ld-promotion"], "Promote extensions even when it does not pay",
        Action::Switch(|it, on| it.tuning.stress_extension_promotion = on)),
    (&["disable-cgp-ext-ld-promotion"], "Never promote extensions through arithmetic",
        Action::Switch(|it, on| it.tuning.disable_extension_promotion = on)),
    (&["print-passes"], "List the passes", Action::Print(|| pipeline::pass_names().join("\n") + "\n")),
    (&["help", "h"], "Print this help", Action::Print(help)),
    (&["version"], "Print the version",
        Action::Print(|| format!("Alight opt {}, for the IR of LLVM 19 to 22\n", env!("CARGO_PKG_VERSION")))),
    (&["f", "disable-verify", "verify-dom-info", "verify-memoryssa", "verify-analysis-invalidation",
        "enable-new-pm", "try-experimental-debuginfo-iterators", "earlycse-debug-hash",
        "slp-vectorize-hor", "slp-vectorize-hor-store", "simplifycfg-require-and-preserve-domtree"], "",
        Action::Switch(|_, _| {})),
    (&["aa-pipeline"], "", Action::Value("", |_, _| Some(()))),
];

fn help() -> String {
    let mut text =
        "Optimize a module of LLVM IR\n\nUsage: alight opt [OPTIONS] [FILE]\n\n".to_owned();
    for (names, about, action) in OPTIONS.iter().filter(|option| !option.1.is_empty()) {
        let usage = match action {
            Action::Value(value, _) => format!("-{}={value}", names[0]),
            _ => format!("-{}", names[0]),
        };
        let _ = writeln!(text, "  {usage:30} {about}");
    }
    text + &format!("\nPasses, also as -NAME: {}\n", pipeline::pass_names().join(", "))
}

pub(super) fn parse(args: &[OsString]) -> Result<Request, String> {
    let mut options = Options::default();
    let (mut inputs, mut legacy_passes) = (Vec::new(), Vec::new());
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let Some(option) =
            arg.to_str().and_then(|it| it.strip_prefix('-')).filter(|it| !it.is_empty())
        else {
            inputs.push(arg);
            continue;
        };
        if option == "-" {
            inputs.extend(args.by_ref());
            break;
        }
        let option = option.strip_prefix('-').unwrap_or(option);
        let (name, attached) =
            option.split_once('=').map_or((option, None), |it| (it.0, Some(it.1)));
        let complain = |problem: &str| format!("for the --{name} option: {problem}");
        match OPTIONS.iter().find(|known| known.0.contains(&name)).map(|known| &known.2) {
            Some(Action::Print(text)) => return Ok(Request::Print(text())),
            Some(Action::Switch(set)) => {
                set(&mut options, boolean(attached).map_err(|it| complain(&it))?)
            }
            Some(Action::Value(_, set)) => {
                let value =
                    attached.map(OsStr::new).or_else(|| args.next().map(OsString::as_os_str));
                let value = value.ok_or_else(|| complain("requires a value!"))?;
                set(&mut options, value)
                    .ok_or_else(|| complain(&format!("'{}' is invalid!", value.display())))?;
            }
            None if pipeline::pass_names().contains(&option) => {
                legacy_passes.push(format!("function({option})"))
            }
            None => return Err(unknown_option(arg)),
        }
    }
    if !legacy_passes.is_empty() {
        if !options.passes.is_empty() {
            return Err("passes are given either with -passes= or as options, not both".to_owned());
        }
        options.passes = legacy_passes.join(",");
    }
    match inputs[..] {
        [] => {}
        [input] => options.input = file(input),
        [_, extra, ..] => {
            return Err(format!(
                "only one input can be given, but '{}' is another",
                extra.display()
            ));
        }
    }
    Ok(Request::Optimize(Box::new(options)))
}

fn boolean(value: Option<&str>) -> Result<bool, String> {
    match value {
        None | Some("" | "1" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "false" | "False" | "FALSE") => Ok(false),
        Some(other) => Err(format!("'{other}' is invalid value for boolean argument! Try 0 or 1")),
    }
}

fn unknown_option(arg: &OsStr) -> String {
    format!(
        "Unknown command line argument '{}'.  Try: 'alight opt --help'\nknown passes: {}",
        arg.display(),
        pipeline::pass_names().join(", ")
    )
}
