//! Writes a piece of output as a pattern that will go on matching it, here and on other machines.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use alight_filecheck::Options;
use alight_test_text::keywords::keyword_lines;
use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::elements::SIGILS;
use crate::comment::{ANYTHING, LIT_KEYWORDS};
use crate::gate::{VERSION, is_round};
use crate::scan::{escape_pattern, is_name, is_word, span};

/// The variables that a directive can use.
#[derive(Default)]
pub(super) struct Variables {
    /// What each holds, with the sigil before it where a capture is written as `%[[X:.*]]`.
    values: HashMap<String, String>,
    /// For each such text, the latest variable of this `-LABEL` block to take it, and whether without its sigil.
    holders: HashMap<String, (String, bool)>,
}

impl Variables {
    pub fn new(options: &Options) -> Self {
        let mut variables = Self::default();
        for (name, value) in options.defines.iter().filter_map(|define| define.split_once_str("="))
        {
            variables.define(&name.to_str_lossy(), value, 0..value.len());
        }
        variables
    }

    pub fn enter_block(&mut self) {
        self.holders.clear();
    }

    pub fn define(&mut self, name: &str, output: &[u8], range: Range<usize>) {
        let has_sigil = output[..range.start].last().is_some_and(|byte| SIGILS.contains(byte));
        let text =
            output[range.start - usize::from(has_sigil)..range.end].to_str_lossy().into_owned();
        self.values.insert(name.to_owned(), text.clone());
        // A number or a single letter with no sigil is too likely to be a coincidence.
        if text.len() > 1 && text.parse::<f64>().is_err() {
            self.holders.insert(text, (name.to_owned(), has_sigil));
        }
    }

    /// `text` with a use of a variable for each whole name that one holds.
    fn put_into(&self, text: &str) -> String {
        let (mut result, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let sigil = usize::from(SIGILS.contains(&rest.as_bytes()[0]));
            let length = (sigil + span(&rest[sigil..], is_name).0.len()).max(first.len_utf8());
            let name;
            (name, rest) = rest.split_at(length);
            match self.holders.get(name).filter(|(holder, _)| self.values[holder] == name) {
                Some((holder, has_sigil)) => {
                    result.extend([&name[..usize::from(*has_sigil)], "[[", holder, "]]"])
                }
                None => result.push_str(name),
            }
        }
        result
    }
}

/// The pattern for a line that has no check yet.
pub(super) fn whole_line(
    line: &str,
    options: &Options,
    spelling: &Spelling,
    variables: &Variables,
) -> String {
    match if options.keeps_outer_blanks() { line } else { line.trim_ascii() } {
        // -EMPTY does not match a line of blanks.
        "" if !line.is_empty() => "{{^[[:blank:]]+$}}".to_owned(),
        text => spelling.line(text, variables),
    }
}

/// `pattern`, for new text on `line`, with a regex for each number by which LLVM IR refers to metadata or to
/// a group of attributes. Any other change may shift those.
pub(super) fn with_any_references(pattern: &str, line: &str) -> String {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^| )([#!])[0-9]+(,| |$)").expect("a valid regex"));
    // In assembly, `#4` is a constant.
    let is_ir = |sigil: &str| sigil == "!" || line.contains('@') && line.contains(") ");
    let generalize = |found: &Captures| match found.extract() {
        (_, [before, sigil, after]) if is_ir(sigil) => {
            [before, sigil, "{{[0-9]+}}", after].concat()
        }
        (whole, _) => whole.to_owned(),
    };
    REFERENCE.replace_all(pattern, generalize).into_owned()
}

/// Whether lit would act on the `new` pattern, and did not on the `old`.
pub(super) fn spells_keyword(new: &[u8], old: &[u8]) -> bool {
    keyword_lines(new).count() > keyword_lines(old).count()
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
        if cfg!(windows) {
            // Tools also print them with slashes, and escaped in a string.
            let spellings = |it: &String| [it.replace('\\', "/"), it.replace('\\', r"\\")];
            folders.extend(Vec::from_iter(folders.iter().flat_map(spellings)));
        }
        folders.retain(|folder| folder.len() > 1);
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        Spelling { folders, reserved: prefixes.map(str::to_owned).collect() }
    }

    /// For a line that no one has written a check for, whose paths, versions and addresses may be anything.
    pub(super) fn line(&self, text: &str, variables: &Variables) -> String {
        static UNSTABLE: LazyLock<Regex> = LazyLock::new(|| {
            let path = r#"(?<lead>^|[\s'"(=])(?:/[\w.+~-]+)+/"#;
            let hexadecimal = r"\b0x(?<number>[0-9a-f]{8,16})\b";
            Regex::new(&[path, hexadecimal, VERSION].join("|")).expect("a valid regex")
        });
        let generalize = |found: &Captures| match (found.name("lead"), found.name("version")) {
            (Some(lead), _) => [lead.as_str(), ANYTHING, "/"].concat(),
            (_, Some(version)) => found[0].replace(version.as_str(), "{{[0-9.]+}}"),
            _ if is_round(&found["number"]) => found[0].to_owned(),
            _ => "0x{{[0-9a-f]+}}".to_owned(),
        };
        UNSTABLE.replace_all(&self.words(text, variables), generalize).into_owned()
    }

    /// The same, where no variable holds any of its words.
    pub fn fresh_text(&self, text: &str) -> String {
        self.line(text, &Variables::default())
    }

    /// For text in which only the folders of this checkout may vary.
    pub fn text(&self, text: &str) -> String {
        self.words(text, &Variables::default())
    }

    /// For words that replace those of a hand-written check, which must be as strict as it was.
    pub(super) fn words(&self, text: &str, variables: &Variables) -> String {
        let text = variables.put_into(&escape_pattern(text));
        let text = self.folders.iter().fold(text, |text, folder| text.replace(folder, ANYTHING));
        // What is left of such a path has Windows's separator, which would fail anywhere else.
        static BELOW: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{\{\.\*\}\}(?:\\+[\w.+~-]+)*\\+").expect("a valid regex")
        });
        let text = if cfg!(windows) {
            BELOW.replace_all(&text, r"{{.*[/\\]}}").into_owned()
        } else {
            text
        };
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
