//! The loops within an iteration. A short one is unrolled, and any other is kept, with the same length in every lane.

use super::build::{Builder, Key, Target};
use super::*;

const MOST_LOOP_DEPTH: usize = 3;
/// The iterations of the longest inner loop that is written out.
const UNROLLED_ITERATIONS: i128 = 9;

impl Builder<'_> {
    fn inner_iteration(&mut self, inner: &For, counter: NodeId) -> Built {
        self.put(Key::Local(self.call.number, inner.counter), counter);
        self.until(Target::Continue(inner.label), |this| this.block(&inner.body))
    }

    pub(super) fn inner_loop(&mut self, inner: &For) -> Built {
        let (from, to, ty) =
            (self.operand(inner.from)?, self.operand(inner.to)?, self.call.function.scalar(inner.counter));
        let step = inner.step.integer().ok_or(Cause::VariableStep.at(inner.span))?;
        let ends = if step > 0 { [to, from] } else { [from, to] };
        let ends = ends.map(|end| self.graph.checked(Op::Convert(Scalar::I64), &[end], None));
        let distance = self.graph.checked(Op::Subtract, &ends, None);
        if self.graph[distance].shape != UNIFORM {
            return Err(Cause::InnerLength.at(inner.span));
        }
        let iterations =
            self.graph.number(distance).map(|distance| (distance.as_integer().max(0) + step.abs() - 1) / step.abs());
        let is_short =
            iterations.is_some_and(|iterations| iterations <= if self.keeps_loops { 1 } else { UNROLLED_ITERATIONS });
        let at = |this: &mut Self, offset: NodeId| {
            let start = this.graph.checked(Op::Convert(Scalar::I64), &[from], None);
            let counter = this.graph.checked(Op::Add, &[start, offset], None);
            this.graph.checked(Op::Convert(ty), &[counter], None)
        };
        if let Some(iterations) = iterations.filter(|_| is_short) {
            if iterations == 0 {
                self.skip(&inner.body);
            }
            return (0..iterations).try_for_each(|iteration| {
                let offset = self.graph.integer(Scalar::I64, iteration * step);
                let counter = at(self, offset);
                self.inner_iteration(inner, counter)
            });
        }
        if self.depth == MOST_LOOP_DEPTH || step.abs() >= 1 << 31 {
            return Err(Cause::DeepLoops.at(inner.span));
        }
        match self.settle_loop(inner, (step, distance), &at) {
            // With its first iteration written out, an element that every iteration updates is known, and can be carried.
            Err(Refusal { cause: Cause::InnerStore, .. }) if inner.kind == ir::LoopKind::Plain => {
                let [zero, size, stride] = [0, step.abs(), step].map(|value| self.graph.integer(Scalar::I64, value));
                self.graph.require(Comparison::Greater, distance, zero, None);
                let first = at(self, zero);
                self.inner_iteration(inner, first)?;
                let rest = self.graph.checked(Op::Subtract, &[distance, size], None);
                self.settle_loop(inner, (step, rest), &|this, offset| {
                    let offset = this.graph.checked(Op::Add, &[offset, stride], None);
                    at(this, offset)
                })
            }
            settled => settled,
        }
    }

    /// A carried value is taken to keep its shape, until that proves wrong.
    fn settle_loop(&mut self, inner: &For, extent: (i128, NodeId), at: &dyn Fn(&mut Self, NodeId) -> NodeId) -> Built {
        let mut varying = BTreeSet::new();
        loop {
            let mut trial = self.clone();
            let misjudged = trial.keep_loop(inner, extent, &varying, at)?;
            if misjudged.is_empty() {
                *self = trial;
                return Ok(());
            }
            varying.extend(misjudged);
        }
    }

    /// Builds an inner loop as a loop. Gives the carried values that turn out to vary.
    fn keep_loop(
        &mut self,
        inner: &For,
        (step, distance): (i128, NodeId),
        varying: &BTreeSet<Key>,
        at: &dyn Fn(&mut Self, NodeId) -> NodeId,
    ) -> Built<Vec<Key>> {
        let mut starts = Vec::new();
        for local in
            ir::assigned(&inner.body).into_iter().filter(|&local| self.call.function.local(local).ty.scalar().is_some())
        {
            let key = Key::Local(self.call.number, local);
            let start = if let Some(start) = self.get(key) { Some(start) } else { self.initial(key)? };
            starts.extend(start.map(|start| (key, start)));
        }
        let Some(before) = self.path.clone() else { return Ok(Vec::new()) };
        let mut writes = false;
        ir::walk(&inner.body, &mut |statement| writes |= !statement.changed().is_empty());
        let cell = |(&key, &start): (&Key, &NodeId)| {
            let Key::Cell(cell) = key else { return None };
            (writes && (self.depth == 0 || self.memory.carried.contains(&cell))).then_some((cell, start))
        };
        let cells: Vec<_> = before.values.iter().filter_map(cell).collect();
        starts.extend(cells.iter().map(|&(cell, start)| (Key::Cell(cell), start)));
        let outer_cells = std::mem::replace(&mut self.memory.carried, cells.iter().map(|&(cell, _)| cell).collect());
        let (outer_items, outer_known) = (std::mem::take(&mut self.graph.items), self.graph.known.clone());
        let offset = self.graph.add(Kind::Looped, Scalar::I64, UNIFORM);
        let mut currents = Vec::new();
        for &(key, start) in &starts {
            let shape = if varying.contains(&key) || self.graph[start].shape == Shape::Affine {
                Shape::Varying
            } else {
                self.graph[start].shape
            };
            currents.push(self.graph.add(Kind::Looped, self.graph[start].ty, shape));
            self.put(key, currents[currents.len() - 1]);
        }
        self.depth += 1;
        let counter = at(self, offset);
        self.inner_iteration(inner, counter)?;
        self.depth -= 1;
        let end = self.path.replace(before).ok_or(Cause::InnerExit.at(inner.span))?;
        let body = std::mem::replace(&mut self.graph.items, outer_items);
        (self.graph.known, self.memory.carried) = (outer_known, outer_cells);
        let (mut carried, mut misjudged) = (Vec::new(), Vec::new());
        for ((key, start), current) in starts.into_iter().zip(currents) {
            let (next, shape) = (end.values[&key], self.graph[current].shape);
            misjudged.extend((shape != Shape::Varying && shape != self.graph[next].shape).then_some(key));
            let result = self.graph.add(Kind::Looped, self.graph[start].ty, shape);
            self.put(key, result);
            carried.push(Carried { start, current, next, result });
        }
        self.graph.items.push(Item::Inner(Box::new(Inner { offset, step, distance, carried, body })));
        Ok(misjudged)
    }
}
