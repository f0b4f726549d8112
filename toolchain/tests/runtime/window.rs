//! `std.sdl` in a real window, on an X server of the test's own, with real events.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use chuchu::llvm::OptLevel;
use libtest_mimic::Trial;
use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::support::{Run, has, repository, wait_until};
use crate::{Program, trials};

/// Only there to end a program that hangs.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn trials() -> Vec<Trial> {
    trials![crate::sdl::has_sdl() && has("Xvfb") && has("xdotool") => keys_and_the_mouse_arrive, the_game_is_played_and_closed]
}

/// A process whose lines can be waited for, and which ends with the test.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    #[track_caller]
    fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    #[track_caller]
    fn succeeds(&mut self) {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            // Killed outright, the server would leave its socket behind.
            Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).run();
            self.child.wait().unwrap();
        }
    }
}

/// A program's window. The fields are dropped in this order.
struct Desktop {
    program: Running,
    connection: RustConnection,
    _server: Running,
    display: String,
    window: u32,
}

impl Desktop {
    fn open(program: &Program, title: &str) -> Self {
        let flags = "-displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset";
        let server = Running::start(program.sandbox.command("Xvfb", flags).stderr(Stdio::null()));
        let display = format!(":{}", server.line());
        let connection = RustConnection::connect(Some(&display)).unwrap().0;
        let mut command = program.command();
        command.env("DISPLAY", &display).env("SDL_VIDEODRIVER", "x11").env("SDL_AUDIODRIVER", "disk");
        let program = Running::start(command.env("SDL_DISKAUDIOFILE", "sound.raw").stderr(Stdio::null()));
        let mut desktop = Self { program, connection, _server: server, display, window: 0 };
        // SDL may replace its window while it chooses a renderer, so this waits for the first frame in it.
        wait_until(|| {
            desktop.window =
                desktop.xdotool(&format!("search --onlyvisible --name {title}")).trim().parse().unwrap_or(0);
            desktop.pixel(0, 0).is_some_and(|pixel| pixel != 0)
        });
        desktop.xdotool(&format!("windowfocus --sync {}", desktop.window));
        desktop
    }

    fn xdotool(&self, arguments: &str) -> String {
        Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).run().stdout
    }

    fn pixel(&self, x: i16, y: i16) -> Option<u32> {
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.window, x, y, 1, 1, !0).ok()?.reply().ok()?;
        Some(u32::from_le_bytes(image.data.try_into().ok()?) & 0xFF_FFFF)
    }

    /// What a window manager sends for a click on the close button.
    fn close(&self) {
        let atom = |name: &str| self.connection.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let event =
            ClientMessageEvent::new(32, self.window, atom("WM_PROTOCOLS"), [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        self.connection.send_event(false, self.window, EventMask::NO_EVENT, event).unwrap().check().unwrap();
    }
}

fn keys_and_the_mouse_arrive() {
    let source = r#"use module std.sdl
        sdl.open("Events", 200, 100)
        sdl.set_color(10, 20, 30)
        sdl.clear()
        sdl.present()
        assign last as "[false, false]"
        while sdl.poll() {
            assign now as to_string([sdl.key_down("A"), sdl.mouse_down(3)])
            if now != last { show now + to_string([sdl.mouse_x(), sdl.mouse_y()]) }
            reassign last as now
            // Long enough for a tap to begin and end between two polls.
            sdl.delay(200)
        }
        show sdl.ticks() >= 800
    "#;
    let program = Program::new(source, "host");
    let mut desktop = Desktop::open(&program, "Events");
    assert_eq!(desktop.pixel(199, 99), Some(0x0A141E));
    desktop.xdotool(&format!("mousemove --window {} 30 40 mousedown 3", desktop.window));
    assert_eq!(desktop.program.line(), "[false, true][30, 40]");
    desktop.xdotool("mouseup 3");
    assert_eq!(desktop.program.line(), "[false, false][30, 40]");
    desktop.xdotool("key a");
    assert_eq!([desktop.program.line(), desktop.program.line()], ["[true, false][30, 40]", "[false, false][30, 40]"]);
    desktop.close();
    assert_eq!(desktop.program.line(), "true");
    desktop.program.succeeds();
}

fn the_game_is_played_and_closed() {
    const BAT: Option<u32> = Some(0xEBEBF5);
    let program = Program::from_file(&repository().join("examples/sdl/bricks.chuchu"), "host", OptLevel::O2);
    let mut desktop = Desktop::open(&program, "Bricks");
    assert_eq!(desktop.pixel(320, 374), BAT);
    desktop.xdotool("keydown Left");
    wait_until(|| desktop.pixel(0, 374) == BAT);
    desktop.xdotool("keyup Left key space");
    assert_eq!(desktop.program.line(), "Ball lost. Score 10, lives 2");
    desktop.close();
    assert_eq!(desktop.program.line(), "Final score 10");
    desktop.program.succeeds();
    assert!(program.sandbox.read("sound.raw").iter().any(|&byte| byte != 0), "it made no sound");
}
