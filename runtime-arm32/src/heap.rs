//! The global allocator. A small block is cut from an arena, and is reused for its own size class. A large one has a
//! mapping of its own, which comes zeroed, grows with no copy, and goes back to the system when it is freed.
//!
//! An allocator that merges free blocks would be a fifth of a small program.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ptr;

use crate::syscall::{Call, address};

const LARGE: usize = 128 << 10;
const ARENA: usize = 1 << 20;
/// Every size class is a multiple of this. No chuchu value needs more.
const ALIGNMENT: usize = 8;

struct Heap {
    /// For each class, a list of free blocks, linked through their first words.
    free: [Cell<*mut u8>; Class::of(LARGE - 1).index + 1],
    /// What is left of the latest arena.
    spare: Cell<*mut u8>,
    spare_size: Cell<usize>,
}

// SAFETY: a standalone program has one thread, and no signal handler.
unsafe impl Sync for Heap {}

#[global_allocator]
static HEAP: Heap = Heap {
    free: [const { Cell::new(ptr::null_mut()) }; _],
    spare: Cell::new(ptr::null_mut()),
    spare_size: Cell::new(0),
};

/// The classes go up in eights to 64 bytes, and then four to each doubling.
#[derive(PartialEq)]
struct Class {
    index: usize,
    size: usize,
}

impl Class {
    const fn of(size: usize) -> Self {
        let shift = ((size - 1) | 63).ilog2() as usize - 2;
        let steps = (size - 1) >> shift;
        Self { index: (shift - 3) * 4 + steps, size: (steps + 1) << shift }
    }
}

impl Heap {
    fn cut(&self, size: usize) -> *mut u8 {
        if self.spare_size.get() < size {
            let arena = map(ARENA);
            if arena.is_null() {
                return arena;
            }
            self.spare.set(arena);
            self.spare_size.set(ARENA);
        }
        self.spare_size.set(self.spare_size.get() - size);
        self.spare.replace(self.spare.get().wrapping_add(size))
    }
}

fn map(size: usize) -> *mut u8 {
    const READ_WRITE: usize = 0x3;
    const PRIVATE_ANONYMOUS: usize = 0x22;
    // SAFETY: the kernel chooses the address, so nothing is replaced.
    let start = unsafe { Call::Mmap2.with([0, size, READ_WRITE, PRIVATE_ANONYMOUS, usize::MAX, 0]) };
    ptr::with_exposed_provenance_mut(start.unwrap_or(0))
}

// SAFETY: a block's size says whether it is an arena's or a mapping, and each goes back to where it came from.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > ALIGNMENT {
            return ptr::null_mut();
        }
        if layout.size() >= LARGE {
            return map(layout.size());
        }
        let class = Class::of(layout.size());
        let list = &self.free[class.index];
        // SAFETY: a free block starts with the address of the next.
        if list.get().is_null() { self.cut(class.size) } else { list.replace(unsafe { *list.get().cast() }) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the two methods have one contract, and the block is as large as the layout.
        unsafe {
            let start = self.alloc(layout);
            if layout.size() < LARGE && !start.is_null() {
                start.write_bytes(0, layout.size());
            }
            start
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller promises that the block is from here, with this layout.
        unsafe {
            if layout.size() >= LARGE {
                let _ = Call::Munmap.with([address(start), layout.size()]);
            } else {
                *start.cast() = self.free[Class::of(layout.size()).index].replace(start);
            }
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, start: *mut u8, old: Layout, size: usize) -> *mut u8 {
        const MAY_MOVE: usize = 1;
        // SAFETY: the caller promises that the block is from here, with this layout, and that the new size is valid.
        unsafe {
            if old.size().min(size) >= LARGE {
                let moved = Call::Mremap.with([address(start), old.size(), size, MAY_MOVE]);
                return ptr::with_exposed_provenance_mut(moved.unwrap_or(0));
            }
            if old.size().max(size) < LARGE && Class::of(old.size()) == Class::of(size) {
                return start;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, old.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(start, old.size().min(size));
                self.dealloc(start, old);
            }
            moved
        }
    }
}
