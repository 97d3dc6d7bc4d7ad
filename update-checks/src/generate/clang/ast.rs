//! Finds where functions are defined, and what they are called in the IR, in Clang's dump of its AST.

use std::collections::HashMap;
use std::{fmt, fs};

use serde::Deserialize;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::{Definition, is_code, printed_functions};
use crate::generate::{Job, Run};
use crate::problem::Problem;
use crate::rerun::Rerun;

const SCOPES: &[&str] = &[
    "TranslationUnitDecl",
    "NamespaceDecl",
    "LinkageSpecDecl",
    "CXXRecordDecl",
    SPECIALIZATION,
    "ObjCImplementationDecl",
    "ObjCCategoryImplDecl",
];
const SPECIALIZATION: &str = "ClassTemplateSpecializationDecl";
const FUNCTIONS: &[&str] = &[
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
    OBJECTIVE_C_METHOD,
];
const OBJECTIVE_C_METHOD: &str = "ObjCMethodDecl";

/// Those of each run.
pub(super) fn definitions(job: &Job, rerun: &Rerun) -> Result<Vec<Vec<Definition>>, Problem> {
    let request = |run: &'_ Run| match run.command.iter().any(|word| word == "-cc1") {
        true => "-fsyntax-only -o - -ast-dump=json",
        false => "-fsyntax-only -o - -Xclang -ast-dump=json",
    };
    let dumps =
        rerun.with_arguments(&Vec::from_iter(job.runs.iter().map(|it| (it, request(it)))))?;
    let read = |(number, run): (usize, &Run)| {
        let dump = fs::read(dumps.file(number)).unwrap_or_default();
        let mut finder = Finder::new(job, run);
        // The driver may run the compiler several times.
        let mut units = serde_json::Deserializer::from_slice(&dump).into_iter::<Node>();
        let cause = match units.next() {
            Some(Ok(unit)) => {
                finder.visit(&unit, None);
                return Ok(finder.found);
            }
            Some(Err(error)) => error.to_string(),
            None => "it printed nothing".to_owned(),
        };
        let message = format!("-ast-dump=json does not tell where the functions are: {cause}");
        Err(Problem::at(run.line, message))
    };
    job.runs.iter().enumerate().map(read).collect()
}

/// The dump leaves out a line that equals the last one that it gave, and gives neither for a macro.
#[derive(Clone, Copy, Default, Deserialize)]
struct Location {
    line: Option<usize>,
    offset: Option<usize>,
}

#[derive(Default)]
struct Node {
    kind: String,
    name: String,
    mangled_name: Option<String>,
    location: Location,
    is_implicit: bool,
    is_extern: bool,
    /// The declarations in a scope.
    members: Vec<Node>,
    /// A function's parameters, attributes and body.
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    kind: Option<String>,
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: serde::Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Node::default())
    }
}

/// A dump can be hundreds of megabytes, so what a node's kind makes needless is passed over.
impl<'de> Visitor<'de> for Node {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a node")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Node, M::Error> {
        while let Some(key) = map.next_key()? {
            match key {
                "kind" => self.kind = map.next_value()?,
                "name" => self.name = map.next_value()?,
                "mangledName" => self.mangled_name = map.next_value()?,
                "loc" => self.location = map.next_value()?,
                "isImplicit" => self.is_implicit = map.next_value()?,
                "storageClass" => self.is_extern = map.next_value::<&str>()? == "extern",
                "inner" if SCOPES.contains(&&*self.kind) => self.members = map.next_value()?,
                "inner" if FUNCTIONS.contains(&&*self.kind) => self.parts = map.next_value()?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}

struct Finder<'a> {
    job: &'a Job<'a>,
    /// For each line of the test, how many lines of code come before it.
    code_lines: Vec<usize>,
    /// The IR's names, by their spelling in the dump.
    symbols: HashMap<&'a str, &'a str>,
    found: Vec<Definition>,
}

impl<'a> Finder<'a> {
    fn new(job: &'a Job, run: &'a Run) -> Self {
        let count = |count: &mut usize, line| {
            Some(std::mem::replace(count, *count + usize::from(is_code(line))))
        };
        let symbols = printed_functions(&run.output).map(|it| (it.trim_start_matches("\\01"), it));
        let code_lines = job.source.texts().scan(0, count).collect();
        Finder { job, code_lines, symbols: symbols.collect(), found: Vec::new() }
    }

    /// The members of a template's specialization are checked where the `specialization` is named.
    fn visit(&mut self, node: &Node, specialization: Option<&Node>) {
        for member in &node.members {
            self.visit(member, Some(node).filter(|node| node.kind == SPECIALIZATION));
        }
        let kinds = || node.parts.iter().filter_map(|part| part.kind.as_deref());
        let is_built_in = node.is_implicit && node.is_extern;
        if is_built_in || kinds().all(|kind| kind == "ParmVarDecl") {
            return;
        }
        let (named, is_method) = (specialization.unwrap_or(node), node.kind == OBJECTIVE_C_METHOD);
        let name = named.name.split(':').next().filter(|_| is_method).unwrap_or(&named.name);
        let given_line = named.location.line.and_then(|line| line.checked_sub(1));
        let at_offset = || {
            let (line, rest) = self.job.source.at_offset(named.location.offset?)?;
            (is_method || rest.starts_with(name.as_bytes())).then_some(line)
        };
        // The location may be in a header, so the name has to be on that line of the test.
        let has_name = |line: &usize| {
            let text = self.job.source.lines.get(*line).map_or("", |line| &line.text);
            is_code(text) && text.contains(name)
        };
        let Some(line) = given_line.or_else(at_offset).filter(has_name) else { return };
        let symbol = node.mangled_name.as_ref().unwrap_or(&node.name).trim_start_matches('\u{1}');
        // On Apple's systems the dump has the linker's name, with an underscore that the IR's lacks.
        let undecorated = symbol.strip_prefix('_').and_then(|name| self.symbols.get(name));
        let printed = self.symbols.get(symbol);
        self.found.push(Definition {
            code_line: self.code_lines[line],
            spelling: node.name.clone(),
            symbol: printed.or(undecorated).copied().unwrap_or(symbol).to_owned(),
            has_body: kinds().any(|kind| kind.ends_with("Stmt")),
            is_found_by_script: given_line.is_some()
                && !is_method
                && (printed.is_some() || undecorated.is_none()),
        });
    }
}
