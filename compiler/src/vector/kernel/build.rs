//! Executes one iteration of a loop symbolically. Branches become selections, and calls are inlined.

use super::graph::Graph;
use super::memory::{Memory, View};
use super::*;
use crate::check::tree::Origin;
use crate::ir::{Argument, Function, Input, Label, LoopKind, Operand, Role, Test};
use crate::vector::hoist::is_among;

const MOST_NODES: usize = 1600;
const MOST_CALL_DEPTH: usize = 6;

/// Something that holds a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// In this call, of which the loop's own function is number 0.
    Local(usize, LocalId),
    Returned(usize),
    /// An index into the locations that are written.
    Cell(usize),
    /// An index into the arrays that are appended to.
    Length(usize),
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
    pub targets: Vec<(Target, usize, Vec<Path>)>,
}

#[derive(Clone)]
pub(super) struct Builder<'a> {
    pub kernels: &'a Kernels<'a>,
    hoisted: &'a [&'a Statement],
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
    rare: BTreeSet<LocalId>,
    pub keeps_loops: bool,
    pub gathers: bool,
    /// The source statement that is being built.
    line: Span,
}

pub(super) fn run<'a>(
    kernels: &'a Kernels<'a>,
    counted: &For,
    hoisted: &'a [&'a Statement],
    hints: &mut Hints,
) -> Built<Builder<'a>> {
    let step_span = kernels.function.span_of(counted.step).unwrap_or(counted.span);
    let step = counted.step.integer().ok_or(Cause::VariableStep.at(step_span))?;
    let mut builder = Builder {
        kernels,
        hoisted,
        graph: Graph::new(counted.span, hints.away_from_edges),
        memory: Memory::default(),
        path: Some(Path::default()),
        call: Call { number: 0, function: kernels.function, views: BTreeMap::new(), result: None, targets: Vec::new() },
        kind: counted.kind,
        depth: 0,
        call_depth: 0,
        calls: 0,
        steps: 0,
        rare: hints.rare.clone(),
        keeps_loops: hints.keeps_loops,
        gathers: hints.gathers,
        line: counted.span,
    };
    let counter = if hints.group > 1 {
        let start = builder.outer(counted.counter);
        builder.graph.grouped_counter(start, hints.group)
    } else {
        builder.induction(counted.counter, step)?
    };
    // Unlike a variable that the body steps, the counter stays between the loop's bounds.
    builder.graph.nodes[counter.0].is_checked = false;
    for (&local, &step) in &hints.inductions {
        builder.induction(local, step)?;
    }
    let open = |(&local, &how)| (local, how, builder.open_recurrence(local, how));
    let recurrences: Vec<_> = hints.recurrences.iter().map(open).collect();
    let built = (0..hints.group).try_for_each(|member| {
        let member = builder.graph.integer(builder.graph[counter].ty, member);
        let counter = builder.graph.op(Op::Add, &[counter, member]);
        builder.inner_iteration(counted, counter)
    });
    let group = hints.group * builder.graph.period;
    let is_irregular = built.as_ref().is_err_and(|it| matches!(it.cause, Cause::IrregularIndex | Cause::Scatter));
    if is_irregular
        && group <= period::LONGEST
        && group > hints.group
        && step == 1
        && builder.graph[counter].ty == Scalar::I64
    {
        *hints = Hints { group, ..Hints::default() };
    }
    built?;
    builder.path.as_ref().ok_or(Cause::EndsAtOnce.at(counted.span))?;
    recurrences.into_iter().try_for_each(|(local, how, nodes)| builder.close_recurrence(local, how, nodes))?;
    Ok(builder)
}

impl<'a> Builder<'a> {
    fn induction(&mut self, local: LocalId, step: i128) -> Built<NodeId> {
        let (ty, start) = (self.call.function.scalar(local), self.operand(local.into())?);
        let Some(size) = Number::integer(Scalar::I64, step.abs()).filter(|_| step.abs() < 1 << 31) else {
            return self.graph.refuse(Cause::LargeStep);
        };
        let factors = [self.graph.add(Kind::Iteration, Scalar::I64, Shape::Strided(1)), self.graph.constant(size)];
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
        self.mask().is_some() || self.graph.has_fallback
    }

    pub(super) fn get(&self, key: Key) -> Option<NodeId> {
        self.path.as_ref()?.values.get(&key).copied()
    }

    pub(super) fn put(&mut self, key: Key, value: NodeId) {
        self.path.iter_mut().for_each(|path| _ = path.values.insert(key, value));
    }

    fn assign(&mut self, local: LocalId, value: NodeId) -> Built {
        if self.call.number != 0 || !self.rare.contains(&local) {
            self.put(Key::Local(self.call.number, local), value);
        } else if self.mask().is_some() {
            self.fall_back();
        } else {
            return self.graph.refuse(Cause::AlwaysAssigned(self.kernels.name(local)));
        }
        Ok(())
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Built<NodeId> {
        match operand {
            Operand::Constant(number) => Ok(self.graph.constant(number)),
            Operand::Local(local) => {
                let key = Key::Local(self.call.number, local);
                let value = self.get(key).or_else(|| (self.call.number == 0).then(|| self.outer(local)));
                value.ok_or(Cause::Recurrence(None).at(self.graph.span))
            }
        }
    }

    pub(super) fn outer(&mut self, local: LocalId) -> NodeId {
        self.graph.add(Kind::Outer(local), self.kernels.function.scalar(local), UNIFORM)
    }

    pub(super) fn block(&mut self, block: &[Statement]) -> Built {
        for statement in block {
            self.steps += 1;
            if self.graph.nodes.len() > MOST_NODES || self.steps > 4 * MOST_NODES {
                return self.graph.refuse(Cause::TooLarge);
            }
            let outer = std::mem::replace(&mut self.graph.statement, StatementId::of(statement));
            if self.path.is_some() {
                self.locate(statement);
                self.graph.record(Event::Ran(self.mask()));
                self.statement(statement)?;
            } else {
                self.graph.record(Event::Unreached);
            }
            self.graph.statement = outer;
        }
        Ok(())
    }

    /// Records that no lane enters a block.
    pub(super) fn skip(&mut self, block: &[Statement]) {
        self.graph.trace.extend(block.first().map(|first| (StatementId::of(first), Event::Unreached)));
    }

    /// Finds the expression that a refusal or a remark would underline. Within a standard function, that is its call.
    fn locate(&mut self, statement: &Statement) {
        if self.call.function.origin != Origin::User {
            return;
        }
        if let Statement::Line(span) | Statement::For(For { span, .. }) = statement
            && !span.range().is_empty()
        {
            self.line = *span;
        }
        let own = statement.site().or_else(|| self.call.function.span_of(statement.defined()?.into()));
        self.graph.span = own.unwrap_or(self.line);
    }

    fn statement(&mut self, statement: &Statement) -> Built {
        let is_hoisted = self.call.number == 0 && is_among(statement, self.hoisted);
        match statement {
            Statement::Line(_) => {}
            Statement::Require { .. } if is_hoisted => {}
            Statement::Set { to, value } => {
                let value = self.operand(*value)?;
                self.assign(*to, value)?;
            }
            Statement::Compute { to, op, operands, check } => {
                let operands = operands.iter().map(|&operand| self.operand(operand)).collect::<Built<Vec<_>>>()?;
                let value = self.compute(*op, &operands, check.is_some() && !is_hoisted)?;
                self.assign(*to, value)?;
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
                self.assign(*to, value)?;
            }
            Statement::Store { to, value } => {
                let (view, value) = (self.place(to)?, self.operand(*value)?);
                self.store(&view, value)?;
            }
            Statement::Length { to, of } => {
                let length = self.place(of).and_then(|view| self.length(&view))?;
                self.assign(*to, length)?;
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
            Statement::CopyElements { to, from } => {
                let (to, from) = (self.part(to)?, self.part(from)?);
                self.copy_elements(&to, &from)?;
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
                self.inline(*to, self.kernels.program.function(*function), arguments)?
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
            Statement::Return { .. } | Statement::Fail { .. } => self.fall_back(),
            Statement::Break(label) => self.jump(Target::Break(*label))?,
            Statement::Continue(label) => self.jump(Target::Continue(*label))?,
            Statement::Loop { label, body } => {
                body.first().into_iter().for_each(|first| self.locate(first));
                self.until(Target::Break(*label), |this| this.masked_loop(*label, body, None))?
            }
            Statement::Grow { array, extra, .. } => {
                let (array, extra) = (self.place(array)?, self.operand(*extra)?);
                self.grow(array, extra)?;
            }
            Statement::Show { .. } => return self.graph.refuse(Cause::Output),
            Statement::Allocate { .. } | Statement::ToString { .. } => return self.graph.refuse(Cause::Allocates),
            Statement::Trim { .. } => return self.graph.refuse(Cause::Resizes),
            Statement::Ok { .. } | Statement::Err { .. } | Statement::ErrorCode { .. } => {
                return self.graph.refuse(Cause::Results);
            }
            Statement::Release(_)
            | Statement::Sort(_)
            | Statement::Elementwise(_)
            | Statement::Compare { .. }
            | Statement::CodePoints { .. }
            | Statement::TailCall { .. }
            | Statement::Detach { .. } => return self.graph.refuse(Cause::WholeValue),
        }
        Ok(())
    }

    fn compute(&mut self, op: Op, operands: &[NodeId], is_checked: bool) -> Built<NodeId> {
        let varies = operands.iter().any(|&operand| self.graph[operand].shape != UNIFORM);
        if varies && (matches!(op, Op::Math(_)) || op == Op::Remainder && self.graph[operands[0]].ty.is_float()) {
            return self.graph.refuse(Cause::ScalarMaths);
        }
        if is_checked {
            let result = self.graph.checked(op, operands, self.mask());
            self.graph.record(Event::Operation { op, operands: operands.to_vec(), result });
            return Ok(result);
        }
        let node = self.graph.op(op, operands);
        let needs_guard = self.is_speculative() && self.graph[node].shape != Shape::Varying;
        Ok(if needs_guard { self.graph.checked(op, operands, None) } else { node })
    }

    fn inline(&mut self, to: Option<LocalId>, callee: &'a Function, arguments: &[Argument]) -> Built {
        let Some(body) = &callee.body else { return self.graph.refuse(Cause::ForeignCall) };
        if self.call_depth == MOST_CALL_DEPTH {
            return self.graph.refuse(Cause::DeepCalls);
        }
        self.calls += 1;
        let result = to.and_then(|to| self.call.views.get(&to).cloned());
        if result.is_none() && to.is_some() && callee.returns.scalar().is_none() {
            return self.graph.refuse(Cause::WholeValue);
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
                        return self.graph.refuse(Cause::PassesArray);
                    }
                    call.views.insert(parameter, view);
                }
            }
        }
        let (number, caller) = (call.number, std::mem::replace(&mut self.call, call));
        let place = (self.line, self.graph.span);
        self.call_depth += 1;
        self.until(Target::Return, |this| this.block(body))?;
        (self.line, self.graph.span) = place;
        self.call_depth -= 1;
        self.call = caller;
        let returned = self.get(Key::Returned(number));
        self.path.iter_mut().for_each(|path| {
            path.values.retain(|key, _| !matches!(key, Key::Local(call, _) | Key::Returned(call) if *call == number))
        });
        to.zip(returned).map_or(Ok(()), |(to, value)| self.assign(to, value))
    }
}
