//! Inner loops that end at a different time in each lane. One runs under a mask until no lane is left.
//!
//! A lane that has left goes on computing, and what it computes is ignored. The values that it left with are kept apart.

use super::build::{Builder, Key, Path, Target};
use super::*;
use crate::ir::{Label, Operand};

/// The most iterations of such a loop, after which the plain loop takes over. That bounds the counters within it, and
/// ends a lane that the plain loop would never have come to.
const LONGEST: i128 = 1 << 16;

/// The header of a `for` loop.
#[derive(Clone, Copy)]
pub(super) struct Header<'a> {
    pub counted: &'a For,
    pub from: NodeId,
    pub to: NodeId,
    pub step: i128,
    pub distance: NodeId,
}

/// Whether all that a block does with an integer is to add positive constants to it.
fn only_counts(block: &[Statement], local: LocalId) -> bool {
    let (mut sums, mut others) = (BTreeSet::new(), 0);
    ir::walk(block, &mut |statement| {
        if let Statement::Compute { to, op: Op::Add, operands, .. } = statement
            && operands[0] == local.into()
            && operands[1].integer() > Some(0)
        {
            sums.insert(*to);
        } else if statement.defined() == Some(local) {
            others += usize::from(
                !matches!(statement, Statement::Set { value: Operand::Local(sum), .. } if sums.contains(sum)),
            );
        }
    });
    let reads = ir::reads(block);
    others == 0
        && reads.get(&local) == Some(&(sums.len() as u32))
        && sums.iter().all(|sum| *sum == local || reads.get(sum) == Some(&1))
}

impl Builder<'_> {
    pub(super) fn masked_loop(&mut self, label: Label, body: &[Statement], header: Option<Header>) -> Built {
        if self.depth == inner::MOST_LOOP_DEPTH {
            return self.graph.refuse(Cause::DeepLoops);
        }
        let uniform = header.filter(|it| self.graph[it.distance].shape == UNIFORM);
        let step = uniform.map_or(1, |it| it.step);
        let longest = self.graph.integer(Scalar::I64, LONGEST * step.abs());
        let distance = uniform.map_or(longest, |it| self.graph.op(Op::Min, &[it.distance, longest]));
        let mut starts = self.starts(body)?;
        // A variable that the loop only counts in starts again from zero, so that it can be a total of the outer loop.
        let mut counted = BTreeMap::new();
        for (key, start) in &mut starts {
            if matches!(*key, Key::Local(_, local) if only_counts(body, local)) && self.graph.number(*start).is_none() {
                let zero = self.graph.integer(self.graph[*start].ty, 0);
                counted.insert(*key, std::mem::replace(start, zero));
            }
        }
        let counter =
            header.filter(|_| uniform.is_none()).map(|it| (Key::Local(self.call.number, it.counted.counter), it));
        starts.extend(counter.map(|(key, header)| (key, header.from)));
        let Some(before) = self.path.clone() else { return Ok(()) };
        let entering = before.mask.unwrap_or_else(|| self.graph.constant(Number::bool(true)));
        let no = self.graph.constant(Number::bool(false));

        let outer_cells = std::mem::take(&mut self.memory.carried);
        let (outer_items, outer_known) = (std::mem::take(&mut self.graph.items), self.graph.known.clone());
        let offset = self.graph.add(Kind::Looped, Scalar::I64, UNIFORM);
        let active = self.graph.add(Kind::Looped, Scalar::Bool, Shape::Varying);
        let currents: Vec<_> = starts.iter().map(|&(_, start)| self.looped_like(start)).collect();
        self.path = Some(Path { mask: Some(active), values: before.values.clone() });
        starts.iter().zip(&currents).for_each(|(&(key, _), &current)| self.put(key, current));
        let exits = self.exits_of(|this| match (uniform, counter) {
            (Some(header), _) => {
                let counter = this.counter_at(header, offset);
                this.inner_iteration(header.counted, counter)
            }
            (None, Some((key, header))) => this.counted_iteration(key, header),
            (None, None) => this.until(Target::Continue(label), |this| this.block(body)),
        })?;

        // Each variable's start, its node within the loop, and its next value.
        let end = self.path.take().unwrap_or(Path { mask: Some(no), values: BTreeMap::new() });
        let goes_on = end.mask.expect("it is within the loop's mask");
        let mut variables = vec![[entering, active, goes_on]];
        let next = |(&(key, start), &current): (&(Key, NodeId), _)| {
            [start, current, *end.values.get(&key).unwrap_or(&current)]
        };
        variables.extend(starts.iter().zip(&currents).map(next));
        let mut ways_out = Vec::new();
        for (target, paths) in exits {
            let yes = self.graph.constant(Number::bool(true));
            let has_left = self.latch(Scalar::Bool, paths.iter().map(|path| (path, yes)), &mut variables);
            let mut values = BTreeMap::new();
            for (&key, &value) in paths.iter().flat_map(|path| &path.values) {
                let old = before.values.get(&key).copied();
                if old != Some(value) && !values.contains_key(&key) {
                    let offers = paths.iter().filter_map(|path| Some((path, *path.values.get(&key)?)));
                    values.insert(key, self.latch(self.graph[value].ty, offers, &mut variables));
                }
            }
            ways_out.push((target, has_left, values));
        }

        let body = std::mem::replace(&mut self.graph.items, outer_items);
        (self.graph.known, self.memory.carried) = (outer_known, outer_cells);
        for [start, ..] in &mut variables {
            // A constant that was first made within the loop is not known before it.
            *start = self.graph.number(*start).map_or(*start, |number| self.graph.constant(number));
        }
        let carry = |(position, [start, current, next]): (usize, [NodeId; 3])| Carried {
            start,
            current,
            next,
            result: self.looped_like(start),
            is_latch: position > starts.len(),
        };
        let carried: Vec<_> = variables.into_iter().enumerate().map(carry).collect();
        let path = |mask: usize, values: &mut dyn Iterator<Item = (Key, usize)>| {
            let mut path = Path { mask: Some(carried[mask].result), values: before.values.clone() };
            path.values.extend(values.map(|(key, variable)| (key, carried[variable].result)));
            path
        };
        let exits: Vec<_> =
            ways_out.into_iter().map(|(to, has_left, values)| (to, path(has_left, &mut values.into_iter()))).collect();
        let end = uniform.map(|_| path(0, &mut starts.iter().map(|&(key, _)| key).zip(1..)));
        let unfinished = carried[0].result;
        self.graph.items.push(Item::Inner(Box::new(Inner { offset, step, distance, carried, body, is_masked: true })));
        for (target, path) in exits {
            let path = self.with_counts(path, &counted);
            self.call.targets[target].2.push(path);
        }
        self.path = end.map(|path| self.with_counts(path, &counted));
        let is_cut = uniform.map(|it| self.graph.op(Op::Compare(Comparison::Greater), &[it.distance, longest]));
        if is_cut.is_none_or(|is_cut| self.graph.number(is_cut) != Some(Number::bool(false))) {
            let unfinished = self.graph.within(is_cut, unfinished);
            self.graph.push(Item::Fallback(unfinished));
            self.graph.record(Event::Fallback(unfinished));
        }
        Ok(())
    }

    /// Adds what the loop has counted to what each variable held before it.
    fn with_counts(&mut self, mut path: Path, counted: &BTreeMap<Key, NodeId>) -> Path {
        for (key, &before) in counted {
            let operands = vec![before, path.values[key]];
            let result = self.graph.checked(Op::Add, &operands, None);
            self.graph.record(Event::Operation { op: Op::Add, operands, result });
            path.values.insert(*key, result);
        }
        path
    }

    fn looped_like(&mut self, model: NodeId) -> NodeId {
        self.graph.add(Kind::Looped, self.graph[model].ty, Shape::Varying)
    }

    /// Builds one iteration, and gives the paths that jump out of it, by the position of their target.
    fn exits_of(&mut self, build: impl FnOnce(&mut Self) -> Built) -> Built<Vec<(usize, Vec<Path>)>> {
        let (outer, depth) = (self.call.targets.clone(), self.depth);
        for (_, at, paths) in &mut self.call.targets {
            (*at, *paths) = (*at + usize::from(*at == depth), Vec::new());
        }
        self.depth += 1;
        build(self)?;
        self.depth -= 1;
        let inner = std::mem::replace(&mut self.call.targets, outer);
        Ok(inner.into_iter().map(|(.., paths)| paths).enumerate().filter(|(_, paths)| !paths.is_empty()).collect())
    }

    /// An iteration of a `for` loop whose bounds differ from lane to lane.
    fn counted_iteration(&mut self, key: Key, Header { counted, to, step, .. }: Header) -> Built {
        let counter = self.get(key).expect("it is carried");
        let is_within =
            self.graph.op(Op::Compare(if step > 0 { Comparison::Less } else { Comparison::Greater }), &[counter, to]);
        let (inside, is_beyond) = (self.path.clone().expect("a lane comes here"), self.graph.not(is_within));
        self.path = Some(Path { mask: Some(self.graph.within(inside.mask, is_beyond)), ..inside.clone() });
        self.jump(Target::Break(counted.label))?;
        self.path = Some(Path { mask: Some(self.graph.within(inside.mask, is_within)), ..inside });
        self.inner_iteration(counted, counter)?;
        let Some(size) = Number::integer(self.graph[counter].ty, step.abs()) else {
            return self.graph.refuse(Cause::LargeStep);
        };
        let (size, op) = (self.graph.constant(size), if step > 0 { Op::SaturatingAdd } else { Op::SaturatingSubtract });
        // With a step of one, a counter that is short of its bound cannot overflow.
        let op = if step.abs() > 1 {
            op
        } else if step > 0 {
            Op::Add
        } else {
            Op::Subtract
        };
        let next = self.graph.op(op, &[counter, size]);
        self.put(key, next);
        Ok(())
    }

    /// Adds a variable that takes each value in the lanes of its path, and gives its position.
    fn latch<'p>(
        &mut self,
        ty: Scalar,
        offers: impl Iterator<Item = (&'p Path, NodeId)>,
        variables: &mut Vec<[NodeId; 3]>,
    ) -> usize {
        let start = self.graph.constant(Number::from_bits(ty, 0));
        let current = self.looped_like(start);
        let take = |kept, (path, value): (&Path, _)| {
            self.graph.op(Op::Select, &[path.mask.expect("it is masked"), value, kept])
        };
        variables.push([start, current, offers.fold(current, take)]);
        variables.len() - 1
    }
}
