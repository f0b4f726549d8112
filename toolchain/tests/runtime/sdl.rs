//! `std.sdl` with no display: drawing, refusals, the demos' frames, and a Cargo app.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use chuchu::link::{sha256, tools};
use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, Sandbox, has, has_target, repository, target};
use crate::{Program, trials};

const ARMV7_SDL: &str = "armv7-unknown-linux-gnueabihf-sdl";

/// Each demo, a frame, and the start of its PNG's SHA-256. Look at a new frame before you change a hash.
const FRAMES: [(&str, u32, &str); 3] =
    [("bricks", 10, "8cccfbcee0c32de9"), ("cube", 35, "30236477b41e5ad9"), ("fire", 60, "d6448d6807348b03")];

pub fn has_sdl() -> bool {
    tools::sdl(&target("host")).is_ok()
}

pub fn trials() -> Vec<Trial> {
    let on_arm = has_sdl() && has_target(ARMV7) && tools::sdl(&target(ARMV7_SDL)).is_ok();
    let has_image = || Command::new("podman").args(["image", "exists", IMAGE]).run().status.success();
    trials![
        has_sdl() => misuse_is_a_failure_with_a_position, a_headless_run_always_ends, memory_is_flat;
        has_sdl() => no_display_is_a_failure_and_no_sound_card_is_not, the_template_runs_and_keeps_its_window_to_one_thread;
        on_arm => drawing_is_exact, each_demo_has_one_frame_everywhere;
        on_arm && has("cross") && has("podman") && has_image() => the_template_passes_in_the_container;
    ]
}

fn program(source: &str, target: &str) -> Program {
    Program::new(&format!("use module std.sdl\n{source}"), target)
}

/// With SDL's own drivers that show and play nothing.
fn on_dummies(program: &Program) -> Command {
    let mut command = program.command();
    command.env("SDL_VIDEODRIVER", "dummy").env("SDL_AUDIODRIVER", "dummy");
    command
}

pub fn pixels(png: Vec<u8>) -> Vec<u8> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

fn drawing_is_exact() {
    let source = r#"
        function print_window() {
            for y in 0..5 {
                for x in 0..12 { print(if sdl.get_pixel(x, y) == 0 { "." } else { to_string(sdl.get_pixel(x, y)) }) }
                print("\n")
            }
            print("\n")
            sdl.set_color(0, 0, 0)
            sdl.clear()
        }
        sdl.open("drawing", 12, 5)
        sdl.open_audio(8000, 2)
        sdl.queue_audio([1, -1])
        sdl.set_color(0, 0, 1)
        sdl.rect(1, 1, 4, 3)
        sdl.rect(0, 0, 0, 4)
        sdl.fill_rect(9, -5, 2_000_000_000, 7)
        sdl.fill_rect(8, 4, -3, 1)
        sdl.point(6, 4)
        sdl.point(-1, 12)
        sdl.present()
        print_window()
        sdl.set_color(0, 0, 2)
        sdl.line(6, 0, 0, 2)
        sdl.line(11, 0, 10, 3)
        sdl.line(8, 2, 8, 2)
        sdl.line(i32.min, 4, i32.max, 4)
        print_window()
        sdl.set_color(0, 0, 3)
        sdl.line(i32.max, i32.max, i32.min, i32.min)
        sdl.line(i32.min, i32.max, i32.min, i32.min)
        print_window()
        sdl.blit([1, 2, 3, 4, 5, 0xFF00_0006], 3, 2)
        print_window()
        sdl.set_color(0x12, 0x34, 0x56)
        sdl.clear()
        show [sdl.get_pixel(11, 4) == 0x123456, sdl.poll(), sdl.key_down("left"), sdl.mouse_down(1)]
        sdl.present()
        sdl.set_color(9, 9, 9)
        sdl.clear()
    "#;
    let expected = "\
        .........111\n.1111....111\n.1..1.......\n.1111.......\n......1.....\n\n\
        .....22....2\n..222......2\n22......2.2.\n..........2.\n222222222222\n\n\
        3...........\n.3..........\n..3.........\n...3........\n....3.......\n\n\
        111122223333\n111122223333\n111122223333\n444455556666\n444455556666\n\n\
        [true, true, false, false]\n";
    for target in ["host", ARMV7] {
        let program = program(source, target);
        on_dummies(&program).run().prints(expected);
        // It ends early and never closes its window, and the picture is still the last that it presented.
        program.command().env("CHUCHU_FRAMES", "5").env("CHUCHU_SCREENSHOT", "last.png").run().prints(expected);
        assert_eq!(pixels(program.sandbox.read("last.png")), [0x12, 0x34, 0x56].repeat(12 * 5));
    }
}

fn misuse_is_a_failure_with_a_position() {
    let open = "sdl.open(\"misuse\", 4, 3)\n";
    let (closed, sound) = (format!("{open}sdl.close()\n"), format!("{open}sdl.open_audio(8000, 2)\n"));
    let cases = [
        ("", "sdl.clear()", "no window is open; call sdl.open first"),
        (&closed, "sdl.point(0, 0)", "no window is open"),
        ("", "sdl.open(\"\", 0, 1)", "the width 0 is out of range (1 to 16384)"),
        (open, open.trim_end(), "the window is already open"),
        (open, "sdl.set_color(0, 256, 0)", "the colour 256 is out of range (0 to 255)"),
        (open, "sdl.line(0, 0, 1 << 31, 0)", "the coordinate 2147483648 is out of range"),
        (open, "sdl.get_pixel(0, 3)", "the coordinate 3 is out of range (0 to 2)"),
        (open, "sdl.blit([0; 5], 3, 2)", "the buffer has 5 pixels, but 3 by 2 is 6"),
        (open, "sdl.blit([0; 6], -3, -2)", "the width -3 is out of range"),
        (open, "sdl.key_down(\"Any\")", "no key is named \"Any\""),
        (open, "sdl.mouse_down(0)", "the button 0 is out of range (1 to 5)"),
        (open, "sdl.queue_audio([0])", "there is no sound yet"),
        (open, "sdl.open_audio(8000, 0)", "the number of channels 0 is out of range"),
        (&sound, "sdl.queue_audio([0; 3])", "3 samples do not divide among 2 channels"),
    ];
    let mut source = String::from("assign which as unwrap(parse_int(input()))\n");
    let mut lines = Vec::new();
    for (index, (before, call, _)) in cases.iter().enumerate() {
        source += &format!("if which == {index} {{\n{before}{call}\n}}\n");
        lines.push(source.lines().count());
    }
    let program = program(&source, "host");
    for (index, ((.., message), line)) in cases.iter().zip(lines).enumerate() {
        let input = fs::File::open(program.sandbox.write("input", index.to_string())).unwrap();
        let ran = on_dummies(&program).stdin(input).run().exits(1);
        ran.says(&format!("cheeku runtime: sdl: {message}")).says(&format!(" at main.chuchu:{line}:1 "));
    }
}

fn no_display_is_a_failure_and_no_sound_card_is_not() {
    let program = program("sdl.open(\"\", 1, 1)\nsdl.open_audio(8000, 1)\nsdl.queue_audio([0])\nshow 1", "host");
    let run = |name, value| on_dummies(&program).env(name, value).run();
    run("SDL_VIDEODRIVER", "none").exits(1).says("sdl: no display: none not available").says("main.chuchu:2:1");
    run("SDL_AUDIODRIVER", "none").prints("1\n").says("going on without sound");
    run("CHUCHU_FRAMES", "0").exits(1).says("CHUCHU_FRAMES is \"0\", not a number from 1 up");
    run("CHUCHU_SCREENSHOT", "no/folder.png").exits(1).says("cannot write the screenshot \"no/folder.png\": No such");
    // A machine with a graphics device could show the window on its console.
    if !Path::new("/dev/dri").exists() {
        let mut command = program.command();
        command.env_clear().env("XDG_RUNTIME_DIR", program.sandbox.path("")).run().exits(1).says("sdl: no display: ");
    }
}

fn a_headless_run_always_ends() {
    let run = |body: &str| {
        let sandbox = Sandbox::with("a.chuchu", format!("use module std.sdl\nsdl.open(\"\", 1, 1)\n{body}"));
        sandbox.toolchain("run a.chuchu --frames 3").run()
    };
    run("while sdl.poll() {\nshow sdl.ticks()\nsdl.present()\nsdl.delay(20)\n}").prints("0\n36\n70\n");
    run("while sdl.ticks() < 50 {}\nsdl.present()\nwhile sdl.poll() {}\nshow 1").prints("1\n");
    run("while true { sdl.present() }").prints("");
    Sandbox::with("a.chuchu", "show 1").toolchain("run a.chuchu --frames 3").run().fails_with("does not use std.sdl");
}

/// Each frame queues far more sound than there is time to play.
fn memory_is_flat() {
    let source = r#"use module std.text
        function resident_pages() be int { return unwrap(parse_int(text.split(read_file("/proc/self/statm"), " ")[1])) }
        sdl.open("memory", 64, 40)
        sdl.open_audio(22050, 1)
        assign early as 0
        for frame in 0..10_000 {
            assert(sdl.poll() && !sdl.key_down("Space"))
            sdl.blit([u32(frame); 64 * 40], 64, 40)
            sdl.line(0, 0, frame, 39)
            sdl.queue_audio([0; 22050])
            sdl.present()
            if frame == 100 { reassign early as resident_pages() }
        }
        show resident_pages() - early
    "#;
    let growth: i64 = on_dummies(&program(source, "host")).run().succeeds().stdout.trim().parse().unwrap();
    assert!(growth < 128, "it grew by {growth} pages");
}

fn each_demo_has_one_frame_everywhere() {
    let sandbox = Sandbox::new();
    for (demo, frame, hash) in FRAMES {
        let source = repository().join("examples/sdl").join(demo).with_extension("chuchu");
        for target in ["host", ARMV7_SDL] {
            let arguments = format!("run --target {target} --frames {frame} --screenshot frame.png");
            sandbox.toolchain(&arguments).arg(&source).run().succeeds();
            assert_eq!(&sha256(&sandbox.read("frame.png"))[..16], hash, "frame {frame} of {demo} on {target}");
            fs::remove_file(sandbox.path("frame.png")).unwrap();
        }
    }
    sandbox.toolchain("test").arg(repository().join("examples/sdl/cube.chuchu")).run().succeeds();
}

const IMAGE: &str = "localhost/chuchu-armv7:1";

const THREADS: &str = r#"
#[test]
fn one_thread_has_the_window() {
    chuchu_runtime::include_module!(game);
    let on_another_thread = |call: fn() -> Result<(), chuchu_runtime::Error>| std::thread::spawn(call).join().unwrap();
    // The window of a thread that has ended is closed.
    on_another_thread(game::open).unwrap();
    game::open().unwrap();
    for call in [game::open, game::clear] {
        let error = on_another_thread(call).unwrap_err();
        assert_eq!(error.kind(), chuchu_runtime::FailureKind::Sdl);
        assert!(error.to_string().starts_with("sdl: the window belongs to another thread at src/game.chuchu:"));
    }
    game::clear().unwrap();
}
"#;

/// A project from the template, with one more test.
fn app() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.toolchain("new ball --template sdl").run().succeeds();
    let more = "export function open() { sdl.open(\"\", 2, 2) }\nexport function clear() { sdl.clear() }\n";
    sandbox.write("ball/src/game.chuchu", sandbox.text("ball/src/game.chuchu") + more);
    sandbox.write("ball/tests/threads.rs", THREADS);
    fs::copy(repository().join("Cargo.lock"), sandbox.path("ball/Cargo.lock")).unwrap();
    sandbox
}

fn in_app(sandbox: &Sandbox, mut command: Command) -> Command {
    command.current_dir(sandbox.path("ball")).env("SDL_VIDEODRIVER", "dummy");
    command
}

fn the_template_runs_and_keeps_its_window_to_one_thread() {
    let sandbox = app();
    let cargo = |verb| {
        let mut command = in_app(&sandbox, sandbox.command(env!("CARGO"), verb));
        // With a `--target`, it shares the build of the compiler with the WebAssembly test.
        command.args(["--target", &target("host").triple]);
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects"));
        command
    };
    cargo("run").env("CHUCHU_FRAMES", "60").env("CHUCHU_SCREENSHOT", "frame.png").run().prints("bounces: 1\n");
    let ball = pixels(sandbox.read("ball/frame.png")).chunks(3).filter(|&pixel| pixel == [240, 150, 50]).count();
    assert_eq!(ball, 24 * 24);
    cargo("test").run().succeeds().says("one_thread_has_the_window ... ok");
}

fn the_template_passes_in_the_container() {
    let sandbox = app();
    sandbox.write("ball/chuchu.yaml", format!("version: 1\ntargets:\n  {ARMV7_SDL}:\n    image: {IMAGE}\n"));
    let command = sandbox.toolchain(&format!("cross test --engine cross --target {ARMV7_SDL}"));
    in_app(&sandbox, command).run().succeeds().says("one_thread_has_the_window ... ok");
}
