//! What holds for any IR and any rule file. The fuzzer and the seeded tests both ask.

use crate::rules::syntax::Library;
use crate::{printer, reader, verifier};

/// `data` is a module. What is printed of it reads back as the same module.
pub fn ir_properties(data: &[u8]) {
    let Ok(printed) = reprint(data) else { return };
    match reprint(printed.as_bytes()) {
        Ok(again) => assert_eq!(again, printed, "printing is not stable"),
        Err(error) => panic!("what was printed cannot be read: {error}\n{printed}"),
    }
}

fn reprint(text: &[u8]) -> Result<String, String> {
    let module = reader::read(text, "in.ll").map_err(|error| error.render("in.ll", text))?;
    verifier::verify(&module).map_err(|error| error.render("in.ll", text))?;
    Ok(printer::print_module(&module))
}

/// `data` is a rule file. Each rule that it stands for, once written out, reads as one rule.
pub fn rules_properties(data: &[u8]) {
    let mut library = Library::default();
    if let Err(error) = library.add_file("in", &String::from_utf8_lossy(data)) {
        let (line, _) = error.strip_prefix("in:").and_then(|it| it.split_once(": ")).unwrap();
        assert!(line.parse::<usize>().is_ok(), "{error}");
    }
    for (rule, origin) in library.rules.iter().zip(&library.origins) {
        assert!(rule.nodes.end as usize <= library.nodes.len());
        let (_, written_out) = origin.split_once(": ").unwrap();
        // Braces and connectives that remain are in a label, where they would be expanded again.
        if !written_out.contains('"') {
            let mut alone = Library::default();
            alone.add_file("again", written_out).unwrap();
            assert_eq!(alone.rules.len(), 1, "{written_out}");
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each text in a folder of the repository, cut at `separator`.
    fn pieces(folder: &str, separator: &str) -> Vec<String> {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let files = crate::rules::syntax::sorted_entries(&folder).unwrap();
        let texts = files.iter().map(|file| std::fs::read_to_string(file).unwrap());
        texts.flat_map(|text| Vec::from_iter(text.split(separator).map(str::to_owned))).collect()
    }

    /// One of `texts` in which a few tokens have each been replaced with another of its own.
    fn damaged(texts: Vec<String>) -> impl Strategy<Value = String> {
        let swaps = prop::collection::vec(any::<[prop::sample::Index; 2]>(), 0..3);
        (prop::sample::select(texts), swaps).prop_map(|(text, swaps)| {
            let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(';'));
            let tokens = lines.flat_map(|line| line.split_inclusive([' ', ',', '(', ')']));
            let mut tokens = Vec::from_iter(tokens.chain([""]));
            for [from, to] in swaps {
                *to.get_mut(&mut tokens) = *from.get(&tokens);
            }
            tokens.concat()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 300,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn damaged_modules(module in damaged(pieces("../test-suite/opt/syntax", "\n;--- "))) {
            ir_properties(module.as_bytes());
        }

        #[test]
        fn names_and_numbers_are_kept(name in "[ !#-Z^-~]{1,8}", number: i64) {
            let printed = reprint(format!("@\"x{name}\" = global i64 {number}").as_bytes()).unwrap();
            prop_assert!(printed.contains(&format!("x{name}")), "{}", printed);
            prop_assert!(printed.ends_with(&format!(" = global i64 {number}\n")), "{}", printed);
            ir_properties(printed.as_bytes());
        }

        #[test]
        fn damaged_rules(rule in damaged(pieces("rules/combine", "\n"))) {
            rules_properties(rule.as_bytes());
        }
    }
}
