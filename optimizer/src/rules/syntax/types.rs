//! Infers which of a rule's nodes have the same type.

use super::super::form::{Kind, Node, NodeId, Stage, Width};

/// Disjoint sets of nodes, with what each set's type must be.
#[derive(Default)]
pub(super) struct Types {
    parent: Vec<usize>,
    needs: Vec<Needs>,
}

#[derive(Clone, Copy, Default)]
struct Needs {
    boolean: bool,
    integer: bool,
}

impl Types {
    pub(super) fn add_node(&mut self) {
        self.parent.push(self.parent.len());
        self.needs.push(Needs::default());
    }

    fn find(&self, node: NodeId) -> usize {
        let mut at = usize::from(node);
        while self.parent[at] != at {
            at = self.parent[at];
        }
        at
    }

    pub(super) fn are_same(&self, a: NodeId, b: NodeId) -> bool {
        self.find(a) == self.find(b)
    }

    /// The earlier node stays the representative, so it is in the pattern if any member is.
    pub(super) fn unify(&mut self, a: NodeId, b: NodeId) {
        let (a, b) = (self.find(a), self.find(b));
        let (first, second) = (a.min(b), a.max(b));
        self.parent[second] = first;
        self.needs[first].boolean |= self.needs[second].boolean;
        self.needs[first].integer |= self.needs[second].integer;
    }

    pub(super) fn require_boolean(&mut self, node: NodeId) {
        let set = self.find(node);
        self.needs[set].boolean = true;
    }

    pub(super) fn require_integer(&mut self, node: NodeId) {
        let set = self.find(node);
        self.needs[set].integer = true;
    }

    /// Applies a signature from the vocabulary to a call's arguments, followed by the call.
    pub(super) fn apply(&mut self, signature: &str, nodes: &[NodeId]) {
        for (letter, &node) in signature.chars().zip(nodes) {
            match letter {
                'b' => self.require_boolean(node),
                't' | 'u' => self.require_integer(node),
                _ => {}
            }
            if let ('t' | 'a', Some(first)) = (letter, signature.find(letter)) {
                self.unify(nodes[first], node);
            }
        }
    }

    /// Writes the outcome into the nodes.
    pub(super) fn assign(&self, nodes: &mut [Node], pattern_len: usize) -> Result<(), String> {
        for (id, node) in nodes.iter_mut().enumerate() {
            let set = self.find(id as NodeId);
            let needs = self.needs[set];
            node.any_type = !needs.boolean && !needs.integer;
            node.width = if needs.boolean {
                Width::Bool
            } else if set < pattern_len {
                Width::Like(set as NodeId)
            } else if node.stage == Stage::Runtime && matches!(node.kind, Kind::Op(_)) {
                return Err("a cast's type is open: write `zext(x):y` for the type of y".into());
            } else {
                Width::Plain
            };
        }
        Ok(())
    }
}
