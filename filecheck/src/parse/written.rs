//! The string variables of a lone pattern, for tools that compare or rename them. Unlike a check
//! file, the pattern may be malformed elsewhere, and may use what it does not define.

use std::ops::Range;

use super::pattern::block_end;
use super::symbols::read_name;

/// A `[[NAME]]` or `[[NAME:regex]]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenVariable<'a> {
    /// With its `$`, if it has one.
    pub name: &'a str,
    /// None for a use.
    pub regex: Option<&'a str>,
    /// Where it is in the pattern, with its brackets.
    pub range: Range<usize>,
}

impl<'a> WrittenVariable<'a> {
    /// The one that opens at `start`.
    pub fn at(pattern: &'a str, start: usize) -> Option<Self> {
        let text = pattern.as_bytes();
        text.get(start..)?.strip_prefix(b"[[").filter(|inside| !inside.starts_with(b"@"))?;
        let name = read_name(text, start + 2..text.len()).ok()?;
        let (regex, end) = match text[name.end..] {
            [b']', b']', ..] => (None, name.end),
            [b':', ..] => {
                let end = block_end(text, start).ok()?;
                (Some(&pattern[name.end + 1..end]), end)
            }
            _ => return None,
        };
        Some(Self { name: &pattern[name], regex, range: start..end + 2 })
    }

    /// All those of `pattern`, in order.
    pub fn all(pattern: &'a str) -> impl Iterator<Item = Self> {
        let mut done = 0;
        memchr::memchr_iter(b'[', pattern.as_bytes()).filter_map(move |start| {
            let variable = (start >= done).then(|| Self::at(pattern, start))??;
            done = variable.range.end;
            Some(variable)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::WrittenVariable;

    #[test]
    fn only_well_formed_string_variables_are_found() {
        let pattern = r"[[[A]], [[$b:[[:alpha:]]\]é]]] [[#N]] [[@LINE]] [[2 x i8]] [[C:]] [[D:";
        let found = WrittenVariable::all(pattern).map(|it| (&pattern[it.range], it.name, it.regex));
        assert_eq!(
            Vec::from_iter(found),
            [
                ("[[A]]", "A", None),
                (r"[[$b:[[:alpha:]]\]é]]", "$b", Some(r"[[:alpha:]]\]é")),
                ("[[C:]]", "C", Some("")),
            ]
        );
    }
}
