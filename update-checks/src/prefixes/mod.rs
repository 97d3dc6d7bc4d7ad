//! Changes the prefixes on RUN lines: `--split-prefixes` and `--merge-prefixes`.

mod merge;
mod names;
mod run_line;
mod search;
mod split;

pub(crate) use self::merge::merge;
pub(crate) use self::split::add_prefixes;
