//! An allocator that turns misuse into a crash or a wrong value, and counts what is left.
//!
//! A block lies against a page that cannot be touched, and is filled with a pattern when it is made and when it is freed.
//! Blocks too large or too many for the slots come from the system, and are only filled and counted.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard};
use std::{process, ptr, slice};

const SLOTS: usize = 256;
/// The size of a slot, and of the gap on each side of it. It is a multiple of every page size.
const ROOM: usize = 64 << 10;
const UNWRITTEN: u8 = 0xA5;
const FREED: u8 = 0xDD;

/// Gives the number of blocks that `run` left. `key` settles which end of a block is guarded, so a run can be repeated.
pub fn watch(key: &str, run: impl FnOnce()) -> isize {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let mut heap = lock();
    if heap.base == 0 {
        heap.base = map_slots();
    }
    (heap.is_watching, heap.guards_the_end, heap.live, heap.next) = (true, hasher.finish() & 1 == 0, 0, 0);
    drop(heap);
    run();
    let mut heap = lock();
    heap.is_watching = false;
    heap.slots.iter_mut().for_each(Slot::audit);
    heap.live
}

struct Heap {
    /// The address of the gap before the first slot.
    base: usize,
    slots: [Slot; SLOTS],
    /// Slots are used in turn, so that a freed block keeps its pattern for long.
    next: usize,
    live: isize,
    is_watching: bool,
    guards_the_end: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Empty,
    Live { address: usize, layout: Layout },
    Freed { address: usize, size: usize },
}

static HEAP: Mutex<Heap> = Mutex::new(Heap {
    base: 0,
    slots: [Slot::Empty; SLOTS],
    next: 0,
    live: 0,
    is_watching: false,
    guards_the_end: false,
});

fn lock() -> MutexGuard<'static, Heap> {
    HEAP.lock().unwrap_or_else(|_| process::abort())
}

fn map_slots() -> usize {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the kernel chooses the address, and only pages of that mapping are changed.
    unsafe {
        let base = libc::mmap(ptr::null_mut(), (2 * SLOTS + 1) * ROOM, libc::PROT_NONE, flags, -1, 0);
        if base == libc::MAP_FAILED {
            stop("no memory for the slots\n");
        }
        for slot in 0..SLOTS {
            libc::mprotect(base.byte_add((2 * slot + 1) * ROOM), ROOM, libc::PROT_READ | libc::PROT_WRITE);
        }
        base.expose_provenance()
    }
}

/// Ends the process without allocating.
fn stop(reason: &str) -> ! {
    // SAFETY: the address and the length are the string's.
    unsafe { libc::write(2, reason.as_ptr().cast(), reason.len()) };
    process::abort()
}

impl Slot {
    fn audit(&mut self) {
        if let Self::Freed { address, size } = *self {
            // SAFETY: slots are never unmapped, and these bytes were filled.
            let bytes = unsafe { slice::from_raw_parts(ptr::with_exposed_provenance::<u8>(address), size) };
            if bytes.iter().fold(0, |changed, byte| changed | byte ^ FREED) != 0 {
                stop("a block was written after it was freed\n");
            }
            *self = Self::Empty;
        }
    }
}

impl Heap {
    fn place(&mut self, layout: Layout) -> Option<usize> {
        let size = layout.pad_to_align().size();
        if !self.is_watching || size > ROOM {
            return None;
        }
        let mut in_turn = (0..SLOTS).map(|offset| (self.next + offset) % SLOTS);
        let slot = in_turn.find(|&slot| !matches!(self.slots[slot], Slot::Live { .. }))?;
        let address = self.base + (2 * slot + 1) * ROOM + if self.guards_the_end { ROOM - size } else { 0 };
        self.slots[slot].audit();
        (self.slots[slot], self.next) = (Slot::Live { address, layout }, slot + 1);
        Some(address)
    }

    fn slot_of(&mut self, address: usize) -> Option<&mut Slot> {
        self.slots.get_mut(address.wrapping_sub(self.base) / (2 * ROOM)).filter(|_| self.base != 0)
    }
}

struct Guarded;

#[global_allocator]
static ALLOCATOR: Guarded = Guarded;

// SAFETY: a slot holds one live block at a time, whose alignment divides both its padded size and the slot's address.
// Every other block is the system allocator's.
unsafe impl GlobalAlloc for Guarded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut heap = lock();
        // SAFETY: the two methods have one contract, and the block is as large as the layout.
        unsafe {
            let block = heap.place(layout).map_or_else(|| System.alloc(layout), ptr::with_exposed_provenance_mut);
            if !block.is_null() {
                block.write_bytes(UNWRITTEN, layout.size());
                heap.live += 1;
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (mut heap, address) = (lock(), block.addr());
        heap.live -= 1;
        // SAFETY: the caller promises that the block is live, and has this layout.
        unsafe { block.write_bytes(FREED, layout.size()) };
        match heap.slot_of(address) {
            Some(slot) if *slot == (Slot::Live { address, layout }) => {
                *slot = Slot::Freed { address, size: layout.size() }
            }
            Some(_) => stop("a block was freed twice, or with another layout\n"),
            // SAFETY: the caller's promise, for a block that is in no slot.
            None => unsafe { System.dealloc(block, layout) },
        }
    }
}
