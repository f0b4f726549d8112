//! The Rust that generated code is built on. A module gets only the parts that it uses.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Support {
    Base,
    Heap,
    Equality,
    Show,
    Floats,
    Rounding,
    Fma,
    Vectors,
    Tables,
    Filters,
    Sums,
    Scans,
    Parallel,
}

impl Support {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Base => include_str!("support/base.rs"),
            Self::Heap => include_str!("support/heap.rs"),
            Self::Equality => include_str!("support/equality.rs"),
            Self::Show => include_str!("support/show.rs"),
            Self::Floats => include_str!("support/floats.rs"),
            Self::Rounding => include_str!("support/rounding.rs"),
            Self::Fma => include_str!("support/fma.rs"),
            Self::Vectors => include_str!("support/vectors.rs"),
            Self::Tables => include_str!("support/tables.rs"),
            Self::Filters => include_str!("support/filters.rs"),
            Self::Sums => include_str!("support/sums.rs"),
            Self::Scans => include_str!("support/scans.rs"),
            Self::Parallel => include_str!("support/parallel.rs"),
        }
    }

    /// The runtime's entry points that it calls.
    pub(super) fn entry_points(self) -> &'static [&'static str] {
        match self {
            Self::Heap => &["allocate", "allocate_zeroed", "grow", "deallocate"],
            Self::Show => &["put_text", "put_quoted", "put_signed", "put_unsigned", "put_float"],
            Self::Fma => &["fma_f32", "fma_f64"],
            Self::Parallel => &["parallel_for", "parallel_cut"],
            Self::Base | Self::Equality | Self::Floats | Self::Rounding => &[],
            Self::Vectors | Self::Tables | Self::Filters | Self::Sums | Self::Scans => &[],
        }
    }
}
