//! Why a RUN line failed, where that is not what its mismatches suggest.

use alight_filecheck::command::Call;
use alight_shell::LineTrace;
use alight_test_text::false_leads::false_leads;

use crate::suite::Test;

/// A cause that no update of the checks would mend.
pub(crate) struct TrueCause {
    /// In the check file, if it is about a directive. Otherwise the RUN line is meant.
    pub check_line: Option<usize>,
    pub symptom: &'static str,
    pub message: String,
}

impl TrueCause {
    pub fn of(test: &Test, line: &LineTrace, call: Option<&Call>) -> Option<Self> {
        Self::race(test, line).or_else(|| {
            let call = call?;
            let first = call.report()?.failures().first()?.directive;
            let lead = false_leads(call, &test.source_path().to_string_lossy())
                .into_iter()
                .find(|it| it.directive == first)?;
            let check_line = Some(lead.line).filter(|line| *line > 0);
            Some(Self { check_line, symptom: lead.cause.symptom(), message: lead.message })
        })
    }

    fn race(test: &Test, line: &LineTrace) -> Option<Self> {
        let message = test.race_on(&line.run_line)?.to_string();
        Some(Self { check_line: None, symptom: "two tests write one file", message })
    }
}
