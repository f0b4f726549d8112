//! The arrays that a kernel's loop works on: how each is laid out, made and indexed.

use super::arithmetic::Shape;
use super::kernel::Kernel;
use super::{Access, Generator, Variable};
use crate::program::{Expression, Form, Statement};
use crate::types::{INT, Scalar, Type};

/// How many elements a padded array has beyond those of the last iteration. The parameter `k` is mostly below it.
pub(super) const MARGIN: usize = 8;
/// The length of a table.
const TABLE: usize = 16;

/// An array that an iteration can index.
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
    /// This many elements for each iteration, and a margin.
    Padded(usize),
    Table,
    /// `n` records, with this many fields of the element's type.
    Records(usize),
    /// `n` fixed arrays of this length.
    Tuples(usize),
    /// An array of this length that an iteration makes, or looks at, for itself.
    Local(usize),
    /// Two rows of `n`.
    Rows,
    /// In a field of a record, with a margin.
    Field,
}

impl Generator {
    pub(super) fn stream(&mut self, access: Access) -> Stream {
        let element = if self.chance(3) { Scalar::Bool } else { self.number_type() };
        let layout = match self.below(100) {
            0..45 => Layout::Tight,
            45..68 => Layout::Padded(1),
            68..79 => Layout::Padded(self.pick(&[2, 2, 3, 3, 4, 4, MARGIN])),
            79..85 => Layout::Table,
            85..91 => Layout::Records(1 + self.below(4)),
            91..94 => Layout::Tuples(2 + self.below(3)),
            94..97 => Layout::Rows,
            _ => Layout::Field,
        };
        let ty = match layout {
            Layout::Table if self.chance(50) => Type::Array(Box::new(element.into()), Some(TABLE)),
            Layout::Tight | Layout::Padded(_) | Layout::Table | Layout::Local(_) => Type::list(element),
            Layout::Tuples(length) => Type::list(Type::Array(Box::new(element.into()), Some(length))),
            Layout::Records(fields) => Type::list(self.record(vec![element.into(); fields])),
            Layout::Rows => Type::list(Type::list(element)),
            Layout::Field => self.record(vec![Type::list(element), element.into()]),
        };
        Stream { variable: Variable { name: self.name("a"), ty, access }, element, layout }
    }

    /// A table whose values the compiler knows.
    pub(super) fn constant_table(&mut self) -> Stream {
        let (name, element) = (self.item_name("T"), self.number_type());
        let ty = Type::Array(Box::new(element.into()), Some(TABLE));
        let values: Vec<_> = (0..TABLE).map(|_| self.literal(element).template).collect();
        self.items.push(Statement::new(format!("const {name}: {ty} as [{}]", values.join(", ")), []));
        Stream { variable: Variable { name, ty, access: Access::ReadOnly }, element, layout: Layout::Table }
    }

    /// In an iteration of the loop, mostly an element; else nothing.
    pub(super) fn kernel_leaf(&mut self, ty: &Type) -> Option<Expression> {
        let (to, kernel) = (ty.scalar()?, self.kernel.clone().filter(|kernel| !kernel.positions.is_empty())?);
        // An iteration's own variables would otherwise seldom be read.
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
        let element = match self.below(20) {
            0 => self.neighbour(&stream, &kernel.positions[0]),
            _ => None,
        };
        let element = element.unwrap_or_else(|| self.element(&stream).with_form(Form::Strict));
        Some(self.convert(element, stream.element, to, &Shape::Single))
    }

    /// A read that only a condition keeps in bounds, or one of several elements at once.
    fn neighbour(&mut self, Stream { variable, element, layout }: &Stream, position: &str) -> Option<Expression> {
        let name = &variable.name;
        let text = match layout {
            _ if *element == Scalar::Bool => return None,
            Layout::Tight => self.pick(&[
                format!("(if {position} > 0 {{ {name}[{position} - 1] }} else {{ {element}(1) }})"),
                format!("(if {position} + k < length({name}) {{ {name}[{position} + k] }} else {{ {element}(0) }})"),
            ]),
            Layout::Padded(_) => {
                format!("{}({name}[{position}..{position} + {}])", self.pick(&["sum", "max"]), self.pick(&["3", "k"]))
            }
            _ => return None,
        };
        Some(Expression::leaf(*element, text))
    }

    /// The place of one of a stream's elements.
    pub(super) fn element(&mut self, stream: &Stream) -> Expression {
        let Kernel { positions, tap, .. } = self.kernel.clone().expect("a stream is a kernel's");
        let position = if self.chance(85) { positions[0].clone() } else { self.pick(&positions) };
        let text = |text: String| Expression::leaf(INT, text);
        let tap = tap.filter(|_| self.chance(80));
        let index = match (stream.layout, tap.clone()) {
            (Layout::Local(length), Some(tap)) => text(format!("{tap} % {length}")),
            (Layout::Local(length), None) => text(self.below(length).to_string()),
            (Layout::Padded(MARGIN), Some(tap)) => {
                text(self.pick(&[format!("{tap} * n + {position}"), format!("{position} * {MARGIN} + {tap}")]))
            }
            (Layout::Padded(MARGIN), None) => text(format!("{position} * k")),
            (Layout::Tight, Some(tap)) if self.chance(50) => text(format!("clamp({position} + {tap} - 2, 0, n - 1)")),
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
                4 => text(self.pick(&["0", "n / 2"]).into()),
                6 => text(format!("min({position} + k, n - 1)")),
                7 => text(format!("({position} + 1) % n")),
                5 => text(format!("{position} {}", self.pick(&["- 1", "+ 1"]))),
                _ => text(position),
            },
        };
        let name = &stream.variable.name;
        let template = match stream.layout {
            Layout::Tight | Layout::Padded(_) | Layout::Table | Layout::Local(_) => format!("{name}[$]"),
            Layout::Tuples(length) => {
                format!(
                    "{name}[$][{}]",
                    tap.map_or_else(|| self.below(length).to_string(), |tap| format!("{tap} % {length}"))
                )
            }
            Layout::Records(fields) => format!("{name}[$].f{}", self.below(fields)),
            Layout::Rows => format!("{name}[{}][$]", self.pick(&["0", "1", "k & 1"])),
            Layout::Field => format!("{name}.f0[$]"),
        };
        Expression::new(stream.element, template, [index]).with_form(Form::Place)
    }

    fn computed_index(&mut self, template: &str) -> Expression {
        let streams = self.kernel.iter().flat_map(|kernel| &kernel.streams);
        let sources: Vec<_> =
            streams.filter(|it| !matches!(it.layout, Layout::Table) && it.element.is_integer()).cloned().collect();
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
    /// The literal for one of its records or fixed arrays.
    pub(super) fn whole(&self, parts: impl Iterator<Item = String>) -> String {
        let Some(Type::Record(record)) = self.variable.ty.element() else {
            return format!("[{}]", parts.collect::<Vec<_>>().join(", "));
        };
        let fields: Vec<_> = parts.enumerate().map(|(field, part)| format!("f{field}: {part}")).collect();
        format!("{record} {{ {} }}", fields.join(", "))
    }

    /// The statements of the test that make it.
    pub(super) fn creation(&self) -> String {
        let Self { variable: Variable { name, ty, .. }, element, layout } = self;
        let list = |stride: usize, margin: usize| format!("stream_{element}(inout from, {stride}, {margin})");
        let value = match *layout {
            Layout::Tight => list(1, 0),
            // One more, for a slice that starts at 1.
            Layout::Padded(stride) => list(stride, MARGIN + 1),
            Layout::Table => format!("list_{element}(inout from, {TABLE})"),
            Layout::Rows => format!("[{}, {}]", list(1, 0), list(1, 0)),
            Layout::Field => format!("{ty} {{ f0: {}, f1: one_{element}(inout from) }}", list(1, MARGIN)),
            Layout::Local(_) => unreachable!("a round makes it"),
            Layout::Records(fields) | Layout::Tuples(fields) => {
                let parts = (0..fields).map(|field| format!("{name}_flat[i + {field}]"));
                let push = format!("reassign {name} as append({name}, {})", self.whole(parts));
                let flat = format!("assign {name}_flat as {}", list(1, fields));
                return format!(
                    "{flat}\nassign {name}: {ty} as []\nfor i in 0..length({name}_flat) - {fields} {{\n{push}\n}}"
                );
            }
        };
        format!("assign {name}: {ty} as {value}")
    }
}
