fn main() {
    // At this level in every profile, so that the tests run the vector loops too.
    chuchu_build::Build::new().dir("kernels").opt_level(3).compile();
}
