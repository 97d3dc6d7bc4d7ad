//! `--split-prefixes`: gives RUN lines that disagree prefixes of their own.

use std::collections::BTreeSet;

use super::names::Namer;
use super::run_line::set_prefixes;
use crate::problem::Problem;
use crate::verify::Check;

/// `text` with a new prefix for each of the `needy` calls, which `checks` get too. Calls with the
/// same output get the same one.
pub(crate) fn add_prefixes(
    text: &[u8],
    mut needy: BTreeSet<usize>,
    checks: &mut [Check],
) -> Result<Vec<u8>, Problem> {
    let mut namer = Namer::new(text, checks);
    let mut text = text.to_vec();
    while let Some(&first) = needy.first() {
        let is_twin = |call: &usize| checks[*call].output == checks[first].output;
        let twins = Vec::from_iter(needy.extract_if(.., is_twin));
        let old = checks[first].prefixes();
        let is_rival = |call: &usize| {
            !twins.contains(call) && checks[*call].prefixes().iter().any(|it| old.contains(it))
        };
        let rivals = Vec::from_iter((0..checks.len()).filter(is_rival));
        let prefix = namer.name(&twins, &rivals, old.last().map_or("CHECK", String::as_str));
        for call in twins {
            let prefixes = [checks[call].prefixes(), vec![prefix.clone()]].concat();
            set_prefixes(&mut text, &mut checks[call], prefixes)?;
        }
    }
    Ok(text)
}
