//! The twins of chuchu/scalar.chuchu.

use std::fmt::Write;

#[inline(never)]
pub fn fibonacci(n: i64) -> i64 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

fn is_safe(columns: &[i64], row: usize, column: i64) -> bool {
    columns[..row].iter().enumerate().all(|(earlier, taken)| {
        let gap = taken - column;
        gap != 0 && gap.abs() != (row - earlier) as i64
    })
}

fn place(columns: &mut [i64], row: usize) -> i64 {
    if row == columns.len() {
        return 1;
    }
    let mut solutions = 0;
    for column in 0..columns.len() as i64 {
        if is_safe(columns, row, column) {
            columns[row] = column;
            solutions += place(columns, row + 1);
        }
    }
    solutions
}

#[inline(never)]
pub fn queens(n: i64) -> i64 {
    place(&mut vec![0; n as usize], 0)
}

fn sort_part(values: &mut [i64]) {
    if values.len() < 2 {
        return;
    }
    let last = values.len() - 1;
    let pivot = values[last];
    let mut smaller = 0;
    for i in 0..last {
        if values[i] < pivot {
            values.swap(i, smaller);
            smaller += 1;
        }
    }
    values.swap(smaller, last);
    sort_part(&mut values[..smaller]);
    sort_part(&mut values[smaller + 1..]);
}

#[inline(never)]
pub fn quicksort(values: &[i64]) -> Vec<i64> {
    let mut sorted = values.to_vec();
    sort_part(&mut sorted);
    sorted
}

#[inline(never)]
pub fn insertion_sort(values: &[i32]) -> Vec<i32> {
    let mut sorted = values.to_vec();
    for i in 1..sorted.len() {
        let value = sorted[i];
        let mut j = i;
        while j > 0 && sorted[j - 1] > value {
            sorted[j] = sorted[j - 1];
            j -= 1;
        }
        sorted[j] = value;
    }
    sorted
}

fn lower_bound(sorted: &[i64], key: i64) -> usize {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = (low + high) / 2;
        if sorted[middle] < key {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

#[inline(never)]
pub fn binary_search(ranks: &mut [i64], sorted: &[i64], keys: &[i64]) {
    for (rank, &key) in ranks.iter_mut().zip(keys) {
        *rank = lower_bound(sorted, key) as i64;
    }
}

#[inline(never)]
pub fn sieve(limit: i64) -> i64 {
    let limit = limit as usize;
    let mut composite = vec![false; limit];
    let mut primes = 0;
    for n in 2..limit {
        if !composite[n] {
            primes += 1;
            let mut multiple = n * n;
            while multiple < limit {
                composite[multiple] = true;
                multiple += n;
            }
        }
    }
    primes
}

#[inline(never)]
pub fn collatz(starts: &[i64]) -> i64 {
    let mut steps = 0;
    for &start in starts {
        let mut n = start;
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
    }
    steps
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[inline(never)]
pub fn count_coprime(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).filter(|&(&a, &b)| gcd(a, b) == 1).count() as i64
}

#[inline(never)]
pub fn adler32(data: &[u8]) -> u32 {
    let (mut a, mut b) = (1, 0);
    for &byte in data {
        a = (a + u32::from(byte)) % 65521;
        b = (b + a) % 65521;
    }
    b << 16 | a
}

#[inline(never)]
pub fn commonest(data: &[u8]) -> i64 {
    let mut counts = [0u32; 256];
    for &byte in data {
        counts[usize::from(byte)] += 1;
    }
    let mut best = 0;
    for value in 1..256 {
        if counts[value] > counts[best] {
            best = value;
        }
    }
    best as i64
}

#[inline(never)]
pub fn edit_distance(a: &[u8], b: &[u8]) -> i64 {
    let mut row: Vec<i64> = (0..=b.len() as i64).collect();
    for letter in a {
        let mut diagonal = row[0];
        row[0] += 1;
        for (j, other) in b.iter().enumerate() {
            let replaced = if letter == other { diagonal } else { diagonal + 1 };
            diagonal = row[j + 1];
            row[j + 1] = replaced.min(row[j].min(diagonal) + 1);
        }
    }
    row[b.len()]
}

#[inline(never)]
pub fn to_csv(values: &[i64], columns: i64) -> String {
    let mut csv = String::new();
    for (i, value) in values.iter().enumerate() {
        write!(csv, "{value}").unwrap();
        csv.push(if (i + 1) % columns as usize == 0 { '\n' } else { ',' });
    }
    csv
}
