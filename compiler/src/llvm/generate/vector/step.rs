//! The steps of a plan.

use inkwell::IntPredicate::{SLT, UGE};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Opcode, Val, Variable};
use super::super::frame::Frame;
use super::flags::{Flag, Merged};
use crate::model::{Op, Scalar, Type};
use crate::vector::plan::{Loop, Operand, Plan, Step, Test};
use crate::vector::{Processor, Vectors};

pub(super) struct Translator<'a, 'u, 'c, 'p> {
    pub frame: &'a mut Frame<'u, 'c, 'p>,
    pub plan: &'a Plan,
    /// Where control goes when a guard fails, or a flag is raised.
    pub escape: BasicBlock<'c>,
    pub inputs: Inputs<'c>,
    pub flags: Merged<'c>,
    pub variables: Vec<Option<Variable<'c>>>,
    /// Other variables, for all but the last of the vectors that are computed together.
    pub copies: Vec<Vec<Option<Variable<'c>>>>,
    pub values: Vec<Option<Val<'c>>>,
    /// The address of each of the plan's buffers.
    pub buffers: Vec<Val<'c>>,
}

/// The plan's [`Input`](crate::vector::plan::Input)s, as far as the driver has come.
#[derive(Default)]
pub(super) struct Inputs<'c> {
    pub count: Option<Val<'c>>,
    pub position: Option<Val<'c>>,
    /// None where all lanes are.
    pub active: Option<Val<'c>>,
    pub done: Option<Val<'c>>,
}

impl<'a, 'u, 'c, 'p> Translator<'a, 'u, 'c, 'p> {
    pub(super) fn new(frame: &'a mut Frame<'u, 'c, 'p>, plan: &'a Plan, escape: BasicBlock<'c>) -> Self {
        let (variables, values) = (vec![None; plan.variables.len()], vec![None; plan.values.len()]);
        let (e, inputs, flags) = (frame.unit, Inputs::default(), Merged::cleared_in(escape));
        let buffer = |&(scalar, length)| e.slot(e.layout(&Type::array(Type::Scalar(scalar), Some(u64::from(length)))));
        Self {
            frame,
            plan,
            escape,
            inputs,
            flags,
            variables,
            values,
            copies: Vec::new(),
            buffers: plan.buffers.iter().map(buffer).collect(),
        }
    }

    pub(super) fn processor(&self) -> Processor {
        self.frame.arithmetic().processor.unit
    }

    pub(super) fn vectors(&self) -> Vectors {
        self.processor().vectors
    }

    pub(super) fn operand(&self, operand: Operand) -> Val<'c> {
        match operand {
            Operand::Constant(number) => self.frame.unit.number(number),
            Operand::Value(value) => self.values[value.0].expect("a value is defined before it is used"),
        }
    }

    /// An operand in every lane.
    pub(super) fn lanes(&self, operand: Operand) -> Val<'c> {
        self.shaped(operand, Some(self.plan.schedule.lanes))
    }

    /// An operand in this many lanes, or as a scalar.
    pub(super) fn shaped(&self, operand: Operand, lanes: Option<u32>) -> Val<'c> {
        let (value, lacking) = (self.operand(operand), lanes.filter(|_| !self.plan.type_of(operand).is_vector()));
        lacking.map_or(value, |lanes| self.frame.unit.splat(value, lanes))
    }

    pub(super) fn steps(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.step(step));
    }

    fn step(&mut self, step: &Step) {
        let (e, plan, escape) = (self.frame.unit, self.plan, self.escape);
        match step {
            Step::Let(value, expr) => self.values[value.0] = Some(self.expression(expr, plan.values[value.0])),
            Step::Checked { to, op, operands, .. } => {
                let (ty, values): (_, Vec<_>) =
                    (plan.type_of(operands[0]).scalar, operands.iter().map(|&it| self.operand(it)).collect());
                let result =
                    self.frame.arithmetic().checked(*op, ty, &values, &mut |fails, _| e.escape_if(fails, escape));
                self.values[to.0] = Some(result);
            }
            Step::Guard(test, _) => e.escape_if(self.fails(test), escape),
            Step::Flag { lanes, bits, .. } => {
                self.raise(Flag { lanes: self.lanes(*lanes), bits: bits.map(|bits| self.operand(bits)) })
            }
            Step::Set(variable, value) => {
                let value = self.shaped(*value, plan.variables[variable.0].ty.lanes);
                // LLVM would take any other number of lanes apart, to pass them from block to block.
                let value = e.piece(value, 0, e.lanes(value).next_power_of_two());
                match self.variables[variable.0] {
                    Some(slot) => e.set(slot, value),
                    None => self.variables[variable.0] = Some(e.variable(value)),
                }
            }
            Step::Store(window, stored) => self.store(window, stored),
            Step::Scatter(place, value) => self.scatter(place, *value),
            Step::Pack { buffer, at, mask, values } => self.pack(buffer, *at, *mask, values),
            Step::Extend(array, count) => self.extend(array, *count),
            Step::Flush(buffer, to, count) => self.flush(*buffer, to, *count),
            Step::Write(place, value) => {
                e.store_scalar(plan.type_of(*value).scalar, self.locate(place).0, self.operand(*value))
            }
            Step::Assign(local, value) => self.frame.assign(*local, self.operand(*value)),
            Step::Loop(inner) => self.inner_loop(inner),
        }
    }

    fn fails(&mut self, test: &Test) -> Val<'c> {
        let (e, arithmetic) = (self.frame.unit, self.frame.arithmetic());
        match *test {
            Test::Compare(comparison, a, b) => {
                e.not(arithmetic.compare(comparison, self.plan.type_of(a).scalar, self.operand(a), self.operand(b)))
            }
            Test::Index(index, length) => e.compare(UGE, self.operand(index), self.operand(length)),
            Test::Within(value, range) => arithmetic.is_beyond(self.operand(value), range.least, range.greatest),
            Test::Reserve(ref array, extra) => self.reserve(array, extra),
            Test::IsTrue(condition) => e.not(self.operand(condition)),
            Test::Unshared(ref array) => e.not(e.is_unshared(e.load_buffer(self.locate(array).0))),
        }
    }

    fn inner_loop(&mut self, inner: &Loop) {
        let (e, size, distance) = (self.frame.unit, inner.step.abs(), self.operand(inner.distance));
        let (covered, head) = (e.variable(e.size(0)), e.block());
        e.when(e.compare(SLT, e.i64(0), distance), || {
            // A guard has seen that the distance fits in an address.
            let last = e.sub(e.narrow(distance), e.size(1));
            let last = e.sub(last, e.binary(Opcode::URem, last, e.like(last, size)));
            e.go_on(head);
            let here = e.get(covered);
            self.values[inner.offset.0] = Some(e.mul(e.widen(here), e.i64(inner.step.signum())));
            self.steps(&inner.body);
            e.set(covered, if inner.ends_only { last } else { e.add(here, e.like(here, size)) });
            let mut goes_on = e.compare(SLT, here, last);
            if let Some(lanes) = inner.goes_on {
                self.test_flags();
                goes_on = e.and(self.reduce(Op::Or, Scalar::Bool, self.lanes(lanes)), goes_on);
            }
            e.when(goes_on, || e.jump(head));
        });
    }
}
