//! Compiles each folder of `rules/` into a static table, so that loading the rules costs nothing.

// The rewriter uses the rest.
#[allow(dead_code)]
#[path = "src/rules/form.rs"]
mod form;
#[path = "src/rules/syntax/mod.rs"]
mod syntax;

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use form::Node;
use syntax::{Library, sorted_entries};

fn main() {
    println!("cargo::rerun-if-changed=rules");
    if let Err(error) = generate() {
        println!("cargo::error={error}");
    }
}

fn generate() -> Result<(), Box<dyn Error>> {
    let mut code = String::new();
    for folder in sorted_entries(Path::new("rules"))? {
        let mut library = Library::default();
        for file in sorted_entries(&folder)? {
            let source = std::fs::read_to_string(&file)?;
            library.add_file(&file.to_string_lossy(), &source)?;
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        write_set(&mut code, &name.to_uppercase().replace('-', "_"), library)?;
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(std::fs::write(out.join("rule_sets.rs"), code)?)
}

fn write_set(code: &mut String, name: &str, mut library: Library) -> std::fmt::Result {
    let starts = library.group_by_root();
    let Library { text, nodes, rules, .. } = library;

    writeln!(code, "pub(crate) static {name}: RuleSet<'static> = {{")?;
    // Most nodes repeat, and rustc is much quicker with each spelt out once.
    let mut numbers = HashMap::new();
    let mut list = String::new();
    for node in &nodes {
        let next = numbers.len();
        let number = *numbers.entry(source_of(node)).or_insert(next);
        if number == next {
            writeln!(code, "const N{number}: Node = {};", source_of(node))?;
        }
        write!(list, "N{number},")?;
    }
    writeln!(code, "RuleSet {{ text: {text:?}, nodes: &[{list}],")?;
    writeln!(code, "rules: &{rules:?}, starts: {starts:?} }} }};")
}

/// A node's `Debug` text is Rust, once its variants are qualified.
fn source_of(node: &Node) -> String {
    let qualifiers = [
        ("Op(", "Op(Op::"),
        ("Is(", "Is(Op::"),
        ("Function(", "Function(Function::"),
        ("Fact(", "Fact(Fact::"),
        ("Hint(", "Hint(Hint::"),
        ("MapPredicate(", "MapPredicate(PredicateMap::"),
        ("kind: ", "kind: Kind::"),
        ("stage: ", "stage: Stage::"),
        ("width: ", "width: Width::"),
    ];
    let qualify = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
    qualifiers.iter().fold(format!("{node:?}"), qualify)
}
