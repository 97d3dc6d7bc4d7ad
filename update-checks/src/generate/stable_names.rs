//! Keeps variables' names when values are renumbered or renamed, so that the diff stays small.
//!
//! Old and new lines that are alike but for their variables are paired, and each pair hands its
//! old names to the new variables. Names handed over tell apart lines that looked alike before, so
//! the stretches between pairs are then tried again.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// Where many lines look alike, each round settles only one. After this much work, the lines that
/// are left are paired in order.
const LINES_COMPARED: usize = 500_000;

/// A line with its variables cut out.
pub(super) struct Skeleton<'a> {
    shape: String,
    names: Vec<&'a str>,
}

impl<'a> Skeleton<'a> {
    pub fn new(line: &str, holes: impl Iterator<Item = (Range<usize>, &'a str)>) -> Self {
        let mut shape = String::with_capacity(line.len());
        let mut names = Vec::new();
        let mut done = line.len() - line.trim_ascii_start().len();
        for (hole, name) in holes {
            shape.push_str(&line[done.min(hole.start)..hole.start]);
            shape.push('\0');
            names.push(name);
            done = hole.end;
        }
        shape.push_str(line[done..].trim_ascii_end());
        Skeleton { shape, names }
    }
}

/// How pairs of lines that want different names are settled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// Top to bottom, as LLVM 19's script does.
    FirstCome,
    /// The largest group of pairs that agree wins, as in later scripts.
    LargestGroup,
}

/// The new names for those variables of `new` that should not have their natural ones.
/// The `fixed` names are neither changed nor handed out.
pub(super) fn renames<'a>(
    old: &[Skeleton<'a>],
    new: &[Skeleton<'a>],
    fixed: impl Iterator<Item = &'a str>,
    pairing: Pairing,
) -> HashMap<String, String> {
    let mut names = Interner::default();
    let mut shapes = Interner::default();
    let new = number_lines(new, &mut names, &mut shapes);
    let variables = names.texts.len();
    let old = number_lines(old, &mut names, &mut shapes);
    let fixed: Vec<usize> = fixed.map(|name| names.id(name)).collect();
    let mut state =
        Names { given: (0..variables).map(Some).collect(), taken: vec![false; names.texts.len()] };
    fixed.into_iter().for_each(|name| state.taken[name] = true);

    let mut stretches = vec![(0..old.len(), 0..new.len())];
    let mut budget = LINES_COMPARED + 16 * new.len();
    while let Some((old_range, new_range)) = stretches.pop() {
        let Some(left) = budget.checked_sub(old_range.len() + new_range.len()) else {
            let pairs =
                old_range.zip(new_range).filter(|pair| old[pair.0].shape == new[pair.1].shape);
            state.accept_in_order(pairs, &old, &new);
            continue;
        };
        budget = left;
        let pairs = state.alike(&old[old_range.clone()], &new[new_range.clone()]);
        // LLVM 19's script counts a stretch's pairs from the top of the function.
        let start = match pairing {
            Pairing::FirstCome => (0, 0),
            Pairing::LargestGroup => (old_range.start, new_range.start),
        };
        let pairs = pairs.into_iter().map(|pair| (start.0 + pair.0, start.1 + pair.1));
        let accepted = match pairing {
            Pairing::FirstCome => state.accept_in_order(pairs, &old, &new),
            Pairing::LargestGroup => state.accept_largest_group(pairs, &old, &new),
        };
        let Some(accepted) = accepted else { continue };
        let starts =
            std::iter::once(start).chain(accepted.iter().map(|pair| (pair.0 + 1, pair.1 + 1)));
        let ends = accepted.iter().copied().chain([(old_range.end, new_range.end)]);
        let gaps: Vec<_> =
            starts.zip(ends).map(|(from, to)| (from.0..to.0, from.1..to.1)).collect();
        stretches
            .extend(gaps.into_iter().rev().filter(|gap| !gap.0.is_empty() && !gap.1.is_empty()));
    }
    state.spell(&names)
}

#[derive(Default)]
struct Interner<'a> {
    ids: HashMap<&'a str, usize>,
    texts: Vec<&'a str>,
}

impl<'a> Interner<'a> {
    fn id(&mut self, text: &'a str) -> usize {
        *self.ids.entry(text).or_insert_with(|| {
            self.texts.push(text);
            self.texts.len() - 1
        })
    }
}

/// A [`Skeleton`] with numbers for its shape and names.
struct Line {
    shape: usize,
    names: Vec<usize>,
}

fn number_lines<'s, 'a>(
    lines: &'s [Skeleton<'a>],
    names: &mut Interner<'a>,
    shapes: &mut Interner<'s>,
) -> Vec<Line> {
    let number = |line: &'s Skeleton<'a>| Line {
        shape: shapes.id(&line.shape),
        names: line.names.iter().map(|name| names.id(name)).collect(),
    };
    lines.iter().map(number).collect()
}

/// An old line and a new one, by index.
type Pair = (usize, usize);
/// A new variable and the old name that it wants.
type Claim = (usize, usize);

struct Names {
    /// Each new variable's name: at first its natural one, and `None` once another has taken that.
    given: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Names {
    fn settled(&self, variable: usize) -> Option<usize> {
        self.given[variable].filter(|&name| self.taken[name])
    }

    fn grant(&mut self, (variable, name): Claim) {
        self.given[variable] = Some(name);
        self.taken[name] = true;
        if variable != name && self.given.get(name) == Some(&Some(name)) {
            self.given[name] = None;
        }
    }

    /// What it would take to make `new` read as `old`, if that is still possible.
    fn claims(&self, old: &Line, new: &Line) -> Option<Vec<Claim>> {
        let mut claims: Vec<Claim> = Vec::new();
        for (&name, &variable) in old.names.iter().zip(&new.names) {
            let claimed = || claims.iter().find(|claim| claim.0 == variable).map(|claim| claim.1);
            match self.settled(variable).or_else(claimed) {
                Some(current) if current == name => {}
                None if !self.taken[name] => claims.push((variable, name)),
                _ => return None,
            }
        }
        Some(claims)
    }

    /// The pairs accepted, or `None` if they settled nothing new.
    fn accept_in_order(
        &mut self,
        pairs: impl Iterator<Item = Pair>,
        old: &[Line],
        new: &[Line],
    ) -> Option<Vec<Pair>> {
        let mut accepted = Vec::new();
        let mut progressed = false;
        for pair in pairs {
            if let Some(claims) = self.claims(&old[pair.0], &new[pair.1]) {
                progressed |= !claims.is_empty();
                claims.into_iter().for_each(|claim| self.grant(claim));
                accepted.push(pair);
            }
        }
        progressed.then_some(accepted)
    }

    fn accept_largest_group(
        &mut self,
        pairs: impl Iterator<Item = Pair>,
        old: &[Line],
        new: &[Line],
    ) -> Option<Vec<Pair>> {
        let mut groups: Vec<Group> = Vec::new();
        for pair in pairs {
            let mut alone = Group::default();
            let claims = self.claims(&old[pair.0], &new[pair.1]);
            let Some(claims) =
                claims.filter(|claims| claims.iter().all(|&claim| alone.admit(claim)))
            else {
                continue;
            };
            let fitting =
                groups.iter_mut().filter(|group| claims.iter().all(|&claim| group.allows(claim)));
            match fitting.min_by_key(|group| Reverse(group.pairs.len())) {
                Some(group) => {
                    claims.into_iter().for_each(|claim| _ = group.admit(claim));
                    group.pairs.push(pair);
                }
                None => groups.push(Group { pairs: vec![pair], ..alone }),
            }
        }
        let winner = groups.into_iter().min_by_key(|group| Reverse(group.pairs.len()))?;
        winner.names.into_iter().for_each(|claim| self.grant(claim));
        Some(winner.pairs)
    }

    /// A longest ordered list of pairs of lines that differ only in names not yet settled.
    fn alike(&self, old: &[Line], new: &[Line]) -> Vec<Pair> {
        let mut classes: Vec<[Vec<usize>; 2]> = Vec::new();
        let mut by_look = HashMap::with_capacity(old.len());
        for (index, line) in old.iter().enumerate() {
            let names: Vec<_> =
                line.names.iter().map(|&name| self.taken[name].then_some(name)).collect();
            let class = *by_look.entry((line.shape, names)).or_insert(classes.len());
            classes.resize_with(classes.len().max(class + 1), Default::default);
            classes[class][0].push(index);
        }
        for (index, line) in new.iter().enumerate() {
            let names: Vec<_> = line.names.iter().map(|&variable| self.settled(variable)).collect();
            if let Some(&class) = by_look.get(&(line.shape, names)) {
                classes[class][1].push(index);
            }
        }
        // The least ambiguous lines come first, within a budget that keeps the time linear.
        classes.sort_by_key(|[old, new]| old.len() * new.len());
        let mut candidates = Vec::new();
        for [olds, news] in &classes {
            if candidates.len() + olds.len() * news.len() > 2 * (old.len() + new.len()) {
                break;
            }
            candidates.extend(olds.iter().flat_map(|&old| news.iter().map(move |&new| (old, new))));
        }
        longest_chain(candidates)
    }

    /// Gives each variable that lost its natural name the next free one with the same stem.
    fn spell(self, names: &Interner) -> HashMap<String, String> {
        let mut renames = HashMap::new();
        let mut invented = std::collections::HashSet::new();
        let is_in_use = |id: &usize| self.taken[*id] || self.given.get(*id) == Some(&Some(*id));
        for (variable, given) in self.given.iter().enumerate() {
            let natural = names.texts[variable];
            let name = match *given {
                Some(name) if name == variable => continue,
                Some(name) => names.texts[name].to_owned(),
                None => {
                    let stem = natural.trim_end_matches(|last: char| last.is_ascii_digit());
                    let first: u128 = natural[stem.len()..].parse().unwrap_or(1);
                    let mut candidates = (first..).map(|number| format!("{stem}{number}"));
                    let is_free = |name: &String| {
                        !names.ids.get(name.as_str()).is_some_and(is_in_use)
                            && invented.insert(name.clone())
                    };
                    candidates.find(is_free).unwrap_or_default()
                }
            };
            renames.insert(natural.to_owned(), name);
        }
        renames
    }
}

/// Pairs whose claims can all be granted.
#[derive(Default)]
struct Group {
    pairs: Vec<Pair>,
    names: HashMap<usize, usize>,
    owners: HashMap<usize, usize>,
}

impl Group {
    fn allows(&self, (variable, name): Claim) -> bool {
        self.names.get(&variable).is_none_or(|&own| own == name)
            && self.owners.get(&name).is_none_or(|&owner| owner == variable)
    }

    fn admit(&mut self, claim: Claim) -> bool {
        let allowed = self.allows(claim);
        if allowed {
            self.names.insert(claim.0, claim.1);
            self.owners.insert(claim.1, claim.0);
        }
        allowed
    }
}

/// The longest subset of `pairs` that increases in both members, by patience sorting.
fn longest_chain(mut pairs: Vec<Pair>) -> Vec<Pair> {
    pairs.sort_unstable_by_key(|&(old, new)| (old, Reverse(new)));
    let mut pile_tops: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let pile = pile_tops.partition_point(|&top| pairs[top].1 < pair.1);
        previous.push(pile.checked_sub(1).map(|left| pile_tops[left]));
        match pile_tops.get_mut(pile) {
            Some(top) => *top = index,
            None => pile_tops.push(index),
        }
    }
    let backwards = std::iter::successors(pile_tops.last().copied(), |&index| previous[index]);
    let mut chain: Vec<Pair> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
