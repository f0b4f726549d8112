//! Compiles the example's kernels with LLVM too, beside the loops of this benchmark.

fn main() {
    if cfg!(feature = "peers") {
        chuchu_build::Build::new().file("src/loops.chuchu").file("../../examples/imaging/src/kernels.chuchu").compile();
    }
}
