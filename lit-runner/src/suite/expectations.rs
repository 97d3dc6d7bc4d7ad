//! Whether a test is meant to run here, and whether it is meant to fail.

use std::fmt;

use alight_test_text::keywords::Directives;

use super::{Error, Overrides, Test};

const MISSING_FEATURES: &str = "Test requires the following unavailable features: ";

/// Why a test is not meant for this configuration. It prints as in lit's log.
pub(crate) enum Unsupported {
    ByConfiguration,
    Requires(Vec<String>),
    RulesOut(Vec<String>),
    RequiresNoneOf(Vec<String>),
}

impl Unsupported {
    /// From the REQUIRES conditions that fail, the UNSUPPORTED ones that hold, and the features
    /// that the run is limited to if the test needs none of them.
    pub fn first_of(
        missing: Vec<String>,
        present: Vec<String>,
        limits: Vec<String>,
    ) -> Option<Self> {
        let reasons = [
            (missing, Self::Requires as fn(_) -> _),
            (present, Self::RulesOut),
            (limits, Self::RequiresNoneOf),
        ];
        reasons.into_iter().find(|(list, _)| !list.is_empty()).map(|(list, reason)| reason(list))
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, features) = match self {
            Self::ByConfiguration => ("Test is unsupported", &[][..]),
            Self::Requires(features) => (MISSING_FEATURES, &features[..]),
            Self::RulesOut(features) => {
                ("Test does not support the following features and/or targets: ", &features[..])
            }
            Self::RequiresNoneOf(features) => (
                "Test does not require any of the features specified in limit_to_features: ",
                &features[..],
            ),
        };
        write!(f, "{words}{}", features.join(", "))
    }
}

/// The features that an unsupported test lacked, where only its log is to be had: from a Python format,
/// or in lit's JSON.
pub(crate) fn missing_features_in_log(log: &str) -> Vec<String> {
    let list = log.strip_prefix(MISSING_FEATURES);
    list.into_iter().flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

impl Test {
    /// Whether one of the test's XFAIL lines applies. A test that cannot be read has none.
    pub fn expects_failure(&self) -> bool {
        self.directives().is_ok_and(|directives| self.has_xfail(&directives) == Ok(true))
    }

    pub(crate) fn has_xfail(&self, directives: &Directives) -> Result<bool, Error> {
        let met = directives.xfail.met(&self.config.features, &self.config.triple);
        Ok(!met.map_err(|cause| Error::in_file(&self.source_path(), cause))?.is_empty())
    }

    pub(crate) fn unsupported(&self, overrides: &Overrides) -> Result<Option<Unsupported>, Error> {
        match self.config.unsupported {
            true => Ok(Some(Unsupported::ByConfiguration)),
            false => self.unsupported_by(&self.directives()?, overrides),
        }
    }

    pub(crate) fn unsupported_by(
        &self,
        directives: &Directives,
        overrides: &Overrides,
    ) -> Result<Option<Unsupported>, Error> {
        let (features, limits) = (&self.config.features, &self.config.limit_to_features);
        let owned = |conditions: Result<Vec<&str>, String>| match conditions {
            Ok(conditions) => Ok(Vec::from_iter(conditions.into_iter().map(str::to_owned))),
            Err(cause) => Err(Error::in_file(&self.source_path(), cause)),
        };
        let missing = owned(directives.requires.unmet(features))?;
        let present = match overrides.is_unsupported(self) {
            None => owned(directives.unsupported.met(features, &self.config.triple))?,
            Some(true) => vec!["lit-unsupported-marker".to_owned()],
            Some(false) => Vec::new(),
        };
        let others = || owned(directives.requires.unmet(&(features - limits)));
        let is_outside_limits = !limits.is_empty() && others()?.is_empty();
        let limits = limits.iter().filter(|_| is_outside_limits).cloned().collect();
        Ok(Unsupported::first_of(missing, present, limits))
    }
}
