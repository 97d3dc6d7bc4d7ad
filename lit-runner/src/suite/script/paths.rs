//! The built-in substitutions (`%s`, `%t` and their kin), which keep a path one word.
//!
//! While substitutions are applied, a path's special characters are hidden as private-use
//! characters. [`reveal`] puts them back, quoted to suit the place where they ended up.

use std::path::{MAIN_SEPARATOR_STR, Path, is_separator};

use alight_process::{self as process, with_slashes};
use alight_test_text::command::Dialect;

use crate::suite::{Error, Test, limits};

const HIDDEN_BASE: u32 = 0x10_C000;

/// lit's shell splits words at any of Unicode's spaces, the last of which is U+3000.
fn is_special(c: char) -> bool {
    // On Windows a backslash is an ordinary character to lit's shell, and bash is given none.
    c.is_whitespace() || "%'\"$`&|;<>()*?[]{}#!".contains(c) || (c == '\\' && !cfg!(windows))
}

fn hidden(c: char) -> char {
    char::from_u32(HIDDEN_BASE + u32::from(c)).unwrap_or(c)
}

fn unhidden(c: char) -> Option<char> {
    char::from_u32(u32::from(c).checked_sub(HIDDEN_BASE)?).filter(|c| is_special(*c))
}

/// `path` in a form that stays one word, and that no substitution changes.
pub(crate) fn hide_special_characters(path: &str) -> String {
    path.chars().map(|c| if is_special(c) { hidden(c) } else { c }).collect()
}

/// `text` with its hidden characters restored, for a reader that is no shell.
pub(crate) fn without_hiding(text: &str) -> String {
    text.chars().map(|c| unhidden(c).unwrap_or(c)).collect()
}

/// Turns `%%` into a percent sign that no later substitution sees.
pub(super) fn hide_escaped_percents(line: String) -> String {
    if line.contains("%%") {
        line.replace("%%", hidden('%').encode_utf8(&mut [0; 4]))
    } else {
        line
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    SingleQuotes,
    DoubleQuotes,
    /// `$( … )`, where quoting starts afresh.
    Parentheses,
}

/// The command with hidden characters restored, quoted in a way that lit's shell and bash read alike.
pub(super) fn reveal(line: &str) -> String {
    if line.is_ascii() {
        return line.to_owned();
    }
    let mut result = String::new();
    let mut open: Vec<Context> = Vec::new();
    let mut escaped = false;
    for c in line.chars() {
        if let Some(c) = unhidden(c) {
            // A Windows path's backslash must not escape the quote that ends the double quotes.
            result.extend((cfg!(windows) && escaped && "$`".contains(c)).then_some('\\'));
            push_quoted(&mut result, c, open.last().copied());
            escaped = false;
            continue;
        }
        result.push(c);
        match (open.last(), c) {
            _ if escaped => escaped = false,
            (Some(Context::SingleQuotes), '\'')
            | (Some(Context::DoubleQuotes), '"')
            | (Some(Context::Parentheses), ')') => {
                open.pop();
            }
            (Some(Context::SingleQuotes), _) => {}
            (context, '\\') => escaped = !cfg!(windows) || context == Some(&Context::DoubleQuotes),
            (_, '(') if result.ends_with("$(") => open.push(Context::Parentheses),
            (Some(Context::DoubleQuotes), _) => {}
            (_, '\'') => open.push(Context::SingleQuotes),
            (_, '"') => open.push(Context::DoubleQuotes),
            _ => {}
        }
    }
    result
}

fn push_quoted(command: &mut String, c: char, context: Option<Context>) {
    match (context, c) {
        (_, '%') => command.push(c),
        (Some(Context::SingleQuotes), '\'') => command.push_str(r#"'"'"'"#),
        (Some(Context::DoubleQuotes), '"' | '\\' | '$' | '`') => {
            command.extend(['"', '\'', c, '\'', '"'])
        }
        (Some(Context::SingleQuotes | Context::DoubleQuotes), _) => command.push(c),
        (_, '\'') => command.push_str(r#""'""#),
        _ => command.extend(['\'', c, '\'']),
    }
}

pub(super) struct TestPaths {
    source: String,
    source_folder: String,
    temporary: String,
    temporary_folder: String,
    /// What stands between the parts of these.
    separator: &'static str,
}

impl TestPaths {
    pub fn new(test: &Test) -> Result<Self, Error> {
        let text = |path: &Path| {
            path.to_str()
                .map(str::to_owned)
                .ok_or_else(|| Error::in_file(path, "the path is not valid UTF-8"))
        };
        let has_slashes = test.config.normalizes_slashes || test.config.shell == Dialect::Bash;
        let (folder, temporary) = (text(&test.output_folder())?, text(&test.output_path(".tmp"))?);
        Ok(Self::given(text(&test.source_path())?, folder, temporary, has_slashes))
    }

    /// With `has_slashes`, the paths have `/` on Windows too.
    pub fn given(
        source: String,
        temporary_folder: String,
        temporary: String,
        has_slashes: bool,
    ) -> Self {
        let [source, temporary_folder, temporary] =
            [source, temporary_folder, temporary].map(|path| {
                if has_slashes && cfg!(windows) { with_slashes(&path).into_owned() } else { path }
            });
        let source_folder =
            Path::new(&source).parent().and_then(Path::to_str).unwrap_or_default().to_owned();
        let separator = if has_slashes { "/" } else { MAIN_SEPARATOR_STR };
        Self { source, source_folder, temporary, temporary_folder, separator }
    }

    /// Every key and its value, in lit's order.
    pub fn all(&self) -> Vec<(String, String)> {
        let fixed = "{pathsep} basename_t {s:basename} {s:stem} {t:stem} {fs-src-root} {fs-tmp-root} {fs-sep} /et";
        let forms = ["@", "/@", "{@:real}", "{/@:real}", "{/@:regex_replacement}", ":@"];
        let lettered = ["s", "S", "p", "t", "T"]
            .into_iter()
            .flat_map(|letter| forms.map(|form| form.replace('@', letter)));
        let names = fixed.split(' ').map(str::to_owned).chain(lettered);
        names.filter_map(|name| Some((format!("%{name}"), self.value(&name)?.0))).collect()
    }

    pub fn defines(&self, key: &str) -> bool {
        key.strip_prefix('%').and_then(|name| self.value(name)).is_some()
    }

    pub fn substitute(&self, line: &str) -> Result<String, String> {
        let mut parts = line.split('%');
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match self.value(part) {
                Some((value, rest)) => result.extend([&hide_special_characters(&value), rest]),
                None => result.extend(["%", part]),
            }
            limits::command_fits(result.len())?;
        }
        Ok(result)
    }

    /// The value of the substitution whose name, less the `%`, starts `text`, and the text after it.
    fn value<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
            return Some((self.braced(name)?, rest));
        }
        if let Some(rest) = text.strip_prefix("basename_t") {
            return Some((self.braced("t:stem")?, rest));
        }
        if let Some(rest) = text.strip_prefix("/et") {
            return Some((self.temporary.replace('\\', &"\\".repeat(8)), rest));
        }
        let (letter, rest) = text.strip_prefix(['/', ':']).unwrap_or(text).split_at_checked(1)?;
        let path = self.lettered(letter)?;
        let value = match text.as_bytes()[0] {
            b'/' => with_slashes(path).into_owned(),
            b':' if cfg!(windows) => with_slashes(path).replacen(':', "", 1),
            b':' => path.trim_start_matches('/').to_owned(),
            _ => path.to_owned(),
        };
        Some((value, rest))
    }

    fn lettered(&self, letter: &str) -> Option<&str> {
        Some(match letter {
            "s" => &self.source,
            "S" | "p" => &self.source_folder,
            "t" => &self.temporary,
            "T" => &self.temporary_folder,
            _ => return None,
        })
    }

    fn braced(&self, name: &str) -> Option<String> {
        let source = Path::new(&self.source);
        let value = match name {
            "pathsep" => process::PATH_LIST_SEPARATOR,
            "fs-src-root" => root(&self.source),
            "fs-tmp-root" => root(&self.temporary),
            "fs-sep" => self.separator,
            "s:basename" => source.file_name()?.to_str()?,
            "t:stem" => Path::new(&self.temporary).file_stem()?.to_str()?,
            "s:stem" => source.file_stem()?.to_str()?,
            _ => {
                let (letter, form) = name.split_once(':')?;
                let path = self.lettered(letter.strip_prefix('/').unwrap_or(letter))?;
                return match form {
                    "real" => {
                        let real = process::real_path(Path::new(path));
                        let real = real.to_str()?;
                        Some(if letter.starts_with('/') {
                            with_slashes(real).into_owned()
                        } else {
                            real.to_owned()
                        })
                    }
                    "regex_replacement" if letter.starts_with('/') => {
                        Some(with_slashes(path).replace('@', r"\@").replace('&', r"\&"))
                    }
                    _ => None,
                };
            }
        };
        Some(value.to_owned())
    }
}

/// `/`, or on Windows the drive or share that `path` starts with.
fn root(path: &str) -> &str {
    let root = Path::new(path).ancestors().last().and_then(Path::to_str);
    root.filter(|root| root.contains(is_separator)).unwrap_or(MAIN_SEPARATOR_STR)
}
