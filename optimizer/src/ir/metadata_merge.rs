//! Merges metadata nodes that turn out to be equal once forward references are resolved.

use cranelift_entity::SecondaryMap;

use super::{Attachments, Field, Function, Meta, MetaData, Metadata, Module, Value};

/// What each item was merged into; `None` until it has been reached.
type Merged = SecondaryMap<Meta, Option<Meta>>;

fn resolve(merged: &Merged, meta: &mut Meta) {
    *meta = merged[*meta].unwrap_or(*meta);
}

impl Metadata {
    fn resolve_operands(&mut self, meta: Meta, merged: &Merged) {
        let MetaData::Node(node) = &mut self.items[meta] else { return };
        for (_, field) in &mut node.fields {
            if let Field::Meta(operand) = field {
                // No other node can be equal to one that contains itself.
                node.distinct |= *operand == meta;
                resolve(merged, operand);
            }
        }
    }

    /// Uniques every node after its operands. Where that is a cycle, one operand is taken as it is.
    fn merge_equal(&mut self) -> Merged {
        let mut merged = Merged::new();
        self.uniqued.clear();
        let mut stack: Vec<(Meta, bool)> = self.items.keys().rev().map(|it| (it, false)).collect();
        while let Some((meta, operands_done)) = stack.pop() {
            if operands_done {
                self.resolve_operands(meta, &merged);
                merged[meta] = Some(*self.uniqued.entry(self.items[meta].clone()).or_insert(meta));
            } else if merged[meta].is_none() {
                merged[meta] = Some(meta);
                self.resolve_operands(meta, &Merged::new());
                match self.node(meta) {
                    Some(node) if node.distinct => {}
                    node => {
                        stack.push((meta, true));
                        stack.extend(
                            node.into_iter().flat_map(|it| it.operands()).map(|it| (it, false)),
                        );
                    }
                }
            }
        }
        for meta in self.items.keys() {
            self.resolve_operands(meta, &merged);
        }
        self.named.iter_mut().flat_map(|(_, nodes)| nodes).for_each(|node| resolve(&merged, node));
        merged
    }
}

fn resolve_attachments(merged: &Merged, attachments: &mut Attachments) {
    attachments.0.iter_mut().for_each(|(_, node)| resolve(merged, node));
}

fn resolve_body(merged: &Merged, body: &mut Function) {
    for inst in body.all_insts().collect::<Vec<_>>() {
        resolve_attachments(merged, body.attachments_mut(inst));
        for index in 0..body.operands(inst).len() {
            if let Value::Meta(meta) = body.operand(inst, index) {
                body.set_operand(inst, index, Value::Meta(merged[meta].unwrap_or(meta)));
            }
        }
        if body.debug_records(inst).next().is_some() {
            let operands = body.debug_records_mut(inst).iter_mut().flat_map(|it| &mut it.operands);
            operands.for_each(|operand| resolve(merged, operand));
        }
    }
}

impl Module {
    pub(crate) fn merge_equal_metadata(&mut self) {
        let merged = self.metadata.merge_equal();
        if merged.iter().all(|(meta, &into)| into.is_none_or(|into| into == meta)) {
            return;
        }
        for global in self.globals().to_vec() {
            resolve_attachments(&merged, &mut self.global_mut(global).attachments);
            if let Some(body) = self.body_mut(global) {
                resolve_body(&merged, body);
            }
        }
    }
}
