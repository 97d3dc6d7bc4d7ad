//! What each directive captured, for tools that edit check files.

use std::ops::Range;

use super::{Happening, Verbosity, trace};
use crate::{CheckFile, Input};

impl CheckFile {
    /// Checks `input`, and lists the captures in the order made: the directive's
    /// [index](crate::Directive::index), the variable, and the bytes of [`Input::text`] that it took.
    ///
    /// ```
    /// use alight_filecheck::{CheckFile, Input, Options};
    ///
    /// let checks = CheckFile::parse("CHECK: load [[REG:r[0-9]+]]", &Options::default())?;
    /// assert_eq!(checks.captures(&Input::new("load r12\n", &Options::default())), [(0, "REG", 5..8)]);
    /// # Ok::<(), alight_filecheck::Error>(())
    /// ```
    pub fn captures(&self, input: &Input) -> Vec<(usize, &str, Range<usize>)> {
        let events = trace(self, input, Verbosity::Matches).into_iter();
        let found = events.filter(|event| matches!(event.happening, Happening::Found));

        let captures = found.flat_map(|event| {
            event.captures.into_iter().map(move |capture| {
                (event.directive, self.variable_name(capture.variable), capture.range)
            })
        });
        captures.collect()
    }
}
