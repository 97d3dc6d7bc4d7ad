//! Learns which shard this is from the variables that job schedulers set.

use std::env;
use std::fs::File;

use super::Shard;

/// A scheduler that gives a job's index and the count in two variables.
struct Counter {
    scheduler: &'static str,
    index: &'static str,
    count: &'static str,
    first_index: usize,
}

const BAZEL: Counter = Counter {
    scheduler: "Bazel",
    index: "TEST_SHARD_INDEX",
    count: "TEST_TOTAL_SHARDS",
    first_index: 0,
};

const GITLAB: Counter =
    Counter { scheduler: "GitLab", index: "CI_NODE_INDEX", count: "CI_NODE_TOTAL", first_index: 1 };

const OTHER_SERVICES: [Counter; 2] = [
    Counter {
        scheduler: "Buildkite",
        index: "BUILDKITE_PARALLEL_JOB",
        count: "BUILDKITE_PARALLEL_JOB_COUNT",
        first_index: 0,
    },
    Counter {
        scheduler: "CircleCI",
        index: "CIRCLE_NODE_INDEX",
        count: "CIRCLE_NODE_TOTAL",
        first_index: 0,
    },
];

impl Shard {
    /// The shard that Bazel, a Slurm job array, GitLab, Buildkite or CircleCI gave this process, if any.
    ///
    /// They are asked in that order, since a CI job may start the first two. Under Bazel this also
    /// creates the file by which a test shows that it knows about shards.
    pub fn from_scheduler() -> Result<Option<Self>, String> {
        if let Some(shard) = BAZEL.shard()? {
            if let Some(path) = env::var_os("TEST_SHARD_STATUS_FILE") {
                File::create(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            }
            return Ok(Some(shard));
        }
        let others = OTHER_SERVICES.iter().map(Counter::shard);
        [slurm_array(), gitlab()].into_iter().chain(others).find_map(Result::transpose).transpose()
    }

    /// [`from_scheduler`](Self::from_scheduler)'s shard, or else everything, as on a developer's machine.
    pub fn automatic() -> Result<Self, String> {
        let whole = || Self::whole().because("no scheduler's variables are set".to_owned());
        Ok(Self::from_scheduler()?.unwrap_or_else(whole))
    }
}

impl Counter {
    fn shard(&self) -> Result<Option<Shard>, String> {
        let Some(index) = number(self.index)? else { return Ok(None) };
        let count = required(self.count, self.index)?;
        let shard = Shard::new(index.saturating_add(1) - self.first_index, count);
        let (index, count) = (format!("{}={index}", self.index), format!("{}={count}", self.count));
        let shard = shard.ok_or_else(|| format!("{index} does not fit {count}"))?;
        Ok(Some(shard.because(format!("{} set {index} and {count}", self.scheduler))))
    }
}

/// GitLab numbers the jobs of `parallel:matrix` too, but those are configurations, each of which needs
/// every test. Only their names tell them apart: `test: [gcc, debug]`, against `test 2/4`.
fn gitlab() -> Result<Option<Shard>, String> {
    let Some(shard) = GITLAB.shard()? else { return Ok(None) };
    Ok(Some(match env::var("CI_JOB_NAME") {
        Ok(job) if !job.ends_with(&format!(" {}/{}", shard.index, shard.count)) => Shard::whole()
            .because(format!("the GitLab job '{job}' is not one of `parallel: N`, and CI_NODE_INDEX may count configurations")),
        _ => shard,
    }))
}

fn slurm_array() -> Result<Option<Shard>, String> {
    const ID: &str = "SLURM_ARRAY_TASK_ID";
    let Some(id) = number(ID)? else { return Ok(None) };
    let count = required("SLURM_ARRAY_TASK_COUNT", ID)?;
    let first = required("SLURM_ARRAY_TASK_MIN", ID)?;
    let step = number("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1);
    let place = |id: usize| {
        let offset = id.checked_sub(first).filter(|offset| offset.is_multiple_of(step))?;
        offset.checked_div(step)?.checked_add(1)
    };
    let is_even = number("SLURM_ARRAY_TASK_MAX")?.is_none_or(|last| place(last) == Some(count));
    let shard = place(id).filter(|_| is_even).and_then(|index| Shard::new(index, count));
    let reason = format!("Slurm set {ID}={id} and SLURM_ARRAY_TASK_COUNT={count}");
    shard.map(|shard| Some(shard.because(reason))).ok_or_else(|| {
        format!(
            "cannot tell which of the Slurm array's {count} tasks has the id {id}; \
             use an evenly spaced range, such as --array=1-{count}"
        )
    })
}

fn number(name: &str) -> Result<Option<usize>, String> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let value = value.to_string_lossy();
    value.parse().map(Some).map_err(|_| format!("{name} is '{value}', which is not a number"))
}

fn required(name: &str, because_of: &str) -> Result<usize, String> {
    number(name)?.ok_or_else(|| format!("{because_of} is set but {name} is not"))
}
