//! Times a call to a trivial export beside a call to a Rust function that is not inlined.
//!
//! Run it with `cargo run --release -p chuchu-bench-calls`.

use std::hint::black_box;
use std::time::Instant;

chuchu_runtime::include_module!(trivial);

const CALLS: i64 = 10_000_000;
const ROUNDS: usize = 21;

#[inline(never)]
fn add(a: i64, b: i64) -> Option<i64> {
    a.checked_add(b)
}

#[inline(never)]
fn at(values: &[i64], index: i64) -> Option<i64> {
    values.get(usize::try_from(index).ok()?).copied()
}

fn main() {
    let values: Vec<i64> = (0..64).collect();
    println!("{:<10}{:>10}{:>10}{:>10}  (ns a call, best of {ROUNDS})", "", "Rust", "chuchu", "extra");
    compare("add", |n| add(n, 1).unwrap(), |n| trivial::add(n, 1).unwrap());
    compare("index", |n| at(&values, n & 63).unwrap(), |n| trivial::at(&values, n & 63).unwrap());
}

fn compare(name: &str, rust: impl Fn(i64) -> i64, chuchu: impl Fn(i64) -> i64) {
    let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        let (rust, chuchu) = (time(&rust), time(&chuchu));
        assert_eq!(rust.1, chuchu.1);
        (theirs, ours) = (theirs.min(rust.0), ours.min(chuchu.0));
    }
    println!("{name:<10}{theirs:>10.2}{ours:>10.2}{:>10.2}", ours - theirs);
}

/// The nanoseconds that one call takes, and the sum of all the results.
#[inline(never)]
fn time(call: impl Fn(i64) -> i64) -> (f64, i64) {
    let start = Instant::now();
    let total = (0..CALLS).map(|n| call(black_box(n))).sum();
    (start.elapsed().as_secs_f64() * 1e9 / CALLS as f64, total)
}
