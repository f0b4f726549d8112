//! Operators, and the element-by-element rule that they share with the numeric builtins.

use super::checker::{Checker, Outcome, Reported, all};
use super::operand::{Form, Guess, Operand, Operation, is_mask, leaf, rank, unequal_lengths, with_leaf};
use super::tree::{Argument, Builtin, Expr, ExprKind};
use crate::diagnostic::Diagnostic;
use crate::model::{Comparison, Op, Scalar, Type};
use crate::source::Span;
use crate::syntax::ast::Prefix;
use crate::syntax::token::Operator;

/// The scalars that an operation takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Numbers,
    Integers,
    /// Integers or bools.
    Bits,
    Bools,
    /// Numbers or bools.
    Scalars,
    /// Numbers, with an integer taken as a `float`.
    Real,
    Floats,
}

impl Domain {
    pub(super) fn admits(self, ty: &Type) -> bool {
        match (self, ty.element().unwrap_or(ty)) {
            (_, Type::Nothing) => true,
            (_, Type::Scalar(Scalar::Bool)) => matches!(self, Self::Bits | Self::Bools | Self::Scalars),
            (Self::Numbers | Self::Real | Self::Scalars, Type::Scalar(_)) => true,
            (Self::Integers | Self::Bits, Type::Scalar(scalar)) => scalar.is_integer(),
            (Self::Floats, Type::Scalar(scalar)) => scalar.is_float(),
            _ => false,
        }
    }

    pub(super) fn plural(self) -> &'static str {
        match self {
            Self::Numbers | Self::Real => "numbers",
            Self::Integers => "integers",
            Self::Bits => "integers or bools",
            Self::Bools => "bools",
            Self::Scalars => "numbers or bools",
            Self::Floats => "floats",
        }
    }
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, prefix: Prefix, sign: Span, operand: Operand, span: Span) -> Outcome<Operand> {
        let guess = self.guess(&operand)?;
        let respell = |meant: &str, purpose: &str| {
            let message = format!("`{}` does not take {}", self.text(sign), self.describe(&guess.ty, span));
            Diagnostic::error(span, message).help(format!("`{meant}` {purpose}")).edit(sign, meant)
        };
        let (op, domain) = match prefix {
            Prefix::Not if Domain::Integers.admits(&guess.ty) => {
                return Err(self.error(respell("~", "flips an integer's bits")));
            }
            Prefix::Complement if guess.ty == Type::BOOL || is_mask(&guess.ty) => {
                return Err(self.error(respell("!", "negates a `bool`")));
            }
            Prefix::Not if is_mask(&guess.ty) => (Op::Not, Domain::Bools),
            Prefix::Not => {
                return Ok(Operand::new(
                    ExprKind::Op(Op::Not, vec![self.coerce(operand, &Type::BOOL)?]),
                    Type::BOOL,
                    span,
                ));
            }
            Prefix::Negate => (Op::Negate, Domain::Numbers),
            Prefix::Complement => (Op::Not, Domain::Integers),
        };
        let operation = self.elementwise(op, domain, sign, vec![operand])?;
        self.open_if_literal(operation, span)
    }

    pub(super) fn binary(
        &mut self,
        left: Operand,
        operator: Operator,
        sign: Span,
        right: Operand,
        span: Span,
    ) -> Outcome<Operand> {
        let Some(op) = operator.arithmetic() else {
            if let Operator::Compare(comparison) = operator {
                return self.comparison(left, comparison, sign, right, span).map(Operand::Typed);
            }
            if is_mask(&self.guess(&left)?.ty) && is_mask(&self.guess(&right)?.ty) {
                let meant = if operator == Operator::And { "&" } else { "|" };
                let error = Diagnostic::error(span, format!("`{}` does not take arrays", self.text(sign)));
                return Err(self.error(error.help(format!("`{meant}` works element by element")).edit(sign, meant)));
            }
            let [left, right] = [left, right].map(|operand| self.coerce(operand, &Type::BOOL).map(Box::new));
            let kind =
                if operator == Operator::And { ExprKind::And(left?, right?) } else { ExprKind::Or(left?, right?) };
            return Ok(Operand::new(kind, Type::BOOL, span));
        };
        if op == Op::Add && (self.guess(&left)?.ty == Type::String || self.guess(&right)?.ty == Type::String) {
            let arguments = all([left, right].map(|operand| self.coerce(operand, &Type::String).map(Argument::Value)))?;
            return Ok(Operand::new(ExprKind::Builtin(Builtin::Concat, arguments), Type::String, span));
        }
        let domain = if matches!(op, Op::And | Op::Or | Op::Xor) {
            Domain::Bits
        } else if matches!(op, Op::ShiftLeft | Op::ShiftRight) {
            Domain::Integers
        } else {
            Domain::Numbers
        };
        let operation = self.elementwise(op, domain, sign, vec![left, right])?;
        self.open_if_literal(operation, span)
    }

    pub(super) fn open_if_literal(&mut self, operation: Operation, span: Span) -> Outcome<Operand> {
        if operation.guess.firm {
            return self.finish_operation(operation, span).map(Operand::Typed);
        }
        Ok(Operand::Open(Form::Operation(Box::new(operation)), span))
    }

    /// Finishes an operation in the type that its operands have in common.
    pub(super) fn finish_operation(&mut self, operation: Operation, span: Span) -> Outcome<Expr> {
        let guess = if operation.guess.firm { operation.guess.clone() } else { operation.guess.clone().widened() };
        self.known(&guess, span)?;
        self.operation(operation, leaf(&guess.ty).scalar().ok_or(Reported)?, span)
    }

    /// Checks the operands of what is called `name` against each other.
    pub(super) fn elementwise(
        &mut self,
        op: Op,
        domain: Domain,
        name: Span,
        operands: Vec<Operand>,
    ) -> Outcome<Operation> {
        let mut guessed = Vec::with_capacity(operands.len());
        for (position, operand) in operands.into_iter().enumerate() {
            let guess = self.guess(&operand)?;
            if op == Op::Select && position == 0 && !Domain::Bools.admits(&guess.ty) {
                return Err(self.refuse_operand(
                    name,
                    "a `bool` or an array of bools first",
                    &guess.ty,
                    operand.span(),
                ));
            }
            if !domain.admits(&guess.ty) {
                return Err(self.refuse_operand(name, domain.plural(), &guess.ty, operand.span()));
            }
            guessed.push((operand, guess));
        }

        let mut shape: Option<(Option<u64>, Span)> = None;
        for (operand, guess) in &guessed {
            match (shape, &guess.ty) {
                (Some((Some(first), at)), &Type::Array(_, Some(second))) if first != second => {
                    return Err(self.unequal_arrays((at, first), (operand.span(), second)));
                }
                (None | Some((None, _)), &Type::Array(_, length)) => shape = Some((length, operand.span())),
                _ => {}
            }
        }

        let has_count = matches!(op, Op::ShiftLeft | Op::ShiftRight | Op::RotateLeft | Op::RotateRight);
        let count = if has_count { guessed.pop().map(|count| self.settle(count.0)).transpose()? } else { None };
        let mask = (op == Op::Select).then(|| guessed.remove(0));
        let mask = mask.map(|(mask, guess)| self.with_elements(mask, &guess, Scalar::Bool)).transpose()?;
        let mut common = Guess::UNKNOWN;
        for (operand, guess) in &guessed {
            let mut scalar = guess.with_type(leaf(&guess.ty).clone());
            if domain == Domain::Real && scalar.ty.scalar().is_some_and(Scalar::is_integer) {
                scalar.ty = Type::Scalar(Scalar::F64);
            }
            let Some(joined) = common.join(&scalar) else {
                let first = (guessed[0].0.span(), &with_leaf(&guessed[0].1.ty, common.ty));
                return Err(self.no_common_type("operands", first, (operand.span(), &guess.ty)));
            };
            common = joined;
        }
        if let Some((length, _)) = shape {
            common.ty = Type::array(common.ty, length);
        }
        Ok(Operation { op, mask, operands: guessed, count, guess: common })
    }

    /// Reports that what is called `name` takes only `wanted`.
    pub(super) fn refuse_operand(&mut self, name: Span, wanted: &str, found: &Type, span: Span) -> Reported {
        let found_name = self.describe(found, span);
        let error = Diagnostic::error(span, format!("`{}` takes {wanted}, not {found_name}", self.text(name)));
        let error = error.label(format!("this is {found_name}"));
        self.error(if matches!(found, Type::Result(_)) {
            error.help("take the payload with `unwrap`, once `is_ok` says that there is one")
        } else if rank(found) > 1 && leaf(found).scalar().is_some() {
            error.note("operations work element by element only on arrays of one dimension")
        } else {
            error
        })
    }

    fn unequal_arrays(&mut self, first: (Span, u64), second: (Span, u64)) -> Reported {
        let error =
            Diagnostic::error(second.0, format!("these arrays have different lengths: {} and {}", first.1, second.1));
        self.error(
            error
                .label(format!("this has length {}", second.1))
                .related(first.0, format!("this has length {}", first.1)),
        )
    }

    fn comparison(
        &mut self,
        left: Operand,
        comparison: Comparison,
        sign: Span,
        right: Operand,
        span: Span,
    ) -> Outcome<Expr> {
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let types = [self.guess(&left)?.ty, self.guess(&right)?.ty];
        // `==` between two arrays compares them whole.
        let has_array = types.iter().any(|ty| rank(ty) > 0);
        if has_array && (!is_equality || types.iter().any(|ty| ty.scalar().is_some())) {
            let domain = if is_equality { Domain::Scalars } else { Domain::Numbers };
            let operation = self.elementwise(Op::Compare(comparison), domain, sign, vec![left, right])?;
            return self.finish_operation(operation, span);
        }
        let left_span = left.span();
        let [left, right] = self.comparable(left, right, span)?;
        let kind = if left.ty.scalar().is_some_and(|scalar| is_equality || scalar != Scalar::Bool) {
            ExprKind::Op(Op::Compare(comparison), vec![left, right])
        } else if is_equality || left.ty == Type::String {
            ExprKind::Compare(comparison, Box::new(left), Box::new(right))
        } else {
            return Err(self.refuse_operand(sign, "numbers or strings", &left.ty, left_span));
        };
        Ok(Expr { kind, ty: Type::BOOL, span })
    }

    /// Two values in one type in which they can be tested for equality.
    pub(super) fn comparable(&mut self, left: Operand, right: Operand, span: Span) -> Outcome<[Expr; 2]> {
        let (a, b) = (self.guess(&left)?, self.guess(&right)?);
        // Beside a result that has an error of its own, `ok` makes another of those.
        let is_comparable = a.join(&b).is_some_and(|common| !self.measure(&common.ty).holds_result);
        if let Some((operand, guess)) =
            [(&left, &a), (&right, &b)].iter().find(|side| !is_comparable && self.measure(&side.1.ty).holds_result)
        {
            return Err(self.refuse_result("compared", &guess.ty, operand.span()));
        }
        let Some(mut common) = a.join(&b) else {
            if matches!(left, Operand::Typed(Expr { kind: ExprKind::Op(Op::Compare(_), _), .. }))
                && b.ty.scalar().is_some()
            {
                let error = Diagnostic::error(span, "comparisons do not chain: the first gives a `bool`");
                return Err(self.error(error.help("join two comparisons with `&&`")));
            }
            return Err(self.no_common_type("operands", (left.span(), &a.ty), (right.span(), &b.ty)));
        };
        if let Some((m, n)) = unequal_lengths(&a.ty, &b.ty) {
            return Err(self.unequal_arrays((left.span(), m), (right.span(), n)));
        }
        if !common.firm {
            common = common.widened();
        }
        self.known(&common, span)?;
        let [left, right] = [(left, a), (right, b)].map(|(operand, guess)| match leaf(&common.ty).scalar() {
            Some(scalar) if rank(&common.ty) == 1 && rank(&guess.ty) == 1 => {
                let widened = self.with_elements(operand, &guess, scalar)?;
                self.convert(widened, &common.ty)
            }
            _ => self.coerce(operand, &common.ty),
        });
        Ok([left?, right?])
    }

    /// Reports that a value which is or holds a `result` cannot be compared or shown.
    pub(super) fn refuse_result(&mut self, participle: &str, ty: &Type, span: Span) -> Reported {
        let message = if matches!(ty, Type::Result(_)) {
            format!("a `result` cannot be {participle}")
        } else {
            format!("{} cannot be {participle}, because it holds a `result`", self.describe(ty, span))
        };
        self.error(
            Diagnostic::error(span, message).help("look inside a result with `is_ok`, `unwrap` and `error_message`"),
        )
    }
}
