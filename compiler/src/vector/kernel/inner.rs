//! The `for` loops within an iteration. A short one is unrolled, and any other is kept.

use super::build::{Builder, Key, Target};
use super::masked::Header;
use super::*;

pub(super) const MOST_LOOP_DEPTH: usize = 3;
/// The iterations of the longest inner loop that is written out.
const UNROLLED_ITERATIONS: i128 = 9;

impl Builder<'_> {
    /// The counter of an inner loop, once it has moved by an `int`.
    pub(super) fn counter_at(&mut self, header: Header, offset: NodeId) -> NodeId {
        let start = self.graph.checked(Op::Convert(Scalar::I64), &[header.from], None);
        let counter = self.graph.checked(Op::Add, &[start, offset], None);
        self.graph.checked(Op::Convert(self.graph[header.from].ty), &[counter], None)
    }

    /// The scalars that a loop's body assigns, and that have a value before it.
    pub(super) fn starts(&mut self, body: &[Statement]) -> Built<Vec<(Key, NodeId)>> {
        let mut starts = Vec::new();
        for local in
            ir::assigned(body).into_iter().filter(|&local| self.call.function.local(local).ty.scalar().is_some())
        {
            let key = Key::Local(self.call.number, local);
            let start = if let Some(start) = self.get(key) { Some(start) } else { self.initial(key)? };
            starts.extend(start.map(|start| (key, start)));
        }
        Ok(starts)
    }

    pub(super) fn inner_iteration(&mut self, inner: &For, counter: NodeId) -> Built {
        self.put(Key::Local(self.call.number, inner.counter), counter);
        self.until(Target::Continue(inner.label), |this| this.block(&inner.body))
    }

    pub(super) fn inner_loop(&mut self, inner: &For) -> Built {
        let (from, to) = (self.operand(inner.from)?, self.operand(inner.to)?);
        let step = inner.step.integer().ok_or(Cause::VariableStep.at(inner.span))?;
        let ends = if step > 0 { [to, from] } else { [from, to] };
        let ends = ends.map(|end| self.graph.checked(Op::Convert(Scalar::I64), &[end], None));
        let distance = self.graph.checked(Op::Subtract, &ends, None);
        let header = Header { counted: inner, from, to, step, distance };
        if step.abs() >= 1 << 31 || inner.kind != ir::LoopKind::Plain && self.graph[distance].shape != UNIFORM {
            return Err(Cause::InnerLength.at(inner.span));
        } else if self.graph[distance].shape != UNIFORM {
            return self.masked_loop(inner.label, &inner.body, Some(header));
        }
        let iterations =
            self.graph.number(distance).map(|distance| (distance.as_integer().max(0) + step.abs() - 1) / step.abs());
        let is_short =
            iterations.is_some_and(|iterations| iterations <= if self.keeps_loops { 1 } else { UNROLLED_ITERATIONS });
        let at = |this: &mut Self, offset: NodeId| this.counter_at(header, offset);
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
        if self.depth == MOST_LOOP_DEPTH {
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
            Err(Refusal { cause: Cause::InnerExit, .. }) => self.masked_loop(inner.label, &inner.body, Some(header)),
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
        let mut starts = self.starts(&inner.body)?;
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
            carried.push(Carried { start, current, next, result, is_latch: false });
        }
        self.graph.items.push(Item::Inner(Box::new(Inner { offset, step, distance, carried, body, is_masked: false })));
        Ok(misjudged)
    }
}
