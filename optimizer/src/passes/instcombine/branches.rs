//! Selects and phis that repeat what a dominating branch has decided.

use super::{Change, Site};
use crate::analysis::values::Query;
use crate::ir::{Block, Detail, Opcode::*, Operation, Value};
use crate::plan::Slot;

/// The most edges into a block that are told apart.
const MAX_EDGES: usize = 16;

/// The condition of the branch above `block`, and its value on the edge from each of `sources`.
fn decided_on_edges(q: Query, block: Block, sources: &[Block]) -> Option<(Value, Vec<Value>)> {
    let (func, dominators) = (q.func, &q.surroundings.dominators);
    let head = dominators.immediate_dominator(block).filter(|_| sources.len() <= MAX_EDGES)?;
    let last = func.terminator(head)?;
    let (condition, cases) = match (func.opcode(last), func.operands(last)) {
        (Br, &[condition, yes, no]) => {
            (condition, vec![[q.truth(condition, true), yes], [q.truth(condition, false), no]])
        }
        (Switch, &[value, _, ref cases @ ..]) if cases.len() <= 2 * MAX_EDGES => {
            (value, cases.chunks(2).map(|case| [case[0], case[1]]).collect())
        }
        _ => return None,
    };
    let value_from = |&source: &Block| {
        let leads_here = |case: &&[Value; 2]| {
            case[1].as_block().is_some_and(|target| {
                func.successors(head).filter(|&it| it == target).count() == 1
                    && ((head, target) == (source, block)
                        || dominators.edge_dominates(func, (head, target), source))
            })
        };
        Some(cases.iter().find(leads_here)?[0])
    };
    Some((condition, sources.iter().map(value_from).collect::<Option<_>>()?))
}

/// A phi of the constants that a branch has told apart is that branch's condition.
pub(super) fn phi_of_outcomes(site: &Site) -> Option<Change> {
    let (q, inputs) = (site.q, site.operands());
    inputs.iter().all(|&it| q.module.as_int(it).is_some()).then_some(())?;
    let block = q.func.block_of(site.inst);
    let (condition, values) = decided_on_edges(q, block, q.func.phi_blocks(site.inst))?;
    let is_inverse = |(&input, &value): (&Value, &Value)| {
        q.ty(input) == q.ty(value) && q.int(input).map(|it| it.not()).as_ref() == q.int(value)
    };
    if values == inputs {
        return Some(condition.into());
    }
    (q.func.first_insertion_point(block).is_some() && inputs.iter().zip(&values).all(is_inverse))
        .then(|| site.plan.not(condition).into())
}

/// A select on the condition of a dominating branch is a phi where that branch's ways meet.
pub(super) fn select_to_phi(site: &Site) -> Option<Change> {
    let (q, func, &[condition, yes, no]) = (site.q, site.q.func, site.operands()) else {
        return None;
    };
    let homes = site.operands().iter().filter_map(|it| it.as_inst());
    [site.inst].into_iter().chain(homes).map(|it| func.block_of(it)).find_map(|block| {
        let sources: Vec<Block> = func.predecessors(block).take(MAX_EDGES + 1).collect();
        let (tested, values) = decided_on_edges(q, block, &sources)?;
        let is_inverted =
            q.as_not(tested) == Some(condition) || q.as_not(condition) == Some(tested);
        (tested == condition || is_inverted).then_some(())?;
        let input = |(&source, &value): (&Block, &Value)| {
            let arm = if q.is_one(value) != is_inverted { yes } else { no };
            let arm = match arm.as_inst().filter(|&it| func.parent(it) == Some(block)) {
                Some(own) => func.phi_input(own, source)?,
                None => arm,
            };
            q.surroundings
                .dominators
                .is_available_at(func, arm, func.terminator(source)?)
                .then_some(Slot::from(arm))
        };
        let inputs: Vec<Slot> = sources.iter().zip(&values).map(input).collect::<Option<_>>()?;
        let phi = site
            .plan
            .operation(Operation::new(Phi, site.ty()).with_detail(Detail::Phi(sources)), &inputs);
        Some(site.plan.place_before(phi, func.first_inst(block)?).into())
    })
}
