//! The language's types, written afresh so that a mistake in the compiler's is not shared.

use std::fmt;

/// A number or a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    Int,
    U8,
    U16,
    U32,
    U64,
    F32,
    Float,
}

impl Scalar {
    pub const INTEGERS: [Self; 8] =
        [Self::I8, Self::I16, Self::I32, Self::Int, Self::U8, Self::U16, Self::U32, Self::U64];

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::Int | Self::U64 | Self::Float => 64,
        }
    }

    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        (1 << (self.bits() - u32::from(self.is_signed()))) - 1
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::Int)
    }

    pub(crate) fn is_integer(self) -> bool {
        Self::INTEGERS.contains(&self)
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::Float)
    }

    /// Whether it becomes `to` with no conversion written.
    pub(crate) fn widens_to(self, to: Self) -> bool {
        match to {
            Self::Bool => self == to,
            Self::Float => self != Self::Bool,
            Self::F32 => self == to || self.is_integer() && self.bits() <= 16,
            _ => self.is_integer() && to.least() <= self.least() && self.greatest() <= to.greatest(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Scalar(Scalar),
    String,
    Array(Box<Type>, Option<usize>),
    Record(String),
    Result(Box<Type>),
}

pub(crate) const INT: Type = Type::Scalar(Scalar::Int);
pub(crate) const BOOL: Type = Type::Scalar(Scalar::Bool);

impl Type {
    /// `T[]`.
    pub(crate) fn list(element: impl Into<Self>) -> Self {
        Self::Array(Box::new(element.into()), None)
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    pub(crate) fn number(&self) -> Option<Scalar> {
        self.scalar().filter(|&scalar| scalar != Scalar::Bool)
    }

    pub(crate) fn element(&self) -> Option<&Self> {
        if let Self::Array(element, _) = self { Some(element) } else { None }
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self, Self::Array(_, None))
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut inner, mut lengths) = (self, String::new());
        while let Self::Array(element, length) = inner {
            lengths += &length.map_or("[]".into(), |length| format!("[{length}]"));
            inner = element;
        }
        match inner {
            Self::Scalar(scalar) => write!(formatter, "{scalar}{lengths}"),
            Self::String => write!(formatter, "string{lengths}"),
            Self::Record(name) => write!(formatter, "{name}{lengths}"),
            Self::Result(payload) => write!(formatter, "result<{payload}>"),
            Self::Array(..) => unreachable!("the loop passed every array"),
        }
    }
}
