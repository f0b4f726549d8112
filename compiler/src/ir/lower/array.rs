//! Building arrays and strings: repeating, joining, and changing which lengths are fixed.

use super::builtin::value_of;
use super::*;
use crate::check::tree::{Builtin, Expr, ExprKind};

/// `append`, `concat` and `+` on strings, flattened: the leftmost operand, and what is added to it.
pub(super) struct Joined<'e> {
    pub base: &'e Expr,
    additions: Vec<(Builtin, &'e Expr)>,
}

impl<'e> Joined<'e> {
    pub(super) fn of(mut base: &'e Expr) -> Self {
        let mut additions = Vec::new();
        while let ExprKind::Builtin(builtin @ (Builtin::Append | Builtin::Concat), arguments) = &base.kind {
            additions.push((*builtin, value_of(&arguments[1])));
            base = value_of(&arguments[0]);
        }
        additions.reverse();
        Self { base, additions }
    }

    pub(super) fn adds_anything(&self) -> bool {
        !self.additions.is_empty()
    }
}

pub(super) enum Piece {
    Element(Lowered),
    Elements(Part),
}

impl Lowering<'_> {
    pub(super) fn repeat(&mut self, value: &Expr, count: &Expr, whole: &Expr, home: Option<LocalId>) -> LocalId {
        let site = whole.span;
        let element = self.lower(value);
        let element = self.hold(element, [count], value.span);
        let length = self.index(count);
        self.require(length, Comparison::GreaterOrEqual, Operand::int(0), FailureKind::InvalidLength, site);
        let to = self.fresh(&whole.ty, home);
        if let Type::Array(_, Some(fixed)) = whole.ty {
            self.require_length(length, Operand::int(fixed as i64), site);
        } else if matches!(element, Lowered::Scalar(Operand::Constant(number)) if number.bits() == 0) {
            self.emit(Statement::Allocate { to: to.into(), length, contents: Contents::Zeros, site });
            return to;
        } else {
            self.emit(Statement::Allocate { to: to.into(), length, contents: Contents::Unwritten, site });
        }
        self.fill(&to.into(), Range { from: Operand::int(0), to: length }, element, site);
        to
    }

    pub(super) fn fill(&mut self, array: &Place, range: Range, element: Lowered, site: Span) {
        // A slice is copied once here, and the elements then share that copy.
        let is_slice = matches!(&element, Lowered::Part(part) if matches!(self.part_type(part), Type::Array(_, None)));
        let element = if is_slice { self.copy(element, site) } else { element };
        self.count(range.from, range.to, site, |this, index| this.write(array.at(index), element, site));
    }

    pub(super) fn require_length(&mut self, length: Operand, wanted: Operand, site: Span) {
        self.require(length, Comparison::Equal, wanted, FailureKind::LengthMismatch, site);
    }

    pub(super) fn join(&mut self, expr: &Expr, home: Option<LocalId>) -> LocalId {
        let operands = self.operands_of_join(expr);
        self.finish_join(expr, operands, home)
    }

    pub(super) fn operands_of_join(&mut self, expr: &Expr) -> (Part, Vec<Piece>) {
        let joined = Joined::of(expr);
        let base = self.lower(joined.base);
        let base = self.hold(base, joined.additions.iter().map(|(_, addition)| *addition), expr.span).part();
        (base, self.pieces(&joined, None))
    }

    /// This can only run out of memory.
    pub(super) fn finish_join(
        &mut self,
        expr: &Expr,
        (base, mut pieces): (Part, Vec<Piece>),
        home: Option<LocalId>,
    ) -> LocalId {
        let (joined, site) = (Joined::of(expr), expr.span);
        let to = self.fresh(&expr.ty, home);
        // A whole value may turn out to be at its last use, and then its buffer grows in place.
        if expr.ty == Type::String || (base.range.is_none() && joined.base.ty == expr.ty) {
            self.write(to.into(), Lowered::Part(base), site);
            self.extend(&to.into(), pieces, site);
        } else {
            pieces.insert(0, Piece::Elements(base));
            let (lengths, length) = self.measure(&pieces);
            self.emit(Statement::Allocate { to: to.into(), length, contents: Contents::Unwritten, site });
            self.place_pieces(&to.into(), Operand::int(0), pieces, lengths, site);
        }
        to
    }

    /// `reassign PLACE as append(PLACE, v)` and its like.
    pub(super) fn join_in_place(&mut self, joined: &Joined, target: &place::Unchecked, site: Span) {
        let base = self.lower(joined.base);
        let mut array = base.clone().part().place;
        let before = self.hold(base, joined.additions.iter().map(|(_, addition)| *addition), site).part();
        let pieces = self.pieces(joined, Some(&array));
        if before.place == array {
            self.unshare_around(&array, site);
        } else {
            // An addition may have changed the place. If it did not, putting the old value back leaves it unshared.
            array = self.check_place(target).place;
            self.unshare_around(&array, site);
            self.emit(Statement::Copy { to: array.clone(), from: Source { part: before, last_use: true }, site });
        }
        self.extend(&array, pieces, site);
    }

    fn pieces(&mut self, joined: &Joined, target: Option<&Place>) -> Vec<Piece> {
        let piece = |(position, &(builtin, expr)): (usize, &(Builtin, &Expr))| {
            let value = self.lower(expr);
            let value = self.hold(value, joined.additions[position + 1..].iter().map(|(_, later)| *later), expr.span);
            let value = target.into_iter().fold(value, |value, target| self.hold_apart(value, target, expr.span));
            if builtin == Builtin::Append { Piece::Element(value) } else { Piece::Elements(value.part()) }
        };
        joined.additions.iter().enumerate().map(piece).collect()
    }

    /// The length of each piece, and their sum. All are in memory, so it cannot overflow.
    fn measure(&mut self, pieces: &[Piece]) -> (Vec<Operand>, Operand) {
        let length =
            |piece: &Piece| if let Piece::Elements(part) = piece { self.length(part) } else { Operand::int(1) };
        let lengths: Vec<_> = pieces.iter().map(length).collect();
        let total = lengths[1..].iter().fold(lengths[0], |sum, &length| self.compute(Op::Add, vec![sum, length], None));
        (lengths, total)
    }

    fn extend(&mut self, array: &Place, pieces: Vec<Piece>, site: Span) {
        let (lengths, extra) = self.measure(&pieces);
        let end = self.length(&array.clone().into());
        self.emit(Statement::Grow { array: array.clone(), extra, site });
        self.place_pieces(array, end, pieces, lengths, site);
    }

    fn place_pieces(
        &mut self,
        array: &Place,
        mut from: Operand,
        pieces: Vec<Piece>,
        lengths: Vec<Operand>,
        site: Span,
    ) {
        for (piece, length) in pieces.into_iter().zip(lengths) {
            let to = self.compute(Op::Add, vec![from, length], None);
            match piece {
                Piece::Element(value) => self.write(array.at(from), value, site),
                Piece::Elements(source) => {
                    let target = Part { place: array.clone(), range: Some(Range { from, to }) };
                    self.emit(Statement::CopyElements { to: target, from: source });
                }
            }
            from = to;
        }
    }

    /// The same value as a `ty`, which differs from its type only in which lengths are fixed.
    pub(super) fn reshape(&mut self, part: Part, ty: &Type, site: Span) -> Part {
        let had = self.part_type(&part);
        match (&had, ty) {
            _ if had == *ty => part,
            (Type::Array(from, _), Type::Array(element, fixed)) => {
                let length = self.length(&part);
                fixed.inspect(|&fixed| self.require_length(length, Operand::int(fixed as i64), site));
                if from == element {
                    return self.view(ty, part).into();
                }
                let (source, to) = (self.as_place(part), Place::from(self.temporary(ty)));
                if fixed.is_none() {
                    self.emit(Statement::Allocate { to: to.clone(), length, contents: Contents::Unwritten, site });
                }
                self.count(Operand::int(0), length, site, |this, index| {
                    this.scope(|this| {
                        let value = this.reshape(source.at(index).into(), element, site);
                        this.write(to.at(index), Lowered::Part(value), site);
                    });
                });
                to.into()
            }
            (Type::Result(_), Type::Result(payload)) => {
                let (code, to) = (self.error_code(&part.place), self.temporary(ty));
                let condition = self.compute(Op::Compare(Comparison::Equal), vec![code, Operand::int(0)], None);
                let then = self.collect(|this| {
                    let payload = this.reshape(part.place.join(Projection::Payload).into(), payload, site);
                    this.emit(Statement::Ok { to, payload: Input::Source(payload.into()), site });
                });
                self.emit(Statement::If { condition, then, otherwise: vec![Statement::Err { to, code }] });
                to.into()
            }
            _ => unreachable!("{had:?} cannot become {ty:?}"),
        }
    }
}
