//! Prints groups, in full or within a number of lines that the kinds share fairly.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use termcolor::WriteColor;

use super::{Finding, Group, Groups, Kind, Member, Subject};
use crate::counted;
use crate::style::{Paint, paint, printable};

/// With a title, a hint and the closing totals, a summary is then within 100 lines.
const BRIEF_LINES: usize = 86;
/// Lists of functions are wrapped at this column.
const WIDTH: usize = 120;
const LONGEST_BRIEF_LISTING: usize = 24;
const LONGEST_BRIEF_TEXT: usize = 150;

/// A line to print, and its colour if it has one.
type Row = (Option<Paint>, String);

impl Kind {
    /// Each kind's title, in the order in which they are shown.
    pub const TITLES: [(Self, &str); 14] = [
        (Self::Doubtful, "Doubtful changes"),
        (Self::Rewritten, "Functions that really changed"),
        (Self::NowTransformed, "Began to be transformed"),
        (Self::NoLongerTransformed, "No longer transformed"),
        (Self::Grew, "More instructions"),
        (Self::Shrank, "Fewer instructions"),
        (Self::Vanished, "Operations that vanished from a test"),
        (Self::Warning, "Warnings"),
        (Self::Crash, "Crashes"),
        (Self::RejectedInput, "Rejected input"),
        (Self::UnknownOption, "Unknown options"),
        (Self::Other, "Other failures"),
        (Self::Edit, "Edits"),
        (Self::Equivalent, "The same instructions"),
    ];

    pub(super) fn rank(self) -> Option<usize> {
        Self::TITLES.iter().position(|(kind, _)| *kind == self)
    }

    /// Its share of a brief summary. Lists of functions and examples of edits need more rows.
    fn weight(self) -> usize {
        match self {
            Self::Rewritten => 12,
            Self::NowTransformed | Self::Equivalent => 4,
            Self::Doubtful | Self::Edit => 5,
            Self::NoLongerTransformed => 2,
            _ => 1,
        }
    }

    /// What its groups are headed with.
    pub fn title(self) -> &'static str {
        self.rank().map_or("", |rank| Self::TITLES[rank].1)
    }
}

impl Groups {
    /// Writes a summary of bounded length, and says whether it leaves anything out.
    pub fn write_brief(&self, out: &mut dyn WriteColor) -> io::Result<bool> {
        let sections = Vec::from_iter(self.sections());
        let claim = |groups: &&[Group]| Claim {
            need: self.brief(groups, BRIEF_LINES).0.len(),
            weight: groups[0].kind().weight(),
        };
        let rooms = shares(&Vec::from_iter(sections.iter().map(claim)), BRIEF_LINES);
        let (mut rows, mut is_cut) = (vec![self.title()], false);
        for (groups, room) in sections.iter().zip(rooms) {
            let (section, is_section_cut) = self.brief(groups, room);
            rows.extend(section);
            is_cut |= is_section_cut;
        }
        write_rows(&rows, out).map(|()| is_cut)
    }

    /// What to say after a brief summary that leaves something out, which may have been `saved` in full.
    pub fn where_the_rest_is(saved: Option<&Path>) -> String {
        let list = saved.map_or("--causes=all".into(), Path::to_string_lossy);
        format!("{list} lists every group and all its members.")
    }

    /// Writes every group, with every member.
    pub fn write_all(&self, out: &mut dyn WriteColor) -> io::Result<()> {
        let mut rows = vec![self.title()];
        for groups in self.sections() {
            rows.push(self.heading(groups));
            for group in groups {
                rows.push((None, format!("  {}: {}", self.size([group]), group.symptom())));
                let shows_each = group.kind() == Kind::Rewritten;
                rows.extend(
                    edit_rows(&group.example().finding, usize::MAX).filter(|_| !shows_each),
                );
                for member in &group.members {
                    rows.push((None, format!("    {}", place(member))));
                    rows.extend(edit_rows(&member.finding, usize::MAX).filter(|_| shows_each));
                }
            }
        }
        write_rows(&rows, out)
    }

    /// A line with the kind, symptom and size of `group`, and one with the place of `example`.
    pub fn describe(&self, group: &Group, example: &Member) -> String {
        let line =
            format!("{}: {} ({})", group.kind().title(), group.symptom(), self.size([group]));
        format!("{}\nAt {}", printable(&line), printable(&place(example)))
    }

    fn title(&self) -> Row {
        let subject = if self.subject == Subject::Changes { "Changes" } else { "Failures" };
        (Some(Paint::Bold), format!("{subject} by cause"))
    }

    fn sections(&self) -> impl Iterator<Item = &[Group]> {
        self.groups.chunk_by(|one, other| one.kind() == other.kind())
    }

    fn heading(&self, groups: &[Group]) -> Row {
        let title = groups[0].kind().title();
        (Some(Paint::Yellow), format!("{title} ({}):", self.size(groups)))
    }

    /// The groups of one kind in at most `room` rows, and whether that leaves any out.
    fn brief(&self, groups: &[Group], room: usize) -> (Vec<Row>, bool) {
        let (mut rows, mut is_cut) = (vec![self.heading(groups)], false);
        for (index, group) in groups.iter().enumerate() {
            let later = groups.len() - index - 1;
            let start = format!(
                "  {}: {}",
                self.size([group]),
                shortened(group.symptom(), LONGEST_BRIEF_TEXT)
            );
            if group.kind().is_listed() {
                // There are few such groups, and each keeps two rows.
                let (names, has_more) =
                    names(group, room.saturating_sub(rows.len() + 1 + 2 * later));
                rows.push((None, start));
                rows.extend(names);
                is_cut |= has_more;
                continue;
            }
            let example = group.example();
            let lead = if group.members.len() > 1 { "e.g. " } else { "" };
            let mut own = vec![(None, format!("{start}  ({lead}{})", place(example)))];
            own.extend(edit_rows(&example.finding, WIDTH));
            // A listing is cut to what the group's section can spare.
            let longest =
                (room.saturating_sub(2) / groups.len().min(4)).clamp(3, LONGEST_BRIEF_LISTING);
            is_cut |= own.len() > longest || (group.has_no_example() && group.members.len() > 1);
            if own.len() > longest && groups.len() > 1 {
                own.retain(|(colour, _)| *colour != Some(Paint::Faint));
            }
            own.truncate(longest);
            if rows.len() + own.len() + usize::from(later > 0) > room {
                let rest = &groups[index..];
                let more = counted(rest.len(), "more group");
                rows.push((Some(Paint::Faint), format!("  and {more}, of {}", self.size(rest))));
                return (rows, true);
            }
            rows.extend(own);
        }
        (rows, is_cut)
    }

    /// `3 tests`, or where a test may be in a group more than once, `7 functions in 3 files`.
    fn size<'a>(&self, groups: impl IntoIterator<Item = &'a Group>) -> String {
        let members = Vec::from_iter(groups.into_iter().flat_map(|group| &group.members));
        let noun = if self.subject == Subject::Changes { "file" } else { "test" };
        let tests = HashSet::<_>::from_iter(members.iter().map(|member| member.test));
        let tests = counted(tests.len(), noun);
        let function = |member: &&'a Member| Some((member.test, member.finding.function.as_ref()?));
        let functions = HashSet::<_>::from_iter(members.iter().filter_map(function));
        let counts_functions = self.subject == Subject::Changes
            || members.iter().all(|one| one.finding.kind.is_by_function());
        match functions.len() {
            count @ 1.. if counts_functions => format!("{} in {tests}", counted(count, "function")),
            _ => tests,
        }
    }
}

struct Claim {
    need: usize,
    weight: usize,
}

/// Divides `total` by weight, and then what some do not need among the others.
fn shares(claims: &[Claim], mut total: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..claims.len());
    order.sort_by_key(|&index| claims[index].need.div_ceil(claims[index].weight));
    let mut weights: usize = claims.iter().map(|claim| claim.weight).sum();
    let mut shares = vec![0; claims.len()];
    for index in order {
        let Claim { need, weight } = claims[index];
        shares[index] = need.min(total * weight / weights);
        (total, weights) = (total - shares[index], weights - weight);
    }
    shares
}

/// The functions of `group` after their files' names, wrapped into `room` rows or one, and whether
/// some did not fit.
fn names(group: &Group, room: usize) -> (Vec<Row>, bool) {
    const MARGIN: &str = "   ";
    let (mut rows, mut row, mut last_test) = (Vec::new(), MARGIN.to_owned(), None);
    for (index, Member { test, file, finding }) in group.members.iter().enumerate() {
        let file = Path::new(file).file_name().unwrap_or_default().display();
        let name = finding.function.as_deref().unwrap_or_default();
        let word = match last_test.replace(test) == Some(test) {
            true => format!(" @{name}"),
            false => format!(" {file}: @{name}"),
        };
        if row.len() + word.len() > WIDTH && row != MARGIN {
            if rows.len() + 1 >= room {
                rows.push((None, format!("{row} and {} more", group.members.len() - index)));
                return (rows, true);
            }
            rows.push((None, std::mem::replace(&mut row, MARGIN.to_owned())));
        }
        row += &word;
    }
    rows.push((None, row));
    (rows, false)
}

fn place(Member { file, finding, .. }: &Member) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let function = finding.function.as_ref().map(|name| format!(" @{name}")).unwrap_or_default();
    format!("{file}{line}{function}")
}

fn edit_rows(finding: &Finding, longest: usize) -> impl Iterator<Item = Row> {
    let sides = [(Paint::Red, '-', &finding.old), (Paint::Green, '+', &finding.new)];
    let sides = sides.into_iter().filter(|(.., text)| !text.is_empty());
    let sides = sides.map(|(paint, sign, text)| (paint, format!("{sign} {text}")));
    let listed = finding.listing.iter().map(|line| (Paint::of_diff_line(line), line.clone()));
    sides
        .chain(listed)
        .map(move |(paint, text)| (Some(paint), format!("      {}", shortened(&text, longest))))
}

fn shortened(text: &str, longest: usize) -> String {
    let shown = &text[..text.floor_char_boundary(longest)];
    format!("{shown}{}", if shown.len() < text.len() { "…" } else { "" })
}

fn write_rows(rows: &[Row], out: &mut dyn WriteColor) -> io::Result<()> {
    for (colour, text) in rows {
        match colour {
            Some(colour) => paint(out, *colour, printable(text))?,
            None => out.write_all(printable(text).as_bytes())?,
        }
        writeln!(out)?;
    }
    Ok(())
}
