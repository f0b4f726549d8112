//! Writes the statements of a reordered nest, none of which has a check.

use std::collections::BTreeMap;

use super::nest::Nest;
use crate::ir::*;
use crate::model::{Comparison, Number, Op, Scalar};
use crate::passes::polynomial::{LOCAL_BITS, Polynomial};

pub(super) struct Writer<'a> {
    pub function: &'a mut Function,
    pub nest: &'a Nest,
    pub out: Block,
}

/// The values of the outer and the inner counter.
pub(super) type Counters = [Operand; 2];

impl Writer<'_> {
    pub(super) fn compute(&mut self, op: Op, operands: [Operand; 2]) -> Operand {
        let to = self.function.add_scalar(op.result(self.function.scalar(operands[0])));
        self.out.push(Statement::Compute { to, op, operands: operands.into(), check: None });
        to.into()
    }

    pub(super) fn is_at_most(&mut self, sides: [Operand; 2]) -> Operand {
        self.compute(Op::Compare(Comparison::LessOrEqual), sides)
    }

    fn fold(&mut self, op: Op, operands: Vec<Operand>) -> Option<Operand> {
        operands.into_iter().reduce(|a, b| self.compute(op, [a, b]))
    }

    pub(super) fn block(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, outer)
    }

    /// A loop in the place of one of the nest's.
    pub(super) fn counted(
        &mut self,
        which: usize,
        [from, to]: [Operand; 2],
        step: i64,
        write: impl FnOnce(&mut Self, Operand),
    ) {
        // This changes nothing once the test has passed, but shows that 32 bits will do for the counter.
        let [from, to] = [from, to].map(|bound| match bound {
            Operand::Local(_) => self.compute(Op::And, [bound, Operand::int((1 << LOCAL_BITS) - 1)]),
            Operand::Constant(_) => bound,
        });
        let (label, counter) = (self.function.add_label(), self.function.add_scalar(Scalar::I64));
        let (body, step) = (self.block(|this| write(this, counter.into())), Operand::int(step));
        self.out.push(Statement::For(For { label, counter, from, to, step, body, ..self.nest.loops[which] }));
    }

    pub(super) fn bounds(&self, which: usize) -> [Operand; 2] {
        [self.nest.loops[which].from, self.nest.loops[which].to]
    }

    pub(super) fn iterations(&mut self, which: usize) -> Operand {
        let [from, to] = self.bounds(which);
        self.compute(Op::Subtract, [to, from])
    }

    fn names(&self, counters: Counters) -> BTreeMap<LocalId, Operand> {
        self.nest.loops.iter().map(|counted| counted.counter).zip(counters).collect()
    }

    pub(super) fn evaluate(&mut self, polynomial: &Polynomial, counters: Counters) -> Operand {
        let (names, mut terms) = (self.names(counters), Vec::new());
        for (product, &factor) in &polynomial.0 {
            let factor = (factor != 1 || product.is_empty()).then(|| Operand::int(factor as i64));
            let locals = product.iter().map(|local| names.get(local).copied().unwrap_or((*local).into()));
            terms.extend(self.fold(Op::Multiply, locals.chain(factor).collect()));
        }
        self.fold(Op::Add, terms).unwrap_or(Operand::int(0))
    }

    /// Writes an iteration with locals of its own, and gives what it would store. `held` stands for the stored element.
    pub(super) fn iteration(&mut self, counters: Counters, held: Option<LocalId>) -> Operand {
        let mut names = self.names(counters);
        let rename = |names: &BTreeMap<_, _>, operand: &mut Operand| {
            if let Operand::Local(local) = *operand {
                *operand = names.get(&local).copied().unwrap_or(*operand);
            }
        };
        for mut statement in self.nest.body.iter().cloned() {
            if let (Statement::Load { to, from }, Some(held)) = (&statement, held)
                && from.may_overlap(&self.nest.store.array)
            {
                statement = Statement::Set { to: *to, value: held.into() };
            }
            statement.visit_reads(&mut |read| {
                if let Read::Operand(operand) = read {
                    rename(&names, operand);
                }
            });
            if let Statement::Load { to, .. } | Statement::Set { to, .. } | Statement::Compute { to, .. } =
                &mut statement
            {
                let fresh = self.function.add_like(*to);
                names.insert(std::mem::replace(to, fresh), fresh.into());
            }
            self.out.push(statement);
        }
        let mut stored = self.nest.stored;
        rename(&names, &mut stored);
        stored
    }

    /// Whether the nest has iterations, no check of theirs fails, and the condition that `also` writes holds.
    pub(super) fn test(&mut self, also: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let (nest, passes) = (self.nest, self.function.add_scalar(Scalar::Bool));
        self.out.push(Statement::Set { to: passes, value: Number::bool(false).into() });
        let [outer, inner] = [0, 1].map(|which| self.bounds(which));
        let all = outer.into_iter().chain(inner).chain(nest.factors.iter().map(|&local| local.into()));
        let bits = self.fold(Op::Or, all.collect()).expect("there are bounds");
        let high_bits = self.compute(Op::ShiftRight, [bits, Operand::int(LOCAL_BITS.into())]);
        let mut conditions = vec![self.compute(Op::Compare(Comparison::Equal), [high_bits, Operand::int(0)])];
        conditions.extend([outer, inner].map(|bounds| self.compute(Op::Compare(Comparison::Less), bounds)));
        let condition = self.fold(Op::And, conditions).expect("there are some");
        let then = self.block(|this| {
            let [outer, inner] =
                [outer, inner].map(|[from, to]| [from, this.compute(Op::Subtract, [to, Operand::int(1)])]);
            let mut conditions = vec![also(this)];
            for (index, length) in &nest.indices {
                for corner in outer.into_iter().flat_map(|a| inner.map(|b| [a, b])) {
                    let index = this.evaluate(index, corner);
                    conditions.push(this.is_at_most([Operand::int(0), index]));
                    conditions.push(this.compute(Op::Compare(Comparison::Less), [index, *length]));
                }
            }
            let value = this.fold(Op::And, conditions).expect("there is one");
            this.out.push(Statement::Set { to: passes, value });
        });
        self.out.push(Statement::If { condition, then, otherwise: Vec::new() });
        passes.into()
    }
}
