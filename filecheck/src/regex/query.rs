//! One search: a pattern with its variables filled in, and the choice of engine for it.

use std::ops::Range;

use super::backtrack::Backtracker;
use super::needle::Needle;
use super::syntax::Node;
use super::{Fragment, automata};
use crate::limits;

/// A step of a pattern. Groups and sequences at the top level are flattened away.
#[derive(Clone, Debug)]
pub(super) enum Item<'a> {
    /// A range of [`Plan::text`].
    Text(Range<usize>),
    /// A node, and the number of groups that come before its fragment.
    Node(&'a Node, usize),
    /// Notes the position in a slot. Group `n` lies between slots `2n` and `2n + 1`.
    Save(usize),
    BackReference(usize),
}

/// What the engines are asked to find.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub(super) items: Vec<Item<'a>>,
    pub(super) text: Vec<u8>,
    pub(super) groups: usize,
    /// The steps of its fragments. Text that is past the limit makes it `usize::MAX`.
    pub(super) size: usize,
    /// The groups whose positions the caller wants.
    pub(super) captures: Vec<usize>,
    pub(super) ignore_case: bool,
    pub(super) has_back_references: bool,
    pub(super) can_match_newline: bool,
}

impl Plan<'_> {
    /// The items of the top-level group that `item` repeats, if it is a back-reference to one.
    pub(super) fn repeated_by(&self, item: &Item<'_>) -> Option<&[Item<'_>]> {
        let (Item::BackReference(group) | Item::Node(Node::BackReference(group), _)) = item else {
            return None;
        };
        let find = |slot| {
            self.items.iter().position(|item| matches!(item, Item::Save(found) if *found == slot))
        };
        self.items.get(find(2 * group)?..find(2 * group + 1)?)
    }

    /// Whether a back-reference at `at` asks for its group's anchor a second time in the same place,
    /// which LLVM's engine never grants.
    pub(super) fn repeats_anchor_at(&self, group: usize, slots: &[usize], at: usize) -> bool {
        let is_anchor = |item: &Item<'_>| matches!(item, Item::Node(Node::Assert(_), _));
        slots[2 * group] == at
            && self
                .repeated_by(&Item::BackReference(group))
                .is_some_and(|items| items.iter().any(is_anchor))
    }

    /// The texts that every match contains, and for each whether every match starts with it.
    pub(super) fn literals(&self) -> impl Iterator<Item = (&[u8], bool)> {
        let first = self.items.iter().position(|item| !matches!(item, Item::Save(_)));
        self.items.iter().enumerate().filter_map(move |(index, item)| match item {
            Item::Text(range) => Some((&self.text[range.clone()], Some(index) == first)),
            _ => None,
        })
    }
}

/// A pattern or a search went past one of the [`limits`].
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TooCostly;

/// See [`Query::signature`].
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    text: Vec<u8>,
    shape: Vec<(u8, usize)>,
}

/// A pattern under construction, and the memory for matching it, which is reused between patterns.
#[derive(Default)]
pub(crate) struct Query<'a> {
    pub(super) plan: Plan<'a>,
    backtracker: Backtracker<'a>,
    slots: Vec<usize>,
}

impl<'a> Query<'a> {
    pub(crate) fn reset(&mut self, ignore_case: bool) {
        let plan = &mut self.plan;
        plan.items.clear();
        plan.text.clear();
        plan.captures.clear();
        plan.groups = 0;
        plan.size = 0;
        plan.ignore_case = ignore_case;
        plan.has_back_references = false;
        plan.can_match_newline = false;
    }

    pub(crate) fn push_text(&mut self, text: &[u8]) {
        let plan = &mut self.plan;
        let start = plan.text.len();
        if start + text.len() > limits::PATTERN_TEXT {
            plan.size = usize::MAX;
            return;
        }
        plan.text.extend_from_slice(text);
        match plan.items.last_mut() {
            Some(Item::Text(range)) => range.end = plan.text.len(),
            _ if text.is_empty() => {}
            _ => plan.items.push(Item::Text(start..plan.text.len())),
        }
    }

    pub(crate) fn push_fragment(&mut self, fragment: &'a Fragment) {
        self.push_node(&fragment.root, self.plan.groups);
        self.plan.groups += fragment.groups;
        self.plan.size = self.plan.size.saturating_add(fragment.size);
        self.plan.has_back_references |= fragment.has_back_references;
        self.plan.can_match_newline |= fragment.can_match_newline;
    }

    fn push_node(&mut self, node: &'a Node, groups_before: usize) {
        match node {
            Node::Text(text) => self.push_text(text),
            Node::Sequence(nodes) => {
                nodes.iter().for_each(|node| self.push_node(node, groups_before))
            }
            Node::Group(number, body) => {
                self.plan.items.push(Item::Save(2 * (groups_before + number)));
                self.push_node(body, groups_before);
                self.plan.items.push(Item::Save(2 * (groups_before + number) + 1));
            }
            _ => self.plan.items.push(Item::Node(node, groups_before)),
        }
    }

    /// Starts a group and returns its number. Only a `captured` group can be asked for later.
    pub(crate) fn open_group(&mut self, captured: bool) -> usize {
        self.plan.groups += 1;
        let group = self.plan.groups;
        self.plan.items.push(Item::Save(2 * group));
        if captured {
            self.plan.captures.push(group);
        }
        group
    }

    pub(crate) fn close_group(&mut self, group: usize) {
        self.plan.items.push(Item::Save(2 * group + 1));
    }

    pub(crate) fn push_back_reference(&mut self, group: usize) {
        self.plan.items.push(Item::BackReference(group));
        self.plan.has_back_references = true;
    }

    /// The texts that every match contains. None are known of a pattern that is too large.
    pub(crate) fn literals(&self) -> impl Iterator<Item = &[u8]> {
        self.plan
            .literals()
            .filter(|_| self.plan.size <= limits::PATTERN_SIZE)
            .map(|(text, _)| text)
    }

    /// Where to search from, for the same result, if one of the literals first occurs after `before`.
    pub(crate) fn safe_start(&self, before: &[u8]) -> usize {
        match self.plan.items[..] {
            [Item::Text(_)] => before.len(),
            _ if self.plan.can_match_newline || self.plan.text.contains(&b'\n') => 0,
            _ => memchr::memrchr(b'\n', before).map_or(0, |at| at + 1),
        }
    }

    /// Queries of one check file that have equal signatures have equal matches.
    pub(crate) fn signature(&self) -> Signature {
        let shape = self.plan.items.iter().map(|item| match *item {
            Item::Text(ref range) => (0, range.end),
            Item::Node(node, _) => (1, std::ptr::from_ref(node).addr()),
            Item::Save(slot) => (2, slot),
            Item::BackReference(group) => (3, group),
        });
        Signature { text: self.plan.text.clone(), shape: shape.collect() }
    }

    /// The leftmost match, and of those that start there the longest.
    pub(crate) fn find(&mut self, haystack: &[u8]) -> Result<Option<Range<usize>>, TooCostly> {
        let plan = &mut self.plan;
        match plan.items[..] {
            _ if plan.size > limits::PATTERN_SIZE => return Err(TooCostly),
            // As in LLVM, where a pattern that expands to nothing is an invalid regex.
            [] => return Ok(None),
            [Item::Text(_)] => {
                let start = Needle::new(&plan.text, plan.ignore_case).find(haystack);
                return Ok(start.map(|start| start..start + plan.text.len()));
            }
            _ => plan.can_match_newline |= plan.text.contains(&b'\n'),
        }
        match self.backtracker.find(plan, haystack, &mut self.slots) {
            Ok(found) => Ok(found),
            Err(_) if plan.has_back_references => Err(TooCostly),
            Err(gave_up) => automata::find(plan, haystack, gave_up.at, &mut self.slots),
        }
    }

    /// Where the captured groups were in the last match, in the order of their opening.
    pub(crate) fn captures(&self) -> impl Iterator<Item = Range<usize>> {
        self.plan.captures.iter().map(|group| self.slots[2 * group]..self.slots[2 * group + 1])
    }
}
