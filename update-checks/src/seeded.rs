//! Made-up text for the tests of readers, the same in every run.

/// A few thousand short texts, each a row of `pieces`.
pub(crate) fn texts<'a>(pieces: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = move |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    (0..4000).map(move |_| (0..below(24)).map(|_| pieces[below(pieces.len())]).collect())
}
