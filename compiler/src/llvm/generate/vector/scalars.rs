//! The values that a kernel's regular nodes have in one round.

use inkwell::IntPredicate::SLT;

use super::super::emit::{Opcode, Val, Variable};
use super::super::frame::Frame;
use super::super::layout::element_of;
use super::Plan;
use crate::ir::Projection;
use crate::model::{Scalar, Type};
use crate::passes::kernel::{Inner, Kind, Location, NodeId, Root, Step};

#[derive(Clone)]
pub(super) struct Scalars<'a, 'c> {
    pub plan: Plan<'a>,
    pub values: Vec<Option<Val<'c>>>,
}

impl<'a, 'c> Scalars<'a, 'c> {
    pub(super) fn new(plan: Plan<'a>) -> Self {
        Self { plan, values: vec![None; plan.kernel.nodes.len()] }
    }

    pub(super) fn get(&self, node: NodeId) -> Val<'c> {
        self.values[node.0].expect("a node comes after its operands")
    }

    /// The value of a strided node this many rounds on.
    pub(super) fn advanced(&self, frame: &Frame<'_, 'c, '_>, node: NodeId, stride: i128, rounds: Val<'c>) -> Val<'c> {
        let (e, value) = (frame.unit, self.get(node));
        if stride == 0 {
            value
        } else {
            e.add(value, e.mul(e.resize(rounds, Scalar::U64, self.plan.kernel[node].ty.bits()), e.like(value, stride)))
        }
    }

    /// Works out a node that is known not to fail.
    pub(super) fn evaluate(&mut self, frame: &mut Frame<'_, 'c, '_>, id: NodeId, round: Val<'c>) {
        let (e, node) = (frame.unit, &self.plan.kernel[id]);
        self.values[id.0] = Some(match &node.kind {
            Kind::Constant(number) => e.number(*number),
            Kind::Outer(local) => frame.operand((*local).into()),
            Kind::Round => e.widen(round),
            Kind::Op(op, operands) => {
                frame.arithmetic().plain(*op, self.plan.kernel[operands[0]].ty, &self.all(operands))
            }
            Kind::Length(array) => {
                let (address, ty) = self.locate(frame, array);
                e.widen(e.elements(&ty, address).length)
            }
            Kind::Load(location) => e.load_scalar(node.ty, self.locate(frame, location).0),
            Kind::Looped => unreachable!("its loop gives it a value"),
            Kind::Previous { .. } | Kind::Running { .. } => unreachable!("it is varying"),
        });
    }

    pub(super) fn all(&self, nodes: &[NodeId]) -> Vec<Val<'c>> {
        nodes.iter().map(|&node| self.get(node)).collect()
    }

    pub(super) fn locate(&self, frame: &mut Frame<'_, 'c, '_>, location: &Location) -> (Val<'c>, Type) {
        let e = frame.unit;
        let (mut address, mut ty) = match &location.root {
            Root::Local(local) => (frame.address(&(*local).into()), &frame.function.local(*local).ty),
            Root::Constant(ty, value) => (e.global(e.constant(ty, value)), ty),
            Root::Scratch(_) => unreachable!("scratch values never reach memory"),
        };
        for step in &location.path {
            (address, ty) = match *step {
                Step::Field(field) => {
                    (e.field(e.layout(ty), address, field), Projection::Field(field).apply(ty, &e.program.records))
                }
                Step::Index(index) => {
                    (e.nth(element_of(ty), e.elements(ty, address).data, self.get(index)), element_of(ty))
                }
                Step::Lane => (address, element_of(ty)),
            };
        }
        (address, ty.clone())
    }

    /// Starts the carried values of an inner loop that are not varying.
    pub(super) fn carry(&self, frame: &Frame<'_, 'c, '_>, inner: &Inner) -> Vec<Option<Variable<'c>>> {
        let is_scalar = |node: NodeId| {
            self.plan.kernel[node].is_live && self.plan.kernel[node].shape != crate::passes::kernel::Shape::Varying
        };
        inner
            .carried
            .iter()
            .map(|carried| is_scalar(carried.current).then(|| frame.unit.variable(self.get(carried.start))))
            .collect()
    }
}

/// Writes an inner loop. With `ends_only`, it runs just its first and last round.
pub(super) fn write_inner<'c, S: AsMut<[Option<Val<'c>>]>>(
    frame: &mut Frame<'_, 'c, '_>,
    state: &mut S,
    (inner, carried, ends_only): (&Inner, Vec<Option<Variable<'c>>>, bool),
    body: impl FnOnce(&mut Frame<'_, 'c, '_>, &mut S),
) {
    let (e, size) = (frame.unit, inner.step.abs());
    let distance = state.as_mut()[inner.distance.0].expect("a loop comes after its length");
    let (covered, head) = (e.variable(e.size(0)), e.block());
    let publish = |state: &mut S, pick: fn(&crate::passes::kernel::Carried) -> NodeId| {
        for (node, variable) in inner.carried.iter().map(pick).zip(&carried) {
            state.as_mut()[node.0] = variable.map(|variable| e.get(variable));
        }
    };
    e.when(e.compare(SLT, e.i64(0), distance), || {
        // A guard has seen that the distance fits in a word.
        let last = e.sub(e.narrow(distance), e.size(1));
        let last = e.sub(last, e.binary(Opcode::URem, last, e.like(last, size)));
        e.go_on(head);
        let here = e.get(covered);
        state.as_mut()[inner.offset.0] = Some(e.mul(e.widen(here), e.i64(inner.step.signum())));
        publish(state, |carried| carried.current);
        body(frame, state);
        for (next, variable) in inner.carried.iter().map(|carried| carried.next).zip(&carried) {
            variable.zip(state.as_mut()[next.0]).into_iter().for_each(|(variable, value)| e.set(variable, value));
        }
        e.set(covered, if ends_only { last } else { e.add(here, e.like(here, size)) });
        e.when(e.compare(SLT, here, last), || e.jump(head));
    });
    publish(state, |carried| carried.result);
}

impl<'c> AsMut<[Option<Val<'c>>]> for Scalars<'_, 'c> {
    fn as_mut(&mut self) -> &mut [Option<Val<'c>>] {
        &mut self.values
    }
}
