//! The built-in substitutions (`%s`, `%t` and their kin), which keep a path one word.
//!
//! While substitutions are applied, a path's special characters are hidden as private-use
//! characters. [`reveal`] puts them back, quoted to suit the place where they ended up.

use std::path::{MAIN_SEPARATOR_STR, Path};

use alight_process as process;

use crate::suite::{Error, Test, limits};

const HIDDEN_BASE: u32 = 0x10_C000;

/// lit's shell splits words at any of Unicode's spaces, the last of which is U+3000.
fn is_special(c: char) -> bool {
    c.is_whitespace() || "%'\"\\$`&|;<>()*?[]{}#!".contains(c)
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
            (_, '\\') => escaped = true,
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
}

impl TestPaths {
    pub fn new(test: &Test) -> Result<Self, Error> {
        let text = |path: &Path| {
            path.to_str()
                .map(str::to_owned)
                .ok_or_else(|| Error::in_file(path, "the path is not valid UTF-8"))
        };
        let source = test.source_path();
        Ok(Self {
            source_folder: text(source.parent().unwrap_or(&source))?,
            source: text(&source)?,
            temporary: text(&test.output_path(".tmp"))?,
            temporary_folder: text(&test.output_folder())?,
        })
    }

    pub fn given(source: String, temporary_folder: String, temporary: String) -> Self {
        let source_folder = source.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        Self { source, source_folder, temporary, temporary_folder }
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
        Some((
            if text.starts_with(':') { path.trim_start_matches('/') } else { path }.to_owned(),
            rest,
        ))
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
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => MAIN_SEPARATOR_STR,
            "s:basename" => source.file_name()?.to_str()?,
            "t:stem" => Path::new(&self.temporary).file_stem()?.to_str()?,
            "s:stem" => source.file_stem()?.to_str()?,
            _ => {
                let (letter, form) = name.split_once(':')?;
                let path = self.lettered(letter.strip_prefix('/').unwrap_or(letter))?;
                return match form {
                    "real" => process::real_path(Path::new(path)).to_str().map(str::to_owned),
                    "regex_replacement" if letter.starts_with('/') => {
                        Some(path.replace('@', r"\@").replace('&', r"\&"))
                    }
                    _ => None,
                };
            }
        };
        Some(value.to_owned())
    }
}
