//! Turns each array expression into one loop, with no temporary arrays.
//!
//! That moves the evaluation of later operands ahead of earlier operators. Where one of those operands fails, a replay
//! first looks for the failure that an earlier operator would have had.

use std::collections::HashMap;

use crate::ir::*;
use crate::model::builtins::SUM_LANES;
use crate::model::{Comparison, Number, Op, Record, Scalar, Type};
use crate::source::Span;

pub(super) fn run(function: &mut Function, body: &mut Block, records: &[Record]) {
    for mut statement in std::mem::take(body) {
        if let Statement::Elementwise(mut array) = statement {
            for stage in &mut array.stages {
                if let Stage::Setup(block) = stage {
                    run(function, block, records);
                }
            }
            Fusing { function, span: array.span }.expand(array, body, records);
        } else {
            statement.blocks_mut().into_iter().for_each(|inner| run(function, inner, records));
            body.push(statement);
        }
    }
}

struct Fusing<'a> {
    function: &'a mut Function,
    span: Span,
}

struct Operator {
    to: LocalId,
    work: Work,
    operands: Vec<Element>,
    check: Option<Span>,
    /// Its length once the setup has got this far, and zero before.
    reached: LocalId,
}

#[derive(Clone, Copy)]
enum Work {
    Op(Op),
    Call(FunctionId),
}

/// One iteration of a loop: its counter, and the local that holds each operator's result.
struct Iteration {
    counter: LocalId,
    results: HashMap<LocalId, LocalId>,
}

fn can_fail(block: &[Statement]) -> bool {
    let mut fails = false;
    walk(block, &mut |statement| {
        fails |= matches!(
            statement,
            Statement::Require { .. } | Statement::Compute { check: Some(_), .. } | Statement::Call { .. }
        );
    });
    fails
}

impl Fusing<'_> {
    fn expand(&mut self, array: Elementwise, out: &mut Block, records: &[Record]) {
        let operators = self.set_up(array.stages, out);
        let mut iteration = self.iteration();
        let mut body = Vec::new();
        operators.iter().for_each(|operator| self.apply(operator, &mut iteration, &mut body));
        let (element, counter) = (self.element(array.result, &iteration, &mut body), iteration.counter);
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut accumulate = |to: LocalId, start: Number, op, check| {
            before.push(Statement::Set { to, value: start.into() });
            body.push(Statement::Compute { to, op, operands: vec![to.into(), element], check });
        };
        let ty = self.function.scalar(element);
        let label = self.function.add_label();
        match array.sink {
            Sink::Sum { to, check } => accumulate(to, Number::from_bits(ty, 0), Op::Add, check),
            // `min` and `max` ignore a NaN.
            Sink::Extreme { to, op } if ty.is_float() => accumulate(to, Number::float(ty, f64::NAN), op, None),
            Sink::Extreme { to, op } => {
                accumulate(to, Number::wrapped(ty, if op == Op::Min { ty.greatest() } else { ty.least() }), op, None);
            }
            // A later element may fail, so all are computed.
            Sink::Settle { to, decisive } if operators.iter().any(|operator| operator.check.is_some()) => {
                accumulate(to, Number::bool(!decisive), if decisive { Op::Or } else { Op::And }, None);
            }
            Sink::Settle { to, decisive } => {
                before.push(Statement::Set { to, value: Number::bool(!decisive).into() });
                let condition = if decisive { element } else { self.compute(Op::Not, vec![element], &mut body) };
                let then = vec![Statement::Set { to, value: Number::bool(decisive).into() }, Statement::Break(label)];
                body.push(Statement::If { condition, then, otherwise: Vec::new() });
            }
            Sink::LaneSum { to } => {
                let zero = Operand::from(Number::from_bits(ty, 0));
                let lanes = self.function.add_local(Type::array(Type::Scalar(ty), Some(SUM_LANES)), Role::Value);
                let (count, place) = (Operand::int(SUM_LANES as i64), Place::from(lanes));
                let [cleared, added] = [(); 2].map(|()| self.function.add_scalar(Scalar::I64));
                let clear = vec![Statement::Store { to: place.at(cleared), value: zero }];
                before = vec![Statement::Own(lanes), self.count(cleared, count, clear, LoopKind::Plain)];
                let lane = self.compute(Op::And, vec![counter.into(), Operand::int(SUM_LANES as i64 - 1)], &mut body);
                let so_far = self.load(place.at(lane), ty, &mut body);
                let value = self.compute(Op::Add, vec![so_far, element], &mut body);
                body.push(Statement::Store { to: place.at(lane), value });
                let mut add = Vec::new();
                let operands = vec![to.into(), self.load(place.at(added), ty, &mut add)];
                add.push(Statement::Compute { to, op: Op::Add, operands, check: None });
                after = vec![Statement::Set { to, value: zero }, self.count(added, count, add, LoopKind::Plain)];
            }
            Sink::Store { target, overlapping } => {
                let element_type = self.function.part_type(&target, records).element().cloned();
                for view in overlapping {
                    let spare_type = Type::array(element_type.clone().expect("the target is an array"), None);
                    let spare =
                        may_trail(view, &target, &before).then(|| self.function.add_local(spare_type, Role::Value));
                    before.extend(spare.map(Statement::Own));
                    before.push(Statement::Detach { view, target: target.clone(), spare, site: self.span });
                }
                let offset = |range: Range| self.compute(Op::Add, vec![range.from, counter.into()], &mut body);
                let index = target.range.map_or(counter.into(), offset);
                body.push(Statement::Store { to: target.place.at(index), value: element });
            }
        }
        before.push(self.labelled_count(label, counter, array.length, body, LoopKind::Fused));
        before.extend(after);
        out.push(Statement::Scope(before));
    }

    /// Emits all the setup, and gives the operators.
    fn set_up(&mut self, stages: Vec<Stage>, out: &mut Block) -> Vec<Operator> {
        let first_check = stages.iter().position(|stage| matches!(stage, Stage::Apply { check: Some(_), .. }));
        let last_risk = stages.iter().rposition(|stage| matches!(stage, Stage::Setup(block) if can_fail(block)));
        let at_risk = first_check.zip(last_risk).filter(|(check, risk)| check < risk).map(|(_, risk)| risk);
        let (mut operators, mut attempted) = (Vec::<Operator>::new(), Vec::new());
        for (position, stage) in stages.into_iter().enumerate() {
            let is_attempted = at_risk.is_some_and(|last| position <= last);
            let mut add = |to, work, operands, length, check| {
                let reached = self.function.add_scalar(Scalar::I64);
                if is_attempted {
                    out.push(Statement::Set { to: reached, value: Operand::int(0) });
                    attempted.push(Statement::Set { to: reached, value: length });
                }
                operators.push(Operator { to, work, operands, check, reached });
            };
            match stage {
                Stage::Apply { to, op, operands, length, check } => add(to, Work::Op(op), operands, length, check),
                Stage::Call(call) => add(call.to, Work::Call(call.function), call.operands, call.length, None),
                Stage::Setup(block) if is_attempted && Some(position) > first_check => attempted.extend(block),
                Stage::Setup(block) => out.extend(block),
            }
            if at_risk == Some(position) {
                out.push(Statement::Attempt { body: std::mem::take(&mut attempted), replay: self.replay(&operators) });
            }
        }
        operators
    }

    /// Runs the operators that were reached, for their checks alone.
    fn replay(&mut self, operators: &[Operator]) -> Block {
        let (mut iteration, mut replay, mut body) = (self.iteration(), Vec::new(), Vec::new());
        let mut longest = Operand::int(0);
        let checked = operators.iter().rposition(|operator| operator.check.is_some()).map_or(0, |last| last + 1);
        for operator in &operators[..checked] {
            longest = self.compute(Op::Max, vec![longest, operator.reached.into()], &mut replay);
            let within = vec![iteration.counter.into(), operator.reached.into()];
            let (condition, mut then) = (self.compute(Op::Compare(Comparison::Less), within, &mut body), Vec::new());
            self.apply(operator, &mut iteration, &mut then);
            body.push(Statement::If { condition, then, otherwise: Vec::new() });
        }
        replay.push(self.count(iteration.counter, longest, body, LoopKind::Fused));
        replay
    }

    fn iteration(&mut self) -> Iteration {
        Iteration { counter: self.function.add_scalar(Scalar::I64), results: HashMap::new() }
    }

    fn apply(&mut self, operator: &Operator, iteration: &mut Iteration, out: &mut Block) {
        let operands: Vec<_> = operator.operands.iter().map(|&operand| self.element(operand, iteration, out)).collect();
        let to = self.function.add_scalar(self.function.scalar(operator.to));
        out.push(match operator.work {
            Work::Op(op) => Statement::Compute { to, op, operands, check: operator.check },
            Work::Call(function) => {
                let arguments = operands.into_iter().map(|operand| Argument::Value(Input::Scalar(operand))).collect();
                Statement::Call { to: Some(to), function, arguments, site: self.span }
            }
        });
        iteration.results.insert(operator.to, to);
    }

    fn element(&mut self, element: Element, iteration: &Iteration, out: &mut Block) -> Operand {
        match element {
            Element::Scalar(operand) => operand,
            Element::Computed(result) => iteration.results[&result].into(),
            Element::Array(view) => {
                let ty = self.function.local(view).ty.element().and_then(Type::scalar);
                self.load(Place::from(view).at(iteration.counter), ty.expect("the elements are scalars"), out)
            }
        }
    }

    fn load(&mut self, from: Place, ty: Scalar, out: &mut Block) -> Operand {
        let to = self.function.add_scalar(ty);
        out.push(Statement::Load { to, from });
        to.into()
    }

    fn compute(&mut self, op: Op, operands: Vec<Operand>, out: &mut Block) -> Operand {
        let to = self.function.add_scalar(op.result(self.function.scalar(operands[0])));
        out.push(Statement::Compute { to, op, operands, check: None });
        to.into()
    }

    fn count(&mut self, counter: LocalId, to: Operand, body: Block, kind: LoopKind) -> Statement {
        let label = self.function.add_label();
        self.labelled_count(label, counter, to, body, kind)
    }

    fn labelled_count(&self, label: Label, counter: LocalId, to: Operand, body: Block, kind: LoopKind) -> Statement {
        let (from, step) = (Operand::int(0), Operand::int(1));
        Statement::For(For { label, counter, from, to, step, body, kind, span: self.span, longest: u64::MAX })
    }
}

/// Whether a view may start before `target` in their array. Only then is a copy needed, and with it an allocator.
fn may_trail(view: LocalId, target: &Part, setup: &[Statement]) -> bool {
    let Some(Range { from: start, .. }) = target.range.filter(|range| range.from.integer() != Some(0)) else {
        return false;
    };
    let borrowed = setup.iter().rev().find_map(|statement| {
        if let Statement::Borrow { to, from } = statement { (*to == view).then_some(from) } else { None }
    });
    !borrowed.is_some_and(|part| part.place == target.place && part.range.is_some_and(|range| range.from == start))
}
