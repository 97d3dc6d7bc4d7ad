//! POSIX extended regular expressions on bytes, in LLVM's dialect.
//!
//! A check pattern is never compiled whole. Each `{{fragment}}` is parsed once per process, and a
//! [`Query`] strings fragments, literal text and variables' values together for one search.

mod anchors;
mod automata;
mod backtrack;
mod bracket;
mod disputes;
mod needle;
#[cfg(any(test, fuzzing))]
mod plain;
#[cfg(any(test, fuzzing))]
pub(crate) mod properties;
mod query;
mod syntax;
#[cfg(test)]
mod tests;

use std::sync::{Arc, PoisonError, RwLock};

pub(crate) use disputes::Dispute;
pub(crate) use needle::starts_with;
pub(crate) use query::{Query, Signature, TooCostly};
use rustc_hash::{FxBuildHasher, FxHashMap};
use syntax::Node;
pub(crate) use syntax::SyntaxError;

/// A parsed regular expression.
#[derive(Debug)]
pub(crate) struct Fragment {
    root: Node,
    /// How many parenthesised groups it has.
    pub(crate) groups: usize,
    /// How many steps it has once its counted repetitions are written out.
    size: usize,
    has_back_references: bool,
    can_match_newline: bool,
}

type Cache = FxHashMap<Box<[u8]>, Arc<Fragment>>;

/// Fragments by their text: the case-sensitive ones, then the others.
static CACHES: [RwLock<Cache>; 2] = [const { RwLock::new(Cache::with_hasher(FxBuildHasher)) }; 2];

/// Several times what all of LLVM's tests hold. It bounds the memory of a long-lived process.
const CACHE_CAPACITY: usize = 16_384;

impl Fragment {
    pub(crate) fn cached(text: &[u8], ignore_case: bool) -> Result<Arc<Self>, SyntaxError> {
        let cache = &CACHES[usize::from(ignore_case)];
        if let Some(fragment) = cache.read().unwrap_or_else(PoisonError::into_inner).get(text) {
            return Ok(Arc::clone(fragment));
        }
        let fragment = Arc::new(syntax::parse(text, ignore_case)?);
        let mut cache = cache.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() == CACHE_CAPACITY {
            cache.clear();
        }
        cache.insert(text.into(), Arc::clone(&fragment));
        Ok(fragment)
    }
}
