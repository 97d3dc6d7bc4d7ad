//! The options of LLVM's update scripts, which come from the command line and from `UTC_ARGS`
//! comments, and which the banner records.

use alight_test_text::command::shell_quoted;

use crate::scan::unquoted;

/// The newest format version that the generators know.
pub(crate) const NEWEST_VERSION: u32 = 7;
/// The format version of a test that has no banner yet, where nothing shows that its LLVM is newer.
pub(crate) const NEW_TEST_VERSION: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Tool,
    Binary,
    Clang,
    Opt,
    LlvmBin,
    ClangArgs,
    Function,
    Functions,
    PreserveNames,
    FunctionSignature,
    ScrubAttributes,
    CheckAttributes,
    CheckGlobals,
    CheckInstComments,
    ResetVariableNames,
    ExtraScrub,
    X86ExtraScrub,
    ScrubStackPointer,
    KeepStackPointer,
    ScrubRip,
    KeepRip,
    KeepMemoryShuffles,
    DefaultMarch,
    PrintFixedStack,
    Unique,
    Sort,
    Filter,
    FilterOut,
    FilterOutAfter,
    IncludeGeneratedFuncs,
    UpdateOnly,
    ForceUpdate,
    Verbose,
    Enable,
    Disable,
    ReplaceValueRegex,
    NamePrefix,
    GlobalValueRegex,
    GlobalHexValueRegex,
    NoUnusedPrefixes,
    Version,
}

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    /// Nothing, and it withdraws another option.
    Back(Key),
    One(&'static str),
    /// A regex each time that it is given; the order among such options counts.
    EachTime,
    Regexes,
}

#[rustfmt::skip]
const TABLE: &[(Key, &str, Takes, &str)] = {
    use {Key::*, Takes::*};
    &[
    (Tool, "tool", One("NAME"), "Generate from this tool's RUN lines"),
    (Binary, "tool-binary", One("PATH"), "Run this program where RUN lines name the tool"),
    (Clang, "clang", One("PATH"), "Clang: run this program for %clang and its kin"),
    (Opt, "opt", One("PATH"), "Clang: run this program for opt"),
    (LlvmBin, "llvm-bin", One("FOLDER"), "Clang: take clang and opt from this folder"),
    (ClangArgs, "clang-args", One("WORDS"), "Clang: add these arguments, as in --clang-args=-v"),
    (Function, "function", One("NAME"), "Update only this function"),
    (Functions, "functions", Regexes, "Clang: check only the functions with these names"),
    (PreserveNames, "preserve-names", Nothing, "IR: match value names literally"),
    (FunctionSignature, "function-signature", Nothing, "IR: check arguments (always, from version 2)"),
    (ScrubAttributes, "scrub-attributes", Nothing, "IR: leave out attribute groups at the ends of lines"),
    (CheckAttributes, "check-attributes", Nothing, "IR: check the `Function Attrs` comment"),
    (CheckGlobals, "check-globals", One("WHICH"), "IR: check globals, attribute groups and metadata: none, smart or all"),
    (CheckInstComments, "check-inst-comments", Nothing, "IR: check comments inside functions"),
    (ResetVariableNames, "reset-variable-names", Nothing, "IR: name variables afresh, whatever the diff"),
    (ExtraScrub, "extra_scrub", Nothing, "Assembly: recorded in the banner; has no other effect"),
    (X86ExtraScrub, "x86_extra_scrub", Nothing, "Clang: recorded in the banner; has no other effect"),
    (ScrubStackPointer, "x86_scrub_sp", Back(KeepStackPointer), "x86: match any stack offset (default)"),
    (KeepStackPointer, "no_x86_scrub_sp", Nothing, "x86: check stack offsets"),
    (ScrubRip, "x86_scrub_rip", Nothing, "x86: match any RIP-relative symbol"),
    (KeepRip, "no_x86_scrub_rip", Back(ScrubRip), "x86: check RIP-relative symbols (default)"),
    (KeepMemoryShuffles, "no_x86_scrub_mem_shuffle", Nothing, "x86: check the operands of shuffles from memory"),
    (DefaultMarch, "default-march", One("ARCH"), "Assembly: the target of a test that names none"),
    (PrintFixedStack, "print-fixed-stack", Nothing, "MIR: check `fixedStack`"),
    (Unique, "unique", Nothing, "llvm-mc: remove the paragraphs that repeat an instruction"),
    (Sort, "sort", Nothing, "llvm-mc: sort the paragraphs by their instructions"),
    (Filter, "filter", EachTime, "Check only the lines that match; the first matching filter decides"),
    (FilterOut, "filter-out", EachTime, "Do not check the lines that match"),
    (FilterOutAfter, "filter-out-after", EachTime, "Check each function only up to the first line that matches"),
    (IncludeGeneratedFuncs, "include-generated-funcs", Nothing, "Check every function of the output, at the end of the file"),
    (UpdateOnly, "update-only", Nothing, "Skip tests that have no banner"),
    (ForceUpdate, "force-update", Nothing, "Take over a test that another generator wrote"),
    (Verbose, "verbose", Nothing, "Also list the tests that did not change"),
    (Enable, "enable", Back(Disable), "Generate checks from here on"),
    (Disable, "disable", Nothing, "Leave the test as it is from here on"),
    (ReplaceValueRegex, "replace-value-regex", Regexes, "IR: write these regexes in place of what they match"),
    (NamePrefix, "prefix-filecheck-ir-name", One("TEXT"), "IR: put before names such as %tmp1, which clash with %1"),
    (GlobalValueRegex, "global-value-regex", Regexes, "IR: check only the globals with these names"),
    (GlobalHexValueRegex, "global-hex-value-regex", Regexes, "IR: write the integers of these globals in hexadecimal"),
    (NoUnusedPrefixes, "no-generate-body-for-unused-prefixes", Nothing, "Do not list unused prefixes at the end of the file"),
    (Version, "version", One("N"), "The format version, where the banner gives none"),
    ]
};

/// What every banner records, after its generator's own options.
const RECORDED_BY_ALL: &[Key] = &[
    Key::Filter,
    Key::IncludeGeneratedFuncs,
    Key::Disable,
    Key::ReplaceValueRegex,
    Key::NamePrefix,
    Key::GlobalValueRegex,
    Key::GlobalHexValueRegex,
    Key::NoUnusedPrefixes,
    Key::Version,
];

impl Key {
    /// As a command line has it.
    pub fn flag(self) -> String {
        format!("--{}", self.row().0)
    }

    fn row(self) -> (&'static str, Takes) {
        let row = TABLE.iter().find(|row| row.0 == self);
        row.map(|row| (row.1, row.2)).expect("every key is in the table")
    }
}

/// How many values follow an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Values {
    /// It is a flag.
    None,
    /// One.
    One,
    /// One or none.
    Optional,
    /// One each time that it is given, which may start with a dash.
    OneEachTime,
    /// One or more.
    Several,
}

/// One option of LLVM's scripts, for a program that offers it on its own command line.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ScriptOption {
    /// Without its dashes.
    pub name: &'static str,
    /// Its other names.
    pub aliases: &'static [&'static str],
    /// Its short form.
    pub letter: Option<char>,
    /// How many values it takes.
    pub values: Values,
    /// What help calls a value.
    pub value_name: &'static str,
    /// One line about it.
    pub help: &'static str,
    key: Key,
}

impl ScriptOption {
    /// Every option, in the order in which help lists them.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|&(key, name, takes, help)| {
            let (values, value_name) = match takes {
                Takes::Nothing | Takes::Back(_) => (Values::None, ""),
                Takes::One(name) if key == Key::CheckGlobals => (Values::Optional, name),
                Takes::One(name) => (Values::One, name),
                Takes::EachTime => (Values::OneEachTime, "REGEX"),
                Takes::Regexes => (Values::Several, "REGEX"),
            };
            let letter = match key {
                Key::PreserveNames => Some('p'),
                Key::UpdateOnly => Some('u'),
                Key::Verbose => Some('v'),
                _ => None,
            };
            let aliases: &[&str] = if key == Key::Binary {
                &["opt-binary", "llc-binary", "llvm-mca-binary", "llvm-mc-binary"]
            } else {
                &[]
            };
            Self { name, aliases, letter, values, value_name, help, key }
        })
    }

    /// The option that `word` names, perhaps by no more than the start of its name.
    fn named(word: &str) -> Option<Self> {
        let Some(start) = word.strip_prefix("--") else {
            let letter = word.strip_prefix('-')?.parse().ok()?;
            return Self::all().find(|option| option.letter == Some(letter));
        };
        let with = |fits: &dyn Fn(&str) -> bool| {
            let mut fitting = Self::all()
                .filter(|option| fits(option.name) || option.aliases.iter().any(|name| fits(name)));
            fitting.next().filter(|_| fitting.next().is_none())
        };
        with(&|name| name == start).or_else(|| with(&|name| name.starts_with(start)))
    }
}

/// Options of LLVM's `update_*_test_checks.py` scripts, in the order given.
#[derive(Clone, Debug, Default)]
pub struct ScriptOptions {
    given: Vec<(Key, Vec<String>)>,
}

impl ScriptOptions {
    /// Whether `--verbose` was given.
    pub fn verbose(&self) -> bool {
        self.has(Key::Verbose)
    }

    /// Whether `--tool-binary` or one of its kin says which program to run.
    pub fn names_binary(&self) -> bool {
        [Key::Binary, Key::Clang, Key::LlvmBin].into_iter().any(|key| self.has(key))
    }

    pub(crate) fn with_version(&self, version: u32) -> Self {
        self.then(&ScriptOptions { given: vec![(Key::Version, vec![version.to_string()])] })
    }

    /// The options of a line's `UTC_ARGS:`, if it has one.
    pub(crate) fn in_comment(line: &str) -> Option<Result<Self, String>> {
        const KEY: &str = "UTC_ARGS:";
        // Nearly every line lacks it, and `contains` is the quickest to say so.
        line.contains(KEY).then(|| {
            Self::parse(line.rsplit(KEY).next().unwrap_or_default())
                .map_err(|cause| format!("{KEY} {cause}"))
        })
    }

    /// Reads options as a banner has them after `UTC_ARGS:`, such as `--version 5 --filter "a b"`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut words =
            split_words(text).ok_or("a quotation is not closed")?.into_iter().peekable();
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once('=').unzip();
            let option = ScriptOption::named(name.unwrap_or(&word))
                .ok_or_else(|| format!("unexpected argument '{word}'"))?;
            let most = match option.values {
                _ if attached.is_some() => 0,
                Values::None => 0,
                Values::Several => usize::MAX,
                _ => 1,
            };
            let is_value =
                |word: &String| option.values == Values::OneEachTime || !word.starts_with('-');
            let following = std::iter::from_fn(|| words.next_if(is_value)).take(most);
            options
                .add(option, attached.map(str::to_owned).into_iter().chain(following).collect())?;
        }
        Ok(options)
    }

    /// Gives `option`, after those so far. The error says what is wrong with its `values`.
    pub fn add(&mut self, option: ScriptOption, mut values: Vec<String>) -> Result<(), String> {
        let ScriptOption { key, name, .. } = option;
        if key == Key::CheckGlobals && values.is_empty() {
            values.push("all".to_owned());
        }
        let is_version =
            |text: &str| text.parse().is_ok_and(|it| (1..=NEWEST_VERSION).contains(&it));
        let cause = match (key, values.first().map(String::as_str)) {
            (_, None) if option.values != Values::None => "it needs a value".to_owned(),
            (_, Some(_)) if option.values == Values::None => "it takes no value".to_owned(),
            (Key::Version, Some(text)) if !is_version(text) => {
                format!("{text} is not in 1..={NEWEST_VERSION}")
            }
            (Key::CheckGlobals, Some(text)) if !["none", "smart", "all"].contains(&text) => {
                format!("{text} is not none, smart or all")
            }
            _ => {
                self.given.push((key, values));
                return Ok(());
            }
        };
        Err(format!("--{name}: {cause}"))
    }

    /// These options, overridden by `later`.
    pub(crate) fn then(&self, later: &Self) -> Self {
        let mut given = self.given.clone();
        for setting in &later.given {
            match setting.0.row().1 {
                Takes::Back(withdrawn) => given.retain(|(key, _)| *key != withdrawn),
                _ if given.contains(setting) && is_filter(setting.0) => {}
                _ => given.push(setting.clone()),
            }
        }
        ScriptOptions { given }
    }

    pub(crate) fn with(&self, key: Key) -> Self {
        let given = vec![(key, Vec::new())];
        self.then(&ScriptOptions { given })
    }

    pub(crate) fn without(&self, key: Key) -> Self {
        ScriptOptions { given: self.given.iter().filter(|it| it.0 != key).cloned().collect() }
    }

    pub(crate) fn has(&self, key: Key) -> bool {
        self.given.iter().any(|setting| setting.0 == key)
    }

    pub(crate) fn values(&self, key: Key) -> &[String] {
        let last = self.given.iter().rfind(|setting| setting.0 == key);
        last.map_or(&[], |setting| &setting.1)
    }

    pub(crate) fn value(&self, key: Key) -> Option<&str> {
        self.values(key).first().map(String::as_str)
    }

    pub(crate) fn filters(&self) -> impl Iterator<Item = (Key, &str)> {
        let filters = self.given.iter().filter(|setting| is_filter(setting.0));
        filters.map(|(key, values)| (*key, unquoted(&values[0])))
    }

    pub(crate) fn version(&self) -> u32 {
        let version = self.value(Key::Version).and_then(|text| text.parse().ok());
        version.unwrap_or(1)
    }

    pub(crate) fn checks_signatures(&self) -> bool {
        self.version() >= 2 || self.has(Key::FunctionSignature)
    }

    /// `none`, `smart` or `all`.
    pub(crate) fn checked_globals(&self) -> &str {
        self.value(Key::CheckGlobals).unwrap_or(self.default_globals())
    }

    fn default_globals(&self) -> &'static str {
        if self.version() < 4 { "none" } else { "smart" }
    }

    /// The end of the banner, for a generator whose own options are `own`.
    pub(crate) fn recorded(&self, own: &[Key]) -> String {
        let keys = own.iter().chain(RECORDED_BY_ALL);
        let words: Vec<String> = keys.flat_map(|&key| self.spelling(key)).collect();
        if words.is_empty() {
            return String::new();
        }
        format!(" UTC_ARGS: {}", words.join(" "))
    }

    /// How the banner records `key`: not at all if it has its default.
    fn spelling(&self, key: Key) -> Vec<String> {
        let flag = Key::flag;
        let quoted = |regex: &str| format!("\"{}\"", unquoted(regex));
        let values = self.values(key).iter();
        match (key, self.value(key)) {
            (Key::Filter, _) => {
                let filters = self.filters();
                filters.flat_map(|(key, regex)| [flag(key), quoted(regex)]).collect()
            }
            _ if !self.has(key) => vec![],
            (Key::Version, _) if self.version() == 1 => vec![],
            (Key::Tool, Some("opt")) | (Key::NamePrefix, Some("")) => vec![],
            (Key::FunctionSignature, _) if self.version() >= 2 => vec![],
            (Key::CheckGlobals, Some(which)) if which == self.default_globals() => vec![],
            (Key::CheckGlobals, Some("all")) if self.version() < 4 => vec![flag(key)],
            (Key::ClangArgs, Some(words)) => vec![format!("{}={}", flag(key), shell_quoted(words))],
            (Key::PreserveNames, _) => vec!["-p".to_owned()],
            _ if matches!(key.row().1, Takes::Regexes) => {
                let regexes = values.map(|regex| quoted(regex));
                std::iter::once(flag(key)).chain(regexes).collect()
            }
            _ => std::iter::once(flag(key)).chain(values.cloned()).collect(),
        }
    }
}

fn is_filter(key: Key) -> bool {
    matches!(key, Key::Filter | Key::FilterOut | Key::FilterOutAfter)
}

/// Splits as Python's `shlex` does. Unlike a shell, that keeps `\$` inside double quotes, which
/// the regexes in banners rely on.
fn split_words(text: &str) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        let word = words.last_mut()?;
        match (quote, next) {
            (None, '"' | '\'') => quote = Some(next),
            (Some(open), _) if open == next => quote = None,
            (None, '\\') => word.push(chars.next()?),
            (Some('"'), '\\') => {
                word.push(chars.next_if(|c| matches!(c, '"' | '\\')).unwrap_or(next))
            }
            (None, ' ' | '\t') => words.push(String::new()),
            _ => word.push(next),
        }
    }
    words.retain(|word| !word.is_empty());
    quote.is_none().then_some(words)
}
