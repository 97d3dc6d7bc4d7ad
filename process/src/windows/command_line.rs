//! A Windows program gets its arguments as one text, which it splits again itself.

use std::io::{self, ErrorKind};
use std::iter::repeat_n;

/// The text that C runtimes split into `args`.
pub(super) fn for_program(args: &[String]) -> String {
    // lit also quotes `[` and `;`, which the tools of MSYS and Git for Windows would interpret.
    let needs_quotes = |word: &str| word.is_empty() || word.contains([' ', '\t', '"', '[', ';']);
    let word = |word: &String| match needs_quotes(word) {
        true => quoted(word, r#"\""#),
        false => word.clone(),
    };
    Vec::from_iter(args.iter().map(word)).join(" ")
}

/// The text with which `cmd.exe` runs the batch file `script`, and takes nothing in `args` for a command.
pub(super) fn for_batch_file(script: &str, args: &[String]) -> io::Result<String> {
    if args.iter().any(|word| word.contains(['\r', '\n'])) {
        return Err(io::Error::new(
            ErrorKind::InvalidInput,
            "a batch file cannot be given a line break",
        ));
    }
    let is_plain = |c: char| c.is_alphanumeric() || r"#$*+-./:?@\_".contains(c);
    let word = |word: &str| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        // An empty part of the variable `cd` after each percent sign keeps it from starting a name.
        false => quoted(word, r#""""#).replace('%', "%%cd:~,%"),
    };
    let words = Vec::from_iter([script].into_iter().chain(args.iter().map(|it| &**it)).map(word));
    Ok(format!(r#"cmd.exe /e:on /v:off /d /s /c "{}""#, words.join(" ")))
}

/// Backslashes are doubled only before a quote.
fn quoted(word: &str, escaped_quote: &str) -> String {
    let (mut text, mut backslashes) = (String::from('"'), 0);
    for c in word.chars() {
        match c {
            '"' => text.extend(repeat_n("\\", backslashes).chain([escaped_quote])),
            _ => text.push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    text.extend(repeat_n('\\', backslashes).chain(['"']));
    text
}

#[test]
fn words_are_quoted_for_their_reader() {
    let args = ["a", "", r"b\c\", r"d e\", r#"f\"g"#, "[h]", "i&%j%"].map(String::from);
    assert_eq!(for_program(&args), r#"a "" b\c\ "d e\\" "f\\\"g" "[h]" i&%j%"#);
    let batch = for_batch_file("s t.bat", &args[4..]).unwrap();
    assert!(batch.ends_with(r#"/c ""s t.bat" "f\\""g" "[h]" "i&%%cd:~,%j%%cd:~,%"""#), "{batch}");
    assert!(for_batch_file("s.bat", &["a\nb".to_owned()]).is_err());
}
