//! The grammar of a RUN line: pipelines joined by `&&`, `||` and `;`, with no precedence.

use super::Dialect;
use super::lexer::{Token, Word, lex};

/// A whole RUN line.
pub struct CommandLine {
    /// Each pipeline's commands, and when it runs.
    pub pipelines: Vec<(Join, Vec<Command>)>,
    /// The line ended inside quotes, which lit's shell lets pass.
    pub has_open_quote: bool,
}

/// When a pipeline runs, given how the one before it ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Join {
    /// It is the first, or follows `;`.
    #[default]
    Always,
    /// It follows `&&`.
    OnSuccess,
    /// It follows `||`.
    OnFailure,
}

impl Join {
    pub(super) fn after(operator: &str) -> Self {
        match operator {
            "&&" => Self::OnSuccess,
            "||" => Self::OnFailure,
            _ => Self::Always,
        }
    }
}

/// One command of a pipeline.
#[derive(Default)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    /// In the order written.
    pub redirects: Vec<Redirect>,
}

/// A redirection such as `2>&1`.
pub struct Redirect {
    /// The number before the operator.
    pub descriptor: Option<u32>,
    /// `<`, `>`, `>>`, `>&`, `<&` or `&>`.
    pub operator: &'static str,
    /// The word after it.
    pub target: Word,
}

/// In the bash dialect, an error may only mean that the line needs the real bash.
pub fn parse(text: &str, dialect: Dialect) -> Result<CommandLine, String> {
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
                if operator == "|" {
                    continue;
                }
                let next = Join::after(operator);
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
