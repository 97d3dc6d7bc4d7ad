//! Carries out a plan.

use smallvec::SmallVec;

use super::{Addition, Plan, Slot, Step};
use crate::ir::{Builder, Detail, Function, Inst, Module, Type, Value};

/// A finished plan, which no longer borrows the function.
pub(crate) struct Rewrite {
    steps: Vec<Step>,
}

impl Plan<'_> {
    pub(crate) fn finish(self) -> Rewrite {
        Rewrite { steps: self.steps.into_inner() }
    }
}

impl Rewrite {
    /// Creates what `result` needs to stand in for `old`. If it is new and has no name of its own,
    /// it takes that of `old`.
    pub(crate) fn replace(
        mut self,
        module: &mut Module,
        func: &mut Function,
        result: Slot,
        old: Inst,
    ) -> Value {
        let Slot::Planned(index) = result else { return self.build(module, func, result, old) };
        let name = &mut self.steps[index].name;
        let inherits =
            name.take_if(|name| *name == (Some(old.into()), "")).is_some() || name.is_none();
        let value = self.build(module, func, result, old);
        if inherits {
            func.take_name(value, old);
        }
        value
    }

    /// Creates what `result` needs, before `place` or else after the phis that it is one of.
    pub(crate) fn build(
        self,
        module: &mut Module,
        func: &mut Function,
        result: Slot,
        place: Inst,
    ) -> Value {
        self.build_all(module, func, &[result], place)[0]
    }

    /// The same for several results, which come in the order in which they were planned.
    pub(crate) fn build_all(
        self,
        module: &mut Module,
        func: &mut Function,
        results: &[Slot],
        place: Inst,
    ) -> SmallVec<[Value; 2]> {
        let needed = self.needed(results);
        let is_phi = !func.phi_blocks(place).is_empty();
        let after_phis = is_phi.then(|| func.first_insertion_point(func.block_of(place)));
        let place = after_phis.flatten().unwrap_or(place);
        let mut built: Vec<Value> = Vec::with_capacity(self.steps.len());
        let resolve = |built: &[Value], slot| match slot {
            Slot::Existing(value) => value,
            Slot::Planned(index) => built[index],
        };
        for (index, step) in self.steps.into_iter().enumerate() {
            if !needed[index] {
                built.push(place.into());
                continue;
            }
            let args: Vec<Value> = step.args.iter().map(|&arg| resolve(&built, arg)).collect();
            let name = step.name;
            let value = create(module, func, step, &args, place);
            if let Some((Some(stem @ Value::Inst(_)), "")) = name
                && func.has_one_use(stem)
            {
                func.take_name(value, stem);
            } else if let Some((stem, text)) =
                name.filter(|_| value.as_inst().is_some() && func.ty(value) != Type::VOID)
            {
                let name = format!("{}{text}", stem.map_or("", |stem| func.name(stem)));
                func.set_name(value, &name);
            }
            built.push(value);
        }
        results.iter().map(|&it| resolve(&built, it)).collect()
    }

    /// Which steps the result depends on; the others are from attempts that were given up.
    fn needed(&self, results: &[Slot]) -> Vec<bool> {
        let mut needed = vec![false; self.steps.len()];
        let mut pending = results.to_vec();
        while let Some(slot) = pending.pop() {
            if let Slot::Planned(index) = slot
                && !std::mem::replace(&mut needed[index], true)
            {
                pending.extend(&self.steps[index].args);
            }
        }
        needed
    }
}

fn create(
    module: &mut Module,
    func: &mut Function,
    step: Step,
    args: &[Value],
    place: Inst,
) -> Value {
    let mut builder = Builder::before(module, func, step.before.unwrap_or(place));
    let call = match step.needs {
        None => return builder.insert(step.op, args).into(),
        Some(Addition::Text(bytes)) => return builder.module.add_text(&bytes).into(),
        Some(Addition::Intrinsic(intrinsic)) => builder.intrinsic(intrinsic, step.op.ty, args),
        Some(Addition::Library(function)) => {
            let params: Vec<Type> = args.iter().map(|&arg| builder.func.ty(arg)).collect();
            let callee = function.declare(builder.module, step.op.ty, &params);
            builder.call(callee, step.op.ty, args)
        }
    };
    if let Some(inst) = call.as_inst() {
        let op = func.op_mut(inst);
        op.flags = step.op.flags;
        if let (Detail::Call(made), Detail::Call(planned)) = (&mut op.detail, step.op.detail) {
            (made.attrs, made.tail) = (planned.attrs, planned.tail);
        }
    }
    call
}
