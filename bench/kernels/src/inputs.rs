//! Arguments for the kernels, made at run time, and the same for each build.

use std::array;
use std::fmt::{self, Debug};
use std::ops::RangeInclusive;

/// What kind of arguments to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Typical,
    /// Arrays of 8 to 48 elements, whose lengths and values change from call to call.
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

    /// How many sets of arguments a kernel takes in turn. A debug build only compares results, and needs fewer.
    pub fn pool_size(self) -> usize {
        match self {
            Self::Short if cfg!(debug_assertions) => 32,
            Self::Short => 256,
            Self::Typical | Self::Large => 1,
        }
    }
}

/// The source of one set of arguments.
pub struct Inputs {
    mode: Mode,
    /// The length of this set's arrays, if they are short.
    short: i64,
    state: u64,
    arrays: usize,
}

impl Inputs {
    const SHORT: RangeInclusive<i64> = 8..=48;

    /// `member` is the set's place in its pool.
    pub fn new(mode: Mode, member: usize) -> Self {
        let mut inputs = Self { mode, short: 0, state: member as u64, arrays: 0 };
        inputs.short = inputs.int(Self::SHORT);
        inputs
    }

    /// The length of an array.
    pub fn length(&self, typical: i64) -> i64 {
        self.size(typical, self.short)
    }

    /// The side of a square, which has about as many elements as a short array.
    pub fn side(&self, typical: i64) -> i64 {
        self.size(typical, self.short.isqrt() + 1)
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
    /// at the same place in a page, on a line of its own. Short arrays are many, and lie where the allocator puts them.
    pub fn array<T>(&mut self, length: i64, mut element: impl FnMut(&mut Self) -> T) -> Array<T> {
        self.placed(length, &mut element)
    }

    // Compiled once for each type, and not for each build of each kernel.
    #[inline(never)]
    fn placed<T>(&mut self, length: i64, element: &mut dyn FnMut(&mut Self) -> T) -> Array<T> {
        const PAGE: usize = 4096;
        const STAGGER: usize = 9 * 64;
        if self.mode == Mode::Short {
            return Array((0..length).map(|_| element(self)).collect::<Vec<T>>().leak());
        }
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

    /// Positive, and spread evenly over the powers of ten from `-digits` to `digits`.
    pub fn magnitudes(&mut self, length: i64, digits: f64) -> Array<f32> {
        self.array(length, |inputs| 10_f64.powf(inputs.float() * digits) as f32)
    }

    /// From `low` to `high`.
    pub fn between(&mut self, length: i64, low: f64, high: f64) -> Array<f32> {
        self.array(length, |inputs| (low + (inputs.float() + 1.0) / 2.0 * (high - low)) as f32)
    }

    pub fn vectors<const N: usize>(&mut self, length: i64) -> Array<[f32; N]> {
        self.array(length, |inputs| array::from_fn(|_| (inputs.float() * inputs.value(1.0, 1e15)) as f32))
    }

    pub fn blocks<T: TryFrom<i64, Error: Debug>, const N: usize>(&mut self, length: i64, most: i64) -> Array<[T; N]> {
        self.array(length, |inputs| array::from_fn(|_| T::try_from(inputs.int(-most..=most)).expect("it fits")))
    }

    /// Letters drawn evenly from `alphabet`.
    pub fn text(&mut self, length: i64, alphabet: &[u8]) -> Array<u8> {
        self.array(length, |inputs| alphabet[inputs.int(0..=alphabet.len() as i64 - 1) as usize])
    }

    /// Valid UTF-8, in which one character in ten is not ASCII, or in large inputs most are not.
    pub fn utf8(&mut self, length: i64) -> Array<u8> {
        const WIDE: [char; 8] = ['é', 'ü', 'ж', 'ก', '€', '語', '한', '🌍'];
        let mut text = String::new();
        while text.len() < length as usize {
            let wide = WIDE[self.int(0..=7) as usize];
            let is_wide = self.int(1..=10) <= self.value(1, 9) && text.len() + wide.len_utf8() <= length as usize;
            text.push(if is_wide { wide } else { char::from(self.int(32..=126) as u8) });
        }
        let array = self.zeros(length);
        array.0.copy_from_slice(text.as_bytes());
        array
    }
}

#[derive(Debug)]
pub struct Array<T: 'static>(&'static mut [T]);

impl<T> Array<T> {
    pub fn length(&self) -> usize {
        self.0.len()
    }

    pub fn sorted(self) -> Self
    where
        T: Ord,
    {
        self.0.sort_unstable();
        self
    }

    pub fn ending_in(self, last: T) -> Self {
        self.0[self.0.len() - 1] = last;
        self
    }
}

/// A table that a whole pool shares. Kernels only read it, so it is no part of an outcome.
pub struct Table<T: 'static>(pub &'static [T; 256]);

impl<T> Debug for Table<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Table")
    }
}

/// A value that can be passed to a kernel again and again.
pub trait Argument {
    type Passed<'a>
    where
        Self: 'a;

    /// What C and ISPC take: a number, or the address of an array's first element.
    type InC;

    fn pass(&mut self) -> Self::Passed<'_>;

    fn pass_to_c(&mut self) -> Self::InC;
}

impl<T> Argument for Array<T> {
    type Passed<'a> = &'a mut [T];
    type InC = *mut T;

    fn pass(&mut self) -> &mut [T] {
        self.0
    }

    fn pass_to_c(&mut self) -> *mut T {
        self.0.as_mut_ptr()
    }
}

impl<T> Argument for Table<T> {
    type Passed<'a> = &'a [T; 256];
    type InC = *const T;

    fn pass(&mut self) -> &[T; 256] {
        self.0
    }

    fn pass_to_c(&mut self) -> *const T {
        self.0.as_ptr()
    }
}

impl<T: 'static, const N: usize> Argument for [T; N] {
    type Passed<'a> = &'a Self;
    type InC = *const T;

    fn pass(&mut self) -> &Self {
        self
    }

    fn pass_to_c(&mut self) -> *const T {
        self.as_ptr()
    }
}

macro_rules! by_value {
    ($($number:ty),*) => {$(
        impl Argument for $number {
            type Passed<'a> = Self;
            type InC = Self;

            fn pass(&mut self) -> Self {
                *self
            }

            fn pass_to_c(&mut self) -> Self {
                *self
            }
        }
    )*};
}

by_value!(u8, i16, i32, i64, f32, f64);
