//! Joins the JSON reports of a run's shards, and proves that together they are the whole run.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Results;
use super::files::json;
use super::record::{Details, Record};
use super::results::Kind;
use super::triage::Standing;
use crate::run::{ResultCode, Runs};
use crate::suite::Error;
use crate::suite::selection::{Digest, ShardRecord};

const MOST_SHARDS_NAMED: usize = 10;

struct Part<'a> {
    path: &'a Path,
    shard: Option<ShardRecord>,
    entries: Range<usize>,
}

impl Results {
    /// Reads JSON reports, Alight's or lit's. It is an error if a shard is missing or a test is in two.
    pub fn merge(paths: &[PathBuf]) -> Result<Self, Error> {
        let (mut results, mut parts) = (Self::default(), Vec::new());
        for path in paths {
            let first = results.entries.len();
            let (header, seconds) = json::read(path, &mut results)?;
            parts.push(Part { path, shard: header.shard, entries: first..results.entries.len() });
            // Shards run side by side.
            results.elapsed =
                results.elapsed.max(Duration::try_from_secs_f64(seconds).unwrap_or_default());
            results.unfinished = results.unfinished.saturating_add(header.unfinished);
            results.batch_times.extend(header.batch_times);
        }
        let shards: Vec<_> =
            parts.iter().filter_map(|part| Some((part.path, part.shard?))).collect();
        check_shards(&shards)?;
        check_overlap(&results, &parts)?;
        Ok(results)
    }

    /// Lays the report of a retry over these results. A test that failed and then passed is `FLAKYPASS`.
    pub fn add_retry(&mut self, path: &Path) -> Result<(), Error> {
        let mut retry = Self::default();
        json::read(path, &mut retry)?;
        let places = self.entries.iter().enumerate().filter(|(_, entry)| entry.kind != Kind::Micro);
        let places: HashMap<String, usize> =
            places.map(|(at, entry)| (self.name(entry).to_owned(), at)).collect();
        let mut tried = retry.tests().filter(|entry| entry.has_run());
        let replaced = tried.try_for_each(|entry| {
            let record = retry.record(entry)?;
            self.replace(places.get(&record.name).copied(), record, entry.code)
        });
        replaced.map_err(|error| Error::in_file(path, error))
    }

    fn replace(
        &mut self,
        place: Option<usize>,
        mut record: Record,
        mut code: ResultCode,
    ) -> io::Result<()> {
        let Some(place) = place else { return self.add(record, code).map(drop) };
        let earlier = &self.entries[place];
        if earlier.has_run() {
            let (first, details) = (self.record(earlier)?, &mut record.alight);
            let runs = |details: &Details, code| {
                details.runs.unwrap_or(Runs::of(code, details.earlier_attempts.len()))
            };
            details.runs = Some(runs(&first.alight, earlier.code).and(runs(details, code)));
            let logs = first
                .alight
                .earlier_attempts
                .into_iter()
                .chain(earlier.code.is_failure().then_some(first.output));
            details.earlier_attempts.splice(..0, logs);
            details.standing =
                details.standing.or(earlier.standing.filter(|it| *it == Standing::Quarantined));
            if code == ResultCode::PASS && !details.earlier_attempts.is_empty() {
                code = ResultCode::FLAKYPASS;
                code.name().clone_into(&mut record.code);
            }
        }
        self.unfinished =
            self.unfinished.saturating_sub(usize::from(earlier.kind == Kind::Unfinished));
        self.add(record, code)?;
        self.entries.swap_remove(place);
        Ok(())
    }
}

fn check_shards(shards: &[(&Path, ShardRecord)]) -> Result<(), Error> {
    let Some(&(first_path, first)) = shards.first() else { return Ok(()) };
    let mut seen = HashMap::new();
    for &(path, ShardRecord { index, count, all, .. }) in shards {
        let other = first_path.display();
        let fault = if count != first.count {
            format!("this is one of {count} shards, but {other} is one of {}", first.count)
        } else if all != first.all {
            let (size, other_size) = (all.size, first.all.size);
            format!("this shard was cut from other tests ({size}) than {other} was ({other_size})")
        } else if let Some(twin) = seen.insert(index, path) {
            format!("shard {index} of {count} is doubled: it is also in {}", twin.display())
        } else {
            continue;
        };
        return Err(Error::in_file(path, fault));
    }
    let missing = (1..=first.count).filter(|index| !seen.contains_key(index));
    let missing: Vec<String> =
        missing.take(MOST_SHARDS_NAMED + 1).map(|index| index.to_string()).collect();
    let count = first.count;
    let fault = match &missing[..] {
        [] if shards.iter().map(|(_, shard)| shard.own).sum::<Digest>() == first.all => return Ok(()),
        [] => "the shards disagreed on how to share the tests, so some ran twice and some not at all. \
               With --run-shard they must all start from the same .lit_test_times.txt, or use \
               --order=lexical; with --shard, they must all have the same --shard-times"
            .to_owned(),
        [index] => format!("shard {index} of {count} is missing from this run"),
        many if many.len() > MOST_SHARDS_NAMED => format!("only {} of this run's {count} shards are here, and the rest are missing", seen.len()),
        several => format!("shards {} of {count} are missing from this run", several.join(", ")),
    };
    Err(Error::in_file(first_path, fault))
}

/// Shards have their digests to show that they do not overlap. Other reports are compared by name.
fn check_overlap(results: &Results, parts: &[Part]) -> Result<(), Error> {
    let mut owners: HashMap<&str, &Part> = HashMap::new();
    for part in parts {
        for entry in &results.entries[part.entries.clone()] {
            let name = results.name(entry);
            let owner = *owners.entry(name).or_insert(part);
            if owner.entries != part.entries && (owner.shard.is_none() || part.shard.is_none()) {
                let fault = format!("'{name}' is doubled: it is also in {}", owner.path.display());
                return Err(Error::in_file(part.path, fault));
            }
        }
    }
    Ok(())
}
