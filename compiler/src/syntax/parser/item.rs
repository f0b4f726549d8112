//! The top level of a file: its imports, functions, records, enums, constants and tests.

use super::Parser;
use super::recovery::Start;
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Constant, Function, Import, Item, Parameter, Record, Test, Type, TypeKind, Variant};
use crate::syntax::literal;
use crate::syntax::token::{Kind, Operator, Role};

impl Parser<'_> {
    pub(super) fn items(&mut self) {
        while self.kind(0) != Kind::End {
            if self.kind(0) == Kind::CloseBrace {
                let span = self.bump();
                self.report(Diagnostic::error(span, "this `}` closes nothing"));
            } else {
                let statement = self.line();
                self.file.statements.extend(statement);
            }
            self.eat(Kind::Newline);
        }
    }

    /// Parses an item if one comes next. One inside a block is reported and then kept, so that its uses are no errors.
    pub(super) fn item(&mut self, start: Start) -> bool {
        let starts_item = |kind| matches!(kind, Kind::Name | Kind::Function | Kind::Record);
        let exported = self.eat(Kind::Export) || {
            let is_pub = self.word(0) == "pub" && starts_item(self.kind(1));
            if is_pub {
                self.respell("export", "to make an item visible");
            }
            is_pub
        };
        let item = Item { name: start.span, exported, span: start.span };
        let (parse, what): (fn(&mut Self, Start, Item), _) = match (self.kind(0), self.statement_word(), self.kind(1)) {
            (Kind::Function, ..) | (_, "fn" | "def" | "func", Kind::Name) => (Self::function, "a function"),
            (Kind::Record, ..) | (_, "struct", Kind::Name) => (Self::record, "a record"),
            (_, "enum", Kind::Name) => (Self::enumeration, "an enum"),
            (_, _, Kind::Equals) if !exported => return false,
            (_, "extern", _) => (Self::function, "a function"),
            (_, "const", _) if self.nesting == 0 || exported => (Self::constant, "a `const`"),
            _ if exported => {
                self.expected("`function`, `record`, `enum` or `const` after `export`");
                return true;
            }
            (_, "test", _) => (Self::test, "a test"),
            (Kind::Module, ..) => (Self::label, "`module`"),
            (Kind::Use, ..) | (_, "import", Kind::Name) => (Self::import, "`use`"),
            _ => return false,
        };
        if self.nesting > 0 {
            let error = Diagnostic::error(self.peek().span, format!("{what} stands only at the top level of a file"));
            self.report(error.help("move it out of this block"));
        }
        parse(self, start, item);
        true
    }

    fn has_items(&self) -> bool {
        let file = &self.file;
        file.functions.len() + file.records.len() + file.constants.len() + file.tests.len() + file.statements.len() > 0
    }

    fn label(&mut self, start: Start, _: Item) {
        self.bump();
        if self.has_items() || self.file.label.is_some() || !self.file.imports.is_empty() {
            self.report(Diagnostic::error(start.span, "`module` stands only once, before everything else in the file"));
        }
        self.file.label = Some(self.name("the module's name"));
    }

    fn import(&mut self, start: Start, _: Item) {
        if self.has_items() && self.nesting == 0 {
            let error = Diagnostic::error(start.span, "imports come before everything but `module`");
            self.report(error.help("move this line to the top of the file"));
        }
        self.bump();
        if !self.eat(Kind::Module) {
            if self.kind(0) != Kind::Name {
                self.expected("`module`");
            }
            self.habit(start.span, "use module", "an import starts with `use module`");
        }
        let mut path = vec![self.name("the name of a module")];
        loop {
            if (self.kind(0), self.kind(1)) == (Kind::Colon, Kind::Colon) {
                let colons = self.bump().to(self.bump());
                self.habit(colons, ".", "the parts of a module's name are joined with `.`");
            } else if !self.eat(Kind::Dot) {
                break;
            }
            path.push(self.name("the name of a module"));
        }
        self.file.imports.push(Import { path, span: self.since(start.span) });
    }

    fn function(&mut self, start: Start, item: Item) {
        let is_extern = self.eat_word("extern");
        if matches!(self.word(0), "fn" | "def" | "func") {
            self.respell("function", "to define a function");
        } else {
            self.expect(Kind::Function, "`function`");
        }
        let (name, generics) = (self.name("the function's name"), self.generic_parameters());
        let mut parameters = Vec::new();
        if self.kind(0) == Kind::OpenParen {
            parameters = self.bracketed(Role::Postfix, |parser| parser.list(Vec::new(), Self::parameter));
        } else {
            self.expected("`(`");
        }
        let has_return_type = if self.kind(0) == Kind::Be {
            self.eat(Kind::Be)
        } else if matches!(self.kind(0), Kind::Arrow | Kind::Colon | Kind::As) && self.kind(1) != Kind::Newline {
            self.respell("be", "before a return type");
            true
        } else if self.kind(0) == Kind::Name {
            self.habit(self.previous.at_end(), " be", "`be` is missing before the return type");
            true
        } else {
            false
        };
        let returns = has_return_type.then(|| self.ty());
        let damaged =
            self.lost || !matches!(self.kind(0), Kind::OpenBrace | Kind::Newline | Kind::Semicolon | Kind::End);
        if is_extern && self.kind(0) == Kind::OpenBrace {
            self.fail(Diagnostic::error(self.peek().span, "an `extern function` has no body: it is written in Rust"));
        }
        let body = (!is_extern).then(|| self.block(start));
        let item = Item { name, span: self.since(start.span), ..item };
        self.file.functions.push(Function { item, generics, parameters, returns, body, damaged });
    }

    fn parameter(&mut self) -> Parameter {
        self.drop_word("mut", "any parameter can be changed, and `inout` changes the caller's value");
        let mut inout = self.inout().is_some();
        let name = self.name("the name of a parameter");
        if !self.eat(Kind::Colon) {
            if self.kind(0) != Kind::Invalid {
                self.fail(
                    self.expectation("`:` and the parameter's type").help("a parameter is written as in `count: int`"),
                );
            }
            self.lost = true;
            return Parameter { name, inout, ty: Type { kind: TypeKind::Error, span: name } };
        }
        let is_borrowed = self.kind(0) == Kind::Binary(Operator::BitAnd);
        if is_borrowed || (self.word(0) == "inout" && self.kind(1) == Kind::Name) {
            let marker = self.bump();
            let changes = !is_borrowed || self.eat_word("mut");
            let message = "a parameter is written `name: T`, or `inout name: T` if the function changes it";
            self.habit(marker.to(self.peek().span.at_start()), "", message);
            if changes && !std::mem::replace(&mut inout, true) {
                self.habit(name.at_start(), "inout ", message);
            }
        }
        Parameter { name, inout, ty: self.ty() }
    }

    fn record(&mut self, start: Start, item: Item) {
        if !self.eat(Kind::Record) {
            self.respell("record", "to define a record");
        }
        let (name, generics) = (self.name("the record's name"), self.generic_parameters());
        self.join_brace();
        let mut fields = Vec::new();
        if self.kind(0) == Kind::OpenBrace {
            fields = self.fields(Self::ty);
        } else {
            self.expected("`{`");
        }
        let item = Item { name, span: self.since(start.span), ..item };
        self.file.records.push(Record { item, generics, fields, variants: None, damaged: self.lost });
    }

    fn enumeration(&mut self, start: Start, item: Item) {
        self.bump();
        let (name, generics) = (self.name("the enum's name"), self.generic_parameters());
        self.join_brace();
        let mut variants = Vec::new();
        if self.kind(0) == Kind::OpenBrace {
            variants = self.braced_list(Self::variant);
        } else {
            self.expected("`{`");
        }
        let item = Item { name, span: self.since(start.span), ..item };
        self.file.records.push(Record {
            item,
            generics,
            fields: Vec::new(),
            variants: Some(variants),
            damaged: self.lost,
        });
    }

    fn variant(&mut self) -> Variant {
        let name = if self.kind(0) == Kind::Err { self.bump() } else { self.name("the name of a variant") };
        let payload = |parser: &mut Self| {
            let name = (parser.kind(1) == Kind::Colon).then(|| (parser.name("the name of a payload"), parser.bump()).0);
            (name, parser.ty())
        };
        let mut payloads = Vec::new();
        if self.kind(0) == Kind::OpenParen {
            payloads = self.bracketed(Role::Postfix, |parser| parser.list(Vec::new(), payload));
        } else if self.kind(0) == Kind::OpenBrace {
            payloads = self.braced_list(payload);
            let inside = self.slice(self.since(name.at_end())).trim_matches([' ', '{', '}']);
            self.habit(self.since(name.at_end()), &format!("({inside})"), "a variant's payloads stand in parentheses");
        } else if self.kind(0) == Kind::Equals {
            let error = Diagnostic::error(self.peek().span, "a variant has no number");
            self.fail(error.help("turn a number into a variant, or back, with `match`"));
        }
        Variant { name, payloads }
    }

    fn constant(&mut self, start: Start, item: Item) {
        self.bump();
        let (name, ty) = (self.name("the constant's name"), self.annotation());
        self.expect_as();
        let value = self.whole_value();
        self.file.constants.push(Constant { item: Item { name, span: self.since(start.span), ..item }, ty, value });
    }

    fn test(&mut self, start: Start, _: Item) {
        self.bump();
        let (mut title, title_span) = (String::new(), self.peek().span);
        if self.eat(Kind::String) {
            match literal::string(self.slice(title_span), title_span) {
                Ok(text) => title = text,
                Err(error) => self.report(*error),
            }
        } else {
            self.expected("the test's name in quotes");
        }
        let body = self.block(start);
        self.file.tests.push(Test { title, title_span, body });
    }
}
