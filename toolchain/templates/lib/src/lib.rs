//! Checked kernels that run at vector speed.
//!
//! ```
//! let mut pixels = [0, 250];
//! {{crate}}::kernels::brighten(&mut pixels, 40)?;
//! assert_eq!(pixels, [40, 255]);
//! # Ok::<(), {{crate}}::Error>(())
//! ```
#![no_std]

pub mod kernels;

pub use kernels::{Error, FailureKind};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overflow_is_an_error() {
        let error = kernels::dot(&[i32::MAX], &[2]).unwrap_err();
        assert_eq!(error.kind(), FailureKind::IntegerOverflow);
    }
}
