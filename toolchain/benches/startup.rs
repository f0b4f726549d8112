//! How long a small program takes from the command to its end, in each way of running it, beside rustc.
//!
//! `cargo bench -p chuchu-toolchain --bench startup`

use std::process::Command;
use std::time::{Duration, Instant};

const RUNS: usize = 21;
const CHUCHU: &str = "assign total as 0\nfor n in 0..10 { reassign total += n * n }\nshow total\n";
const RUST: &str = "fn main() { println!(\"{}\", (0..10).map(|n: i64| n * n).sum::<i64>()) }";

fn main() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.chuchu"), CHUCHU).unwrap();
    std::fs::write(folder.path().join("a.rs"), RUST).unwrap();
    let median = |program: &str, arguments: &[&str]| -> Duration {
        let mut times = [(); RUNS].map(|()| {
            let start = Instant::now();
            let output = Command::new(program).args(arguments).current_dir(folder.path()).output().unwrap();
            assert_eq!(output.stdout, b"285\n");
            start.elapsed()
        });
        times.sort();
        times[RUNS / 2]
    };

    let peer = median("sh", &["-c", "rustc -O a.rs && ./a"]);
    println!("{:<18}{:>9.1?}", "rustc -O, then run", peer);
    for arguments in ["run", "run --jit", "run --interpret"] {
        let words: Vec<_> = arguments.split(' ').chain(["a.chuchu"]).collect();
        let time = median(env!("CARGO_BIN_EXE_chuchu-toolchain"), &words);
        println!("{arguments:<18}{time:>9.1?}  {:.2} of rustc's", time.as_secs_f64() / peer.as_secs_f64());
    }
}
