//! FileCheck's command line, in all the spellings that LLVM's option parser allows.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::words::to_path;
use crate::diagnostic::{Diagnostic, message};
use crate::matching::Verbosity;
use crate::render::DumpFilter;
use crate::{Error, Options};

/// `--dump-input`. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dump {
    Never,
    Fail,
    Always,
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum About {
    Usage,
    Version,
}

/// A parsed command line.
///
/// ```
/// use alight_filecheck::command::Arguments;
///
/// let words = ["FileCheck", "test.ll", "-check-prefixes", "ALL,AVX"].map(Into::into);
/// let arguments = Arguments::parse(&words)?;
/// assert_eq!(arguments.options().prefixes(), ["ALL", "AVX"]);
/// assert_eq!(arguments.check_path(), Some("test.ll".as_ref()));
/// # Ok::<(), alight_filecheck::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub(super) options: Options,
    pub(super) check_path: Option<PathBuf>,
    pub(super) input_path: Option<PathBuf>,
    pub(super) allow_empty: bool,
    pub(super) diff: bool,
    pub(super) verbose: bool,
    pub(super) very_verbose: bool,
    pub(super) dump: Option<Dump>,
    pub(super) dump_filter: Option<DumpFilter>,
    pub(super) dump_context: Option<u32>,
    pub(super) color: Option<bool>,
    pub(super) about: Option<About>,
}

/// How an option is given, and what it does. An error is the end of LLVM's message.
#[derive(Clone, Copy)]
enum Action {
    /// Alone, or with `=` and a truth value.
    Switch(fn(&mut Arguments, bool)),
    /// With a value after `=` or in the next word.
    Value(fn(&mut Arguments, &[u8]) -> Result<(), BString>),
    About(About),
}

const OPTIONS: &[(&str, Action)] = &[
    ("check-prefix", Action::Value(|a, value| add_names(&mut a.options.check_prefixes, [value]))),
    (
        "check-prefixes",
        Action::Value(|a, list| add_names(&mut a.options.check_prefixes, list.split_str(","))),
    ),
    (
        "comment-prefixes",
        Action::Value(|a, list| add_names(&mut a.options.comment_prefixes, list.split_str(","))),
    ),
    ("implicit-check-not", Action::Value(Arguments::add_implicit_check)),
    ("input-file", Action::Value(Arguments::set_input)),
    ("dump-input", Action::Value(Arguments::set_dump)),
    ("dump-input-filter", Action::Value(Arguments::set_dump_filter)),
    ("dump-input-context", Action::Value(Arguments::set_dump_context)),
    ("allow-empty", Action::Switch(|a, on| a.allow_empty = on)),
    ("allow-unused-prefixes", Action::Switch(|a, on| a.options.allow_unused_prefixes = on)),
    (
        "allow-deprecated-dag-overlap",
        Action::Switch(|a, on| a.options.allow_deprecated_dag_overlap = on),
    ),
    ("enable-var-scope", Action::Switch(|a, on| a.options.enable_var_scope = on)),
    ("ignore-case", Action::Switch(|a, on| a.options.ignore_case = on)),
    ("match-full-lines", Action::Switch(|a, on| a.options.match_full_lines = on)),
    ("strict-whitespace", Action::Switch(|a, on| a.options.strict_whitespace = on)),
    ("diff", Action::Switch(|a, on| a.diff = on)),
    ("color", Action::Switch(|a, on| a.color = Some(on))),
    ("v", Action::Switch(|a, on| a.verbose = on)),
    ("vv", Action::Switch(|a, on| a.very_verbose = on)),
    ("h", Action::About(About::Usage)),
    ("help", Action::About(About::Usage)),
    ("help-hidden", Action::About(About::Usage)),
    ("help-list", Action::About(About::Usage)),
    ("help-list-hidden", Action::About(About::Usage)),
    ("version", Action::About(About::Version)),
];

impl Arguments {
    /// Parses `args`, which start with the program's name, leaving out `FILECHECK_OPTS` and `@FILE`s.
    ///
    /// # Errors
    /// An unknown option, a bad value or a second check file.
    pub fn parse(args: &[OsString]) -> Result<Self, Error> {
        let (program, words) = split_program(args);
        Parser::new(program, &to_bytes(words)).finish()
    }

    /// The options that bear on the verdict.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The check file as it was named.
    pub fn check_path(&self) -> Option<&Path> {
        self.check_path.as_deref()
    }

    /// What `--input-file` named. None is standard input.
    pub fn input_path(&self) -> Option<&Path> {
        self.input_path.as_deref()
    }

    /// What `--color` asked for, if it was given.
    pub fn color(&self) -> Option<bool> {
        self.color
    }

    pub(super) fn verbosity(&self) -> Verbosity {
        match (self.very_verbose, self.verbose) {
            (true, _) => Verbosity::Everything,
            (false, true) => Verbosity::Matches,
            (false, false) => Verbosity::Errors,
        }
    }

    fn add_implicit_check(&mut self, pattern: &[u8]) -> Result<(), BString> {
        self.options.implicit_check_not.push(pattern.to_vec());
        Ok(())
    }

    fn set_input(&mut self, name: &[u8]) -> Result<(), BString> {
        self.input_path = (name != b"-").then(|| to_path(name));
        Ok(())
    }

    fn set_dump(&mut self, name: &[u8]) -> Result<(), BString> {
        let choices = [
            ("never", Dump::Never),
            ("fail", Dump::Fail),
            ("always", Dump::Always),
            ("help", Dump::Help),
        ];
        self.dump = self.dump.max(Some(choose(&choices, name)?));
        Ok(())
    }

    fn set_dump_filter(&mut self, name: &[u8]) -> Result<(), BString> {
        let choices = [
            ("error", DumpFilter::Error),
            ("annotation", DumpFilter::Annotation),
            ("annotation-full", DumpFilter::AnnotationFull),
            ("all", DumpFilter::All),
        ];
        self.dump_filter = self.dump_filter.max(Some(choose(&choices, name)?));
        Ok(())
    }

    fn set_dump_context(&mut self, text: &[u8]) -> Result<(), BString> {
        let (marker, radix) = crate::numeric::radix_marker(text);
        let digits = text[marker..].to_str().ok().filter(|digits| !digits.starts_with('+'));
        let lines = digits.and_then(|digits| u32::from_str_radix(digits, radix).ok());
        let lines =
            lines.ok_or_else(|| message!("'", text, "' value invalid for uint argument!"))?;
        self.dump_context = self.dump_context.max(Some(lines));
        Ok(())
    }
}

fn add_names<'a>(
    list: &mut Vec<String>,
    names: impl IntoIterator<Item = &'a [u8]>,
) -> Result<(), BString> {
    list.extend(names.into_iter().map(|name| name.to_str_lossy().into_owned()));
    Ok(())
}

fn choose<T: Copy>(choices: &[(&str, T)], name: &[u8]) -> Result<T, BString> {
    let chosen = choices.iter().find(|(known, _)| known.as_bytes() == name);
    chosen
        .map(|&(_, value)| value)
        .ok_or_else(|| message!("Cannot find option named '", name, "'!"))
}

pub(super) fn split_program(args: &[OsString]) -> (&[u8], &[OsString]) {
    args.split_first()
        .map_or((b"FileCheck", &[]), |(program, rest)| (program.as_encoded_bytes(), rest))
}

pub(super) fn to_bytes(words: &[OsString]) -> Vec<Vec<u8>> {
    words.iter().map(|word| word.as_encoded_bytes().to_vec()).collect()
}

pub(super) struct Parser<'a> {
    program: &'a [u8],
    words: std::slice::Iter<'a, Vec<u8>>,
    arguments: Arguments,
    complaints: Vec<BString>,
    pub(super) saw_unknown_option: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(program: &'a [u8], words: &'a [Vec<u8>]) -> Self {
        let mut parser = Self {
            program,
            words: words.iter(),
            arguments: Arguments::default(),
            complaints: vec![],
            saw_unknown_option: false,
        };
        let mut positional = Vec::new();
        while let Some(word) = parser.words.next() {
            match &word[..] {
                b"--" => positional.extend(parser.words.by_ref()),
                [b'-', b'-', option @ ..] | [b'-', option @ ..] if !option.is_empty() => {
                    parser.option(word, option)
                }
                _ => positional.push(word),
            }
        }
        if positional.len() > 1 {
            let advice =
                message!("Can specify at most 1 positional arguments: See: ", program, " --help");
            parser.complaints.push(message!("Too many positional arguments specified!\n", advice));
        }
        parser.arguments.check_path =
            positional.first().filter(|name| !name.is_empty()).map(|name| to_path(name));
        parser
    }

    pub(super) fn finish(self) -> Result<Arguments, Error> {
        if self.complaints.is_empty() || self.arguments.about.is_some() {
            return Ok(self.arguments);
        }
        let name = self
            .program
            .rsplit(|byte| std::path::is_separator(char::from(*byte)))
            .next()
            .unwrap_or_default();
        let diagnostics =
            self.complaints.iter().map(|text| Diagnostic::plain(message!(name, ": ", text)));
        Err(Error { exit_code: 1, ..Error::new(diagnostics.collect()) })
    }

    /// `option` is `word` without its dashes.
    fn option(&mut self, word: &[u8], option: &'a [u8]) {
        let (name, value) =
            option.split_once_str("=").map_or((option, None), |(name, value)| (name, Some(value)));
        if let Some(&(name, action)) = OPTIONS.iter().find(|(known, _)| known.as_bytes() == name) {
            if let Err(complaint) = self.act(action, value) {
                self.complaints.push(message!("for the ", dashed(name), " option: ", complaint));
            }
        } else if option == b"D" {
            self.complaints.push("for the -D option: requires a value!".into());
        } else if let Some(definition) = option.strip_prefix(b"D") {
            self.arguments.options.defines.push(definition.to_vec());
        } else if option.iter().all(|letter| b"vh".contains(letter)) {
            option.chunks(1).for_each(|letter| self.option(word, letter));
        } else {
            self.unknown_option(word, name, value);
        }
    }

    fn act(&mut self, action: Action, value: Option<&'a [u8]>) -> Result<(), BString> {
        match (action, value) {
            (Action::Switch(set), None | Some(b"" | b"1" | b"true" | b"True" | b"TRUE")) => {
                set(&mut self.arguments, true)
            }
            (Action::Switch(set), Some(b"0" | b"false" | b"False" | b"FALSE")) => {
                set(&mut self.arguments, false)
            }
            (Action::Switch(_), Some(other)) => {
                return Err(message!(
                    "'",
                    other,
                    "' is invalid value for boolean argument! Try 0 or 1"
                ));
            }
            (Action::Value(set), _) => {
                let value = value
                    .or_else(|| self.words.next().map(Vec::as_slice))
                    .ok_or("requires a value!")?;
                set(&mut self.arguments, value)?;
            }
            (Action::About(about), None) => _ = self.arguments.about.get_or_insert(about),
            (Action::About(_), Some(value)) => {
                return Err(message!("does not allow a value! '", value, "' specified."));
            }
        }
        Ok(())
    }

    fn unknown_option(&mut self, word: &[u8], name: &[u8], value: Option<&[u8]>) {
        self.saw_unknown_option = true;
        self.complaints.push(message!(
            "Unknown command line argument '",
            word,
            "'.  Try: '",
            self.program,
            " --help'"
        ));
        let name = name.to_str_lossy();
        if let Some((nearest, _)) =
            OPTIONS.iter().min_by_key(|(known, _)| strsim::levenshtein(known, &name))
        {
            let value = value.map(|value| message!("=", value)).unwrap_or_default();
            self.complaints.push(message!("Did you mean '", dashed(nearest), value, "'?"));
        }
    }
}

fn dashed(name: &str) -> String {
    [if name.len() == 1 { "-" } else { "--" }, name].concat()
}
