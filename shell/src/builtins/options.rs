//! Option parsing for lit's own commands.

use lexopt::{Arg, Parser, ValueExt};

#[derive(Default)]
pub(super) struct Arguments {
    /// Each option as it is spelt in the list of known ones, with its value if it takes one.
    options: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

impl Arguments {
    /// `known` lists the options; one that ends in `=` takes a value.
    pub fn parse(args: &[String], known: &[&'static str]) -> Result<Self, String> {
        let mut parsed = Self::default();
        let mut parser = Parser::from_iter(args);
        let text = |error: lexopt::Error| error.to_string();
        while let Some(argument) = parser.next().map_err(text)? {
            let name = match argument {
                Arg::Short(letter) => format!("-{letter}"),
                Arg::Long(word) => format!("--{word}"),
                Arg::Value(operand) => {
                    parsed.operands.push(operand.string().map_err(text)?);
                    continue;
                }
            };
            let option = known.iter().find(|option| option.trim_end_matches('=') == name);
            let option = option.ok_or_else(|| format!("option {name} not recognized"))?;
            let value = option
                .ends_with('=')
                .then(|| parser.value()?.string())
                .transpose()
                .map_err(text)?;
            parsed.options.push((option, value.unwrap_or_default()));
        }
        Ok(parsed)
    }

    pub fn has(&self, spellings: &[&str]) -> bool {
        self.options.iter().any(|(option, _)| spellings.contains(option))
    }

    pub fn value(&self, spelling: &str) -> Option<&str> {
        self.options
            .iter()
            .rev()
            .find(|(option, _)| *option == spelling)
            .map(|(_, value)| value.as_str())
    }
}
