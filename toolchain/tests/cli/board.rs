//! `--board`, where the board is this machine behind an `sshd` of the test's own.

use std::env;
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use chuchu::link::tools;
use libtest_mimic::Trial;

use crate::container::{IMAGE, has_image};
use crate::cross::plain_project;
use crate::support::{Run, Sandbox, has, target, wait_until};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        sshd().is_some() && has("ssh") => a_program_gets_its_arguments_and_input, tests_run_there,
            an_interrupt_leaves_nothing_running;
        sshd().is_some() && has("ssh") && has("cross") && has_image(IMAGE) => a_container_hands_its_programs_over;
    ]
}

fn sshd() -> Option<PathBuf> {
    tools::on_path("sshd").or_else(|| tools::on_path("/usr/sbin/sshd"))
}

/// A project, and a server that `ssh` knows as `pi`.
struct Rig {
    sandbox: Sandbox,
    server: Child,
}

impl Rig {
    fn new(main: &str) -> Self {
        let sandbox = plain_project(main);
        for key in ["host", "user"] {
            sandbox.command("ssh-keygen", "-q -t ed25519 -f").args([key, "-N", ""]).run().succeeds();
        }
        fs::create_dir(sandbox.path("on the 'board'")).unwrap();
        // As root, sshd wants the folder that its service would have made.
        let _ = fs::create_dir("/run/sshd");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let root = sandbox.path("").display().to_string();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\nPidFile none\n\
             StrictModes no\nPasswordAuthentication no\nSetEnv \"TMPDIR={root}/on the 'board'\" PLACE=board\n"
        );
        let client = format!(
            "Host *\nHostName 127.0.0.1\nPort {port}\nIdentityFile {root}/user\nIdentitiesOnly yes\nBatchMode yes\n\
             UserKnownHostsFile {root}/known\nStrictHostKeyChecking accept-new\nLogLevel ERROR\nRequestTTY force\n"
        );
        sandbox.write("ssh_config", client);
        sandbox.script(
            "bin/ssh",
            &format!("exec {} -F {root}/ssh_config \"$@\"", tools::on_path("ssh").unwrap().display()),
        );
        let mut command = sandbox.command(sshd().unwrap(), "-D -E log -f");
        let mut server = command.arg(sandbox.write("sshd_config", server)).spawn().unwrap();
        wait_until(|| server.try_wait().unwrap().is_some() || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { sandbox, server }
    }

    fn cross(&self, arguments: &str) -> Command {
        let usual = env::var_os("PATH").unwrap();
        let mut command = self.sandbox.toolchain(&format!("cross --target host {arguments}"));
        command.env(
            "PATH",
            env::join_paths([self.sandbox.path("bin")].into_iter().chain(env::split_paths(&usual))).unwrap(),
        );
        command
    }

    fn is_clean(&self) -> bool {
        self.sandbox.list("on the 'board'").is_empty()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn a_program_gets_its_arguments_and_input() {
    let rig = Rig::new(
        r#"use std::{env, io};
        fn main() {
            if env::args_os().len() == 1 { std::process::abort() }
            eprintln!("{:?} {:?}", env::var("PLACE"), env::var("CHUCHU_MINE"));
            println!("{:?}", env::args_os().skip(1).collect::<Vec<_>>());
            io::copy(&mut io::stdin(), &mut io::stdout()).unwrap();
            std::process::exit(255)
        }"#,
    );
    let words = ["a b", "", "it's", "$(exit 3) `x` \\ \"", "two\nlines", "*", "-x", "~", "é"];
    let input: Vec<u8> = (0..=255).cycle().take(300_000).chain(*b"\n~.\n").collect();
    let mut run = rig.cross("run --board pi -- --");
    run.args(words).env("CHUCHU_MINE", "$x 'y'").stdin(File::open(rig.sandbox.write("input", &input)).unwrap());
    let output = run.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(255) && said.ends_with("Ok(\"board\") Ok(\"$x 'y'\")\n"), "{said}");
    let echoed = format!("{:?}\n", words.map(std::ffi::OsStr::new));
    assert!(output.stdout == [echoed.as_bytes(), &input].concat());
    rig.cross("run --board pi").run().exits(134);
    assert!(rig.is_clean());

    rig.cross("run --board no-such-user@pi").run().fails_with("cannot start a shell on the board `no-such-user@pi`");
    rig.cross("run --board=-V").run().fails_with("cannot start a shell on the board `-V`");
    rig.cross("build --board pi").run().exits(2);
}

fn tests_run_there() {
    let rig = Rig::new("fn main() {}");
    let check = r#"assert_eq!(std::env::var("PLACE").unwrap(), "board"); std::fs::write("litter", "").unwrap();"#;
    let library = format!(
        "/// ```\n/// {check}\n/// ```\npub fn f() {{}}\n#[test] fn there() {{ {check} }}\n#[test] fn broken() {{ panic!() }}"
    );
    rig.sandbox.write("src/lib.rs", library);
    // A build script runs here, though its triple is the board's.
    rig.sandbox.write("build.rs", r#"fn main() { assert!(std::env::var("PLACE").is_err()) }"#);
    rig.cross("test --board pi -- -- --skip broken")
        .run()
        .succeeds()
        .says("test there ... ok")
        .says("f (line 1) ... ok");
    rig.cross("test --board pi").run().exits(1).says("test broken ... FAILED").says("tests failed");
    assert!(rig.is_clean() && !rig.sandbox.path("litter").exists());
}

fn an_interrupt_leaves_nothing_running() {
    let rig = Rig::new(
        r#"fn main() {
            std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/started"), std::process::id().to_string() + "\n").unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600))
        }
        #[test] fn waits() { main() }"#,
    );
    for (verb, signal) in [("run", "INT"), ("test", "TERM"), ("run", "KILL")] {
        rig.sandbox.write("started", "");
        let mut command = rig.cross(&format!("{verb} --board pi"));
        command.interruptible().env("TMPDIR", rig.sandbox.path(""));
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| rig.sandbox.text("started").ends_with('\n') || run.try_wait().unwrap().is_some());
        let program = Path::new("/proc").join(rig.sandbox.text("started").trim()).join("exe");
        assert!(program.exists() && !rig.is_clean());
        rig.sandbox.command("sh", "-c").arg(format!("kill -{signal} {}", run.id())).run().succeeds();
        assert!(!run.wait().unwrap().success());
        wait_until(|| !program.exists() && rig.is_clean());
    }
}

fn a_container_hands_its_programs_over() {
    let rig = Rig::new(
        r#"fn main() {
            let typed = std::io::read_to_string(std::io::stdin()).unwrap();
            print!("{} {:?} {typed}", std::env::var("PLACE").unwrap(), std::env::args().skip(1).collect::<Vec<_>>());
            std::process::exit(9)
        }
        #[test] fn there() { assert!(std::env::var("PLACE").is_ok()) }"#,
    );
    // The image has this machine's linker too.
    rig.sandbox.write("chuchu.yaml", format!("version: 1\ntargets:\n  {}:\n    image: {IMAGE}\n", target("host").name));
    let mut run = rig.cross("run --engine cross --board pi -- --");
    let ran = run.args(["a b", ""]).stdin(File::open(rig.sandbox.write("input", "typed")).unwrap()).run().exits(9);
    assert_eq!(ran.stdout, r#"board ["a b", ""] typed"#);
    rig.cross("test --engine cross --board pi").run().succeeds().says("test there ... ok");
    assert!(rig.is_clean());
}
