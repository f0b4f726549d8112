fn main() {
    // At this level in every profile, so that the test compares the code that is timed.
    chuchu_build::Build::new().dir("chuchu").opt_level(3).debug(false).compile();
}
