//! Metadata: operands, attachments, debug records and the definitions at the end of a module.

use super::Printer;
use super::numbering::is_printed_in_place;
use crate::ir::{Attachments, DebugRecord, Field, Meta, MetaData, Node};

impl Printer<'_> {
    pub(super) fn metadata(&mut self, meta: Meta) {
        match self.module.metadata.get(meta) {
            MetaData::String(text) => self.show(format_args!("!\"{text}\"")),
            MetaData::Const(constant) => self.typed_constant(*constant),
            MetaData::Local(ty, tracked) => {
                let value = self.body.as_ref().and_then(|(func, _)| func.tracked_value(*tracked));
                self.typed_value(value.unwrap_or_else(|| self.module.const_poison(*ty).into()));
            }
            MetaData::Node(node) if is_printed_in_place(node) => self.node(node),
            MetaData::Node(_) => {
                if self.numbering.nodes.get(meta).is_none() {
                    self.numbering.add_node(self.module, meta);
                }
                let number = self.numbering.nodes.add(meta);
                self.show(format_args!("!{number}"));
            }
        }
    }

    fn node(&mut self, node: &Node) {
        self.out.extend([if node.distinct { "distinct !" } else { "!" }, node.kind]);
        let brackets = if node.kind.is_empty() { ["{", "}"] } else { ["(", ")"] };
        self.enclosed(brackets, &node.fields, |printer, (label, field)| {
            if !label.is_empty() {
                printer.out.extend([label, ": "]);
            }
            match field {
                Field::Null => printer.text("null"),
                Field::Meta(meta) => printer.metadata(*meta),
                Field::Literal(text) => printer.text(text),
            }
        });
    }

    pub(super) fn attachments(&mut self, separator: &str, attachments: &Attachments) {
        for (kind, node) in attachments.iter() {
            self.out.extend([separator, "!", self.module.metadata.kind_name(kind), " "]);
            self.metadata(node);
        }
    }

    pub(super) fn debug_record(&mut self, record: &DebugRecord) {
        self.out.extend(["    #", record.kind.keyword()]);
        self.enclosed(["(", ")\n"], record.operands.iter().copied(), Self::metadata);
    }

    pub(super) fn metadata_definitions(&mut self) {
        let metadata = &self.module.metadata;
        self.text(if metadata.named.is_empty() { "" } else { "\n" });
        for (name, nodes) in &metadata.named {
            self.out.extend(["!", name]);
            self.enclosed([" = !{", "}\n"], nodes.iter().copied(), Self::metadata);
        }
        self.text(if self.numbering.nodes.items.is_empty() { "" } else { "\n" });
        let nodes = self.numbering.nodes.items.clone();
        for (number, node) in nodes.into_iter().filter_map(|it| metadata.node(it)).enumerate() {
            self.show(format_args!("!{number} = "));
            self.node(node);
            self.text("\n");
        }
    }
}
