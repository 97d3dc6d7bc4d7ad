//! Checks for what lies outside functions: global variables, attribute groups and metadata.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Writer;
use super::functions::without_comment;
use super::tokens::{Context, global_name};
use super::variables::Captures;
use crate::comment::ANYTHING;
use crate::generate::Job;
use crate::generate::filters::{first_match, user_regex};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::{digits, escape_pattern, is_number};
use crate::source::Draft;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Section {
    NumberedVariables,
    NamedVariables,
    AttributeGroups,
    Metadata,
}

pub(super) const BEFORE_FUNCTIONS: [Section; 2] =
    [Section::NumberedVariables, Section::NamedVariables];
pub(super) const AFTER_FUNCTIONS: [Section; 2] = [Section::AttributeGroups, Section::Metadata];

/// A line of the module, after its offset there.
type Definition<'a> = (usize, &'a str);

pub(super) struct Globals<'a> {
    /// Empty where the prefix's RUN lines disagree.
    agreed: HashMap<(&'a str, Section), Option<Vec<Definition<'a>>>>,
}

impl<'a> Globals<'a> {
    pub fn new(job: &'a Job) -> Self {
        let mut agreed = HashMap::new();
        for run in job.runs {
            let definitions = definitions(&run.output);
            for section in BEFORE_FUNCTIONS.into_iter().chain(AFTER_FUNCTIONS) {
                let found = definitions.iter().filter(|found| found.0 == section);
                let found = Some(found.map(|found| found.1).collect::<Vec<_>>());
                for prefix in &run.prefixes {
                    let entry =
                        agreed.entry((prefix.as_str(), section)).or_insert_with(|| found.clone());
                    // Under a RUN line's last prefix, the script lets that line overrule the others.
                    let is_last = Some(prefix) == run.prefixes.last();
                    let texts = |lines: &Option<Vec<Definition<'a>>>| {
                        lines
                            .as_ref()
                            .map(|lines| lines.iter().map(|line| line.1).collect::<Vec<_>>())
                    };
                    if *entry != found {
                        let overrules =
                            is_last && (!job.corrects() || texts(entry) == texts(&found));
                        *entry = found.clone().filter(|_| overrules);
                    }
                }
            }
        }
        Globals { agreed }
    }

    pub fn write(
        &self,
        sections: [Section; 2],
        options: &ScriptOptions,
        writer: &mut Writer,
        draft: &mut Draft,
    ) -> Result<(), Problem> {
        if options.checked_globals() == "none" {
            return Ok(());
        }
        let selection = Selection::new(options)?;
        let runs = writer.job.runs;
        // Each prefix's lines wait here, so that numbered and named variables can be interleaved.
        let mut waiting: HashMap<&str, Vec<(usize, String)>> = HashMap::new();
        for section in sections {
            let mut written = HashSet::new();
            for run in runs {
                let fresh = run.prefixes.iter().take_while(|prefix| !written.contains(prefix));
                let first_with_checks = fresh.enumerate().find_map(|(index, prefix)| {
                    let definitions = self.agreed[&(prefix.as_str(), section)].as_deref()?;
                    let checks =
                        selection.checks(section, definitions, &run.prefixes[..=index], writer);
                    (!checks.as_ref().is_ok_and(Vec::is_empty)).then_some((prefix, checks))
                });
                if let Some((prefix, checks)) = first_with_checks {
                    let checks = checks?;
                    let queue = waiting.entry(prefix).or_default();
                    if section != Section::NamedVariables {
                        flush(writer.marker, prefix, queue, draft);
                    }
                    queue.extend(checks);
                    written.insert(prefix);
                }
            }
        }
        for run in runs {
            let prefix = run.prefixes.iter().find(|prefix| waiting.contains_key(prefix.as_str()));
            if let Some(prefix) = prefix {
                flush(writer.marker, prefix, waiting.entry(prefix).or_default(), draft);
            }
        }
        if !waiting.is_empty() {
            draft.line(format_args!("{}.", writer.marker));
        }
        Ok(())
    }
}

fn flush(marker: &str, prefix: &str, queue: &mut Vec<(usize, String)>, draft: &mut Draft) {
    if !queue.is_empty() {
        draft.line(format_args!("{marker}."));
    }
    queue.sort();
    for (_, pattern) in queue.drain(..) {
        draft.line(format_args!("{marker} {prefix}: {pattern}"));
    }
}

/// The script compares offsets as well as text, having fed every tool through standard input. So
/// the lines that hold the input's name do not count.
fn definitions(module: &str) -> Vec<(Section, Definition<'_>)> {
    let mut offset = 0;
    let mut found = Vec::new();
    for line in module.lines() {
        found.extend(section_of(line).map(|section| (section, (offset, line))));
        if !line.starts_with("; ModuleID = ") && !line.starts_with("source_filename = ") {
            offset += line.len() + 1;
        }
    }
    found
}

fn section_of(line: &str) -> Option<Section> {
    match line.as_bytes().first()? {
        b'@' => {
            let (name, rest) = global_name(&line[1..])?;
            let section =
                if is_number(name) { Section::NumberedVariables } else { Section::NamedVariables };
            rest.starts_with(" = ").then_some(section)
        }
        b'!' => {
            let node = digits(&line[1..])?.1.strip_prefix(" = ")?;
            node.trim_start_matches("distinct ").starts_with('!').then_some(Section::Metadata)
        }
        _ => {
            let group = digits(line.strip_prefix("attributes #")?)?.1.strip_prefix(" = {")?;
            (group.find('}')? + 1 == group.len()).then_some(Section::AttributeGroups)
        }
    }
}

/// Which definitions are checked, and how.
struct Selection<'a> {
    options: &'a ScriptOptions,
    names: Vec<fancy_regex::Regex>,
    in_hexadecimal: Vec<fancy_regex::Regex>,
}

impl<'a> Selection<'a> {
    fn new(options: &'a ScriptOptions) -> Result<Self, Problem> {
        let defining = |key, sigils: &str| {
            let names = options.values(key).iter();
            names
                .map(|name| user_regex(&format!("^(?:[{sigils}]{name} = )")))
                .collect::<Result<_, _>>()
        };
        Ok(Selection {
            options,
            names: defining(Key::GlobalValueRegex, "@!")?,
            in_hexadecimal: defining(Key::GlobalHexValueRegex, "@")?,
        })
    }

    fn checks(
        &self,
        section: Section,
        definitions: &[Definition],
        visible: &[String],
        writer: &mut Writer,
    ) -> Result<Vec<(usize, String)>, Problem> {
        let reachable = match (self.options.checked_globals(), section) {
            ("all", _) => None,
            (_, Section::Metadata) => {
                let captured = writer.scopes.all(visible).map(|(text, _)| text.as_str());
                Some(reachable_nodes(definitions, captured))
            }
            _ => return Ok(Vec::new()),
        };
        let is_reachable = |line: &str| {
            reachable.as_ref().is_none_or(|nodes| {
                node_references(line).next().is_some_and(|node| nodes.contains(node))
            })
        };
        let literal = self.options.has(Key::PreserveNames);
        let mut captures = Captures::new(&writer.naming, &writer.scopes, visible, literal);
        let mut checks = Vec::new();
        for &(offset, line) in definitions.iter().filter(|line| is_reachable(line.1)) {
            if !self.names.is_empty() && first_match(&self.names, line)?.is_none() {
                continue;
            }
            let mut line =
                if writer.job.escapes() { escape_pattern(line) } else { line.to_owned() };
            if first_match(&self.in_hexadecimal, &line)?.is_some() {
                line = with_hexadecimal_integers(&line);
            }
            let pattern = captures.line(without_comment(&line), Context::Module);
            checks.push((offset, without_build_details(pattern, writer.job.is_recent())));
        }
        for (text, variable) in captures.into_new_globals() {
            writer.scopes.define(visible, text, variable);
        }
        Ok(checks)
    }
}

/// Every `!N` in a line; in a node's definition, the node itself comes first.
fn node_references(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices('!')
        .filter_map(|(at, _)| Some(&line[at..=at + digits(&line[at + 1..])?.0.len()]))
}

fn reachable_nodes<'a>(
    definitions: &[Definition<'a>],
    roots: impl Iterator<Item = &'a str>,
) -> HashSet<&'a str> {
    let named =
        definitions.iter().filter_map(|&(_, line)| Some((node_references(line).next()?, line)));
    let lines: HashMap<&str, &str> = named.collect();
    let mut reached = HashSet::new();
    let mut pending: Vec<&str> = roots.collect();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(lines.get(node).into_iter().flat_map(|line| node_references(line)));
        }
    }
    reached
}

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

fn with_hexadecimal_integers(line: &str) -> String {
    static INTEGER: LazyLock<Regex> = LazyLock::new(|| compiled(r"\b(i[0-9]+) ([0-9]+)"));
    let respell = |found: &regex::Captures| match found[2].parse::<u128>() {
        Ok(value) => format!("{} [[#{value:#x}]]", &found[1]),
        Err(_) => found[0].to_owned(),
    };
    INTEGER.replace_all(line, respell).into_owned()
}

/// Leaves a compiler's vendor and version, and a source file's folder, to wildcards.
fn without_build_details(mut pattern: String, is_recent: bool) -> String {
    static PRODUCER: LazyLock<Regex> =
        LazyLock::new(|| compiled(r#""(?:.+ )?(\w+ version )[0-9.][^" ]*(?: \([^)]+\))?"#));
    if pattern.contains(" version ") {
        pattern = PRODUCER.replace_all(&pattern, "\"{{.*}}${1}{{.*}}").into_owned();
    }
    const FILE: &str = "!DIFile(filename: \"";
    let generalized = pattern.split_once(FILE).and_then(|(before, rest)| {
        let (file, rest) = rest.rsplit_once("\", directory: \"")?;
        let (any_folder, file, after) = if is_recent {
            (ANYTHING, file.rsplit('/').next()?, rest.split_once('"')?.1)
        } else {
            // LLVM 19's script takes a checksum for a part of the folder.
            ("", file, rest.rsplit_once('"').filter(|(folder, _)| !folder.is_empty())?.1)
        };
        let parts = [before, FILE, any_folder, file, "\", directory: ", ANYTHING, after];
        (!file.is_empty()).then(|| parts.concat())
    });
    generalized.unwrap_or(pattern)
}
