//! Expressions of every type.

use super::arithmetic::{Shape, literal};
use super::item::LARGE;
use super::path::Path;
use super::{Access, Generator, Signature};
use crate::program::{Expression, Form};
use crate::types::{BOOL, INT, Scalar, Type};

/// How many calls one call may lead to.
const CALLS: usize = 150;

impl Generator {
    /// An expression that has this type with no context.
    pub(super) fn exact(&mut self, ty: &Type, depth: usize) -> Expression {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf(ty) };
        let found = match self.below(100) {
            0..7 => {
                let operands = [self.condition(inner.min(1)), self.exact(ty, inner), self.exact(ty, inner)];
                let name = self.name("b");
                let template = match self.below(6) {
                    0 => "(match $ { true { $ } false { $ } })".into(),
                    1 => format!("(if $ {{\nassign {name}: {ty} as $\n{name}\n}} else {{ $ }})"),
                    2 => format!("(if $ {{ $ }} else {{\ndeclare {name}: {ty}\nreassign {name} as $\n{name}\n}})"),
                    _ => "(if $ { $ } else { $ })".into(),
                };
                Some(Expression::new(ty.clone(), template, operands).with_form(Form::Choice))
            }
            // These give their operand back. Their statements move ahead of the one that holds them.
            94.. if self.kernel.is_none() => {
                let name = self.name("b");
                let template = match self.below(3) {
                    0 => "unwrap(some($))".into(),
                    1 => format!("(match some($) {{ some({name}) {{ {name} }} none {{ fail(\"\") }} }})"),
                    _ => "same($)".into(),
                };
                Some(Expression::new(ty.clone(), template, [self.exact(ty, inner)]))
            }
            7..25 => self.call(|signature| signature.returns.as_ref() == Some(ty), inner),
            _ if self.kernel.is_some() => None,
            25..31 => self.part_of_a_value(ty, inner),
            31..55 => self.path(inner, |path| path.ty() == ty).map(|path| path.read),
            _ => None,
        };
        found.unwrap_or_else(|| match ty {
            Type::Scalar(Scalar::Bool) => self.condition(inner),
            Type::Scalar(number) => self.number(*number, depth),
            Type::String => self.string(inner),
            Type::Array(element, None) => self.list(element, inner),
            Type::Array(element, Some(length)) => match element.number() {
                Some(number) if *length != LARGE && self.chance(50) => {
                    self.arithmetic(number, &Shape::Fixed(*length), depth)
                }
                _ => self.construct(ty, inner),
            },
            Type::Record(_) | Type::Result(_) => self.construct(ty, inner),
        })
    }

    /// An expression for a context that wants this type: it may be a literal, or need widening or a check of its length.
    pub(super) fn wanted(&mut self, ty: &Type, depth: usize) -> Expression {
        let narrower = self.number_type();
        match ty {
            Type::Scalar(Scalar::Bool) => {}
            Type::Scalar(number) if self.chance(8) => return self.literal(*number),
            Type::Scalar(number) if narrower.widens_to(*number) && self.chance(30) => {
                return self.exact(&narrower.into(), depth);
            }
            Type::Array(_, None) if self.chance(2) => {
                return Expression::leaf(ty.clone(), "[]").with_form(Form::Literal);
            }
            // The lengths differ in whether they are fixed below the top, so each element is converted.
            Type::Array(element, outer) if element.element().is_some() && self.chance(15) => {
                let Type::Array(inner, length) = &**element else { unreachable!("it has elements") };
                let other = Box::new(Type::Array(inner.clone(), length.xor(Some(2))));
                let array = self.construct(&Type::Array(other, *outer), depth.saturating_sub(1));
                // The context would reach into a bare literal, which would then fail sooner than a variable that holds it.
                return Expression::new(array.ty.clone(), "[$][0]", [array]);
            }
            Type::Array(element, None) if self.chance(15) => {
                let fixed = Type::Array(element.clone(), Some(1 + self.below(3)));
                let path = self.path(depth, |path| path.ty().element() == Some(element));
                return path.map_or_else(|| self.exact(&fixed, depth), |path| path.read);
            }
            Type::Array(element, Some(length)) if self.chance(10) => {
                let value = self.exact(element, depth.saturating_sub(1));
                return Expression::new(ty.clone(), format!("[$; {length}]"), [value]).with_form(Form::Literal);
            }
            Type::Array(element, Some(length)) if self.chance(8) => {
                let list = Type::Array(element.clone(), None);
                return Expression::new(list.clone(), format!("$[..{length}]"), [self.exact(&list, depth)]);
            }
            _ => {}
        }
        self.exact(ty, depth)
    }

    fn leaf(&mut self, ty: &Type) -> Expression {
        if let Some(loaded) = self.kernel_leaf(ty) {
            return loaded;
        }
        if let Some(path) = self.path(0, |path| path.ty() == ty).filter(|_| self.chance(92)) {
            return path.read;
        }
        if let Some(to) = ty.number()
            && let Some(path) = self.path(0, |path| path.ty().scalar().is_some()).filter(|_| self.chance(70))
        {
            return self.convert(path.read.clone(), path.ty().scalar().expect("it was chosen so"), to, &Shape::Single);
        }
        self.construct(ty, 0)
    }

    /// A new value, made of its parts.
    pub(super) fn construct(&mut self, ty: &Type, depth: usize) -> Expression {
        let (template, operands) = match ty {
            Type::Scalar(Scalar::Bool) => (self.chance(50).to_string(), Vec::new()),
            Type::Scalar(number) => (format!("{number}({})", self.literal(*number).template), Vec::new()),
            Type::String => (format!("\"{}\"", self.pick(&["", "a", "b c", "12", "é,ü", " -7 ", "x\\n"])), Vec::new()),
            Type::Array(element, None) if self.chance(50) => {
                (format!("[$; {}][0..]", 1 + self.below(4)), vec![self.exact(element, depth)])
            }
            Type::Array(element, Some(LARGE)) => (format!("spread_{}($)", self.seed), vec![self.exact(element, depth)]),
            Type::Array(element, length) => {
                let count = length.unwrap_or(1 + self.below(3));
                let template = format!("[{}]{}", vec!["$"; count].join(", "), length.map_or("[0..]", |_| ""));
                (template, (0..count).map(|index| self.exact(element, if index == 0 { depth } else { 0 })).collect())
            }
            Type::Record(name) => {
                let mut fields = self.fields(name);
                let first = self.below(fields.len());
                fields.rotate_left(first);
                let labels: Vec<_> = fields.iter().map(|(field, _)| format!("{field}: $")).collect();
                let values = fields.iter().map(|(_, ty)| self.wanted(ty, depth)).collect();
                (format!("({name} {{ {} }})", labels.join(", ")), values)
            }
            Type::Result(payload) if self.chance(15) => (format!("err<{payload}>({})", 1 + self.below(9)), Vec::new()),
            Type::Result(payload) if **payload == INT && self.chance(30) => {
                ("parse_int($)".into(), vec![self.exact(&Type::String, depth)])
            }
            Type::Result(payload) => ("ok($)".into(), vec![self.exact(payload, depth)]),
        };
        Expression::new(ty.clone(), template, operands)
    }

    /// A part of a value that may live in no variable.
    fn part_of_a_value(&mut self, ty: &Type, depth: usize) -> Option<Expression> {
        let mut ways = Vec::new();
        for whole in &self.compounds {
            let templates = match whole {
                Type::Array(element, _) if **element == *ty => vec!["$[0]".into()],
                Type::Result(payload) if **payload == *ty => vec!["unwrap($)".into()],
                Type::Record(name) => {
                    let fields = self.fields(name).into_iter().filter(|field| field.1 == *ty);
                    fields.map(|(field, _)| format!("$.{field}")).collect()
                }
                _ => Vec::new(),
            };
            ways.extend(templates.into_iter().map(|template: String| (whole.clone(), template)));
        }
        let (whole, template) = self.try_pick(ways)?;
        Some(Expression::new(ty.clone(), template, [self.exact(&whole, depth)]))
    }

    fn number(&mut self, ty: Scalar, depth: usize) -> Expression {
        let found = match self.below(10) {
            _ if self.kernel.is_some() => None,
            0 | 1 => self.reduction(ty, depth - 1),
            2 if ty == Scalar::Int => {
                let measured = self.any_type();
                let template = if matches!(measured, Type::Result(_)) { "error_code($)" } else { "length($)" };
                let is_measurable = matches!(measured, Type::Array(..) | Type::String | Type::Result(_));
                is_measurable.then(|| Expression::new(INT, template, [self.exact(&measured, depth - 1)]))
            }
            _ => None,
        };
        found.unwrap_or_else(|| self.arithmetic(ty, &Shape::Single, depth))
    }

    pub(super) fn reduction(&mut self, ty: Scalar, depth: usize) -> Option<Expression> {
        let first = self.number_list(|_| true)?;
        let shape = Shape::Window(self.window(first));
        if ty == Scalar::Int && self.chance(20) {
            return Some(Expression::new(ty, "count($)", [self.mask(&shape, depth)]));
        }
        let name = self.pick(&["sum", "sum", "min", "max", if ty.is_float() { "lane_sum" } else { "sum" }]);
        Some(Expression::new(ty, format!("{name}($)"), [self.arithmetic(ty, &shape, depth)]))
    }

    pub(super) fn condition(&mut self, depth: usize) -> Expression {
        let comparison = format!("($ {} $)", self.pick(&["<", "<=", ">", ">=", "==", "!=", "<", ">"]));
        let (number, other) = (self.number_type(), self.any_type());
        match self.below(20) {
            0..3 => {
                let (template, deciding) = self.pick(&[("($ && $)", false), ("($ || $)", true)]);
                let operands = [self.condition(depth.saturating_sub(1)), self.condition(depth.saturating_sub(1))];
                Expression::new(BOOL, template, operands).with_form(Form::ShortCircuit(deciding))
            }
            3 => {
                let template = self.pick(&["($ & $)", "($ | $)", "($ ^ $)", "($ == !$)"]);
                Expression::new(BOOL, template, [self.exact(&BOOL, depth), self.exact(&BOOL, depth)])
            }
            4 => Expression::new(BOOL, "(!$)", [self.exact(&BOOL, depth)]),
            5 if number.is_float() => Expression::new(BOOL, "math.is_nan($)", [self.exact(&number.into(), depth)]),
            6..11 if self.kernel.is_none() => match other {
                Type::Result(_) => Expression::new(BOOL, "is_ok($)", [self.exact(&other, depth)]),
                _ => {
                    let template =
                        if other == Type::String { &comparison } else { self.pick(&["($ == $)", "($ != $)"]) };
                    Expression::new(BOOL, template, [self.exact(&other, depth), self.exact(&other, depth)])
                }
            },
            11 | 12 if self.kernel.is_none() && depth > 0 => {
                let shape = match self.number_list(|_| true) {
                    Some(first) => Shape::Window(self.window(first)),
                    None => Shape::Fixed(3),
                };
                Expression::new(BOOL, self.pick(&["any($)", "all($)"]), [self.mask(&shape, depth)])
            }
            _ => Expression::new(BOOL, comparison, self.pair(number, &Shape::Single, depth)),
        }
    }

    fn string(&mut self, depth: usize) -> Expression {
        let ty = Type::String;
        let (template, operands) = match self.below(10) {
            0..3 => ("($ + $)", vec![self.exact(&ty, depth), self.addition(&ty, depth)]),
            3 => ("($ + $)", vec![self.addition(&ty, depth), self.exact(&ty, depth)]),
            4 | 5 => {
                let template =
                    self.pick(&["text.upper($)", "text.trim($)", "text.pad_left($, 4)", "text.split($, \",\")[0]"]);
                (template, vec![self.exact(&ty, depth)])
            }
            6 if self.runs_once() => ("text.join($, \"-\")", vec![self.exact(&Type::list(ty.clone()), depth)]),
            _ => return self.addition(&ty, depth),
        };
        Expression::new(ty, template, operands)
    }

    fn list(&mut self, element: &Type, depth: usize) -> Expression {
        let ty = Type::list(element.clone());
        if let Some(number) = element.number().filter(|_| self.chance(40))
            && let Some(first) = self.number_list(|_| true)
        {
            let shape = Shape::Window(self.window(first));
            return self.arithmetic(number, &shape, depth + 1);
        }
        if *element == BOOL
            && let Some(first) = self.number_list(|_| true).filter(|_| self.chance(40))
        {
            let shape = Shape::Window(self.window(first));
            return self.mask(&shape, depth);
        }
        let (template, operands) = match self.below(12) {
            0..3 => ("append($, $)", vec![self.exact(&ty, depth), self.exact(element, depth)]),
            3 => ("concat($, $)", vec![self.exact(&ty, depth), self.addition(&ty, depth)]),
            4 => ("concat($, $)", vec![self.addition(&ty, depth), self.exact(&ty, depth)]),
            5 => ("$[..1]", vec![self.exact(&ty, depth)]),
            6 => ("[$; ($ & 3) + 1][0..]", vec![self.exact(element, depth), self.exact(&INT, depth)]),
            7 if *element == Type::String => ("text.split($, \" \")", vec![self.exact(element, depth)]),
            7 if *element == Scalar::U8.into() => ("text.bytes($)", vec![self.exact(&Type::String, depth)]),
            _ => match self.path(depth, |path| path.ty().element() == Some(element)) {
                Some(path) => return self.slice(path, depth).read,
                None => return self.construct(&ty, depth),
            },
        };
        Expression::new(ty, template, operands)
    }

    fn runs_once(&self) -> bool {
        self.function.is_none() && self.repeats == 1
    }

    /// A string or a list to join to another. Where that is repeated it is short, so that nothing keeps doubling.
    pub(super) fn addition(&mut self, ty: &Type, depth: usize) -> Expression {
        if self.runs_once() && self.chance(60) {
            return self.exact(ty, depth);
        }
        if *ty == Type::String && self.chance(50) {
            let number = self.number_type();
            return Expression::new(Type::String, "to_string($)", [self.exact(&number.into(), depth)]);
        }
        match self.path(0, |path| path.ty() == ty).filter(|_| ty.is_list()) {
            Some(path) => Expression::new(ty.clone(), "$[..min(length($), 3)]", [path.read.clone(), path.read]),
            None => self.construct(ty, 0),
        }
    }

    pub(super) fn call(&mut self, accept: impl Fn(&Signature) -> bool, depth: usize) -> Option<Expression> {
        let is_affordable = |signature: &Signature| self.calls + self.repeats * signature.calls <= CALLS;
        let candidates: Vec<_> = self.functions.iter().filter(|it| accept(it) && is_affordable(it)).cloned().collect();
        let signature = self.try_pick(candidates)?;
        self.calls += self.repeats * signature.calls;
        let fuel = self.below(5).to_string();
        self.call_of(&signature, &fuel, depth)
    }

    /// The expression's type means nothing if the function returns nothing.
    pub(super) fn call_of(&mut self, signature: &Signature, fuel: &str, depth: usize) -> Option<Expression> {
        let (mut holes, mut operands) = (Vec::from_iter(signature.recurses.then_some(fuel)), Vec::new());
        let mut lent = Vec::new();
        for parameter in &signature.parameters {
            let ty = &parameter.ty;
            if parameter.access != Access::Inout {
                holes.push("$");
                operands.push(self.wanted(ty, depth));
                continue;
            }
            // A tail call needs each `inout` parameter passed on as it is.
            let passes_on = self.scope.iter().any(|it| it.name == parameter.name) && self.chance(80);
            let path = self.path(depth, |path| {
                (path.ty() == ty || ty.is_list() && path.ty().element() == ty.element())
                    && path.is_writable()
                    && lent.iter().all(|other: &Path| path.is_apart_from(other))
                    && (!passes_on || path.place.template == parameter.name)
            })?;
            lent.push(path.clone());
            holes.push("inout $");
            operands
                .push(if ty.is_list() && !passes_on && self.chance(30) { self.slice(path, depth) } else { path }.place);
        }
        let ty = signature.returns.clone().unwrap_or(BOOL);
        Some(Expression::new(ty, format!("{}({})", signature.name, holes.join(", ")), operands))
    }

    /// A small `int` that the compiler mostly cannot know.
    pub(super) fn small_int(&mut self) -> Expression {
        if self.chance(40) {
            return literal(Scalar::Int, self.below(5));
        }
        Expression::new(INT, "($ & 3)", [self.exact(&INT, 1)])
    }
}
