//! The leaves of a tree: how to put scalars that stay scalars into a vector, and what that costs.

use super::Vectorizer;
use crate::ir::{Builder, Const, Type, Value};
use crate::target::costs::Element;

/// A starting vector, and the lanes to insert into it one by one.
pub(super) struct Gather {
    start: Start,
    pub(super) inserted: Vec<usize>,
}

enum Start {
    /// The lanes that are constant; poison in the others.
    Constant(Const),
    /// The first lane, which is inserted, then copied to all.
    Broadcast,
    /// Lanes that were extracted from one or two vectors of one type, taken from those again.
    Extracted { sources: Vec<Value>, mask: Vec<Option<u32>> },
}

impl Vectorizer<'_> {
    /// The fixed vector and the lane of it that an `extractelement` reads.
    pub(super) fn extracted(&self, scalar: Value) -> Option<(Value, u32)> {
        self.func.extracted_lane(self.module, scalar)
    }

    fn length(&self, vector: Value) -> u32 {
        self.module.vector_len(self.func.ty(vector)).unwrap_or(1)
    }
}

impl Gather {
    pub(super) fn new(vectorizer: &Vectorizer, lanes: &[Value]) -> Self {
        let (module, func) = (&vectorizer.module, &vectorizer.func);
        let mut sources: Vec<Value> = Vec::new();
        let mut take = |&lane: &Value| {
            let (vector, index) = vectorizer.extracted(lane)?;
            if sources.len() < 2
                && sources.iter().all(|&it| it != vector && func.ty(it) == func.ty(vector))
            {
                sources.push(vector);
            }
            Some(
                sources.iter().position(|&it| it == vector)? as u32 * vectorizer.length(vector)
                    + index,
            )
        };
        let mask: Vec<Option<u32>> = lanes.iter().map(&mut take).collect();
        let lanes_where = |wanted: &dyn Fn(usize) -> bool| {
            (0..lanes.len()).filter(|&lane| wanted(lane)).collect()
        };
        if mask.iter().flatten().count() >= 2 {
            let inserted =
                lanes_where(&|lane| mask[lane].is_none() && !module.is_poison(lanes[lane]));
            Self { start: Start::Extracted { sources, mask }, inserted }
        } else if !lanes[0].is_const() && lanes.iter().all(|&lane| lane == lanes[0]) {
            Self { start: Start::Broadcast, inserted: vec![0] }
        } else {
            let poison = module.const_poison(func.ty(lanes[0]));
            let constants: Vec<Const> =
                lanes.iter().map(|lane| lane.as_const().unwrap_or(poison)).collect();
            let inserted = lanes_where(&|lane| !lanes[lane].is_const());
            Self { start: Start::Constant(module.const_vector(&constants)), inserted }
        }
    }

    /// Whether it takes more than one shuffle.
    pub(super) fn is_piecemeal(&self) -> bool {
        !self.inserted.is_empty() && !matches!(self.start, Start::Broadcast)
    }

    pub(super) fn cost(&self, vectorizer: &Vectorizer, element: Element, count: u32) -> i64 {
        let costs = &vectorizer.costs;
        let start = match &self.start {
            Start::Constant(_) => 0,
            Start::Broadcast => costs.shuffle(element, count, &vec![Some(0); count as usize]),
            Start::Extracted { sources, mask } => {
                costs.shuffle(element, vectorizer.length(sources[0]), mask)
            }
        };
        start + costs.build(element, self.inserted.iter().map(|&lane| lane as u32))
    }

    pub(super) fn emit(&self, builder: &mut Builder, lanes: &[Value]) -> Value {
        let ty = builder.module.vector_type(builder.func.ty(lanes[0]), lanes.len() as u32);
        let mut vector = match &self.start {
            Start::Constant(constant) => (*constant).into(),
            Start::Broadcast => builder.module.const_poison(ty).into(),
            Start::Extracted { sources, mask } => permute(builder, sources, mask),
        };
        for &lane in &self.inserted {
            let index = builder.module.const_i64(Type::I32, lane as i64);
            vector = builder.insert_element(vector, lanes[lane], index.into());
        }
        match self.start {
            Start::Broadcast => permute(builder, &[vector], &vec![Some(0); lanes.len()]),
            _ => vector,
        }
    }
}

/// A shuffle of one vector or two; or the first itself, if it has the wanted lanes in their places.
pub(super) fn permute(builder: &mut Builder, sources: &[Value], mask: &[Option<u32>]) -> Value {
    let vector = sources[0];
    let ty = builder.func.ty(vector);
    let in_place = (0..).zip(mask).all(|(lane, index)| index.is_none_or(|index| index == lane));
    if in_place && builder.module.vector_len(ty) == Some(mask.len() as u32) {
        return vector;
    }
    builder.shuffle(
        vector,
        sources.get(1).copied().unwrap_or(builder.module.const_poison(ty).into()),
        mask,
    )
}
