//! Joins the JSON reports of a run's shards, and proves that together they are the whole run.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Results;
use super::files::json;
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
