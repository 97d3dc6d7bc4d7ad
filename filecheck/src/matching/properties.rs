//! What holds for any check file, input and options. The fuzzer and the seeded tests both ask.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
use termcolor::NoColor;

use super::{Checker, Report, Trace, Verbosity};
use crate::command::{self, Call, Host};
use crate::{CheckFile, Input};

/// One for each bit of a case's first byte.
const FLAGS: [&str; 8] = [
    "--strict-whitespace",
    "--match-full-lines",
    "--ignore-case",
    "--enable-var-scope",
    "--implicit-check-not=b{{ +}}a",
    "--allow-deprecated-dag-overlap",
    "-D#N=7",
    "-vv",
];

/// `data` is a byte of flags, a check file, a NUL and the input.
pub fn check_file_properties(data: &[u8]) {
    let Some((&flags, rest)) = data.split_first() else { return };
    let (checks, input) = rest.split_once_str(b"\0").unwrap_or((rest, rest));
    let call = run(flags, checks, input);

    let mut said = NoColor::new(Vec::new());
    call.render(&mut io::sink(), &mut said).unwrap();
    assert!(call.exit_code() == 0 || !said.get_ref().is_empty(), "a failure says nothing");
    call.render_explanation(usize::MAX, &mut NoColor::new(io::sink())).unwrap();

    // A shortcut may spare a search that would have been given up.
    if let (Some(file), Some(input), 0 | 1) = (call.check_file(), call.input(), call.exit_code()) {
        let plain = check_plainly(file, input);
        let gave_up = plain.failures.iter().any(|it| it.kind == crate::FailureKind::Abandoned);
        assert!(gave_up || call.report() == Some(&plain), "a shortcut changes the result");
    }
    if !rest.contains(&b'\r') {
        let saved = run(flags, &checks.replace("\n", "\r\n"), &input.replace("\n", "\r\n"));
        assert_eq!(saved.exit_code(), call.exit_code(), "CRLF changes the verdict");
    }
}

/// The result with no shortcut taken.
pub(super) fn check_plainly(file: &CheckFile, input: &Input) -> Report {
    let mut plain = Checker::new(file, input, &|| false);
    plain.trace = Some(Trace { verbosity: Verbosity::Everything, events: Vec::new() });
    plain.check_all();
    plain.report
}

fn run(flags: u8, checks: &[u8], input: &[u8]) -> Call {
    let chosen = (0..).zip(FLAGS).filter(|(bit, _)| flags >> bit & 1 == 1).map(|(_, flag)| flag);
    let words = ["FileCheck", "checks"].into_iter().chain(chosen);
    command::run(&Vec::from_iter(words.map(OsString::from)), &mut InMemory { checks, input })
}

struct InMemory<'a> {
    checks: &'a [u8],
    input: &'a [u8],
}

impl Host for InMemory<'_> {
    fn env(&self, _: &str) -> Option<OsString> {
        None
    }

    fn read_file(&mut self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.checks.to_vec())
    }

    fn read_stdin(&mut self) -> io::Result<Vec<u8>> {
        Ok(self.input.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const DIRECTIVE: &str = concat!(
        r"CHECK(|-NEXT|-SAME|-DAG|-DAG|-NOT|-LABEL|-COUNT-2|\{LITERAL\}): ",
        r"(a|b|a b|1|\{\{(\.\*|[ab]\+|\^|\$|a\|ab)\}\}|\[\[[XY](:a\*|:\.)?\]\]|\[\[#(N:|N\+1|%x,M:|@LINE)\]\]){1,3}\n",
    );

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 500,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn directives(
            flags: u8,
            checks in prop::collection::vec(DIRECTIVE, 1..5),
            input in "[aab 12\n]{0,40}",
        ) {
            check_file_properties(&[&[flags], checks.concat().as_bytes(), b"\0", input.as_bytes()].concat());
        }

        #[test]
        fn malformed_directives(flags: u8, pattern in r"(\[\[|\]\]|\{\{|\}\}|[-#%:,.@$()+=x1N \\é]){1,12}") {
            check_file_properties(&[&[flags], &b"CHECK: "[..], pattern.as_bytes(), b"\0x1"].concat());
        }

        #[test]
        fn text_matches_itself_and_fails_its_negation(lines in prop::collection::vec("[a-z][ -z]{0,20}", 1..5)) {
            let input = lines.join("\n");
            for (suffix, code) in [("", 0), ("-NOT", 1)] {
                let checks = lines.iter().map(|line| format!("CHECK{suffix}{{LITERAL}}: {line}\n"));
                let call = run(0, String::from_iter(checks).as_bytes(), input.as_bytes());
                prop_assert_eq!(call.exit_code(), code);
            }
        }
    }
}
