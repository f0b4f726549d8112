//! Lends a list of slices to generated code, which sees a `T[][]` and never shares or resizes a row.

use core::{ptr, slice};

use super::{Memory, Raw, Value, transfer};
use crate::abi::{Array, Owner};

/// The rows in generated code's layout.
pub struct Rows<'a, 'r, T: Value + Copy> {
    pub start: *mut Raw,
    pub length: usize,
    /// The slices, if they may be written.
    written: &'a mut [&'r mut [T]],
    memory: &'a Memory,
}

impl<'a, 'r, T: Value + Copy> Rows<'a, 'r, T> {
    pub(super) fn lend(rows: &'a [&'r [T]], memory: &'a Memory) -> Self {
        let start = memory.loan::<Array>(rows.len()).unwrap_or(ptr::null_mut());
        for (index, row) in rows.iter().enumerate().filter(|_| !start.is_null()) {
            // SAFETY: the loan has room for every row.
            unsafe { start.add(index).write(transfer::lend(row, memory)) };
        }
        Self { start: start.cast(), length: rows.len(), written: &mut [], memory }
    }

    /// Each row gets an owner with no allocation, so that it is written in place.
    ///
    /// # Safety
    /// `T` must be a number or a `bool`.
    pub(super) unsafe fn give(rows: &'a mut [&'r mut [T]], memory: &'a Memory) -> Self {
        let length = rows.len();
        let Some((start, owners)) = memory.loan::<Array>(length).zip(memory.loan::<Owner>(length)) else {
            return Self { start: ptr::null_mut(), length, written: &mut [], memory };
        };
        let rows = ptr::from_mut(rows);
        // SAFETY: both loans have room for every row, and the slices are not used again until the call is over.
        unsafe {
            for (index, row) in (*rows).iter_mut().enumerate() {
                let owner = owners.add(index);
                owner.write(Owner { references: 1, capacity: 0, allocation_size: 0, alignment: 1 });
                start.add(index).write(Array { length: row.len(), data: row.as_mut_ptr().cast(), owner });
            }
            Self { start: start.cast(), length, written: &mut *rows, memory }
        }
    }
}

impl<T: Value + Copy> Drop for Rows<'_, '_, T> {
    /// A row has moved to the heap if it was written while a copy of the list was held.
    fn drop(&mut self) {
        for (index, row) in self.written.iter_mut().enumerate() {
            // SAFETY: there is an array for each row, and it keeps its length.
            unsafe {
                let array = self.start.cast::<Array>().add(index).read();
                if !ptr::eq(array.data.cast(), row.as_ptr()) && !row.is_empty() {
                    row.copy_from_slice(slice::from_raw_parts(array.data.cast(), array.length));
                }
                transfer::release::<T>(array, self.memory);
            }
        }
    }
}
