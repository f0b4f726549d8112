//! The tests that [`hoist`] plans: before a nest of loops, and on the way into a function that has a short copy.

use inkwell::IntPredicate::{SGE, SLT, UGE};
use inkwell::basic_block::BasicBlock;

use super::arithmetic::Arithmetic;
use super::call::Passing;
use super::emit::{Opcode, Val};
use super::frame::Frame;
use super::{Form, Unit, Version};
use crate::ir::{For, FunctionId, Operand, Statement};
use crate::model::{Op, Scalar};
use crate::vector::hoist::{self, Hoisted, Node};

/// The most iterations in a short loop. LLVM does not vectorise one that it knows to have fewer.
const SHORT_ITERATIONS: i128 = 16;

/// The least and the greatest value.
type Bounds<'c> = [Val<'c>; 2];

impl<'c, 'p> Unit<'c, 'p> {
    /// With 32-bit words, a kernel's narrow arithmetic pays even in a short loop.
    pub(super) fn find_short(&self, id: FunctionId) -> Option<Hoisted<'p>> {
        let function = self.program.function(id);
        let gains = |statement: &Statement| {
            if let Statement::For(counted) = statement {
                self.loop_gains(id, counted)
            } else if let Statement::Call { function, .. } = statement {
                self.has_variants[function.0 as usize]
            } else {
                false
            }
        };
        // A short copy is compiled for the baseline, where `fma` is a call.
        let is_wanted = self.has_variants[id.0 as usize]
            && self.pointer_bits == 64
            && !self.gains_fma(function.body.as_deref().unwrap_or_default());
        is_wanted.then(|| hoist::short(function, &gains))?
    }

    /// Runs `call`, which must end its block, if the arguments are short. `given` starts with the context.
    pub(super) fn when_short(
        &self,
        id: FunctionId,
        given: &[Val<'c>],
        passed: fn(Passing) -> Passing,
        call: impl FnOnce(Version),
    ) {
        let Some(short) = self.shorts.get(&id) else { return };
        let (function, mut words) = (self.program.function(id), given[1..].iter().copied());
        // A number is one word, and an array's length is its second.
        let mut argument = |parameter| {
            let own = self.words(passed(Passing::of(function.local(parameter)))).len();
            words.by_ref().take(own).collect::<Vec<_>>()[own.min(2) - 1]
        };
        let (arguments, otherwise): (Vec<_>, _) = (function.parameters().map(&mut argument).collect(), self.block());
        let mut operand = |operand| match operand {
            Operand::Constant(number) => self.number(number),
            Operand::Local(parameter) => arguments[parameter.0 as usize],
        };
        Arithmetic { unit: self, processor: &self.processors[0], cx: given[0] }.test(short, &mut operand, otherwise);
        call(Version { function: id, processor: 0, form: Form::Short });
        self.enter(otherwise);
    }
}

impl Frame<'_, '_, '_> {
    /// Writes a loop, and a plain copy for where the test of its hoisted checks does not pass, if it has any.
    pub(super) fn tested_loop(&mut self, counted: &For) {
        let e = self.unit;
        let hoisted = e.plans.of(self.version.function, counted.label).and_then(|planned| planned.hoisted.as_ref());
        let Some(hoisted) = hoisted.filter(|_| !self.is_cold && self.version.form != Form::Short) else {
            return self.counted_loop(counted);
        };
        let (otherwise, done) = (e.block(), e.block());
        self.arithmetic().test(hoisted, &mut |operand| self.operand(operand), otherwise);
        self.hoisted = &hoisted.checks;
        self.counted_loop(counted);
        e.jump(done);
        e.enter(otherwise);
        (self.hoisted, self.is_cold) = (&[], true);
        self.counted_loop(counted);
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
                Node::Length(array) => [operand((*array).into()); 2],
                Node::Op(op, ty, operands) => self.bounds(
                    *op,
                    *ty,
                    &operands.iter().map(|&node| known(&all, node)).collect::<Vec<_>>(),
                    otherwise,
                ),
                Node::Counter { bounds, step, is_short } => {
                    let [from, to] = bounds.map(|bound| known(&all, bound)[0]);
                    let (low, high) = if *step > 0 { (from, to) } else { (to, from) };
                    let span = e.sub(e.sub(high, low), e.i64(1));
                    if *is_short {
                        // Long loops are no rarity.
                        e.when(e.test(UGE, span, SHORT_ITERATIONS * step.abs()), || e.jump(otherwise));
                    }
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
