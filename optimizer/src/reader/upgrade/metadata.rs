//! Brings module flags and `!tbaa` tags into their present form.

use crate::ir::{Field, Meta, MetaData, MetaKind, Module, Type};

/// Each module flag's node, with its key and value.
pub(super) fn module_flags(module: &Module) -> impl Iterator<Item = (Meta, &str, Option<u64>)> {
    let metadata = &module.metadata;
    let lists = metadata.named.iter().filter(|(name, _)| &**name == "llvm.module.flags");
    lists.flat_map(|(_, flags)| flags).filter_map(|&flag| {
        let [_, (_, key), (_, value)] = metadata.node(flag)?.fields.as_slice() else { return None };
        let MetaData::String(key) = metadata.get(key.as_meta()?) else { return None };
        let number = match metadata.get(value.as_meta()?) {
            MetaData::Const(constant) => module.as_u64(*constant),
            _ => None,
        };
        Some((flag, &**key, number))
    })
}

/// Gives some module flags the way of merging that they have today.
pub(crate) fn flag_behaviours(module: &mut Module) {
    const MAX: i64 = 7;
    const MIN: i64 = 8;
    let behaviour = |key: &str| match key {
        "PIE Level" => Some(MAX),
        "PIC Level" | "branch-target-enforcement" => Some(MIN),
        _ => key.starts_with("sign-return-address").then_some(MIN),
    };
    let outdated = module_flags(module).filter_map(|(flag, key, _)| Some((flag, behaviour(key)?)));
    for (flag, behaviour) in outdated.filter(|_| !module.typed_pointers).collect::<Vec<_>>() {
        let Some(mut node) = module.metadata.node(flag).cloned() else { continue };
        let behaviour = MetaData::Const(module.const_i64(Type::I32, behaviour));
        node.fields[0].1 = Field::Meta(module.metadata.intern(behaviour));
        module.metadata.define(flag, node);
    }
}

/// Turns the scalar `!tbaa` tags of old into access tags, which name a base type and an offset.
pub(crate) fn tbaa_tags(module: &mut Module) {
    if module.metadata.is_empty() {
        return;
    }
    let insts = module.bodies().flat_map(|body| body.all_insts().map(move |inst| (body, inst)));
    let tagged = insts.filter_map(|(body, it)| {
        Some((body.global, it, body.attachments(it).get(MetaKind::TBAA)?))
    });
    for (global, inst, tag) in tagged.collect::<Vec<_>>() {
        let zero = MetaData::Const(module.const_zero(Type::I64));
        let metadata = &mut module.metadata;
        let operands: Vec<Meta> =
            metadata.node(tag).map_or(Vec::new(), |it| it.operands().collect());
        let (scalar, constant) = match operands[..] {
            [first, _, _, ..] if metadata.node(first).is_some() => continue,
            [name, parent, constant] => (metadata.tuple([name, parent]), Some(constant)),
            _ => (tag, None),
        };
        let offset = metadata.intern(zero);
        let tag = metadata.tuple([scalar, scalar, offset].into_iter().chain(constant));
        if let Some(body) = module.body_mut(global) {
            body.attachments_mut(inst).set(MetaKind::TBAA, Some(tag));
        }
    }
}
