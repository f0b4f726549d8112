//! Turns a kernel and a schedule into a plan.
//!
//! A kernel's items are walked three times. Twice they give the guards, on a block's first and last iteration, and then
//! they give the code for one vector of iterations.

mod access;
mod carried;
mod checksum;
mod choice;
mod cursor;
mod extreme;
mod forward;
mod guards;
mod idiom;
mod inner;
mod lookup;
pub(super) mod operation;
mod ordered;
mod sum;
mod total;
pub(super) mod writer;

use std::mem::take;
use std::sync::Arc;

use self::carried::Kept;
use self::checksum::Summer;
use self::choice::Chooser;
use self::cursor::Filter;
use self::extreme::{Extreme, KeyedExtreme};
use self::forward::Forwarder;
use self::inner::Carries;
use self::operation::{Flag, Operation, outside};
use self::ordered::Ordered;
use self::total::Total;
use self::writer::{Writer, integer, prune};
use super::kernel::{Item, Kernel, Kind, NodeId, Shape, narrowest};
use super::plan::*;
use super::schedule::{Candidate, Schedule, Tail};
use crate::model::{Number, Op, Scalar};

pub(super) fn run(candidate: &Candidate, kernel: Arc<Kernel>, schedule: Schedule) -> Plan {
    let nodes = Nodes { kernel: candidate.kernel, lanes: schedule.lanes, values: vec![None; kernel.nodes.len()] };
    let mut this = Widener {
        candidate,
        schedule,
        out: Writer { lanes: schedule.lanes, ..Writer::default() },
        nodes,
        failures: vec![Vec::new(); kernel.nodes.len()],
        kept: Vec::new(),
        setup: Vec::new(),
        buffers: Vec::new(),
        looping: None,
        forwarder: None,
    };

    this.guard_first_iteration();
    let first = take(&mut this.out.steps);
    this.guard_last_iteration();
    let mut carries = carries(&mut this);
    let last = take(&mut this.out.steps);

    this.kept = Kept::start_all(&mut this);
    this.load_tables();
    this.forwarder = kernel.forward.map(|forward| Forwarder::start(&mut this, forward));
    carries.extend(this.forwarder.map(|forwarder| Box::new(forwarder) as Box<dyn Carry>));
    let mut setup = take(&mut this.out.steps);

    let outside_vectors = (this.nodes.values.clone(), this.out.known.clone());
    this.items(&kernel.body, Depth::Outermost);
    carries.iter_mut().for_each(|carry| carry.compute(&mut this));
    let stores = this.stores();
    let compute = take(&mut this.out.steps);

    this.out.steps.extend(stores);
    this.kept.clone().iter().for_each(|kept| kept.update(&mut this));
    carries.iter_mut().for_each(|carry| carry.commit(&mut this));
    let commit = take(&mut this.out.steps);

    (this.nodes.values, this.out.known) = outside_vectors;
    carries.iter_mut().for_each(|carry| carry.finish(&mut this));
    setup.append(&mut this.setup);
    this.assign_finals();

    let Writer { values, variables, steps: finish, .. } = this.out;
    let mut used = vec![false; values.len()];
    let mut parts = [first, last, setup, compute, commit, finish];
    parts.iter_mut().rev().for_each(|part| prune(part, &mut used));
    let [first, last, setup, compute, commit, finish] = parts;
    Plan {
        kernel,
        schedule,
        obstacle: (schedule.lanes == 1).then(|| candidate.obstacle().or_else(|| candidate.loss())).flatten(),
        narrow: None,
        values,
        variables,
        buffers: this.buffers,
        first,
        last,
        setup,
        compute,
        commit,
        finish,
    }
}

/// Something that a block accumulates. It writes its guards when it is made, and then its steps in each part.
trait Carry {
    fn compute(&mut self, _: &mut Widener) {}
    fn commit(&mut self, this: &mut Widener);
    fn finish(&mut self, this: &mut Widener);
}

fn carries<'a>(this: &mut Widener<'a>) -> Vec<Box<dyn Carry + 'a>> {
    let (kernel, mut all) = (this.nodes.kernel, Vec::<Box<dyn Carry>>::new());
    for (index, reduction) in kernel.reductions.iter().enumerate() {
        all.push(match (kernel[reduction.total].ty.is_float(), reduction.op == Op::Add) {
            (true, true) => Box::new(Ordered::start(this, reduction)),
            (true, false) if this.is_for_rustc() => Box::new(KeyedExtreme::start(this, reduction)),
            (true, false) => Box::new(Extreme::start(this, reduction)),
            (false, _) => Box::new(Total::guard(this, index)),
        });
    }
    (0..kernel.checksums.len()).for_each(|index| all.push(Box::new(Summer::guard(this, index))));
    kernel.choices.iter().for_each(|choice| all.push(Box::new(Chooser::start(this, choice))));
    (0..kernel.cursors.len()).for_each(|index| all.push(Box::new(Filter::guard(this, index))));
    all
}

struct Widener<'a> {
    candidate: &'a Candidate<'a>,
    schedule: Schedule,
    out: Writer,
    nodes: Nodes<'a>,
    /// For each checked node, the flags of its check.
    failures: Vec<Vec<Flag>>,
    kept: Vec<Kept>,
    /// The steps that start the accumulators.
    setup: Block,
    buffers: Vec<(Scalar, u32)>,
    /// The lanes that are still in the masked loop that is being written.
    looping: Option<Operand>,
    forwarder: Option<Forwarder>,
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

    /// The active lanes of a mask. None stands for all lanes.
    fn active_within(&mut self, mask: Option<NodeId>) -> Operand {
        let masks = [mask.map(|mask| self.vector(mask, Scalar::Bool)), self.active()];
        masks.into_iter().flatten().reduce(|a, b| self.out.op(Op::And, &[a, b])).unwrap_or(integer(Scalar::Bool, 1))
    }

    /// Lanes that count up from a scalar.
    fn counting(&mut self, from: Operand, ty: Scalar) -> Operand {
        let from = self.out.resize(from, ty);
        let operands = [self.out.define(ty, true, Expr::Ramp(Number::wrapped(ty, 1))), self.out.splat(from)];
        self.out.op(Op::WrappingAdd, &operands)
    }

    /// The iteration of each lane, counted from the block's start.
    fn iterations(&mut self, ty: Scalar) -> Operand {
        let position = self.count(Input::Position);
        self.counting(position, ty)
    }

    /// `start` is a constant, or comes before `setup`.
    fn accumulator(&mut self, ty: ValueType, start: Operand) -> VariableId {
        let variable = self.out.variable(start, Variable { ty, is_accumulator: true, merge: None });
        self.setup.extend(self.out.steps.pop());
        variable
    }

    /// What a local, an element or a length is before the block.
    fn before(&mut self, id: NodeId) -> Operand {
        self.evaluate(id, integer(Scalar::I64, 0));
        self.nodes.get(id)
    }

    /// Gives a new value to the local or the element that a node reads.
    fn assign(&mut self, id: NodeId, value: Operand) {
        let kind = &self.nodes.kernel[id].kind;
        self.out.steps.push(if let Kind::Load(location) = kind {
            Step::Write(self.place(location), value)
        } else if let Kind::Outer(local) = *kind {
            Step::Assign(local, value)
        } else {
            unreachable!("{kind:?} holds nothing")
        });
    }

    fn raise(&mut self, Flag { mut lanes, bits }: Flag, subject: Subject) {
        // Other flags have masks of their own.
        if let Some(looping) = self.looping.filter(|_| matches!(subject, Subject::Bound(_) | Subject::Exactness(_))) {
            lanes = self.out.op(Op::Select, &[looping, lanes, integer(self.out.scalar(lanes), 0)]);
        }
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
            Kind::Previous { .. } | Kind::Running { .. } | Kind::Lookup(_) => unreachable!("it is varying"),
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
        if let Some(lanes) = self.idiom(id) {
            return lanes;
        }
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
            Kind::Load(location) | Kind::Lookup(location) => {
                let forwarded = self.forwarder.and_then(|forwarder| forwarder.lanes(self, id));
                let loaded = forwarded.unwrap_or_else(|| self.load(location, node, siblings));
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
}
