//! The programs in the pages about the standard modules do what those pages say.

use libtest_mimic::Trial;

use crate::support::{Run, repository};
use crate::{Program, trials};

pub fn trials() -> Vec<Trial> {
    trials![true => each_example_prints_its_output; crate::sdl::has_sdl() => the_sdl_example_draws]
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(fence, _)| *fence == language).map(|(_, block)| block.into()).collect()
}

fn each_example_prints_its_output() {
    let (sources, outputs) = (blocks("std.md", "chuchu"), blocks("std.md", "output"));
    assert!(!sources.is_empty() && sources.len() == outputs.len());
    for (source, output) in sources.iter().zip(outputs) {
        Program::new(source, "host").command().run().prints(&output);
    }
}

fn the_sdl_example_draws() {
    let program = Program::new(&blocks("sdl.md", "chuchu")[0], "host");
    program.command().env("CHUCHU_SCREENSHOT", "frame.png").run().succeeds();
    let pixels = crate::sdl::pixels(program.sandbox.read("frame.png"));
    assert_eq!(pixels.chunks(3).filter(|&pixel| pixel == [255, 200, 0]).count(), 20 * 20);
}
