//! The statements of a free-form program.

use super::arithmetic::Shape;
use super::path::Path;
use super::{Access, Generator, Variable};
use crate::program::{Block, Expression, Form, Statement};
use crate::types::{Scalar, Type};

/// The most iterations that a loop here has.
const ROUNDS: usize = 5;

impl Generator {
    /// `depth` bounds the blocks inside them.
    pub(super) fn statements(&mut self, count: usize, depth: usize) -> Block {
        std::iter::repeat_with(|| self.statement(depth)).flatten().take(count).flatten().collect()
    }

    fn inner_block(&mut self, depth: usize) -> Block {
        let count = 1 + self.below(3);
        self.scoped(|this| this.statements(count, depth))
    }

    fn statement(&mut self, depth: usize) -> Option<Block> {
        let statement = match self.below(100) {
            0..16 => self.assignment(),
            16..18 => return Some(self.declaration()),
            18..21 => return self.release(),
            21..35 => {
                let path = self.path(1, Path::is_resizable)?;
                Statement::new("reassign $ as $", [path.place.clone(), self.wanted(path.ty(), 2)])
            }
            35..42 => {
                let path = self.path(1, |path| path.is_writable() && path.ty().number().is_some())?;
                self.compound_assignment(path.place, 1)
            }
            42..52 => self.resizing()?,
            52..57 => self.array_store(2)?,
            57..62 => self.rearrangement()?,
            62..73 => self.call_statement()?,
            73..77 => {
                let ty = self.any_type();
                show(self.exact(&ty, 2))
            }
            77..82 => Statement::new("if $ {\n#\n}", [self.condition(1)]).with(vec![self.exit()?]),
            82..89 => {
                let (depth, condition) = (depth.checked_sub(1)?, self.condition(1));
                match self.below(5) {
                    0 | 1 => Statement::new("if $ {\n#\n}", [condition]),
                    4 => Statement::new("match unwrap(some($)) {\ntrue {\n#\n}\nfalse {\n#\n}\n}", [condition])
                        .with(self.inner_block(depth)),
                    2 => Statement::new("if $ {\n#\n} else {\n#\n}", [condition]).with(self.inner_block(depth)),
                    _ => {
                        let second = self.condition(0).in_place();
                        Statement::new("if $ {\n#\n} else if $ {\n#\n}", [condition, second])
                            .with(self.inner_block(depth))
                    }
                }
                .with(self.inner_block(depth))
            }
            _ => self.short_loop(depth.checked_sub(1)?)?,
        };
        Some(vec![statement])
    }

    fn assignment(&mut self) -> Statement {
        let ty = self.any_type();
        let is_here = |outer: &Variable| self.scope[self.block_start..].iter().any(|it| it.name == outer.name);
        let outer: Vec<_> =
            self.visible().into_iter().filter(|it| it.access == Access::Owned && !is_here(it)).collect();
        let name = self.try_pick(outer).filter(|_| self.chance(10)).map_or_else(|| self.name("v"), |outer| outer.name);
        let depth = self.below(3);
        let statement = if self.chance(50) {
            Statement::new(format!("assign {name}: {ty} as $"), [self.wanted(&ty, depth)])
        } else {
            Statement::new(format!("assign {name} as $"), [self.exact(&ty, depth)])
        };
        self.declare(&name, ty, Access::Owned);
        statement
    }

    fn declaration(&mut self) -> Block {
        let (name, ty) = (self.name("d"), self.any_type());
        let [first, second] =
            [(); 2].map(|()| vec![Statement::new(format!("reassign {name} as $"), [self.wanted(&ty, 1)])]);
        let choice = Statement::new("if $ {\n#\n} else {\n#\n}", [self.condition(0)]).with(first).with(second);
        self.declare(&name, ty.clone(), Access::Owned);
        vec![Statement::new(format!("declare {name}: {ty}"), []), choice]
    }

    fn release(&mut self) -> Option<Block> {
        let freed = self.try_pick(self.visible().into_iter().filter(|it| it.access == Access::Owned))?;
        let scope = self.scope.clone();
        self.scope.retain(|variable| variable.name != freed.name);
        let again = Statement::new(format!("reassign {} as $", freed.name), [self.wanted(&freed.ty, 1)]);
        self.scope = scope;
        Some(vec![Statement::new(format!("free {}", freed.name), []), again])
    }

    pub(super) fn compound_assignment(&mut self, place: Expression, depth: usize) -> Statement {
        let ty = place.ty.number().expect("the place holds a number");
        let operators = ["+", "+", "+", "+", "+", "-", "*", "/", "^", "|", "&", "%", ">>"];
        let operator = self.pick(if ty.is_float() { &operators[..8] } else { &operators });
        // The place is checked and read before the value is evaluated.
        Statement::new(format!("reassign $ {operator}= $"), [place, self.wanted(&ty.into(), depth).in_place()])
    }

    /// The statements that promise to work in place.
    fn resizing(&mut self) -> Option<Statement> {
        let path = self.path(1, |path| path.is_resizable() && (path.ty().is_list() || *path.ty() == Type::String))?;
        let (ty, read) = (path.ty().clone(), path.read.clone());
        let value = match (ty.element(), self.below(5)) {
            (None, _) => Expression::new(ty.clone(), "$ + $", [read, self.addition(&ty, 1)]),
            (Some(element), 0..3) => Expression::new(ty.clone(), "append($, $)", [read, self.wanted(element, 1)]),
            (Some(_), 3) => Expression::new(ty.clone(), "concat($, $)", [read, self.addition(&ty, 1)]),
            (Some(_), _) => self.slice(path.clone(), 1).read,
        };
        Some(Statement::new("reassign $ as $", [path.place, value]))
    }

    /// An array expression that is stored into one of its own operands, or beside one.
    pub(super) fn array_store(&mut self, depth: usize) -> Option<Statement> {
        let (array, ty) = self.number_list(Path::is_writable)?;
        let window = self.window((array.clone(), ty));
        let place = Expression::leaf(Type::list(ty), self.slice_of(&array, &window)).with_form(Form::Place);
        let template = format!("reassign $ {} $", self.pick(&["as", "as", "as", "as", "+=", "*="]));
        let depth = self.below(depth + 1);
        let value = self.arithmetic(ty, &Shape::Window(window), depth);
        let value = if template.contains('=') { value.in_place() } else { value };
        Some(Statement::new(template, [place, value]))
    }

    /// Changes the elements of an array of any type, and not its length.
    fn rearrangement(&mut self) -> Option<Statement> {
        let path = self.path(1, |path| path.is_writable() && path.ty().element().is_some())?;
        let element = path.ty().element()?.clone();
        let list = Type::list(element.clone());
        Some(match self.below(4) {
            0 if element.number().is_some() || element == Type::String => {
                Statement::new("sort(inout $)", [if self.chance(40) { self.slice(path, 1) } else { path }.place])
            }
            0 | 1 => {
                let (first, second) = (self.index(&path.read, 1), self.index(&path.read, 1));
                Statement::new("swap(inout $, $, $)", [path.place, first, second])
            }
            // An array as the one element to fill with would be taken for the slice's new value.
            2 if element.element().is_none() => {
                Statement::new("reassign $ as $", [self.slice(path, 1).place, self.exact(&element, 1)])
            }
            _ => {
                let last = Expression::new(Scalar::Int, "(length($) - 1)", [path.read.clone()]);
                let ends = [path.clone().then(list.clone(), "[..$]", vec![last]), path.then(list, "[1..]", Vec::new())];
                let [front, back] = ends;
                let (to, from) = if self.chance(50) { (front, back) } else { (back, front) };
                Statement::new("reassign $ as $", [to.place, from.read])
            }
        })
    }

    pub(super) fn call_statement(&mut self) -> Option<Statement> {
        let returns = self.chance(60);
        let call = self.call(|signature| signature.returns.is_some() == returns, 1)?;
        if !returns {
            return Some(Statement::new(call.template, call.operands));
        }
        let name = self.name("r");
        self.declare(&name, call.ty.clone(), Access::Owned);
        Some(Statement::new(format!("assign {name} as $"), [call]))
    }

    /// A statement that leaves the block, with all that it owns.
    fn exit(&mut self) -> Option<Statement> {
        match self.below(20) {
            0 => Some(Statement::new("fail(\"stop: \" + $)", [self.exact(&Type::String, 1)])),
            1 => {
                let ty = Some(self.any_type()).filter(|ty| !matches!(ty, Type::Result(_)))?;
                Some(Statement::new("assert_equal($, $)", [self.exact(&ty, 1), self.exact(&ty, 0)]))
            }
            2..14 if !self.jumps.is_empty() => Some(Statement::new(self.pick(self.jumps), [])),
            _ => self.function.is_some().then(|| self.return_statement(1)),
        }
    }

    pub(super) fn return_statement(&mut self, depth: usize) -> Statement {
        match self.function.as_ref().and_then(|function| function.returns.clone()) {
            Some(ty) => Statement::new("return $", [self.wanted(&ty, depth)]),
            None => Statement::new("return", []),
        }
    }

    fn short_loop(&mut self, depth: usize) -> Option<Statement> {
        let (name, other) = (self.name("i"), self.name("x"));
        let (mut counter, mut jumps) = (Scalar::Int, &["break", "continue"][..]);
        let mut element = None;
        let header = match self.below(10) {
            0..3 => Statement::new(format!("for {name} in 0..$ {{\n#\n}}"), [self.small_int()]),
            3 => {
                // At the limits of a type, where one more step would overflow.
                counter = self.pick(&Scalar::INTEGERS);
                let (least, greatest) = (counter.least(), counter.greatest());
                let (from, to, sign) = self.pick(&[(greatest - 5, greatest, ""), (least + 5, least, "-")]);
                let header = format!("for {name} in {counter}({from})..{counter}({to}) step {sign}($ + 1) {{\n#\n}}");
                Statement::new(header, [self.small_int()])
            }
            4..7 => {
                let ty = Some(self.any_type()).filter(|ty| ty.element().is_some())?;
                element = ty.element().cloned();
                let count = format!("reassign {name} += 1\nif {name} > {ROUNDS} {{\nbreak\n}}");
                Statement::new(format!("assign {name} as 0\nfor {other} in $ {{\n{count}\n#\n}}"), [self.exact(&ty, 1)])
            }
            7 => {
                let header =
                    format!("assign {name} as 0\nwhile {name} < {ROUNDS} && $ {{\nreassign {name} += 1\n#\n}}");
                Statement::new(header, [self.repeated(|this| this.condition(1)).in_place()])
            }
            _ => {
                jumps = &["break"];
                let (start, test, step) = self.pick(&[(0, "<", "+"), (0, "<=", "+"), (4, ">", "-"), (4, ">=", "-")]);
                let header =
                    format!("assign {name} as {start}\nwhile {name} {test} $ {{\n#\nreassign {name} {step}= 1\n}}");
                Statement::new(header, [self.repeated(Self::small_int).with_form(Form::Fixed)])
            }
        };
        let outer = std::mem::replace(&mut self.jumps, jumps);
        let body = self.scoped(|this| {
            this.declare(&name, counter, Access::ReadOnly);
            element.into_iter().for_each(|ty| this.declare(&other, ty, Access::ReadOnly));
            this.repeated(|this| this.inner_block(depth))
        });
        self.jumps = outer;
        Some(header.with(body))
    }

    fn repeated<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.repeats *= ROUNDS;
        let written = write(self);
        self.repeats /= ROUNDS;
        written
    }

    /// Shows the block's variables, or some of them: the others' last use then comes earlier, and can move them.
    pub(super) fn show_variables(&mut self, percent: usize) -> Block {
        let variables = self.scope[self.block_start..].to_vec();
        variables
            .into_iter()
            .filter(|_| self.chance(percent))
            .map(|it| show(Expression::leaf(it.ty, it.name)))
            .collect()
    }
}

fn show(value: Expression) -> Statement {
    let template = match value.ty {
        Type::Result(_) => "if true {\nassign outcome as $\nif is_ok(outcome) { show unwrap(outcome) }\n}",
        _ => "show $",
    };
    Statement::new(template, [value])
}
