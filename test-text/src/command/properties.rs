//! What holds for any command line. The fuzzer and the seeded tests both ask. Nothing is run.

use super::lexer::{Token, lex};
use super::syntax::parse;
use super::{Dialect, outline, shell_quoted};

/// `data` is one command line.
pub fn shell_properties(data: &[u8]) {
    let line = String::from_utf8_lossy(data);
    for dialect in [Dialect::Lit, Dialect::Bash] {
        let quoted = lex(&shell_quoted(&line), dialect).unwrap().tokens;
        assert!(
            matches!(&quoted[..], [Token::Word(word)] if word.text == line && word.glob.is_none()),
            "quoting does not give one word"
        );
        if let Ok(lexed) = lex(&line, dialect) {
            let printed = print(&lexed.tokens);
            assert_eq!(print(&lex(&printed, dialect).unwrap().tokens), printed);
            assert_eq!(parse(&printed, dialect).is_ok(), parse(&line, dialect).is_ok());
        }
    }

    let stages = outline::stages(&line);
    for stage in &stages {
        let values = stage.option_values(&["o", "passes"]);
        outline::edited(&line, values.into_iter().map(|value| (value.span, "")).collect());
        // Only this name makes it read the words as FileCheck's options.
        assert!(stage.filecheck().is_none() || stage.program() == "FileCheck");
    }
    let Ok(parsed) = parse(&line, Dialect::Lit) else { return };
    let commands = Vec::from_iter(parsed.pipelines.iter().flat_map(|(_, commands)| commands));
    assert_eq!(commands.len(), stages.len(), "the outline has other commands");
    for (command, stage) in commands.into_iter().zip(&stages) {
        let outlined = stage.words.iter().map(|word| &word.text);
        assert!(command.words.iter().map(|word| &word.text).eq(outlined));
    }
}

fn print(tokens: &[Token]) -> String {
    let spell = |token: &Token| match token {
        Token::Word(word) => shell_quoted(&word.text).into_owned(),
        Token::Control(operator) | Token::Redirect { descriptor: None, operator } => {
            (*operator).to_owned()
        }
        Token::Redirect { descriptor: Some(number), operator } => format!("{number}{operator}"),
    };
    Vec::from_iter(tokens.iter().map(spell)).join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_line(line in r#"( | |a|env |not |-o |[|&;<>2'"\\*$=é\t]){0,14}"#) {
            shell_properties(line.as_bytes());
        }

        #[test]
        fn quoted_words_make_the_same_pipeline(
            commands in prop::collection::vec(prop::collection::vec("[ -~é]{0,6}", 1..4), 1..4),
        ) {
            let quoted = |words: &Vec<String>| Vec::from_iter(words.iter().map(|word| shell_quoted(word))).join(" ");
            let line = Vec::from_iter(commands.iter().map(quoted)).join("|");
            let parsed = parse(&line, Dialect::Lit).unwrap();
            let words = parsed.pipelines[0].1.iter().map(|command| {
                Vec::from_iter(command.words.iter().map(|word| word.text.clone()))
            });
            prop_assert_eq!(Vec::from_iter(words), commands);
        }
    }
}
