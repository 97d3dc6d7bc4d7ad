//! The flags for the files that a run writes.

use std::path::PathBuf;

use alight_lit_runner::report::{Format, ReportFile};
use clap::Args;

use crate::shared::CommonReports;

#[derive(Args)]
pub struct ReportArguments {
    #[command(flatten)]
    common: CommonReports,
    /// Write the results as JSON for LUCI's ResultDB
    #[arg(long, value_name = "FILE")]
    resultdb_output: Option<PathBuf>,
    /// Write when each test ran, for Chrome's trace viewer
    #[arg(long, value_name = "FILE")]
    time_trace_output: Option<PathBuf>,
    /// Put only the failed tests in reports
    #[arg(long)]
    report_failures_only: bool,
    /// Add a random part to each report's name, so that none is overwritten
    #[arg(long)]
    use_unique_output_file_name: bool,
    /// Do not update .lit_test_times.txt
    #[arg(long, conflicts_with = "time_tests")]
    pub skip_test_time_recording: bool,
}

impl ReportArguments {
    pub fn files(&self) -> Vec<ReportFile> {
        let mut files = self.common.files(&[
            (Format::ResultDb, &self.resultdb_output),
            (Format::TimeTrace, &self.time_trace_output),
        ]);
        for file in &mut files {
            file.failures_only = self.report_failures_only;
            file.unique_name = self.use_unique_output_file_name;
        }
        // Bazel shows a test's cases if it finds them here.
        let for_bazel = std::env::var_os("XML_OUTPUT_FILE").filter(|path| !path.is_empty());
        files.extend(for_bazel.map(|path| ReportFile::new(Format::Xunit, path)));
        files
    }
}
