//! Turns a kernel and a schedule into a plan.
//!
//! A kernel's items are walked three times. Twice they give the guards, on a block's first and last iteration, and then
//! they give the code for one vector of iterations.

mod access;
mod carried;
mod guards;
pub(super) mod operation;
pub(super) mod writer;

use std::mem::take;
use std::sync::Arc;

use self::carried::{Kept, Total};
use self::operation::{Flag, Operation, outside};
use self::writer::{Writer, integer, prune};
use super::kernel::{self, Inner, Item, Kernel, Kind, NodeId, Shape, narrowest};
use super::plan::*;
use super::schedule::{Candidate, Schedule, Tail};
use crate::model::{Number, Op, Scalar};

pub(super) fn run(candidate: &Candidate, kernel: Arc<Kernel>, schedule: Schedule) -> Plan {
    let nodes = Nodes { kernel: candidate.kernel, lanes: schedule.lanes, values: vec![None; kernel.nodes.len()] };
    let mut this = Widener {
        candidate,
        schedule,
        out: Writer::default(),
        nodes,
        failures: vec![Vec::new(); kernel.nodes.len()],
        kept: Vec::new(),
    };

    this.guard_first_iteration();
    let first = take(&mut this.out.steps);
    this.guard_last_iteration();
    let mut totals: Vec<_> = (0..kernel.reductions.len()).map(|index| Total::guard(&mut this, index)).collect();
    let last = take(&mut this.out.steps);

    totals.iter_mut().for_each(|total| total.start(&mut this));
    this.kept = Kept::start_all(&mut this);
    let setup = take(&mut this.out.steps);

    let outside_vectors = (this.nodes.values.clone(), this.out.known.clone());
    this.items(&kernel.body, Depth::Outermost);
    totals.iter().for_each(|total| total.flag_large_terms(&mut this));
    let stores = this.stores();
    let compute = take(&mut this.out.steps);

    this.out.steps.extend(stores);
    this.kept.clone().iter().for_each(|kept| kept.update(&mut this));
    totals.iter().for_each(|total| total.update(&mut this));
    let commit = take(&mut this.out.steps);

    (this.nodes.values, this.out.known) = outside_vectors;
    totals.iter().for_each(|total| total.finish(&mut this));
    this.assign_finals();

    let Writer { values, variables, steps: finish, .. } = this.out;
    let mut used = vec![false; values.len()];
    let mut parts = [first, last, setup, compute, commit, finish];
    parts.iter_mut().rev().for_each(|part| prune(part, &mut used));
    let [first, last, setup, compute, commit, finish] = parts;
    Plan {
        kernel,
        schedule,
        obstacle: candidate.obstacle(),
        values,
        variables,
        first,
        last,
        setup,
        compute,
        commit,
        finish,
    }
}

struct Widener<'a> {
    candidate: &'a Candidate<'a>,
    schedule: Schedule,
    out: Writer,
    nodes: Nodes<'a>,
    /// For each checked node, the flags of its check.
    failures: Vec<Vec<Flag>>,
    kept: Vec<Kept>,
}

/// The value of each node that has been written. A varying node has a vector. Any other has a scalar, which is its
/// value in the iteration that is being guarded, or in lane 0.
struct Nodes<'a> {
    kernel: &'a Kernel,
    lanes: u32,
    values: Vec<Option<Operand>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Outermost,
    Inner,
}

impl Nodes<'_> {
    fn get(&self, node: NodeId) -> Operand {
        self.values[node.0].expect("a node comes after its operands")
    }

    fn set(&mut self, node: NodeId, value: Operand) {
        self.values[node.0] = Some(value);
    }

    /// A node's value in every lane, as a `ty`. An integer that does not fit keeps its low bits.
    fn vector(&self, out: &mut Writer, id: NodeId, ty: Scalar) -> Operand {
        let (node, mut value) = (&self.kernel[id], self.get(id));
        let stride = match (node.shape, &node.kind) {
            (Shape::Varying, _) => return out.resize(value, ty),
            _ if self.lanes == 1 => {
                // Going through the narrowest type tells the back end that the upper half is only its sign.
                let narrow = narrowest(node.ty, node.range);
                value = if narrow.bits() == 32 { out.resize(value, narrow) } else { value };
                0
            }
            (Shape::Strided(stride), _) => stride,
            (Shape::Affine, Kind::Op(op, operands)) => {
                let operands: Vec<_> = operands.iter().map(|&operand| self.vector(out, operand, ty)).collect();
                return match (op.wrapping(), &operands[..]) {
                    (Some(wrapping), _) => out.op(wrapping, &operands),
                    (None, &[only]) if *op == Op::Negate => out.negate(only),
                    (None, _) => operands[0],
                };
            }
            (Shape::Affine, kind) => unreachable!("{kind:?} cannot be affine"),
        };
        let value = out.resize(value, ty);
        let lanes = out.splat(value);
        if stride == 0 {
            return lanes;
        }
        let ramp = out.define(ty, true, Expr::Ramp(Number::wrapped(ty, stride)));
        out.op(Op::WrappingAdd, &[lanes, ramp])
    }
}

impl Widener<'_> {
    fn vector(&mut self, id: NodeId, ty: Scalar) -> Operand {
        self.nodes.vector(&mut self.out, id, ty)
    }

    fn count(&mut self, input: Input) -> Operand {
        self.out.define(self.candidate.processor.word(), false, Expr::Input(input))
    }

    /// Which lanes count, if some may not.
    fn active(&mut self) -> Option<Operand> {
        let has_inactive = matches!(self.schedule.tail, Tail::Masked | Tail::Shifted);
        has_inactive.then(|| self.out.define(Scalar::Bool, true, Expr::Input(Input::Active)))
    }

    fn raise(&mut self, Flag { lanes, bits }: Flag, subject: Subject) {
        self.out.steps.push(Step::Flag { lanes, bits, subject });
    }

    /// Writes a node that is not varying, and is known not to fail, as it is in this iteration of the block.
    fn evaluate(&mut self, id: NodeId, iteration: Operand) {
        let node = &self.nodes.kernel[id];
        let value = match &node.kind {
            Kind::Constant(number) => Operand::Constant(*number),
            Kind::Outer(local) => self.out.define(node.ty, false, Expr::Local(*local)),
            Kind::Iteration => self.out.resize(iteration, Scalar::I64),
            Kind::Op(op, operands) => {
                self.out.op(*op, &operands.iter().map(|&it| self.nodes.get(it)).collect::<Vec<_>>())
            }
            Kind::Length(array) => self.out.define(node.ty, false, Expr::Length(self.place(array))),
            Kind::Load(location) => self.out.define(node.ty, false, Expr::Read(self.place(location))),
            Kind::Looped => unreachable!("its loop gives it a value"),
            Kind::Previous { .. } | Kind::Running { .. } => unreachable!("it is varying"),
        };
        self.nodes.set(id, value);
    }

    /// The value of a strided node this many iterations after the block's first.
    fn advanced(&mut self, id: NodeId, stride: i128, iterations: Operand) -> Operand {
        let start = self.nodes.get(id);
        if stride == 0 {
            return start;
        }
        let iterations = self.out.resize(iterations, self.out.scalar(start));
        let distance = self.out.with(Op::WrappingMultiply, iterations, stride);
        self.out.op(Op::WrappingAdd, &[start, distance])
    }

    /// Writes the items for one vector of iterations.
    fn items(&mut self, items: &[Item], depth: Depth) {
        let (kernel, position) = (self.nodes.kernel, self.count(Input::Position));
        for item in items {
            match *item {
                Item::Node(id) if !kernel[id].is_live => {}
                Item::Node(id) => match kernel[id].shape {
                    Shape::Strided(stride) if depth == Depth::Outermost => {
                        let value = self.advanced(id, stride, position);
                        self.nodes.set(id, value);
                    }
                    Shape::Strided(_) | Shape::Affine => self.evaluate(id, position),
                    Shape::Varying => {
                        let value = self.varying(id, items);
                        self.nodes.set(id, value);
                    }
                },
                Item::Check(id, mask) => {
                    for Flag { mut lanes, bits } in self.failures[id.0].clone() {
                        if let Some(mask) = mask {
                            let nothing = integer(self.out.scalar(lanes), 0);
                            let operands = [self.vector(mask, Scalar::Bool), lanes, nothing];
                            lanes = self.out.op(Op::Select, &operands);
                        }
                        self.raise(Flag { lanes, bits }, Subject::Check(id, mask));
                    }
                }
                Item::Fallback(condition) => {
                    let lanes = self.vector(condition, Scalar::Bool);
                    self.raise(Flag { lanes, bits: None }, Subject::Fallback(condition));
                }
                Item::Inner(ref inner) => {
                    self.inner_loop(inner, Carries::Everything, false, |this| this.items(&inner.body, Depth::Inner));
                }
                Item::Guard(..) | Item::InBounds(..) | Item::Unshared(_) => {}
            }
        }
    }

    /// `siblings` are the items of the node's own loop.
    fn varying(&mut self, id: NodeId, siblings: &[Item]) -> Operand {
        let (kernel, node) = (self.nodes.kernel, &self.nodes.kernel[id]);
        match &node.kind {
            Kind::Op(_, sources) => {
                let operands =
                    &mut |out: &mut Writer, position: usize, ty| self.nodes.vector(out, sources[position], ty);
                let (processor, lanes) = (self.candidate.processor, self.schedule.lanes);
                let widened = Operation { out: &mut self.out, kernel, node, processor, lanes, operands }.widen();
                widened.inexact.into_iter().for_each(|flag| self.raise(flag, Subject::Exactness(id)));
                self.failures[id.0] = widened.failures;
                widened.result
            }
            Kind::Previous { .. } | Kind::Running { .. } => Kept::recurrence(self, id),
            Kind::Load(location) => {
                let loaded = self.load(location, siblings);
                if let Some(bound) = node.bound {
                    let flag = outside(&mut self.out, loaded, bound);
                    self.raise(flag, Subject::Bound(id));
                }
                loaded
            }
            Kind::Constant(_) | Kind::Outer(_) | Kind::Iteration | Kind::Length(_) | Kind::Looped => {
                unreachable!("{:?} is no varying item", node.kind)
            }
        }
    }

    fn inner_loop(&mut self, inner: &Inner, carries: Carries, ends_only: bool, write_body: impl FnOnce(&mut Self)) {
        let kernel = self.nodes.kernel;
        let value_of = |this: &mut Self, node: NodeId, ty: ValueType| {
            if ty.is_vector { this.vector(node, ty.scalar) } else { this.nodes.get(node) }
        };
        let mut carried = Vec::new();
        for one in inner.carried.iter().filter(|one| carries.includes(&kernel[one.current])) {
            let (result, is_vector) = (&kernel[one.result], kernel[one.current].shape == Shape::Varying);
            let ty =
                ValueType { scalar: if is_vector { narrowest(result.ty, result.range) } else { result.ty }, is_vector };
            let start = value_of(self, one.start, ty);
            carried.push((one, self.out.variable(start, Variable { ty, is_accumulator: false }), ty));
        }

        let (before, known) = (take(&mut self.out.steps), self.out.known.clone());
        let offset = self.out.declare(Scalar::I64, false);
        self.nodes.set(inner.offset, Operand::Value(offset));
        carried.iter().for_each(|&(one, variable, _)| self.nodes.set(one.current, self.out.get(variable)));
        write_body(self);
        for &(one, variable, ty) in &carried {
            let next = value_of(self, one.next, ty);
            self.out.steps.push(Step::Set(variable, next));
        }
        let body = std::mem::replace(&mut self.out.steps, before);
        self.out.known = known;
        self.out.steps.push(Step::Loop(Loop {
            offset,
            distance: self.nodes.get(inner.distance),
            step: inner.step,
            ends_only,
            body,
        }));
        carried.iter().for_each(|&(one, variable, _)| self.nodes.set(one.result, self.out.get(variable)));
    }
}

/// Which of an inner loop's variables a copy of it keeps.
#[derive(Clone, Copy, PartialEq)]
enum Carries {
    Scalars,
    Everything,
}

impl Carries {
    fn includes(self, current: &kernel::Node) -> bool {
        current.is_live && (self == Self::Everything || current.shape != Shape::Varying)
    }
}
