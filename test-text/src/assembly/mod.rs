//! Whether two versions of a function in assembly do the same, judged by their data flow.
//!
//! It reads x86 in AT&T syntax, AArch64 and RISC-V, as tools print them and as generated checks
//! spell them. An instruction that it does not know counts as reading and writing everything.

mod aarch64;
mod effects;
mod flow;
mod results;
mod riscv;
mod x86;

use std::sync::LazyLock;

use regex::Regex;

use self::effects::{Effects, Flow};

/// How generated checks for x86 skip an instruction's operands, to check the comment that explains them.
pub(crate) const TO_COMMENT: &str = "{{.*#+}}";

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// In AT&T syntax.
    X86,
    /// With NEON and SVE.
    AArch64,
    /// With the vector extension.
    RiscV,
}

/// How a function's new instructions relate to its old ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// They are the same, though comments and directives for unwinding or alignment may differ.
    Same,
    /// They compute the same values in the same order, in other registers.
    Renamed,
    /// They compute the same values in another order, and perhaps in other registers.
    Reordered,
    /// Anything else.
    Changed,
}

/// A function's lines, without its label.
pub struct Listing<'a> {
    target: Target,
    /// Its instructions and labels, and its directives other than those below.
    statements: Vec<Statement<'a>>,
    /// Each directive for unwinding or alignment, after the number of statements that come before it.
    pub directives: Vec<(usize, &'a str)>,
}

struct Statement<'a> {
    operation: &'a str,
    operands: &'a str,
    comment: &'a str,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

impl Target {
    /// The one that `lines` are written for, if it is known.
    pub fn of(lines: &[&str]) -> Option<Self> {
        static SIGNS: LazyLock<[(Target, Regex); 3]> = LazyLock::new(|| {
            let sign = |pattern: &str| regex(&format!("(?-u)^(?:{pattern})"));
            [
                (
                    Target::X86,
                    sign(r"ret[lq{]|[a-z0-9]+ [ -~]*%(?:[er][a-d]x|[er][sd]i|[er]sp|[xyz]mm)"),
                ),
                (Target::AArch64, sign(r"(?://|;) %bb\.[0-9]|[a-z0-9]+ [wx][0-9]+, [\[wx#]")),
                (
                    Target::RiscV,
                    sign(
                        r"vseti?vli |[ls][wd] ra, |tail [!-~]+$|(?:[a-z.]+) f?[ast][0-9]+, (?:-?[0-9]|f?[ast][0-9]|%)",
                    ),
                ),
            ]
        });
        // AMDGPU and Arm have registers such as `s0` too, and WebAssembly has none.
        let is_foreign =
            |line: &&str| ["s_", "v_", "@", "!"].iter().any(|start| line.starts_with(start));
        let is_shown = |sign: &Regex| lines.iter().any(|line| sign.is_match(line));
        let (target, _) = SIGNS.iter().find(|(_, sign)| is_shown(sign))?;
        let is_ir = |line: &&str| line.starts_with(['%', '$', '[']) || line.starts_with("define ");
        (!lines.iter().any(|line| is_foreign(line) || is_ir(line))).then_some(*target)
    }

    /// A line's code and its comment.
    fn split(self, line: &str) -> (&str, &str) {
        let start = match self {
            Self::AArch64 => line.find("//").or_else(|| line.find(';')),
            _ => {
                // Right after the operation, the comment stands for the operands.
                let operands =
                    line.split_once(' ').and_then(|(_, rest)| rest.strip_prefix(TO_COMMENT));
                let from = operands.map_or(0, |rest| line.len() - rest.len());
                let hash = line[from..].find('#').map(|at| from + at);
                hash.map(|at| line[..at].strip_suffix("{{.*").map_or(at, str::len))
            }
        };
        let (code, comment) = line.split_at(start.unwrap_or(line.len()));
        (code.trim_end(), comment)
    }
}

impl<'a> Listing<'a> {
    /// `lines` are trimmed, and have one space between words.
    pub fn new(target: Target, lines: &[&'a str]) -> Self {
        let mut listing = Self { target, statements: Vec::new(), directives: Vec::new() };
        for (code, comment) in lines.iter().map(|line| target.split(line)) {
            let (operation, operands) = code.split_once(' ').unwrap_or((code, ""));
            if operation.starts_with(".cfi_") || operation == ".p2align" {
                listing.directives.push((listing.statements.len(), code));
            } else if !code.is_empty() {
                listing.statements.push(Statement { operation, operands, comment });
            }
        }
        listing
    }

    /// The name of each instruction, in order.
    pub fn operations(&self) -> impl Iterator<Item = &'a str> {
        let names = self.statements.iter().map(|statement| statement.operation);
        names.filter(|name| !name.starts_with('.') && !name.ends_with(':'))
    }

    /// How `new` relates to this. `source` is the function's IR from its `define` on, or is empty.
    /// It says which registers hold the result, and whether loads may change places.
    pub fn relation(&self, new: &Self, source: &[&str]) -> Relation {
        if self.statements.len() != new.statements.len() {
            return Relation::Changed;
        }
        let pairs = || self.statements.iter().zip(&new.statements);
        match pairs()
            .filter(|(a, b)| (a.operation, a.operands) != (b.operation, b.operands))
            .count()
        {
            0 if pairs().all(|(old, new)| old.has_constants_of(new)) => return Relation::Same,
            // A register that is renamed is written in one place and read in another.
            0 | 1 => return Relation::Changed,
            _ => {}
        }
        let [before, after] = [self, new].map(|listing| listing.effects(source));
        let Some(places) = flow::correspondence(&before, &after) else { return Relation::Changed };
        let mut moved = self.statements.iter().zip(&places);
        match moved.all(|(old, place)| old.has_constants_of(&new.statements[*place])) {
            true if places.is_sorted() => Relation::Renamed,
            true => Relation::Reordered,
            false => Relation::Changed,
        }
    }

    fn effects(&self, source: &[&str]) -> Vec<Effects> {
        let convention = results::Convention::of(self, source.first().copied().unwrap_or_default());
        let is_volatile =
            source.iter().any(|line| line.contains(" volatile ") || line.contains(" atomic "));
        let is_label = |name: &str| {
            self.statements
                .iter()
                .any(|statement| statement.operation.strip_suffix(':') == Some(name))
        };
        let mut vectors = riscv::VectorType::default();
        let of_statement = |statement: &Statement| {
            let Statement { operation, operands, .. } = *statement;
            let known = match (operation.strip_suffix(':'), self.target) {
                (Some(name), _) => Some(Effects {
                    flow: Flow::Label(name.to_owned()),
                    ..Effects::named(operation)
                }),

                _ if operation.starts_with('.') => None,
                (_, Target::X86) => x86::effects(operation, operands),
                (_, Target::AArch64) => aarch64::effects(operation, operands),
                (_, Target::RiscV) => riscv::effects(operation, operands, &mut vectors),
            };
            let mut effects = known.unwrap_or_else(|| Effects::unknown(operation, operands));
            match &effects.flow {
                Flow::Return => effects.reads.extend(convention.at_return()),
                Flow::Call => effects.touch(convention.at_call()),
                // A jump to another function, or through a register.
                Flow::Jump { to, .. } if !is_label(to) => effects.touch(effects::EVERYWHERE),
                _ => {}
            }
            if let Some(access) = effects.memory.as_mut().filter(|_| is_volatile) {
                *access = effects::Access::ANYTHING;
            }
            effects
        };
        let mut all = Vec::from_iter(self.statements.iter().map(of_statement));
        // What follows the last line is not known.
        all.push(Effects::unknown("", ""));
        all
    }
}

impl Statement<'_> {
    /// A comment may show what a constant in memory holds, as in `# [1,2]` or `# xmm0 = [1,2]`.
    fn has_constants_of(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(|statement| {
            let (before, values) = statement.comment.split_once('[')?;
            (before.ends_with("# ") || before.ends_with("= ")).then_some(values)
        });
        one.zip(other).is_none_or(|(one, other)| one == other)
    }
}
