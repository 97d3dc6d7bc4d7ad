//! Patterns that FileCheck accepts but that do not mean what they seem to.

use alight_filecheck::{CheckFile, Directive, Options, Piece, PieceKind};
use alight_test_text::heads::Head;
use memchr::{memchr_iter, memmem};

use super::{Remark, Rule};

/// Each escape's letter, its POSIX form, and its form inside brackets if it has one.
const PERL_ESCAPES: [(u8, &str, Option<&str>); 10] = [
    (b'd', "[0-9]", Some("0-9")),
    (b'D', "[^0-9]", None),
    (b'w', "[[:alnum:]_]", Some("[:alnum:]_")),
    (b'W', "[^[:alnum:]_]", None),
    (b's', "[[:space:]]", Some("[:space:]")),
    (b'S', "[^[:space:]]", None),
    (b't', "[[:blank:]]", Some("[:blank:]")),
    (b'n', "[[:space:]]", None),
    (b'r', "[[:space:]]", None),
    (b'b', "[[:<:]]` or `[[:>:]]", None),
];

const STAND_IN_HEAD: &[u8] = b"CHECK:";

/// What is wrong with the pattern of the directive at `head`. Few patterns need parsing to tell.
pub(super) fn judge(head: &Head, is_not: bool, remarks: &mut Vec<Remark>) {
    let Some(pattern) = head.after.strip_prefix(b":") else { return };
    let may_capture = is_not && pattern.contains(&b':') && memmem::find(pattern, b"[[").is_some();
    let is_escape =
        |at: usize| PERL_ESCAPES.iter().any(|(letter, ..)| pattern.get(at + 1) == Some(letter));
    if !may_capture && !memchr_iter(b'\\', pattern).any(is_escape) {
        return;
    }
    let Ok(file) = CheckFile::parse([STAND_IN_HEAD, pattern].concat(), &Options::default()) else {
        return;
    };
    let directive = file.directive(0);
    let regexes =
        directive.pieces().filter(|p| matches!(p.kind, PieceKind::Regex | PieceKind::Capture));
    let shift = head.end() + 1;
    let escapes = regexes.flat_map(|piece| perl_escapes(head, &file, &piece, shift));
    remarks.extend(escapes.reduce(Remark::with_edits_of));
    if is_not {
        remarks.extend(capture_in_not(head, directive));
    }
}

/// `shift` is where the pattern starts in the test.
fn perl_escapes(head: &Head, file: &CheckFile, piece: &Piece, shift: usize) -> Vec<Remark> {
    let written = &file.text()[piece.range.clone()];
    let (mut remarks, mut at, mut brackets) = (Vec::new(), 2, None);
    while at < written.len() {
        at += match (&written[at..], brackets) {
            ([b'\\', letter, rest @ ..], _) if *letter != b']' || brackets.is_none() => {
                let start = shift + piece.range.start + at - STAND_IN_HEAD.len();
                let class = brackets.map(|open| &written[open..]);
                remarks.extend(perl_escape(head, *letter, class, rest, start));
                2
            }
            ([b'[', b':', rest @ ..], Some(_)) => {
                memmem::find(rest, b":]").map_or(1, |end| end + 4)
            }
            ([b'[', ..], None) => {
                brackets = Some(at);
                1
            }
            ([b']', ..], Some(open)) if !matches!(&written[open..at], b"[" | b"[^") => {
                brackets = None;
                1
            }
            _ => 1,
        };
    }
    remarks
}

/// `class` starts at the bracket that the escape is inside, and `rest` follows the escape.
fn perl_escape(
    head: &Head,
    letter: u8,
    class: Option<&[u8]>,
    rest: &[u8],
    start: usize,
) -> Option<Remark> {
    let (_, alone, inside) = PERL_ESCAPES.into_iter().find(|(known, ..)| *known == letter)?;
    let members = class.and_then(|class| class.split(|byte| *byte == b']').next());
    // Tabs are spaces by the time that they are matched, so `[ \t]` does its job.
    if letter == b't' && members.is_some_and(|members| members.contains(&b' ')) {
        return None;
    }
    let letter = char::from(letter);
    let (meaning, posix) = match class {
        Some(_) => (format!("a backslash or the letter {letter}"), inside),
        None => (format!("the letter {letter}"), Some(alone)),
    };
    let message = format!("`\\{letter}` means {meaning} in FileCheck's regular expressions");
    let remark = Remark::new(head, Rule::PerlEscape, message);
    let Some(posix) = posix else { return Some(remark.advise("list the characters themselves")) };
    // `\share` may be part of a Windows path.
    let is_certain =
        "dDwWsS".contains(letter) && !rest.first().is_some_and(u8::is_ascii_alphabetic);
    Some(remark.advise(format!("write `{posix}`")).edit_if(is_certain, start..start + 2, posix))
}

fn capture_in_not(head: &Head, directive: Directive) -> Option<Remark> {
    let is_used_here = |name: &&str| directive.pieces().any(|piece| piece.uses.contains(name));
    let name =
        directive.pieces().filter_map(|piece| piece.defines).find(|name| !is_used_here(name))?;
    let message = format!("a -NOT that holds matches nothing, so it never sets `{name}`");
    Some(
        Remark::new(head, Rule::CaptureInNot, message).advise(format!(
            "write `[[{name}]]` to use an earlier value, or `{{{{...}}}}` for any"
        )),
    )
}
