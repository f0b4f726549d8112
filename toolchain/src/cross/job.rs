//! One run of Cargo for one target: its flags, its folder, and the artefacts that it reports.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use cargo_metadata::{Artifact, Message, TargetKind};
use chuchu::link::process::{self, Reach};
use chuchu::link::{Error, Rust, tools};
use chuchu::target::Target;

use super::container::Container;
use super::project::{self, Project};
use super::{Arguments, Engine, Verb};
use crate::Result;

#[derive(Clone)]
pub(super) struct Job<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub engine: Engine,
    pub arguments: &'a Arguments,
    /// Cargo's target folder.
    pub folder: PathBuf,
    /// The user's own flags for rustc, and then the target's.
    pub flags: Vec<String>,
}

pub(super) struct Outcome {
    pub status: ExitStatus,
    /// Whether the build itself succeeded, so that a failure is the tests' or the program's.
    pub built: bool,
    pub artefacts: Vec<PathBuf>,
}

impl<'a> Job<'a> {
    pub fn new(project: &'a Project, target: &'a Target, engine: Engine, arguments: &'a Arguments) -> Result<Self> {
        // Boards that share a triple must not replace each other's outputs, and a container has a C library of its own.
        let shared = project.metadata.target_directory.as_std_path();
        let folder = match engine {
            Engine::Local if target.name == target.triple => shared.to_owned(),
            Engine::Local => shared.join("boards").join(&target.name),
            Engine::Cross => shared.join("cross").join(&target.name),
        };
        // Cargo takes flags from only one of its sources, so ours would hide the user's.
        let config = cargo_config2::Config::load_with_cwd(&project.folder);
        let configured = config.and_then(|config| config.rustflags(target.triple.as_str()));
        let configured =
            configured.map_err(|error| Error::new(format!("cannot read Cargo's configuration: {error}")))?;
        let mut flags = configured.map(|flags| flags.flags).unwrap_or_default();
        flags.extend(target.cpu.iter().map(|cpu| format!("-Ctarget-cpu={cpu}")));
        if !target.features.is_empty() {
            flags.push(format!("-Ctarget-feature={}", target.features.join(",")));
        }
        Ok(Self { project, target, engine, arguments, folder, flags })
    }

    pub fn run(&self) -> Result<Outcome> {
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        let (mut command, container) = match self.engine {
            Engine::Local => (self.local()?, None),
            Engine::Cross => {
                let container = Container::prepare(self)?;
                (container.command(self)?, Some(container))
            }
        };
        command.current_dir(&self.project.folder).arg(self.arguments.verb.name());
        command.arg("--target").arg(&self.target.triple).env("CARGO_TARGET_DIR", &self.folder);
        command.args(self.arguments.release.then_some("--release"));
        command.args(self.target.sdl.then_some("--features=chuchu-runtime/sdl"));
        let own_format = self.arguments.passes_on("--message-format");
        command.args((!own_format).then_some("--message-format=json-render-diagnostics"));
        command.args(&self.arguments.cargo).stdout(Stdio::piped());
        command.env("CHUCHU_TARGET", &self.target.name).env("CARGO_ENCODED_RUSTFLAGS", self.all_flags()?.join("\x1f"));
        // An incremental build's bytes depend on the builds before it.
        command.env("CARGO_INCREMENTAL", "0");
        Ok(process::supervise(&mut command, Reach::Child, |child| self.watch(child, container.as_ref()))?)
    }

    /// The name of a variable that holds one of `tool`'s settings for the target.
    pub fn variable(&self, tool: &str, setting: &str) -> String {
        format!("{tool}_TARGET_{}_{setting}", self.target.triple.to_uppercase().replace('-', "_"))
    }

    fn local(&self) -> Result<Command> {
        let mut cargo = project::cargo()?;
        if self.target.linker != Path::new("cc") {
            cargo.env(self.variable("CARGO", "LINKER"), tools::linker(self.target)?);
        }
        if self.arguments.verb != Verb::Build {
            let (runner, variable) = (tools::runner(self.target)?, self.variable("CARGO", "RUNNER"));
            // Cargo splits the variable at spaces. `--config` has no such limit, but clashes with a runner in a file.
            if runner.iter().any(|word| word.contains(char::is_whitespace)) {
                let setting = format!("--config=target.{}.runner={}", self.target.triple, toml::Value::from(runner));
                cargo.env_remove(variable).arg(setting);
            } else if !runner.is_empty() {
                cargo.env(variable, runner.join(" "));
            }
            cargo.envs(tools::library_root(self.target)?.map(|root| ("QEMU_LD_PREFIX", root)));
        }
        Ok(cargo)
    }

    /// With those that name this machine's folders. Of two remappings that match, rustc takes the later.
    fn all_flags(&self) -> Result<Vec<String>> {
        let mut flags = vec![format!("--remap-path-prefix={}=.", self.project.root().display())];
        flags.extend(Rust::find()?.remapping());
        flags.push(format!("--remap-path-prefix={}=/target", self.folder.display()));
        flags.extend(self.flags.iter().cloned());
        if self.target.sdl && tools::sysroot(self.target)?.is_some() {
            // A folder with SDL alone: the sysroot's own C library must not get in the way of the linker's.
            let (folder, library) = (self.folder.join("sdl"), tools::sdl(self.target)?);
            let link = folder.join("libSDL2.so");
            let library = library.canonicalize().map_err(Error::io("find", &library))?;
            if !link.read_link().is_ok_and(|old| old == library) {
                let _ = fs::remove_file(&link);
                fs::create_dir_all(&folder)
                    .and_then(|()| symlink(library, &link))
                    .map_err(Error::io("write", &link))?;
            }
            flags.extend([format!("-Lnative={}", folder.display()), "-Clink-arg=-Wl,--allow-shlib-undefined".into()]);
        }
        Ok(flags)
    }

    fn watch(&self, mut child: Child, container: Option<&Container>) -> io::Result<Outcome> {
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| self.read_messages(stdout));
            let status = child.wait()?;
            // The container outlives an interrupted `cross`, and holds the pipe open.
            if let Some(container) = container.filter(|_| status.code().is_none() || process::interrupted()) {
                container.remove();
            }
            let (built, mut artefacts) = reader.join().expect("reading does not panic");
            artefacts.sort();
            Ok(Outcome { status, built, artefacts })
        })
    }

    /// Takes Cargo's messages out of its stdout, and passes the rest on.
    fn read_messages(&self, mut stdout: impl BufRead) -> (bool, Vec<PathBuf>) {
        let echo = self.arguments.passes_on("--message-format");
        let (mut built, mut artefacts, mut line) = (false, Vec::new(), Vec::new());
        while stdout.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            let message = serde_json::from_slice(&line).ok();
            if echo || message.is_none() {
                let _ = io::stdout().write_all(&line);
            }
            line.clear();
            match message {
                Some(Message::CompilerArtifact(artifact)) => artefacts.extend(self.outputs(artifact)),
                Some(Message::BuildFinished(finished)) => {
                    built = finished.success;
                    break;
                }
                _ => {}
            }
        }
        // Not `io::copy`, whose output would hold a prompt back until its line ends.
        while let Ok(bytes @ [_, ..]) = stdout.fill_buf() {
            let length = bytes.len();
            if io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).is_err() {
                break;
            }
            stdout.consume(length);
        }
        (built, artefacts)
    }

    /// The files that the user asked for, by their paths on this machine.
    fn outputs(&self, artifact: Artifact) -> Vec<PathBuf> {
        let is_test = artifact.profile.test;
        let is_member = self.project.metadata.workspace_members.contains(&artifact.package_id);
        if !is_member
            || artifact.target.is_kind(TargetKind::CustomBuild)
            || (self.arguments.verb == Verb::Test && !is_test)
        {
            return Vec::new();
        }
        let folder = match self.engine {
            Engine::Local => self.folder.as_path(),
            Engine::Cross => Path::new("/target"),
        };
        let files = artifact.executable.map_or(artifact.filenames, |executable| vec![executable]);
        let relative = files.iter().filter_map(|file| file.as_std_path().strip_prefix(folder).ok());
        // Cargo leaves in `deps` what was only built for something else.
        let wanted = relative.filter(|file| {
            file.starts_with(&self.target.triple) && (is_test || !file.iter().any(|part| part == "deps"))
        });
        wanted.map(|file| self.folder.join(file)).collect()
    }
}
