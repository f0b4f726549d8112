/// The counters between which a thread may touch the arrays that a `parallel for` writes.
type Share<'a> = &'a [u64; 2];

/// Has the runtime call `body` for each range of a loop, given its bounds, its step and its size.
unsafe fn in_parallel<F: Fn(Cx, Share, i64, i64) -> Fallible>(cx: Cx, limits: (i64, i64, i64, i64), body: &F) -> Fallible {
    unsafe extern "C" fn task<F: Fn(Cx, Share, i64, i64) -> Fallible>(cx: Cx, body: *const F, share: Share, from: i64, to: i64) -> u32 {
        (*body)(cx, share, from, to).map_or_else(Status::get, |()| 0)
    }
    let run = entry::<unsafe extern "C" fn(Cx, *const (), *const F, i64, i64, i64, i64) -> u32>(cx, slot::parallel_for);
    Status::new(run(cx, task::<F> as *const (), body, limits.0, limits.1, limits.2, limits.3)).map_or(Ok(()), Err)
}

/// Where a thread's part of an array starts, and that part.
unsafe fn share_of<T>(cx: Cx, array: Array<T>, share: Share, unit: i64) -> (i64, Array<T>) {
    let cut = entry::<unsafe extern "C" fn(u64, i64, usize) -> usize>(cx, slot::parallel_cut);
    let [from, to] = share.map(|counter| cut(counter, unit, array.length) as i64);
    (from, array.slice(from, to))
}
