//! Runs one round of a loop on symbols. Branches become selections, and calls and short loops are written out.

use super::graph::Graph;
use super::memory::{Memory, View};
use super::*;
use crate::ir::{Argument, Function, Input, Label, LoopKind, Operand, Role, Test};
use crate::passes::hoist::is_among;

const MOST_NODES: usize = 1200;
const MOST_CALL_DEPTH: usize = 4;

/// Something that holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// In this call, of which the loop's own function is number 0.
    Local(usize, LocalId),
    Returned(usize),
    /// An index into the locations that are written.
    Cell(usize),
}

/// The lanes that reach a point of the body, and what they hold there.
#[derive(Clone, Default)]
pub(super) struct Path {
    /// None stands for all lanes.
    pub mask: Option<NodeId>,
    pub values: BTreeMap<Key, NodeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Break(Label),
    Continue(Label),
    Return,
}

#[derive(Clone)]
pub(super) struct Call<'a> {
    pub number: usize,
    pub function: &'a Function,
    pub views: BTreeMap<LocalId, View>,
    result: Option<View>,
    /// Where jumps may go, with the depth of inner loops there and the paths that have jumped.
    targets: Vec<(Target, usize, Vec<Path>)>,
}

#[derive(Clone)]
pub(super) struct Round<'a> {
    pub planner: &'a Planner<'a>,
    settled: &'a [&'a Statement],
    pub graph: Graph,
    pub memory: Memory,
    /// None where no lane comes.
    pub path: Option<Path>,
    pub call: Call<'a>,
    pub kind: LoopKind,
    /// Of inner loops.
    pub depth: usize,
    call_depth: usize,
    calls: usize,
    steps: usize,
    seldom: BTreeSet<LocalId>,
    pub keeps_loops: bool,
}

pub(super) type Built<T = ()> = Result<T, Refusal>;

pub(super) fn run<'a>(
    planner: &'a Planner<'a>,
    counted: &For,
    settled: &'a [&'a Statement],
    hints: &Hints,
) -> Built<Round<'a>> {
    let step = counted.step.integer().ok_or("its step is not a constant")?;
    let mut round = Round {
        planner,
        settled,
        graph: Graph { away_from_edges: hints.away_from_edges, ..Graph::default() },
        memory: Memory::default(),
        path: Some(Path::default()),
        call: Call { number: 0, function: planner.function, views: BTreeMap::new(), result: None, targets: Vec::new() },
        kind: counted.kind,
        depth: 0,
        call_depth: 0,
        calls: 0,
        steps: 0,
        seldom: hints.seldom.clone(),
        keeps_loops: hints.keeps_loops,
    };
    let counter = round.induction(counted.counter, step)?;
    // Unlike a variable that the body steps, the counter stays between the loop's bounds.
    round.graph.nodes[counter.0].is_checked = false;
    for &(local, step) in &hints.inductions {
        round.induction(local, step)?;
    }
    let handed: Vec<_> = hints.handed.iter().map(|(&local, &how)| (local, how, round.receive(local, how))).collect();
    round.until(Target::Continue(counted.label), |round| round.block(&counted.body))?;
    round.path.as_ref().ok_or("it ends in its first round")?;
    handed.into_iter().try_for_each(|(local, how, received)| round.hand_on(local, how, received))?;
    Ok(round)
}

impl<'a> Round<'a> {
    fn induction(&mut self, local: LocalId, step: i128) -> Built<NodeId> {
        let (ty, start) = (self.call.function.scalar(local), self.operand(local.into())?);
        let size =
            Number::integer(Scalar::I64, step.abs()).filter(|_| step.abs() < 1 << 31).ok_or("its step is too large")?;
        let factors = [self.graph.add(Kind::Round, Scalar::I64, Shape::Strided(1)), self.graph.constant(size)];
        let distance = self.graph.op(Op::Multiply, &factors);
        let distance = self.graph.checked(Op::Convert(ty), &[distance], None);
        let value = self.graph.checked(if step < 0 { Op::Subtract } else { Op::Add }, &[start, distance], None);
        self.put(Key::Local(0, local), value);
        Ok(value)
    }

    pub(super) fn mask(&self) -> Option<NodeId> {
        self.path.as_ref().and_then(|path| path.mask)
    }

    /// Whether the plain loop might not come here. A check may then have been proved away by a condition, and a kernel,
    /// which runs everything whatever the conditions, must guard it again.
    pub(super) fn is_speculative(&self) -> bool {
        self.mask().is_some() || self.graph.declines
    }

    pub(super) fn get(&self, key: Key) -> Option<NodeId> {
        self.path.as_ref()?.values.get(&key).copied()
    }

    pub(super) fn put(&mut self, key: Key, value: NodeId) {
        self.path.iter_mut().for_each(|path| _ = path.values.insert(key, value));
    }

    fn assign(&mut self, local: LocalId, value: NodeId) {
        if self.call.number == 0 && self.seldom.contains(&local) {
            return self.decline();
        }
        self.put(Key::Local(self.call.number, local), value);
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Built<NodeId> {
        match operand {
            Operand::Constant(number) => Ok(self.graph.constant(number)),
            Operand::Local(local) => {
                let key = Key::Local(self.call.number, local);
                self.get(key).or_else(|| (self.call.number == 0).then(|| self.outer(local))).ok_or(RETRY)
            }
        }
    }

    pub(super) fn outer(&mut self, local: LocalId) -> NodeId {
        self.graph.add(Kind::Outer(local), self.planner.function.scalar(local), UNIFORM)
    }

    /// Leaves the lanes that come here, and so their chunk, to the plain loop. Those that go on are then all there are.
    fn decline(&mut self) {
        if let Some(path) = self.path.take() {
            let mask = path.mask.unwrap_or_else(|| self.graph.constant(Number::bool(true)));
            self.graph.push(Item::Decline(mask));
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

    pub(super) fn block(&mut self, block: &[Statement]) -> Built {
        for statement in block {
            self.steps += 1;
            if self.graph.nodes.len() > MOST_NODES || self.steps > 4 * MOST_NODES {
                return Err(TOO_LARGE);
            }
            if self.path.is_some() {
                self.statement(statement)?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Built {
        let is_settled = self.call.number == 0 && is_among(statement, self.settled);
        match statement {
            Statement::Line(_) => {}
            Statement::Require { .. } if is_settled => {}
            Statement::Set { to, value } => {
                let value = self.operand(*value)?;
                self.assign(*to, value);
            }
            Statement::Compute { to, op, operands, check } => {
                let operands = operands.iter().map(|&operand| self.operand(operand)).collect::<Built<Vec<_>>>()?;
                let value = self.compute(*op, &operands, check.is_some() && !is_settled)?;
                self.assign(*to, value);
            }
            Statement::Require { test: Test::Compare(comparison, a, b), .. } => {
                let (a, b, mask) = (self.operand(*a)?, self.operand(*b)?, self.mask());
                self.graph.require(*comparison, a, b, mask);
            }
            Statement::Require { test: Test::Index { index, length, .. }, .. } => {
                let (index, length) = (self.operand(*index)?, self.operand(*length)?);
                self.require_index(index, length);
            }
            Statement::Load { to, from } => {
                let value = self.place(from).and_then(|view| self.load(&view))?;
                self.assign(*to, value);
            }
            Statement::Store { to, value } => {
                let (view, value) = (self.place(to)?, self.operand(*value)?);
                self.store(&view, value)?;
            }
            Statement::Length { to, of } => {
                let length = self.place(of).and_then(|view| self.length(&view))?;
                self.assign(*to, length);
            }
            Statement::Borrow { to, from } => {
                let view = self.part(from)?;
                self.call.views.insert(*to, view);
            }
            Statement::Constant { to, value } => self.bind_constant(*to, value),
            Statement::Own(local) => self.bind_scratch(*local)?,
            Statement::Copy { to, from, .. } => {
                let (to, from) = (self.place(to)?, self.part(&from.part)?);
                self.copy(&to, &from)?;
            }
            Statement::Swap { array, first, second } => {
                let (array, indices) = (self.part(array)?, [self.operand(*first)?, self.operand(*second)?]);
                self.swap(&array, indices)?;
            }
            Statement::Unshare { array, .. } => self.place(array).and_then(|view| self.unshare(view))?,
            Statement::Scope(body) | Statement::Attempt { body, .. } => self.block(body)?,
            Statement::If { condition, then, otherwise } => self.branch(*condition, [then, otherwise])?,
            Statement::For(inner) => self.until(Target::Break(inner.label), |this| this.inner_loop(inner))?,
            Statement::Call { to, function, arguments, .. } => {
                self.inline(*to, self.planner.program.function(*function), arguments)?
            }
            Statement::Return { value, .. } if self.call.number != 0 => {
                match (value, self.call.result.clone()) {
                    (Some(Input::Scalar(value)), _) => {
                        self.operand(*value).map(|value| self.put(Key::Returned(self.call.number), value))?
                    }
                    (Some(Input::Source(source)), Some(result)) => {
                        self.part(&source.part).and_then(|from| self.copy(&result, &from))?
                    }
                    _ => {}
                }
                self.jump(Target::Return)?;
            }
            Statement::Return { .. } | Statement::Fail { .. } => self.decline(),
            Statement::Break(label) => self.jump(Target::Break(*label))?,
            Statement::Continue(label) => self.jump(Target::Continue(*label))?,
            Statement::Loop { .. } => return Err("it holds a `while` loop that does not simply count"),
            Statement::Show { .. } => return Err("it writes output"),
            Statement::Allocate { .. } | Statement::Grow { .. } | Statement::Trim { .. } => {
                return Err("it makes or resizes an array or a string");
            }
            _ => return Err("it works on whole arrays, strings or results"),
        }
        Ok(())
    }

    fn compute(&mut self, op: Op, operands: &[NodeId], is_checked: bool) -> Built<NodeId> {
        let varies = operands.iter().any(|&operand| self.graph[operand].shape != UNIFORM);
        if varies && (matches!(op, Op::Math(_)) || op == Op::Remainder && self.graph[operands[0]].ty.is_float()) {
            return Err("it calls a maths function that has no vector form");
        }
        if is_checked {
            return Ok(self.graph.checked(op, operands, self.mask()));
        }
        let node = self.graph.op(op, operands);
        let needs_guard = self.is_speculative() && self.graph[node].shape != Shape::Varying;
        Ok(if needs_guard { self.graph.checked(op, operands, None) } else { node })
    }

    fn branch(&mut self, condition: Operand, blocks: [&ir::Block; 2]) -> Built {
        let condition = self.operand(condition)?;
        if let Some(known) = self.graph.number(condition) {
            return self.block(blocks[usize::from(!known.is_true())]);
        }
        let before = self.path.take().expect("a lane comes here");
        let conditions = [condition, self.graph.not(condition)];
        let masks = conditions.map(|condition| Some(self.graph.within(before.mask, condition)));
        let (jumps, mut ends) = (self.jump_count(), Vec::new());
        for (block, mask) in blocks.into_iter().zip(masks) {
            self.path = Some(Path { mask, values: before.values.clone() });
            if self.leaves(block) {
                self.decline()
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

    /// What something held before the round, if it lived then.
    pub(super) fn initial(&mut self, key: Key) -> Built<Option<NodeId>> {
        Ok(match key {
            Key::Local(0, local) => {
                let was_read = self.graph.known.contains_key(&Kind::Outer(local));
                (was_read || self.planner.function.local(local).name.is_some()).then(|| self.outer(local))
            }
            Key::Local(..) | Key::Returned(_) => None,
            Key::Cell(cell) => self.stored_before(cell),
        })
    }

    fn jump(&mut self, target: Target) -> Built {
        match self.call.targets.iter_mut().rfind(|(open, ..)| *open == target) {
            Some((_, depth, _)) if *depth != self.depth => return Err("an inner loop can end early"),
            Some((.., paths)) => paths.extend(self.path.take()),
            None => self.decline(),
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
            let condition = match &self.graph[taken].kind {
                Kind::Op(Op::And, sides) if Some(sides[0]) == rest => sides[1],
                _ => taken,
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

    fn inline(&mut self, to: Option<LocalId>, callee: &'a Function, arguments: &[Argument]) -> Built {
        let body = callee.body.as_ref().ok_or("it calls the host or the runtime")?;
        if self.call_depth == MOST_CALL_DEPTH {
            return Err("its calls are recursive, or nest too deeply");
        }
        self.calls += 1;
        let result = to.and_then(|to| self.call.views.get(&to).cloned());
        if result.is_none() && to.is_some() && callee.returns.scalar().is_none() {
            return Err(RETRY);
        }
        let mut call =
            Call { number: self.calls, function: callee, views: BTreeMap::new(), result, targets: Vec::new() };
        for (parameter, argument) in callee.parameters().zip(arguments) {
            match argument {
                Argument::Value(Input::Scalar(value)) => {
                    self.operand(*value).map(|value| self.put(Key::Local(call.number, parameter), value))?
                }
                Argument::Value(Input::Source(ir::Source { part, .. })) | Argument::Inout(part) => {
                    let view = self.part(part)?;
                    if callee.local(parameter).role == Role::Value && !matches!(view.location.root, Root::Scratch(_)) {
                        return Err("it passes an array to a function that changes or keeps it");
                    }
                    call.views.insert(parameter, view);
                }
            }
        }
        let (number, caller) = (call.number, std::mem::replace(&mut self.call, call));
        self.call_depth += 1;
        self.until(Target::Return, |this| this.block(body))?;
        self.call_depth -= 1;
        self.call = caller;
        let returned = self.get(Key::Returned(number));
        self.path.iter_mut().for_each(|path| {
            path.values.retain(|key, _| !matches!(key, Key::Local(call, _) | Key::Returned(call) if *call == number))
        });
        to.zip(returned).into_iter().for_each(|(to, value)| self.assign(to, value));
        Ok(())
    }
}
