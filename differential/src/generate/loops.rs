//! A kernel's loop: the ways to write its header, and what an iteration can do.

use super::kernel::Kernel;
use super::stream::{Layout, MARGIN, Stream};
use super::{Access, Generator, Variable};
use crate::program::{Block, Expression, Statement};
use crate::types::{INT, Scalar, Type};

/// A loop with no body yet.
struct Header {
    template: String,
    /// What is in `0..n`.
    position: String,
    variables: Vec<(&'static str, Type)>,
    jumps: &'static [&'static str],
}

impl Generator {
    pub(super) fn kernel_body(&mut self) -> Block {
        let returns = self.function.as_ref().and_then(|function| function.returns.clone());
        let second = (returns.is_some() && self.chance(25)).then(|| self.accumulator_type().into());
        let (mut body, mut ending) = (Vec::new(), Vec::new());
        for (ty, last_use) in [(second, "show"), (returns, "return")] {
            let Some(ty) = ty else { continue };
            let name = self.name("total");
            let start =
                if self.chance(70) { Expression::leaf(ty.clone(), format!("{ty}(0)")) } else { self.exact(&ty, 0) };
            body.push(Statement::new(format!("assign {name} as $"), [start]));
            ending.push(Statement::new(format!("{last_use} {name}"), []));
            self.declare(&name, ty, Access::Owned);
        }
        for _ in 0..self.pick(&[1, 1, 1, 1, 1, 1, 1, 2]) {
            let expression = if self.chance(18) { self.array_statement() } else { None };
            body.push(expression.unwrap_or_else(|| self.long_loop()));
        }
        [body, ending].concat()
    }

    fn array_statement(&mut self) -> Option<Statement> {
        let Some(total) = self.accumulator() else { return self.array_store(3) };
        let (ty, depth) = (total.ty.number()?, self.below(4));
        Some(Statement::new("reassign $ as $", [total, self.reduction(ty, depth)?]))
    }

    fn long_loop(&mut self) -> Statement {
        let Header { mut template, position, variables, jumps } = self.header();
        let mut positions = vec![position.clone(), format!("(n - 1 - {position})")];
        let mut opening = String::new();
        if self.chance(6) {
            // An index that the body steps.
            opening = "assign cursor as -1\n".into();
            template = template.replace('#', "reassign cursor += 1\n#");
            positions.insert(0, "cursor".into());
        }
        // Variables that hold values of earlier iterations.
        let (depth, ty) = (self.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2]), Type::from(self.accumulator_type()));
        let history: Vec<_> = (0..depth).map(|_| self.name("h")).collect();
        for name in &history {
            opening += &format!("assign {name} as {ty}(1)\n");
            template += &format!("\nshow {name}");
        }
        self.in_kernel().positions = positions;
        self.jumps = jumps;
        let body = self.scoped(|this| {
            variables.into_iter().for_each(|(name, ty)| this.declare(name, ty, Access::ReadOnly));
            let (newest, depth) = (this.name("t"), this.below(3));
            let taken =
                history.first().map(|_| Statement::new(format!("assign {newest} as $"), [this.exact(&ty, depth)]));
            history.iter().for_each(|name| this.declare(name, ty.clone(), Access::ReadOnly));
            let sources = history.iter().skip(1).chain([&newest]);
            let passed =
                history.iter().zip(sources).map(|(to, from)| Statement::new(format!("reassign {to} as {from}"), []));
            let count = this.pick(&[0, 0, 0, 1, 1, 2]);
            let mut body = this.round_statements(count, 2);
            let outputs = this.in_kernel().streams.iter().filter(|it| it.variable.access != Access::ReadOnly).count();
            body.extend((0..outputs).filter_map(|_| this.store()));
            body.extend(this.accumulation());
            let count = this.pick(&[0, 0, 0, 1]);
            [Vec::from_iter(taken), body, this.round_statements(count, 1), passed.collect()].concat()
        });
        self.in_kernel().positions.clear();
        // The header's variables are in a block of their own, so that a second loop can use the same names.
        let is_plain = template.starts_with("for") && opening.is_empty();
        Statement::new(if is_plain { template } else { format!("if true {{\n{opening}{template}\n}}") }, []).with(body)
    }

    fn in_kernel(&mut self) -> &mut Kernel {
        self.kernel.as_mut().expect("a kernel is being written")
    }

    fn header(&mut self) -> Header {
        let streams = self.in_kernel().streams.clone();
        let tight = self.try_pick(streams.into_iter().filter(|stream| stream.layout == Layout::Tight));
        let end =
            tight.as_ref().filter(|_| self.chance(50)).map_or("n".into(), |it| format!("length({})", it.variable.name));
        let mut header = Header {
            template: String::new(),
            position: "i".into(),
            variables: vec![("i", INT)],
            jumps: &["break", "continue"],
        };
        let range = match (self.below(100), tight) {
            (0..10, Some(stream)) => {
                header.variables.push(("x", stream.element.into()));
                let name = stream.variable.name;
                header.template = format!("assign i as -1\nfor x in {name} {{\nreassign i += 1\n#\n}}");
                return header;
            }
            (10..22, _) => {
                let last = format!("{end} - 1");
                let (start, test, step) = self.pick(&[
                    ("0", format!("i < {end}"), "+= 1"),
                    ("k", format!("{end} > i"), "as i + 2"),
                    ("0", format!("i <= {last}"), "+= 1"),
                    ("0", format!("i + 1 < {end}"), "+= 1"),
                    (&last, "i >= 0".into(), "-= 1"),
                    (&last, "i > k".into(), "-= 1"),
                ]);
                let also = self.pick(&["", "", "", " && i != k * 11"]);
                header.template =
                    format!("assign i as {start}\nwhile {test}{also} {{\n#\nreassign i {step}\n}}\nshow i");
                header.jumps = &["break"];
                return header;
            }
            (22..32, _) => {
                let rows = self.pick(&["3", "(k & 3) + 1", "max(n / 40, 1)"]);
                let loops = self.pick(&[
                    "for y in 0..height {\nfor i in 0..width {",
                    "for y in 0..height {\nfor i in 0..width {",
                    "for y in 1..height {\nfor i in 1..width - 1 {",
                    "for i in 0..width {\nfor y in 0..height {",
                ]);
                header.template = format!("assign height as {rows}\nassign width as n / height\n{loops}\n#\n}}\n}}");
                header.position = "(y * width + i)".into();
                header.variables.push(("y", INT));
                return header;
            }
            (32..39, _) => {
                let ty = self.pick(&[Scalar::U8, Scalar::I8, Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32]);
                header.variables = vec![("i", ty.into())];
                format!("{ty}(0)..{ty}.saturate({end})")
            }
            (39..46, _) => format!("{}..{end} - {}", self.pick(&["1", "2", "k"]), self.pick(&["0", "1", "k"])),
            (46..52, _) => format!("0..{end} step {}", self.pick(&["2", "2", "3", "4", "k"])),
            (52..58, _) => format!("{end} - 1..-1 step {}", self.pick(&["-1", "-1", "-2"])),
            (58..60, _) => format!("0..{}", self.pick(&[3, 8, 16, 33])),
            _ => format!("0..{end}"),
        };
        header.template = format!("for i in {range} {{\n#\n}}");
        header
    }

    fn round_statements(&mut self, count: usize, depth: usize) -> Block {
        std::iter::repeat_with(|| self.round_statement(depth)).flatten().take(count).flatten().collect()
    }

    fn round_statement(&mut self, depth: usize) -> Option<Block> {
        let statement = match self.below(100) {
            0..6 => self.local_array()?,
            6..10 => self.whole_element()?,
            10..25 if depth > 0 => {
                let (name, ty) = (self.name("t"), self.accumulator_type().into());
                let statement = Statement::new(format!("assign {name} as $"), [self.exact(&ty, 2)]);
                self.declare(&name, ty, Access::Owned);
                statement
            }
            25..38 => self.store()?,
            38..52 => self.accumulation()?,
            52..72 => {
                let (depth, count) = (depth.checked_sub(1)?, 1 + self.below(2));
                let mut branch = || self.scoped(|this| this.round_statements(count, depth));
                let blocks: Vec<_> = (0..3 - count).map(|_| branch()).collect();
                let template = if blocks.len() == 1 { "if $ {\n#\n}" } else { "if $ {\n#\n} else {\n#\n}" };
                Statement { blocks, ..Statement::new(template, [self.condition(1)]) }
            }
            72..82 => {
                let exit =
                    if self.chance(30) { self.return_statement(0) } else { Statement::new(self.pick(self.jumps), []) };
                Statement::new("if $ {\n#\n}", [self.rare_condition()]).with(vec![exit])
            }
            82..84 => Statement::new("assert(!$)", [self.rare_condition()]),
            84 => Statement::new("if $ {\nshow i\n}", [self.rare_condition()]),
            85..88 => return self.best_so_far(),
            88.. if depth > 1 => return Some(self.inner_loop()),
            _ => return None,
        };
        Some(vec![statement])
    }

    /// A short array that later statements can index: new values, a copy of an element, or a view.
    fn local_array(&mut self) -> Option<Statement> {
        let (Kernel { streams, positions, .. }, name) = (self.in_kernel().clone(), self.name("w"));
        let Stream { variable: source, element, layout } = self.pick(&streams);
        let (source, position) = (source.name, &positions[0]);
        let (length, access, value) = match layout {
            Layout::Tuples(length) => (length, Access::Owned, Statement::new(format!("{source}[{position}]"), [])),
            Layout::Padded(_) => {
                (4, Access::ReadOnly, Statement::new(format!("{source}[{position}..{position} + 4]"), []))
            }
            _ if element == Scalar::Bool => return None,
            _ => (2, Access::Owned, Statement::new("[$, $]", [(); 2].map(|()| self.exact(&element.into(), 1)))),
        };
        let template = format!("assign {name} as {}", value.template);
        let variable = Variable { name, ty: Type::list(element), access };
        self.in_kernel().streams.push(Stream { variable, element, layout: Layout::Local(length) });
        Some(Statement::new(template, value.operands))
    }

    /// Copies, replaces or exchanges whole elements, which may be records or arrays.
    fn whole_element(&mut self) -> Option<Statement> {
        let Kernel { streams, positions, .. } = self.in_kernel().clone();
        let stream = self.pick(&streams);
        let (array, position, is_writable) =
            (&stream.variable.name, &positions[0], stream.variable.access != Access::ReadOnly);
        match stream.layout {
            Layout::Records(count) | Layout::Tuples(count) if is_writable => {
                let template =
                    format!("reassign {array}[{position}] as {}", stream.whole((0..count).map(|_| "$".into())));
                let parts: Vec<_> = (0..count).map(|_| self.exact(&stream.element.into(), 1).in_place()).collect();
                Some(Statement::new(template, parts))
            }
            Layout::Records(_) => {
                let name = self.name("r");
                self.declare(&name, stream.variable.ty.element()?.clone(), Access::Owned);
                Some(Statement::new(format!("assign {name} as {array}[{position}]"), []))
            }
            Layout::Tight | Layout::Padded(_) if is_writable => {
                Some(Statement::new(format!("swap(inout {array}, {position}, {})", positions[1]), []))
            }
            _ => None,
        }
    }

    /// Mostly true only of an outlier, or of one iteration.
    fn rare_condition(&mut self) -> Expression {
        let ty = self.number_type();
        match self.below(10) {
            0..6 => {
                let test = self.pick(&["($ > 100)", "($ == 0)", "($ < 0)", "($ >= 15)"]);
                Expression::new(Scalar::Bool, test, [self.exact(&ty.into(), 0)])
            }
            6 | 7 => Expression::leaf(Scalar::Bool, "(i == k * 11)"),
            _ => self.condition(1),
        }
    }

    fn store(&mut self) -> Option<Statement> {
        let streams = self.in_kernel().streams.clone();
        let stream = self.try_pick(streams.into_iter().filter(|it| it.variable.access != Access::ReadOnly))?;
        let (place, depth) = (self.element(&stream), self.pick(&[0, 1, 1, 2, 2, 2, 3]));
        if stream.element != Scalar::Bool && self.chance(20) {
            return Some(self.compound_assignment(place, depth.min(2)));
        }
        Some(Statement::new("reassign $ as $", [place, self.wanted(&stream.element.into(), depth)]))
    }

    fn accumulator(&mut self) -> Option<Expression> {
        self.path(0, |path| path.is_writable() && path.ty().number().is_some()).map(|path| path.place)
    }

    /// The variable is hidden from its own term, or few loops would be reductions.
    fn accumulation(&mut self) -> Option<Statement> {
        let (total, scope) = (self.accumulator()?, self.scope.clone());
        let (ty, name, depth) = (total.ty.number()?, total.text(), self.pick(&[0, 1, 1, 2, 2]));
        if self.chance(93) {
            self.scope.retain(|variable| variable.name != name);
        }
        let statement = if self.chance(55) {
            self.compound_assignment(total, depth)
        } else {
            // Each step is applied to the result of the one before.
            let forms: [&[&str]; _] = [
                &["(@ + $)"],
                &["($ + @)"],
                &["max(@, $)"],
                &["min($, @)"],
                &["$"],
                &["(@ + $)", "(@ - $)"],
                &["(@ + $)"; 2],
            ];
            let integer_forms: [&[&str]; _] = [
                &["wrapping_add(@, $)"],
                &["saturating_add(@, $)"],
                &["wrapping_mul(@, 31)", "(@ ^ $)"],
                &["(@ + $)", "(@ % 101)"],
                &["($ + @)", "(@ % 127)"],
            ];
            let steps = if ty.is_integer() && self.chance(30) { self.pick(&integer_forms) } else { self.pick(&forms) };
            let value = steps.iter().fold(Expression::leaf(ty, &name), |so_far, step| {
                let operand = |hole| if hole == "@" { so_far.clone() } else { self.exact(&ty.into(), depth) };
                Expression::new(ty, step.replace('@', "$"), step.matches(['@', '$']).map(operand).collect::<Vec<_>>())
            });
            Statement::new("reassign $ as $", [total, value])
        };
        self.scope = scope;
        Some(statement)
    }

    /// `if value > best { reassign best as value }`, perhaps with more that depends on it.
    fn best_so_far(&mut self) -> Option<Block> {
        let (best, name) = (self.accumulator()?, self.name("t"));
        let value = Statement::new(format!("assign {name} as $"), [self.exact(&best.ty, 1)]);
        let (best, comparison) = (best.text(), self.pick(&["<", ">", ">="]));
        let more = if self.chance(40) { self.accumulation() } else { None };
        let update = format!("if {name} {comparison} {best} {{\nreassign {best} as {name}\n#\n}}");
        Some(vec![value, Statement::new(update, []).with(Vec::from_iter(more))])
    }

    /// A short loop within each iteration, as a filter has.
    fn inner_loop(&mut self) -> Block {
        let (name, tap, ty) = (self.name("t"), self.name("j"), self.accumulator_type());
        let end =
            self.pick(&["2".into(), "3".into(), MARGIN.to_string(), "k".into(), "k".into(), "int(i) & 3".to_owned()]);
        self.in_kernel().tap = Some(tap.clone());
        let outer = std::mem::replace(&mut self.jumps, &["break", "continue"]);
        let body = self.scoped(|this| {
            this.declare(&tap, INT, Access::ReadOnly);
            let count = this.pick(&[0, 0, 0, 1]);
            let mut body = this.round_statements(count, 1);
            let product = [this.exact(&ty.into(), 0), this.exact(&ty.into(), 0)];
            let term =
                if this.chance(60) { Expression::new(ty, "($ * $)", product) } else { this.exact(&ty.into(), 1) };
            body.push(Statement::new(format!("reassign {name} += $"), [term]));
            body
        });
        (self.in_kernel().tap, self.jumps) = (None, outer);
        self.declare(&name, ty, Access::Owned);
        let start = Statement::new(format!("assign {name} as {ty}(0)"), []);
        vec![start, Statement::new(format!("for {tap} in 0..{end} {{\n#\n}}"), []).with(body)]
    }
}
