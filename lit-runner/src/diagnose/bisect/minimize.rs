//! Finds a small part of a list that still has some property.

/// After shrinking, every smaller part is tried if there are no more than this many.
const MOST_EXHAUSTIVE_TRIALS: usize = 256;

/// A part of `items`, in order, for which `holds` is true, as it must be for all of them. No single
/// item can be dropped from it, and for a short list no smaller part holds.
pub(super) fn minimize<T: Clone>(items: &[T], mut holds: impl FnMut(&[T]) -> bool) -> Vec<T> {
    if items.is_empty() || holds(&[]) {
        return Vec::new();
    }
    let mut kept = items.to_vec();
    let mut stride = kept.len().div_ceil(2);
    loop {
        let before = kept.len();
        let mut start = 0;
        while start < kept.len() {
            let rest = [&kept[..start], &kept[kept.len().min(start + stride)..]].concat();
            if !rest.is_empty() && holds(&rest) {
                kept = rest;
            } else {
                start += stride;
            }
        }
        if stride == 1 && kept.len() == before {
            break;
        }
        stride = stride.div_ceil(2);
    }
    smaller_part(items, kept.len(), holds).unwrap_or(kept)
}

/// Dropping items one at a time can end at a part that is not the smallest.
fn smaller_part<T: Clone>(
    items: &[T],
    size: usize,
    mut holds: impl FnMut(&[T]) -> bool,
) -> Option<Vec<T>> {
    let (mut parts, mut trials): (Vec<Vec<usize>>, _) = (vec![Vec::new()], 0);
    for _ in 1..size {
        let extend = |part: &Vec<usize>| {
            let next = part.last().map_or(0, |last| last + 1)..items.len();
            next.map(|index| [&part[..], &[index]].concat()).collect::<Vec<_>>()
        };
        parts = parts.iter().flat_map(extend).collect();
        trials += parts.len();
        if trials > MOST_EXHAUSTIVE_TRIALS {
            return None;
        }
        let mut candidates =
            parts.iter().map(|part| part.iter().map(|&i| items[i].clone()).collect::<Vec<T>>());
        if let Some(part) = candidates.find(|part| holds(part)) {
            return Some(part);
        }
    }
    None
}
