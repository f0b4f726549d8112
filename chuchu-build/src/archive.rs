//! Putting an object into a static library, with the archiver that the `cc` crate finds.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::Error;
use crate::cargo::Cargo;

/// The variables that choose the archiver. Its `Debug` form is part of each module's fingerprint.
#[derive(Debug)]
pub(crate) struct Archiver {
    #[expect(dead_code, reason = "it is read through `Debug`")]
    values: [Vec<Option<String>>; 2],
    /// The words in `ARFLAGS` that are an operation or its modifiers.
    letters: Vec<String>,
}

impl Archiver {
    pub(crate) fn read(cargo: &mut Cargo, triple: &str) -> Self {
        let mut values = |tool| {
            let spellings = [format!("{tool}_{triple}"), format!("{tool}_{}", triple.replace(['-', '.'], "_"))];
            let names =
                spellings.into_iter().chain([format!("HOST_{tool}"), format!("TARGET_{tool}"), String::from(tool)]);
            names.map(|name| cargo.variable(&name)).collect::<Vec<_>>()
        };
        let (programs, flags) = (values("AR"), values("ARFLAGS"));
        let words = flags.iter().flatten().flat_map(|flags| flags.split_whitespace());
        let letters =
            words.filter(|word| word.strip_prefix('-').unwrap_or(word).bytes().all(|it| it.is_ascii_alphabetic()));
        Self { letters: letters.map(String::from).collect(), values: [programs, flags] }
    }

    /// Writes the library `name` in `folder`.
    pub(crate) fn archive(&self, object: &Path, folder: &Path, name: &str) -> Result<(), Error> {
        let mut build = cc::Build::new();
        build.object(object).out_dir(folder).cargo_metadata(false).cargo_warnings(false);
        let archived = match self.letters.as_slice() {
            [] => build.try_compile(name).map_err(io::Error::other),
            _ => self.without_letters(&build, object, &folder.join(format!("lib{name}.a"))),
        };
        archived.map_err(|error| {
            Error::new(format_args!("cannot archive {}: {error}", object.display()))
                .help("install binutils, or set AR to an archiver")
        })
    }

    /// For `make`, ARFLAGS names the operation, as in `rcs`. The `cc` crate would add a second, which `ar` refuses.
    fn without_letters(&self, build: &cc::Build, object: &Path, library: &Path) -> io::Result<()> {
        let configured = build.try_get_archiver().map_err(io::Error::other)?;
        let kept = configured.get_args().filter(|word| self.letters.iter().all(|letters| *word != letters.as_str()));
        // `ar` would add to it.
        let _ = fs::remove_file(library);
        let output = Command::new(configured.get_program()).args(kept).arg("crsD").args([library, object]).output()?;
        let reason = String::from_utf8_lossy(&output.stderr);
        if output.status.success() { Ok(()) } else { Err(io::Error::other(reason.trim_end())) }
    }
}
