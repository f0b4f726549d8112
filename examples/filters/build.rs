fn main() {
    chuchu_build::Build::new().dir("kernels").compile();
}
