//! The page of a GitHub Actions job. It lists every failure, of which GitHub annotates only ten.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::github;
use crate::diagnose::Cause;
use crate::run::ResultCode;
use alight_test_text::counted;

/// GitHub drops a step's whole summary if it is larger.
const LARGEST_FILE: usize = 1 << 20;
/// Room for the table's ends and the line that counts the rows left out.
const RESERVE: usize = 256;
const LONGEST_CELL: usize = 300;

pub(super) struct JobSummary {
    path: PathBuf,
    workspace: PathBuf,
    rows: Vec<String>,
    size: usize,
    failures: usize,
}

impl JobSummary {
    pub fn new(path: &Path, workspace: &Path) -> Self {
        let (path, workspace) = (path.to_owned(), workspace.to_owned());
        Self { path, workspace, rows: Vec::new(), size: 0, failures: 0 }
    }

    pub fn add_failure(&mut self, name: &str, code: ResultCode, cause: Option<&Cause>) {
        self.failures += 1;
        if self.size > LARGEST_FILE {
            return;
        }
        let place = cause.map_or_else(String::new, |cause| {
            let file = github::file_of(cause, &self.workspace);
            format!("{}:{}", file.display(), cause.line.unwrap_or(1))
        });
        let message = cause.map_or("", |cause| &cause.message);
        let cells = [name, code.name(), &place, message];
        let cells = cells.map(|cell| format!("<td>{}</td>", as_code(cell)));
        self.size += self.rows.push_mut(format!("<tr>{}</tr>\n", cells.concat())).len();
    }

    /// Adds to what the step has written already.
    pub fn write(&mut self, totals: &[(ResultCode, usize)], is_whole: bool) -> io::Result<()> {
        let in_file = |error| io::Error::other(format!("{}: {error}", self.path.display()));
        let mut file =
            File::options().append(true).create(true).open(&self.path).map_err(in_file)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        let verdict = match self.failures {
            0 => "no test failed".to_owned(),
            failures => format!("{} failed", counted(failures, "test")),
        };
        let caveat = if is_whole { "" } else { ", but the run did not finish" };
        let totals =
            totals.iter().map(|(code, count)| format!("{}: {count}", as_code(code.label())));
        let mut text = format!(
            "\n### Alight: {verdict}{caveat}\n\n<p>{}</p>\n",
            Vec::from_iter(totals).join(", ")
        );
        let Some(mut room) = (LARGEST_FILE - RESERVE).checked_sub(used.saturating_add(text.len()))
        else {
            return Ok(());
        };
        self.rows.sort();
        let fits = |row: &&String| room.checked_sub(row.len()).map(|left| room = left).is_some();
        let shown = Vec::from_iter(self.rows.iter().take_while(fits).map(String::as_str));
        if !shown.is_empty() {
            text += "<table>\n<tr><th>test</th><th>verdict</th><th>place</th><th>cause</th></tr>\n";
            text += &(shown.concat() + "</table>\n");
        }
        if shown.len() < self.failures {
            text += &format!("<p>The log names {} more.</p>\n", self.failures - shown.len());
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
