//! Why a loop stays plain: the facts, and the words for them.

use crate::source::Span;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub cause: Cause,
    /// The expression that is the cause, or else the loop.
    pub span: Span,
}

/// A name is that of the variable, if it has one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    NotOptimised,
    While,
    FewIterations,
    VariableStep,
    LargeStep,
    EndsAtOnce,
    TooLarge,

    Output,
    Allocates,
    Resizes,
    Results,
    WholeValue,
    ScalarMaths,
    ForeignCall,
    DeepCalls,
    PassesArray,
    InoutVariable,

    InnerLength,
    InnerExit,
    InnerStore,
    InnerReadsWritten,
    DeepLoops,

    Lookup,
    WrittenTable,
    Scatter,
    VariableStride,
    IrregularIndex,
    Rows,
    SamePlace,
    CarriedIndex,
    /// With the iterations between the two accesses.
    Dependence(u128),

    FloatSum(Option<String>),
    RunningFloat(Option<String>),
    Recurrence(Option<String>),
    AlwaysAssigned(Option<String>),
    CarriedInMemory(Option<String>),
    CarriedByInnerLoop(Option<String>),
    UsesTotal(Option<String>),
    UsesCursor(Option<String>),
    ModularTerms,

    NoVectorUnit,
    NoFloatVectors,
    /// With the bytes from one iteration's element to the next one's.
    FarApart(u128),
    Unprofitable,
    NeedsLlvm,
    /// The verifier found this fault in the plan.
    Unverified(String),
}

impl Cause {
    pub(super) fn at(self, span: Span) -> Refusal {
        Refusal { cause: self, span }
    }

    pub(super) fn is_about_an_index(&self) -> bool {
        matches!(self, Self::VariableStride | Self::IrregularIndex | Self::Rows)
    }

    /// The reason, and what to write instead. `this` is the text of the cause's expression.
    pub(super) fn explain(&self, this: &str) -> (String, &'static str) {
        let named = |name: &Option<String>| name.as_ref().map_or("a value".to_owned(), |name| format!("`{name}`"));
        let fixed = |reason: &str, help| (reason.to_owned(), help);
        match self {
            Self::NotOptimised => {
                fixed("vectors are off in this build", "build with -O2 or -O3, or in Cargo's release profile")
            }
            Self::While => fixed(
                "this `while` loop does not simply count",
                "write it as a `for` over a range, with `break` for any other way out",
            ),
            Self::FewIterations => {
                fixed("it has fewer than 8 iterations", "nothing is needed: a short loop does well without vectors")
            }
            Self::VariableStep => fixed(
                "the step is not a constant",
                "write a loop for each step that matters, with the step as a literal or a `const`",
            ),
            Self::LargeStep => fixed("the step is 2^31 or more", "count by 1, and multiply the counter in the body"),
            Self::EndsAtOnce => fixed("it never gets past its first iteration", "write it as an `if`"),
            Self::TooLarge => {
                fixed("its body is too large", "split it into several loops, each of which does a part of the work")
            }

            Self::Output => {
                fixed("it writes output", "compute the results into an array, and show them in a second loop")
            }
            Self::Allocates => (
                format!("{this} allocates memory in each iteration"),
                "make it once before the loop, or use a fixed-size array or plain numbers",
            ),
            Self::Resizes => (
                format!("{this} resizes an array or a string, which may allocate memory"),
                "append numbers under one condition, or make the array at its full length, as in `[0; n]`, and store into it by index",
            ),
            Self::Results => {
                (format!("{this} works on a `result`"), "move that out of the loop, or into a branch that leaves it")
            }
            Self::WholeValue => (
                format!("{this} works on a whole array, a string, or a record or an enum that is large or nested"),
                "work on the numbers that you need from it, or move that out of the loop",
            ),
            Self::ScalarMaths => (
                format!("{this} has no vector form"),
                "compute it in a loop of its own, so that the rest can be vectorised, or use a polynomial",
            ),
            Self::ForeignCall => (
                format!("{this} calls Rust or the runtime"),
                "call it before or after the loop, for a whole array at once",
            ),
            Self::DeepCalls => (
                format!("{this} is recursive, or more than 6 calls deep"),
                "write the work out in the loop, or in fewer levels of functions",
            ),
            Self::PassesArray => (
                format!("{this} passes an array to a function that changes or keeps its own copy"),
                "have the function only read the array, or take it as `inout`",
            ),
            Self::InoutVariable => {
                (format!("{this} passes a variable as `inout`"), "have the function return the new value")
            }

            Self::InnerLength => fixed(
                "the length of an inner loop changes from one iteration to the next",
                "give it its greatest length, and skip the rest with an `if`",
            ),
            Self::InnerExit => {
                fixed("an inner loop can end early", "let it run to its end, and skip the rest with an `if`")
            }
            Self::InnerStore => fixed(
                "an inner loop writes to many elements",
                "exchange the two loops, or add up in a variable and store that once",
            ),
            Self::InnerReadsWritten => (
                format!("in an inner loop, {this} reads an array that the loop writes"),
                "write the results to a second array",
            ),
            Self::DeepLoops => fixed("its inner loops nest more than 3 deep", "merge two of them into one loop"),

            Self::Lookup => (
                format!("{this} is a lookup that takes a load for each lane"),
                "use a table of at most 256 small numbers, not of records or rows: a `const`, a fixed-size array, or any with a `u8` index",
            ),
            Self::WrittenTable => {
                (format!("{this} is a lookup in an array that the loop writes"), "write the results to a second array")
            }
            Self::Scatter => fixed(
                "the place of this store does not move by a constant in each iteration",
                "let the counter run over the array that is written, and work out the index of the one that is read",
            ),
            Self::VariableStride => (
                format!("the index in {this} moves by a stride that is not a constant"),
                "arrange the data or the loops so that this loop moves along a row, or make the stride a `const`",
            ),
            Self::IrregularIndex => (
                format!("the index in {this} does not move by the same amount in each iteration"),
                "let the counter run over this array, as in `a[i]` beside `b[2 * i]`, or go through a repeating pattern in an inner loop",
            ),
            Self::Rows => (
                format!("{this} is in another row in each iteration"),
                "exchange the loops so that the inner one moves along a row, or use rows of a fixed length",
            ),
            Self::SamePlace => fixed(
                "every iteration writes to the same place",
                "keep the value in a variable, and store it after the loop",
            ),
            Self::CarriedIndex => fixed(
                "the index of this store is a variable that does not move by the same amount in each iteration",
                "for a ring buffer, split the loop where the index wraps; in a filter, store numbers and advance the index under one condition",
            ),
            Self::AlwaysAssigned(name) => (
                format!("every iteration assigns {} a choice between itself and another value", named(name)),
                "use `min` or `max`, or assign it only within an `if`",
            ),
            Self::CarriedInMemory(name) => (
                format!(
                    "{} passes from one iteration to the next through an `inout` parameter, a field or an element",
                    named(name)
                ),
                "copy it to a variable before the loop, and store that back after the loop",
            ),
            Self::CarriedByInnerLoop(name) => (
                format!("an inner loop updates {}, which also passes from one iteration to the next", named(name)),
                "have the inner loop update a new variable, and combine the two after it",
            ),
            Self::Dependence(distance) => (
                format!(
                    "{this} depends on a store that is {distance} iteration{} away",
                    if *distance == 1 { "" } else { "s" }
                ),
                "if the old value is meant, read it from a copy. A recurrence gains only if it is a wrapping sum, or does much work at a distance of 3 or more",
            ),

            Self::FloatSum(name) => (
                format!(
                    "the floats in {} must be added in order",
                    name.as_ref().map_or("this sum".to_owned(), |name| format!("`{name}`"))
                ),
                "use `lane_sum`, which adds in 16 lanes and gives the same bits on every target",
            ),
            Self::RunningFloat(name) => (
                format!("each iteration reads {}, which is a running sum of floats", named(name)),
                "compute it from the counter, as in `start + f32(i) * step`, if that rounding will do",
            ),
            Self::Recurrence(name) => (
                format!("each iteration computes {} from the one before", named(name)),
                "only counters, sums, checksums, `min`, `max`, bit operations and a previous element can be carried: move the rest to a loop of its own",
            ),
            Self::UsesTotal(name) => (
                format!("an iteration reads {} while that is being accumulated", named(name)),
                "read the result only after the loop, or in a branch that leaves it",
            ),
            Self::UsesCursor(name) => (
                format!("an iteration uses {} for more than the place of a store", named(name)),
                "use the number of elements that were kept only after the loop",
            ),
            Self::ModularTerms => fixed(
                "the terms of a sum with a modulus may be negative or large",
                "add values of a narrow unsigned type, such as `u8`, in a wider one, or take the remainder once after the loop",
            ),

            Self::NoVectorUnit => fixed(
                "the processor has no vector unit",
                "turn one on with `variants` or `features` in chuchu.yaml, if the board has it",
            ),
            Self::NoFloatVectors => (
                format!("{this} needs floats, which ARM32's NEON does not compute exactly"),
                "use integers or fixed-point numbers, and divide only by constants",
            ),
            Self::FarApart(bytes) => (
                format!("the elements of {this} are {bytes} bytes apart"),
                "keep the values that the loop uses in an array of their own",
            ),
            Self::Unprofitable => fixed(
                "vectors would not be faster",
                "use narrower types than `int` and `float`, and divide only by powers of two",
            ),
            Self::NeedsLlvm => (
                format!("{this} needs shuffles that the Rust back end does not write"),
                "move it to a loop of its own, or build with the LLVM back end",
            ),
            Self::Unverified(fault) => (
                format!("its plan failed the compiler's own check: {fault}"),
                "this is a fault in chuchu, so please report it. The plain loop is right",
            ),
        }
    }
}
