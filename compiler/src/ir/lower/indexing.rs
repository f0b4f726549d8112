//! The arithmetic of views, numbers as bytes, and the test that two `inout` arguments are apart.

use super::builtin::value_of;
use super::*;
use crate::check::tree::{Builtin, ByteOrder, Expr};
use crate::model::Number;

impl Lowering<'_> {
    /// One of the builtins that make an index into a view, or into a thread's part of an array.
    pub(super) fn view_index(&mut self, builtin: Builtin, arguments: &[tree::Argument], site: Span) -> Operand {
        let operands: Vec<_> = arguments.iter().map(|argument| self.lower(value_of(argument)).operand()).collect();
        let (failure, zero) = (FailureKind::IndexOutOfBounds, Operand::int(0));
        match (builtin, &operands[..]) {
            (Builtin::Below(true), &[index, length]) => {
                self.emit(Statement::Require { test: Test::Index { index, length, is_natural: false }, failure, site });
                index
            }
            (Builtin::Below(false), &[index, limit]) => {
                self.require(zero, Comparison::LessOrEqual, index, failure, site);
                self.require(index, Comparison::LessOrEqual, limit, failure, site);
                index
            }
            (Builtin::Offset, &[row, stride, column]) => self.offset(row, stride, column),
            (Builtin::Rebased, _) => self.compute(Op::Subtract, operands, None),
            (Builtin::Edge(is_end), &[top, bottom, left, right, stride, length]) => {
                // A rectangle with no rows may lie past the array's end.
                let has_rows = self.compute(Op::Compare(Comparison::Less), vec![top, bottom], None);
                let last = self.compute(Op::Subtract, vec![bottom, Operand::int(1)], None);
                let row = if is_end { self.compute(Op::Max, vec![top, last], None) } else { top };
                let column = self.compute(Op::Select, vec![has_rows, if is_end { right } else { left }, zero], None);
                let edge = self.offset(row, stride, column);
                self.compute(Op::Min, vec![edge, length], None)
            }
            _ => unreachable!("{builtin:?} makes no index of {operands:?}"),
        }
    }

    fn offset(&mut self, row: Operand, stride: Operand, column: Operand) -> Operand {
        let start = self.compute(Op::Multiply, vec![row, stride], None);
        self.compute(Op::Add, vec![start, column], None)
    }

    /// The place of each byte of a number, with how far it is shifted.
    fn bytes_at(
        &mut self,
        array: Part,
        at: Operand,
        ty: Scalar,
        order: ByteOrder,
        site: Span,
    ) -> Vec<(Place, Operand)> {
        let (array, count) = (self.as_place(array), ty.bytes() as i64);
        let length = self.length(&array.clone().into());
        let byte = |offset| {
            // The first index is in bounds, so the others cannot overflow.
            let index = if offset == 0 { at } else { self.compute(Op::Add, vec![at, Operand::int(offset)], None) };
            let is_checked = offset == 0 || offset == count - 1;
            let place =
                if is_checked { self.element_below(array.clone(), index, length, site).place } else { array.at(index) };
            (place, Operand::int(8 * if order == ByteOrder::Little { offset } else { count - 1 - offset }))
        };
        (0..count).map(byte).collect()
    }

    pub(super) fn read_number(&mut self, order: ByteOrder, arguments: &[tree::Argument], call: &Expr) -> Operand {
        let [bytes, at] = [0, 1].map(|position| value_of(&arguments[position]));
        let ty = call.ty.scalar().expect("it reads a number");
        let array = self.lower(bytes);
        let (array, at, bits) =
            (self.hold(array, [at], bytes.span).part(), self.index(at), Scalar::unsigned(ty.bits()));
        let mut whole = Number::wrapped(bits, 0).into();
        for (place, shift) in self.bytes_at(array, at, ty, order, call.span) {
            let byte = self.read(place.into()).operand();
            let wide = self.compute(Op::Wrap(bits), vec![byte], None);
            let shifted = self.compute(Op::ShiftLeft, vec![wide, shift], None);
            whole = self.compute(Op::Or, vec![whole, shifted], None);
        }
        self.compute(if ty.is_float() { Op::Reinterpret(ty) } else { Op::Wrap(ty) }, vec![whole], None)
    }

    pub(super) fn write_number(
        &mut self,
        order: ByteOrder,
        place: &tree::Place,
        arguments: &[tree::Argument],
        site: Span,
    ) {
        let (place, at) = (self.evaluate_place(place), self.index(value_of(&arguments[1])));
        let value = self.lower(value_of(&arguments[2])).operand();
        let (ty, array) = (self.function.scalar(value), self.check_place(&place));
        let bits = Scalar::unsigned(ty.bits());
        let whole = self.compute(if ty.is_float() { Op::Reinterpret(bits) } else { Op::Wrap(bits) }, vec![value], None);
        let start = array.range.map(|range| range.from);
        // A slice is tested by its own length, and written through its array.
        let bytes = self.bytes_at(array.clone(), at, ty, order, site);
        self.unshare_within(&array.place, site);
        for (byte, shift) in bytes {
            let Some(&Projection::Index(index)) = byte.path.last() else { unreachable!("a byte is an element") };
            let index = start.map_or(index, |start| self.compute(Op::Add, vec![start, index], None));
            let shifted = self.compute(Op::ShiftRight, vec![whole, shift], None);
            let value = self.compute(Op::Wrap(Scalar::U8), vec![shifted], None);
            self.emit(Statement::Store { to: array.place.at(index), value });
        }
    }

    /// Fails if two parts share an element.
    pub(super) fn require_apart(&mut self, a: &Part, b: &Part, site: Span) {
        if !a.place.may_overlap(&b.place) {
            return;
        }
        let mut tests = Vec::new();
        for (x, y) in a.place.path.iter().zip(&b.place.path) {
            if let (&Projection::Index(x), &Projection::Index(y)) = (x, y) {
                tests.push((x, Comparison::NotEqual, y));
            }
        }
        let depth = a.place.path.len().min(b.place.path.len());
        let index = |part: &Part| {
            if let Some(&Projection::Index(index)) = part.place.path.get(depth) { Some(index) } else { None }
        };
        let range = |part: &Part| part.range.filter(|_| part.place.path.len() == depth);
        for (own, other) in [(a, b), (b, a)] {
            let Some(Range { from, to }) = range(own) else { continue };
            tests.push((from, Comparison::Equal, to));
            tests.extend(range(other).map(|other| (to, Comparison::LessOrEqual, other.from)));
            tests.extend(
                index(other)
                    .into_iter()
                    .flat_map(|index| [(index, Comparison::Less, from), (to, Comparison::LessOrEqual, index)]),
            );
        }
        let are_apart = tests.into_iter().fold(Number::bool(false).into(), |earlier, (left, comparison, right)| {
            let holds = self.compute(Op::Compare(comparison), vec![left, right], None);
            self.compute(Op::Or, vec![earlier, holds], None)
        });
        self.require(are_apart, Comparison::NotEqual, Number::bool(false).into(), FailureKind::Overlap, site);
    }
}
