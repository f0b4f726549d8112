//! Resizing, convolution, YUV conversion and PNG unfiltering, for pictures of 8-bit samples.
//!
//! A view's width is in bytes, and each function's `C` is the number of channels in a pixel.
//!
//! ```
//! use imaging::{Filter, View, ViewMut};
//!
//! let (grey, mut small) = ([0, 100, 200, 100], [0]);
//! imaging::resize::<1>(View::new(&grey, 2, 2, 2)?, &mut ViewMut::new(&mut small, 1, 1, 1)?, Filter::Triangle)?;
//! assert_eq!(small, [100]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]

mod kernels;

pub use kernels::*;
