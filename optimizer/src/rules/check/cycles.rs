//! Searches for rewrites that undo each other, by running `instcombine` on instances of every
//! pattern and every result. One of them is a step of any cycle that a rule is in.

use super::super::evaluate::Bindings;
use super::super::form::{Flag, Kind, NodeId, RuleSet};
use super::super::instance::{Body, Instance};
use super::super::subject::{Input, Subject};
use super::super::syntax::Library;
use super::Checker;
use super::case::Case;
use super::tests::{read_folder, rules_folder};
use crate::passes::{PassContext, combine_with};
use crate::random::Random;
use crate::{reader, rules, verifier};

const WIDTHS: [u32; 6] = [1, 4, 8, 16, 32, 64];
const INSTANCES: u64 = 12;

impl Instance for Case<'_> {
    const SHARES: bool = true;

    fn variable(&self, id: NodeId, _: &mut Body) -> String {
        format!("%x{id}")
    }

    fn flags(&self, id: NodeId) -> [bool; 2] {
        let is_wanted = |flag| flag == Flag::Set || flag == Flag::Watched && self.marked[0];
        self.node(id).flags.map(is_wanted)
    }
}

/// A function that computes a node. Its arguments have known bits or not, and its instructions
/// other uses or not, since guards and profits turn on those.
fn function(case: &Case, root: NodeId, random: &mut Random) -> Option<String> {
    let (mut body, mut parameters) = (Body::default(), Vec::new());
    let is_plain = random.one_in(2);
    for input in &case.subject.variables {
        let &Input::Variable(id) = input else { continue };
        let (width, value) = (case.width(id), &case.values[usize::from(id)]);
        parameters.push(format!("i{width} noundef %a{id}"));
        body.text += &match random.below(if is_plain { 1 } else { 5 }) {
            0 | 1 => format!("  %x{id} = bitcast i{width} %a{id} to i{width}\n"),
            2 => format!("  %x{id} = and i{width} %a{id}, {value}\n"),
            3 => format!("  %x{id} = or i{width} %a{id}, {value}\n"),
            _ => format!("  %x{id} = shl i{width} 1, %a{id}\n"),
        };
    }
    let (result, width) = (body.add(case, root)?, case.width(0));
    for (&id, name) in body.written.iter().filter(|_| !is_plain && random.one_in(3)) {
        body.text += &format!("  call void (...) @use(i{} {name})\n", case.width(id));
    }
    Some(format!(
        "declare void @use(...)\ndefine i{width} @f({}) {{\n{}  ret i{width} {result}\n}}\n",
        parameters.join(", "),
        body.text
    ))
}

/// For each rule that is in a cycle, a function that shows it and the last rewrites made.
fn cycles(library: &Library, set: &'static RuleSet<'static>) -> Vec<String> {
    let effort = std::env::var("RULES_EFFORT").map_or(1, |text| text.parse().unwrap());
    let mut found = Vec::new();
    for (rule, origin) in library.rules.iter().zip(&library.origins) {
        let subject = Subject::new(rule, &library.nodes[rule.nodes.range()]);
        let mut checker = Checker::new(&subject);
        let cycle = (0..INSTANCES * effort).find_map(|round| {
            checker.pick_constants(&WIDTHS).then_some(())?;
            checker.case.randomize(&subject.variables, &mut checker.random);
            checker.case.marked[0] = checker.random.one_in(2);
            let is_result = round % 3 == 2 && matches!(subject.node(rule.result).kind, Kind::Op(_));
            let text = function(
                &checker.case,
                if is_result { rule.result } else { 0 },
                &mut checker.random,
            )?;
            let mut module = reader::read(text.as_bytes(), "instance").expect(&text);
            verifier::verify(&module).expect(&text);
            let mut func = module.take_body(module.global_named("f")?)?;
            let mut context = PassContext { rule_log: Some(Vec::new()), ..PassContext::default() };
            let settles = combine_with(set, &mut module, &mut func, &mut context);
            let log = context.rule_log?;
            (!settles).then(|| format!("{origin}\n{text}{}", log[log.len() - 6..].join("\n")))
        });
        found.extend(cycle);
    }
    found
}

#[test]
fn no_rewrites_undo_each_other() {
    let library = read_folder(&rules_folder().join("combine"));
    let found = cycles(&library, &rules::COMBINE);
    assert!(found.is_empty(), "\n{}", found.join("\n\n"));
}

#[test]
fn a_planted_cycle_is_found() {
    let count = |source: &str| {
        let library = Box::leak(Box::<Library>::default());
        library.add_file("planted", source).unwrap();
        let starts = library.group_by_root();
        let set =
            RuleSet { text: &library.text, nodes: &library.nodes, rules: &library.rules, starts };
        cycles(library, Box::leak(Box::new(set))).len()
    };
    let doubling = "one: mul(x, 2) => shl(x, 1)\n";
    assert_eq!(count(doubling), 0);
    assert_eq!(count(&format!("{doubling}other: shl(x, 1) => mul(x, 2)")), 2);
}
