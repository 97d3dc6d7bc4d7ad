//! Names a new prefix after the options that set its RUN lines apart.

use std::collections::HashSet;

use alight_test_text::heads::{is_word_byte, split};
use alight_test_text::options;
use bstr::ByteSlice;

use crate::comment::LIT_KEYWORDS;
use crate::verify::Check;

/// A name that is put together from several may be this long.
const LONGEST: usize = 24;

pub(super) struct Namer {
    /// For each FileCheck call, the options of its tools, each spelt as a prefix.
    options: Vec<Vec<String>>,
    taken: HashSet<String>,
}

impl Namer {
    /// It hands out no prefix of `checks`, and none that would make a directive of a word in `text`.
    pub fn new(text: &[u8], checks: &[Check]) -> Self {
        let heads =
            text.split_inclusive(|byte| *byte == b':').filter_map(|it| it.strip_suffix(b":"));
        let words =
            heads.filter_map(|head| head.rsplit(|byte| !is_word_byte(*byte)).next()?.to_str().ok());
        let taken = words.map(|word| split(word).0.to_owned());
        let options =
            |check: &Check| check.sources.iter().rev().flat_map(|it| spelt_options(it)).collect();
        Namer {
            options: checks.iter().map(options).collect(),
            taken: taken.chain(checks.iter().flat_map(Check::prefixes)).collect(),
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// A name for the calls `own` that does not suit any of their `rivals`. Where the options suggest
    /// none, it is `stem` and a letter, since a number could be taken for a version, as in `AVX2`.
    pub fn name(&mut self, own: &[usize], rivals: &[usize], stem: &str) -> String {
        let common = self.common_options(own);
        let stem = common.iter().find(|it| !self.all_have(rivals, it)).map_or(stem, |it| it);
        let lettered = (0..).map(|count| format!("{stem}-{}", letters(count)));
        let either = || {
            let everyone = [own, rivals].concat();
            let name = |call: &usize| {
                let others = Vec::from_iter(everyone.iter().copied().filter(|it| it != call));
                self.candidates(&[*call], &others).into_iter().next()
            };
            let names = own.iter().map(name).collect::<Option<Vec<_>>>()?;
            Some(names.join("-OR-")).filter(|name| name.len() <= LONGEST)
        };
        let is_plain = common.iter().all(|option| self.all_have(rivals, option));
        let plain = if is_plain { "BASE".to_owned() } else { format!("{stem}-ONLY") };
        let has_rich_rivals = rivals.iter().any(|call| self.options[*call].len() > common.len());
        let plain = Some(plain).filter(|_| own.len() == 1 && (has_rich_rivals || !is_plain));
        let mut names =
            self.candidates(own, rivals).into_iter().chain(either()).chain(plain).chain(lettered);
        let is_free = |name: &String| {
            let is_keyword = LIT_KEYWORDS.iter().any(|keyword| name.ends_with(keyword));
            !self.is_taken(name) && !is_keyword && name != "COM" && split(name).1.is_empty()
        };
        let name = names.find(is_free).unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    fn all_have(&self, calls: &[usize], option: &String) -> bool {
        calls.iter().all(|call| self.options[*call].contains(option))
    }

    fn common_options(&self, calls: &[usize]) -> Vec<&String> {
        let first = calls.first().into_iter().flat_map(|call| &self.options[*call]);
        first.filter(|option| self.all_have(calls, option)).collect()
    }

    /// The best first: one option, the start of several as in `AVX512`, the lack of one, and two together.
    fn candidates(&self, own: &[usize], rivals: &[usize]) -> Vec<String> {
        let has = |call: &usize, option: &String| self.options[*call].contains(option);
        let mut common = self.common_options(own);
        common.retain(|option| !self.all_have(rivals, option));
        let mut names = Vec::from_iter(common.iter().map(|option| (*option).clone()));
        names.retain(|option| !rivals.iter().any(|call| has(call, option)));
        let has_start =
            |call: &usize, start: &str| self.options[*call].iter().any(|it| it.starts_with(start));
        let options = own.iter().take(1).flat_map(|call| &self.options[*call]);
        let starts = options.flat_map(|it| {
            (3..=it.len()).rev().filter(|end| ends_part(it, *end)).map(|end| &it[..end])
        });
        let starts = starts.filter(|it| own.iter().all(|call| has_start(call, it)));
        names.extend(
            starts.filter(|it| !rivals.iter().any(|call| has_start(call, it))).map(str::to_owned),
        );
        let lacking = self.common_options(rivals).into_iter();
        let lacking =
            lacking.filter(|it| !it.starts_with("NO-") && !own.iter().any(|call| has(call, it)));
        names.extend(lacking.map(|option| format!("NO-{option}")));
        for (at, first) in common.iter().enumerate() {
            let is_telling =
                |second: &&&String| !rivals.iter().any(|it| has(it, first) && has(it, second));
            names.extend(
                common[at + 1..].iter().filter(is_telling).map(|it| format!("{first}-{it}")),
            );
        }
        names.retain(|name| name.len() <= LONGEST);
        names
    }
}

/// Whether a word or a number of `name` ends at `end`.
fn ends_part(name: &str, end: usize) -> bool {
    let [last, next] = [end - 1, end].map(|at| *name.as_bytes().get(at).unwrap_or(&b'-'));
    last.is_ascii_alphanumeric() && (next == b'-' || last.is_ascii_digit() != next.is_ascii_digit())
}

/// A to Z, then ZA and so on.
fn letters(count: usize) -> String {
    "Z".repeat(count / 26) + &char::from(b'A' + (count % 26) as u8).to_string()
}

/// `-mtriple=i686-linux -mattr=+sse4.1,-cmov -O2` gives I686, LINUX, SSE41, NO-CMOV and O2.
fn spelt_options(command: &[String]) -> Vec<String> {
    let (mut parts, mut option) = (Vec::new(), "");
    for word in command.iter().skip(1).filter(|word| !word.contains(['/', '\\'])) {
        let value = match options::split(word) {
            Some((name, value)) => {
                option = name;
                value.unwrap_or("true")
            }
            None => word,
        };
        let is_triple = option.ends_with("triple") || option == "target";
        parts.extend(value.split(if is_triple { '-' } else { ',' }).map(|part| match part {
            "true" | "1" => option.to_owned(),
            "false" | "0" => format!("no-{option}"),
            "unknown" | "pc" | "none" if is_triple => String::new(),
            _ if part.starts_with(|first: char| first.is_ascii_digit()) => {
                format!("{option}{part}")
            }
            _ if part.starts_with('-') => format!("no{part}"),
            _ => part.to_owned(),
        }));
    }
    let spell = |part: &String| {
        let part = part.replace('.', "").to_ascii_uppercase();
        let words = part.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_');
        Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
    };
    parts.iter().map(spell).filter(|name| name.starts_with(char::is_alphabetic)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name for the commands `own` among all of `commands`.
    fn name(commands: &[&str], own: &[usize]) -> String {
        let words = |command: &&str| Vec::from_iter(command.split(' ').map(str::to_owned));
        let options = commands.iter().map(|command| spelt_options(&words(command))).collect();
        let rivals = Vec::from_iter((0..commands.len()).filter(|call| !own.contains(call)));
        Namer { options, taken: HashSet::new() }.name(own, &rivals, "CHECK")
    }

    #[test]
    fn a_name_says_what_sets_its_run_lines_apart() {
        let llc = [
            "llc -mtriple=x86_64-- -mattr=+avx2",
            "llc -mtriple=x86_64-- -mattr=+avx512f",
            "llc -mtriple=x86_64-- -mattr=+avx512bw",
            "llc -mtriple=i686-- -mattr=+avx2",
            "llc -mtriple=x86_64-- -mattr=+sse4.1,-cmov",
        ];
        assert_eq!(name(&llc, &[0, 3]), "AVX2");
        assert_eq!(name(&llc, &[1, 2]), "AVX512");
        assert_eq!(name(&llc, &[0]), "X86_64-AVX2");
        assert_eq!(name(&llc, &[4]), "SSE41");
        assert_eq!(name(&llc, &[1, 4]), "AVX512F-OR-SSE41");
        assert_eq!(name(&["llc", "llc -global-isel=1"], &[0]), "NO-GLOBAL-ISEL");
        assert_eq!(
            name(&["llc -mattr=+avx", "llc -mattr=+avx2", "llc -mattr=+sse"], &[0, 1]),
            "AVX"
        );
        assert_eq!(name(&["llc", "llc -O0", "llc -O3"], &[0]), "BASE");
        assert_eq!(name(&["cc /a/b", "cc /a/c"], &[0]), "CHECK-A");
    }
}
