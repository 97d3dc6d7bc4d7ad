//! Writes rules as questions for an SMT solver, and turns a solver's counterexample into IR.
//!
//! No solver is run here; a script does that.

mod encode;
mod smt;

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::evaluate::Bindings;
use super::form::{Flag, Kind, MAX_PATTERN, Node, NodeId};
use super::instance::{Body, Instance};
use super::subject::Subject;
use super::syntax::Library;
use crate::int::Int;
use crate::interp::{self, Sampling};
use crate::ir::Predicate;
use crate::{reader, verifier};

const WIDTHS: [u32; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];
/// Each open width multiplies the questions by the number of widths.
const MAX_OPEN_WIDTHS: usize = 4;

/// A rule at chosen widths, with the values that a solver has found for its unknowns.
struct Model<'a> {
    subject: &'a Subject<'a>,
    widths: [u32; MAX_PATTERN],
    values: FxHashMap<&'a str, u64>,
}

fn read(name: &str, source: &[u8]) -> Result<Library, String> {
    let mut library = Library::default();
    library.add_file(name, &String::from_utf8_lossy(source)).map(|()| library)
}

/// One SMT-LIB script for each alternative of each rule, and each choice of widths, the narrowest
/// first. Each is unsatisfiable if the rule is right.
pub(crate) fn questions(name: &str, source: &[u8]) -> Result<String, String> {
    let (library, mut text) = (read(name, source)?, String::new());
    for (index, (rule, origin)) in library.rules.iter().zip(&library.origins).enumerate() {
        let subject = Subject::new(rule, &library.nodes[rule.nodes.range()]);
        if subject.classes.len() > MAX_OPEN_WIDTHS {
            return Err(format!("{origin}: more than {MAX_OPEN_WIDTHS} types are open"));
        }
        let _ = writeln!(text, "; {origin}");
        let mut choices = subject.width_choices(&WIDTHS);
        choices.sort_by_key(|widths| widths.iter().max().copied());
        for widths in choices {
            let Some(claim) = Model::new(&subject, &widths).as_ref().and_then(encode::claim) else {
                continue;
            };
            let widths: String = widths.iter().map(|width| format!(" {width}")).collect();
            let _ = write!(
                text,
                "; case {index}{widths}\n(set-logic QF_BV)\n{claim}(assert wrong)\n(check-sat)\n(reset)\n"
            );
        }
    }
    Ok(text)
}

/// The pattern and the result as IR, and what the interpreter makes of them. `answer` has the numbers
/// that follow `; case`, and then `name=value` for each unknown.
pub(crate) fn counterexample(
    name: &str,
    source: &[u8],
    answer: &str,
    sampling: Sampling,
) -> Result<String, String> {
    let (library, invalid) = (read(name, source)?, || format!("'{answer}' is no case of {name}"));
    let numbers: Vec<u32> = answer.split(' ').map_while(|word| word.parse().ok()).collect();
    let (&index, widths) = numbers.split_first().ok_or_else(invalid)?;
    let rule = library.rules.get(index as usize).ok_or_else(invalid)?;
    let subject = Subject::new(rule, &library.nodes[rule.nodes.range()]);
    let is_known =
        widths.len() == subject.classes.len() && widths.iter().all(|it| WIDTHS.contains(it));
    let mut model = Model::new(&subject, widths).filter(|_| is_known).ok_or_else(invalid)?;
    for word in answer.split(' ').skip(numbers.len()) {
        let (name, value) = word.split_once('=').ok_or_else(invalid)?;
        model.values.insert(name, value.parse().map_err(|_| invalid())?);
    }
    let function = |root| {
        let mut body = Body::default();
        let value = body.add(&model, root)?;
        Some(format!(
            "define i{0} @rule() {{\n{1}  ret i{0} {value}\n}}\n",
            model.width(0),
            body.text
        ))
    };
    let (before, after) = function(0).zip(function(rule.result)).ok_or_else(invalid)?;
    let load = |text: &str| {
        let module =
            reader::read(text.as_bytes(), name).and_then(|it| verifier::verify(&it).map(|()| it));
        module.map_err(|error| error.render(name, text.as_bytes()))
    };
    let verdict = match interp::check_refinement(&load(&before)?, &load(&after)?, sampling)
        .miscompiles
        .first()
    {
        Some(difference) => format!("the interpreter confirms it: {difference}"),
        None => "the interpreter sees no difference".to_owned(),
    };
    Ok(format!("; the pattern\n{before}; the result\n{after}; {}\n", verdict.replace('\n', "\n;")))
}

impl<'a> Model<'a> {
    fn new(subject: &'a Subject<'a>, widths: &[u32]) -> Option<Self> {
        Some(Self { subject, widths: subject.spread(widths)?, values: FxHashMap::default() })
    }

    fn get(&self, name: &str) -> Option<u64> {
        self.values.get(name).copied()
    }
}

impl Bindings for Model<'_> {
    fn node(&self, id: NodeId) -> &Node {
        self.subject.node(id)
    }

    fn in_pattern(&self, id: NodeId) -> bool {
        id < self.subject.rule.pattern_len
    }

    fn bound_constant(&self, id: NodeId) -> Option<Int> {
        Some(Int::from_u64(self.width(id), self.get(&format!("c{id}"))?))
    }

    fn bound_predicate(&self, id: NodeId) -> Predicate {
        let Kind::Predicates(set) = self.node(id).kind else { return Predicate::Eq };
        let number = self.get(&format!("p{id}")).filter(|&it| it < 10);
        Predicate::ALL[number.unwrap_or(set.trailing_zeros().into()) as usize]
    }

    fn bound_width(&self, id: NodeId) -> u32 {
        self.widths[usize::from(id)]
    }

    fn prove(&self, _: &Node) -> bool {
        false
    }
}

impl Instance for Model<'_> {
    const SHARES: bool = false;

    /// One that has several values chooses among them anew at each use.
    fn variable(&self, id: NodeId, body: &mut Body) -> String {
        let width = self.width(id);
        if self.get(&format!("poison{id}")) == Some(1) {
            return "poison".into();
        }
        let mut values: Vec<u64> =
            (0..).map_while(|pick| self.get(&format!("x{id}_{pick}"))).collect();
        values.dedup();
        let texts = values.into_iter().map(|it| Int::from_u64(width, it).to_string());
        texts
            .reduce(|a, b| body.push(format!("select i1 undef, i{width} {a}, i{width} {b}")))
            .unwrap_or("0".into())
    }

    fn flags(&self, id: NodeId) -> [bool; 2] {
        [0, 1].map(|slot| {
            self.node(id).flags[slot] == Flag::Set
                || self.get(&format!("flag{id}_{slot}")) == Some(1)
        })
    }
}
