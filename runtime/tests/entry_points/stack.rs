//! The stack limit, tried as generated code uses it.

use std::hint::black_box;
use std::{ptr, thread};

use chuchu_runtime::{Context, entry, stack};

/// Goes down to the limit and calls the runtime there. Gives the lowest address that it reached.
fn descend(cx: &mut Context) -> usize {
    let frame = black_box([0u8; 512]);
    if stack::pointer() < cx.head.stack_limit {
        entry::put_float(cx, entry::tan_f64(1e300) * 1e-300, 17);
        let mut numbers: Vec<i64> = (0..10_000).map(|n| n * 7919 % 10_007).collect();
        // SAFETY: the address and length are the vector's.
        unsafe { entry::sort_i64(numbers.as_mut_ptr(), numbers.len()) };
        return stack::pointer();
    }
    let lowest = descend(cx);
    black_box(&frame);
    lowest
}

#[test]
fn the_limit_is_near_the_end_of_each_thread_s_stack() {
    // Windows keeps 36 KiB of each stack for itself.
    for size in [if cfg!(windows) { 256 << 10 } else { 128 << 10 }, 2 << 20] {
        let work = || {
            let mut cx = Context::new(ptr::null());
            assert!(cx.limit_stack(0));
            stack::pointer() - descend(&mut cx)
        };
        let used = thread::Builder::new().stack_size(size).spawn(work).unwrap().join().unwrap();
        assert!(used > size / 2, "{used} of {size}");
    }
}
