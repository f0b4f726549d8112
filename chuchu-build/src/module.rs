//! Building one module: check it, and unless nothing has changed, make its archives and bindings.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use chuchu::check::{self, Program};
use chuchu::diagnostic::{Diagnostic, Style};
use chuchu::interface::Interface;
use chuchu::ir::{self, Entry};
use chuchu::source::{DiskLoader, Loader, Sources};
use chuchu::{Remark, llvm, passes, rust};

use crate::bindings::{self, Code, Home, Library};
use crate::hash::StableHasher;
use crate::settings::Settings;
use crate::{Error, cargo, rustc};

const CONTAINER_HELP: &str = "note: this build is in a container, which sees only the workspace and its path dependencies
help: for a file elsewhere, add `volumes = [\"MODULES=/its/folder\"]` under `[build.env]` in Cross.toml, and delete that \
file's first line if `ci` wrote it";

/// An entry file, and the name of its Rust module.
pub(crate) struct Module {
    pub name: String,
    /// From the package's root, or absolute.
    pub file: PathBuf,
}

/// What came of building a module.
pub(crate) struct Report {
    pub read: Vec<PathBuf>,
    /// Errors and warnings, ready to show.
    pub messages: Vec<String>,
    pub failed: bool,
}

/// A module without errors.
struct Checked<'a> {
    module: &'a Module,
    settings: &'a Settings,
    /// The folder that failures name its files from.
    root: &'a Path,
    program: &'a Program,
    sources: &'a Sources,
}

impl Module {
    /// The variable that leads `include_module!` to the bindings. A module that the script no longer lists has none,
    /// so what an earlier run left behind cannot be included.
    pub(crate) fn variable(&self) -> String {
        format!("__CHUCHU_MODULE_{}", bindings::spelling(&self.name))
    }

    /// The path of the module's files, but for their extensions.
    pub(crate) fn stem(&self, settings: &Settings) -> PathBuf {
        settings.work_dir().join(&self.name)
    }

    pub(crate) fn build(&self, settings: &Settings) -> Report {
        // A file that the script generated is named from OUT_DIR, as the way there differs from build to build.
        let root = if self.file.starts_with(&settings.out_dir) { &settings.out_dir } else { &settings.root };
        let mut loader = PackageLoader { root: &settings.root, disk: DiskLoader::default() };
        let from = if self.file.is_absolute() { root } else { Path::new("") };
        let check::Checked { sources, mut diagnostics, program, .. } = check::check(&self.file, from, &mut loader);
        let (mut error, mut remarks) = (None, Vec::new());
        if let Some(program) = &program {
            match Interface::of(program) {
                Ok(interface) => {
                    diagnostics.extend(interface.first_statement.map(|span| {
                        Diagnostic::warning(span, "top-level statements never run in a Rust program")
                            .help("move them into an `export function`, and call that from Rust")
                    }));
                    error = Checked { module: self, settings, root, program, sources: &sources }
                        .update(&interface, &mut remarks)
                        .err();
                }
                Err(errors) => diagnostics.extend(errors),
            }
        }
        let failed = error.is_some() || diagnostics.iter().any(Diagnostic::is_error);
        let messages = diagnostics.iter().map(|diagnostic| diagnostic.render(&sources, Style::Plain));
        let is_missing = |path: &PathBuf| !path.exists();
        let unmounted = failed && cargo::is_in_container() && loader.disk.requested().iter().any(is_missing);
        let messages = messages.chain(remarks).chain(error.map(|error| error.to_string()));
        let messages = messages.chain(unmounted.then(|| CONTAINER_HELP.into())).collect();
        Report { read: loader.disk.requested().to_vec(), messages, failed }
    }
}

impl Checked<'_> {
    fn update(&self, interface: &Interface, remarks: &mut Vec<String>) -> Result<(), Error> {
        let Self { module, settings, sources, .. } = *self;
        let texts: Vec<_> = sources.files().map(|file| (sources.path(file), sources.text(file))).collect();
        let texts = fingerprint(texts);
        let stem = module.stem(settings);
        let stamp = stem.with_extension("stamp");
        let key = fingerprint((&texts, format!("{settings:?}"), Settings::compiler_stamp()));
        let wants_remarks = settings.code.as_ref().is_some_and(|code| code.remarks);
        if !wants_remarks && fs::read_to_string(&stamp).is_ok_and(|last| last == key) {
            return Ok(());
        }
        // If this run is cut short, what it leaves must not pass for the last run's.
        write(&stamp, b"")?;
        let mut library = |entry, kind, functions: &[_]| match functions {
            [] => Ok(None),
            _ => self.library(entry, kind, &texts, remarks),
        };
        let exports = library(Entry::Exports, "exports", &interface.functions)?;
        let tests = library(Entry::Tests, "tests", &interface.tests)?;
        let home_of = |file| {
            let canonical = settings.root.join(sources.location(file)?).canonicalize().ok()?;
            settings.shared_records.iter().find(|shared| shared.0 == canonical).map(|shared| shared.1.clone())
        };
        let mut written =
            bindings::write(interface, sources, exports.as_ref(), tests.as_ref(), Home::Included, &home_of);
        written.code.extend(settings.code.as_ref().and_then(|code| code.objection.as_deref()).map(bindings::objection));
        write(&stem.with_extension("rs"), written.code.as_bytes())?;
        write(&stem.with_extension("md"), written.doc.as_bytes())?;
        write(&stamp, key.as_bytes())
    }

    /// Generates and archives the code that `entry` leads to, unless no code is wanted.
    fn library(
        &self,
        entry: Entry,
        kind: &str,
        texts: &str,
        remarks: &mut Vec<String>,
    ) -> Result<Option<Library>, Error> {
        let Self { module, settings, root, program, sources } = *self;
        let Some(code) = &settings.code else { return Ok(None) };
        // The linker sees the archives and symbols of all crates at once, two versions of this one among them.
        let identity = (&settings.package, &module.name, kind);
        let name = format!("chuchu_{}", fingerprint(identity));
        let prefix = format!("chuchu_{}_", fingerprint((identity, texts)));
        let options = code.options(root, prefix.clone());
        let mut lowered = ir::lower(program, entry);
        passes::optimize(&mut lowered, options.level);
        let mut report = |found: &[Remark]| {
            let wanted = found.iter().filter(|_| entry == Entry::Exports);
            remarks.extend(wanted.map(|remark| remark.diagnostic.render(sources, Style::Plain)));
        };
        let object = module.stem(settings).with_extension(format!("{kind}.o"));
        let (imports, exports) = if code.llvm.is_some() {
            let generated = llvm::generate_program(&lowered, sources, &options).map_err(Error::new)?;
            report(&generated.remarks);
            write(&object, &generated.artifacts[0])?;
            (generated.imports, generated.exports)
        } else {
            let generated = rust::generate_program(&lowered, sources, code.rust_options()).prefixed(&prefix);
            report(&generated.remarks);
            let is_object = rustc::compile(&generated.as_crate(), &name, code, &object)?;
            let rust::Generated { code: text, imports, exports, .. } = generated;
            if !is_object {
                return Ok(Some(Library { name, digest: String::new(), imports, exports, code: Code::Module(text) }));
            }
            (imports, exports)
        };
        code.archiver.archive(&object, &exports, &settings.work_dir(), &name)?;
        let digest = fingerprint(fs::read(&object).map_err(Error::io("read", &object))?);
        Ok(Some(Library { name, digest, imports, exports, code: Code::Archive }))
    }
}

/// Reads relative paths from the package's root, wherever the build script has changed its folder to.
struct PackageLoader<'a> {
    root: &'a Path,
    disk: DiskLoader,
}

impl Loader for PackageLoader<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.disk.read(&self.root.join(path))
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.disk.identity(&self.root.join(path))
    }
}

/// Sixteen hexadecimal digits, the same in every build.
pub(crate) fn fingerprint(value: impl Hash) -> String {
    let mut hasher = StableHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Replaces a file whole or not at all.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut staged = path.as_os_str().to_owned();
    staged.push(".new");
    fs::write(&staged, bytes).and_then(|()| fs::rename(&staged, path)).map_err(Error::io("write", path))
}
