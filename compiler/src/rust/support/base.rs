use core::mem::MaybeUninit;
use core::num::NonZeroU32;
use core::ptr::{self, NonNull};

/// A failure's kind in the low byte, and its place in `SITES` above that.
type Status = NonZeroU32;
type WideStatus = core::num::NonZeroU64;
type Fallible<T = (), S = Status> = Result<T, S>;
pub type Cx = *mut Context;

/// The start of the runtime's context.
#[repr(C)]
pub struct Context {
    table: *const *const (),
    stack_limit: usize,
    variant: u32,
    file: *const u8,
    /// The length of the file's path, a line, a column, and a range of bytes.
    position: [u32; 5],
}

#[cold]
#[inline]
fn fail(kind: u32, site: u32) -> Status {
    NonZeroU32::new(site << 8 | kind & 0xFF).unwrap_or(NonZeroU32::MAX)
}

#[inline(always)]
fn narrow(status: WideStatus) -> Status {
    unsafe { Status::new_unchecked(status.get() as u32) }
}

/// Of two failures of an array expression, that of the earlier operator.
#[inline]
fn earlier(so_far: Fallible, new: Status) -> Fallible {
    if so_far.is_err_and(|old| old.get() >> 8 <= new.get() >> 8) { so_far } else { Err(new) }
}

/// Leaves a failure's position in the context, and gives its kind.
#[cold]
unsafe fn report(cx: Cx, status: Status) -> u32 {
    let (file, [line, column, start, end]) = SITES.get(status.get() as usize >> 8).copied().unwrap_or(("", [0; 4]));
    (*cx).file = file.as_ptr();
    (*cx).position = [file.len() as u32, line, column, start, end];
    status.get() & 0xFF
}

/// A function of the runtime or of the host.
#[inline(always)]
unsafe fn entry<F: Copy>(cx: Cx, slot: usize) -> F {
    *(*cx).table.add(slot).cast()
}

#[inline(always)]
unsafe fn stack_is_full(cx: Cx) -> bool {
    let marker = MaybeUninit::<u8>::uninit();
    (marker.as_ptr() as usize) < (*cx).stack_limit
}

#[inline(always)]
unsafe fn nonzero<T: Copy + Default + PartialEq>(divisor: T) -> T {
    core::hint::assert_unchecked(divisor != T::default());
    divisor
}

/// A `T[]`, or a view of any array. The owner is null for what outlives the call, and `LENT` for what must be copied to
/// be kept.
#[repr(C)]
struct Array<T> {
    data: *mut T,
    length: usize,
    owner: *mut usize,
}

const LENT: *mut usize = ptr::without_provenance_mut(1);

/// A byte of a string.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(transparent)]
struct Utf8(u8);

/// A `result<T>`. Unless the code is 0, the payload is all zeros.
#[repr(C)]
struct Outcome<T> {
    code: u32,
    payload: T,
}

/// Constant data, which may hold addresses.
struct Constant<T>(T);

unsafe impl<T> Sync for Constant<T> {}

impl<T> Copy for Array<T> {}

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Array<T> {
    const EMPTY: Self = Self::lasting(ptr::null(), 0);

    #[inline(always)]
    const fn lasting(data: *const T, length: usize) -> Self {
        Self { data: data.cast_mut(), length, owner: ptr::null_mut() }
    }

    #[inline(always)]
    fn lent(elements: *mut [T]) -> Self {
        Self { data: elements.cast(), length: elements.len(), owner: LENT }
    }

    #[inline(always)]
    fn fixed<const N: usize>(elements: *mut [T; N]) -> Self {
        Self::lent(elements)
    }

    #[inline(always)]
    unsafe fn at(self, index: i64) -> *mut T {
        self.data.add(index as usize)
    }

    #[inline(always)]
    unsafe fn slice(self, from: i64, to: i64) -> Self {
        let owner = if self.owner.is_null() { self.owner } else { LENT };
        Self { data: self.at(from), length: to.wrapping_sub(from) as usize, owner }
    }

    #[inline(always)]
    fn elements(self) -> *mut [T] {
        ptr::slice_from_raw_parts_mut(NonNull::new(self.data).unwrap_or(NonNull::dangling()).as_ptr(), self.length)
    }

    /// Copies the bytes of as many elements as this has.
    #[inline(always)]
    unsafe fn fill_from(self, source: Self) {
        if self.length > 0 {
            ptr::copy(source.data, self.data, self.length);
        }
    }
}

#[inline(always)]
const fn text(bytes: &'static [u8]) -> Array<Utf8> {
    Array::lasting(bytes.as_ptr().cast(), bytes.len())
}

#[inline(always)]
unsafe fn nth<T, const N: usize>(array: *mut [T; N], index: i64) -> *mut T {
    array.cast::<T>().add(index as usize)
}

/// The values of a loop's counter, in its low bits.
#[derive(Clone, Copy)]
struct Steps {
    next: u64,
    step: u64,
    left: u64,
}

impl Steps {
    #[inline(always)]
    unsafe fn new(from: i128, to: i128, step: i128) -> Self {
        let (low, high) = if step < 0 { (to, from) } else { (from, to) };
        let span = (high as u64).wrapping_sub(low as u64);
        let left = if low < high { (span - 1) / nonzero(step.unsigned_abs() as u64) + 1 } else { 0 };
        Self { next: from as u64, step: step as u64, left }
    }
}

impl Iterator for Steps {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        let current = self.next;
        self.left = self.left.checked_sub(1)?;
        self.next = current.wrapping_add(self.step);
        Some(current)
    }
}
