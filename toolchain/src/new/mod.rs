//! `new`: a project from a template, ready to build, test and cross-test.

mod folder;
mod name;
pub mod origin;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use chuchu::link::{Error, process};
use chuchu::source::MemoryLoader;
use chuchu::target::Manifest;
use clap::{Args, ValueEnum};

use self::folder::NewFolder;
use self::origin::Origin;
use crate::{Result, ci, generate, terminal};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The folder to make, whose name is also the package's
    name: PathBuf,
    /// What kind of project
    #[arg(long, value_enum, default_value = "app")]
    template: Template,
    /// Depend on the chuchu crates in this git repository, and not on those that this command came from
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Depend on the chuchu crates in this checkout
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Template {
    /// A Rust program that calls chuchu kernels
    App,
    /// A Rust library that exports chuchu kernels, and does not depend on chuchu
    Lib,
    /// A standalone chuchu program, with no Rust
    Program,
    /// A Rust program with a window, drawn in chuchu through SDL
    Sdl,
}

/// Each file's path in the project, and its text from the folder of templates.
macro_rules! files {
    ($($path:literal: $source:literal,)*) => {
        &[$(($path, include_str!(concat!("../../templates/", $source)))),*]
    };
}

/// What every template that is a Cargo package has.
const PACKAGE: &[(&str, &str)] = files! {
    ".gitignore": "common/gitignore",
    "Cargo.toml": "common/Cargo.toml.in",
    "README.md": "common/README.md",
    "build.rs": "common/build.rs",
    "chuchu.yaml": "common/chuchu.yaml",
};

impl Template {
    fn is_package(self) -> bool {
        self != Self::Program
    }

    /// Its own files, which take the place of any in [`PACKAGE`] with the same path.
    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::App => files! { "src/main.rs": "app/src/main.rs", "src/kernels.chuchu": "common/kernels.chuchu", },
            Self::Lib => files! {
                "Cargo.toml": "lib/Cargo.toml.in",
                "README.md": "lib/README.md",
                "build.rs": "lib/build.rs",
                "src/lib.rs": "lib/src/lib.rs",
                "src/kernels.chuchu": "common/kernels.chuchu",
            },
            Self::Program => files! {
                ".gitignore": "program/gitignore",
                "README.md": "program/README.md",
                "main.chuchu": "program/main.chuchu",
            },
            Self::Sdl => files! {
                "README.md": "sdl/README.md",
                "build.rs": "sdl/build.rs",
                "chuchu.yaml": "sdl/chuchu.yaml",
                "src/game.chuchu": "sdl/src/game.chuchu",
                "src/main.rs": "sdl/src/main.rs",
            },
        }
    }

    /// The first things to try.
    fn commands(self) -> &'static str {
        match self {
            Self::App => include_str!("../../templates/app/commands"),
            Self::Lib => include_str!("../../templates/lib/commands"),
            Self::Program => include_str!("../../templates/program/commands"),
            Self::Sdl => include_str!("../../templates/sdl/commands"),
        }
        .trim_end()
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { name: folder, template, .. } = arguments;
    let resolved = folder::resolve(folder).map_err(Error::io("use", folder))?;
    // The name that was written counts, even if it is that of a link. A folder such as `.` has none.
    let name = folder.file_name().or(resolved.file_name()).unwrap_or_default().to_string_lossy();
    name::check(&name, *template)?;
    match resolved.read_dir().map(|mut entries| entries.next().is_some()) {
        Ok(true) => {
            let error = Error::new(format!("{} is not empty", folder.display()));
            return Err(error.help("choose a new name: nothing is ever overwritten").into());
        }
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            return Err(Error::io("use", folder)(error).into());
        }
        Ok(false) | Err(_) => {}
    }

    write(&resolved, &fill_in(arguments, &name)?)?;
    terminal::status("Created", format_args!("`{name}` in {}. There, try:", folder.display()));
    template.commands().lines().for_each(|command| terminal::eprint(&format!("{:13}{command}\n", "")));
    Ok(ExitCode::SUCCESS)
}

fn fill_in(arguments: &Arguments, name: &str) -> Result<Vec<(&'static str, String)>> {
    let template = arguments.template;
    let mut values = vec![("name", name.to_owned()), ("crate", name.replace('-', "_"))];
    values.push(("commands", template.commands().to_owned()));
    let mut sources = template.files().to_vec();
    let mut files = Vec::new();
    if template.is_package() {
        let origin = Origin::choose(arguments.git.as_deref(), arguments.path.as_deref())?;
        let features: &[&str] = if template == Template::Sdl { &["sdl"] } else { &[] };
        values.push(("runtime", origin.dependency("runtime", features)));
        values.push(("build", origin.dependency("chuchu-build", &[])));
        sources.extend(PACKAGE.iter().filter(|(path, _)| template.files().iter().all(|own| own.0 != *path)));
        let (path, targets) = sources.iter().find(|it| it.0 == Manifest::FILE_NAME).expect("a package has a manifest");
        let manifest = Manifest::parse(Path::new(path), targets.as_bytes())?;
        files.push((
            "Cross.toml",
            ci::cross_toml(&manifest, origin.checkout_folder().filter(|_| template != Template::Lib)),
        ));
    }
    if template == Template::Lib {
        let (path, text) = sources.iter().find(|it| it.0.ends_with(".chuchu")).expect("it has kernels");
        let generate = || generate::generate(Path::new(path), &mut MemoryLoader::default().with(path, *text));
        let generated =
            chuchu::limits::on_large_stack(generate).map_err(Error::io("start", Path::new("a thread")))??;
        files.push(("src/kernels.rs", generated.text));
    }
    files.extend(sources.into_iter().map(|(path, text)| (path, substitute(text, &values))));
    Ok(files)
}

/// Replaces each `{{key}}`, in one pass, so that a value is never taken for a key.
fn substitute(text: &str, values: &[(&str, String)]) -> String {
    let mut parts = text.split("{{");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let filled = part.split_once("}}").and_then(|(key, rest)| Some((values.iter().find(|it| it.0 == key)?, rest)));
        text + &filled.map_or_else(|| format!("{{{{{part}"), |((_, value), rest)| format!("{value}{rest}"))
    })
}

fn write(folder: &Path, files: &[(&str, String)]) -> Result<()> {
    let mut created = NewFolder::new(folder);
    files.iter().try_for_each(|(name, text)| created.add(name, text))?;
    // Inside a workspace that does not list it, Cargo refuses a package that is not a workspace of its own.
    let locate = || process::capture(Command::new("cargo").args(["locate-project", "--workspace"]).current_dir(folder));
    if files.iter().any(|(name, _)| *name == "Cargo.toml") && locate().is_err() {
        created.append("Cargo.toml", "\n[workspace]\n")?;
    }
    created.keep();
    Ok(())
}
