//! What `noalias` on a parameter promises: while the function runs, a byte that is written is
//! accessed either through pointers based on the parameter or through others, and not both.

use rustc_hash::FxHashMap;

use super::memory::{Access, Place};
use super::value::{Provenance, Scalar};
use super::{Step, Stop};

/// How one byte has been accessed.
#[derive(Clone, Copy, Default)]
struct History {
    inside: bool,
    outside: bool,
    written: bool,
}

/// By object and offset.
type Accesses = FxHashMap<(u32, u64), History>;

/// One `noalias` parameter of one call.
#[derive(Default)]
pub(super) struct Scopes {
    /// For each scope there has been, the one that its argument was based on.
    parents: Vec<Option<u16>>,
    /// The scopes of the calls that are running.
    open: Vec<(u16, Accesses)>,
}

impl Scopes {
    pub(super) fn open_count(&self) -> usize {
        self.open.len()
    }

    /// Starts a scope, on which `argument` is based from now on.
    pub(super) fn open(&mut self, argument: &mut Scalar) -> Step<()> {
        if let Scalar::Pointer(_, origin) = argument
            && let Provenance::Object { scope, .. } = &mut origin.provenance
        {
            let new = u16::try_from(self.parents.len()).map_err(|_| Stop::OutOfFuel)?;
            self.parents.push(scope.replace(new));
            self.open.push((new, FxHashMap::default()));
        }
        Ok(())
    }

    pub(super) fn close_down_to(&mut self, count: usize) {
        self.open.truncate(count);
    }

    /// Notes an access. A pointer made from an integer may be based on anything, so it breaks no promise.
    pub(super) fn note(
        &mut self,
        pointer: &Scalar,
        place: Place,
        size: u64,
        access: Access,
    ) -> Step<()> {
        let Provenance::Object { scope: innermost, .. } = pointer.provenance() else {
            return Ok(());
        };
        for (scope, bytes) in &mut self.open {
            let inside = std::iter::successors(innermost, |&it| self.parents[usize::from(it)])
                .any(|it| it == *scope);
            for offset in place.offset..place.offset + size {
                let history = bytes.entry((place.object, offset)).or_default();
                history.inside |= inside;
                history.outside |= !inside;
                history.written |= access == Access::Write;
                if history.inside && history.outside && history.written {
                    return Err(Stop::Undefined("an access that noalias forbids"));
                }
            }
        }
        Ok(())
    }
}
