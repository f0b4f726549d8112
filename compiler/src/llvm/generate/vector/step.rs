//! The steps of a plan.

use inkwell::IntPredicate::{SLT, UGE};
use inkwell::basic_block::BasicBlock;

use super::super::emit::{Opcode, Val, Variable};
use super::super::frame::Frame;
use super::flags::{Flag, Merged};
use super::masks;
use crate::model::{Op, Scalar, Type};
use crate::vector::plan::{Loop, Operand, Plan, Step, Test};
use crate::vector::symmetry::is_symmetric;
use crate::vector::words::Words;
use crate::vector::{Processor, Vectors};

pub(super) struct Translator<'a, 'u, 'c, 'p> {
    pub frame: &'a mut Frame<'u, 'c, 'p>,
    pub plan: &'a Plan,
    /// Where control goes when a guard fails, or a flag is raised.
    pub escape: BasicBlock<'c>,
    pub inputs: Inputs<'c>,
    pub flags: Merged<'c>,
    pub current: Vector<'c>,
    /// The usual width of a mask's lanes, if [masks](super::masks) are kept wide.
    pub mask_bits: Option<u32>,
    /// The address of each of the plan's buffers.
    pub buffers: Vec<Val<'c>>,
    pub words: Words<'a>,
    pub is_symmetric: bool,
}

/// What each of the vectors that are computed together has for itself.
#[derive(Clone)]
pub(super) struct Vector<'c> {
    pub position: Option<Val<'c>>,
    pub values: Vec<Option<Val<'c>>>,
    pub variables: Vec<Option<Variable<'c>>>,
}

/// The plan's other [`Input`](crate::vector::plan::Input)s, as far as the driver has come.
#[derive(Default)]
pub(super) struct Inputs<'c> {
    pub count: Option<Val<'c>>,
    /// None where all lanes are.
    pub active: Option<Val<'c>>,
    pub done: Option<Val<'c>>,
}

impl<'a, 'u, 'c, 'p> Translator<'a, 'u, 'c, 'p> {
    pub(super) fn new(frame: &'a mut Frame<'u, 'c, 'p>, plan: &'a Plan, escape: BasicBlock<'c>) -> Self {
        let (variables, values) = (vec![None; plan.variables.len()], vec![None; plan.values.len()]);
        let (e, inputs, flags) = (frame.unit, Inputs::default(), Merged::cleared_in(escape));
        let buffer = |&(scalar, length)| e.slot(e.layout(&Type::array(Type::Scalar(scalar), Some(u64::from(length)))));
        let vectors = frame.arithmetic().processor.unit.vectors;
        let mask_bits = masks::usual_width(plan).filter(|_| !vectors.has_masks() && vectors.has_floats());
        let (current, buffers) =
            (Vector { position: None, values, variables }, plan.buffers.iter().map(buffer).collect());
        Self {
            frame,
            plan,
            escape,
            inputs,
            flags,
            current,
            mask_bits,
            buffers,
            words: Words::of(plan),
            is_symmetric: is_symmetric(plan),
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
            Operand::Value(value) => {
                let held = self.current.values[value.0].expect("a value is defined before it is used");
                if self.width(operand).is_some() { self.frame.unit.test(SLT, held, 0) } else { held }
            }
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

    /// Runs the steps for each of several vectors. They go through an inner loop together, so that none waits for its own results.
    pub(super) fn steps_of_all(&mut self, steps: &[Step], all: &mut [Vector<'c>]) {
        for run in steps.chunk_by(|a, b| !matches!(a, Step::Loop(_)) && !matches!(b, Step::Loop(_))) {
            match run {
                [Step::Loop(inner)] => self.inner_loop(inner, all),
                _ => self.with_each(all, |this| this.steps(run)),
            }
        }
    }

    pub(super) fn with_each(&mut self, all: &mut [Vector<'c>], mut write: impl FnMut(&mut Self)) {
        for vector in all {
            std::mem::swap(&mut self.current, vector);
            write(self);
            std::mem::swap(&mut self.current, vector);
        }
    }

    fn step(&mut self, step: &Step) {
        let (e, plan, escape) = (self.frame.unit, self.plan, self.escape);
        match step {
            Step::Let(value, expr) if self.with_masks(*value, expr) => {}
            Step::Let(value, _) if self.load_word(*value).is_some() => {}
            Step::Let(value, expr) => self.current.values[value.0] = Some(self.expression(expr, plan.values[value.0])),
            Step::Checked { to, op, operands, .. } => {
                let (ty, values): (_, Vec<_>) =
                    (plan.type_of(operands[0]).scalar, operands.iter().map(|&it| self.operand(it)).collect());
                let result =
                    self.frame.arithmetic().checked(*op, ty, &values, &mut |fails, _| e.escape_if(fails, escape));
                self.current.values[to.0] = Some(result);
            }
            Step::Guard(test, _) => e.escape_if(self.fails(test), escape),
            Step::Flag { lanes, bits: None, .. } if self.width(*lanes).is_some() => {
                let bits = self.width(*lanes).expect("it is held wide");
                self.raise(Flag {
                    lanes: self.wide_mask(*lanes, bits),
                    bits: Some(e.int(e.integer(bits), 1 << (bits - 1))),
                })
            }
            Step::Flag { lanes, bits, .. } => {
                self.raise(Flag { lanes: self.lanes(*lanes), bits: bits.map(|bits| self.operand(bits)) })
            }
            Step::Set(variable, value) => {
                let ty = plan.variables[variable.0].ty;
                let value = match self.mask_bits.filter(|_| masks::is_mask(ty)) {
                    Some(bits) => self.wide_mask(*value, bits),
                    None => self.shaped(*value, ty.lanes),
                };
                // LLVM would take any other number of lanes apart, to pass them from block to block.
                let value = e.piece(value, 0, e.lanes(value).next_power_of_two());
                match self.current.variables[variable.0] {
                    Some(slot) => e.set(slot, value),
                    None => self.current.variables[variable.0] = Some(e.variable(value)),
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
            Step::Loop(inner) => {
                let mut only = [self.current.clone()];
                self.inner_loop(inner, &mut only);
                [self.current] = only;
            }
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

    fn inner_loop(&mut self, inner: &Loop, all: &mut [Vector<'c>]) {
        let (e, size, mut distance) = (self.frame.unit, inner.step.abs(), self.frame.unit.i64(0));
        self.with_each(all, |this| distance = this.operand(inner.distance));
        let (covered, head) = (e.variable(e.size(0)), e.block());
        e.when(e.compare(SLT, e.i64(0), distance), || {
            // A guard has seen that the distance fits in an address.
            let last = e.sub(e.narrow(distance), e.size(1));
            let last = e.sub(last, e.binary(Opcode::URem, last, e.like(last, size)));
            e.go_on(head);
            let here = e.get(covered);
            let offset = e.mul(e.widen(here), e.i64(inner.step.signum()));
            all.iter_mut().for_each(|vector| vector.values[inner.offset.0] = Some(offset));
            self.steps_of_all(&inner.body, all);
            e.set(covered, if inner.ends_only { last } else { e.add(here, e.like(here, size)) });
            let mut goes_on = e.compare(SLT, here, last);
            if let Some(lanes) = inner.goes_on {
                self.test_flags();
                let mut masks = Vec::new();
                self.with_each(all, |this| {
                    masks.push(this.mask_bits.map_or_else(|| this.lanes(lanes), |bits| this.wide_mask(lanes, bits)))
                });
                let any = masks.into_iter().reduce(|a, b| e.or(a, b)).expect("there is a vector");
                let any = if self.mask_bits.is_some() { e.test(SLT, any, 0) } else { any };
                goes_on = e.and(self.reduce(Op::Or, Scalar::Bool, any), goes_on);
            }
            e.when(goes_on, || e.jump(head));
        });
    }
}
