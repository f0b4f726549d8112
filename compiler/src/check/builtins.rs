//! The one table of the functions that the checker itself supplies.

use chuchu_runtime::FailureKind;

use super::modules::Module;
use super::operator::Domain;
use super::tree::{Builtin, ByteOrder};
use crate::model::{Comparison, MathFunction, Op, Scalar, integer_scalar};

pub(crate) struct Entry {
    /// How it is called. Its name and the number of its arguments are read from this.
    pub signature: &'static str,
    pub rule: Rule,
    #[cfg_attr(not(feature = "editor"), expect(dead_code))]
    pub doc: &'static str,
}

/// How a call is checked.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Elementwise(Op, Domain),
    /// Element by element, by the function `NAME_f32` or `NAME_f64` of this private module.
    Written(&'static str),
    /// Of two operands, or of the elements of one.
    Extreme(Op, Builtin),
    Builtin(Builtin),
    /// As an operator, so that a context reaches its literals.
    Select,
    Count,
    /// Whether a result has this code.
    HasCode(i64),
    ErrorMessage,
    Some,
    /// `view`, where it is neither passed nor named.
    View,
    /// A view's width for 0, and its height for 1.
    Side(usize),
    ToBits,
    /// `T(x)`, `T.saturate(x)` or `T.wrap(x)`.
    Conversion(fn(Scalar) -> Op, Domain),
    FromBits,
    /// `T.min` or `T.max`, which is not called.
    Limit,
}

impl Entry {
    pub(crate) fn name(&self) -> &'static str {
        self.signature.split(['(', ' ']).next().unwrap_or_default()
    }

    pub(super) fn arity(&self) -> usize {
        self.signature.matches(',').count() + 1
    }
}

const fn entry(signature: &'static str, rule: Rule, doc: &'static str) -> Entry {
    Entry { signature, rule, doc }
}

const fn each(signature: &'static str, op: Op, domain: Domain, doc: &'static str) -> Entry {
    entry(signature, Rule::Elementwise(op, domain), doc)
}

const fn own(signature: &'static str, builtin: Builtin, doc: &'static str) -> Entry {
    entry(signature, Rule::Builtin(builtin), doc)
}

const fn math(signature: &'static str, function: MathFunction, doc: &'static str) -> Entry {
    each(signature, Op::Math(function), Domain::Real, doc)
}

const fn written(signature: &'static str, module: &'static str, doc: &'static str) -> Entry {
    entry(signature, Rule::Written(module), doc)
}

/// Visible in every file, beside the prelude's functions.
#[rustfmt::skip]
pub(crate) const GLOBAL: &[Entry] = &[
    each("abs(x)", Op::Abs, Domain::Numbers, "The magnitude. Fails on a signed type's least value."),
    each("sqrt(x)", Op::Sqrt, Domain::Real, "The square root, which is NaN for a negative number."),
    each("fma(a, b, c)", Op::Fma, Domain::Real, "`a * b + c`, rounded only once."),
    entry("min(a, b)", Rule::Extreme(Op::Min, Builtin::Least), "The lesser of two numbers, or as `min(array)` the least element."),
    entry("max(a, b)", Rule::Extreme(Op::Max, Builtin::Greatest), "The greater of two numbers, or as `max(array)` the greatest element."),
    own("clamp(x, low, high)", Builtin::Clamp, "`min(max(x, low), high)`."),
    each("wrapping_add(a, b)", Op::WrappingAdd, Domain::Integers, "The low bits of `a + b`."),
    each("wrapping_sub(a, b)", Op::WrappingSubtract, Domain::Integers, "The low bits of `a - b`."),
    each("wrapping_mul(a, b)", Op::WrappingMultiply, Domain::Integers, "The low bits of `a * b`."),
    each("saturating_add(a, b)", Op::SaturatingAdd, Domain::Integers, "`a + b`, clamped to the limits of its type."),
    each("saturating_sub(a, b)", Op::SaturatingSubtract, Domain::Integers, "`a - b`, clamped to the limits of its type."),
    each("rotate_left(x, n)", Op::RotateLeft, Domain::Integers, "Rotates the bits left by `n` modulo the width."),
    each("rotate_right(x, n)", Op::RotateRight, Domain::Integers, "Rotates the bits right by `n` modulo the width."),
    each("count_ones(x) be int", Op::CountOnes, Domain::Integers, "How many bits are 1."),
    each("leading_zeros(x) be int", Op::LeadingZeros, Domain::Integers, "How many 0 bits stand above the highest 1."),
    each("trailing_zeros(x) be int", Op::TrailingZeros, Domain::Integers, "How many 0 bits stand below the lowest 1."),
    entry("to_bits(x)", Rule::ToBits, "The bits of an `f32` as a `u32`, or of a `float` as a `u64`."),
    own("sum(array)", Builtin::Sum, "Adds the elements from left to right, in their own type."),
    own("lane_sum(array)", Builtin::LaneSum, "Adds floats in 16 interleaved totals, which vector units do quickly."),
    each("equal(a, b)", Op::Compare(Comparison::Equal), Domain::Scalars, "`==`, element by element even between two arrays."),
    each("not_equal(a, b)", Op::Compare(Comparison::NotEqual), Domain::Scalars, "`!=`, element by element even between two arrays."),
    entry("select(mask, a, b)", Rule::Select, "`a` where the mask is true, and `b` elsewhere. All three are evaluated."),
    own("any(mask) be bool", Builtin::Any, "Whether some element is true."),
    own("all(mask) be bool", Builtin::All, "Whether every element is true."),
    entry("count(mask) be int", Rule::Count, "How many elements are true."),
    own("length(x) be int", Builtin::Length, "The elements of an array, or the code points of a string."),
    own("len(x) be int", Builtin::Length, "The older name of `length`."),
    own("append(array, element)", Builtin::Append, "The array with one more element."),
    own("concat(first, second)", Builtin::Concat, "Two arrays joined."),
    own("swap(inout array, i, j)", Builtin::Swap, "Exchanges two elements."),
    own("sort(inout array)", Builtin::Sort, "Orders numbers or strings from least to greatest."),
    own("to_string(x) be string", Builtin::ToString, "The text that `show` prints, but with all the digits of a float."),
    entry("view(array, width, height, stride)", Rule::View, "An array as rows. The stride is the width unless it is given."),
    entry("width(view) be int", Rule::Side(0), "The elements in each row of a view."),
    entry("height(view) be int", Rule::Side(1), "The rows of a view."),
    entry("some(value)", Rule::Some, "An `optional` that has a value."),
    own("ok(payload)", Builtin::Ok, "A successful result."),
    entry("is_ok(result) be bool", Rule::HasCode(0), "Whether the result holds a payload."),
    entry("is_eof(result) be bool", Rule::HasCode(1), "Whether the result is the end of the input."),
    own("error_code(result) be int", Builtin::ErrorCode, "The status, which is 0 for success."),
    entry("error_message(result) be string", Rule::ErrorMessage, "What the status means."),
    own("unwrap(result)", Builtin::Unwrap, "The payload of a result or an `optional`. Fails if there is none."),
    own("assert(condition: bool)", Builtin::Require(FailureKind::AssertionFailed), "Fails unless the condition holds."),
    own("assert_equal(a, b)", Builtin::AssertEqual, "Fails, showing both values, unless they are equal."),
    own("fail(message: string)", Builtin::Fail, "Fails with this message."),
];

/// In `std.math`, beside what its file defines.
pub(super) const MATH: &[Entry] = &[
    written("sin(x)", "math/trig", "The sine of an angle in radians."),
    written("cos(x)", "math/trig", "The cosine of an angle in radians."),
    math("tan(x)", MathFunction::Tan, "The tangent of an angle in radians."),
    math("asin(x)", MathFunction::Asin, "The angle in radians that has this sine."),
    math("acos(x)", MathFunction::Acos, "The angle in radians that has this cosine."),
    math("atan(x)", MathFunction::Atan, "The angle in radians that has this tangent."),
    math("atan2(y, x)", MathFunction::Atan2, "The angle of a point from the x axis, from -pi to pi."),
    written("tanh(x)", "math/tanh", "The hyperbolic tangent."),
    written("exp(x)", "math/exp", "e to the power `x`."),
    written("log(x)", "math/log", "The natural logarithm."),
    written("log2(x)", "math/log", "The logarithm to base 2."),
    written("log10(x)", "math/log", "The logarithm to base 10."),
    written("pow(x, y)", "math/pow", "`x` to the power `y`."),
    math("hypot(x, y)", MathFunction::Hypot, "The distance of a point from the origin."),
    each("floor(x)", Op::Floor, Domain::Real, "Rounds down."),
    each("ceil(x)", Op::Ceil, Domain::Real, "Rounds up."),
    each("round(x)", Op::Round, Domain::Real, "Rounds to the nearest whole number, and halves away from zero."),
    each("trunc(x)", Op::Trunc, Domain::Real, "Rounds toward zero."),
    each("is_nan(x) be bool", Op::IsNan, Domain::Real, "Whether it is NaN."),
];

const READ_LE: Entry = own(
    "read_le(bytes, at)",
    Builtin::Read(ByteOrder::Little),
    "The number whose bytes start at `at`, least significant first.",
);
const READ_BE: Entry = own(
    "read_be(bytes, at)",
    Builtin::Read(ByteOrder::Big),
    "The number whose bytes start at `at`, most significant first.",
);
const WRITE_LE: Entry = own(
    "write_le(inout bytes, at, value)",
    Builtin::Write(ByteOrder::Little),
    "Stores a number's bytes from `at` on, least significant first.",
);
const WRITE_BE: Entry = own(
    "write_be(inout bytes, at, value)",
    Builtin::Write(ByteOrder::Big),
    "Stores a number's bytes from `at` on, most significant first.",
);

const OF_INTEGERS: &[Entry] = &[
    READ_LE,
    READ_BE,
    WRITE_LE,
    WRITE_BE,
    entry("min", Rule::Limit, "The least value of the type."),
    entry("max", Rule::Limit, "The greatest value of the type."),
    entry(
        "saturate(x)",
        Rule::Conversion(Op::Saturate, Domain::Numbers),
        "The nearest value of the type. NaN gives 0.",
    ),
    entry("wrap(x)", Rule::Conversion(Op::Wrap, Domain::Integers), "The low bits of an integer."),
];

const OF_FLOATS: &[Entry] =
    &[entry("from_bits(bits)", Rule::FromBits, "The float that has these bits."), READ_LE, READ_BE, WRITE_LE, WRITE_BE];

/// A type's name, called as a function.
pub(super) const CONVERSION: &Entry = &entry(
    "T(x)",
    Rule::Conversion(Op::Convert, Domain::Numbers),
    "Converts a number. Fails if an integer type cannot hold it.",
);

pub(super) fn find(name: &str) -> Option<&'static Entry> {
    named(GLOBAL, name)
}

pub(super) fn named(entries: &'static [Entry], name: &str) -> Option<&'static Entry> {
    entries.iter().find(|entry| entry.signature.starts_with(name) && entry.name() == name)
}

/// The functions that a module has beyond those in its file.
pub(crate) fn supplied_to(module: &Module) -> &'static [Entry] {
    if module.standard == Some("math") { MATH } else { &[] }
}

/// What may follow `T.`.
pub(crate) fn members_of(ty: Scalar) -> &'static [Entry] {
    match ty {
        Scalar::Bool => &[],
        Scalar::F32 | Scalar::F64 => OF_FLOATS,
        integer_scalar!() => OF_INTEGERS,
    }
}

/// Whether no function may take this name. Any later builtin gives way instead, so that adding one breaks no program.
pub(crate) fn is_protected(name: &str) -> bool {
    const NAMES: &str = "abs sqrt min max sum length to_string parse_int parse_float input try_input read_file \
        try_read_file write_file try_write_file ok is_ok is_eof error_code error_message unwrap";
    NAMES.split(' ').any(|protected| protected == name)
}
