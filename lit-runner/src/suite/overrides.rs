//! What the command line says about particular tests, whatever their XFAIL and UNSUPPORTED lines say.

use std::collections::HashSet;

use crate::suite::Test;

/// Tests whose expectations are overridden, each named by its full name or its path in its suite.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Expected to fail.
    pub xfail: HashSet<String>,
    /// Expected to pass. This wins over `xfail`.
    pub xfail_not: HashSet<String>,
    /// Not to be run.
    pub unsupported: HashSet<String>,
    /// Run in spite of their UNSUPPORTED lines. This wins over `unsupported`.
    pub unsupported_not: HashSet<String>,
    /// Leaves out every test that is expected to fail.
    pub exclude_xfail: bool,
}

impl Overrides {
    /// Whether `test` is expected to fail, if that is overridden.
    pub(crate) fn expects_failure(&self, test: &Test) -> Option<bool> {
        choose(test, &self.xfail, &self.xfail_not)
    }

    /// Whether `test` is unsupported, if that is overridden.
    pub(crate) fn is_unsupported(&self, test: &Test) -> Option<bool> {
        choose(test, &self.unsupported, &self.unsupported_not)
    }
}

fn choose(test: &Test, yes: &HashSet<String>, no: &HashSet<String>) -> Option<bool> {
    let is_in = |names: &HashSet<String>| {
        !names.is_empty()
            && (names.contains(&*test.path_as_name()) || names.contains(&test.full_name()))
    };
    if is_in(no) { Some(false) } else { is_in(yes).then_some(true) }
}
