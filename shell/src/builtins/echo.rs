//! `echo`: lit's own, and the part on which bash's and the system's agree.

use std::iter::Peekable;
use std::str::Chars;

use super::{Builtin, Invocation};

struct Request<'a, S> {
    words: &'a [S],
    ends_line: bool,
    has_escapes: bool,
}

impl<'a, S: AsRef<str>> Request<'a, S> {
    fn parse(args: &'a [S]) -> Self {
        let count =
            args[1..].iter().take_while(|word| matches!(word.as_ref(), "-n" | "-e")).count();
        let (options, words) = args[1..].split_at(count);
        let has = |option| options.iter().any(|word| word.as_ref() == option);
        Self { words, ends_line: !has("-n"), has_escapes: has("-e") }
    }
}

/// The built-in, if every `echo` would print the same for `args`.
pub(crate) fn portable_echo(args: &[impl AsRef<str>]) -> Option<Builtin> {
    let request = Request::parse(args);
    let mut words = request.words.iter().map(AsRef::as_ref).peekable();
    let is_option = |word: &&str| {
        matches!(*word, "--help" | "--version")
            || word.strip_prefix('-').is_some_and(|letters| {
                !letters.is_empty() && letters.chars().all(|c| "neE".contains(c))
            })
    };
    let has_common_escapes = |word: &str| {
        word.is_ascii()
            && word
                .replace(r"\\", "")
                .split('\\')
                .skip(1)
                .all(|rest| rest.starts_with(['n', 't', 'r']))
    };
    let is_portable = !words.peek().is_some_and(is_option)
        && (!request.has_escapes || words.all(has_common_escapes));
    is_portable.then_some(lit_echo)
}

pub(super) fn lit_echo(call: &mut Invocation) -> Result<i32, String> {
    let request = Request::parse(call.args);
    let mut text = request.words.join(" ");
    if request.has_escapes {
        text = unescape(&text);
    }
    text.extend(request.ends_line.then_some('\n'));
    call.stdout = text.into_bytes();
    Ok(0)
}

/// Python's escapes, in which a number is a character and not a byte.
fn unescape(text: &str) -> String {
    let mut result = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let mut ahead = chars.clone();
        match (c == '\\').then(|| escape(&mut ahead)).flatten() {
            Some(escaped) => {
                result.push(escaped);
                chars = ahead;
            }
            None => result.push(c),
        }
    }
    result
}

fn escape(chars: &mut Peekable<Chars>) -> Option<char> {
    let (radix, most_digits) = match chars.next_if(|c| !c.is_digit(8)) {
        None => (8, 3),
        Some('x') => (16, 2),
        Some('u') => (16, 4),
        Some('U') => (16, 8),
        Some(letter) => {
            return "\x07\x08\x0c\n\r\t\x0b\\'\"".chars().nth("abfnrtv\\'\"".find(letter)?);
        }
    };
    let digits: String =
        std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))).take(most_digits).collect();
    char::from_u32(u32::from_str_radix(&digits, radix).ok()?)
}
