//! How arrays and strings cross between Rust and generated code, and the memory that this takes.
//!
//! A crossing never stops halfway. Where memory runs out, or an array is too long, it leaves an empty string or array
//! and says so in [`Memory`]. Values cross by address: in a debug build, each move of one would be a copy on the stack.

use alloc::alloc::{Layout, alloc, dealloc};
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::ptr;

use super::{Value, Way, transfer};
use crate::FailureKind;
use crate::abi::{Array, LONGEST_ARRAY, Owner};
use crate::memory::deallocate;

/// The temporary memory of one call.
pub struct Memory {
    failure: Cell<Option<FailureKind>>,
    last_loan: Cell<*mut Loan>,
}

// A pointer has no default in Rust 1.85.
impl Default for Memory {
    #[inline]
    fn default() -> Self {
        Self { failure: Cell::new(None), last_loan: Cell::new(core::ptr::null_mut()) }
    }
}

/// The start of an allocation that lasts as long as its [`Memory`].
struct Loan {
    earlier: *mut Loan,
    layout: Layout,
}

impl Memory {
    /// Whether every crossing so far is complete.
    #[inline]
    pub(super) fn outcome(&self) -> Result<(), FailureKind> {
        self.failure.get().map_or(Ok(()), Err)
    }

    /// Whether generated code can index this many elements.
    #[inline]
    pub(super) fn admits<T>(&self, length: usize) -> bool {
        let is_too_long = size_of::<T>() == 0 && length > LONGEST_ARRAY;
        if is_too_long {
            self.failure.set(Some(FailureKind::IndexOutOfBounds));
        }
        !is_too_long
    }

    /// Room for `count` values, which nothing will drop.
    pub(super) fn loan<T>(&self, count: usize) -> Option<*mut T> {
        let allocate = || {
            let (layout, offset) = Layout::new::<Loan>().extend(Layout::array::<T>(count).ok()?).ok()?;
            // SAFETY: the layout is not empty, starts with a `Loan`, and has the values at `offset`.
            unsafe {
                let loan = ptr::NonNull::new(alloc(layout))?.as_ptr().cast::<Loan>();
                loan.write(Loan { earlier: self.last_loan.replace(loan), layout });
                Some(loan.byte_add(offset).cast())
            }
        };
        self.note(allocate())
    }

    /// An empty vector with room for `count` values.
    pub(super) fn vector<T>(&self, count: usize) -> Option<Vec<T>> {
        let mut vector = Vec::new();
        self.note(vector.try_reserve_exact(count).ok()).map(|()| vector)
    }

    fn note<T>(&self, allocated: Option<T>) -> Option<T> {
        if allocated.is_none() {
            self.failure.set(Some(FailureKind::OutOfMemory));
        }
        allocated
    }
}

impl Drop for Memory {
    #[inline]
    fn drop(&mut self) {
        let mut loan = self.last_loan.get();
        while !loan.is_null() {
            // SAFETY: the list holds only live allocations made by `loan`, each with its layout.
            unsafe {
                let Loan { earlier, layout } = loan.read();
                dealloc(loan.cast(), layout);
                loan = earlier;
            }
        }
    }
}

// SAFETY: a `T[]` is an `Array` of raw elements.
unsafe impl<T: Value> Value for Vec<T> {
    type Raw = Array;
    const SHARED: bool = false;

    #[inline]
    unsafe fn convert(rust: *mut Self, raw: *mut Array, way: Way, memory: &Memory) {
        // SAFETY: the caller's promise.
        unsafe {
            match way {
                Way::Lend => raw.write(lend(&*rust, memory)),
                Way::Give => raw.write(give(core::mem::take(&mut *rust), memory)),
                Way::Copy => rust.write(copy(*raw, memory)),
                Way::Take => rust.write(take(*raw, memory)),
                Way::Release => release::<T>(*raw, memory),
            }
        }
    }
}

// SAFETY: a `string` is an `Array` of bytes.
unsafe impl Value for String {
    type Raw = Array;
    const SHARED: bool = false;

    #[inline]
    unsafe fn convert(rust: *mut Self, raw: *mut Array, way: Way, memory: &Memory) {
        // SAFETY: the caller's promise, and every chuchu string is UTF-8.
        unsafe {
            match way {
                Way::Lend => raw.write(lend((*rust).as_bytes(), memory)),
                Way::Give => raw.write(give(core::mem::take(&mut *rust).into_bytes(), memory)),
                Way::Copy => rust.write(Self::from_utf8_unchecked(copy(*raw, memory))),
                Way::Take => rust.write(Self::from_utf8_unchecked(take(*raw, memory))),
                Way::Release => release::<u8>(*raw, memory),
            }
        }
    }
}

const EMPTY: Array = Array { data: ptr::null_mut(), length: 0, owner: ptr::null_mut() };

/// An array that may be read for as long as `values` and `memory` live.
pub(super) fn lend<T: Value>(values: &[T], memory: &Memory) -> Array {
    let (start, length) = (values.as_ptr().cast_mut(), values.len());
    if !memory.admits::<T>(length) {
        return EMPTY;
    } else if T::SHARED || length == 0 {
        return Array { data: start.cast(), length, ..EMPTY };
    }
    let Some(raw) = memory.loan(length) else { return EMPTY };
    // SAFETY: both have room for `length` values, and lending only reads the Rust ones.
    unsafe { transfer(start, raw, length, Way::Lend, memory) };
    Array { data: raw.cast(), length, ..EMPTY }
}

/// An array that owns what the vector did. Shared elements stay where they are, if there is room after them.
pub(super) fn give<T: Value>(mut values: Vec<T>, memory: &Memory) -> Array {
    let length = values.len();
    if !memory.admits::<T>(length) {
        return EMPTY;
    } else if length == 0 || size_of::<T::Raw>() == 0 {
        return Array { data: ptr::dangling_mut::<T::Raw>().cast(), length, ..EMPTY };
    }
    let spare = size_of::<Owner>().div_ceil(size_of::<T::Raw>());
    if T::SHARED {
        let reserved = memory.note(values.try_reserve_exact(spare).ok());
        // SAFETY: the room was just reserved.
        return reserved.map_or(EMPTY, |()| unsafe { adopt(values, spare) });
    }
    let Some(mut raw) = memory.vector::<T::Raw>(length + spare) else { return EMPTY };
    // SAFETY: `raw` has room for the elements and the owner.
    unsafe {
        transfer(values.as_mut_ptr(), raw.as_mut_ptr(), length, Way::Give, memory);
        raw.set_len(length);
        adopt(raw, spare)
    }
}

/// # Safety
/// The vector must have `spare` unused elements, which together are as large as an [`Owner`].
unsafe fn adopt<T>(values: Vec<T>, spare: usize) -> Array {
    let mut values = ManuallyDrop::new(values);
    let allocation_size = values.capacity() * size_of::<T>();
    let capacity = allocation_size - spare * size_of::<T>();
    let data = values.as_mut_ptr().cast::<u8>();
    // SAFETY: the caller's promise, and an owner needs no alignment.
    unsafe {
        let owner = data.add(capacity).cast::<Owner>();
        owner.write(Owner { references: 1, capacity, allocation_size, alignment: align_of::<T>() });
        Array { data, length: values.len(), owner }
    }
}

/// # Safety
/// The array must hold valid `T::Raw`s.
pub(super) unsafe fn copy<T: Value>(array: Array, memory: &Memory) -> Vec<T> {
    // SAFETY: the caller's promise.
    unsafe { gather(array, Way::Copy, memory) }.unwrap_or_default()
}

/// A vector of the elements, in their own buffer if nothing else uses it.
///
/// # Safety
/// The array must hold valid `T::Raw`s, and is used up.
#[inline(always)]
pub(super) unsafe fn take<T: Value>(array: Array, memory: &Memory) -> Vec<T> {
    let Array { data, length, owner } = array;
    // SAFETY: the caller's promise. An owner describes its allocation, which is the global allocator's: with the
    // element's alignment and a whole number of elements, it is the very layout that a vector would free.
    unsafe {
        if T::SHARED
            && array.is_on_heap()
            && (*owner).references == 1
            && (*owner).alignment == align_of::<T>()
            && (*owner).allocation_size.checked_rem(size_of::<T>()) == Some(0)
        {
            let Owner { capacity, allocation_size, .. } = *owner;
            let start = owner.byte_sub(capacity).cast::<T>();
            if length > 0 && data.cast() != start {
                start.copy_from(data.cast(), length);
            }
            return Vec::from_raw_parts(start, length, allocation_size / size_of::<T>());
        }
        take_elements(data, length, owner, memory)
    }
}

/// As [`take`], into a new buffer.
///
/// # Safety
/// As for [`take`], of the array with these fields.
unsafe fn take_elements<T: Value>(data: *mut u8, length: usize, owner: *mut Owner, memory: &Memory) -> Vec<T> {
    let array = Array { data, length, owner };
    // SAFETY: the caller's promise.
    unsafe {
        if !array.is_on_heap() || (*owner).references > 1 {
            let values = copy(array, memory);
            release::<T>(array, memory);
            return values;
        }
        let values = gather(array, Way::Take, memory);
        if values.is_some() {
            deallocate(owner)
        } else {
            release::<T>(array, memory)
        }
        values.unwrap_or_default()
    }
}

/// The elements in a new vector. If there is no room for it, they are untouched.
///
/// # Safety
/// As for [`transfer`], and `way` must be one that writes Rust values.
pub(super) unsafe fn gather<T: Value>(array: Array, way: Way, memory: &Memory) -> Option<Vec<T>> {
    let mut values = memory.vector::<T>(array.length)?;
    // SAFETY: the caller's promise, and the vector has room for what is written.
    unsafe {
        transfer(values.as_mut_ptr(), array.data.cast(), array.length, way, memory);
        values.set_len(array.length);
    }
    Some(values)
}

/// # Safety
/// The array must hold valid `T::Raw`s, and is used up.
pub(super) unsafe fn release<T: Value>(array: Array, memory: &Memory) {
    let Array { data, length, owner } = array;
    if !array.is_on_heap() {
        return;
    }
    // SAFETY: the caller's promise. The last array to share a buffer releases its elements.
    unsafe {
        (*owner).references -= 1;
        if (*owner).references == 0 {
            transfer::<T>(ptr::null_mut(), data.cast(), length, Way::Release, memory);
            deallocate(owner);
        }
    }
}
