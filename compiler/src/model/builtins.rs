//! The one meaning of each builtin on arrays and strings, for constants, folding and the interpreter.

use chuchu_runtime::abi::FailureKind;

use super::{Comparison, Number, Op, Scalar, Value};

/// How many accumulators `lane_sum` has.
pub(crate) const SUM_LANES: u64 = 16;

/// An operand of an array operator.
#[derive(Clone, Copy)]
pub(crate) enum Elements<'a> {
    /// A scalar, which serves every element.
    Same(Number),
    Each(&'a [Value]),
}

impl Elements<'_> {
    pub(crate) fn at(self, index: usize) -> Number {
        match self {
            Self::Same(number) => number,
            Self::Each(elements) => elements[index].number(),
        }
    }
}

/// The results of `apply` for the first `length` elements of the operands, in order.
pub(crate) fn elementwise(
    operands: &[Elements],
    length: usize,
    apply: impl Fn(&[Number]) -> Result<Number, FailureKind>,
) -> Result<Vec<Value>, FailureKind> {
    let (mut results, mut numbers) = (Vec::new(), Vec::new());
    results.try_reserve_exact(length).or(Err(FailureKind::OutOfMemory))?;
    for index in 0..length {
        numbers.clear();
        numbers.extend(operands.iter().map(|operand| operand.at(index)));
        results.push(Value::Number(apply(&numbers)?));
    }
    Ok(results)
}

/// Adds from left to right, starting at zero.
pub(crate) fn sum(ty: Scalar, mut numbers: impl Iterator<Item = Number>) -> Result<Number, FailureKind> {
    numbers.try_fold(Number::from_bits(ty, 0), |total, next| Op::Add.evaluate(&[total, next]))
}

/// Adds element `i` to accumulator `i % SUM_LANES`, and then adds the accumulators from left to right.
pub(crate) fn lane_sum(ty: Scalar, numbers: impl Iterator<Item = Number>) -> Result<Number, FailureKind> {
    let mut totals = [Number::from_bits(ty, 0); SUM_LANES as usize];
    for (index, next) in numbers.enumerate() {
        let total = &mut totals[index % SUM_LANES as usize];
        *total = Op::Add.evaluate(&[*total, next])?;
    }
    sum(ty, totals.into_iter())
}

/// The least element for [`Op::Min`], and the greatest for [`Op::Max`].
pub(crate) fn extreme(op: Op, mut numbers: impl Iterator<Item = Number>) -> Result<Number, FailureKind> {
    let first = numbers.next().ok_or(FailureKind::EmptyArray)?;
    numbers.try_fold(first, |best, next| op.evaluate(&[best, next]))
}

/// `any` where one true element is `decisive`, and `all` where one false element is.
pub(crate) fn settle(decisive: bool, mut bools: impl Iterator<Item = Number>) -> Number {
    Number::bool(bools.any(|element| element.is_true() == decisive) == decisive)
}

/// The `length` of a string.
pub(crate) fn code_points(text: &str) -> Number {
    Number::int(text.chars().count() as i64)
}

/// The `error_code` of a `result`, which is zero for a success.
pub(crate) fn error_code(result: &Value) -> Number {
    Number::int(if let Value::Result(Err(code)) = result { (*code).into() } else { 0 })
}

/// Strings are ordered by their bytes.
pub(crate) fn compare_strings(comparison: Comparison, a: &str, b: &str) -> bool {
    comparison.accepts(Some(a.cmp(b)))
}

/// Arrays and records have no order, so `comparison` is `==` or `!=`.
pub(crate) fn compare_parts(comparison: Comparison, a: &[Value], b: &[Value]) -> bool {
    are_equal(a, b) == (comparison == Comparison::Equal)
}

/// As `==`, under which a NaN differs from itself.
fn are_equal(a: &[Value], b: &[Value]) -> bool {
    let is_equal = |(a, b): (&Value, &Value)| match a {
        Value::Number(a) => Comparison::Equal.accepts(a.compare(b.number())),
        Value::String(a) => **a == b.text(),
        Value::Array(a) | Value::Record(a) => are_equal(a, b.parts()),
        Value::Result(_) => unreachable!("the checker allows no comparison of results"),
    };
    a.len() == b.len() && a.iter().zip(b).all(is_equal)
}
