fn main() {
    chuchu_build::compile("src/trivial.chuchu");
}
