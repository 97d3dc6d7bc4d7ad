//! Names the differences between two lines in words that like differences elsewhere share.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_by_key_deadline};

use super::instructions::{is_commutative, mirrored, operation, split_result, without_types};
use super::tokens::{Class, Token, is_type, texts, tokens};

/// After this long, a diff settles for being correct but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_WORDS_NAMED: usize = 4;

pub(super) const RENAMED: &str = "values were renamed";

pub(super) struct Edit {
    pub symptom: String,
    /// It adds, drops or respells words, and so leaves the line recognisably the same.
    pub is_slight: bool,
}

/// The new name of each value whose defining line is still there.
pub(super) type Renaming<'a> = HashMap<&'a str, &'a str>;

pub(super) fn between(old: &str, new: &str, renaming: &Renaming) -> Vec<Edit> {
    let mut comparison = Comparison::new(renaming);
    let ((old_result, old_rest), (new_result, new_rest)) = (split_result(old), split_result(new));
    let defines_value = |result: Option<&str>| result.is_some_and(|name| name.starts_with('%'));
    match (operation(old), operation(new)) {
        (Some(old), Some(new)) if old != new => comparison.note(change(&[old], &[new]), false),
        _ if defines_value(old_result) && defines_value(new_result) => {
            comparison.runs(&tokens(old_rest), &tokens(new_rest));
        }
        _ => comparison.runs(&tokens(old), &tokens(new)),
    }
    comparison.settle_operands(operation(new).unwrap_or_default());
    comparison.settle_qualifiers();
    comparison.edits
}

/// ``` `a` became `b` ```, or what fits if either side is empty.
pub(super) fn change(old: &[impl AsRef<str>], new: &[impl AsRef<str>]) -> String {
    match (old, new) {
        ([], _) => format!("{} was added", quoted(new)),
        (_, []) => format!("{} is gone", quoted(old)),
        _ => format!("{} became {}", quoted(old), quoted(new)),
    }
}

fn quoted(words: &[impl AsRef<str>]) -> String {
    let named = Vec::from_iter(words.iter().take(MOST_WORDS_NAMED).map(AsRef::as_ref));
    format!("`{}{}`", named.join(" "), if words.len() > named.len() { " …" } else { "" })
}

/// The symptom of a whole line that `happened`, such as "is gone".
pub(super) fn of_line(line: &str, happened: &str) -> String {
    match operation(line) {
        Some(operation) => format!("a line with `{operation}` {happened}"),
        None => format!("a line {happened}"),
    }
}

pub(super) fn diff<'a, T, K: Eq + Hash>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<DiffOp> {
    let [old, new] = [old, new].map(Vec::from_iter);
    let deadline = Some(Instant::now() + PATIENCE);
    capture_diff_slices_by_key_deadline(Algorithm::Myers, &old, &new, |item| key(item), deadline)
}

struct Comparison<'a> {
    renaming: &'a Renaming<'a>,
    edits: Vec<Edit>,
    /// The operands that differ, as they were and as they are.
    operands: [Vec<String>; 2],
    predicates: Option<[String; 2]>,
    /// The flags and attributes that are gone, and those that were added.
    qualifiers: [BTreeSet<String>; 2],
}

/// What a token is lined up by.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Operand,
    Predicate,
    Text(&'a str),
}

fn key<'a>(token: &Token<'a>) -> Key<'a> {
    match token.class {
        _ if token.class == Class::Value || token.is_constant() => Key::Operand,
        Class::Word if mirrored(token.text).is_some() => Key::Predicate,
        _ => Key::Text(token.head),
    }
}

impl<'a> Comparison<'a> {
    fn new(renaming: &'a Renaming<'a>) -> Self {
        let (edits, operands, predicates, qualifiers) = Default::default();
        Self { renaming, edits, operands, predicates, qualifiers }
    }

    /// A swap that keeps the meaning must not share a group with one that does not.
    fn settle_operands(&mut self, operation: &str) {
        let [before, after] = std::mem::take(&mut self.operands);
        let is_swap = before.len() == 2 && before.iter().eq(after.iter().rev());
        let predicates = self.predicates.take();
        let is_mirrored = |[old, new]: &[String; 2]| mirrored(old).as_ref() == Some(new);
        if is_swap && (is_commutative(operation) || predicates.as_ref().is_some_and(is_mirrored)) {
            return self.note("operands were commuted".to_owned(), true);
        }
        if let Some([old, new]) = predicates.filter(|[old, new]| old != new) {
            self.note(change(&[old], &[new]), false);
        }
        if is_swap {
            self.note(format!("operands of `{operation}` changed places"), false);
        } else if !before.is_empty() {
            self.note("an operand changed".to_owned(), false);
        }
    }

    /// Flags and attributes come and go in any company, so each is a cause of its own.
    fn settle_qualifiers(&mut self) {
        let [gone, added] = std::mem::take(&mut self.qualifiers);
        let moved = Vec::from_iter(gone.intersection(&added));
        moved.iter().for_each(|word| self.note(format!("`{word}` moved"), true));
        let [gone, added] = [gone.difference(&added), added.difference(&gone)].map(Vec::from_iter);
        if gone.len() == 1 && added.len() == 1 {
            return self.note(change(&gone, &added), true);
        }
        gone.chunks(1).for_each(|word| self.note(change(word, &added[..0]), true));
        added.chunks(1).for_each(|word| self.note(change(&gone[..0], word), true));
    }

    fn note(&mut self, symptom: String, is_slight: bool) {
        self.edits.push(Edit { symptom, is_slight });
    }

    fn runs(&mut self, old: &[Token], new: &[Token]) {
        for step in diff(old, new, key) {
            let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
            match step.tag() {
                DiffTag::Equal => old.iter().zip(new).for_each(|(old, new)| self.pair(old, new)),
                _ => self.replacement(old, new),
            }
        }
    }

    /// Two operands, two predicates, or two tokens that start alike.
    fn pair(&mut self, old: &Token, new: &Token) {
        let renamed = self.renaming.get(old.text).copied().unwrap_or(old.text);
        let is_named = |token: &Token| token.class == Class::Word;
        match (old.splat(), new.splat()) {
            _ if key(old) == Key::Predicate && self.predicates.is_none() => {
                self.predicates = Some([old.text, new.text].map(str::to_owned));
            }
            _ if old.class == Class::Value && renamed == new.text => {}
            _ if old.class == Class::Value || new.class == Class::Value => {
                self.operands[0].push(as_variable(renamed));
                self.operands[1].push(as_variable(new.text));
            }
            // Brackets may hold values that were renamed.
            _ if old.text == new.text && (old.inner.is_empty() || !old.text.contains('%')) => {}
            (Some(before), Some(after)) if texts(before).eq(texts(after)) => {
                self.note(format!("a vector constant is now spelt `{}`", new.outline()), true);
            }
            _ if old.head == "align" => self.note("an alignment changed".to_owned(), false),
            _ if is_named(old) && is_named(new) => {
                self.note(change(&[old.text], &[new.text]), false);
            }
            _ if old.is_constant() => self.note("a constant changed".to_owned(), false),
            _ if old.head.len() > 1 && !old.text.contains(['%', '#']) => {
                self.note(format!("what is in `{}` changed", old.outline()), false);
            }
            _ => self.runs(&old.inner, &new.inner),
        }
    }

    fn replacement(&mut self, old: &[Token], new: &[Token]) {
        let (before, after) = (words(old), words(new));
        match (&before[..], &after[..]) {
            ([], []) => self.note("the punctuation changed".to_owned(), false),
            ([one], [other])
                if one.starts_with("@llvm.") && without_types(one) == without_types(other) =>
            {
                self.note("the types in an intrinsic's name changed".to_owned(), false);
            }
            ([one], [other]) if one.contains("[[") != other.contains("[[") => {
                let how = if other.contains("[[") { "now" } else { "no longer" };
                self.note(format!("a name or number is {how} matched by a variable"), true);
            }
            ([one], [other]) if !is_type(one) && without_digits(one) == without_digits(other) => {
                let name = without_digits(one);
                self.note(format!("`{name}` has another number"), name.contains("[["));
            }
            _ if old.iter().chain(new).all(is_qualifier) => {
                self.qualifiers[0].extend(before);
                self.qualifiers[1].extend(after);
            }
            _ => self.note(change(&before, &after), false),
        }
    }
}

/// A value's name as generators put it in a variable's, which is all that an unmatched capture gives.
fn as_variable(value: &str) -> String {
    value.replace(['.', '-'], "_").to_lowercase()
}

/// A word such as `nuw` or `range(…)`.
fn is_qualifier(token: &Token) -> bool {
    token.head.starts_with(char::is_alphabetic) && !is_type(token.text) && !token.is_constant()
}

/// What `tokens` say, without the names and numbers that are particular to one test.
fn words(tokens: &[Token]) -> Vec<String> {
    let word = |token: &Token| match token.class {
        Class::Mark => None,
        Class::Value => Some("%…".to_owned()),
        Class::Word if token.text.contains("[[") => Some(without_digits(token.text)),
        Class::Word if token.text.starts_with(['!', '#']) => Some(without_digits(token.text)),
        Class::Word => Some(token.head.to_owned()),
        _ if token.is_constant() => Some("…".to_owned()),
        _ => Some(token.outline()),
    };
    tokens.iter().filter_map(word).collect()
}

fn without_digits(word: &str) -> String {
    let mut text = String::new();
    for c in word.chars() {
        match c.is_ascii_digit() {
            true if text.ends_with('…') => {}
            true => text.push('…'),
            false => text.push(c),
        }
    }
    text
}
