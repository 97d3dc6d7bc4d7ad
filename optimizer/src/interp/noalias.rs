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

/// A scope stands for one parameter of one call, and pointers remember which they are based on.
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

    /// Makes a new scope that `argument` is based on from now on, if it has a provenance.
    pub(super) fn derive(&mut self, argument: &mut Scalar) -> Step<Option<u16>> {
        let Scalar::Pointer(_, origin) = argument else { return Ok(None) };
        let Provenance::Object { scope, .. } = &mut origin.provenance else { return Ok(None) };
        let new = u16::try_from(self.parents.len()).map_err(|_| Stop::OutOfFuel)?;
        self.parents.push(scope.replace(new));
        Ok(Some(new))
    }

    /// Starts to watch the accesses for a `noalias` parameter.
    pub(super) fn open(&mut self, argument: &mut Scalar) -> Step<()> {
        let scope = self.derive(argument)?;
        self.open.extend(scope.map(|it| (it, FxHashMap::default())));
        Ok(())
    }

    pub(super) fn is_based_on(&self, pointer: &Scalar, scope: u16) -> bool {
        let Provenance::Object { scope: innermost, .. } = pointer.provenance() else {
            return false;
        };
        std::iter::successors(innermost, |&it| self.parents[usize::from(it)]).any(|it| it == scope)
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
