//! A matcher that is slow but plainly right, for tests to compare the engines with.

use std::collections::BTreeSet;
use std::ops::Range;

use super::needle::starts_with;
use super::query::{Item, Plan};
use super::syntax::Node;

/// The leftmost longest match and its captures. Back-references may name top-level groups only.
pub(super) fn find(plan: &Plan<'_>, haystack: &[u8]) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let matcher = Matcher { plan, haystack };
    let slot_count = 2 * plan.groups + 2;
    let mut slots = vec![0; slot_count];
    // As in LLVM, a match must also stand with each back-reference read as its group's regex.
    let loose = plan
        .items
        .iter()
        .flat_map(|item| plan.repeated_by(item).unwrap_or(std::slice::from_ref(item)));
    let loose: Vec<Item<'_>> = loose.cloned().collect();
    let found = (0..=haystack.len())
        .flat_map(|start| (start..=haystack.len()).rev().map(move |end| start..end))
        .filter(|span| matcher.covers(&loose, span.clone(), &mut vec![0; slot_count]))
        .find(|span| matcher.covers(&plan.items, span.clone(), &mut slots))?;
    Some((
        found,
        plan.captures.iter().map(|group| slots[2 * group]..slots[2 * group + 1]).collect(),
    ))
}

struct Matcher<'a> {
    plan: &'a Plan<'a>,
    haystack: &'a [u8],
}

impl Matcher<'_> {
    /// Whether `items` match exactly `span`, each in turn taking as much as it can.
    fn covers(&self, items: &[Item<'_>], span: Range<usize>, slots: &mut [usize]) -> bool {
        let Some((item, rest)) = items.split_first() else { return span.start == span.end };
        let at = span.start;
        let ends = match item {
            Item::Text(range) => {
                self.text_ends(&self.plan.text[range.clone()], at, self.plan.ignore_case)
            }
            Item::Node(node, _) => self.ends(node, at),
            Item::Save(slot) => {
                slots[*slot] = at;
                BTreeSet::from([at])
            }
            Item::BackReference(group) if self.plan.repeats_anchor_at(*group, slots, at) => {
                BTreeSet::new()
            }
            Item::BackReference(group) => {
                self.text_ends(&self.haystack[slots[2 * group]..slots[2 * group + 1]], at, false)
            }
        };
        ends.range(..=span.end).rev().any(|&end| self.covers(rest, end..span.end, slots))
    }

    fn text_ends(&self, text: &[u8], at: usize, ignore_case: bool) -> BTreeSet<usize> {
        starts_with(&self.haystack[at..], text, ignore_case)
            .then_some(at + text.len())
            .into_iter()
            .collect()
    }

    /// Everywhere that a match of `node` from `at` can end.
    fn ends(&self, node: &Node, at: usize) -> BTreeSet<usize> {
        match node {
            Node::Text(text) => self.text_ends(text, at, self.plan.ignore_case),
            Node::Run { set, min, max } => (at..=self.haystack.len())
                .filter(|&end| (*min..=*max).contains(&(end - at)))
                .filter(|&end| self.haystack[at..end].iter().all(|&byte| set.contains(byte)))
                .collect(),
            Node::Assert(assertion) => {
                assertion.holds(self.haystack, at).then_some(at).into_iter().collect()
            }
            Node::BackReference(_) => unreachable!("the tests put none inside a fragment"),
            Node::Group(_, body) => self.ends(body, at),
            Node::Sequence(nodes) => {
                nodes.iter().fold(BTreeSet::from([at]), |starts, node| self.step(node, &starts))
            }
            Node::Choice(nodes) => nodes.iter().flat_map(|node| self.ends(node, at)).collect(),
            Node::Repeat { body, min, max } => {
                let (mut reached, mut ends) = (BTreeSet::from([at]), BTreeSet::new());
                for rounds in 0..=(*max).min(min + self.haystack.len()) {
                    if rounds >= *min {
                        ends.extend(&reached);
                    }
                    reached = self.step(body, &reached);
                }
                ends
            }
        }
    }

    fn step(&self, node: &Node, starts: &BTreeSet<usize>) -> BTreeSet<usize> {
        starts.iter().flat_map(|&start| self.ends(node, start)).collect()
    }
}
