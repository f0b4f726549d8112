//! Versions of the GNU C library.

use std::fmt;

/// A version of glibc, which is always 2 and a minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glibc(u32);

impl Glibc {
    /// The oldest that Rust's library works with.
    pub(crate) const OLDEST: Self = Self::new(17);

    /// Version 2.`minor`.
    pub const fn new(minor: u32) -> Self {
        Self(minor)
    }

    /// From text such as `2.28`. A third number, as in `2.2.5`, is dropped.
    pub fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<u32>> = text.split('.').map(|number| number.parse().ok()).collect();
        match numbers?[..] {
            [2, minor] | [2, minor, _] => Some(Self(minor)),
            _ => None,
        }
    }
}

impl fmt::Display for Glibc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "2.{}", self.0)
    }
}
