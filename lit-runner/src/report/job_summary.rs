//! The page of a GitHub Actions job. It lists every failure, of which GitHub annotates only ten.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use alight_test_text::counted;

use super::github;
use super::summary::Summary;
use super::triage::Standing;
use crate::diagnose::Cause;
use crate::run::ResultCode;

/// GitHub drops a step's whole summary if it is larger.
const LARGEST_FILE: usize = 1 << 20;
/// Room for the table's ends and the line that counts the rows left out.
const RESERVE: usize = 256;
const MOST_FLAKY_NAMED: usize = 50;
const LONGEST_CELL: usize = 300;

pub(super) struct JobSummary {
    path: PathBuf,
    workspace: PathBuf,
    /// In the order in which they are shown. The last are dropped when there is no room.
    rows: BTreeSet<(Option<Standing>, String)>,
    size: usize,
    count: usize,
}

impl JobSummary {
    pub fn new(path: &Path, workspace: &Path) -> Self {
        let (path, workspace) = (path.to_owned(), workspace.to_owned());
        Self { path, workspace, rows: BTreeSet::new(), size: 0, count: 0 }
    }

    /// A test gets a row if it failed or was fixed.
    pub fn add(
        &mut self,
        name: &str,
        code: ResultCode,
        standing: Option<Standing>,
        cause: Option<&Cause>,
    ) {
        if !code.is_failure() && standing != Some(Standing::Fixed) {
            return;
        }
        self.count += 1;
        let place = cause.map_or_else(String::new, |cause| {
            let file = github::file_of(cause, &self.workspace);
            format!("{}:{}", file.display(), cause.line.unwrap_or(1))
        });
        let message = cause.map_or("", |cause| &cause.message);
        let verdict =
            standing.map_or_else(|| code.name().to_owned(), |it| format!("{code}, {}", it.words()));
        let cells = [name, &verdict, &place, message];
        let cells = cells.map(|cell| format!("<td>{}</td>", as_code(cell)));
        let row = format!("<tr>{}</tr>\n", cells.concat());
        self.size += row.len();
        self.rows.insert((standing, row));
        while let Some((_, row)) =
            (self.size > LARGEST_FILE).then(|| self.rows.pop_last()).flatten()
        {
            self.size -= row.len();
        }
    }

    /// Adds to what the step has written already.
    pub fn write(&mut self, summary: &Summary, is_whole: bool) -> io::Result<()> {
        let in_file = |error| io::Error::other(format!("{}: {error}", self.path.display()));
        let mut file =
            File::options().append(true).create(true).open(&self.path).map_err(in_file)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        let totals = summary.totals();
        let all: usize = totals.iter().filter(|(code, _)| code.is_failure()).map(|it| it.1).sum();
        let verdict = match (summary.failures(), all - summary.failures()) {
            (0, 0) => "no test failed".to_owned(),
            (failures, 0) => format!("{} failed", counted(failures, "test")),
            (failures, others) => {
                format!("{}, and {others} known or quarantined", counted(failures, "new failure"))
            }
        };
        let caveat = if is_whole { "" } else { ", but the run did not finish" };
        let totals =
            totals.iter().map(|(code, count)| format!("{}: {count}", as_code(code.label())));
        let mut text = format!(
            "\n### Alight: {verdict}{caveat}\n\n<p>{}</p>\n",
            Vec::from_iter(totals).join(", ")
        );
        text.extend(summary.comparison().map(|counts| format!("<p>{counts}</p>\n")));
        let flaky = summary.flaky().iter().take(MOST_FLAKY_NAMED);
        text.extend(flaky.map(|test| format!("<p>Flaky: {}</p>\n", as_code(test))));
        let Some(mut room) = (LARGEST_FILE - RESERVE).checked_sub(used.saturating_add(text.len()))
        else {
            return Ok(());
        };
        let fits = |row: &&String| room.checked_sub(row.len()).map(|left| room = left).is_some();
        let shown = Vec::from_iter(
            self.rows.iter().map(|(_, row)| row).take_while(fits).map(String::as_str),
        );
        if !shown.is_empty() {
            text += "<table>\n<tr><th>test</th><th>verdict</th><th>place</th><th>cause</th></tr>\n";
            text += &(shown.concat() + "</table>\n");
        }
        if shown.len() < self.count {
            text += &format!("<p>The log names {} more.</p>\n", self.count - shown.len());
        }
        writeln!(file, "{text}").map_err(in_file)
    }
}

/// Inside HTML with no blank line, nothing is Markdown; and inside `code`, nothing is a mention or a link.
fn as_code(text: &str) -> String {
    let mut html = String::from("<code>");
    for c in text.chars().take(LONGEST_CELL) {
        match c {
            '&' => html += "&amp;",
            '<' => html += "&lt;",
            '>' => html += "&gt;",
            _ => html.push(if c.is_control() { ' ' } else { c }),
        }
    }
    html + if text.chars().count() > LONGEST_CELL { "...</code>" } else { "</code>" }
}
