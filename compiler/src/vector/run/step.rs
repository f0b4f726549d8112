//! The meaning of each step and expression of a plan.

use std::ops::Range;

use super::Host;
use crate::ir::Function;
use crate::model::{Number, Op, Scalar};
use crate::vector::layout::Layout;
use crate::vector::plan::*;

/// One run of a plan.
pub(in crate::vector) struct Frame<'a> {
    pub(super) plan: &'a Plan,
    pub(super) function: &'a Function,
    pub(super) layout: &'a Layout<'a>,
    pub(super) host: &'a mut dyn Host,
    /// The path of each buffer that has needed a made-up address.
    pub(super) buffers: Vec<Vec<usize>>,
    pub count: u64,
    pub position: u64,
    pub active: Range<usize>,
    pub done: u64,
    /// A scalar has one lane.
    pub values: Vec<Vec<Number>>,
    variables: Vec<Vec<Number>>,
}

/// What a lane holds where it may hold anything.
pub(super) fn junk(ty: Scalar, lane: usize) -> Number {
    Number::from_bits(ty, 0x9E37_79B9_7F4A_7C15_u64.wrapping_mul(lane as u64 + 1))
}

impl<'a> Frame<'a> {
    pub(in crate::vector) fn new(
        plan: &'a Plan,
        function: &'a Function,
        layout: &'a Layout<'a>,
        host: &'a mut dyn Host,
    ) -> Self {
        let (values, variables) = (vec![Vec::new(); plan.values.len()], vec![Vec::new(); plan.variables.len()]);
        Self {
            plan,
            function,
            layout,
            host,
            buffers: Vec::new(),
            count: 0,
            position: 0,
            active: 0..0,
            done: 0,
            values,
            variables,
        }
    }

    pub(in crate::vector) fn lane(&self, operand: Operand, lane: usize) -> Number {
        match operand {
            Operand::Constant(number) => number,
            Operand::Value(value) => self.values[value.0][if self.plan.values[value.0].is_vector { lane } else { 0 }],
        }
    }

    pub(super) fn scalar(&self, operand: Operand) -> Number {
        assert!(!self.plan.type_of(operand).is_vector, "a vector stands for a scalar");
        self.lane(operand, 0)
    }

    /// Runs a part that has neither guards nor flags.
    pub(super) fn run(&mut self, steps: &[Step]) {
        self.steps(steps).expect("the verifier allows no test here");
    }

    /// Gives nothing if a guard fails or a flag is raised. As in native code, a flag stops nothing before the part's end.
    pub(in crate::vector) fn steps(&mut self, steps: &[Step]) -> Option<()> {
        let mut is_flagged = false;
        self.until_a_guard_fails(steps, &mut is_flagged).filter(|()| !is_flagged)
    }

    fn until_a_guard_fails(&mut self, steps: &[Step], is_flagged: &mut bool) -> Option<()> {
        for step in steps {
            match step {
                Step::Let(value, expr) => {
                    let (ty, mut lanes) = (self.plan.values[value.0], std::mem::take(&mut self.values[value.0]));
                    lanes.clear();
                    self.expression(expr, ty, &mut lanes);
                    assert_eq!(lanes[0].ty(), ty.scalar, "{expr:?}");
                    self.values[value.0] = lanes;
                }
                Step::Checked { to, op, operands, .. } => self.values[to.0] = vec![self.apply(*op, operands, 0)?],
                Step::Guard(test, _) => self.holds(test).then_some(())?,
                Step::Flag { lanes, bits, .. } => {
                    *is_flagged |= self.active.clone().any(|lane| self.is_raised(*lanes, *bits, lane));
                }
                Step::Set(variable, value) => {
                    let ty = self.plan.variables[variable.0].ty;
                    assert_eq!(self.plan.type_of(*value).scalar, ty.scalar);
                    self.variables[variable.0] = (0..self.width(ty)).map(|lane| self.lane(*value, lane)).collect();
                }
                Step::Store(window, stored) => self.store(window, stored),
                Step::Write(place, value) => self.write(place, 0, self.scalar(*value)),
                Step::Assign(local, value) => {
                    assert_eq!(self.plan.type_of(*value).scalar, self.function.scalar(*local));
                    self.host.assign(*local, self.scalar(*value));
                }
                Step::Loop(inner) => {
                    let iterations =
                        (self.scalar(inner.distance).as_integer() + inner.step.abs() - 1) / inner.step.abs();
                    let leap = if inner.ends_only { (iterations - 1).max(1) } else { 1 };
                    for iteration in (0..iterations).step_by(leap as usize) {
                        self.values[inner.offset.0] = vec![Number::wrapped(Scalar::I64, iteration * inner.step)];
                        self.until_a_guard_fails(&inner.body, is_flagged)?;
                    }
                }
            }
        }
        Some(())
    }

    pub(in crate::vector) fn is_raised(&self, lanes: Operand, bits: Option<Operand>, lane: usize) -> bool {
        let (value, bits) = (self.lane(lanes, lane), bits.map_or(1, |bits| self.scalar(bits).bits()));
        (value.bits() & bits) << (64 - value.ty().bits()) != 0
    }

    fn width(&self, ty: ValueType) -> usize {
        if ty.is_vector { self.plan.schedule.lanes as usize } else { 1 }
    }

    fn apply(&self, op: Op, operands: &[Operand], lane: usize) -> Option<Number> {
        let mut numbers = [Number::bool(false); 3];
        operands.iter().zip(&mut numbers).for_each(|(&operand, number)| *number = self.lane(operand, lane));
        let (last, has_count) =
            (operands.len() - 1, matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::RotateLeft | Op::RotateRight));
        assert!(has_count || numbers[last.saturating_sub(1)].ty() == numbers[last].ty(), "{op:?} of {numbers:?}");
        op.evaluate(&numbers[..=last]).ok()
    }

    fn holds(&self, test: &Test) -> bool {
        match *test {
            Test::Compare(comparison, a, b) => {
                self.apply(Op::Compare(comparison), &[a, b], 0).is_some_and(Number::is_true)
            }
            Test::Index(index, length) => {
                (0..self.scalar(length).as_integer()).contains(&self.scalar(index).as_integer())
            }
            Test::Within(value, range) => range.contains(self.scalar(value).as_integer()),
            Test::IsTrue(condition) => self.scalar(condition).is_true(),
            Test::Unshared(ref array) => self.host.is_unshared(&array.root, &self.path(array, 0)),
        }
    }

    fn expression(&mut self, expr: &Expr, ty: ValueType, out: &mut Vec<Number>) {
        let (lanes, all) = (0..self.width(ty), 0..self.plan.schedule.lanes as usize);
        let combine = |op: Op, a, b| op.evaluate(&[a, b]).expect("it has no check");
        let integer = |value: i128| Number::wrapped(ty.scalar, value);
        match *expr {
            Expr::Op(op, ref operands) => {
                out.extend(lanes.map(|lane| {
                    self.apply(op, operands, lane).unwrap_or_else(|| panic!("{expr:?} fails in lane {lane}"))
                }))
            }
            Expr::Try(op, ref operands) => {
                out.extend(lanes.map(|lane| self.apply(op, operands, lane).unwrap_or(junk(ty.scalar, lane))))
            }
            Expr::Overflows(op, ref operands) => {
                out.extend(lanes.map(|lane| Number::bool(self.apply(op, operands, lane).is_none())))
            }
            Expr::Splat(value) => out.extend(lanes.map(|_| self.scalar(value))),
            Expr::Ramp(stride) => out.extend(lanes.map(|lane| integer(stride.as_integer() * lane as i128))),
            Expr::Slide(before, now) => {
                out.push(self.lane(before, lanes.end - 1));
                out.extend((0..lanes.end - 1).map(|lane| self.lane(now, lane)));
            }
            Expr::Scan(steps) => out.extend(lanes.scan(integer(0), |sum, lane| {
                *sum = combine(Op::WrappingAdd, *sum, self.lane(steps, lane));
                Some(*sum)
            })),
            Expr::Reduce(op, vector) => {
                out.extend(all.map(|lane| self.lane(vector, lane)).reduce(|a, b| combine(op, a, b)))
            }
            Expr::Lane(vector, lane) => out.push(self.lane(vector, self.scalar(lane).bits() as usize)),
            Expr::Load(ref window, ref place, offset) => self.load(window, place, offset, out),
            Expr::Read(ref place) => out.push(self.host.read(&place.root, &self.path(place, 0))),
            Expr::Length(ref array) => out.push(integer(self.host.length(&array.root, &self.path(array, 0)) as i128)),
            Expr::Address(ref place) => out.push(integer(self.address(place, 0).0.into())),
            Expr::Local(local) => out.push(self.host.local(local)),
            Expr::Get(variable) => out.extend(&self.variables[variable.0]),
            Expr::Input(Input::Count) => out.push(integer(self.count.into())),
            Expr::Input(Input::Position) => out.push(integer(self.position.into())),
            Expr::Input(Input::Done) => out.push(integer(self.done.into())),
            Expr::Input(Input::Active) => out.extend(lanes.map(|lane| Number::bool(self.active.contains(&lane)))),
        }
    }
}
