//! Parses the text of `-passes=`.

use crate::passes::{PASSES, Pass};

pub(super) enum Step {
    Pass(&'static Pass, Vec<String>),
    Verify,
}

/// Steps that one function goes through before the next function starts.
pub(super) type Stage = Vec<Step>;

pub(super) fn pass_names() -> Vec<&'static str> {
    let mut names: Vec<_> = PASSES.iter().map(|pass| pass.name).chain(["verify"]).collect();
    names.sort_unstable();
    names
}

pub(super) fn parse(text: &str) -> Result<Vec<Stage>, String> {
    let mut stages = vec![Stage::new()];
    // For each open parenthesis, whether it began a stage.
    let mut open: Vec<bool> = Vec::new();
    let mut rest = text.trim();
    let malformed = || format!("invalid pipeline '{text}'");
    while !rest.is_empty() {
        let element;
        (element, rest) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
        let (name, parameters) = split_parameters(element.trim()).ok_or_else(malformed)?;
        if let Some(inner) = rest.strip_prefix('(') {
            if !matches!(name, "module" | "cgscc" | "function") {
                return Err(format!(
                    "'{name}' cannot hold other passes; 'function' and 'module' can"
                ));
            }
            let begins_stage = name != "module" && !open.contains(&true);
            stages.extend(begins_stage.then(Stage::new));
            open.push(begins_stage);
            rest = inner;
            continue;
        }
        stages.last_mut().expect("there is always a stage").extend(step(name, parameters)?);
        while let Some(after) = rest.strip_prefix(')') {
            stages.extend(open.pop().ok_or_else(malformed)?.then(Stage::new));
            rest = after;
        }
        if !rest.is_empty() {
            rest =
                rest.strip_prefix(',').filter(|after| !after.is_empty()).ok_or_else(malformed)?;
        }
    }
    stages.retain(|stage| !stage.is_empty());
    if open.is_empty() { Ok(stages) } else { Err(malformed()) }
}

fn split_parameters(element: &str) -> Option<(&str, &str)> {
    match element.split_once('<') {
        Some((name, rest)) => Some((name, rest.strip_suffix('>')?)),
        None => Some((element, "")),
    }
}

fn step(name: &str, parameters: &str) -> Result<Option<Step>, String> {
    match name {
        "verify" => return Ok(Some(Step::Verify)),
        // Each pass computes the analyses that it needs.
        "require" | "invalidate" if !parameters.is_empty() => return Ok(None),
        "no-op-module" | "no-op-function" => return Ok(None),
        _ => {}
    }
    let Some(pass) = PASSES.iter().find(|pass| pass.name == name) else {
        return Err(format!(
            "unknown pass name '{name}'\nknown passes: {}",
            pass_names().join(", ")
        ));
    };
    let parameters: Vec<String> = parameters.split_terminator(';').map(String::from).collect();
    match parameters.iter().find(|parameter| !accepts(pass, parameter)) {
        Some(unknown) => Err(format!("invalid {name} pass parameter '{unknown}'")),
        None => Ok(Some(Step::Pass(pass, parameters))),
    }
}

fn accepts(pass: &Pass, parameter: &str) -> bool {
    match parameter.split_once('=') {
        Some((key, value)) => pass.parameters.contains(&key) && value.parse::<u32>().is_ok(),
        None => pass.parameters.contains(&parameter.strip_prefix("no-").unwrap_or(parameter)),
    }
}
