//! The test that [`hoist`](crate::vector::hoist) plans before a nest of loops.

use inkwell::IntPredicate::{SGE, SLT};
use inkwell::basic_block::BasicBlock;

use super::arithmetic::Arithmetic;
use super::emit::{Opcode, Val};
use super::frame::Frame;
use crate::ir::{For, Operand};
use crate::model::{Op, Scalar};
use crate::vector::hoist::{Hoisted, Node};

/// The least and the greatest value.
type Bounds<'c> = [Val<'c>; 2];

impl Frame<'_, '_, '_> {
    /// Writes a loop, and a plain copy for where the test of its hoisted checks does not pass, if it has any.
    pub(super) fn tested_loop(&mut self, counted: &For) {
        let e = self.unit;
        let hoisted = e.plans.of(self.version.function, counted.label).and_then(|planned| planned.hoisted.as_ref());
        let Some(hoisted) = hoisted.filter(|_| !self.is_cold) else {
            return self.counted_loop(counted);
        };
        let (otherwise, done) = (e.block(), e.block());
        self.arithmetic().test(hoisted, &mut |operand| self.operand(operand), otherwise);
        self.hoisted = &hoisted.checks;
        // On a 32-bit target, the test also sees that the counters fit a register.
        let counter =
            |node: &Node| if let Node::Counter { local, step: 1 | -1, .. } = *node { Some(local) } else { None };
        self.narrow = hoisted.nodes.iter().flatten().filter_map(counter).filter(|_| e.pointer_bits == 32).collect();
        self.counted_loop(counted);
        e.jump(done);
        e.enter(otherwise);
        (self.hoisted, self.narrow, self.is_cold) = (&[], Vec::new(), true);
        let bounds = [counted.from, counted.to].map(|bound| self.operand(bound));
        if !self.call_shared_loop(counted.label, bounds) {
            self.counted_loop(counted);
        }
        self.is_cold = false;
        e.go_on(done);
    }
}

impl<'c> Arithmetic<'_, 'c, '_> {
    /// Goes on only if none of the settled checks can fail.
    fn test(self, hoisted: &Hoisted, operand: &mut dyn FnMut(Operand) -> Val<'c>, otherwise: BasicBlock<'c>) {
        let (e, mut all) = (self.unit, Vec::<Option<Bounds<'c>>>::new());
        let known = |all: &[Option<Bounds<'c>>], node: usize| all[node].expect("a node's operands are needed too");
        for node in &hoisted.nodes {
            all.push(node.as_ref().map(|node| match node {
                Node::Operand(value) => [operand(*value); 2],
                Node::Op(op, ty, operands) => self.bounds(
                    *op,
                    *ty,
                    &operands.iter().map(|&node| known(&all, node)).collect::<Vec<_>>(),
                    otherwise,
                ),
                Node::Counter { bounds, step, .. } => {
                    let [from, to] = bounds.map(|bound| known(&all, bound)[0]);
                    for bound in [from, to].into_iter().filter(|_| e.pointer_bits == 32) {
                        e.escape_if(self.is_beyond(bound, i32::MIN.into(), i32::MAX.into()), otherwise);
                    }
                    let (low, high) = if *step > 0 { (from, to) } else { (to, from) };
                    let span = e.sub(e.sub(high, low), e.i64(1));
                    e.escape_if(e.compare(SGE, low, high), otherwise);
                    let reach = e.sub(span, e.binary(Opcode::URem, span, e.i64(step.abs())));
                    if *step > 0 { [from, e.add(from, reach)] } else { [e.sub(from, reach), from] }
                }
            }));
        }
        for &[index, length] in &hoisted.indices {
            let [least, greatest] = known(&all, index);
            e.escape_if(e.test(SLT, least, 0), otherwise);
            e.escape_if(e.compare(SGE, greatest, known(&all, length)[0]), otherwise);
        }
    }

    fn bounds(self, op: Op, ty: Scalar, operands: &[Bounds<'c>], failed: BasicBlock<'c>) -> Bounds<'c> {
        let e = self.unit;
        let at = |values: &[Val<'c>]| match op.can_fail(ty) {
            true => self.checked(op, ty, values, &mut |fails, _| e.escape_if(fails, failed)),
            false => self.plain(op, ty, values),
        };
        match (op, operands) {
            _ if operands.iter().all(|[least, greatest]| least == greatest) => {
                [at(&operands.iter().map(|bounds| bounds[0]).collect::<Vec<_>>()); 2]
            }
            (Op::Add | Op::Min | Op::Max, [a, b]) => [0, 1].map(|end| at(&[a[end], b[end]])),
            (Op::Subtract, [a, b]) => [0, 1].map(|end| at(&[a[end], b[1 - end]])),
            (Op::Multiply, [a, b]) => {
                let ends = |&[least, greatest]: &Bounds<'c>| {
                    [least, greatest].into_iter().take(1 + usize::from(least != greatest))
                };
                let corners: Vec<_> =
                    ends(a).flat_map(|a| ends(b).map(move |b| [a, b])).map(|pair| at(&pair)).collect();
                ["smin", "smax"]
                    .map(|pick| corners[1..].iter().fold(corners[0], |best, &next| e.intrinsic(pick, &[best, next])))
            }
            _ => unreachable!("{op:?} is not taken of a range"),
        }
    }
}
