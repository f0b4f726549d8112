//! Types as they are written.

use super::Parser;
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::model::Comparison;
use crate::source::Span;
use crate::syntax::ast::{Applied, Path, Type, TypeKind};
use crate::syntax::token::{Kind, Operator, Role};

pub(super) const LESS: Kind = Kind::Binary(Operator::Compare(Comparison::Less));

impl Parser<'_> {
    /// An optional `: TYPE`.
    pub(super) fn annotation(&mut self) -> Option<Type> {
        self.eat(Kind::Colon).then(|| self.ty())
    }

    pub(super) fn ty(&mut self) -> Type {
        let start = self.peek().span;
        let mut ty = Type { kind: self.element_type(), span: self.since(start) };
        let mut lengths = Vec::new();
        while self.kind(0) == Kind::OpenBracket {
            lengths.push(self.bracketed(Role::Postfix, |parser| {
                (parser.kind(0) != Kind::CloseBracket).then(|| Box::new(parser.expression()))
            }));
            if self.nesting + lengths.len() > limits::NESTING {
                let message = format!("this type is nested deeper than the limit of {} levels", limits::NESTING);
                self.abandon(Diagnostic::error(self.previous, message));
            }
        }
        // The first length is the outermost.
        for length in lengths.into_iter().rev() {
            ty = Type { kind: TypeKind::Array(Box::new(ty), length), span: self.since(start) };
        }
        if self.lost { Type { kind: TypeKind::Error, ..ty } } else { ty }
    }

    fn element_type(&mut self) -> TypeKind {
        let start = self.peek().span;
        let is_declared = self.generic_items.contains(self.word(0));
        match (self.kind(0), self.word(0), self.kind(1)) {
            (_, word @ ("result" | "Result"), LESS) if word == "result" || !is_declared => {
                self.bump();
                if word == "Result" {
                    self.habit(start, "result", "chuchu writes `result`, not `Result`");
                }
                let mut parts = self.generic_arguments().into_iter().map(Box::new);
                let (payload, error) = (parts.next(), parts.next());
                if let Some(extra) = parts.next() {
                    self.report(Diagnostic::error(extra.span, "a result is written `result<T>` or `result<T, E>`"));
                }
                payload.map_or(TypeKind::Error, |payload| TypeKind::Result(payload, error))
            }
            (_, "Vec", LESS) if !is_declared => {
                self.bump();
                self.generic_arguments().pop().map_or(TypeKind::Error, |element| self.rust_array(start, element, None))
            }
            (Kind::OpenParen, _, Kind::CloseParen) => {
                let unit = self.bump().to(self.bump());
                self.habit(unit, "nothing", "chuchu writes `nothing`, not `()`");
                TypeKind::Error
            }
            (Kind::OpenBracket, ..) => {
                let (element, length) = self.bracketed(Role::Plain, |parser| {
                    (parser.ty(), parser.eat(Kind::Semicolon).then(|| parser.expression().span))
                });
                self.rust_array(start, element, length)
            }
            (Kind::Name, ..) => {
                let first = self.bump();
                let path = match self.eat(Kind::Dot) {
                    true => Path { qualifier: Some(first), name: self.name("the name of a record") },
                    false => Path { qualifier: None, name: first },
                };
                TypeKind::Named(Applied { path, arguments: self.generic_arguments() })
            }
            _ => {
                self.expected("a type");
                TypeKind::Error
            }
        }
    }

    /// `Vec<T>`, `[T]` or `[T; N]`, which has just been parsed.
    fn rust_array(&mut self, start: Span, element: Type, length: Option<Span>) -> TypeKind {
        if !matches!(element.kind, TypeKind::Error) && !self.lost {
            let written = self.slice(element.span);
            let (name, inner_lengths) = written.split_at(written.find('[').unwrap_or(written.len()));
            let corrected = format!("{name}[{}]{inner_lengths}", length.map_or("", |length| self.slice(length)));
            self.habit(self.since(start), &corrected, "an array type is written `T[]` or `T[N]`");
        }
        TypeKind::Error
    }
}
