//! The rules, by the names that findings print and that silence them.

use std::fmt;
use std::str::FromStr;

/// A kind of mistake that lint looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum Rule {
    /// `CHECK-NXET:`.
    MisspeltDirective,
    /// `CHECk:`.
    MisspeltPrefix,
    /// `UNSUPORTED:`.
    MisspeltKeyword,
    /// `REQUIRES: assert`.
    MisspeltFeature,
    /// `CHECK-NOT worm`.
    MissingColon,
    /// `CHECK-NEXT : plum`.
    MisplacedColon,
    /// Directives whose prefix no RUN line enables.
    UnusedPrefix,
    /// Directives in a test that never runs FileCheck on them.
    NoFileCheck,
    /// `{{\d}}`.
    PerlEscape,
    /// `CHECK-NOT: [[X:.*]]`.
    CaptureInNot,
    /// A test that the runner cannot read.
    MalformedTest,
    /// `RUN: opt %s FileCheck %s`.
    MissingPipe,
    /// `--check-prefixes=GPU,GPU-DAG`.
    PrefixClash,
    /// `CHECK-NOT: plum CHECK-NOT: apple`.
    DirectiveInPattern,
    /// `// as shown below CHECK: x`.
    DirectiveInProse,
    /// `CHECK: [[gnu::cold]]`.
    AccidentalCapture,
    /// Two tests write one file outside `%t`.
    SharedFile,
    /// A value that was captured in one function's checks is used in another's.
    StaleVariable,
    /// Text that a `-NOT` forbids lies between the matches of a `-DAG` group.
    UnsearchedText,
}

const NAMES: [(Rule, &str); 19] = [
    (Rule::MisspeltDirective, "misspelt-directive"),
    (Rule::MisspeltPrefix, "misspelt-prefix"),
    (Rule::MisspeltKeyword, "misspelt-keyword"),
    (Rule::MisspeltFeature, "misspelt-feature"),
    (Rule::MissingColon, "missing-colon"),
    (Rule::MisplacedColon, "misplaced-colon"),
    (Rule::UnusedPrefix, "unused-prefix"),
    (Rule::NoFileCheck, "no-filecheck"),
    (Rule::PerlEscape, "perl-escape"),
    (Rule::CaptureInNot, "capture-in-not"),
    (Rule::MalformedTest, "malformed-test"),
    (Rule::MissingPipe, "missing-pipe"),
    (Rule::PrefixClash, "prefix-clash"),
    (Rule::DirectiveInPattern, "directive-in-pattern"),
    (Rule::DirectiveInProse, "directive-in-prose"),
    (Rule::AccidentalCapture, "accidental-capture"),
    (Rule::SharedFile, "shared-file"),
    (Rule::StaleVariable, "stale-variable"),
    (Rule::UnsearchedText, "unsearched-text"),
];

impl Rule {
    /// Its name, such as `missing-colon`.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(rule, _)| *rule == self).map_or("", |(_, name)| name)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        NAMES.iter().find(|(_, known)| *known == name).map(|(rule, _)| *rule).ok_or_else(|| {
            let known = NAMES.map(|(_, name)| name).join(", ");
            format!("there is no lint rule '{name}'; the rules are {known}")
        })
    }
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}
