//! Putting an object into a static library. That needs no tool, though the user may name one.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use chuchu::llvm::Export;

use crate::Error;
use crate::cargo::Cargo;
use crate::module::write;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_SIZE: usize = 60;

/// How to make a library for the target. Its `Debug` form is part of each module's fingerprint.
#[derive(Debug)]
pub(crate) struct Archiver {
    triple: String,
    /// The words of `AR` and `ARFLAGS`, or none if `AR` is not set.
    command: Vec<String>,
}

impl Archiver {
    pub(crate) fn read(cargo: &mut Cargo, triple: &str) -> Self {
        let side = if Cargo::given("HOST").is_ok_and(|host| host == triple) { "HOST" } else { "TARGET" };
        // The names that the `cc` crate reads, from the most specific.
        let mut values = |tool| {
            let ends = [triple.to_owned(), triple.replace(['-', '.'], "_")].map(|end| format!("{tool}_{end}"));
            let names = ends.into_iter().chain([format!("{side}_{tool}"), String::from(tool)]);
            names.filter_map(|name| cargo.variable(&name)).collect::<Vec<_>>()
        };
        let (programs, flags) = (values("AR"), values("ARFLAGS"));
        let mut command = match programs.first() {
            // `lib.exe` has other options than `ar`.
            Some(program) if !triple.ends_with("-msvc") && Path::new(program).is_file() => vec![program.clone()],
            Some(line) if !triple.ends_with("-msvc") => line.split_whitespace().map(String::from).collect(),
            Some(_) | None => Vec::new(),
        };
        if !command.is_empty() {
            // For `make`, ARFLAGS names the operation, as in `rcs`, and `ar` would refuse a second one.
            let is_letters =
                |word: &str| word.strip_prefix('-').unwrap_or(word).bytes().all(|it| it.is_ascii_alphabetic());
            let words = flags.iter().rev().flat_map(|flags| flags.split_whitespace());
            command.extend(words.filter(|word| !is_letters(word)).map(String::from));
        }
        Self { triple: triple.into(), command }
    }

    /// Writes the library `name` in `folder`, of an object that defines `exports`.
    pub(crate) fn archive(&self, object: &Path, exports: &[Export], folder: &Path, name: &str) -> Result<(), Error> {
        let is_msvc = self.triple.ends_with("-msvc") || self.triple.ends_with("-uefi");
        let library = folder.join(if is_msvc { format!("{name}.lib") } else { format!("lib{name}.a") });
        if let Some((program, arguments)) = self.command.split_first() {
            return run(Command::new(program).args(arguments), object, &library).map_err(|error| {
                Error::new(format_args!("cannot archive {} with `{program}`: {error}", object.display()))
                    .help("unset AR, as no archiver is needed")
            });
        }
        let bytes = fs::read(object).map_err(Error::io("read", object))?;
        let is_apple = self.triple.contains("-apple-");
        let is_coff = self.triple.contains("-windows-") || self.triple.ends_with("-uefi");
        let prefix = if is_apple || is_coff && self.triple.starts_with('i') { "_" } else { "" };
        let symbols: Vec<_> = exports.iter().map(|export| format!("{prefix}{}\0", export.symbol)).collect();
        // A `staticlib` holds the members of all its archives, and some tools take those of one name for one.
        let member = format!("{name}.o");
        write(&library, &if is_apple { bsd(&member, &bytes, &symbols) } else { gnu(&member, &bytes, &symbols) })
    }
}

fn run(archiver: &mut Command, object: &Path, library: &Path) -> io::Result<()> {
    // `ar` would add to it.
    let _ = fs::remove_file(library);
    let output = archiver.arg("crsD").args([library, object]).output()?;
    let reason = String::from_utf8_lossy(&output.stderr);
    if output.status.success() { Ok(()) } else { Err(io::Error::other(reason.trim_end())) }
}

/// The form for ELF, COFF and WebAssembly: an index of the symbols, a table of long names, and the object.
fn gnu(name: &str, object: &[u8], symbols: &[String]) -> Vec<u8> {
    let names = member("//", format!("{name}/\n").as_bytes());
    let index = |offset: usize| {
        let numbers = [symbols.len()].into_iter().chain(symbols.iter().map(|_| offset));
        let numbers = numbers.flat_map(|number| (number as u32).to_be_bytes());
        member("/", &numbers.chain(symbols.concat().into_bytes()).collect::<Vec<_>>())
    };
    let index = index(MAGIC.len() + index(0).len() + names.len());
    [MAGIC, &index, &names, &member("/0", object)].concat()
}

/// The form for Mach-O. A member's name starts its contents, and is padded so that the rest is aligned to 8 bytes.
fn bsd(name: &str, object: &[u8], symbols: &[String]) -> Vec<u8> {
    let padded = |bytes: &[u8], before: usize| {
        let mut bytes = bytes.to_vec();
        bytes.resize((before + bytes.len()).next_multiple_of(8) - before, 0);
        bytes
    };
    let named = |name: &str, contents: &[u8]| {
        let name = padded(name.as_bytes(), HEADER_SIZE);
        member(&format!("#1/{}", name.len()), &[name, padded(contents, 0)].concat())
    };
    let index = |offset: usize| {
        let strings = padded(symbols.concat().as_bytes(), 0);
        let (mut numbers, mut start) = (vec![8 * symbols.len()], 0);
        for symbol in symbols {
            numbers.extend([start, offset]);
            start += symbol.len();
        }
        numbers.push(strings.len());
        let numbers = numbers.into_iter().flat_map(|number| (number as u32).to_le_bytes());
        named("__.SYMDEF", &numbers.chain(strings).collect::<Vec<_>>())
    };
    [MAGIC, &index(MAGIC.len() + index(0).len()), &named(name, object)].concat()
}

/// With no time and no owner, so that its bytes depend on the contents alone.
fn member(name: &str, contents: &[u8]) -> Vec<u8> {
    let header = format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 0, 644, contents.len());
    [header.as_bytes(), contents, &b"\n"[..contents.len() % 2]].concat()
}
