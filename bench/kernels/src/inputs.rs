//! Arguments for the kernels, made at run time, and the same for each build.

use std::fmt::Debug;
use std::ops::RangeInclusive;

/// What kind of arguments to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Typical,
    /// Arrays of 8 elements, where the cost of starting a loop shows.
    Short,
    /// Values near the limits of their types, though nothing overflows.
    Large,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Typical, Self::Short, Self::Large];

    pub fn name(self) -> &'static str {
        match self {
            Self::Typical => "typical",
            Self::Short => "short",
            Self::Large => "large",
        }
    }
}

pub struct Inputs {
    mode: Mode,
    state: u64,
    arrays: usize,
}

impl Inputs {
    pub fn new(mode: Mode) -> Self {
        Self { mode, state: 1, arrays: 0 }
    }

    /// The length of an array, or the side of a square.
    pub fn length(&self, typical: i64) -> i64 {
        self.size(typical, 8)
    }

    pub fn size(&self, typical: i64, short: i64) -> i64 {
        if self.mode == Mode::Short { short } else { typical }
    }

    pub fn value<T>(&self, typical: T, large: T) -> T {
        if self.mode == Mode::Large { large } else { typical }
    }

    pub fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        // SplitMix64.
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        let choices = u128::from(range.end().abs_diff(*range.start())) + 1;
        range.start().wrapping_add_unsigned(((u128::from(mixed ^ mixed >> 31) * choices) >> 64) as u64)
    }

    /// From -1 to 1.
    pub fn float(&mut self) -> f64 {
        self.int(-1_000_000..=1_000_000) as f64 / 1e6
    }

    /// Vector code can take half as long again on an array that straddles cache lines, so each build gets its nth array
    /// at the same place in a page, on a line of its own.
    pub fn array<T>(&mut self, length: i64, mut element: impl FnMut(&mut Self) -> T) -> Array<T> {
        const PAGE: usize = 4096;
        const STAGGER: usize = 9 * 64;
        self.arrays += 1;
        let mut buffer: Vec<T> = Vec::with_capacity(length as usize + PAGE / size_of::<T>() + 1);
        let start = (self.arrays * STAGGER).wrapping_sub(buffer.as_ptr().addr()) % PAGE / size_of::<T>();
        // The padding depends on the address, so it must not use up random numbers.
        let state = self.state;
        buffer.resize_with(start, || element(self));
        self.state = state;
        buffer.resize_with(start + length as usize, || element(self));
        Array(&mut buffer.leak()[start..])
    }

    pub fn zeros<T: Default>(&mut self, length: i64) -> Array<T> {
        self.array(length, |_| T::default())
    }

    pub fn within<T: TryFrom<i64, Error: Debug>>(&mut self, length: i64, range: RangeInclusive<i64>) -> Array<T> {
        self.array(length, |inputs| T::try_from(inputs.int(range.clone())).expect("the range fits the type"))
    }

    /// Integers of either sign, up to the magnitude for this mode.
    pub fn signed<T: TryFrom<i64, Error: Debug>>(&mut self, length: i64, typical: i64, large: i64) -> Array<T> {
        let magnitude = self.value(typical, large);
        self.within(length, -magnitude..=magnitude)
    }

    pub fn bytes(&mut self, length: i64) -> Array<u8> {
        self.within(length, self.value(0, 240)..=255)
    }

    pub fn floats(&mut self, length: i64) -> Array<f64> {
        self.array(length, |inputs| inputs.float() * inputs.value(1.0, 1e100))
    }

    pub fn samples(&mut self, length: i64) -> Array<f32> {
        self.array(length, |inputs| (inputs.float() * inputs.value(1.0, 1e30)) as f32)
    }
}

#[derive(Debug)]
pub struct Array<T: 'static>(&'static mut [T]);

impl<T: Ord> Array<T> {
    pub fn sorted(self) -> Self {
        self.0.sort_unstable();
        self
    }
}

/// A value that can be passed to a kernel again and again.
pub trait Argument {
    type Passed<'a>
    where
        Self: 'a;

    fn pass(&mut self) -> Self::Passed<'_>;
}

impl<T> Argument for Array<T> {
    type Passed<'a> = &'a mut [T];

    fn pass(&mut self) -> &mut [T] {
        self.0
    }
}

impl<T: 'static, const N: usize> Argument for [T; N] {
    type Passed<'a> = &'a Self;

    fn pass(&mut self) -> &Self {
        self
    }
}

macro_rules! by_value {
    ($($number:ty),*) => {$(
        impl Argument for $number {
            type Passed<'a> = Self;

            fn pass(&mut self) -> Self {
                *self
            }
        }
    )*};
}

by_value!(i16, i32, i64, f32, f64);
