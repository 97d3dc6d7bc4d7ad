//! Writes a piece of output as a pattern that will go on matching it, here and on other machines.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use alight_filecheck::{CheckFile, Directive};
use bstr::ByteSlice;
use regex::{Captures, Regex};

use crate::comment::{ANYTHING, LIT_KEYWORDS};
use crate::scan::{escape_pattern, is_name, is_word};
use crate::verify::Check;

/// The variables that a directive can use, and their values, the latest definition last.
#[derive(Default)]
pub(super) struct Variables {
    all: Vec<Variable>,
    /// Where those of the directive's own `-LABEL` block start.
    nearby: usize,
}

struct Variable {
    name: String,
    value: String,
    /// What stood before the value, where a capture is written as `%[[X:.*]]`.
    sigil: Option<char>,
}

impl Variables {
    pub fn before(file: &CheckFile, directive: Directive, check: &Check) -> Self {
        let owned = |name: &[u8], value: &[u8]| Variable {
            name: name.to_str_lossy().into_owned(),
            value: value.to_str_lossy().into_owned(),
            sigil: None,
        };
        let defines = check.options.defines.iter().filter_map(|define| define.split_once_str("="));
        let mut variables =
            Variables { all: defines.map(|(name, value)| owned(name, value)).collect(), nearby: 0 };
        let label = directive.label().map_or(0, Directive::index);
        for (index, name, range) in
            file.captures(check.input()).into_iter().filter(|found| found.0 < directive.index())
        {
            let input = check.input().text();
            let sigil = input[..range.start].last().filter(|byte| b"%^#!@".contains(byte));
            let sigil = sigil.filter(|_| !range.is_empty()).map(|&byte| char::from(byte));
            variables.all.push(Variable { sigil, ..owned(name.as_bytes(), &input[range]) });
            if index < label {
                variables.nearby = variables.all.len();
            }
        }
        variables
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.all
            .iter()
            .rfind(|variable| variable.name == name)
            .map(|variable| variable.value.as_str())
    }

    /// `text` with a use of a variable for each whole name that one holds. A number or a single
    /// letter with no sigil is too likely to be a coincidence.
    fn put_into(&self, text: &str) -> String {
        let mut result = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let starts_name = !result
                .bytes()
                .next_back()
                .is_some_and(|last| is_name(last) || b"%@!".contains(&last));
            let after = |Variable { name, value, sigil }: &Variable| {
                let after = match sigil {
                    Some(sigil) => rest.strip_prefix(*sigil)?.strip_prefix(value)?,
                    None => rest
                        .strip_prefix(value)
                        .filter(|_| value.len() > 1 && value.parse::<f64>().is_err())?,
                };
                let is_whole = starts_name && !after.bytes().next().is_some_and(is_name);
                (is_whole && self.value(name) == Some(value)).then_some(after)
            };
            let mut latest = self.all[self.nearby..].iter().rev();
            match latest.find_map(|variable| Some((variable, after(variable)?))) {
                Some((variable, after)) => {
                    result.extend(variable.sigil);
                    result.extend(["[[", &variable.name, "]]"]);
                    rest = after;
                }
                None => {
                    result.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        result
    }
}

/// What must not be written literally in one test.
pub(crate) struct Spelling {
    /// Folders of this checkout, the longest first.
    folders: Vec<String>,
    /// Words that FileCheck or lit would act on if a colon followed.
    reserved: HashSet<String>,
}

impl Spelling {
    pub fn new<'a>(folders: &[&Path], prefixes: impl Iterator<Item = &'a str>) -> Self {
        let mut folders: Vec<String> =
            folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
        folders.retain(|folder| folder.len() > 1);
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Spelling { folders, reserved: prefixes.map(str::to_owned).collect() }
    }

    /// For a line that no one has written a check for, whose paths and addresses may be anything.
    pub(super) fn line(&self, text: &str, variables: &Variables) -> String {
        static UNSTABLE: LazyLock<Regex> = LazyLock::new(|| {
            let path = r#"(?<lead>^|[\s'"(=])(?:/[\w.+~-]+)+/"#;
            let address = r"\b0x(?<address>[0-9a-f]{8,16})\b";
            Regex::new(&[path, address].join("|")).expect("a valid regex")
        });
        let generalize = |found: &Captures| match found.name("lead") {
            Some(lead) => [lead.as_str(), ANYTHING, "/"].concat(),
            None if is_round(&found["address"]) => found[0].to_owned(),
            None => "0x{{[0-9a-f]+}}".to_owned(),
        };
        UNSTABLE.replace_all(&self.words(text, variables), generalize).into_owned()
    }

    /// For text in which only the folders of this checkout may vary.
    pub fn text(&self, text: &str) -> String {
        self.words(text, &Variables::default())
    }

    /// For words that replace those of a hand-written check, which must be as strict as it was.
    pub(super) fn words(&self, text: &str, variables: &Variables) -> String {
        let text = variables.put_into(&escape_pattern(text));
        let text = self.folders.iter().fold(text, |text, folder| text.replace(folder, ANYTHING));
        let is_unprintable = |next: char| {
            next.is_ascii_control() && next != '\t' || next == char::REPLACEMENT_CHARACTER
        };
        // A brace of the text just before a regex would open it early.
        self.defused(&text.replace(is_unprintable, "{{.+}}")).replace("{{{", "{{[{]}}{{")
    }

    /// Whether `word` and a colon would read as a directive.
    pub fn is_reserved(&self, word: &str) -> bool {
        !self.defused(&format!("{word}:")).ends_with(':')
    }

    /// Disguises anything that reads as a directive.
    fn defused(&self, text: &str) -> String {
        let mut result = String::with_capacity(text.len());
        for part in text.split_inclusive(':') {
            let head = part.strip_suffix(':').unwrap_or("");
            let word = &head[head.len()
                - head.bytes().rev().take_while(|&byte| is_word(byte) || byte == b'-').count()..];
            let names_prefix = |prefix: &String| {
                word.strip_prefix(prefix)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            };
            match LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword))
                || self.reserved.iter().any(names_prefix)
            {
                true => result.extend([head, "{{:}}"]),
                false => result.push_str(part),
            }
        }
        // The tool reads the test too, and may split it at a marker or look for expected diagnostics.
        static FOR_TOOL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(//)( -----)|(expected)(-(?:error|warning|remark|note))")
                .expect("a valid regex")
        });
        FOR_TOOL.replace_all(&result, "{{$1$3}}$2$4").replace("END.", "END{{[.]}}")
    }
}

/// Whether a hexadecimal number looks like a mask or a small constant, not an address.
fn is_round(digits: &str) -> bool {
    let significant = digits.trim_start_matches('0');
    significant.len() < 7 || significant.bytes().collect::<HashSet<_>>().len() < 4
}
