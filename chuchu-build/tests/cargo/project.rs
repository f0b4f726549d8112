//! A Cargo project on disk, and the commands that are run in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ARMV7: &str = "armv7-unknown-linux-gnueabihf";
pub const MUSL: &str = "x86_64-unknown-linux-musl";
pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM_LINKER: &str = "arm-linux-gnueabihf-gcc";
pub const ARM_RUNNER: [&str; 5] = ["qemu-arm-static", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"];

/// A tool that not every machine has.
#[derive(Clone, Copy)]
pub enum Need {
    Arm,
    Gdb,
    Musl,
    Sccache,
    Sdl,
    Valgrind,
    Wasm,
    X86,
}

impl Need {
    pub fn is_met(self) -> bool {
        let runs = |program| Command::new(program).arg("--version").output().is_ok();
        match self {
            Self::Arm => runs(ARM_LINKER) && runs(ARM_RUNNER[0]) && sysroot().join("lib/rustlib").join(ARMV7).exists(),
            Self::Gdb => runs("gdb"),
            Self::Musl => cfg!(target_arch = "x86_64") && sysroot().join("lib/rustlib").join(MUSL).exists(),
            Self::Sccache => runs("sccache"),
            Self::Sdl => runs("sdl2-config"),
            Self::Valgrind => runs("valgrind"),
            Self::Wasm => runs("node") && sysroot().join("lib/rustlib").join(WASM).exists(),
            Self::X86 => cfg!(target_arch = "x86_64"),
        }
    }
}

pub fn host() -> String {
    Run::new("rustc").args(["--print", "host-tuple"]).stdout()
}

pub fn sysroot() -> PathBuf {
    Run::new("rustc").args(["--print", "sysroot"]).stdout().into()
}

/// Holds every project and their target folder, so every test also shows that such a path does no harm.
pub fn awkward_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("Zoë's \"projects\" 日本")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub struct Project {
    pub root: PathBuf,
    name: String,
    /// Always passed to Cargo: only then does it leave RUSTFLAGS off the compiler, which would be built again.
    target: String,
}

impl Project {
    /// A project with no files but its manifest.
    pub fn empty(name: &str) -> Self {
        Self::within(name, name)
    }

    pub fn within(folder: &str, name: &str) -> Self {
        let project = Self { root: awkward_folder().join(folder), name: name.into(), target: host() };
        let _ = fs::remove_dir_all(&project.root);
        project.manifest("");
        fs::copy(repository().join("Cargo.lock"), project.root.join("Cargo.lock")).unwrap();
        project
    }

    /// A program that prints the `Debug` form of `expression`, with `module` as `m`.
    pub fn printing(name: &str, module: &str, expression: &str) -> Self {
        let project = Self::empty(name);
        project
            .script(r#"chuchu_build::compile("src/m.chuchu");"#)
            .write("src/m.chuchu", module)
            .main(&["m"], expression);
        project
    }

    pub fn for_target(self, target: &str) -> Self {
        Self { target: target.into(), ..self }
    }

    /// Writes the manifest, with `more` after its dependencies.
    pub fn manifest(&self, more: &str) -> &Self {
        self.write("Cargo.toml", &format!("[workspace]\n{}{more}\n", package(&self.name, "0.1.0")))
    }

    pub fn script(&self, body: &str) -> &Self {
        self.write("build.rs", &format!("fn main() {{ {body} }}"))
    }

    pub fn main(&self, modules: &[&str], expression: &str) -> &Self {
        let modules: String =
            modules.iter().map(|name| format!("chuchu_runtime::include_module!({name});\n")).collect();
        self.write("src/main.rs", &format!("{modules}fn main() {{\n    println!(\"{{:?}}\", {expression});\n}}\n"))
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, &text.replace(old, new))
    }

    /// Cargo, with arguments that are separated by spaces, and none of the settings of the Cargo that runs the tests.
    pub fn cargo(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO"));
        let inherited = ["CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_ENCODED_", "CARGO_MAKEFLAGS", "CHUCHU_", "RUSTFLAGS"];
        for (name, _) in std::env::vars_os() {
            if name != "CHUCHU_LLVM" && inherited.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.root);
        let mut arguments = arguments.split(' ');
        Run(command)
            .args(arguments.next())
            .args(["--offline", "--color=never", "--target", &self.target])
            .args(arguments)
            .env("CARGO_TARGET_DIR", awkward_folder().join("target"))
            .env("CARGO_TERM_QUIET", "false")
            .env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_LINKER", ARM_LINKER)
            .env("CARGO_TARGET_ARMV7_UNKNOWN_LINUX_GNUEABIHF_RUNNER", ARM_RUNNER.join(" "))
    }

    /// As [`Self::cargo`], with a setting for this package alone, so that its dependencies are not built again.
    pub fn cargo_with(&self, setting: &str, arguments: &str) -> Run {
        self.cargo(arguments).args(["--config", &format!("profile.dev.package.{}.{setting}", self.name)])
    }

    /// One of the files that Cargo has built.
    pub fn artifact(&self, name: &str) -> PathBuf {
        awkward_folder().join("target").join(&self.target).join("debug").join(name)
    }
}

/// The start of a manifest for a package that uses chuchu, up to and with its `[dependencies]`.
pub fn package(name: &str, version: &str) -> String {
    let (build, runtime) = (repository().join("chuchu-build"), repository().join("runtime"));
    format!(
        "[package]\nname = {name:?}\nversion = {version:?}\nedition = \"2024\"\n\
         [build-dependencies]\nchuchu-build = {{ path = {build:?} }}\n\
         [dependencies]\nchuchu-runtime = {{ path = {runtime:?} }}\n"
    )
}

/// Every file under a folder, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// A command, and what is expected of it.
#[must_use]
pub struct Run(Command);

impl Run {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self(Command::new(program))
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn rustflags(self, flags: &[&str]) -> Self {
        self.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
    }

    /// A setting of the dev profile. The release profile would build the compiler again.
    pub fn profile(self, key: &str, value: &str) -> Self {
        self.env(&format!("CARGO_PROFILE_DEV_{key}"), value)
    }

    /// Its output, without the last newline, having succeeded.
    #[track_caller]
    pub fn stdout(self) -> String {
        self.finish(true).0.trim_end().to_owned()
    }

    /// Both its streams, having succeeded.
    #[track_caller]
    pub fn succeeds(self) -> String {
        let (stdout, stderr) = self.finish(true);
        stdout + &stderr
    }

    /// Both its streams, having failed.
    #[track_caller]
    pub fn fails(self) -> String {
        let (stdout, stderr) = self.finish(false);
        stdout + &stderr
    }

    /// Whether Cargo found anything to do.
    #[track_caller]
    pub fn rebuilds(self) -> bool {
        self.succeeds().contains("Compiling")
    }

    /// Has Cargo build, and gives the folder that chuchu-build wrote to.
    #[track_caller]
    pub fn work_dir(self) -> PathBuf {
        let messages = self.arg("--message-format=json").stdout();
        let mut messages = messages.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let ours = messages.rfind(|message| message["env"].to_string().contains("__CHUCHU_MODULE")).unwrap();
        Path::new(ours["out_dir"].as_str().unwrap()).join("chuchu")
    }

    #[track_caller]
    fn finish(mut self, success: bool) -> (String, String) {
        let output = self.0.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.0));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(output.status.success() == success, "{:?}: {}\n{stdout}\n{stderr}", self.0, output.status);
        (stdout, stderr)
    }
}

/// Asserts that each of `parts` is in `text` exactly once.
#[track_caller]
pub fn assert_once(text: &str, parts: &[&str]) {
    for part in parts {
        assert_eq!(text.matches(part).count(), 1, "`{part}` is not just once in:\n{text}");
    }
}
