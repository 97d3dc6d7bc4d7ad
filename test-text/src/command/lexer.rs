//! Splits a command into words and operators.

use std::iter::Peekable;
use std::ops::Range;
use std::str::Chars;

use super::Dialect;

/// Words and operators in one RUN line, and paths that a glob matches.
pub const MOST_WORDS: usize = 100_000;

/// One word of a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The word with its quotes removed.
    pub text: String,
    /// The word as a glob pattern, if it has an unquoted `*` or `?`.
    pub glob: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(Word),
    /// `|`, `||`, `&&`, `&` or `;`.
    Control(&'static str),
    Redirect {
        descriptor: Option<u32>,
        operator: &'static str,
    },
}

const CONTROL: [&str; 5] = ["||", "&&", "|", "&", ";"];
const REDIRECT: [&str; 6] = ["&>", ">&", ">>", "<&", ">", "<"];

pub(super) struct Lexed {
    pub tokens: Vec<Token>,
    /// Where each token is in the command.
    pub spans: Vec<Range<usize>>,
    /// The command ended inside quotes, which lit's shell lets pass.
    pub has_open_quote: bool,
}

/// In the bash dialect, an error means that bash would do more than split and unquote.
pub(super) fn lex(command: &str, dialect: Dialect) -> Result<Lexed, String> {
    let mut lexed = Lexed { tokens: Vec::new(), spans: Vec::new(), has_open_quote: false };
    let mut rest = command.trim_start_matches(|c| is_space(c, dialect));
    while !rest.is_empty() {
        let digits = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0);
        let starts = |text: &str, operators: &[&'static str]| {
            operators.iter().copied().find(|operator| text.starts_with(operator))
        };
        let redirect =
            starts(&rest[digits..], &REDIRECT).filter(|operator| digits == 0 || *operator != "&>");
        let (token, length) = if let Some(operator) = redirect {
            let descriptor = (digits > 0).then(|| rest[..digits].parse().unwrap_or(u32::MAX));
            (Token::Redirect { descriptor, operator }, digits + operator.len())
        } else if let Some(operator) = starts(rest, &CONTROL) {
            (Token::Control(operator), operator.len())
        } else {
            let mut reader = WordReader::new(rest, dialect);
            let word = reader.word()?;
            lexed.has_open_quote |= reader.has_open_quote;
            (Token::Word(word), reader.length)
        };
        if lexed.tokens.len() == MOST_WORDS {
            return Err(format!("the command has more than {MOST_WORDS} words"));
        }
        lexed.tokens.push(token);
        let start = command.len() - rest.len();
        lexed.spans.push(start..start + length);
        rest = rest[length..].trim_start_matches(|c| is_space(c, dialect));
    }
    Ok(lexed)
}

fn is_space(c: char, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Lit => c.is_whitespace(),
        Dialect::Bash => c == ' ' || c == '\t',
    }
}

struct WordReader<'a> {
    chars: Peekable<Chars<'a>>,
    dialect: Dialect,
    /// Bytes of the command read so far.
    length: usize,
    text: String,
    pattern: String,
    has_open_quote: bool,
}

impl<'a> WordReader<'a> {
    fn new(command: &'a str, dialect: Dialect) -> Self {
        let chars = command.chars().peekable();
        Self {
            chars,
            dialect,
            length: 0,
            text: String::new(),
            pattern: String::new(),
            has_open_quote: false,
        }
    }

    fn next_if(&mut self, wanted: impl FnOnce(char) -> bool) -> Option<char> {
        self.chars.next_if(|c| wanted(*c)).inspect(|c| self.length += c.len_utf8())
    }

    fn word(&mut self) -> Result<Word, String> {
        let dialect = self.dialect;
        let mut is_glob = false;
        while let Some(c) = self.next_if(|c| !is_space(c, dialect) && !"|&;<>".contains(c)) {
            let is_first = self.length == c.len_utf8();
            match c {
                '\'' | '"' => {
                    self.quoted(c)?;
                }
                // lit keeps a backslash that starts a word, and on Windows any that is not in quotes.
                '\\' if !(is_first || cfg!(windows)) || dialect == Dialect::Bash => {
                    match self.next_if(|c| c != '\n') {
                        Some(escaped) => self.push_literal(escaped),
                        None => self.refuse_for_bash(c)?,
                    }
                }
                _ => {
                    if self.is_special_to_bash(c, is_first) {
                        self.refuse_for_bash(c)?;
                    }
                    is_glob |= c == '*' || c == '?';
                    self.text.push(c);
                    // The glob crate reads `**` as any depth; lit does not.
                    if c != '*' || !self.pattern.ends_with('*') {
                        self.pattern.push(c);
                    }
                }
            }
        }
        let glob = is_glob.then(|| std::mem::take(&mut self.pattern));
        Ok(Word { text: std::mem::take(&mut self.text), glob })
    }

    fn is_special_to_bash(&self, c: char, is_first: bool) -> bool {
        match c {
            '$' | '`' | '(' | ')' | '{' | '}' | '*' | '?' | '[' | '\n' => true,
            '#' => is_first,
            '~' => is_first || self.text.ends_with(['=', ':']),
            _ => false,
        }
    }

    fn refuse_for_bash(&self, c: char) -> Result<(), String> {
        match self.dialect {
            Dialect::Lit => Ok(()),
            Dialect::Bash => Err(format!("{c:?} needs bash")),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<(), String> {
        let start = self.text.len();
        let escapable = if self.dialect == Dialect::Bash { "\"\\$`" } else { "\"\\$" };
        while let Some(c) = self.next_if(|_| true) {
            match c {
                _ if c == quote => return Ok(()),
                '\\' if quote == '"' => {
                    let escaped = self.next_if(|c| escapable.contains(c));
                    self.push_literal(escaped.unwrap_or(c));
                }
                '$' | '`' | '\n' if quote == '"' => {
                    self.refuse_for_bash(c)?;
                    self.push_literal(c);
                }
                _ => self.push_literal(c),
            }
        }
        self.refuse_for_bash(quote)?;
        // Letting this pass would skip the commands that the quote swallowed, FileCheck among them.
        if [" | ", " && ", "; "].iter().any(|operator| self.text[start..].contains(operator)) {
            return Err(format!("a {quote} is never closed, and takes in the commands after it"));
        }
        self.has_open_quote = true;
        Ok(())
    }

    fn push_literal(&mut self, c: char) {
        self.text.push(c);
        match c {
            '*' | '?' | '[' | ']' => self.pattern.extend(['[', c, ']']),
            _ => self.pattern.push(c),
        }
    }
}
