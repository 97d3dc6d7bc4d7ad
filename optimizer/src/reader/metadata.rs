//! Metadata: definitions, tuples, operands and attachments.

use super::lexer::Token;
use super::parser::{Parsed, Parser, Symbol};
use crate::ir::{Attachments, Field, Meta, MetaData, MetaKind, Node, Type, Value};

impl Parser<'_> {
    /// `!name = !{!0, !1}`
    pub(super) fn named_metadata(&mut self, name: &str) -> Parsed<()> {
        self.advance();
        b"=!{".iter().try_for_each(|&punct| self.expect(punct))?;
        let nodes = self.list(b'}', Self::node)?;
        let named = &mut self.module.metadata.named;
        match named.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, earlier)) => earlier.extend(nodes),
            None => named.push((name.into(), nodes)),
        }
        Ok(())
    }

    /// `!7 = distinct !{...}`
    pub(super) fn numbered_metadata(&mut self, number: u32) -> Parsed<()> {
        let symbol = self.numbered_node(number);
        let meta = symbol.handle;
        if symbol.undefined_at.take().is_none() {
            return self.fail("metadata id is already used");
        }
        self.advance();
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        let node = self.node_contents()?;
        // A type with an identifier is one of a kind.
        let identified =
            node.kind == "DICompositeType" && node.fields.iter().any(|it| it.0 == "identifier");
        self.module.metadata.define(meta, Node { distinct: distinct || identified, ..node });
        Ok(())
    }

    fn numbered_node(&mut self, number: u32) -> &mut Symbol<Meta> {
        self.nodes.entry(number).or_insert_with(|| Symbol {
            handle: self.module.metadata.reserve(),
            undefined_at: Some(self.at),
        })
    }

    /// A node, by number or in place.
    fn node(&mut self) -> Parsed<Meta> {
        if let Token::MetaNumber(number) = self.token {
            let meta = self.numbered_node(number).handle;
            return self.accept(meta);
        }
        let node = self.nested(Self::node_contents)?;
        Ok(self.module.metadata.intern(MetaData::Node(node)))
    }

    fn node_contents(&mut self) -> Parsed<Node> {
        if let Token::MetaName(kind) = self.token {
            return self.specialized_node(kind);
        }
        if !(self.eat(b'!') && self.eat(b'{')) {
            return self.fail("expected metadata node");
        }
        let fields = self.list(b'}', |parser| Ok(("", parser.metadata_or_null()?)))?;
        Ok(Node { fields, ..Node::default() })
    }

    pub(super) fn metadata_or_null(&mut self) -> Parsed<Field> {
        if self.eat_word("null") { Ok(Field::Null) } else { self.metadata().map(Field::Meta) }
    }

    /// A node, a string or a typed value.
    pub(super) fn metadata(&mut self) -> Parsed<Meta> {
        match self.token {
            Token::Punct(b'!') if matches!(self.token_after(), Token::String(_)) => {
                self.advance();
                let text = self.string()?;
                Ok(self.module.metadata.intern(MetaData::String(text)))
            }
            Token::Punct(b'!') | Token::MetaName(_) | Token::MetaNumber(_) => self.node(),
            _ => self.value_metadata(),
        }
    }

    pub(super) fn value_metadata(&mut self) -> Parsed<Meta> {
        let data = match self.ty()? {
            Type::METADATA => return self.fail("invalid metadata-value-metadata roundtrip"),
            ty => match self.value(ty)? {
                Value::Const(constant) => MetaData::Const(constant),
                local => MetaData::Local(ty, self.body().func.track(local)),
            },
        };
        Ok(self.module.metadata.intern(data))
    }

    /// `!kind !7`
    pub(super) fn attachment(&mut self) -> Parsed<(MetaKind, Meta)> {
        let Token::MetaName(name) = self.token else {
            return self.fail("expected metadata after comma");
        };
        self.advance();
        Ok((self.module.metadata.kind(name), self.node()?))
    }

    pub(super) fn global_attachments(&mut self) -> Parsed<Attachments> {
        let mut attachments = Attachments::default();
        while let Token::MetaName(_) = self.token {
            let (kind, node) = self.attachment()?;
            attachments.add(kind, node);
        }
        Ok(attachments)
    }
}
