//! The engine of last resort: lazy DFAs, slow to build but linear in the input for any pattern
//! without back-references. They give up when the cost of each byte is too high.

use std::ops::Range;

use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, Dot, Hir, Look, Repetition};

use super::bracket::ByteSet;
use super::query::{Item, Plan, TooCostly};
use super::syntax::{Assertion, Node, UNBOUNDED};
use crate::limits;

/// Generous for the bytes that one step takes in an automaton.
const BYTES_PER_STEP: usize = 64;

pub(super) fn find(
    plan: &Plan<'_>,
    haystack: &[u8],
    from: usize,
    slots: &mut Vec<usize>,
) -> Result<Option<Range<usize>>, TooCostly> {
    let steps = translate_items(plan, plan.items.iter())?;
    let Some(some_end) =
        Automaton::new(&steps, Search::FirstEnd)?.last(haystack, from..haystack.len())?
    else {
        return Ok(None);
    };
    // Perl's rules and POSIX's agree on where the match starts, though not on where it ends.
    let start =
        Automaton::new(&steps, Search::Starts)?.last(haystack, from..some_end)?.ok_or(TooCostly)?;
    let end = Automaton::new(&steps, Search::Ends)?
        .last(haystack, start..haystack.len())?
        .ok_or(TooCostly)?;
    slots.resize(2 * plan.groups + 2, 0);
    locate_captures(plan, &steps, haystack, start..end, slots)?;
    Ok(Some(start..end))
}

/// POSIX's rule: each step in turn takes the most that lets the others reach the match's end.
fn locate_captures(
    plan: &Plan<'_>,
    steps: &[Hir],
    haystack: &[u8],
    found: Range<usize>,
    slots: &mut [usize],
) -> Result<(), TooCostly> {
    let Some(last_capture) = plan.captures.last() else { return Ok(()) };
    let (mut at, mut built) = (found.start, 0);
    for (index, (item, step)) in plan.items.iter().zip(steps).enumerate() {
        if let Item::Save(slot) = *item {
            slots[slot] = at;
            if slot == 2 * last_capture + 1 {
                break;
            }
        }
        let lengths = step.properties();
        if let Some(length) =
            lengths.maximum_len().filter(|&max| lengths.minimum_len() == Some(max))
        {
            at += length;
            continue;
        }
        built += plan.size + plan.text.len() + steps.len();
        if built > limits::CAPTURE_STEPS {
            return Err(TooCostly);
        }
        let span = at..found.end;
        let mut rest_matches = vec![false; span.len() + 1];
        Automaton::new(&steps[index + 1..], Search::Starts)?.for_each(
            haystack,
            span.clone(),
            |start| rest_matches[start - span.start] = true,
        )?;
        Automaton::new(&steps[index..=index], Search::Ends)?.for_each(
            haystack,
            span.clone(),
            |end| {
                if rest_matches[end - span.start] {
                    at = end;
                }
            },
        )?;
    }
    Ok(())
}

/// LLVM has a match pass a second test, in which each back-reference stands for its group's regex.
/// That matters only if the group has an assertion: `[[X:^a]] [[X]]` never matches.
pub(super) struct SecondTest(Automaton);

impl SecondTest {
    /// None if every match would pass.
    pub(super) fn new(plan: &Plan<'_>) -> Result<Option<Self>, TooCostly> {
        let mut repeated = plan.items.iter().filter_map(|item| plan.repeated_by(item)).flatten();
        if !repeated.any(|item| matches!(item, Item::Node(node, _) if node.has_assertion())) {
            return Ok(None);
        }
        let items = plan
            .items
            .iter()
            .flat_map(|item| plan.repeated_by(item).unwrap_or(std::slice::from_ref(item)));
        Ok(Some(Self(Automaton::new(&translate_items(plan, items)?, Search::Ends)?)))
    }

    pub(super) fn passes(
        &mut self,
        haystack: &[u8],
        found: Range<usize>,
    ) -> Result<bool, TooCostly> {
        Ok(self.0.last(haystack, found.clone())? == Some(found.end))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Search {
    /// The end of a leftmost match anywhere in the span.
    FirstEnd,
    /// The ends of the matches that start where the span does.
    Ends,
    /// The starts of the matches that end where the span does.
    Starts,
}

struct Automaton {
    dfa: DFA,
    cache: Cache,
    search: Search,
}

impl Automaton {
    fn new(steps: &[Hir], search: Search) -> Result<Self, TooCostly> {
        let config = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(limits::PATTERN_SIZE * BYTES_PER_STEP))
            .which_captures(WhichCaptures::None)
            .reverse(search == Search::Starts);
        let nfa = thompson::Compiler::new()
            .configure(config)
            .build_from_hir(&Hir::concat(steps.to_vec()))
            .map_err(|_| TooCostly)?;
        let kind =
            if search == Search::FirstEnd { MatchKind::LeftmostFirst } else { MatchKind::All };
        // Making a state of the DFA may take a step for each state of the NFA.
        let config = DFA::config()
            .match_kind(kind)
            .skip_cache_capacity_check(true)
            .minimum_cache_clear_count(Some(limits::CACHE_OVERFLOWS))
            .minimum_bytes_per_state(Some(nfa.states().len() / limits::AUTOMATON_STEPS_PER_BYTE));
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).map_err(|_| TooCostly)?;
        Ok(Self { cache: dfa.create_cache(), dfa, search })
    }

    fn input<'h>(&self, haystack: &'h [u8], span: Range<usize>) -> Input<'h> {
        let anchored = if self.search == Search::FirstEnd { Anchored::No } else { Anchored::Yes };
        Input::new(haystack).span(span).anchored(anchored)
    }

    /// The last position that the search comes to.
    fn last(&mut self, haystack: &[u8], span: Range<usize>) -> Result<Option<usize>, TooCostly> {
        let input = self.input(haystack, span);
        let found = match self.search {
            Search::Starts => self.dfa.try_search_rev(&mut self.cache, &input),
            _ => self.dfa.try_search_fwd(&mut self.cache, &input),
        };
        Ok(found.map_err(|_| TooCostly)?.map(|found| found.offset()))
    }

    fn for_each(
        &mut self,
        haystack: &[u8],
        span: Range<usize>,
        mut visit: impl FnMut(usize),
    ) -> Result<(), TooCostly> {
        let input = self.input(haystack, span);
        let mut state = OverlappingState::start();
        loop {
            match self.search {
                Search::Starts => {
                    self.dfa.try_search_overlapping_rev(&mut self.cache, &input, &mut state)
                }
                _ => self.dfa.try_search_overlapping_fwd(&mut self.cache, &input, &mut state),
            }
            .map_err(|_| TooCostly)?;
            let Some(found) = state.get_match() else { return Ok(()) };
            visit(found.offset());
        }
    }
}

fn translate_items<'a>(
    plan: &Plan<'_>,
    items: impl Iterator<Item = &'a Item<'a>>,
) -> Result<Vec<Hir>, TooCostly> {
    if plan.size + plan.text.len() > limits::PATTERN_SIZE {
        return Err(TooCostly);
    }
    Ok(items.map(|item| translate_item(plan, item)).collect())
}

fn translate_item(plan: &Plan<'_>, item: &Item<'_>) -> Hir {
    match item {
        Item::Text(range) => translate_text(&plan.text[range.clone()], plan.ignore_case),
        Item::Node(node, _) => translate(node, plan.ignore_case),
        Item::Save(_) => Hir::empty(),
        Item::BackReference(_) => any_text(),
    }
}

fn translate(node: &Node, ignore_case: bool) -> Hir {
    let each = |nodes: &[Node]| nodes.iter().map(|node| translate(node, ignore_case)).collect();
    match *node {
        Node::Text(ref text) => translate_text(text, ignore_case),
        Node::Run { set, min, max } => repeat(translate_set(set), min, max),
        Node::Assert(Assertion::LineStart) => Hir::look(Look::StartLF),
        Node::Assert(Assertion::LineEnd) => Hir::look(Look::EndLF),
        Node::Assert(Assertion::WordStart) => Hir::look(Look::WordStartAscii),
        Node::Assert(Assertion::WordEnd) => Hir::look(Look::WordEndAscii),
        Node::BackReference(_) => any_text(),
        Node::Group(_, ref body) => translate(body, ignore_case),
        Node::Sequence(ref nodes) => Hir::concat(each(nodes)),
        Node::Choice(ref nodes) => Hir::alternation(each(nodes)),
        Node::Repeat { ref body, min, max } => repeat(translate(body, ignore_case), min, max),
    }
}

fn translate_text(text: &[u8], ignore_case: bool) -> Hir {
    if !ignore_case {
        return Hir::literal(text);
    }
    Hir::concat(text.iter().map(|&byte| translate_set(ByteSet::of(byte, true))).collect())
}

fn translate_set(set: ByteSet) -> Hir {
    Hir::class(Class::Bytes(ClassBytes::new(set.members().map(|b| ClassBytesRange::new(b, b)))))
}

fn repeat(body: Hir, min: usize, max: usize) -> Hir {
    let max = (max != UNBOUNDED).then_some(max as u32);
    Hir::repetition(Repetition { min: min as u32, max, greedy: true, sub: Box::new(body) })
}

/// An automaton cannot follow a back-reference, so it leaves that to the backtracker.
fn any_text() -> Hir {
    repeat(Hir::dot(Dot::AnyByte), 0, UNBOUNDED)
}
