//! Turns lines of IR into patterns, with a FileCheck variable for each value.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use alight_filecheck::WrittenVariable;

use super::tbaa;
use super::tokens::{Context, Kind, Lexer, Token};
use crate::generate::Job;
use crate::generate::scopes::Scopes;
use crate::generate::stable_names::{self, Pairing, Skeleton};
use crate::options::Key;
use crate::scan::{is_number, is_word};

#[derive(Clone)]
pub(super) struct Variable {
    kind: Kind,
    name: String,
    /// The text before and after a local name that every mention so far has had. The variable
    /// captures it too.
    lead: &'static str,
    trail: &'static str,
}

/// What decides variables' names throughout a test.
pub(super) struct Naming<'a> {
    job: &'a Job<'a>,
    lexer: Lexer,
    /// For each run, the type that each `!tbaa` tag accesses.
    access_types: Vec<HashMap<&'a str, String>>,
}

impl<'a> Naming<'a> {
    pub fn new(job: &'a Job) -> Self {
        let version = job.options.version();
        let runs = job.runs.iter().filter(|_| version >= 6);
        Naming {
            job,
            lexer: Lexer::new(version),
            access_types: runs.map(|run| tbaa::access_types(&run.output)).collect(),
        }
    }

    fn natural_name(&self, token: &Token) -> String {
        let text = token.text.trim_start_matches('!');
        let after_dot = text.strip_prefix('.').filter(|_| self.job.is_recent());
        let stem = token.kind.stem();
        let looks_numbered = || {
            let parts = text.split_at_checked(stem.len());
            parts.is_some_and(|(head, number)| head.eq_ignore_ascii_case(stem) && is_number(number))
        };
        let head = match self.job.options.value(Key::NamePrefix) {
            _ if is_number(text) => stem,
            _ if after_dot.is_some() => "DOT",
            Some(prefix) if looks_numbered() => prefix,
            _ if self.job.corrects() && text.starts_with(|first: char| first.is_ascii_digit()) => {
                "_"
            }
            _ => "",
        };
        let spell = |byte: u8| match byte {
            b'.' | b'-' => '_',
            _ if self.job.corrects() && !is_word(byte) => '_',
            _ => char::from(byte.to_ascii_uppercase()),
        };
        head.bytes().chain(after_dot.unwrap_or(text).bytes()).map(spell).collect()
    }

    fn pairing(&self) -> Pairing {
        match self.job.is_recent() || self.job.corrects() {
            true => Pairing::LargestGroup,
            false => Pairing::FirstCome,
        }
    }

    /// An old check without the variables that the script sees: those in capitals, with no `]` in
    /// their regex. Later scripts also cut out what marks a block's name, so it can keep its variable.
    fn old_skeleton<'p>(&self, pattern: &'p str) -> Skeleton<'p> {
        let variables = WrittenVariable::all(pattern).filter(|found| {
            !found.name.bytes().any(|byte| byte.is_ascii_lowercase() || byte == b'$')
                && !found.regex.is_some_and(|regex| regex.contains(']'))
        });
        let holes = variables.map(|WrittenVariable { name, mut range, .. }| {
            match pattern[..range.start].strip_suffix("label %") {
                _ if !self.job.is_recent() => {}
                Some(before) => range.start = before.len(),
                None if range.start == 0 && pattern[range.end..].starts_with(':') => range.end += 1,
                None => {}
            }
            (range, name)
        });
        Skeleton::new(pattern, holes)
    }
}

/// The variables of one block of checks.
pub(super) struct Captures<'a> {
    naming: &'a Naming<'a>,
    scopes: &'a Scopes<Variable>,
    visible: &'a [String],
    literal: bool,
    variables: Vec<Variable>,
    /// Indices into `variables`, by sigil and text.
    known: HashMap<String, usize>,
    new_globals: Vec<(String, usize)>,
    /// Kept only when names must be distinct.
    names: HashSet<String>,
}

/// A token, with its variable and whether it defines it.
struct Mention<'l> {
    token: Token<'l>,
    variable: usize,
    defines: bool,
}

impl<'a> Captures<'a> {
    /// With `literal`, names are matched as they are.
    pub fn new(
        naming: &'a Naming,
        scopes: &'a Scopes<Variable>,
        visible: &'a [String],
        literal: bool,
    ) -> Self {
        let globals = scopes.all(visible).filter(|_| naming.job.corrects());
        Captures {
            naming,
            scopes,
            visible,
            literal,
            variables: Vec::new(),
            known: HashMap::new(),
            new_globals: Vec::new(),
            names: globals.map(|(_, variable)| variable.name.clone()).collect(),
        }
    }

    /// The globals that this block was the first to capture, by sigil and text.
    pub fn into_new_globals(self) -> Vec<(String, Variable)> {
        let globals = self.new_globals.into_iter();
        globals.map(|(key, index)| (key, self.variables[index].clone())).collect()
    }

    pub fn line(&mut self, line: &str, context: Context) -> String {
        self.lines(std::iter::once(line), &[], context).concat()
    }

    /// Patterns for `lines`, whose variables keep their names from the patterns `old` if they can.
    pub fn lines<'l>(
        &mut self,
        lines: impl Iterator<Item = &'l str>,
        old: &[&str],
        context: Context,
    ) -> Vec<String> {
        let lines: Vec<Cow<str>> = lines.map(|line| self.spell_dots(line, context)).collect();
        if self.literal {
            return lines.into_iter().map(Cow::into_owned).collect();
        }
        let settled = self.variables.len();
        let lexer = self.naming.lexer;
        let mentions: Vec<Vec<Mention>> = lines
            .iter()
            .map(|line| lexer.tokens(line, context).map(|token| self.mention(token)).collect())
            .collect();
        let renames = self.renames(&lines, &mentions, old, settled);
        let pairs = lines.iter().zip(&mentions);
        pairs.map(|(line, mentions)| self.pattern(line, mentions, &renames)).collect()
    }

    /// `%.x` is captured as `DOTX`. LLVM 19's script respells it even where it is not captured.
    fn spell_dots<'l>(&self, line: &'l str, context: Context) -> Cow<'l, str> {
        if !line.contains("%.") || self.naming.job.is_recent() {
            return Cow::Borrowed(line);
        }
        if !self.naming.job.corrects() {
            return Cow::Owned(line.replace("%.", "%dot"));
        }
        let mut spelt = line.to_owned();
        let tokens: Vec<Token> = self.naming.lexer.tokens(line, context).collect();
        for token in tokens.iter().rev().filter(|_| !self.literal) {
            if token.lead.ends_with('%') && token.text.starts_with('.') {
                let dot = token.span.start + token.lead.len();
                spelt.replace_range(dot..=dot, "dot");
            }
        }
        Cow::Owned(spelt)
    }

    fn mention<'l>(&mut self, token: Token<'l>) -> Mention<'l> {
        let (sigil, lead, trail) = match (token.kind, token.lead) {
            (Kind::Value, _) => ("%", "%", ""),
            (Kind::Block, "") => ("%", "", ":"),
            (Kind::Block, _) => ("%", "label %", ""),
            (Kind::AttributeGroup, _) => ("#", "", ""),
            (Kind::NumberedGlobal | Kind::NamedGlobal, _) => ("@", "", ""),
            (Kind::Metadata(_), _) => ("", "", ""),
        };
        let key = [sigil, token.text].concat();
        if let Some(&index) = self.known.get(&key) {
            let variable = &mut self.variables[index];
            if variable.lead != lead {
                variable.lead = "";
            }
            if variable.trail != trail {
                variable.trail = "";
            }
            return Mention { token, variable: index, defines: false };
        }
        let index = self.variables.len();
        let is_global = !token.kind.is_local();
        let inherited = is_global.then(|| self.scopes.get(self.visible, &key)).flatten().cloned();
        let defines = inherited.is_none();
        if is_global && defines {
            self.new_globals.push((key.clone(), index));
        }
        let variable = inherited.unwrap_or_else(|| {
            let (kind, name) = (token.kind, self.new_name(&token));
            Variable { kind, name, lead, trail }
        });
        self.variables.push(variable);
        self.known.insert(key, index);
        Mention { token, variable: index, defines }
    }

    /// The script gives `%a.b` and `%a_b`, or `%1` and `%tmp1`, one variable between them.
    fn new_name(&mut self, token: &Token) -> String {
        let mut name = self.naming.natural_name(token);
        while self.naming.job.corrects() && !self.names.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    fn renames(
        &self,
        lines: &[Cow<str>],
        mentions: &[Vec<Mention>],
        old: &[&str],
        settled: usize,
    ) -> HashMap<String, String> {
        if old.is_empty() {
            return HashMap::new();
        }
        let skeleton = |(line, mentions): (&Cow<str>, &Vec<Mention>)| {
            let holes = mentions.iter().map(|mention| {
                (mention.token.span.clone(), self.variables[mention.variable].name.as_str())
            });
            Skeleton::new(line, holes)
        };
        let new: Vec<Skeleton> = lines.iter().zip(mentions).map(skeleton).collect();
        let old: Vec<Skeleton> =
            old.iter().map(|pattern| self.naming.old_skeleton(pattern)).collect();
        let own = self.variables.iter().enumerate();
        let own = own.filter(|(index, variable)| *index < settled || !variable.kind.is_local());
        let inherited = self.scopes.all(self.visible).map(|(_, variable)| variable);
        let fixed = own.map(|(_, variable)| variable).chain(inherited);
        stable_names::renames(
            &old,
            &new,
            fixed.map(|variable| variable.name.as_str()),
            self.naming.pairing(),
        )
    }

    fn pattern(
        &self,
        line: &str,
        mentions: &[Mention],
        renames: &HashMap<String, String>,
    ) -> String {
        let mut pattern = String::with_capacity(line.len() + 12 * mentions.len());
        let mut done = 0;
        for Mention { token, variable, defines } in mentions {
            let variable = &self.variables[*variable];
            let name = renames.get(&variable.name).unwrap_or(&variable.name);
            let outside = |captured: &str, part| if captured.is_empty() { part } else { "" };
            pattern.extend([
                &line[done..token.span.start],
                outside(variable.lead, token.lead),
                "[[",
            ]);
            if let Some(accessed) = self.access_type(token, variable) {
                pattern.extend([accessed, "_"]);
            }
            pattern.push_str(name);
            if *defines {
                pattern.extend([":", variable.lead, variable.kind.regex(), variable.trail]);
            }
            pattern.extend(["]]", outside(variable.trail, token.trail)]);
            done = token.span.end;
        }
        pattern + &line[done..]
    }

    fn access_type(&self, token: &Token, variable: &Variable) -> Option<&str> {
        if variable.kind != Kind::Metadata("TBAA") {
            return None;
        }
        let prefix = self.visible.last()?;
        let run = self.naming.job.runs.iter().position(|run| run.prefixes.contains(prefix))?;
        self.naming.access_types.get(run)?.get(token.text).map(String::as_str)
    }
}
