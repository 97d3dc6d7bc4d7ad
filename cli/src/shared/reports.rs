//! The flags for reports that several subcommands have, and writing the files.

use std::path::PathBuf;
use std::sync::Arc;

use alight_lit_runner::report::{Causes, Format, ReportFile, Results, Triage};
use clap::Args;

#[derive(Args)]
pub struct CommonReports {
    /// Write the results as JSON
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the results as JUnit-style XML
    #[arg(long, value_name = "FILE")]
    xunit_xml_output: Option<PathBuf>,
    /// Write the results as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl CommonReports {
    /// The files that these flags ask for, and then those of a subcommand's own flags.
    pub fn files(&self, own: &[(Format, &Option<PathBuf>)]) -> Vec<ReportFile> {
        let common = [
            (Format::Json, &self.output),
            (Format::Xunit, &self.xunit_xml_output),
            (Format::Html, &self.html),
        ];
        let asked = common.iter().chain(own);
        asked.filter_map(|(format, path)| Some(ReportFile::new(*format, path.as_ref()?))).collect()
    }
}

/// The flags that keep some failures from failing a run.
#[derive(Args)]
#[command(about = None)]
pub struct TriageArguments {
    /// Fail only for what fails anew or in another way than in this JSON report
    #[arg(long, value_name = "REPORT", help_heading = "Known and flaky failures")]
    baseline: Option<PathBuf>,
    /// Never fail for the tests in this file, which has a name or a pattern on each line
    #[arg(long, value_name = "FILE", help_heading = "Known and flaky failures")]
    quarantine: Option<PathBuf>,
}

impl TriageArguments {
    pub fn read(&self) -> Result<Arc<Triage>, alight_lit_runner::Error> {
        Triage::read(self.baseline.as_deref(), self.quarantine.as_deref()).map(Arc::new)
    }
}

/// The flag for the summary by cause.
#[derive(Args)]
pub struct CausesArgument {
    /// How much of the summary by cause to print: none, the chief groups, or every member of every group
    #[arg(long, value_name = "HOW-MUCH", value_parser = ["off", "brief", "all"])]
    causes: Option<String>,
}

impl CausesArgument {
    /// What was asked for, or else a brief summary if that is `usual`.
    pub fn or_brief_if(&self, usual: bool) -> Causes {
        match self.causes.as_deref() {
            Some("all") => Causes::All,
            Some("brief") => Causes::Brief,
            None if usual => Causes::Brief,
            _ => Causes::Off,
        }
    }
}

/// Writes each report, even after one has failed.
pub fn write_reports(files: &[ReportFile], results: &Results) -> Result<(), String> {
    let errors = files.iter().filter_map(|file| file.write(results).err());
    let errors: Vec<String> = errors.map(|error| error.to_string()).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\nerror: ")) }
}
