//! Expressions that may still take their type from their context, and the rules for a common type.

use std::borrow::Borrow;
use std::sync::Arc;

use super::checker::{Checker, Outcome, Reported};
use super::construct::Construction;
use super::tree::{Expr, ExprKind, FunctionId, Statement};
use crate::diagnostic::Diagnostic;
use crate::model::{Number, Op, Scalar, Type, integer_scalar};
use crate::source::Span;
use crate::syntax::ast::Numeral;

/// A checked expression, as far as it can be checked without its context.
pub(super) enum Operand {
    Typed(Expr),
    Open(Form, Span),
}

pub(super) enum Form {
    /// With its default type.
    Integer(i128, Scalar),
    /// As each float type, and with its default type.
    Float(f64, f32, Scalar),
    Operation(Box<Operation>),
    Array(Vec<Operand>),
    Numbers(Arc<Vec<(Numeral, Span)>>),
    Repeat(Box<Operand>, Box<Expr>),
    If(Vec<(Expr, Operand)>, Box<Operand>),
    Ok(Box<Operand>),
    Construction(Box<Construction>),
    /// Statements, and then a value unless they never finish.
    Block(Vec<Statement>, Option<Box<Operand>>),
    /// A branch that never finishes: `fail`, or this function, and its one argument.
    Never(Option<FunctionId>, Box<Expr>),
}

/// An operation on scalars or element by element, before its operands have their common type.
pub(super) struct Operation {
    pub op: Op,
    /// The first argument of `select`, which keeps its own type.
    pub mask: Option<Expr>,
    pub operands: Vec<(Operand, Guess)>,
    /// The count of a shift or a rotation, which keeps its own type.
    pub count: Option<Expr>,
    /// The operands' common scalar, in the shape of the result.
    pub guess: Guess,
}

/// The type that an operand has if its context asks for none.
#[derive(Clone)]
pub(super) struct Guess {
    /// Its leaf is [`Type::Nothing`] where there is no telling, as in `[]`.
    pub ty: Type,
    /// Whether the leaf comes from something other than literals.
    pub firm: bool,
    /// The least and the greatest of its integer literals, and 0.
    pub literals: (i128, i128),
}

impl Operand {
    pub(super) fn new(kind: ExprKind, ty: Type, span: Span) -> Self {
        Self::Typed(Expr { kind, ty, span })
    }

    /// A number that acts as a literal.
    pub(super) fn literal(number: Number, span: Span) -> Self {
        let form = match number.ty() {
            ty if ty.is_float() => Form::Float(number.as_float(), number.as_float() as f32, ty),
            ty => Form::Integer(number.as_integer(), ty),
        };
        Self::Open(form, span)
    }

    /// An element of [`Form::Numbers`].
    pub(super) fn numeral(&(number, span): &(Numeral, Span)) -> Self {
        let form = match number {
            Numeral::Signed(value) => Form::Integer(value.into(), Scalar::I64),
            Numeral::Unsigned(value) => Form::Integer(value.into(), Scalar::I64),
            Numeral::Float(double, single) => Form::Float(double, single, Scalar::F64),
        };
        Self::Open(form, span)
    }

    pub(super) fn span(&self) -> Span {
        match self {
            Self::Typed(expr) => expr.span,
            Self::Open(_, span) => *span,
        }
    }

    /// Makes a bare literal that is too large for `int` a `u64`.
    pub(super) fn or_unsigned(self) -> Self {
        if let Self::Open(Form::Integer(value, _), span) = self
            && value > Scalar::I64.greatest()
        {
            Self::Open(Form::Integer(value, Scalar::U64), span)
        } else {
            self
        }
    }
}

impl Guess {
    pub(super) const UNKNOWN: Self = Self { ty: Type::Nothing, firm: false, literals: (0, 0) };

    pub(super) fn firm(ty: Type) -> Self {
        Self { ty, firm: true, literals: (0, 0) }
    }

    pub(super) fn with_type(&self, ty: Type) -> Self {
        Self { ty, ..*self }
    }

    /// The common type of two operands.
    pub(super) fn join(&self, other: &Self) -> Option<Self> {
        // A record that is not firm can still take other generic arguments, and `ok` makes either kind of result.
        let records = |a: &Type, b: &Type| match (a, b) {
            (Type::Record(_), Type::Result(_)) => Some(a.clone()),
            (Type::Result(_), Type::Record(_)) => Some(b.clone()),
            (Type::Record(_), Type::Record(_)) if !other.firm => Some(a.clone()),
            (Type::Record(_), Type::Record(_)) if !self.firm => Some(b.clone()),
            _ => None,
        };
        let ty = join_types(&self.ty, &other.ty, &records, &|a, b| match (self.firm, other.firm) {
            _ if a == Scalar::Bool || b == Scalar::Bool => None,
            (true, true) => common(a, b),
            (true, false) if a.is_float() || b.is_integer() => Some(a),
            (false, true) if b.is_float() || a.is_integer() => Some(b),
            (true, false) | (false, true) => common(a, b),
            // Among literals, a float wins, and then a constant's own default.
            (false, false) if a.is_float() != b.is_float() => Some(if a.is_float() { a } else { b }),
            (false, false) if matches!(a, Scalar::I64 | Scalar::F64) => Some(b),
            (false, false) if matches!(b, Scalar::I64 | Scalar::F64) => Some(a),
            (false, false) => common(a, b).or(Some(Scalar::U64)),
        })?;
        let literals = (self.literals.0.min(other.literals.0), self.literals.1.max(other.literals.1));
        Some(Self { ty, firm: self.firm || other.firm, literals })
    }

    pub(super) fn literals_fit(&self, ty: Scalar) -> bool {
        ty.least() <= self.literals.0 && self.literals.1 <= ty.greatest()
    }

    /// Makes it `int` if only that holds the literals. It is for where no context binds them, as in `[byte, 300]`.
    pub(super) fn widened(self) -> Self {
        match leaf(&self.ty).scalar() {
            Some(ty)
                if ty.is_integer()
                    && !self.literals_fit(ty)
                    && (!self.firm || widens(ty, Scalar::I64))
                    && self.literals_fit(Scalar::I64) =>
            {
                self.with_type(with_leaf(&self.ty, Type::INT))
            }
            _ => self,
        }
    }
}

impl Checker<'_> {
    pub(super) fn guess(&mut self, operand: &Operand) -> Outcome<Guess> {
        let form = match operand {
            Operand::Typed(expr) => return Ok(Guess::firm(expr.ty.clone())),
            Operand::Open(form, _) => form,
        };
        let around = |inner: Guess, wrap: &dyn Fn(Type) -> Type| inner.with_type(wrap(inner.ty.clone()));
        Ok(match form {
            &Form::Integer(value, ty) => {
                Guess { ty: Type::Scalar(ty), firm: false, literals: (value.min(0), value.max(0)) }
            }
            &Form::Float(_, _, ty) => Guess::UNKNOWN.with_type(Type::Scalar(ty)),
            Form::Operation(operation) => operation.guess.clone(),
            Form::Array(elements) => {
                around(self.common_guess(elements, "elements")?, &|ty| Type::array(ty, Some(elements.len() as u64)))
            }
            Form::Numbers(numbers) => {
                let element = self.common_guess(numbers.iter().map(Operand::numeral), "elements")?;
                around(element, &|ty| Type::array(ty, Some(numbers.len() as u64)))
            }
            Form::Repeat(value, _) => around(self.guess(value)?, &|ty| Type::array(ty, None)),
            Form::If(arms, last) => self.common_guess(arms.iter().map(|arm| &arm.1).chain([&**last]), "branches")?,
            Form::Ok(payload) => around(self.guess(payload)?, &|ty| Type::Result(Arc::new(ty))),
            Form::Construction(construction) => self.guess_construction(construction, operand.span())?,
            Form::Block(_, Some(value)) => self.guess(value)?,
            Form::Never(..) | Form::Block(_, None) => Guess::UNKNOWN,
        })
    }

    pub(super) fn common_guess(
        &mut self,
        operands: impl IntoIterator<Item = impl Borrow<Operand>>,
        plural: &str,
    ) -> Outcome<Guess> {
        let (mut common, mut source) = (Guess::UNKNOWN, None);
        for operand in operands {
            let (guess, span) = (self.guess(operand.borrow())?, operand.borrow().span());
            let Some(joined) = common.join(&guess) else {
                return Err(self.no_common_type(plural, (source.unwrap_or(span), &common.ty), (span, &guess.ty)));
            };
            if joined.ty != common.ty {
                source = Some(span);
            }
            common = joined;
        }
        Ok(common.widened())
    }

    pub(super) fn no_common_type(&mut self, plural: &str, first: (Span, &Type), second: (Span, &Type)) -> Reported {
        let [a, b] = [first, second].map(|(span, ty)| self.describe(ty, span));
        let error = Diagnostic::error(second.0, format!("these {plural} have no common type: {a} and {b}"));
        let error = error.label(format!("this is {b}")).related(first.0, format!("this is {a}"));
        let unsigned = Type::Scalar(Scalar::U64);
        self.error(match [leaf(first.1), leaf(second.1)] {
            [x, y] | [y, x] if *x == unsigned && y.scalar().is_some_and(Scalar::is_signed) => {
                let signed = if *leaf(first.1) == unsigned { second.0 } else { first.0 };
                let error = error.note("no integer type holds every value of both").help("convert one of them");
                error.edit(signed.at_start(), "u64(").edit(signed.at_end(), ")")
            }
            _ => error,
        })
    }
}

/// Whether a value of one type becomes the other by itself.
pub(super) fn widens(from: Scalar, to: Scalar) -> bool {
    match to {
        _ if from == to => true,
        _ if from == Scalar::Bool => false,
        Scalar::F64 => true,
        Scalar::F32 => from.is_integer() && from.bits() <= 16,
        integer_scalar!() | Scalar::Bool => {
            from.is_integer() && to.least() <= from.least() && from.greatest() <= to.greatest()
        }
    }
}

/// The narrowest type to which both widen, which is an integer type if both are.
fn common(a: Scalar, b: Scalar) -> Option<Scalar> {
    use Scalar::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let candidates: &[_] =
        if a.is_float() || b.is_float() { &[F32, F64] } else { &[U8, I8, U16, I16, U32, I32, U64, I64] };
    candidates.iter().copied().find(|&to| widens(a, to) && widens(b, to))
}

fn join_types(
    a: &Type,
    b: &Type,
    others: &dyn Fn(&Type, &Type) -> Option<Type>,
    scalars: &dyn Fn(Scalar, Scalar) -> Option<Scalar>,
) -> Option<Type> {
    match (a, b) {
        (Type::Nothing, known) | (known, Type::Nothing) => Some(known.clone()),
        (Type::Array(a, m), Type::Array(b, n)) => {
            Some(Type::array(join_types(a, b, others, scalars)?, m.filter(|_| m == n)))
        }
        (Type::Result(a), Type::Result(b)) => Some(Type::Result(Arc::new(join_types(a, b, others, scalars)?))),
        (Type::Scalar(a), Type::Scalar(b)) if a != b => scalars(*a, *b).map(Type::Scalar),
        _ if a == b => Some(a.clone()),
        _ => others(a, b),
    }
}

/// What is left of a type without its arrays and results.
pub(super) fn leaf(mut ty: &Type) -> &Type {
    while let Type::Array(inner, _) | Type::Result(inner) = ty {
        ty = inner;
    }
    ty
}

pub(super) fn with_leaf(ty: &Type, new: Type) -> Type {
    match ty {
        Type::Array(element, length) => Type::array(with_leaf(element, new), *length),
        Type::Result(payload) => Type::Result(Arc::new(with_leaf(payload, new))),
        Type::Nothing | Type::Scalar(_) | Type::String | Type::Record(_) => new,
    }
}

/// Whether a type is a one-dimensional array of bools.
pub(super) fn is_mask(ty: &Type) -> bool {
    ty.element() == Some(&Type::BOOL)
}

/// How many arrays deep a type is.
pub(super) fn rank(ty: &Type) -> usize {
    std::iter::successors(ty.element(), |ty| ty.element()).count()
}

/// The first two fixed lengths that differ, at any depth.
pub(super) fn unequal_lengths(a: &Type, b: &Type) -> Option<(u64, u64)> {
    match (a, b) {
        (Type::Array(_, Some(m)), Type::Array(_, Some(n))) if m != n => Some((*m, *n)),
        (Type::Array(a, _), Type::Array(b, _)) | (Type::Result(a), Type::Result(b)) => unequal_lengths(a, b),
        _ => None,
    }
}

/// Whether two types are the same but for their lengths.
pub(super) fn same_but_lengths(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Array(a, _), Type::Array(b, _)) | (Type::Result(a), Type::Result(b)) => same_but_lengths(a, b),
        _ => a == b,
    }
}
