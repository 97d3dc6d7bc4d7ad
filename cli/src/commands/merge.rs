//! `alight merge`: one verdict and one set of reports from the JSON reports of a run's shards.

use std::error::Error;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use alight_lit_runner::report::{Format, Level, Results, Terminal, TerminalOptions};
use alight_lit_runner::{is_record, join_records};
use alight_test_text::counted;
use clap::{ColorChoice, CommandFactory, Parser};

use super::Command;
use crate::shared::{
    CausesArgument, CommonReports, TriageArguments, exit_status, in_stdout, say, uses_colour,
    write_reports,
};

pub const COMMAND: Command = Command {
    name: "merge",
    about: "Join the JSON reports of a run's shards into one verdict",
    examples: &["alight merge reports/*.json --html results.html"],
    chief_flags: "output html verbose baseline",
    replaces: &[],
    main,
    parser: Some(Arguments::command),
};

#[derive(Parser)]
#[command(
    after_help = "Exits with 1 if a test failed or did not finish, and with 2 if a shard is missing or doubled."
)]
struct Arguments {
    /// The files that `alight run -o` wrote, and any records of affected tests
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    common: CommonReports,
    /// Write each test's time, for `alight run --shard-times`
    #[arg(long, value_name = "FILE")]
    times_output: Option<PathBuf>,
    /// Join the shards' records of affected tests into this file
    #[arg(long, value_name = "FILE")]
    affected_record: Option<PathBuf>,
    #[command(flatten)]
    triage: TriageArguments,
    /// Lay the report of a later run of some tests over the others, and name the flaky tests
    #[arg(long, value_name = "REPORT", help_heading = "Known and flaky failures")]
    retry: Vec<PathBuf>,
    /// Show the log of each failed test
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    causes: CausesArgument,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

fn main(args: Vec<OsString>) -> ExitCode {
    exit_status(merge(&COMMAND.parse::<Arguments>(args)))
}

fn merge(arguments: &Arguments) -> Result<u8, Box<dyn Error>> {
    let (records, reports): (Vec<_>, Vec<_>) =
        arguments.reports.iter().cloned().partition(|it| is_record(it));
    if reports.is_empty() {
        return Err("there is no report among these files, and so no verdict".into());
    }
    let (mut results, triage) = (Results::merge(&reports)?, arguments.triage.read()?);
    arguments.retry.iter().try_for_each(|path| results.add_retry(path))?;
    match (&arguments.affected_record, records.first()) {
        (Some(output), _) => join_records(&records, output)?,
        (None, Some(record)) => {
            let record = record.display();
            return Err(format!(
                "{record} is a record of affected tests; name the joined one with --affected-record"
            )
            .into());
        }
        (None, None) => {}
    }
    results.compare(&triage);
    triage.unmatched(&[]).iter().for_each(|warning| say(format_args!("warning: {warning}")));
    write_reports(&arguments.common.files(&[(Format::Times, &arguments.times_output)]), &results)?;

    let mut options = TerminalOptions::default();
    options.logs = if arguments.verbose { Level::Failed } else { Level::Off };
    options.causes = arguments.causes.or_brief_if(true);
    options.colour = uses_colour(arguments.color);
    options.triage = triage;
    options.detect_github();
    let mut terminal = Terminal::new(options);
    match terminal.replay(&results).map_err(in_stdout) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    if results.unfinished() > 0 {
        say(format_args!("error: {} did not finish", counted(results.unfinished(), "test")));
    }
    Ok(u8::from(terminal.has_failure() || results.unfinished() > 0))
}
