//! Finds functions in a test's text, where they are so plain that Clang's AST could say nothing else.
//! Dumping that takes longer than all the rest of an update.

use std::collections::{HashMap, HashSet};

use super::{Definition, is_code, printed_functions};
use crate::generate::Run;
use crate::scan::{digits, is_word, span};
use crate::source::Source;

pub(super) struct PlainFunctions<'a> {
    /// The line of code at which each name is followed by parameters and a body; `None` if that is in doubt.
    defined: HashMap<&'a str, Option<usize>>,
    /// Every word outside comments and strings.
    words: HashSet<&'a str>,
    /// Whether something that may declare a function comes before the first definition.
    pub starts_with_prototype: bool,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    code_line: usize,
    is_for_preprocessor: bool,
}

impl<'a> PlainFunctions<'a> {
    pub fn new(source: &'a Source) -> Self {
        let all = tokens(source);
        let (for_preprocessor, tokens): (Vec<Token>, Vec<Token>) =
            all.iter().partition(|token| token.is_for_preprocessor);
        let mut defined = HashMap::new();
        let (mut at, mut starts_with_prototype) = (0, false);
        while let Some(name) = tokens.get(at) {
            let (before, rest) = (&tokens[..at], &tokens[at + 1..]);
            at += 1;
            if name.text == "(" {
                at += group_length(&tokens[at - 1..], "(", ")") - 1;
                starts_with_prototype |=
                    defined.is_empty() && tokens.get(at).is_some_and(|it| it.text == ";");
            } else if let Some(length) = definition_length(rest).filter(|_| is_name(name.text)) {
                // The AST gives no line for a function that shares one with an earlier declaration.
                let mut on_line =
                    before.iter().rev().take_while(|it| it.code_line == name.code_line);
                let is_first = !on_line.any(|token| matches!(token.text, ";" | "{" | "}"));
                let line = Some(name.code_line).filter(|_| is_first);
                defined.entry(name.text).and_modify(|line| *line = None).or_insert(line);
                at += length;
            }
        }
        for token in for_preprocessor {
            defined.entry(token.text).and_modify(|line| *line = None);
        }
        let words = all.iter().map(|token| token.text.trim_matches('"')).collect();
        Self { defined, words, starts_with_prototype }
    }

    /// Those of each run, unless the source or the output has a function that is not plain.
    pub fn definitions(&self, runs: &[Run]) -> Option<Vec<Vec<Definition>>> {
        let mut all = Vec::new();
        for run in runs {
            let mut found = Vec::new();
            for symbol in printed_functions(&run.output) {
                let name = source_name(symbol)?;
                match self.defined.get(name) {
                    Some(line) => found.push(Definition {
                        code_line: (*line)?,
                        spelling: name.to_owned(),
                        symbol: symbol.to_owned(),
                        has_body: true,
                        is_found_by_script: true,
                    }),
                    // It comes from a header, or a macro has made its name.
                    None if !self.words.contains(name) && !name.starts_with('_') => {}
                    None => return None,
                }
            }
            // Overloads may be one function here and others in a header.
            let names = HashSet::<&str>::from_iter(found.iter().map(|it| &*it.spelling));
            (names.len() == found.len()).then_some(())?;
            all.push(found);
        }
        let printed = HashSet::<&str>::from_iter(all.iter().flatten().map(|it| &*it.spelling));
        self.defined.keys().all(|name| printed.contains(name)).then_some(all)
    }
}

/// The name of a function of C, or of one of C++ that is in no class, namespace or template.
fn source_name(symbol: &str) -> Option<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else {
        return symbol.bytes().all(is_word).then_some(symbol);
    };
    let (length, rest) = digits(mangled.strip_prefix('L').unwrap_or(mangled))?;
    let (name, parameters) = rest.split_at_checked(length.parse().ok()?)?;
    (!parameters.starts_with(['I', 'B']) && !parameters.contains('.')).then_some(name)
}

fn is_name(word: &str) -> bool {
    word.bytes().all(is_word) && !matches!(word, "__attribute__" | "__declspec")
}

/// How many of `tokens` are a function's parameters, plain words such as `noexcept`, and body.
fn definition_length(tokens: &[Token]) -> Option<usize> {
    (tokens.first()?.text == "(").then_some(())?;
    let mut at = group_length(tokens, "(", ")");
    at += tokens[at..].iter().take_while(|token| is_name(token.text)).count();
    (tokens.get(at)?.text == "{").then(|| at + group_length(&tokens[at..], "{", "}"))
}

/// How many of `tokens`, which start with `open`, reach to its `close`.
fn group_length(tokens: &[Token], open: &str, close: &str) -> usize {
    let mut depth = 0_usize;
    let is_last = |token: &Token| {
        depth = depth + usize::from(token.text == open) - usize::from(token.text == close);
        depth == 0
    };
    tokens.iter().position(is_last).map_or(tokens.len(), |last| last + 1)
}

fn tokens<'a>(source: &'a Source) -> Vec<Token<'a>> {
    let (mut tokens, mut in_comment, mut is_continued) = (Vec::new(), false, false);
    for (code_line, line) in source.texts().filter(|line| is_code(line)).enumerate() {
        let is_for_preprocessor = is_continued || line.trim_ascii_start().starts_with('#');
        is_continued = is_for_preprocessor && line.ends_with('\\');
        let mut rest = line.trim_ascii_start();
        while let Some(first) = rest.chars().next() {
            let length = if in_comment || rest.starts_with("/*") {
                let end = rest.find("*/");
                in_comment = end.is_none();
                rest = end.map_or("", |end| rest[end + "*/".len()..].trim_ascii_start());
                continue;
            } else if rest.starts_with("//") {
                break;
            } else if matches!(first, '"' | '\'') {
                quotation_length(rest, first)
            } else {
                span(rest, is_word).0.len().max(first.len_utf8())
            };
            tokens.push(Token { text: &rest[..length], code_line, is_for_preprocessor });
            rest = rest[length..].trim_ascii_start();
        }
    }
    tokens
}

fn quotation_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let is_end = |(_, next): &(usize, char)| {
        let is_end = *next == quote && !is_escaped;
        is_escaped = *next == '\\' && !is_escaped;
        is_end
    };
    text.char_indices().skip(1).find(is_end).map_or(text.len(), |(at, _)| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::texts;

    fn defined(text: &str) -> Vec<(String, Option<usize>)> {
        let source = Source::new(text.as_bytes());
        let found = PlainFunctions::new(&source).defined.into_iter();
        let mut found = Vec::from_iter(found.map(|(name, line)| (name.to_owned(), line)));
        found.sort();
        found
    }

    #[test]
    fn only_an_undoubted_definition_has_a_line() {
        let text = "#define m(x) x\nint a(int);\n// int c() {}\nint\na(int x) { if (x) { b(\"}\"); } }\n\
            /* int d() {\n} */ int b() {} int e() {}\nint m() {}\nM(int f() {})\n#if A\nint g() {}\n#else\nint g() {}\n";
        let wanted = [("a", Some(3)), ("b", Some(5)), ("e", None), ("g", None), ("m", None)];
        assert_eq!(defined(text), wanted.map(|(name, line)| (name.to_owned(), line)));
    }

    #[test]
    fn only_a_free_function_has_a_source_name() {
        let symbols = ["f", "_Z3addii", "_ZL1gv", "_ZN1A1fEv", "_Z1fIiEvv", "f.default", "_Z9f"];
        assert_eq!(
            symbols.map(source_name),
            [Some("f"), Some("add"), Some("g"), None, None, None, None]
        );
    }

    #[test]
    fn any_text_gives_lines_that_it_has() {
        for text in texts(&[
            "f", "(", ")", "{", "}", "\"", "'", "\\", "/*", "*/", "//", "#", "\n", " ", "é",
        ]) {
            assert!(defined(&text).iter().flat_map(|it| it.1).all(|it| it < text.lines().count()));
        }
    }
}
