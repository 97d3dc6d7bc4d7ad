//! The parsed form of a rule, which drives both the rewriter and the checker.
//!
//! `build.rs` compiles this file too, so it depends on nothing else in the crate.

/// A node's place within its rule.
pub(crate) type NodeId = u8;

/// The most nodes that a pattern may have; the matcher's tables are this long.
pub(crate) const MAX_PATTERN: usize = 32;

/// Integer predicates, in the order of their bits in a [`Kind::Predicates`] set.
pub(crate) const PREDICATE_NAMES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

/// An instruction or intrinsic that rules can match and build. All work lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    /// Its first argument is the predicate.
    ICmp,
    Select,
    ZExt,
    SExt,
    Trunc,
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    CtPop,
    Ctlz,
    Cttz,
    BSwap,
    BitReverse,
    Fshl,
    Fshr,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    UShlSat,
    SShlSat,
    /// Only results may hold this and those after it.
    Freeze,
    /// `zext` or `trunc`, as the widths need.
    ZCast,
    /// `sext` or `trunc`, as the widths need.
    SCast,
    /// `not`, pushed into its operand at no cost.
    Inverted,
}

impl Op {
    pub(crate) const COUNT: usize = Op::Inverted as usize + 1;

    /// Whether the matcher also tries the last two arguments the other way round.
    pub(crate) fn commutes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | And | Or | Xor | ICmp | SMin | SMax | UMin | UMax | UAddSat | SAddSat
        )
    }

    /// This operation's bit in a [`Shape`].
    pub(crate) fn bit(self) -> u64 {
        1 << self as u32
    }
}

/// A function of constants that is no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Log2,
    LowMask,
    HighMask,
    ActiveBits,
    SignificantBits,
}

/// A function from predicates to predicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PredicateMap {
    Swapped,
    Inverse,
    Unsigned,
    FlipSign,
    Strict,
}

/// A property that is computed for constants, and must be proved for other values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fact {
    Pow2,
    Pow2OrZero,
    Mask,
    Disjoint,
    Ones,
    SignBits,
    UAddFits,
    SAddFits,
    USubFits,
    SSubFits,
    UMulFits,
    SMulFits,
    Implies,
    ImpliesNot,
    NoUndef,
    PoisonImplies,
}

/// A question about the code around a match. It decides if a rule pays, never if it is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    OneUse,
    Const,
    Vector,
    Identical,
    Is(Op),
    Invertible,
    BetterType,
}

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Binds any value.
    Variable,
    /// Binds an integer constant or a splat. With an argument, the guard requires it to equal that.
    Splat,
    /// Like `Splat`, but the lanes may differ.
    Lanes,
    /// A name's second appearance in the pattern; the argument is its first.
    Same,
    Literal(i16),
    SignedMin,
    SignedMax,
    Poison,
    /// The number of bits in the argument.
    Width,
    /// Binds one of a set of predicates; outside the pattern, the set has one member.
    Predicates(u16),
    MapPredicate(PredicateMap),
    PredicateIn(u16),
    SamePredicate,
    Op(Op),
    Function(Function),
    Fact(Fact),
    Hint(Hint),
    /// Whether the matched instruction has the flag in this slot.
    HasFlag(u8),
    AndAlso,
    OrElse,
    Not,
}

/// What a node says about one of its instruction's two flag slots.
///
/// Slot 1 is `nsw`. Slot 0 is `nuw`, `exact`, `disjoint`, `nneg` or `nonzero`, by the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    /// A pattern does not care, and a result does not set it.
    Unwritten,
    Set,
    /// The pattern requires its absence.
    Clear,
    /// The pattern does not care, but a [`Kind::HasFlag`] asks.
    Watched,
    /// The result sets it if this condition holds.
    If(NodeId),
}

/// When a node's value is known; a node is as late as its latest argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// One constant for all lanes.
    Uniform,
    /// One constant per lane.
    PerLane,
    /// A condition that analysis may or may not prove.
    Proved,
    /// A value of the program.
    Runtime,
}

/// Where a node's element type comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Bool,
    /// The type that this node of the pattern matched.
    Like(NodeId),
    /// Tied to nothing, as in `width(x) < width(y)`: 32 bits.
    Plain,
}

/// One term of a pattern, guard or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) arity: u8,
    pub(crate) args: [NodeId; 3],
    pub(crate) stage: Stage,
    pub(crate) width: Width,
    pub(crate) flags: [Flag; 2],
    pub(crate) one_use: bool,
    /// The rule holds for pointers and floats here too.
    pub(crate) any_type: bool,
    /// A vector constant may have poison lanes here.
    pub(crate) poison_lanes: bool,
    pub(crate) label: Option<Label>,
}

impl Node {
    pub(crate) fn args(&self) -> &[NodeId] {
        &self.args[..usize::from(self.arity)]
    }
}

/// The name of a new instruction: a matched value's name, if any, and then some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) stem: Option<NodeId>,
    pub(crate) text: Span,
}

/// A range of a [`RuleSet`]'s text or nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The operations among a root's operands and among theirs, which rule most rules out at a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) children: u64,
    pub(crate) grandchildren: u64,
}

impl Shape {
    /// The bit that stands for a constant.
    pub(crate) const CONSTANT: u64 = 1 << 63;
}

/// `name: pattern if guard when profit => result`, with its alternatives written out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    pub(crate) name: Span,
    /// The pattern comes first, each node before its arguments.
    pub(crate) nodes: Span,
    pub(crate) pattern_len: u8,
    pub(crate) guard: Option<NodeId>,
    pub(crate) profit: Option<NodeId>,
    pub(crate) result: NodeId,
    pub(crate) needs: Shape,
}

/// The rules of one folder. Spans, not references, so that the tables need no work at start-up.
pub(crate) struct RuleSet<'a> {
    pub(crate) text: &'a str,
    pub(crate) nodes: &'a [Node],
    /// Grouped by root operation, and otherwise as written.
    pub(crate) rules: &'a [Rule],
    /// Where each operation's group starts, and where the last one ends.
    pub(crate) starts: [u16; Op::COUNT + 1],
}
