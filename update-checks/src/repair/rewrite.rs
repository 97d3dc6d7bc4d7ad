//! Turns the places of a call's directives into edits, or into reasons why there can be none.

use std::rc::Rc;

use alight_filecheck::{Directive, Kind, Matcher, PieceKind};
use bstr::ByteSlice;

use super::alignment::Scene;
use super::draft::Edit;
use super::edit;
use super::elements::{Element, elements};
use super::fit::{Fit, Part};
use super::good::Meant;
use super::placement::{Fate, Placement};
use super::spelling::{Spelling, Variables, spells_keyword, whole_line, with_any_references};

/// The likeness that a line needs when nothing else says that it is a directive's.
const ENOUGH: u32 = 45;

/// How many directives later a use of a variable still vouches for its capture.
const NEARBY: usize = 24;

/// What keeps a directive from being repaired.
pub(super) enum Obstacle {
    NoLineIsLikeIt,
    /// It matches this line of the output, which is not between those of its neighbours.
    OutOfOrder(usize),
    LabelIsGone,
    /// The directive with this index matches its text too.
    SwallowedBy(usize),
    NoSmallChange,
}

#[derive(Default)]
pub(super) struct Rewritten {
    /// With the index of the directive that each is for.
    pub edits: Vec<(usize, Edit)>,
    pub obstacles: Vec<(usize, Obstacle)>,
}

pub(super) fn rewrite<'a>(
    scene: Scene<'a>,
    placements: &[Rc<Placement<'a>>],
    spelling: &Spelling,
) -> Rewritten {
    let (matcher, variables) = (scene.file.matcher(scene.input), Variables::new(scene.options));
    let mut writer = Writer { scene, matcher, placements, spelling, variables };
    let mut result = Rewritten::default();
    for (position, placement) in placements.iter().enumerate() {
        let directive = scene.file.directive(placement.directive);
        if directive.kind() == Kind::Label {
            writer.variables.enter_block();
        }
        match writer.edits(position) {
            Ok(edits) => result.edits.extend(edits.into_iter().map(|it| (directive.index(), it))),
            Err(obstacle) => result.obstacles.push((directive.index(), obstacle)),
        }
        for (name, range) in &placement.captures {
            writer.variables.define(name, scene.output.text, range.clone());
            writer.matcher.set(name, Some(range.clone()));
        }
    }
    result
}

struct Writer<'a, 'w> {
    scene: Scene<'a>,
    matcher: Matcher<'a>,
    placements: &'w [Rc<Placement<'a>>],
    spelling: &'w Spelling,
    variables: Variables,
}

impl<'a> Writer<'a, '_> {
    fn directive(&self, position: usize) -> Directive<'a> {
        self.scene.file.directive(self.placements[position].directive)
    }

    fn edits(&mut self, position: usize) -> Result<Vec<Edit>, Obstacle> {
        let Scene { file, options, output, .. } = self.scene;
        let (placement, directive) = (&self.placements[position], self.directive(position));
        if matches!(placement.fate, Fate::Changed(_) | Fate::Missing) && self.is_swallowed(position)
        {
            return Err(Obstacle::SwallowedBy(self.placements[position - 1].directive));
        }
        let whole = |line| {
            let text = output.line_text(line).to_str_lossy();
            with_any_references(&whole_line(&text, options, self.spelling, &self.variables), &text)
        };
        let new_lines = Vec::from_iter(placement.new_lines.clone().map(whole));
        let mut edits = Vec::from_iter(edit::above(file, directive, &new_lines, options));
        match &placement.fate {
            Fate::Matched | Fate::Skipped => {}
            Fate::TooFew(count) => edits.push(edit::with_count(directive, *count)),
            Fate::Emptiness => {
                let pattern = whole(output.line_of(placement.range.start));
                edits.push(edit::with_pattern(directive, pattern.as_bytes(), options));
            }
            Fate::Changed(fit) if self.is_credible(position, fit) => {
                let elements = elements(file, directive, &mut self.matcher);
                let pattern = self.pattern(directive, &elements, fit);
                // Kept words and new ones may add up to an `XFAIL:`, and a `{LITERAL}` cannot disguise one.
                if pattern.is_empty() || spells_keyword(&pattern, directive.pattern()) {
                    return Err(Obstacle::NoSmallChange);
                }
                edits.push(edit::with_pattern(directive, &pattern, options));
            }
            _ if directive.kind() == Kind::Label => return Err(Obstacle::LabelIsGone),
            Fate::Missing if self.may_go(position) => edits.extend(edit::without(file, directive)),
            Fate::Missing | Fate::Changed(_) => match self.line_elsewhere(position) {
                Some(line) => return Err(Obstacle::OutOfOrder(line)),
                None if self.is_known_gone(position) => {
                    edits.extend(edit::without(file, directive))
                }
                None => return Err(Obstacle::NoLineIsLikeIt),
            },
        }
        Ok(edits)
    }

    /// A line near the directive's place that it matches, and that is not a neighbour's.
    fn line_elsewhere(&mut self, position: usize) -> Option<usize> {
        let (output, directive) = (self.scene.output, self.directive(position));
        let own = output.line_of(self.placements[position].range.start);
        let neighbours = self.placements[position.saturating_sub(NEARBY)..].iter().take(2 * NEARBY);
        let taken = neighbours.filter(|it| it.is_placed() && it.directive != directive.index());
        let taken = Vec::from_iter(taken.map(|it| output.line_of(it.range.start)));
        let lines = own.saturating_sub(NEARBY)..(own + NEARBY).min(output.line_count());
        let mut free = lines.filter(|line| !taken.contains(line) && !output.is_echo(*line));
        free.find(|line| self.matcher.find(directive.index(), output.line(*line)).is_some())
    }

    /// Whether the good tools print the directive's line and the new ones do not, so that its removal can be proposed.
    fn is_known_gone(&self, position: usize) -> bool {
        let is_chained =
            |at| matches!(self.directive(at).kind(), Kind::Next | Kind::Empty | Kind::Same);
        matches!((self.scene.meant)(self.placements[position].directive), Some(Meant::Gone))
            && (position + 1 == self.placements.len() || !is_chained(position + 1))
    }

    /// Whether the directive's text is there, but a greedy regex of the one before has run over it.
    fn is_swallowed(&mut self, position: usize) -> bool {
        let Some(before) = position.checked_sub(1).map(|at| &self.placements[at]) else {
            return false;
        };
        let is_regex = |kind| matches!(kind, PieceKind::Regex | PieceKind::Capture);
        let previous = self.scene.file.directive(before.directive);
        if !matches!(before.fate, Fate::Matched) || !previous.pieces().any(|it| is_regex(it.kind)) {
            return false;
        }
        let end = self.scene.output.line(self.scene.output.line_of(before.range.end)).end;
        // The shortest match that the one before could have had.
        let mut shortest = before.range.clone();
        while let Some(shorter) = self.matcher.find(
            before.directive,
            shortest.start..shortest.end.saturating_sub(1).max(shortest.start),
        ) && shorter.range.end < shortest.end
        {
            shortest.end = shorter.range.end;
        }
        let own = self.directive(position);
        shortest.end < before.range.end
            && !matches!(own.kind(), Kind::Next | Kind::Empty)
            && self.matcher.find(own.index(), shortest.end..end).is_some()
    }

    /// Whether a directive can be taken to have meant its line: it is there by position or is like it,
    /// or what follows it or uses its captures matches, or no other line is left between its neighbours'.
    fn is_credible(&self, position: usize, fit: &Fit) -> bool {
        let output = self.scene.output;
        let line = |offset| output.line_of(offset);
        let next = self.placements.get(position + 1);
        let heads_chain = next.is_some_and(|next| {
            matches!(
                (&next.fate, self.directive(position + 1).kind()),
                (Fate::Matched, Kind::Next | Kind::Same)
            )
        });
        let next_holds = next.is_some_and(|next| matches!(next.fate, Fate::Matched));
        let is_used = self.placements[position + 1..].iter().take(NEARBY).any(|later| {
            let mut uses =
                self.scene.file.directive(later.directive).pieces().flat_map(|it| it.uses);
            matches!(later.fate, Fate::Matched)
                && uses.any(|name| self.placements[position].value_of(name).is_some())
        });
        let after = position.checked_sub(1).map_or(0, |at| line(self.placements[at].range.end) + 1);
        let before = next.map_or(output.line_count(), |next| line(next.range.start));
        let follows_placed = position > 0 && self.placements[position - 1].is_placed();
        let meant = self.scene.meant_line(self.placements[position].directive);
        match self.directive(position).kind() {
            _ if meant == Some(line(fit.range.start)) => true,
            Kind::Next | Kind::Same if follows_placed => true,
            Kind::Label => {
                fit.likeness >= ENOUGH
                    || next_holds && self.directive(position + 1).kind() != Kind::Label
            }
            _ => fit.likeness >= ENOUGH || heads_chain || is_used || before == after + 1,
        }
    }

    /// Dropping a directive is worth proposing only within a chain, whose other lines still hold together.
    fn may_go(&self, position: usize) -> bool {
        let has_heir = || {
            self.placements.get(position + 1).is_some_and(|next| next.is_placed())
                && self.directive(position + 1).kind() == Kind::Next
        };
        match self.directive(position).kind() {
            Kind::Next | Kind::Empty | Kind::Same => {
                let head = (0..position).rfind(|at| {
                    !matches!(self.directive(*at).kind(), Kind::Next | Kind::Empty | Kind::Same)
                });
                head.is_some_and(|head| self.placements[head].is_placed())
            }
            kind => kind == Kind::Plain && has_heir(),
        }
    }

    fn pattern(&self, directive: Directive, elements: &[Element], fit: &Fit) -> Vec<u8> {
        let output = self.scene.output.text;
        let line = self.scene.output.line_text(self.scene.output.line_of(fit.range.start));
        // Where a number takes the place of something, it has to be as strict as that was.
        let only_adds = fit.kept() == elements.len();
        let literal = |text: &[u8]| {
            let spelt = || self.spelling.words(&text.to_str_lossy(), &self.variables);
            match (directive.is_literal(), only_adds) {
                (true, _) => text.to_vec(),
                (false, true) => with_any_references(&spelt(), &line.to_str_lossy()).into_bytes(),
                (false, false) => spelt().into_bytes(),
            }
        };
        let (mut pattern, mut new_text) = (Vec::new(), Vec::new());
        for part in &fit.parts {
            let text = &output[part.range()];
            let written = match part {
                Part::Kept(at, _) if !elements[*at].is_attribute() => {
                    elements[*at].written.to_vec()
                }
                Part::Replaced(at, _) if let Some(capture) = recaptured(&elements[*at], text) => {
                    capture
                }
                _ => {
                    new_text.extend(text);
                    continue;
                }
            };
            pattern.extend([literal(&std::mem::take(&mut new_text)), written].concat());
        }
        pattern.extend(literal(&new_text));
        if self.scene.options.keeps_outer_blanks() {
            pattern
        } else {
            pattern.trim_ascii().to_vec()
        }
    }
}

/// A capture whose regex no longer fits, with `text` for its regex, so that its uses keep their meaning.
fn recaptured(element: &Element, text: &[u8]) -> Option<Vec<u8>> {
    let name = element.defines.filter(|_| !element.piece().starts_with(b"[[#"))?;
    let (sigil, text) = text.split_at(usize::from(element.sigil == text.first().copied()));
    Some(
        format!("{}[[{name}:{}]]", sigil.as_bstr(), regex::escape(&text.to_str_lossy()))
            .into_bytes(),
    )
}
