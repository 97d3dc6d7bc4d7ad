//! The flags for the files that a run writes.

use std::path::PathBuf;

use alight_lit_runner::report::{Format, ReportFile};
use clap::Args;

#[derive(Args)]
pub struct ReportArguments {
    /// Write the results as JSON
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the results as JUnit-style XML
    #[arg(long, value_name = "FILE")]
    xunit_xml_output: Option<PathBuf>,
    /// Write the results as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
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
        let asked = [
            (Format::Json, &self.output),
            (Format::Xunit, &self.xunit_xml_output),
            (Format::Html, &self.html),
            (Format::ResultDb, &self.resultdb_output),
            (Format::TimeTrace, &self.time_trace_output),
        ];
        let file = |(format, path): (Format, &Option<PathBuf>)| {
            let mut file = ReportFile::new(format, path.as_ref()?);
            file.failures_only = self.report_failures_only;
            file.unique_name = self.use_unique_output_file_name;
            Some(file)
        };
        asked.into_iter().filter_map(file).collect()
    }
}
