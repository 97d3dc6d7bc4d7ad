//! Tells a slip of the fingers from another word, and prose from a pattern or a command.

/// How a word differs from the one that was meant, from the surest sign of a typo to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Slip {
    /// Only in case, or in `-` for `_`.
    Cosmetic,
    Swap,
    /// A character is missing or extra.
    Length,
    Substitution,
}

/// The one slip that turns `meant` into `word`. A change of digits makes another name, not a typo.
pub(super) fn slip(word: &str, meant: &str) -> Option<Slip> {
    if word == meant || word.len().abs_diff(meant.len()) > 1 {
        return None;
    }
    let fold = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_uppercase() };
    let alike = |(a, b): &(&u8, &u8)| fold(a) == fold(b);
    let (word, meant) = (word.as_bytes(), meant.as_bytes());
    let start = word.iter().zip(meant).take_while(alike).count();
    let (word, meant) = (&word[start..], &meant[start..]);
    let end = word.iter().rev().zip(meant.iter().rev()).take_while(alike).count();
    match (&word[..word.len() - end], &meant[..meant.len() - end]) {
        ([], []) => Some(Slip::Cosmetic),
        ([a, b], [c, d]) if alike(&(a, d)) && alike(&(b, c)) => Some(Slip::Swap),
        ([one], []) | ([], [one]) if !one.is_ascii_digit() => Some(Slip::Length),
        ([a], [b]) if !a.is_ascii_digit() && !b.is_ascii_digit() => Some(Slip::Substitution),
        _ => None,
    }
}

/// The one of `known` that `word` is nearest to, and whether no other is as near.
pub(super) fn nearest<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<(&'a str, Slip, bool)> {
    let mut near: Vec<(Slip, &str)> =
        known.into_iter().filter_map(|meant| Some((slip(word, meant)?, meant))).collect();
    near.sort_unstable();
    near.dedup();
    let &(slip, meant) = near.first()?;
    Some((meant, slip, near.get(1).is_none_or(|(other, _)| *other != slip)))
}

/// English words that no common assembly or IR uses, so `and`, `or`, `not`, `to` and `in` are absent.
const PROSE: &str = "a an the this that these those there we it its is are was were be been has have had does \
    doesn't don't didn't isn't can can't cannot could should shouldn't would will won't must may might \
    if when whether which because since but only also of for with without on by at as uses needs \
    requires supports line lines test tests case cases version versions mode here above below";

/// Whether `text` reads as part of a sentence.
pub(super) fn is_prose(text: &str) -> bool {
    let is_english = |word: &str| {
        let word = word.trim_end_matches([',', '.', ':']);
        PROSE.split(' ').any(|known| known.eq_ignore_ascii_case(word))
    };
    !has_pattern_syntax(text) && text.split_ascii_whitespace().any(is_english)
}

pub(super) fn has_pattern_syntax(text: &str) -> bool {
    text.contains("{{") || text.contains("[[")
}
