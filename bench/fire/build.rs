fn main() {
    chuchu_build::compile("../../examples/sdl/lib/flames.chuchu");
}
