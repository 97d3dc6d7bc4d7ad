//! Options as LLVM's tools take them: one dash or two, and a value after `=` or in the next word.

use std::ops::RangeInclusive;

/// The name of the option that `word` is, and any value after its `=`.
pub fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix('-')?;
    let option = option.strip_prefix('-').unwrap_or(option);
    Some(option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value))))
}

/// Whether `word` is the option `name`, with or without a value.
pub fn is(word: &str, name: &str) -> bool {
    split(word).is_some_and(|(own, _)| own == name)
}

/// The value of each option called one of `names`, and the indices of the words that give it.
pub fn values<'a>(
    words: &'a [impl AsRef<str>],
    names: &[&str],
) -> impl Iterator<Item = (&'a str, RangeInclusive<usize>)> {
    let mut words = words.iter().map(AsRef::as_ref).enumerate();
    std::iter::from_fn(move || {
        let (first, value) = words.find_map(|(index, word)| {
            split(word).filter(|(name, _)| names.contains(name)).map(|(_, value)| (index, value))
        })?;
        let (last, value) = value.map(|value| (first, value)).or_else(|| words.next())?;
        Some((value, first..=last))
    })
}
