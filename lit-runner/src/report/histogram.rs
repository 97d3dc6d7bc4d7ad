//! `--time-tests`: the slowest tests, and how the times are spread.

use std::io::{self, Write};

const BAR_WIDTH: usize = 40;
const FEWEST_ROWS: f64 = 11.0;

/// `times` holds names and seconds above zero.
pub(super) fn write(
    out: &mut dyn Write,
    times: &mut [(String, f64)],
    listed: usize,
) -> io::Result<()> {
    times.sort_by(|a, b| b.1.total_cmp(&a.1));
    let Some(&(_, longest)) = times.first() else { return Ok(()) };
    let (total, rule) = (times.len(), "-".repeat(BAR_WIDTH + 34));
    writeln!(out, "Slowest Tests ({} of {total}):\n{rule}", listed.min(total))?;
    for (name, seconds) in times.iter().take(listed) {
        writeln!(out, "{seconds:.2}s: {name}")?;
    }

    let magnitude = longest.log10().ceil() as i32;
    let decimals = (3 - magnitude).max(0) as usize;
    let width = if decimals > 0 { 4 } else { magnitude as usize };
    let count_width = (total as f64).log10().ceil() as usize;
    let (range_title, count_title) = (2 * width + 5, 2 * count_width + 1);
    writeln!(out, "\nTest Times ({total}):\n{rule}")?;
    writeln!(
        out,
        "[{:^range_title$}] :: [{:^BAR_WIDTH$}] :: [{:^count_title$}]",
        "Range", "Percentage", "Count"
    )?;
    writeln!(out, "{rule}")?;

    let step = round_step(longest, magnitude);
    let mut counts = vec![0; (longest / step).ceil() as usize];
    let last_row = counts.len() - 1;
    times.iter().for_each(|(_, seconds)| counts[((seconds / step) as usize).min(last_row)] += 1);
    for (row, count) in counts.iter().enumerate().rev() {
        let (from, to) = (row as f64 * step, (row + 1) as f64 * step);
        let bar = "*".repeat(BAR_WIDTH * count / total);
        write!(out, "[{from:width$.decimals$}s,{to:width$.decimals$}s) :: ")?;
        writeln!(out, "[{bar:BAR_WIDTH$}] :: [{count:count_width$}/{total}]")?;
    }
    writeln!(out, "{rule}")
}

/// The largest round number of seconds for a row that gives enough rows.
fn round_step(longest: f64, magnitude: i32) -> f64 {
    let steps = [0.05, 0.02, 0.01].map(|step| step * 10f64.powi(magnitude));
    let fits = |step: &f64| (longest / step).ceil() >= FEWEST_ROWS;
    steps.into_iter().find(fits).unwrap_or(steps[2] / 2.0)
}
