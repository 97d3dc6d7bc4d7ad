//! Searches for literal text.

use memchr::memmem::Finder;

/// Most searches end this close to their start, too soon to repay preparing a [`Finder`].
const NEARBY: usize = 96;

pub(super) struct Needle<'a> {
    text: &'a [u8],
    ignore_case: bool,
    finder: Option<Finder<'a>>,
}

impl<'a> Needle<'a> {
    /// `text` must not be empty.
    pub(super) fn new(text: &'a [u8], ignore_case: bool) -> Self {
        Self { text, ignore_case, finder: None }
    }

    pub(super) fn find(&mut self, haystack: &[u8]) -> Option<usize> {
        let (text, first) = (self.text, self.text[0]);
        if self.ignore_case {
            return memchr::memchr2_iter(
                first.to_ascii_lowercase(),
                first.to_ascii_uppercase(),
                haystack,
            )
            .find(|&at| starts_with(&haystack[at..], text, true));
        }
        if let Some(finder) = &self.finder {
            return finder.find(haystack);
        }
        let starts = haystack.len().checked_sub(text.len())? + 1;
        let nearby = starts.min(NEARBY);
        let hit = (0..nearby).find(|&at| haystack[at] == first && haystack[at..].starts_with(text));
        if hit.is_some() || nearby == starts {
            return hit;
        }
        self.finder.insert(Finder::new(text)).find(haystack)
    }
}

#[inline]
pub(crate) fn starts_with(haystack: &[u8], text: &[u8], ignore_case: bool) -> bool {
    haystack.get(..text.len()).is_some_and(|start| {
        if ignore_case { start.eq_ignore_ascii_case(text) } else { start == text }
    })
}
