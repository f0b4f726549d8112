//! From an object that an earlier build wrote to an executable.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::output::{self, Staged};
use super::{BuildOptions, Report, folder_of};
use crate::link::elf::{self, Needs};
use crate::link::{self, Error, Flavor, Linker};
use crate::source::Sources;
use crate::target::{Manifest, Runtime, Target};
use crate::{ir, llvm};

/// An object from [`Emit::Object`](super::Emit::Object), or assembled from [`Emit::Assembly`](super::Emit::Assembly),
/// with all that linking it needs.
#[derive(Debug)]
pub struct Object<'a> {
    path: &'a Path,
    options: &'a BuildOptions,
    manifest: Manifest,
    linker: Linker,
    is_wasm: bool,
}

impl<'a> Object<'a> {
    /// Finds the linker and the runtime for the target of `options`, in the manifest nearest to `path`.
    ///
    /// # Errors
    /// If the object cannot be read, or a tool is missing.
    pub fn open(path: &'a Path, options: &'a BuildOptions) -> Result<Self, Report> {
        let manifest = Manifest::nearest(folder_of(path))?;
        let asked = manifest.target(&options.target)?;
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        check_fit(path, &bytes, asked)?;
        let uses_sdl = link::elf::imports(&bytes, "chuchu_rt_sdl_");
        let mut target = if uses_sdl { manifest.with_sdl(asked) } else { asked.clone() };
        target.sdl = uses_sdl;
        let announce = |flavor: &Flavor| options.announce_runtime.iter().for_each(|announce| announce(flavor));
        let linker = Linker::find(&target, &announce)?;
        Ok(Self { path, options, manifest, linker, is_wasm: target.runtime == Runtime::Wasm })
    }

    /// The command that links it into `output`.
    pub fn command(&self, output: &Path) -> Command {
        self.linker.command(self.path, output, self.options.debug_info())
    }

    /// Links it into `output`.
    ///
    /// # Errors
    /// If the linker fails, or the output cannot be written. An existing output is then as it was.
    pub fn link(&self, output: &Path) -> Result<(), Report> {
        let loader = (self.is_wasm && !output::is_device(output)).then(|| link::loader::path(output));
        let outputs = [Some(output.to_owned()), loader.clone()];
        let inputs = self.manifest.path().into_iter().chain([self.path]);
        output::check_destinations(outputs.iter().flatten(), &Sources::default(), inputs)?;
        loader.iter().try_for_each(|path| link::loader::check_replaceable(path))?;
        let stage = Staged::beside(output)?;
        let linked = self.linker.link(self.path, &stage.path(), self.options.debug_info());
        linked.map_err(super::cannot_link(output))?;
        stage.commit()?;
        Ok(loader.map_or(Ok(()), |path| output::write_file(&path, link::loader::text(output).as_bytes()))?)
    }
}

/// Compares an object with that of an empty program for the target.
fn check_fit(path: &Path, bytes: &[u8], target: &Target) -> Result<(), Report> {
    let (checked, sources) = super::check_text(path, "")?;
    let options = llvm::Options::new(target.machine(), llvm::Linkage::Standalone);
    let empty = llvm::generate_program(&ir::lower(&checked, ir::Entry::Main), &sources, &options)?.artifacts.remove(0);
    let [needed, allowed] = [bytes, &empty].map(|it| Needs::of(it).unwrap_or_default().instructions);
    let excess =
        needed.generation_only().beyond(allowed).map(|excess| format!("needs {excess}, which {} lacks", target.name));
    let misfit = if elf::is_same_architecture(bytes, &empty) {
        excess
    } else {
        Some(format!("is no object for {}", target.name))
    };
    let error =
        |misfit| Error::new(format!("{} {misfit}", path.display())).help("pass the `--target` that it was built for");
    misfit.map_or(Ok(()), |misfit| Err(error(misfit).into()))
}
