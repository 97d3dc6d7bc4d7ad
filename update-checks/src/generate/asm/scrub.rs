//! Removes from assembly what would make a test fail for unrelated changes.

use std::borrow::Cow;
use std::ops::Range;

use crate::options::{Key, ScriptOptions};
use crate::scan::{self, digits, is_word, span1};

/// What a target prints that is not checked, besides alignment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Noise {
    None,
    /// A `# kill:` comment, if it is the first line.
    Kills,
    PowerPc,
    X86,
}

#[derive(Clone, Copy)]
pub(super) struct Scrubber {
    noise: Noise,
    stack_offsets: bool,
    rip_symbols: bool,
    memory_shuffles: bool,
}

const ANY_RETURN: &str = "ret{{[l|q]}}";

impl Scrubber {
    pub fn new(noise: Noise, options: &ScriptOptions) -> Self {
        Scrubber {
            noise,
            stack_offsets: !options.has(Key::KeepStackPointer),
            rip_symbols: options.has(Key::ScrubRip),
            memory_shuffles: !options.has(Key::KeepMemoryShuffles),
        }
    }

    pub fn scrub(self, body: &str) -> String {
        let is_kill = |line: &str| {
            let comment = line.trim_ascii_start().strip_prefix('#');
            comment.is_some_and(|text| {
                text.trim_start_matches('#').trim_ascii_start().starts_with("kill:")
            })
        };
        let body = match body.split_once('\n') {
            Some((first, rest))
                if matches!(self.noise, Noise::Kills | Noise::X86) && is_kill(first) =>
            {
                rest
            }
            _ => body,
        };
        let mut spaced = String::new();
        scan::map_lines(body, |line, out| {
            let indent = match scan::split_indent(line).0.as_bytes() {
                [] => "",
                [b' '] => " ",
                [b'\t', _, ..] => "   ",
                _ => "  ",
            };
            spaced.clear();
            scan::push_spaced(indent, scan::split_indent(line).1, &mut spaced);
            match self.noise {
                Noise::None | Noise::Kills => out.push_str(&spaced),
                Noise::PowerPc => out.push_str(without_loop_comment(&spaced)),
                Noise::X86 => out.push_str(&self.x86_line(&spaced)),
            }
        })
    }

    /// A weaker form of a scrubbed body, which 32-bit and 64-bit x86 may share.
    pub fn loosen(self, body: &str) -> String {
        match self.noise {
            Noise::X86 => body.replace("retl", ANY_RETURN).replace("retq", ANY_RETURN),
            _ => body.to_owned(),
        }
    }

    fn x86_line(self, line: &str) -> Cow<'_, str> {
        let mut line = self.shuffle(line).map_or(Cow::Borrowed(line), Cow::Owned);
        if line.contains("p)") {
            if line.ends_with("Spill") || line.ends_with("Reload") {
                line = spill_slot(&line).map_or(line, Cow::Owned);
            }
            for base in ["(%esp)", "(%rsp)"].into_iter().filter(|_| self.stack_offsets) {
                line =
                    replace_before(&line, base, |byte| byte.is_ascii_digit(), "{{[0-9]+}}").into();
            }
            if self.rip_symbols {
                line =
                    replace_before(&line, "(%rip)", |byte| is_word(byte) || byte == b'.', "{{.*}}")
                        .into();
            }
        }
        if line.contains("LCPI") {
            line = without_pool_numbers(&line).into();
        }
        line
    }

    /// Where a comment spells out the result lane by lane, it is checked in place of the operands.
    fn shuffle(self, line: &str) -> Option<String> {
        let (code, comment) = line.split_once('#')?;
        let comment = comment.trim_start_matches('#').strip_prefix(' ')?;
        let (destination, lanes) = comment.split_once(" = ")?;
        let (indent, instruction) = scan::split_indent(code);
        let (mnemonic, operands) = span1(instruction, is_word)?;
        let applies = operands.len() > 1
            && operands.starts_with(' ')
            && is_vector_destination(destination)
            && (self.memory_shuffles || !lanes.contains("mem"));
        applies.then(|| [indent, mnemonic, " {{.*#+}} ", comment].concat())
    }
}

/// `mem` or `xmm0`, perhaps with `{%k1}` and `{z}`.
fn is_vector_destination(text: &str) -> bool {
    let register = || Some(digits(text.strip_prefix(['x', 'y', 'z'])?.strip_prefix("mm")?)?.1);
    let Some(masking) = text.strip_prefix("mem").or_else(register) else {
        return false;
    };
    let after_mask = masking.strip_prefix(" {%k").and_then(digits);
    masking.is_empty() || after_mask.is_some_and(|(_, rest)| rest == "}" || rest == "} {z}")
}

/// The run of bytes in `class` that ends at `end`.
fn run_before(line: &str, end: usize, class: impl Fn(u8) -> bool) -> Range<usize> {
    end - line[..end].bytes().rev().take_while(|&byte| class(byte)).count()..end
}

/// A spill may move, and may be addressed from either the stack pointer or the frame pointer.
fn spill_slot(line: &str) -> Option<String> {
    line.match_indices("(%").find_map(|(open, _)| {
        let base = line[open..]
            .get(2..6)
            .filter(|base| ["esp)", "ebp)", "rsp)", "rbp)"].contains(base))?;
        let offset = Some(run_before(line, open, |byte| byte.is_ascii_digit()))
            .filter(|run| !run.is_empty())?;
        let before = &line[..offset.start];
        let before = before.strip_suffix('-').unwrap_or(before);
        Some([before, "{{[-0-9]+}}(%", &base[..1], "{{[sb]}}p)", &line[open + 6..]].concat())
    })
}

/// Puts `pattern` in place of each run of bytes in `class` that comes just before `base`.
fn replace_before(line: &str, base: &str, class: impl Fn(u8) -> bool, pattern: &str) -> String {
    let mut result = String::with_capacity(line.len() + pattern.len());
    let mut done = 0;
    for (end, _) in line.match_indices(base) {
        let run = run_before(line, end, &class);
        if !run.is_empty() {
            result.extend([&line[done..run.start], pattern]);
            done = end;
        }
    }
    result + &line[done..]
}

fn without_pool_numbers(line: &str) -> String {
    let mut parts = line.split("LCPI");
    let mut result = parts.next().unwrap_or("").to_owned();
    for part in parts {
        match digits(part).and_then(|(_, rest)| digits(rest.strip_prefix('_')?)) {
            Some((_, rest)) => {
                if result.ends_with('.') {
                    result.pop();
                }
                result.extend([r"{{\.?LCPI[0-9]+_[0-9]+}}", rest]);
            }
            None => result.extend(["LCPI", part]),
        }
    }
    result
}

/// A line that held nothing but the comment keeps its `#`.
fn without_loop_comment(line: &str) -> &str {
    let comments = ["# =>This Inner Loop Header:", "# in Loop:"];
    let start = comments.iter().filter_map(|comment| line.find(comment)).min();
    let line = start.map_or(line, |start| &line[..=start]);
    let code = line.strip_suffix('#').map(str::trim_ascii_end);
    code.filter(|code| !code.is_empty()).unwrap_or(line)
}
