//! The expressions of a plan.

use super::super::emit::Val;
use super::super::flow::returned;
use super::step::Translator;
use crate::model::{Op, Scalar};
use crate::vector::Vectors;
use crate::vector::plan::{Expr, Input, Operand, ValueType};

impl<'c> Translator<'_, '_, 'c, '_> {
    pub(super) fn expression(&mut self, expr: &Expr, ty: ValueType) -> Val<'c> {
        let (e, lanes) = (self.frame.unit, self.plan.schedule.lanes);
        match expr {
            Expr::Op(op, operands) => {
                self.packed(*op, operands, ty).unwrap_or_else(|| self.operation(*op, operands, ty))
            }
            // LLVM gives these no value at all where they fail.
            Expr::Try(op @ (Op::ShiftLeft | Op::ShiftRight | Op::Convert(_)), operands) => {
                e.freeze(self.operation(*op, operands, ty))
            }
            Expr::Try(op, operands) => self.operation(*op, operands, ty),
            Expr::Overflows(op, [a, b]) => {
                self.frame
                    .arithmetic()
                    .overflowing(*op, self.plan.type_of(*a).scalar, self.operand(*a), self.operand(*b))
                    .1
            }
            Expr::Splat(value) => self.shaped(*value, ty.lanes),
            Expr::Ramp(stride) => {
                let multiple = |lane: u32| e.int(e.scalar(ty.scalar), stride.as_integer().wrapping_mul(lane.into()));
                e.constant_vector(&(0..lanes).map(multiple).collect::<Vec<_>>())
            }
            Expr::Slide(before, now) => e.shuffle(self.lanes(*before), self.lanes(*now), lanes - 1..2 * lanes - 1),
            Expr::Scan(op, steps) => self.scan(*op, ty.scalar, self.lanes(*steps)),
            Expr::Reduce(op, vector) => self.reduce(*op, ty.scalar, self.lanes(*vector)),
            Expr::Best(op, vector) => self.best(*op, self.lanes(*vector)),
            Expr::Bits { mask, is_reversed } => {
                let mask = self.lanes(*mask);
                e.widen(e.bits(if *is_reversed { e.shuffle(mask, mask, (0..lanes).rev()) } else { mask }))
            }
            Expr::Shuffle(a, b, picks) => e.shuffle(self.lanes(*a), self.lanes(*b), picks.iter().copied()),
            Expr::AddInOrder(start, terms) => {
                let terms = self.lanes(*terms);
                returned(e.call_intrinsic("vector.reduce.fadd", &[terms.get_type()], &[self.operand(*start), terms]))
            }
            Expr::Pairs(vector) => self.pairs(*vector),
            Expr::Distances(a, b) => self.distances(*a, *b),
            Expr::Dot(a, b) => self.dot(*a, *b, ty),
            Expr::RoundedProduct(a, b) => self.rounded_product(*a, *b),
            Expr::Lane(only, _) if lanes == 1 => self.operand(*only),
            Expr::Lane(vector, lane) => e.lane_at(self.lanes(*vector), self.operand(*lane)),
            Expr::Load(window, place, offset) => self.load(window, place, *offset, window.scalar),
            Expr::Gather(place) => self.gather(place, ty.scalar, ty.lanes.unwrap_or(1)),
            Expr::Table(array) => self.table(array, ty.scalar, ty.lanes.unwrap_or(1)),
            Expr::Constants(numbers) => e.constant_vector(&numbers.iter().map(|&it| e.number(it)).collect::<Vec<_>>()),
            Expr::Permute(table, index) => self.permute(*table, *index),
            Expr::Read(place) => e.load_scalar(ty.scalar, self.locate(place).0),
            Expr::Length(array) => {
                let (address, array) = self.locate(array);
                e.widen(e.elements(&array, address).length)
            }
            Expr::Address(place) => e.address_of(self.locate(place).0),
            Expr::Local(local) => self.frame.operand((*local).into()),
            Expr::Get(variable) => e.piece(
                e.get(self.current.variables[variable.0].expect("it is set before it is read")),
                0,
                ty.lanes.unwrap_or(1),
            ),
            Expr::Input(input) => {
                let given = match input {
                    Input::Count => self.inputs.count,
                    Input::Position => self.current.position,
                    Input::Active => Some(self.inputs.active.unwrap_or(e.int(e.vector(e.integer(1), lanes), 1))),
                    Input::Done => self.inputs.done,
                };
                given.expect("the driver provides it in this part")
            }
        }
    }

    /// Narrows 32 bits to 8 with AVX2. Its packs work within 128 bits, and LLVM would restore the order after each one.
    fn packed(&self, op: Op, operands: &[Operand], to: ValueType) -> Option<Val<'c>> {
        let (e, from) = (self.frame.unit, self.plan.type_of(operands[0]));
        (self.vectors() == Vectors::Avx2 && from.lanes? % 32 == 0).then_some(())?;
        let (lanes, last) = match (op, from.scalar) {
            (Op::Saturate(Scalar::U8), Scalar::I32) => (self.lanes(operands[0]), "x86.avx2.packuswb"),
            (Op::Saturate(Scalar::I8), Scalar::I32) => (self.lanes(operands[0]), "x86.avx2.packsswb"),
            (Op::Wrap(Scalar::U8 | Scalar::I8), Scalar::I32 | Scalar::U32) if self.is_shifted(operands[0]) => {
                let lanes = self.lanes(operands[0]);
                (e.and(lanes, e.like(lanes, 0xFF)), "x86.avx2.packuswb")
            }
            _ => return None,
        };
        let bytes = e.by_register(&[lanes], 32, |it| {
            let halves: Vec<_> =
                e.pieces(it[0], 8).chunks(2).map(|it| e.instruction("x86.avx2.packssdw", it)).collect();
            let words = e.regroup(e.instruction(last, &halves), 8, 32);
            e.regroup(e.shuffle(words, words, [0, 4, 1, 5, 2, 6, 3, 7].into_iter()), 32, 8)
        });
        Some(e.piece(bytes, 0, to.lanes?))
    }

    /// Whether a value comes from a shift. LLVM does better with any other, as it may fold a `min` or a load into the packs.
    fn is_shifted(&self, value: Operand) -> bool {
        matches!(value, Operand::Value(id) if matches!(self.words.expression(id), Some(Expr::Op(Op::ShiftRight, _))))
    }

    fn operation(&self, op: Op, operands: &[Operand], ty: ValueType) -> Val<'c> {
        let values: Vec<_> = operands.iter().map(|&operand| self.shaped(operand, ty.lanes)).collect();
        self.frame.arithmetic().plain(op, self.plan.type_of(operands[0]).scalar, &values)
    }
}
