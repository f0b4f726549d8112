//! Branches and jumps within an iteration. Each path gets a mask, and where paths meet their values are selected.

use super::build::{Builder, Key, Path, Target};
use super::*;
use crate::check::tree::Origin;
use crate::ir::Operand;

impl Builder<'_> {
    /// Leaves the lanes that come here, and so their whole vector, to the plain loop. Later statements can therefore
    /// take it that no lane came here.
    pub(super) fn fall_back(&mut self) {
        if let Some(path) = self.path.take() {
            let mask = path.mask.unwrap_or_else(|| self.graph.constant(Number::bool(true)));
            self.graph.push(Item::Fallback(mask));
            self.graph.record(Event::Fallback(mask));
        }
    }

    /// Whether a block ends by leaving the loop.
    fn leaves(&self, block: &[Statement]) -> bool {
        let is_outside = |target| self.call.number == 0 && self.call.targets.iter().all(|(inner, ..)| *inner != target);
        match block.last() {
            Some(Statement::Scope(inner)) => self.leaves(inner),
            Some(Statement::Fail { .. }) => true,
            Some(Statement::Return { .. }) => is_outside(Target::Return),
            Some(Statement::Break(label)) => is_outside(Target::Break(*label)),
            Some(Statement::Continue(label)) => is_outside(Target::Continue(*label)),
            _ => false,
        }
    }

    /// Whether a block is a standard function's way to deal with rare arguments, which no kernel can hold.
    fn is_slow_path(&self, block: &[Statement]) -> bool {
        let mut calls = false;
        ir::walk(block, &mut |statement| calls |= matches!(statement, Statement::Call { .. }));
        let has_loop = |trial: &Self| trial.graph.items.iter().filter(|item| matches!(item, Item::Inner(_))).count();
        calls && self.call.function.origin == Origin::Standard && {
            let mut trial = self.clone();
            trial.block(block).is_err() || has_loop(&trial) > has_loop(self)
        }
    }

    pub(super) fn branch(&mut self, condition: Operand, blocks: [&ir::Block; 2]) -> Built {
        let condition = self.operand(condition)?;
        if let Some(known) = self.graph.number(condition) {
            self.skip(blocks[usize::from(known.is_true())]);
            return self.block(blocks[usize::from(!known.is_true())]);
        }
        let before = self.path.take().expect("a lane comes here");
        let conditions = [condition, self.graph.not(condition)];
        let masks = conditions.map(|condition| Some(self.graph.within(before.mask, condition)));
        let (jumps, mut ends) = (self.jump_count(), Vec::new());
        for (block, mask) in blocks.into_iter().zip(masks) {
            self.path = Some(Path { mask, values: before.values.clone() });
            if self.leaves(block) || self.is_slow_path(block) {
                let outer = std::mem::replace(&mut self.graph.statement, StatementId::of(&block[0]));
                self.fall_back();
                self.graph.statement = outer;
            } else {
                self.block(block)?
            }
            ends.extend(self.path.take());
        }
        let Some(last) = ends.pop() else { return Ok(()) };
        let mut after = match ends.pop() {
            Some(first) => self.merge(condition, first, last)?,
            None => last,
        };
        if self.jump_count() == jumps {
            after.mask = before.mask;
        }
        self.path = Some(after);
        Ok(())
    }

    fn jump_count(&self) -> usize {
        self.call.targets.iter().map(|(.., paths)| paths.len()).sum()
    }

    /// Joins two paths, of which the first is taken where the condition is true.
    fn merge(&mut self, condition: NodeId, first: Path, second: Path) -> Built<Path> {
        let mut merged = Path {
            mask: first.mask.zip(second.mask).map(|(a, b)| self.graph.op(Op::Or, &[a, b])),
            values: BTreeMap::new(),
        };
        for &key in first.values.keys().chain(second.values.keys()).collect::<BTreeSet<_>>() {
            let sides = [&first, &second].map(|path| path.values.get(&key).copied());
            let unchanged = if sides.contains(&None) { self.initial(key)? } else { None };
            let [a, b] =
                [0, 1].map(|side| sides[side].or(unchanged).or(sides[1 - side]).expect("one side has the key"));
            merged.values.insert(key, self.graph.op(Op::Select, &[condition, a, b]));
        }
        Ok(merged)
    }

    /// What something held before the iteration, if it lived then.
    pub(super) fn initial(&mut self, key: Key) -> Built<Option<NodeId>> {
        Ok(match key {
            Key::Local(0, local) => {
                let was_read = self.graph.known.contains_key(&Kind::Outer(local));
                (was_read || self.kernels.function.local(local).name.is_some()).then(|| self.outer(local))
            }
            Key::Local(..) | Key::Returned(_) => None,
            Key::Cell(cell) => self.stored_before(cell),
            Key::Length(array) => {
                Some(self.graph.add(Kind::Length(self.memory.grown[array].clone()), Scalar::I64, UNIFORM))
            }
        })
    }

    pub(super) fn jump(&mut self, target: Target) -> Built {
        match self.call.targets.iter_mut().rfind(|(open, ..)| *open == target) {
            Some((_, depth, _)) if *depth != self.depth => return self.graph.refuse(Cause::InnerExit),
            Some((.., paths)) => paths.extend(self.path.take()),
            None => self.fall_back(),
        }
        Ok(())
    }

    /// Runs `build`, and goes on with the lanes that reach its end or jump to `target`.
    pub(super) fn until(&mut self, target: Target, build: impl FnOnce(&mut Self) -> Built) -> Built {
        let (mask, jumps) = (self.mask(), self.jump_count());
        self.call.targets.push((target, self.depth, Vec::new()));
        build(self)?;
        let (.., mut paths) = self.call.targets.pop().expect("it was pushed above");
        paths.extend(self.path.take());
        // Each path's condition need only tell it from those after it, which keeps a chain of tests recognisable.
        let (mut rest, mut conditions) = (mask, Vec::new());
        for taken in paths
            .iter()
            .map(|path| path.mask.expect("only the last path can have all lanes"))
            .take(paths.len().saturating_sub(1))
        {
            let condition = if let Kind::Op(Op::And, sides) = &self.graph[taken].kind
                && Some(sides[0]) == rest
            {
                sides[1]
            } else {
                taken
            };
            let opposite = self.graph.not(condition);
            rest = Some(self.graph.within(rest, opposite));
            conditions.push(condition);
        }
        let Some(mut merged) = paths.pop() else { return Ok(()) };
        for (earlier, condition) in paths.into_iter().zip(conditions).rev() {
            merged = self.merge(condition, earlier, merged)?;
        }
        if self.jump_count() == jumps {
            merged.mask = mask;
        }
        self.path = Some(merged);
        Ok(())
    }
}
