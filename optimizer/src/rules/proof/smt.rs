//! An SMT-LIB script over bit vectors, and each operation of the rule language in its terms.

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::super::form::{Fact, Function, Op};
use crate::int::Int;
use crate::ir::Predicate;

/// A literal or a name. A width of 0 means `Bool`.
#[derive(Clone, PartialEq)]
pub(super) struct Term {
    text: Rc<str>,
    pub(super) width: u32,
}

impl std::fmt::Display for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Term {
    pub(super) fn truth(holds: bool) -> Self {
        Self { text: holds.to_string().into(), width: 0 }
    }

    pub(super) fn int(int: &Int) -> Self {
        Self { text: format!("(_ bv{} {})", int.low_u64(), int.width()).into(), width: int.width() }
    }

    pub(super) fn number(width: u32, number: impl Into<i64>) -> Self {
        Self::int(&Int::from_i64(width, number.into()))
    }

    pub(super) fn is(&self, holds: bool) -> bool {
        *self.text == *if holds { "true" } else { "false" }
    }
}

/// What an operation gives for operands that are not poison.
pub(super) struct Outcome {
    pub(super) value: Term,
    pub(super) poison: Term,
    pub(super) undefined: Term,
}

impl Outcome {
    pub(super) fn plain(value: Term) -> Self {
        Self { value, poison: Term::truth(false), undefined: Term::truth(false) }
    }
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) text: String,
    /// What has been declared or defined, by its name or its formula.
    known: FxHashMap<String, Term>,
}

fn sort(width: u32) -> String {
    if width == 0 { "Bool".into() } else { format!("(_ BitVec {width})") }
}

impl Script {
    pub(super) fn unknown(&mut self, name: String, width: u32) -> Term {
        let declare = |name: &String| {
            let _ = writeln!(self.text, "(declare-const {name} {})", sort(width));
            Term { text: name.as_str().into(), width }
        };
        self.known.entry(name).or_insert_with_key(declare).clone()
    }

    pub(super) fn call(&mut self, function: &str, args: &[&Term], width: u32) -> Term {
        let formula =
            args.iter().fold(format!("({function}"), |text, arg| text + " " + &arg.text) + ")";
        let next = self.known.len();
        let define = |formula: &String| {
            let _ = writeln!(self.text, "(define-fun t{next} () {} {formula})", sort(width));
            Term { text: format!("t{next}").into(), width }
        };
        self.known.entry(formula).or_insert_with_key(define).clone()
    }

    pub(super) fn name(&mut self, name: &str, condition: &Term) {
        let _ = writeln!(self.text, "(define-fun {name} () Bool {condition})");
    }

    fn join(&mut self, function: &str, decisive: bool, parts: &[&Term]) -> Term {
        let open: Vec<&Term> = parts.iter().copied().filter(|it| !it.is(!decisive)).collect();
        match open[..] {
            _ if open.iter().any(|it| it.is(decisive)) => Term::truth(decisive),
            [] => Term::truth(!decisive),
            [only] => only.clone(),
            _ => self.call(function, &open, 0),
        }
    }

    pub(super) fn all(&mut self, parts: &[&Term]) -> Term {
        self.join("and", false, parts)
    }

    pub(super) fn any(&mut self, parts: &[&Term]) -> Term {
        self.join("or", true, parts)
    }

    pub(super) fn not(&mut self, a: &Term) -> Term {
        if a.is(true) || a.is(false) { Term::truth(a.is(false)) } else { self.test("not", &[a]) }
    }

    pub(super) fn choose(&mut self, condition: &Term, yes: &Term, no: &Term) -> Term {
        match () {
            () if condition.is(true) || yes == no => yes.clone(),
            () if condition.is(false) => no.clone(),
            () => self.call("ite", &[condition, yes, no], yes.width),
        }
    }

    fn test(&mut self, function: &str, args: &[&Term]) -> Term {
        self.call(function, args, 0)
    }

    fn apply(&mut self, function: &str, args: &[&Term]) -> Term {
        self.call(function, args, args[0].width)
    }

    pub(super) fn equal(&mut self, a: &Term, b: &Term) -> Term {
        self.test("=", &[a, b])
    }

    pub(super) fn differ(&mut self, a: &Term, b: &Term) -> Term {
        self.test("distinct", &[a, b])
    }

    pub(super) fn has_value(&mut self, a: &Term, number: i64) -> Term {
        self.equal(a, &Term::number(a.width, number))
    }

    pub(super) fn bit_of(&mut self, condition: &Term) -> Term {
        self.choose(condition, &Term::number(1, 1), &Term::number(1, 0))
    }

    pub(super) fn compare(&mut self, predicate: Predicate, a: &Term, b: &Term) -> Term {
        match predicate {
            Predicate::Eq => self.equal(a, b),
            Predicate::Ne => self.differ(a, b),
            _ => self.test(&format!("bv{}", predicate.keyword()), &[a, b]),
        }
    }

    fn is_negative(&mut self, a: &Term) -> Term {
        self.test("bvslt", &[a, &Term::number(a.width, 0)])
    }

    fn field(&mut self, a: &Term, low: u32, width: u32) -> Term {
        self.call(&format!("(_ extract {} {low})", low + width - 1), &[a], width)
    }

    fn resize(&mut self, a: &Term, width: u32, signed: bool) -> Term {
        let kind = if signed { "sign" } else { "zero" };
        match width.checked_sub(a.width) {
            Some(0) => a.clone(),
            Some(added) => self.call(&format!("(_ {kind}_extend {added})"), &[a], width),
            None => self.field(a, 0, width),
        }
    }

    fn concat(&mut self, high: &Term, low: &Term) -> Term {
        self.call("concat", &[high, low], high.width + low.width)
    }

    fn reverse(&mut self, a: &Term, unit: u32) -> Term {
        let first = self.field(a, 0, unit);
        (1..a.width / unit).fold(first, |high, index| {
            let low = self.field(a, index * unit, unit);
            self.concat(&high, &low)
        })
    }

    fn zeros(&mut self, a: &Term, leading: bool) -> Term {
        let width = a.width;
        (0..width).rev().fold(Term::number(width, width), |further, count| {
            let bit = self.field(a, if leading { width - 1 - count } else { count }, 1);
            let is_set = self.has_value(&bit, 1);
            self.choose(&is_set, &Term::number(width, count), &further)
        })
    }

    fn ones(&mut self, a: &Term) -> Term {
        let narrow = a.width.ilog2() + 1;
        let sum = (0..a.width).fold(Term::number(narrow, 0), |sum, index| {
            let bit = self.field(a, index, 1);
            let bit = self.resize(&bit, narrow, false);
            self.apply("bvadd", &[&sum, &bit])
        });
        self.resize(&sum, a.width, false)
    }

    fn sign_bits(&mut self, a: &Term) -> Term {
        let signs = self.apply("bvashr", &[a, &Term::number(a.width, a.width - 1)]);
        let changes = self.apply("bvxor", &[a, &signs]);
        self.zeros(&changes, true)
    }

    /// Whether shifting `result` back fails to give `a`.
    fn is_lossy(&mut self, back: &str, result: &Term, by: &Term, a: &Term) -> Term {
        let restored = self.apply(back, &[result, by]);
        self.differ(&restored, a)
    }

    /// The signed limit on the side of zero that `a` is on.
    fn limit_towards(&mut self, a: &Term) -> Term {
        let is_negative = self.is_negative(a);
        let [min, max] =
            [Int::signed_min(a.width), Int::signed_max(a.width)].map(|it| Term::int(&it));
        self.choose(&is_negative, &min, &max)
    }

    /// Anything but a compare, a select or a freeze. `flags` are the operation's two slots.
    pub(super) fn operate(
        &mut self,
        op: Op,
        flags: &[Term; 2],
        args: &[Term],
        width: u32,
    ) -> Outcome {
        let (a, b) = (&args[0], &args[args.len() - 1]);
        let value = self.value_of(op, args, width);
        let mut faults = Vec::new();
        for (slot, flag) in flags.iter().enumerate().filter(|(_, flag)| !flag.is(false)) {
            let broken = self.breaks_flag(op, slot == 1, a, b, &value);
            faults.push(self.all(&[flag, &broken]));
        }
        if matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat) {
            faults.push(self.test("bvuge", &[b, &Term::number(width, width)]));
        }
        let undefined = match op {
            Op::UDiv | Op::URem => self.has_value(b, 0),
            Op::SDiv | Op::SRem => {
                let (by_zero, overflows) = (self.has_value(b, 0), self.test("bvsdivo", &[a, b]));
                self.any(&[&by_zero, &overflows])
            }
            _ => Term::truth(false),
        };
        Outcome { value, poison: self.any(&faults.iter().collect::<Vec<_>>()), undefined }
    }

    fn value_of(&mut self, op: Op, args: &[Term], width: u32) -> Term {
        let (a, b) = (&args[0], &args[args.len() - 1]);
        let saturated = |script: &mut Self, plain, signed, limit: Term| {
            let value = script.value_of(plain, args, width);
            let overflows = script.breaks_flag(plain, signed, a, b, &value);
            script.choose(&overflows, &limit, &value)
        };
        let extreme = |script: &mut Self, order| {
            let takes_first = script.test(order, &[a, b]);
            script.choose(&takes_first, a, b)
        };
        match op {
            Op::Add => self.apply("bvadd", &[a, b]),
            Op::Sub => self.apply("bvsub", &[a, b]),
            Op::Mul => self.apply("bvmul", &[a, b]),
            Op::UDiv => self.apply("bvudiv", &[a, b]),
            Op::SDiv => self.apply("bvsdiv", &[a, b]),
            Op::URem => self.apply("bvurem", &[a, b]),
            Op::SRem => self.apply("bvsrem", &[a, b]),
            Op::Shl => self.apply("bvshl", &[a, b]),
            Op::LShr => self.apply("bvlshr", &[a, b]),
            Op::AShr => self.apply("bvashr", &[a, b]),
            Op::And => self.apply("bvand", &[a, b]),
            Op::Or => self.apply("bvor", &[a, b]),
            Op::Xor => self.apply("bvxor", &[a, b]),
            Op::Inverted => self.apply("bvnot", &[a]),
            Op::ZExt | Op::ZCast | Op::Trunc => self.resize(a, width, false),
            Op::SExt | Op::SCast => self.resize(a, width, true),
            Op::SMin => extreme(self, "bvslt"),
            Op::SMax => extreme(self, "bvsgt"),
            Op::UMin => extreme(self, "bvult"),
            Op::UMax => extreme(self, "bvugt"),
            Op::Abs => {
                let (is_negative, negated) = (self.is_negative(a), self.apply("bvneg", &[a]));
                self.choose(&is_negative, &negated, a)
            }
            Op::CtPop => self.ones(a),
            Op::Ctlz | Op::Cttz => self.zeros(a, op == Op::Ctlz),
            Op::BSwap => self.reverse(a, 8),
            Op::BitReverse => self.reverse(a, 1),
            Op::Fshl | Op::Fshr => {
                let (both, by) = (
                    self.concat(a, &args[1]),
                    self.apply("bvurem", &[b, &Term::number(width, width)]),
                );
                let by = self.resize(&by, 2 * width, false);
                let moved =
                    self.apply(if op == Op::Fshl { "bvshl" } else { "bvlshr" }, &[&both, &by]);
                self.field(&moved, if op == Op::Fshl { width } else { 0 }, width)
            }
            Op::UAddSat => saturated(self, Op::Add, false, Term::number(width, -1)),
            Op::USubSat => saturated(self, Op::Sub, false, Term::number(width, 0)),
            Op::UShlSat => saturated(self, Op::Shl, false, Term::number(width, -1)),
            Op::SAddSat | Op::SSubSat | Op::SShlSat => {
                let plain = match op {
                    Op::SAddSat => Op::Add,
                    Op::SSubSat => Op::Sub,
                    _ => Op::Shl,
                };
                let limit = self.limit_towards(a);
                saturated(self, plain, true, limit)
            }
            Op::ICmp | Op::Select | Op::Freeze => unreachable!("{op:?} has an encoding of its own"),
        }
    }

    /// Whether `nsw`, or else the flag in the other slot, makes this result poison.
    fn breaks_flag(&mut self, op: Op, nsw: bool, a: &Term, b: &Term, value: &Term) -> Term {
        let sign = if nsw { 's' } else { 'u' };
        let is_nonzero = |script: &mut Self, function| {
            let rest = script.apply(function, &[a, b]);
            script.differ(&rest, &Term::number(a.width, 0))
        };
        match op {
            Op::Add => self.test(&format!("bv{sign}addo"), &[a, b]),
            Op::Sub => self.test(&format!("bv{sign}subo"), &[a, b]),
            Op::Mul => self.test(&format!("bv{sign}mulo"), &[a, b]),
            Op::Shl => self.is_lossy(if nsw { "bvashr" } else { "bvlshr" }, value, b, a),
            Op::LShr | Op::AShr => self.is_lossy("bvshl", value, b, a),
            Op::UDiv => is_nonzero(self, "bvurem"),
            Op::SDiv => is_nonzero(self, "bvsrem"),
            Op::Or => is_nonzero(self, "bvand"),
            // A cast that changes nothing is left out, with its flags.
            Op::ZExt if a.width < value.width => self.is_negative(a),
            Op::Trunc => {
                let restored = self.resize(value, a.width, nsw);
                self.differ(&restored, a)
            }
            Op::Abs => self.equal(a, &Term::int(&Int::signed_min(a.width))),
            Op::Ctlz | Op::Cttz => self.has_value(a, 0),
            _ => Term::truth(false),
        }
    }

    /// The value of a function of a constant, and whether it has one.
    pub(super) fn function(&mut self, function: Function, a: &Term) -> (Term, Term) {
        let number = |value: u32| Term::number(a.width, value);
        let (from, count) = match function {
            Function::LowMask | Function::HighMask => {
                let shift = if function == Function::LowMask { "bvshl" } else { "bvlshr" };
                let rest = self.apply(shift, &[&Term::number(a.width, -1), a]);
                return (self.apply("bvnot", &[&rest]), self.test("bvule", &[a, &number(a.width)]));
            }
            Function::Log2 => (a.width - 1, self.zeros(a, true)),
            Function::ActiveBits => (a.width, self.zeros(a, true)),
            Function::SignificantBits => (a.width + 1, self.sign_bits(a)),
        };
        let exists =
            if function == Function::Log2 { self.differ(a, &number(0)) } else { Term::truth(true) };
        (self.apply("bvsub", &[&number(from), &count]), exists)
    }

    /// What a fact says of values that are neither poison nor `undef`.
    pub(super) fn fact(&mut self, fact: Fact, a: &Term, b: &Term) -> Term {
        let disjoint = |script: &mut Self, x: &Term, y: &Term| {
            let shared = script.apply("bvand", &[x, y]);
            script.has_value(&shared, 0)
        };
        let fits = |script: &mut Self, op, signed| {
            let overflows = script.breaks_flag(op, signed, a, b, a);
            script.not(&overflows)
        };
        match fact {
            Fact::Pow2 | Fact::Pow2OrZero | Fact::Mask => {
                let step = Term::number(a.width, if fact == Fact::Mask { 1 } else { -1 });
                let neighbour = self.apply("bvadd", &[a, &step]);
                let (apart, nonzero) =
                    (disjoint(self, a, &neighbour), self.differ(a, &Term::number(a.width, 0)));
                if fact == Fact::Pow2OrZero { apart } else { self.all(&[&apart, &nonzero]) }
            }
            Fact::Disjoint | Fact::ImpliesNot => disjoint(self, a, b),
            Fact::Ones | Fact::Implies => {
                let (part, whole) = if fact == Fact::Ones { (b, a) } else { (a, b) };
                let outside = self.apply("bvnot", &[whole]);
                disjoint(self, part, &outside)
            }
            Fact::SignBits => {
                let count = self.sign_bits(a);
                self.test("bvule", &[b, &count])
            }
            Fact::UAddFits | Fact::SAddFits => fits(self, Op::Add, fact == Fact::SAddFits),
            Fact::USubFits | Fact::SSubFits => fits(self, Op::Sub, fact == Fact::SSubFits),
            Fact::UMulFits | Fact::SMulFits => fits(self, Op::Mul, fact == Fact::SMulFits),
            Fact::NoUndef | Fact::PoisonImplies => Term::truth(true),
        }
    }
}
