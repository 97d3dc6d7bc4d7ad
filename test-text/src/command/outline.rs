//! What a RUN line's commands are, read without running it. A line that only bash can run still
//! has an outline, in which bash's own syntax is plain words.

use std::ffi::OsString;
use std::ops::{Range, RangeInclusive};

use alight_filecheck::command::Arguments;

use super::lexer::{Token, lex};
use super::{Dialect, Join};
use crate::options;

/// A word without its quotes, and where it is in the line.
#[derive(Clone)]
pub struct Word {
    /// What the program is given.
    pub text: String,
    /// Its bytes in the line.
    pub span: Range<usize>,
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// One command of a line.
#[derive(Default)]
pub struct Stage {
    /// Never empty.
    pub words: Vec<Word>,
    /// The file after `<`.
    pub input: Option<Word>,
    /// What follows each `>` and its kin. The spans include the operators.
    pub outputs: Vec<Word>,
    /// Which of the line's pipelines it is in, counted from 0.
    pub pipeline: usize,
    /// When that pipeline runs.
    pub join: Join,
    /// Its bytes in the line.
    pub span: Range<usize>,
}

/// The commands of `line`; none if it cannot even be split into words.
pub fn stages(line: &str) -> Vec<Stage> {
    let Ok(lexed) = lex(line, Dialect::Lit) else { return Vec::new() };
    let (mut stages, mut stage, mut redirect) = (Vec::new(), Stage::default(), None);
    for (token, span) in lexed.tokens.into_iter().zip(lexed.spans) {
        if let Token::Control(operator) = token {
            let (pipeline, join) = match operator {
                "|" => (stage.pipeline, stage.join),
                _ => (stage.pipeline + 1, Join::after(operator)),
            };
            let next = Stage { pipeline, join, ..Stage::default() };
            stages.push(std::mem::replace(&mut stage, next));
            continue;
        }
        stage.span = if stage.span.is_empty() { span.start } else { stage.span.start }..span.end;
        match (token, redirect.take()) {
            (Token::Word(word), None) => stage.words.push(Word { text: word.text, span }),
            (Token::Word(word), Some(("<" | "<&", start))) => {
                stage.input = Some(Word { text: word.text, span: start..span.end });
            }
            (Token::Word(word), Some((_, start))) => {
                stage.outputs.push(Word { text: word.text, span: start..span.end });
            }
            (Token::Redirect { operator, .. }, _) => redirect = Some((operator, span.start)),
            (Token::Control(_), _) => {}
        }
    }
    stages.push(stage);
    stages.retain(|stage| !stage.words.is_empty());
    stages
}

/// The last part of a program's path, without the `.exe` that it has on Windows.
pub fn file_name(word: &str) -> &str {
    let name = word.rsplit(std::path::is_separator).next().unwrap_or(word);
    let name = match name.rsplit_once('.') {
        Some((stem, ending)) if cfg!(windows) && ending.eq_ignore_ascii_case("exe") => stem,
        _ => name,
    };
    // Where files' names have no case, configurations may give a tool's path in small letters.
    let is_case_blind = cfg!(any(windows, target_vendor = "apple"));
    if is_case_blind && name.eq_ignore_ascii_case("FileCheck") { "FileCheck" } else { name }
}

impl Stage {
    /// The program and its arguments: the words after any `env` and `not`. Never empty.
    pub fn args(&self) -> &[Word] {
        &self.words[program_start(&self.words)..]
    }

    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        file_name(&self.args()[0].text)
    }

    /// Whether it changes the folder, environment or limits of later commands.
    pub fn changes_shell(&self) -> bool {
        matches!(&*self.words[0].text, "cd" | "pushd" | "popd" | "export" | "umask" | "ulimit")
    }

    /// Whether its program is called FileCheck.
    pub fn is_filecheck(&self) -> bool {
        self.program() == "FileCheck"
    }

    /// Its arguments, if it is a call of FileCheck that Alight understands.
    pub fn filecheck(&self) -> Option<Arguments> {
        self.is_filecheck().then(|| self.as_filecheck())?
    }

    /// What its arguments would mean to FileCheck.
    pub fn as_filecheck(&self) -> Option<Arguments> {
        Arguments::parse(&Vec::from_iter(self.args().iter().map(|word| OsString::from(&word.text))))
            .ok()
    }

    /// The value of each option called one of `names`, in any of LLVM's spellings. The spans include
    /// the options' names.
    pub fn option_values(&self, names: &[&str]) -> Vec<Word> {
        let words = &self.args()[1..];
        let word = |(text, at): (&str, RangeInclusive<usize>)| Word {
            text: text.to_owned(),
            span: words[*at.start()].span.start..words[*at.end()].span.end,
        };
        options::values(words, names).map(word).collect()
    }
}

/// How many of a command's `words` come before its program: `env`, `not` and their arguments.
pub fn program_start(words: &[impl AsRef<str>]) -> usize {
    let precedes_program = |word: &str| {
        matches!(file_name(word), "env" | "not" | "!" | "--crash" | "-i")
            || word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']))
    };
    let mut rest = words;
    loop {
        rest = match rest {
            [option, _, rest @ ..] if option.as_ref() == "-u" && !rest.is_empty() => rest,
            [word, rest @ ..] if !rest.is_empty() && precedes_program(word.as_ref()) => rest,
            _ => return words.len() - rest.len(),
        };
    }
}

/// Whether a command of these `words` succeeds when its program fails.
pub fn is_negated(words: &[impl AsRef<str>]) -> bool {
    let before = words[..program_start(words)].iter().map(|word| file_name(word.as_ref()));
    before.filter(|name| matches!(*name, "not" | "!")).count() % 2 == 1
}

/// `line` with each of the spans replaced. One that starts inside another is left to that one.
pub fn edited(line: &str, mut edits: Vec<(Range<usize>, &str)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    edits.dedup_by(|(later, _), (span, _)| later.start == span.start || later.start < span.end);
    let mut line = line.to_owned();
    for (span, text) in edits.into_iter().rev() {
        let start = if text.is_empty() {
            line[..span.start].trim_end_matches(' ').len()
        } else {
            span.start
        };
        // The blank before a command's first word may belong to the text before that command.
        let start = if line[..start].ends_with(['|', '&', ';']) { span.start } else { start };
        line.replace_range(start..span.end, text);
    }
    line
}
