//! The record of one call, and the steps that fill it in.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use bstr::{BStr, BString, ByteSlice};

use super::Host;
use super::arguments::{Arguments, Dump};
use crate::diagnostic::{Diagnostic, message};
use crate::explain::{Explanation, explain_report};
use crate::{CheckFile, Error, FailureKind, Input, Options, Report, matching, parse};

/// One call of FileCheck: what it was asked, what it read, and what became of each directive.
///
/// Whatever the call did not get as far as is `None`.
pub struct Call {
    pub(super) words: Vec<OsString>,
    pub(super) arguments: Arguments,
    check_text: Option<Arc<Vec<u8>>>,
    check_file: Option<CheckFile>,
    input: Option<Arc<Input>>,
    report: Option<Report>,
    error: Option<Error>,
    explanation: OnceLock<Explanation>,
    /// Whether the host cut the call short, in which case checking must not be repeated.
    pub(super) stopped: bool,
}

impl Call {
    fn new(words: &[OsString], arguments: Arguments) -> Self {
        let words = words.to_vec();
        Self {
            words,
            arguments,
            check_text: None,
            check_file: None,
            input: None,
            report: None,
            error: None,
            explanation: OnceLock::new(),
            stopped: false,
        }
    }

    pub(super) fn make(
        words: &[OsString],
        arguments: Result<Arguments, Error>,
        host: &mut dyn Host,
    ) -> Self {
        let mut call = Self::new(words, Arguments::default());
        let result = arguments.and_then(|arguments| {
            call.arguments = arguments;
            call.execute(host)
        });
        call.error = result.err();
        call
    }

    fn execute(&mut self, host: &mut dyn Host) -> Result<(), Error> {
        let arguments = &self.arguments;
        if arguments.about.is_some() || arguments.dump == Some(Dump::Help) {
            return Ok(());
        }
        let path =
            arguments.check_path().ok_or_else(|| Error::plain("<check-file> not specified"))?;
        validate_defines(&arguments.options)?;
        parse::validate_prefixes(&arguments.options)?;

        let text = read(host, Some(path).filter(|path| path.as_os_str() != "-"))
            .map_err(|cause| unreadable("check", self.check_name(), &cause))?;
        let text = self.check_text.insert(Arc::new(text));
        let file = &*self.check_file.insert(parse::parse(Arc::clone(text), &arguments.options)?);

        let name = input_name(arguments);
        let input = read(host, arguments.input_path())
            .map_err(|cause| unreadable("input", name, &cause))?;
        let input = self.input.insert(Arc::new(Input::new(input, &arguments.options)));
        require_input(input, arguments, &self.words)?;
        let report = self.report.insert(matching::check(file, input, &|| host.should_stop()));
        self.stopped = is_abandoned(report) && host.should_stop();
        Ok(())
    }

    /// The same call on the same input under other options, such as fewer prefixes. The input keeps
    /// the whitespace that the first call gave it.
    pub fn with_options(&self, options: Options) -> Self {
        self.repeat(Arguments { options, ..self.arguments.clone() }, self.check_text.clone())
    }

    /// The same call on the same input, as if the check file held `text`.
    pub fn with_check_text(&self, text: impl Into<Vec<u8>>) -> Self {
        self.repeat(self.arguments.clone(), Some(Arc::new(text.into())))
    }

    fn repeat(&self, arguments: Arguments, check_text: Option<Arc<Vec<u8>>>) -> Self {
        let mut call =
            Self { check_text, input: self.input.clone(), ..Self::new(&self.words, arguments) };
        call.error = call.check_again().err();
        call
    }

    fn check_again(&mut self) -> Result<(), Error> {
        let unread =
            |what| Error::plain(format!("error: the call to be repeated never read its {what}"));
        let text = self.check_text.clone().ok_or_else(|| unread("check file"))?;
        let file = self.check_file.insert(parse::parse(text, &self.arguments.options)?);
        let input = self.input.as_ref().ok_or_else(|| unread("input"))?;
        require_input(input, &self.arguments, &self.words)?;
        self.report = Some(file.check(input));
        Ok(())
    }

    /// 0 if the checks hold; 1 if they do not, or an option is bad; 2 if they could not be made.
    pub fn exit_code(&self) -> u8 {
        match (&self.error, &self.report) {
            (Some(error), _) => error.exit_code,
            (None, Some(report)) if is_abandoned(report) => 2,
            (None, Some(report)) => u8::from(!report.passed()),
            (None, None) => 0,
        }
    }

    /// The command line, with `FILECHECK_OPTS` applied.
    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    /// Short for [`Arguments::options`].
    pub fn options(&self) -> &Options {
        &self.arguments.options
    }

    /// The check file's bytes, even if they did not parse.
    pub fn check_text(&self) -> Option<&[u8]> {
        self.check_text.as_deref().map(Vec::as_slice)
    }

    /// The directives.
    pub fn check_file(&self) -> Option<&CheckFile> {
        self.check_file.as_ref()
    }

    /// The input.
    pub fn input(&self) -> Option<&Input> {
        self.input.as_deref()
    }

    /// What became of each directive.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// What kept the directives from being tried.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Every mismatch. None unless the call got as far as finding that its checks do not hold.
    pub fn explain(&self) -> Option<Explanation> {
        let report = self.report().filter(|_| self.exit_code() == 1)?;
        let (file, input) = (self.check_file()?, self.input()?);
        Some(self.explanation.get_or_init(|| explain_report(file, input, report)).clone())
    }

    pub(crate) fn check_name(&self) -> &BStr {
        self.arguments.check_path().map_or("".into(), path_bytes)
    }

    pub(crate) fn input_name(&self) -> &BStr {
        input_name(&self.arguments)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("words", &self.words)
            .field("exit_code", &self.exit_code())
            .finish_non_exhaustive()
    }
}

fn is_abandoned(report: &Report) -> bool {
    report.failures().last().is_some_and(|failure| failure.kind == FailureKind::Abandoned)
}

fn path_bytes(path: &Path) -> &BStr {
    path.as_os_str().as_encoded_bytes().as_bstr()
}

fn input_name(arguments: &Arguments) -> &BStr {
    arguments.input_path().map_or("<stdin>".into(), path_bytes)
}

fn read(host: &mut dyn Host, path: Option<&Path>) -> io::Result<Vec<u8>> {
    match path {
        Some(path) => host.read_file(path),
        None => host.read_stdin(),
    }
}

fn unreadable(role: &str, name: &BStr, cause: &io::Error) -> Error {
    let cause = cause.to_string();
    // Rust adds the error's number to the system's text, which tests match to the end of the line.
    let cause = cause.split(" (os error ").next().unwrap_or_default();
    Error::plain(message!("Could not open ", role, " file '", name, "': ", cause))
}

fn validate_defines(options: &Options) -> Result<(), Error> {
    let complain = |define: &Vec<u8>| {
        let missing = match define.find_byte(b'=') {
            None => "equal sign",
            Some(0) => "variable name",
            Some(_) => return None,
        };
        Some(Diagnostic::plain(message!(
            "Missing ",
            missing,
            " in command-line definition '-D",
            define,
            "'"
        )))
    };
    let complaints: Vec<_> = options.defines.iter().filter_map(complain).collect();
    if complaints.is_empty() { Ok(()) } else { Err(Error::new(complaints)) }
}

/// Empty input usually means that the tool before the pipe crashed, so it passes no check.
fn require_input(input: &Input, arguments: &Arguments, words: &[OsString]) -> Result<(), Error> {
    if arguments.allow_empty || !input.text().is_empty() {
        return Ok(());
    }
    let command: BString = bstr::join(" ", words.iter().map(|word| word.as_encoded_bytes())).into();
    Err(Error::new(vec![
        Diagnostic::plain(message!("FileCheck error: '", input_name(arguments), "' is empty.")),
        Diagnostic::plain(message!("FileCheck command line:  ", command)),
    ]))
}
