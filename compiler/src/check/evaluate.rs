//! The value of a constant that is made of operators and builtins. Most are, and this is much quicker than lowering each.

use std::sync::Arc;

use chuchu_runtime::{FailureKind, constant as runtime};

use super::checker::Checker;
use super::operand::leaf;
use super::tree::{Access, Argument, Builtin, Expr, ExprKind};
use crate::limits;
use crate::model::builtins::{self, Elements};
use crate::model::{Number, Op, Scalar, Type, Value, integer_scalar};
use crate::source::Span;

const PRELUDE_CALLS: [&str; 3] = ["parse_int", "parse_float", "status_message"];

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

impl Checker<'_> {
    /// Whether an [`Evaluator`] can find its value.
    pub(super) fn is_simple(&self, expr: &Expr) -> bool {
        use Builtin::*;
        let mut is_simple = true;
        expr.walk(&mut |expr| {
            is_simple &= match &expr.kind {
                ExprKind::Call(id, _) => {
                    PRELUDE_CALLS.iter().any(|name| self.standard_function("prelude", name) == Some(*id))
                }
                ExprKind::Record(given) => {
                    matches!(expr.ty, Type::Record(id) if self.checked_fields(id).types.len() == given.len())
                }
                ExprKind::Builtin(ToString, arguments) => !matches!(leaf(&passed(&arguments[0]).ty), Type::Record(_)),
                ExprKind::Builtin(
                    Clamp | Sum | LaneSum | Least | Greatest | Any | All | Length | Append | Concat,
                    _,
                ) => true,
                ExprKind::Builtin(builtin, _) => matches!(builtin, Ok | Err | ErrorCode | Unwrap),
                ExprKind::Block(..) | ExprKind::Variable(_) | ExprKind::Current => false,
                ExprKind::Constant(_)
                | ExprKind::Access(..)
                | ExprKind::Op(..)
                | ExprKind::And(..)
                | ExprKind::Or(..) => true,
                ExprKind::Compare(..)
                | ExprKind::If(..)
                | ExprKind::Reshape(_)
                | ExprKind::Array(_)
                | ExprKind::Repeat(..) => true,
            }
        });
        is_simple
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
                return if first.number().is_true() == matches!(expr.kind, ExprKind::And(..)) {
                    self.value(b)
                } else {
                    Ok(first)
                };
            }
            ExprKind::If(arms, last) => {
                for (condition, value) in arms {
                    if self.value(condition)?.number().is_true() {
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
            ExprKind::Variable(_) | ExprKind::Current | ExprKind::Block(..) => unreachable!("the constant is simple"),
        };
        let values = parts.into_iter().map(|part| self.value(part)).collect::<Result<_, _>>()?;
        self.combine(expr, values).map_err(|stop| (stop, expr.span))
    }

    /// The value of `expr`, given those of its parts.
    fn combine(&mut self, expr: &Expr, mut parts: Vec<Value>) -> Result<Value, Stop> {
        let out_of_bounds = FailureKind::IndexOutOfBounds;
        let index = |value: &Value| usize::try_from(value.number().as_integer()).map_err(|_| out_of_bounds);
        let value = match &expr.kind {
            &ExprKind::Access(_, Access::Field(field)) => return Ok(parts[0].parts()[field].clone()),
            ExprKind::Access(_, Access::Index(_)) => {
                return Ok(parts[0].element(parts[1].number().as_integer()).ok_or(out_of_bounds)?.clone());
            }
            ExprKind::Access(_, Access::Slice(from, to)) => {
                let all = parts[0].parts();
                let start = if from.is_some() { index(&parts[1])? } else { 0 };
                let end = if to.is_some() { index(&parts[parts.len() - 1])? } else { all.len() };
                array(all.get(start..end).ok_or(out_of_bounds)?.to_vec())
            }
            ExprKind::Op(op, _) => elementwise(&parts, |operands| op.evaluate(operands))?,
            ExprKind::Compare(comparison, ..) => {
                self.charge(&parts[0], 1)?;
                Value::Number(Number::bool(if let Value::String(first) = &parts[0] {
                    builtins::compare_strings(*comparison, first, parts[1].text())
                } else {
                    builtins::compare_parts(*comparison, parts[0].parts(), parts[1].parts())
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
                let count = u64::try_from(parts[1].number().as_integer()).map_err(|_| FailureKind::InvalidLength)?;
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
                prelude_call(
                    self.checker.text(self.checker.functions[function.0 as usize].declared().item.name),
                    &parts[0],
                )
            }
            ExprKind::Builtin(builtin, arguments) => self.builtin(*builtin, &passed(&arguments[0]).ty, parts)?,
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Current
            | ExprKind::Block(..)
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
        let element = ty.element().and_then(Type::scalar).unwrap_or(Scalar::I64);
        let numbers = || first.parts().iter().map(Value::number);
        let is_string = matches!(first, Value::String(_));
        Ok(match builtin {
            Builtin::Clamp => elementwise(&parts, |x| Op::Min.evaluate(&[Op::Max.evaluate(&x[..2])?, x[2]]))?,
            Builtin::Sum => Value::Number(builtins::sum(element, numbers())?),
            Builtin::LaneSum => Value::Number(builtins::lane_sum(element, numbers())?),
            Builtin::Least => Value::Number(builtins::extreme(Op::Min, numbers())?),
            Builtin::Greatest => Value::Number(builtins::extreme(Op::Max, numbers())?),
            Builtin::Any => Value::Number(builtins::settle(true, numbers())),
            Builtin::All => Value::Number(builtins::settle(false, numbers())),
            Builtin::Length if is_string => Value::Number(builtins::code_points(first.text())),
            Builtin::Length => Value::Number(Number::int(first.parts().len() as i64)),
            Builtin::Append => array([first.parts(), &parts[1..]].concat()),
            Builtin::Concat if is_string => string(parts.iter().map(Value::text).collect()),
            Builtin::Concat => array([first.parts(), parts[1].parts()].concat()),
            Builtin::ToString if is_string => first.clone(),
            Builtin::ToString => {
                let mut shown = String::new();
                self.show(first, ty, &mut shown)?;
                string(shown)
            }
            Builtin::Ok => Value::Result(Ok(Arc::new(first.clone()))),
            Builtin::Err => {
                let code = i32::try_from(first.number().as_integer()).ok().filter(|&code| code > 0);
                Value::Result(Err(code.ok_or(FailureKind::InvalidErrorCode)? as u32))
            }
            Builtin::ErrorCode => Value::Number(builtins::error_code(first)),
            Builtin::Unwrap => {
                let Value::Result(Ok(payload)) = first else { return Err(FailureKind::UnwrapError.into()) };
                Value::clone(payload)
            }
            Builtin::Each(_)
            | Builtin::Swap
            | Builtin::Sort
            | Builtin::Show
            | Builtin::Require(_)
            | Builtin::AssertEqual
            | Builtin::Fail
            | Builtin::Below(_)
            | Builtin::Offset
            | Builtin::Rebased
            | Builtin::Edge(_)
            | Builtin::Read(_)
            | Builtin::Write(_) => unreachable!("{builtin:?} is not simple"),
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
            _ => unreachable!("a result cannot be shown, and a record is not simple"),
        }
        if out.len() as u64 > limits::CONSTANT_SIZE { Err(Stop::TooLarge) } else { Ok(()) }
    }

    /// Accounts for making or reading `count` copies of a value.
    fn charge(&mut self, value: &Value, count: u64) -> Result<(), Stop> {
        if self.work == 0 {
            return Err(Stop::TooMuchWork);
        }
        let one = weight(value);
        let total = one.saturating_mul(count);
        self.work = self.work.saturating_sub(total.clamp(one, one.max(limits::CONSTANT_SIZE)));
        if total > limits::CONSTANT_SIZE { Err(Stop::TooLarge) } else { Ok(()) }
    }
}

pub(super) fn weight(value: &Value) -> u64 {
    let mut total = 0;
    weigh(value, &mut total);
    total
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
    let elements: Vec<_> = operands
        .iter()
        .map(
            |operand| {
                if let Value::Array(all) = operand { Elements::Each(all) } else { Elements::Same(operand.number()) }
            },
        )
        .collect();
    let mut lengths = operands
        .iter()
        .filter_map(|operand| if let Value::Array(elements) = operand { Some(elements.len()) } else { None });
    match lengths.next() {
        None => apply(&operands.iter().map(Value::number).collect::<Vec<_>>()).map(Value::Number),
        Some(length) if lengths.all(|other| other == length) => {
            builtins::elementwise(&elements, length, apply).map(array)
        }
        Some(_) => Err(FailureKind::LengthMismatch),
    }
}

fn prelude_call(name: &str, argument: &Value) -> Value {
    let result = |parsed: Result<Number, u32>| Value::Result(parsed.map(|number| Arc::new(Value::Number(number))));
    match name {
        "parse_int" => result(runtime::parse_int(argument.text()).map(Number::int)),
        "parse_float" => result(runtime::parse_float(argument.text()).map(|value| Number::float(Scalar::F64, value))),
        _ => string(runtime::status_message(argument.number().as_integer() as i64).into()),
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

fn array(elements: Vec<Value>) -> Value {
    Value::Array(Arc::new(elements))
}

fn string(text: String) -> Value {
    Value::String(Arc::new(text))
}
