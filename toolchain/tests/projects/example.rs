//! The app in examples/filters, on this machine and on a board.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{ARMV7, Run, Sandbox, TOOLCHAIN, has_target, repository};

pub fn trials() -> Vec<Trial> {
    crate::trials![has_target(ARMV7) => writes_the_same_bytes_on_armv7]
}

fn writes_the_same_bytes_on_armv7() {
    let (app, sandbox) = (repository().join("examples/filters"), Sandbox::new());
    let failures =
        ["array index out of bounds at kernels/picture.chuchu:", "integer overflow at kernels/sound.chuchu:"];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(sandbox.path("")).args(["run", "--manifest-path"]).arg(app.join("Cargo.toml"));
    let on_host = cargo.run().succeeds().says(failures[0]).says(failures[1]);

    let cross = |verb| {
        let mut command = Command::new(TOOLCHAIN);
        command.current_dir(&app).args(["cross", verb, "--engine", "local", "--target", ARMV7]);
        command
    };
    let paths = ["filtered/sample.png", "filtered/sample.wav", "board"].map(|name| sandbox.path(name));
    let on_board = cross("run").args(["--", "--"]).args(paths).run().succeeds();
    let [on_host, on_board] =
        [&on_host, &on_board].map(|ran| ran.stdout.lines().filter(|line| line.contains("refused")));
    assert!(on_host.eq(on_board));
    for name in ["sharpened.png", "smoothed.wav"] {
        assert!(sandbox.read(format!("filtered/{name}")) == sandbox.read(format!("board/{name}")), "{name} differs");
    }
    cross("test").run().succeeds().says("picture::tests::brighten_stops_at_white ... ok");
}
