//! `match`, and the branches that give a value.

use super::recovery::Start;
use super::{Newlines, Parser, Records};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Arm, Branch, Expr, ExprKind, Match, Pattern};
use crate::syntax::token::{Kind, Operator, Role};

impl Parser<'_> {
    /// Whether the next token is `match`, where that cannot be a name.
    pub(super) fn at_match(&self) -> bool {
        if self.word(0) != "match" {
            return false;
        } else if self.kind(1) != Kind::OpenParen {
            let starts_value = self.kind(1).is_atom() || matches!(self.kind(1), Kind::If | Kind::Bang | Kind::Tilde);
            return starts_value && !(self.in_range && self.word(1) == "step");
        }
        // A call can stand before a `{` only in a condition.
        let after = self.after_brackets(self.index(1), |_| true);
        self.records == Records::Allowed && self.tokens[after].kind == Kind::OpenBrace
    }

    /// The first token after `from` that is outside all the brackets which open from there on, and at which `stops`.
    fn after_brackets(&self, from: usize, stops: impl Fn(usize) -> bool) -> usize {
        let mut depth = 0_usize;
        let is_past = |&at: &usize| {
            let kind = self.tokens[at].kind;
            let is_past = depth == 0 && at > from && (kind.closes() || stops(at));
            depth = (depth + usize::from(kind.opens())).saturating_sub(usize::from(kind.closes()));
            is_past
        };
        (from..self.tokens.len()).find(is_past).unwrap_or(self.tokens.len() - 1)
    }

    pub(super) fn choice<T>(&mut self, mut body: impl FnMut(&mut Self, Start) -> T) -> Box<Match<T>> {
        self.bump();
        let subject = self.nested(self.newlines, Records::Forbidden, Self::expression);
        let (opening, outer_arms, mut arms) = (self.peek().span, self.arms, Vec::new());
        if self.kind(0) != Kind::OpenBrace {
            self.expected("`{`");
            return Box::new(Match { subject, arms });
        }
        self.bump_as(Role::Block);
        self.nested(Newlines::Count, Records::Forbidden, |parser| {
            parser.eat(Kind::Newline);
            while !matches!(parser.kind(0), Kind::CloseBrace | Kind::End) {
                let (start, patterns) = (parser.start(), parser.patterns());
                let head = parser.since(start.span);
                parser.before_arm();
                if parser.lost {
                    break;
                }
                arms.push(Arm { patterns, head, body: body(parser, start) });
                parser.pass_arm("arms");
                if parser.kind(0) == Kind::Comma {
                    let comma = parser.bump();
                    parser.habit(comma, "", "there is no `,` between the arms of a `match`");
                }
                parser.eat(Kind::Newline);
            }
            parser.close(opening, Kind::CloseBrace);
        });
        self.arms = outer_arms;
        Box::new(Match { subject, arms })
    }

    fn patterns(&mut self) -> Vec<Pattern> {
        if self.kind(0) == Kind::Else {
            self.bump_as(Role::Arm);
            return Vec::new();
        } else if self.word(0) == "_" {
            self.respell("else", "for all the other values");
            return Vec::new();
        }
        let mut patterns = vec![self.pattern()];
        while self.eat(Kind::Binary(Operator::BitOr)) {
            self.eat(Kind::Newline);
            self.pass_arm("arms");
            patterns.push(self.pattern());
        }
        patterns
    }

    fn pattern(&mut self) -> Pattern {
        if !matches!(self.kind(0), Kind::Name | Kind::Err) {
            return Pattern { value: self.unary(), names: None };
        }
        let first = self.bump();
        let mut value = self.node(ExprKind::Name(first), first);
        while self.eat(Kind::Dot) {
            let name = self.name("the name of a variant");
            value = self.node(ExprKind::Field(Box::new(value), name), first);
        }
        let name = |parser: &mut Self| {
            if parser.kind(0) != Kind::Name || matches!(parser.kind(1), Kind::OpenParen | Kind::Dot | Kind::Colon) {
                let error = Diagnostic::error(parser.peek().span, "a pattern only gives names to a variant's payloads");
                parser.fail(error.help("name this one, and test it inside the arm with `match` or `if`"));
            }
            parser.name("a name")
        };
        let names = (self.kind(0) == Kind::OpenParen)
            .then(|| self.bracketed(Role::Postfix, |parser| parser.list(Vec::new(), name)));
        Pattern { value, names }
    }

    /// Reports what other languages have between a pattern and its block.
    fn before_arm(&mut self) {
        let (span, pattern_end) = (self.peek().span, self.previous.at_end());
        if self.kind(0) == Kind::Arrow {
            let message = "an arm is a pattern and a block, with no arrow";
            self.bump();
            if self.kind(0) == Kind::OpenBrace {
                return self.habit(pattern_end.to(span), "", message);
            }
            let end =
                self.after_brackets(self.at - 1, |at| matches!(self.tokens[at].kind, Kind::Comma | Kind::Newline));
            let comma = Some(self.tokens[end]).filter(|token| token.kind == Kind::Comma);
            let error = Diagnostic::error(span, message).help("write it like this").edit(span, "{");
            self.fail(error.edit(comma.map_or(self.tokens[end - 1].span.at_end(), |comma| comma.span), " }"));
        } else if matches!(self.kind(0), Kind::If | Kind::DotDot) {
            let error = Diagnostic::error(span, "a pattern has no condition and no range");
            self.fail(error.help("test the value inside the arm, or inside `else`, with `if`"));
        } else if self.kind(0) != Kind::OpenBrace {
            self.expected("`{`");
        }
    }

    /// `{ VALUE }`, with any statements before the value.
    pub(super) fn branch(&mut self) -> Expr {
        let (opening, brace) = (self.peek().span, self.index(0));
        self.expect(Kind::OpenBrace, "`{`");
        self.nested(Newlines::Count, Records::Allowed, |parser| {
            parser.eat(Kind::Newline);
            let (outer, mut statements) = (std::mem::take(&mut parser.tallest), Vec::new());
            while !matches!(parser.kind(0), Kind::CloseBrace | Kind::End) && !parser.at_last_value() {
                parser.tokens[brace].role = Role::Block;
                statements.extend(parser.line());
                parser.eat(Kind::Newline);
            }
            let value = (statements.is_empty() || parser.kind(0) != Kind::CloseBrace).then(|| parser.expression());
            parser.drop_semicolon();
            parser.eat(Kind::Newline);
            parser.close(opening, Kind::CloseBrace);
            let height = parser.tallest;
            parser.tallest = height.max(outer);
            match value {
                Some(value) if statements.is_empty() => value,
                value => parser.node(ExprKind::Branch(Box::new(Branch { statements, value, height })), opening),
            }
        })
    }

    /// Whether the line that starts here is the last of its branch, and could be an expression.
    fn at_last_value(&self) -> bool {
        let has_keyword = matches!(self.word(0), "for" | "parallel" | "free" | "const" | "let");
        if self.kind(0).only_starts_statements() || has_keyword && self.kind(1) == Kind::Name {
            return false;
        }
        let kind = |at: usize| self.tokens[at].kind;
        let ends_line =
            |at| kind(at) == Kind::Newline && !matches!(kind(at - 1), Kind::Binary(_)) && kind(at + 1) != Kind::Else;
        let end = self.after_brackets(self.at, ends_line);
        let next = kind(end + usize::from(kind(end) == Kind::Newline));
        next.closes() || next == Kind::End
    }
}
