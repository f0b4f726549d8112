//! Finding and reading a manifest, looking a target up in it, and saying what is wrong with it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::entry::{self, Entry, Mistake};
use super::{Architecture, Target, resolve, suggest, yaml};
use crate::diagnostic::{Diagnostic, Style};
use crate::source::{Sources, Span};

const SIZE_LIMIT: usize = 256 << 10;

/// The built-in targets, with a project's changes and additions.
///
/// ```
/// let text = "version: 1\ntargets:\n  pi4:\n    extends: armv7-unknown-linux-gnueabihf\n    cpu: cortex-a72\n";
/// let manifest = chuchu::target::Manifest::parse("chuchu.yaml".as_ref(), text.as_bytes())?;
/// assert_eq!(manifest.target("pi4")?.machine().cpu, "cortex-a72");
/// # Ok::<(), chuchu::target::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Manifest {
    path: Option<PathBuf>,
    targets: Vec<Target>,
    /// Those in the project's file.
    entries: Vec<Entry>,
}

/// A mistake in a manifest, or a target that it lacks. It displays as a whole message, `error:` included.
#[derive(Clone, Debug)]
pub struct Error {
    diagnostic: Box<Diagnostic>,
    sources: Sources,
}

impl Manifest {
    /// The name of a project's manifest.
    pub const FILE_NAME: &str = "chuchu.yaml";

    /// The built-in targets alone.
    pub fn built_in() -> Self {
        let targets = resolve::targets(&built_in_entries(), &[], Path::new(""), Architecture::of_host());
        Self { path: None, targets: targets.expect("targets.yaml is valid"), entries: Vec::new() }.with_host()
    }

    /// Sees that `host` names a target, on a system that no manifest can describe too.
    fn with_host(mut self) -> Self {
        if Architecture::of_host().is_none() && self.get(crate::HOST).is_none() {
            self.targets.extend(Target::of_other_host(crate::HOST));
        }
        self
    }

    /// Reads the manifest in the first of `folders` that has one. With none, it gives the built-in targets.
    ///
    /// # Errors
    /// If that file cannot be read, or has a mistake.
    pub fn find<P: AsRef<Path>>(folders: impl IntoIterator<Item = P>) -> Result<Self, Error> {
        let mut paths = folders.into_iter().map(|folder| folder.as_ref().join(Self::FILE_NAME));
        let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) else { return Ok(Self::built_in()) };
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| file.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)) {
            Ok(_) => Self::parse(&path, &bytes),
            Err(error) => Err(Diagnostic::general(format!("cannot read {}: {error}", path.display())).into()),
        }
    }

    /// Reads the nearest manifest in or above `folder`.
    ///
    /// # Errors
    /// As [`Self::find`].
    pub fn nearest(folder: &Path) -> Result<Self, Error> {
        let folder = Path::new(".").join(folder);
        // On Windows a canonical path starts with `\\?\`, which few tools take, and `..` is resolved by name anyway.
        let whole = if cfg!(windows) { std::path::absolute(&folder) } else { folder.canonicalize() };
        Self::find(whole.unwrap_or(folder).ancestors())
    }

    /// Takes `bytes` as the manifest at `path`, from whose folder its relative paths start.
    ///
    /// # Errors
    /// At the first mistake.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > SIZE_LIMIT {
            let message = format!("{} is larger than the limit of {} KB", path.display(), SIZE_LIMIT >> 10);
            return Err(Diagnostic::general(message).into());
        }
        let text = match std::str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => text,
            _ if bytes.contains(&0) => {
                let message = format!("{} is UTF-16, or is not text", path.display());
                return Err(Diagnostic::general(message).help("save it as UTF-8").into());
            }
            other => {
                let offset = other.err().map_or(0, |error| error.valid_up_to());
                let message = "this is not UTF-8, and may be Latin-1";
                return Err(Error::at(
                    path,
                    &String::from_utf8_lossy(bytes),
                    offset,
                    message,
                    Some("save it as UTF-8"),
                ));
            }
        };
        let document =
            yaml::parse(text).map_err(|error| Error::at(path, text, error.offset, error.message, error.help))?;
        let locate = |Mistake { node, message, help }| Error::at(path, text, node.0, message, Some(&help));
        let entries = entry::entries(&document).map_err(locate)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let targets =
            resolve::targets(&built_in_entries(), &entries, folder, Architecture::of_host()).map_err(locate)?;
        Ok(Self { path: Some(path.into()), targets, entries }.with_host())
    }

    /// With the linkers, runners and packages that a machine of another architecture would use.
    #[must_use]
    pub fn for_host(&self, host: Architecture) -> Self {
        let folder = self.path().and_then(Path::parent).unwrap_or(Path::new(""));
        let targets = resolve::targets(&built_in_entries(), &self.entries, folder, Some(host));
        Self { targets: targets.expect("no mistake depends on the host"), ..self.clone() }
    }

    /// The project's file, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Every target, the built-in ones first.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The targets that the project's file names or, if it names none, the built-in Linux ones without SDL.
    pub fn project_targets(&self) -> Vec<&Target> {
        if self.entries.is_empty() {
            return self.targets.iter().filter(|target| !target.sdl && target.has_glibc()).collect();
        }
        self.entries.iter().filter_map(|entry| self.get(&entry.name.text)).collect()
    }

    /// The target of this name, where `host` means this machine's.
    pub fn get(&self, name: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.name == name || name == "host" && target.is_native())
    }

    /// As [`Self::get`].
    ///
    /// # Errors
    /// If there is none, with the closest name.
    pub fn target(&self, name: &str) -> Result<&Target, Error> {
        self.get(name).ok_or_else(|| {
            let known = self.targets.iter().map(|target| target.name.as_str()).chain(["host"]);
            Diagnostic::general(format!("unknown target `{name}`")).help(suggest(name, known)).into()
        })
    }

    /// What a program that uses `std.sdl` is built for when `target` is asked for: its `-sdl` twin, if it has one.
    pub fn with_sdl(&self, target: &Target) -> Target {
        let twin = self.get(&format!("{}-sdl", target.name)).filter(|twin| !target.sdl && twin.triple == target.triple);
        Target { sdl: true, ..twin.unwrap_or(target).clone() }
    }
}

fn built_in_entries() -> Vec<Entry> {
    let document = yaml::parse(include_str!("targets.yaml")).expect("targets.yaml is YAML");
    entry::entries(&document).expect("targets.yaml is a manifest")
}

impl Error {
    fn at(path: &Path, text: &str, offset: usize, message: impl Into<String>, help: Option<&str>) -> Self {
        let mut sources = Sources::default();
        let file = sources.add(path.display().to_string(), Some(path.into()), text.into());
        let length = text[offset..].find([' ', '\t', '\r', '\n', ':', ',', ']', '}']).unwrap_or(text.len() - offset);
        let mut diagnostic =
            Diagnostic::error(Span { file, start: offset as u32, end: (offset + length) as u32 }, message);
        diagnostic.help = help.map(Into::into);
        Self { diagnostic: Box::new(diagnostic), sources }
    }

    /// The facts, and the file that they point into.
    pub fn diagnostic(&self) -> (&Diagnostic, &Sources) {
        (&self.diagnostic, &self.sources)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic: Box::new(diagnostic), sources: Sources::default() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.diagnostic.render(&self.sources, Style::Plain))
    }
}

impl std::error::Error for Error {}
