//! Allocation: what it costs, and what happens when it fails.

use std::ptr;

use chuchu_runtime::abi::{Array, Owner};
use chuchu_runtime::{Context, FailureKind, entry};

use crate::allocator::{uncounted, watch};
use crate::mock::Mock;
use crate::streams::{program, read_file, show, write_file};
use crate::{free, returned};

fn elements(owner: *mut Owner) -> *mut u8 {
    // SAFETY: the tests pass only live owners.
    unsafe { owner.cast::<u8>().sub((*owner).capacity) }
}

fn free_strings(list: Array) {
    // SAFETY: the list is live, and has that many strings.
    (0..list.length).for_each(|index| free(unsafe { list.data.cast::<Array>().add(index).read() }));
    free(list);
}

#[test]
fn a_context_allocates_nothing() {
    assert_eq!(watch(0..0, || drop(Context::new(ptr::null()))).1.requests, 0);
}

#[test]
fn sizes_that_overflow_are_refused() {
    for (count, size) in [(u64::MAX, 1), (1 << 61, 8), (1 << 63, 2), ((isize::MAX - 8) as u64, 1)] {
        assert!(entry::allocate(count, size, 1).is_null() && entry::allocate_zeroed(count, size, 1).is_null());
    }
}

#[test]
fn a_buffer_is_a_whole_number_of_elements() {
    for size in [1, 3, 8, 12, 24, 40, 64, 1000] {
        let owner = entry::allocate(5, size, 1);
        // SAFETY: the owner is live until it is freed.
        let Owner { capacity, allocation_size, .. } = unsafe { owner.read() };
        assert!(
            capacity >= 5 * size && allocation_size >= capacity + size_of::<Owner>() && allocation_size % size == 0
        );
        // SAFETY: it is not used again.
        unsafe { entry::deallocate(owner) };
    }
}

#[test]
fn growing_takes_linear_space_and_keeps_the_elements() {
    const COUNT: usize = 1_000_000;
    // SAFETY: each element is written within the capacity, and the owner is replaced whenever it moves.
    let ((), counts) = watch(0..0, || unsafe {
        let mut owner = entry::allocate(0, 1, 1);
        for length in 0..COUNT {
            if length == (*owner).capacity {
                owner = entry::grow(owner, elements(owner), length, 1, 1, 1);
            }
            elements(owner).add(length).write(length as u8);
        }
        owner = entry::grow(owner, elements(owner).add(7), COUNT - 7, 1, 1, 1);
        assert!((7..COUNT).all(|index| elements(owner).add(index - 7).read() == index as u8));
        entry::deallocate(owner);
    });
    assert!(counts.requests < 25 && counts.requested_bytes < 5 * COUNT, "{counts:?}");
    assert_eq!(counts.live_bytes, 0);
}

/// Uses each entry point that allocates.
fn workload(cx: &mut Context, long: &str) -> Result<(), FailureKind> {
    let (text, n) = (long.as_ptr(), long.len());
    show(cx, "first")?;
    // SAFETY: each address and length are a string's.
    unsafe {
        free(returned(|out| entry::input(cx, ptr::null(), 0, out))?);
        free_strings(returned(|out| entry::text_split(cx, text, 20, " ".as_ptr(), 1, out))?);
        free(returned(|out| entry::text_replace(cx, text, n, " ".as_ptr(), 1, "--".as_ptr(), 2, out))?);
        free(returned(|out| entry::text_upper(cx, text, 9, out))?);
        let mut bytes = returned(|out| entry::text_upper(cx, text, n, out))?;
        let taken = returned(|out| entry::text_from_bytes(cx, &raw mut bytes, out))?.payload;
        assert_eq!((taken.length, bytes.length), (n, 0));
        free(taken);
    }
    free_strings(returned(|out| entry::sys_args(cx, out))?);
    free(returned(|out| entry::text_fixed(cx, 0.1, 5000, out))?);
    write_file(cx, "file", long)?;
    let read = read_file(cx, "file")?;
    uncounted(|| assert_eq!({ read }, long));
    show(cx, long)
}

#[test]
fn each_allocation_may_fail() {
    let long = "some words ".repeat(1000);
    let run = |refused| {
        let mock = Mock::reading(b"a line\n");
        let (status, counts) = watch(refused, || program(&mock, |cx| workload(cx, &long)));
        assert_eq!((counts.live_bytes, mock.open_files.get()), (0, 0));
        let expected = if status == 0 { "" } else { "cheeku runtime: out of memory at a.chuchu:2:3 (4..15)\n" };
        assert_eq!(mock.written(2), expected);
        assert_eq!(mock.written(1) == format!("first\n{long}\n"), status == 0);
        (status, counts.requests)
    };
    let (status, requests) = run(0..0);
    assert!(status == 0 && requests > 20);
    for first in 0..requests {
        run(first..first + 1);
        run(first..usize::MAX);
    }
}
