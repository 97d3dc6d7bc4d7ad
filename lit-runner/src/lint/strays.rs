//! Lines of the form `WORD: text` that FileCheck passes over: typos, prefixes that nothing enables, or prose.

use alight_test_text::counted;
use alight_test_text::heads::{Head, SUFFIXES, split};
use alight_test_text::misreadings::with_suffix_last;
use indexmap::IndexMap;

use super::calls::Enabled;
use super::directives::is_enabled;
use super::spelling::{Slip, has_pattern_syntax, is_prose, nearest, slip};
use super::{Remark, Rule};

/// Words that head a remark, or that mark a directive as switched off on purpose.
const REMARKS: [&str; 17] = [
    "NOTE",
    "NOTES",
    "TODO",
    "FIXME",
    "XXX",
    "COM",
    "NB",
    "BUG",
    "HACK",
    "WARNING",
    "IMPORTANT",
    "DISABLED",
    "SKIP",
    "IGNORE",
    "XFAIL",
    "BROKEN",
    "DONT",
];

/// A prefix on more lines than this is taken to be spelt as intended, unless the slip is a sure one.
const MOST_REPEATS_OF_A_TYPO: usize = 3;

pub(super) struct Strays<'a> {
    pub enabled: &'a Enabled,
    /// The comment mark of the test's RUN lines.
    pub mark: Option<u8>,
    /// The lines that hold directives, in order.
    pub directive_lines: &'a [usize],
}

impl Strays<'_> {
    pub fn judge(&self, heads: &[Head]) -> Vec<Remark> {
        let mut by_prefix: IndexMap<&str, Vec<Head>> = IndexMap::new();
        for head in heads {
            by_prefix.entry(split(head.word()).0).or_default().push(*head);
        }
        let mut remarks = Vec::new();
        let mut unused = Vec::new();
        for (prefix, heads) in &by_prefix {
            if self.enabled.excused.contains(*prefix) || self.is_switched_off(prefix) {
                continue;
            }
            let before = remarks.len();
            let is_a_prefix = heads.iter().any(|other| other.word() != heads[0].word());
            remarks.extend(heads.iter().filter_map(|it| self.typo(it, heads.len(), is_a_prefix)));
            if remarks.len() == before && self.are_directives(prefix, heads) {
                unused.push(&heads[..]);
            }
        }
        if !self.enabled.runs_filecheck() {
            remarks.extend(never_checked(&unused));
        } else if !self.enabled.is_unknown {
            remarks.extend(unused.into_iter().map(unused_prefix));
        }
        remarks
    }

    /// `FIXME-CHECK`, `XCHECK` and the like.
    fn is_switched_off(&self, prefix: &str) -> bool {
        let is_known = |rest: &str| rest == "CHECK" || is_enabled(rest, self.enabled);
        let unmarked =
            ["x", "X", "_", "-", "NO", "NO-", "NO_", "X-", "X_", "x-", "XX", "xx", "XXX"];
        prefix.split(['-', '_']).any(|part| REMARKS.iter().any(|r| r.eq_ignore_ascii_case(part)))
            || unmarked.iter().any(|mark| prefix.strip_prefix(mark).is_some_and(is_known))
            || prefix.strip_suffix(['x', 'X']).is_some_and(|rest| rest.ends_with("CHECK"))
    }

    pub fn is_among_checks(&self, head: &Head) -> bool {
        [head.line - 1, head.line + 1]
            .iter()
            .any(|line| self.directive_lines.binary_search(line).is_ok())
    }

    /// Its word `is_a_prefix` if other lines have it with another suffix.
    fn typo(&self, head: &Head, repeats: usize, is_a_prefix: bool) -> Option<Remark> {
        let (prefix, suffix) = split(head.word());
        if !suffix.is_empty() && is_enabled(prefix, self.enabled) {
            let message = format!("`{}:` is no directive: suffixes do not combine", head.word());
            return Some(
                Remark::new(head, Rule::MisspeltDirective, message).advise("keep one suffix"),
            );
        }
        if let Some((meant, _)) =
            with_suffix_last(head.word()).filter(|(_, prefix)| self.enabled.has(prefix))
        {
            let message = format!("`{}:` is no directive: the suffix comes last", head.word());
            let remark = Remark::new(head, Rule::MisspeltDirective, message)
                .advise(format!("write `{meant}:`"));
            // With a suffix elsewhere, it is a prefix in its own right.
            return (suffix.is_empty() && !is_a_prefix)
                .then(|| remark.edit_if(true, head.range(), meant));
        }
        let as_suffix = suffix.is_empty().then(|| self.misspelt_suffix(head)).flatten();
        as_suffix.filter(|_| !is_a_prefix).or_else(|| self.misspelt_prefix(head, repeats))
    }

    fn misspelt_suffix(&self, head: &Head) -> Option<Remark> {
        let word = head.word();
        let readings = self.enabled.prefixes.iter().filter_map(|prefix| {
            let rest = word.strip_prefix(prefix)?;
            Some((prefix, meant_suffix(rest)?))
        });
        let (prefix, (suffix, is_certain)) = readings.max_by_key(|(prefix, _)| prefix.len())?;
        let meant = format!("{prefix}{suffix}");
        Some(
            Remark::new(head, Rule::MisspeltDirective, format!("`{word}:` is no directive"))
                .advise(format!("write `{meant}:`"))
                .edit_if(is_certain, head.range(), meant),
        )
    }

    fn misspelt_prefix(&self, head: &Head, repeats: usize) -> Option<Remark> {
        let (prefix, suffix) = split(head.word());
        let (meant, how, is_alone) = nearest(prefix, self.enabled.prefixes.iter().map(|p| &**p))?;
        let first_part = prefix.split('-').next().unwrap_or(prefix);
        let is_sure = how <= Slip::Swap || slip(first_part, "CHECK").is_some();
        // `CHECK-LE` is no slip for `CHECK-BE`.
        let differing = prefix.split('-').zip(meant.split('-')).find(|(a, b)| a != b);
        let is_distinctive = match how {
            Slip::Cosmetic => meant.len() >= 3,
            Slip::Swap => meant.len() >= 4,
            _ => differing.map_or(meant, |(_, part)| part).len() >= 4,
        };
        if !is_distinctive || !(is_sure || repeats <= MOST_REPEATS_OF_A_TYPO) {
            return None;
        }
        let text = head.text();
        let is_plain = suffix.is_empty();
        // `Offset: [[N]]` is YAML, even if there is a prefix OFFSET.
        let is_shouted = prefix.bytes().filter(u8::is_ascii_lowercase).count() <= 1 && is_sure;
        let is_pattern = head.mark.is_some() && has_pattern_syntax(&text);
        let is_placed = head.mark == self.mark
            && !head.is_trailing
            && (is_pattern || self.is_among_checks(head));
        if is_plain && (text.is_empty() || is_prose(&text) || !(is_shouted || is_placed)) {
            return None;
        }
        let message = format!("no RUN line enables `{prefix}`, so the line is ignored");
        let is_certain = is_sure && is_alone && (is_shouted || !is_plain || is_pattern);
        Some(
            Remark::new(head, Rule::MisspeltPrefix, message)
                .advise(format!("write `{meant}{suffix}:`"))
                .edit_if(is_certain, head.start..head.start + prefix.len(), meant),
        )
    }

    /// Whether lines that share `prefix` were written for FileCheck.
    fn are_directives(&self, prefix: &str, heads: &[Head]) -> bool {
        if !prefix.contains(|c: char| c.is_ascii_alphanumeric()) {
            return false;
        }
        if heads.iter().any(|head| head.word() != prefix) {
            return true;
        }
        let is_capitals = prefix.starts_with(|c: char| c.is_ascii_uppercase())
            && !prefix.contains(|c: char| c.is_ascii_lowercase());
        let is_in_family = self.enabled.prefixes.iter().any(|known| stem(known) == stem(prefix));
        let is_check = |head: &Head| {
            let text = head.text();
            let is_placed = head.mark == self.mark && !head.is_trailing;
            (prefix.starts_with("CHECK") && !text.is_empty())
                || (is_placed && text.contains("{{"))
                || (is_placed
                    && is_in_family
                    && !text.is_empty()
                    && !is_prose(&text)
                    && self.is_among_checks(head))
        };
        is_capitals && heads.iter().any(is_check)
    }
}

/// The letters that a name starts with: `GFX` of `GFX10-SDAG`.
fn stem(prefix: &str) -> &str {
    prefix.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(prefix)
}

/// The suffix that `written`, which follows an enabled prefix, is a slip for, and whether surely so.
fn meant_suffix(written: &str) -> Option<(String, bool)> {
    let name = written.trim_matches(['-', '_']);
    if name.is_empty() {
        return Some((String::new(), false));
    }
    let letters = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (letters, count) = (letters.trim_end_matches(['-', '_']), &name[letters.len()..]);
    if letters == "COUNT" || (slip(letters, "COUNT").is_some() && !count.is_empty()) {
        let is_certain = !count.is_empty();
        return Some((format!("-COUNT-{}", if is_certain { count } else { "n" }), is_certain));
    }
    if SUFFIXES.contains(&name) {
        return Some((format!("-{name}"), written.starts_with(['-', '_']) || name.len() > 3));
    }
    let (meant, how, _) = nearest(name, SUFFIXES).filter(|_| written.starts_with(['-', '_']))?;
    // `CHECK-DBG` and `CHECK-TEXT` are likelier to be prefixes.
    let starts_alike = name[..1].eq_ignore_ascii_case(&meant[..1]);
    let is_certain = how <= Slip::Swap
        || (starts_alike && meant.len() > if how == Slip::Length { 3 } else { 4 });
    (is_certain || (starts_alike && meant != "SAME")).then(|| (format!("-{meant}"), is_certain))
}

fn unused_prefix(heads: &[Head]) -> Remark {
    let prefix = split(heads[0].word()).0;
    let message = format!("no RUN line enables `{prefix}`, so {} ignored", lines_are(heads.len()));
    Remark::new(&heads[0], Rule::UnusedPrefix, message)
        .advise(format!("add `{prefix}` to a FileCheck's --check-prefixes, or delete its lines"))
}

fn never_checked(groups: &[&[Head]]) -> Option<Remark> {
    let first = groups.first()?.first()?;
    let count = groups.iter().map(|heads| heads.len()).sum();
    let message =
        format!("no RUN line runs FileCheck on this file, so {} ignored", lines_are(count));
    Some(
        Remark::new(first, Rule::NoFileCheck, message)
            .advise("pipe the output into `FileCheck %s`"),
    )
}

fn lines_are(count: usize) -> String {
    format!("{} {}", counted(count, "check line"), if count == 1 { "is" } else { "are" })
}
