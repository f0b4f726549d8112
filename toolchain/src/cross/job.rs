//! One run of Cargo for one target: its folder, its flags, its linker and its runner.

use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use chuchu::link::process::{self, Reach};
use chuchu::link::system::symlink;
use chuchu::link::{Error, Rust, tools};
use chuchu::target::{MANIFEST_VARIABLE, Target};

use super::board::{Board, Folder};
use super::container::{self, Container};
use super::engine::{self, Engine};
use super::fit::Limits;
use super::launch::{Launch, Place};
use super::messages::{self, Reported};
use super::project::{self, Project};
use super::relay::{self, Relay};
use super::variants::{self, Pass};
use super::{Arguments, Verb, flags, zig};
use crate::{Result, terminal};

#[derive(Clone)]
pub(super) struct Job<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub engine: Engine,
    pub arguments: &'a Arguments,
    pub board: Option<&'a Board>,
    /// Cargo's target folder.
    pub folder: PathBuf,
    /// The user's own flags for rustc, and then the target's.
    pub flags: Vec<String>,
    pub limits: Limits,
}

impl<'a> Job<'a> {
    pub fn new(
        project: &'a Project,
        target: &'a Target,
        engine: Engine,
        arguments: &'a Arguments,
        board: Option<&'a Board>,
    ) -> Result<Self> {
        // Boards that share a triple must not replace each other's outputs, and a container has a C library of its own.
        let shared = project.metadata.target_directory.as_std_path();
        let folder = match engine {
            Engine::Local | Engine::Zig if target.name == target.triple => shared.to_owned(),
            Engine::Local | Engine::Zig => shared.join("boards").join(&target.name),
            Engine::Cross => shared.join("cross").join(&target.name),
        };
        let mut flags = flags::ask(project, target, arguments, &shared.join("chuchu/flags"))?.flags;
        flags.extend(flags::of_target(target));
        let limits = Limits::new(target, engine, &flags, !arguments.no_instruction_check)?;
        Ok(Self { project, target, engine, arguments, board, folder, flags, limits })
    }

    pub fn run(&self, pass: Pass) -> Result<(ExitStatus, Reported)> {
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        let (mut command, container) = match self.engine {
            Engine::Local | Engine::Zig => (self.on_this_machine(pass)?, None),
            Engine::Cross => {
                let launch = self.place_on_board().map(|place| Launch { limits: self.limits.clone(), place });
                let relay = launch.map(|launch| Relay::new(self, launch)).transpose()?;
                let container = Container::prepare(self, &pass.apply(self.target), relay)?;
                (container.command(self)?, Some(container))
            }
        };
        command.current_dir(&self.project.folder).arg(self.arguments.verb.name());
        command.arg("--target").arg(&self.target.triple).env("CARGO_TARGET_DIR", &self.folder);
        command.args(self.arguments.release.then_some("--release"));
        command.args(self.target.sdl.then_some("--features=chuchu-runtime/sdl"));
        let (mut passed_on, format) = self.arguments.cargo_with_json();
        if let Some(container) = &container {
            passed_on.truncate(passed_on.len() - container.relay.as_ref().map_or(0, |_| relay::held_back(self).len()));
            container::check_arguments(&passed_on)?;
        }
        let format = match pass {
            Pass::Usual | Pass::Baseline => format,
            // The first pass has shown the warnings.
            Pass::Vector(_) => "json",
        };
        command.args((!self.arguments.wants_json()).then(|| format!("--message-format={format}")));
        command.args(passed_on).stdout(Stdio::piped());
        command.env("CHUCHU_TARGET", &self.target.name).env("CARGO_ENCODED_RUSTFLAGS", self.all_flags()?.join("\x1f"));
        let manifest = self.project.manifest.path().unwrap_or(Path::new(""));
        command
            .env(MANIFEST_VARIABLE, if container.is_some() { container::mounted(manifest) } else { manifest.into() });
        command.envs(pass.name().map(|name| (variants::VARIABLE, name)));
        // An incremental build's bytes depend on the builds before it.
        command.env("CARGO_INCREMENTAL", "0");
        Ok(process::supervise(&mut command, Reach::Child, |child| self.watch(child, pass, container.as_ref()))?)
    }

    /// The name of a variable that holds one of `tool`'s settings for the target.
    pub fn variable(&self, tool: &str, setting: &str) -> String {
        format!("{tool}_TARGET_{}_{setting}", self.target.triple.to_uppercase().replace('-', "_"))
    }

    fn place_on_board(&self) -> Option<Place> {
        let folder = if self.arguments.verb == Verb::Test { Folder::Empty } else { Folder::Home };
        self.board.map(|board| Place::Board(board.session.clone(), folder))
    }

    fn on_this_machine(&self, pass: Pass) -> Result<Command> {
        let mut cargo = project::cargo()?;
        if self.engine == Engine::Zig {
            zig::set_up(self, &mut cargo)?;
        } else if self.target.linker != Path::new("cc") {
            cargo.env(self.variable("CARGO", "LINKER"), tools::linker(self.target)?);
        }
        let place = match self.place_on_board() {
            Some(place) => place,
            None if self.arguments.verb == Verb::Build || self.target.runner.is_empty() => return Ok(cargo),
            None => {
                let target = pass.apply(self.target);
                let raised = engine::emulating_its_libraries(&target)?;
                if raised.is_some() {
                    terminal::status(
                        "Note",
                        "QEMU emulates ARMv7, as its C library needs; a `sysroot` can give it the board's",
                    );
                }
                cargo.envs(tools::library_root(&target)?.map(|root| ("QEMU_LD_PREFIX", root)));
                Place::Here(tools::runner(&raised.unwrap_or(target))?)
            }
        };
        let launch = Launch { limits: self.limits.clone(), place };
        launch.give_to(&mut cargo, &self.target.triple, &self.variable("CARGO", "RUNNER"))?;
        Ok(cargo)
    }

    /// With those that name this machine's folders. Of two remappings that match, rustc takes the later.
    fn all_flags(&self) -> Result<Vec<String>> {
        let mut flags = vec![format!("--remap-path-prefix={}=.", self.project.root().display())];
        flags.extend(Rust::find()?.remapping());
        flags.push(format!("--remap-path-prefix={}=/target", self.folder.display()));
        flags.extend(self.flags.iter().cloned());
        if self.target.sdl && (self.engine == Engine::Zig || tools::sysroot(self.target)?.is_some()) {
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

    fn watch(&self, mut child: Child, pass: Pass, container: Option<&Container>) -> io::Result<(ExitStatus, Reported)> {
        let mut stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| {
                let reported = messages::read(self, &mut stdout);
                if let Some(name) = pass.name().filter(|_| reported.built && !reported.variants.is_empty()) {
                    terminal::status("Testing", format_args!("the variant `{name}`"));
                }
                messages::pass_on(stdout);
                reported
            });
            let relay = container.and_then(|container| container.relay.as_ref());
            relay.inspect(|&relay| _ = scope.spawn(move || relay.serve(self, pass)));
            let status = child.wait();
            relay.inspect(|relay| relay.stop());
            let status = status?;
            // A container outlives an interrupted `cross`, as a program on a board does Cargo, and holds the pipe open.
            if status.code().is_none() || process::interrupted() {
                container.inspect(|container| container.remove());
                self.board.filter(|_| process::interrupted()).inspect(|board| board.close());
            }
            Ok((status, reader.join().expect("reading does not panic")))
        })
    }
}
