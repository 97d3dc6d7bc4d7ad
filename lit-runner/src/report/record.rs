//! One test's result in the form that JSON reports store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use termcolor::Buffer;

use super::names::unusual_parts;
use super::triage::Standing;
use crate::diagnose::Cause;
use crate::diagnose::bisect::{Row, grid_of};
use crate::run::Runs;
use crate::run::TestResult;
use crate::suite::Test;
use crate::suite::test::NameParts;

/// One element of the JSON report's `tests`. The fields are in lit's order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(default, skip_serializing_if = "Details::is_empty")]
    pub alight: Details,
    pub code: String,
    pub elapsed: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, serde_json::Value>,
    pub name: String,
    #[serde(default)]
    pub output: String,
}

/// What Alight adds to a [`Record`]. Stored reports hold these: fields may be added, never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub explanation: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grid: Vec<Row>,
    /// Only where splitting the name would give others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name_parts: Option<Box<NameParts>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<Runs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Details {
    fn new(test: &Test, result: &TestResult) -> Self {
        let mut details = Self {
            cause: Cause::of(test, result),
            earlier_attempts: result.earlier_attempts.clone(),
            name_parts: unusual_parts(test),
            runs: result.runs,
            warnings: result.trace.iter().flat_map(|trace| trace.notes.clone()).collect(),
            ..Self::default()
        };
        if let Some(trace) = result.trace.as_ref().filter(|_| result.code.is_failure()) {
            let mut text = Buffer::no_color();
            // Writing to memory cannot fail.
            let _ = result.explain(test, &mut text);
            details.explanation = String::from_utf8_lossy(text.as_slice()).into_owned();
            details.grid = grid_of(test, trace);
        }
        details
    }

    /// An explanation and a grid come only with a cause.
    pub fn is_empty(&self) -> bool {
        self.cause.is_none()
            && self.name_parts.is_none()
            && self.runs.is_none()
            && self.standing.is_none()
            && self.earlier_attempts.is_empty()
            && self.warnings.is_empty()
    }
}

impl Record {
    pub fn new(name: String, test: &Test, result: &TestResult) -> Self {
        Self {
            alight: Details::new(test, result),
            code: result.code.name().to_owned(),
            elapsed: Some(result.elapsed.as_secs_f64()),
            metrics: result
                .metrics
                .iter()
                .map(|each| (each.name.clone(), each.value.clone()))
                .collect(),
            name,
            output: result.output.clone(),
        }
    }
}
