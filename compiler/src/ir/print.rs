//! The IR as text, for `--emit ir`.

use std::fmt::{self, Display, Write};

use super::*;
use crate::model::{Comparison, Number, Op, Value, integer_scalar};

impl Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, function) in self.functions.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { "\n" })?;
            Printer { program: self, function, out, depth: 0 }.function()?;
        }
        Ok(())
    }
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
    out: &'a mut dyn Write,
    depth: usize,
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

pub(crate) fn number(number: Number) -> String {
    match number.ty() {
        Scalar::Bool => number.is_true().to_string(),
        Scalar::F32 | Scalar::F64 => format!("{:?}", number.as_float()),
        integer_scalar!() => number.as_integer().to_string(),
    }
}

fn value(constant: &Value) -> String {
    match constant {
        Value::Number(scalar) => number(*scalar),
        Value::String(text) => format!("{text:?}"),
        Value::Array(elements) => format!("[{}]", list(elements.iter(), value)),
        Value::Record(fields) => format!("{{{}}}", list(fields.iter(), value)),
        Value::Result(Ok(payload)) => format!("ok({})", value(payload)),
        Value::Result(Err(code)) => format!("err({code})"),
    }
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
    }
}

fn checked(op: Op, operands: Vec<String>, check: Option<Span>) -> String {
    format!("{}{}", if check.is_some() { "checked " } else { "" }, operation(op, operands))
}

pub(crate) fn operation(op: Op, operands: Vec<String>) -> String {
    let name = if let Op::Compare(comparison) = op {
        return format!("{} {} {}", operands[0], symbol(comparison), operands[1]);
    } else if let Op::Math(function) = op {
        function.name().to_owned()
    } else if matches!(op, Op::Convert(_) | Op::Saturate(_) | Op::Wrap(_) | Op::Reinterpret(_)) {
        format!("{op:?}").split('(').next().unwrap_or_default().to_lowercase()
    } else {
        let letters = format!("{op:?}")
            .chars()
            .flat_map(|it| it.is_uppercase().then_some('_').into_iter().chain([it]))
            .collect::<String>();
        letters[1..].to_lowercase()
    };
    format!("{name} {}", operands.join(", "))
}

impl Printer<'_> {
    fn function(&mut self) -> fmt::Result {
        let function = self.function;
        let role = |local: LocalId| match function.local(local).role {
            Role::Value => "",
            Role::View => "view ",
            Role::Inout => "inout ",
        };
        let parameters = list(function.parameters(), |local| format!("{}{}", role(local), self.typed(local)));
        let returns = if function.returns == Type::Nothing {
            String::new()
        } else {
            format!(" be {}", self.ty(&function.returns))
        };
        let header = format!("function {}({parameters}){returns}", function.name);
        match &function.body {
            Some(body) => self.nested(&header, body),
            None => self.line(&format!("extern {header}")),
        }
    }

    fn line(&mut self, text: &str) -> fmt::Result {
        // Past this depth, which a long `else if` chain reaches, indenting would only make the text quadratic.
        writeln!(self.out, "{:indent$}{text}", "", indent = 4 * self.depth.min(32))
    }

    fn nested(&mut self, header: &str, block: &[Statement]) -> fmt::Result {
        self.line(&format!("{header} {{"))?;
        self.depth += 1;
        block.iter().try_for_each(|statement| self.statement(statement))?;
        self.depth -= 1;
        self.line("}")
    }

    fn statement(&mut self, statement: &Statement) -> fmt::Result {
        use Statement as S;
        let text = match statement {
            S::Line(_) => return Ok(()),
            S::Set { value, .. } => self.operand(value),
            S::Compute { op, operands, check, .. } => {
                checked(*op, operands.iter().map(|operand| self.operand(operand)).collect(), *check)
            }
            S::Require { test: Test::Compare(comparison, a, b), failure, .. } => {
                format!("require {} {} {} else {failure:?}", self.operand(a), symbol(*comparison), self.operand(b))
            }
            S::Require { test: Test::Index { index, length, .. }, failure, .. } => {
                format!("require {} in 0..{} else {failure:?}", self.operand(index), self.operand(length))
            }
            S::Load { from, .. } => self.place(from),
            S::Store { to, value } => format!("{} = {}", self.place(to), self.operand(value)),
            S::Length { of, .. } => format!("length {}", self.place(of)),
            S::Own(local) => return self.line(&format!("own {}", self.typed(*local))),
            S::Release(local) => return self.line(&format!("release {}", self.local(*local))),
            S::Borrow { from, .. } => format!("borrow {}", self.part(from)),
            S::Constant { value: constant, .. } => value(constant),
            S::Copy { to, from, .. } => return self.line(&format!("{} = {}", self.place(to), self.source(from))),
            S::CopyElements { to, from } => format!("elements of {} = {}", self.part(to), self.part(from)),
            S::Unshare { array, .. } => format!("unshare {}", self.place(array)),
            S::Allocate { to, length, contents, .. } => {
                return self.line(&format!("{} = allocate {} {contents:?}", self.place(to), self.operand(length)));
            }
            S::Grow { array, extra, .. } => format!("grow {} by {}", self.place(array), self.operand(extra)),
            S::Trim { array, range, .. } => {
                format!("trim {}", self.part(&Part { place: array.clone(), range: Some(*range) }))
            }
            S::Swap { array, first, second } => {
                format!("swap {}, {}", self.part(array), list([first, second], |index| self.operand(index)))
            }
            S::Sort(array) => format!("sort {}", self.part(array)),
            S::Elementwise(array) => return self.elementwise(array),
            S::Compare { comparison, left, right, .. } => {
                format!("{} {} {}", self.part(left), symbol(*comparison), self.part(right))
            }
            S::CodePoints { of, .. } => format!("code points of {}", self.part(of)),
            S::Show { value, .. } => format!("show {}", self.input(value)),
            S::ToString { value, .. } => format!("to_string {}", self.input(value)),
            S::Ok { payload, .. } => format!("ok {}", self.input(payload)),
            S::Err { code, .. } => format!("err {}", self.operand(code)),
            S::ErrorCode { of, .. } => format!("error_code {}", self.place(of)),
            S::Call { function, arguments, .. } => {
                format!("call {}({})", self.program.function(*function).name, self.arguments(arguments))
            }
            S::TailCall { arguments, .. } => format!("tail call ({})", self.arguments(arguments)),
            S::Return { value: None, .. } => "return".to_owned(),
            S::Return { value: Some(value), .. } => format!("return {}", self.input(value)),
            S::Fail { reason: Reason::Plain(failure), .. } => format!("fail {failure:?}"),
            S::Fail { reason: Reason::Message(text), .. } => format!("fail {}", self.part(text)),
            S::Fail { reason: Reason::Unequal(a, b), .. } => format!("fail {} != {}", self.input(a), self.input(b)),
            S::Scope(block) => return self.nested("scope", block),
            S::If { condition, then, otherwise } => {
                self.nested(&format!("if {}", self.operand(condition)), then)?;
                return if otherwise.is_empty() { Ok(()) } else { self.nested("else", otherwise) };
            }
            S::Loop { label, body } => return self.nested(&format!("loop '{}", label.0), body),
            S::For(For { label, counter, from, to, step, body, kind, .. }) => {
                let [from, to, step] = [from, to, step].map(|operand| self.operand(operand));
                let fused = if *kind == LoopKind::Fused { "fused " } else { "" };
                let header = format!("{fused}for '{} {} in {from}..{to} step {step}", label.0, self.typed(*counter));
                return self.nested(&header, body);
            }
            S::Break(label) => format!("break '{}", label.0),
            S::Continue(label) => format!("continue '{}", label.0),
            S::Attempt { body, replay } => {
                return self.nested("attempt", body).and_then(|()| self.nested("replay", replay));
            }
            S::Detach { view, target, spare, .. } => {
                let spare = spare.map_or(String::new(), |spare| format!(" into {}", self.local(spare)));
                format!("detach {} from {}{spare}", self.local(*view), self.part(target))
            }
        };
        match statement.defined() {
            Some(local) => self.line(&format!("{} = {text}", self.typed(local))),
            None => self.line(&text),
        }
    }

    fn elementwise(&mut self, array: &Elementwise) -> fmt::Result {
        for stage in &array.stages {
            match stage {
                Stage::Setup(block) => block.iter().try_for_each(|statement| self.statement(statement))?,
                Stage::Call(EachCall { to, function, operands, .. }) => {
                    let operands: Vec<_> = operands.iter().map(|operand| self.element(operand)).collect();
                    let name = &self.program.function(*function).name;
                    self.line(&format!("each {} = call {name}({})", self.typed(*to), operands.join(", ")))?;
                }
                Stage::Apply { to, op, operands, check, .. } => {
                    let operands = operands.iter().map(|operand| self.element(operand)).collect();
                    self.line(&format!("each {} = {}", self.typed(*to), checked(*op, operands, *check)))?;
                }
            }
        }
        let result = self.element(&array.result);
        self.line(&match &array.sink {
            Sink::Store { target, .. } => format!("each {} = {result}", self.part(target)),
            Sink::Sum { to, .. } => format!("{} = sum {result}", self.typed(*to)),
            Sink::Settle { to, decisive } => {
                format!("{} = {} {result}", self.typed(*to), if *decisive { "any" } else { "all" })
            }
            Sink::LaneSum { to } => format!("{} = lane_sum {result}", self.typed(*to)),
            Sink::Extreme { to, op } => format!("{} = {}", self.typed(*to), checked(*op, vec![result], None)),
        })
    }

    fn element(&self, element: &Element) -> String {
        match element {
            Element::Scalar(operand) => self.operand(operand),
            Element::Array(local) | Element::Computed(local) => self.local(*local),
        }
    }

    fn ty(&self, ty: &Type) -> String {
        ty.name(&self.program.records)
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}%{}", self.function.local(local).name.as_ref().map_or("", |(name, _)| name), local.0)
    }

    fn typed(&self, local: LocalId) -> String {
        format!("{}: {}", self.local(local), self.ty(&self.function.local(local).ty))
    }

    fn operand(&self, operand: &Operand) -> String {
        match *operand {
            Operand::Constant(constant) => number(constant),
            Operand::Local(local) => self.local(local),
        }
    }

    fn place(&self, place: &Place) -> String {
        place.path.iter().fold(self.local(place.local), |text, projection| match projection {
            Projection::Field(field) => format!("{text}.{field}"),
            Projection::Index(index) => format!("{text}[{}]", self.operand(index)),
            Projection::Payload => format!("{text}.payload"),
        })
    }

    fn part(&self, part: &Part) -> String {
        let range = part.range.map(|range| format!("[{}..{}]", self.operand(&range.from), self.operand(&range.to)));
        self.place(&part.place) + &range.unwrap_or_default()
    }

    fn source(&self, source: &Source) -> String {
        format!("{}{}", if source.last_use { "move " } else { "" }, self.part(&source.part))
    }

    fn input(&self, input: &Input) -> String {
        match input {
            Input::Scalar(operand) => self.operand(operand),
            Input::Source(source) => self.source(source),
        }
    }

    fn arguments(&self, arguments: &[Argument]) -> String {
        list(arguments, |argument| match argument {
            Argument::Value(input) => self.input(input),
            Argument::Inout(part) => format!("inout {}", self.part(part)),
        })
    }
}
