//! Checks for machine IR, as `update_mir_test_checks.py` writes them.

mod placement;
mod registers;

use std::cmp::Reverse;

use self::placement::Slot;
use super::filters::Filters;
use super::sharing::{Block, Listing, Sharing};
use super::{ABOUT_IR, Fidelity, Generated, Generator, Job, Renumbered, Run, Sequel, layout};
use crate::options::{Key, ScriptOptions};
use crate::problem::Problem;
use crate::scan::{escape_pattern, is_word, span1};
use crate::source::{Draft, Source};

pub(super) struct Mir;

impl Generator for Mir {
    fn script(&self) -> &'static str {
        "update_mir_test_checks.py"
    }

    fn tool(&self) -> &'static str {
        "llc"
    }

    fn recorded_options(&self) -> &'static [Key] {
        &[Key::PrintFixedStack]
    }

    fn understands(&self, run: &Run, _: &Source, _: &ScriptOptions) -> bool {
        run.output.contains("---\nname:")
    }

    fn defined_function<'a>(&self, line: &'a str) -> Option<&'a str> {
        // The functions of a `.mir` file's embedded module are indented, and have no checks.
        let in_ir = || {
            layout::defined_function(line, Fidelity::Corrected).filter(|_| !line.starts_with(' '))
        };
        document_name(line).or_else(in_ir)
    }

    fn ends_function(&self, line: &str) -> bool {
        matches!(line, "}" | "..." | "---")
    }

    fn labelled_function<'a>(&self, pattern: &'a str) -> Option<&'a str> {
        document_name(pattern)
    }

    fn ignored_options(&self) -> Vec<Key> {
        [&[Key::IncludeGeneratedFuncs], &ABOUT_IR[..]].concat()
    }

    fn renumbered_variables(&self) -> Option<Renumbered> {
        Some(Renumbered::Locals)
    }

    fn sequel(&self, line: &str) -> Sequel {
        match line.trim_ascii() {
            "" => Sequel::Filler,
            _ if line.starts_with(' ') => Sequel::Instruction,
            _ => Sequel::End,
        }
    }

    fn generate(&self, job: &Job) -> Result<Generated, Problem> {
        // Unlike the other scripts, this one prefers the prefix that most RUN lines share.
        let mut runs = job.runs.to_vec();
        for run in &mut runs {
            run.prefixes.sort_by_key(|prefix| {
                Reverse(job.prefixes().filter(|used| used == prefix).count())
            });
        }
        let filters = Filters::new(job.options)?;
        let flags = registers::known_flags(job);
        let mut sharing =
            Sharing::new(&runs, job.fidelity, |run| read(&run.output, job, &filters, flags))?;
        let banner = job.banner();
        let mut draft = job.source.draft();
        draft.line(&banner);
        placement::copy_test(job, &banner, &mut draft, |slot, draft| {
            for (index, block) in sharing.blocks(slot.function).iter().enumerate() {
                if index > 0 {
                    draft.line(" ".repeat(draft.last_indent()) + ";");
                }
                write(
                    block,
                    slot,
                    job.options.has(Key::PrintFixedStack),
                    filters.successor(),
                    draft,
                );
            }
        });
        if placement::lists_unused(job) {
            layout::list_unused(job, job.options, 0, &sharing.unused(), &mut draft);
        }
        Ok(sharing.finish(job, draft))
    }
}

/// The name on a YAML document's `name:` line.
fn document_name(line: &str) -> Option<&str> {
    let value = line.trim_start_matches(' ').strip_prefix("name:")?.trim_start_matches(' ');
    match value.strip_prefix('\'') {
        Some(quoted) => quoted.strip_suffix('\''),
        None => span1(value, |byte| is_word(byte) || b".-$".contains(&byte)).map(|(name, _)| name),
    }
}

#[derive(PartialEq)]
struct PrintedMir {
    name: String,
    /// The name as YAML spells it.
    spelling: String,
    fixed_stack: String,
    body: String,
}

impl Listing for PrintedMir {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_blank(&self) -> bool {
        false
    }

    fn equals(&self, other: &Self) -> bool {
        self == other
    }

    fn length(&self) -> usize {
        self.body.lines().count()
    }
}

fn read(
    output: &str,
    job: &Job,
    filters: &Filters,
    flags: &[&str],
) -> Result<Vec<PrintedMir>, Problem> {
    let documents = output.match_indices("---\nname:").filter_map(|(start, _)| {
        let (name_line, rest) = output[start + "---\n".len()..].split_once('\n')?;
        let (fields, body) = rest.split_once("\nbody:")?;
        let (body, _) = body.split_once('\n')?.1.split_once("\n...\n")?;
        let stack =
            fields.split_once("fixedStack:").and_then(|(_, rest)| rest.split_once("\nstack:"));
        let stack = stack.and_then(|(field, _)| field.split_once('\n'));
        let name = document_name(name_line)?.to_owned();
        Some(filters.apply(body).map(|body| PrintedMir {
            name,
            spelling: name_line["name:".len()..].trim_ascii().to_owned(),
            fixed_stack: stack.map_or("", |(_, entries)| entries).to_owned(),
            body: registers::capture(
                &if job.corrects() { escape_pattern(&body).into() } else { body },
                flags,
            ),
        }))
    });
    documents.collect()
}

fn write(
    block: &Block<PrintedMir>,
    slot: Slot,
    with_stack: bool,
    successor: &str,
    draft: &mut Draft,
) {
    let function = &*block.listing;
    let mut lines = function.body.lines().peekable();
    lines.next_if(|first| slot.is_inside_block && first.trim_ascii_start().starts_with("bb."));
    let is_filtered = successor.is_empty();
    let indent = match lines.peek() {
        _ if is_filtered => 2 + 2 * usize::from(slot.is_inside_block),
        Some(first) => first.len() - first.trim_start_matches(' ').len(),
        None => return,
    };
    let check = format!("{:indent$}; {}", "", block.prefix);
    draft.line(format_args!("{check}-LABEL: name: {}", function.spelling));
    if with_stack {
        draft.line(format_args!("{check}: fixedStack:"));
        for entry in function.fixed_stack.lines() {
            draft.line(format_args!("{check}-NEXT: {entry}"));
        }
    }
    let mut suffix = "";
    for line in lines.filter(|line| !is_filtered || !line.trim_ascii().is_empty()) {
        // The printer indents blank lines, which -EMPTY would not match.
        if line.trim_ascii().is_empty() {
            draft.line(format_args!("{check}-NEXT: {{{{{line}$}}}}"));
            continue;
        }
        let code = line.get(indent..).unwrap_or("");
        draft.line(format!("{check}{suffix}: {code}").trim_ascii_end());
        suffix = successor;
    }
}
