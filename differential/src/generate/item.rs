//! The records, constants, functions and test of a free-form program.

use super::{Access, Generator, Record, Signature, Variable};
use crate::program::{Block, Expression, Statement};
use crate::types::{BOOL, INT, Type};

/// The length of a fixed array that is too large for a frame.
pub(super) const LARGE: usize = 700;

impl Variable {
    fn mode(&self) -> &'static str {
        if self.access == Access::Inout { "inout " } else { "" }
    }
}

impl Signature {
    fn header(&self) -> String {
        let declared = self.parameters.iter().map(|it| format!("{}{}: {}", it.mode(), it.name, it.ty));
        let parameters: Vec<_> = self.recurses.then(|| "fuel: int".to_owned()).into_iter().chain(declared).collect();
        let returns = self.returns.as_ref().map_or(String::new(), |ty| format!(" be {ty}"));
        format!("function {}({}){returns}", self.name, parameters.join(", "))
    }
}

impl Generator {
    /// Types, perhaps a constant, and this many functions or up to two more.
    pub(super) fn free_form_items(&mut self, functions: usize) {
        let list = Type::list(self.number_type());
        self.compounds.push(list);
        if self.chance(50) {
            self.compounds.push(Type::String);
        }
        if self.chance(6) {
            self.large_type();
        }
        (0..self.below(4)).for_each(|_| self.compound_type());
        if self.chance(25) {
            self.constant();
        }
        (0..functions + self.below(3)).for_each(|_| self.free_form_function());
    }

    pub(super) fn free_form_program(&mut self) {
        self.free_form_items(0);
        let body = self.scoped(|this| {
            let mut body = Vec::new();
            for ty in this.numbers.clone() {
                body.push(this.input(ty.into(), format!("one_{ty}(inout from)")));
            }
            let (list, length) = (this.compounds[0].clone(), this.pick(&[3, 3, 7, 63]));
            let text = format!("list_{}(inout from, (from.n & {length}) + 1)", list.element().expect("it is one"));
            body.push(this.input(list, text));
            for ty in this.compounds.clone().into_iter().skip(1) {
                let name = this.name("v");
                body.push(Statement::new(format!("assign {name}: {ty} as $"), [this.construct(&ty, 0)]));
                this.declare(&name, ty, Access::Owned);
            }
            for _ in 0..2 {
                body.extend(this.call_statement());
                let count = 1 + this.below(3);
                body.extend(this.statements(count, 2));
            }
            body.extend(this.show_variables(75));
            body
        });
        self.test(body);
    }

    pub(super) fn test(&mut self, body: Block) {
        let template = format!("test \"seed {}\" {{\nassign from as inputs({})\n#\n}}", self.seed, self.seed as i64);
        self.items.push(Statement::new(template, []).with(body));
    }

    fn input(&mut self, ty: Type, text: String) -> Statement {
        let name = self.name("v");
        self.declare(&name, ty.clone(), Access::Owned);
        Statement::new(format!("assign {name} as $"), [Expression::leaf(ty, text)])
    }

    pub(super) fn any_type(&mut self) -> Type {
        match self.below(10) {
            0 => BOOL,
            4.. if !self.compounds.is_empty() => self.pick(&self.compounds.clone()),
            _ => self.number_type().into(),
        }
    }

    fn part_type(&mut self) -> Type {
        Some(self.any_type()).filter(|ty| !matches!(ty, Type::Result(_))).unwrap_or(Type::String)
    }

    fn compound_type(&mut self) {
        let part = Box::new(self.part_type());
        let ty = match self.below(10) {
            0..3 => Type::Array(part, None),
            3..5 => Type::Array(part, Some(1 + self.below(4))),
            5 => Type::Result(part),
            _ => {
                let others: Vec<_> = (0..self.below(3)).map(|_| self.part_type()).collect();
                self.record([vec![*part], others].concat())
            }
        };
        self.compounds.push(ty);
    }

    /// Its values come from a function, as `[v; n]` is of a fixed length only in a context.
    fn large_type(&mut self) {
        let element = self.number_type();
        let ty = Type::Array(Box::new(element.into()), Some(LARGE));
        let function = format!("function spread_{}(v: {element}) be {ty} {{\nreturn [v; {LARGE}]\n}}", self.seed);
        self.items.push(Statement::new(function, []));
        self.compounds.push(ty);
    }

    pub(super) fn record(&mut self, types: Vec<Type>) -> Type {
        let name = self.item_name("R");
        let fields: Vec<_> = types.into_iter().enumerate().map(|(index, ty)| (format!("f{index}"), ty)).collect();
        let list: Vec<_> = fields.iter().map(|(field, ty)| format!("{field}: {ty}")).collect();
        self.items.push(Statement::new(format!("record {name} {{ {} }}", list.join(", ")), []));
        self.records.push(Record { name: name.clone(), fields });
        Type::Record(name)
    }

    /// Its elements are in read-only memory, which a write through a copy must not reach.
    fn constant(&mut self) {
        let (name, element, length) = (self.item_name("C"), self.number_type(), 1 + self.below(5));
        let ty = Type::Array(Box::new(element.into()), self.chance(50).then_some(length));
        let values: Vec<_> = (0..length).map(|_| self.literal(element).template).collect();
        self.items.push(Statement::new(format!("const {name}: {ty} as [{}]", values.join(", ")), []));
        self.declare(&name, ty, Access::ReadOnly);
    }

    fn free_form_function(&mut self) {
        let parameters = (0..=self.below(3)).map(|_| {
            let access = if self.chance(30) { Access::Inout } else { Access::Owned };
            Variable { name: self.name("p"), ty: self.any_type(), access }
        });
        let parameters: Vec<_> = parameters.collect();
        let returns = match self.below(10) {
            0..2 => None,
            2..7 => Some(self.pick(&parameters).ty),
            _ => Some(self.any_type()),
        };
        let recurses = self.chance(35);
        let signature = Signature { name: self.item_name("f"), recurses, parameters, returns, calls: 1 };
        self.define(signature.clone(), |this| {
            let count = 1 + this.below(3);
            if !recurses {
                let body = [this.statements(count, 2), this.show_variables(15), vec![this.return_statement(1)]];
                return Statement::new("#", []).with(body.concat());
            }
            this.declare("fuel", INT, Access::ReadOnly);
            this.repeats = 5;
            let base = vec![this.return_statement(1)];
            let step = this.scoped(|this| [this.statements(count, 1), this.recursion(&signature)].concat());
            Statement::new("if fuel <= 0 {\n#\n} else {\n#\n}", []).with(base).with(step)
        });
    }

    /// Adds a function that takes what this one does, and calls it back while it owns a string.
    fn partner(&mut self, signature: &Signature) -> Signature {
        let partner = Signature { name: self.item_name("g"), ..signature.clone() };
        let passed: String = signature.parameters.iter().map(|it| format!(", {}{}", it.mode(), it.name)).collect();
        let call =
            format!("{}{}(fuel{passed})", if signature.returns.is_some() { "return " } else { "" }, signature.name);
        let body = format!("assign owned as to_string(fuel) + \"!\"\nif fuel == 2 {{ show owned }}\n{call}");
        self.items.push(Statement::new(format!("{} {{\n{body}\n}}", partner.header()), []));
        partner
    }

    /// The end of a function that calls itself, perhaps by way of another, and mostly as its last act.
    fn recursion(&mut self, signature: &Signature) -> Block {
        let signature = &if self.chance(30) { self.partner(signature) } else { signature.clone() };
        let Some(call) = self.call_of(signature, "fuel - 1", 1) else { return vec![self.return_statement(1)] };
        let (is_last, name) = (self.chance(75), self.name("r"));
        let statement = match &signature.returns {
            None => Statement::new(call.template, call.operands),
            Some(_) if is_last => Statement::new("return $", [call]),
            Some(ty) => {
                self.declare(&name, ty.clone(), Access::Owned);
                Statement::new(format!("assign {name} as $"), [call])
            }
        };
        if is_last {
            vec![statement]
        } else {
            [vec![statement], self.statements(1, 0), vec![self.return_statement(1)]].concat()
        }
    }

    /// Adds a function. `write` gives a statement with no operands, whose template is the body.
    pub(super) fn define(&mut self, signature: Signature, write: impl FnOnce(&mut Self) -> Statement) {
        self.function = Some(signature.clone());
        let mut item = self.scoped(|this| {
            this.scope.extend(signature.parameters.clone());
            write(this)
        });
        let mut signature = self.function.take().expect("it was just set");
        item.template = format!("{} {{\n{}\n}}", signature.header(), item.template);
        self.items.push(item);
        signature.calls = self.calls + self.repeats;
        self.functions.push(signature);
        (self.calls, self.repeats) = (0, 1);
    }
}
