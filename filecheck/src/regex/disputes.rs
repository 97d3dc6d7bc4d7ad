//! The two corners in which LLVM's regex engine does not find the match that POSIX defines.
//!
//! A verdict that rests on such a match need not be FileCheck's, so the pattern is refused.

use super::bracket::ByteSet;
use super::query::{Item, Plan};
use super::syntax::{Assertion, Node};
use super::{Fragment, Query};

/// With more places to start late from than this, they are not tried one by one.
const MOST_LATE_STARTS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Dispute {
    /// In one place LLVM tests each `^` and `$` once, and then a single word anchor.
    Anchors,
    /// LLVM forgets where a match began once it is back in a state that it could have begun in.
    LateStart,
}

impl Dispute {
    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::Anchors => {
                "LLVM's FileCheck may miss this match, in which two anchors can meet; \
                 leave one out, or put '^' and '$' before a word anchor"
            }
            Self::LateStart => {
                "LLVM's FileCheck may start this match later; \
                 put the alternative that can be empty last"
            }
        }
    }
}

impl Fragment {
    /// False for nearly all, so that their matches need no second look.
    pub(crate) fn may_be_disputed(&self) -> bool {
        self.root.any(&|node| match node {
            Node::Assert(assertion) => {
                matches!(assertion, Assertion::WordStart | Assertion::WordEnd)
            }
            Node::Repeat { .. } => repeats_an_anchor(node),
            _ => late_ending(node).is_some(),
        })
    }
}

impl Query<'_> {
    /// Looks at the last match, which is the first `length` bytes of `haystack`. A late start is
    /// no dispute if nothing could tell: neither a capture, the match's end nor the caller.
    pub(crate) fn dispute(
        &mut self,
        haystack: &[u8],
        length: usize,
        start_matters: bool,
    ) -> Option<Dispute> {
        if anchors_meet(&self.plan) {
            return Some(Dispute::Anchors);
        }
        let endings = late_endings(&self.plan);
        let mut starts =
            (1..=length).filter(|&at| endings.iter().any(|set| set.contains(haystack[at - 1])));
        let start_matters =
            start_matters || !self.plan.captures.is_empty() || self.plan.can_match_newline;
        let mut shows = |start: usize| {
            start_matters
                || match self.find(&haystack[start..]) {
                    Ok(found) => found.is_some_and(|it| it.start == 0 && start + it.end != length),
                    Err(_) => true,
                }
        };
        let is_late =
            starts.by_ref().take(MOST_LATE_STARTS).any(&mut shows) || starts.next().is_some();
        is_late.then_some(Dispute::LateStart)
    }
}

/// Whether `node` can match nothing, either by way of its anchors or else without them.
fn can_be_empty(node: &Node, with_anchors: bool) -> bool {
    let empty = |node: &Node| can_be_empty(node, with_anchors);
    match node {
        Node::Text(_) => false,
        Node::Run { min, .. } => *min == 0,
        Node::Assert(_) => with_anchors,
        Node::BackReference(_) => true,
        Node::Group(_, body) => empty(body),
        Node::Sequence(nodes) => nodes.iter().all(empty),
        Node::Choice(nodes) => nodes.iter().any(empty),
        Node::Repeat { body, min, .. } => *min == 0 || empty(body),
    }
}

/// As in `(^){2}`.
fn repeats_an_anchor(node: &Node) -> bool {
    matches!(node, Node::Repeat { body, min: 2.., .. }
        if can_be_empty(body, true) && !can_be_empty(body, false))
}

/// The word anchors that a match may have passed since its last byte.
#[derive(Clone, Copy, Default, PartialEq)]
struct Passed {
    word_start: bool,
    word_end: bool,
}

impl Passed {
    fn or(self, other: Self) -> Self {
        Self {
            word_start: self.word_start || other.word_start,
            word_end: self.word_end || other.word_end,
        }
    }

    /// `None` if `node` may test an anchor where one of these has held.
    fn after(self, node: &Node) -> Option<Self> {
        match node {
            Node::Text(_) | Node::Run { min: 1.., .. } => Some(Self::default()),
            Node::Run { .. } | Node::BackReference(_) => Some(self),
            Node::Assert(Assertion::LineStart) => (!self.word_start).then_some(self),
            Node::Assert(Assertion::LineEnd) => (!self.word_end).then_some(self),
            Node::Assert(Assertion::WordStart) => {
                (!self.word_start).then_some(Self { word_start: true, word_end: false })
            }
            Node::Assert(Assertion::WordEnd) => {
                (!self.word_end).then_some(Self { word_start: false, word_end: true })
            }
            Node::Group(_, body) => self.after(body),
            Node::Sequence(nodes) => nodes.iter().try_fold(self, Self::after),
            Node::Choice(nodes) => {
                nodes.iter().try_fold(Self::default(), |any, node| Some(any.or(self.after(node)?)))
            }
            Node::Repeat { .. } if repeats_an_anchor(node) => None,
            Node::Repeat { body, min, max } => {
                let once = self.after(body)?;
                // A second round is news only if it starts with an anchor that the first did not.
                let after = if *max > 1 && self.or(once) != self {
                    self.or(once).after(body)?
                } else {
                    once
                };
                Some(if *min == 0 { after.or(self) } else { after })
            }
        }
    }
}

fn anchors_meet(plan: &Plan<'_>) -> bool {
    let after = |passed: Passed, item: &Item<'_>| match item {
        Item::Text(_) => Some(Passed::default()),
        Item::Node(node, _) => passed.after(node),
        Item::Save(_) | Item::BackReference(_) => Some(passed),
    };
    plan.items.iter().try_fold(Passed::default(), after).is_none()
}

/// The byte that the last of some alternatives ends with, if an earlier one can be empty.
fn late_ending(node: &Node) -> Option<ByteSet> {
    let Node::Choice(branches) = node else { return None };
    let (Node::Sequence(last), earlier) = branches.split_last()? else { return None };
    let ending = match last.last()? {
        Node::Text(text) => ByteSet::of(*text.last()?, true),
        Node::Run { set, min, max } if min == max => *set,
        _ => return None,
    };
    earlier.iter().any(|branch| can_be_empty(branch, false)).then_some(ending)
}

/// The [`late_ending`]s of the alternatives that the pattern can open with.
fn late_endings(plan: &Plan<'_>) -> Vec<ByteSet> {
    let mut pending = Vec::new();
    for item in &plan.items {
        match item {
            Item::Text(_) => break,
            Item::Node(node, _) => {
                pending.push(*node);
                if !can_be_empty(node, false) {
                    break;
                }
            }
            Item::Save(_) | Item::BackReference(_) => {}
        }
    }
    let mut endings = Vec::new();
    while let Some(node) = pending.pop() {
        endings.extend(late_ending(node));
        match node {
            Node::Group(_, body) | Node::Repeat { body, .. } => pending.push(body),
            Node::Choice(branches) => pending.extend(branches),
            Node::Sequence(nodes) => {
                let optional = nodes.iter().take_while(|node| can_be_empty(node, false)).count();
                pending.extend(nodes.iter().take(optional + 1));
            }
            _ => {}
        }
    }
    endings
}
