//! The meaning of each step and expression of a plan.

use std::collections::HashMap;
use std::ops::Range;

use super::Host;
use crate::ir::Function;
use crate::model::{Number, Op, Scalar};
use crate::vector::kernel::identity;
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
    pub(super) filtered: HashMap<Buffer, Vec<Number>>,
    pub count: u64,
    pub position: u64,
    pub active: Range<usize>,
    pub done: u64,
    /// The first lane in which the latest part raised a flag.
    pub first_flag: Option<usize>,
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
            filtered: plan
                .buffers
                .iter()
                .enumerate()
                .map(|(it, &(ty, length))| (Buffer::Own(it), vec![junk(ty, it); length as usize]))
                .collect(),
            count: 0,
            position: 0,
            active: 0..0,
            done: 0,
            first_flag: None,
            values,
            variables,
        }
    }

    pub(in crate::vector) fn lane(&self, operand: Operand, lane: usize) -> Number {
        match operand {
            Operand::Constant(number) => number,
            Operand::Value(value) => self.values[value.0][if self.plan.values[value.0].is_vector() { lane } else { 0 }],
        }
    }

    pub(super) fn scalar(&self, operand: Operand) -> Number {
        assert!(!self.plan.type_of(operand).is_vector(), "a vector stands for a scalar");
        self.lane(operand, 0)
    }

    /// Runs a part that has neither guards nor flags.
    pub(super) fn run(&mut self, steps: &[Step]) {
        self.steps(steps).expect("the verifier allows no test here");
    }

    /// Gives nothing if a guard fails or a flag is raised. As in native code, a flag stops nothing before the part's end.
    pub(in crate::vector) fn steps(&mut self, steps: &[Step]) -> Option<()> {
        self.first_flag = None;
        self.until_a_guard_fails(steps).filter(|()| self.first_flag.is_none())
    }

    fn until_a_guard_fails(&mut self, steps: &[Step]) -> Option<()> {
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
                    let first = self.active.clone().find(|&lane| self.is_raised(*lanes, *bits, lane));
                    self.first_flag = self.first_flag.into_iter().chain(first).min();
                }
                Step::Set(variable, value) => {
                    let ty = self.plan.variables[variable.0].ty;
                    assert_eq!(self.plan.type_of(*value).scalar, ty.scalar);
                    self.variables[variable.0] = (0..self.width(ty)).map(|lane| self.lane(*value, lane)).collect();
                }
                Step::Store(window, stored) => self.store(window, stored),
                Step::Scatter(place, value) => {
                    self.active.clone().for_each(|lane| self.write(place, lane, self.lane(*value, lane)))
                }
                Step::Pack { buffer, at, mask, values } => self.pack(buffer, *at, *mask, values),
                Step::Extend(array, count) => self.extend(array, *count),
                Step::Flush(buffer, to, count) => self.flush(*buffer, to, *count),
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
                        self.until_a_guard_fails(&inner.body)?;
                        let Some(lanes) = inner.goes_on else { continue };
                        self.first_flag.is_none().then_some(())?;
                        if (0..self.plan.schedule.lanes).all(|lane| !self.lane(lanes, lane as usize).is_true()) {
                            break;
                        }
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
        ty.lanes.unwrap_or(1) as usize
    }

    fn apply(&self, op: Op, operands: &[Operand], lane: usize) -> Option<Number> {
        let mut numbers = [Number::bool(false); 3];
        operands.iter().zip(&mut numbers).for_each(|(&operand, number)| *number = self.lane(operand, lane));
        let (last, has_count) =
            (operands.len() - 1, matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::RotateLeft | Op::RotateRight));
        assert!(has_count || numbers[last.saturating_sub(1)].ty() == numbers[last].ty(), "{op:?} of {numbers:?}");
        op.evaluate(&numbers[..=last]).ok()
    }

    fn holds(&mut self, test: &Test) -> bool {
        match *test {
            Test::Compare(comparison, a, b) => {
                self.apply(Op::Compare(comparison), &[a, b], 0).is_some_and(Number::is_true)
            }
            Test::Index(index, length) => {
                (0..self.scalar(length).as_integer()).contains(&self.scalar(index).as_integer())
            }
            Test::Within(value, range) => range.contains(self.scalar(value).as_integer()),
            Test::Reserve(ref array, count) => {
                let spare = vec![Number::bool(false); self.scalar(count).bits() as usize];
                self.filtered.insert(Buffer::Spare(array.clone()), spare);
                true
            }
            Test::IsTrue(condition) => self.scalar(condition).is_true(),
            Test::Unshared(ref array) => self.host.is_unshared(&array.root, &self.path(array, 0)),
        }
    }

    fn expression(&mut self, expr: &Expr, ty: ValueType, out: &mut Vec<Number>) {
        let (lanes, this) = (0..self.width(ty), &*self);
        let count = |vector| this.plan.type_of(vector).lanes.unwrap_or(this.plan.schedule.lanes) as usize;
        let all = |vector| (0..count(vector)).map(move |lane| this.lane(vector, lane));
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
            Expr::Scan(op, steps) => out.extend(lanes.scan(identity(op, ty.scalar), |sum, lane| {
                *sum = combine(op, *sum, self.lane(steps, lane));
                Some(*sum)
            })),
            Expr::Reduce(op, vector) => out.extend(all(vector).reduce(|a, b| combine(op, a, b))),
            Expr::Shuffle(a, b, ref picks) => {
                let both: Vec<_> = all(a).chain(all(b)).collect();
                out.extend(picks.iter().map(|&pick| both[pick as usize]))
            }
            Expr::AddInOrder(start, terms) => {
                out.push(all(terms).fold(self.scalar(start), |a, b| combine(Op::Add, a, b)))
            }
            Expr::Best(op, vector) => {
                let best = all(vector).reduce(|a, b| combine(op, a, b));
                // The sign that a plan may not count on.
                out.extend(
                    best.map(|it| if it.as_float() == 0.0 { Number::float(ty.scalar, -it.as_float()) } else { it }),
                )
            }
            Expr::Bits { mask, is_reversed } => {
                let last = self.plan.schedule.lanes as usize - 1;
                let bit =
                    |(lane, set): (usize, Number)| set.as_integer() << if is_reversed { last - lane } else { lane };
                out.push(integer(all(mask).enumerate().map(bit).sum()))
            }
            Expr::Pairs(a) | Expr::Distances(a, _) | Expr::Dot(a, _) => {
                let term = |(a, b): (Number, Number)| {
                    let (a, b) = (a.as_integer(), b.as_integer());
                    if matches!(expr, Expr::Dot(..)) {
                        a * b
                    } else if matches!(expr, Expr::Pairs(_)) {
                        a
                    } else {
                        (a - b).abs()
                    }
                };
                let terms: Vec<_> = all(a).zip(all(*expr.operands().last().expect("it has one"))).map(term).collect();
                out.extend(terms.chunks(terms.len() / lanes.end).map(|group| {
                    let (sum, wraps) = (group.iter().sum(), matches!(expr, Expr::Dot(..)) && ty.scalar.bits() == 32);
                    assert!(wraps || Number::integer(ty.scalar, sum).is_some(), "{expr:?} comes to {sum}");
                    integer(sum)
                }))
            }
            Expr::RoundedProduct(a, b) => out.extend(all(a).zip(all(b)).enumerate().map(|(lane, (a, b))| {
                Number::integer(ty.scalar, (a.as_integer() * b.as_integer() + 0x4000) >> 15)
                    .unwrap_or(junk(ty.scalar, lane))
            })),
            Expr::Lane(vector, lane) => out.push(self.lane(vector, self.scalar(lane).bits() as usize)),
            Expr::Load(ref window, ref place, offset) => self.load(window, place, offset, out),
            Expr::Gather(ref place) => out.extend(lanes.map(|lane| self.gather(place, ty.scalar, lane))),
            Expr::Table(ref array) => out.extend(lanes.map(|index| self.entry(array, ty.scalar, index))),
            Expr::Constants(ref numbers) => out.extend(numbers),
            Expr::Permute(table, index) => out.extend(lanes.map(|lane| {
                let entry = self.lane(index, lane).bits() as usize;
                if entry < self.width(self.plan.type_of(table)) {
                    self.lane(table, entry)
                } else {
                    junk(ty.scalar, lane)
                }
            })),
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
