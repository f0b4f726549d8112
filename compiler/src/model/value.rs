//! Values that the compiler holds: literals, constants, and the interpreter's variables.

use std::sync::Arc;

use super::Scalar;

/// A number or a `bool`, with its type. Equality is by bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    ty: Scalar,
    /// Integers are extended by their sign. An `f32` is kept as its own 32 bits.
    bits: u64,
}

impl Number {
    /// The low bits of `value`, as an integer type or `bool`.
    pub(crate) fn wrapped(ty: Scalar, value: i128) -> Self {
        debug_assert!(!ty.is_float());
        let spare = 64 - ty.bits();
        let high = (value as u64) << spare;
        Self { ty, bits: if ty.is_signed() { ((high as i64) >> spare) as u64 } else { high >> spare } }
    }

    /// `value` as an integer type, if it fits.
    pub(crate) fn integer(ty: Scalar, value: i128) -> Option<Self> {
        (ty.least()..=ty.greatest()).contains(&value).then(|| Self::wrapped(ty, value))
    }

    pub(crate) fn int(value: i64) -> Self {
        Self { ty: Scalar::I64, bits: value as u64 }
    }

    pub(crate) fn bool(value: bool) -> Self {
        Self { ty: Scalar::Bool, bits: value.into() }
    }

    /// `value`, rounded to the float type `ty`.
    pub(crate) fn float(ty: Scalar, value: f64) -> Self {
        debug_assert!(ty.is_float());
        Self { ty, bits: if ty == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() } }
    }

    /// The number of type `ty` that has the low bits of `bits`.
    pub(crate) fn from_bits(ty: Scalar, bits: u64) -> Self {
        if ty.is_float() {
            Self { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
        } else {
            Self::wrapped(ty, bits.into())
        }
    }

    pub(crate) fn bits(self) -> u64 {
        self.bits
    }

    /// Its type.
    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// The value of an integer, or 0 or 1 for a `bool`.
    pub fn as_integer(self) -> i128 {
        if self.ty.is_signed() { (self.bits as i64).into() } else { self.bits.into() }
    }

    /// The value of a float.
    pub fn as_float(self) -> f64 {
        if self.ty == Scalar::F32 { f32::from_bits(self.bits as u32).into() } else { f64::from_bits(self.bits) }
    }

    pub(crate) fn is_true(self) -> bool {
        self.bits != 0
    }
}

/// A value of any type. Cloning one is cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    Number(Number),
    String(Arc<String>),
    Array(Arc<Vec<Value>>),
    /// The fields, in declared order.
    Record(Arc<Vec<Value>>),
    /// The payload, or an error code from 1 up.
    Result(Result<Arc<Value>, u32>),
}

impl Value {
    pub(crate) fn number(&self) -> Number {
        let Self::Number(number) = self else { unreachable!("the value is a scalar") };
        *number
    }

    pub(crate) fn text(&self) -> &str {
        let Self::String(text) = self else { unreachable!("the value is a string") };
        text
    }

    /// The elements of an array, or the fields of a record.
    pub(crate) fn parts(&self) -> &[Self] {
        let (Self::Array(parts) | Self::Record(parts)) = self else { unreachable!("the value has parts") };
        parts
    }

    /// The element of an array at `index`, if that is in bounds.
    pub(crate) fn element(&self, index: i128) -> Option<&Self> {
        let Self::Array(elements) = self else { return None };
        elements.get(usize::try_from(index).ok()?)
    }
}
