fn main() {
    chuchu_build::compile("src/game.chuchu");
}
