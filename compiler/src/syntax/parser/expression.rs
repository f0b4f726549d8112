//! Expressions.

use super::types::LESS;
use super::{Parser, Records};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::Comparison;
use crate::source::Span;
use crate::syntax::ast::{Applied, Argument, Expr, ExprKind, Extent, Numeral, Path, Prefix};
use crate::syntax::literal;
use crate::syntax::token::{Kind, Operator, Role, sign, statement_word};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Expr {
        self.binary(0)
    }

    /// An expression that ends its statement. If anything is amiss, its type is not to be trusted.
    pub(super) fn whole_value(&mut self) -> Expr {
        let value = self.expression();
        if !self.lost && matches!(self.kind(0), Kind::Newline | Kind::CloseBrace | Kind::Semicolon | Kind::End) {
            return value;
        }
        let span = value.span;
        Expr::new(ExprKind::Error(Some(Box::new(value))), span)
    }

    /// An expression that a block follows.
    pub(super) fn condition(&mut self) -> Expr {
        let outer = std::mem::replace(&mut self.records, Records::Forbidden);
        let condition = self.expression();
        self.records = outer;
        condition
    }

    pub(super) fn node(&mut self, kind: ExprKind, start: Span) -> Expr {
        let expr = Expr::new(kind, self.since(start));
        self.tallest = self.tallest.max(expr.height);
        if expr.height as usize > limits::CHAIN {
            let message = format!("this expression chains more than the limit of {} operations", limits::CHAIN);
            self.abandon(
                Diagnostic::error(self.previous, message).help("split it with variables, or use an array and a loop"),
            );
        }
        expr
    }

    fn binary(&mut self, looser: u8) -> Expr {
        let mut left = self.unary();
        loop {
            let (operator, spelling) = match (self.kind(0), self.foreign_operator()) {
                (Kind::Binary(operator), _) => (operator, None),
                (Kind::Equals, _) if self.records == Records::Forbidden => {
                    (Operator::Compare(Comparison::Equal), Some("=="))
                }
                (_, Some((operator, spelling))) => (operator, Some(spelling)),
                _ => return left,
            };
            if operator.precedence() <= looser {
                return left;
            }
            let sign = self.peek().span;
            match spelling {
                Some(spelling) => self.respell(spelling, "in a condition"),
                None => drop(self.bump()),
            }
            self.eat(Kind::Newline);
            let (start, right) = (left.span, self.binary(operator.precedence()));
            left = self.node(ExprKind::Binary(Box::new(left), operator, sign, Box::new(right)), start);
        }
    }

    pub(super) fn unary(&mut self) -> Expr {
        let prefix = if self.kind(0) == Kind::Binary(Operator::Subtract) {
            Prefix::Negate
        } else if self.kind(0) == Kind::Bang {
            Prefix::Not
        } else if self.kind(0) == Kind::Tilde {
            Prefix::Complement
        } else if self.kind(0) == Kind::Name
            && self.word(0) == "not"
            && self.kind(1) == Kind::Name
            && self.word(1) != "step"
        {
            let word = self.peek().span.to(self.tokens[self.index(1)].span.at_start());
            self.habit(word, "!", "chuchu writes `!`, not `not`");
            Prefix::Not
        } else {
            return self.postfix();
        };
        let sign = self.bump_as(Role::Prefix);
        let is_signed_literal = prefix == Prefix::Negate && matches!(self.kind(0), Kind::Number | Kind::Character);
        let operand = self.nested(self.newlines, self.records, Self::unary);
        let kind = if let ExprKind::Integer(value) = operand.kind
            && is_signed_literal
        {
            ExprKind::Integer(-value)
        } else if let ExprKind::Float(double, single) = operand.kind
            && is_signed_literal
        {
            ExprKind::Float(-double, -single)
        } else {
            ExprKind::Unary(prefix, sign, Box::new(operand))
        };
        self.node(kind, sign)
    }

    pub(super) fn postfix(&mut self) -> Expr {
        let mut base = self.primary();
        loop {
            let start = base.span;
            let kind = if self.kind(0) == Kind::Dot {
                self.bump();
                let field = self.name("the name of a field");
                let is_qualified =
                    matches!(&base.kind, ExprKind::Field(owner, _) if matches!(owner.kind, ExprKind::Name(_)));
                let member = ExprKind::Field(Box::new(base), field);
                if self.kind(0) != Kind::OpenParen {
                    member
                } else if is_qualified {
                    ExprKind::Construct(Box::new(self.node(member, start)), self.arguments())
                } else {
                    self.fail(super::super::no_methods(field, self.slice(field)));
                    member
                }
            } else if self.kind(0) == Kind::Question {
                let sign = self.bump_as(Role::Postfix);
                if self.kind(0).is_atom() && self.word(0) != "step" && !self.at_line_start() {
                    let error = Diagnostic::error(sign, "`?` passes an error on, and does not choose");
                    self.fail(error.help("choose with `if c { a } else { b }`"));
                }
                ExprKind::Try(Box::new(base))
            } else if self.kind(0) == Kind::OpenBracket {
                self.bracketed(Role::Postfix, |parser| parser.index_or_slice(Box::new(base)))
            } else {
                return base;
            };
            base = self.node(kind, start);
        }
    }

    fn index_or_slice(&mut self, base: Box<Expr>) -> ExprKind {
        match (self.extent(), self.eat(Kind::Comma)) {
            (rows, true) => ExprKind::Cells(base, Box::new([rows, self.extent()])),
            (Extent::At(index), false) => ExprKind::Index(base, Box::new(index)),
            (Extent::Range(from, to), false) => ExprKind::Slice(base, from.map(Box::new), to.map(Box::new)),
        }
    }

    fn extent(&mut self) -> Extent {
        let from = (self.kind(0) != Kind::DotDot).then(|| self.expression());
        match (from, self.eat(Kind::DotDot)) {
            (Some(index), false) => Extent::At(index),
            (from, _) => Extent::Range(
                from,
                (!matches!(self.kind(0), Kind::CloseBracket | Kind::Comma)).then(|| self.expression()),
            ),
        }
    }

    fn primary(&mut self) -> Expr {
        let start = self.peek().span;
        let kind = match self.kind(0) {
            Kind::Name if self.at_match() => ExprKind::Match(self.choice(|parser, _| parser.branch())),
            Kind::Name => self.named(),
            Kind::Bytes => self.literal(literal::bytes),
            Kind::Number => self.literal(literal::number),
            Kind::Character => self.literal(literal::character),
            Kind::String => self.literal(|text, span| literal::string(text, span).map(ExprKind::String)),
            kind @ (Kind::True | Kind::False) => {
                self.bump();
                ExprKind::Bool(kind == Kind::True)
            }
            Kind::OpenParen => {
                let inner = self.bracketed(Role::Plain, Self::expression);
                return Expr { span: self.since(start), ..inner };
            }
            Kind::OpenBracket => self.bracketed(Role::Plain, Self::array),
            Kind::If => self.if_expression(),
            Kind::Err => self.err(),
            statement_word!()
            | sign!()
            | Kind::Newline
            | Kind::Invalid
            | Kind::End
            | Kind::As
            | Kind::Be
            | Kind::Else
            | Kind::Module
            | Kind::CloseParen
            | Kind::CloseBracket
            | Kind::OpenBrace
            | Kind::CloseBrace => {
                self.expected("a value");
                return Expr::new(ExprKind::Error(None), self.previous.at_end());
            }
        };
        self.node(kind, start)
    }

    fn literal(&mut self, value: impl FnOnce(&str, Span) -> Result<ExprKind, Box<Diagnostic>>) -> ExprKind {
        let span = self.bump();
        value(self.slice(span), span).unwrap_or_else(|error| {
            self.report(*error);
            ExprKind::Error(None)
        })
    }

    /// A variable, a call, a record literal, or a variant of an enum whose generic arguments are stated.
    fn named(&mut self) -> ExprKind {
        let first = self.bump();
        let is_qualified = self.kind(0) == Kind::Dot && self.kind(1) == Kind::Name;
        let after = if is_qualified { 2 } else { 0 };
        let path = match is_qualified {
            true => Path { qualifier: Some(first), name: self.tokens[self.index(1)].span },
            false => Path { qualifier: None, name: first },
        };
        if self.kind(after) != Kind::OpenParen && !self.opens_record_literal(after) && !self.opens_generics(path, after)
        {
            return ExprKind::Name(first);
        }
        (0..after).for_each(|_| _ = self.bump());
        let mut path = Box::new(Applied { path, arguments: self.generic_arguments() });
        if self.kind(0) == Kind::Dot && is_qualified {
            let error = Diagnostic::error(self.since(first), "an imported enum takes its arguments from its context");
            self.fail(error.help("state the type on a variable, with `assign name: TYPE as ...`"));
            return ExprKind::Error(None);
        } else if self.eat(Kind::Dot) {
            path.path = Path { qualifier: Some(first), name: self.name("the name of a variant") };
            return ExprKind::Call(path, if self.kind(0) == Kind::OpenParen { self.arguments() } else { Vec::new() });
        } else if self.kind(0) == Kind::OpenParen {
            return ExprKind::Call(path, self.arguments());
        } else if self.kind(0) != Kind::OpenBrace {
            self.expected("`(`");
            return ExprKind::Error(None);
        }
        let fields = self.fields(Self::expression);
        if self.records == Records::Forbidden {
            let span = self.since(first);
            let error = Diagnostic::error(span, "a record literal before a block needs parentheses").help("add them");
            self.report(error.edit(span.at_start(), "(").edit(span.at_end(), ")"));
        }
        ExprKind::Record(path, fields)
    }

    fn opens_record_literal(&self, ahead: usize) -> bool {
        if self.kind(ahead) != Kind::OpenBrace {
            return false;
        }
        // No block starts with `NAME:`, so that is a record literal even where one is forbidden.
        let first = ahead + 1 + usize::from(self.kind(ahead + 1) == Kind::Newline);
        self.records == Records::Allowed
            || (self.kind(first) == Kind::Name
                && self.kind(first + 1) == Kind::Colon
                && self.kind(first + 2) != Kind::Colon)
    }

    fn arguments(&mut self) -> Vec<Argument> {
        self.bracketed(Role::Postfix, |parser| parser.list(Vec::new(), Self::argument))
    }

    fn argument(&mut self) -> Argument {
        let inout = self.inout();
        Argument { inout, value: self.expression() }
    }

    /// The word `inout`, if it comes next and a name follows it.
    pub(super) fn inout(&mut self) -> Option<Span> {
        if self.kind(0) == Kind::Binary(Operator::BitAnd) && self.word(1) == "mut" {
            let span = self.bump().to(self.bump());
            self.habit(span, "inout", "chuchu writes `inout`, not `&mut`");
            return Some(span);
        }
        (self.word(0) == "inout" && self.kind(1) == Kind::Name).then(|| self.bump())
    }

    fn array(&mut self) -> ExprKind {
        if self.kind(0) == Kind::CloseBracket {
            return ExprKind::Array(Vec::new());
        }
        let first = self.expression();
        if self.eat(Kind::Semicolon) {
            return ExprKind::Repeat(Box::new(first), Box::new(self.expression()));
        }
        // Each element goes to `numbers` until one is not a number.
        let (mut numbers, mut others) = (Vec::new(), Vec::new());
        let mut add = |element: Expr| match Numeral::of(&element.kind).filter(|_| others.is_empty()) {
            Some(number) => numbers.push((number, element.span)),
            None => others.push(element),
        };
        self.list(vec![add(first)], |parser| add(parser.expression()));
        if others.is_empty() {
            numbers.shrink_to_fit();
            return ExprKind::Numbers(numbers.into());
        }
        others.splice(..0, numbers.into_iter().map(|(number, span)| Expr::new(number.kind(), span)));
        others.shrink_to_fit();
        ExprKind::Array(others)
    }

    fn err(&mut self) -> ExprKind {
        self.bump();
        let payload = (self.kind(0) == LESS).then(|| self.angled(|parser| Box::new(parser.ty())));
        if self.kind(0) != Kind::OpenParen {
            self.expected(if payload.is_some() { "`(` and an error code" } else { "`(` and an error" });
            return ExprKind::Error(None);
        }
        let code = self.bracketed(Role::Postfix, |parser| {
            let code = parser.expression();
            parser.eat(Kind::Comma);
            code
        });
        ExprKind::Err(payload, Box::new(code))
    }

    fn if_expression(&mut self) -> ExprKind {
        let word = self.bump();
        let mut arms = Vec::new();
        loop {
            arms.push((self.nested(self.newlines, Records::Forbidden, Self::expression), self.branch()));
            if !self.eat_else() {
                let error = Diagnostic::error(word, "an `if` that gives a value needs an `else`");
                self.fail(error.help("add `else { ... }` with the value for the other case"));
            }
            if !self.eat(Kind::If) {
                return ExprKind::If(arms, Box::new(self.branch()));
            }
        }
    }

    /// An `else`, which may stand on a later line.
    pub(super) fn eat_else(&mut self) -> bool {
        if self.kind(0) == Kind::Newline && self.kind(1) == Kind::Else {
            self.bump();
        }
        self.eat(Kind::Else)
    }
}
