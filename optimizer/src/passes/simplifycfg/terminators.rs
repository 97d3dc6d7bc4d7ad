//! Terminators with edges that cannot be taken, or that make no difference.

use super::{branch, end_with, is_entered_only_from};
use crate::ir::{
    AttrKind, Block, Builder, Flags, Function, Intrinsic, Module, Opcode::*, Predicate, TailKind,
    Type, Value,
};

/// Nothing runs after a call that does not return, or after a false assumption.
pub(super) fn stop_at_dead_end(
    module: &mut Module,
    func: &mut Function,
    block: Block,
) -> Option<()> {
    let first_dead = func.insts(block).filter(|&it| func.opcode(it) == Call).find_map(|call| {
        if func.intrinsic(call) == Some(Intrinsic::Assume) {
            return module.is_zero(func.operand(call, 0)).then_some(call);
        }
        let may_stop = func.op(call).call()?.tail != Some(TailKind::MustTail);
        func.next_inst(call)
            .filter(|_| may_stop && func.call_has_attr(module, call, AttrKind::NoReturn))
    })?;
    let dead: Vec<_> = std::iter::successors(Some(first_dead), |&it| func.next_inst(it)).collect();
    if func.opcode(first_dead) == Unreachable || dead.iter().any(|&it| func.ty(it) == Type::TOKEN) {
        return None;
    }
    for &inst in dead.iter().filter(|&&it| !func.is_unused(it)).collect::<Vec<_>>() {
        func.replace_all_uses(inst, module.const_poison(func.ty(inst)));
    }
    func.terminate(block, Unreachable, &[]);
    dead[..dead.len() - 1].iter().for_each(|&inst| func.erase(inst));
    Some(())
}

/// The value of a condition: a constant, or what the branch on the only way here found.
fn known_truth(module: &Module, func: &Function, block: Block, condition: Value) -> Option<bool> {
    module.as_int(condition).map(|it| it.is_one()).or_else(|| {
        let from =
            func.predecessors(block).next().filter(|&it| is_entered_only_from(func, block, it))?;
        let &[earlier, yes, _] = branch(func, from)? else { return None };
        (earlier == condition).then_some(yes == block.into())
    })
}

pub(super) fn decide(module: &mut Module, func: &mut Function, block: Block) -> Option<()> {
    let last = func.terminator(block)?;
    let (opcode, operands) = match (func.opcode(last), &*func.operands(last).to_vec()) {
        (Br | Switch, &[value, _, ..]) if module.is_undef_or_poison(value) => (Unreachable, vec![]),
        (Br, &[_, yes, no]) if yes == no => (Br, vec![yes]),
        (Br, &[condition, yes, no]) => {
            (Br, vec![if known_truth(module, func, block, condition)? { yes } else { no }])
        }
        (Switch, &[value, default, ref cases @ ..]) => {
            let telling: Vec<Value> =
                cases.chunks(2).filter(|case| case[1] != default).flatten().copied().collect();
            match telling[..] {
                _ if module.as_int(value).is_some() => (
                    Br,
                    vec![
                        cases
                            .chunks(2)
                            .find(|case| case[0] == value)
                            .map_or(default, |case| case[1]),
                    ],
                ),
                [] => (Br, vec![default]),
                [case, target] => {
                    let equal =
                        Builder::before(module, func, last).compare(Predicate::Eq, value, case);
                    func.set_name(equal, "cond");
                    (Br, vec![equal, target, default])
                }
                _ if telling.len() < cases.len() => {
                    (Switch, [&[value, default], &telling[..]].concat())
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    end_with(module, func, block, opcode, &operands);
    Some(())
}

/// An edge to a block that is only `unreachable` is not taken, which is kept as an assumption.
pub(super) fn avoid_unreachable(
    module: &mut Module,
    func: &mut Function,
    block: Block,
) -> Option<()> {
    let is_dead = |target: Value| {
        target
            .as_block()
            .and_then(|it| func.first_inst(it))
            .is_some_and(|it| func.opcode(it) == Unreachable)
    };
    let last = func.terminator(block)?;
    let (opcode, operands) = match (func.opcode(last), &*func.operands(last).to_vec()) {
        (Br, &[target]) if is_dead(target) => (Unreachable, vec![]),
        (Br, &[condition, yes, no]) if is_dead(yes) || is_dead(no) => {
            let (holds, truth) = (is_dead(no), module.const_bool(true).into());
            let mut builder = Builder::before(module, func, last);
            let fact =
                if holds { condition } else { builder.binary(Xor, Flags::NONE, condition, truth) };
            builder.intrinsic(Intrinsic::Assume, Type::VOID, &[fact]);
            (Br, vec![if holds { yes } else { no }])
        }
        (Switch, operands) if operands[2..].iter().copied().any(is_dead) => {
            let cases = operands[2..].chunks(2).filter(|case| !is_dead(case[1]));
            (Switch, operands[..2].iter().chain(cases.flatten()).copied().collect())
        }
        _ => return None,
    };
    end_with(module, func, block, opcode, &operands);
    Some(())
}
