fn main() {
    chuchu_build::compile("src/kernels.chuchu");
}
