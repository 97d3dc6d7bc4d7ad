//! Metadata nodes, and their attachment to instructions and globals.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::{Const, Text, Tracked, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Meta(u32);
entity_impl!(Meta, "meta");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MetaData {
    String(Text),
    Const(Const),
    /// A value of the function in which this metadata is used.
    Local(Type, Tracked),
    Node(Node),
}

/// A tuple `!{...}`, or a specialized node such as `!DILocation(...)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    /// The specialized node's name, or empty for a tuple.
    pub(crate) kind: &'static str,
    pub(crate) distinct: bool,
    /// Labelled fields, in the order of printing. A tuple's labels are empty.
    pub(crate) fields: Vec<(&'static str, Field)>,
}

impl Node {
    /// The metadata that the fields refer to.
    pub(crate) fn operands(&self) -> impl DoubleEndedIterator<Item = Meta> {
        self.fields.iter().filter_map(|(_, field)| field.as_meta())
    }
}

impl Field {
    pub(crate) fn as_meta(&self) -> Option<Meta> {
        if let Field::Meta(meta) = self { Some(*meta) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Null,
    Meta(Meta),
    /// A number, a keyword, a set of flags or a quoted string, as it is printed.
    Literal(Text),
}

/// The name of an attachment, such as `!range`. Attachments are printed in the order of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MetaKind(u32);

/// The kinds that LLVM numbers before reading a module.
const FIXED_KINDS: &str = "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope \
    noalias nontemporal llvm.mem.parallel_loop_access nonnull dereferenceable \
    dereferenceable_or_null make.implicit unpredictable invariant.group align llvm.loop type \
    section_prefix absolute_symbol associated callees irr_loop llvm.access.group callback \
    llvm.preserve.access.index vcall_visibility noundef annotation nosanitize func_sanitize \
    exclude memprof callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra \
    noalias.addrspace callee_type nofree captures alloc_token implicit.ref";

impl MetaKind {
    pub(crate) const DBG: MetaKind = MetaKind(0);
    pub(crate) const TBAA: MetaKind = MetaKind(1);
    pub(crate) const PROF: MetaKind = MetaKind(2);
    pub(crate) const RANGE: MetaKind = MetaKind(4);
    pub(crate) const INVARIANT_LOAD: MetaKind = MetaKind(6);
    pub(crate) const NONNULL: MetaKind = MetaKind(11);
    pub(crate) const DEREFERENCEABLE: MetaKind = MetaKind(12);
    pub(crate) const ALIGN: MetaKind = MetaKind(17);
    pub(crate) const NOUNDEF: MetaKind = MetaKind(29);
    pub(crate) const ASSIGN_ID: MetaKind = MetaKind(38);
}

/// The metadata on one instruction or global, sorted by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Attachments(pub(super) Vec<(MetaKind, Meta)>);

impl Attachments {
    pub(crate) fn get(&self, kind: MetaKind) -> Option<Meta> {
        self.iter().find(|&(other, _)| other == kind).map(|(_, node)| node)
    }

    pub(crate) fn set(&mut self, kind: MetaKind, node: Option<Meta>) {
        self.retain(|other, _| other != kind);
        if let Some(node) = node {
            self.add(kind, node);
        }
    }

    /// Adds to any that have this kind already, as globals allow.
    pub(crate) fn add(&mut self, kind: MetaKind, node: Meta) {
        self.0.insert(self.0.partition_point(|&(other, _)| other <= kind), (kind, node));
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(MetaKind, Meta) -> bool) {
        self.0.retain(|&(kind, node)| keep(kind, node));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (MetaKind, Meta)> {
        self.0.iter().copied()
    }
}

/// All the metadata of a module. Equal nodes that are not `distinct` have one handle.
#[derive(Default)]
pub(crate) struct Metadata {
    pub(super) items: PrimaryMap<Meta, MetaData>,
    pub(super) uniqued: FxHashMap<MetaData, Meta>,
    /// Filled when the first attachment is read.
    kind_names: Vec<Text>,
    kinds: FxHashMap<Text, MetaKind>,
    /// The lists such as `!llvm.module.flags`, in order.
    pub(crate) named: Vec<(Text, Vec<Meta>)>,
}

impl Metadata {
    pub(crate) fn get(&self, meta: Meta) -> &MetaData {
        &self.items[meta]
    }

    pub(crate) fn node(&self, meta: Meta) -> Option<&Node> {
        match self.get(meta) {
            MetaData::Node(node) => Some(node),
            _ => None,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// A handle for a node that is used before it is defined.
    pub(crate) fn reserve(&mut self) -> Meta {
        self.items.push(MetaData::Node(Node::default()))
    }

    /// Fills in a reserved node. `Module::merge_equal_metadata` uniques it later.
    pub(crate) fn define(&mut self, meta: Meta, node: Node) {
        self.items[meta] = MetaData::Node(node);
    }

    pub(crate) fn intern(&mut self, data: MetaData) -> Meta {
        if matches!(&data, MetaData::Node(node) if node.distinct) {
            return self.items.push(data);
        }
        *self.uniqued.entry(data).or_insert_with_key(|data| self.items.push(data.clone()))
    }

    pub(crate) fn tuple(&mut self, operands: impl IntoIterator<Item = Meta>) -> Meta {
        let fields = operands.into_iter().map(|operand| ("", Field::Meta(operand))).collect();
        self.intern(MetaData::Node(Node { fields, ..Node::default() }))
    }

    /// The operands of a tuple that holds constants only, as `!range` does.
    pub(crate) fn constants(&self, meta: Meta) -> Option<Vec<Const>> {
        let constant = |(_, field): &(_, Field)| match field {
            Field::Meta(operand) => match self.get(*operand) {
                MetaData::Const(constant) => Some(*constant),
                _ => None,
            },
            _ => None,
        };
        self.node(meta)?.fields.iter().map(constant).collect()
    }

    pub(crate) fn kind(&mut self, name: &str) -> MetaKind {
        if self.kinds.is_empty() {
            FIXED_KINDS.split(' ').for_each(|fixed| _ = self.add_kind(fixed));
        }
        self.kinds.get(name).copied().unwrap_or_else(|| self.add_kind(name))
    }

    fn add_kind(&mut self, name: &str) -> MetaKind {
        let (name, kind) = (Text::from(name), MetaKind(self.kind_names.len() as u32));
        self.kind_names.push(name.clone());
        self.kinds.insert(name, kind);
        kind
    }

    pub(crate) fn kind_name(&self, kind: MetaKind) -> &str {
        let index = kind.0 as usize;
        self.kind_names
            .get(index)
            .map(|name| &**name)
            .or_else(|| FIXED_KINDS.split(' ').nth(index))
            .unwrap_or_default()
    }
}
