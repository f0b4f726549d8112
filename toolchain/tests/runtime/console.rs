//! `std.sdl` on Linux's console, with the real SDL and a stand-in for the kernel's side.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use libtest_mimic::Trial;

use crate::support::Run;
use crate::{Program, trials};

pub fn trials() -> Vec<Trial> {
    trials![crate::sdl::has_sdl() => a_killed_program_gives_the_keyboard_back]
}

fn a_killed_program_gives_the_keyboard_back() {
    let source =
        "use module std.sdl\nsdl.open(\"a\", 8, 8)\nsdl.poll()\nshow \"open\"\nsdl.present()\nsdl.delay(600000)\n";
    let program = Program::new(source, "host");
    program.sandbox.write("console.c", include_str!("../fixtures/console.c"));
    program.sandbox.command("cc", "-shared -fPIC console.c -o console.so").run().succeeds();
    // SIGHUP and SIGABRT are SDL's to handle, and SIGTERM is ours.
    for signal in [1, 6, 15] {
        let mut command = program.command();
        command.env("SDL_VIDEODRIVER", "evdev").env("LD_PRELOAD", program.sandbox.path("console.so"));
        let mut child = command.interruptible().stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let before: Vec<_> = lines.by_ref().take_while(|line| line != "open").collect();
        program.sandbox.command("sh", "-c").arg(format!("kill -{signal} {}", child.id())).run().succeeds();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!([before.last().unwrap(), &lines.last().unwrap()], ["keyboard off", "keyboard on "]);
    }
}
