//! A program around one loop: the arrays and numbers that the loop is given, and how it indexes them.

use super::arithmetic::Shape;
use super::{Access, Generator, Signature, Variable};
use crate::program::{Block, Expression, Form, Spelling, Statement, write};
use crate::types::{INT, Scalar, Type};

/// How many elements a padded array has beyond those of the last round. The parameter `k` is mostly below it.
pub(super) const MARGIN: usize = 8;
/// The length of a table.
const TABLE: usize = 16;

/// What is known within the function that holds the loop. It can use the parameters `n` and `k`.
#[derive(Clone, Default)]
pub(super) struct Kernel {
    pub streams: Vec<Stream>,
    /// Expressions that are in `0..n` in each round. The first is the usual one.
    pub positions: Vec<String>,
    /// The counter of an inner loop, which is below [`MARGIN`].
    pub tap: Option<String>,
}

/// An array parameter.
#[derive(Clone)]
pub(super) struct Stream {
    pub variable: Variable,
    pub element: Scalar,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// `n` elements.
    Tight,
    /// This many elements for each round, and a margin.
    Padded(usize),
    Table,
    /// `n` records, with this many fields of the element's type.
    Records(usize),
    /// Two rows of `n`.
    Rows,
    /// In a field of a record, with a margin.
    Field,
}

impl Generator {
    pub(super) fn kernel_program(&mut self) {
        self.kernel = Some(Kernel::default());
        if self.chance(20) {
            self.small_function();
        }
        let outputs = self.pick(&[0, 1, 1, 1, 1, 2]);
        let mut streams: Vec<_> = (0..outputs).map(|_| self.stream(Access::Inout)).collect();
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let access = if self.chance(8) { Access::Owned } else { Access::ReadOnly };
            streams.push(self.stream(access));
        }
        let mut parameters: Vec<_> = streams.iter().map(|stream| stream.variable.clone()).collect();
        parameters.extend(["n", "k"].map(|name| Variable { name: name.into(), ty: INT, access: Access::ReadOnly }));
        for _ in 0..self.below(3) {
            let access = if self.chance(12) { Access::Inout } else { Access::ReadOnly };
            parameters.push(Variable { name: self.name("s"), ty: self.number_type().into(), access });
        }
        let returns = (outputs == 0 || self.chance(35)).then(|| self.accumulator_type().into());
        let mut signature =
            Signature { name: self.item_name("kernel"), recurses: false, parameters, returns, calls: 1 };
        self.kernel = Some(Kernel { streams: streams.clone(), ..Kernel::default() });
        self.define(signature.clone(), |this| {
            let body = this.kernel_body();
            // Making an input that is never read costs as much to compile as the loop does.
            let text = write(&body, Spelling::Nested);
            let is_used = |name: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
            streams.retain(|stream| is_used(&stream.variable.name));
            signature.parameters.retain(|parameter| is_used(&parameter.name));
            this.function = Some(signature.clone());
            Statement::new("#", []).with(body)
        });
        let body = self.kernel_test(&signature, &streams);
        self.test(body);
    }

    fn small_function(&mut self) {
        let parameters = (0..=self.below(2))
            .map(|_| Variable { name: self.name("p"), ty: self.number_type().into(), access: Access::Owned })
            .collect();
        let returns = Some(self.number_type().into());
        let signature = Signature { name: self.item_name("f"), recurses: false, parameters, returns, calls: 1 };
        self.define(signature, |this| {
            let early = |this: &mut Self| {
                Statement::new("if $ {\n#\n}", [this.condition(0)]).with(vec![this.return_statement(1)])
            };
            let mut body: Block = (0..this.below(3)).map(|_| early(this)).collect();
            body.push(this.return_statement(2));
            Statement::new("#", []).with(body)
        });
    }

    fn stream(&mut self, access: Access) -> Stream {
        let element = if self.chance(3) { Scalar::Bool } else { self.number_type() };
        let layout = match self.below(100) {
            0..45 => Layout::Tight,
            45..72 => Layout::Padded(1),
            72..82 => Layout::Padded(2 + self.below(3)),
            82..90 => Layout::Table,
            90..94 => Layout::Records(1 + self.below(4)),
            94..97 => Layout::Rows,
            _ => Layout::Field,
        };
        let ty = match layout {
            Layout::Table if self.chance(50) => Type::Array(Box::new(element.into()), Some(TABLE)),
            Layout::Tight | Layout::Padded(_) | Layout::Table => Type::list(element),
            Layout::Records(fields) => Type::list(self.record(vec![element.into(); fields])),
            Layout::Rows => Type::list(Type::list(element)),
            Layout::Field => self.record(vec![Type::list(element), element.into()]),
        };
        Stream { variable: Variable { name: self.name("a"), ty, access }, element, layout }
    }

    /// Mostly wider than the elements, as people write sums.
    pub(super) fn accumulator_type(&mut self) -> Scalar {
        let ty = self.number_type();
        if ty.is_float() || self.chance(35) {
            ty
        } else {
            self.pick(&[Scalar::Int, Scalar::Int, Scalar::I32, Scalar::U32])
        }
    }

    fn kernel_test(&mut self, signature: &Signature, streams: &[Stream]) -> Block {
        let line = |text: String| Statement::new(text, []);
        let (mut body, mut arguments, mut shown) = (Vec::new(), Vec::new(), Vec::new());
        for (position, Variable { name, ty, access }) in signature.parameters.iter().enumerate() {
            let mut argument = name.clone();
            if let Some(stream) = streams.get(position) {
                let twin = streams[..position].iter().find(|earlier| earlier.variable.ty == *ty && ty.is_list());
                match twin.filter(|twin| twin.layout == stream.layout && self.chance(25)) {
                    // One array as both input and output, or two that share a buffer.
                    Some(twin) if *access != Access::Inout => argument.clone_from(&twin.variable.name),
                    Some(twin) => body.push(line(format!("assign {name} as {}", twin.variable.name))),
                    None => body.push(line(stream.creation())),
                }
                if matches!(stream.layout, Layout::Padded(_)) && self.chance(15) {
                    argument += "[1..]";
                }
            } else if ["n", "k"].contains(&name.as_str()) {
                argument = format!("from.{name}");
            } else {
                body.push(line(format!("assign {name} as one_{ty}(inout from)")));
            }
            if *access != Access::ReadOnly && argument.starts_with(name.as_str()) {
                shown.push(line(format!("show {name}")));
            }
            arguments.push(if *access == Access::Inout { format!("inout {argument}") } else { argument });
        }
        let show = signature.returns.as_ref().map_or("", |_| "show ");
        body.push(line(format!("{show}{}({})", signature.name, arguments.join(", "))));
        [body, shown].concat()
    }

    /// In a round of the loop, mostly an element; else nothing.
    pub(super) fn kernel_leaf(&mut self, ty: &Type) -> Option<Expression> {
        let (to, kernel) = (ty.scalar()?, self.kernel.clone().filter(|kernel| !kernel.positions.is_empty())?);
        // A round's own variables would otherwise seldom be read.
        if let Some(local) = self.scope.last().cloned().filter(|local| local.access == Access::Owned)
            && let Some(from) = local.ty.scalar().filter(|_| to != Scalar::Bool && self.chance(45))
        {
            return Some(self.convert(Expression::leaf(from, local.name), from, to, &Shape::Single));
        }
        let stream = self.pick(&kernel.streams);
        // What is written is read less often.
        let stream = if stream.variable.access == Access::Inout { self.pick(&kernel.streams) } else { stream };
        if self.chance(35) || to == Scalar::Bool && stream.element != to {
            return None;
        }
        let element = self.element(&stream).with_form(Form::Strict);
        Some(self.convert(element, stream.element, to, &Shape::Single))
    }

    /// The place of one of a stream's elements.
    pub(super) fn element(&mut self, stream: &Stream) -> Expression {
        let Kernel { positions, tap, .. } = self.kernel.clone().expect("a stream is a kernel's");
        let position = if self.chance(85) { positions[0].clone() } else { self.pick(&positions) };
        let text = |text: String| Expression::leaf(INT, text);
        let index = match (stream.layout, tap.filter(|_| self.chance(80))) {
            (Layout::Table, Some(tap)) => text(tap),
            (Layout::Table, None) => match self.below(10) {
                0..2 => text(self.below(TABLE).to_string()),
                2 => text("k".into()),
                3 => text(format!("{position} % {TABLE}")),
                _ => self.computed_index(&format!("$ & {}", TABLE - 1)),
            },
            (Layout::Padded(1) | Layout::Field, Some(tap)) => text(format!("{position} + {tap}")),
            (Layout::Padded(1) | Layout::Field, None) if self.chance(75) => {
                let offset = self.pick(&["1", "1", "2", "3", "4", "7", "k", "k"]);
                text(format!("{position} + {offset}"))
            }
            (Layout::Padded(stride @ 2..), _) => text(format!("{stride} * {position} + {}", self.below(stride + 1))),
            _ => match self.below(60) {
                0 => self.computed_index("$"),
                1 => self.computed_index("clamp($, 0, n - 1)"),
                2 => text(format!("{position} / 2")),
                3 => text(format!("max({position} - 1, 0)")),
                4 => text("0".into()),
                5 => text(format!("{position} {}", self.pick(&["- 1", "+ 1"]))),
                _ => text(position),
            },
        };
        let name = &stream.variable.name;
        let template = match stream.layout {
            Layout::Tight | Layout::Padded(_) | Layout::Table => format!("{name}[$]"),
            Layout::Records(fields) => format!("{name}[$].f{}", self.below(fields)),
            Layout::Rows => format!("{name}[{}][$]", self.pick(&["0", "1", "k & 1"])),
            Layout::Field => format!("{name}.f0[$]"),
        };
        Expression::new(stream.element, template, [index]).with_form(Form::Place)
    }

    fn computed_index(&mut self, template: &str) -> Expression {
        let streams = self.kernel.iter().flat_map(|kernel| &kernel.streams);
        let sources: Vec<_> =
            streams.filter(|it| it.layout != Layout::Table && it.element.is_integer()).cloned().collect();
        let value = match self.try_pick(sources) {
            Some(stream) => {
                let element = self.element(&stream).with_form(Form::Strict);
                self.convert(element, stream.element, Scalar::Int, &Shape::Single)
            }
            None => Expression::leaf(INT, "k"),
        };
        Expression::new(INT, template, [value])
    }
}

impl Stream {
    /// The statements of the test that make it.
    fn creation(&self) -> String {
        let Self { variable: Variable { name, ty, .. }, element, layout } = self;
        let list = |stride: usize, margin: usize| format!("stream_{element}(inout from, {stride}, {margin})");
        let value = match *layout {
            Layout::Tight => list(1, 0),
            // One more, for a slice that starts at 1.
            Layout::Padded(stride) => list(stride, MARGIN + 1),
            Layout::Table => format!("list_{element}(inout from, {TABLE})"),
            Layout::Rows => format!("[{}, {}]", list(1, 0), list(1, 0)),
            Layout::Field => format!("{ty} {{ f0: {}, f1: one_{element}(inout from) }}", list(1, MARGIN)),
            Layout::Records(fields) => {
                let record = ty.element().expect("it is a list of records");
                let values: Vec<_> = (0..fields).map(|field| format!("f{field}: {name}_flat[i + {field}]")).collect();
                let push = format!("reassign {name} as append({name}, {record} {{ {} }})", values.join(", "));
                let flat = format!("assign {name}_flat as {}", list(1, fields));
                return format!(
                    "{flat}\nassign {name}: {ty} as []\nfor i in 0..length({name}_flat) - {fields} {{\n{push}\n}}"
                );
            }
        };
        format!("assign {name}: {ty} as {value}")
    }
}
