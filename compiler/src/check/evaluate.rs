//! The value of a constant's expression. The checker has already refused whatever is not pure.

use std::sync::Arc;

use chuchu_runtime::{FailureKind, constant as runtime};

use super::checker::Checker;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind};
use crate::limits;
use crate::model::{Comparison, Number, Op, Scalar, Type, Value, integer_scalar};
use crate::source::Span;

pub(super) struct Evaluator<'c, 'a> {
    pub checker: &'c Checker<'a>,
    /// What is left of [`limits::CONSTANT_WORK`].
    pub work: u64,
}

pub(super) enum Stop {
    Failure(FailureKind),
    TooLarge,
    TooMuchWork,
}

impl From<FailureKind> for Stop {
    fn from(kind: FailureKind) -> Self {
        Self::Failure(kind)
    }
}

impl Evaluator<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Value, (Stop, Span)> {
        let parts: Vec<&Expr> = match &expr.kind {
            ExprKind::Constant(Value::Array(numbers)) if numbers.len() as u64 > limits::CONSTANT_SIZE => {
                return Err((Stop::TooLarge, expr.span));
            }
            ExprKind::Constant(value) => return Ok(value.clone()),
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let first = self.value(a)?;
                return if number(&first).is_true() == matches!(expr.kind, ExprKind::And(..)) {
                    self.value(b)
                } else {
                    Ok(first)
                };
            }
            ExprKind::If(arms, last) => {
                for (condition, value) in arms {
                    if number(&self.value(condition)?).is_true() {
                        return self.value(value);
                    }
                }
                return self.value(last);
            }
            ExprKind::Access(base, Access::Field(_)) | ExprKind::Reshape(base) => vec![base],
            ExprKind::Access(base, Access::Slice(from, to)) => {
                [base].into_iter().chain(from).chain(to).map(|part| &**part).collect()
            }
            ExprKind::Access(a, Access::Index(b)) | ExprKind::Compare(_, a, b) | ExprKind::Repeat(a, b) => vec![a, b],
            ExprKind::Op(_, parts) | ExprKind::Array(parts) => parts.iter().collect(),
            ExprKind::Record(fields) => fields.iter().map(|field| &field.1).collect(),
            ExprKind::Call(_, arguments) | ExprKind::Builtin(_, arguments) => arguments.iter().map(passed).collect(),
            ExprKind::Variable(_) | ExprKind::Current => unreachable!("a constant sees no variables"),
        };
        let values = parts.into_iter().map(|part| self.value(part)).collect::<Result<_, _>>()?;
        self.combine(expr, values).map_err(|stop| (stop, expr.span))
    }

    /// The value of `expr`, given those of its parts.
    fn combine(&mut self, expr: &Expr, mut parts: Vec<Value>) -> Result<Value, Stop> {
        let out_of_bounds = FailureKind::IndexOutOfBounds;
        let index = |value: &Value| usize::try_from(number(value).as_integer()).map_err(|_| out_of_bounds);
        let value = match &expr.kind {
            &ExprKind::Access(_, Access::Field(field)) => return Ok(items(&parts[0])[field].clone()),
            ExprKind::Access(_, Access::Index(_)) => {
                return Ok(items(&parts[0]).get(index(&parts[1])?).ok_or(out_of_bounds)?.clone());
            }
            ExprKind::Access(_, Access::Slice(from, to)) => {
                let all = items(&parts[0]);
                let start = if from.is_some() { index(&parts[1])? } else { 0 };
                let end = if to.is_some() { index(&parts[parts.len() - 1])? } else { all.len() };
                array(all.get(start..end).ok_or(out_of_bounds)?.to_vec())
            }
            ExprKind::Op(op, _) => elementwise(&parts, |operands| op.evaluate(operands))?,
            ExprKind::Compare(comparison, ..) => {
                self.charge(&parts[0], 1)?;
                Value::Number(Number::bool(match (&parts[0], &parts[1]) {
                    (Value::String(a), Value::String(b)) => comparison.accepts(Some(a.cmp(b))),
                    (a, b) => equal(a, b) == (*comparison == Comparison::Equal),
                }))
            }
            ExprKind::Reshape(_) => {
                self.charge(&parts[0], 1)?;
                return parts
                    .pop()
                    .filter(|value| has_lengths(value, &expr.ty))
                    .ok_or(FailureKind::LengthMismatch.into());
            }
            ExprKind::Array(_) => array(parts),
            ExprKind::Repeat(..) => {
                let count = u64::try_from(number(&parts[1]).as_integer()).map_err(|_| FailureKind::InvalidLength)?;
                if matches!(expr.ty, Type::Array(_, Some(length)) if length != count) {
                    return Err(FailureKind::LengthMismatch.into());
                }
                self.charge(&parts[0], count)?;
                return Ok(array(vec![parts[0].clone(); count as usize]));
            }
            ExprKind::Record(fields) => {
                let mut numbered: Vec<_> = fields.iter().map(|field| field.0).zip(parts).collect();
                numbered.sort_by_key(|field| field.0);
                Value::Record(Arc::new(numbered.into_iter().map(|field| field.1).collect()))
            }
            ExprKind::Call(function, _) => {
                self.charge(&parts[0], 1)?;
                prelude_call(self.checker.text(self.checker.functions[function.0 as usize].syntax.item.name), &parts[0])
            }
            ExprKind::Builtin(builtin, arguments) => self.builtin(*builtin, &passed(&arguments[0]).ty, parts)?,
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Current
            | ExprKind::And(..)
            | ExprKind::Or(..)
            | ExprKind::If(..) => unreachable!("`value` handles the rest"),
        };
        self.charge(&value, 1).map(|()| value)
    }

    /// `ty` is that of the first argument.
    fn builtin(&mut self, builtin: Builtin, ty: &Type, parts: Vec<Value>) -> Result<Value, Stop> {
        let first = &parts[0];
        if !matches!((builtin, first), (Builtin::Length, Value::Array(_))) {
            self.charge(first, 1)?;
        }
        let zero = Number::from_bits(ty.element().and_then(Type::scalar).unwrap_or(Scalar::I64), 0);
        let fold = |op: Op, start, rest: &mut dyn Iterator<Item = &Value>| {
            rest.map(number).try_fold(start, |total, next| op.evaluate(&[total, next]))
        };
        Ok(match (builtin, first) {
            (Builtin::Clamp, _) => elementwise(&parts, |x| Op::Min.evaluate(&[Op::Max.evaluate(&x[..2])?, x[2]]))?,
            (Builtin::Sum, _) => Value::Number(fold(Op::Add, zero, &mut items(first).iter())?),
            (Builtin::LaneSum, _) => {
                const LANES: usize = 16;
                let lanes = (0..LANES).map(|lane| {
                    fold(Op::Add, zero, &mut items(first).iter().skip(lane).step_by(LANES)).map(Value::Number)
                });
                Value::Number(fold(Op::Add, zero, &mut lanes.collect::<Result<Vec<_>, _>>()?.iter())?)
            }
            (Builtin::Least | Builtin::Greatest, _) => {
                let (start, rest) = items(first).split_first().ok_or(FailureKind::EmptyArray)?;
                Value::Number(fold(
                    if builtin == Builtin::Least { Op::Min } else { Op::Max },
                    number(start),
                    &mut rest.iter(),
                )?)
            }
            (Builtin::Length, Value::String(text)) => Value::Number(Number::int(text.chars().count() as i64)),
            (Builtin::Length, _) => Value::Number(Number::int(items(first).len() as i64)),
            (Builtin::Append, _) => array([items(first), &parts[1..]].concat()),
            (Builtin::Concat, Value::String(_)) => string(parts.iter().map(text).collect()),
            (Builtin::Concat, _) => array([items(first), items(&parts[1])].concat()),
            (Builtin::ToString, Value::String(_)) => first.clone(),
            (Builtin::ToString, _) => {
                let mut shown = String::new();
                self.show(first, ty, &mut shown)?;
                string(shown)
            }
            (Builtin::Ok, _) => Value::Result(Ok(Arc::new(first.clone()))),
            (Builtin::Err, _) => {
                let code = i32::try_from(number(first).as_integer()).ok().filter(|&code| code > 0);
                Value::Result(Err(code.ok_or(FailureKind::InvalidErrorCode)? as u32))
            }
            (Builtin::ErrorCode, Value::Result(result)) => {
                Value::Number(Number::int(result.as_ref().err().map_or(0, |&code| code.into())))
            }
            (Builtin::Unwrap, Value::Result(result)) => {
                Value::clone(result.as_ref().map_err(|_| FailureKind::UnwrapError)?)
            }
            _ => unreachable!("the other builtins are not pure"),
        })
    }

    fn show(&self, value: &Value, ty: &Type, out: &mut String) -> Result<(), Stop> {
        match (value, ty) {
            (Value::Number(number), _) => {
                *out += &match number.ty() {
                    Scalar::Bool => number.is_true().to_string(),
                    Scalar::F32 => runtime::float_text(number.as_float(), 9),
                    Scalar::F64 => runtime::float_text(number.as_float(), 17),
                    integer_scalar!() => number.as_integer().to_string(),
                }
            }
            (Value::String(text), _) => {
                let escapes = [('\\', r"\\"), ('"', "\\\""), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")];
                *out += &format!(
                    "\"{}\"",
                    escapes.iter().fold(String::clone(text), |text, &(from, to)| text.replace(from, to))
                );
            }
            (Value::Array(elements), Type::Array(ty, _)) => {
                out.push('[');
                for (index, element) in elements.iter().enumerate() {
                    *out += if index == 0 { "" } else { ", " };
                    self.show(element, ty, out)?;
                }
                out.push(']');
            }
            (Value::Record(values), &Type::Record(id)) => {
                let syntax = self.checker.records[id.0 as usize].syntax;
                *out += self.checker.text(syntax.item.name);
                for (index, (value, ty)) in
                    values.iter().zip(self.checker.checked_fields(id).types.iter().flatten()).enumerate()
                {
                    *out += &format!(
                        "{} {}: ",
                        if index == 0 { " {" } else { "," },
                        self.checker.text(syntax.fields[index].0)
                    );
                    self.show(value, ty, out)?;
                }
                *out += " }";
            }
            _ => unreachable!("a result cannot be shown"),
        }
        if out.len() as u64 > limits::CONSTANT_SIZE { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// Accounts for making or reading `count` copies of a value.
    fn charge(&mut self, value: &Value, count: u64) -> Result<(), Stop> {
        if self.work == 0 {
            return Err(Stop::TooMuchWork);
        }
        let mut one = 0;
        weigh(value, &mut one);
        let total = one.saturating_mul(count);
        self.work = self.work.saturating_sub(total.clamp(one, one.max(limits::CONSTANT_SIZE)));
        if total > limits::CONSTANT_SIZE { Err(Stop::TooLarge) } else { Ok(()) }
    }
}

/// Adds the numbers and bytes in a value to `total`, and stops early once that is past the limit.
fn weigh(value: &Value, total: &mut u64) {
    match value {
        Value::String(text) => *total += text.len().max(1) as u64,
        Value::Array(parts) | Value::Record(parts) => {
            // A wrapper that holds no more than one thing counts too, or there could be any number of them.
            *total += u64::from(parts.len() <= 1);
            for part in parts.iter() {
                if *total <= limits::CONSTANT_SIZE {
                    weigh(part, total);
                }
            }
        }
        Value::Result(Ok(payload)) => weigh(payload, total),
        Value::Number(_) | Value::Result(Err(_)) => *total += 1,
    }
}

fn elementwise(
    operands: &[Value],
    apply: impl Fn(&[Number]) -> Result<Number, FailureKind>,
) -> Result<Value, FailureKind> {
    let at = |index: usize| {
        let element =
            |operand: &Value| number(if let Value::Array(elements) = operand { &elements[index] } else { operand });
        apply(&operands.iter().map(element).collect::<Vec<_>>()).map(Value::Number)
    };
    let mut lengths = operands
        .iter()
        .filter_map(|operand| if let Value::Array(elements) = operand { Some(elements.len()) } else { None });
    match lengths.next() {
        None => at(0),
        Some(length) if lengths.all(|other| other == length) => {
            (0..length).map(at).collect::<Result<_, _>>().map(array)
        }
        Some(_) => Err(FailureKind::LengthMismatch),
    }
}

fn prelude_call(name: &str, argument: &Value) -> Value {
    let result = |parsed: Result<Number, u32>| Value::Result(parsed.map(|number| Arc::new(Value::Number(number))));
    match name {
        "parse_int" => result(runtime::parse_int(text(argument)).map(Number::int)),
        "parse_float" => result(runtime::parse_float(text(argument)).map(|value| Number::float(Scalar::F64, value))),
        _ => string(runtime::status_message(number(argument).as_integer() as i64).into()),
    }
}

fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => Comparison::Equal.accepts(a.compare(*b)),
        (Value::Array(a), Value::Array(b)) | (Value::Record(a), Value::Record(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| equal(a, b))
        }
        _ => a == b,
    }
}

fn has_lengths(value: &Value, ty: &Type) -> bool {
    match (value, ty) {
        (Value::Array(elements), Type::Array(ty, length)) => {
            length.is_none_or(|length| length == elements.len() as u64)
                && elements.iter().all(|element| has_lengths(element, ty))
        }
        (Value::Result(Ok(payload)), Type::Result(ty)) => has_lengths(payload, ty),
        _ => true,
    }
}

fn passed(argument: &Argument) -> &Expr {
    if let Argument::Value(expr) = argument { expr } else { unreachable!("a constant sees no places") }
}

fn number(value: &Value) -> Number {
    if let Value::Number(number) = value { *number } else { unreachable!("its type is a scalar") }
}

fn text(value: &Value) -> &str {
    if let Value::String(text) = value { text } else { unreachable!("its type is a string") }
}

fn items(value: &Value) -> &[Value] {
    if let Value::Array(items) | Value::Record(items) = value { items } else { unreachable!("its type has parts") }
}

fn array(elements: Vec<Value>) -> Value {
    Value::Array(Arc::new(elements))
}

fn string(text: String) -> Value {
    Value::String(Arc::new(text))
}
