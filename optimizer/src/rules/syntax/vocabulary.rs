//! Every word that a rule may use, with the types of its arguments.

use super::super::form::{Fact, Function, Hint, Kind, Op, PREDICATE_NAMES, PredicateMap};

/// A word's meaning, and one letter for each argument and then for the result.
///
/// `t` and `u` are two integer types, `a` is any one type, `_` any type, `b` is `i1` and `p` a
/// predicate.
pub(super) fn lookup(name: &str) -> Option<(Kind, &'static str)> {
    let op = operation(name).map(|(op, types)| (Kind::Op(op), types));
    op.or_else(|| function(name)).or_else(|| condition(name))
}

fn operation(name: &str) -> Option<(Op, &'static str)> {
    Some(match name {
        "add" => (Op::Add, "ttt"),
        "sub" => (Op::Sub, "ttt"),
        "mul" => (Op::Mul, "ttt"),
        "udiv" => (Op::UDiv, "ttt"),
        "sdiv" => (Op::SDiv, "ttt"),
        "urem" => (Op::URem, "ttt"),
        "srem" => (Op::SRem, "ttt"),
        "shl" => (Op::Shl, "ttt"),
        "lshr" => (Op::LShr, "ttt"),
        "ashr" => (Op::AShr, "ttt"),
        "and" => (Op::And, "ttt"),
        "or" => (Op::Or, "ttt"),
        "xor" => (Op::Xor, "ttt"),
        "icmp" => (Op::ICmp, "paab"),
        "select" => (Op::Select, "baaa"),
        "zext" => (Op::ZExt, "tu"),
        "sext" => (Op::SExt, "tu"),
        "trunc" => (Op::Trunc, "tu"),
        "smin" => (Op::SMin, "ttt"),
        "smax" => (Op::SMax, "ttt"),
        "umin" => (Op::UMin, "ttt"),
        "umax" => (Op::UMax, "ttt"),
        "abs" => (Op::Abs, "tt"),
        "ctpop" => (Op::CtPop, "tt"),
        "ctlz" => (Op::Ctlz, "tt"),
        "cttz" => (Op::Cttz, "tt"),
        "bswap" => (Op::BSwap, "tt"),
        "bitreverse" => (Op::BitReverse, "tt"),
        "fshl" => (Op::Fshl, "tttt"),
        "fshr" => (Op::Fshr, "tttt"),
        "uadd_sat" => (Op::UAddSat, "ttt"),
        "sadd_sat" => (Op::SAddSat, "ttt"),
        "usub_sat" => (Op::USubSat, "ttt"),
        "ssub_sat" => (Op::SSubSat, "ttt"),
        "ushl_sat" => (Op::UShlSat, "ttt"),
        "sshl_sat" => (Op::SShlSat, "ttt"),
        "freeze" => (Op::Freeze, "aa"),
        "zcast" => (Op::ZCast, "tu"),
        "scast" => (Op::SCast, "tu"),
        "inverted" => (Op::Inverted, "tt"),
        _ => return None,
    })
}

fn function(name: &str) -> Option<(Kind, &'static str)> {
    let of_constant = |function| (Kind::Function(function), "tt");
    let of_predicate = |map| (Kind::MapPredicate(map), "pp");
    Some(match name {
        "width" => (Kind::Width, "tu"),
        "log2" => of_constant(Function::Log2),
        "lowmask" => of_constant(Function::LowMask),
        "highmask" => of_constant(Function::HighMask),
        "active_bits" => of_constant(Function::ActiveBits),
        "significant_bits" => of_constant(Function::SignificantBits),

        "swapped" => of_predicate(PredicateMap::Swapped),
        "inverse" => of_predicate(PredicateMap::Inverse),
        "unsigned" => of_predicate(PredicateMap::Unsigned),
        "flipsign" => of_predicate(PredicateMap::FlipSign),
        "strict" => of_predicate(PredicateMap::Strict),
        _ => return None,
    })
}

fn condition(name: &str) -> Option<(Kind, &'static str)> {
    Some(match name {
        "&&" => (Kind::AndAlso, "bbb"),
        "||" => (Kind::OrElse, "bbb"),
        "!" => (Kind::Not, "bb"),
        "pow2" => (Kind::Fact(Fact::Pow2), "tb"),
        "pow2_or_zero" => (Kind::Fact(Fact::Pow2OrZero), "tb"),
        "mask" => (Kind::Fact(Fact::Mask), "tb"),
        "disjoint" => (Kind::Fact(Fact::Disjoint), "ttb"),
        "ones" => (Kind::Fact(Fact::Ones), "ttb"),
        "sign_bits" => (Kind::Fact(Fact::SignBits), "ttb"),
        "uadd_fits" => (Kind::Fact(Fact::UAddFits), "ttb"),
        "sadd_fits" => (Kind::Fact(Fact::SAddFits), "ttb"),
        "usub_fits" => (Kind::Fact(Fact::USubFits), "ttb"),
        "ssub_fits" => (Kind::Fact(Fact::SSubFits), "ttb"),
        "umul_fits" => (Kind::Fact(Fact::UMulFits), "ttb"),
        "smul_fits" => (Kind::Fact(Fact::SMulFits), "ttb"),
        "implies" => (Kind::Fact(Fact::Implies), "bbb"),
        "implies_not" => (Kind::Fact(Fact::ImpliesNot), "bbb"),
        "noundef" => (Kind::Fact(Fact::NoUndef), "_b"),
        "poison_implies" => (Kind::Fact(Fact::PoisonImplies), "__b"),
        "one_use" => (Kind::Hint(Hint::OneUse), "_b"),
        "const" => (Kind::Hint(Hint::Const), "_b"),
        "vector" => (Kind::Hint(Hint::Vector), "_b"),
        "identical" => (Kind::Hint(Hint::Identical), "__b"),
        "invertible" => (Kind::Hint(Hint::Invertible), "tb"),
        "better_type" => (Kind::Hint(Hint::BetterType), "tub"),
        _ => (Kind::Hint(Hint::Is(operation(name.strip_prefix("is_")?)?.0)), "_b"),
    })
}

/// The set that holds just this predicate.
pub(super) fn predicate(name: &str) -> Option<u16> {
    let index = PREDICATE_NAMES.iter().position(|known| *known == name)?;
    Some(1 << index)
}

pub(super) fn predicate_set(name: &str) -> Option<u16> {
    let members = match name {
        "equality" => "eq ne",
        "unsigned" => "ugt uge ult ule",
        "signed" => "sgt sge slt sle",
        "relational" => "ugt uge ult ule sgt sge slt sle",
        "less" => "ult ule slt sle",
        "nonstrict" => "uge ule sge sle",
        single => single,
    };
    members.split(' ').map(predicate).sum()
}

/// Which of an operation's two flag slots a flag's name means.
pub(super) fn flag_slot(op: Op, name: &str) -> Option<usize> {
    match (op, name) {
        (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc, "nuw")
        | (Op::UDiv | Op::SDiv | Op::LShr | Op::AShr, "exact")
        | (Op::Or, "disjoint")
        | (Op::ZExt, "nneg")
        | (Op::Ctlz | Op::Cttz, "nonzero") => Some(0),
        (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc | Op::Abs, "nsw") => Some(1),
        _ => None,
    }
}
