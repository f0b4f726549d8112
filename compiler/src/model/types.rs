//! The types of the language.

use std::sync::Arc;

use super::{Comparison, Number, Record, RecordId};

/// A number type, or `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

/// The integer types.
macro_rules! integer_scalar {
    () => {
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64
    };
}

pub(crate) use integer_scalar;

impl Scalar {
    /// The name that messages use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "int",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "float",
        }
    }

    /// Its width, which for a `bool` is 1.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    /// Its size in memory.
    pub(crate) fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    /// The unsigned integer type of 8, 16, 32 or 64 bits.
    pub(crate) fn unsigned(bits: u32) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][bits.ilog2() as usize - 3]
    }

    /// The integer type of this one's sign, and of 8, 16, 32 or 64 bits.
    pub(crate) fn with_bits(self, bits: u32) -> Self {
        let signed = [Self::I8, Self::I16, Self::I32, Self::I64][bits.ilog2() as usize - 3];
        if self.is_signed() { signed } else { Self::unsigned(bits) }
    }

    /// The bits of a float's significand.
    pub(crate) fn digits(self) -> u32 {
        if self == Self::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }
    }

    /// The two comparisons that a float of this type passes if it converts to the integer type `to`.
    pub(crate) fn convertible_to(self, to: Self) -> [(Comparison, Number); 2] {
        let bound = |value: i128| Number::float(self, value as f64);
        // The greatest value plus one is a power of two. Where one below the least is not a float, none lies between.
        let above = if to.is_signed() && to.bits() > self.digits() {
            (Comparison::GreaterOrEqual, bound(to.least()))
        } else {
            (Comparison::Greater, bound(to.least() - 1))
        };
        [above, (Comparison::Less, bound(to.greatest() + 1))]
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// Whether this is a signed integer type.
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The least value of an integer type or `bool`.
    pub(crate) fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer type or `bool`.
    pub(crate) fn greatest(self) -> i128 {
        (1 << (self.bits() - u32::from(self.is_signed()))) - 1
    }
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// What a function without `be T` gives. No variable has it.
    Nothing,
    Scalar(Scalar),
    String,
    /// `T[N]`, or `T[]` where the length is `None`.
    Array(Arc<Type>, Option<u64>),
    Record(RecordId),
    Result(Arc<Type>),
}

impl Type {
    pub(crate) const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub(crate) const INT: Self = Self::Scalar(Scalar::I64);

    pub(crate) fn array(element: Self, length: Option<u64>) -> Self {
        Self::Array(Arc::new(element), length)
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    pub(crate) fn element(&self) -> Option<&Self> {
        if let Self::Array(element, _) = self { Some(element) } else { None }
    }

    /// Whether it is a `T[]` or a string: an address, a length and an owner.
    pub(crate) fn is_buffer(&self) -> bool {
        matches!(self, Self::String | Self::Array(_, None))
    }

    /// Whether a value holds a buffer at any depth, and so must be released.
    pub(crate) fn owns_memory(&self, records: &[Record]) -> bool {
        // Each record is looked at once, however many fields have its type.
        let (mut pending, mut seen) = (vec![self], std::collections::BTreeSet::new());
        while let Some(ty) = pending.pop() {
            match ty {
                Self::Nothing | Self::Scalar(_) => {}
                Self::String | Self::Array(_, None) => return true,
                Self::Array(inner, Some(_)) | Self::Result(inner) => pending.push(inner),
                Self::Record(record) if seen.insert(record) => {
                    pending.extend(records[record.0 as usize].fields.iter().map(|field| &field.ty));
                }
                Self::Record(_) => {}
            }
        }
        false
    }

    /// Whether a new local of this type starts as all zeros: so that it can be released, or so that an enum's payloads
    /// are zero where they are not its variant's.
    pub(crate) fn starts_as_zeros(&self, records: &[Record]) -> bool {
        matches!(self, Self::Record(id) if records[id.0 as usize].is_enum()) || self.owns_memory(records)
    }

    /// As a program writes it.
    pub(crate) fn name(&self, records: &[Record]) -> String {
        let (mut inner, mut lengths) = (self, String::new());
        loop {
            let name = match inner {
                Self::Nothing => "nothing".to_owned(),
                Self::Scalar(scalar) => scalar.name().to_owned(),
                Self::String => "string".to_owned(),
                Self::Record(record) => records[record.0 as usize].full_name(records),
                Self::Result(payload) => format!("result<{}>", payload.name(records)),
                Self::Array(element, length) => {
                    lengths += &length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                    inner = element;
                    continue;
                }
            };
            return name + &lengths;
        }
    }
}
