//! The heap buffers behind arrays and strings. No allocation here can abort.

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc, realloc};
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::ptr::{self, NonNull};
use core::slice;

use crate::FailureKind;
use crate::abi::{Array, Owner};

/// The bytes of elements that a buffer has room for once it has grown at all.
const LEAST_GROWN: usize = 32;

/// The size and alignment of an allocation, and how much of it is for elements.
#[derive(Clone, Copy)]
struct Shape {
    layout: Layout,
    capacity: usize,
}

impl Shape {
    fn new(count: u64, size: usize, align: usize) -> Option<Self> {
        let capacity = usize::try_from(count).ok()?.checked_mul(size)?;
        // A whole number of elements. Most sizes are powers of two, and ARM32 has no division.
        let tail = match size {
            0 => size_of::<Owner>(),
            _ if size.is_power_of_two() => size.max(size_of::<Owner>()),
            _ => size_of::<Owner>().next_multiple_of(size),
        };
        Some(Self { layout: Layout::from_size_align(capacity.checked_add(tail)?, align).ok()?, capacity })
    }

    /// # Safety
    /// `start` is null, or an allocation with this layout.
    unsafe fn install(self, start: *mut u8) -> *mut Owner {
        if start.is_null() {
            return ptr::null_mut();
        }
        let Self { layout, capacity } = self;
        // SAFETY: the layout has room for an owner after the elements, and an owner needs no alignment.
        unsafe {
            let owner = start.add(capacity).cast::<Owner>();
            owner.write(Owner { references: 1, capacity, allocation_size: layout.size(), alignment: layout.align() });
            owner
        }
    }
}

/// # Safety
/// `owner` must be live.
unsafe fn allocation(owner: *mut Owner) -> (*mut u8, Layout) {
    // SAFETY: an owner lies `capacity` bytes into its allocation, and records the layout that it was made with.
    unsafe {
        let layout = Layout::from_size_align_unchecked((*owner).allocation_size, (*owner).alignment);
        (owner.cast::<u8>().sub((*owner).capacity), layout)
    }
}

/// A buffer with room for `count` elements, or null.
pub extern "C" fn allocate(count: u64, size: usize, align: usize) -> *mut Owner {
    // SAFETY: the layout is never empty, as it holds the owner.
    Shape::new(count, size, align).map_or(ptr::null_mut(), |shape| unsafe { shape.install(alloc(shape.layout)) })
}

/// A buffer of `count` elements whose bytes are all zero, or null.
pub extern "C" fn allocate_zeroed(count: u64, size: usize, align: usize) -> *mut Owner {
    // SAFETY: the layout is never empty, as it holds the owner.
    Shape::new(count, size, align).map_or(ptr::null_mut(), |shape| unsafe { shape.install(alloc_zeroed(shape.layout)) })
}

/// A buffer that starts with the `length` elements at `data`, and has room for `extra` more. On failure this gives
/// null, and the old buffer is as it was.
///
/// # Safety
/// `owner` must be live and unshared, and hold those elements, which have this size and alignment.
pub unsafe extern "C" fn grow(
    owner: *mut Owner,
    data: *mut u8,
    length: usize,
    extra: u64,
    size: usize,
    align: usize,
) -> *mut Owner {
    let Some(needed) = extra.checked_add(length as u64) else { return ptr::null_mut() };
    let doubled = (length as u64).saturating_mul(2).max(LEAST_GROWN.checked_div(size).unwrap_or(0) as u64);
    // SAFETY: the caller's promise.
    let (start, old) = unsafe { allocation(owner) };
    // Near the end of memory, a small step may still fit where doubling does not.
    for count in [needed.max(doubled), needed.saturating_add(needed / 16), needed] {
        let Some(shape) = Shape::new(count, size, align) else { continue };
        // SAFETY: `start` and `old` describe a live allocation that nothing else uses, and the new one has room for
        // at least `length` elements.
        let grown = unsafe {
            if data == start && old.align() == align {
                shape.install(realloc(start, old, shape.layout.size()))
            } else {
                let moved = alloc(shape.layout);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(data, length * size);
                    dealloc(start, old);
                }
                shape.install(moved)
            }
        };
        if !grown.is_null() {
            return grown;
        }
    }
    ptr::null_mut()
}

/// Frees a buffer, but not what its elements own.
///
/// # Safety
/// `owner` must be live, and is not afterwards.
pub unsafe extern "C" fn deallocate(owner: *mut Owner) {
    // SAFETY: the caller's promise.
    unsafe {
        let (start, layout) = allocation(owner);
        if layout.size() > 0 {
            dealloc(start, layout);
        }
    }
}

/// A string that owns nothing.
pub(crate) fn constant(text: &'static str) -> Array {
    Array { data: text.as_ptr().cast_mut(), length: text.len(), owner: ptr::null_mut() }
}

/// An array of `length` elements that are not written yet.
fn unwritten<T>(length: usize) -> Result<Array, FailureKind> {
    if length == 0 {
        return Ok(Array { data: NonNull::<T>::dangling().as_ptr().cast(), length, owner: ptr::null_mut() });
    }
    let owner = allocate(length as u64, size_of::<T>(), align_of::<T>());
    if owner.is_null() {
        return Err(FailureKind::OutOfMemory);
    }
    // SAFETY: the owner was just made.
    Ok(Array { data: unsafe { allocation(owner) }.0, length, owner })
}

/// A new string or `u8[]`.
pub(crate) fn copy(bytes: &[u8]) -> Result<Array, FailureKind> {
    let array = unwritten::<u8>(bytes.len())?;
    // SAFETY: the new array has room for exactly these bytes.
    unsafe { array.data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(array)
}

/// Turns a vector into a string or a `u8[]`, with no copy if the allocator can resize it in place.
pub(crate) fn adopt(bytes: Vec<u8>) -> Option<Array> {
    if bytes.is_empty() {
        return Some(constant(""));
    }
    let shape = Shape::new(bytes.len() as u64, 1, 1)?;
    let mut bytes = ManuallyDrop::new(bytes);
    // SAFETY: a vector of bytes that is not empty has an allocation of its capacity from the global allocator. It is
    // dropped only if `realloc` left that alone.
    unsafe {
        let old = Layout::from_size_align_unchecked(bytes.capacity(), 1);
        let data = realloc(bytes.as_mut_ptr(), old, shape.layout.size());
        if data.is_null() {
            ManuallyDrop::drop(&mut bytes);
            return None;
        }
        Some(Array { data, length: shape.capacity, owner: shape.install(data) })
    }
}

/// A `string[]` of the first `count` of `strings`, which must be new. If one fails, those before it are freed.
pub(crate) fn collect(
    count: usize,
    strings: impl Iterator<Item = Result<Array, FailureKind>>,
) -> Result<Array, FailureKind> {
    let mut list = Array { length: 0, ..unwritten::<Array>(count)? };
    for string in strings.take(count) {
        match string {
            // SAFETY: fewer than `count` elements are written so far.
            Ok(string) => unsafe { list.data.cast::<Array>().add(list.length).write(string) },
            Err(kind) => {
                // SAFETY: `list.length` strings are written, and nothing else has seen them or the list.
                unsafe { lent::<Array>(list.data.cast(), list.length).iter().chain([&list]).for_each(|a| free(*a)) };
                return Err(kind);
            }
        }
        list.length += 1;
    }
    Ok(list)
}

/// # Safety
/// The array must be live and unshared, and is not used afterwards.
unsafe fn free(array: Array) {
    if !array.owner.is_null() {
        // SAFETY: the caller's promise.
        unsafe { deallocate(array.owner) }
    }
}

/// The elements that generated code lends.
///
/// # Safety
/// Unless `length` is 0, they must be valid and unchanged for `'a`.
pub(crate) unsafe fn lent<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(data, length) } }
}

/// The elements that generated code lends as `inout`.
///
/// # Safety
/// Unless `length` is 0, they must be valid and otherwise unused for `'a`.
pub(crate) unsafe fn lent_mut<'a, T>(data: *mut T, length: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(data, length) } }
}

/// The string that generated code lends.
///
/// # Safety
/// As for [`lent`], and the bytes must be UTF-8, as every chuchu string is.
pub(crate) unsafe fn lent_str<'a>(data: *const u8, length: usize) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { core::str::from_utf8_unchecked(lent(data, length)) }
}
