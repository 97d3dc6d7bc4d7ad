//! The usual engine: finds a pattern's literals, then backtracks around them.
//!
//! It needs no preparation, which is what counts when nearly every pattern is searched for once, in
//! the next line of input. It gives up when its work stops being proportional to the input.

use std::ops::Range;

use super::anchors::Anchors;
use super::automata::SecondTest;
use super::bracket::ByteSet;
use super::needle::starts_with;
use super::query::{Item, Plan};
use super::syntax::{Assertion, Node, UNBOUNDED, copies};
use crate::limits;

/// About what building the automata costs, after which they are the better choice.
const FREE_STEPS: usize = 30_000;
const STEPS_PER_BYTE: usize = 16;
/// Scanning this many bytes counts as one step.
const BYTES_PER_STEP: usize = 8;
/// Comparing this many with the pattern's text does too. Most comparisons end long before.
const TEXT_PER_STEP: usize = 256;
const DEEPEST_STACK: usize = 1 << 20;
const UNSET: usize = usize::MAX;

/// No match starts before `at`; the rest is left to another engine.
pub(super) struct GaveUp {
    pub(super) at: usize,
}

enum Op<'a> {
    /// A range of the plan's text.
    Text(Range<usize>),
    Bytes(&'a [u8]),
    /// `follower` is the byte that must come next, when that is known.
    Run {
        set: &'a ByteSet,
        min: usize,
        max: usize,
        follower: Option<u8>,
    },
    Assert(Assertion),
    Save(usize),
    BackReference(usize),
    /// Goes on, and failing that tries the given op.
    Fork(usize),
    Jump(usize),
    /// Returns to the `Save` that begins a loop, unless the last round matched nothing.
    Loop {
        start: usize,
        slot: usize,
    },
}

enum Frame {
    Resume {
        op: usize,
        at: usize,
    },
    /// The run at `op` may instead end at `shortest` or after it, before `end`.
    Shorten {
        op: usize,
        shortest: usize,
        end: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

#[derive(Default)]
pub(super) struct Backtracker<'a> {
    ops: Vec<Op<'a>>,
    has_forks: bool,
    second_test: Option<Box<SecondTest>>,
    slots: Vec<usize>,
    stack: Vec<Frame>,
    steps: usize,
    furthest: usize,
}

impl<'a> Backtracker<'a> {
    pub(super) fn find(
        &mut self,
        plan: &Plan<'a>,
        haystack: &[u8],
        found_slots: &mut Vec<usize>,
    ) -> Result<Option<Range<usize>>, GaveUp> {
        let mut anchors = Anchors::new(plan);
        self.ops.clear();
        let mut start = 0;
        while start <= haystack.len() {
            let Some(window) = anchors.next_starts(haystack, start) else { break };
            let last_start;
            (start, last_start) = window.into_inner();
            if self.ops.is_empty() {
                self.compile(plan);
                self.second_test =
                    SecondTest::new(plan).map_err(|_| GaveUp { at: start })?.map(Box::new);
            }
            while start <= last_start {
                if !self.may_start(plan, haystack.get(start)) {
                    start += 1;
                } else if let Some(end) = self.longest_from(plan, haystack, start, found_slots)? {
                    return Ok(Some(start..end));
                } else {
                    start += 1 + self.hopeless_starts(plan, &haystack[start..]);
                }
            }
        }
        Ok(None)
    }

    #[inline]
    fn first_op_from(&self, index: usize) -> Option<&Op<'a>> {
        self.ops[index..].iter().find(|op| !matches!(op, Op::Save(_)))
    }

    #[inline]
    fn may_start(&self, plan: &Plan<'a>, byte: Option<&u8>) -> bool {
        match self.first_op_from(0) {
            Some(Op::Text(range)) => {
                byte.is_some_and(|b| b.eq_ignore_ascii_case(&plan.text[range.start]))
            }
            Some(Op::Run { set, min: 1.., .. }) => byte.is_some_and(|&byte| set.contains(byte)),
            _ => true,
        }
    }

    /// After a failure that began with an unbounded run, starting inside that run fails too.
    fn hopeless_starts(&self, plan: &Plan<'a>, rest: &[u8]) -> usize {
        match self.first_op_from(0) {
            Some(Op::Run { set, max: UNBOUNDED, .. }) if !plan.has_back_references => {
                set.run_length(rest)
            }
            _ => 0,
        }
    }

    /// Tries every way to match at `start`, greediest first, and keeps the first of the longest.
    fn longest_from(
        &mut self,
        plan: &Plan<'a>,
        haystack: &[u8],
        start: usize,
        best_slots: &mut Vec<usize>,
    ) -> Result<Option<usize>, GaveUp> {
        // Greedy order gives POSIX's captures unless there are forks. With back-references LLVM
        // itself goes by greedy order.
        let order_may_mislead =
            self.has_forks && !plan.captures.is_empty() && !plan.has_back_references;
        let mut best = None;
        self.furthest = self.furthest.max(start);
        self.stack.clear();
        let mut thread = Some((0, start));
        while let Some((op, at)) = thread {
            let mut end = self.advance(plan, haystack, op, at);
            if let (Some(test), Some(found)) = (&mut self.second_test, end) {
                self.steps += found - start;
                let passes =
                    test.passes(haystack, start..found).map_err(|_| GaveUp { at: start })?;
                end = end.filter(|_| passes);
            }
            if self.is_over_budget(plan) {
                return Err(GaveUp { at: start });
            }
            match end {
                Some(end) if Some(end) > best => {
                    best = Some(end);
                    best_slots.clone_from(&self.slots);
                    let cannot_grow =
                        haystack.get(end).is_none_or(|&b| b == b'\n' && !plan.can_match_newline);
                    if cannot_grow && !order_may_mislead {
                        break;
                    }
                }
                Some(_)
                    if end == best
                        && order_may_mislead
                        && self.captures_differ(plan, best_slots) =>
                {
                    return Err(GaveUp { at: start });
                }
                _ => {}
            }
            thread = self.backtrack(haystack);
        }
        Ok(best)
    }

    fn captures_differ(&self, plan: &Plan<'a>, other: &[usize]) -> bool {
        plan.captures.iter().any(|group| self.slots[2 * group..][..2] != other[2 * group..][..2])
    }

    fn is_over_budget(&self, plan: &Plan<'a>) -> bool {
        let free = if plan.has_back_references { limits::BACK_REFERENCE_STEPS } else { FREE_STEPS };
        self.steps > free + STEPS_PER_BYTE * self.furthest || self.stack.len() > DEEPEST_STACK
    }

    /// Follows one thread to the pattern's end, stacking the alternatives that it passes.
    fn advance(
        &mut self,
        plan: &Plan<'a>,
        haystack: &[u8],
        mut op: usize,
        mut at: usize,
    ) -> Option<usize> {
        while let Some(current) = self.ops.get(op) {
            self.steps += 1;
            let rest = &haystack[at..];
            let expect = |text: &[u8], ignore_case| {
                starts_with(rest, text, ignore_case).then_some(text.len())
            };
            match *current {
                Op::Text(ref range) => {
                    self.steps += range.len() / TEXT_PER_STEP;
                    at += expect(&plan.text[range.clone()], plan.ignore_case)?;
                }
                Op::Bytes(text) => at += expect(text, plan.ignore_case)?,
                Op::Run { set, min, max, .. } => {
                    let length = set.run_length(&rest[..rest.len().min(max)]);
                    self.steps += length / BYTES_PER_STEP;
                    self.furthest = self.furthest.max(at + length);
                    at = self.end_run(haystack, op, at + min, at + length + 1)?;
                }
                Op::Assert(assertion) => assertion.holds(haystack, at).then_some(())?,
                Op::Save(slot) => {
                    let value = std::mem::replace(&mut self.slots[slot], at);
                    if self.has_forks {
                        self.stack.push(Frame::Restore { slot, value });
                    }
                }
                Op::BackReference(group) if plan.repeats_anchor_at(group, &self.slots, at) => {
                    return None;
                }
                Op::BackReference(group) => {
                    let text = haystack.get(self.slots[2 * group]..self.slots[2 * group + 1])?;
                    self.steps += text.len() / BYTES_PER_STEP;
                    at += expect(text, false)?;
                }
                Op::Fork(other) => self.stack.push(Frame::Resume { op: other, at }),
                Op::Jump(target) => {
                    op = target;
                    continue;
                }
                Op::Loop { start, slot } if self.slots[slot] != at => {
                    self.furthest = self.furthest.max(at);
                    self.stack.push(Frame::Resume { op: op + 1, at });
                    (self.stack.len() <= DEEPEST_STACK).then_some(())?;
                    op = start;
                    continue;
                }
                Op::Loop { .. } => {}
            }
            op += 1;
        }
        Some(at)
    }

    /// Chooses the last hopeful end in `shortest..limit` for the run at `op`.
    #[inline]
    fn end_run(
        &mut self,
        haystack: &[u8],
        op: usize,
        shortest: usize,
        limit: usize,
    ) -> Option<usize> {
        let end = match self.ops[op] {
            Op::Run { follower: Some(byte), .. } => {
                let ends = haystack.get(shortest..limit.min(haystack.len()))?;
                shortest + memchr::memrchr(byte, ends)?
            }
            _ => (shortest < limit).then(|| limit - 1)?,
        };
        if end > shortest {
            self.stack.push(Frame::Shorten { op, shortest, end });
        }
        Some(end)
    }

    /// The op and position of the latest alternative.
    fn backtrack(&mut self, haystack: &[u8]) -> Option<(usize, usize)> {
        loop {
            match self.stack.pop()? {
                Frame::Resume { op, at } => return Some((op, at)),
                Frame::Restore { slot, value } => self.slots[slot] = value,
                Frame::Shorten { op, shortest, end } => {
                    if let Some(at) = self.end_run(haystack, op, shortest, end) {
                        return Some((op + 1, at));
                    }
                }
            }
        }
    }

    fn compile(&mut self, plan: &Plan<'a>) {
        (self.steps, self.furthest, self.has_forks) = (0, 0, false);
        self.slots.clear();
        self.slots.resize(2 * plan.groups + 2, UNSET);
        for item in &plan.items {
            match *item {
                Item::Text(ref range) => {
                    self.note_follower(plan.text[range.start], plan.ignore_case);
                    self.ops.push(Op::Text(range.clone()));
                }
                Item::Node(node, groups_before) => self.emit(node, groups_before),
                Item::Save(slot) => self.ops.push(Op::Save(slot)),
                Item::BackReference(group) => self.ops.push(Op::BackReference(group)),
            }
        }
    }

    /// Tells the run that was just emitted, if any, which byte comes after it.
    fn note_follower(&mut self, byte: u8, ignore_case: bool) {
        let previous = self.ops.iter_mut().rfind(|op| !matches!(op, Op::Save(_)));
        if let Some(Op::Run { follower, .. }) = previous
            && !(ignore_case && byte.is_ascii_alphabetic())
        {
            *follower = Some(byte);
        }
    }

    fn emit(&mut self, node: &'a Node, groups_before: usize) {
        match *node {
            Node::Text(ref text) => self.ops.push(Op::Bytes(text)),
            Node::Run { ref set, min, max } => {
                self.ops.push(Op::Run { set, min, max, follower: None })
            }
            Node::Assert(assertion) => self.ops.push(Op::Assert(assertion)),
            // As in LLVM, `\1` counts the groups of the whole pattern, not of its fragment.
            Node::BackReference(group) => self.ops.push(Op::BackReference(group)),
            Node::Group(number, ref body) => {
                self.ops.push(Op::Save(2 * (groups_before + number)));
                self.emit(body, groups_before);
                self.ops.push(Op::Save(2 * (groups_before + number) + 1));
            }
            Node::Sequence(ref nodes) => {
                nodes.iter().for_each(|node| self.emit(node, groups_before))
            }
            Node::Choice(ref branches) => self.emit_choice(branches, groups_before),
            Node::Repeat { ref body, min, max } => self.emit_repeat(body, min, max, groups_before),
        }
    }

    /// Leaves room for a fork or jump whose target is not yet known.
    fn reserve(&mut self) -> usize {
        self.has_forks = true;
        self.ops.push(Op::Jump(UNSET));
        self.ops.len() - 1
    }

    fn emit_choice(&mut self, branches: &'a [Node], groups_before: usize) {
        let Some((last, others)) = branches.split_last() else { return };
        let mut exits = Vec::with_capacity(others.len());
        for branch in others {
            let fork = self.reserve();
            self.emit(branch, groups_before);
            exits.push(self.reserve());
            self.ops[fork] = Op::Fork(self.ops.len());
        }
        self.emit(last, groups_before);
        for exit in exits {
            self.ops[exit] = Op::Jump(self.ops.len());
        }
    }

    fn emit_repeat(&mut self, body: &'a Node, min: usize, max: usize, groups_before: usize) {
        let copies = copies(min, max);
        let mut forks = Vec::new();
        for copy in 1..=copies {
            if copy > min {
                forks.push(self.reserve());
            }
            if max == UNBOUNDED && copy == copies {
                let (start, slot) = (self.ops.len(), self.slots.len());
                self.has_forks = true;
                self.slots.push(UNSET);
                self.ops.push(Op::Save(slot));
                self.emit(body, groups_before);
                self.ops.push(Op::Loop { start, slot });
            } else {
                self.emit(body, groups_before);
            }
        }
        for fork in forks {
            self.ops[fork] = Op::Fork(self.ops.len());
        }
    }
}
