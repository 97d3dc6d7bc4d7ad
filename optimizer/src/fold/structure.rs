//! Folds the operations that choose or move parts of constants.

use crate::ir::{Const, Detail, Module, Opcode::*, Operation};

/// One lane of a select.
pub(super) fn select(module: &Module, args: &[Const]) -> Option<Const> {
    let &[condition, yes, no] = args else { return None };
    if module.is_poison(condition) {
        Some(module.const_poison(yes.ty()))
    } else if module.is_undef_or_poison(condition) {
        Some(if module.is_undef_or_poison(yes) { yes } else { no })
    } else {
        Some(if module.as_int(condition)?.is_one() { yes } else { no })
    }
}

pub(super) fn rearrange(module: &Module, op: &Operation, args: &[Const]) -> Option<Const> {
    let poison = || Some(module.const_poison(op.ty));
    let outside = |vector: Const, index| {
        let past_end = |(index, len): (&crate::int::Int, u32)| index.below(len).is_none();
        module.is_undef_or_poison(index)
            || module.as_int(index).zip(module.vector_len(vector.ty())).is_some_and(past_end)
    };
    match (op.opcode, &op.detail, args) {
        (ExtractElement, _, &[vector, index]) | (InsertElement, _, &[vector, _, index])
            if outside(vector, index) =>
        {
            poison()
        }
        (ExtractElement, _, &[vector, index]) => {
            module.const_element(vector, module.as_u64(index)?)
        }
        (InsertElement, _, &[vector, element, index]) => {
            let mut lanes = module.const_lanes(vector)?;
            lanes[module.as_u64(index)? as usize] = element;
            Some(module.const_vector(&lanes))
        }
        (ShuffleVector, Detail::Mask(mask), _) if mask.iter().all(Option::is_none) => poison(),
        (ShuffleVector, Detail::Mask(_), &[a, _]) if module.is_scalable_vector(op.ty) => {
            Some(module.const_splat(op.ty, module.const_element(a, 0)?))
        }
        (ShuffleVector, Detail::Mask(mask), &[a, b]) => {
            let sources = [module.const_lanes(a)?, module.const_lanes(b)?].concat();
            let missing = module.const_poison(module.scalar_type(op.ty));
            let lanes: Vec<Const> =
                mask.iter().map(|lane| lane.map_or(missing, |at| sources[at as usize])).collect();
            Some(module.const_vector(&lanes))
        }
        (ExtractValue, Detail::Indices(path), &[aggregate]) => path
            .iter()
            .try_fold(aggregate, |outer, &index| module.const_element(outer, index.into())),
        (InsertValue, Detail::Indices(path), &[aggregate, element]) => {
            insert(module, aggregate, path, element)
        }
        _ => None,
    }
}

/// Spelling out more elements than this would cost more than the fold is worth.
const MAX_ELEMENTS: u64 = 4096;

fn insert(module: &Module, aggregate: Const, path: &[u32], element: Const) -> Option<Const> {
    let Some((&index, rest)) = path.split_first() else { return Some(element) };
    let count = module.element_count(aggregate.ty()).filter(|&count| count <= MAX_ELEMENTS)?;
    let mut parts =
        (0..count).map(|at| module.const_element(aggregate, at)).collect::<Option<Vec<_>>>()?;
    parts[index as usize] = insert(module, parts[index as usize], rest, element)?;
    Some(module.const_aggregate(aggregate.ty(), &parts))
}
