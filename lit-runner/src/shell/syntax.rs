//! The grammar of a RUN line: pipelines joined by `&&`, `||` and `;`, with no precedence.

use super::Dialect;
use super::lexer::{Token, Word, lex};

pub(super) struct CommandLine {
    pub pipelines: Vec<(Join, Vec<Command>)>,
    pub has_open_quote: bool,
}

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Join {
    Always,
    OnSuccess,
    OnFailure,
}

#[derive(Default)]
pub(super) struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

pub(super) struct Redirect {
    pub descriptor: Option<u32>,
    pub operator: &'static str,
    pub target: Word,
}

pub(super) fn parse(text: &str, dialect: Dialect) -> Result<CommandLine, String> {
    let lexed = lex(text, dialect)?;
    let mut line = CommandLine { pipelines: Vec::new(), has_open_quote: lexed.has_open_quote };
    if lexed.tokens.is_empty() {
        return Ok(line);
    }
    let (mut join, mut pipeline, mut command) = (Join::Always, Vec::new(), Command::default());
    let mut tokens = lexed.tokens.into_iter();
    while let Some(token) = tokens.next() {
        match token {
            Token::Word(word) => command.words.push(word),
            Token::Control(operator) | Token::Redirect { operator, .. }
                if command.words.is_empty() =>
            {
                return Err(format!("there is no command before '{operator}'"));
            }
            Token::Redirect { descriptor, operator } => match tokens.next() {
                Some(Token::Word(target)) if !target.text.is_empty() => {
                    command.redirects.push(Redirect { descriptor, operator, target });
                }
                _ => return Err(format!("there is no file name after '{operator}'")),
            },
            Token::Control("&") => return Err("unsupported shell operator: '&'".to_owned()),
            Token::Control(operator) => {
                pipeline.push(std::mem::take(&mut command));
                let next = match operator {
                    "|" => continue,
                    "&&" => Join::OnSuccess,
                    "||" => Join::OnFailure,
                    _ => Join::Always,
                };
                line.pipelines
                    .push((std::mem::replace(&mut join, next), std::mem::take(&mut pipeline)));
            }
        }
    }
    if command.words.is_empty() {
        return Err("the line ends with an operator, and no command after it".to_owned());
    }
    pipeline.push(command);
    line.pipelines.push((join, pipeline));
    Ok(line)
}
