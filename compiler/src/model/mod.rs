//! What every stage means by a type, a value and an operator.

pub(crate) mod builtins;
mod evaluate;
mod op;
mod record;
mod types;
mod value;

pub(crate) use op::{Comparison, MathFunction, Op, arithmetic_op, float_only_op, integer_only_op, unchecked_op};
pub use record::{Field, GenericArgument, Record, RecordId, Variant, Written, angled};
pub(crate) use types::integer_scalar;
pub use types::{Scalar, Type};
pub use value::{Number, Value};
