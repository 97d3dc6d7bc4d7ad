//! Finds the functions in printed IR and reduces each to the text that is checked.

use std::collections::HashSet;
use std::sync::LazyLock;

use alight_test_text::functions::{Header, header};
use fancy_regex::{NoExpand, Regex};

use super::tokens::{Context, Kind, Lexer};
use crate::generate::Job;
use crate::generate::filters::{Filters, stress_test_ending, user_regex};
use crate::generate::sharing::Listing;
use crate::options::Key;
use crate::problem::Problem;
use crate::scan::{self, BLANKS, is_word, unquoted};

pub(super) struct PrintedIr {
    name: String,
    /// The name as a label spells it.
    pub symbol: String,
    pub attributes: String,
    /// What stands between `define` and the name.
    pub result: String,
    pub signature: String,
    pub body: String,
    /// The whole body as printed, where options or an earlier comparison have altered `body`.
    printed: Option<String>,
    lexer: Lexer,
}

impl PrintedIr {
    fn printed(&self) -> &str {
        self.printed.as_deref().unwrap_or(&self.body)
    }
}

impl Listing for PrintedIr {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_blank(&self) -> bool {
        self.body.is_empty()
    }

    fn equals(&self, other: &Self) -> bool {
        (&self.attributes, &self.result, &self.signature, &self.body)
            == (&other.attributes, &other.result, &other.signature, &other.body)
    }

    fn length(&self) -> usize {
        1 + self.body.lines().count()
    }

    /// Comments are not checked, and arguments are captured whatever their names.
    fn reconcile(&self, later: &Self) -> Option<Self> {
        let locals = |text| {
            let tokens = self.lexer.tokens(text, Context::Function);
            tokens.filter(|token| token.kind.is_local())
        };
        let arguments = locals(&self.signature).chain(locals(&later.signature));
        let arguments: HashSet<&str> = arguments.map(|token| token.text).collect();
        let anonymous = |text: &str| {
            let mut rest = String::new();
            let mut done = 0;
            for token in self.lexer.tokens(text, Context::Function) {
                if matches!(token.kind, Kind::Value | Kind::Block) && arguments.contains(token.text)
                {
                    rest.push_str(&text[done..token.span.start]);
                    done = token.span.end;
                }
            }
            without_comments(&(rest + &text[done..]))
        };
        let agree = (&self.attributes, &self.result) == (&later.attributes, &later.result)
            && anonymous(&self.signature) == anonymous(&later.signature)
            && anonymous(self.printed()) == anonymous(later.printed());
        agree.then(|| PrintedIr {
            name: self.name.clone(),
            symbol: self.symbol.clone(),
            attributes: self.attributes.clone(),
            result: self.result.clone(),
            signature: later.signature.clone(),
            body: later.printed().to_owned(),
            printed: Some(self.printed().to_owned()),
            lexer: self.lexer,
        })
    }
}

pub(super) struct Reader<'a> {
    job: &'a Job<'a>,
    filters: &'a Filters,
    unstable_values: Vec<(&'a str, Regex)>,
}

impl<'a> Reader<'a> {
    pub fn new(job: &'a Job, filters: &'a Filters) -> Result<Self, Problem> {
        let patterns = job.options.values(Key::ReplaceValueRegex).iter();
        let unstable_values =
            patterns.map(|pattern| Ok((unquoted(pattern), user_regex(unquoted(pattern))?)));
        Ok(Reader {
            job,
            filters,
            unstable_values: unstable_values.collect::<Result<_, Problem>>()?,
        })
    }

    pub fn read(&self, output: &str) -> Result<Vec<PrintedIr>, Problem> {
        let mut functions = Vec::new();
        let mut previous = "";
        let mut rest = output;
        while let Some((line, after)) = rest.split_once('\n') {
            rest = after;
            if let Some(header) = self.header(line) {
                let Some(length) = body_length(after) else { break };
                functions.push(self.function(previous, &header, &after[..length])?);
                rest = &after[length..];
            } else if !line.trim_ascii().is_empty() {
                previous = line;
            }
        }
        Ok(functions)
    }

    fn header<'o>(&self, line: &'o str) -> Option<Header<'o>> {
        header(line).filter(|Header { is_llvm, symbol, signature, .. }| {
            *is_llvm
                && (self.job.corrects() || !symbol.written.starts_with('"'))
                && signature.starts_with('(')
                && signature.ends_with('{')
        })
    }

    fn function(&self, previous: &str, header: &Header, body: &str) -> Result<PrintedIr, Problem> {
        let options = self.job.options;
        let pattern = |text: &str| {
            let text = tidy(text, options.has(Key::ScrubAttributes));
            if self.job.escapes() { scan::escape_pattern(&text) } else { text }
        };
        let attributes = attribute_comment(previous).filter(|_| options.has(Key::CheckAttributes));
        let (result, signature) = match options.checks_signatures() {
            true => (header.result, pattern(header.signature)),
            false => ("", "(".to_owned()),
        };
        let mut function = PrintedIr {
            name: header.symbol.name().to_owned(),
            symbol: header.symbol.written.to_owned(),
            attributes: attributes.unwrap_or("").to_owned(),
            result: result.to_owned(),
            signature,
            body: pattern(&self.filters.apply(body)?),
            printed: None,
            lexer: Lexer::new(options.version()),
        };
        if let Some(ending) = stress_test_ending(&function.name, &function.body) {
            function.printed = Some(std::mem::replace(&mut function.body, ending));
        }
        for (written, regex) in &self.unstable_values {
            function.printed.get_or_insert_with(|| function.body.clone());
            function.body = generalized(written, regex, &function.body)?;
            if regex
                .find(&function.symbol)
                .is_ok_and(|found| found.is_some_and(|found| found.start() == 0))
            {
                function.symbol = generalized(written, regex, &function.symbol)?;
                function.name = function.symbol.clone();
            }
        }
        Ok(function)
    }
}

/// The length of the text before the line that closes a function.
fn body_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'}', bytes).find(|&at| {
        (at == 0 || bytes[at - 1] == b'\n') && matches!(bytes.get(at + 1), None | Some(b'\n'))
    })
}

/// The list in a `; Function Attrs:` comment. The script reads none that holds a string.
fn attribute_comment(line: &str) -> Option<&str> {
    let list = line.trim_ascii().strip_prefix("; Function Attrs: ")?;
    list.bytes().all(|byte| is_word(byte) || b" ():,".contains(&byte)).then_some(list)
}

/// `text` with each match of `regex` as it was `written`, its groups narrowed to what they took.
fn generalized(written: &str, regex: &Regex, text: &str) -> Result<String, Problem> {
    let mut result = text.to_owned();
    let mut done = HashSet::new();
    for found in regex.captures_iter(text).flatten() {
        let mut pattern = written.to_owned();
        for group in found.iter().skip(1).flatten() {
            let open = pattern.find('(');
            if let Some((open, length)) =
                open.and_then(|open| Some((open, pattern[open..].find(')')?)))
            {
                pattern.replace_range(open..=open + length, &regex::escape(group.as_str()));
            }
        }
        if done.insert(pattern.clone()) {
            let replacement = format!("{{{{{pattern}}}}}");
            let replaced = user_regex(&pattern)?
                .try_replacen(&result, 0, NoExpand(&replacement))
                .map(String::from);
            result =
                replaced.map_err(|error| Problem::new(format!("regex '{pattern}': {error}")))?;
        }
    }
    Ok(result)
}

/// One space between words and none at line ends, optionally without trailing attribute groups.
pub(in crate::generate) fn tidy(text: &str, without_groups: bool) -> String {
    let mut is_first = true;
    scan::map_lines(text, |line, out| {
        let (mut indent, mut words) = scan::split_indent(line);
        // The scripts lose the indentation before a word of one character.
        if words.chars().nth(1).is_some_and(|second| BLANKS.contains(&second)) {
            indent = &indent[..indent.len().min(usize::from(is_first))];
        }
        while without_groups
            && let Some((code, group)) = words.trim_end_matches(BLANKS).rsplit_once('#')
            && scan::is_number(group)
        {
            words = code;
        }
        is_first = false;
        scan::push_spaced(indent, words, out);
    })
}

pub(super) fn without_comment(line: &str) -> &str {
    line.split_once(';').map_or(line, |(code, _)| code.trim_ascii_end())
}

/// `text` without its comments and the blank space before them, for comparing.
pub(in crate::generate) fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, comment)) = rest.split_once(';') {
        code.push_str(before.trim_ascii_end());
        rest = &comment[comment.find('\n').unwrap_or(comment.len())..];
    }
    code + rest
}

/// A signature with its metadata attachments, other than `!dbg`, left to a wildcard.
pub(super) fn without_attachments(signature: &str) -> String {
    static ATTACHMENT: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"!([[:alpha:]_][[:word:]]*)( +![0-9]+)? *").expect("a valid regex")
    });
    let mut last_end = None;
    let replace = |found: &regex::Captures| {
        let whole = found.get_match();
        if &found[1] == "dbg" {
            return whole.as_str().to_owned();
        }
        let continues = last_end.replace(whole.end()) == Some(whole.start());
        if continues { "" } else { crate::comment::ANYTHING }.to_owned()
    };
    ATTACHMENT.replace_all(signature, replace).into_owned()
}
