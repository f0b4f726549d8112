//! Records and enums. An enum is laid out as a record: its first field numbers the variant, and the others hold payloads.

use super::{Scalar, Type};
use crate::source::Span;

/// An index into a program's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RecordId(pub(crate) u32);

/// A record or an enum. Each instance of a generic one is another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    pub name: String,
    /// Of an enum, those that are not its variant's are zero, so that it is copied, released and compared as a record is.
    pub fields: Vec<Field>,
    /// None, unless it is an enum.
    pub variants: Vec<Variant>,
    /// Each generic parameter's name, and what it is in this instance.
    pub generics: Vec<(String, GenericArgument)>,
    /// Whether it is an `optional<T>` or a `result<T, E>`.
    pub is_built_in: bool,
    /// The comment above it.
    pub doc: String,
    /// Of the name.
    pub span: Span,
}

/// One field of a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub written: Written,
    /// The comment above it.
    pub doc: String,
}

/// One variant of an enum.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    pub name: String,
    /// For each payload, its name if it has one, and the field that holds it. Variants may share a field.
    pub payloads: Vec<(Option<String>, usize)>,
    /// What `show` prints before the payloads, and after them.
    pub brackets: [String; 2],
    /// The comment above it.
    pub doc: String,
}

/// What a generic parameter stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GenericArgument {
    Type(Type),
    Number(u32),
}

/// A name with any generic parameters or arguments.
pub fn angled(name: &str, parts: impl Iterator<Item = String>) -> String {
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() { name.into() } else { format!("{name}<{}>", parts.join(", ")) }
}

/// What the source says of a type, beyond the [`Type`] that it is in one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Written {
    Plain,
    /// The generic parameter of this name.
    Parameter(String),
    Usize,
    /// An array's element and its length, a result's payload, or a record's generic arguments.
    Parts(Vec<Written>),
}

impl Written {
    /// The same, with `int` for each `usize`.
    #[must_use]
    pub fn without_sizes(&self) -> Self {
        match self {
            Self::Plain | Self::Usize => Self::Plain,
            Self::Parameter(_) => self.clone(),
            Self::Parts(parts) => Self::Parts(parts.iter().map(Self::without_sizes).collect()),
        }
    }

    /// One of its parts.
    pub fn part(&self, index: usize) -> &Self {
        if let Self::Parts(parts) = self { parts.get(index).unwrap_or(&Self::Plain) } else { &Self::Plain }
    }
}

impl GenericArgument {
    pub(crate) fn name(&self, of_type: impl Fn(&Type) -> String) -> String {
        match self {
            Self::Type(ty) => of_type(ty),
            Self::Number(number) => number.to_string(),
        }
    }
}

impl Record {
    /// The type of the first field of an enum that has this many variants.
    pub(crate) fn tag(variants: usize) -> Scalar {
        if variants <= 256 { Scalar::U8 } else { Scalar::U16 }
    }

    pub fn is_enum(&self) -> bool {
        !self.variants.is_empty()
    }

    /// With its generic arguments.
    pub(crate) fn full_name(&self, records: &[Self]) -> String {
        let arguments: Vec<_> = self.generics.iter().map(|(_, it)| it.name(|ty| ty.name(records))).collect();
        if arguments.is_empty() { self.name.clone() } else { format!("{}<{}>", self.name, arguments.join(", ")) }
    }

    /// How `show` prints it, if it has the variant of this number or is no enum: each field that is printed, after a
    /// text, and then a last text.
    pub(crate) fn spelling(&self, variant: usize) -> (Vec<(String, usize)>, String) {
        let Some(Variant { payloads, brackets: [open, close], .. }) = self.variants.get(variant) else {
            let before = |index| if index == 0 { format!("{} {{", self.name) } else { ",".to_owned() };
            let fields =
                self.fields.iter().enumerate().map(|(index, it)| (format!("{} {}: ", before(index), it.name), index));
            return (fields.collect(), " }".into());
        };
        let fields =
            payloads.iter().enumerate().map(|(at, it)| (if at == 0 { open.clone() } else { ", ".into() }, it.1));
        (fields.collect(), if payloads.is_empty() { format!("{open}{close}") } else { close.clone() })
    }
}
