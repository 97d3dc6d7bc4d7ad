//! A bisection for people: the grid, then each failure once, however many RUN lines have it.

use std::io;

use alight_test_text::differences::side_by_side;
use alight_test_text::padded;
use alight_test_text::style::{Paint, paint};
use indexmap::{IndexMap, IndexSet};
use termcolor::WriteColor;

use super::Bisection;
use super::failure::{Failure, Sort};
use super::meaning::run_lines;
use super::passes::Divergence;
use super::row::{Row, State};
use crate::diagnose::explain::abridged;

/// A wider grid continues below.
const WIDTH: usize = 100;
const MOST_LINES_BEFORE: usize = 30;
const FIRST_COLUMN: &str = "RUN line";

impl State {
    fn look(self) -> (&'static str, Paint) {
        match self {
            Self::Unused => ("unused", Paint::Faint),
            Self::Passes => ("passes", Paint::Green),
            Self::NotReached => ("not reached", Paint::Yellow),
            Self::Fails => ("fails", Paint::Red),
        }
    }
}

pub(super) fn write(bisection: &Bisection, out: &mut dyn WriteColor) -> io::Result<()> {
    write_grid(&bisection.grid, out)?;
    let mut groups: IndexMap<_, Vec<&Failure>> = IndexMap::new();
    for failure in &bisection.failures {
        let run_line =
            (failure.kind != Sort::Mismatch).then_some((failure.run_line, &failure.actual));
        groups
            .entry((failure.check_line, &failure.check_file, run_line))
            .or_default()
            .push(failure);
    }
    groups.sort_by_cached_key(|(line, _, run_line), _| line.or(run_line.map(|(line, _)| line)));
    for group in groups.values() {
        writeln!(out)?;
        write_group(&bisection.test, group, out)?;
    }
    if bisection.failures.is_empty() {
        writeln!(out, "\nNothing fails in {}.", bisection.test)?;
    }
    bisection.notes.iter().try_for_each(|note| writeln!(out, "note: {}", abridged(note)))?;
    bisection.reduced.iter().try_for_each(|reduced| writeln!(out, "\n{reduced}"))
}

fn write_grid(rows: &[Row], out: &mut dyn WriteColor) -> io::Result<()> {
    let prefixes: IndexSet<&str> =
        rows.iter().flat_map(|row| row.prefixes.keys()).map(|p| &**p).collect();
    // The line as a whole has a column when its prefixes do not tell its story.
    let is_told = |row: &Row| row.prefixes.values().max() == Some(&row.state);
    let whole = (!rows.iter().all(is_told)).then_some(None);
    let state =
        |row: &Row, column: Option<&str>| column.map_or(row.state, |prefix| row.prefixes[prefix]);
    let mut bands = vec![Vec::new()];
    let mut used = FIRST_COLUMN.len();
    for column in whole.into_iter().chain(prefixes.into_iter().map(Some)) {
        let title = column.unwrap_or("(line)");
        let width =
            rows.iter().map(|row| state(row, column).look().0.len()).fold(title.len(), usize::max);
        used += width + 2;
        if used > WIDTH {
            bands.push(Vec::new());
            used = FIRST_COLUMN.len() + width + 2;
        }
        bands.last_mut().into_iter().for_each(|band| band.push((column, title, width)));
    }
    for (index, band) in bands.iter().filter(|band| !band.is_empty()).enumerate() {
        let titles: String =
            band.iter().map(|(_, title, width)| format!("  {}", padded(title, *width))).collect();
        write!(out, "{}", if index == 0 { "" } else { "\n" })?;
        paint(out, Paint::Bold, format_args!("{FIRST_COLUMN}{}", titles.trim_end()))?;
        writeln!(out)?;
        let has_cells =
            |row: &&Row| band.iter().any(|(column, ..)| state(row, *column) != State::Unused);
        for row in rows.iter().filter(|row| index == 0 || has_cells(row)) {
            write!(out, "{:>1$}", row.run_line, FIRST_COLUMN.len())?;
            let mut gap = 2;
            for (column, _, width) in band {
                let (text, look) = state(row, *column).look();
                write!(out, "{}", " ".repeat(gap))?;
                paint(out, look, text)?;
                gap = width - text.len() + 2;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn write_group(test: &str, group: &[&Failure], out: &mut dyn WriteColor) -> io::Result<()> {
    let first = group[0];
    let lines: Vec<usize> = group.iter().map(|failure| failure.run_line).collect();
    let file = first
        .check_file
        .as_deref()
        .filter(|_| first.check_line.is_some_and(|line| line != first.run_line));
    paint(
        out,
        Paint::Bold,
        format_args!("{}:{}: ", file.unwrap_or(test), first.check_line.unwrap_or(first.run_line)),
    )?;
    match (first.kind, &first.prefix) {
        (Sort::Mismatch, Some(prefix)) => {
            paint(out, Paint::Red, format_args!("prefix {prefix} fails"))?
        }
        _ => paint(out, Paint::Red, abridged(&first.message))?,
    }
    writeln!(out, " on {}", run_lines(&lines))?;

    let mut field = |title: &str, value: &dyn Fn(&Failure) -> Option<String>| {
        write_field(title, group, value, out)
    };
    field("label", &|f| f.label.clone())?;
    field("chunk", &|f| Some(format!("from line {}", f.chunk_line?)))?;
    field("directive", &|f| f.directive.clone())?;
    if first.kind == Sort::Mismatch {
        field("problem", &|_| Some(first.message.clone()))?;
    }
    field("expected", &|f| f.expected.clone())?;
    field(if first.kind == Sort::Mismatch { "actual" } else { "says" }, &|f| f.actual.clone())?;
    field("prefixes", &|f| match &f.smallest_prefixes[..] {
        [] => None,
        [one] => Some(format!("{one} alone gives this error")),
        several => Some(format!("{} is the smallest set that gives this error", several.join(","))),
    })?;
    field("meaning", &|f| f.diagnosis.clone())?;
    field("pass", &|f| {
        let found = f.divergence.as_ref().map(|Divergence { found, pipeline }| {
            let subject =
                found.function.as_ref().map_or("the output".to_owned(), |name| format!("@{name}"));
            let pipeline = pipeline.as_ref().map(|passes| format!(" (-passes={passes})"));
            format!("{subject} first differs after {}{}", found.pass, pipeline.unwrap_or_default())
        });
        found.or(f.pass_note.clone())
    })?;
    field("pipeline", &|f| match f.shortest_pipeline.as_deref()? {
        "" => Some("it crashes with no passes at all".to_owned()),
        passes => Some(format!("-passes={passes} is the shortest that crashes")),
    })?;
    group
        .iter()
        .find(|failure| failure.divergence.is_some())
        .map_or(Ok(()), |it| write_functions(it, out))?;
    group.iter().try_for_each(|failure| {
        paint(out, Paint::Faint, "  rerun:      ")?;
        writeln!(out, "{}", failure.rerun)
    })
}

/// The function as the pass at fault found it, and how the two tools' results differ.
pub(super) fn write_functions(failure: &Failure, out: &mut dyn WriteColor) -> io::Result<()> {
    let Some(Divergence { found, .. }) = &failure.divergence else { return Ok(()) };
    let [before, good, bad] = [&found.before, &found.good_after, &found.after]
        .map(|text| Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty())));
    paint(out, Paint::Faint, format_args!("  before {}:\n", abridged(&found.pass)))?;
    before
        .iter()
        .take(MOST_LINES_BEFORE)
        .try_for_each(|line| writeln!(out, "      {}", abridged(line)))?;
    if before.len() > MOST_LINES_BEFORE {
        writeln!(
            out,
            "      and {} more lines; --json has them all",
            before.len() - MOST_LINES_BEFORE
        )?;
    }
    paint(out, Paint::Faint, "  after it, with the good tool (-) and with this one (+):\n")?;
    side_by_side(&good, &bad, &bad).iter().try_for_each(|line| {
        paint(out, Paint::of_diff_line(line), format_args!("    {}", abridged(line)))
            .and_then(|()| writeln!(out))
    })
}

/// Writes each distinct value once, with its RUN lines unless all have it.
fn write_field(
    title: &str,
    group: &[&Failure],
    value: &dyn Fn(&Failure) -> Option<String>,
    out: &mut dyn WriteColor,
) -> io::Result<()> {
    let mut values: IndexMap<String, Vec<usize>> = IndexMap::new();
    for failure in group {
        value(failure)
            .into_iter()
            .for_each(|value| values.entry(value).or_default().push(failure.run_line));
    }
    for (value, lines) in values {
        paint(out, Paint::Faint, format_args!("  {:12}", format!("{title}:")))?;
        let scope = if lines.len() < group.len() {
            format!("   ({})", run_lines(&lines))
        } else {
            String::new()
        };
        writeln!(out, "{}{scope}", abridged(&value))?;
    }
    Ok(())
}
